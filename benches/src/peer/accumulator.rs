//! Packets as a careful team would make them: the kept grid, and a priority accumulator per client.
//!
//! As with Purview, the tick publishes an immutable list per player, and an accumulator works from
//! those alone, so that it could live on its connection's thread and skip ticks. No list is ranked,
//! and no delta is made, since packets need neither.

use std::sync::Arc;

use arc_swap::ArcSwap;
use purview::Config;

use super::{Engine, Index, KeptGrid, Setup, key, nearest, spatial_order};
use crate::measure::Checksum;
use crate::packets::{BUDGET, ENTER_BYTES, UPDATE_BYTES};
use crate::workload::{Point, Updates, Workload};

/// All that a list needs of an entity is side by side, so that it costs one cache miss.
#[derive(Clone, Copy)]
struct Row {
    id: u64,
    at: Point,
    /// The tick of its last move. It is never `UNSENT`.
    version: u32,
}

#[derive(Clone, Copy)]
struct Listed {
    row: Row,
    index: u32,
    distance: f32,
}

/// In place of the version of an entity that has yet to enter.
const UNSENT: u32 = 0;
/// In place of the index of a record that has moved on to the next list.
const TAKEN: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Record {
    id: u64,
    index: u32,
    sent_version: u32,
    waited: u32,
}

/// What the connections of one thread share.
#[derive(Default)]
struct Accumulator {
    max_priority: f32,
    decay: f32,
    /// By entity, its place among the records of the client in hand, if it has one there.
    places: Vec<u32>,
    records: Vec<Record>,
    /// Integers that sort by falling urgency, then by distance and id, and end with the place.
    owed: Vec<u128>,
    exits: Vec<u64>,
    enters: Vec<usize>,
    updates: Vec<usize>,
}

impl Accumulator {
    fn make_packet(&mut self, records: &mut Vec<Record>, list: &[Listed]) {
        self.follow(records, list);
        self.fill(list);
        records.clone_from(&self.records);
    }

    /// Gives each entity in the list a record, and finds the exits and what is owed.
    fn follow(&mut self, old_records: &mut [Record], list: &[Listed]) {
        for (place, record) in old_records.iter().enumerate() {
            self.places[record.index as usize] = place as u32;
        }
        self.records.clear();
        self.owed.clear();
        for (place, &Listed { row, index, distance }) in list.iter().enumerate() {
            let mut record = Record { id: row.id, index, sent_version: UNSENT, waited: 0 };
            if let Some(old) = old_records.get_mut(self.places[index as usize] as usize)
                && old.id == row.id
            {
                record = *old;
                old.index = TAKEN;
            }
            if record.sent_version != row.version {
                record.waited += 1;
                let priority = (self.max_priority - distance * self.decay).max(0.0);
                let urgency = (priority + 1.0) * record.waited as f32;
                let rest = u128::from(key(distance, index)) << 32 | place as u128;
                self.owed.push(u128::from(!urgency.to_bits()) << 96 | rest);
            }
            self.records.push(record);
        }
        let gone = old_records.iter().filter(|old| old.index != TAKEN);
        self.exits.clear();
        self.exits.extend(gone.filter(|old| old.sent_version != UNSENT).map(|old| old.id));
    }

    fn fill(&mut self, list: &[Listed]) {
        self.enters.clear();
        self.updates.clear();
        self.owed.sort_unstable();
        let mut size = 0;
        for &key in &self.owed {
            let place = key as u32 as usize;
            let record = &mut self.records[place];
            let is_enter = record.sent_version == UNSENT;
            size += if is_enter { ENTER_BYTES } else { UPDATE_BYTES };
            if size > BUDGET {
                break;
            }
            if is_enter {
                self.enters.push(place);
            } else {
                self.updates.push(place);
            }
            record.sent_version = list[place].row.version;
            record.waited = 0;
        }
    }
}

pub struct PacketPeer {
    name: String,
    grid: KeptGrid,
    view: f32,
    tick: u32,
    index_of: foldhash::HashMap<u64, u32>,
    rows: Vec<Row>,
    order: Vec<u32>,
    published: ArcSwap<Vec<Arc<[Listed]>>>,
    accumulator: Accumulator,
    /// By player.
    records: Vec<Vec<Record>>,
}

impl PacketPeer {
    /// The workload must have no scenes and no rules.
    pub fn new(workload: &Workload, cell: f32) -> Self {
        assert!(workload.scenes == 1 && workload.rules.is_none());
        let Workload { walkers, players, view, axes, .. } = workload;
        let setup = Setup { members: (0..walkers.len() as u32).collect(), axes };
        let config = Config::default();
        let rows = walkers.iter().map(|walker| Row { id: walker.id, at: walker.at, version: 1 });
        Self {
            name: format!("kept grid (cell {cell})"),
            grid: KeptGrid::new(setup, cell, walkers, 1),
            view: *view,
            tick: 1,
            index_of: walkers.iter().map(|walker| walker.id).zip(0..).collect(),
            rows: rows.collect(),
            order: spatial_order(workload),
            published: ArcSwap::default(),
            accumulator: Accumulator {
                max_priority: config.max_priority(),
                decay: config.priority_decay(),
                places: vec![0; walkers.len()],
                ..Accumulator::default()
            },
            records: vec![Vec::new(); *players],
        }
    }

    fn write(&mut self, updates: &Updates) {
        self.tick += 1;
        for &(id, at) in &updates.moves {
            self.put(self.index_of[&id], id, at);
        }
        for &(old, new, at) in &updates.respawns {
            let index = self.index_of.remove(&old).expect("it is live");
            self.index_of.insert(new, index);
            self.put(index, new, at);
        }
    }

    #[inline]
    fn put(&mut self, index: u32, id: u64, at: Point) {
        let row = &mut self.rows[index as usize];
        // A move to the same place is no change, and so must cost no update.
        if (row.id, row.at) != (id, at) {
            *row = Row { id, at, version: self.tick };
            self.grid.moved(index, at);
        }
    }

    fn resolve(&self) {
        let mut lists = vec![None; self.order.len()];
        let mut keys = Vec::new();
        for &player in &self.order {
            keys.clear();
            nearest(&self.grid, &[], self.rows[player as usize].at, self.view, &mut keys);
            let list = keys.iter().map(|&key| Listed {
                row: self.rows[key as u32 as usize],
                index: key as u32,
                distance: f32::from_bits((key >> 32) as u32),
            });
            lists[player as usize] = Some(list.collect());
        }
        self.published.store(Arc::new(lists.into_iter().flatten().collect()));
    }
}

impl Engine for PacketPeer {
    fn name(&self) -> &str {
        &self.name
    }

    fn run(&mut self, updates: &Updates) -> Checksum {
        self.write(updates);
        self.resolve();
        let mut checksum = Checksum::default();
        for (player, records) in self.records.iter_mut().enumerate() {
            let list = self.published.load()[player].clone();
            self.accumulator.make_packet(records, &list);
            let Accumulator { exits, enters, updates, .. } = &self.accumulator;
            let entry = |&place: &usize| (list[place].row.id, list[place].row.at);
            let (enters, updates) = (enters.iter().map(entry), updates.iter().map(entry));
            checksum.add_packet(player, exits.iter().copied(), enters, updates);
        }
        checksum
    }
}

//! The same job around each peer's spatial index, written as a careful team would write it: dense
//! indexes, players visited in spatial order, partial selection, integer keys and a stamp diff.

mod accumulator;
mod indexes;
mod kept_grid;
mod ruled;

use std::sync::Arc;

use arc_swap::ArcSwap;
use crossbeam_channel::{Receiver, Sender, bounded};

use self::accumulator::PacketPeer;
use self::indexes::{FlatSpatial, HashGrid, Plaza, Scan};
pub(crate) use self::indexes::{Index, Kiddo, Setup};
pub(crate) use self::kept_grid::KeptGrid;
use self::ruled::Ruled;
use crate::measure::Checksum;
use crate::workload::{CAP, Point, Updates, Workload};

/// The sizes that are tried for the kept grid's cells, in view distances.
const KEPT_CELLS: [f32; 4] = [2.0, 1.5, 1.0, 0.5];

pub trait Engine {
    fn name(&self) -> &str;
    /// Applies the updates, publishes what every player is to get, and reads it all.
    fn run(&mut self, updates: &Updates) -> Checksum;
}

/// Each peer's variants for this workload. They are built as they are taken, to spare memory.
pub fn families(workload: &Workload) -> Vec<Box<dyn Iterator<Item = Box<dyn Engine>> + '_>> {
    let cells = [1.0, 0.5, 0.25].map(|share| share * workload.view);
    let (is_volume, bounds) = (workload.axes.len() == 3, workload.bounds());
    // The k nearest are the right ones only when no rule can hide or promote any.
    let nearest = [false, true].into_iter().filter(|&nearest| !nearest || workload.rules.is_none());
    vec![
        Box::new(nearest.map(move |nearest| {
            let name = if nearest { "kiddo (k nearest)" } else { "kiddo (within)" };
            if is_volume {
                peer(workload, name, |setup| Kiddo::<3>::new(setup, nearest))
            } else {
                peer(workload, name, |setup| Kiddo::<2>::new(setup, nearest))
            }
        })),
        Box::new(cells.into_iter().map(|cell| {
            peer(workload, &format!("flat_spatial (cell {cell})"), |setup| {
                FlatSpatial::new(setup, cell)
            })
        })),
        Box::new(cells.into_iter().map(move |cell| {
            peer(workload, &format!("plaza_server_utils (cell {cell})"), |setup| {
                Plaza::new(setup, cell, bounds)
            })
        })),
        Box::new(cells.into_iter().map(|cell| {
            peer(workload, &format!("HashMap grid (cell {})", 2.0 * cell), |setup| {
                HashGrid::new(setup, 2.0 * cell)
            })
        })),
        Box::new(KEPT_CELLS.into_iter().map(|share| {
            let cell = share * workload.view;
            peer(workload, &format!("kept grid (cell {cell})"), |setup| {
                KeptGrid::new(setup, cell, &workload.walkers, workload.scenes)
            })
        })),
    ]
}

/// The variants of the peer that makes packets.
pub fn packet_peers(workload: &Workload) -> impl Iterator<Item = Box<dyn Engine>> {
    let cells = KEPT_CELLS.into_iter().map(|share| share * workload.view);
    cells.map(|cell| Box::new(PacketPeer::new(workload, cell)) as Box<dyn Engine>)
}

/// No index at all, for scale.
pub fn scan(workload: &Workload) -> Box<dyn Engine> {
    peer(workload, "plain scan", Scan)
}

type List = Arc<[(u64, f32)]>;

struct Delta {
    entered: Vec<(u64, Point)>,
    exited: Vec<u64>,
}

struct Peer<I> {
    name: String,
    /// One per scene.
    indexes: Vec<I>,
    index_of: foldhash::HashMap<u64, u32>,
    ids: Vec<u64>,
    positions: Vec<Point>,
    view: f32,
    ruled: Option<Ruled>,
    order: Vec<u32>,
    /// Each player's last list, as indexes.
    previous: Vec<Vec<u32>>,
    stamps: Vec<u32>,
    stamp: u32,
    respawned: Vec<bool>,
    published: ArcSwap<Vec<List>>,
    channels: Vec<(Sender<Delta>, Receiver<Delta>)>,
}

fn peer<I: Index + 'static>(
    workload: &Workload,
    name: &str,
    index: impl Fn(Setup) -> I,
) -> Box<dyn Engine> {
    let (walkers, players, scenes) = (&workload.walkers, workload.players, workload.scenes);
    let is_root = |index: &u32| {
        workload
            .rules
            .as_ref()
            .is_none_or(|rules| rules.attributes[*index as usize].parent.is_none())
    };
    let members = |scene: usize| {
        (scene as u32..walkers.len() as u32).step_by(scenes).filter(is_root).collect()
    };
    Box::new(Peer {
        name: name.into(),
        indexes: (0..scenes)
            .map(|scene| index(Setup { members: members(scene), axes: workload.axes }))
            .collect(),
        index_of: walkers.iter().map(|walker| walker.id).zip(0..).collect(),
        ids: walkers.iter().map(|walker| walker.id).collect(),
        positions: walkers.iter().map(|walker| walker.at).collect(),
        view: workload.view,
        ruled: workload.rules.clone().map(Ruled::new),
        order: spatial_order(workload),
        previous: vec![Vec::new(); players],
        stamps: vec![0; walkers.len()],
        stamp: 0,
        respawned: vec![false; walkers.len()],
        published: ArcSwap::from_pointee(vec![List::from([]); players]),
        channels: (0..players).map(|_| bounded(16)).collect(),
    })
}

/// The players, with neighbours side by side.
fn spatial_order(workload: &Workload) -> Vec<u32> {
    let mut order: Vec<u32> = (0..workload.players as u32).collect();
    order.sort_by_key(|&player| {
        let at = workload.walkers[player as usize].at;
        let [x, y, z] = at.map(|coordinate| (coordinate / 50.0) as i32);
        (player as usize % workload.scenes, z, y, x)
    });
    order
}

/// A candidate as one integer that sorts by distance and then by id.
#[inline]
fn key(distance: f32, index: u32) -> u64 {
    u64::from(distance.to_bits()) << 32 | u64::from(index)
}

/// Fills the empty `keys` with the nearest `CAP` that are within `view`, in no order.
#[inline]
fn nearest(index: &impl Index, positions: &[Point], centre: Point, view: f32, keys: &mut Vec<u64>) {
    index.search(positions, centre, view * 1.000_01, |index, square| {
        let distance = square.sqrt();
        if distance <= view {
            keys.push(key(distance, index));
        }
    });
    if keys.len() > CAP {
        keys.select_nth_unstable(CAP);
        keys.truncate(CAP);
    }
}

impl<I: Index> Peer<I> {
    /// Fills `keys` with the player's list. Its last one is stamped with `self.stamp`.
    fn rank(&mut self, player: usize, keys: &mut Vec<u64>) {
        let (index, view) = (&self.indexes[player % self.indexes.len()], self.view);
        keys.clear();
        if let Some(ruled) = &mut self.ruled {
            return ruled.rank(
                player,
                index,
                &self.positions,
                view,
                |index| self.stamps[index as usize] == self.stamp,
                keys,
            );
        }
        nearest(index, &self.positions, self.positions[player], view, keys);
        keys.sort_unstable();
    }

    fn resolve(&mut self, has_respawns: bool) {
        let (before, mut keys, mut deltas) = (self.published.load_full(), Vec::new(), Vec::new());
        let mut lists: Vec<Option<List>> = vec![None; before.len()];
        for place in 0..self.order.len() {
            let player = self.order[place] as usize;
            self.stamp += 2;
            for &index in &self.previous[player] {
                self.stamps[index as usize] =
                    self.stamp - u32::from(has_respawns && self.respawned[index as usize]) * 2;
            }
            self.rank(player, &mut keys);

            let mut delta = Delta { entered: Vec::new(), exited: Vec::new() };
            let entries = keys.iter().map(|&key| {
                let index = key as u32 as usize;
                if self.stamps[index] == self.stamp {
                    self.stamps[index] += 1;
                } else {
                    delta.entered.push((self.ids[index], self.positions[index]));
                }
                (self.ids[index], f32::from_bits((key >> 32) as u32))
            });
            lists[player] = Some(entries.collect());
            let previous = &mut self.previous[player];
            if keys.len() - delta.entered.len() < previous.len() {
                let gone = previous
                    .iter()
                    .enumerate()
                    .filter(|(_, index)| self.stamps[**index as usize] != self.stamp + 1);
                delta.exited.extend(gone.map(|(rank, _)| before[player][rank].0));
            }
            previous.clear();
            previous.extend(keys.iter().map(|&key| key as u32));
            if !delta.entered.is_empty() || !delta.exited.is_empty() {
                deltas.push((player, delta));
            }
        }
        self.published.store(Arc::new(lists.into_iter().flatten().collect()));
        deltas.into_iter().for_each(|(player, delta)| {
            self.channels[player].0.try_send(delta).expect("it was read")
        });
    }
}

impl<I: Index> Engine for Peer<I> {
    fn name(&self) -> &str {
        &self.name
    }

    fn run(&mut self, updates: &Updates) -> Checksum {
        let scenes = self.indexes.len();
        for (id, at) in &updates.moves {
            let index = self.index_of[id];
            self.positions[index as usize] = *at;
            self.indexes[if scenes == 1 { 0 } else { index as usize % scenes }]
                .moved(index / scenes as u32, *at);
        }
        let mut respawned = Vec::with_capacity(updates.respawns.len());
        for &(old, new, at) in &updates.respawns {
            let index = self.index_of.remove(&old).expect("it is live");
            self.index_of.insert(new, index);
            (
                self.ids[index as usize],
                self.positions[index as usize],
                self.respawned[index as usize],
            ) = (new, at, true);
            self.indexes[0].moved(index, at);
            respawned.push(index);
        }
        self.indexes.iter_mut().for_each(|index| index.refresh(&self.positions));
        self.resolve(!updates.respawns.is_empty());
        for index in respawned {
            self.respawned[index as usize] = false;
        }

        let mut checksum = Checksum::default();
        for (player, (_, deltas)) in self.channels.iter().enumerate() {
            let list = self.published.load()[player].clone();
            checksum.add_list(player, list.iter().copied());
            // Looking first spares an empty channel a cache miss, as `visibility_changes` does.
            if !deltas.is_empty()
                && let Ok(delta) = deltas.try_recv()
            {
                checksum.add_delta(
                    player,
                    delta.entered.iter().map(|entry| entry.0),
                    delta.exited.into_iter(),
                );
            }
        }
        checksum
    }
}

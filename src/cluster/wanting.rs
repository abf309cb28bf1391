//! What this node wants of its peers: all that its players might see, and what the user declared.

use super::area::Area;
use super::want::{Scope, Want};
use super::wire::WantChanges;
use crate::collections::{HashMap, Trim};
use crate::geometry::Position;
use crate::index::{PlayerIndex, Slot};
use crate::sync::Arc;
use crate::world::{Entities, EntityFlags, PlayerIndexes, PlayerRef, World};

#[derive(Default)]
pub(super) struct Wanting {
    /// Whether the chain's source yields every entity.
    yields_all: bool,
    /// By player index, as of `indexes`. That is the order in which they are read.
    by_player: Vec<Vec<Want>>,
    indexes: Arc<PlayerIndexes>,
    /// Of the spotters that have any, in the slots of `numbering`.
    by_spotter: HashMap<Slot, Vec<Want>>,
    numbering: Option<u64>,
    declared: Vec<Want>,
    tally: Tally,
}

impl Wanting {
    pub fn new(yields_all: bool) -> Self {
        Self { yields_all, ..Self::default() }
    }

    pub fn declare(&mut self, wants: &[Want]) {
        self.tally.replace(&mut self.declared, wants);
    }

    /// `players` must include those who are due. A want follows from what a view depends on, so
    /// nobody else's can have changed.
    pub fn update<T>(&mut self, world: &World<T>, players: &[PlayerIndex]) {
        if !Arc::ptr_eq(&self.indexes, &world.players.indexes) {
            self.reindex(world.players.indexes.clone());
        }
        let mut wants = Vec::new();
        for &index in players {
            let player = world.player_at(index);
            let is_active = player.state.description.is_active();
            wants.clear();
            self.list_scopes(&player, |scope| wants.push(Want { scope, is_active }));
            self.tally.replace(&mut self.by_player[index], &wants);
        }
        self.update_spotters(world);
    }

    /// Follows the players who have come, gone or been sorted.
    fn reindex(&mut self, indexes: Arc<PlayerIndexes>) {
        let mut old = std::mem::replace(&mut self.by_player, vec![Vec::new(); indexes.len()]);
        for (id, &old_index) in self.indexes.iter() {
            match indexes.get(id) {
                Some(&index) => self.by_player[index] = std::mem::take(&mut old[old_index]),
                None => self.tally.replace(&mut old[old_index], &[]),
            }
        }
        self.indexes = indexes;
    }

    fn list_scopes<T>(&self, player: &PlayerRef<'_, T>, mut add: impl FnMut(Scope)) {
        if self.yields_all || player.sees_all() {
            add(Scope::Everything);
            return;
        }
        let state = player.state;
        add(Scope::Player(player.id()));
        for id in state.description.followed().chain(state.overrides.shown_ids()) {
            add(Scope::Entity(id));
        }
        for &group in player.groups() {
            add(Scope::Group(group));
        }

        let scenes = || state.scenes.iter().copied().map(Some).chain([None]);
        for scene in scenes() {
            add(Scope::Scene(scene));
        }
        for zone in player.revealing_zones() {
            // A custom zone may hold any point.
            let everywhere = (Position::default(), [f32::INFINITY; 3]);
            let (centre, half_size) = zone.zone.bounds().unwrap_or(everywhere);
            let area = Area::boxed(centre, half_size);
            for scene in scenes() {
                add(Scope::Area(area.in_scene(scene)));
            }
        }
        for viewpoint in &state.viewpoints {
            let area = Area::viewed(viewpoint.position, player.view_distance());
            for scene in scenes().filter(|&scene| player.measures(viewpoint, scene)) {
                add(Scope::Area(area.in_scene(scene)));
            }
        }
    }

    /// Spotting is worked out here, so this node needs all that its groups' spotters may see,
    /// whoever owns them.
    fn update_spotters<T>(&mut self, world: &World<T>) {
        let entities = &world.entities;
        let numbering = Some(entities.table.revisions.numbering);
        let is_renumbered = numbering != std::mem::replace(&mut self.numbering, numbering);
        let has_other_groups =
            self.tally.before.keys().any(|want| matches!(want.scope, Scope::Group(_)));
        if is_renumbered || has_other_groups {
            for mut wants in std::mem::take(&mut self.by_spotter).into_values() {
                self.tally.replace(&mut wants, &[]);
            }
            for slot in world.spotting.spotters() {
                self.update_spotter(slot, entities);
            }
        } else if world.spotting.spotters().next().is_some() || !self.by_spotter.is_empty() {
            let changes = &entities.changes;
            for slot in changes.any.iter() {
                if entities.has(slot, EntityFlags::SPOTS) || changes.reflagged.contains(slot) {
                    self.update_spotter(slot, entities);
                }
            }
        }
    }

    /// The slot need not hold a spotter any longer.
    fn update_spotter<T>(&mut self, slot: Slot, entities: &Entities<T>) {
        let mut wants = self.by_spotter.remove(&slot).unwrap_or_default();
        let new = self.wants_of_spotter(slot, entities);
        self.tally.replace(&mut wants, &new);
        if wants.is_empty() {
            self.by_spotter.trim();
        } else {
            self.by_spotter.insert(slot, wants);
        }
    }

    fn wants_of_spotter<T>(&self, slot: Slot, entities: &Entities<T>) -> Vec<Want> {
        if !entities.has(slot, EntityFlags::SPOTS) || entities.has(slot, EntityFlags::ORPHAN) {
            return Vec::new();
        }
        let spotter = entities.attributes(slot).spotter.as_ref().expect("it is flagged");
        let is_wanted =
            |is_active| self.tally.has(Want { scope: Scope::Group(spotter.group), is_active });
        let is_active = is_wanted(true);
        if !is_active && !is_wanted(false) {
            return Vec::new();
        }
        let area = Area::viewed(entities.position(slot), spotter.range);
        let scenes = entities.scene(slot).map(Some).into_iter().chain([None]);
        scenes.map(|scene| Want { scope: Scope::Area(area.in_scene(scene)), is_active }).collect()
    }

    /// What has come and gone since the last call.
    pub fn take_changes(&mut self) -> WantChanges {
        let mut changes = WantChanges::default();
        for (want, was_wanted) in std::mem::take(&mut self.tally.before) {
            match (was_wanted, self.tally.has(want)) {
                (false, true) => changes.added.push((want.scope, want.is_active)),
                (true, false) => changes.removed.push((want.scope, want.is_active)),
                _ => {}
            }
        }
        self.tally.counts.trim();
        changes
    }

    pub fn snapshot(&self) -> WantChanges {
        let added = self.tally.counts.keys().map(|want| (want.scope, want.is_active)).collect();
        WantChanges { added, removed: Vec::new() }
    }
}

/// How many times each want is listed.
#[derive(Default)]
struct Tally {
    counts: HashMap<Want, usize>,
    /// For each that has come or gone since the changes were taken, whether it was wanted then.
    before: HashMap<Want, bool>,
}

impl Tally {
    fn has(&self, want: Want) -> bool {
        self.counts.contains_key(&want)
    }

    /// It is quickest when most wants stand in the same places in both lists.
    fn replace(&mut self, list: &mut Vec<Want>, new: &[Want]) {
        if list == new {
            return;
        }
        for place in 0..list.len().max(new.len()) {
            if list.get(place) == new.get(place) {
                continue;
            }
            if let Some(&want) = new.get(place) {
                self.add(want);
            }
            if let Some(&want) = list.get(place) {
                self.remove(want);
            }
        }
        new.clone_into(list);
        list.trim();
    }

    fn add(&mut self, want: Want) {
        let count = self.counts.entry(want).or_default();
        *count += 1;
        if *count == 1 {
            self.before.entry(want).or_insert(false);
        }
    }

    fn remove(&mut self, want: Want) {
        let count = self.counts.get_mut(&want).expect("it was added");
        *count -= 1;
        if *count == 0 {
            self.counts.remove(&want);
            self.before.entry(want).or_insert(true);
        }
    }
}

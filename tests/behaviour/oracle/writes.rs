//! Seeded worlds, and random writes that go to both the model and the library.

use std::collections::BTreeSet;

use fastrand::Rng;
use purview::*;

use super::model::{Area, Eye, Model, PARTS, Person, Point, Thing};
use super::scenario::{EXTREME_DISTANCES, Kind, Scenario, Shape, pick, sparse};
use super::sight::Vision;
use super::sight::shapes::{self, Blocker, half_size, point_within};
use crate::support::Watchdog;

pub struct Run {
    pub scenario: Scenario,
    pub rng: Rng,
    pub model: Model,
    pub manager: InterestManager<u32>,
    pub resolver: Resolver<u32>,
    shape: Shape,
    registrations: u64,
    /// Each child that was detached, with its parent.
    ended_links: Vec<(u64, u64)>,
    _watchdog: Watchdog,
}

/// Sends a write to the batch if there is one, and else straight to the manager.
macro_rules! send {
    ($run:ident, $batch:ident, $method:ident($($argument:expr),*)) => {
        match $batch {
            Some(batch) => _ = batch.$method($($argument),*),
            None => _ = $run.manager.$method($($argument),*).unwrap(),
        }
    };
}

impl Run {
    pub fn new(scenario: Scenario) -> Self {
        Self::with_chain(scenario, |chain| chain)
    }

    /// The model knows nothing of what `alter` does to the library's chain.
    pub fn with_chain(
        scenario: Scenario,
        alter: impl FnOnce(InterestChain<u32>) -> InterestChain<u32>,
    ) -> Self {
        let mut rng = Rng::with_seed(scenario.seed);
        let shape = scenario.shape(&mut rng);
        let model = scenario.model(&mut rng, shape);
        // Shown only for a failed test, where the last lines describe the run.
        println!("{scenario:?}\n{shape:?}\n{model:?}");
        let (manager, resolver) = InterestManager::builder()
            .view_distance(model.range)
            .cap(model.cap)
            .priority_decay(model.decay)
            .max_priority(model.top)
            .hysteresis(model.hysteresis)
            .delta_capacity(2)
            .workers(scenario.workers)
            .vector_level(scenario.level)
            .chain(alter(model.chain.build(scenario.is_local)))
            .build()
            .unwrap();
        let _watchdog = Watchdog::start();
        Self {
            scenario,
            rng,
            model,
            manager,
            resolver,
            shape,
            registrations: 0,
            ended_links: Vec::new(),
            _watchdog,
        }
    }

    /// Makes one tick's writes, and returns the viewers of the players that they registered.
    pub fn write(&mut self) -> Vec<Viewer<u32>> {
        let size = (self.shape.entities + self.shape.players) as usize;
        let count =
            if self.model.tick == 0 { 4 * size } else { self.scenario.writes(&mut self.rng, size) };
        let mut batch = self.rng.bool().then(Batch::new);
        let mut viewers = Vec::new();
        for _ in 0..count {
            let batch = batch.as_mut();
            match self.rng.usize(..size) < self.shape.entities as usize {
                true => self.write_entity(batch),
                false => self.write_player(batch, &mut viewers),
            }
        }
        if self.scenario.has_walls() {
            for _ in 0..if self.model.tick == 0 { 6 } else { pick(&mut self.rng, &[0, 0, 1, 3]) } {
                self.write_occluder(batch.as_mut());
            }
        }
        if matches!(self.scenario.kind, Kind::Quiet | Kind::Crowded) {
            self.remove_what_is_named(batch.as_mut());
        }
        // About twice a run, so that the settings that were drawn still count.
        if self.rng.u64(..self.scenario.ticks() / 2) == 0 {
            self.write_default(batch.as_mut());
        }
        // A die-off makes the library pack its slots.
        if self.scenario.has_die_offs() && self.rng.u8(..25) == 0 {
            for id in (0..self.shape.entities).filter(|id| id % 5 != 0).map(sparse) {
                self.remove_entity(id, batch.as_mut());
            }
        }
        viewers.extend(batch.into_iter().flat_map(|batch| self.manager.apply(batch).unwrap()));
        viewers
    }

    fn write_default(&mut self, batch: Option<&mut Batch<u32>>) {
        if self.rng.bool() {
            let ordinary = pick(&mut self.rng, &[8.0, 25.0, 60.0]);
            self.model.range = self.or_extreme(ordinary, &EXTREME_DISTANCES);
            send!(self, batch, set_default_view_distance(self.model.range));
        } else {
            self.model.cap = pick(&mut self.rng, &[1, 3, 8, 20, usize::MAX]);
            send!(self, batch, set_default_cap(self.model.cap));
        }
    }

    /// Doors open and shut, as whole occluders and as tiles.
    fn write_occluder(&mut self, mut batch: Option<&mut Batch<u32>>) {
        let id = self.rng.u64(..5);
        match (
            self.model.occluders.get_mut(&id).map(|blocker| &mut blocker.shape),
            self.rng.u8(..4),
        ) {
            (Some(shapes::Shape::Tiles { width, is_opaque, .. }), 1..) => {
                let (first, now_opaque) = (self.rng.usize(..is_opaque.len()), self.rng.bool());
                for (at, tile) in
                    is_opaque.iter_mut().enumerate().skip(first).take(self.rng.usize(1..9))
                {
                    *tile = now_opaque;
                    let batch = batch.as_deref_mut();
                    send!(
                        self,
                        batch,
                        set_tile(OccluderId(id), [at % *width, at / *width], now_opaque)
                    );
                }
            }
            (_, 0) => {
                self.model.occluders.remove(&id);
                send!(self, batch, remove_occluder(OccluderId(id)));
            }
            _ => {
                let scene = pick(&mut self.rng, &[None, None, Some(0), Some(1)]);
                let blocker = Blocker { scene, ..Blocker::random(&mut self.rng) };
                send!(self, batch, set_occluder(OccluderId(id), blocker.build()));
                self.model.occluders.insert(id, blocker);
            }
        }
    }

    /// Most players in a world with walls have one.
    fn vision(&mut self) -> Option<Vision> {
        (self.scenario.has_walls() && self.rng.u8(..6) > 0).then(|| Vision::random(&mut self.rng))
    }

    pub fn point(&mut self) -> Point {
        let island =
            if self.shape.has_islands { [-7e5, 0.0, 4096.0][self.rng.usize(..3)] } else { 0.0 };
        let Shape { spread, snap, scale, .. } = self.shape;
        spread.map(|spread| {
            let snapped = ((self.rng.f32() - 0.5) * spread / snap).round() * snap;
            within_bounds((snapped + island) * scale)
        })
    }

    /// `ordinary`, or in an extreme world perhaps one of `extreme`.
    fn or_extreme(&mut self, ordinary: f32, extreme: &[f32]) -> f32 {
        if self.scenario.kind == Kind::Extreme && self.rng.bool() {
            pick(&mut self.rng, extreme)
        } else {
            ordinary
        }
    }

    pub fn entity_id(&mut self) -> u64 {
        sparse(self.rng.u64(..self.shape.entities))
    }

    fn sometimes<V>(&mut self, make: impl FnOnce(&mut Self) -> V) -> Option<V> {
        (self.rng.f32() < self.shape.richness).then(|| make(self))
    }

    fn groups(&mut self) -> Vec<u64> {
        (0..3).filter(|_| self.rng.bool()).collect()
    }

    fn range(&mut self) -> f32 {
        let ordinary = pick(&mut self.rng, &[0.0, 4.0, 30.0, 1e4, f32::INFINITY]);
        self.or_extreme(ordinary, &EXTREME_DISTANCES)
    }

    fn boost(&mut self) -> f32 {
        let ordinary = self.rng.f32() * 12.0 - 6.0;
        self.or_extreme(ordinary, &[f32::MIN, -1e-45, -0.0, 1e-45, 1e30, f32::MAX])
    }

    fn radius(&mut self) -> f32 {
        if self.scenario.has_walls() {
            return pick(&mut self.rng, &[0.5, 1.0, 3.0]);
        }
        let ordinary = pick(&mut self.rng, &[0.5, 1.0, 3.0, 10.0, 10.0, 27.0, 300.0]);
        self.or_extreme(ordinary, &[-0.0, 1e-45, 1e-21, 1e9, 5e9, f32::MAX])
    }

    fn thing(&mut self) -> Thing {
        let mut thing = Thing {
            at: self.point(),
            data: self.rng.u32(..1000),
            scene: self.sometimes(|run| run.rng.u64(..2)),
            parent: self.sometimes(Self::entity_id).or_else(|| self.sometimes(Self::entity_id)),
            is_attached: false,
            owner: self.sometimes(|run| run.rng.u64(..run.shape.players)),
            owner_only: self.sometimes(|run| run.rng.bool()) == Some(true),
            always: self.sometimes(|run| run.rng.u8(..4)) == Some(0),
            only_for: self.sometimes(Self::groups),
            revealed_to: self.sometimes(Self::groups).unwrap_or_default(),
            range: self.sometimes(Self::range),
            boost: self.sometimes(Self::boost).unwrap_or(0.0),
            radius: self.sometimes(Self::radius).unwrap_or(0.0),
            private: self.private_parts(),
            ..Thing::default()
        };
        if self.scenario.has_walls() {
            let rng = &mut self.rng;
            thing.body = rng.bool().then(|| (point_within(rng, 1), half_size(rng)));
            thing.sensed =
                self.sometimes(|run| pick(&mut run.rng, &[0.0, 3.0, 5.0, f32::INFINITY]));
            thing.spotter =
                self.sometimes(|run| (run.rng.u64(..3), run.range(), Vision::random(&mut run.rng)));
        }
        thing
    }

    fn private_parts(&mut self) -> Vec<(u8, Option<u64>)> {
        let has_some = self.rng.f32() < 3.0 * self.shape.richness;
        let count = if has_some { self.rng.usize(1..5) } else { 0 };
        let readers = [None, None, Some(0), Some(1), Some(2)];
        (0..count).map(|_| (pick(&mut self.rng, &PARTS).0, pick(&mut self.rng, &readers))).collect()
    }

    /// Gives one or two parts of a live entity new values, in a write each.
    fn write_parts(&mut self, id: u64, mut batch: Option<&mut Batch<u32>>) {
        for _ in 0..self.rng.u8(1..3) {
            let (part, bits) = pick(&mut self.rng, &PARTS);
            let thing = self.model.things.get_mut(&id).unwrap();
            thing.data = thing.data & !bits | self.rng.u32(..) & bits;
            let batch = batch.as_deref_mut();
            send!(self, batch, set_entity_parts(EntityId(id), thing.data, [Part(part)]));
        }
    }

    fn write_entity(&mut self, batch: Option<&mut Batch<u32>>) {
        let id = self.entity_id();
        let is_live = self.model.things.contains_key(&id);
        if is_live && self.rng.f32() < self.scenario.remount_share(self.shape) {
            return self.remount(id, batch);
        }
        if is_live && self.rng.u8(..6) == 0 {
            return self.write_parts(id, batch);
        }
        let (roll, step, data) = (self.rng.u8(..20), self.rng.i8(-3..=3), self.rng.u32(..1000));
        match (self.model.things.get_mut(&id), roll) {
            (Some(thing), 0..14) => {
                let coordinate = &mut thing.at[usize::from(roll % 2)];
                let stride = self.shape.snap.max(0.37) * self.shape.scale;
                *coordinate = within_bounds(*coordinate + f32::from(step) * stride);
                send!(self, batch, move_entity(EntityId(id), thing.at));
            }
            (Some(thing), 14..16) => {
                thing.data = data;
                send!(self, batch, set_entity_data(EntityId(id), data));
            }
            (_, 16..18) => self.remove_entity(id, batch),
            _ => {
                let mut thing = self.thing();
                if is_live && self.rng.u8(..4) == 0 {
                    thing.parent = self.model.things[&id].parent;
                }
                if is_live && batch.is_none() && self.rng.bool() {
                    self.manager.modify_entity(EntityId(id), |_| entity(&thing)).unwrap();
                } else {
                    send!(self, batch, update_entity(EntityId(id), entity(&thing)));
                }
                self.model.update_thing(id, thing);
            }
        }
    }

    fn remount(&mut self, id: u64, mut batch: Option<&mut Batch<u32>>) {
        // A client could mistake a link that is made again for the one that it has just lost.
        let lately = self.ended_links.len().saturating_sub(4);
        if self.rng.u8(..4) == 0
            && let Some(&(child, parent)) = self.rng.choice(&self.ended_links[lately..])
        {
            return self.attach(child, parent, batch);
        }
        if self.rng.bool() {
            let parent = self.entity_id();
            return self.attach(id, parent, batch);
        }
        let old_parent = self.model.things.get(&id).and_then(|thing| thing.parent);
        self.ended_links.extend(old_parent.map(|parent| (id, parent)));
        let was_child = self.model.detach(id);
        match batch.as_deref_mut() {
            Some(batch) => _ = batch.detach(EntityId(id)),
            None => assert_eq!(self.manager.detach(EntityId(id)), Ok(was_child)),
        }
        // The two change places, which makes a loop for a client that applies this out of order.
        if let Some(old_parent) = old_parent
            && self.rng.u8(..3) == 0
        {
            self.attach(old_parent, id, batch);
        }
    }

    fn attach(&mut self, id: u64, parent: u64, batch: Option<&mut Batch<u32>>) {
        let expected = self.model.attach(id, parent);
        let (child, parent) = (EntityId(id), EntityId(parent));
        match batch {
            Some(batch) if expected.is_ok() => _ = batch.attach(child, parent),
            Some(_) => {}
            None => assert_eq!(self.manager.attach(child, parent).map_err(|e| e.kind()), expected),
        }
    }

    fn remove_entity(&mut self, id: u64, batch: Option<&mut Batch<u32>>) {
        self.model.remove_thing(id);
        send!(self, batch, remove_entity(EntityId(id)));
    }

    /// Removes an entity that some player follows or has an override on, and may put either back.
    /// Independent writes would seldom do that within one tick.
    fn remove_what_is_named(&mut self, mut batch: Option<&mut Batch<u32>>) {
        let mut named = Vec::new();
        for (&player, person) in &self.model.people {
            named.extend(person.overrides.iter().map(|(&id, &shows)| (player, id, shows)));
            if let Some(&Eye::Following(id)) = person.eyes.first() {
                named.push((player, id, true));
            }
        }
        let Some((player, id, shows)) = self.rng.choice(named) else { return };
        let thing = self.model.things.get(&id).cloned().unwrap_or_default();
        self.remove_entity(id, batch.as_deref_mut());
        if self.rng.bool() {
            let batch = batch.as_deref_mut();
            send!(self, batch, update_entity(EntityId(id), entity(&thing)));
            self.model.update_thing(id, thing);
        }
        if self.rng.u8(..4) == 0 {
            return;
        }
        self.model.people.get_mut(&player).unwrap().overrides.insert(id, shows);
        if shows {
            send!(self, batch, show(PlayerId(player), EntityId(id)));
        } else {
            send!(self, batch, hide(PlayerId(player), EntityId(id)));
        }
    }

    fn eyes(&mut self) -> Vec<Eye> {
        let count = [1, 1, 1, 1, 1, 0, 2, 3][self.rng.usize(..8)];
        (0..count)
            .map(|_| {
                if self.rng.bool() {
                    Eye::At(self.point())
                } else {
                    Eye::Following(self.entity_id())
                }
            })
            .collect()
    }

    fn write_player(&mut self, batch: Option<&mut Batch<u32>>, viewers: &mut Vec<Viewer<u32>>) {
        let (number, roll) = (self.rng.u64(..self.shape.players), self.rng.u8(..26));
        let (id, eyes, at, entity) =
            (PlayerId(number), self.eyes(), self.point(), self.entity_id());
        let (small, zone, size) =
            (self.rng.u64(..3), format!("zone {}", self.rng.u8(..3)), self.rng.f32() * 50.0);
        let distance = self.or_extreme(size, &EXTREME_DISTANCES);
        let vision = self.vision();
        let Some(person) = self.model.people.get_mut(&number).filter(|_| roll != 0) else {
            let player = eyes.iter().map(viewpoint).fold(Player::default(), Player::with_viewpoint);
            let (passive, sees_all) = (self.rng.u8(..8) == 0, self.rng.u8(..20) == 0);
            let player = if passive { player.passive() } else { player };
            let player = if sees_all { player.sees_all() } else { player };
            let player = vision.iter().map(Vision::build).fold(player, Player::with_sight);
            // A team is of no use to a player who takes long to join it.
            let groups = BTreeSet::from_iter(self.scenario.has_walls().then_some(small));
            let player = groups.iter().copied().map(GroupId).fold(player, Player::in_group);
            self.registrations += 1;
            let registration = self.registrations;
            let person = Person {
                eyes,
                passive,
                sees_all,
                vision,
                groups,
                registration,
                ..Person::default()
            };
            self.model.people.insert(number, person);
            match batch {
                Some(batch) => _ = batch.replace_player(id, player),
                None => viewers.push(self.manager.replace_player(id, player).unwrap()),
            }
            return;
        };
        match roll {
            1 => {
                self.model.people.remove(&number);
                send!(self, batch, unregister_player(id));
            }
            2..4 => {
                person.eyes = vec![Eye::At(at)];
                send!(self, batch, update_player_position(id, at));
            }
            4 => {
                send!(self, batch, set_viewpoints(id, eyes.iter().map(viewpoint)));
                person.eyes = eyes;
            }
            5 => {
                person.range = (small > 0).then_some(distance);
                send!(self, batch, set_view_distance(id, person.range));
            }
            6 => {
                person.cap = (small > 0).then_some(1 + size as usize / 3);
                send!(self, batch, set_cap(id, person.cap));
            }
            7..9 if person.scenes.insert(small) => {
                send!(self, batch, enter_scene(id, SceneId(small)))
            }
            9 if person.scenes.remove(&small) => {
                send!(self, batch, leave_scene(id, SceneId(small)))
            }
            10..12 if person.groups.insert(small) => {
                send!(self, batch, join_group(id, GroupId(small)))
            }
            12 if person.groups.remove(&small) => {
                send!(self, batch, leave_group(id, GroupId(small)))
            }
            13 => {
                person.overrides.insert(entity, true);
                send!(self, batch, show(id, EntityId(entity)));
            }
            14 => {
                person.overrides.insert(entity, false);
                send!(self, batch, hide(id, EntityId(entity)));
            }
            15 => {
                let entity = person.overrides.pop_first().map_or(entity, |(entity, _)| entity);
                send!(self, batch, clear_override(id, EntityId(entity)));
            }
            16..20 if self.model.zones.contains_key(&zone) => {
                send!(self, batch, subscribe_to_zone(id, &zone));
                person.zones.insert(zone);
            }
            20 => {
                person.zones.remove(&zone);
                send!(self, batch, unsubscribe_from_zone(id, &zone));
            }
            21 if small == 0 => {
                self.model.zones.remove(&zone);
                self.model.people.values_mut().for_each(|person| _ = person.zones.remove(&zone));
                send!(self, batch, unregister_zone(&zone));
            }
            22..24 => {
                let depth = self.rng.bool().then_some(20.0);
                let area = [
                    Area::Ball(at, distance),
                    Area::Block(at, distance, 40.0, depth),
                    Area::LeftOf(at[0]),
                ][small as usize];
                let reveals = self.rng.u8(..4) == 0;
                send!(self, batch, register_zone(&zone, self::zone(area, reveals)));
                self.model.zones.insert(zone, (area, reveals));
            }
            24 => {
                person.passive = small == 0;
                send!(self, batch, set_passive(id, person.passive));
            }
            25 => {
                person.sees_all = small == 0 && size < 20.0;
                send!(self, batch, set_sees_all(id, person.sees_all));
            }
            _ if self.scenario.has_walls() => {
                person.vision = vision;
                send!(self, batch, set_sight(id, vision.as_ref().map(Vision::build)));
            }
            _ => {}
        }
    }
}

fn within_bounds(coordinate: f32) -> f32 {
    coordinate.clamp(-1e9, 1e9)
}

fn viewpoint(eye: &Eye) -> Viewpoint {
    match *eye {
        Eye::At(at) => Viewpoint::at(at),
        Eye::Following(id) => Viewpoint::Following(EntityId(id)),
    }
}

fn entity(thing: &Thing) -> Entity<u32> {
    let groups = |groups: &[u64]| groups.iter().copied().map(GroupId).collect::<Vec<_>>();
    let mut entity = Entity::new(thing.at, thing.data)
        .in_scene(thing.scene.map(SceneId))
        .child_of(thing.parent.map(EntityId))
        .owned_by(thing.owner.map(PlayerId))
        .revealed_to(groups(&thing.revealed_to))
        .visible_within(thing.range)
        .with_boost(thing.boost)
        .with_radius(thing.radius)
        .sensed_within(thing.sensed);
    if let Some((offset, half_size)) = thing.body {
        entity = entity.with_body(offset, half_size);
    }
    if let Some((group, range, vision)) = thing.spotter {
        entity = entity.spots_for(GroupId(group), range, vision.build());
    }
    if let Some(audience) = &thing.only_for {
        entity = entity.only_for(groups(audience));
    }
    for &(part, group) in &thing.private {
        entity = match group {
            Some(group) => entity.with_part_for_group(Part(part), GroupId(group)),
            None => entity.with_part_for_owner(Part(part)),
        };
    }
    if thing.owner_only {
        entity = entity.owner_only();
    }
    if thing.always { entity.always_visible() } else { entity }
}

fn zone(area: Area, reveals: bool) -> Zone {
    let zone = match area {
        Area::Ball(centre, radius) => Zone::circular(centre, radius),
        Area::Block(centre, width, height, None) => Zone::rectangular(centre, width, height),
        Area::Block(centre, width, height, Some(depth)) => {
            Zone::rectangular(centre, width, height).with_depth(depth)
        }
        Area::LeftOf(x) => Zone::custom(move |position| position.x() <= x),
    };
    if reveals { zone.revealing() } else { zone }
}

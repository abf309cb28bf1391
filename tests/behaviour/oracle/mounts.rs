//! What writes do to the model's families, and the check that a batch foresees that exactly.

use fastrand::Rng;
use purview::*;

use super::model::{Model, Thing};
use super::seeds;

impl Model {
    pub fn update_thing(&mut self, id: u64, mut thing: Thing) {
        thing.is_attached = false;
        match self.things.get(&id) {
            Some(old) if old.parent == thing.parent => thing.is_attached = old.is_attached,
            Some(_) => _ = self.reparented.insert(id),
            None => _ = self.added.insert(id),
        }
        self.things.insert(id, thing);
    }

    pub fn remove_thing(&mut self, id: u64) {
        let mut riders = Vec::new();
        for (&rider, thing) in self.things.iter().filter(|(_, thing)| thing.is_attached) {
            let mut ancestors =
                std::iter::successors(thing.parent, |id| self.things.get(id)?.parent).take(8);
            if thing.parent == Some(id) {
                riders.push((rider, self.detached(rider)));
            } else if ancestors.any(|ancestor| ancestor == id) {
                let Thing { at, scene, .. } = self.detached(rider);
                riders.push((rider, Thing { at, scene, ..thing.clone() }));
            }
        }
        self.remounted.extend(riders.iter().map(|&(rider, _)| rider));
        for (rider, thing) in riders {
            self.things.insert(rider, thing);
        }
        if self.things.remove(&id).is_some() {
            self.people.values_mut().for_each(|person| _ = person.overrides.remove(&id));
        }
    }

    /// Tries it on a copy, and looks at every entity that then hangs from the child.
    pub fn attach(&mut self, child: u64, parent: u64) -> Result<(), ErrorKind> {
        if !self.things.contains_key(&child) || !self.things.contains_key(&parent) {
            return Err(ErrorKind::UnknownEntity);
        }
        let line_from = |id: u64| {
            let up =
                |&id: &u64| if id == child { Some(parent) } else { self.things.get(&id)?.parent };
            std::iter::successors(Some(id), up).take(10).collect::<Vec<_>>()
        };
        if line_from(child)[1..].contains(&child) {
            return Err(ErrorKind::InvalidValue);
        }
        let is_too_deep = |line: Vec<u64>| line.len() > 9 && line.contains(&child);
        if self.things.keys().map(|&id| line_from(id)).any(is_too_deep) {
            return Err(ErrorKind::LimitExceeded);
        }

        let thing = self.things.get_mut(&child).unwrap();
        if (thing.parent, thing.is_attached) != (Some(parent), true) {
            (thing.parent, thing.is_attached) = (Some(parent), true);
            self.remounted.insert(child);
        }
        Ok(())
    }

    pub fn detach(&mut self, child: u64) -> bool {
        if self.things.get(&child).is_none_or(|thing| thing.parent.is_none()) {
            return false;
        }
        self.things.insert(child, self.detached(child));
        self.remounted.insert(child);
        true
    }

    fn detached(&self, child: u64) -> Thing {
        let own = &self.things[&child];
        let Thing { at, scene, .. } = *self.root(child).unwrap_or(own);
        Thing { at, scene, parent: None, is_attached: false, ..own.clone() }
    }
}

/// Adds one write to the batch, and makes it in the model unless that refuses it.
fn write_to_family(rng: &mut Rng, model: &mut Model, batch: &mut Batch) -> Result<(), ErrorKind> {
    let id = rng.u64(1..14);
    // Mostly the id before, so that long lines come about.
    let other = if rng.u8(..4) > 0 { id - 1 } else { rng.u64(..14) };
    match rng.u8(..16) {
        0 => {
            batch.remove_entity(EntityId(id));
            model.remove_thing(id);
        }
        1 => {
            batch.detach(EntityId(id));
            model.detach(id);
        }
        2..8 => {
            let (at, parent) = ([rng.f32(), 0.0, 0.0], (rng.u8(..4) > 0).then_some(other));
            batch.update_entity(EntityId(id), Entity::at(at).child_of(parent.map(EntityId)));
            model.update_thing(id, Thing { at, parent, ..Thing::default() });
        }
        _ => {
            batch.attach(EntityId(id), EntityId(other));
            model.attach(id, other)?;
        }
    }
    Ok(())
}

#[test]
fn a_batch_is_refused_at_its_first_bad_attachment_and_then_changes_nothing() {
    let mut refusals = Vec::new();
    for seed in seeds(20) {
        let rng = &mut Rng::with_seed(seed);
        let (manager, _resolver) = InterestManager::builder().build().unwrap();
        let mut model = Model::default();
        for _ in 0..1000 {
            let mut trial = model.clone();
            let mut batch = Batch::new();
            let expected = (0..rng.usize(1..8)).try_for_each(|index| {
                write_to_family(rng, &mut trial, &mut batch).map_err(|kind| (kind, Some(index)))
            });
            let result = manager.apply(batch).map(drop);
            assert_eq!(result.map_err(|error| (error.kind(), error.batch_index())), expected);
            match expected {
                Ok(()) => model = trial,
                Err((kind, _)) => refusals.push(kind),
            }
            for id in 0..14 {
                let entity = manager.entity(EntityId(id));
                assert_eq!(
                    entity.map(|entity| (entity.position().to_array(), entity.parent())),
                    model.things.get(&id).map(|thing| (thing.at, thing.parent.map(EntityId)))
                );
            }
        }
    }
    for kind in [ErrorKind::UnknownEntity, ErrorKind::InvalidValue, ErrorKind::LimitExceeded] {
        assert!(refusals.contains(&kind), "no batch was refused as {kind:?}");
    }
}

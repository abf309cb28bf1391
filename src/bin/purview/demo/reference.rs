//! One manager with the whole of the final world, to check a cluster's views against.
//!
//! With hysteresis a view depends on the one before it, so a new manager would differ from a node
//! that is right. But a view of a still world stays as it is when it is resolved again. So each
//! player is first made to see just what it saw on its node, and is then resolved by the ordinary
//! rules, which must give that view exactly. Hysteresis excuses only what lies within its band.

use purview::{Batch, InterestManager, PlayerId, Seen, View};

use super::server;
use crate::Failure;

pub struct Reference(InterestManager);

impl Reference {
    /// `world` must register the player of each of `views`.
    pub fn new(world: Batch, views: &[(PlayerId, View)]) -> purview::Result<Self> {
        let (manager, mut resolver) = server::settings().build()?;
        manager.apply(world)?;

        let mut pinning = Batch::new();
        let mut release = Batch::new();
        for (player, view) in views {
            // What is shown outranks the rest, for which this cap leaves no room. No cap may be 0.
            pinning.set_cap(*player, view.len().max(1));
            release.set_cap(*player, None);
            for seen in view.iter() {
                pinning.show(*player, seen.id());
                release.clear_override(*player, seen.id());
            }
        }
        for batch in [pinning, release] {
            manager.apply(batch)?;
            resolver.tick();
        }
        Ok(Self(manager))
    }

    /// Compares ids, order, positions, kinds and priorities.
    pub fn compare(&self, player: PlayerId, view: &View) -> Result<(), Failure> {
        let expected = self.0.visible_entities(player).ok_or("one manager gives it no view")?;
        let found = Vec::from_iter(view.iter().map(describe));
        let expected = Vec::from_iter(expected.iter().map(describe));
        for index in 0..found.len().max(expected.len()) {
            let found = found.get(index).map_or("nothing", String::as_str);
            let expected = expected.get(index).map_or("nothing", String::as_str);
            if found != expected {
                let rank = index + 1;
                let cause =
                    format!("at rank {rank} its node has {found}, but one manager has {expected}");
                return Err(cause.into());
            }
        }
        Ok(())
    }
}

/// Two floats print alike only if they are equal, so these can be compared exactly.
fn describe(seen: Seen<'_>) -> String {
    let at = [seen.position().x(), seen.position().y()];
    format!("{} ({}) at {at:?} with priority {}", seen.id(), seen.kind(), seen.priority())
}

#[cfg(test)]
mod tests {
    use purview::{Entity, EntityId, Occluder, OccluderId, Player, Sight};

    use super::*;

    const PLAYER: PlayerId = PlayerId(1);

    /// The player sees 60 far, with a band of 6. A wall hides what is north-west of it.
    fn world(entities: &[(u64, Entity)]) -> Batch {
        let mut batch = Batch::new();
        let player = Player::at([0.0, 0.0]).with_sight(Sight::new().hysteresis(1.0));
        batch.register_player(PLAYER, player);
        batch
            .set_occluder(OccluderId(1), Occluder::walls(&[[[-30.0, 10.0], [0.0, 10.0]]]).unwrap());
        for (id, entity) in entities {
            batch.update_entity(EntityId(*id), entity.clone());
        }
        batch
    }

    fn at(id: u64, x: f32, y: f32) -> (u64, Entity) {
        (id, Entity::at([x, y]))
    }

    /// The view of a manager that began with `first`, and then had `later` written.
    fn view_after(first: &[(u64, Entity)], later: &[(u64, Entity)]) -> View {
        let (manager, mut resolver) = server::settings().build().unwrap();
        manager.apply(world(first)).unwrap();
        resolver.tick();
        for (id, entity) in later {
            manager.update_entity(EntityId(*id), entity.clone()).unwrap();
        }
        resolver.tick();
        manager.visible_entities(PLAYER).unwrap()
    }

    fn agrees(view: View, truth: &[(u64, Entity)]) -> bool {
        let views = [(PLAYER, view)];
        let reference = Reference::new(world(truth), &views).unwrap();
        reference.compare(PLAYER, &views[0].1).is_ok()
    }

    #[test]
    fn either_side_of_a_band_of_hysteresis_is_right() {
        let last = [at(1, 63.0, 0.0), at(2, -0.5, 20.0)];
        let kept = view_after(&[at(1, 50.0, 0.0), at(2, 5.0, 20.0)], &last);
        let never_seen = view_after(&last, &[]);
        assert_eq!((kept.len(), never_seen.len()), (2, 0));
        assert!(agrees(kept, &last));
        assert!(agrees(never_seen, &last));
    }

    #[test]
    fn what_hysteresis_keeps_at_the_cap_is_right() {
        let mut crowd = Vec::from_iter((1..=96).map(|id| at(id, 30.0, 0.0)));
        let newcomer = at(97, 28.0, 0.0);
        let view = view_after(&crowd, std::slice::from_ref(&newcomer));
        assert!(!view.contains(EntityId(97)));
        crowd.push(newcomer);
        assert!(agrees(view, &crowd));
    }

    #[test]
    fn any_other_difference_is_a_mismatch() {
        let near = at(1, 10.0, 0.0);
        let far = at(2, 20.0, 0.0);
        let view = || view_after(&[near.clone(), far.clone()], &[]);
        assert!(agrees(view(), &[near.clone(), far.clone()]));
        assert!(!agrees(view(), std::slice::from_ref(&near)), "an entity too many");
        assert!(!agrees(view(), &[near.clone(), far.clone(), at(3, 59.0, 0.0)]), "one too few");
        for (fault, truth) in [
            ("position", Entity::at([0.0, -20.0])),
            ("order", Entity::at([5.0, 0.0])),
            ("priority", far.1.clone().with_boost(1.01)),
            ("kind", far.1.clone().with_kind("rock")),
            ("past the band", far.1.clone().visible_within(13.0)),
            ("restriction", far.1.clone().owner_only()),
        ] {
            assert!(!agrees(view(), &[near.clone(), (2, truth)]), "{fault}");
        }
    }
}

//! A world that is copied through its getters gives the views that the model gives.

use purview::*;

use super::model::Model;
use super::scenario::{Chains, Kind, Scenario};
use super::writes::Run;
use super::{seeds, sight};

fn rebuilt_entity(old: &Entity<u32>) -> Entity<u32> {
    let mut entity = Entity::new(old.position(), *old.data())
        .with_kind(old.kind().to_owned())
        .in_scene(old.scene())
        .child_of(old.parent())
        .owned_by(old.owner())
        .revealed_to(old.revealed_groups().iter().copied())
        .visible_within(old.range())
        .with_boost(old.boost())
        .with_radius(old.radius())
        .sensed_within(old.sensed_range());
    if let Some((offset, half_size)) = old.body() {
        entity = entity.with_body(offset, half_size);
    }
    if let Some((group, range, sight)) = old.spotter() {
        entity = entity.spots_for(group, range, sight);
    }
    if let Some(groups) = old.audience() {
        entity = entity.only_for(groups.iter().copied());
    }
    entity = old.parts_for_owner().fold(entity, Entity::with_part_for_owner);
    for (part, group) in old.parts_for_groups() {
        entity = entity.with_part_for_group(part, group);
    }
    if old.is_owner_only() {
        entity = entity.owner_only();
    }
    if old.is_always_visible() { entity.always_visible() } else { entity }
}

fn rebuilt_player(old: &Player) -> Player {
    let mut player =
        old.viewpoints().iter().copied().fold(Player::default(), Player::with_viewpoint);
    player = old.scenes().iter().copied().fold(player, Player::in_scene);
    player = old.groups().iter().copied().fold(player, Player::in_group);
    player = old.view_distance().into_iter().fold(player, Player::with_view_distance);
    player = old.cap().into_iter().fold(player, Player::with_cap);
    player = old.sight().into_iter().fold(player, Player::with_sight);
    if old.is_passive() {
        player = player.passive();
    }
    if old.is_seeing_all() { player.sees_all() } else { player }
}

fn rebuilt_zone(old: &Zone) -> Zone {
    let zone = match (old.centre(), old.radius(), old.width().zip(old.height())) {
        (Some(centre), Some(radius), None) => Zone::circular(centre, radius),
        (Some(centre), None, Some((width, height))) => Zone::rectangular(centre, width, height),
        (None, None, None) => return old.clone(),
        other => panic!("no shape has {other:?}"),
    };
    let zone = old.depth().into_iter().fold(zone, Zone::with_depth).with_priority(old.priority());
    if old.is_revealing() { zone.revealing() } else { zone }
}

/// Overrides, subscriptions and occluders are not part of any description, and so come from the model.
fn copy_world(from: &InterestManager<u32>, model: &Model) -> Batch<u32> {
    let mut batch = Batch::new();
    batch.set_default_view_distance(model.range).set_default_cap(model.cap);
    for id in model.things.keys().copied().map(EntityId) {
        batch.update_entity(id, rebuilt_entity(&from.entity(id).unwrap()));
    }
    for (id, zone) in from.zones() {
        batch.register_zone(&id, rebuilt_zone(&zone));
    }
    for (&id, blocker) in &model.occluders {
        batch.set_occluder(OccluderId(id), blocker.build());
    }
    for (&id, person) in &model.people {
        let id = PlayerId(id);
        let player = from.player(id).unwrap();
        assert_eq!(rebuilt_player(&player), player);
        batch.register_player(id, player);
        for zone in &person.zones {
            batch.subscribe_to_zone(id, zone);
        }
        for (&entity, &shows) in &person.overrides {
            match shows {
                true => batch.show(id, EntityId(entity)),
                false => batch.hide(id, EntityId(entity)),
            };
        }
    }
    batch
}

#[test]
fn descriptions_rebuilt_from_their_getters_give_the_same_views() {
    for seed in seeds(52) {
        let kind = [Kind::Busy, Kind::Extreme, Kind::Mounted, Kind::Walled][seed as usize % 4];
        let scenario = Scenario::new(seed, kind, Chains::Usual);
        let mut original = Run::new(scenario.clone());
        for _ in 0..6 {
            original.write();
            original.resolver.tick();
            original.model.tick();
        }
        let mut copy = Run::new(scenario);
        let viewers = copy.manager.apply(copy_world(&original.manager, &original.model)).unwrap();
        copy.resolver.tick();

        // The copy's players have had no view, and so have no hysteresis.
        original.model.people.values_mut().for_each(|person| person.previous.clear());
        let expected = original.model.tick();
        assert_eq!(copy.manager.stats().subscriptions(), original.manager.stats().subscriptions());
        for viewer in viewers {
            let id = viewer.player();
            assert_eq!(viewer.view().iter().map(sight).collect::<Vec<_>>(), expected[&id.0]);
            let for_rules = copy.resolver.world().player(id).unwrap().viewpoints();
            assert_eq!(for_rules, original.manager.player(id).unwrap().viewpoints());
        }
    }
}

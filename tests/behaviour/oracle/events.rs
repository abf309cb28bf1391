//! Events are the net change between two ticks, in their stated order.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use purview::*;

use super::model::{Life, Model};
use super::scenario::{Chains, Kind, Scenario};
use super::seeds;
use super::writes::Run;

/// An event's kind, its subject, and what left and what entered a view, both sorted.
type Summary = (EventKind, u64, Vec<u64>, Vec<u64>);

fn summary(event: &Event) -> Summary {
    let sorted = |ids: &[EntityId]| {
        let mut ids: Vec<u64> = ids.iter().map(|id| id.0).collect();
        ids.sort_unstable();
        ids
    };
    let (subject, left, entered) = match event {
        Event::EntityRemoved(id)
        | Event::EntityAdded(id)
        | Event::LastObserver(id)
        | Event::FirstObserver(id) => (id.0, vec![], vec![]),
        Event::PlayerRemoved { player, last_seen, .. } => (player.0, sorted(last_seen), vec![]),
        Event::PlayerAdded(player) => (player.0, vec![], vec![]),
        Event::VisibilityChanged { player, exited, entered, .. } => {
            (player.0, sorted(exited), sorted(entered))
        }
        other => panic!("nobody listens to {other:?}"),
    };
    (event.kind(), subject, left, entered)
}

/// All that the events are about. Each entity is paired with the tick that added it.
#[derive(Default)]
struct State {
    live: BTreeSet<(u64, u64)>,
    watched: BTreeSet<(u64, u64)>,
    /// By the player's id and the number of its registration.
    views: BTreeMap<(u64, u64), BTreeSet<Life>>,
}

impl State {
    fn of(model: &Model) -> Self {
        let with_added = |id: u64| (id, model.history[&id].1);
        let people = model.people.iter();
        Self {
            live: model.things.keys().map(|&id| with_added(id)).collect(),
            watched: people
                .clone()
                .filter(|(_, person)| person.is_active())
                .flat_map(|(_, person)| &person.previous)
                .map(|life| with_added(life.0))
                .collect(),
            views: people
                .map(|(&id, person)| ((id, person.registration), person.previous.clone()))
                .collect(),
        }
    }

    fn events_until(&self, now: &Self) -> Vec<Summary> {
        let only_in = |a: &BTreeSet<(u64, u64)>, b: &BTreeSet<(u64, u64)>| {
            a.difference(b).map(|pair| pair.0).collect::<Vec<u64>>()
        };
        let each = |kind, ids: Vec<u64>| ids.into_iter().map(move |id| (kind, id, vec![], vec![]));
        let nothing = BTreeSet::new();

        let mut events = Vec::new();
        events.extend(each(EventKind::EntityRemoved, only_in(&self.live, &now.live)));
        events.extend(each(EventKind::EntityAdded, only_in(&now.live, &self.live)));
        for (key, view) in self.views.iter().filter(|(key, _)| !now.views.contains_key(key)) {
            events.push((EventKind::PlayerRemoved, key.0, only_in(view, &nothing), vec![]));
        }
        for key in now.views.keys().filter(|key| !self.views.contains_key(key)) {
            events.push((EventKind::PlayerAdded, key.0, vec![], vec![]));
        }
        for (key, view) in &now.views {
            let before = self.views.get(key).unwrap_or(&nothing);
            if before != view {
                events.push((
                    EventKind::VisibilityChanged,
                    key.0,
                    only_in(before, view),
                    only_in(view, before),
                ));
            }
        }
        events.extend(each(EventKind::LastObserver, only_in(&self.watched, &now.watched)));
        events.extend(each(EventKind::FirstObserver, only_in(&now.watched, &self.watched)));
        events
    }
}

fn check_events(scenario: Scenario) {
    use EventKind::*;
    let mut run = Run::new(scenario);
    let heard = Arc::new(Mutex::new(Vec::new()));
    for kind in [
        EntityRemoved,
        EntityAdded,
        PlayerRemoved,
        PlayerAdded,
        VisibilityChanged,
        LastObserver,
        FirstObserver,
    ] {
        let heard = heard.clone();
        run.manager.on(kind, move |event| heard.lock().unwrap().push(summary(event))).detach();
    }
    let mut before = State::default();
    for _ in 0..run.scenario.ticks() {
        run.write();
        run.resolver.tick();
        run.model.tick();
        let now = State::of(&run.model);
        assert_eq!(std::mem::take(&mut *heard.lock().unwrap()), before.events_until(&now));
        before = now;
    }
}

#[test]
fn events_match_in_busy_worlds() {
    for seed in seeds(40) {
        check_events(Scenario::new(seed, Kind::Busy, Chains::Usual));
    }
}

#[test]
fn events_match_in_still_worlds_and_through_every_upkeep() {
    for seed in seeds(20) {
        let kind = if seed % 20 == 0 { Kind::Long } else { Kind::Still };
        check_events(Scenario::new(seed, kind, Chains::Random));
    }
}

#[test]
fn events_match_while_entities_mount_and_dismount() {
    for seed in seeds(30) {
        check_events(Scenario::new(seed, Kind::Mounted, Chains::Usual));
    }
}

//! A game made only of verbs, on a shared list: two tugs race for one pod, and the winner docks it.

use std::thread;
use std::time::Duration;

use purview::{Actor, ActorList, EntityId, Interactions, Position, PressOutcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Tug,
    Pod,
    Station,
}

#[derive(Clone)]
struct Craft {
    kind: Kind,
    x: f32,
    /// The other end of its tow line.
    line: Option<EntityId>,
}

impl Actor for Craft {
    type Kind = Kind;

    fn kind(&self) -> Kind {
        self.kind
    }

    fn position(&self) -> Position {
        [self.x, 0.0].into()
    }
}

const TUGS: [EntityId; 2] = [EntityId(1), EntityId(2)];
const POD: EntityId = EntityId(3);
const STATION: EntityId = EntityId(4);

/// One player's thread. Returns whether it delivered the pod.
fn pilot(list: &ActorList<Craft>, tug: EntityId) -> purview::Result<bool> {
    let press = |verb| {
        list.press(tug, verb)
            .map(|press| press.wait(Duration::from_secs(60)).expect("the game is running"))
    };
    if press("tow")? != PressOutcome::Performed(POD) {
        return Ok(false);
    }
    while press("dock")? != PressOutcome::Performed(STATION) {
        list.update(tug, |tug| tug.x += 10.0)?;
        list.update(POD, |pod| pod.x += 10.0)?;
    }
    Ok(true)
}

fn main() -> purview::Result<()> {
    // The context lists the tugs that delivered.
    let rules = Interactions::<Craft, Vec<EntityId>>::new()
        .on(Kind::Tug, Kind::Pod, |rule| {
            let rule = rule
                .verb("tow")
                .reach(8.0)
                .when(|tug, pod, _| tug.line.is_none() && pod.line.is_none());
            rule.named("attaches a line").effect_in_list(|tug, pod, _, meeting| {
                (pod.line, tug.line) = (Some(meeting.ids().0), Some(meeting.ids().1))
            })
        })
        .on(Kind::Tug, Kind::Station, |rule| {
            let rule = rule.verb("dock").reach(15.0).when(|tug, _, _| tug.line.is_some());
            rule.named("delivers the pod").effect_in_list(|tug, _, delivered, meeting| {
                tug.line.take().into_iter().for_each(|pod| meeting.kill(pod));
                delivered.push(meeting.ids().0);
            })
        });
    print!("{rules}");

    let (list, mut sweeper) = ActorList::new(64)?;
    for (id, kind, x) in [
        (TUGS[0], Kind::Tug, -5.0),
        (TUGS[1], Kind::Tug, 5.0),
        (POD, Kind::Pod, 0.0),
        (STATION, Kind::Station, 100.0),
    ] {
        list.spawn(id, Craft { kind, x, line: None })?;
    }

    let pilots = TUGS.map(|tug| {
        let list = list.clone();
        thread::spawn(move || pilot(&list, tug))
    });
    let mut delivered = Vec::new();
    while !pilots.iter().all(|pilot| pilot.is_finished()) {
        sweeper.step(&rules, &mut delivered);
        thread::yield_now();
    }

    println!("delivered by {delivered:?}");
    for (tug, pilot) in TUGS.into_iter().zip(pilots) {
        assert_eq!(pilot.join().expect("no pilot panics")?, delivered == [tug]);
    }
    assert!(delivered.len() == 1 && list.snapshot().get(POD).is_none());
    Ok(())
}

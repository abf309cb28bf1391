//! What those who listen or read can cost a tick, and what a tick can cost them.

use std::hint::black_box;

use purview::EventKind;

use super::stage::Stage;
use super::turns::medians;
use crate::measure::timed;
use crate::workload::Workload;

/// Another kind fires on both sides, so that a cost for each event and listener would show too.
pub fn idle_listeners() -> (f64, f64) {
    let listen =
        |stage: &Stage, kind| stage.manager().on(kind, |event| _ = black_box(event)).detach();
    let world = || {
        let stage = Stage::uniform(10_000, 1000);
        listen(&stage, EventKind::VisibilityChanged);
        stage
    };
    let stage = world();
    for _ in 0..10_000 {
        listen(&stage, EventKind::PlayerUnsubscribed);
    }
    stage.against(world())
}

fn scenery() -> Stage {
    Stage::new(Workload::new("scenery"))
}

fn mean_of_two_ticks(stage: &mut Stage) -> f64 {
    (stage.step() + stage.step()) / 2.0
}

pub fn held_view() -> (f64, f64) {
    let mut held = scenery();
    let mut free = scenery();
    medians(|_| {
        let view = held.ours.viewers[0].view();
        let time = mean_of_two_ticks(&mut held);
        drop(view);
        (time, mean_of_two_ticks(&mut free))
    })
}

/// A reader that is left to free a world takes about as long as a tick.
pub fn dropped_view() -> (f64, f64) {
    let mut held = scenery();
    let mut free = scenery();
    medians(|_| {
        let view = held.ours.viewers[0].view();
        mean_of_two_ticks(&mut held);
        let ((), time) = timed(|| drop(view));
        (time, mean_of_two_ticks(&mut free))
    })
}

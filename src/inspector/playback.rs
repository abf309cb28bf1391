//! Pause, step and speed, for a resolver that is ticked by hand.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::sync::{Mutex, lock};

const LONGEST_WAIT: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Serialize)]
pub(super) struct Controls {
    paused: bool,
    speed: f64,
    #[serde(skip)]
    steps: u32,
    #[serde(skip)]
    last_tick: Option<Instant>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Command {
    paused: Option<bool>,
    speed: Option<f64>,
    #[serde(default)]
    step: bool,
}

/// `None` until the resolver's owner asks for pacing. Until then the page has no controls.
#[derive(Default)]
pub(super) struct Playback(Mutex<Option<Controls>>);

impl Playback {
    pub fn controls(&self) -> Option<Controls> {
        *lock(&self.0)
    }

    pub fn obey(&self, command: &Command) -> Result<(), &'static str> {
        let mut controls = lock(&self.0);
        let controls = controls.as_mut().ok_or("this resolver has no playback controls")?;
        let speed = Some(command.speed.unwrap_or(controls.speed))
            .filter(|speed| (0.01..=1000.0).contains(speed));
        controls.speed = speed.ok_or("speed must be from 0.01 to 1000")?;
        controls.paused = command.step || command.paused.unwrap_or(controls.paused);
        controls.steps = controls.steps.saturating_add(command.step.into());
        Ok(())
    }

    pub fn wait_for_turn(&self, period: Duration) -> bool {
        let mut guard = lock(&self.0);
        let controls =
            guard.get_or_insert(Controls { paused: false, speed: 1.0, steps: 0, last_tick: None });
        let period = Duration::try_from_secs_f64(period.as_secs_f64() / controls.speed)
            .unwrap_or(Duration::MAX);
        let left = match controls.last_tick {
            _ if controls.steps > 0 => Duration::ZERO,
            _ if controls.paused => Duration::MAX,
            Some(last) => period.saturating_sub(last.elapsed()),
            None => Duration::ZERO,
        };
        if left.is_zero() {
            controls.steps = controls.steps.saturating_sub(1);
            controls.last_tick = Some(Instant::now());
        }
        drop(guard);
        std::thread::sleep(left.min(LONGEST_WAIT));
        left.is_zero()
    }
}

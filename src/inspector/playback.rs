//! Pause, step and speed for a resolver that is ticked by hand, and seeking for one that plays a
//! recording.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::sync::{Arc, Mutex, lock};

const LONGEST_WAIT: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Serialize)]
pub(super) struct Controls {
    paused: bool,
    speed: f64,
}

/// Where a recording stands. A position is an index into its timeline.
#[derive(Serialize)]
pub(super) struct Progress {
    position: usize,
    tick: String,
    /// Another position while a seek is under way.
    wanted: usize,
    last: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Command {
    paused: Option<bool>,
    speed: Option<f64>,
    #[serde(default)]
    step: bool,
    #[serde(default)]
    step_back: bool,
    /// A position.
    seek: Option<usize>,
    /// A tick's name.
    seek_tick: Option<String>,
}

pub(super) struct Playback {
    /// The name of each tick of a recording. It is empty for a live world.
    timeline: Arc<[String]>,
    state: Mutex<State>,
}

struct State {
    /// False until the resolver's owner asks for pacing. Until then the page has no controls.
    is_paced: bool,
    controls: Controls,
    last_tick: Option<Instant>,
    /// The steps that a live world has yet to take.
    steps: u32,
    position: usize,
    wanted: usize,
}

impl State {
    /// How long it is until the next tick. If that is now, the tick counts as taken.
    fn take_turn(&mut self, period: Duration) -> Duration {
        self.is_paced = true;
        let period = Duration::try_from_secs_f64(period.as_secs_f64() / self.controls.speed);
        let left = match self.last_tick {
            _ if self.steps > 0 => Duration::ZERO,
            _ if self.controls.paused => Duration::MAX,
            Some(last) => period.unwrap_or(Duration::MAX).saturating_sub(last.elapsed()),
            None => Duration::ZERO,
        };
        if left.is_zero() {
            self.steps = self.steps.saturating_sub(1);
            self.last_tick = Some(Instant::now());
        }
        left
    }
}

impl Playback {
    pub fn new(timeline: Arc<[String]>) -> Self {
        // A short recording would otherwise be over before the page opens.
        let is_recording = !timeline.is_empty();
        let state = State {
            is_paced: is_recording,
            controls: Controls { paused: is_recording, speed: 1.0 },
            last_tick: None,
            steps: 0,
            position: 0,
            wanted: 0,
        };
        Self { timeline, state: Mutex::new(state) }
    }

    pub fn has_timeline(&self) -> bool {
        !self.timeline.is_empty()
    }

    pub fn tick_name(&self, position: usize) -> Option<&str> {
        self.timeline.get(position).map(String::as_str)
    }

    fn last(&self) -> usize {
        self.timeline.len().saturating_sub(1)
    }

    pub fn controls(&self) -> Option<Controls> {
        let state = lock(&self.state);
        state.is_paced.then_some(state.controls)
    }

    pub fn position(&self) -> usize {
        lock(&self.state).position
    }

    pub fn set_position(&self, position: usize) {
        lock(&self.state).position = position.min(self.last());
    }

    pub fn progress(&self) -> Option<Progress> {
        let State { position, wanted, .. } = *lock(&self.state);
        let tick = self.tick_name(position)?.to_owned();
        Some(Progress { position, tick, wanted, last: self.last() })
    }

    /// A command that is refused changes nothing.
    pub fn obey(&self, command: &Command) -> Result<(), &'static str> {
        let mut state = lock(&self.state);
        if !state.is_paced {
            return Err("this resolver has no playback controls");
        }
        let speed = command.speed.unwrap_or(state.controls.speed);
        if !(0.01..=1000.0).contains(&speed) {
            return Err("speed must be from 0.01 to 1000");
        }
        let target = self.target(command, state.wanted)?;

        state.controls.speed = speed;
        state.controls.paused = command.paused.unwrap_or(state.controls.paused);
        if command.step || command.step_back {
            state.controls.paused = true;
        }
        if let Some(target) = target {
            state.wanted = target;
        } else if command.step {
            state.steps = state.steps.saturating_add(1);
        }
        Ok(())
    }

    /// The position that a command sends a recording to, if it does.
    fn target(&self, command: &Command, wanted: usize) -> Result<Option<usize>, &'static str> {
        if !self.has_timeline() {
            let is_seek =
                command.step_back || command.seek.is_some() || command.seek_tick.is_some();
            return if is_seek { Err("only a recording can seek") } else { Ok(None) };
        }
        let target = if let Some(name) = &command.seek_tick {
            self.find_tick(name).ok_or("the recording has no such tick")?
        } else if let Some(position) = command.seek {
            position
        } else if command.step {
            wanted + 1
        } else if command.step_back {
            wanted.saturating_sub(1)
        } else if command.paused == Some(false) && wanted == self.last() {
            0
        } else {
            return Ok(None);
        };
        Ok(Some(target.min(self.last())))
    }

    /// `3` also finds a tick that is named `3.0`.
    fn find_tick(&self, name: &str) -> Option<usize> {
        self.timeline.iter().position(|other| other == name).or_else(|| {
            let number: f64 = name.parse().ok()?;
            self.timeline.iter().position(|other| other.parse() == Ok(number))
        })
    }

    /// Returns whether a live world should tick now.
    pub fn wait_for_turn(&self, period: Duration) -> bool {
        let left = lock(&self.state).take_turn(period);
        std::thread::sleep(left.min(LONGEST_WAIT));
        left.is_zero()
    }

    /// Returns the position that a recording should go to.
    pub fn wait_for_wanted(&self, period: Duration) -> usize {
        let mut state = lock(&self.state);
        let mut left = Duration::ZERO;
        if state.wanted == state.position {
            if state.position == self.last() {
                state.controls.paused = true;
            }
            left = state.take_turn(period);
            if left.is_zero() {
                state.wanted = self.last().min(state.position + 1);
            }
        }
        let wanted = state.wanted;
        drop(state);
        std::thread::sleep(left.min(LONGEST_WAIT));
        wanted
    }
}

//! One direction of a network that loses, repeats, delays and reorders.

use fastrand::Rng;

use crate::oracle::scenario::pick;

#[derive(Clone, Copy, Debug)]
pub struct Weather {
    pub loss: f32,
    pub duplication: f32,
    /// In ticks. Anything between the two may come up, which reorders.
    pub shortest_delay: u64,
    pub longest_delay: u64,
    /// The chance in each tick that all is lost for a long while.
    pub silence: f32,
}

impl Weather {
    pub fn random(rng: &mut Rng) -> Self {
        let delays = [(0, 0), (1, 1), (0, 2), (0, 2), (1, 6), (0, 30), (30, 30)];
        let (shortest_delay, longest_delay) = pick(rng, &delays);
        Self {
            loss: pick(rng, &[0.0, 0.05, 0.2, 0.5, 0.5]),
            duplication: pick(rng, &[0.0, 0.2]),
            shortest_delay,
            longest_delay,
            silence: pick(rng, &[0.0, 0.01, 0.03]),
        }
    }
}

pub struct Link<M> {
    weather: Weather,
    now: u64,
    silent_until: u64,
    /// Each with the tick in which it arrives.
    on_the_way: Vec<(u64, M)>,
}

impl<M: Clone> Link<M> {
    pub fn new(weather: Weather) -> Self {
        Self { weather, now: 0, silent_until: 0, on_the_way: Vec::new() }
    }

    pub fn maybe_fall_silent(&mut self, rng: &mut Rng) {
        if self.now >= self.silent_until && rng.f32() < self.weather.silence {
            self.silent_until = self.now + rng.u64(10..120);
        }
    }

    pub fn send(&mut self, message: M, rng: &mut Rng) {
        let Weather { loss, duplication, shortest_delay, longest_delay, .. } = self.weather;
        let copies = if rng.f32() < duplication { 2 } else { 1 };
        for _ in 0..copies {
            if self.now >= self.silent_until && rng.f32() >= loss {
                let arrival = self.now + rng.u64(shortest_delay..=longest_delay);
                self.on_the_way.push((arrival, message.clone()));
            }
        }
    }

    /// Gives what arrives in this tick, and begins the next.
    pub fn tick(&mut self) -> Vec<M> {
        let now = self.now;
        self.now += 1;
        let arrived = self.on_the_way.extract_if(.., |&mut (arrival, _)| arrival <= now);
        arrived.map(|(_, message)| message).collect()
    }
}

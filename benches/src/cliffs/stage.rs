//! A workload in Purview, for a case to alter and to tick.

use purview::{Entity, EntityId, InterestManager, PlayerId};

use super::turns::medians;
use crate::measure::{Timer, timed};
use crate::ours::Ours;
use crate::rules::Payload;
use crate::workload::Workload;

pub struct Stage {
    pub workload: Workload,
    pub ours: Ours,
}

impl Stage {
    pub fn new(workload: Workload) -> Self {
        // Reading CPU time is a system call. One for each phase would show in the shortest ticks.
        let ours = Ours::with_timer(&workload, 1, Timer::Wall);
        Self { workload, ours }
    }

    /// At the density of the workload `uniform`.
    pub fn uniform(entities: usize, players: usize) -> Self {
        let mut workload = Workload::scaled("uniform", entities as f32 / 1e5);
        workload.players = players;
        Self::new(workload)
    }

    pub fn manager(&self) -> &InterestManager<Payload> {
        &self.ours.manager
    }

    pub fn entity(&self, index: usize) -> EntityId {
        EntityId(self.workload.walkers[index].id)
    }

    pub fn player(&self, index: usize) -> PlayerId {
        PlayerId(self.workload.walkers[index].id)
    }

    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        (0..self.workload.players).map(|index| self.player(index))
    }

    /// Replaces each entity with what `alter` makes of its index and itself.
    pub fn alter_entities(&self, mut alter: impl FnMut(usize, Entity<Payload>) -> Entity<Payload>) {
        for index in 0..self.workload.walkers.len() {
            self.manager()
                .modify_entity(self.entity(index), |entity| alter(index, entity))
                .unwrap();
        }
    }

    /// The milliseconds of one tick. Its deltas are read afterwards, so that no channel fills.
    pub fn tick(&mut self) -> f64 {
        let (_, time) = timed(|| self.ours.resolver.tick());
        for viewer in &self.ours.viewers {
            drop(viewer.visibility_changes());
        }
        time
    }

    /// The milliseconds of the tick after a step of the workload.
    pub fn step(&mut self) -> f64 {
        self.ours.write(&self.workload.step());
        self.tick()
    }

    /// The median tick of each, as both follow their workloads.
    pub fn against(mut self, mut other: Self) -> (f64, f64) {
        medians(|_| (self.step(), other.step()))
    }
}

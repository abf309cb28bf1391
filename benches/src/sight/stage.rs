//! Purview with a player who follows each of some figures.

use purview::*;

use super::level::{Point, figure, sight};
use crate::measure::timed;

pub struct Stage {
    pub manager: InterestManager,
    resolver: Resolver,
    viewers: Vec<Viewer>,
    /// That of the latest tick.
    pub report: TickReport,
    /// How many entries its views have in all.
    pub entries: usize,
}

impl Stage {
    /// With no occluder, the players have no sight.
    pub fn new(places: &[Point], view_distance: f32, occluder: Option<Occluder>) -> Self {
        let builder = InterestManager::builder().view_distance(view_distance).cap(usize::MAX);
        let (manager, resolver) = builder.build().unwrap();
        let mut viewers = Vec::new();
        for (id, &at) in (0..).zip(places) {
            manager.update_entity(EntityId(id), figure(at)).unwrap();
            let mut player = Player::following(EntityId(id));
            if occluder.is_some() {
                player = player.with_sight(sight());
            }
            viewers.push(manager.register_player(PlayerId(id), player).unwrap());
        }
        if let Some(occluder) = occluder {
            manager.set_occluder(OccluderId(0), occluder).unwrap();
        }
        let mut stage =
            Self { manager, resolver, viewers, report: TickReport::default(), entries: 0 };
        // The second tick packs the slots.
        stage.tick();
        stage.tick();
        stage
    }

    /// Moves the first figures to these places, and ticks.
    pub fn run(&mut self, places: &[Point]) -> f64 {
        for (id, &at) in (0..).zip(places) {
            self.manager.move_entity(EntityId(id), at).unwrap();
        }
        self.tick()
    }

    /// The milliseconds of one whole tick. The deltas are then read, which is not timed.
    pub fn tick(&mut self) -> f64 {
        let (report, time) = timed(|| self.resolver.tick());
        self.report = report;
        self.entries = 0;
        for viewer in &self.viewers {
            drop(viewer.visibility_changes());
            self.entries += viewer.view().len();
        }
        time
    }
}

//! What a game adds around its views, against the same world without it.

use std::hint::black_box;

use purview::{Entity, EntityId, Player, PlayerId};

use super::stage::Stage;
use super::turns::medians;
use crate::measure::timed;
use crate::workload::Workload;

fn stage(name: &str) -> Stage {
    Stage::new(Workload::new(name))
}

/// Asks for all that makes a tick keep an index.
fn query(stage: &Stage) {
    let frame = stage.manager().frame();
    let at = frame.entity(stage.entity(0)).unwrap().position();
    black_box(frame.within(None, at, 50.0).len());
}

fn queried(name: &str) -> (f64, f64) {
    let mut queried = stage(name);
    let mut plain = stage(name);
    medians(|_| {
        let times = (queried.step(), plain.step());
        query(&queried);
        times
    })
}

pub fn queried_uniform() -> (f64, f64) {
    queried("uniform")
}

pub fn queried_spawns() -> (f64, f64) {
    queried("spawns")
}

pub fn first_query() -> (f64, f64) {
    let mut stage = stage("scenery");
    let (tick, _) = medians(|_| (stage.step(), 0.0));
    (timed(|| query(&stage)).1, tick)
}

pub fn first_chat() -> (f64, f64) {
    let mut stage = stage("uniform");
    medians(|_| {
        let tick = stage.step();
        let chat = || stage.manager().frame().players_within(None, [900.0, 900.0], 50.0).len();
        (timed(chat).1, tick)
    })
}

/// A world has many small radii, and this one also has a planet that everybody sees.
pub fn sizes() -> (f64, f64) {
    let sized = stage("uniform");
    sized.alter_entities(|index, entity| entity.with_radius([0.0, 0.5, 1.0, 6.0][index % 4]));
    let planet = Entity::at([2000.0, 2000.0]).with_radius(1e5);
    sized.manager().update_entity(EntityId(u64::MAX), planet).unwrap();
    sized.against(stage("uniform"))
}

pub fn spectators() -> (f64, f64) {
    let watched = stage("uniform");
    for number in 0..100 {
        let spectator = Player::following(watched.entity(number)).sees_all();
        watched.manager().register_player(PlayerId(u64::MAX - number as u64), spectator).unwrap();
    }
    watched.against(stage("uniform"))
}

/// Each rider has a mount beside it, so that nobody is thrown across the world.
pub fn remounts() -> (f64, f64) {
    const RIDERS: usize = 1000;
    let mount = |rider: usize| EntityId(u64::MAX - rider as u64);
    let [mut riding, mut walking] = [(); 2].map(|()| {
        let stage = stage("uniform");
        for (rider, walker) in stage.workload.walkers[..RIDERS].iter().enumerate() {
            stage.manager().update_entity(mount(rider), Entity::at(walker.at)).unwrap();
        }
        stage
    });
    medians(|round| {
        for rider in 0..RIDERS {
            if round % 2 == 0 {
                riding.manager().attach(riding.entity(rider), mount(rider)).unwrap();
            } else {
                riding.manager().detach(riding.entity(rider)).unwrap();
            }
        }
        (riding.step(), walking.step())
    })
}

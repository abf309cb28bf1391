//! An asteroid shooter on plain vectors, wired to a manager. It plays itself and checks the result.

use purview::conditions::{HasOwner, not_own};
use purview::{
    Actor, Batch, Entity, EntityId, Interactions, InterestManager, Player, PlayerId, Position,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Ship,
    Shot,
    Rock,
    Sun,
}

#[derive(Clone)]
struct Body {
    id: EntityId,
    kind: Kind,
    at: [f32; 2],
    speed: [f32; 2],
    radius: f32,
    pilot: Option<PlayerId>,
    alive: bool,
}

impl Actor for Body {
    type Kind = Kind;

    fn kind(&self) -> Kind {
        self.kind
    }

    fn position(&self) -> Position {
        self.at.into()
    }

    fn previous_position(&self) -> Position {
        [self.at[0] - self.speed[0], self.at[1] - self.speed[1]].into()
    }

    fn radius(&self) -> f32 {
        self.radius
    }

    fn alive(&self) -> bool {
        self.alive
    }
}

impl HasOwner for Body {
    type Owner = PlayerId;

    fn owner(&self) -> Option<PlayerId> {
        self.pilot
    }
}

#[derive(Default)]
struct Game {
    last_id: u64,
    score: u32,
    burnt: u32,
    pieces: Vec<Body>,
}

impl Game {
    fn body(&mut self, kind: Kind, at: [f32; 2], speed: [f32; 2], radius: f32) -> Body {
        self.last_id += 1;
        Body { id: EntityId(self.last_id), kind, at, speed, radius, pilot: None, alive: true }
    }
}

fn split(shot: &mut Body, rock: &mut Body, game: &mut Game) {
    (shot.alive, rock.alive) = (false, false);
    game.score += 1;
    for drift in [2.0, -2.0] {
        let piece = game.body(Kind::Rock, rock.at, [0.0, drift], rock.radius / 2.0);
        game.pieces.push(piece);
    }
}

fn burn(_sun: &mut Body, rock: &mut Body, game: &mut Game) {
    rock.alive = false;
    game.burnt += 1;
}

fn main() -> purview::Result<()> {
    let rules = Interactions::<Body, Game>::new()
        .on(Kind::Shot, Kind::Rock, |rule| rule.swept().named("splits the rock").effect(split))
        .on(Kind::Shot, Kind::Ship, |rule| {
            rule.swept()
                .when(not_own())
                .named("destroys it")
                .effect(|_, ship, _| ship.alive = false)
        })
        .on(Kind::Sun, Kind::Rock, |rule| rule.reach(25.0).named("burns it").effect(burn));
    print!("{rules}");

    let (mut game, pilot) = (Game::default(), PlayerId(1));
    let ship = Body { pilot: Some(pilot), ..game.body(Kind::Ship, [0.0, 0.0], [0.0; 2], 2.0) };
    // It starts inside its own ship, and is fast enough to jump the rock between two steps.
    let mut shots =
        vec![Body { pilot: Some(pilot), ..game.body(Kind::Shot, ship.at, [45.0, 0.0], 0.1) }];
    let rock = game.body(Kind::Rock, [70.0, 0.0], [0.0; 2], 4.0);
    let sun = game.body(Kind::Sun, [70.0, 50.0], [0.0; 2], 5.0);

    let (manager, mut resolver) = InterestManager::builder().view_distance(150.0).build()?;
    let viewer = manager.register_player(pilot, Player::following(ship.id))?;
    let mut field = vec![ship, rock, sun];
    for _ in 0..30 {
        for body in shots.iter_mut().chain(&mut field) {
            body.at = [body.at[0] + body.speed[0], body.at[1] + body.speed[1]];
        }
        // Shots never meet shots, so they have a list of their own.
        rules.pair(&mut shots, &mut field, &mut game);
        rules.resolve(&mut field, &mut game);
        field.append(&mut game.pieces);

        // One batch, so that no view lacks both a rock and its pieces.
        let mut batch = Batch::new();
        for body in shots.iter().chain(&field) {
            if body.alive {
                batch.update_entity(body.id, Entity::new(body.at, body.kind))
            } else {
                batch.remove_entity(body.id)
            };
        }
        manager.apply(batch)?;
        shots.retain(Body::alive);
        field.retain(Body::alive);
        resolver.tick();
    }

    let seen: Vec<Kind> = viewer.view().iter().map(|seen| *seen.data()).collect();
    println!("score {}, burnt {}, in view {seen:?}", game.score, game.burnt);
    assert_eq!((game.score, game.burnt, seen), (1, 1, vec![Kind::Ship, Kind::Sun, Kind::Rock]));
    Ok(())
}

//! The game: two teams shoot rocks and mine ore, in towns and in a cave.

use std::fmt;

use fastrand::Rng;
use purview::{ActorList, Batch, EntityId, GroupId, Interactions, Meeting};
use purview::{Player, PlayerId, SceneId, Sight, Sweeper, Viewer};

use super::piece::{CAVE, Kind, Piece, SURFACE, team_of};
use super::router::Router;
use super::server::Server;
use super::town::Town;

const TOWNS: [(&str, [f32; 2]); 3] =
    [("Harbour", [0.25, 0.7]), ("Market", [0.55, 0.3]), ("Old Town", [0.8, 0.72])];

#[derive(Clone, Copy, Default)]
pub struct Score {
    pub rocks: u64,
    pub ores: u64,
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rocks shot, {} ores mined", self.rocks, self.ores)
    }
}

/// The context of the rules.
struct Game {
    rng: Rng,
    side: f32,
    last_id: u64,
    score: Score,
}

impl Game {
    fn side_of(&self, scene: SceneId) -> f32 {
        if scene == CAVE { self.side * 0.3 } else { self.side }
    }

    /// A third of the surface's pieces are near a town.
    fn piece(&mut self, kind: Kind, scene: SceneId) -> Piece {
        let (side, rng) = (self.side_of(scene), &mut self.rng);
        let at = match TOWNS.get(rng.usize(..9)).filter(|_| scene == SURFACE) {
            Some((_, town)) => town.map(|share| side * (share + 0.13 * (rng.f32() - rng.f32()))),
            None => [side * rng.f32(), side * rng.f32()],
        };
        let speed = [(); 2].map(|()| if kind == Kind::Drone { rng.f32() - 0.5 } else { 0.0 });
        Piece { kind, scene, team: GroupId(rng.u64(..2)), at, speed, fuel: None }
    }

    fn next_id(&mut self) -> EntityId {
        self.last_id += 1;
        EntityId(self.last_id)
    }

    /// Uses a piece up, and puts another of its kind elsewhere.
    fn consume(&mut self, piece: &mut Piece, meeting: &mut Meeting<Piece>) {
        piece.fuel = Some(0);
        meeting.spawn(self.next_id(), self.piece(piece.kind, piece.scene));
    }

    fn advance(&self, piece: &mut Piece) {
        piece.fuel = piece.fuel.map(|fuel| fuel - 1);
        for (at, speed) in piece.at.iter_mut().zip(&mut piece.speed) {
            if *at < 0.0 && *speed < 0.0 || *at > self.side_of(piece.scene) && *speed > 0.0 {
                *speed = -*speed;
            }
            *at += *speed;
        }
    }
}

fn rules() -> Interactions<Piece, Game> {
    let same_scene = |a: &Piece, b: &Piece, _: &Game| a.scene == b.scene;
    Interactions::new()
        .on(Kind::Shot, Kind::Rock, |rule| {
            rule.swept().when(same_scene).effect_in_list(|shot, rock, game, meeting| {
                shot.fuel = Some(0);
                game.score.rocks += 1;
                game.consume(rock, meeting);
            })
        })
        .on(Kind::Pilot, Kind::Ore, |rule| {
            rule.verb("mine").reach(20.0).when(same_scene).effect_in_list(
                |_, ore, game, meeting| {
                    game.score.ores += 1;
                    game.consume(ore, meeting);
                },
            )
        })
}

fn log_in(batch: &mut Batch, player: PlayerId) {
    let sight = Sight::new().reach([1.5; 3]).hysteresis(1.0);
    let pilot = Player::following(EntityId(player.0)).in_group(team_of(player));
    batch.register_player(player, pilot.with_sight(sight));
    batch.subscribe_to_zone(player, TOWNS[player.0 as usize % TOWNS.len()].0);
}

/// There is one game, however many servers show it.
pub struct Arena {
    router: Router,
    pieces: ActorList<Piece>,
    sweeper: Sweeper<Piece>,
    rules: Interactions<Piece, Game>,
    game: Game,
    towns: Vec<Town>,
    players: Vec<PlayerId>,
    steps: u64,
}

impl Arena {
    /// Pilots have their players' ids, from 1 to `bots`.
    pub fn new(servers: &[Server], entities: u32, bots: u32) -> purview::Result<Self> {
        // A step reads every piece, so set-up would be quadratic if it had to step to make room.
        let (pieces, sweeper) = ActorList::new(entities as usize + 16 * bots as usize + 4096)?;
        let side = 16.0 * ((entities + bots) as f32).sqrt();
        let mut game =
            Game { rng: Rng::with_seed(1), side, last_id: bots.into(), score: Score::default() };
        let mut router = Router::new(servers, side);
        let mut towns = Vec::new();
        for (number, (name, centre)) in (0..).zip(TOWNS) {
            let centre = centre.map(|share| share * side);
            let town =
                Town::new(name, number, centre, side * 0.1, [game.next_id(), game.next_id()]);
            router.write_everywhere(|batch| town.build(batch))?;
            let (id, ward) = town.ward();
            router.update(id, ward);
            towns.push(town);
        }
        router.flush()?;
        let players = Vec::new();
        let mut arena =
            Self { router, pieces, sweeper, rules: rules(), game, towns, players, steps: 0 };
        for number in 0..entities {
            let kind = [
                Kind::Rock,
                Kind::Drone,
                Kind::Rock,
                Kind::Ore,
                Kind::Rock,
                Kind::Drone,
                Kind::Beacon,
            ][number as usize % 7];
            let piece = arena.game.piece(kind, if number % 12 == 11 { CAVE } else { SURFACE });
            arena.pieces.spawn(arena.game.next_id(), piece)?;
        }
        Ok(arena)
    }

    /// Returns the index of the player's server too. The player stays there wherever its pilot
    /// flies, since a connection cannot move.
    pub fn admit(&mut self, player: PlayerId) -> purview::Result<(usize, Viewer)> {
        let (pilot, team) = (EntityId(player.0), team_of(player));
        let piece =
            self.game.piece(Kind::Pilot, if player.0.is_multiple_of(10) { CAVE } else { SURFACE });
        let home = self.router.server_at(piece.at.into());
        self.pieces.spawn(pilot, Piece { team, ..piece })?;
        self.players.push(player);
        let mut login = Batch::new();
        log_in(&mut login, player);
        Ok((home, self.router.manager(home).apply(login)?.remove(0)))
    }

    pub fn step(&mut self) -> purview::Result<()> {
        let report = self.sweeper.step_with(&self.rules, &mut self.game, |draft, game| {
            draft.update_where(|_, piece| piece.speed != [0.0; 2], |_, piece| game.advance(piece));
        });
        for (id, _) in report.died() {
            self.router.remove(id);
        }
        for (id, piece) in report.spawned().chain(report.changed()) {
            self.router.update(id, piece.entity());
        }
        if Town::do_gates_move(self.steps) {
            for town in &self.towns {
                self.router.write_everywhere(|batch| town.work_gate(batch, self.steps))?;
                let (id, gate) = town.gate(self.steps);
                self.router.update(id, gate);
            }
        }
        self.steps += 1;
        self.router.flush()
    }

    /// All that the latest step left, for an empty manager. It is read from the game and not from
    /// the servers, so it shows up a write that they have lost.
    pub fn whole_world(&self) -> purview::Result<Batch> {
        let latest_step = self.steps.saturating_sub(1);
        let mut batch = Batch::new();
        for town in &self.towns {
            town.build(&mut batch)?;
            town.work_gate(&mut batch, latest_step)?;
            for (id, entity) in [town.ward(), town.gate(latest_step)] {
                batch.update_entity(id, entity);
            }
        }
        for (id, piece) in self.pieces.snapshot().iter() {
            batch.update_entity(id, piece.entity());
        }
        for &player in &self.players {
            log_in(&mut batch, player);
        }
        Ok(batch)
    }

    pub fn router(&mut self) -> &mut Router {
        &mut self.router
    }

    pub fn pieces(&self) -> ActorList<Piece> {
        self.pieces.clone()
    }

    pub fn score(&self) -> Score {
        self.game.score
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_step_brings_in_every_piece() {
        let (server, _resolver) = Server::alone(None).unwrap();
        let mut arena = Arena::new(&[server], 20_000, 1).unwrap();
        assert_eq!(arena.pieces.snapshot().len(), 0);
        arena.step().unwrap();
        assert_eq!(arena.pieces.snapshot().len(), 20_000);
    }
}

//! The kinds of world that the oracle runs, and the settings that each draws.

use fastrand::Rng;
use purview::VectorLevel;

use super::chains::{Chain, Link, Logic, Players};
use super::model::{Model, Point};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Small and crowded, with up to a write for each thing in each tick.
    Busy,
    /// Several blocks of players over a grid of many cells, so that workers search side by side.
    Wide,
    /// Most ticks have one write or none, so nearly everything stands still.
    Still,
    /// As `Still`, with many players who are mostly out of each other's sight.
    Quiet,
    /// Dense enough to split cells, and most entities have several traits.
    Crowded,
    /// As `Still`, for long enough that players are sorted, and slots surveyed for a renumbering.
    Long,
    /// As `Busy`, with settings, sizes and coordinates at the ends of what is accepted.
    Extreme,
    /// So few entities that attaching, detaching and removing keep striking the same trees.
    Mounted,
    /// As `Mounted`, with fewer still and nearly all in view, so that each changes many times while
    /// a packet is on its way.
    Tangled,
    /// A small world on whole coordinates, with occluders, sights, bodies and spotters.
    Walled,
    /// As `Walled`, with a write or two in most ticks, and more than one block of players.
    WalledAndStill,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Chains {
    Usual,
    /// The usual rules, asked about every entity.
    AllEntities,
    Random,
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub seed: u64,
    pub kind: Kind,
    pub chains: Chains,
    pub level: VectorLevel,
    pub workers: usize,
    /// Whether the rules that are local are declared so.
    pub is_local: bool,
}

/// How a world is populated.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub entities: u64,
    pub players: u64,
    /// How far points spread on each axis, and what they snap to, which makes exact ties.
    pub spread: Point,
    pub snap: f32,
    pub has_islands: bool,
    /// Every coordinate is multiplied by this.
    pub scale: f32,
    /// The chance of each trait.
    pub richness: f32,
}

pub const EXTREME_DISTANCES: [f32; 9] =
    [0.0, 1e-45, 1e-38, 1e-21, 1e-3, 1e9, 5e9, f32::MAX, f32::INFINITY];

pub fn pick<V: Copy>(rng: &mut Rng, choices: &[V]) -> V {
    choices[rng.usize(..choices.len())]
}

/// Spreads small numbers over all of `u64`.
pub fn sparse(number: u64) -> u64 {
    number.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

impl Scenario {
    /// Consecutive seeds take turns at the vector levels and at the numbers of workers.
    pub fn new(seed: u64, kind: Kind, chains: Chains) -> Self {
        let levels = VectorLevel::available();
        let level = levels[seed as usize % levels.len()];
        let turn = seed as usize / levels.len();
        let workers = if kind == Kind::Wide { 2 + turn % 3 } else { 1 + turn % 3 };
        Self { seed, kind, chains, level, workers, is_local: false }
    }

    pub fn ticks(&self) -> u64 {
        match self.kind {
            Kind::Busy | Kind::Extreme | Kind::Walled | Kind::WalledAndStill => 24,
            Kind::Wide | Kind::Crowded => 8,
            Kind::Still | Kind::Quiet | Kind::Mounted | Kind::Tangled => 100,
            Kind::Long => 2300,
        }
    }

    /// How many writes one tick after the first has, in a world of `size` entities and players.
    pub fn writes(&self, rng: &mut Rng, size: usize) -> usize {
        match self.kind {
            Kind::Busy | Kind::Wide | Kind::Extreme | Kind::Walled => {
                pick(rng, &[0, 1, 3, size / 4, size])
            }
            Kind::Still => pick(rng, &[0, 0, 1, 1, 1, 3]),
            Kind::Quiet | Kind::Crowded => pick(rng, &[1, 1, 2, 5, 40]),
            Kind::Long | Kind::WalledAndStill => pick(rng, &[1, 1, 2]),
            Kind::Mounted => pick(rng, &[0, 1, 2, 5, 12]),
            Kind::Tangled => pick(rng, &[0, 1, 1, 2, 4]),
        }
    }

    pub fn has_walls(&self) -> bool {
        matches!(self.kind, Kind::Walled | Kind::WalledAndStill)
    }

    /// A die-off renumbers the slots, which resolves every player and restarts the timed upkeep.
    pub fn has_die_offs(&self) -> bool {
        !matches!(self.kind, Kind::Still | Kind::Quiet | Kind::Long | Kind::Tangled)
    }

    /// The share of the writes to a live entity that attach or detach it.
    pub fn remount_share(&self, shape: Shape) -> f32 {
        match self.kind {
            Kind::Mounted => 0.5,
            Kind::Tangled => [0.1, 0.8][self.seed as usize % 2],
            _ => shape.richness / 2.0,
        }
    }

    pub fn shape(&self, rng: &mut Rng) -> Shape {
        let (entities, players) = match self.kind {
            Kind::Busy | Kind::Extreme => {
                [(12, 4), (60, 6), (300, 8), (700, 5), (50, 280)][self.seed as usize % 5]
            }
            Kind::Wide => (1200, 420),
            Kind::Still => pick(rng, &[(40, 4), (400, 10)]),
            Kind::Quiet => (1500, 160),
            Kind::Crowded => (1500, 14),
            Kind::Long => (220, 5),
            Kind::Mounted => pick(rng, &[(6, 2), (14, 3), (30, 4)]),
            Kind::Tangled => (5, 3),
            Kind::Walled => pick(rng, &[(12, 4), (45, 4)]),
            Kind::WalledAndStill => pick(rng, &[(20, 8), (20, 8), (90, 3), (6, 170)]),
        };
        if self.has_walls() {
            let spread = pick(rng, &[[20.0, 20.0, 0.0], [20.0, 2.0, 20.0], [14.0; 3]]);
            let richness = pick(rng, &[0.05, 0.1, 0.25]);
            return Shape {
                entities,
                players,
                spread,
                snap: 1.0,
                has_islands: false,
                scale: 1.0,
                richness,
            };
        }
        let spreads = [[90.0, 90.0, 0.0], [90.0, 3.0, 90.0], [40.0, 40.0, 40.0], [0.0, 400.0, 0.0]];
        let stretch = match self.kind {
            Kind::Wide => 6.0,
            Kind::Mounted => 0.4,
            Kind::Tangled => 0.1,
            Kind::Quiet => [1.0, 6.0, 20.0, 60.0][self.seed as usize % 4],
            _ => 1.0,
        };
        let richnesses = match self.kind {
            Kind::Crowded => [0.1, 0.3, 0.5, 0.7],
            Kind::Tangled => [0.05, 0.1, 0.2, 0.2],
            _ => [0.0, 0.02, 0.1, 0.25],
        };
        let scales = [0.0, 1e-45, 1e-23, 1e-5, 1.0, 1.0, 2e7];
        Shape {
            entities,
            players,
            spread: pick(rng, &spreads).map(|spread| spread * stretch),
            snap: pick(rng, &[0.001, 0.001, 1.0, 10.0]),
            has_islands: rng.u8(..4) == 0 && self.kind != Kind::Tangled,
            scale: if self.kind == Kind::Extreme { pick(rng, &scales) } else { 1.0 },
            richness: pick(rng, &richnesses),
        }
    }

    /// An empty world, with its settings and its chain.
    pub fn model(&self, rng: &mut Rng, shape: Shape) -> Model {
        let mut chain = match self.chains {
            Chains::Usual => Chain::usual(rng),
            Chains::AllEntities => {
                Chain { has_all_source: true, has_standard_source: false, ..Chain::usual(rng) }
            }
            Chains::Random => Chain::random(rng, |rng| sparse(rng.u64(..shape.entities))),
        };
        if matches!(self.kind, Kind::Quiet | Kind::Crowded) && self.seed % 5 < 2 {
            let name = "by followed".into();
            let link = Link { name, logic: Logic::ByFollowed, players: Players::All };
            chain.links.insert(chain.links.len().saturating_sub(1), link);
        }
        let mut model = Model {
            range: pick(rng, &[0.0, 8.0, 25.0, 25.0, 60.0, f32::INFINITY]),
            cap: pick(rng, &[1, 3, 8, 8, 20, usize::MAX]),
            decay: pick(rng, &[0.0, 1e-7, 0.1, 0.1, 0.1, 2.0]),
            top: pick(rng, &[0.0, 1.0, 10.0, 10.0, 10.0]),
            hysteresis: pick(rng, &[0.0, 0.0, 2.0, 9.0]),
            chain,
            ..Model::default()
        };
        if self.has_walls() {
            model.range = pick(rng, &[5.0, 8.0, 25.0, f32::INFINITY]);
        }
        if self.kind == Kind::Tangled {
            model.range = 25.0;
            model.cap = 8;
        }
        if self.kind == Kind::Extreme {
            // Each setting may also stay ordinary, so that every mixture comes up.
            let finite = [0.0, 1e-45, 1e-38, 1e-21, 1e9, 1e30, f32::MAX];
            for setting in [&mut model.decay, &mut model.top, &mut model.hysteresis] {
                if rng.bool() {
                    *setting = pick(rng, &finite);
                }
            }
            if rng.u8(..4) > 0 {
                model.range = pick(rng, &EXTREME_DISTANCES);
            }
        }
        model
    }
}

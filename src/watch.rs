//! How a tick knows whose views its writes could have changed.
//!
//! Resolving a player fills a [`Watch`] with all that the view depends on: the slots that were read
//! by name, and *topics* for everything else, such as each cell that was searched. Whatever changes
//! a topic *touches* it. A player whose slots and topics are all untouched keeps its view.
//!
//! A topic is a hash. Two that collide only make a player be resolved for nothing.

use smallvec::SmallVec;

use crate::collections::Trim;
use crate::id::{EntityId, GroupId, PlayerId, SceneId};
use crate::index::{BitSet, Slot, SlotSet, Topic};

/// A tick's set of topics then takes 128 KiB, and 10,000 touched cells fill a hundredth of it.
const TOPIC_BITS: u32 = 20;

/// The topics that a tick has touched.
pub(crate) type Touched = BitSet<Topic>;

/// What a topic stands for.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    /// Its description, its overrides, or what it owns.
    Player(PlayerId),
    /// The id is added.
    NewEntity(EntityId),
    /// A layer for everyone in the scene is added, or reaches farther.
    Scene(Option<SceneId>),
    /// The same, of the layers for one group in any scene.
    Group(GroupId),
    /// The zone with this key is registered again, or something that its predicate reveals changes.
    Zone(u64),
    /// The grid with this number gains a top cell.
    Grid(u32),
    /// One top cell of a grid, which need not exist.
    TopCell(u32, [i32; 3]),
    /// The cell with this number.
    Cell(u32),
    /// No view depends on it.
    Nothing,
}

impl Subject {
    #[inline(always)]
    pub fn topic(self) -> Topic {
        let (kind, first, second): (u64, u64, u64) = match self {
            Self::Player(player) => (1, player.0, 0),
            Self::NewEntity(entity) => (2, entity.0, 0),
            Self::Scene(None) => (3, 0, 0),
            Self::Scene(Some(scene)) => (4, scene.0, 0),
            Self::Group(group) => (5, group.0, 0),
            Self::Zone(key) => (6, key, 0),
            Self::Grid(grid) => (7, grid.into(), 0),
            Self::TopCell(grid, [x, y, z]) => (8, pair(x as u32, y as u32), pair(z as u32, grid)),
            Self::Cell(cell) => (9, cell.into(), 0),
            Self::Nothing => (10, 0, 0),
        };
        // The hash has no seed, so that the same writes always resolve the same players.
        let hash = mix(mix(mix(kind) ^ first) ^ second);
        Topic((hash >> (u64::BITS - TOPIC_BITS)) as u32)
    }
}

#[inline(always)]
fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline(always)]
fn mix(value: u64) -> u64 {
    (value ^ (value >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// All that one view depends on.
#[derive(Default)]
pub(crate) struct Watch {
    slots: SmallVec<[Slot; 4]>,
    topics: SmallVec<[Topic; 12]>,
}

impl Watch {
    #[inline]
    pub fn clear(&mut self) {
        self.slots.clear();
        self.topics.clear();
    }

    #[inline]
    pub fn add_slot(&mut self, slot: Slot) {
        self.slots.push(slot);
    }

    #[inline]
    pub fn add_topic(&mut self, topic: Topic) {
        self.topics.push(topic);
    }

    #[inline]
    pub fn add(&mut self, subject: Subject) {
        self.add_topic(subject.topic());
    }

    #[inline]
    pub fn trim(&mut self) {
        self.slots.trim();
        self.topics.trim();
    }

    #[inline]
    pub fn is_affected_by(&self, changed: &SlotSet, touched: &Touched) -> bool {
        self.slots.iter().any(|&slot| changed.contains(slot))
            || self.topics.iter().any(|&topic| touched.contains(topic))
    }
}

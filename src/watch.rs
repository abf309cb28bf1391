//! How a tick knows whose views its writes could have changed.
//!
//! Resolving a player lists its [`Reads`]: the slots that it read by name, the cells that it
//! searched, and *topics* for everything else, such as a cell that it found missing. They are kept
//! as its [`Watch`]. Whatever changes a cell or a topic *touches* it. A player whose slots are
//! unchanged, and whose cells and topics are untouched, keeps its view.
//!
//! A topic is a hash. Two that collide only make a player be resolved for nothing.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};

use crate::cache::prefetch_all;
use crate::collections::Trim;
use crate::id::{EntityId, GroupId, PlayerId, SceneId};
use crate::index::{BitSet, CellIndex, GridIndex, Slot, SlotSet, Topic};
use crate::simd::{PADDING, grow, store};

/// A tick's set of topics then takes 128 KiB, and 10,000 spawns fill a hundredth of it.
const TOPIC_BITS: u32 = 20;

/// What a topic stands for.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    /// Its description, its overrides, or what it owns.
    Player(PlayerId),
    /// The id is added.
    NewEntity(EntityId),
    /// The section for everyone in this scene gains a layer, or one of its layers reaches farther.
    Scene(Option<SceneId>),
    /// The same, of the section for one group.
    GroupInScene(GroupId, Option<SceneId>),
    /// The same, of the section for spotters.
    SpottersIn(Option<SceneId>),
    /// The group gains a section in any scene.
    Group(GroupId),
    /// The zone with this key is registered again, or something that its predicate reveals changes.
    Zone(u64),
    /// The grid gains a top cell.
    Grid(GridIndex),
    /// It gains one in the row that starts at these coordinates.
    Row(GridIndex, [i32; 3]),
    /// Anything at all is written.
    Anything,
    /// No view depends on it.
    Nothing,
}

impl Subject {
    #[inline(always)]
    fn topic(self) -> Topic {
        let (kind, first, second): (u64, u64, u64) = match self {
            Self::Player(player) => (1, player.0, 0),
            Self::NewEntity(entity) => (2, entity.0, 0),
            Self::Scene(None) => (3, 0, 0),
            Self::Scene(Some(scene)) => (4, scene.0, 0),
            Self::Group(group) => (5, group.0, 0),
            Self::Zone(key) => (6, key, 0),
            Self::Grid(grid) => (7, grid.0.into(), 0),
            Self::Row(grid, [x, y, z]) => (8, pair(x as u32, y as u32), pair(z as u32, grid.0)),
            Self::GroupInScene(group, None) => (9, group.0, 0),
            Self::GroupInScene(group, Some(scene)) => (10, group.0, scene.0),
            Self::Nothing => (11, 0, 0),
            Self::Anything => (12, 0, 0),
            Self::SpottersIn(None) => (13, 0, 0),
            Self::SpottersIn(Some(scene)) => (14, scene.0, 0),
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

/// What a tick has changed, apart from slots.
#[derive(Default)]
pub(crate) struct Touched {
    cells: BitSet<CellIndex>,
    topics: BitSet<Topic>,
}

impl Touched {
    #[inline]
    pub fn add(&mut self, subject: Subject) {
        self.topics.insert(subject.topic());
    }

    pub fn clear(&mut self) {
        self.cells.clear();
        self.topics.clear();
    }
}

/// Hears what a change to a grid touches.
pub(crate) trait Touches {
    fn add(&mut self, subject: Subject);

    /// For a leaf, call it when any of its points changes. For any other cell, call it when it
    /// gains an eighth or merges.
    fn add_cell(&mut self, cell: CellIndex);
}

impl Touches for Touched {
    #[inline]
    fn add(&mut self, subject: Subject) {
        Touched::add(self, subject);
    }

    #[inline]
    fn add_cell(&mut self, cell: CellIndex) {
        // Moves come a cell at a time, and a write would have to wait for the one before it.
        if !self.cells.contains(cell) {
            self.cells.insert(cell);
        }
    }
}

/// For grids that no view depends on.
pub(crate) struct Unwatched;

impl Touches for Unwatched {
    #[inline]
    fn add(&mut self, _: Subject) {}

    #[inline]
    fn add_cell(&mut self, _: CellIndex) {}
}

/// One thing that was read, in one number: its kind is in the two highest bits.
#[derive(Clone, Copy)]
enum Read {
    Cell(CellIndex),
    Slot(Slot),
    Topic(Topic),
}

const SLOT: u32 = 1 << 30;
const TOPIC: u32 = 1 << 31;

impl Read {
    #[inline(always)]
    fn decode(number: u32) -> Self {
        match number {
            ..SLOT => Self::Cell(CellIndex(number)),
            SLOT..TOPIC => Self::Slot(Slot(number - SLOT)),
            TOPIC.. => Self::Topic(Topic(number - TOPIC)),
        }
    }

    #[inline(always)]
    fn cell(self) -> Option<CellIndex> {
        match self {
            Self::Cell(cell) => Some(cell),
            Self::Slot(_) | Self::Topic(_) => None,
        }
    }
}

/// What the player in hand has read so far.
#[derive(Default)]
pub(crate) struct Reads {
    /// A padded column of [`Read`]s, of which the first `len` count.
    numbers: Vec<u32>,
    len: usize,
}

impl Reads {
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn push(&mut self, number: u32) {
        grow(&mut self.numbers, self.len);
        self.numbers[self.len] = number;
        self.len += 1;
    }

    #[inline]
    pub fn add_slot(&mut self, slot: Slot) {
        self.push(SLOT + slot.0);
    }

    #[inline(always)]
    pub fn add(&mut self, subject: Subject) {
        self.push(TOPIC + subject.topic().0);
    }

    #[inline(always)]
    pub fn add_cells<S: Simd>(&mut self, cells: u32x8<S>, is_read: mask32x8<S>) {
        grow(&mut self.numbers, self.len);
        store(cells.compress(is_read), &mut self.numbers, self.len);
        self.len += is_read.to_bitmask().count_ones() as usize;
    }

    /// What was read at this place in the order, if it was a cell.
    #[inline(always)]
    pub fn cell(&self, place: usize) -> Option<CellIndex> {
        Read::decode(self.numbers[place]).cell()
    }
}

/// Most watches are no longer than this.
const SHORT_WATCH: usize = 15;

/// All that one view depends on.
///
/// Its first reads are kept in place even if there are more. They include what the player follows,
/// and in a busy world that alone decides.
#[derive(Default)]
pub(crate) struct Watch {
    first: [u32; SHORT_WATCH],
    /// How many of `first` count.
    first_len: u32,
    rest: Vec<u32>,
}

impl Watch {
    #[inline]
    pub fn replace(&mut self, Reads { numbers, len }: &Reads) {
        // The column is padded, unless nothing was ever read.
        self.first = numbers.first_chunk().copied().unwrap_or_default();
        self.first_len = SHORT_WATCH.min(*len) as u32;
        self.rest.clear();
        if *len > SHORT_WATCH {
            self.rest.extend_from_slice(&numbers[SHORT_WATCH..*len]);
        }
        self.rest.trim();
    }

    /// Starts loading the room that [`replace`](Self::replace) writes to.
    #[inline]
    pub fn prefetch(&self) {
        if !self.rest.is_empty() {
            prefetch_all(&self.rest);
        }
    }

    /// The cells among its first reads. The next search will mostly read the same.
    #[inline]
    pub fn first_cells(&self) -> impl Iterator<Item = CellIndex> {
        let numbers = self.first[..self.first_len as usize].iter();
        numbers.filter_map(|&number| Read::decode(number).cell())
    }

    #[inline]
    pub fn is_affected_by(&self, changed: &SlotSet, touched: &Touched) -> bool {
        let is_affected = |&number: &u32| match Read::decode(number) {
            Read::Cell(cell) => touched.cells.contains(cell),
            Read::Slot(slot) => changed.contains(slot),
            Read::Topic(topic) => touched.topics.contains(topic),
        };
        self.first[..self.first_len as usize].iter().any(is_affected)
            || self.rest.iter().any(is_affected)
    }
}

const _: () = assert!(SHORT_WATCH <= PADDING, "the first reads are copied whole");

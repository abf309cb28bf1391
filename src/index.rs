//! The crate's own numbers for entities, players and the like. Users' ids are in `id`.
//!
//! Each has a type, so that none can be taken for another, or for a place in some list. They
//! are plain `u32`s only inside the columns that vector kernels work on.

mod bit_set;

use std::ops::{Index, IndexMut, Range};

pub(crate) use bit_set::{BitSet, set_bits};

pub(crate) type SlotSet = BitSet<Slot>;

/// Any of the indexes below.
pub(crate) trait Number: Copy {
    fn from_number(number: usize) -> Self;
    fn number(self) -> usize;
}

macro_rules! index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub u32);

        impl $name {
            #[inline(always)]
            pub fn new(index: usize) -> Self {
                debug_assert!(u32::try_from(index).is_ok());
                Self(index as u32)
            }

            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Number for $name {
            #[inline(always)]
            fn from_number(number: usize) -> Self {
                Self::new(number)
            }

            #[inline(always)]
            fn number(self) -> usize {
                self.index()
            }
        }

        impl<T> Index<$name> for [T] {
            type Output = T;

            #[inline(always)]
            fn index(&self, at: $name) -> &T {
                &self[at.index()]
            }
        }

        impl<T> IndexMut<$name> for [T] {
            #[inline(always)]
            fn index_mut(&mut self, at: $name) -> &mut T {
                &mut self[at.index()]
            }
        }

        impl<T> Index<$name> for Vec<T> {
            type Output = T;

            #[inline(always)]
            fn index(&self, at: $name) -> &T {
                &self[at.index()]
            }
        }

        impl<T> IndexMut<$name> for Vec<T> {
            #[inline(always)]
            fn index_mut(&mut self, at: $name) -> &mut T {
                &mut self[at.index()]
            }
        }
    };
}

index! {
    /// An entity's row in every column of the world.
    Slot
}
index! {
    /// A player's place in the order in which players are resolved, and so among a tick's views.
    PlayerIndex
}
index! {
    /// One of the kept grids.
    GridIndex
}
index! {
    /// A cell of any of the kept grids.
    CellIndex
}
index! {
    /// Stands for something that a view can depend on. `watch` makes them.
    Topic
}

/// Slots that are stored as plain numbers, because vector kernels read or write them.
#[derive(Clone, Copy, Default)]
pub(crate) struct SlotList<'a>(&'a [u32]);

impl<'a> SlotList<'a> {
    #[inline]
    pub fn new(numbers: &'a [u32]) -> Self {
        Self(numbers)
    }

    #[inline]
    pub fn numbers(self) -> &'a [u32] {
        self.0
    }

    #[inline]
    pub fn len(self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn get(self, place: usize) -> Slot {
        Slot(self.0[place])
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Slot> + use<'a> {
        self.0.iter().map(|&number| Slot(number))
    }

    #[inline]
    pub fn part(self, places: Range<usize>) -> Self {
        Self(&self.0[places])
    }

    /// How many slots the two have in common at their starts, and how many more at their ends.
    #[inline]
    pub fn common_ends(self, other: Self) -> (usize, usize) {
        /// So many are compared at once.
        const STEP: usize = 8;
        let same_chunks = |(ours, theirs): &(&[u32; STEP], &[u32; STEP])| ours == theirs;
        let same = |(ours, theirs): &(&u32, &u32)| ours == theirs;

        let chunks = self.0.as_chunks().0.iter().zip(other.0.as_chunks().0);
        let mut start = STEP * chunks.take_while(same_chunks).count();
        start += self.0[start..].iter().zip(&other.0[start..]).take_while(same).count();

        let (ours, theirs) = (&self.0[start..], &other.0[start..]);
        let chunks = ours.as_rchunks().1.iter().rev().zip(theirs.as_rchunks().1.iter().rev());
        let mut end = STEP * chunks.take_while(same_chunks).count();
        let (ours, theirs) = (&ours[..ours.len() - end], &theirs[..theirs.len() - end]);
        end += ours.iter().rev().zip(theirs.iter().rev()).take_while(same).count();
        (start, end)
    }

    pub fn contains(self, slot: Slot) -> bool {
        self.0.contains(&slot.0)
    }
}

/// The slots below `count`, in order.
#[inline]
pub(crate) fn all_slots(count: usize) -> impl Iterator<Item = Slot> {
    (0..count).map(Slot::new)
}

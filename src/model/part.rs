//! The numbered parts of a payload, and sets of them.

use std::fmt;
use std::iter::FusedIterator;

use crate::error::{Check, ErrorKind, Result};
use crate::id::EntityId;
use crate::index::set_bits;

/// How many parts a payload may have.
pub(crate) const MOST_PARTS: usize = u32::BITS as usize;

/// One part of your payloads, numbered from 0 to 31. What it stands for is up to you.
///
/// Purview tracks who may read each part and which clients lack it. It never looks into a payload:
/// [`Seen::data`](crate::Seen::data) is always the whole of it, and your encoder must write only
/// the [`parts`](crate::Seen::parts) that it is told to.
///
/// ```
/// use purview::{Entity, EntityId, InterestManager, Part, Player, PlayerId};
///
/// const GOLD: Part = Part(0);
///
/// let (manager, mut resolver) = InterestManager::builder().build()?;
/// let owner = manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
/// let stranger = manager.register_player(PlayerId(2), Player::at([0.0, 0.0]))?;
/// let purse = Entity::new([1.0, 0.0], 250).owned_by(PlayerId(1)).with_part_for_owner(GOLD);
/// manager.update_entity(EntityId(7), purse)?;
/// resolver.tick();
///
/// assert!(owner.view().iter().all(|seen| seen.readable_parts().contains(GOLD)));
/// assert!(stranger.view().iter().all(|seen| !seen.readable_parts().contains(GOLD)));
/// # Ok::<(), purview::Error>(())
/// ```
#[doc(alias("field", "component", "replication_condition"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Part(pub u8);

impl Part {
    /// `None` if its number is too high.
    #[inline]
    fn bit(self) -> Option<u32> {
        1_u32.checked_shl(self.0.into())
    }

    /// `entity` is the one that the error names.
    pub(crate) fn validate(self, entity: EntityId) -> Result<()> {
        let check = Check(ErrorKind::LimitExceeded, entity);
        check.at_most("a part's number", self.0.into(), MOST_PARTS - 1)
    }
}

/// A set of [`Part`]s. On the wire it is one `u32`, in which part `n` is the bit `1 << n`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Parts(u32);

impl Parts {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(u32::MAX);

    /// The set that [`bits`](Self::bits) gave this for.
    #[inline]
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// Its form on the wire.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether it has `part`.
    #[inline]
    pub fn contains(self, part: Part) -> bool {
        part.bit().is_some_and(|bit| self.0 & bit != 0)
    }

    /// Whether it has none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Its parts, from the lowest number up.
    pub fn iter(self) -> impl FusedIterator<Item = Part> + Clone {
        // A filter over all 32 numbers would be a loop within the caller's. LLVM 22 can unroll such
        // a pair into code that it then takes over a quarter of an hour to optimise.
        set_bits(self.0.into()).map(|number| Part(number as u8)).fuse()
    }

    /// It ignores a part whose number is too high.
    #[inline]
    pub(crate) fn insert(&mut self, part: Part) {
        self.0 |= part.bit().unwrap_or(0);
    }

    #[inline]
    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub(crate) fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl fmt::Debug for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter().map(|part| part.0)).finish()
    }
}

/// The parts that a write says it changes.
#[derive(Clone, Copy)]
pub(crate) struct ChangedParts {
    pub parts: Parts,
    /// Of those that were named. It may be too high for a set to hold.
    highest: Part,
}

impl ChangedParts {
    pub const ALL: Self = Self { parts: Parts::ALL, highest: Part(MOST_PARTS as u8 - 1) };

    pub fn new(named: impl IntoIterator<Item = Part>) -> Self {
        let mut changed = Self { parts: Parts::NONE, highest: Part(0) };
        for part in named {
            changed.parts.insert(part);
            changed.highest = changed.highest.max(part);
        }
        changed
    }

    pub fn validate(self, entity: EntityId) -> Result<()> {
        self.highest.validate(entity)
    }
}

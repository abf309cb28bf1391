//! The things about one entity that a client can lack, each of which is tracked apart.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

use crate::model::Parts;

/// A set of fields. Each part of the payload is one, in the low half, and the others are named
/// below.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Fields(u64);

impl Fields {
    pub const NONE: Self = Self(0);
    /// That the entity is in view. Only an enter carries it.
    pub const PRESENCE: Self = Self(1 << 32);
    /// Its link to its parent. An enter or an attachment carries it.
    pub const PARENT: Self = Self(1 << 33);
    pub const POSITION: Self = Self(1 << 34);
    /// What every update tells: that something changed, and which parts may be read.
    pub const NEWS: Self = Self(1 << 35);

    pub const ALL: Self = Self(u64::MAX);
    /// All that an update can carry.
    pub const STATE: Self = Self(!(Self::PRESENCE.0 | Self::PARENT.0));

    #[inline]
    pub fn of_parts(parts: Parts) -> Self {
        Self(parts.bits().into())
    }

    #[inline]
    pub fn parts(self) -> Parts {
        Parts::from_bits(self.0 as u32)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Whether it has any of `fields`.
    #[inline]
    pub fn has(self, fields: Self) -> bool {
        self.0 & fields.0 != 0
    }
}

impl BitOr for Fields {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Fields {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for Fields {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Fields {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl SubAssign for Fields {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

//! The one table of entity attributes, and the flags and masks that follow from it.
//!
//! Each slot has a word of flags, so that most decisions need not visit the entity's attributes.
//! The table is the only place that makes a flag, and nothing else keeps a list of them:
//!
//! - A field of `Attributes` with no row does not compile.
//! - Bits are numbered by the compiler, and a flag too many does not compile.
//! - Every mask is worked out from the rows' roles.

use crate::model::Attributes;

/// What the rest of the tick must do about an entity that has a flag.
#[derive(Clone, Copy)]
enum Role {
    /// It hides the entity from some players. So the rules are asked about the entity even when a
    /// search finds it in range, and a built-in rule must enforce it.
    Restriction,
    /// It hides too, but the search index is divided by it, so a search finds only what passes. The
    /// rules enforce it on what is offered by name.
    Partition,
    /// No mask follows from it.
    Other,
}

/// A set of the flags in the table. A free slot has none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct EntityFlags(u32);

macro_rules! flag_table {
    (
        attributes { $($field:ident => $flag:ident if $is_set:expr, $role:ident;)* }
        derived { $($(#[$doc:meta])* $derived:ident, $derived_role:ident;)* }
    ) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "named as the flags")]
        enum Bit { $($flag,)* $($derived,)* }

        // If the compiler finds a field missing here, give that field a row in the table below.
        const _: fn(Attributes) -> Attributes = |all| Attributes { $($field: all.$field),* };

        impl EntityFlags {
            $(pub const $flag: Self = Self(1 << Bit::$flag as u32);)*
            $($(#[$doc])* pub const $derived: Self = Self(1 << Bit::$derived as u32);)*

            const ROLES: &[(Self, Role)] =
                &[$((Self::$flag, Role::$role),)* $((Self::$derived, Role::$derived_role),)*];

            /// The flags that follow from an entity's own attributes.
            pub(super) fn of(attributes: &Attributes) -> Self {
                $(let $field = &attributes.$field;)*
                let mut flags = Self::NONE;
                $(flags.set(Self::$flag, $is_set);)*
                flags
            }
        }
    };
}

flag_table! {
    attributes {
        // Field          Flag           Set when                    Role
        scene          => IN_SCENE       if scene.is_some(),         Partition;
        parent         => CHILD          if parent.is_some(),        Other;
        owner          => OWNED          if owner.is_some(),         Other;
        owner_only     => OWNER_ONLY     if *owner_only,             Restriction;
        always_visible => ALWAYS_VISIBLE if *always_visible,         Other;
        only_for       => HAS_AUDIENCE   if only_for.is_some(),      Restriction;
        revealed_to    => REVEALED       if !revealed_to.is_empty(), Other;
        range          => OWN_RANGE      if range.is_some(),         Other;
        boost          => BOOSTED        if *boost != 0.0,           Other;
        radius         => SIZED          if *radius != 0.0,          Other;
        body           => HAS_BODY       if body.is_some(),          Other;
        sensed_within  => SENSED         if sensed_within.is_some(), Other;
        spotter        => SPOTS          if spotter.is_some(),       Other;
        private_parts  => HAS_PRIVATE    if !private_parts.is_empty(), Other;
    }
    derived {
        /// The slot holds an entity.
        LIVE, Other;
        /// It began a new generation in this tick, so no earlier view held it.
        FRESH, Other;
        /// A child that does not reach a live root.
        ORPHAN, Other;
        /// Some live entity names it as its parent.
        PARENT, Other;
        /// Some player has a `hide` override on it.
        HIDDEN_FROM_SOME, Restriction;
        /// Its audience is exactly one group, which is then among its hot attributes.
        FOR_ONE_GROUP, Other;
    }
}

impl EntityFlags {
    pub const NONE: Self = Self(0);
    /// Every flag that can hide an entity from a player.
    pub const CAN_HIDE: Self = Self::RESTRICTIONS.union(Self::PARTITIONS);
    /// Those of them that a search knows nothing of.
    pub const RESTRICTIONS: Self = Self::of_role(Role::Restriction);
    /// Those of them that a search enforces by itself.
    pub const PARTITIONS: Self = Self::of_role(Role::Partition);

    const fn of_role(role: Role) -> Self {
        let mut mask = Self::NONE;
        let mut row = 0;
        while row < Self::ROLES.len() {
            let (flag, own_role) = Self::ROLES[row];
            if own_role as u8 == role as u8 {
                mask = mask.union(flag);
            }
            row += 1;
        }
        mask
    }

    #[inline]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether it has any of `flags`.
    #[inline]
    pub const fn has(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    #[inline]
    pub fn set(&mut self, flags: Self, is_set: bool) {
        if is_set {
            self.0 |= flags.0;
        } else {
            self.0 &= !flags.0;
        }
    }
}

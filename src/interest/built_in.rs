//! The five built-in rules, and the inputs that they read.
//!
//! Each rule declares which of the flags that can hide it enforces. Such a flag that no rule
//! enforces does not compile, and one with no test in [`blocking_flags`] hides from everyone.

use super::candidates::Tier;
use crate::index::Slot;
use crate::model::Interest;
use crate::world::{EntityFlags, PlayerRef};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BuiltIn {
    Scene,
    Override,
    Owner,
    Audience,
    Range,
}

impl BuiltIn {
    /// In the order of the standard chain.
    pub const ALL: [Self; 5] =
        [Self::Scene, Self::Override, Self::Owner, Self::Audience, Self::Range];

    pub fn name(self) -> &'static str {
        match self {
            Self::Scene => "scene",
            Self::Override => "override",
            Self::Owner => "owner",
            Self::Audience => "audience",
            Self::Range => "range",
        }
    }

    /// It hides an entity from a player whom one of these blocks.
    #[inline]
    pub const fn enforces(self) -> EntityFlags {
        match self {
            Self::Scene => EntityFlags::IN_SCENE,
            Self::Override => EntityFlags::HIDDEN_FROM_SOME,
            Self::Owner => EntityFlags::OWNER_ONLY,
            Self::Audience => EntityFlags::HAS_AUDIENCE,
            Self::Range => EntityFlags::NONE,
        }
    }

    #[inline(always)]
    pub fn opinion(self, inputs: RuleInputs) -> Option<Interest> {
        let observes = match self {
            Self::Override => inputs.is_shown,
            Self::Owner => inputs.is_followed || inputs.is_owned,
            Self::Scene | Self::Audience | Self::Range => false,
        };
        let is_too_far = self == Self::Range && inputs.is_out_of_range;
        if observes {
            Some(Interest::Observed)
        } else if is_too_far || inputs.blocking.has(self.enforces()) {
            Some(Interest::Hidden)
        } else {
            None
        }
    }
}

const _: () = {
    let mut enforced = EntityFlags::NONE;
    let mut rule = 0;
    while rule < BuiltIn::ALL.len() {
        enforced = enforced.union(BuiltIn::ALL[rule].enforces());
        rule += 1;
    }
    let unenforced = EntityFlags::CAN_HIDE.without(enforced);
    assert!(unenforced.is_empty(), "no built-in rule enforces one of the restrictions");
    let undeclared = enforced.without(EntityFlags::CAN_HIDE);
    assert!(
        undeclared.is_empty(),
        "a new flag that a rule enforces must have the role Restriction"
    );
};

/// All that the built-in rules and the tiers read of one entity, for one player.
///
/// The default holds of every plain candidate, and no rule has an opinion of it.
#[derive(Clone, Copy, Default)]
pub(super) struct RuleInputs {
    /// The entity's flags that block this player.
    blocking: EntityFlags,
    is_followed: bool,
    is_owned: bool,
    is_shown: bool,
    /// A root that is neither in range nor revealed. A child goes by its root.
    is_out_of_range: bool,
}

impl RuleInputs {
    #[inline(always)]
    pub fn of<T>(player: &PlayerRef<'_, T>, slot: Slot, effective_distance: f32) -> Self {
        let entities = &player.world().entities;
        let flags = entities.flags(slot);
        let is_near =
            flags.has(EntityFlags::CHILD) || is_in_range(player, slot, effective_distance);
        Self {
            blocking: blocking_flags(player, slot),
            is_followed: player.follows(slot),
            is_owned: flags.has(EntityFlags::OWNED)
                && entities.attributes(slot).owner == Some(player.id()),
            is_shown: player.state.overrides.shows(slot),
            is_out_of_range: !is_near && !is_revealed(player, slot),
        }
    }

    /// What holds of either. A rule with no opinion of this has none of either of the two.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            blocking: self.blocking.union(other.blocking),
            is_followed: self.is_followed | other.is_followed,
            is_owned: self.is_owned | other.is_owned,
            is_shown: self.is_shown | other.is_shown,
            is_out_of_range: self.is_out_of_range | other.is_out_of_range,
        }
    }

    /// `flags` are the entity's.
    #[inline]
    pub fn tier(self, flags: EntityFlags) -> Tier {
        if self.is_followed {
            Tier::FOLLOWED
        } else if self.is_owned {
            Tier::OWNED
        } else if self.is_shown {
            Tier::SHOWN
        } else if flags.has(EntityFlags::ALWAYS_VISIBLE) {
            Tier::ALWAYS_VISIBLE
        } else {
            Tier::UNPINNED
        }
    }
}

/// Every flag of the entity's that can hide blocks the player, until a test here lifts it.
///
/// `OWNER_ONLY` needs none, since its rule observes an entity for its owner before it hides any.
#[inline(always)]
fn blocking_flags<T>(player: &PlayerRef<'_, T>, slot: Slot) -> EntityFlags {
    let entities = &player.world().entities;
    let mut blocking = entities.flags(slot).intersection(EntityFlags::CAN_HIDE);
    if let Some(scene) = entities.scene(slot) {
        blocking.set(EntityFlags::IN_SCENE, !player.is_in_scene(scene));
    }
    if blocking.has(EntityFlags::HIDDEN_FROM_SOME) {
        let is_hidden = player.state.overrides.hides(entities.id(slot));
        blocking.set(EntityFlags::HIDDEN_FROM_SOME, is_hidden);
    }
    if blocking.has(EntityFlags::HAS_AUDIENCE) {
        blocking.set(EntityFlags::HAS_AUDIENCE, !player.is_in_any(entities.audience(slot)));
    }
    blocking
}

/// The distance within which a root is in range.
#[inline]
pub(crate) fn range_of<T>(player: &PlayerRef<'_, T>, root: Slot) -> f32 {
    player.world().entities.range(root).unwrap_or(player.view_distance())
}

/// What no viewpoint measures is out of even an infinite range.
#[inline]
pub(crate) fn is_in_range<T>(
    player: &PlayerRef<'_, T>,
    root: Slot,
    effective_distance: f32,
) -> bool {
    effective_distance.is_finite() && effective_distance <= range_of(player, root)
}

/// Whether the rule `range` lets a root through at any distance.
#[inline]
pub(crate) fn is_revealed<T>(player: &PlayerRef<'_, T>, root: Slot) -> bool {
    let mut spotting = player.world().entities.spotted.groups(root);
    is_revealed_without_spotters(player, root) || spotting.any(|group| player.is_in_group(group))
}

#[inline]
pub(crate) fn is_revealed_without_spotters<T>(player: &PlayerRef<'_, T>, root: Slot) -> bool {
    let world = player.world();
    let flags = world.entities.flags(root);
    if flags.has(EntityFlags::ALWAYS_VISIBLE) {
        return true;
    }
    if flags.has(EntityFlags::REVEALED)
        && player.is_in_any(&world.entities.attributes(root).revealed_to)
    {
        return true;
    }
    player.revealing_zones().any(|zone| zone.contains(root, &world.entities))
}

//! All that the built-in rules and the pins go by, as bits.

use crate::interest::flags::{self, Flags};
use crate::world::PlayerRef;

/// What holds of one entity for one player.
pub(super) type Facts = u16;

// The first four are the pins, the lowest tier first.
pub(super) const ALWAYS_VISIBLE: Facts = 1;
pub(super) const SHOWN: Facts = 1 << 1;
pub(super) const OWNED: Facts = 1 << 2;
pub(super) const FOLLOWED: Facts = 1 << 3;
pub(super) const IN_OTHER_SCENE: Facts = 1 << 4;
pub(super) const HIDDEN: Facts = 1 << 5;
pub(super) const OWNER_ONLY: Facts = 1 << 6;
pub(super) const FOR_OTHER_GROUPS: Facts = 1 << 7;
/// A root that is neither in range nor revealed.
pub(super) const OUT_OF_RANGE: Facts = 1 << 8;

/// From 0 for unpinned to 4 for followed.
#[inline]
pub(super) fn pin(facts: Facts) -> u32 {
    Facts::BITS - (facts & (ALWAYS_VISIBLE | SHOWN | OWNED | FOLLOWED)).leading_zeros()
}

/// `flags` are those of `slot`, and `effective` is its distance less any hysteresis.
#[inline(always)]
pub(super) fn of<T>(player: &PlayerRef<'_, T>, slot: u32, flags: Flags, effective: f32) -> Facts {
    let (entities, overrides) = (&player.world().entities, &player.state.overrides);
    let has = |flag: Flags| flags & flag != 0;
    let fact = |fact: Facts, holds: bool| fact * Facts::from(holds);
    let is_elsewhere = || entities.scene(slot).is_some_and(|scene| !player.is_in_scene(scene));

    let is_near = has(flags::CHILD) | player.is_in_range(slot, effective);

    fact(ALWAYS_VISIBLE, has(flags::ALWAYS_VISIBLE))
        | fact(SHOWN, overrides.shows(slot))
        | fact(OWNED, has(flags::OWNED) && entities.attributes(slot).owner == Some(player.id()))
        | fact(FOLLOWED, player.follows(slot))
        | fact(IN_OTHER_SCENE, has(flags::IN_SCENE) && is_elsewhere())
        | fact(HIDDEN, overrides.hides(slot))
        | fact(OWNER_ONLY, has(flags::OWNER_ONLY))
        | fact(
            FOR_OTHER_GROUPS,
            has(flags::HAS_AUDIENCE) && !player.is_in_any(entities.audience(slot)),
        )
        | fact(OUT_OF_RANGE, !is_near && !player.is_revealed(slot))
}

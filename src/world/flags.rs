//! Facts about a slot as bits, so that most decisions need not visit the entity's description.

use crate::model::Attributes;

pub(crate) type Flags = u16;

pub(crate) const LIVE: Flags = 1;
/// Added or reattached in this tick, so no earlier view held this generation of it.
pub(crate) const FRESH: Flags = 1 << 1;
pub(crate) const CHILD: Flags = 1 << 2;
/// A child that does not reach a live root.
pub(crate) const ORPHAN: Flags = 1 << 3;
pub(crate) const PARENT: Flags = 1 << 4;
pub(crate) const OWNED: Flags = 1 << 5;
pub(crate) const OWNER_ONLY: Flags = 1 << 6;
pub(crate) const HAS_AUDIENCE: Flags = 1 << 7;
pub(crate) const ALWAYS_VISIBLE: Flags = 1 << 8;
pub(crate) const REVEALED: Flags = 1 << 9;
pub(crate) const OWN_RANGE: Flags = 1 << 10;
pub(crate) const BOOSTED: Flags = 1 << 11;
/// Some player has a `hide` override on it.
pub(crate) const HIDDEN_FROM_SOME: Flags = 1 << 12;
pub(crate) const IN_SCENE: Flags = 1 << 13;
/// Its audience is exactly one group.
pub(crate) const FOR_ONE_GROUP: Flags = 1 << 14;

pub(super) fn of(attributes: &Attributes) -> Flags {
    let flag = |holds: bool, flag: Flags| if holds { flag } else { 0 };
    LIVE | flag(attributes.parent.is_some(), CHILD)
        | flag(attributes.scene.is_some(), IN_SCENE)
        | flag(attributes.owner.is_some(), OWNED)
        | flag(attributes.owner_only, OWNER_ONLY)
        | flag(attributes.only_for.is_some(), HAS_AUDIENCE)
        | flag(attributes.only_for.as_ref().is_some_and(|groups| groups.len() == 1), FOR_ONE_GROUP)
        | flag(attributes.always_visible, ALWAYS_VISIBLE)
        | flag(!attributes.revealed_to.is_empty(), REVEALED)
        | flag(attributes.range.is_some(), OWN_RANGE)
        | flag(attributes.boost != 0.0, BOOSTED)
}

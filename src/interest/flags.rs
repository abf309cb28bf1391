//! The flags that a mark holds.

use crate::world::EntityFlags;

pub(super) type Flags = u16;

pub(super) const FRESH: Flags = EntityFlags::FRESH.bits();
pub(super) const CHILD: Flags = EntityFlags::CHILD.bits();
pub(super) const PARENT: Flags = EntityFlags::PARENT.bits();
pub(super) const OWNED: Flags = EntityFlags::OWNED.bits();
pub(super) const OWNER_ONLY: Flags = EntityFlags::OWNER_ONLY.bits();
pub(super) const HAS_AUDIENCE: Flags = EntityFlags::HAS_AUDIENCE.bits();
pub(super) const ALWAYS_VISIBLE: Flags = EntityFlags::ALWAYS_VISIBLE.bits();
pub(super) const IN_SCENE: Flags = EntityFlags::IN_SCENE.bits();
pub(super) const BOOSTED: Flags = EntityFlags::BOOSTED.bits();
pub(super) const UNSEARCHED_RESTRICTIONS: Flags = EntityFlags::UNSEARCHED_RESTRICTIONS.bits();

//! The caller's own identifiers.

use std::fmt;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $noun:literal) => {
        $(#[$doc])*
        ///
        #[doc = concat!("It displays as `", $noun, " 7`. For the number alone, use `.0`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub struct $name(pub u64);

        impl From<u64> for $name {
            fn from(id: u64) -> Self {
                Self(id)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($noun, " {}"), self.0)
            }
        }
    };
}

id! {
    /// Names an entity or an actor. Any `u64` will do, sparse or dense.
    ///
    /// If your ids come from reused slots, put a generation in the upper bits: a late write for the
    /// old entity then fails instead of landing on the new one.
    EntityId, "entity"
}
id! {
    /// Names a player. Independent of entity ids.
    PlayerId, "player"
}
id! {
    /// Names a scene: a copy of space that only its own players see.
    #[doc(alias("room", "instance", "dimension"))]
    SceneId, "scene"
}
id! {
    /// Names a group of players.
    #[doc(alias("team", "faction", "party"))]
    GroupId, "group"
}
id! {
    /// Names an [`Occluder`](crate::Occluder).
    OccluderId, "occluder"
}

#[cfg(feature = "cluster")]
id! {
    /// Names one run of one server of a cluster. Each start takes a new one.
    NodeId, "node"
}

/// Stands for one registration of a player, and so for one connection.
///
/// [`Viewer::registration`](crate::Viewer::registration) gives it, and
/// [`Batch::only_if`](crate::Batch::only_if) and a [`Writer`](crate::Writer) check it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Registration {
    pub(crate) player: PlayerId,
    pub(crate) serial: u64,
}

impl Registration {
    /// The player that was registered.
    pub fn player(&self) -> PlayerId {
        self.player
    }
}

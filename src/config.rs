//! The manager's settings as plain data.

#[cfg(feature = "serde")]
mod stored;

use crate::error::{Check, ErrorKind, Result};

/// Hands the table of settings to a macro, so that `Config` and the builder cannot drift apart.
///
/// The table is closed, so that stored configs keep loading. A new setting goes on the builder.
macro_rules! with_settings {
    ($apply:ident) => {
        $apply! {
            /// How far a player sees, unless it has its own distance. May be infinite. Default 100.
            view_distance, with_view_distance: f32 = 100.0;
            /// The most entities in one view, unless the player has its own cap. May be
            /// `usize::MAX`. Default 256. In a crowd, a tick's cost follows this and not the crowd.
            cap, with_cap: usize = 256;
            /// The priority that an entity loses per unit of distance. Default 0.1.
            priority_decay, with_priority_decay: f32 = 0.1;
            /// The priority at distance 0, and of pinned entities. Default 10.
            max_priority, with_max_priority: f32 = 10.0;
            /// How much nearer an entity counts once it is in a view, for both the range and the
            /// cap. Stops flicker at either edge, and widens each search by as much. Default 0.
            hysteresis, with_hysteresis: f32 = 0.0;
            /// How many deltas a viewer's channel holds before later ones are merged. Each place
            /// costs 16 bytes per player, used or not. Default 16, at most 65,536.
            delta_capacity, with_delta_capacity: usize = 16;
            /// How many threads resolve views, the resolver's own included. The results do not
            /// depend on it. Default 1, at most 256.
            workers, with_workers: usize = 1;
            /// The most live entities. Default 16,777,216, at most 50,000,000.
            max_entities, with_max_entities: usize = 1 << 24;
            /// The most registered players. Default 1,048,576, at most 2³⁰.
            max_players, with_max_players: usize = 1 << 20;
            /// The most registered zones. Default 1,048,576, at most 2³⁰.
            max_zones, with_max_zones: usize = 1 << 20;
            /// The most `show` and `hide` overrides, over all players. Default 16,777,216.
            max_overrides, with_max_overrides: usize = 1 << 24;
            /// The most writes in one batch. A tick cannot begin while a batch is being applied.
            /// Default 4,194,304.
            max_batch, with_max_batch: usize = 1 << 22;
        }
    };
}
pub(crate) use with_settings;

macro_rules! define_config {
    ($($(#[doc = $doc:literal])* $name:ident, $with:ident: $type:ty = $default:expr;)*) => {
        /// The manager's settings as plain data, checked by
        /// [`Builder::build`](crate::Builder::build).
        ///
        /// With the feature `serde` it is saved and loaded in text and binary formats alike. A
        /// missing field takes its default, an unknown one is an error, and a `view_distance` of
        /// `null` is infinite. Its fields never change, so what one release stores, all later
        /// ones load.
        ///
        /// ```
        /// use purview::{Config, InterestManager};
        ///
        /// let config = Config::default().with_view_distance(50.0).with_cap(64);
        /// let (manager, _resolver) = InterestManager::<()>::builder().config(config).build()?;
        /// assert_eq!(manager.config().cap(), 64);
        /// # Ok::<(), purview::Error>(())
        /// ```
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize))]
        #[must_use]
        pub struct Config {
            $($name: $type,)*
        }

        impl Default for Config {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Config {
            $(
                $(#[doc = $doc])*
                pub fn $name(&self) -> $type {
                    self.$name
                }

                #[doc = concat!("Sets [`", stringify!($name), "`](Self::", stringify!($name), ").")]
                pub fn $with(mut self, $name: $type) -> Self {
                    self.$name = $name;
                    self
                }
            )*
        }
    };
}
with_settings!(define_config);

impl Config {
    pub(crate) fn validate(&self) -> Result<()> {
        // A slot has 27 bits in a change map, and those freed in a tick are not reused within it.
        const MOST_ENTITIES: usize = 50_000_000;
        const MOST_SLOTS: usize = 1 << 30;
        let check = Check(ErrorKind::InvalidConfig, "settings");
        check.size("view_distance", self.view_distance)?;
        check.count("cap", self.cap, usize::MAX)?;
        check.finite_size("priority_decay", self.priority_decay)?;
        check.finite_size("max_priority", self.max_priority)?;
        check.finite_size("hysteresis", self.hysteresis)?;
        check.count("delta_capacity", self.delta_capacity, 1 << 16)?;
        check.count("workers", self.workers, 256)?;
        check.count("max_entities", self.max_entities, MOST_ENTITIES)?;
        check.count("max_players", self.max_players, MOST_SLOTS)?;
        check.count("max_zones", self.max_zones, MOST_SLOTS)?;
        check.count("max_overrides", self.max_overrides, usize::MAX)?;
        check.count("max_batch", self.max_batch, usize::MAX)
    }
}

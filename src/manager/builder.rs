//! Sets up a manager and its resolver.

use std::fmt;

use opentelemetry::metrics::Meter;

use super::InterestManager;
use crate::clock::{Clock, system_clock};
use crate::config::{Config, with_settings};
use crate::contain::Contained;
use crate::error::Result;
use crate::interest::InterestChain;
use crate::metrics::{Metrics, TickReport};
use crate::resolver::{Reporting, Resolver, Shared, TickListener};
use crate::simd::VectorLevel;
use crate::sync::{Arc, with_stack};

/// Sets up an [`InterestManager`] and its [`Resolver`].
#[must_use]
pub struct Builder<T = ()> {
    config: Config,
    chain: InterestChain<T>,
    level: VectorLevel,
    clock: Box<dyn Clock>,
    meter: Option<Meter>,
    tick_listeners: Vec<TickListener>,
}

macro_rules! define_setters {
    ($($(#[doc = $doc:literal])* $name:ident, $with:ident: $type:ty = $default:expr;)*) => {
        $(
            $(#[doc = $doc])*
            pub fn $name(mut self, $name: $type) -> Self {
                self.config = self.config.$with($name);
                self
            }
        )*
    };
}

impl<T: Send + Sync + 'static> Builder<T> {
    pub(super) fn new() -> Self {
        Self {
            config: Config::default(),
            chain: InterestChain::standard(),
            level: VectorLevel::best(),
            clock: Box::new(system_clock()),
            meter: None,
            tick_listeners: Vec::new(),
        }
    }

    with_settings!(define_setters);

    /// Replaces all the settings above.
    pub fn config(mut self, config: Config) -> Self {
        self.config = config;
        self
    }

    /// Decides what players observe. The default is [`InterestChain::standard`].
    pub fn chain(mut self, chain: InterestChain<T>) -> Self {
        self.chain = chain;
        self
    }

    /// Times the ticks, and schedules the resolver's thread. The default is the system's.
    pub fn clock(mut self, clock: impl Clock) -> Self {
        self.clock = Box::new(clock);
        self
    }

    /// Records metrics, once per tick, under `game_server.interest`. The default is none.
    ///
    /// Two managers on one meter overwrite each other's gauges, so give each a meter with a scope
    /// of its own.
    pub fn meter(mut self, meter: &Meter) -> Self {
        self.meter = Some(meter.clone());
        self
    }

    /// Gives `listener` the report of every tick, also under [`Resolver::spawn`]. That is the way
    /// to another metrics library, or to another version of OpenTelemetry. Each call adds a
    /// listener.
    ///
    /// It runs on the resolver's thread, under no lock, once the tick is over. A panic is caught,
    /// and counted in the next tick.
    ///
    /// ```
    /// use purview::InterestManager;
    ///
    /// let (manager, resolver) = InterestManager::<()>::builder()
    ///     .on_tick(|report| {
    ///         if report.duration().as_millis() > 20 {
    ///             eprintln!("a slow tick: {:?}", Vec::from_iter(report.phases()));
    ///         }
    ///     })
    ///     .build()?;
    /// # Ok::<(), purview::Error>(())
    /// ```
    pub fn on_tick(mut self, listener: impl FnMut(&TickReport) + Send + Sync + 'static) -> Self {
        self.tick_listeners.push(Contained::new(Box::new(listener)));
        self
    }

    /// Uses these vector instructions instead of the best.
    pub fn vector_level(mut self, level: VectorLevel) -> Self {
        self.level = level;
        self
    }

    /// Makes the manager, which any thread writes to, and its one resolver.
    ///
    /// # Errors
    /// If a setting is invalid, or the system refuses the workers' threads, as a loom model always
    /// does.
    #[inline(never)]
    pub fn build(self) -> Result<(InterestManager<T>, Resolver<T>)> {
        self.config.validate()?;
        with_stack(|| {
            let shared = Arc::new(Shared::new(self.config));
            let metrics = self.meter.as_ref().map(Metrics::new);
            let reporting = Reporting::new(metrics, self.tick_listeners);
            let resolver =
                Resolver::new(shared.clone(), self.chain, self.level, self.clock, reporting)?;
            Ok((InterestManager { shared }, resolver))
        })
    }
}

impl<T> fmt::Debug for Builder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("config", &self.config)
            .field("chain", &self.chain)
            .finish_non_exhaustive()
    }
}

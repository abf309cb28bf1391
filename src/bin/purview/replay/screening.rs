//! Shows a trace in the inspector, at whichever tick its page asks for.

use std::time::Duration;

use purview::{Inspector, InspectorOptions, Resolver};

use super::cast::Cast;
use crate::trace::Trace;

/// The time between ticks, at normal speed.
const PERIOD: Duration = Duration::from_millis(100);
/// So many ticks are played up to the end of a jump, to fill the charts and the list of changes.
const LEAD_IN: usize = 30;

pub struct Screening<'a> {
    trace: &'a Trace,
    cast: Cast<'a>,
    resolver: Resolver,
    inspector: Inspector,
    /// With hysteresis, a view depends on every tick before it. Without, only on its own.
    has_hysteresis: bool,
}

impl<'a> Screening<'a> {
    pub fn new(
        trace: &'a Trace,
        cast: Cast<'a>,
        mut resolver: Resolver,
        options: InspectorOptions,
        has_hysteresis: bool,
    ) -> purview::Result<Self> {
        let ids = trace.ids.iter().zip(&trace.names);
        let renamed = ids.filter(|(id, name)| name.to_u64() != Some(**id));
        let options = options
            .with_names(renamed.map(|(&id, name)| (id, name.to_string())))
            .with_timeline(trace.ticks.iter().map(|tick| tick.name.clone()));
        let inspector = resolver.inspect(options)?;
        Ok(Self { trace, cast, resolver, inspector, has_hysteresis })
    }

    pub fn url(&self) -> String {
        self.inspector.url()
    }

    pub fn run_until(mut self, is_over: impl Fn() -> bool) -> purview::Result<()> {
        let mut shown = 0;
        self.show(shown)?;
        while !is_over() {
            let wanted = self.inspector.wanted_position(&mut self.resolver, shown, PERIOD);
            if wanted == shown {
                continue;
            }
            let start = if self.has_hysteresis { 0 } else { wanted.saturating_sub(LEAD_IN) };
            if (start..wanted).contains(&shown) {
                shown += 1;
            } else {
                // Emptying the world makes every player forget what it saw.
                self.cast.write(&[])?;
                shown = start;
            }
            self.show(shown)?;
        }
        Ok(())
    }

    fn show(&mut self, position: usize) -> purview::Result<()> {
        self.cast.write(self.trace.frame(position))?;
        self.resolver.tick();
        self.cast.discard_deltas();
        Ok(())
    }
}

//! Spans and warnings for the crate `tracing`. Without the feature of that name they do nothing.
//!
//! A subscriber is the user's code, so every call into it is contained.

#[cfg(not(feature = "tracing"))]
pub(crate) use disabled::*;
#[cfg(feature = "tracing")]
pub(crate) use enabled::*;

/// A part of a tick that has a span.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Intake,
    Index,
    Resolve,
    Publish,
}

#[cfg(feature = "tracing")]
mod enabled {
    use tracing::span::EnteredSpan;
    use tracing::{Span, debug_span, info_span, warn};

    use super::Phase;
    use crate::contain::{Contained, Panic, contain};

    const ORIGIN: &str = "the tracing subscriber";

    /// Leaves its span when it is dropped.
    pub(crate) struct InSpan {
        _entered: Option<Contained<EnteredSpan>>,
    }

    fn enter(make_span: impl FnOnce() -> Span) -> InSpan {
        InSpan { _entered: contain(ORIGIN, || Contained::new(make_span().entered())).ok() }
    }

    pub(crate) fn enter_tick(tick: u64) -> InSpan {
        enter(|| info_span!(target: "purview", "tick", tick))
    }

    pub(crate) fn enter_phase(phase: Phase) -> InSpan {
        enter(|| match phase {
            Phase::Intake => debug_span!(target: "purview", "intake"),
            Phase::Index => debug_span!(target: "purview", "index"),
            Phase::Resolve => debug_span!(target: "purview", "resolve"),
            Phase::Publish => debug_span!(target: "purview", "publish"),
        })
    }

    pub(crate) fn warn_of_overrun(tick: u64, skipped: u64) {
        let _ = contain(ORIGIN, || {
            warn!(target: "purview", tick, skipped, "a tick ended late, so later ones are skipped");
        });
    }

    pub(crate) fn warn_of_panic(panic: &Panic) {
        let player = panic.player().map(|player| player.0);
        let entity = panic.entity().map(|entity| entity.0);
        // The panic's text may hold anything, so it is a field, which subscribers escape.
        let _ = contain(ORIGIN, || {
            warn!(
                target: "purview",
                origin = panic.origin(),
                cause = panic.message(),
                player,
                entity,
                "a panic was caught"
            );
        });
    }
}

#[cfg(not(feature = "tracing"))]
mod disabled {
    use super::Phase;
    use crate::contain::Panic;

    pub(crate) struct InSpan;

    pub(crate) fn enter_tick(_tick: u64) -> InSpan {
        InSpan
    }

    pub(crate) fn enter_phase(_phase: Phase) -> InSpan {
        InSpan
    }

    pub(crate) fn warn_of_overrun(_tick: u64, _skipped: u64) {}

    pub(crate) fn warn_of_panic(_panic: &Panic) {}
}

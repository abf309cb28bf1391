//! The answer that a rule or an override gives.

/// Whether a player should know of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias("relevancy", "relevance"))]
#[non_exhaustive]
pub enum Interest {
    /// It is in the player's view, if the cap has room.
    Observed,
    /// It is not.
    Hidden,
}

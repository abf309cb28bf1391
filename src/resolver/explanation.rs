//! The answer to "why can't I see it?", as data and as a line.

use std::fmt;

use crate::id::{EntityId, OccluderId, PlayerId};
use crate::model::MAX_DEPTH;

/// Whether a player saw an entity in the latest tick, and why. It prints as one line.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Explanation {
    pub(super) player: PlayerId,
    pub(super) entity: EntityId,
    pub(super) is_visible: bool,
    pub(super) reason: Reason,
    pub(super) measure: Option<Measure>,
    pub(super) rank: Option<Rank>,
    /// Hysteresis still kept it when the latest tick began, and it lost that by being cut.
    pub(super) was_just_cut: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Measure {
    pub distance: f32,
    pub range: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rank {
    /// Counting from 1.
    pub number: usize,
    pub cap: usize,
}

/// What decided whether an entity is visible.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The latest tick had no such player.
    UnknownPlayer,
    /// The latest tick had no such entity.
    UnknownEntity,
    /// The rule with this name observed it or hid it.
    Rule(String),
    /// The rule with this name panicked, which hides.
    RulePanicked(String),
    /// It is in range, in sight if the player has one, and no rule had an opinion.
    InRange,
    /// It is beyond its range or out of sight, but was in the view and is within the hysteresis.
    Hysteresis,
    /// It is always visible, revealed to a group of the player's, or in a revealing zone.
    Revealed,
    /// The range rule hid it for its distance.
    OutOfRange,
    /// No rule had an opinion, and the chain's fallback decided.
    Fallback,
    /// It is seen along with this parent.
    WithParent(EntityId),
    /// This parent is not observed.
    ParentHidden(EntityId),
    /// Its ancestry does not reach a live root within 8 steps.
    NoRoot,
    /// The rules would observe it, but the source does not yield it.
    NotACandidate,
    /// It is observed, but its rank is past the cap.
    Capped,
    /// Asked again, the chain contradicts the view, so some answer has changed with no write. These
    /// are the parts of yours that could have changed it, such as `rule "stealth"` or `a source`.
    NotPure(Vec<String>),
    /// The player sees all, so the chain was not asked.
    SeesAll,
    /// It is in range, and no viewpoint sees it. This occluder hides it from one, and others may too.
    Occluded(OccluderId),
    /// It is in range, but outside the cone of every viewpoint that has it in range.
    OutsideCone,
    /// It is within its own [`sensed_within`](crate::Entity::sensed_within), so sight was not asked.
    Sensed,
    /// This spotter, the lowest of any, reveals it to a group of the player's.
    Spotted(EntityId),
}

impl Explanation {
    /// Whether the entity is in the player's latest view.
    pub fn is_visible(&self) -> bool {
        self.is_visible
    }

    /// What decided that.
    pub fn reason(&self) -> &Reason {
        &self.reason
    }

    /// From the nearest viewpoint, if both exist. Infinite if no viewpoint sees into its scene.
    pub fn distance(&self) -> Option<f32> {
        self.measure.map(|measure| measure.distance)
    }

    /// The range of the entity's root, or else the player's view distance, if both exist.
    pub fn range(&self) -> Option<f32> {
        self.measure.map(|measure| measure.range)
    }

    /// Its place in the cap's order, counting from 1, if it is observed.
    pub fn rank(&self) -> Option<usize> {
        self.rank.map(|rank| rank.number)
    }

    /// The player's cap, if the entity is observed.
    pub fn cap(&self) -> Option<usize> {
        self.rank.map(|rank| rank.cap)
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &|id| id.to_string())
    }
}

impl Explanation {
    /// The line that it prints as, with each id as `name` gives it.
    #[cfg(feature = "inspector")]
    pub(crate) fn to_line(&self, name: &dyn Fn(u64) -> String) -> String {
        let mut line = String::new();
        self.write(&mut line, name).expect("writing to a string cannot fail");
        line
    }

    fn write(&self, f: &mut impl fmt::Write, name: &dyn Fn(u64) -> String) -> fmt::Result {
        let (state, verb) =
            if self.is_visible { ("visible to", "observes") } else { ("hidden from", "hides") };
        write!(f, "entity {} is {state} player {}: ", name(self.entity.0), name(self.player.0))?;
        match &self.reason {
            Reason::UnknownPlayer => write!(f, "the player was not registered in the latest tick"),
            Reason::UnknownEntity => write!(f, "the entity did not exist in the latest tick"),
            Reason::Rule(rule) => write!(f, "rule {rule:?} {verb} it"),
            Reason::RulePanicked(rule) => write!(f, "rule {rule:?} panicked"),
            Reason::InRange => write!(f, "in range"),
            Reason::Hysteresis => write!(f, "kept by hysteresis"),
            Reason::Revealed => write!(f, "revealed at any range"),
            Reason::OutOfRange => write!(f, "out of range"),
            Reason::Fallback => write!(f, "no rule has an opinion, and the fallback {verb} it"),
            Reason::WithParent(parent) => {
                write!(f, "its parent, entity {}, is visible", name(parent.0))
            }
            Reason::ParentHidden(parent) => {
                write!(f, "its parent, entity {}, is hidden", name(parent.0))
            }
            Reason::NoRoot => write!(f, "it does not reach a live root within {MAX_DEPTH} steps"),
            Reason::NotACandidate => write!(f, "the source does not yield it"),
            Reason::Capped => write!(f, "over the cap"),
            Reason::SeesAll => write!(f, "the player sees all"),
            Reason::Occluded(occluder) => write!(f, "{occluder} is in the way"),
            Reason::OutsideCone => write!(f, "outside the cone"),
            Reason::Sensed => write!(f, "sensed, whatever is in the way"),
            Reason::Spotted(spotter) => write!(f, "spotted by entity {}", name(spotter.0)),
            Reason::NotPure(suspects) => {
                let suspects = suspects.join(" or ");
                write!(f, "{suspects} is not pure: an answer has changed with no write")
            }
        }?;
        if self.was_just_cut {
            write!(f, ", since the cap cut it while hysteresis kept it")?;
        }
        match self.measure {
            Some(Measure { distance: f32::INFINITY, .. }) => {
                write!(f, " (no viewpoint measures it")?
            }
            Some(Measure { distance, range }) => write!(f, " (distance {distance}, range {range}")?,
            None => return Ok(()),
        }
        match self.rank {
            Some(Rank { number, cap: usize::MAX }) => write!(f, "; rank {number})"),
            Some(Rank { number, cap }) => write!(f, "; rank {number}, cap {cap})"),
            None => write!(f, ")"),
        }
    }
}

//! The table's rules as a sweep needs them: grouped by the two kinds that they run between.

use super::actor::{Contact, Reach};

/// What a sweep, or the search for a press's target, knows of a kind that its rules name.
#[derive(Clone, Copy)]
pub(super) struct KindInfo {
    /// Counting from 0, in the order in which rules first named them.
    pub number: usize,
    /// Whether any of its rules is swept, so that its actors' paths matter.
    pub is_swept: bool,
}

#[derive(Clone, Copy)]
pub(super) struct RuleRef {
    /// Its place in the table.
    pub number: u32,
    pub contact: Contact,
}

/// The rules from one kind to another that fire in a sweep.
#[derive(Default)]
pub(super) struct KindPair {
    pub from: usize,
    pub to: usize,
    /// Those with a limited reach.
    pub near: Vec<RuleRef>,
    pub any_range: Vec<RuleRef>,
}

impl KindPair {
    pub fn add(&mut self, rule: RuleRef) {
        if rule.contact.reach == Reach::Any {
            self.any_range.push(rule);
        } else {
            self.near.push(rule);
        }
    }

    /// The longest limited reach, between two actors whose radii add up to `radii`.
    pub fn longest_reach(&self, radii: f32) -> f32 {
        self.near.iter().filter_map(|rule| rule.contact.reach(radii)).fold(0.0, f32::max)
    }
}

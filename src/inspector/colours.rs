//! Gives each kind a colour of its own. The server decides, so that every page agrees.

use crate::collections::HashMap;

/// The first colours of the page's palette. A kind that names one gets it, if no other kind has.
const NAMED: [&str; 4] = ["blue", "red", "green", "yellow"];
/// Kinds may be made without end, as from players' names, so any beyond these share grey.
const MOST_KINDS: usize = 1000;

#[derive(Default)]
pub(super) struct Colours {
    by_kind: HashMap<String, usize>,
    is_named_taken: [bool; NAMED.len()],
    unnamed_count: usize,
}

impl Colours {
    /// A number in the page's palette, which the kind keeps. `None` is grey.
    pub fn of(&mut self, kind: &str) -> Option<usize> {
        if let Some(&colour) = self.by_kind.get(kind) {
            return Some(colour);
        }
        if self.by_kind.len() == MOST_KINDS {
            return None;
        }
        let colour = self.take_named(kind).unwrap_or_else(|| {
            self.unnamed_count += 1;
            NAMED.len() + self.unnamed_count - 1
        });
        self.by_kind.insert(kind.to_owned(), colour);
        Some(colour)
    }

    fn take_named(&mut self, kind: &str) -> Option<usize> {
        let mut words = kind.split(|letter: char| !letter.is_alphabetic());
        let colour =
            words.find_map(|word| NAMED.iter().position(|name| word.eq_ignore_ascii_case(name)))?;
        let was_taken = std::mem::replace(&mut self.is_named_taken[colour], true);
        (!was_taken).then_some(colour)
    }
}

//! The actors that a sweep runs over, however they are stored.

use super::actor::Actor;
use super::edit::Meeting;
use crate::cache::prefetch_at;
use crate::id::EntityId;

pub(super) trait ActorStore<A> {
    /// Its indexes are `0..len`.
    fn len(&self) -> usize;

    /// The index at which a second list begins. Rules then run only from the first list to it.
    fn second_list(&self) -> Option<usize> {
        None
    }

    /// `None` if it is dead or there is none.
    fn living(&self, index: usize) -> Option<&A>;

    /// Starts loading an actor whose turn is near.
    fn prefetch(&self, index: usize);

    /// Lends two different living actors to an effect.
    fn meet(
        &mut self,
        from: usize,
        to: usize,
        effect: impl FnOnce(&mut A, &mut A, &mut Meeting<A>),
    );

    /// Names an actor in a message.
    fn describe(&self, index: usize) -> String;
}

/// One slice, or one against another.
pub(super) struct Slices<'a, A> {
    first: &'a mut [A],
    second: Option<&'a mut [A]>,
    pub meeting: Meeting<A>,
}

impl<'a, A> Slices<'a, A> {
    pub fn new(first: &'a mut [A], second: Option<&'a mut [A]>) -> Self {
        Self { first, second, meeting: Meeting::new() }
    }
}

impl<A: Actor> ActorStore<A> for Slices<'_, A> {
    fn len(&self) -> usize {
        self.first.len() + self.second.as_ref().map_or(0, |second| second.len())
    }

    fn second_list(&self) -> Option<usize> {
        self.second.as_ref().map(|_| self.first.len())
    }

    #[inline]
    fn living(&self, index: usize) -> Option<&A> {
        let actor = match index.checked_sub(self.first.len()) {
            None => self.first.get(index),
            Some(index) => self.second.as_ref()?.get(index),
        };
        actor.filter(|actor| actor.alive())
    }

    #[inline]
    fn prefetch(&self, index: usize) {
        match &self.second {
            Some(second) => prefetch_at(second, index.wrapping_sub(self.first.len())),
            None => prefetch_at(self.first, index),
        }
    }

    #[inline]
    fn meet(
        &mut self,
        from: usize,
        to: usize,
        effect: impl FnOnce(&mut A, &mut A, &mut Meeting<A>),
    ) {
        let to = to - self.second_list().unwrap_or(0);
        let [a, b] = match &mut self.second {
            Some(second) => [&mut self.first[from], &mut second[to]],
            None => self.first.get_disjoint_mut([from, to]).expect("they are two actors"),
        };
        self.meeting.ids = (EntityId(from as u64), EntityId(to as u64));
        effect(a, b, &mut self.meeting);
    }

    fn describe(&self, index: usize) -> String {
        match index.checked_sub(self.first.len()) {
            Some(index) => format!("actor {index} of the second list"),
            None => format!("actor {index}"),
        }
    }
}

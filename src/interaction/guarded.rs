//! Keeps a panic in an actor's `Drop` from escaping its list.

use std::ops::{Deref, DerefMut};

use crate::contain::PanicLog;
use crate::sync::Arc;

/// Drops an actor, or a value that may hold one, and logs its panic.
///
/// Each needs a call of its own: a second panic while the first unwinds would abort the process.
#[inline]
pub(super) fn drop_contained<V>(value: V, panics: &PanicLog) {
    panics.contain("an actor's Drop", || drop(value));
}

/// A value that is dropped through [`drop_contained`], on any thread and during any unwinding.
pub(super) struct Guarded<V> {
    /// `None` only once it has been taken.
    value: Option<V>,
    panics: Arc<PanicLog>,
}

impl<V> Guarded<V> {
    pub fn new(value: V, panics: &Arc<PanicLog>) -> Self {
        Self { value: Some(value), panics: panics.clone() }
    }

    pub fn into_inner(mut self) -> V {
        self.value.take().expect("it is taken only once")
    }
}

impl<V> Deref for Guarded<V> {
    type Target = V;

    fn deref(&self) -> &V {
        self.value.as_ref().expect("it has not been taken")
    }
}

impl<V> DerefMut for Guarded<V> {
    fn deref_mut(&mut self) -> &mut V {
        self.value.as_mut().expect("it has not been taken")
    }
}

impl<V> Drop for Guarded<V> {
    fn drop(&mut self) {
        drop_contained(self.value.take(), &self.panics);
    }
}

//! Stands in for arc-swap. A load follows the store that it reads, and nothing follows a load.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::step::{Point, Unseen};

pub(crate) struct ArcSwap<T> {
    point: Point,
    value: Unseen<Arc<T>>,
}

impl<T> ArcSwap<T> {
    pub fn new(value: Arc<T>) -> Self {
        Self { point: Point::default(), value: Unseen::new(value) }
    }

    pub fn load(&self) -> Arc<T> {
        self.point.step(Ordering::Acquire);
        self.value.borrow().clone()
    }

    pub fn load_full(&self) -> Arc<T> {
        self.load()
    }

    pub fn swap(&self, value: Arc<T>) -> Arc<T> {
        self.point.step(Ordering::AcqRel);
        std::mem::replace(&mut self.value.borrow(), value)
    }

    pub fn store(&self, value: Arc<T>) {
        self.swap(value);
    }
}

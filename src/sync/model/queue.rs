//! Stands in for crossbeam's unbounded queue. A pop follows the push of its own value, and no
//! other.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;

use super::step::{Parcel, Point, Unseen};

pub(crate) struct SegQueue<T> {
    point: Point,
    parcels: Unseen<VecDeque<Parcel<T>>>,
}

impl<T> SegQueue<T> {
    pub fn new() -> Self {
        Self { point: Point::default(), parcels: Unseen::default() }
    }

    pub fn push(&self, value: T) {
        let parcel = Parcel::seal(value);
        self.point.step(Ordering::Relaxed);
        self.parcels.borrow().push_back(parcel);
    }

    pub fn pop(&self) -> Option<T> {
        self.point.step(Ordering::Relaxed);
        let parcel = self.parcels.borrow().pop_front();
        parcel.map(Parcel::open)
    }

    pub fn len(&self) -> usize {
        self.point.step(Ordering::Relaxed);
        self.parcels.borrow().len()
    }
}

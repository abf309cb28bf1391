//! All of an entity but its position. A move leaves it alone, so every tick can share it.

use std::borrow::Cow;

use super::{Attributes, DEFAULT_ATTRIBUTES};
use crate::contain::Contained;
use crate::model::Parts;
use crate::sync::Arc;

/// It is always behind an `Arc`, and is copied on write: a change never shows to its other holders.
///
/// The payload is first, so that reading a small one is one cache miss.
#[repr(C)]
pub(crate) struct EntityData<T> {
    payload: Payload<T>,
    kind: Cow<'static, str>,
    /// `None` stands for the defaults, which most entities have.
    attributes: Option<Arc<Attributes>>,
}

enum Payload<T> {
    /// With the parts in which it differs from the payload of the tick before it was written.
    Owned(Contained<T>, Parts),
    /// That other data owns it. This lets a copy be made although `T` is not `Clone`, at the price
    /// of unused room for one.
    Borrowed(Arc<EntityData<T>>),
}

impl<T> EntityData<T> {
    /// Data with no kind and the default attributes, in which every part counts as changed.
    pub fn new(payload: T) -> Arc<Self> {
        Self::with_changed_parts(payload, Parts::ALL)
    }

    pub fn with_changed_parts(payload: T, changed: Parts) -> Arc<Self> {
        let payload = Payload::Owned(Contained::new(payload), changed);
        Arc::new(Self { payload, kind: Cow::Borrowed(""), attributes: None })
    }

    #[inline]
    pub fn payload(&self) -> &T {
        self.owned_payload().0
    }

    /// It holds only for the entity and the tick that the payload was first written to.
    pub fn changed_parts(&self) -> Parts {
        *self.owned_payload().1
    }

    /// For data that nobody else holds yet.
    pub fn add_changed_parts(this: &mut Arc<Self>, parts: Parts) {
        let Some(Self { payload: Payload::Owned(_, changed), .. }) = Arc::get_mut(this) else {
            unreachable!("new data has one holder, and owns its payload");
        };
        *changed = changed.union(parts);
    }

    /// Whether the two have the very same payload, and not just equal ones.
    pub fn shares_payload_with(&self, other: &Self) -> bool {
        // A payload may have no size, and so no address of its own.
        std::ptr::eq(self.owned_payload().1, other.owned_payload().1)
    }

    #[inline]
    fn owned_payload(&self) -> (&T, &Parts) {
        let mut data = self;
        loop {
            match &data.payload {
                Payload::Owned(payload, changed) => return (payload, changed),
                Payload::Borrowed(owner) => data = owner,
            }
        }
    }

    #[inline]
    pub fn kind(&self) -> &str {
        &self.kind
    }

    #[inline]
    pub fn attributes(&self) -> &Attributes {
        self.own_attributes().unwrap_or(&DEFAULT_ATTRIBUTES)
    }

    /// `None` if none was ever set.
    #[inline]
    pub fn own_attributes(&self) -> Option<&Attributes> {
        self.attributes.as_deref()
    }

    pub fn set_kind(this: &mut Arc<Self>, kind: Cow<'static, str>) {
        Self::make_mut(this).kind = kind;
    }

    /// With `None` it has the defaults.
    #[cfg(feature = "cluster")]
    pub fn set_attributes(this: &mut Arc<Self>, attributes: Option<Attributes>) {
        Self::make_mut(this).attributes = attributes.map(Arc::new);
    }

    pub fn attributes_mut(this: &mut Arc<Self>) -> &mut Attributes {
        let attributes = &mut Self::make_mut(this).attributes;
        Arc::make_mut(attributes.get_or_insert_with(|| Arc::new(DEFAULT_ATTRIBUTES.clone())))
    }

    /// Clones the payload first, unless `this` is its only holder.
    pub fn payload_mut(this: &mut Arc<Self>) -> &mut T
    where
        T: Clone,
    {
        let is_only_holder =
            matches!(Arc::get_mut(this), Some(Self { payload: Payload::Owned(..), .. }));
        if !is_only_holder {
            let mut copy = Self::new(this.payload().clone());
            Self::swap_payload(this, &mut copy);
        }
        match Arc::get_mut(this) {
            Some(Self { payload: Payload::Owned(payload, _), .. }) => payload,
            _ => unreachable!("it owns its payload now"),
        }
    }

    /// Gives `this` the payload of `other`, and keeps its kind and attributes. The old data is left
    /// in `other`, so that the caller can drop it outside any lock.
    pub fn swap_payload(this: &mut Arc<Self>, other: &mut Arc<Self>) {
        let replacement = Self::make_mut(other);
        replacement.kind = this.kind.clone();
        replacement.attributes = this.attributes.clone();
        std::mem::swap(this, other);
    }

    /// As `Arc::make_mut`, except that a copy borrows the payload instead of cloning it.
    fn make_mut(this: &mut Arc<Self>) -> &mut Self {
        if Arc::get_mut(this).is_none() {
            let owner = match &this.payload {
                Payload::Owned(..) => this.clone(),
                Payload::Borrowed(owner) => owner.clone(),
            };
            *this = Arc::new(Self {
                payload: Payload::Borrowed(owner),
                kind: this.kind.clone(),
                attributes: this.attributes.clone(),
            });
        }
        Arc::get_mut(this).expect("it has one owner now")
    }
}

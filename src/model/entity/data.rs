//! All of an entity but its position. A move leaves it alone, so every tick can share it.

use std::borrow::Cow;

use super::{Attributes, DEFAULT_ATTRIBUTES};
use crate::contain::Contained;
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
    Owned(Contained<T>),
    /// That other data owns it. This lets a copy be made although `T` is not `Clone`, at the price
    /// of unused room for one.
    Borrowed(Arc<EntityData<T>>),
}

impl<T> EntityData<T> {
    /// Data with no kind and the default attributes.
    pub fn new(payload: T) -> Arc<Self> {
        let payload = Payload::Owned(Contained::new(payload));
        Arc::new(Self { payload, kind: Cow::Borrowed(""), attributes: None })
    }

    #[inline]
    pub fn payload(&self) -> &T {
        let mut data = self;
        loop {
            match &data.payload {
                Payload::Owned(payload) => return payload,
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
            matches!(Arc::get_mut(this), Some(Self { payload: Payload::Owned(_), .. }));
        if !is_only_holder {
            let mut copy = Self::new(this.payload().clone());
            Self::swap_payload(this, &mut copy);
        }
        match Arc::get_mut(this) {
            Some(Self { payload: Payload::Owned(payload), .. }) => payload,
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
                Payload::Owned(_) => this.clone(),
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

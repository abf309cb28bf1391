//! All of an entity but its position. A move leaves it alone, so every tick can share it.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::contain::Contained;
use crate::id::{EntityId, GroupId, PlayerId, SceneId};
use crate::sync::Arc;

/// The payload is first, so that reading a small one is one cache miss.
#[repr(C)]
pub(crate) struct Body<T> {
    data: Data<T>,
    pub label: Label,
}

enum Data<T> {
    Own(Contained<T>),
    /// That body owns it. This lets a shared body be relabelled although `T` is not `Clone`, at
    /// the price of unused room for one.
    Borrowed(Arc<Body<T>>),
}

#[derive(Clone, Default)]
pub(crate) struct Label {
    pub kind: Cow<'static, str>,
    /// `None` stands for the default, which most entities have.
    pub traits: Option<Arc<Traits>>,
}

/// What the interest chain reads of an entity.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Traits {
    pub scene: Option<SceneId>,
    pub parent: Option<EntityId>,
    pub owner: Option<PlayerId>,
    pub owner_only: bool,
    pub always_visible: bool,
    /// Sorted.
    pub only_for: Option<SmallVec<[GroupId; 2]>>,
    /// Sorted.
    pub revealed_to: Vec<GroupId>,
    pub range: Option<f32>,
    pub boost: f32,
}

pub(super) static NO_TRAITS: Traits = Traits {
    scene: None,
    parent: None,
    owner: None,
    owner_only: false,
    always_visible: false,
    only_for: None,
    revealed_to: Vec::new(),
    range: None,
    boost: 0.0,
};

impl<T> Body<T> {
    /// A body with no label.
    pub fn new(data: T) -> Arc<Self> {
        Arc::new(Self { data: Data::Own(Contained::new(data)), label: Label::default() })
    }

    #[inline]
    pub fn data(&self) -> &T {
        let mut body = self;
        loop {
            match &body.data {
                Data::Own(data) => return data,
                Data::Borrowed(owner) => body = owner,
            }
        }
    }

    #[inline]
    pub fn traits(&self) -> &Traits {
        self.label.traits.as_deref().unwrap_or(&NO_TRAITS)
    }

    /// Leaves others who share the body as they were, like the next two.
    pub fn label_mut(this: &mut Arc<Self>) -> &mut Label {
        if Arc::get_mut(this).is_none() {
            let owner = if let Data::Borrowed(owner) = &this.data { owner } else { &*this };
            *this =
                Arc::new(Self { data: Data::Borrowed(owner.clone()), label: this.label.clone() });
        }
        &mut Arc::get_mut(this).expect("it has one owner now").label
    }

    pub fn data_mut(this: &mut Arc<Self>) -> &mut T
    where
        T: Clone,
    {
        if !matches!(Arc::get_mut(this), Some(Self { data: Data::Own(_), .. })) {
            Self::swap_data(this, &mut Self::new(this.data().clone()));
        }
        match Arc::get_mut(this) {
            Some(Self { data: Data::Own(data), .. }) => data,
            _ => unreachable!("it owns its payload now"),
        }
    }

    /// Gives `this` the payload of the new body `other`, and leaves the old body there, so that the
    /// caller can drop it outside any lock.
    pub fn swap_data(this: &mut Arc<Self>, other: &mut Arc<Self>) {
        *Self::label_mut(other) = this.label.clone();
        std::mem::swap(this, other);
    }
}

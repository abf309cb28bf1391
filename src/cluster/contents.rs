//! Turns entities into what a message has, and back.
//!
//! All of a message is decoded and checked before any of it is applied, so one that is refused
//! changes nothing.

use super::options::Codec;
use super::wire::{Description, EntityChanges, Identity, Notice, Offer, WholeEntity};
use crate::geometry::Position;
use crate::id::EntityId;
use crate::model::{Attributes, Entity, EntityData};
use crate::sync::Arc;

/// One entity as a node has it at some tick.
pub(super) struct EntityState<T> {
    pub entity: Entity<T>,
    pub identity: Identity,
    /// See [`WholeEntity::revision`].
    pub revision: u64,
}

impl<T> EntityState<T> {
    pub fn description(&self) -> Description {
        Description {
            identity: self.identity,
            kind: self.entity.kind().into(),
            attributes: self.entity.data.own_attributes().cloned().map(Box::new),
        }
    }

    pub fn describe(&mut self, Description { identity, kind, attributes }: Description) {
        self.identity = identity;
        EntityData::set_kind(&mut self.entity.data, kind.into());
        EntityData::set_attributes(&mut self.entity.data, attributes.map(|boxed| *boxed));
    }

    /// `None` if the codec refuses its payload.
    pub fn encode(&self, id: EntityId, codec: &Codec<T>) -> Option<WholeEntity> {
        Some(WholeEntity {
            id,
            position: self.entity.position,
            revision: self.revision,
            description: self.description(),
            payload: codec.encode(self.entity.data())?,
        })
    }

    fn decode(whole: WholeEntity, codec: &Codec<T>) -> Option<(EntityId, Self)> {
        let WholeEntity { id, position, revision, description, payload } = whole;
        if !position.is_valid() || !is_valid(id, &description) {
            return None;
        }
        let entity = Entity::new(position, codec.decode(&payload)?);
        let mut state = Self { entity, identity: description.identity, revision };
        state.describe(description);
        Some((id, state))
    }
}

fn is_valid(id: EntityId, description: &Description) -> bool {
    let Some(attributes) = &description.attributes else { return true };
    let Attributes { only_for, revealed_to, private_parts, .. } = &**attributes;
    attributes.validate(id).is_ok()
        && is_sorted_set(only_for.as_deref().unwrap_or_default())
        && is_sorted_set(revealed_to)
        && is_sorted_set(private_parts)
}

fn is_sorted_set<V: Ord>(list: &[V]) -> bool {
    list.is_sorted_by(|a, b| a < b)
}

/// What a message says of its sender's entities. The lists are those of [`EntityChanges`].
pub(super) struct Updates<T> {
    pub added: Vec<(EntityId, EntityState<T>)>,
    pub descriptions: Vec<(EntityId, Description)>,
    /// Only the payload of each is used, with its changed parts.
    pub payloads: Vec<(EntityId, Arc<EntityData<T>>)>,
    pub moves: Vec<(EntityId, Position)>,
    pub gone: Vec<EntityId>,
}

/// An [`Offer`], decoded.
pub(super) struct Inheritance<T> {
    pub made_at: u64,
    /// The root first. Each has whether it is attached to its parent.
    pub members: Vec<(EntityId, EntityState<T>, bool)>,
    pub cargo: Vec<u8>,
}

pub(super) struct Contents<T> {
    pub updates: Updates<T>,
    pub notices: Vec<Notice>,
    pub inheritances: Vec<Inheritance<T>>,
}

impl<T> Contents<T> {
    /// `None` if any of it is malformed.
    pub fn decode(changes: EntityChanges, codec: &Codec<T>) -> Option<Self> {
        let EntityChanges { added, descriptions, payloads, moves, gone, notices, offers } = changes;
        let are_valid = descriptions.iter().all(|(id, description)| is_valid(*id, description))
            && moves.iter().all(|(_, position)| position.is_valid());
        if !are_valid {
            return None;
        }
        let added = added.into_iter().map(|whole| EntityState::decode(whole, codec));
        let payloads = payloads.into_iter().map(|(id, parts, bytes)| {
            Some((id, EntityData::with_changed_parts(codec.decode(&bytes)?, parts)))
        });
        let inheritances = offers.into_iter().map(|offer| Inheritance::decode(offer, codec));
        let updates = Updates {
            added: added.collect::<Option<_>>()?,
            descriptions,
            payloads: payloads.collect::<Option<_>>()?,
            moves,
            gone,
        };
        Some(Self { updates, notices, inheritances: inheritances.collect::<Option<_>>()? })
    }
}

impl<T> Inheritance<T> {
    fn decode(offer: Offer, codec: &Codec<T>) -> Option<Self> {
        if offer.members.is_empty() {
            return None;
        }
        let mut members = Vec::new();
        for (whole, is_attached) in offer.members {
            let (id, state) = EntityState::decode(whole, codec)?;
            members.push((id, state, is_attached));
        }
        Some(Self { made_at: offer.made_at, members, cargo: offer.cargo.into() })
    }
}

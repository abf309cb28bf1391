//! When each side of an entity last changed, so that a reader can ask what changed since any tick.
//!
//! A placement's version tells only that something did. Most changes are moves, so a move writes
//! nothing here: a version that is not the tick of the last *rewrite* is that of a move.

use crate::index::{Slot, SlotSet};
use crate::model::{MOST_PARTS, Parts};
use crate::sync::Arc;

/// The low half of a tick number. It wraps, so stamps are never compared for order.
pub(crate) type TickStamp = u32;

/// Consecutive ticks.
#[derive(Clone, Copy)]
pub(crate) struct Ticks {
    first: TickStamp,
    len: u32,
}

impl Ticks {
    /// From the one after `then`, up to and including `now`.
    pub fn between(then: u64, now: u64) -> Self {
        let len = u32::try_from(now.saturating_sub(then)).unwrap_or(u32::MAX);
        Self { first: (then + 1) as TickStamp, len }
    }

    pub(super) fn only(tick: TickStamp) -> Self {
        Self { first: tick, len: 1 }
    }

    /// It also holds for a stamp from a multiple of 2³² ticks before, which costs a needless update.
    #[inline]
    pub fn contains(self, stamp: TickStamp) -> bool {
        stamp.wrapping_sub(self.first) < self.len
    }
}

/// What changed in one entity.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct EntityChange {
    pub has_moved: bool,
    /// It or its root was written in any way but a move or a change of some parts.
    pub is_described: bool,
    pub parts: Parts,
}

impl EntityChange {
    pub const MOVE: Self = Self { has_moved: true, is_described: false, parts: Parts::NONE };
}

/// The stamps that an earlier entity left in a slot do no harm, since they are all older than the
/// tick that added this one.
#[derive(Clone, Default)]
struct History {
    /// The last change that was more than a move.
    rewritten: TickStamp,
    /// The last move up to then.
    moved: TickStamp,
    described: TickStamp,
    /// The last change of all parts.
    payload: TickStamp,
    /// The last change of each part, if any has changed since.
    parts: Option<Arc<[TickStamp; MOST_PARTS]>>,
}

/// A column of the entity table. It is empty until a live entity is rewritten, and may be shorter
/// than the others.
#[derive(Clone, Default)]
pub(crate) struct Histories {
    rows: Vec<History>,
    /// Of any entity.
    last_rewrite: TickStamp,
}

impl Histories {
    /// What changed in `ticks`, which must include the entity's `version` and end with this table's
    /// tick.
    #[inline]
    pub fn change_in(&self, ticks: Ticks, slot: Slot, version: TickStamp) -> EntityChange {
        debug_assert!(ticks.contains(version));
        if ticks.contains(self.last_rewrite)
            && let Some(history) = self.rows.get(slot.index())
            && ticks.contains(history.rewritten)
        {
            return history.change_in(ticks, version);
        }
        EntityChange::MOVE
    }

    /// Only a move that may follow a rewrite in the same tick needs this.
    #[inline]
    pub(super) fn note_move(&mut self, slot: Slot, now: TickStamp) {
        if self.last_rewrite == now
            && let Some(history) = self.rows.get_mut(slot.index())
            && history.rewritten == now
        {
            history.moved = now;
        }
    }

    /// `version` is the one that the entity had until now.
    pub(super) fn note_rewrite(
        &mut self,
        slot: Slot,
        version: TickStamp,
        change: EntityChange,
        now: TickStamp,
    ) {
        if slot.index() >= self.rows.len() {
            self.rows.resize(slot.index() + 1, History::default());
        }
        self.last_rewrite = now;
        self.rows[slot].add(version, change, now);
    }

    pub(super) fn copy_rows(&mut self, newer: &Self, rows: &SlotSet) {
        if newer.rows.is_empty() || self.last_rewrite == newer.last_rewrite {
            return;
        }
        self.last_rewrite = newer.last_rewrite;
        self.rows.resize(newer.rows.len(), History::default());
        for slot in rows.iter().take_while(|slot| slot.index() < newer.rows.len()) {
            self.rows[slot].clone_from(&newer.rows[slot]);
        }
    }

    /// `moves` gives each live entity's old slot and its new one.
    pub(super) fn renumbered(&self, moves: impl Iterator<Item = (Slot, Slot)>) -> Self {
        let mut rows = Vec::new();
        for (old, new) in moves {
            let Some(history) = self.rows.get(old.index()) else { continue };
            rows.resize(rows.len().max(new.index() + 1), History::default());
            rows[new] = history.clone();
        }
        Self { rows, last_rewrite: self.last_rewrite }
    }
}

impl History {
    fn change_in(&self, ticks: Ticks, version: TickStamp) -> EntityChange {
        let mut parts = Parts::NONE;
        if ticks.contains(self.payload) {
            parts = Parts::ALL;
        } else if let Some(stamps) = &self.parts {
            for (part, &stamp) in Parts::ALL.iter().zip(stamps.iter()) {
                if ticks.contains(stamp) {
                    parts.insert(part);
                }
            }
        }
        EntityChange {
            has_moved: version != self.rewritten || ticks.contains(self.moved),
            is_described: ticks.contains(self.described),
            parts,
        }
    }

    fn add(&mut self, version: TickStamp, change: EntityChange, now: TickStamp) {
        if change.has_moved {
            self.moved = now;
        } else if version != self.rewritten {
            self.moved = version;
        }
        self.rewritten = now;
        if change.is_described {
            self.described = now;
        }
        if change.parts == Parts::ALL {
            self.payload = now;
            self.parts = None;
        } else if !change.parts.is_empty() {
            let stamps = self.parts.get_or_insert_with(|| Arc::new([self.payload; MOST_PARTS]));
            let stamps = Arc::make_mut(stamps);
            for part in change.parts.iter() {
                stamps[usize::from(part.0)] = now;
            }
        }
    }
}

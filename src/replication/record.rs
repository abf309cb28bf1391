//! What one client has, and may have, of one entity.
//!
//! A field is *changed* if no packet has carried its latest value, and *in flight* from when one
//! has. A flight ends when it is acknowledged, or when a later value is sent. One that is *lost* is
//! kept too, since its acknowledgement may only be late.

use smallvec::SmallVec;

use super::acks::{Acks, Carriers, PacketStamp};
use super::fields::Fields;
use crate::model::Parts;
use crate::view::Lacking;
use crate::world::{EntityChange, TickStamp};

/// How far an enter, or the link to a parent, has got.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Progress {
    #[default]
    Unsent,
    /// The client may have it.
    Sent,
    Arrived,
}

/// Fields whose values were last sent together.
#[derive(Clone, Copy)]
struct Flight {
    fields: Fields,
    carriers: Carriers,
}

/// What the packet in hand has of an entity.
#[derive(Clone, Copy, Default)]
pub(super) struct Chosen {
    pub enter: bool,
    pub attachment: bool,
    pub update: bool,
}

/// It fills one cache line. Across two, a packet would wait for twice as many misses.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Record {
    changed: Fields,
    /// Each is in a flight.
    lost: Fields,
    /// No field is in two.
    flights: SmallVec<[Flight; 1]>,
    /// No other part is changed, lost or in flight.
    readable: Parts,
    /// The packets for which it has been owed, the one in hand included.
    pub waited: u32,
    /// When it was last sent, for the rate.
    pub sent_at: TickStamp,
    pub enter: Progress,
    /// Of the link to the parent that it has now. A root's stays unsent.
    pub link: Progress,
    /// Whether the player owns or follows it.
    pub is_own: bool,
    pub chosen: Chosen,
}

const _: () = assert!(size_of::<Record>() == 64);

/// What changes in the world do to a record.
impl Record {
    /// Starts again, for an entity that has entered the view.
    pub fn begin(&mut self, has_parent: bool) {
        let mut flights = std::mem::take(&mut self.flights);
        flights.clear();
        let changed = Fields::PRESENCE | Fields::POSITION | Fields::NEWS;
        *self = Self { changed, flights, ..Self::default() };
        self.remount(has_parent);
    }

    #[inline]
    pub fn add_change(&mut self, change: EntityChange) {
        let mut fields = Fields::of_parts(change.parts.intersection(self.readable));
        if change.has_moved {
            fields |= Fields::POSITION;
        }
        if change.is_described || !fields.is_empty() {
            self.changed |= fields | Fields::NEWS;
        }
    }

    pub fn set_readable(&mut self, readable: Parts) {
        let old = std::mem::replace(&mut self.readable, readable);
        if old != readable {
            self.forget(Fields::of_parts(old.without(readable)));
            self.changed |= Fields::of_parts(readable.without(old)) | Fields::NEWS;
        }
    }

    /// For an entity whose old link, if the client may have that, is being detached.
    pub fn remount(&mut self, has_parent: bool) {
        self.link = Progress::Unsent;
        self.forget(Fields::PARENT);
        if has_parent {
            self.changed |= Fields::PARENT;
        }
    }

    /// Stops tracking these fields.
    fn forget(&mut self, fields: Fields) {
        self.changed -= fields;
        self.lost -= fields;
        self.flights.retain(|flight| {
            flight.fields -= fields;
            !flight.fields.is_empty()
        });
    }
}

/// What the client lacks.
impl Record {
    /// The fields that are still to be sent, or sent again.
    #[inline]
    pub fn to_send(&self) -> Fields {
        self.changed | self.lost
    }

    #[inline]
    pub fn has_lost(&self, fields: Fields) -> bool {
        self.lost.has(fields)
    }

    #[inline]
    pub fn has_flights(&self) -> bool {
        !self.flights.is_empty()
    }

    /// Whether it is sure to hold the entity once it has applied the packet in hand.
    #[inline]
    pub fn is_present(&self) -> bool {
        self.enter == Progress::Arrived || self.chosen.enter
    }

    /// Whether it is also sure then to have the entity on its parent, if there is one.
    #[inline]
    pub fn is_in_place(&self) -> bool {
        let has_link = self.link != Progress::Sent && !self.changed.has(Fields::PARENT);
        self.enter == Progress::Arrived && has_link || self.chosen.enter || self.chosen.attachment
    }

    #[inline]
    pub fn lacking_for_update(&self) -> Lacking {
        let fields = self.to_send();
        let position = fields.has(Fields::POSITION);
        Lacking { position, parts: fields.parts(), readable: self.readable }
    }

    /// A repeated enter may be the first that the client gets, so each has everything.
    pub fn lacking_for_enter(&self) -> Lacking {
        Lacking { position: true, parts: self.readable, readable: self.readable }
    }
}

/// What sending, and news of packets, do to a record.
impl Record {
    /// For an entry that the reliable channel takes. `carried` are the fields that such an entry
    /// can carry.
    pub fn count_as_arrived(&mut self, carried: Fields) {
        self.advance(self.to_send() & carried, Progress::Arrived);
        self.forget(carried);
    }

    /// For an entry that may be lost.
    #[inline(always)]
    pub fn count_as_sent(&mut self, carried: Fields, packet: PacketStamp, acks: Option<&Acks>) {
        let new = self.changed & carried;
        let resent = (self.lost & carried) - new;
        self.changed -= carried;
        self.lost -= carried;
        self.advance(new, Progress::Sent);
        match &mut self.flights[..] {
            // A move after a move is by far the most common.
            [only] if only.fields == new => only.carriers = Carriers::only(packet),
            _ => self.add_flight(new, resent, packet, acks),
        }
    }

    /// `resent` are the fields that go along with the `new`, with the values that they had before.
    fn add_flight(
        &mut self,
        new: Fields,
        resent: Fields,
        packet: PacketStamp,
        acks: Option<&Acks>,
    ) {
        self.forget(new);
        for at in 0..self.flights.len() {
            let Flight { fields, carriers } = self.flights[at];
            if !fields.has(resent) {
                continue;
            }
            let renewed = carriers.and(packet, acks);
            self.flights[at] = Flight { fields: fields & resent, carriers: renewed };
            let left_behind = fields - resent;
            if !left_behind.is_empty() {
                self.flights.push(Flight { fields: left_behind, carriers });
            }
        }
        if !new.is_empty() {
            self.flights.push(Flight { fields: new, carriers: Carriers::only(packet) });
        }
    }

    /// For one whose enter or update has gone in a packet of this tick.
    #[inline]
    pub fn end_wait(&mut self, tick: u64) {
        self.chosen = Chosen::default();
        self.waited = 0;
        self.sent_at = tick as TickStamp;
    }

    /// Ends the flights that have arrived.
    #[inline]
    pub fn read_acks(&mut self, acks: &Acks) {
        let mut at = 0;
        while let Some(&Flight { fields, carriers }) = self.flights.get(at) {
            if acks.has_arrived(carriers) {
                self.flights.swap_remove(at);
                self.lost -= fields;
                self.advance(fields, Progress::Arrived);
            } else {
                at += 1;
            }
        }
    }

    #[inline]
    pub fn find_losses(&mut self, is_lost: impl Fn(Carriers) -> bool) {
        for flight in &self.flights {
            if is_lost(flight.carriers) {
                self.lost |= flight.fields;
            }
        }
    }

    #[inline]
    fn advance(&mut self, fields: Fields, to: Progress) {
        if fields.has(Fields::PRESENCE) {
            self.enter = to;
        }
        if fields.has(Fields::PARENT) {
            self.link = to;
        }
    }
}

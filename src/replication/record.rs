//! What one client has been sent of one entity.

use super::packet::{PacketId, Sending};
use crate::world::TickStamp;

/// What the client has of an entity.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Holding {
    #[default]
    Nothing,
    /// The version that it entered with. An enter is never lost.
    Entered,
    /// The version of its last update, unless that is reported lost.
    Updated,
    /// Its last update was lost.
    Stale,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    /// Its place in the view that the packet in hand is made from.
    pub place: u32,
    /// The packets for which it has been owed, the one in hand included.
    pub waited: u32,
    pub holding: Holding,

    // What was last sent, when, and in which packet. These count unless it holds nothing.
    pub version: TickStamp,
    pub tick: TickStamp,
    /// The low half of the packet's id.
    packet: u32,
}

impl Record {
    #[inline]
    pub fn is_held(&self) -> bool {
        self.holding != Holding::Nothing
    }

    #[inline]
    pub fn count_as_sent(
        &mut self,
        sending: Sending,
        version: TickStamp,
        tick: TickStamp,
        packet: PacketId,
    ) {
        self.holding = match sending {
            Sending::Enter => Holding::Entered,
            Sending::Update => Holding::Updated,
        };
        self.waited = 0;
        self.version = version;
        self.tick = tick;
        self.packet = packet.0 as u32;
    }

    /// Undoes an update, if `packet` had the last one.
    pub fn lose_update(&mut self, packet: PacketId) {
        if self.holding == Holding::Updated && self.packet == packet.0 as u32 {
            self.holding = Holding::Stale;
        }
    }

    /// Undoes its enter, if that was in `packet`.
    pub fn lose_enter(&mut self, packet: PacketId) {
        if self.holding == Holding::Entered && self.packet == packet.0 as u32 {
            self.holding = Holding::Nothing;
        }
    }
}

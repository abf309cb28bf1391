//! Tells from acknowledgements, and from their absence, what has arrived and what is lost.

use smallvec::SmallVec;

use super::packet_id::PacketId;

/// So many acknowledgements may wait to be read. A client that sends more makes them be read early.
const MOST_UNREAD: usize = 64;

/// The low half of a packet's id. It wraps, so two are compared by their difference.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct PacketStamp(u32);

impl PacketStamp {
    #[inline]
    pub fn of(packet: PacketId) -> Self {
        Self(packet.0 as u32)
    }

    /// It is negative if this one is the earlier.
    #[inline]
    fn packets_since(self, other: Self) -> i32 {
        self.0.wrapping_sub(other.0) as i32
    }
}

/// Two of the packets that carried the very same thing. It has arrived if either is acknowledged.
///
/// Remembering them all would take memory without bound when acknowledgements stop. Remembering
/// only the last would never settle if a round trip is longer than the wait for a resend. So the
/// earlier one is kept until a later packet is acknowledged, however long that takes.
#[derive(Clone, Copy)]
pub(super) struct Carriers {
    earlier: PacketStamp,
    pub last: PacketStamp,
}

impl Carriers {
    #[inline]
    pub fn only(packet: PacketStamp) -> Self {
        Self { earlier: packet, last: packet }
    }

    /// For something that goes again in `packet`.
    pub fn and(self, packet: PacketStamp, acks: Option<&Acks>) -> Self {
        let is_still_awaited = acks.is_some_and(|acks| !acks.is_overtaken(self.earlier));
        let earlier = if is_still_awaited { self.earlier } else { self.last };
        Self { earlier, last: packet }
    }
}

/// What one client has acknowledged.
#[derive(Default)]
pub(super) struct Acks {
    newest: PacketId,
    /// Those that the records have yet to be checked against.
    unread: SmallVec<[PacketStamp; 4]>,
}

impl Acks {
    /// `latest` is the last packet that was made.
    pub fn add(&mut self, packet: PacketId, latest: PacketId) {
        // The stamp of a packet that is older than this could pass for a later one's.
        let oldest = latest.0.saturating_sub(i32::MAX as u64).max(1);
        let stamp = PacketStamp::of(packet);
        if (oldest..=latest.0).contains(&packet.0) && !self.unread.contains(&stamp) {
            self.newest = self.newest.max(packet);
            self.unread.push(stamp);
        }
    }

    pub fn is_full(&self) -> bool {
        self.unread.len() >= MOST_UNREAD
    }

    /// Call it once all that awaits an acknowledgement has been checked.
    pub fn mark_read(&mut self) {
        self.unread.clear();
    }

    #[inline]
    pub fn has_arrived(&self, Carriers { earlier, last }: Carriers) -> bool {
        self.unread.iter().any(|&packet| packet == earlier || packet == last)
    }

    /// For something that has not arrived, as the packet `now` is made.
    #[inline]
    pub fn is_lost(&self, carriers: Carriers, now: PacketStamp, resend_after: u32) -> bool {
        let waited = now.packets_since(carriers.last) as u32;
        waited >= resend_after || self.is_overtaken(carriers.last)
    }

    /// A client refuses a packet once it has applied a later one.
    #[inline]
    fn is_overtaken(&self, packet: PacketStamp) -> bool {
        PacketStamp::of(self.newest).packets_since(packet) > 0
    }
}

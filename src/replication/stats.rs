//! What one replicator has sent.

use super::contents::Contents;

/// Totals since a [`Replicator`](crate::Replicator) was made. A reset does not clear them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReplicatorStats {
    packets: u64,
    bytes: u64,
    resends: u64,
    deferrals: u64,
}

impl ReplicatorStats {
    /// The packets that were not empty.
    pub fn packets(&self) -> u64 {
        self.packets
    }

    /// Their [sizes](crate::Packet::size), which are in the unit of your `size_of`.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The entries that made up for one that was lost, or was taken to be.
    pub fn resends(&self) -> u64 {
        self.resends
    }

    /// Each packet's [`deferred`](crate::Packet::deferred), so an entry counts once for each packet
    /// that it waits.
    pub fn deferrals(&self) -> u64 {
        self.deferrals
    }

    #[inline]
    pub(super) fn add(&mut self, contents: &Contents, resends: usize) {
        self.packets += u64::from(contents.len() > 0);
        self.bytes = self.bytes.saturating_add(contents.size as u64);
        self.resends += resends as u64;
        self.deferrals += contents.deferred as u64;
    }
}

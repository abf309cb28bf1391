//! Sets of peers, by the small numbers that they have while this node knows them.

pub(super) const MOST_PEERS: usize = u128::BITS as usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct PeerIndex(u8);

impl PeerIndex {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct PeerSet(u128);

impl PeerSet {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, peer: PeerIndex) -> bool {
        self.0 & (1 << peer.0) != 0
    }

    pub fn set(&mut self, peer: PeerIndex, is_member: bool) {
        if is_member {
            self.0 |= 1 << peer.0;
        } else {
            self.0 &= !(1 << peer.0);
        }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// `None` if it has them all.
    pub fn first_missing(self) -> Option<PeerIndex> {
        Self(!self.0).iter().next()
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = PeerIndex> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            if bits == 0 {
                return None;
            }
            let lowest = PeerIndex(bits.trailing_zeros() as u8);
            bits &= bits - 1;
            Some(lowest)
        })
    }
}

/// One peer, wanting something for active players or for passive ones.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Wanter {
    pub peer: PeerIndex,
    pub is_active: bool,
}

/// A set of those.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Wanters {
    pub active: PeerSet,
    passive: PeerSet,
}

impl Wanters {
    #[inline]
    pub fn peers(self) -> PeerSet {
        self.active.union(self.passive)
    }

    pub fn set(&mut self, wanter: Wanter, is_member: bool) {
        let set = if wanter.is_active { &mut self.active } else { &mut self.passive };
        set.set(wanter.peer, is_member);
    }

    pub fn union(self, other: Self) -> Self {
        Self { active: self.active.union(other.active), passive: self.passive.union(other.passive) }
    }

    pub fn without(mut self, peer: PeerIndex) -> Self {
        self.active.set(peer, false);
        self.passive.set(peer, false);
        self
    }

    pub fn iter(self) -> impl Iterator<Item = Wanter> {
        let active = self.active.iter().map(|peer| Wanter { peer, is_active: true });
        active.chain(self.passive.iter().map(|peer| Wanter { peer, is_active: false }))
    }
}

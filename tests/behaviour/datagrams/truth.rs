//! What the model says of the view that a packet was made from.

use std::collections::BTreeMap;

use purview::*;

use crate::oracle::model::{Life, Model, Point, Sight, payload_bits};

#[derive(Clone, Copy)]
pub struct InView {
    life: Life,
    /// The number of the packet since which this life has been in every view. That names its stay.
    pub stay: u64,
    parent: Option<Life>,
    /// The same, of its time on this parent.
    pub ride: u64,
    pub at: Point,
    readable: u32,
    /// The bits of its payload that may be read.
    pub data: u32,
}

impl InView {
    pub fn parent(&self) -> Option<u64> {
        self.parent.map(|life| life.0)
    }
}

#[derive(Default)]
pub struct Truth {
    pub view: BTreeMap<u64, InView>,
    packet: u64,
}

impl Truth {
    /// The truth for the next packet.
    pub fn followed_by(&self, view: &[Sight], model: &Model) -> Self {
        let packet = self.packet + 1;
        let in_view = |&Sight { id, at, data, readable, .. }: &Sight| {
            let life = model.life(id);
            let parent = model.things[&id].parent.map(|parent| model.life(parent));
            let before = self.view.get(&id).filter(|before| before.life == life);
            let stay = before.map_or(packet, |before| before.stay);
            let on_same_parent = before.filter(|before| before.parent == parent);
            let ride = on_same_parent.map_or(packet, |before| before.ride);
            let data = data & payload_bits(readable);
            (id, InView { life, stay, parent, ride, at, readable, data })
        };
        Self { view: view.iter().map(in_view).collect(), packet }
    }

    /// Nothing is outside the view, and no part goes to someone who may not read it.
    pub fn check_entry(&self, entry: PacketEntry, seen: Option<Seen<'_, u32>>) {
        if let PacketEntry::Attach { child, parent } = entry {
            assert_eq!(self.view[&child.0].parent(), Some(parent.0));
        }
        let Some(seen) = seen else { return };
        let truth = self.view.get(&seen.id().0).expect("a packet holds only what is in view");
        assert_eq!(u64::from(seen.life()), truth.life.1);
        assert_eq!(seen.parent().map(|parent| parent.0), truth.parent());
        assert_eq!(seen.position().to_array(), truth.at);
        assert_eq!(seen.readable_parts().bits(), truth.readable);
        assert_eq!(seen.parts().bits() & !truth.readable, 0, "a private part of {seen:?} leaked");
    }
}

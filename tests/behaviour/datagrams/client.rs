//! A client that knows only what a `Replica` reports, and fails at anything out of place.

use std::collections::BTreeMap;
use std::rc::Rc;

use purview::*;

use super::rule::DocumentedRule;
use super::truth::Truth;
use crate::oracle::model::{Point, payload_bits};

/// What an encoder writes of an enter or an update. The parts are given as bits of the payload.
#[derive(Clone, Copy)]
pub struct State {
    at: Option<Point>,
    readable: u32,
    written: u32,
    data: u32,
}

impl State {
    pub fn encode(seen: Seen<'_, u32>) -> Self {
        let written = payload_bits(seen.parts().bits());
        Self {
            at: seen.has_moved().then(|| seen.position().to_array()),
            readable: payload_bits(seen.readable_parts().bits()),
            written,
            data: *seen.data() & written,
        }
    }
}

pub struct Datagram {
    pub id: PacketId,
    pub entries: Vec<(PacketEntry, Option<State>)>,
    /// It is only for checking against.
    pub truth: Rc<Truth>,
}

struct Held {
    stay: u64,
    /// Its id, and the ride.
    parent: Option<(u64, u64)>,
    at: Point,
    data: u32,
    /// The packet that its state is from.
    as_of: PacketId,
}

#[derive(Default)]
pub struct StrictClient {
    replica: Replica,
    rule: DocumentedRule,
    held: BTreeMap<u64, Held>,
}

impl StrictClient {
    /// Returns whether it applied the packet.
    pub fn receive(&mut self, datagram: &Datagram) -> bool {
        let mut news = Vec::new();
        let report = |entry, &state: &Option<State>| news.push((entry, state));
        let is_applied = self.replica.apply(datagram.id, &datagram.entries, report).unwrap();
        for &(entry, state) in &news {
            self.apply(entry, state, datagram);
        }
        let by_rule = self.rule.apply(datagram.id, datagram.entries.iter().map(|entry| entry.0));
        assert_eq!(by_rule, is_applied.then(|| news.iter().map(|entry| entry.0).collect()));
        is_applied
    }

    fn apply(&mut self, entry: PacketEntry, state: Option<State>, datagram: &Datagram) {
        let view = &datagram.truth.view;
        match entry {
            PacketEntry::Detach { child, parent } => {
                let held = self.held.get_mut(&child.0).expect("only the held are detached");
                let (old_parent, ride) = held.parent.take().expect("it was attached");
                assert_eq!(old_parent, parent.0);
                let is_over = view.get(&child.0).is_none_or(|now| now.ride != ride);
                assert!(is_over, "{entry:?} ends a ride that goes on");
            }
            PacketEntry::Exit { id, .. } => {
                let held = self.held.remove(&id.0).expect("an exit needs an enter");
                let is_over = view.get(&id.0).is_none_or(|now| now.stay != held.stay);
                assert!(is_over, "{entry:?} despawns what never left the view");
                let is_parent = |other: &Held| other.parent.is_some_and(|own| own.0 == id.0);
                assert!(!self.held.values().any(is_parent), "{entry:?} leaves a child behind");
            }
            PacketEntry::Enter { id, parent, .. } => {
                let State { at, readable, written, data } = state.unwrap();
                assert_eq!(written, readable, "an enter has all that may be read");
                let (stay, at) = (view[&id.0].stay, at.expect("an enter has a position"));
                let held = Held { stay, parent: None, at, data, as_of: datagram.id };
                assert!(self.held.insert(id.0, held).is_none(), "{entry:?} is a second enter");
                if let Some(parent) = parent {
                    self.apply(PacketEntry::Attach { child: id, parent }, None, datagram);
                }
            }
            PacketEntry::Attach { child, parent } => {
                let above = self.held.get(&parent.0).expect("a child came before its parent");
                assert_eq!(above.stay, view[&parent.0].stay, "{entry:?} has another life's parent");
                let mut line =
                    std::iter::successors(Some(parent.0), |id| Some(self.held[id].parent?.0));
                assert!(line.all(|id| id != child.0), "{entry:?} closes a loop");
                let held = self.held.get_mut(&child.0).expect("only the held are attached");
                assert!(held.parent.replace((parent.0, view[&child.0].ride)).is_none());
            }
            PacketEntry::Update { id } => {
                let held = self.held.get_mut(&id.0).expect("an update needs an enter");
                assert_eq!(held.stay, view[&id.0].stay, "{entry:?} is of another stay");
                assert_eq!(held.parent.map(|parent| parent.0), view[&id.0].parent());
                assert!(held.as_of < datagram.id, "{entry:?} is older than what is held");
                let State { at, readable, written, data } = state.unwrap();
                held.at = at.unwrap_or(held.at);
                held.data = held.data & readable & !written | data;
                held.as_of = datagram.id;
            }
            _ => panic!("{entry:?} is of no known kind"),
        }
    }

    pub fn assert_holds(&self, truth: &Truth) {
        assert_eq!(Vec::from_iter(self.held.keys()), Vec::from_iter(truth.view.keys()));
        truth.view.keys().for_each(|&id| self.assert_holds_entity(id, truth));
    }

    pub fn assert_holds_entity(&self, id: u64, truth: &Truth) {
        let (held, own) = (self.held.get(&id).expect("it is in view"), truth.view[&id]);
        assert_eq!(
            (held.stay, held.parent.map(|parent| parent.0), held.at, held.data),
            (own.stay, own.parent(), own.at, own.data),
            "the client has entity {id} wrong"
        );
    }
}

//! A client, without its socket: it is given each datagram, and asked for one in each frame.

use std::collections::BTreeMap;

use purview::{EntityId, PacketEntry, Replica};

use crate::wire::{Applied, PARTS, State, ToClient, ToServer};

/// What the client shows of one entity.
#[derive(Debug, Default, PartialEq)]
pub struct Object {
    pub position: [f32; 2],
    pub parent: Option<EntityId>,
    pub parts: [Option<u32>; PARTS.len()],
}

#[derive(Default)]
pub struct Client {
    nonce: u64,
    pub key: Option<u64>,
    /// `None` until a packet has come.
    pub avatar: Option<EntityId>,
    /// Where it wants its avatar to be.
    pub position: [f32; 2],
    inputs: u64,
    replica: Replica,
    applied: Applied,
    pub objects: BTreeMap<EntityId, Object>,
}

impl Client {
    pub fn new(nonce: u64) -> Self {
        Self { nonce, ..Self::default() }
    }

    pub fn next_message(&mut self) -> ToServer {
        let Some(key) = self.key else { return ToServer::Hello { nonce: self.nonce } };
        if self.avatar.is_none() {
            return ToServer::Join { nonce: self.nonce, key };
        }
        self.inputs += 1;
        ToServer::Input { key, number: self.inputs, position: self.position, applied: self.applied }
    }

    /// It ignores rubbish, and what was meant for an earlier client at its address.
    pub fn receive(&mut self, datagram: &[u8]) -> purview::Result<()> {
        match ToClient::decode(datagram) {
            Some(ToClient::Key { nonce, key }) if nonce == self.nonce => self.key = Some(key),
            Some(ToClient::Packet { key, avatar, id, entries }) if self.key == Some(key) => {
                self.avatar = Some(avatar);
                let show = |entry, state: &State| show(&mut self.objects, entry, state);
                if self.replica.apply(id, &entries, show)? {
                    self.applied.add(id);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The replica reports each thing once and in order, so this needs no care about the network.
fn show(objects: &mut BTreeMap<EntityId, Object>, entry: PacketEntry, state: &State) {
    const HELD: &str = "a replica reports nothing else of an entity before its enter";
    match entry {
        PacketEntry::Detach { child, .. } => objects.get_mut(&child).expect(HELD).parent = None,
        PacketEntry::Exit { id, .. } => {
            objects.remove(&id).expect(HELD);
        }
        PacketEntry::Enter { id, parent, .. } => {
            let mut object = Object { parent, ..Object::default() };
            object.update(state);
            objects.insert(id, object);
        }
        PacketEntry::Attach { child, parent } => {
            objects.get_mut(&child).expect(HELD).parent = Some(parent);
        }
        PacketEntry::Update { id } => objects.get_mut(&id).expect(HELD).update(state),
        _ => unreachable!("no other kind of entry is decoded"),
    }
}

impl Object {
    fn update(&mut self, state: &State) {
        self.position = state.position.unwrap_or(self.position);
        for ((&part, own), sent) in PARTS.iter().zip(&mut self.parts).zip(state.parts) {
            if !state.readable.contains(part) {
                *own = None;
            } else if sent.is_some() {
                *own = sent;
            }
        }
    }
}

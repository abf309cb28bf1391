//! The client's half of replication over datagrams.

use super::entry::PacketEntry;
use super::packet_id::PacketId;
use crate::collections::{HashMap, Trim};
use crate::error::{Error, ErrorKind, Result};
use crate::id::EntityId;

/// Tells a client what is new in each packet from a replicator
/// [`with_acks`](crate::Replicator::with_acks), which repeats whatever may have been lost.
///
/// It keeps the id, life and parent of each entity that the client holds. It does no I/O, and holds
/// no payloads.
///
/// ```
/// use purview::{EntityId, PacketEntry, PacketId, Replica};
///
/// let id = EntityId(7);
/// let enter = PacketEntry::Enter { id, life: 1, parent: None };
/// let mut replica = Replica::new();
/// let mut news = Vec::new();
/// for (packet, x) in [(1, 10.0), (9, 12.0), (5, 11.0)] {
///     replica.apply(PacketId(packet), &[(enter, x)], |entry, &x| news.push((entry, x)))?;
/// }
/// // The repeated enter is an update, and the packet that came late is refused.
/// assert_eq!(news, [(enter, 10.0), (PacketEntry::Update { id }, 12.0)]);
/// # Ok::<(), purview::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Replica {
    last_packet: PacketId,
    held: HashMap<EntityId, Held>,
    /// What the packet in hand has overwritten, in order, so that a bad one can be undone.
    overwritten: Vec<(EntityId, Option<Held>)>,
    /// What to report of it, each with the index of the entry that it comes from.
    news: Vec<(PacketEntry, usize)>,
}

#[derive(Clone, Copy, Debug)]
struct Held {
    life: u32,
    parent: Option<EntityId>,
    children: usize,
}

impl Replica {
    /// For a client that holds nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes one packet's entries, in the order of [`Packet::entries`](crate::Packet::entries), each
    /// with whatever else you decoded for it. Those that are news go to `report`, in order. A
    /// repeated enter is reported as an update, after an attachment if it brings a parent.
    ///
    /// Returns true if it applied the packet, which the client must then acknowledge. It refuses
    /// one that is no newer than the last that it applied.
    ///
    /// # Errors
    /// If an entry cannot follow what was applied before, as with an update for an entity that
    /// never entered. No loss or reordering causes that: the packet is of another connection, or was
    /// decoded wrongly. Nothing of it is then applied or reported.
    pub fn apply<D>(
        &mut self,
        packet: PacketId,
        entries: &[(PacketEntry, D)],
        mut report: impl FnMut(PacketEntry, &D),
    ) -> Result<bool> {
        if packet <= self.last_packet {
            return Ok(false);
        }
        self.overwritten.clear();
        self.news.clear();
        for (index, &(entry, _)) in entries.iter().enumerate() {
            if let Err(cause) = self.apply_entry(entry, index) {
                self.undo();
                let message = format!("packet {}: {entry:?} cannot apply, as {cause}", packet.0);
                return Err(Error::new(ErrorKind::InvalidValue, message));
            }
        }
        self.last_packet = packet;
        self.held.trim();
        for &(entry, index) in &self.news {
            report(entry, &entries[index].1);
        }
        Ok(true)
    }

    fn apply_entry(&mut self, entry: PacketEntry, index: usize) -> Result<(), String> {
        match entry {
            PacketEntry::Detach { child, parent } => {
                if self.held.get(&child).is_none_or(|held| held.parent != Some(parent)) {
                    return Ok(());
                }
                self.set_parent(child, None)?;
            }
            PacketEntry::Exit { id, life } => {
                let Some(held) = self.held.get(&id).filter(|held| held.life == life) else {
                    return Ok(());
                };
                if held.children > 0 {
                    return Err(format!("{id} still has a child"));
                }
                self.set_parent(id, None)?;
                self.write(id, None);
            }
            PacketEntry::Enter { id, life, parent } => match self.held.get(&id).copied() {
                None => {
                    self.write(id, Some(Held { life, parent: None, children: 0 }));
                    self.set_parent(id, parent)?;
                }
                Some(held) if held.life == life => return self.repeat_enter(id, parent, index),
                Some(_) => return Err(format!("another life of {id} has not exited")),
            },
            PacketEntry::Attach { child, parent } => match self.get(child)?.parent {
                None => self.set_parent(child, Some(parent))?,
                Some(own) if own == parent => return Ok(()),
                Some(other) => return Err(format!("{child} is still on {other}")),
            },
            PacketEntry::Update { id } => {
                self.get(id)?;
            }
        }
        self.news.push((entry, index));
        Ok(())
    }

    fn repeat_enter(
        &mut self,
        id: EntityId,
        parent: Option<EntityId>,
        index: usize,
    ) -> Result<(), String> {
        if let Some(parent) = parent {
            self.apply_entry(PacketEntry::Attach { child: id, parent }, index)?;
        } else if let Some(other) = self.get(id)?.parent {
            return Err(format!("{id} is still on {other}"));
        }
        self.apply_entry(PacketEntry::Update { id }, index)
    }

    fn set_parent(&mut self, child: EntityId, parent: Option<EntityId>) -> Result<(), String> {
        if parent == Some(child) {
            return Err(format!("{child} would be its own parent"));
        }
        let held = self.get(child)?;
        if let Some(id) = held.parent {
            let old = self.get(id)?;
            self.write(id, Some(Held { children: old.children - 1, ..old }));
        }
        if let Some(id) = parent {
            let new = self.get(id)?;
            self.write(id, Some(Held { children: new.children + 1, ..new }));
        }
        self.write(child, Some(Held { parent, ..held }));
        Ok(())
    }

    fn get(&self, id: EntityId) -> Result<Held, String> {
        self.held.get(&id).copied().ok_or_else(|| format!("{id} is not held"))
    }

    fn write(&mut self, id: EntityId, held: Option<Held>) {
        let old = self.replace(id, held);
        self.overwritten.push((id, old));
    }

    fn undo(&mut self) {
        while let Some((id, old)) = self.overwritten.pop() {
            self.replace(id, old);
        }
    }

    fn replace(&mut self, id: EntityId, held: Option<Held>) -> Option<Held> {
        match held {
            Some(held) => self.held.insert(id, held),
            None => self.held.remove(&id),
        }
    }
}

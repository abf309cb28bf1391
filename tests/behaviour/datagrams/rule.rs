//! The client's rule as `docs/replication.md` gives it for other languages, with nothing added.

use std::collections::BTreeMap;

use purview::PacketEntry::{Attach, Detach, Enter, Exit, Update};
use purview::{EntityId, PacketEntry, PacketId};

#[derive(Default)]
pub struct DocumentedRule {
    last_packet: PacketId,
    /// The life and the parent of each.
    held: BTreeMap<EntityId, (u32, Option<EntityId>)>,
}

impl DocumentedRule {
    /// Returns what the client does, or `None` if it refuses the packet.
    pub fn apply(
        &mut self,
        packet: PacketId,
        entries: impl Iterator<Item = PacketEntry>,
    ) -> Option<Vec<PacketEntry>> {
        if packet <= self.last_packet {
            return None;
        }
        self.last_packet = packet;
        let mut done = Vec::new();
        entries.for_each(|entry| self.apply_entry(entry, &mut done));
        Some(done)
    }

    fn apply_entry(&mut self, entry: PacketEntry, done: &mut Vec<PacketEntry>) {
        match entry {
            Detach { child, parent } => match self.held.get_mut(&child) {
                Some(held) if held.1 == Some(parent) => held.1 = None,
                _ => return,
            },
            Exit { id, life } => match self.held.get(&id) {
                Some(held) if held.0 == life => _ = self.held.remove(&id),
                _ => return,
            },
            Enter { id, parent, .. } if self.held.contains_key(&id) => {
                if let Some(parent) = parent {
                    self.apply_entry(Attach { child: id, parent }, done);
                }
                return self.apply_entry(Update { id }, done);
            }
            Enter { id, life, parent } => _ = self.held.insert(id, (life, parent)),
            Attach { child, parent } => {
                let held = self.held.get_mut(&child).unwrap();
                if held.1.replace(parent) == Some(parent) {
                    return;
                }
            }
            Update { .. } => {}
            _ => panic!("{entry:?} is of no known kind"),
        }
        done.push(entry);
    }
}

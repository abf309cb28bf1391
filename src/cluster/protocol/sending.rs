//! The second half of a node's tick: tells each peer what has changed.

use super::{NodeIngest, NodeProtocol};
use crate::cluster::exporter::Exporting;
use crate::cluster::exports::Current;
use crate::cluster::peer_set::PeerSet;
use crate::cluster::stats::RefusalCause;
use crate::cluster::wire::{self, EntityChanges, Message, Offer, Sequence, WantChanges};
use crate::contain::contain;
use crate::event::{Event, EventKind, Events};
use crate::id::NodeId;
use crate::index::PlayerIndex;
use crate::ingest::GivenFamily;
use crate::model::HandOverOutcome;
use crate::world::World;

/// A node that has expired is found again by its beacon, so this delays healing.
const TICKS_BETWEEN_BEACONS: u64 = 4;

impl<T> NodeProtocol<T> {
    /// Offers a family that was handed over in this tick's writes, or keeps one that cannot be sent.
    pub(super) fn offer(
        &mut self,
        family: GivenFamily,
        ingest: &NodeIngest<T>,
        world: &World<T>,
        events: &mut Events,
    ) {
        let opened = self
            .encode_offer(&family, ingest, world)
            .and_then(|offer| self.hand_overs.open(family.root, family.heir.clone(), offer));
        let Err(cause) = opened else { return };
        self.stats.count(cause);
        let GivenFamily { root, heir, cargo, members } = family;
        let Some(mut writer) = ingest.ghost_writer() else { return };
        for (id, is_attached) in members {
            writer.take_back(id, is_attached, world.entities.slot_of(id));
        }
        let outcome = HandOverOutcome::Kept;
        events.queue(EventKind::HandedOver, || Event::HandedOver { root, heir, outcome, cargo });
    }

    fn encode_offer(
        &self,
        family: &GivenFamily,
        ingest: &NodeIngest<T>,
        world: &World<T>,
    ) -> Result<Offer, RefusalCause> {
        let (entities, now) = (&world.entities, world.tick);
        let mut members = Vec::new();
        for &(id, is_attached) in &family.members {
            let slot = entities.slot_of(id).expect("nothing can remove a frozen entity");
            let tenure = self.hand_overs.tenure(id).unwrap_or(0);
            let mut state = Current { entities, slot, tenure, now }.state();
            // The world has a child at its root's position, and the heir needs what was written.
            if let Some(written) = ingest.entities.read(&id, |_, position| position) {
                state.entity.position = written;
            }
            // A frozen payload cannot be mended, so one that the heir would refuse is not offered.
            let whole = state
                .encode(id, &self.codec)
                .filter(|whole| self.codec.decode(&whole.payload).is_some());
            members.push((whole.ok_or(RefusalCause::Unencodable)?, is_attached));
        }
        Ok(Offer { made_at: now, members, cargo: family.cargo.clone().into() })
    }

    /// `due_players` is `None` in a tick with no work.
    pub(super) fn update_wants(&mut self, world: &World<T>, due_players: Option<&[PlayerIndex]>) {
        let declared = self.node.exchange().declared.take();
        if let Some(wants) = declared {
            self.wanting.declare(&wants);
        }
        if self.age == 0 {
            let everyone = Vec::from_iter((0..world.players.len()).map(PlayerIndex::new));
            self.wanting.update(world, &everyone);
        } else if let Some(players) = due_players {
            self.wanting.update(world, players);
        }
    }

    pub(super) fn export(&mut self, world: &World<T>, has_changes: bool) {
        let mut open = PeerSet::default();
        for state in self.peers.known.values() {
            open.set(state.index, state.outbound.is_next_a_delta());
        }
        self.exporter.exports.outboxes.open = open;
        self.exporter.run(Exporting {
            entities: &world.entities,
            has_changes,
            hand_overs: &mut self.hand_overs,
            ghosts: &self.ghosts,
            peers: &self.peers,
            codec: &self.codec,
            now: world.tick,
        });
    }

    pub(super) fn send_messages(&mut self, now: u64) {
        if self.age.is_multiple_of(TICKS_BETWEEN_BEACONS) {
            self.send_fragment(None, self.signature.beacon(now));
        }
        self.age += 1;

        let want_changes = self.wanting.take_changes();
        let empty_size = wire::size_of(&EntityChanges::default());
        for to in Vec::from_iter(self.peers.known.keys().copied()) {
            let message = self.compose(to, &want_changes, now);
            match self.signature.split(to, now, &wire::encode(&message)) {
                Ok(fragments) => {
                    let entity_bytes = wire::size_of(&message.entities) - empty_size;
                    self.stats.sent_entity_bytes += entity_bytes as u64;
                    for fragment in fragments {
                        self.send_fragment(Some(to), fragment);
                    }
                }
                Err(cause) => self.stats.count(cause),
            }
        }
    }

    fn compose(&mut self, to: NodeId, want_changes: &WantChanges, now: u64) -> Message {
        let peer = self.peers.known.get_mut(&to).expect("only known nodes are sent messages");
        let sequence = peer.outbound.next(now, &self.name, peer.peer.is_some());
        let exports = &mut self.exporter.exports;
        let mut entities = exports.outboxes.take(peer.index);
        let mut wants = WantChanges::default();
        match sequence {
            Sequence::Idle => {}
            Sequence::Snapshot { .. } => {
                self.stats.snapshots += 1;
                wants = self.wanting.snapshot();
                entities.added = exports.snapshot(peer.index, &self.codec);
                entities.notices = self.hand_overs.notices(0);
                entities.offers = self.hand_overs.offers_to(to, 0);
            }
            Sequence::Delta { .. } => {
                wants = want_changes.clone();
                entities.notices = self.hand_overs.notices(now);
                entities.offers = self.hand_overs.offers_to(to, now);
            }
        }
        let (acknowledges, request) = (peer.inbound.applied, peer.inbound.request);
        Message { acknowledges, request, sequence, wants, entities }
    }

    fn send_fragment(&mut self, to: Option<NodeId>, fragment: Vec<u8>) {
        self.stats.sent_bytes += fragment.len() as u64;
        let is_queued = contain("the link", || self.link.send(to, fragment)).unwrap_or(false);
        if !is_queued {
            self.stats.dropped_fragments += 1;
        }
    }
}

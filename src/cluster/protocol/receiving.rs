//! The first half of a node's tick: takes in what the peers sent, and writes the ghosts.

use super::{NodeIngest, NodeProtocol};
use crate::cluster::claims::ClaimChanges;
use crate::cluster::contents::{Contents, Inheritance};
use crate::cluster::ghosts::Deciding;
use crate::cluster::hand_overs::Effects;
use crate::cluster::options::{MOST_NAME_BYTES, decode_exactly};
use crate::cluster::queue::{MOST_QUEUED_BYTES, OVERHEAD_BYTES};
use crate::cluster::stats::RefusalCause;
use crate::cluster::wire::{Message, Sequence};
use crate::contain::contain;
use crate::event::{Event, EventKind, Events};
use crate::geometry::Position;
use crate::id::{EntityId, NodeId};
use crate::model::Peer;
use crate::world::World;

/// What a tick's messages brought, besides claims and wants.
pub(super) struct Arrivals<T> {
    joined: Vec<Peer>,
    /// Each with its giver.
    inheritances: Vec<(Peer, Inheritance<T>)>,
    /// Those of ghosts, message by message.
    moves: Vec<Vec<(EntityId, Position)>>,
}

impl<T> NodeProtocol<T> {
    /// It stops after a queue's worth, so that a link which never runs dry cannot hold up the tick.
    pub(super) fn read_link(&mut self, now: u64) -> Arrivals<T> {
        let mut arrivals =
            Arrivals { joined: Vec::new(), inheritances: Vec::new(), moves: Vec::new() };
        let mut taken = 0;
        while taken < MOST_QUEUED_BYTES
            && let Ok(Some(fragment)) = contain("the link", || self.link.receive())
        {
            taken += fragment.len() + OVERHEAD_BYTES;
            self.stats.received_bytes += fragment.len() as u64;
            if let Err(cause) = self.read_fragment(&fragment, now, &mut arrivals) {
                self.stats.count(cause);
            }
        }
        arrivals
    }

    fn read_fragment(
        &mut self,
        fragment: &[u8],
        now: u64,
        arrivals: &mut Arrivals<T>,
    ) -> Result<(), RefusalCause> {
        let (header, piece) = self.signature.open(fragment)?;
        let this_node = self.signature.node;
        if header.from == this_node || header.to.is_some_and(|to| to != this_node) {
            return Ok(());
        }
        if header.to.is_none() {
            return self.peers.meet(header.from, now).map(drop);
        }
        let message = if header.is_whole_message() {
            decode_exactly(piece)
        } else {
            // A node that is not known has had no request, so it has nothing to say that is needed.
            let Some(sender) = self.peers.known.get_mut(&header.from) else { return Ok(()) };
            let Some(whole) = sender.assembly.add(&header, piece) else { return Ok(()) };
            decode_exactly(&whole)
        };
        let message = message.filter(|message| is_plausible(message, now));
        self.apply(header.from, header.tick, message.ok_or(RefusalCause::Malformed)?, now, arrivals)
    }

    /// `tick` is the sender's.
    fn apply(
        &mut self,
        from: NodeId,
        tick: u64,
        message: Message,
        now: u64,
        arrivals: &mut Arrivals<T>,
    ) -> Result<(), RefusalCause> {
        let Message { acknowledges, request, sequence, wants, entities } = message;
        let contents = Contents::decode(entities, &self.codec).ok_or(RefusalCause::Malformed)?;
        let sender = self.peers.meet(from, now)?;
        sender.outbound.hear_request(request);
        if !sender.inbound.admits(tick, &sequence, now) {
            return Ok(());
        }
        if let (None, Sequence::Snapshot { name, .. }) = (&sender.peer, &sequence) {
            let peer = Peer { id: from, name: name.as_str().into() };
            arrivals.joined.push(peer.clone());
            sender.peer = Some(peer);
            sender.since = now;
            // What it has been sent so far was made without knowing its wants.
            sender.outbound.restart();
        }
        let Some(giver) = &sender.peer else { return Ok(()) };
        let applied_before = std::mem::replace(&mut sender.inbound.applied, tick);
        sender.acknowledged = sender.acknowledged.max(acknowledges);

        // Every message since an offer was made has had it, or has followed one that did.
        let is_new = |inheritance: &Inheritance<T>| inheritance.made_at > applied_before;
        let inheritances = contents.inheritances.into_iter().filter(is_new);
        arrivals.inheritances.extend(inheritances.map(|inheritance| (giver.clone(), inheritance)));
        for notice in &contents.notices {
            self.ghosts.hear_notice(notice, now);
        }

        let is_snapshot = matches!(sequence, Sequence::Snapshot { .. });
        sender.apply_wants(wants, is_snapshot, &mut self.exporter.want_changes);
        let mut changes = ClaimChanges { ids: &mut self.ghosts.undecided, moves: Vec::new() };
        match sequence {
            Sequence::Snapshot { knows_wants: true, .. } => {
                sender.claims.apply_snapshot(contents.updates.added, &mut changes);
            }
            Sequence::Delta { .. } => {
                sender.claims.apply_delta(contents.updates, tick, &mut changes)
            }
            Sequence::Snapshot { knows_wants: false, .. } | Sequence::Idle => {}
        }
        arrivals.moves.push(changes.moves);
        Ok(())
    }

    /// Expires peers, settles hand-overs, and brings the ghosts into line with the claims.
    pub(super) fn act_on(
        &mut self,
        mut arrivals: Arrivals<T>,
        ingest: &NodeIngest<T>,
        world: &World<T>,
        events: &mut Events,
    ) {
        let now = world.tick;
        let entities = &world.entities;
        for moves in &mut arrivals.moves {
            // If more has changed, a ghost gets all of that or none: its claim may have gone, and it
            // must not linger at a new place without the restrictions that came with the move.
            moves.retain(|(id, _)| !self.ghosts.undecided.contains(id));
            ingest.move_ghosts(moves);
        }
        let expired = self.peers.expire(now, self.lease, &mut self.exporter.want_changes);
        let abandoned = std::mem::take(&mut self.node.exchange().abandoned);
        self.ghosts.pass_time(now);

        // `expired` and `arrivals` hold payloads, so they are dropped only after the writer's lock.
        let Some(mut writer) = ingest.ghost_writer() else { return };
        for peer in &arrivals.joined {
            writer.add_peer(peer.clone());
            events.queue(EventKind::PeerJoined, || Event::PeerJoined(peer.clone()));
        }
        for state in &expired {
            let Some(peer) = &state.peer else { continue };
            writer.remove_peer(peer.id());
            self.ghosts.undecided.extend(state.claims.ids());
            events.queue(EventKind::PeerExpired, || Event::PeerExpired(peer.clone()));
        }

        for id in self.hand_overs.pass_time(now) {
            writer.forget_given(id);
        }
        let mut effects =
            Effects { ghosts: &mut self.ghosts, writer: &mut writer, entities, events, now };
        for root in abandoned {
            self.hand_overs.abandon(root, &mut effects);
        }
        for (giver, inheritance) in &arrivals.inheritances {
            self.hand_overs.adopt(giver, inheritance, &mut effects, &mut self.stats);
        }
        self.hand_overs.settle(&self.peers, &mut effects);

        let peers = &mut self.peers;
        let deciding =
            Deciding { peers, writer: &mut writer, entities, stats: &mut self.stats, now };
        self.ghosts.decide(deciding, |id| self.hand_overs.tenure(id));
    }
}

/// No peer can have applied a tick that this node has yet to send.
fn is_plausible(message: &Message, now: u64) -> bool {
    let has_long_name = matches!(&message.sequence, Sequence::Snapshot { name, .. } if name.len() > MOST_NAME_BYTES);
    message.acknowledges < now && !has_long_name
}

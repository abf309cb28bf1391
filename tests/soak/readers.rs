//! The connections. Each logs in again and again, and reads deltas or lossy packets for a while.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;
use purview::*;

use crate::world::{
    GROUPS, PATIENCE, SECRET, Totals, WRITERS, any_sight, avatar_of, check_seen, place, tolerate,
};

const RESEND_AFTER: u32 = 2;
/// For lag compensation.
const KEPT_VIEWS: usize = 4;

/// What a packet tells of an entity, or what the client has of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct State {
    position: Option<Position>,
    secret: Option<u32>,
}

impl State {
    fn of(seen: Seen<'_, u32>) -> Self {
        let position = seen.has_moved().then(|| seen.position());
        let secret = seen.parts().contains(SECRET).then(|| *seen.data());
        Self { position, secret }
    }
}

struct Session<'a> {
    id: PlayerId,
    player: Player,
    writer: Writer<u32>,
    rng: &'a mut Rng,
    totals: &'a Totals,
    /// What the client has.
    held: BTreeSet<EntityId>,
    /// Only a client of packets has these.
    states: BTreeMap<EntityId, State>,
}

pub fn read(manager: &InterestManager<u32>, id: PlayerId, totals: &Totals) -> Result<()> {
    let mut rng = Rng::with_seed(WRITERS + id.0);
    let mut last_writer: Option<Writer<u32>> = None;
    loop {
        let player = any_player(id, &mut rng);
        let viewer = manager.replace_player(id, player.clone())?;
        let writer = manager.writer(&viewer.registration());
        if let Some(stale) = last_writer.replace(writer.clone()) {
            let refusal = stale.update_player_position([0.0, 0.0]).unwrap_err();
            if refusal.kind() != ErrorKind::StaleRegistration {
                return Err(refusal);
            }
            totals.stale_writes.add(1);
        }
        let (ticks, reads_packets) = (rng.u32(2..60), rng.bool());
        let (held, states) = Default::default();
        let session = Session { id, player, writer, rng: &mut rng, totals, held, states };
        if reads_packets {
            session.read_packets(viewer, ticks)?;
        } else {
            session.read_deltas(&viewer, ticks)?;
        }
        totals.reconnects.add(1);
    }
}

fn any_player(id: PlayerId, rng: &mut Rng) -> Player {
    let player = if rng.bool() { Player::at(place(rng)) } else { Player::following(avatar_of(id)) };
    let player = player.in_group(GroupId(rng.u64(..GROUPS)));
    match rng.u8(..100) {
        0 => player.sees_all(),
        1..5 => player.passive(),
        5..50 => player.with_sight(any_sight(rng)),
        _ => player,
    }
}

/// False once the viewer has ended.
fn has_ticked(wait: Result<u64, WaitError>) -> bool {
    assert!(matches!(wait, Ok(_) | Err(WaitError::Ended)), "{wait:?}");
    wait.is_ok()
}

impl Session<'_> {
    fn send_input(&mut self) -> Result<()> {
        let result = if self.player.sight().is_some() && self.rng.u8(..8) == 0 {
            self.writer.set_sight(any_sight(self.rng))
        } else {
            self.writer.move_entity(avatar_of(self.id), place(self.rng))
        };
        // Other threads remove avatars, and unregister players.
        tolerate([ErrorKind::UnknownEntity, ErrorKind::StaleRegistration], result)
    }

    fn check_holds(&self, view: &View<u32>) {
        assert_eq!(self.held, view.iter_unordered().map(|seen| seen.id()).collect());
        for seen in view {
            check_seen(self.id, &self.player, seen, self.totals);
        }
    }

    fn read_deltas(mut self, viewer: &Viewer<u32>, ticks: u32) -> Result<()> {
        let stalls = self.rng.u8(..4) == 0;
        let mut past = VecDeque::new();
        for _ in 0..ticks {
            if !has_ticked(viewer.wait(PATIENCE)) {
                break;
            }
            if stalls && self.rng.u8(..12) > 0 {
                continue;
            }
            for delta in viewer.deltas().try_iter() {
                self.apply_delta(&delta);
                let view = viewer.view();
                if view.tick() == delta.tick() {
                    past.push_front(view.compact());
                    past.truncate(KEPT_VIEWS);
                    self.check_holds(&view);
                    self.check_holds(&past[0]);
                    self.totals.delta_comparisons.add(1);
                }
            }
            self.send_input()?;
        }
        Ok(())
    }

    fn apply_delta(&mut self, delta: &Delta<u32>) {
        for exit in delta.exited() {
            assert!(self.held.remove(&exit.id()));
        }
        for seen in delta.entered() {
            assert!(seen.parent().is_none_or(|parent| self.held.contains(&parent)));
            assert!(self.held.insert(seen.id()));
        }
        for link in delta.attached() {
            assert!(self.held.contains(&link.child()) && self.held.contains(&link.parent()));
            self.totals.attachments.add(1);
        }
    }

    /// The network is bad for the first half of the session, and then the client must catch up.
    fn read_packets(mut self, viewer: Viewer<u32>, ticks: u32) -> Result<()> {
        let mut replicator = Replicator::new(viewer)
            .with_acks(10)
            .with_resend_after(RESEND_AFTER)
            .with_priority(|seen| (seen.id().0 % 10) as f32);
        let mut replica = Replica::new();
        for tick in 0..ticks {
            if !has_ticked(replicator.wait(PATIENCE)) {
                break;
            }
            let is_bad = tick < ticks / 2;
            let budget = if is_bad { 200 } else { 1200 };
            let packet = replicator.next_packet(budget, |_, _| 20);
            assert!(packet.size() <= budget);
            for seen in packet.enters().chain(packet.updates()) {
                check_seen(self.id, &self.player, seen, self.totals);
            }
            let entries = packet.entries().map(|(entry, seen)| (entry, seen.map(State::of)));
            let entries = Vec::from_iter(entries);
            let (id, packet_tick, deferred) = (packet.id(), packet.tick(), packet.deferred());

            let is_lost = is_bad && self.rng.u8(..3) == 0;
            if !is_lost && !entries.is_empty() {
                assert!(replica.apply(id, &entries, |entry, sent| self.apply_entry(entry, *sent))?);
                let is_ack_lost = is_bad && self.rng.u8(..3) == 0;
                if !is_ack_lost {
                    replicator.acknowledge(id);
                }
            }

            let has_resent_all = tick > ticks / 2 + RESEND_AFTER;
            let view = replicator.view();
            if has_resent_all && deferred == 0 && view.tick() == packet_tick {
                self.check_holds(&view);
                let states = view.iter().map(|seen| (seen.id(), State::of(seen)));
                assert_eq!(self.states, states.collect());
                self.totals.packet_comparisons.add(1);
            }
            drop(view);
            self.send_input()?;
        }
        self.totals.resends.add(replicator.stats().resends());
        Ok(())
    }

    fn apply_entry(&mut self, entry: PacketEntry, sent: Option<State>) {
        let held = &mut self.held;
        let makes_sense = match entry {
            PacketEntry::Exit { id, .. } => held.remove(&id),
            PacketEntry::Enter { id, parent, .. } => {
                parent.is_none_or(|parent| held.contains(&parent)) && held.insert(id)
            }
            PacketEntry::Update { id } => held.contains(&id),
            PacketEntry::Attach { child, parent } | PacketEntry::Detach { child, parent } => {
                held.contains(&child) && held.contains(&parent)
            }
            _ => false,
        };
        assert!(makes_sense, "{entry:?}");

        match (entry, sent) {
            (PacketEntry::Exit { id, .. }, _) => _ = self.states.remove(&id),
            (PacketEntry::Enter { id, .. } | PacketEntry::Update { id }, Some(sent)) => {
                let state = self.states.entry(id).or_default();
                state.position = sent.position.or(state.position);
                state.secret = sent.secret.or(state.secret);
            }
            _ => {}
        }
    }
}

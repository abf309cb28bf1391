//! A second node, behind a link that loses fragments and is cut from time to time. Its players see
//! the first node's ghosts, and a herd with riders is handed back and forth between the two.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, channel};

use fastrand::Rng;
use purview::cluster::{Link, LocalLink, LocalNetwork, Node, NodeId, NodeOptions, Want};
use purview::*;

use crate::world::{PATIENCE, READERS, Totals, any_entity, any_sight, build_empty};
use crate::world::{check_seen, place};

const PLAYERS: u64 = 50;
const HERD: usize = 50;
/// The herd's ids count from here, and none is used twice.
const FIRST_OF_HERD: u64 = 1 << 32;
const LEASE: u32 = 20;
/// In each period of so many rounds, the link is cut for the rounds of `CUT`.
const PERIOD: u64 = 400;
const CUT: std::ops::Range<u64> = 10..40;
/// A hand-over that takes more rounds than this has been lost.
const LONGEST_FLIGHT: u64 = 2 * PERIOD;

fn rider_of(beast: EntityId) -> EntityId {
    EntityId(beast.0 + 1)
}

struct BadLink {
    link: LocalLink,
    is_cut: Arc<AtomicBool>,
    rng: Rng,
}

impl Link for BadLink {
    fn node_id(&self) -> NodeId {
        self.link.node_id()
    }

    fn send(&mut self, to: Option<NodeId>, fragment: Vec<u8>) -> bool {
        let is_lost = self.is_cut.load(Ordering::Relaxed) || self.rng.u8(..100) == 0;
        is_lost || self.link.send(to, fragment)
    }

    fn receive(&mut self) -> Option<Vec<u8>> {
        self.link.receive()
    }
}

/// One node, as the herd's keeper knows it.
struct Side {
    manager: InterestManager<u32>,
    node: Node,
    events: Receiver<Event>,
}

impl Side {
    fn join(
        manager: &InterestManager<u32>,
        resolver: &mut Resolver<u32>,
        link: BadLink,
    ) -> Result<Self> {
        let node = resolver.join(link, NodeOptions::new("soak").with_lease(LEASE))?;
        let (sender, events) = channel();
        for kind in [EventKind::Adopted, EventKind::PeerJoined] {
            let sender = sender.clone();
            manager.on(kind, move |event| _ = sender.send(event.clone())).detach();
        }
        Ok(Self { manager: manager.clone(), node, events })
    }
}

#[derive(Clone, Copy, Debug)]
enum Whereabouts {
    Owned { side: usize },
    InFlight { heir: usize, since: u64 },
}

pub struct Neighbour {
    /// The first node, and then this one.
    sides: [Side; 2],
    resolver: Resolver<u32>,
    /// A player of the first node, whose ticks this one keeps in step with.
    pacer: Viewer<u32>,
    is_cut: Arc<AtomicBool>,
    herd: BTreeMap<EntityId, Whereabouts>,
    next_id: u64,
    rng: Rng,
}

impl Neighbour {
    pub fn join(first: &InterestManager<u32>, first_resolver: &mut Resolver<u32>) -> Result<Self> {
        let (network, is_cut) = (LocalNetwork::new(), Arc::<AtomicBool>::default());
        let link = |seed| BadLink {
            link: network.link(),
            is_cut: is_cut.clone(),
            rng: Rng::with_seed(seed),
        };
        let (manager, mut resolver) = build_empty(InterestManager::builder())?;
        let sides = [
            Side::join(first, first_resolver, link(1))?,
            Side::join(&manager, &mut resolver, link(2))?,
        ];
        let pacer = first.register_player(PlayerId(READERS + 1), Player::default())?;
        let (herd, rng) = (BTreeMap::new(), Rng::with_seed(3));
        Ok(Self { sides, resolver, pacer, is_cut, herd, next_id: FIRST_OF_HERD, rng })
    }

    pub fn run(mut self, totals: &Totals) -> Result<()> {
        for round in 0.. {
            if let Err(WaitError::Ended) = self.pacer.wait(PATIENCE) {
                // This gives the error that the other threads end with.
                return self.sides[0].manager.set_default_cap(1);
            }
            self.is_cut.store(CUT.contains(&(round % PERIOD)), Ordering::Relaxed);
            self.replace_player(round)?;
            self.sides[1].node.declare([Want::within(None, place(&mut self.rng), 30.0)?]);
            self.resolver.tick();
            totals.neighbours_ticks.add(1);
            self.check_views(totals);
            self.hear_events(round, totals);
            self.drive_herd(round, totals)?;
        }
        Ok(())
    }

    /// Their ids are above those of all owners.
    fn player_id(number: u64) -> PlayerId {
        PlayerId(2 * READERS + number % PLAYERS)
    }

    fn replace_player(&mut self, round: u64) -> Result<()> {
        let player = Player::at(place(&mut self.rng)).with_sight(any_sight(&mut self.rng));
        self.sides[1].manager.replace_player(Self::player_id(round), player).map(drop)
    }

    fn check_views(&self, totals: &Totals) {
        let manager = &self.sides[1].manager;
        for id in (0..PLAYERS).map(Self::player_id) {
            let (Some(player), Some(view)) = (manager.player(id), manager.visible_entities(id))
            else {
                continue;
            };
            for seen in &view {
                check_seen(id, &player, seen, totals);
                totals.ghosts_seen.add(manager.owning_peer(seen.id()).is_some().into());
            }
        }
    }

    fn hear_events(&mut self, round: u64, totals: &Totals) {
        for (side, Side { events, .. }) in self.sides.iter().enumerate() {
            for event in events.try_iter() {
                let Event::Adopted { root, members, cargo, .. } = event else {
                    // A peer that joins after the cut is one that expired during it.
                    totals.healings.add((round >= CUT.end).into());
                    continue;
                };
                let before = self.herd.insert(root, Whereabouts::Owned { side });
                let was_on_its_way =
                    matches!(before, Some(Whereabouts::InFlight { heir, .. }) if heir == side);
                assert!(was_on_its_way, "{root} was adopted by side {side}, but was {before:?}");
                assert_eq!(cargo, root.0.to_le_bytes());
                assert!(members.contains(&rider_of(root)));
                totals.adoptions.add(1);
            }
        }
    }

    fn drive_herd(&mut self, round: u64, totals: &Totals) -> Result<()> {
        while self.herd.len() < HERD {
            let (id, side) = (EntityId(self.next_id), self.rng.usize(..2));
            self.next_id += 2;
            let (manager, rider) = (&self.sides[side].manager, rider_of(id));
            manager.update_entity(id, any_entity(id, &mut self.rng))?;
            manager.update_entity(rider, any_entity(rider, &mut self.rng))?;
            manager.attach(rider, id)?;
            self.herd.insert(id, Whereabouts::Owned { side });
        }
        for (id, whereabouts) in self.herd.clone() {
            match whereabouts {
                Whereabouts::Owned { side } => {
                    totals.wanted.add(self.sides[side].node.is_wanted(id).into());
                    self.drive_one(id, side, round)?;
                }
                Whereabouts::InFlight { since, .. } => {
                    assert!(round - since < LONGEST_FLIGHT, "{id} never arrived");
                }
            }
        }
        Ok(())
    }

    fn drive_one(&mut self, id: EntityId, side: usize, round: u64) -> Result<()> {
        let (owner, other) = (&self.sides[side], &self.sides[1 - side]);
        owner.manager.move_entity(id, place(&mut self.rng))?;
        assert!(other.manager.move_entity(id, [0.0, 0.0]).is_err(), "{id} has two owners");
        match self.rng.u8(..40) {
            0 => {
                owner.manager.remove_entity(rider_of(id))?;
                owner.manager.remove_entity(id)?;
                self.herd.remove(&id);
            }
            1..5 => match owner.manager.hand_over(id, other.node.id(), id.0.to_le_bytes().into()) {
                Ok(()) => {
                    self.herd.insert(id, Whereabouts::InFlight { heir: 1 - side, since: round });
                }
                Err(error) if error.kind() == ErrorKind::UnknownPeer => {}
                Err(error) => return Err(error),
            },
            _ => {}
        }
        Ok(())
    }
}

//! Takes each of the game's writes to the server that owns its entity, and hands entities over as
//! they cross borders.

use crossbeam_channel::{Receiver, unbounded};
use foldhash::HashMap;
use purview::{Batch, Entity, EntityId, ErrorKind, Event, EventKind, InterestManager};
use purview::{Position, Result};

use super::regions::Regions;
use super::server::Server;

/// An update holds all of its entity, so a later write makes any earlier one needless.
enum Write {
    Update(Entity),
    Remove,
}

/// Servers are known by their indexes, which are also those of their regions.
pub struct Router {
    servers: Vec<Server>,
    regions: Regions,
    /// Each server's writes since the last flush.
    batches: Vec<Batch>,
    /// For an entity in flight, this is still its giver.
    owners: HashMap<EntityId, usize>,
    /// The entities that those writes take past the band, each with its heir.
    leaving: HashMap<EntityId, usize>,
    /// The entities that were handed over and are not yet adopted. Both ends refuse writes to them,
    /// so the latest waits here.
    in_flight: HashMap<EntityId, Option<Write>>,
    /// Each adopted entity, with its new owner.
    adoptions: Receiver<(EntityId, usize)>,
    hand_overs: u64,
}

impl Router {
    /// `side` is the width of the arena.
    pub fn new(servers: &[Server], side: f32) -> Self {
        let (sender, adoptions) = unbounded();
        for (index, server) in servers.iter().enumerate() {
            let sender = sender.clone();
            let subscription = server.manager.on(EventKind::Adopted, move |event| {
                if let Event::Adopted { root, .. } = event {
                    let _ = sender.send((*root, index));
                }
            });
            subscription.detach();
        }
        Self {
            servers: servers.to_vec(),
            regions: Regions::new(servers.len(), side),
            batches: servers.iter().map(|_| Batch::new()).collect(),
            owners: HashMap::default(),
            leaving: HashMap::default(),
            in_flight: HashMap::default(),
            adoptions,
            hand_overs: 0,
        }
    }

    pub fn server_at(&self, position: Position) -> usize {
        self.regions.at(position)
    }

    pub fn manager(&self, server: usize) -> &InterestManager {
        &self.servers[server].manager
    }

    /// For zones and occluders, which do not cross between nodes.
    pub fn write_everywhere(&mut self, write: impl Fn(&mut Batch) -> Result<()>) -> Result<()> {
        self.batches.iter_mut().try_for_each(write)
    }

    /// A new entity is spawned on the server of its region.
    pub fn update(&mut self, id: EntityId, entity: Entity) {
        // A server with no peers owns everything, which saves a table of millions of ids.
        if let [batch] = &mut self.batches[..] {
            batch.update_entity(id, entity);
            return;
        }
        if let Some(waiting) = self.in_flight.get_mut(&id) {
            *waiting = Some(Write::Update(entity));
            return;
        }
        let position = entity.position();
        let owner = *self.owners.entry(id).or_insert_with(|| self.regions.at(position));
        self.batches[owner].update_entity(id, entity);
        if let Some(heir) = self.regions.heir(owner, position) {
            self.leaving.insert(id, heir);
        }
    }

    pub fn remove(&mut self, id: EntityId) {
        if let [batch] = &mut self.batches[..] {
            batch.remove_entity(id);
        } else if let Some(waiting) = self.in_flight.get_mut(&id) {
            *waiting = Some(Write::Remove);
        } else if let Some(owner) = self.owners.remove(&id) {
            self.batches[owner].remove_entity(id);
            self.leaving.remove(&id);
        }
    }

    /// Applies the writes so far, and those that waited for an adoption. Then it starts hand-overs.
    pub fn flush(&mut self) -> Result<()> {
        while let Ok((id, heir)) = self.adoptions.try_recv() {
            self.land(id, heir);
        }
        for (server, batch) in self.servers.iter().zip(&mut self.batches) {
            if !batch.is_empty() {
                server.manager.apply(std::mem::take(batch))?;
            }
        }
        for (id, heir) in std::mem::take(&mut self.leaving) {
            self.hand_over(id, heir)?;
        }
        Ok(())
    }

    /// How many entities are between two owners.
    pub fn in_flight(&self) -> usize {
        self.in_flight.len()
    }

    /// How many hand-overs have ended in an adoption.
    pub fn hand_overs(&self) -> u64 {
        self.hand_overs
    }

    fn hand_over(&mut self, id: EntityId, heir: usize) -> Result<()> {
        let heir = self.servers[heir].node.as_ref().expect("several servers are all nodes");
        // There is no cargo, since the game keeps every piece's state itself.
        match self.manager(self.owners[&id]).hand_over(id, heir.id(), Vec::new()) {
            Ok(()) => _ = self.in_flight.insert(id, None),
            // The heir is out of touch. Any node may own any entity, so it stays until its next move.
            Err(error) if error.kind() == ErrorKind::UnknownPeer => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn land(&mut self, id: EntityId, heir: usize) {
        self.hand_overs += 1;
        self.owners.insert(id, heir);
        match self.in_flight.remove(&id).flatten() {
            Some(Write::Update(entity)) => self.update(id, entity),
            Some(Write::Remove) => self.remove(id),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use purview::Resolver;
    use purview::cluster::LocalNetwork;

    use super::*;

    const DRONE: EntityId = EntityId(7);

    /// Two nodes that have not met yet, with a border at 100 and a drone to the west of it.
    fn two_nodes() -> (Router, Vec<Resolver>) {
        let network = LocalNetwork::new();
        let built = Server::cluster([network.link(), network.link()], None).unwrap();
        let (servers, resolvers): (Vec<_>, _) = built.into_iter().unzip();
        let mut router = Router::new(&servers, 200.0);
        fly_to(&mut router, 90.0);
        (router, resolvers)
    }

    fn fly_to(router: &mut Router, x: f32) {
        router.update(DRONE, Entity::at([x, 0.0]));
        router.flush().unwrap();
    }

    fn run(router: &mut Router, resolvers: &mut [Resolver]) {
        for _ in 0..10 {
            for resolver in &mut *resolvers {
                resolver.tick();
            }
            router.flush().unwrap();
        }
    }

    /// Where the drone is on each node. Neither has a player, so neither keeps a ghost of it.
    fn places(router: &Router) -> [Option<f32>; 2] {
        [0, 1].map(|server| router.manager(server).entity(DRONE).map(|drone| drone.position().x()))
    }

    #[test]
    fn a_write_to_an_entity_in_flight_reaches_its_heir() {
        let (mut router, mut resolvers) = two_nodes();
        run(&mut router, &mut resolvers);
        for x in [110.0, 111.0, 112.0] {
            fly_to(&mut router, x);
        }
        assert_eq!(router.in_flight(), 1);
        run(&mut router, &mut resolvers);
        assert_eq!(places(&router), [None, Some(112.0)]);

        // The write that waits takes it back over the border, so it is handed over twice.
        fly_to(&mut router, 90.0);
        fly_to(&mut router, 120.0);
        run(&mut router, &mut resolvers);
        assert_eq!(places(&router), [None, Some(120.0)]);

        fly_to(&mut router, 90.0);
        router.remove(DRONE);
        run(&mut router, &mut resolvers);
        assert_eq!(places(&router), [None, None]);
        assert_eq!((router.hand_overs(), router.in_flight()), (4, 0));
    }

    #[test]
    fn an_entity_stays_while_its_heir_is_out_of_touch() {
        let (mut router, mut resolvers) = two_nodes();
        fly_to(&mut router, 110.0);
        run(&mut router, &mut resolvers);
        assert_eq!(places(&router), [Some(110.0), None]);
        fly_to(&mut router, 111.0);
        run(&mut router, &mut resolvers);
        assert_eq!(places(&router), [None, Some(111.0)]);
    }
}

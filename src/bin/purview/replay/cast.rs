//! Writes a trace's frames to the manager from several threads.

use std::collections::BTreeMap;
use std::sync::Mutex;

use purview::{Entity, EntityId, InterestManager, OccluderId, Player, PlayerId, Viewer};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::scenery::Scenery;
use crate::Failure;
use crate::trace::{Row, Trace};

/// Everyone who is in the world now.
pub struct Cast<'a> {
    stage: Stage<'a>,
    writers: ThreadPool,
    /// One per writer, with the ids that leave its number as their remainder.
    shares: Vec<Mutex<Share>>,
}

struct Stage<'a> {
    trace: &'a Trace,
    manager: InterestManager,
    scenery: Option<&'a Scenery>,
    /// By kind.
    is_player: Vec<bool>,
}

type Share = BTreeMap<u32, Member>;

struct Member {
    kind: u32,
    viewer: Option<Viewer>,
}

impl<'a> Cast<'a> {
    pub fn new(
        trace: &'a Trace,
        manager: InterestManager,
        scenery: Option<&'a Scenery>,
        player_kinds: &[String],
        threads: usize,
    ) -> Result<Self, Failure> {
        let is_same = |a: &str, b: &str| a.to_lowercase() == b.to_lowercase();
        if let Some(missing) =
            player_kinds.iter().find(|wanted| !trace.kinds.iter().any(|kind| is_same(kind, wanted)))
        {
            let kinds = match &trace.kinds[..] {
                [only] if only.is_empty() => {
                    "no kinds; if a column has them, pass --columns kind=HEADING".to_owned()
                }
                kinds => format!("kinds such as {:?}", &kinds[..kinds.len().min(10)]),
            };
            return Err(
                format!("no row has the --player-kind {missing:?}; the file has {kinds}").into()
            );
        }
        let is_player = |kind: &String| {
            player_kinds.is_empty() || player_kinds.iter().any(|wanted| is_same(kind, wanted))
        };
        if let Some(scenery) = scenery {
            manager.set_occluder(OccluderId(1), scenery.occluder.clone())?;
        }
        Ok(Self {
            stage: Stage {
                trace,
                manager,
                scenery,
                is_player: trace.kinds.iter().map(is_player).collect(),
            },
            writers: ThreadPoolBuilder::new().num_threads(threads).build()?,
            shares: (0..threads).map(|_| Mutex::default()).collect(),
        })
    }

    pub fn is_player(&self, row: &Row) -> bool {
        self.stage.is_player[row.kind as usize]
    }

    pub fn write(&self, frame: &[Row]) -> purview::Result<()> {
        let results = self.writers.broadcast(|writer| {
            let rows =
                frame.iter().filter(|row| row.id as usize % writer.num_threads() == writer.index());
            self.stage
                .write(rows, &mut self.shares[writer.index()].lock().expect("no writer panics"))
        });
        results.into_iter().collect()
    }

    /// For a world whose deltas nobody reads. One that was left waiting would keep its tick in memory.
    pub fn discard_deltas(&mut self) {
        for viewer in self.viewers() {
            viewer.deltas().try_iter().for_each(drop);
        }
    }

    /// In id order, whatever the number of writers.
    pub fn viewers(&mut self) -> Vec<&Viewer> {
        let members = self
            .shares
            .iter_mut()
            .flat_map(|share| share.get_mut().expect("no writer panics").values());
        let mut viewers: Vec<_> = members.filter_map(|member| member.viewer.as_ref()).collect();
        viewers.sort_by_key(|viewer| viewer.player());
        viewers
    }
}

impl Stage<'_> {
    fn entity_of(&self, row: &Row) -> Entity {
        let entity =
            Entity::at(row.position).with_kind(self.trace.kinds[row.kind as usize].clone());
        match self.scenery {
            Some(scenery) => scenery.with_body(entity),
            None => entity,
        }
    }

    fn player_following(&self, entity: EntityId) -> Player {
        let player = Player::following(entity);
        match self.scenery {
            Some(scenery) => scenery.with_sight(player),
            None => player,
        }
    }

    fn write<'r>(
        &self,
        rows: impl Iterator<Item = &'r Row>,
        share: &mut Share,
    ) -> purview::Result<()> {
        let (manager, mut absent) = (&self.manager, std::mem::take(share));
        for row in rows {
            let (entity, player, before) = (
                EntityId(self.trace.ids[row.id as usize]),
                PlayerId(self.trace.ids[row.id as usize]),
                absent.remove(&row.id),
            );
            if before.as_ref().is_some_and(|member| member.kind == row.kind) {
                manager.move_entity(entity, row.position)?;
            } else {
                manager.update_entity(entity, self.entity_of(row))?;
            }
            let viewer = match (
                before.and_then(|member| member.viewer),
                self.is_player[row.kind as usize],
            ) {
                (None, true) => {
                    Some(manager.register_player(player, self.player_following(entity))?)
                }
                (Some(_), false) => manager.unregister_player(player).map(|_| None)?,
                (viewer, _) => viewer,
            };
            share.insert(row.id, Member { kind: row.kind, viewer });
        }
        for id in absent.into_keys() {
            manager.remove_entity(EntityId(self.trace.ids[id as usize]))?;
            manager.unregister_player(PlayerId(self.trace.ids[id as usize]))?;
        }
        Ok(())
    }
}

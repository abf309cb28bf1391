//! Purview on a workload, through its public API and standard chain.

use purview::*;

use crate::measure::{Checksum, Timer};
use crate::rules::{HYSTERESIS, LONG_RANGE, Payload, Rules, SNEAK_RANGE, ZONE_RADIUS};
use crate::workload::{CAP, Updates, Workload};

pub struct Ours {
    pub manager: InterestManager<Payload>,
    pub resolver: Resolver<Payload>,
    pub viewers: Vec<Viewer<Payload>>,
    timer: Timer,
}

/// One tick's times, in milliseconds.
pub struct Sample {
    pub writes: f64,
    pub tick: f64,
    pub reads: f64,
    pub report: TickReport,
    pub checksum: Checksum,
}

impl Sample {
    /// All but the writers' calls, which run on network threads.
    pub fn time(&self) -> f64 {
        self.tick + self.reads
    }

    pub fn phase(&self, name: &str) -> f64 {
        self.report.phases().find(|phase| phase.0 == name).expect("a known phase").1.as_secs_f64()
            * 1e3
    }
}

impl Ours {
    pub fn new(workload: &Workload, workers: usize) -> Self {
        Self::with_timer(workload, workers, Timer::for_threads(workers))
    }

    /// `timer` times the samples and the phases of the tick.
    pub fn with_timer(workload: &Workload, workers: usize, timer: Timer) -> Self {
        let mut settings = InterestManager::builder()
            .view_distance(workload.view)
            .cap(CAP)
            .workers(workers)
            .clock(move || timer.now());
        if workload.rules.is_some() {
            let stealth = rule_fn::<Payload>("stealth", |player, entity| {
                (entity.data().is_sneaking && player.distance_to(entity) > SNEAK_RANGE)
                    .then_some(Interest::Hidden)
            });
            settings =
                settings.hysteresis(HYSTERESIS).chain(InterestChain::standard().rule(stealth));
        }
        let (manager, resolver) = settings.build().unwrap();
        let mut viewers = Vec::new();
        for (index, walker) in workload.walkers.iter().enumerate() {
            let entity = Entity::at(walker.at);
            let entity = if workload.scenes > 1 {
                entity.in_scene(SceneId((index % workload.scenes) as u64))
            } else {
                entity
            };
            manager.update_entity(EntityId(walker.id), entity).unwrap();
            if index < workload.players {
                viewers.push(
                    manager
                        .register_player(
                            PlayerId(walker.id),
                            Player::following(EntityId(walker.id)),
                        )
                        .unwrap(),
                );
            }
        }
        workload.rules.iter().for_each(|rules| add_rules(&manager, workload, rules).unwrap());
        Self { manager, resolver, viewers, timer }
    }

    pub fn write(&self, updates: &Updates) {
        for &(id, at) in &updates.moves {
            self.manager.move_entity(EntityId(id), at).unwrap();
        }
        for &(old, new, at) in &updates.respawns {
            self.manager.remove_entity(EntityId(old)).unwrap();
            self.manager.update_entity(EntityId(new), Entity::at(at)).unwrap();
        }
    }

    pub fn run(&mut self, updates: &Updates) -> Sample {
        self.run_reading(updates, |checksum, player, view| {
            checksum.add_list(player, view.iter().map(entry));
        })
    }

    /// As `run`, but the readers do not rank their views.
    pub fn run_unordered(&mut self, updates: &Updates) -> Sample {
        self.run_reading(updates, |checksum, player, view| {
            checksum.add_list(player, view.iter_unordered().map(entry));
        })
    }

    fn run_reading(
        &mut self,
        updates: &Updates,
        read_view: impl Fn(&mut Checksum, usize, View<Payload>),
    ) -> Sample {
        let ((), writes) = self.timer.timed(|| self.write(updates));
        let (report, tick) = self.timer.timed(|| self.resolver.tick());
        let (checksum, reads) = self.timer.timed(|| self.read(read_view));
        Sample { writes, tick, reads, report, checksum }
    }

    fn read(&self, read_view: impl Fn(&mut Checksum, usize, View<Payload>)) -> Checksum {
        let mut checksum = Checksum::default();
        for (player, viewer) in self.viewers.iter().enumerate() {
            read_view(&mut checksum, player, viewer.view());
            if let Some(delta) = viewer.visibility_changes() {
                checksum.add_delta(
                    player,
                    delta.entered().map(|seen| seen.id().0),
                    delta.exited().iter().map(|exit| exit.id().0),
                );
            }
        }
        checksum
    }
}

#[inline]
fn entry(seen: Seen<'_, Payload>) -> (u64, f32) {
    (seen.id().0, seen.distance())
}

fn add_rules(manager: &InterestManager<Payload>, workload: &Workload, rules: &Rules) -> Result<()> {
    let id = |index: u32| EntityId(workload.walkers[index as usize].id);
    for (attributes, walker) in rules.attributes.iter().zip(&workload.walkers) {
        let mut entity =
            Entity::new(walker.at, attributes.payload.clone()).child_of(attributes.parent.map(id));
        entity = entity
            .with_boost(attributes.boost)
            .visible_within(attributes.is_long_range.then_some(LONG_RANGE));
        if let Some(group) = attributes.only_for {
            entity = entity.only_for([GroupId(group.into())]);
        }
        manager.update_entity(EntityId(walker.id), entity)?;
    }
    for (number, &centre) in rules.zones.iter().enumerate() {
        manager.register_zone(&number.to_string(), Zone::circular(centre, ZONE_RADIUS))?;
    }
    for (profile, walker) in rules.profiles.iter().zip(&workload.walkers) {
        let player = PlayerId(walker.id);
        manager.apply(
            Batch::new()
                .join_group(player, GroupId(profile.group.into()))
                .show(player, id(profile.shown))
                .hide(player, id(profile.hidden)),
        )?;
        profile
            .zones
            .iter()
            .try_for_each(|zone| manager.subscribe_to_zone(player, &zone.to_string()))?;
    }
    Ok(())
}

//! The specification by brute force. It shares no code with the library.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use foldhash::HashMap;
use purview::{EntityId, Interest, Reason};

use super::chains::{Chain, Link, Logic, Players, is_picked};
use super::id_map::IdMap;
use super::sight::shapes::Blocker;
use super::sight::{Perceived, Spotted, Vision};

pub type Point = [f32; 3];

const MOST_ANCESTORS: usize = 8;

/// The parts of a payload: each one's number, and the bits of the payload that it stands for.
pub const PARTS: [(u8, u32); 4] = [(0, 0b111), (1, 0b111 << 3), (17, 0b11 << 6), (31, 0b11 << 8)];

/// The bits of a payload that a set of parts stands for.
pub fn payload_bits(parts: u32) -> u32 {
    PARTS.iter().filter(|(part, _)| parts >> part & 1 == 1).map(|(_, bits)| bits).sum()
}

#[derive(Clone, Debug, Default)]
pub struct Thing {
    pub at: Point,
    pub data: u32,
    pub scene: Option<u64>,
    pub parent: Option<u64>,
    pub is_attached: bool,
    pub owner: Option<u64>,
    pub owner_only: bool,
    pub always: bool,
    pub only_for: Option<Vec<u64>>,
    pub revealed_to: Vec<u64>,
    pub range: Option<f32>,
    pub boost: f32,
    pub radius: f32,
    /// An offset and a half-size.
    pub body: Option<(Point, Point)>,
    pub sensed: Option<f32>,
    /// With its group and its range.
    pub spotter: Option<(u64, f32, Vision)>,
    /// Each part with a group that may read it, or with `None` for its owner.
    pub private: Vec<(u8, Option<u64>)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Eye {
    At(Point),
    Following(u64),
}

#[derive(Clone, Debug, Default)]
pub struct Person {
    pub eyes: Vec<Eye>,
    pub range: Option<f32>,
    pub cap: Option<usize>,
    pub passive: bool,
    pub sees_all: bool,
    pub vision: Option<Vision>,
    pub scenes: BTreeSet<u64>,
    pub groups: BTreeSet<u64>,
    pub zones: BTreeSet<String>,
    /// True shows and false hides.
    pub overrides: BTreeMap<u64, bool>,
    /// The lives in its last view.
    pub previous: BTreeSet<Life>,
    /// What it observed in the last tick, and had no room for.
    pub cut: BTreeSet<u64>,
    /// Tells it from earlier players with its id.
    pub registration: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Area {
    Ball(Point, f32),
    Block(Point, f32, f32, Option<f32>),
    LeftOf(f32),
}

/// An id, and a number that changes whenever it must leave and re-enter views.
pub type Life = (u64, u64);

#[derive(Clone, Debug, PartialEq)]
pub struct Sight {
    pub id: u64,
    pub at: Point,
    pub distance: f32,
    pub priority: f32,
    pub data: u32,
    /// A bit for each part.
    pub readable: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub range: f32,
    pub cap: usize,
    pub decay: f32,
    pub top: f32,
    pub hysteresis: f32,
    pub chain: Chain,
    pub things: IdMap<Thing>,
    pub people: BTreeMap<u64, Person>,
    pub zones: BTreeMap<String, (Area, bool)>,
    pub occluders: BTreeMap<u64, Blocker>,
    /// As of the last tick.
    pub spotted: Spotted,
    /// Ids that were added since the last tick.
    pub added: BTreeSet<u64>,
    /// Those that were attached or detached since then, and those that were given another parent.
    pub remounted: BTreeSet<u64>,
    pub reparented: BTreeSet<u64>,
    /// As of the last tick: each id's parent, the tick that added it, and its life's number.
    pub history: HashMap<u64, (Option<u64>, u64, u64)>,
    pub tick: u64,
}

pub fn distance(a: Point, b: Point) -> f32 {
    let (dx, dy, dz) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    (dx * dx + dy * dy + dz * dz).sqrt()
}

impl Person {
    pub fn is_active(&self) -> bool {
        !self.passive && !self.sees_all
    }
}

impl Area {
    fn contains(self, p: Point) -> bool {
        match self {
            Self::Ball(centre, radius) => distance(p, centre) <= radius,
            Self::Block(c, w, h, d) => {
                (p[0] - c[0]).abs() <= w / 2.0
                    && (p[1] - c[1]).abs() <= h / 2.0
                    && d.is_none_or(|d| (p[2] - c[2]).abs() <= d / 2.0)
            }
            Self::LeftOf(x) => p[0] <= x,
        }
    }
}

impl Model {
    /// The entity and its ancestors, for as far as they exist. It has no end if they form a cycle.
    fn walk_up(&self, id: u64) -> impl Iterator<Item = (u64, &Thing)> {
        let find = |id: u64| Some((id, self.things.get(&id)?));
        successors(find(id), move |(_, thing)| find(thing.parent?))
    }

    /// It makes no list of the ancestry, since it is asked for every player and entity.
    pub fn root_with_id(&self, id: u64) -> Option<(u64, &Thing)> {
        self.walk_up(id).take(MOST_ANCESTORS + 1).find(|(_, thing)| thing.parent.is_none())
    }

    /// The entity and its ancestors, ending with the root.
    pub fn ancestry(&self, id: u64) -> Option<Vec<u64>> {
        self.root(id)?;
        Some(self.walk_up(id).map(|(id, _)| id).collect())
    }

    pub fn root(&self, id: u64) -> Option<&Thing> {
        self.root_with_id(id).map(|(_, root)| root)
    }

    pub fn life(&self, id: u64) -> Life {
        (id, self.history[&id].2)
    }

    /// From the nearest eye that measures a point in this scene.
    pub fn distance_to_point(&self, person: &Person, scene: Option<u64>, at: Point) -> Option<f32> {
        let measure = |eye: &Eye| self.distance_from(person, eye, scene, at);
        person.eyes.iter().filter_map(measure).reduce(f32::min)
    }

    pub fn distance_from(
        &self,
        person: &Person,
        eye: &Eye,
        scene: Option<u64>,
        at: Point,
    ) -> Option<f32> {
        let scene = scene.filter(|_| !person.sees_all);
        match *eye {
            Eye::At(from) => {
                scene.is_none_or(|scene| person.scenes.contains(&scene)).then(|| distance(at, from))
            }
            Eye::Following(id) => {
                let from = self.root(id)?;
                (scene.is_none() || scene == from.scene).then(|| distance(at, from.at))
            }
        }
    }

    fn distance(&self, person: &Person, root: &Thing) -> f32 {
        let to_centre = self.distance_to_point(person, root.scene, root.at);
        (to_centre.unwrap_or(f32::INFINITY) - root.radius).max(0.0)
    }

    fn effective(&self, person: &Person, id: u64, distance: f32) -> f32 {
        let has_hysteresis = self.walk_up(id).all(|(id, _)| self.was_visible(person, id));
        if has_hysteresis { distance - self.hysteresis } else { distance }
    }

    fn zones_with<'a>(&'a self, person: &'a Person, at: Point) -> impl Iterator<Item = bool> + 'a {
        person
            .zones
            .iter()
            .map(|id| self.zones[id])
            .filter(move |zone| zone.0.contains(at))
            .map(|zone| zone.1)
    }

    fn follows(person: &Person, id: u64) -> bool {
        person.eyes.iter().any(|eye| matches!(eye, Eye::Following(followed) if *followed == id))
    }

    fn is_in_scene_of(&self, person: &Person, root: &Thing) -> bool {
        let Some(scene) = root.scene else { return true };
        let looks_into_it = |eye: &Eye| match *eye {
            Eye::At(_) => false,
            Eye::Following(id) => self.root(id).is_some_and(|from| from.scene == Some(scene)),
        };
        person.scenes.contains(&scene) || person.eyes.iter().any(looks_into_it)
    }

    pub fn is_in_range(&self, person: &Person, root: &Thing, distance: f32) -> bool {
        distance.is_finite() && distance <= root.range.or(person.range).unwrap_or(self.range)
    }

    /// For a root.
    fn is_in_range_with_hysteresis(&self, person: &Person, id: u64, root: &Thing) -> bool {
        self.is_in_range(person, root, self.effective(person, id, self.distance(person, root)))
    }

    pub fn was_visible(&self, person: &Person, id: u64) -> bool {
        person.previous.contains(&self.life(id))
    }

    /// Why the rule `range` hides a root, if it does.
    fn why_range_hides(&self, person: &Person, id: u64, root: &Thing) -> Option<Reason> {
        if self.is_revealed(person, id, root) {
            return None;
        }
        if !self.is_in_range_with_hysteresis(person, id, root) {
            return Some(Reason::OutOfRange);
        }
        person.vision?;
        self.perceive(person, id, self.was_visible(person, id)).unwrap().why_hidden()
    }

    fn is_revealed(&self, person: &Person, id: u64, root: &Thing) -> bool {
        self.is_revealed_by_name(person, root) || self.spotter_of(person, id).is_some()
    }

    fn is_revealed_by_name(&self, person: &Person, root: &Thing) -> bool {
        root.always
            || root.revealed_to.iter().any(|group| person.groups.contains(group))
            || self.zones_with(person, root.at).any(|reveals| reveals)
    }

    /// Whether the source yields the root with this id.
    fn is_candidate(&self, player: u64, id: u64, root: &Thing) -> bool {
        let person = &self.people[&player];
        let is_standard = || {
            self.is_in_range_with_hysteresis(person, id, root)
                || Self::follows(person, id)
                || root.owner == Some(player)
                || person.overrides.get(&id) == Some(&true)
                || self.is_revealed(person, id, root) && self.is_in_scene_of(person, root)
        };
        person.sees_all
            || self.chain.has_all_source
            || self.chain.has_standard_source && is_standard()
            || Chain::offers_to(&self.chain.offers, player).any(|offer| offer == id)
    }

    fn applies(&self, link: &Link, player: u64) -> bool {
        match link.players {
            Players::All => true,
            Players::WithEvenId => player.is_multiple_of(2),
            Players::InGroup(group) => self.people[&player].groups.contains(&group),
        }
    }

    /// One rule's answer, for an entity with this root. A rule that panics hides.
    fn opinion(
        &self,
        link: &Link,
        (player, person): (u64, &Person),
        (id, thing): (u64, &Thing),
        root: &Thing,
    ) -> Option<Interest> {
        if !self.applies(link, player) {
            return None;
        }
        let data = u64::from(thing.data);
        let hides_if = |holds: bool| holds.then_some(Interest::Hidden);
        match link.logic {
            Logic::Scene => hides_if(!self.is_in_scene_of(person, root)),
            Logic::Override if *person.overrides.get(&id)? => Some(Interest::Observed),
            Logic::Override => Some(Interest::Hidden),
            Logic::Owner if thing.owner == Some(player) || Self::follows(person, id) => {
                Some(Interest::Observed)
            }
            Logic::Owner => hides_if(thing.owner_only),
            Logic::Audience => hides_if(
                !thing.only_for.as_ref()?.iter().any(|group| person.groups.contains(group)),
            ),
            Logic::Range if thing.parent.is_some() => None,
            Logic::Range => hides_if(self.why_range_hides(person, id, root).is_some()),
            Logic::ByPayload(one_in, answer) => is_picked(player, data, one_in).then_some(answer),
            Logic::Beyond(distance, answer) => {
                (self.distance(person, root) > distance).then_some(answer)
            }
            Logic::ByOtherEntity(other) => {
                hides_if(is_picked(self.things.get(&other)?.data.into(), data, 3))
            }
            Logic::ByFollowed => {
                let payload = |eye: &Eye| match *eye {
                    Eye::At(_) => None,
                    Eye::Following(id) => self.root(id).map(|_| u64::from(self.things[&id].data)),
                };
                hides_if(is_picked(person.eyes.iter().filter_map(payload).sum(), data, 4))
            }
            Logic::Panics(one_in) => hides_if(is_picked(0, data, one_in)),
        }
    }

    /// Whether the rules and the fallback let the entity through, and why. Neither the source nor the
    /// cap is consulted.
    pub fn verdict(&self, player: u64, id: u64) -> (bool, Reason) {
        let (person, thing) = (&self.people[&player], &self.things[&id]);
        let Some(root) = self.root(id) else { return (false, Reason::NoRoot) };
        if person.sees_all {
            return (true, Reason::SeesAll);
        }
        if let Some(parent) = thing.parent.filter(|&parent| !self.verdict(player, parent).0) {
            return (false, Reason::ParentHidden(EntityId(parent)));
        }
        for link in &self.chain.links {
            let Some(opinion) = self.opinion(link, (player, person), (id, thing), root) else {
                continue;
            };
            let reason = match link.logic {
                Logic::Range => self.why_range_hides(person, id, root).unwrap(),
                Logic::Panics(_) => Reason::RulePanicked(link.name.clone()),
                _ => Reason::Rule(link.name.clone()),
            };
            return (opinion == Interest::Observed, reason);
        }

        if self.chain.fallback == Interest::Hidden {
            (false, Reason::Fallback)
        } else if let Some(parent) = thing.parent {
            (true, Reason::WithParent(EntityId(parent)))
        } else {
            (true, self.why_near_enough(player, id, root))
        }
    }

    fn why_near_enough(&self, player: u64, id: u64, root: &Thing) -> Reason {
        let person = &self.people[&player];
        let is_range =
            |link: &Link| matches!(link.logic, Logic::Range) && self.applies(link, player);
        let heeds_sight = self.chain.links.iter().any(is_range);
        let perceive = |was_visible| {
            let perceived = self.perceive(person, id, was_visible)?;
            Some(if heeds_sight { perceived } else { Perceived::Seen })
        };
        match perceive(false) {
            Some(Perceived::Seen) => return Reason::InRange,
            Some(Perceived::Sensed) => return Reason::Sensed,
            _ => {}
        }
        if self.is_revealed_by_name(person, root) {
            Reason::Revealed
        } else if let Some(spotter) = self.spotter_of(person, id) {
            Reason::Spotted(EntityId(spotter))
        } else if self.was_visible(person, id)
            && perceive(true).is_some_and(|how| how.why_hidden().is_none())
        {
            Reason::Hysteresis
        } else {
            Reason::Fallback
        }
    }

    /// All that the player observes, in the cap's order.
    pub fn observed(&self, player: u64) -> Vec<Sight> {
        let person = &self.people[&player];
        let is_observed = |&id: &u64| {
            let Some((root_id, root)) = self.root_with_id(id) else { return false };
            self.is_candidate(player, root_id, root) && self.verdict(player, id).0
        };
        let observed: Vec<u64> = self.things.keys().copied().filter(is_observed).collect();
        let mut tiers = HashMap::default();
        for &id in &observed {
            let thing = &self.things[&id];
            let pins = [
                Self::follows(person, id),
                thing.owner == Some(player),
                person.overrides.get(&id) == Some(&true),
                thing.always,
            ];
            let tier = pins.iter().position(|&pin| pin).unwrap_or(4);
            for (ancestor, _) in self.walk_up(id) {
                let best = tiers.entry(ancestor).or_insert(tier);
                *best = tier.min(*best);
            }
        }
        let mut keyed: Vec<_> = observed
            .iter()
            .map(|&id| {
                let root = self.root(id).unwrap();
                let priority = |d: f32| match (tiers[&id], d) {
                    (0..4, _) => self.top,
                    (_, f32::INFINITY) => 0.0,
                    _ => {
                        let zones = self.zones_with(person, root.at).count() as f32;
                        (self.top - d * self.decay + 0.5 * zones + root.boost).clamp(0.0, self.top)
                    }
                };
                let distance = self.distance(person, root);
                let effective = self.effective(person, id, distance);
                let sight = Sight {
                    id,
                    at: root.at,
                    distance,
                    priority: priority(distance),
                    data: self.things[&id].data,
                    readable: self.readable(player, id),
                };
                ((tiers[&id], -priority(effective), effective, self.tie_break(id)), sight)
            })
            .collect();
        keyed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap());
        keyed.into_iter().map(|(_, sight)| sight).collect()
    }

    pub fn readable(&self, player: u64, id: u64) -> u32 {
        let (person, thing) = (&self.people[&player], &self.things[&id]);
        let is_reader = |group: Option<u64>| match group {
            Some(group) => person.groups.contains(&group),
            None => thing.owner == Some(player) || Self::follows(person, id),
        };
        let mut readable = u32::MAX;
        for &(part, _) in &thing.private {
            if !thing.private.iter().any(|&(other, group)| other == part && is_reader(group)) {
                readable &= !(1 << part);
            }
        }
        readable
    }

    fn tie_break(&self, id: u64) -> (u64, usize, u64) {
        let (root, _) = self.root_with_id(id).unwrap();
        (root, self.walk_up(id).count(), id)
    }

    pub fn cap_of(&self, player: u64) -> usize {
        self.people[&player].cap.unwrap_or(self.cap)
    }

    /// Every player's view.
    pub fn tick(&mut self) -> BTreeMap<u64, Vec<Sight>> {
        self.tick += 1;
        let added = std::mem::take(&mut self.added);
        let kept = &std::mem::take(&mut self.remounted) - &std::mem::take(&mut self.reparented);
        let is_new = |id: &u64| {
            added.contains(id) || self.history[id].0 != self.things[id].parent && !kept.contains(id)
        };
        let history = self.things.iter().map(|(&id, thing)| {
            // What lies above a remount makes no difference to what lies below it.
            let line = self.ancestry(id).unwrap_or(vec![id]);
            let below = line.split_inclusive(|id| kept.contains(id)).next().unwrap();
            let reenters = below.iter().any(is_new);
            let since = if added.contains(&id) { self.tick } else { self.history[&id].1 };
            (id, (thing.parent, since, if reenters { self.tick } else { self.history[&id].2 }))
        });
        self.history = history.collect();
        self.spotted = self.spot();

        let mut views = BTreeMap::new();
        for player in self.people.keys().copied().collect::<Vec<_>>() {
            let mut view = self.observed(player);
            let cut = view.split_off(self.cap_of(player).min(view.len()));
            self.people.get_mut(&player).unwrap().cut = cut.iter().map(|sight| sight.id).collect();
            let key = |sight: &Sight| (-sight.priority, sight.distance);
            view.sort_by(|a, b| {
                let order = key(a).partial_cmp(&key(b)).unwrap();
                order.then_with(|| self.tie_break(a.id).cmp(&self.tie_break(b.id)))
            });
            self.people.get_mut(&player).unwrap().previous =
                view.iter().map(|sight| self.life(sight.id)).collect();
            views.insert(player, view);
        }
        views
    }
}

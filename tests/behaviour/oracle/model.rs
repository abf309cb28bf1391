//! The specification by brute force. It shares no code with the library.

use std::collections::{BTreeMap, BTreeSet};

use purview::{EntityId, Reason};

pub type Point = [f32; 3];

#[derive(Clone, Debug, Default)]
pub struct Thing {
    pub at: Point,
    pub data: u32,
    pub scene: Option<u64>,
    pub parent: Option<u64>,
    pub owner: Option<u64>,
    pub owner_only: bool,
    pub always: bool,
    pub only_for: Option<Vec<u64>>,
    pub revealed_to: Vec<u64>,
    pub range: Option<f32>,
    pub boost: f32,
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
    pub scenes: BTreeSet<u64>,
    pub groups: BTreeSet<u64>,
    pub zones: BTreeSet<String>,
    /// True shows and false hides.
    pub overrides: BTreeMap<u64, bool>,
    /// The lives in its last view.
    pub previous: BTreeSet<Life>,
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
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub range: f32,
    pub cap: usize,
    pub decay: f32,
    pub top: f32,
    pub hysteresis: f32,
    pub has_own_rule: bool,
    pub things: BTreeMap<u64, Thing>,
    pub people: BTreeMap<u64, Person>,
    pub zones: BTreeMap<String, (Area, bool)>,
    /// Ids that were added since the last tick.
    pub added: BTreeSet<u64>,
    /// As of the last tick: each id's parent, the tick that added it, and its life's number.
    pub history: BTreeMap<u64, (Option<u64>, u64, u64)>,
    pub tick: u64,
}

/// The rule that runs add to the standard chain.
pub fn own_rule_hides(player: u64, data: u32) -> bool {
    (u64::from(data) + player).is_multiple_of(7)
}

fn distance(a: Point, b: Point) -> f32 {
    let (dx, dy, dz) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    (dx * dx + dy * dy + dz * dz).sqrt()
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
    /// The entity and its ancestors, ending with the root.
    fn ancestry(&self, id: u64) -> Option<Vec<u64>> {
        let mut line = vec![id];
        while let Some(parent) = self.things.get(line.last()?)?.parent {
            line.push(parent);
            if line.len() > 9 {
                return None;
            }
        }
        Some(line)
    }

    fn root(&self, id: u64) -> Option<&Thing> {
        Some(&self.things[self.ancestry(id)?.last()?])
    }

    pub fn life(&self, id: u64) -> Life {
        (id, self.history[&id].2)
    }

    fn distance(&self, person: &Person, root: &Thing) -> f32 {
        let measure = |eye: &Eye| match *eye {
            Eye::At(at) => root
                .scene
                .is_none_or(|scene| person.scenes.contains(&scene))
                .then(|| distance(root.at, at)),
            Eye::Following(id) => {
                let from = self.root(id)?;
                (root.scene.is_none() || root.scene == from.scene)
                    .then(|| distance(root.at, from.at))
            }
        };
        person.eyes.iter().filter_map(measure).fold(f32::INFINITY, f32::min)
    }

    fn effective(&self, person: &Person, id: u64, distance: f32) -> f32 {
        if person.previous.contains(&self.life(id)) { distance - self.hysteresis } else { distance }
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

    /// Whether the entity is observed, before the cap, and why.
    pub fn verdict(&self, player: u64, id: u64) -> (bool, Reason) {
        let (person, thing) = (&self.people[&player], &self.things[&id]);
        let Some(root) = self.root(id) else { return (false, Reason::NoRoot) };
        if let Some(parent) = thing.parent.filter(|&parent| !self.verdict(player, parent).0) {
            return (false, Reason::ParentHidden(EntityId(parent)));
        }
        let rule = |observed, name: &str| (observed, Reason::Rule(name.into()));
        let looks_into = |scene| {
            person.eyes.iter().any(|eye| matches!(eye, Eye::Following(id) if self.root(*id).is_some_and(|r| r.scene == Some(scene))))
        };
        let in_any = |groups: &[u64]| groups.iter().any(|group| person.groups.contains(group));
        let distance = self.distance(person, root);
        let in_range =
            |d: f32| d.is_finite() && d <= thing.range.or(person.range).unwrap_or(self.range);

        if root.scene.is_some_and(|scene| !person.scenes.contains(&scene) && !looks_into(scene)) {
            rule(false, "scene")
        } else if let Some(&shown) = person.overrides.get(&id) {
            rule(shown, "override")
        } else if thing.owner == Some(player) || Self::follows(person, id) {
            rule(true, "owner")
        } else if thing.owner_only {
            rule(false, "owner")
        } else if thing.only_for.as_ref().is_some_and(|groups| !in_any(groups)) {
            rule(false, "audience")
        } else if self.has_own_rule && own_rule_hides(player, thing.data) {
            rule(false, "own")
        } else if let Some(parent) = thing.parent {
            (true, Reason::WithParent(EntityId(parent)))
        } else if in_range(distance) {
            (true, Reason::InRange)
        } else if thing.always
            || in_any(&thing.revealed_to)
            || self.zones_with(person, thing.at).any(|reveals| reveals)
        {
            (true, Reason::Revealed)
        } else if in_range(self.effective(person, id, distance)) {
            (true, Reason::Hysteresis)
        } else {
            (false, Reason::OutOfRange)
        }
    }

    /// All that the player observes, in the cap's order.
    pub fn observed(&self, player: u64) -> Vec<Sight> {
        let person = &self.people[&player];
        let observed: Vec<u64> =
            self.things.keys().copied().filter(|&id| self.verdict(player, id).0).collect();
        let mut tiers = BTreeMap::new();
        for &id in &observed {
            let thing = &self.things[&id];
            let pins = [
                Self::follows(person, id),
                thing.owner == Some(player),
                person.overrides.get(&id) == Some(&true),
                thing.always,
            ];
            let tier = pins.iter().position(|&pin| pin).unwrap_or(4);
            for ancestor in self.ancestry(id).unwrap() {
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
                };
                ((tiers[&id], -priority(effective), effective, self.tie_break(id)), sight)
            })
            .collect();
        keyed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap());
        keyed.into_iter().map(|(_, sight)| sight).collect()
    }

    fn tie_break(&self, id: u64) -> (u64, usize, u64) {
        let line = self.ancestry(id).unwrap();
        (line[line.len() - 1], line.len(), id)
    }

    pub fn cap_of(&self, player: u64) -> usize {
        self.people[&player].cap.unwrap_or(self.cap)
    }

    /// Every player's view.
    pub fn tick(&mut self) -> BTreeMap<u64, Vec<Sight>> {
        self.tick += 1;
        let added = std::mem::take(&mut self.added);
        let is_new = |id: &u64| added.contains(id) || self.history[id].0 != self.things[id].parent;
        let history = self.things.iter().map(|(&id, thing)| {
            let reenters = self.ancestry(id).unwrap_or(vec![id]).iter().any(is_new);
            let since = if added.contains(&id) { self.tick } else { self.history[&id].1 };
            (id, (thing.parent, since, if reenters { self.tick } else { self.history[&id].2 }))
        });
        self.history = history.collect();

        let mut views = BTreeMap::new();
        for player in self.people.keys().copied().collect::<Vec<_>>() {
            let mut view = self.observed(player);
            view.truncate(self.cap_of(player));
            let key = |sight: &Sight| (-sight.priority, sight.distance, self.tie_break(sight.id));
            view.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap());
            self.people.get_mut(&player).unwrap().previous =
                view.iter().map(|sight| self.life(sight.id)).collect();
            views.insert(player, view);
        }
        views
    }
}

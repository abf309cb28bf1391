//! Chains as data, which the model reads and from which the library's chain is built.

use fastrand::Rng;
use purview::*;

#[derive(Clone, Debug)]
pub struct Chain {
    pub has_all_source: bool,
    pub has_standard_source: bool,
    /// A custom source offers each player some of these ids.
    pub offers: Vec<u64>,
    pub links: Vec<Link>,
    pub fallback: Interest,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub name: String,
    pub logic: Logic,
    pub players: Players,
}

#[derive(Clone, Copy, Debug)]
pub enum Logic {
    Scene,
    Override,
    Owner,
    Audience,
    Range,
    /// Gives this answer for one payload in so many, which differ from player to player.
    ByPayload(u64, Interest),
    /// Gives this answer for what is farther than this.
    Beyond(f32, Interest),
    /// Hides by the payload of the entity with this id, so one write can change every view.
    ByOtherEntity(u64),
    /// Hides by the payloads of the entities that the player follows.
    ByFollowed,
    /// Panics for one payload in so many.
    Panics(u64),
}

/// Whom a rule is for.
#[derive(Clone, Copy, Debug)]
pub enum Players {
    All,
    WithEvenId,
    InGroup(u64),
}

const BUILT_IN: [(&str, Logic); 5] = [
    ("scene", Logic::Scene),
    ("override", Logic::Override),
    ("owner", Logic::Owner),
    ("audience", Logic::Audience),
    ("range", Logic::Range),
];

/// The arbitrary choice that custom rules and sources make.
pub fn is_picked(a: u64, b: u64, one_in: u64) -> bool {
    a.wrapping_add(b).is_multiple_of(one_in)
}

impl Default for Chain {
    /// The standard chain.
    fn default() -> Self {
        let link =
            |(name, logic): (&str, Logic)| Link { name: name.into(), logic, players: Players::All };
        Self {
            has_all_source: false,
            has_standard_source: true,
            offers: Vec::new(),
            links: BUILT_IN.map(link).into(),
            fallback: Interest::Observed,
        }
    }
}

impl Chain {
    /// The standard chain, half of the time with one rule that hides.
    pub fn usual(rng: &mut Rng) -> Self {
        let mut chain = Self::default();
        if rng.bool() {
            let logic = Logic::ByPayload(7, Interest::Hidden);
            chain.links.insert(4, Link { name: "own".into(), logic, players: Players::All });
        }
        chain
    }

    /// Any source, any of the built-in rules in any order, rules of every other kind, either fallback.
    pub fn random(rng: &mut Rng, entity_id: impl Fn(&mut Rng) -> u64) -> Self {
        let mut chain = Self::default();
        chain.links.retain(|_| rng.u8(..5) > 0);
        for number in 0..rng.usize(..4) {
            let answer = if rng.bool() { Interest::Observed } else { Interest::Hidden };
            let logic = match rng.u8(..8) {
                0..4 => Logic::ByPayload(rng.u64(2..8), answer),
                4..6 => Logic::Beyond(rng.f32() * 40.0, answer),
                6 => Logic::ByOtherEntity(entity_id(rng)),
                _ => Logic::Panics(97),
            };
            let link = Link { name: format!("own {number}"), logic, players: Players::All };
            chain.links.insert(rng.usize(..=chain.links.len()), link);
        }
        if rng.bool() {
            rng.shuffle(&mut chain.links);
        }
        for link in &mut chain.links {
            link.players = match rng.u8(..8) {
                0 => Players::WithEvenId,
                1 => Players::InGroup(rng.u64(..3)),
                _ => Players::All,
            };
        }
        if rng.u8(..4) == 0 {
            chain.fallback = Interest::Hidden;
        }
        chain.has_all_source = rng.u8(..8) == 0;
        chain.has_standard_source = rng.u8(..8) > 0;
        if rng.bool() || !chain.has_standard_source {
            chain.offers = (0..30).map(|_| entity_id(rng)).collect();
        }
        chain
    }

    pub fn offers_to(offers: &[u64], player: u64) -> impl Iterator<Item = u64> {
        offers.iter().copied().filter(move |&id| is_picked(player, id, 3))
    }

    pub fn build(&self, is_local: bool) -> InterestChain<u32> {
        let mut sources = Vec::new();
        if self.has_all_source {
            sources.push(Source::all());
        }
        if self.has_standard_source {
            sources.push(Source::standard());
        }
        if !self.offers.is_empty() {
            let ids = self.offers.clone();
            sources.push(source_fn(move |player, offers| {
                offers.extend(Self::offers_to(&ids, player.id().0).map(EntityId))
            }));
        }
        InterestChain::new()
            .with_source(sources.into_iter().reduce(Source::and).unwrap())
            .with_rules(self.links.iter().map(|link| link.build(is_local)))
            .with_fallback(self.fallback)
    }
}

impl Link {
    fn build(&self, is_local: bool) -> Rule<u32> {
        let name = self.name.clone();
        let rule = match self.logic {
            Logic::Scene | Logic::Override | Logic::Owner | Logic::Audience | Logic::Range => {
                let standard = InterestChain::standard();
                standard.rules().iter().find(|rule| rule.name() == name).unwrap().clone()
            }
            Logic::ByPayload(one_in, answer) => rule_fn::<u32>(name, move |player, entity| {
                is_picked(player.id().0, u64::from(*entity.data()), one_in).then_some(answer)
            }),
            Logic::Beyond(distance, answer) => rule_fn(name, move |player, entity| {
                (player.distance_to(entity) > distance).then_some(answer)
            }),
            Logic::ByOtherEntity(id) => rule_fn::<u32>(name, move |player, entity| {
                let other = *player.world().entity(EntityId(id))?.data();
                is_picked(other.into(), u64::from(*entity.data()), 3).then_some(Interest::Hidden)
            }),
            Logic::ByFollowed => rule_fn::<u32>(name, |player, entity| {
                let followed = player.following().map(|followed| u64::from(*followed.data())).sum();
                is_picked(followed, u64::from(*entity.data()), 4).then_some(Interest::Hidden)
            }),
            Logic::Panics(one_in) => rule_fn::<u32>(name, move |_, entity| {
                if is_picked(0, u64::from(*entity.data()), one_in) {
                    // This skips the panic hook, which would print each one.
                    std::panic::resume_unwind(Box::new("on purpose"));
                }
                None
            }),
        };
        let reads_the_world = matches!(self.logic, Logic::ByOtherEntity(_));
        let rule = if is_local && !reads_the_world { rule.local() } else { rule };
        match self.players {
            Players::All => rule,
            Players::WithEvenId => rule.for_players(|player| player.id().0 % 2 == 0),
            Players::InGroup(group) => {
                rule.for_players(move |player| player.is_in_group(GroupId(group)))
            }
        }
    }
}

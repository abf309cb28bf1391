//! Checks the bots at the end, and says how the game went.

use std::fmt;
use std::io::{self, Write};

use purview::{PlayerId, View};
use serde_json::{Value, json};

use super::arena::Score;
use super::bot::Holdings;
use super::reference::Reference;
use super::sockets::Outcome;
use crate::Failure;

pub struct Report {
    pub bots: u32,
    pub entities: usize,
    pub ticks: u64,
    pub score: Score,
    /// `None` without `--nodes`.
    pub nodes: Option<u16>,
    pub hand_overs: u64,
    pub tally: Tally,
}

#[derive(Default)]
pub struct Tally {
    pub mismatches: u32,
    /// To the bots that have no mismatch.
    bytes_sent: usize,
}

impl Tally {
    /// Compares what each bot holds with its view, and that with any reference. It tells the user
    /// of each mismatch.
    pub fn check(
        outcomes: Vec<Result<Outcome, Failure>>,
        views: &[(PlayerId, View)],
        reference: Option<&Reference>,
    ) -> io::Result<Self> {
        let mut tally = Self::default();
        for (outcome, (player, view)) in outcomes.into_iter().zip(views) {
            let checked = outcome.and_then(|outcome| {
                compare(view, &outcome.held)?;
                if let Some(reference) = reference {
                    reference.compare(*player, view)?;
                }
                Ok(outcome.bytes_sent)
            });
            match checked {
                Ok(bytes_sent) => tally.bytes_sent += bytes_sent,
                Err(cause) => {
                    tally.mismatches += 1;
                    writeln!(io::stderr(), "bot {}: {cause}", player.0)?;
                }
            }
        }
        Ok(tally)
    }
}

fn compare(view: &View, held: &Holdings) -> Result<(), Failure> {
    let expected: Holdings =
        view.iter().map(|seen| (seen.id().0, [seen.position().x(), seen.position().y()])).collect();
    match held.keys().chain(expected.keys()).find(|id| held.get(id) != expected.get(id)) {
        Some(id) => Err(format!(
            "it has entity {id} at {:?}, but its view has {:?}",
            held.get(id),
            expected.get(id)
        )
        .into()),
        None => Ok(()),
    }
}

impl Report {
    pub fn to_json(&self) -> Value {
        let mut report = json!({
            "bots": self.bots,
            "ticks": self.ticks,
            "mismatches": self.tally.mismatches,
            "entities": self.entities,
            "bytes_sent": self.tally.bytes_sent,
            "rocks_shot": self.score.rocks,
            "ores_mined": self.score.ores,
        });
        if let Some(nodes) = self.nodes {
            report["nodes"] = nodes.into();
            report["hand_overs"] = self.hand_overs.into();
        }
        report
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bots, entities, ticks, score, nodes, hand_overs, tally } = self;
        writeln!(f, "{bots} bots, {entities} entities, {ticks} ticks")?;
        match nodes {
            Some(1) => writeln!(f, "1 node")?,
            Some(nodes) => writeln!(f, "{nodes} nodes, {hand_overs} hand-overs")?,
            None => {}
        }
        writeln!(f, "{score}, {} bytes sent", tally.bytes_sent)?;
        write!(f, "{} of {bots} bots hold exactly their view", bots - tally.mismatches)?;
        if nodes.is_some() {
            write!(f, ", as one manager would give it")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use purview::{Batch, Entity, EntityId, Player};

    use super::*;
    use crate::demo::server;

    const PLAYER: PlayerId = PlayerId(1);

    fn world(entity_at: [f32; 2]) -> Batch {
        let mut batch = Batch::new();
        batch.register_player(PLAYER, Player::at([0.0, 0.0]));
        batch.update_entity(EntityId(7), Entity::at(entity_at));
        batch
    }

    fn view_of(world: Batch) -> View {
        let (manager, mut resolver) = server::settings().build().unwrap();
        manager.apply(world).unwrap();
        resolver.tick();
        manager.visible_entities(PLAYER).unwrap()
    }

    #[test]
    fn a_missing_stale_or_extra_entity_is_a_mismatch() {
        let view = view_of(world([1.0, 2.0]));
        let holdings =
            [&[(7, [1.0, 2.0])][..], &[], &[(7, [1.0, 2.5])], &[(7, [1.0, 2.0]), (8, [0.0, 0.0])]];
        let agree = holdings.map(|held| compare(&view, &held.iter().copied().collect()).is_ok());
        assert_eq!(agree, [true, false, false, false]);
    }

    #[test]
    fn a_bot_that_holds_a_wrong_view_is_a_mismatch() {
        let views = [(PLAYER, view_of(world([1.0, 2.0])))];
        for (truth, mismatches) in [([1.0, 2.0], 0), ([2.0, 1.0], 1)] {
            let reference = Reference::new(world(truth), &views).unwrap();
            let outcome = Outcome { bytes_sent: 0, held: [(7, [1.0, 2.0])].into() };
            let tally = Tally::check(vec![Ok(outcome)], &views, Some(&reference)).unwrap();
            assert_eq!(tally.mismatches, mismatches);
        }
    }
}

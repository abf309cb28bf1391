//! The second stage: the rules' verdicts, one generation at a time, and each survivor's bonuses.

use super::candidates::{Candidates, Notable, note};
use super::chain::InterestChain;
use super::priority::ZONE_BONUS;
use super::rule::{Logic, record};
use crate::world::flags::{ALWAYS_VISIBLE, BOOSTED, PARENT};
use crate::world::{Interest, NOWHERE, PlayerRef};

impl<T> InterestChain<T> {
    /// Judges the gathered roots, then the children of those observed, and so on down.
    #[inline]
    pub(super) fn judge(&self, player: &PlayerRef<'_, T>, candidates: &mut Candidates) {
        let entities = &player.world().entities;
        if !player.state.zones.is_empty() {
            for (bonus, &slot) in candidates.zone_bonuses.iter_mut().zip(candidates.hits.items()) {
                *bonus = ZONE_BONUS * player.shared_zones(slot).count() as f32;
            }
        }
        let (mut first, mut first_notable) = (0, 0);
        while first < candidates.len() {
            self.ask_rules(player, candidates, first, first_notable);
            let generation = first_notable..candidates.notables.len();
            (first, first_notable) = (candidates.len(), generation.end);
            for place in generation {
                let index = candidates.notables[place].index as usize;
                if candidates.notes[index] & note::GONE != 0 {
                    continue;
                }
                let slot = candidates.hits.items[index];
                candidates.rate(player, place, slot);
                if entities.has(slot, PARENT) {
                    for child in entities.families.children(slot) {
                        candidates.push(child, candidates.hits.distances[index], place as u32);
                    }
                }
            }
        }
    }

    /// Asks each rule in turn about the undecided from these places on.
    #[inline]
    fn ask_rules(
        &self,
        player: &PlayerRef<'_, T>,
        candidates: &mut Candidates,
        first: usize,
        first_notable: usize,
    ) {
        for rule in self.rules() {
            match (rule.applies_to(player), &rule.logic) {
                (Ok(false), _) => {}
                (Ok(true), Logic::BuiltIn(rule)) => {
                    let Candidates { hits, notes, notables, hidden, scale, .. } = candidates;
                    for notable in &notables[first_notable..] {
                        let index = notable.index as usize;
                        let note = &mut notes[index];
                        if *note & note::DECIDED == 0 {
                            let credit =
                                if *note & note::PREVIOUS != 0 { scale.hysteresis } else { 0.0 };
                            record(
                                rule.opinion(
                                    player,
                                    hits.items[index],
                                    hits.distances[index] - credit,
                                ),
                                note,
                                hidden,
                            );
                        }
                    }
                }
                (Ok(true), Logic::Custom(custom)) => {
                    let Candidates { hits, notes, hidden, .. } = candidates;
                    let mut next = first;
                    while rule
                        .contain(|| custom.judge(player, hits.items(), notes, &mut next, hidden))
                        .is_err()
                    {
                        record(Some(Interest::Hidden), &mut notes[next], hidden);
                    }
                }
                (Err(_), _) => candidates.hide_undecided(first),
            }
        }
        if self.fallback() == Interest::Hidden {
            candidates.hide_undecided(first);
        }
    }
}

impl Candidates {
    fn hide_undecided(&mut self, first: usize) {
        let undecided =
            self.notes[first..self.hits.len].iter_mut().filter(|note| **note & note::DECIDED == 0);
        undecided.for_each(|note| record(Some(Interest::Hidden), note, &mut self.hidden));
    }

    /// Gives an observed notable its bonuses and its tier, and raises its ancestors to that tier.
    #[inline]
    fn rate<T>(&mut self, player: &PlayerRef<'_, T>, mut place: usize, slot: u32) {
        let entities = &player.world().entities;
        let Notable { index, parent } = self.notables[place];
        if parent != NOWHERE {
            let from = self.notables[parent as usize].index as usize;
            self.zone_bonuses[index as usize] = self.zone_bonuses[from];
            self.boosts[index as usize] = self.boosts[from];
        } else if entities.has(slot, BOOSTED) {
            self.boosts[index as usize] = entities.traits(slot).boost;
        }

        let pin = if player.follows(slot) {
            note::BEST_PIN
        } else if player.owns(slot) {
            3
        } else if player.is_shown(slot) {
            2
        } else {
            u32::from(entities.has(slot, ALWAYS_VISIBLE))
        };
        while let Some(notable) = self.notables.get(place) {
            let note = &mut self.notes[notable.index as usize];
            if *note & note::PIN >= pin {
                break;
            }
            *note = *note & !note::PIN | pin;
            place = notable.parent as usize;
        }
    }
}

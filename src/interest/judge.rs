//! The second stage: the rules' verdicts, one generation at a time, and each survivor's bonuses.

use super::candidates::{Candidates, Notable, note};
use super::chain::InterestChain;
use super::facts::{self, Facts};
use super::priority::ZONE_BONUS;
use super::rule::{BuiltIn, Logic, record};

use crate::index::NOWHERE;
use crate::interest::flags::*;
use crate::model::Interest;
use crate::world::PlayerRef;

impl<T> InterestChain<T> {
    /// Judges the gathered roots, then the children of those observed, and so on down.
    #[inline]
    pub(super) fn judge(&self, player: &PlayerRef<'_, T>, candidates: &mut Candidates) {
        let entities = &player.world().entities;
        if !player.state.zones.is_empty() {
            candidates.count_shared_zones(player);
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
                if candidates.marks.has(slot, PARENT) {
                    for child in entities.children(slot) {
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
        let any_facts = candidates.find_facts(player, first_notable);
        for rule in self.rules() {
            match (rule.applies_to(player), &rule.logic) {
                (Ok(false), _) => {}
                (Ok(true), &Logic::BuiltIn(rule)) => {
                    if rule.opinion(any_facts).is_some() {
                        candidates.ask_built_in(rule, first_notable);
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
    /// Neighbours are mostly in the same zones, so each set of them is counted once.
    fn count_shared_zones<T>(&mut self, player: &PlayerRef<'_, T>) {
        let (sets, id) = (&player.world().zones.sets, player.state.registration.serial);
        for (bonus, &slot) in self.zone_bonuses.iter_mut().zip(self.hits.items()) {
            let Some(set) = sets.set_of(slot) else { return };
            let known = &mut self.bonus_by_set[set];
            if known.0 != id {
                *known = (id, ZONE_BONUS * player.shared_zones(slot).count() as f32);
            }
            *bonus = known.1;
        }
    }

    /// For the notables from `first` on. Returns all their facts together.
    #[inline]
    fn find_facts<T>(&mut self, player: &PlayerRef<'_, T>, first: usize) -> Facts {
        let mut any = 0;
        for place in first..self.notables.len() {
            let index = self.notables[place].index as usize;
            let (slot, distance) = (self.hits.items[index], self.hits.distances[index]);
            let facts =
                facts::of(player, slot, self.marks.flags(slot), self.effective(slot, distance));
            self.notables[place].facts = facts;
            any |= facts;
        }
        any
    }

    #[inline]
    fn ask_built_in(&mut self, rule: BuiltIn, first_notable: usize) {
        let (notes, mut hidden) = (&mut self.notes[..], self.hidden);
        for notable in &self.notables[first_notable..] {
            let note = &mut notes[notable.index as usize];
            let facts = notable.facts * Facts::from(*note & note::DECIDED == 0);
            record(rule.opinion(facts), note, &mut hidden);
        }
        self.hidden = hidden;
    }

    fn hide_undecided(&mut self, first: usize) {
        let undecided =
            self.notes[first..self.hits.len].iter_mut().filter(|note| **note & note::DECIDED == 0);
        undecided.for_each(|note| record(Some(Interest::Hidden), note, &mut self.hidden));
    }

    /// Gives an observed notable its bonuses and its tier, and raises its ancestors to that tier.
    #[inline]
    fn rate<T>(&mut self, player: &PlayerRef<'_, T>, mut place: usize, slot: u32) {
        let Notable { index, parent, facts } = self.notables[place];
        if parent != NOWHERE {
            let from = self.notables[parent as usize].index as usize;
            self.zone_bonuses[index as usize] = self.zone_bonuses[from];
            self.boosts[index as usize] = self.boosts[from];
        } else if self.marks.has(slot, BOOSTED) {
            self.boosts[index as usize] = player.world().entities.boost(slot);
        }

        let pin = facts::pin(facts);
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

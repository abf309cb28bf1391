//! The first stage: a source's candidates for one player.

use super::candidates::Candidates;
use super::marks::OFFERED;
use super::source::{Offers, Source};
use crate::contain::contain;
use crate::interest::flags::*;
use crate::world::PlayerRef;

impl<T> Source<T> {
    /// Whether a smaller radius makes [`gather`](Self::gather) yield less.
    pub(super) fn searches(&self) -> bool {
        self.has_standard && !self.has_all
    }

    /// Yields roots. Plain ones farther than `radius` may be left out, but no others.
    #[inline]
    pub(super) fn gather(
        &self,
        player: &PlayerRef<'_, T>,
        radius: f32,
        candidates: &mut Candidates,
    ) {
        candidates.clear();
        let mut gathering = Gathering { player, candidates };
        let entities = &player.world().entities;
        for offer in &self.custom {
            let mut add =
                |id| entities.slot_of(id).into_iter().for_each(|slot| gathering.offer_root(slot));
            let _ = contain("a source", || offer(player, &mut Offers(&mut add)));
        }
        if self.has_all {
            entities.live_slots().for_each(|slot| gathering.offer_root(slot));
        } else if self.has_standard {
            gathering.offer_unranged();
            gathering.search(radius);
        }
    }
}

struct Gathering<'a, T> {
    player: &'a PlayerRef<'a, T>,
    candidates: &'a mut Candidates,
}

impl<T> Gathering<'_, T> {
    #[inline]
    fn offer_root(&mut self, slot: u32) {
        if !self.candidates.marks.has(slot, CHILD | OFFERED) {
            self.candidates.offer(slot, self.player.distance_to_slot(slot));
        }
    }

    fn offer_if_in_range(&mut self, root: u32) {
        if !self.candidates.marks.has(root, OFFERED) {
            let distance = self.player.distance_to_slot(root);
            if self.player.is_in_range(root, self.candidates.effective(root, distance)) {
                self.candidates.offer(root, distance);
            }
        }
    }

    /// A pinned child lends its tier to its root, which a search cut short by the cap could miss.
    #[inline]
    fn offer_pinned(&mut self, slot: u32) {
        let entities = &self.player.world().entities;
        if !self.candidates.marks.has(slot, CHILD) {
            self.offer_root(slot);
        } else if !entities.has(slot, crate::world::EntityFlags::ORPHAN) {
            self.offer_if_in_range(entities.root(slot));
        }
    }

    /// Offers what the built-in rules let through at any range.
    #[inline]
    fn offer_unranged(&mut self) {
        let (player, world) = (self.player, self.player.world());
        player.followed_slots().for_each(|slot| self.offer_pinned(slot));
        world.search_index.owned_by(player.id()).iter().for_each(|&slot| self.offer_pinned(slot));
        player.state.overrides.shown.iter().for_each(|&slot| self.offer_pinned(slot));
        player.scenes().for_each(|scene| {
            let Some(index) = world.search_index.scene(scene) else { return };
            index.always_visible.iter().for_each(|&slot| self.offer_pinned(slot));
            for revealed in player.groups().iter().filter_map(|group| index.revealed.get(group)) {
                revealed.iter().for_each(|&slot| self.offer_root(slot));
            }
            for &zone in &player.state.zones {
                if let Some(revealing) = world.zones.revealing(zone) {
                    revealing.members_in(scene).iter().for_each(|&slot| self.offer_root(slot));
                }
            }
        });
    }

    #[inline]
    fn search(&mut self, radius: f32) {
        let (player, world) = (self.player, self.player.world());
        let (viewpoints, hysteresis) =
            (&player.state.viewpoints, self.candidates.formula.hysteresis);
        // One viewpoint finds nothing twice, and its distances are the true ones.
        let has_one_viewpoint = viewpoints.len() == 1;
        self.candidates.spill.len = 0;
        for viewpoint in viewpoints {
            let spill = &mut self.candidates.spill;
            player
                .measured_scenes(viewpoint)
                .filter_map(|scene| world.search_index.scene(scene))
                .for_each(|scene| {
                    for layer in &scene.apart {
                        let range = layer.range.unwrap_or(player.view_distance());
                        layer.grid.within(
                            world.level,
                            viewpoint.position,
                            hysteresis.farthest(range),
                            spill,
                        );
                    }
                    if !has_one_viewpoint {
                        scene.main.grid.within(world.level, viewpoint.position, radius, spill);
                    }
                });
        }
        for at in 0..self.candidates.spill.len {
            self.offer_if_in_range(self.candidates.spill.items[at]);
        }
        if let [viewpoint] = &viewpoints[..] {
            let hits = &mut self.candidates.hits;
            let scenes = player
                .measured_scenes(viewpoint)
                .filter_map(|scene| world.search_index.scene(scene));
            scenes.for_each(|scene| {
                scene.main.grid.within(world.level, viewpoint.position, radius, hits)
            });
            self.candidates.admit_hits(player.view_distance());
        }
    }
}

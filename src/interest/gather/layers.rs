//! Searches each layer of the index that a player can see into.

use super::Gathering;
use super::admit::{Admission, SearchBuffers, admit};
use crate::collections::sorted_set;
use crate::geometry::Position;
use crate::id::SceneId;
use crate::index::{Slot, SlotList};
use crate::interest::candidates::Tier;
use crate::simd::grow;
use crate::spatial::{Hits, Region};
use crate::watch::Subject;
use crate::world::{Audience, Layer, Reach, Section};

/// A player in more scenes than this watches each of its groups as a whole. Watching each in every
/// scene is more exact, but takes their product.
const FEW_SCENES: usize = 4;

impl<T> Gathering<'_, T> {
    #[inline]
    pub(super) fn search_layers(&mut self) {
        if self.player.sees_all() {
            self.search_every_section();
            return;
        }
        if !self.has_few_scenes() {
            for &group in self.player.groups() {
                self.reads.add(Subject::Group(group));
            }
        }
        self.search_scene(None);
        for &scene in &self.player.state.scenes {
            self.search_scene(Some(scene));
        }
    }

    /// The section for everyone comes last. A root may be in several of the others too, but is in
    /// only one of its layers, so those need not note what they admit.
    #[inline]
    fn search_scene(&mut self, scene: Option<SceneId>) {
        if !self.player.groups().is_empty() {
            self.search_groups(scene);
        }
        if self.search.has_all_audiences {
            self.search_other_audiences(scene);
        }
        self.search_section(Section { scene, audience: Audience::Everyone });
    }

    fn search_groups(&mut self, scene: Option<SceneId>) {
        let index = &self.player.world().search_index;
        let has_few_scenes = self.has_few_scenes();
        if !has_few_scenes && !index.has_group_sections(scene) {
            return;
        }
        for &group in self.player.groups() {
            let section = Section { scene, audience: Audience::Group(group) };
            if has_few_scenes || !index.layers(section).is_empty() {
                self.search_section(section);
            }
        }
    }

    #[inline]
    fn has_few_scenes(&self) -> bool {
        self.player.state.scenes.len() <= FEW_SCENES
    }

    #[inline]
    fn search_section(&mut self, section: Section) {
        self.reads.add(section.subject());
        for layer in self.player.world().search_index.layers(section) {
            self.search_layer(section, layer);
        }
    }

    #[cold]
    fn search_other_audiences(&mut self, scene: Option<SceneId>) {
        let index = &self.player.world().search_index;
        for section in index.sections() {
            if section.scene != scene || section.audience == Audience::Everyone {
                continue;
            }
            for layer in index.layers(section) {
                if layer.class.reach != Reach::Revealed {
                    self.search_layer(section, layer);
                }
            }
        }
    }

    /// For a player who sees all, and so has every root revealed to it.
    #[cold]
    fn search_every_section(&mut self) {
        self.reads.add(Subject::Anything);
        let index = &self.player.world().search_index;
        for section in index.sections() {
            for &(mut layer) in index.layers(section) {
                match layer.class.reach {
                    // Its roots are all in their own layers too.
                    Reach::Revealed => continue,
                    Reach::AlwaysVisible => {}
                    Reach::ViewDistance | Reach::OwnRange(_) => layer.class.reach = Reach::Revealed,
                }
                self.search_layer(section, &layer);
            }
        }
    }

    fn search_layer(&mut self, section: Section, layer: &Layer) {
        let player = self.player;
        let hysteresis = self.formula.hysteresis;
        let in_range = match layer.class.reach {
            Reach::ViewDistance => hysteresis.farthest(player.view_distance()),
            Reach::OwnRange(_) => hysteresis.farthest(layer.longest_range),
            Reach::AlwaysVisible | Reach::Revealed => f32::INFINITY,
        };
        let limit = if player.state.has_revealing_zone { f32::INFINITY } else { in_range };
        let horizons = &mut self.candidates.horizons;
        let radius = self.search.radius(self.formula, layer, &player.state.zones, limit, horizons);
        // A horizon covers what lies exactly on it.
        if radius == 0.0 && limit > 0.0 {
            return;
        }
        if player.state.has_revealing_zone {
            self.search_revealing_zones(section.scene, layer, radius);
        }

        let radius = radius.min(in_range);
        let mut viewpoints = 0;
        self.buffers.hits.clear();
        for position in player.viewpoints_measuring(section.scene) {
            self.search_grid(layer, &Region::ball(position, radius + layer.largest_radius));
            viewpoints += 1;
        }
        // What no viewpoint measures is infinitely far away, and is found from anywhere.
        if viewpoints == 0 && radius == f32::INFINITY && !layer.class.reach.is_limited() {
            self.search_grid(layer, &Region::ball(Position::default(), radius));
        }
        if self.buffers.hits.len == 0 {
            return;
        }
        if viewpoints == 1 {
            self.admit_hits(section.audience, layer);
        } else {
            self.offer_hits(layer);
        }
    }

    #[inline]
    fn search_grid(&mut self, layer: &Layer, region: &Region) {
        let world = self.player.world();
        let grids = &world.search_index.grids;
        grids.search(layer.grid, region, world.level, self.reads, &mut self.buffers.hits);
    }

    #[inline]
    fn admit_hits(&mut self, audience: Audience, layer: &Layer) {
        let world = self.player.world();
        let (range, tier) = match layer.class.reach {
            Reach::ViewDistance => (Some(self.player.view_distance()), Tier::UNPINNED),
            Reach::OwnRange(_) => (None, Tier::UNPINNED),
            Reach::AlwaysVisible => (Some(f32::INFINITY), Tier::ALWAYS_VISIBLE),
            Reach::Revealed => (Some(f32::INFINITY), Tier::UNPINNED),
        };
        let SearchBuffers { hits, ranges, radii } = &mut *self.buffers;
        if range.is_none() {
            fill_column(ranges, hits, |root| world.entities.range(root).unwrap_or_default());
        }
        let has_radii = layer.largest_radius > 0.0;
        if has_radii {
            fill_column(radii, hits, |root| world.entities.radius(root));
        }

        let first = self.candidates.len;
        let admission = Admission { range, has_radii, hysteresis: self.formula.hysteresis, tier };
        admit(world.level, admission, self.scratch, self.buffers, self.candidates);
        let admitted = first..self.candidates.len;
        if audience != Audience::Everyone {
            for root in SlotList::new(&self.candidates.slots[admitted.clone()]).iter() {
                self.scratch.note_offered(root);
            }
        }
        self.candidates.has_plain_pins |= tier != Tier::UNPINNED;
        if layer.class.has_boosts() {
            self.candidates.boosted.push(admitted);
        }
    }

    /// Several viewpoints may find a root twice, or from one that is not the nearest. So each hit
    /// is measured again.
    fn offer_hits(&mut self, layer: &Layer) {
        // Measuring takes every viewpoint, so it is done only once for a root that they all found.
        for root in sorted_set(self.buffers.hits.slot_list().iter()) {
            if layer.class.reach.is_limited() {
                self.offer_if_in_range(root);
            } else {
                self.offer_if_root(root);
            }
        }
    }

    /// Offers the layer's roots within `radius` that the player's spheres and boxes reveal.
    fn search_revealing_zones(&mut self, scene: Option<SceneId>, layer: &Layer, radius: f32) {
        let player = self.player;
        let are_found_anyway = match layer.class.reach {
            Reach::ViewDistance => radius.is_finite() && radius <= player.view_distance(),
            Reach::OwnRange(_) => false,
            Reach::AlwaysVisible | Reach::Revealed => true,
        };
        if are_found_anyway {
            return;
        }
        for zone in player.revealing_zones() {
            let Some((centre, half_size)) = zone.zone.bounds() else { continue };
            let part_near = |position| {
                Region::ball(position, radius + layer.largest_radius).cut_to_box(centre, half_size)
            };
            self.buffers.hits.clear();
            if radius == f32::INFINITY {
                self.search_grid(layer, &part_near(centre));
            } else {
                for position in player.viewpoints_measuring(scene) {
                    self.search_grid(layer, &part_near(position));
                }
            }
            for at in 0..self.buffers.hits.len {
                let root = self.buffers.hits.slot_list().get(at);
                if zone.contains(root, &player.world().entities) {
                    self.offer_if_root(root);
                }
            }
        }
    }
}

/// Gives a padded column one value for each hit.
#[inline]
fn fill_column(column: &mut Vec<f32>, hits: &Hits, value_of: impl Fn(Slot) -> f32) {
    grow(column, hits.len);
    for (value, root) in column.iter_mut().zip(hits.slot_list().iter()) {
        *value = value_of(root);
    }
}

//! Which layers of the search index a root belongs in.
//!
//! A search stops where nothing farther could beat the last entry under the cap. How far that is
//! depends on a root's range, boost, pin and radius. So roots that are alike in those share a
//! *layer*, with a bound on each, and a few unusual ones widen no search for the rest.

use smallvec::{SmallVec, smallvec};

use super::entities::Entities;
use super::flags::EntityFlags;
use crate::config::Config;
use crate::geometry::MAX_COORDINATE;
use crate::id::GroupId;
use crate::index::{GridIndex, Slot};

/// A root for more groups than this is indexed for everyone, so that it is not moved in many grids.
const MOST_INDEXED_GROUPS: usize = 4;
/// The least class of boost is worth this share of what a priority falls by across a view.
const LEAST_BOOST_SHARE: f32 = 1.0 / 16.0;
/// Each class of boost is twice as large as the one before, and the last takes all the rest.
const BOOST_CLASSES: i8 = 6;
/// Radii up to this share of a view distance are all in one class.
const SMALL_RADIUS_SHARE: f32 = 1.0 / 16.0;

/// Top cells of plain roots are this many view distances wide.
const PLAIN_CELL: f32 = 1.6;
/// Other layers are mostly sparse, so that wider cells are cheaper. Crowded ones split anyway.
const SPARSE_CELL: f32 = 4.0;
/// Stands in for a view distance or a range that has no limit.
const LONG_DISTANCE: f32 = 4096.0;

/// Who searches a layer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Audience {
    Everyone,
    Group(GroupId),
    /// Its roots are seen only by those who have them pinned, and so know them by name.
    Nobody,
    /// Its roots are all those that are not indexed for everyone. A spotter reveals them too.
    Spotters,
}

/// The restrictions that the index may go by: those that no rule of the chain can overrule.
#[derive(Clone, Copy)]
pub(crate) struct FinalRestrictions(pub EntityFlags);

/// How far away a layer's roots can be candidates.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    ViewDistance,
    /// Their own ranges, which are at most this power of four.
    OwnRange(f32),
    /// Any distance, and they are pinned.
    AlwaysVisible,
    /// Any distance, since they are revealed to the layer's group.
    Revealed,
}

impl Reach {
    /// Whether a root must be in range to be a candidate.
    pub fn is_limited(self) -> bool {
        matches!(self, Self::ViewDistance | Self::OwnRange(_))
    }
}

/// Stands for radii that can share a grid without widening each other's searches by much. It is 0
/// for no radius, or else the largest that it takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct SizeClass(f32);

impl SizeClass {
    /// `view_distance` must be finite.
    pub fn new(radius: f32, view_distance: f32) -> Self {
        if radius == 0.0 {
            return Self(0.0);
        }
        Self(range_class(radius.max(SMALL_RADIUS_SHARE * view_distance)))
    }

    /// About how far a search goes for these, if it goes `distance` for points.
    pub fn search_distance(self, distance: f32) -> f32 {
        // Most radii are well below the largest of their class.
        distance.max(self.0 / 4.0)
    }
}

/// What the roots of one layer have in common.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Class {
    pub reach: Reach,
    /// They are always visible, or may be lent that tier by a descendant.
    pub may_be_pinned: bool,
    /// Higher for larger boosts, and 0 for none.
    boost: i8,
    size: SizeClass,
}

impl Class {
    pub fn has_boosts(self) -> bool {
        self.boost != 0
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Layer {
    pub class: Class,
    pub grid: GridIndex,
    /// No root in it has a larger boost.
    pub most_boost: f32,
    /// None has a longer range of its own.
    pub longest_range: f32,
    /// None has a larger radius.
    pub largest_radius: f32,
}

impl Layer {
    pub(super) fn new(class: Class, grid: GridIndex) -> Self {
        Self { class, grid, most_boost: f32::MIN, longest_range: 0.0, largest_radius: 0.0 }
    }

    /// Returns whether its bounds had to grow.
    pub(super) fn include<T>(&mut self, root: Slot, entities: &Entities<T>) -> bool {
        let before = (self.most_boost, self.longest_range, self.largest_radius);
        self.most_boost = self.most_boost.max(rounded_up(entities.boost(root).unwrap_or(0.0)));
        self.longest_range =
            self.longest_range.max(rounded_up(entities.range(root).unwrap_or(0.0)));
        self.largest_radius = self.largest_radius.max(rounded_up(entities.radius(root)));
        before != (self.most_boost, self.longest_range, self.largest_radius)
    }
}

/// At most 3% higher. Every player must search again when a bound grows, so one that creeps up
/// should do so in steps.
fn rounded_up(value: f32) -> f32 {
    const LOW_BITS: u32 = (1 << 18) - 1;
    let towards_zero = f32::from_bits(value.to_bits() & !LOW_BITS);
    if towards_zero >= value {
        return towards_zero;
    }
    f32::from_bits(value.to_bits() | LOW_BITS)
}

/// Sorts roots into layers. Its choices affect only speed.
#[derive(Clone, Copy)]
pub(super) struct Classifier {
    final_restrictions: EntityFlags,
    view_distance: f32,
    least_boost: f32,
    /// Whether the world has ever had a spotter. Until then, nothing is indexed for them.
    pub has_spotters: bool,
}

impl Classifier {
    pub fn new(config: &Config, FinalRestrictions(final_restrictions): FinalRestrictions) -> Self {
        let fall = config.max_priority().min(config.priority_decay() * config.view_distance());
        Self {
            final_restrictions,
            view_distance: limited(config.view_distance() + config.hysteresis()),
            least_boost: LEAST_BOOST_SHARE * fall,
            has_spotters: false,
        }
    }

    /// The manager's, with hysteresis. It is finite.
    pub fn view_distance(&self) -> f32 {
        self.view_distance
    }

    /// The width of the top cells that most roots are in.
    pub fn plain_cell_size(&self) -> f32 {
        PLAIN_CELL * self.view_distance
    }

    pub fn layers_of<T>(&self, root: Slot, entities: &Entities<T>) -> LayerList {
        let is_always_visible = entities.has(root, EntityFlags::ALWAYS_VISIBLE);
        let reach = match entities.range(root) {
            _ if is_always_visible => Reach::AlwaysVisible,
            Some(range) => Reach::OwnRange(range_class(range)),
            None => Reach::ViewDistance,
        };
        let class = Class {
            reach,
            may_be_pinned: is_always_visible || entities.has_pinned_descendant(root),
            boost: entities.boost(root).map_or(0, |boost| self.boost_class(boost)),
            size: SizeClass::new(entities.radius(root), self.view_distance),
        };

        let mut layers = self.own_layers(root, class, entities);
        if is_always_visible {
            return layers;
        }
        if self.has_spotters && layers[0].0 != Audience::Everyone {
            layers.push((Audience::Spotters, class));
        }
        let is_revealed = entities.has(root, EntityFlags::REVEALED);
        let named = if is_revealed { &entities.attributes(root).revealed_to[..] } else { &[] };
        let spotting = entities.spotted.groups(root).filter(|group| !named.contains(group));
        for group in named.iter().copied().chain(spotting) {
            layers.push((Audience::Group(group), Class { reach: Reach::Revealed, ..class }));
        }
        layers
    }

    fn own_layers<T>(&self, root: Slot, class: Class, entities: &Entities<T>) -> LayerList {
        let restrictions = entities.flags(root).intersection(self.final_restrictions);
        if restrictions.has(EntityFlags::OWNER_ONLY) {
            return smallvec![(Audience::Nobody, class)];
        }
        if !restrictions.has(EntityFlags::HAS_AUDIENCE) {
            return smallvec![(Audience::Everyone, class)];
        }
        match entities.audience(root) {
            [] => smallvec![(Audience::Nobody, class)],
            groups if groups.len() > MOST_INDEXED_GROUPS => smallvec![(Audience::Everyone, class)],
            groups => groups.iter().map(|&group| (Audience::Group(group), class)).collect(),
        }
    }

    fn boost_class(&self, boost: f32) -> i8 {
        let mut class = 1;
        let mut most = self.least_boost;
        while class < BOOST_CLASSES && boost.abs() > most {
            class += 1;
            most *= 2.0;
        }
        if boost < 0.0 { -class } else { class }
    }

    pub fn cell_size(&self, audience: Audience, class: Class) -> f32 {
        let is_plain = audience == Audience::Everyone && class.boost == 0 && !class.may_be_pinned;
        let distance = class.size.search_distance(self.view_distance);
        match class.reach {
            Reach::ViewDistance if is_plain => PLAIN_CELL * distance,
            Reach::ViewDistance => SPARSE_CELL * distance,
            Reach::OwnRange(range) => SPARSE_CELL * limited(range).max(distance),
            Reach::AlwaysVisible | Reach::Revealed => SPARSE_CELL * SPARSE_CELL * distance,
        }
    }
}

pub(super) type LayerList = SmallVec<[(Audience, Class); 2]>;

fn limited(distance: f32) -> f32 {
    if distance > MAX_COORDINATE { LONG_DISTANCE } else { distance }
}

/// The least power of four that is at least `range`, and at least 1.
fn range_class(range: f32) -> f32 {
    let mut class = 1.0;
    while class < range {
        class *= 4.0;
    }
    class
}

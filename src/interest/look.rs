//! Line of sight: the stage that `filter` runs at the rule `range`, for a player who has a sight.
//!
//! **Reads** a player with its world, and the occluders there.
//!
//! **Changes** [`Candidates`]: it hides each undecided root that is in range and is out of sight.
//! So it never asks about what an earlier rule has decided, and what it hides takes no place under
//! the cap. A search stops soon after the cap is full, so few roots are tested that the cap then cuts.

use smallvec::SmallVec;

use super::built_in::{is_in_range, is_revealed};
use super::candidates::{Candidates, Verdict};
use super::hysteresis::Hysteresis;
use crate::collections::{HashMap, Trim};
use crate::geometry::distance_to_edge;
use crate::index::Slot;
use crate::model::{Interest, Sight};
use crate::occlusion::SealBuffers;
use crate::world::{EntityFlags, Eye, Looker, PlayerRef, SightMemory, Sighting, Target};

/// One thread's working memory for the stage.
#[derive(Default)]
pub(super) struct Looks {
    /// That of the player in hand.
    memory: Option<Box<SightMemory>>,
    buffers: SealBuffers,
    /// Whether each root that the latest search tested was hidden.
    tested: Vec<(Slot, bool)>,
    /// The same, of this player's narrower searches, so that a wider one does not test them again.
    known: HashMap<Slot, bool>,
}

/// How a root that is in range stands with a player's sight.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Perception {
    Seen,
    Sensed,
    Unseen(Sighting),
}

impl Looks {
    /// Call it before the first search for a player who has a sight.
    pub fn begin(&mut self, mut memory: Box<SightMemory>) {
        memory.begin();
        self.memory = Some(memory);
        self.tested.clear();
        self.known.clear();
        self.known.trim();
    }

    /// Gives the player's memory back.
    pub fn end(&mut self) -> Option<Box<SightMemory>> {
        let mut memory = self.memory.take()?;
        memory.end();
        Some(memory)
    }
}

/// `rule` is the number of the rule `range`, which has already hidden what is out of range.
#[inline(never)]
pub(super) fn look<T>(
    player: &PlayerRef<'_, T>,
    sight: &Sight,
    rule: usize,
    looks: &mut Looks,
    candidates: &mut Candidates,
) {
    let Looks { memory, buffers, tested, known } = looks;
    known.extend(tested.drain(..));
    let may_widen = !candidates.horizons.is_empty();
    let mut eyes = Eyes::new(
        player,
        sight,
        Some(candidates.farthest_unpinned()),
        memory.get_or_insert_default(),
        buffers,
    );
    // Of several eyes, the one that would see a root may not have it in range.
    let in_the_open = match &eyes.eyes[..] {
        [only] if only.is_in_the_open() => Some(only.clone()),
        _ => None,
    };
    let entities = &player.world().entities;
    for place in 0..candidates.len {
        let state = candidates.state(place);
        let root = candidates.slot(place);
        if in_the_open.as_ref().is_some_and(|eye| eye.plainly_sees(entities, root)) {
            continue;
        }
        if state.is_decided() || is_revealed(player, root) {
            continue;
        }
        let is_hidden = known.get(&root).copied().unwrap_or_else(|| {
            let perception = eyes.perceive(root, candidates.distances[place], state.was_visible());
            let is_hidden = matches!(perception, Perception::Unseen(_));
            if may_widen {
                tested.push((root, is_hidden));
            }
            is_hidden
        });
        candidates
            .decide_if_undecided(place, is_hidden.then(|| Verdict::new(Interest::Hidden, rule)));
    }
}

/// The stage's answer for one root, for explanations. It must be in range, if only by hysteresis.
pub(crate) fn perceive<T>(player: &PlayerRef<'_, T>, root: Slot, was_visible: bool) -> Perception {
    let Some(sight) = player.sight() else { return Perception::Seen };
    let (mut memory, mut buffers) = Default::default();
    let mut eyes = Eyes::new(player, sight, None, &mut memory, &mut buffers);
    eyes.perceive(root, player.distance_to_slot(root), was_visible)
}

/// All of one player's eyes.
struct Eyes<'a, T> {
    player: &'a PlayerRef<'a, T>,
    eyes: SmallVec<[Eye; 1]>,
    followed_roots: SmallVec<[Slot; 1]>,
    looker: Looker<'a>,
}

impl<'a, T> Eyes<'a, T> {
    /// `farthest` is about as far as they will look, if a clearing is worth finding.
    fn new(
        player: &'a PlayerRef<'a, T>,
        sight: &Sight,
        farthest: Option<f32>,
        memory: &'a mut SightMemory,
        buffers: &'a mut SealBuffers,
    ) -> Self {
        let world = player.world();
        let mut looker =
            Looker { occluders: &world.occluders, level: world.level, memory, buffers };
        // Only a lone eye has any use for a clearing.
        let farthest = farthest.filter(|_| player.state.viewpoints.len() == 1);
        let viewpoints = player.state.viewpoints.iter().enumerate();
        Self {
            player,
            eyes: viewpoints
                .map(|(number, &viewpoint)| looker.open_eye(sight, viewpoint, number, farthest))
                .collect(),
            followed_roots: player.followed_slots().map(|slot| world.entities.root(slot)).collect(),
            looker,
        }
    }

    /// `distance` is from the nearest viewpoint. A child goes by its root, and so counts as seen.
    #[inline]
    fn perceive(&mut self, slot: Slot, distance: f32, was_visible: bool) -> Perception {
        let entities = &self.player.world().entities;
        if entities.has(slot, EntityFlags::CHILD) || self.followed_roots.contains(&slot) {
            return Perception::Seen;
        }
        if entities.is_sensed(slot, distance) {
            return Perception::Sensed;
        }
        let target = Target::new(entities, slot, was_visible);
        let mut unseen = Sighting::OutsideCone;
        for eye in &self.eyes {
            // An only eye is the nearest, and so has it in range.
            if self.eyes.len() > 1 && !self.has_in_range(eye, slot, was_visible) {
                continue;
            }
            match self.looker.look(eye, target) {
                Sighting::Seen => return Perception::Seen,
                Sighting::OutsideCone => {}
                occluded @ Sighting::Occluded(_) => unseen = occluded,
            }
        }
        Perception::Unseen(unseen)
    }

    fn has_in_range(&self, eye: &Eye, root: Slot, was_visible: bool) -> bool {
        let world = self.player.world();
        let to_centre = eye.viewpoint.position.distance(world.entities.position(root));
        let distance = distance_to_edge(to_centre, world.entities.radius(root));
        let effective = Hysteresis::of(&world.config).effective(distance, was_visible);
        self.player.measures(&eye.viewpoint, world.entities.scene(root))
            && is_in_range(self.player, root, effective)
    }
}

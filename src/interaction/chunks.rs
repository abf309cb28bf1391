//! Actors in list order, in chunks that are copied on their first write. Checked by loom.

use super::guarded::drop_contained;
use crate::cache::prefetch_at;
use crate::contain::PanicLog;
use crate::id::EntityId;
use crate::sync::Arc;

/// One bit of a `u32` each. Larger chunks would copy more for a scattered change, and smaller ones
/// would lengthen the spine that every step clones.
const CHUNK_ACTORS: usize = 32;

/// What one step did to a chunk's places, as bits.
#[derive(Clone, Copy, Default)]
struct StepChanges {
    step: u64,
    changed: u32,
    spawned: u32,
    killed: u32,
}

struct Chunk<A> {
    /// An actor that has gone leaves a hole, so that the others keep their indexes.
    places: Vec<Option<(EntityId, A)>>,
    changes: StepChanges,
    /// A chunk's last owner can be a snapshot on any thread, so it carries its list's log.
    panics: Arc<PanicLog>,
}

impl<A: Clone> Clone for Chunk<A> {
    fn clone(&self) -> Self {
        // The clones go straight into a chunk, which discards them if a later one panics.
        let mut copy =
            Self { places: Vec::new(), changes: self.changes, panics: self.panics.clone() };
        copy.places.extend_from_slice(&self.places);
        copy
    }
}

impl<A> Drop for Chunk<A> {
    fn drop(&mut self) {
        if std::mem::needs_drop::<A>() {
            for place in self.places.drain(..) {
                drop_contained(place, &self.panics);
            }
        }
    }
}

/// Cloning it shares every chunk.
pub(super) struct Chunks<A> {
    chunks: Vec<Arc<Chunk<A>>>,
    /// The step that writes belong to.
    pub step: u64,
    /// The places, holes included.
    pub len: usize,
    pub bytes_copied: usize,
    pub panics: Arc<PanicLog>,
}

fn locate(index: usize) -> (usize, usize, u32) {
    (index / CHUNK_ACTORS, index % CHUNK_ACTORS, 1 << (index % CHUNK_ACTORS))
}

impl<A> Chunks<A> {
    pub fn new(step: u64, panics: Arc<PanicLog>) -> Self {
        Self { chunks: Vec::new(), step, len: 0, bytes_copied: 0, panics }
    }

    /// `None` for a hole, and for an actor that was killed.
    #[inline]
    pub fn get(&self, index: usize) -> Option<(EntityId, &A)> {
        let (chunk, place, bit) = locate(index);
        let chunk = self.chunks.get(chunk).filter(|chunk| chunk.changes.killed & bit == 0)?;
        chunk.places.get(place)?.as_ref().map(|(id, actor)| (*id, actor))
    }

    /// Starts loading the actor at `index`.
    #[inline]
    pub fn prefetch(&self, index: usize) {
        let (chunk, place, _) = locate(index);
        prefetch_at(&self.chunks[chunk].places, place);
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &A)> {
        (0..self.len).filter_map(|index| self.get(index))
    }

    pub fn is_written(&self, index: usize) -> bool {
        let (chunk, _, bit) = locate(index);
        let changes = self.chunks[chunk].changes;
        changes.step == self.step && changes.changed & bit != 0
    }

    /// The indexes that this step wrote to, each with whether it spawned there.
    pub fn written(&self) -> impl Iterator<Item = (usize, bool)> {
        let chunks =
            self.chunks.iter().enumerate().filter(|(_, chunk)| chunk.changes.step == self.step);
        chunks.flat_map(|(number, chunk)| {
            let places = (0..CHUNK_ACTORS).filter(|place| chunk.changes.changed >> place & 1 != 0);
            places.map(move |place| {
                (number * CHUNK_ACTORS + place, chunk.changes.spawned >> place & 1 != 0)
            })
        })
    }
}

impl<A: Clone> Chunks<A> {
    /// The only way to write to a chunk. If an actor's `Clone` panics here, nothing has changed.
    fn own<'a>(
        chunk: &'a mut Arc<Chunk<A>>,
        step: u64,
        bytes_copied: &mut usize,
    ) -> &'a mut Chunk<A> {
        // `get_mut` acquires what the last reader released, so its reads precede our writes.
        if Arc::get_mut(chunk).is_none() {
            *chunk = Arc::new(Chunk::clone(chunk));
            *bytes_copied += size_of_val(&chunk.places[..]);
        }
        let chunk = Arc::get_mut(chunk).expect("it has one owner now");
        if chunk.changes.step != step {
            chunk.changes = StepChanges { step, ..StepChanges::default() };
        }
        chunk
    }

    fn place(&mut self, index: usize) -> (&mut Option<(EntityId, A)>, &mut StepChanges, u32) {
        let (chunk, place, bit) = locate(index);
        let chunk = Self::own(&mut self.chunks[chunk], self.step, &mut self.bytes_copied);
        chunk.changes.changed |= bit;
        if place == chunk.places.len() {
            chunk.places.push(None);
        }
        (&mut chunk.places[place], &mut chunk.changes, bit)
    }

    /// Returns its index. The actor is taken last, so that no panic can drop it unguarded.
    pub fn push(&mut self, id: EntityId, actor: impl FnOnce() -> A) -> usize {
        if self.len.is_multiple_of(CHUNK_ACTORS) {
            self.chunks.push(Arc::new(Chunk {
                places: Vec::with_capacity(CHUNK_ACTORS),
                changes: StepChanges::default(),
                panics: self.panics.clone(),
            }));
        }
        let (place, changes, bit) = self.place(self.len);
        *place = Some((id, actor()));
        changes.spawned |= bit;
        self.len += 1;
        self.len - 1
    }

    pub fn get_mut(&mut self, index: usize) -> &mut A {
        &mut self.place(index).0.as_mut().expect("there is an actor").1
    }

    /// Two different actors.
    pub fn get_two_mut(&mut self, indexes: [usize; 2]) -> [&mut (EntityId, A); 2] {
        let ([(a, a_place, a_bit), (b, b_place, b_bit)], step) = (indexes.map(locate), self.step);
        let places = match self.chunks.get_disjoint_mut([a, b]).is_ok() {
            true => {
                let chunks = self.chunks.get_disjoint_mut([a, b]).expect("just checked");
                let [a, b] = chunks.map(|chunk| Self::own(chunk, step, &mut self.bytes_copied));
                a.changes.changed |= a_bit;
                b.changes.changed |= b_bit;
                [&mut a.places[a_place], &mut b.places[b_place]]
            }
            false => {
                let chunk = Self::own(&mut self.chunks[a], step, &mut self.bytes_copied);
                chunk.changes.changed |= a_bit | b_bit;
                chunk.places.get_disjoint_mut([a_place, b_place]).expect("they are different")
            }
        };
        places.map(|place| place.as_mut().expect("there is an actor"))
    }

    /// Lends each actor that `pick` wants, and copies no chunk that has none.
    pub fn update_where(
        &mut self,
        mut pick: impl FnMut(EntityId, &A) -> bool,
        mut update: impl FnMut(EntityId, &mut A),
    ) {
        for chunk in &mut self.chunks {
            let actors = chunk
                .places
                .iter()
                .enumerate()
                .filter_map(|(place, actor)| Some((place, actor.as_ref()?)));
            let spared = actors.filter(|(place, _)| chunk.changes.killed >> place & 1 == 0);
            let picked = spared
                .fold(0, |bits, (place, (id, actor))| bits | u32::from(pick(*id, actor)) << place);
            if picked != 0 {
                let chunk = Self::own(chunk, self.step, &mut self.bytes_copied);
                chunk.changes.changed |= picked;
                let places = chunk
                    .places
                    .iter_mut()
                    .enumerate()
                    .filter(|(place, _)| picked >> place & 1 != 0);
                places
                    .filter_map(|(_, actor)| actor.as_mut())
                    .for_each(|(id, actor)| update(*id, actor));
            }
        }
    }

    /// Hides it from [`get`](Self::get) until it is taken.
    pub fn kill(&mut self, index: usize) {
        let (_, changes, bit) = self.place(index);
        changes.killed |= bit;
    }

    pub fn take(&mut self, index: usize) -> (EntityId, A) {
        self.place(index).0.take().expect("there is an actor")
    }

    /// The same actors with no holes. Call it between steps.
    pub fn packed(&self) -> Self {
        let mut packed = Self::new(self.step, self.panics.clone());
        for (id, actor) in self.iter() {
            packed.push(id, || actor.clone());
        }
        Self { bytes_copied: packed.len * size_of::<Option<(EntityId, A)>>(), ..packed }
    }
}

impl<A> Clone for Chunks<A> {
    fn clone(&self) -> Self {
        Self { chunks: self.chunks.clone(), panics: self.panics.clone(), ..*self }
    }
}

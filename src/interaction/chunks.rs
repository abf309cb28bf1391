//! Actors in list order, in chunks that are copied on their first write. Checked by loom.

use super::guarded::drop_contained;
use crate::cache::prefetch_at;
use crate::collections::HashMap;
use crate::contain::PanicLog;
use crate::id::EntityId;
use crate::index::set_bits;
use crate::sync::Arc;

/// One bit of [`Places`] each. Larger chunks would copy more for a scattered change, and smaller
/// ones would lengthen the list of chunks that every step clones.
const CHUNK_ACTORS: usize = 32;

/// Some of one chunk's places.
#[derive(Clone, Copy, Default)]
struct Places(u32);

impl Places {
    #[inline]
    fn contains(self, place: usize) -> bool {
        self.0 & (1 << place) != 0
    }

    #[inline]
    fn insert(&mut self, place: usize) {
        self.0 |= 1 << place;
    }

    #[inline]
    fn iter(self) -> impl Iterator<Item = usize> {
        set_bits(self.0.into())
    }
}

/// What the last step that wrote to a chunk did there.
#[derive(Clone, Copy, Default)]
struct StepChanges {
    step: u64,
    /// It includes the other two.
    written: Places,
    spawned: Places,
    killed: Places,
}

struct Chunk<A> {
    /// An actor that has gone leaves a hole, so that the others keep their indexes.
    places: Vec<Option<(EntityId, A)>>,
    changes: StepChanges,
    /// A chunk's last owner can be a snapshot on any thread, so it carries its list's log.
    panics: Arc<PanicLog>,
}

impl<A> Chunk<A> {
    /// `None` for a hole, and for an actor that was killed.
    #[inline]
    fn get(&self, place: usize) -> Option<(EntityId, &A)> {
        if self.changes.killed.contains(place) {
            return None;
        }
        let (id, actor) = self.places.get(place)?.as_ref()?;
        Some((*id, actor))
    }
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

/// Where an actor's index points.
#[derive(Clone, Copy)]
struct Address {
    chunk: usize,
    place: usize,
}

impl Address {
    #[inline]
    fn of(index: usize) -> Self {
        Self { chunk: index / CHUNK_ACTORS, place: index % CHUNK_ACTORS }
    }
}

impl<A> Chunks<A> {
    pub fn new(step: u64, panics: Arc<PanicLog>) -> Self {
        Self { chunks: Vec::new(), step, len: 0, bytes_copied: 0, panics }
    }

    /// `None` for a hole, and for an actor that was killed.
    #[inline]
    pub fn get(&self, index: usize) -> Option<(EntityId, &A)> {
        let Address { chunk, place } = Address::of(index);
        self.chunks.get(chunk)?.get(place)
    }

    /// Starts loading the actor at `index`.
    #[inline]
    pub fn prefetch(&self, index: usize) {
        let Address { chunk, place } = Address::of(index);
        prefetch_at(&self.chunks[chunk].places, place);
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &A)> {
        (0..self.len).filter_map(|index| self.get(index))
    }

    /// Each actor's index, by id.
    pub fn indexes(&self) -> HashMap<EntityId, usize> {
        let mut indexes = HashMap::default();
        for index in 0..self.len {
            if let Some((id, _)) = self.get(index) {
                indexes.insert(id, index);
            }
        }
        indexes
    }

    /// Whether this step wrote to `index`.
    pub fn is_written(&self, index: usize) -> bool {
        let Address { chunk, place } = Address::of(index);
        let changes = self.chunks[chunk].changes;
        changes.step == self.step && changes.written.contains(place)
    }

    /// The indexes that this step wrote to, each with whether it spawned there.
    pub fn written(&self) -> impl Iterator<Item = (usize, bool)> {
        let changes = self.chunks.iter().map(|chunk| chunk.changes).enumerate();
        changes.filter(|(_, changes)| changes.step == self.step).flat_map(|(chunk, changes)| {
            let places = changes.written.iter();
            places.map(move |place| (chunk * CHUNK_ACTORS + place, changes.spawned.contains(place)))
        })
    }
}

impl<A: Clone> Chunks<A> {
    /// The only way to write to a chunk. If an actor's `Clone` panics here, nothing has changed.
    fn make_mut<'a>(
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

    /// The chunk that holds `index`, and the place there, which now counts as written.
    fn write_to(&mut self, index: usize) -> (&mut Chunk<A>, usize) {
        let Address { chunk, place } = Address::of(index);
        let chunk = Self::make_mut(&mut self.chunks[chunk], self.step, &mut self.bytes_copied);
        chunk.changes.written.insert(place);
        (chunk, place)
    }

    /// Returns its index. The actor is taken last, so that no panic can drop it unguarded.
    pub fn push(&mut self, id: EntityId, actor: impl FnOnce() -> A) -> usize {
        let index = self.len;
        if index.is_multiple_of(CHUNK_ACTORS) {
            self.chunks.push(Arc::new(Chunk {
                places: Vec::with_capacity(CHUNK_ACTORS),
                changes: StepChanges::default(),
                panics: self.panics.clone(),
            }));
        }
        let (chunk, place) = self.write_to(index);
        debug_assert_eq!(place, chunk.places.len());
        chunk.places.push(Some((id, actor())));
        chunk.changes.spawned.insert(place);
        self.len += 1;
        index
    }

    pub fn get_mut(&mut self, index: usize) -> &mut A {
        let (chunk, place) = self.write_to(index);
        let (_, actor) = chunk.places[place].as_mut().expect("there is an actor");
        actor
    }

    /// Two different actors.
    pub fn get_two_mut(&mut self, indexes: [usize; 2]) -> [&mut (EntityId, A); 2] {
        let [a, b] = indexes.map(Address::of);
        let mut make_mut = |chunk| Self::make_mut(chunk, self.step, &mut self.bytes_copied);
        let places = if a.chunk == b.chunk {
            let chunk = make_mut(&mut self.chunks[a.chunk]);
            chunk.changes.written.insert(a.place);
            chunk.changes.written.insert(b.place);
            chunk.places.get_disjoint_mut([a.place, b.place]).expect("they are different")
        } else {
            let chunks = self.chunks.get_disjoint_mut([a.chunk, b.chunk]).expect("both exist");
            let [a_chunk, b_chunk] = chunks.map(make_mut);
            a_chunk.changes.written.insert(a.place);
            b_chunk.changes.written.insert(b.place);
            [&mut a_chunk.places[a.place], &mut b_chunk.places[b.place]]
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
            let mut picked = Places::default();
            for place in 0..chunk.places.len() {
                if chunk.get(place).is_some_and(|(id, actor)| pick(id, actor)) {
                    picked.insert(place);
                }
            }
            if picked.0 == 0 {
                continue;
            }
            let chunk = Self::make_mut(chunk, self.step, &mut self.bytes_copied);
            chunk.changes.written.0 |= picked.0;
            for place in picked.iter() {
                let (id, actor) = chunk.places[place].as_mut().expect("it was picked");
                update(*id, actor);
            }
        }
    }

    /// Hides it from [`get`](Self::get) until it is taken.
    pub fn kill(&mut self, index: usize) {
        let (chunk, place) = self.write_to(index);
        chunk.changes.killed.insert(place);
    }

    pub fn take(&mut self, index: usize) -> (EntityId, A) {
        let (chunk, place) = self.write_to(index);
        chunk.places[place].take().expect("there is an actor")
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

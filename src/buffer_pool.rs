//! Reuses published buffers once no reader holds them. Checked by loom.

use crate::sync::Arc;

/// Buffers that were published and have since been replaced.
pub(crate) struct BufferPool<B> {
    retired: Vec<Arc<B>>,
}

impl<B> Default for BufferPool<B> {
    fn default() -> Self {
        Self { retired: Vec::new() }
    }
}

impl<B: Default> BufferPool<B> {
    /// Replaces the pool's buffers. One that a reader still holds is left to that reader.
    pub fn replace(&mut self, retired: impl IntoIterator<Item = Arc<B>>) {
        self.retired = retired.into_iter().collect();
    }

    /// A buffer that nobody else holds: the last retired one with its old contents, or a new one.
    pub fn take(&mut self) -> Arc<B> {
        while let Some(mut buffer) = self.retired.pop() {
            if is_unshared(&mut buffer) {
                return buffer;
            }
        }
        Arc::new(B::default())
    }
}

/// Whether every reader has let go, so that the buffer may be written again.
pub(crate) fn is_unshared<B>(buffer: &mut Arc<B>) -> bool {
    // `get_mut` acquires what the last reader released, so its reads precede our writes.
    Arc::get_mut(buffer).is_some()
}

/// Write access to a buffer that nobody else holds.
pub(crate) fn unpublished<B>(buffer: &mut Arc<B>) -> &mut B {
    Arc::get_mut(buffer).expect("an unpublished buffer has one owner")
}

//! Reuses published buffers once no reader holds them. Checked by loom.

use crate::sync::Arc;

/// Whether every reader has let go, so that the buffer may be written again.
pub(crate) fn is_unshared<B>(buffer: &mut Arc<B>) -> bool {
    // `get_mut` acquires what the last reader released, so its reads precede our writes.
    Arc::get_mut(buffer).is_some()
}

/// Write access to a buffer that nobody else holds.
pub(crate) fn unpublished<B>(buffer: &mut Arc<B>) -> &mut B {
    Arc::get_mut(buffer).expect("an unpublished buffer has one owner")
}

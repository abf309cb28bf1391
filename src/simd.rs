//! What every vector kernel is written with.
//!
//! A *kernel* is a function that is generic over `Simd`, and is run through [`vectorized`]. It
//! works on *columns*: vectors of plain numbers, one for each field, that are longer than their
//! contents by at least [`PADDING`]. So a kernel always reads and writes whole vectors, and masks
//! the lanes past the end with [`is_before`].
//!
//! Every level rounds alike, because no kernel fuses or reorders floating-point operations.

mod lanes;
mod level;

pub(crate) use lanes::{PADDING, count, grow, is_before, load, store};
pub use level::VectorLevel;
pub(crate) use level::vectorized;

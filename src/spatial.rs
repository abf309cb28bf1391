//! The grid and the vector kernels, shared by views and sweeps.

mod grid;
mod lanes;
mod layout;
mod level;
mod order;

pub(crate) use grid::{Grid, Hits};
pub(crate) use lanes::{PADDING, count, grow, is_before, load, store};
pub use level::VectorLevel;
pub(crate) use level::vectorized;
pub(crate) use order::{CoarseKey, coarse_keys, kth_key, rank_roughly};

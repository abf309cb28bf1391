//! The grid and the vector kernels, shared by views and sweeps.

mod grid;
mod join;
mod lanes;
mod layout;
mod level;
mod rank;
mod select;

pub(crate) use grid::{Grid, Hits, Point};
pub(crate) use join::{Balls, Matches, Nearness};
pub(crate) use lanes::{count, grow, is_before, load, store};
pub(crate) use layout::RowHeight;
pub use level::VectorLevel;
pub(crate) use level::vectorized;
pub(crate) use rank::{Contest, Judge, Ranking, exact_key};
pub(crate) use select::{CoarseKey, coarse_keys, kth_key};

//! Finds points that are near a place, or near each other. Views and sweeps both use it.
//!
//! It knows only positions and the numbers that its callers give them. A search may return a few
//! points too many and never misses one, so callers repeat the exact test on what it finds.
//!
//! | File | Job |
//! |---|---|
//! | `layout` | Cuts space into cells |
//! | `grid` | Sorts points by cell, and searches around a place |
//! | `join` | Finds the near pairs between two grids |

mod grid;
mod join;
mod kept;
mod layout;

pub(crate) use grid::{Grid, Hits, Point};
pub(crate) use join::{Ball, Balls, Matches, Nearness};
pub(crate) use layout::RowHeight;

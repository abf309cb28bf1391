//! Finds points that are near a place, or near each other. Views and sweeps both use it.
//!
//! It knows only positions and the numbers that its callers give them. A search may return a few
//! points too many and never misses one, so callers repeat the exact test on what it finds.
//!
//! | File | Job |
//! |---|---|
//! | `kept` | Grids that are changed in place and searched around a place, for views and queries |
//! | `layout`, `grid` | A grid that is sorted anew each time, for sweeps |
//! | `growing` | Keeps several of those, so that points can be added between searches |
//! | `join` | Finds the near pairs between two of those |

mod grid;
mod growing;
mod join;
mod kept;
mod layout;

pub(crate) use growing::GrowingGrid;
pub(crate) use join::{Ball, Balls, Limits, Matches, Nearness};
pub(crate) use kept::{Hits, KeptGrids, Region};

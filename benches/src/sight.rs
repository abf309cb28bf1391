//! Levels, walkers and peers for the benchmark of line of sight.

pub mod embree;
pub mod level;
pub mod rays;
pub mod stage;
pub mod tile_map;
pub mod walk;

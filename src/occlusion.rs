//! The geometry of line of sight: whether one occluder is proved to hide one box from another.
//!
//! The *shaft* is the convex hull of the eye's box and the body's. An occluder *seals* it if no path
//! inside the shaft leads from one centre to the other without touching the occluder.
//!
//! ```text
//!  ┌─────┐‥‥‥‥‥‥█‥‥‥‥‥‥‥‥‥┌────┐        ┌─────┐‥‥‥‥‥‥‥‥‥‥‥‥‥‥‥‥┌────┐
//!  │ eye │      █         │body│        │ eye │      █         │body│
//!  └─────┘‥‥‥‥‥‥█‥‥‥‥‥‥‥‥‥└────┘        └─────┘‥‥‥‥‥‥█‥‥‥‥‥‥‥‥‥└────┘
//!             sealed                    not sealed: a step aside would show it
//! ```
//!
//! Always true:
//!
//! - Every answer is the one that real numbers would give. Rounded arithmetic decides only what is
//!   beyond its error, and `exact` decides the rest.
//! - Trees, kept proofs and the vector level affect only speed.
//! - A larger box never seals a shaft that a smaller one with the same centre leaves open.
//!
//! | File | Job |
//! |---|---|
//! | `bounds`, `shaft`, `exact` | Boxes, their hull, and exact tests of them |
//! | `tree` | Finds the boxes along a segment |
//! | `mesh`, `tiles` | The two kinds of geometry, each with its own way to seal |
//! | `proof` | Keeps the proof that a sheet seals, while the two ends stay near |
//! | `obstacle`, `set` | Geometry as it stands in a world, and all that stands in one scene |

mod bounds;
mod exact;
mod mesh;
mod obstacle;
mod proof;
mod set;
mod shaft;
mod tiles;
mod tree;

pub(crate) use bounds::{Bounds, CentredBox, LARGEST_HALF_SIZE, Point};
pub(crate) use mesh::Mesh;
pub(crate) use obstacle::{Geometry, Ground, Obstacle};
pub(crate) use proof::Proof;
pub(crate) use set::{ObstacleSet, SealBuffers};
pub(crate) use shaft::Shaft;
pub(crate) use tiles::Tiles;
pub(crate) use tree::Tree;

//! Orders entries by higher priority and then by distance, mostly without comparing pairs.
//!
//! Both files reduce an entry to a short key that vector instructions can compare. Such a key may
//! tie two entries that differ, but it never puts them the wrong way round. Ties are then settled
//! by an exact comparison, so the result is that of a plain sort.
//!
//! | File | Finds | For |
//! |---|---|---|
//! | `kth` | The k-th entry | Cutting candidates to the cap |
//! | `order` | The whole order | Reading a view, and filling a packet |

mod kth;
mod order;

pub(crate) use kth::{CoarseKey, coarse_keys, first_keys, kth_key};
pub(crate) use order::{Compare, RankInput, Ranking, exact_key};

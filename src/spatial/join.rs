//! Finds the pairs of balls that nearly touch, a vector of neighbours at a time.
//!
//! Balls that are next to each other in one grid's order are mostly close in space. So up to a
//! vector of them form a *bundle*, which shares one search of the other grid.

use std::ops::ControlFlow;

use fearless_simd::prelude::*;

use super::grid::{Grid, Point, padded};
use super::layout::RowHeight;
use crate::collections::Trim;
use crate::geometry::Position;
use crate::index::set_bits;
use crate::simd::{PADDING, VectorLevel, grow, is_before, load, vectorized};

/// Neighbours share one search while they are within this many row heights of the first.
const WIDEST_BUNDLE: f32 = 4.0;

/// Few enough that their balls are still in the cache when they are visited.
const MATCHES_AT_ONCE: usize = 256;

/// A grid of points with a size each.
#[derive(Default)]
pub(crate) struct Balls {
    grid: Grid,
    /// In the grid's order.
    sizes: Vec<f32>,
}

#[derive(Clone, Copy)]
pub(crate) struct Ball {
    pub item: u32,
    pub centre: Position,
    pub size: f32,
}

/// Two balls pair if their centres are within both `limit` and their sizes plus `gap`.
#[derive(Clone, Copy)]
pub(crate) struct Nearness {
    pub gap: f32,
    pub limit: f32,
}

/// The least and greatest [`limit`](Nearness::limit) that a grid is fitted to. They affect only
/// speed.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub narrowest: f32,
    pub widest: f32,
}

/// A ball of the other grid that is near some balls of a bundle.
#[derive(Clone, Copy, Default)]
struct Match {
    other: u32,
    /// The place of the bundle's first ball.
    bundle: u32,
    /// A bit for each ball of the bundle that is near.
    lanes: u32,
}

/// Working memory.
#[derive(Default)]
pub(crate) struct Matches(Vec<Match>);

impl<V> Point for (Position, V) {
    #[inline]
    fn position(&self) -> Position {
        self.0
    }
}

impl Balls {
    /// `members` are indexes of `balls`.
    pub fn rebuild(
        &mut self,
        level: VectorLevel,
        balls: &[(Position, f32)],
        members: &[u32],
        limits: Limits,
    ) {
        // A vector's worth of neighbours then fills a square, which keeps their shared search
        // small.
        let height =
            RowHeight { points: 8.0, least: limits.narrowest / 2.0, most: 8.0 * limits.widest };
        self.sizes.resize(members.len() + PADDING, 0.0);
        self.sizes.trim();
        let sizes = &mut self.sizes[..];
        self.grid.rebuild(level, (balls, members), height, |at, ball| sizes[at] = ball.1);
    }

    /// Visits each near pair of an own ball and one of `other`, and perhaps a few that are a hair
    /// farther. Joined with itself, it gives each pair one way round. `visit` may break it off.
    #[inline]
    pub fn join(
        &self,
        other: &Self,
        level: VectorLevel,
        near: Nearness,
        matches: &mut Matches,
        mut visit: impl FnMut(Ball, Ball) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut at = 0;
        while at < self.grid.items().len() {
            for found in self.matches(other, level, near, &mut at, matches) {
                for lane in set_bits(found.lanes.into()) {
                    visit(self.ball(found.bundle + lane as u32), other.ball(found.other))?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    #[inline(always)]
    fn ball(&self, place: u32) -> Ball {
        let at = place as usize;
        let [xs, ys, zs] = &self.grid.coordinates;
        Ball {
            item: self.grid.items()[at],
            centre: Position([xs[at], ys[at], zs[at]]),
            size: self.sizes[at],
        }
    }

    /// The next matches of the own balls from `*at` on, which it advances.
    fn matches<'a>(
        &self,
        other: &Self,
        level: VectorLevel,
        near: Nearness,
        at: &mut usize,
        matches: &'a mut Matches,
    ) -> &'a [Match] {
        let found =
            vectorized!(level, simd => self.find_matches(simd, other, near, at, &mut matches.0));
        &matches.0[..found]
    }

    #[inline(always)]
    fn find_matches<S: Simd>(
        &self,
        simd: S,
        other: &Self,
        near: Nearness,
        next: &mut usize,
        matches: &mut Vec<Match>,
    ) -> usize {
        let len = self.grid.items().len();
        let is_self = std::ptr::eq(self, other);
        let limit = padded(near.limit);
        // Adding the margin for rounding here keeps it out of the inner loop.
        let gap = near.gap + (limit - near.limit).min(f32::MAX);
        let widest = other.grid.row_height().map_or(f32::INFINITY, |height| WIDEST_BUNDLE * height);
        let [own_xs, own_ys, own_zs] = &self.grid.coordinates;
        let [xs, ys, zs] = &other.grid.coordinates;
        let mut at = *next;
        let mut found = 0;
        while at < len && found < MATCHES_AT_ONCE {
            let own: [S::f32s; 3] =
                [load(simd, own_xs, at), load(simd, own_ys, at), load(simd, own_zs, at)];
            let reach = load::<S, S::f32s>(simd, &self.sizes, at) + gap;
            let spread = (own[0] - own[0][0])
                .abs()
                .max((own[1] - own[1][0]).abs())
                .max((own[2] - own[2][0]).abs());
            let bundle = (spread.simd_le(widest) & is_before(simd, at, len))
                .to_bitmask()
                .trailing_ones() as usize;
            let in_bundle = is_before(simd, 0, bundle);
            let mut low = [0.0; 3];
            let mut high = [0.0; 3];
            for axis in 0..3 {
                let values = in_bundle.select(own[axis], S::f32s::splat(simd, own[axis][0]));
                low[axis] = values.reduce_min() - limit;
                high[axis] = values.reduce_max() + limit;
            }

            other.grid.layout.for_each_run(
                Position(low),
                Position(high),
                #[inline(always)]
                |first, end| {
                    let start = other.grid.starts[first] as usize;
                    let end = other.grid.starts[end] as usize;
                    // Joined with itself, a ball meets only those that come after it.
                    let start = if is_self { start.max(at + 1).min(end) } else { start };
                    let run = start..end;
                    grow(matches, found + run.len());
                    let matches = &mut matches[found..];
                    let mut count = 0;
                    let others = xs[run.clone()]
                        .iter()
                        .zip(&ys[run.clone()])
                        .zip(&zs[run.clone()])
                        .zip(&other.sizes[run.clone()]);
                    for ((((&x, &y), &z), &size), place) in others.zip(run) {
                        let dx = own[0] - x;
                        let dy = own[1] - y;
                        let dz = own[2] - z;
                        let within = (reach + size).min(limit);
                        let is_near = (dx * dx + dy * dy + dz * dz).simd_le(within * within);
                        let lanes = if is_self { bundle.min(place - at) } else { bundle };
                        let lanes = is_near.to_bitmask() as u32 & ((1 << lanes) - 1);
                        // Written whether or not it counts, since a branch here cannot be
                        // predicted.
                        matches[count] = Match { other: place as u32, bundle: at as u32, lanes };
                        count += usize::from(lanes != 0);
                    }
                    found += count;
                },
            );
            at += bundle;
        }
        *next = at;
        found
    }
}

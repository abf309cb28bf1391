//! Finds the pairs of balls that nearly touch, a vector of neighbours at a time.

use fearless_simd::prelude::*;

use super::grid::{Grid, Point, padded};
use super::layout::RowHeight;
use crate::collections::Trim;
use crate::geometry::Position;
use crate::simd::{PADDING, VectorLevel, grow, is_before, load, vectorized};

/// Neighbours share one search while they are within this many row heights of the first.
const WIDEST_GROUP: f32 = 4.0;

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

/// Working memory: for a ball of the other grid, the group that it is near and the lanes of that.
#[derive(Default)]
pub(crate) struct Matches(Vec<[u32; 3]>);

impl<V> Point for (Position, V) {
    #[inline]
    fn position(&self) -> Position {
        self.0
    }
}

impl Balls {
    /// `members` are indexes of `balls`. `limit` is that of the narrowest join that it will be in.
    pub fn rebuild(
        &mut self,
        level: VectorLevel,
        balls: &[(Position, f32)],
        members: &[u32],
        limit: f32,
    ) {
        // A vector's worth of neighbours then fills a square, which keeps their shared search small.
        let height = RowHeight { points: 8.0, least: limit / 2.0, most: 8.0 * limit };
        self.sizes.resize(members.len() + PADDING, 0.0);
        self.sizes.trim();
        let sizes = &mut self.sizes[..];
        self.grid.rebuild(level, (balls, members), height, |at, ball| sizes[at] = ball.1);
    }

    /// Visits each near pair of an own ball and one of `other`, and perhaps a few that are a hair
    /// farther. Joined with itself, it gives each pair one way round.
    #[inline]
    pub fn join(
        &self,
        other: &Self,
        level: VectorLevel,
        near: Nearness,
        matches: &mut Matches,
        mut visit: impl FnMut(Ball, Ball),
    ) {
        let mut at = 0;
        while at < self.grid.items().len() {
            for &[place, group, mut lanes] in self.matches(other, level, near, &mut at, matches) {
                while lanes != 0 {
                    visit(self.ball(group + lanes.trailing_zeros()), other.ball(place));
                    lanes &= lanes - 1;
                }
            }
        }
    }

    #[inline(always)]
    fn ball(&self, place: u32) -> Ball {
        let (at, [xs, ys, zs]) = (place as usize, &self.grid.coordinates);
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
    ) -> &'a [[u32; 3]] {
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
        matches: &mut Vec<[u32; 3]>,
    ) -> usize {
        let (len, is_self, limit) =
            (self.grid.items().len(), std::ptr::eq(self, other), padded(near.limit));
        // Adding the margin for rounding here keeps it out of the inner loop.
        let gap = near.gap + (limit - near.limit).min(f32::MAX);
        let widest = other.grid.row_height().map_or(f32::INFINITY, |height| WIDEST_GROUP * height);
        let ([own_xs, own_ys, own_zs], [xs, ys, zs]) =
            (&self.grid.coordinates, &other.grid.coordinates);
        let (mut at, mut found) = (*next, 0);
        while at < len && found < MATCHES_AT_ONCE {
            let own: [S::f32s; 3] =
                [load(simd, own_xs, at), load(simd, own_ys, at), load(simd, own_zs, at)];
            let reach = load::<S, S::f32s>(simd, &self.sizes, at) + gap;
            let spread = (own[0] - own[0][0])
                .abs()
                .max((own[1] - own[1][0]).abs())
                .max((own[2] - own[2][0]).abs());
            let group = (spread.simd_le(widest) & is_before(simd, at, len))
                .to_bitmask()
                .trailing_ones() as usize;
            let (in_group, mut low, mut high) = (is_before(simd, 0, group), [0.0; 3], [0.0; 3]);
            for axis in 0..3 {
                let values = in_group.select(own[axis], S::f32s::splat(simd, own[axis][0]));
                (low[axis], high[axis]) =
                    (values.reduce_min() - limit, values.reduce_max() + limit);
            }

            other.grid.layout.for_each_run(
                Position(low),
                Position(high),
                #[inline(always)]
                |first, end| {
                    let (start, end) =
                        (other.grid.starts[first] as usize, other.grid.starts[end] as usize);
                    let run = if is_self { start.max(at + 1).min(end) } else { start }..end;
                    grow(matches, found + run.len());
                    let (matches, mut count) = (&mut matches[found..], 0);
                    let others = xs[run.clone()]
                        .iter()
                        .zip(&ys[run.clone()])
                        .zip(&zs[run.clone()])
                        .zip(&other.sizes[run.clone()]);
                    for ((((&x, &y), &z), &size), place) in others.zip(run) {
                        let (dx, dy, dz) = (own[0] - x, own[1] - y, own[2] - z);
                        let within = (reach + size).min(limit);
                        let is_near = (dx * dx + dy * dy + dz * dz).simd_le(within * within);
                        let lanes = if is_self { group.min(place - at) } else { group };
                        let lanes = is_near.to_bitmask() as u32 & ((1 << lanes) - 1);
                        // Written whether or not it counts, since a branch here cannot be predicted.
                        matches[count] = [place as u32, at as u32, lanes];
                        count += usize::from(lanes != 0);
                    }
                    found += count;
                },
            );
            at += group;
        }
        *next = at;
        found
    }
}

//! Looks for a sheet that seals a shaft, by spreading out from each triangle that lies across it.

use fearless_simd::prelude::*;

use super::Mesh;
use super::faces::Faces;
use super::facet::{OTHER_EDGES, Side};
use super::sightline::Sightline;
use crate::cache::prefetch_at;
use crate::occlusion::bounds::Bounds;
use crate::occlusion::exact::Meeting;
use crate::occlusion::shaft::Shaft;
use crate::simd::{VectorLevel, vectorized};

/// Working memory that means nothing between two shafts.
#[derive(Default)]
pub(in crate::occlusion) struct SheetBuffers {
    stack: Vec<u32>,
    sheets: Sheets,
}

/// Which triangles have been reached, and from which sheet. Each sheet takes the next *stamp*, so
/// nothing needs clearing between two shafts.
#[derive(Default)]
struct Sheets {
    /// By triangle.
    stamps: Vec<u32>,
    /// That of the first sheet of the shaft in hand.
    first_stamp: u32,
    last_stamp: u32,
    /// The triangles of the sheet in hand, each with the edge that it was entered by.
    reached: Vec<Side>,
}

impl Mesh {
    /// A triangle that lies across the shaft, in a sheet that seals it and stays out of
    /// `keep_out`. The sheet of the triangle `guess`, if there is one, is tried first.
    pub(in crate::occlusion) fn seal(
        &self,
        shaft: &Shaft,
        keep_out: &[Bounds],
        guess: Option<u32>,
        level: VectorLevel,
        buffers: &mut SheetBuffers,
    ) -> Option<u32> {
        buffers.sheets.begin(self.facets.len());
        vectorized!(level, simd => self.seal_kernel(simd, shaft, keep_out, guess, buffers))
    }

    #[inline(always)]
    fn seal_kernel<S: Simd>(
        &self,
        simd: S,
        shaft: &Shaft,
        keep_out: &[Bounds],
        mut guess: Option<u32>,
        SheetBuffers { stack, sheets }: &mut SheetBuffers,
    ) -> Option<u32> {
        let mut along = self.tree.along(shaft.centres(), stack);
        let sightline = Sightline::new(shaft.centres());
        // Most shafts that are open need no faces.
        let mut faces = None;
        loop {
            let start = match guess.take() {
                Some(guess) => guess,
                None => {
                    let near = along.next(simd)?;
                    let facet = &self.facets[near as usize];
                    if sheets.is_reached(near) || sightline.meets(simd, facet) != Meeting::Crosses {
                        continue;
                    }
                    near
                }
            };
            if faces.is_none() {
                faces = Some(Faces::new(simd, shaft));
            }
            let faces = faces.as_ref().expect("they were just made");
            if self.spread(simd, start, shaft, faces, sheets)
                && let Some(crossed) = self.odd_crossing(simd, &sightline, sheets.sheet())
                && self.stays_out(sheets.sheet(), keep_out)
            {
                return Some(crossed);
            }
        }
    }

    /// Lists the sheet of `start`. It gives up, and returns false, if that has an open edge in the
    /// shaft. A triangle outside the shaft is a sheet that nothing crosses.
    #[inline(always)]
    fn spread<S: Simd>(
        &self,
        simd: S,
        start: u32,
        shaft: &Shaft,
        faces: &Faces<S>,
        sheets: &mut Sheets,
    ) -> bool {
        sheets.begin_sheet(start);
        let mut next = 0;
        while let Some(&entered) = sheets.reached.get(next) {
            next += 1;
            let facet = &self.facets[entered.facet() as usize];
            for neighbour in facet.neighbours {
                prefetch_at(&self.facets, neighbour.facet() as usize);
            }
            let are_in_shaft = faces.other_edges_within(simd, shaft, facet, entered.edge());
            for (edge, is_in_shaft) in OTHER_EDGES[entered.edge()].into_iter().zip(are_in_shaft) {
                if is_in_shaft && !sheets.go_across(facet.neighbours[edge]) {
                    return false;
                }
            }
        }
        true
    }

    /// A triangle of the sheet that the sightline crosses, if it crosses an odd number and neither
    /// of its ends is on one.
    #[inline(always)]
    fn odd_crossing<S: Simd>(&self, simd: S, sightline: &Sightline, sheet: &[Side]) -> Option<u32> {
        let mut crossed = None;
        for side in sheet {
            match sightline.meets(simd, &self.facets[side.facet() as usize]) {
                Meeting::Misses => {}
                // Crossings cancel in pairs.
                Meeting::Crosses => crossed = crossed.xor(Some(side.facet())),
                Meeting::AtAnEnd => return None,
            }
        }
        crossed
    }

    #[inline(always)]
    fn stays_out(&self, sheet: &[Side], keep_out: &[Bounds]) -> bool {
        if keep_out.is_empty() {
            return true;
        }
        for side in sheet {
            let bounds = self.facets[side.facet() as usize].bounds();
            if keep_out.iter().any(|region| region.touches(&bounds)) {
                return false;
            }
        }
        true
    }
}

impl Sheets {
    /// Starts on a shaft, in a mesh of so many triangles. Each of them can start one sheet at most.
    #[inline]
    fn begin(&mut self, triangles: usize) {
        let stamps_left = (u32::MAX - self.last_stamp) as usize;
        if self.stamps.len() < triangles || stamps_left <= triangles {
            self.stamps = vec![0; triangles];
            self.last_stamp = 0;
        }
        self.first_stamp = self.last_stamp + 1;
    }

    #[inline(always)]
    fn begin_sheet(&mut self, start: u32) {
        self.last_stamp += 1;
        self.reached.clear();
        self.stamps[start as usize] = self.last_stamp;
        // Each entry has its two other edges tested, so it takes two to test all three.
        self.reached.extend([Side::new(start, 0), Side::new(start, 1)]);
    }

    /// Each triangle of the sheet in hand, once.
    #[inline(always)]
    fn sheet(&self) -> &[Side] {
        &self.reached[1..]
    }

    /// Adds what is across an edge to the sheet in hand. Returns false if that sheet cannot seal.
    #[inline(always)]
    fn go_across(&mut self, neighbour: Side) -> bool {
        if neighbour == Side::OPEN {
            return false;
        }
        let stamp = &mut self.stamps[neighbour.facet() as usize];
        if *stamp < self.first_stamp {
            *stamp = self.last_stamp;
            self.reached.push(neighbour);
        }
        // Any other stamp is that of a sheet that was given up half way, of which this is the rest.
        *stamp == self.last_stamp
    }

    #[inline(always)]
    fn is_reached(&self, triangle: u32) -> bool {
        self.stamps[triangle as usize] >= self.first_stamp
    }
}

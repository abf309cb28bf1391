//! Looks for a sheet that seals a shaft, by spreading out from each triangle that lies across it.

use fearless_simd::prelude::*;

use super::Mesh;
use super::faces::Faces;
use super::facet::OPEN;
use super::sightline::Sightline;
use crate::index::set_bits;
use crate::occlusion::bounds::Bounds;
use crate::occlusion::exact::Meeting;
use crate::occlusion::shaft::Shaft;
use crate::simd::{VectorLevel, vectorized};

/// A sheet does not count if the bounds of any of its triangles touch either of these.
pub(in crate::occlusion) type KeepOut = [Bounds; 2];

pub(in crate::occlusion) const NOWHERE: KeepOut = [Bounds::EMPTY; 2];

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
    /// The triangles of the sheet in hand.
    reached: Vec<u32>,
}

impl Mesh {
    /// A triangle that lies across the shaft, in a sheet that seals it. The sheet of the triangle `guess`, if there is one, is tried first.
    pub(in crate::occlusion) fn seal(
        &self,
        shaft: &Shaft,
        keep_out: &KeepOut,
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
        keep_out: &KeepOut,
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
            if let Some(crossed) = self.spread(simd, start, shaft, faces, keep_out, sheets) {
                return Some(crossed);
            }
        }
    }

    /// Goes through the sheet of `start`. If that seals, it returns a triangle of it that the segment
    /// between the centres crosses. A triangle outside the shaft is a sheet that nothing crosses.
    #[inline(always)]
    fn spread<S: Simd>(
        &self,
        simd: S,
        start: u32,
        shaft: &Shaft,
        faces: &Faces<S>,
        keep_out: &KeepOut,
        sheets: &mut Sheets,
    ) -> Option<u32> {
        let sightline = Sightline::new(shaft.centres());
        sheets.begin_sheet(start);
        // Crossings cancel in pairs.
        let mut crossed = None;
        let mut next = 0;
        while let Some(&number) = sheets.reached.get(next) {
            next += 1;
            let facet = &self.facets[number as usize];
            match sightline.meets(simd, facet) {
                Meeting::Misses => {}
                Meeting::Crosses => crossed = crossed.xor(Some(number)),
                Meeting::AtAnEnd => return None,
            }

            for edge in set_bits(faces.edges_within(simd, shaft, facet)) {
                let neighbour = facet.neighbours[edge];
                if neighbour == OPEN {
                    return None;
                }
                if !sheets.is_reached(neighbour) {
                    sheets.reach(neighbour);
                } else if !sheets.is_in_this_sheet(neighbour) {
                    // It is in a sheet that was given up half way.
                    return None;
                }
            }
        }
        crossed.filter(|_| self.stays_out(&sheets.reached, keep_out))
    }

    #[inline(always)]
    fn stays_out(&self, sheet: &[u32], keep_out: &KeepOut) -> bool {
        let touches = |&number: &u32| {
            let bounds = Bounds::of_points(self.facets[number as usize].corners());
            bounds.touches(&keep_out[0]) | bounds.touches(&keep_out[1])
        };
        *keep_out == NOWHERE || !sheet.iter().any(touches)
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
        self.reach(start);
    }

    #[inline(always)]
    fn reach(&mut self, triangle: u32) {
        self.stamps[triangle as usize] = self.last_stamp;
        self.reached.push(triangle);
    }

    #[inline(always)]
    fn is_reached(&self, triangle: u32) -> bool {
        self.stamps[triangle as usize] >= self.first_stamp
    }

    #[inline(always)]
    fn is_in_this_sheet(&self, triangle: u32) -> bool {
        self.stamps[triangle as usize] == self.last_stamp
    }
}

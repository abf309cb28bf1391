//! Searches against a plain scan, while crowds gather and scatter at every scale.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;
use crate::geometry::{MAX_COORDINATE, Position};
use crate::index::SlotSet;
use crate::simd::VectorLevel;
use crate::watch::{Reads, Touched, Watch};

const SLOTS: u32 = 600;

/// A search, with what it found last.
struct Searcher {
    centre: Position,
    radius: f32,
    watch: Watch,
    found: BTreeMap<u32, [u32; 3]>,
}

fn near(rng: &mut Rng, origin: f32, spread: f32) -> Position {
    let value = |()| (origin + (rng.f32() - 0.5) * spread).clamp(-MAX_COORDINATE, MAX_COORDINATE);
    Position([(); 3].map(value))
}

#[test]
fn a_search_finds_what_is_near_and_watches_all_that_could_change_that() {
    let origins = [0.0, 35.0, -3e6, MAX_COORDINATE];
    let worlds = origins.into_iter().flat_map(|origin| [0.0, 70.0, 1e9].map(|size| (origin, size)));
    let mut skipped = 0;
    let mut most_cells = 0;
    for (seed, (origin, cell_size)) in worlds.enumerate() {
        let rng = &mut Rng::with_seed(seed as u64);
        let levels = VectorLevel::available();
        let level = levels[seed % levels.len()];
        let mut grids = KeptGrids::default();
        let growth = Subject::Scene(None);
        let [grid, other] = [cell_size, 20.0].map(|size| grids.add_grid(size, growth));
        let mut points = BTreeMap::new();
        let mut searchers = [0.0, 0.5, 4.0, 30.0, 300.0, f32::INFINITY].map(|radius| {
            let mut reads = Reads::default();
            reads.add(growth);
            let mut watch = Watch::default();
            watch.replace(&reads);
            Searcher { centre: near(rng, origin, radius.min(9.0)), radius, watch, found: [].into() }
        });

        for step in 0..1200 {
            let spread = [200.0, 3.0, 0.0, 2000.0][step / 300];
            let mut touched = Touched::default();
            for _ in 0..rng.usize(1..8) {
                let slot = Slot(rng.u32(..SLOTS));
                let position = near(rng, origin, spread);
                if rng.u8(..6) == 0 {
                    points.remove(&slot.0);
                    grids.remove(slot, &mut touched);
                } else if points.insert(slot.0, position).is_some() {
                    grids.move_all(&[slot], |_| position, &mut touched);
                } else {
                    grids.insert(grid, slot, position, &mut touched);
                    if rng.bool() {
                        grids.insert(other, slot, position, &mut touched);
                    }
                }
            }
            assert_eq!(grids.len(grid), points.len());
            most_cells = most_cells.max(grids.links.iter().filter(|link| link.depth > 0).count());

            for Searcher { centre, radius, watch, found } in &mut searchers {
                let is_near = |(_, at): &(&u32, &Position)| centre.distance(**at) <= *radius;
                let expected = points.iter().filter(is_near).map(|(&slot, at)| (slot, at.bits()));
                if watch.is_affected_by(&SlotSet::default(), &touched) {
                    let mut hits = Hits::default();
                    let mut reads = Reads::default();
                    reads.add(growth);
                    grids.search(
                        grid,
                        &Region::ball(*centre, *radius),
                        level,
                        &mut reads,
                        &mut hits,
                    );
                    watch.replace(&reads);
                    found.clear();
                    for (slot, square) in hits.slot_list().iter().zip(&hits.squared_distances) {
                        if square.sqrt() <= *radius {
                            assert!(found.insert(slot.0, points[&slot.0].bits()).is_none());
                        }
                    }
                } else {
                    skipped += 1;
                }
                assert_eq!(*found, expected.collect(), "seed {seed}, step {step}, radius {radius}");
            }
        }

        for slot in 0..SLOTS {
            grids.remove(Slot(slot), &mut Touched::default());
        }
        assert_eq!(grids.free_cells.len(), grids.cells.len(), "a cell outlived its points");
    }
    assert!(skipped > 10_000 && most_cells > 24, "{skipped} skips, {most_cells} eighths");
}

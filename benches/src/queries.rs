//! The same queries, of Purview's frame and of indexes that a game might keep beside it.

use fastrand::Rng;
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use purview::Frame;

use crate::measure::Checksum;
use crate::peer::{Index, KeptGrid, Kiddo, Setup};
use crate::rules::Payload;
use crate::workload::{Point, Workload};

/// Answers a query at each of these places, and sums up the answers.
pub type Job<'a> = Box<dyn FnMut(&[Point]) -> Checksum + 'a>;

/// Places where things happen: each is within a view distance of some entity.
pub fn places(workload: &Workload, count: usize, rng: &mut Rng) -> Vec<Point> {
    let mut place = || {
        let mut at = workload.walkers[rng.usize(..workload.walkers.len())].at;
        for &axis in workload.axes {
            at[axis] += (rng.f32() - 0.5) * workload.view;
        }
        at
    };
    (0..count).map(|_| place()).collect()
}

fn job<'a>(mut answer: impl FnMut(usize, Point, &mut Checksum) + 'a) -> Job<'a> {
    Box::new(move |places| {
        let mut checksum = Checksum::default();
        for (number, &at) in places.iter().enumerate() {
            answer(number, at, &mut checksum);
        }
        checksum
    })
}

pub fn our_within(frame: &Frame<Payload>, radius: f32) -> Job<'_> {
    job(move |number, at, checksum| {
        let found = frame.within(None, at, radius);
        checksum.add_list(number, found.map(|hit| (hit.id().0, hit.distance())));
    })
}

pub fn our_nearest(frame: &Frame<Payload>) -> Job<'_> {
    job(move |number, at, checksum| {
        let found = frame.nearest(None, at, f32::INFINITY, |_| true);
        checksum.add_list(number, found.into_iter().map(|hit| (hit.id().0, hit.distance())));
    })
}

/// Each variant of the kept grid, and then kiddo, with its name.
pub fn peers_within(workload: &Workload, radius: f32) -> Vec<(&'static str, Job<'_>)> {
    let setup =
        || Setup { members: (0..workload.walkers.len() as u32).collect(), axes: workload.axes };
    let mut peers = Vec::new();
    for share in [0.5, 1.0, 1.5, 2.0] {
        let grid = KeptGrid::new(setup(), share * radius, &workload.walkers, 1);
        peers.push(("the kept grid", sorted_search(workload, grid, radius)));
    }
    let kiddo = match workload.axes.len() {
        2 => sorted_search(workload, Kiddo::<2>::new(setup(), false), radius),
        _ => sorted_search(workload, Kiddo::<3>::new(setup(), false), radius),
    };
    peers.push(("kiddo", kiddo));
    peers
}

/// It reuses one buffer, and sorts integer keys. Ids rise with the index, which so breaks ties.
fn sorted_search<'a>(workload: &Workload, mut index: impl Index + 'a, radius: f32) -> Job<'a> {
    let positions: Vec<Point> = workload.walkers.iter().map(|walker| walker.at).collect();
    let ids: Vec<u64> = workload.walkers.iter().map(|walker| walker.id).collect();
    index.refresh(&positions);
    let mut keys = Vec::new();
    job(move |number, at, checksum| {
        keys.clear();
        // A distance may round to the radius from a square that is just above the radius's.
        index.search(&positions, at, radius * 1.000_01, |index, square| {
            let distance = square.sqrt();
            if distance <= radius {
                keys.push(u64::from(distance.to_bits()) << 32 | u64::from(index));
            }
        });
        keys.sort_unstable();
        let entry = |&key: &u64| (ids[key as u32 as usize], f32::from_bits((key >> 32) as u32));
        checksum.add_list(number, keys.iter().map(entry));
    })
}

pub fn kiddo_nearest(workload: &Workload) -> Job<'_> {
    match workload.axes.len() {
        2 => kiddo_nearest_in::<2>(workload),
        _ => kiddo_nearest_in::<3>(workload),
    }
}

fn kiddo_nearest_in<const K: usize>(workload: &Workload) -> Job<'_> {
    let project = |point: Point| std::array::from_fn(|axis| point[workload.axes[axis]]);
    let points: Vec<(u32, [f32; K])> =
        (0..).zip(&workload.walkers).map(|(index, walker)| (index, project(walker.at))).collect();
    let tree = ImmutableKdTree::<f32, K>::new_from_entries(&points).expect("the points are finite");
    let ids: Vec<u64> = workload.walkers.iter().map(|walker| walker.id).collect();
    job(move |number, at, checksum| {
        let found = tree.query(&project(at)).nearest_one::<SquaredEuclidean<f32>>().execute();
        checksum.add_list(number, [(ids[found.item as usize], found.distance.sqrt())].into_iter());
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ours::Ours;

    #[test]
    fn every_peer_gives_our_answers() {
        for name in ["uniform", "volume"] {
            let mut workload = Workload::scaled(name, 0.02);
            let mut ours = Ours::new(&workload, 1);
            ours.run(&workload.step());
            let frame = ours.manager.frame();
            let places = places(&workload, 50, &mut Rng::with_seed(1));

            let expected = our_within(&frame, workload.view)(&places);
            assert!(expected.entries > 1000);
            for (peer, mut job) in peers_within(&workload, workload.view) {
                assert_eq!(job(&places), expected, "{name}: {peer}");
            }
            assert_eq!(kiddo_nearest(&workload)(&places), our_nearest(&frame)(&places), "{name}");
        }
    }
}

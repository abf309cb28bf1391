//! The order of a view, at every length and share of ties, and at the edges of what floats hold.

use std::cmp::Reverse;

use purview::*;

use crate::support::*;

#[test]
fn views_of_every_length_are_in_order_whatever_ties() {
    let scales = [(10.0, 0.1), (10.0, 0.0), (0.0, 1.0), (1e-42, 1e-44), (f32::MAX, 1e36)];
    let mut rng = fastrand::Rng::with_seed(1);
    for level in VectorLevel::available() {
        for ((top, decay), places) in
            scales.into_iter().flat_map(|s| [1, 60, 3000, 1 << 20].map(|n| (s, n)))
        {
            let settings = builder().vector_level(level).max_priority(top).priority_decay(decay);
            let (manager, mut resolver) = settings.view_distance(f32::INFINITY).build().unwrap();
            for id in 0..260 {
                let entity = on_x(rng.u32(..places) as f32 * 200.0 / places as f32);
                let entity = match rng.u8(..40) {
                    0 => entity.with_boost(3.0),
                    1 => entity.with_position([1e9, 1e9]).always_visible(),
                    _ => entity,
                };
                manager.update_entity(EntityId(id), entity).unwrap();
            }
            let register = |cap| {
                let player = Player::at([0.0, 0.0]).with_cap(cap);
                manager.register_player(PlayerId(cap as u64), player).unwrap()
            };
            let viewers: Vec<_> = (1..=260).map(register).collect();
            resolver.tick();

            for (view, cap) in viewers.iter().map(Viewer::view).zip(1..) {
                let key = |seen: Seen<'_>| {
                    (Reverse(seen.priority().to_bits()), seen.distance().to_bits(), seen.id())
                };
                let keys: Vec<_> = view.iter().map(key).collect();
                assert_eq!(keys.len(), cap);
                assert!(keys.is_sorted_by(|a, b| a < b), "{level}, top {top}, cap {cap}: {view:?}");

                // `fold` has its own loop.
                let mut rest = view.iter();
                rest.next();
                assert_eq!(rest.map(key).fold(1, |at, key| at + usize::from(key == keys[at])), cap);
            }
        }
    }
}

#[test]
fn a_fine_grid_finds_what_is_at_the_ends_of_the_world() {
    let (manager, mut resolver) = builder().view_distance(0.001).build().unwrap();
    for id in 0..2000 {
        let at = [(id % 45) as f32 * 0.002, (id / 45) as f32 * 0.002];
        manager.update_entity(EntityId(id), Entity::at(at)).unwrap();
    }
    let ends = [[1e9, 1e9], [-1e9, 1e9], [-1e9, -1e9], [3e6, -2e5], [0.0, 0.0]];
    let viewers = ends.into_iter().zip(2000..).map(|(at, id)| {
        manager.update_entity(EntityId(id), Entity::at(at)).unwrap();
        manager.register_player(PlayerId(id), Player::at(at)).unwrap()
    });
    let viewers: Vec<_> = viewers.collect();
    resolver.tick();
    let seen: Vec<_> = viewers.iter().map(|viewer| ids(&viewer.view())).collect();
    assert_eq!(seen, [&[2000][..], &[2001], &[2002], &[2003], &[0, 2004]]);
}

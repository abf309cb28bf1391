//! A capped search widens until it has its answer, whatever the settings.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use purview::*;

use crate::support::*;

#[test]
fn a_search_that_cannot_widen_goes_to_its_full_radius() {
    let _watchdog = Watchdog::start();
    let tiny = [0.0, 1e-45, 3e-45, 1e-44, f32::MIN_POSITIVE, 1e-30];
    for (view_distance, hysteresis) in tiny.into_iter().flat_map(|a| tiny.map(|b| (a, b))) {
        // A source is asked once for each search.
        let searches = Arc::new(AtomicUsize::new(0));
        let counter = searches.clone();
        let count_searches = source_fn(move |_, _| _ = counter.fetch_add(1, Ordering::Relaxed));
        let chain = InterestChain::standard().with_source(Source::standard().and(count_searches));
        let settings = builder().cap(1).view_distance(view_distance).hysteresis(hysteresis);
        let (manager, mut resolver, v) = with_v(settings.chain(chain));

        manager.update_entity(EntityId(2), on_x(0.0)).unwrap();
        for _ in 0..3 {
            manager.update_entity(EntityId(1), on_x(0.0)).unwrap();
            resolver.tick();
            assert_eq!(v.sees(), [1], "view_distance {view_distance:e}, hysteresis {hysteresis:e}");
        }
        assert!(searches.load(Ordering::Relaxed) <= 3 * 10);
    }
}

//! What reaches the injected meter.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use opentelemetry::metrics::MeterProvider;
use opentelemetry_sdk::metrics::data::{AggregatedMetrics, MetricData};
use opentelemetry_sdk::metrics::{InMemoryMetricExporter, SdkMeterProvider};
use purview::*;

use crate::support::*;

/// Runs `run` with a clock that only listeners move, by `millis` per added entity.
fn measure(
    millis: f64,
    run: impl FnOnce(InterestManager, Resolver, Client),
) -> BTreeMap<String, f64> {
    let exporter = InMemoryMetricExporter::default();
    let provider = SdkMeterProvider::builder().with_periodic_exporter(exporter.clone()).build();
    let micros = Arc::new(AtomicU64::new(0));
    let clock = micros.clone();
    let settings = builder().cap(2).delta_capacity(1).meter(&provider.meter("test"));
    let (manager, resolver, v) =
        with_v(settings.clock(move || Duration::from_micros(clock.load(Ordering::Relaxed))));
    manager
        .on(EventKind::EntityAdded, move |_| {
            _ = micros.fetch_add((millis * 1e3) as u64, Ordering::Relaxed)
        })
        .detach();
    run(manager, resolver, v);

    provider.force_flush().unwrap();
    let (exports, mut values) = (exporter.get_finished_metrics().unwrap(), BTreeMap::new());
    for metric in exports.last().unwrap().scope_metrics().flat_map(|scope| scope.metrics()) {
        let name = metric.name().strip_prefix("game_server.interest.").unwrap().to_owned();
        let (value, labels) = match metric.data() {
            AggregatedMetrics::U64(MetricData::Sum(sum)) if name == "cluster.refusals_total" => {
                for point in sum.data_points() {
                    let cause = &point.attributes().next().unwrap().value;
                    values.insert(format!("{name}{{{cause}}}"), point.value() as f64);
                }
                continue;
            }
            AggregatedMetrics::U64(MetricData::Sum(sum)) => {
                sum.data_points().map(|p| (p.value() as f64, p.attributes().count())).next()
            }
            AggregatedMetrics::U64(MetricData::Gauge(gauge)) => {
                gauge.data_points().map(|p| (p.value() as f64, p.attributes().count())).next()
            }
            AggregatedMetrics::F64(MetricData::Histogram(histogram)) => {
                let point = histogram.data_points().next().unwrap();
                assert!(point.bounds().filter(|&bound| bound < 1.0).count() >= 3);
                values.insert("ticks".into(), point.count() as f64);
                Some((point.sum(), point.attributes().count()))
            }
            other => panic!("{other:?}"),
        }
        .unwrap();
        assert_eq!(labels, 0);
        values.insert(name, value);
    }
    values
}

#[test]
fn every_instrument_has_the_right_value() {
    let values = measure(0.25, |manager, mut resolver, _v| {
        manager.register_player(W, Player::default()).unwrap();
        (1..=4).for_each(|id| manager.update_entity(EntityId(id), on_x(id as f32)).unwrap());
        manager.hide(V, EntityId(1)).unwrap();
        assert_eq!(resolver.tick().duration(), Duration::from_millis(1));
        manager.remove_entity(EntityId(2)).unwrap();
        resolver.tick();
        resolver.tick();
    });
    let expected = [
        ("capped_total", 2.0),
        ("coalesced_deltas_total", 1.0),
        ("considered_total", 7.0),
        ("enters_total", 3.0),
        ("entities", 3.0),
        ("exits_total", 1.0),
        ("hidden_total", 2.0),
        ("panics_total", 0.0),
        ("players", 2.0),
        ("ticks", 3.0),
        ("visibility_calc_duration_ms", 1.0),
        ("visibility_calc_total", 6.0),
    ];
    assert_eq!(values, expected.map(|(name, value)| (name.to_owned(), value)).into());
}

#[test]
fn the_thread_counts_the_ticks_that_it_skips() {
    let _watchdog = Watchdog::start();
    let values = measure(35.0, |manager, resolver, v| {
        manager.update_entity(E, on_x(1.0)).unwrap();
        let running = resolver.spawn(Duration::from_millis(10)).unwrap();
        v.viewer.wait(PATIENCE).unwrap();
        running.stop().unwrap();
    });
    assert_eq!((values["tick_overruns_total"], values["ticks"]), (3.0, 2.0));
}

#[test]
fn managers_keep_their_own_gauges_only_in_scopes_of_their_own() {
    for (scopes, expected) in [(["arena", "lobby"], vec![1, 2]), (["game", "game"], vec![2])] {
        let exporter = InMemoryMetricExporter::default();
        let provider = SdkMeterProvider::builder().with_periodic_exporter(exporter.clone()).build();
        for (scope, count) in scopes.into_iter().zip(1..) {
            let (manager, mut resolver) = builder().meter(&provider.meter(scope)).build().unwrap();
            (0..count).for_each(|id| manager.update_entity(EntityId(id), on_x(0.0)).unwrap());
            resolver.tick();
        }

        provider.force_flush().unwrap();
        let exports = exporter.get_finished_metrics().unwrap();
        let mut counts = Vec::new();
        for metric in exports.last().unwrap().scope_metrics().flat_map(|scope| scope.metrics()) {
            if let AggregatedMetrics::U64(MetricData::Gauge(gauge)) = metric.data()
                && metric.name() == "game_server.interest.entities"
            {
                counts.extend(gauge.data_points().map(|point| point.value()));
            }
        }
        counts.sort_unstable();
        assert_eq!(counts, expected);
    }
}

#[cfg(feature = "cluster")]
#[test]
fn a_nodes_instruments_agree_with_its_stats() {
    use purview::cluster::{Link, LocalNetwork, NodeOptions};

    let mut stats = None;
    let values = measure(0.0, |manager, mut resolver, _v| {
        let network = LocalNetwork::new();
        let node = resolver.join(network.link(), NodeOptions::new("")).unwrap();
        let (peer, mut peers_resolver, _its_v) = with_v(builder());
        peers_resolver.join(network.link(), NodeOptions::new("")).unwrap();
        manager.update_entity(E, on_x(1.0)).unwrap();
        (1..=3).for_each(|id| peer.update_entity(EntityId(id), on_x(1.0)).unwrap());
        network.link().send(Some(node.id()), b"PRVW\x09".to_vec());
        for _ in 0..6 {
            peers_resolver.tick();
            resolver.tick();
        }
        stats = Some(node.stats());
    });
    let stats = stats.unwrap();
    let expected = [
        ("peers", 1),
        ("ghosts", 3),
        ("lag_ticks", 1),
        ("sent_bytes_total", stats.sent_bytes()),
        ("sent_entity_bytes_total", stats.sent_entity_bytes()),
        ("received_bytes_total", stats.received_bytes()),
        ("snapshots_total", stats.snapshots()),
        ("refusals_total{foreign_version}", 1),
    ];
    for (name, value) in expected {
        assert!(value > 0);
        assert_eq!(values[&format!("cluster.{name}")], value as f64, "{name}");
    }
    assert_eq!(values["cluster.refusals_total{malformed}"], 0.0);
    assert_eq!(values["cluster.dropped_fragments_total"], 0.0);
}

#[cfg(feature = "cluster")]
#[test]
fn the_page_has_every_name_and_kind_as_prometheus_shows_it() {
    use purview::cluster::{LocalNetwork, NodeOptions};

    let _watchdog = Watchdog::start();
    let registry = prometheus::Registry::new();
    let exporter = opentelemetry_prometheus::exporter().without_counter_suffixes().without_units();
    let exporter = exporter.with_registry(registry.clone()).build().unwrap();
    let provider = SdkMeterProvider::builder().with_reader(exporter).build();

    // The listener makes the first tick late, so that there is an overrun to count.
    let seconds = Arc::new(AtomicU64::new(0));
    let clock = seconds.clone();
    let settings = builder().meter(&provider.meter("test"));
    let (manager, mut resolver, v) =
        with_v(settings.clock(move || Duration::from_secs(clock.load(Ordering::Relaxed))));
    manager.on(EventKind::EntityAdded, move |_| seconds.store(1, Ordering::Relaxed)).detach();
    manager.update_entity(E, on_x(1.0)).unwrap();
    resolver.join(LocalNetwork::new().link(), NodeOptions::new("")).unwrap();
    let running = resolver.spawn(Duration::from_millis(10)).unwrap();
    v.viewer.wait(PATIENCE).unwrap();
    running.stop().unwrap();

    let text = prometheus::TextEncoder::new().encode_to_string(&registry.gather()).unwrap();
    let shown = text.lines().filter_map(|line| line.strip_prefix("# TYPE game_server_"));
    let shown = BTreeMap::from_iter(shown.map(|line| line.split_once(' ').unwrap()));

    let page = include_str!("../../docs/observability.md");
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `game_server_"));
    let listed = rows.map(|row| {
        let (name, rest) = row.split_once("` | ").unwrap();
        (name, rest.split_once(' ').unwrap().0)
    });
    assert_eq!(BTreeMap::from_iter(listed), shown);
}

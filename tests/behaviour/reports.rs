//! What `on_tick` listeners and a `tracing` subscriber hear.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::channel;
use std::time::Duration;

use purview::*;

use crate::support::*;

/// Spawns a resolver whose first tick takes three and a half periods, and stops it after that.
fn overrun(settings: Builder) {
    let _watchdog = Watchdog::start();
    let millis = Arc::new(AtomicU64::new(0));
    let clock = millis.clone();
    let (manager, resolver, v) =
        with_v(settings.clock(move || Duration::from_millis(clock.load(Ordering::Relaxed))));
    manager.on(EventKind::PlayerAdded, move |_| millis.store(35, Ordering::Relaxed)).detach();
    let running = resolver.spawn(Duration::from_millis(10)).unwrap();
    v.viewer.wait(PATIENCE).unwrap();
    running.stop().unwrap();
}

#[test]
fn a_tick_listener_hears_every_report_with_the_ticks_that_were_skipped() {
    let (heard, reports) = channel();
    overrun(builder().on_tick(move |report| {
        heard.send((report.tick(), report.duration().as_millis(), report.skipped())).unwrap();
    }));
    assert_eq!(reports.try_iter().collect::<Vec<_>>(), [(1, 35, 0), (2, 0, 3)]);
}

#[test]
fn a_tick_listener_that_panics_stops_neither_the_tick_nor_the_next_listener() {
    let (heard, reports) = channel();
    let settings = builder()
        .on_tick(|_| panic!("no listener"))
        .on_tick(move |report| heard.send(report.panics()).unwrap());
    let (_manager, mut resolver) = settings.build().unwrap();
    assert_eq!([resolver.tick().panics(), resolver.tick().panics()], [0, 1]);
    assert_eq!(reports.try_iter().collect::<Vec<_>>(), [0, 1]);
}

#[cfg(feature = "tracing")]
mod traces {
    use std::io::{Read, Seek};

    use tracing::level_filters::LevelFilter;
    use tracing::subscriber::set_default;
    use tracing_subscriber::fmt::format::FmtSpan;

    use super::*;

    /// Hold it in every test that has a subscriber. While only one exists, `tracing` lets another
    /// test's thread, which has none, switch a call site off for all threads.
    fn second_subscriber() -> tracing::Dispatch {
        tracing::Dispatch::new(tracing::subscriber::NoSubscriber::default())
    }

    /// The lines that are logged on any thread which holds the subscriber that `run` is given.
    fn logged(run: impl FnOnce(tracing::Dispatch)) -> Vec<String> {
        let _second = second_subscriber();
        let mut file = Arc::new(tempfile::tempfile().unwrap());
        let subscriber = tracing_subscriber::fmt()
            .with_max_level(LevelFilter::DEBUG)
            .with_span_events(FmtSpan::CLOSE)
            .without_time()
            .with_ansi(false)
            .with_writer(file.clone());
        run(subscriber.finish().into());
        let mut text = String::new();
        file.rewind().unwrap();
        file.read_to_string(&mut text).unwrap();
        text.lines().map(|line| line.trim().to_owned()).collect()
    }

    #[test]
    fn a_tick_has_a_span_for_each_phase_and_warns_of_a_panic() {
        let touchy = rule_fn("touchy", |_, _| panic!("two\nlines"));
        let (manager, mut resolver, _v) =
            with_v(builder().chain(InterestChain::standard().rule(touchy)));
        manager.update_entity(E, on_x(1.0)).unwrap();
        let lines = logged(|subscriber| {
            tracing::dispatcher::with_default(&subscriber, || resolver.tick());
        });
        let expected = [
            "DEBUG tick{tick=1}:intake: purview: close",
            "DEBUG tick{tick=1}:index: purview: close",
            "DEBUG tick{tick=1}:resolve: purview: close",
            r#"WARN tick{tick=1}:publish: purview: a panic was caught origin="rule \"touchy\"" cause="two\nlines" player=1 entity=10"#,
            "DEBUG tick{tick=1}:publish: purview: close",
            "INFO tick{tick=1}: purview: close",
        ];
        assert_eq!(lines, expected);
    }

    #[test]
    fn an_overrun_is_warned_of() {
        let lines = logged(|subscriber| {
            // This gives the subscriber to the resolver's thread, and to no other test's.
            overrun(builder().on_tick(move |_| {
                std::mem::forget(tracing::dispatcher::set_default(&subscriber));
            }));
        });
        let warning = "WARN purview: a tick ended late, so later ones are skipped tick=1 skipped=3";
        assert_eq!(lines[0], warning);
    }

    #[test]
    fn a_subscriber_that_panics_does_not_end_the_tick() {
        let _second = second_subscriber();
        let subscriber = tracing_subscriber::fmt()
            .with_span_events(FmtSpan::NEW)
            .with_writer(|| -> std::io::Sink { panic!("no log") });
        let _in_use = set_default(subscriber.finish());
        let (manager, mut resolver, v) = with_v(builder());
        manager.update_entity(E, on_x(1.0)).unwrap();
        assert!(resolver.tick().panics() > 0);
        assert_eq!(v.sees(), [E.0]);
    }
}

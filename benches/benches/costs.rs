//! Single costs, each as a ratio to something measured in turns with it.

use std::hint::black_box;
use std::io::{Read, Write, stdin, stdout};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Barrier};
use std::thread;

use arc_swap::ArcSwap;
use purview::EntityId;
use purview_benches::measure::{Flags, Timer, in_turns, median, timed};
use purview_benches::ours::Ours;
use purview_benches::queries::{self, Job};
use purview_benches::workload::{Point, Updates, Workload};
use serde_json::json;

/// Makes this process one side of the `readers` measure.
const READERS: &str = "PURVIEW_BENCH_READERS";

fn warm(name: &str, workers: usize, timer: Timer) -> (Workload, Ours) {
    let mut workload = Workload::new(name);
    let mut ours = Ours::with_timer(&workload, workers, timer);
    (0..4).for_each(|_| _ = ours.run(&workload.step()));
    (workload, ours)
}

fn report(flags: &Flags, measure: &str, (ours, other): (f64, f64), unit: &str, against: &str) {
    let ratio = ours / other;
    flags.print(
        json!({"measure": measure, "ratio": ratio, "value": ours, "against": other, "unit": unit}),
        format!("{measure}: {ratio:.3}× {against} ({ours:.3} against {other:.3} {unit})"),
    );
}

fn still(flags: &Flags) {
    let ((mut workload, mut moving), (_, mut still)) =
        (warm("uniform", 1, Timer::ThreadCpu), warm("uniform", 1, Timer::ThreadCpu));
    let times =
        in_turns(60, || still.run(&Updates::default()).tick, || moving.run(&workload.step()).tick);
    report(flags, "a tick in which nothing changed", times, "ms", "a tick of uniform");
}

/// arc-swap remembers every thread that ever used it, so each case has a process of its own.
fn readers(flags: &Flags) {
    let [mut many, mut one] = ["1000", "1"].map(|readers| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.env(READERS, readers).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    });
    let tick = |child: &mut Child| {
        let mut time = [0; 8];
        child.stdin.as_mut().unwrap().write_all(&[0]).unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut time).unwrap();
        f64::from_ne_bytes(time)
    };
    let times = in_turns(150, || tick(&mut many), || tick(&mut one));
    assert!([many, one].iter_mut().all(|child| child.wait().unwrap().success()));
    report(flags, "a tick with 1,000 reader threads", times, "ms", "one reader");
}

/// Answers each byte of input with the time of one tick.
fn tick_on_request(readers: usize) {
    let (mut workload, mut ours) = warm("uniform", 1, Timer::Wall);
    let (viewers, barrier) = (std::mem::take(&mut ours.viewers), Barrier::new(readers + 1));
    thread::scope(|scope| {
        for viewer in &viewers[..readers] {
            scope.spawn(|| (black_box(viewer.view().len()), barrier.wait(), barrier.wait()));
        }
        barrier.wait();
        while stdin().read_exact(&mut [0]).is_ok() {
            let time = ours.run(&workload.step()).tick;
            viewers.iter().for_each(|viewer| _ = viewer.visibility_changes());
            stdout().write_all(&time.to_ne_bytes()).and_then(|()| stdout().flush()).unwrap();
        }
        barrier.wait();
    });
}

fn moves(flags: &Flags) {
    for threads in [1, 2] {
        let (mut workload, mut ours) = warm("uniform", 1, Timer::ThreadCpu);
        let bare: dashmap::DashMap<u64, Point, foldhash::fast::RandomState> =
            workload.walkers.iter().map(|walker| (walker.id, walker.at)).collect();
        let (mut our_times, mut bare_times) = (Vec::new(), Vec::new());
        for _ in 0..60 {
            let moves = workload.step().moves;
            our_times.push(nanos_per_write(&moves, threads, |id, at| {
                ours.manager.move_entity(EntityId(id), at).unwrap()
            }));
            bare_times
                .push(nanos_per_write(&moves, threads, |id, at| *bare.get_mut(&id).unwrap() = at));
            ours.run(&Updates::default());
        }
        report(
            flags,
            &format!("move_entity from {threads} thread(s)"),
            (median(our_times), median(bare_times)),
            "ns",
            "a bare dashmap write",
        );
    }
}

fn nanos_per_write(
    moves: &[(u64, Point)],
    threads: usize,
    write: impl Fn(u64, Point) + Sync,
) -> f64 {
    let start = Barrier::new(threads);
    let timer = Timer::for_threads(threads);
    let write_all = |share: &[(u64, Point)]| {
        start.wait();
        timer.timed(|| share.iter().for_each(|&(id, at)| write(id, at))).1
    };
    let total: f64 = thread::scope(|scope| {
        let writers: Vec<_> = moves
            .chunks(moves.len().div_ceil(threads))
            .map(|share| scope.spawn(|| write_all(share)))
            .collect();
        writers.into_iter().map(|writer| writer.join().unwrap()).sum()
    });
    total * 1e6 / moves.len() as f64
}

fn view(flags: &Flags) {
    let ((_, ours), bare) = (warm("uniform", 1, Timer::ThreadCpu), ArcSwap::new(Arc::new(0)));
    let nanos = |millis: f64| millis * 1e6 / ours.viewers.len() as f64;
    let times = in_turns(
        200,
        || nanos(timed(|| ours.viewers.iter().for_each(|viewer| drop(black_box(viewer.view())))).1),
        || nanos(timed(|| ours.viewers.iter().for_each(|_| drop(black_box(bare.load_full())))).1),
    );
    report(flags, "Viewer::view", times, "ns", "ArcSwap::load_full");
}

/// Each player's connection moves its own avatar, so every move reads another writer.
fn writer(flags: &Flags) {
    let (mut workload, mut ours) = warm("uniform", 1, Timer::ThreadCpu);
    let writers: Vec<_> =
        ours.viewers.iter().map(|viewer| ours.manager.writer(&viewer.registration())).collect();
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..120 {
        let moves = workload.step().moves;
        let avatars = moves.iter().zip(&writers);
        let ((), millis) = timed(|| {
            for (&(id, at), writer) in avatars {
                if round % 2 == 0 {
                    writer.move_entity(EntityId(id), at).unwrap();
                } else {
                    ours.manager.move_entity(EntityId(id), at).unwrap();
                }
            }
        });
        times[round % 2].push(millis * 1e6 / writers.len() as f64);
        ours.run(&Updates::default());
    }
    report(flags, "a writer's move", times.map(median).into(), "ns", "move_entity");
}

fn frame(flags: &Flags) {
    const CALLS: usize = 100_000;
    let ((_, ours), bare) = (warm("uniform", 1, Timer::ThreadCpu), ArcSwap::new(Arc::new(0)));
    let nanos = |millis: f64| millis * 1e6 / CALLS as f64;
    let times = in_turns(
        100,
        || nanos(timed(|| (0..CALLS).for_each(|_| drop(black_box(ours.manager.frame())))).1),
        || nanos(timed(|| (0..CALLS).for_each(|_| drop(black_box(bare.load_full())))).1),
    );
    report(flags, "InterestManager::frame", times, "ns", "ArcSwap::load_full");
}

/// The median nanoseconds of a query in each of two jobs, which must give the same answers.
fn query_times(workload: &Workload, ours: &mut Job<'_>, other: &mut Job<'_>) -> (f64, f64) {
    const QUERIES: usize = 10_000;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..30 {
        let places = queries::places(workload, QUERIES, &mut rng);
        let results = [timed(|| ours(&places)), timed(|| other(&places))];
        assert_eq!(results[0].0, results[1].0, "the answers differ");
        for (times, (_, millis)) in times.iter_mut().zip(results) {
            times.push(millis * 1e6 / QUERIES as f64);
        }
    }
    times.map(median).into()
}

fn within(flags: &Flags) {
    for name in ["uniform", "volume"] {
        let (workload, ours) = warm(name, 1, Timer::ThreadCpu);
        let frame = ours.manager.frame();
        let mut ours = queries::our_within(&frame, workload.view);
        let mut results = Vec::new();
        for (peer, mut job) in queries::peers_within(&workload, workload.view) {
            results.push((peer, query_times(&workload, &mut ours, &mut job)));
        }
        for variants in results.chunk_by(|a, b| a.0 == b.0) {
            let ratio = |&&(_, (ours, other)): &&(&str, (f64, f64))| ours / other;
            let fastest = variants.iter().max_by(|a, b| ratio(a).total_cmp(&ratio(b))).unwrap();
            let (peer, times) = *fastest;
            report(flags, &format!("within on {name}, beside {peer}"), times, "ns", "its time");
        }
    }
}

fn nearest(flags: &Flags) {
    for name in ["uniform", "hotspot", "volume"] {
        let (workload, ours) = warm(name, 1, Timer::ThreadCpu);
        let frame = ours.manager.frame();
        let mut kiddo = queries::kiddo_nearest(&workload);
        let times = query_times(&workload, &mut queries::our_nearest(&frame), &mut kiddo);
        report(flags, &format!("nearest on {name}"), times, "ns", "kiddo's");
    }
}

fn workers(flags: &Flags) {
    // Two workers need wall time, and a ratio needs the same timer on both sides.
    let (mut workload, mut one) = warm("hotspot", 1, Timer::Wall);
    let (_, mut two) = warm("hotspot", 2, Timer::Wall);
    let samples: Vec<_> = (0..100)
        .map(|_| workload.step())
        .map(|updates| (one.run(&updates), two.run(&updates)))
        .collect();
    assert!(samples.iter().all(|(one, two)| one.checksum == two.checksum));
    let tick = median(samples.iter().map(|pair| pair.0.tick));
    report(
        flags,
        "a hotspot tick with one worker",
        (tick, median(samples.iter().map(|pair| pair.1.tick))),
        "ms",
        "with two",
    );
    let serial = median(samples.iter().map(|pair| pair.0.tick - pair.0.phase("resolve")));
    report(flags, "its serial part", (serial, tick), "ms", "the whole");
}

fn growth(flags: &Flags) {
    let (mut base_workload, mut base) = warm("uniform", 1, Timer::ThreadCpu);
    for (entities, players) in
        [(10_000, 1_000), (100_000, 1_000), (100_000, 50_000), (400_000, 10_000)]
    {
        let mut workload = Workload::scaled("uniform", entities as f32 / 1e5);
        workload.players = players;
        let mut ours = Ours::new(&workload, 1);
        let times = in_turns(
            40,
            || ours.run(&workload.step()).tick,
            || base.run(&base_workload.step()).tick,
        );
        report(
            flags,
            &format!("a tick of {entities} entities and {players} players"),
            times,
            "ms",
            "uniform",
        );
    }
}

fn main() {
    if let Ok(readers) = std::env::var(READERS) {
        return tick_on_request(readers.parse().unwrap());
    }
    let flags = Flags::read(&[
        "still", "moves", "writer", "view", "frame", "within", "nearest", "workers", "growth",
        "readers",
    ]);
    for name in &flags.names {
        match name.as_str() {
            "still" => still(&flags),
            "moves" => moves(&flags),
            "view" => view(&flags),
            "writer" => writer(&flags),
            "frame" => frame(&flags),
            "within" => within(&flags),
            "nearest" => nearest(&flags),
            "workers" => workers(&flags),
            "growth" => growth(&flags),
            _ => readers(&flags),
        }
    }
}

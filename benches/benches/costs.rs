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
    let flags = Flags::read(&["still", "moves", "view", "workers", "growth", "readers"]);
    for name in &flags.names {
        match name.as_str() {
            "still" => still(&flags),
            "moves" => moves(&flags),
            "view" => view(&flags),
            "workers" => workers(&flags),
            "growth" => growth(&flags),
            _ => readers(&flags),
        }
    }
}

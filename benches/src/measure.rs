//! Timing, checksums and the flags that every benchmark takes.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use clap::Parser;
use cpu_time::ThreadTime;

use crate::workload::Point;

#[derive(Parser)]
pub struct Flags {
    /// The workloads to run [default: all]
    pub names: Vec<String>,
    /// Print one line of JSON per result
    #[arg(long)]
    pub json: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

impl Flags {
    /// Exits if a name is not in `known`.
    pub fn read(known: &[&str]) -> Self {
        let mut flags = Self::parse();
        if let Some(unknown) = flags.names.iter().find(|name| !known.contains(&name.as_str())) {
            eprintln!("{unknown:?} is not one of: {}", known.join(", "));
            std::process::exit(2);
        }
        if flags.names.is_empty() {
            flags.names = known.iter().map(|&name| name.into()).collect();
        }
        flags
    }

    pub fn print(&self, json: serde_json::Value, text: String) {
        println!("{}", if self.json { json.to_string() } else { text });
    }
}

#[derive(Clone, Copy)]
pub enum Timer {
    /// Leaves out the time that the machine gave to others, so it is the steadier of the two.
    ThreadCpu,
    /// For work that blocks or is shared among threads, of which one thread's time misses a part.
    Wall,
}

impl Timer {
    pub fn for_threads(threads: usize) -> Self {
        if threads == 1 { Self::ThreadCpu } else { Self::Wall }
    }

    /// The time since a fixed moment.
    pub fn now(self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        match self {
            Self::ThreadCpu => ThreadTime::now().as_duration(),
            Self::Wall => START.elapsed(),
        }
    }

    /// The result, and the milliseconds that it took.
    pub fn timed<R>(self, run: impl FnOnce() -> R) -> (R, f64) {
        let start = self.now();
        let result = std::hint::black_box(run());
        (result, (self.now() - start).as_secs_f64() * 1e3)
    }
}

/// The result, and the milliseconds of this thread's CPU time that it took.
pub fn timed<R>(run: impl FnOnce() -> R) -> (R, f64) {
    Timer::ThreadCpu.timed(run)
}

pub fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 50)
}

/// The median milliseconds of each of two jobs that take turns.
pub fn in_turns(
    rounds: usize,
    mut a: impl FnMut() -> f64,
    mut b: impl FnMut() -> f64,
) -> (f64, f64) {
    let (a, b): (Vec<f64>, Vec<f64>) = (0..rounds).map(|_| (a(), b())).unzip();
    (median(a), median(b))
}

/// What one tick's readers read: every list in rank order and every delta, or every packet.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Checksum {
    lists: u64,
    deltas: u64,
    pub entries: u64,
}

impl Checksum {
    /// The parts that do not depend on the order of a list.
    pub fn unordered(self) -> Self {
        Self { lists: 0, ..self }
    }

    #[inline]
    pub fn add_list(&mut self, player: usize, list: impl Iterator<Item = (u64, f32)>) {
        let (sum, len) = list.fold((0_u64, 0), |(sum, len), (id, distance)| {
            (sum.rotate_left(7).wrapping_add(id ^ u64::from(distance.to_bits())), len + 1)
        });
        self.lists = self.lists.wrapping_add(sum.wrapping_mul(2 * player as u64 + 1));
        self.entries += len;
    }

    /// It reads what an encoder would: each entry's id and position, in the packet's order.
    #[inline]
    pub fn add_packet(
        &mut self,
        player: usize,
        exits: impl Iterator<Item = u64>,
        enters: impl Iterator<Item = (u64, Point)>,
        updates: impl Iterator<Item = (u64, Point)>,
    ) {
        let entry = |(id, [x, y, z]): (u64, Point)| (id, x + y + z);
        self.add_delta(player, std::iter::empty(), exits);
        self.add_list(2 * player, enters.map(entry));
        self.add_list(2 * player + 1, updates.map(entry));
    }

    #[inline]
    pub fn add_delta(
        &mut self,
        player: usize,
        entered: impl Iterator<Item = u64>,
        exited: impl Iterator<Item = u64>,
    ) {
        let sum = entered.chain(exited.map(|id| id.rotate_left(17))).fold(0, u64::wrapping_add);
        self.deltas = self.deltas.wrapping_add(sum.wrapping_mul(2 * player as u64 + 1));
    }
}

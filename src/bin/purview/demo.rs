//! `purview demo`: a small arena that uses all of the crate, and checks its bots at the end.
//!
//! ```text
//! arena ─► router ─► a server, or several nodes ─► connections ─► bots
//!   ▲                                                   │
//!   └───────────────────── commands ────────────────────┘
//! ```

mod arena;
mod bot;
mod broker;
mod connection;
mod hosting;
mod piece;
mod reference;
mod regions;
mod report;
mod router;
mod server;
mod settling;
mod sockets;
mod telemetry;
mod town;
mod wire;

use std::io::{self, Write};
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use purview::{PlayerId, ResolverHandle, View, Viewer};

use self::arena::Arena;
use self::hosting::Hosting;
use self::reference::Reference;
use self::report::{Report, Tally};
use self::server::Server;
use self::settling::Wait;
use self::sockets::{Outcome, Pair};
use self::telemetry::Telemetry;
use crate::Failure;
use crate::session::{self, Listen};

const PERIOD: Duration = Duration::from_millis(50);

/// Run a small arena, with bots on loopback sockets and a live inspector.
///
/// At the end the world settles, and what each bot holds is compared with its view. Metrics are
/// exported over OTLP/HTTP if the OTEL_* variables ask for that.
#[derive(clap::Args)]
pub struct Options {
    /// How many bots connect; each takes two threads and two sockets
    #[arg(long, default_value_t = 60, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..=5000))]
    bots: u32,
    /// How many rocks, drones, ores and beacons there are
    #[arg(long, default_value_t = 2400, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(..=2_000_000))]
    entities: u32,
    /// End after this long [default: on Ctrl-C]
    #[arg(long, value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// Split the arena among this many nodes of a cluster, and check its views against one manager
    #[arg(long, value_name = "COUNT", allow_negative_numbers = true, value_parser = clap::value_parser!(u16).range(1..=16))]
    nodes: Option<u16>,
    /// Link the nodes through this broker: nats://[USER:PASSWORD@]HOST[:PORT], or tls://
    // It is parsed later, since clap would print a bad one along with its password.
    #[arg(long, value_name = "URL", requires = "nodes")]
    nats: Option<String>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    listen: Listen,
}

fn parse_seconds(text: &str) -> Result<Duration, Failure> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

pub fn run(options: &Options) -> Result<(), Failure> {
    sockets::raise_file_limit(options.bots, options.nodes.unwrap_or(0))?;
    session::catch_interrupts()?;
    let telemetry = Telemetry::from_environment()?;
    let (hosting, resolvers) = Hosting::new(options, telemetry.as_ref())?;
    let servers = &hosting.servers[..];

    let mut arena = Arena::new(servers, options.entities, options.bots)?;
    let viewers = (1..=options.bots.into())
        .map(|id| arena.admit(PlayerId(id)))
        .collect::<Result<Vec<_>, _>>()?;
    let homes = Vec::from_iter(viewers.iter().map(|(home, viewer)| (*home, viewer.player())));
    arena.step()?;
    let mut running = Vec::new();
    for resolver in resolvers {
        running.push(resolver.spawn(PERIOD)?);
    }
    Wait::begin(servers, &running).until_met()?;
    hosting.announce()?;

    let outcomes = play_with_bots(&mut arena, viewers, servers, &running, options.seconds)?;
    // These are read while every node runs, since one that stops takes its ghosts from the rest.
    let views = final_views(servers, &homes)?;
    let entities = servers.iter().map(Server::owned_entities).sum();
    let mut ticks = 0;
    for resolver in running {
        ticks = ticks.max(resolver.stop()?.world().tick());
    }
    telemetry.into_iter().for_each(Telemetry::finish);

    let mut reference = None;
    if options.nodes.is_some() {
        reference = Some(Reference::new(arena.whole_world()?, &views)?);
    }
    let report = Report {
        bots: options.bots,
        entities,
        ticks,
        score: arena.score(),
        nodes: options.nodes,
        hand_overs: arena.router().hand_overs(),
        tally: Tally::check(outcomes, &views, reference.as_ref())?,
    };
    if options.json {
        writeln!(io::stdout(), "{}", report.to_json())?;
    } else {
        writeln!(io::stdout(), "{report}")?;
    }
    match report.tally.mismatches {
        0 => Ok(()),
        mismatches => Err(format!("{mismatches} bots do not hold their view").into()),
    }
}

/// Returns once the world has settled and every bot has been sent all of it.
fn play_with_bots(
    arena: &mut Arena,
    viewers: Vec<(usize, Viewer)>,
    servers: &[Server],
    running: &[ResolverHandle],
    length: Option<Duration>,
) -> Result<Vec<Result<Outcome, Failure>>, Failure> {
    let last_changes = vec![OnceLock::new(); servers.len()];
    thread::scope(|scope| {
        let pairs = sockets::connect(scope, viewers, &arena.pieces(), &last_changes);
        let pairs = pairs.and_then(|pairs| {
            play(arena, servers, length)?;
            Wait::begin(servers, running).until_settled(arena.router())?;
            Ok(pairs)
        });
        // The scope waits for the bots, so their game must end after a failure too.
        for (server, last_change) in servers.iter().zip(&last_changes) {
            last_change.get_or_init(|| server.first_tick_with_every_write());
        }
        Ok(pairs?.into_iter().map(Pair::join).collect())
    })
}

fn play(arena: &mut Arena, servers: &[Server], length: Option<Duration>) -> Result<(), Failure> {
    let (start, status) = (Instant::now(), ProgressBar::new_spinner());
    for _ in crossbeam_channel::tick(PERIOD) {
        if session::is_interrupted() || length.is_some_and(|length| start.elapsed() >= length) {
            break;
        }
        arena.step()?;
        let tick = servers[0].manager.stats().tick();
        let entities: usize = servers.iter().map(Server::owned_entities).sum();
        let mut message = format!("tick {tick}, {entities} entities, {}", arena.score());
        if servers.len() > 1 {
            message += &format!(", {} hand-overs", arena.router().hand_overs());
        }
        status.set_message(message + "; Ctrl-C ends");
    }
    status.finish_and_clear();
    Ok(())
}

/// `homes` has each player after the index of its server.
fn final_views(
    servers: &[Server],
    homes: &[(usize, PlayerId)],
) -> Result<Vec<(PlayerId, View)>, Failure> {
    let mut views = Vec::new();
    for &(home, player) in homes {
        let view = servers[home].manager.visible_entities(player);
        views.push((player, view.ok_or_else(|| format!("{player} has no view"))?));
    }
    Ok(views)
}

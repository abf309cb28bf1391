//! `purview demo`: a small arena that uses all of the crate, and checks its bots at the end.

mod arena;
mod bot;
mod connection;
mod piece;
mod telemetry;
mod town;
mod wire;

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::OnceLock;
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use purview::{InterestManager, PlayerId, Viewer};
use serde_json::json;

use self::arena::Arena;
use self::bot::Holdings;
use self::connection::Connection;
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
    raise_file_limit(options.bots)?;
    session::catch_interrupts()?;
    let telemetry = Telemetry::from_environment()?;
    let settings = InterestManager::builder().view_distance(60.0).hysteresis(6.0).cap(96);
    let (manager, mut resolver) = telemetry
        .iter()
        .fold(settings, |settings, telemetry| settings.meter(&telemetry.meter()))
        .build()?;
    let inspector = resolver.inspect(options.listen.options())?;
    let mut arena = Arena::new(manager.clone(), options.entities, options.bots)?;
    let viewers = (1..=options.bots.into())
        .map(|id| arena.admit(PlayerId(id)))
        .collect::<Result<Vec<_>, _>>()?;
    arena.step()?;
    let running = resolver.spawn(PERIOD)?;
    writeln!(io::stderr(), "inspector: {}", inspector.url())?;

    let last_change = OnceLock::new();
    let outcomes = thread::scope(|scope| {
        let pairs = connect(scope, viewers, &arena, &last_change)
            .and_then(|pairs| play(&mut arena, options.seconds).map(|()| pairs));
        // The tick after the one that may be under way has seen every write.
        last_change.get_or_init(|| manager.stats().tick() + 2);
        pairs.map(|pairs| {
            pairs.into_iter().map(|(server, bot)| (joined(server), joined(bot))).collect::<Vec<_>>()
        })
    })?;
    let ticks = running.stop()?.world().tick();
    telemetry.into_iter().for_each(Telemetry::finish);

    let (mut mismatches, mut bytes) = (0, 0);
    for ((sent, held), id) in outcomes.into_iter().zip(1..) {
        let compared =
            sent.and_then(|sent| compare(&manager, PlayerId(id), &held?).map(|()| bytes += sent));
        if let Err(cause) = compared {
            mismatches += 1;
            writeln!(io::stderr(), "bot {id}: {cause}")?;
        }
    }
    let (bots, entities, score) = (options.bots, manager.stats().entities(), arena.score());
    let report = match options.json {
        true => json!({"bots": bots, "ticks": ticks, "mismatches": mismatches, "entities": entities, "bytes_sent": bytes, "rocks_shot": score.rocks, "ores_mined": score.ores}).to_string(),
        false => format!("{bots} bots, {entities} entities, {ticks} ticks\n{score}, {bytes} bytes sent\n{} of {bots} bots hold exactly their view", bots - mismatches),
    };
    writeln!(io::stdout(), "{report}")?;
    if mismatches == 0 {
        Ok(())
    } else {
        Err(format!("{mismatches} bots do not hold their view").into())
    }
}

fn raise_file_limit(bots: u32) -> Result<(), Failure> {
    let needed = 2 * u64::from(bots) + 64;
    match rlimit::increase_nofile_limit(needed) {
        Ok(limit) if limit < needed => Err(format!("{bots} bots need {needed} open files, but the limit is {limit}; raise `ulimit -n` or lower --bots").into()),
        _ => Ok(()),
    }
}

type Thread<'a, R> = ScopedJoinHandle<'a, Result<R, Failure>>;
/// A connection's thread, which counts the bytes that it sent, and its bot's.
type Pair<'a> = (Thread<'a, usize>, Thread<'a, Holdings>);

fn connect<'a>(
    scope: &'a Scope<'a, '_>,
    viewers: Vec<Viewer>,
    arena: &Arena,
    last_change: &'a OnceLock<u64>,
) -> Result<Vec<Pair<'a>>, Failure> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let start = |viewer: Viewer| -> Result<Pair<'a>, Failure> {
        let (player, socket) = (viewer.player(), TcpStream::connect(listener.local_addr()?)?);
        let connection = Connection::new(accept_from(&listener, &socket)?, viewer, arena.pieces())?;
        let server =
            thread::Builder::new().spawn_scoped(scope, || connection.serve(last_change))?;
        Ok((
            server,
            thread::Builder::new().spawn_scoped(scope, move || bot::play(&socket, player))?,
        ))
    };
    viewers
        .into_iter()
        .map(|viewer| start(viewer).map_err(|cause| format!("cannot start a bot: {cause}").into()))
        .collect()
}

/// Turns away any other program that finds the port.
fn accept_from(listener: &TcpListener, bot: &TcpStream) -> io::Result<TcpStream> {
    loop {
        let (socket, peer) = listener.accept()?;
        if peer == bot.local_addr()? {
            return Ok(socket);
        }
    }
}

fn joined<R>(thread: Thread<'_, R>) -> Result<R, Failure> {
    thread.join().unwrap_or_else(|_| Err("its thread panicked".into()))
}

fn play(arena: &mut Arena, length: Option<Duration>) -> Result<(), Failure> {
    let (start, status) = (Instant::now(), ProgressBar::new_spinner());
    for _ in crossbeam_channel::tick(PERIOD) {
        if session::is_interrupted() || length.is_some_and(|length| start.elapsed() >= length) {
            break;
        }
        let stats = arena.step()?;
        status.set_message(format!(
            "tick {}, {} entities, {}; Ctrl-C ends",
            stats.tick(),
            stats.entities(),
            arena.score()
        ));
    }
    status.finish_and_clear();
    Ok(())
}

fn compare(manager: &InterestManager, player: PlayerId, held: &Holdings) -> Result<(), Failure> {
    let view = manager.visible_entities(player).ok_or("it has no view")?;
    let expected: Holdings =
        view.iter().map(|seen| (seen.id().0, [seen.position().x(), seen.position().y()])).collect();
    match held.keys().chain(expected.keys()).find(|id| held.get(id) != expected.get(id)) {
        Some(id) => Err(format!(
            "it has entity {id} at {:?}, but its view has {:?}",
            held.get(id),
            expected.get(id)
        )
        .into()),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use purview::{Entity, EntityId, Player};

    use super::*;

    #[test]
    fn a_missing_stale_or_extra_entity_is_a_mismatch() {
        let (manager, mut resolver) = InterestManager::builder().build().unwrap();
        manager.register_player(PlayerId(1), Player::at([0.0, 0.0])).unwrap();
        manager.update_entity(EntityId(7), Entity::at([1.0, 2.0])).unwrap();
        resolver.tick();
        let holdings =
            [&[(7, [1.0, 2.0])][..], &[], &[(7, [1.0, 2.5])], &[(7, [1.0, 2.0]), (8, [0.0, 0.0])]];
        assert_eq!(holdings.map(|held| compare(&manager, PlayerId(1), &held.iter().copied().collect()).is_ok()), [true, false, false, false]);
    }
}

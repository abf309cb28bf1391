//! `purview replay`: plays a trace through the library and reports what the settings did.

mod cast;
mod report;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use purview::{Delta, InterestManager, PlayerId};

use self::cast::Cast;
use self::report::Report;
use crate::Failure;
use crate::session::{self, Listen};
use crate::trace::{Format, Trace};

/// The time between ticks in the inspector, at normal speed.
const PLAYBACK_PERIOD: Duration = Duration::from_millis(100);

/// Try settings on your own recorded movement.
///
/// FILE is a table with the columns tick, id, x, y, and optionally z and kind. Each time value is a
/// full picture of the world: an id that is absent from it is removed.
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Options {
    /// The trace, or - for standard input
    file: PathBuf,
    /// How far a player sees, in the file's units
    #[arg(long, default_value_t = 100.0, value_name = "DISTANCE")]
    view_distance: f32,
    /// The most entities in one view
    #[arg(long, default_value_t = 256, value_name = "COUNT")]
    cap: usize,
    /// How much nearer an entity counts once it is in a view
    #[arg(long, default_value_t = 0.0, value_name = "DISTANCE")]
    hysteresis: f32,
    /// Rows of this kind are also players; may be repeated [default: every row]
    #[arg(long, value_name = "KIND")]
    player_kind: Vec<String>,
    /// How many threads write the rows
    #[arg(long, default_value_t = 2, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: u16,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    /// Write each delta as a line of JSON; with -, they go to standard output and the report to standard error
    #[arg(long, value_name = "PATH")]
    deltas: Option<PathBuf>,
    /// Play it in the inspector, with pause, step and speed, until Ctrl-C
    #[arg(long)]
    inspect: bool,
    #[command(flatten)]
    listen: Listen,
    #[command(flatten)]
    format: Format,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let settings = InterestManager::builder().view_distance(options.view_distance).cap(options.cap);
    let (manager, mut resolver) = settings.hysteresis(options.hysteresis).build()?;
    let trace =
        read_trace(options).map_err(|cause| format!("{}: {cause}", options.file.display()))?;
    let mut cast = Cast::new(&trace, manager, &options.player_kind, options.threads.into())?;
    let mut deltas = options
        .deltas
        .as_deref()
        .map(|path| create(path, &options.file))
        .transpose()?
        .map(BufWriter::new);

    let inspector =
        options.inspect.then(|| resolver.inspect(options.listen.options())).transpose()?;
    if let Some(inspector) = &inspector {
        session::catch_interrupts()?;
        writeln!(io::stderr(), "inspector: {}", inspector.url())?;
    }

    // A program may be reading standard error as JSON, and that report has the warnings too.
    if !(options.json && options.deltas.as_deref().is_some_and(is_standard)) {
        trace.warnings.iter().for_each(session::warn);
    }

    let mut report = Report::new(&trace);
    let bar = progress_bar(
        trace.ticks.len() as u64,
        "replaying {wide_bar} {human_pos}/{human_len} ticks",
    );
    for frame in trace.frames() {
        while inspector.as_ref().is_some_and(|inspector| {
            !session::is_interrupted() && !inspector.is_tick_due(&mut resolver, PLAYBACK_PERIOD)
        }) {}
        if session::is_interrupted() {
            break;
        }
        cast.write(frame)?;
        report.add_tick(&resolver.tick());
        for viewer in cast.viewers() {
            report.add_view(viewer.player(), &viewer.view());
            for delta in viewer.deltas().try_iter() {
                report.add_delta(viewer.player(), &delta);
                deltas
                    .iter_mut()
                    .try_for_each(|output| write_delta(output, &trace, viewer.player(), &delta))?;
            }
        }
        bar.inc(1);
    }
    drop(bar);
    deltas.iter_mut().try_for_each(Write::flush)?;

    let text = if options.json { report.to_json().to_string() } else { report.to_string() };
    if options.deltas.as_deref().is_some_and(is_standard) {
        writeln!(io::stderr(), "{text}")?
    } else {
        writeln!(io::stdout(), "{text}")?
    }
    // The last tick stays on show.
    while let Some(inspector) = inspector.as_ref().filter(|_| !session::is_interrupted()) {
        inspector.is_tick_due(&mut resolver, PLAYBACK_PERIOD);
    }
    Ok(())
}

fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

fn read_trace(options: &Options) -> Result<Trace, Failure> {
    if is_standard(&options.file) {
        return Ok(Trace::read(io::stdin().lock(), &options.format)?);
    }
    let file = File::open(&options.file)?;
    let bar = progress_bar(file.metadata()?.len(), "reading {wide_bar} {bytes}/{total_bytes}");
    Ok(Trace::read(bar.wrap_read(file), &options.format)?)
}

/// It draws only on a terminal.
fn progress_bar(len: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(len).with_style(style).with_finish(ProgressFinish::AndClear)
}

fn create(path: &Path, trace: &Path) -> Result<Box<dyn Write>, Failure> {
    if is_standard(path) {
        return Ok(Box::new(io::stdout().lock()));
    }
    if path.canonicalize().is_ok_and(|path| trace.canonicalize().is_ok_and(|trace| trace == path)) {
        return Err(format!("--deltas {} would overwrite the trace", path.display()).into());
    }
    Ok(Box::new(
        File::create(path).map_err(|error| format!("cannot write {}: {error}", path.display()))?,
    ))
}

fn write_delta(
    output: &mut impl Write,
    trace: &Trace,
    player: PlayerId,
    delta: &Delta,
) -> io::Result<()> {
    let name = |id: u64| trace.name_of(id).to_json();
    let entered = delta.entered().map(|seen| name(seen.id().0)).collect::<Vec<_>>().join(", ");
    let exited = delta.exited().iter().map(|exit| name(exit.id().0)).collect::<Vec<_>>().join(", ");
    writeln!(
        output,
        r#"{{"tick": {}, "player": {}, "entered": [{entered}], "exited": [{exited}]}}"#,
        delta.tick(),
        name(player.0)
    )
}

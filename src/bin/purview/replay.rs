//! `purview replay`: plays a trace through the library and reports what the settings did.

mod cast;
mod deltas;
mod footprint;
mod obj;
mod report;
mod scenery;
mod screening;
mod tile_map;

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::thread;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use purview::{Builder, InterestManager, Resolver};

use self::cast::Cast;
use self::deltas::{DeltaFile, is_standard};
use self::report::Report;
use self::scenery::SightOptions;
use self::screening::Screening;
use crate::session::{self, Listen};
use crate::trace::{Format, Trace};
use crate::{Failure, memory};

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
    /// Write every id in the deltas as a string, since JavaScript and jq round numbers above 2^53
    #[arg(long, requires = "deltas")]
    string_ids: bool,
    /// Also show it in the inspector, with a timeline, until Ctrl-C
    #[arg(long)]
    inspect: bool,
    #[command(flatten)]
    listen: Listen,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    sight: SightOptions,
}

impl Options {
    fn settings(&self) -> Builder {
        let settings = InterestManager::builder().view_distance(self.view_distance);
        settings.cap(self.cap).hysteresis(self.hysteresis)
    }

    fn are_deltas_on_stdout(&self) -> bool {
        self.deltas.as_deref().is_some_and(is_standard)
    }
}

pub fn run(options: &Options) -> Result<(), Failure> {
    // A bad setting is refused before a long file is read.
    let (manager, resolver) = options.settings().build()?;
    let scenery = options.sight.load()?;
    let in_file = |cause| format!("{}: {cause}", options.file.display());
    let mut trace = read_trace(options).map_err(|cause| in_file(cause.to_string()))?;
    trace.warnings.extend(scenery.iter().flat_map(|scenery| scenery.warning.clone()));
    let new_cast = |manager, scenery| {
        Cast::new(&trace, manager, scenery, &options.player_kind, options.threads.into())
    };
    let cast = new_cast(manager, scenery.as_ref())?;
    let mut without_sight = None;
    if scenery.is_some() {
        let (manager, resolver) = options.settings().build()?;
        without_sight = Some((new_cast(manager, None)?, resolver));
    }
    let worlds = 1 + usize::from(options.inspect) + usize::from(without_sight.is_some());
    let size =
        footprint::estimate(&trace, |row| cast.is_player(row), options.view_distance, options.cap);
    memory::check_room(size.saturating_mul(worlds)).map_err(in_file)?;
    let mut inputs = vec![("trace", options.file.as_path())];
    inputs.extend(options.sight.file().map(|level| ("level", level)));
    let create = |path| DeltaFile::create(path, &trace, &inputs, options.string_ids);
    let deltas = options.deltas.as_deref().map(create).transpose()?;
    if !options.inspect {
        return play(options, &trace, (cast, resolver), without_sight, deltas);
    }

    // The page has a world of its own, so that seeking leaves the report and the deltas alone.
    let (shown_manager, shown_resolver) = options.settings().build()?;
    let shown_cast = new_cast(shown_manager, scenery.as_ref())?;
    let has_hysteresis = options.hysteresis > 0.0;
    let screening = Screening::new(
        &trace,
        shown_cast,
        shown_resolver,
        options.listen.options(),
        has_hysteresis,
    )?;
    session::catch_interrupts()?;
    writeln!(io::stderr(), "inspector: {}", screening.url())?;
    let failure = OnceLock::new();
    thread::scope(|scope| {
        let is_over = || session::is_interrupted() || failure.get().is_some();
        let showing = scope.spawn(move || screening.run_until(is_over));
        if let Err(cause) = play(options, &trace, (cast, resolver), without_sight, deltas) {
            failure.get_or_init(|| cause);
        }
        showing.join().expect("showing a trace does not panic")
    })?;
    failure.into_inner().map_or(Ok(()), Err)
}

/// Plays every tick as fast as it can, and prints the report. A second world, in which nobody has a
/// sight, tells what sight saved.
fn play(
    options: &Options,
    trace: &Trace,
    (mut cast, mut resolver): (Cast, Resolver),
    mut without_sight: Option<(Cast, Resolver)>,
    mut deltas: Option<DeltaFile>,
) -> Result<(), Failure> {
    // A program may be reading standard error as JSON, and that report has the warnings too.
    if !(options.json && options.are_deltas_on_stdout()) {
        trace.warnings.iter().for_each(session::warn);
    }

    let mut report = Report::new(trace);
    let template = "replaying {wide_bar} {human_pos}/{human_len} ticks";
    let bar = progress_bar(trace.ticks.len() as u64, template);
    for frame in trace.frames().take_while(|_| !session::is_interrupted()) {
        cast.write(frame)?;
        report.add_tick(&resolver.tick());
        for viewer in cast.viewers() {
            report.add_view(viewer.player(), &viewer.view());
            for delta in viewer.deltas().try_iter() {
                report.add_delta(viewer.player(), &delta);
                if let Some(deltas) = &mut deltas {
                    deltas.write(viewer.player(), &delta)?;
                }
            }
        }
        if let Some((cast, resolver)) = &mut without_sight {
            cast.write(frame)?;
            resolver.tick();
            cast.viewers().iter().for_each(|viewer| report.add_view_without_sight(&viewer.view()));
            cast.discard_deltas();
        }
        bar.inc(1);
    }
    drop(bar);
    if let Some(deltas) = deltas {
        deltas.finish()?;
    }

    let text = if options.json { report.to_json().to_string() } else { report.to_string() };
    if options.are_deltas_on_stdout() {
        writeln!(io::stderr(), "{text}")?;
    } else {
        writeln!(io::stdout(), "{text}")?;
    }
    Ok(())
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

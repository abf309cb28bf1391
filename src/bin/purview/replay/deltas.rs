//! Writes each delta as a line of JSON.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use purview::{Delta, PlayerId};

use crate::Failure;
use crate::trace::Trace;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

pub struct DeltaFile<'a> {
    output: BufWriter<Box<dyn Write>>,
    trace: &'a Trace,
    has_string_ids: bool,
}

impl<'a> DeltaFile<'a> {
    /// `inputs` are the files that were read, each with what it is.
    pub fn create(
        path: &Path,
        trace: &'a Trace,
        inputs: &[(&str, &Path)],
        has_string_ids: bool,
    ) -> Result<Self, Failure> {
        let output: Box<dyn Write> = if is_standard(path) {
            Box::new(io::stdout().lock())
        } else if let Some((what, _)) = inputs.iter().find(|(_, input)| is_same_file(path, input)) {
            return Err(format!("--deltas {} would overwrite the {what}", path.display()).into());
        } else {
            Box::new(
                File::create(path)
                    .map_err(|error| format!("cannot write {}: {error}", path.display()))?,
            )
        };
        Ok(Self { output: BufWriter::new(output), trace, has_string_ids })
    }

    pub fn write(&mut self, player: PlayerId, delta: &Delta) -> io::Result<()> {
        let json = |id: u64| {
            let name = self.trace.name_of(id);
            if self.has_string_ids { name.to_json_string() } else { name.to_json() }
        };
        let entered: Vec<_> = delta.entered().map(|seen| json(seen.id().0)).collect();
        let exited: Vec<_> = delta.exited().iter().map(|exit| json(exit.id().0)).collect();
        writeln!(
            self.output,
            r#"{{"tick": {}, "player": {}, "entered": [{}], "exited": [{}]}}"#,
            delta.tick(),
            json(player.0),
            entered.join(", "),
            exited.join(", ")
        )
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.output.flush()
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

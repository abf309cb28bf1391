//! Reads recorded movement from a table, as people and their tools save one.
//!
//! The input is read once, as a stream. `lines` and `records` split it, `preamble` finds the
//! header, `body` reads the cells, `identity` chooses among the columns that could be the id, and
//! `joining` makes rows of the chosen ones.

mod body;
mod cells;
mod columns;
mod format;
mod heading;
mod identity;
mod joining;
mod lines;
mod name;
mod number;
mod plausibility;
mod preamble;
mod records;
mod resample;
mod row;
mod text;
mod time;
mod warning;

use std::io::Read;
use std::ops::Range;

pub use self::body::LARGEST_COORDINATE;
pub use self::format::Format;
pub use self::name::Name;
pub use self::row::Row;

use self::cells::Cells;
use self::columns::Columns;
use self::heading::Role;
use self::joining::Joining;
use self::lines::Lines;
use self::preamble::LONGEST_PREAMBLE;
use self::resample::Clock;

/// One time value.
pub struct Tick {
    /// As the file writes it.
    pub name: String,
    rows: Range<usize>,
}

pub struct Trace {
    /// By time, and then by id.
    rows: Vec<Row>,
    /// In order. There is at least one.
    pub ticks: Vec<Tick>,
    /// Sorted, so that ties in a view fall as they would with the file's own ids.
    pub names: Vec<Name>,
    /// Beside `names`, the ids that the library is given: the file's own if all fit, else indexes.
    pub ids: Vec<u64>,
    pub kinds: Vec<String>,
    pub columns: Vec<UsedColumn>,
    /// What was skipped, guessed or filled in, and what is implausible.
    pub warnings: Vec<String>,
}

pub struct UsedColumn {
    pub role: Role,
    /// Counting from 1.
    pub number: usize,
    pub heading: String,
}

impl Trace {
    /// An error starts with the line and the column, where it has them.
    pub fn read(input: impl Read, format: &Format) -> Result<Self, String> {
        let mut lines = Lines::new(text::transcode(input, format.encoding));
        let head: Result<Vec<_>, _> = lines.by_ref().take(LONGEST_PREAMBLE).collect();
        let head = head.map_err(|error| error.to_string())?;
        let preamble = preamble::read(&head, format.columns.as_ref())?;
        let columns = &preamble.table.columns;
        let lines = head.into_iter().skip(preamble.len).map(Ok).chain(lines);
        let body = body::read(lines, &preamble, format)?;

        let mut warnings =
            Vec::from_iter(preamble.skipped.warning("skipped, as a title or units above the rows"));
        warnings.extend_from_slice(&body.warnings);
        let mut id_warnings = Vec::new();
        let ids = identity::choose_ids(&body, columns, format, &mut id_warnings)?;
        warnings.extend_from_slice(&id_warnings);
        let kind_cells = identity::choose_kinds(&body, columns, &ids)?;
        let joining = Joining { body: &body, ids: &ids, kinds: kind_cells, columns, format };
        let (mut rows, kinds) = joining.run(&mut warnings).map_err(|cause| {
            // The fault may lie in the choice of column.
            id_warnings.insert(0, cause);
            id_warnings.join("\n  ")
        })?;

        let clock = format.resample.map(|period| Clock::new(rows[0].time, period));
        let id_column = columns.describe(ids.cells.column);
        match &clock {
            Some(clock) => rows = clock.resample(rows, format.max_rows)?,
            None => warnings.extend(plausibility::doubt(&rows, ids.names.len(), &id_column)),
        }

        let decimals = clock.as_ref().map(Clock::decimals);
        let ticks = split_into_ticks(&rows, |time| match decimals {
            Some(decimals) => body.notation.write(time, decimals),
            None => body.written(time).to_owned(),
        });
        let own_ids: Option<Vec<u64>> = ids.names.iter().map(Name::to_u64).collect();
        Ok(Self {
            rows,
            ticks,
            columns: used_columns(columns, ids.cells, kind_cells),
            ids: own_ids.unwrap_or_else(|| (0..ids.names.len() as u64).collect()),
            names: ids.names,
            kinds,
            warnings,
        })
    }

    pub fn name_of(&self, id: u64) -> &Name {
        &self.names[self.ids.partition_point(|&other| other < id)]
    }

    pub fn frame(&self, tick: usize) -> &[Row] {
        &self.rows[self.ticks[tick].rows.clone()]
    }

    /// The rows of each time value, in order.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = &[Row]> {
        (0..self.ticks.len()).map(|tick| self.frame(tick))
    }
}

fn split_into_ticks(rows: &[Row], name_of: impl Fn(f64) -> String) -> Vec<Tick> {
    let mut ticks = Vec::new();
    let mut start = 0;
    for frame in rows.chunk_by(|a, b| a.time == b.time) {
        ticks.push(Tick { name: name_of(frame[0].time), rows: start..start + frame.len() });
        start += frame.len();
    }
    ticks
}

fn used_columns(columns: &Columns, ids: &Cells, kinds: Option<&Cells>) -> Vec<UsedColumn> {
    let used = Role::ALL.into_iter().filter_map(|role| {
        let column = match role {
            Role::Id => ids.column,
            Role::Kind => kinds?.column,
            _ => columns.find(role)?,
        };
        Some(UsedColumn { role, number: column + 1, heading: columns.name(column).to_owned() })
    });
    used.collect()
}

#[cfg(test)]
mod tests;

//! Reads a table's rows, keeping every column that may turn out to be the id or the kind.

use std::borrow::Cow;
use std::io;

use super::cells::{Cells, Value};
use super::format::Format;
use super::heading::{HINT, Role};
use super::lines::Line;
use super::number::{Numbers, is_missing, looks_like_value, looks_numeric};
use super::preamble::{Preamble, Table};
use super::records::{Record, Records};
use super::time::{self, Notation, Reading};
use super::warning::LineCount;
use crate::memory;

pub const SKIP_ADVICE: &str = "--skip-incomplete-rows leaves out such rows";

const MIDNIGHT_WARNING: &str = "the times of day seem to pass midnight, and those after it are played first; \
    use a column with dates, as in --columns tick=HEADING";

/// The cells in which every row has a number.
const NUMBERS: [Role; 3] = [Role::Tick, Role::X, Role::Y];
/// The library's limit on a coordinate.
pub const LARGEST_COORDINATE: f64 = 1e9;
/// Growing what is held and then sorting it out takes up to so many times as much again.
const HEADROOM: usize = 3;

/// A row, but for its id and its kind.
pub struct Sample {
    pub line: usize,
    pub time: f64,
    pub position: [f32; 3],
}

/// The rows in the file's order.
pub struct Body {
    pub samples: Vec<Sample>,
    pub notation: Notation,
    /// Each time and how the file first writes it, in order.
    pub times: Vec<(f64, String)>,
    /// Beside the candidates for each of those roles.
    pub ids: Vec<Cells>,
    pub kinds: Vec<Cells>,
    /// The rows that were left out for want of a cell.
    pub incomplete: LineCount,
    pub warnings: Vec<String>,
}

impl Body {
    /// How the file writes the time of a sample.
    pub fn written(&self, time: f64) -> &str {
        &self.times[self.times.partition_point(|other| other.0 < time)].1
    }
}

pub fn read(
    lines: impl Iterator<Item = io::Result<Line>>,
    preamble: &Preamble,
    format: &Format,
) -> Result<Body, String> {
    let mut reader = BodyReader::new(preamble, format);
    let mut records = Records::new(lines, preamble.table.delimiter);
    while let Some(record) = records.next()? {
        reader.add(record)?;
    }
    reader.finish()
}

struct BodyReader<'a> {
    table: &'a Table,
    format: &'a Format,
    numbers: Numbers,
    /// Their times are set at the end, when it is known how to read dates.
    samples: Vec<Sample>,
    times: Cells,
    date_column: Option<usize>,
    /// Beside the values of `times`.
    readings: Vec<Reading>,
    ids: Vec<Cells>,
    kinds: Vec<Cells>,
    /// Those that were left out count too.
    row_count: u64,
    /// How many bytes were held when memory was last checked.
    checked_size: usize,
    incomplete: LineCount,
    without_height: LineCount,
    commented: LineCount,
}

impl<'a> BodyReader<'a> {
    fn new(preamble: &'a Preamble, format: &'a Format) -> Self {
        let table = &preamble.table;
        let columns = &table.columns;
        let cells = |role| columns.candidates(role).iter().map(|one| Cells::new(one.column));
        // A heading that names the kind outright is used, whatever its column holds.
        let is_kind_named =
            columns.candidates(Role::Kind).first().is_some_and(|one| one.rank != HINT);
        Self {
            table,
            format,
            numbers: Numbers::new(format.decimal),
            samples: Vec::new(),
            times: Cells::new(columns.required(Role::Tick)),
            date_column: columns.date(),
            readings: Vec::new(),
            ids: cells(Role::Id).collect(),
            kinds: cells(Role::Kind).take(if is_kind_named { 1 } else { usize::MAX }).collect(),
            row_count: 0,
            checked_size: 0,
            incomplete: LineCount::default(),
            without_height: LineCount::default(),
            commented: preamble.commented,
        }
    }

    fn add(&mut self, record: &Record) -> Result<(), String> {
        let Table { columns, delimiter, header_rows } = self.table;
        let cell = |role| record.text(columns.required(role));
        if record.is_comment {
            if NUMBERS.into_iter().any(|role| looks_like_value(&cell(role))) {
                self.commented.add(record.line);
            }
            return Ok(());
        }
        if record.is_blank() || header_rows.iter().any(|header| header.has_same_cells(record)) {
            return Ok(());
        }
        self.check_limits().map_err(|cause| format!("line {}: {cause}", record.line))?;
        if self.format.skip_incomplete_rows
            && NUMBERS.into_iter().any(|role| is_missing(&cell(role)))
        {
            self.incomplete.add(record.line);
            return Ok(());
        }
        columns.check_width(record, *delimiter)?;

        self.add_time(record)?;
        let x = self.coordinate(record, columns.required(Role::X))?;
        let y = self.coordinate(record, columns.required(Role::Y))?;
        let z = self.height(record)?;
        self.samples.push(Sample { line: record.line, time: 0.0, position: [x, y, z] });
        for cells in self.ids.iter_mut().chain(&mut self.kinds) {
            cells.push(record.bytes(cells.column), record.line);
        }
        Ok(())
    }

    fn check_limits(&mut self) -> Result<(), String> {
        self.row_count += 1;
        if self.row_count > self.format.max_rows.into() {
            return Err(format!(
                "there are more than {} rows, which is --max-rows",
                self.format.max_rows
            ));
        }
        let columns = self.ids.iter().chain(&self.kinds).chain([&self.times]);
        let size = size_of_val(&self.samples[..]) + columns.map(Cells::size).sum::<usize>();
        if size > self.checked_size + self.checked_size / 8 + (1 << 20) {
            self.checked_size = size;
            memory::check_room(size * HEADROOM)?;
        }
        Ok(())
    }

    fn add_time(&mut self, row: &Record) -> Result<(), String> {
        let column = self.times.column;
        let mut cell = Cow::from(row.bytes(column));
        if let Some(date) = self.date_column.filter(|_| time::is_time_of_day(&cell)) {
            cell = [row.bytes(date), &cell].join(&b' ').into();
        }
        let Some(Value { text, .. }) = self.times.push(&cell, row.line) else { return Ok(()) };

        let place = || self.table.columns.place(row.line, column);
        let has_only_digits_and_marks = text.chars().all(|letter| "0123456789.,".contains(letter));
        let reading = match self.numbers.parse(text, place) {
            Ok(number) => Reading::number(number),
            Err(cause) if is_missing(text) => return Err(format!("{cause}; {SKIP_ADVICE}")),
            // A number can also be refused for its decimal mark, and must not then pass for a date.
            Err(cause) if looks_numeric(text) => return Err(cause),
            Err(cause) if has_only_digits_and_marks => {
                Reading::of_date_or_time(text).ok_or(cause)?
            }
            Err(_) => Reading::of_date_or_time(text).ok_or_else(|| {
                format!(
                    "{}: {text:?} is not a finite number, nor a time such as 2020-01-31 23:59",
                    place()
                )
            })?,
        };
        self.readings.push(reading);
        Ok(())
    }

    fn coordinate(&mut self, row: &Record, column: usize) -> Result<f32, String> {
        let text = row.text(column);
        let place = || self.table.columns.place(row.line, column);
        match self.numbers.parse(&text, place) {
            Ok(value) if value.abs() > LARGEST_COORDINATE => {
                Err(format!("{}: {value:e} is beyond ±{LARGEST_COORDINATE:e}", place()))
            }
            Ok(value) => Ok(value as f32),
            Err(cause) if is_missing(&text) => Err(format!("{cause}; {SKIP_ADVICE}")),
            Err(cause) => Err(cause),
        }
    }

    fn height(&mut self, row: &Record) -> Result<f32, String> {
        let Some(column) = self.table.columns.find(Role::Z) else { return Ok(0.0) };
        if is_missing(&row.text(column)) {
            self.without_height.add(row.line);
            return Ok(0.0);
        }
        self.coordinate(row, column)
    }

    fn finish(mut self) -> Result<Body, String> {
        self.numbers.check_unambiguous(self.table.delimiter)?;
        let (notation, values) =
            time::settle(&self.readings, self.format.date_order).map_err(|(index, cause)| {
                let value = &self.times.values[index];
                let place = self.table.columns.place(value.line, self.times.column);
                format!("{place}: {:?} {cause}", value.text)
            })?;
        for (sample, &index) in self.samples.iter_mut().zip(&self.times.by_row) {
            sample.time = values[index as usize];
        }
        let texts = self.times.values.into_iter().map(|value| value.text);
        let mut times: Vec<_> = values.into_iter().zip(texts).collect();
        times.sort_by(|a, b| a.0.total_cmp(&b.0));
        times.dedup_by_key(|time| time.0);

        let passes_midnight =
            notation == Notation::TimeOfDay && time::seems_to_pass_midnight(&times);
        let warnings = [
            self.commented.warning(
                "skipped as a comment, though it looks like a row; to keep a cell that begins with #, quote it",
            ),
            self.without_height.warning("there is no z, so it is taken as 0"),
            passes_midnight.then(|| MIDNIGHT_WARNING.to_owned()),
        ];
        Ok(Body {
            samples: self.samples,
            notation,
            times,
            ids: self.ids,
            kinds: self.kinds,
            incomplete: self.incomplete,
            warnings: warnings.into_iter().flatten().collect(),
        })
    }
}

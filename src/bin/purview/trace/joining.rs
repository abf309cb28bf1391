//! Makes rows of the samples, and of the columns that were chosen as the id and the kind.

use encoding_rs::UTF_8;

use super::body::{Body, SKIP_ADVICE, Sample};
use super::cells::Cells;
use super::columns::Columns;
use super::format::Format;
use super::identity::Ids;
use super::row::{Row, sort_by_time};
use super::warning::LineCount;

pub struct Joining<'a> {
    pub body: &'a Body,
    pub ids: &'a Ids<'a>,
    pub kinds: Option<&'a Cells>,
    pub columns: &'a Columns,
    pub format: &'a Format,
}

impl Joining<'_> {
    /// Returns at least one row, in order of time and then id, and the kinds that they refer to.
    pub fn run(&self, warnings: &mut Vec<String>) -> Result<(Vec<Row>, Vec<String>), String> {
        warnings.extend(self.check_encoding()?);
        let (kinds, kind_indexes) = match self.kinds {
            Some(cells) => cells.sort_by_meaning(|value| Some(value.text.clone())),
            None => (vec![String::new()], Vec::new()),
        };

        let mut incomplete = self.body.incomplete;
        let mut rows = Vec::with_capacity(self.body.samples.len());
        for (row, &Sample { line, time, position }) in self.body.samples.iter().enumerate() {
            let kind = self.kinds.and_then(|cells| kind_indexes[cells.by_row[row] as usize]);
            if let Some(id) = self.ids.of_row(row) {
                rows.push(Row { time, line, id, kind: kind.unwrap_or(0), position });
            } else if self.format.skip_incomplete_rows {
                incomplete.add(line);
            } else {
                let place = self.columns.place(line, self.ids.cells.column);
                return Err(format!("{place}: the cell is empty; {SKIP_ADVICE}"));
            }
        }
        if rows.is_empty() {
            return Err("there are no rows with all of tick, id, x and y".into());
        }
        warnings.extend(incomplete.warning("skipped, for want of a time, id, x or y"));

        if let Some(mark) = self.ids.names.iter().find(|name| name.is_missing_mark()) {
            let mark = mark.to_json();
            warnings.push(format!(
                "the id {mark} is taken for a name; if it means none, {SKIP_ADVICE}"
            ));
        }

        sort_by_time(&mut rows);
        warnings.extend(self.remove_repeats(&mut rows)?);
        Ok((rows, kinds))
    }

    /// Returns a warning if the encoding of an id or a kind had to be guessed.
    fn check_encoding(&self) -> Result<Option<String>, String> {
        let mut warning = None;
        for cells in [self.ids.cells].into_iter().chain(self.kinds) {
            for value in &cells.values {
                let cell = || {
                    format!("{}: {:?}", self.columns.place(value.line, cells.column), value.text)
                };
                // Different names would otherwise become the same one.
                if let Some(given) = self.format.encoding
                    && value.text.contains(char::REPLACEMENT_CHARACTER)
                {
                    return Err(format!(
                        "{} is not valid {}; try another --encoding",
                        cell(),
                        given.name()
                    ));
                }
                if value.encoding != UTF_8 && warning.is_none() {
                    let guess = value.encoding.name();
                    warning = Some(format!(
                        "{} was read as {guess}; if that is wrong, pass --encoding",
                        cell()
                    ));
                }
            }
        }
        Ok(warning)
    }

    /// Returns a warning if there were any. Two different rows for one id and time are an error.
    fn remove_repeats(&self, rows: &mut Vec<Row>) -> Result<Option<String>, String> {
        let mut repeats = LineCount::default();
        for pair in rows.windows(2) {
            let (first, second) = (&pair[0], &pair[1]);
            if (first.time, first.id) != (second.time, second.id) {
                continue;
            }
            if (first.kind, first.position) != (second.kind, second.position) {
                let name = &self.ids.names[first.id as usize];
                let advice = if name.is_missing_mark() {
                    SKIP_ADVICE
                } else {
                    "a file can hold only one recording"
                };
                return Err(format!(
                    "{}: id {} already has a different row for time {}, on line {}; {advice}",
                    self.columns.place(second.line, self.ids.cells.column),
                    name.to_json(),
                    self.body.written(first.time),
                    first.line
                ));
            }
            repeats.add(second.line);
        }
        rows.dedup_by_key(|row| (row.time, row.id));
        Ok(repeats.warning("skipped, as it repeats an earlier row"))
    }
}

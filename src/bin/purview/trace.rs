//! Reads recorded movement from a table, as people and their tools save one.

mod columns;
mod fields;
mod lines;
mod name;
mod number;
mod preamble;

use std::collections::HashMap;
use std::hash::Hash;
use std::io::Read;

pub use columns::Columns;
pub use name::Name;
pub use number::DecimalMark;

use self::columns::Role;
use self::lines::{Line, Lines};
use self::number::Numbers;
use self::preamble::Table;

/// Where one entity was at one time.
pub struct Row {
    time: f64,
    line: usize,
    /// An index into `Trace::names`.
    pub id: usize,
    /// An index into `Trace::kinds`.
    pub kind: usize,
    pub position: [f32; 3],
}

pub struct Trace {
    /// By time, and then by id.
    rows: Vec<Row>,
    /// Sorted, so that ties in a view fall as they would with the file's own ids.
    pub names: Vec<Name>,
    /// Beside `names`, the ids that the library is given: the file's own if all fit, else indexes.
    pub ids: Vec<u64>,
    pub kinds: Vec<String>,
}

impl Trace {
    /// An error starts with the line and the column, where it has them.
    pub fn read(
        input: impl Read,
        columns: Option<&Columns>,
        decimal: Option<DecimalMark>,
    ) -> Result<Self, String> {
        let mut lines = Lines::new(input);
        let (table, first) = preamble::read(&mut lines, columns)?;
        let mut reader = RowReader {
            numbers: Numbers::new(decimal),
            table,
            names: HashMap::new(),
            kinds: HashMap::new(),
        };
        let (mut rows, mut next) = (Vec::new(), Some(first));
        while let Some(mut line) = next {
            if !line.is_comment() {
                lines.complete_quotes(&mut line, reader.table.delimiter)?;
                rows.extend(reader.row(&line)?);
            }
            next = lines.next()?;
        }
        reader.numbers.check_unambiguous(reader.table.delimiter)?;

        let (names, new_ids) = sorted(reader.names);
        let (kinds, new_kinds) = sorted(reader.kinds);
        rows.iter_mut().for_each(|row| (row.id, row.kind) = (new_ids[row.id], new_kinds[row.kind]));
        rows.sort_by(|a, b| a.time.total_cmp(&b.time).then(a.id.cmp(&b.id)));
        rows.dedup_by(|a, b| {
            (a.time, a.id, a.kind, a.position) == (b.time, b.id, b.kind, b.position)
        });
        if let Some([first, second]) =
            rows.windows(2).find(|pair| (pair[0].time, pair[0].id) == (pair[1].time, pair[1].id))
        {
            let (place, id) = (reader.table.columns.place(second.line, Role::Id), &names[first.id]);
            return Err(format!(
                "{place}: id {id} already has a different row for time {}, on line {}",
                first.time, first.line
            ));
        }
        let own_ids: Option<Vec<u64>> = names.iter().map(Name::to_u64).collect();
        Ok(Self {
            rows,
            ids: own_ids.unwrap_or_else(|| (0..names.len() as u64).collect()),
            names,
            kinds,
        })
    }

    pub fn name_of(&self, id: u64) -> &Name {
        &self.names[self.ids.partition_point(|&other| other < id)]
    }

    /// The rows of each time value, in order.
    pub fn frames(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.time == b.time)
    }
}

struct RowReader {
    table: Table,
    numbers: Numbers,
    /// Numbered as they first appear.
    names: HashMap<Name, usize>,
    kinds: HashMap<String, usize>,
}

impl RowReader {
    /// `None` for a row of empty cells, or a repeat of the header.
    fn row(&mut self, line: &Line) -> Result<Option<Row>, String> {
        let (fields, columns) = (self.table.delimiter.split(&line.text), &self.table.columns);
        if self.table.is_filler(&fields) {
            return Ok(None);
        }
        columns.check_width(line.number, &fields, self.table.delimiter)?;
        let cell =
            |role| columns.index(role).map(|index| fields.get(index).map_or("", String::as_str));
        let place = |role| columns.place(line.number, role);
        let mut number =
            |role| cell(role).map_or(Ok(0.0), |text| self.numbers.parse(text, || place(role)));

        // Adding zero makes -0 and 0 one time.
        let time = number(Role::Tick)? + 0.0;
        let mut position = [0.0; 3];
        for (coordinate, role) in position.iter_mut().zip([Role::X, Role::Y, Role::Z]) {
            let value = number(role)?;
            if value.abs() > 1e9 {
                return Err(format!("{}: {value:e} is beyond ±1e9", place(role)));
            }
            *coordinate = value as f32;
        }
        let name = Name::parse(cell(Role::Id).unwrap_or(""))
            .map_err(|cause| format!("{}: {cause}", place(Role::Id)))?;
        let kind = cell(Role::Kind).unwrap_or("").to_owned();
        Ok(Some(Row {
            time,
            line: line.number,
            id: intern(&mut self.names, name),
            kind: intern(&mut self.kinds, kind),
            position,
        }))
    }
}

fn intern<V: Eq + Hash>(numbers: &mut HashMap<V, usize>, value: V) -> usize {
    let next = numbers.len();
    *numbers.entry(value).or_insert(next)
}

/// The values in order, and each old number's new one.
fn sorted<V: Ord>(numbers: HashMap<V, usize>) -> (Vec<V>, Vec<usize>) {
    let mut values: Vec<_> = numbers.into_iter().collect();
    values.sort_unstable();
    let mut new_numbers = vec![0; values.len()];
    for (new, (_, old)) in values.iter().enumerate() {
        new_numbers[*old] = new;
    }
    (values.into_iter().map(|(value, _)| value).collect(), new_numbers)
}

#[cfg(test)]
mod tests;

//! Chooses the columns of the id and the kind by what they hold.
//!
//! An id is unique within a time, and lasts across times. A row number is only the first, and a
//! team only the second.

use super::body::{Body, Sample};
use super::cells::Cells;
use super::columns::Columns;
use super::heading::{HINT, Role};
use super::name::Name;

/// One column, read as the id.
pub struct Ids<'a> {
    pub cells: &'a Cells,
    /// Sorted.
    pub names: Vec<Name>,
    /// For each distinct cell, an index into `names`. An empty one has none.
    indexes: Vec<Option<u32>>,
    rank: usize,
    /// The first cell that cannot be an id, as an error.
    fault: Option<String>,
    /// The line of a row whose id is at another place at the same time.
    clash: Option<usize>,
    lasts: bool,
}

impl<'a> Ids<'a> {
    /// `by_time` has the indexes of the samples, in order of time.
    fn new(
        cells: &'a Cells,
        rank: usize,
        columns: &Columns,
        samples: &[Sample],
        by_time: &[u32],
    ) -> Self {
        let mut fault = None;
        let (names, indexes) = cells.sort_by_meaning(|value| {
            if value.text.is_empty() {
                return None;
            }
            Some(Name::parse(&value.text).unwrap_or_else(|cause| {
                fault.get_or_insert_with(|| {
                    format!("{}: {cause}", columns.place(value.line, cells.column))
                });
                Name::Text(value.text.clone())
            }))
        });
        let mut ids = Self { cells, names, indexes, rank, fault, clash: None, lasts: false };

        let mut latest: Vec<Option<&Sample>> = vec![None; ids.names.len()];
        for row in by_time.iter().map(|&row| row as usize) {
            let Some(id) = ids.of_row(row) else { continue };
            let sample = &samples[row];
            let Some(before) = latest[id as usize].replace(sample) else { continue };
            if before.time != sample.time {
                ids.lasts = true;
            } else if before.position != sample.position {
                ids.clash.get_or_insert(sample.line);
            }
        }
        ids
    }

    pub fn of_row(&self, row: usize) -> Option<u32> {
        self.indexes[self.cells.by_row[row] as usize]
    }

    fn has_gaps(&self) -> bool {
        self.indexes.contains(&None)
    }

    /// Whether rows that share an id here always share a cell of `other`.
    fn decides(&self, other: impl Fn(usize) -> Option<u32>) -> bool {
        let mut partners = vec![None; self.names.len()];
        (0..self.cells.by_row.len()).all(|row| match (self.of_row(row), other(row)) {
            (Some(id), Some(partner)) => *partners[id as usize].get_or_insert(partner) == partner,
            _ => true,
        })
    }

    /// Whether both make the same entities of the rows that they have.
    fn agrees_with(&self, other: &Self) -> bool {
        self.decides(|row| other.of_row(row)) && other.decides(|row| self.of_row(row))
    }
}

pub fn choose_ids<'a>(
    body: &'a Body,
    columns: &Columns,
    warnings: &mut Vec<String>,
) -> Result<Ids<'a>, String> {
    let samples = &body.samples;
    let mut by_time: Vec<u32> = (0..samples.len() as u32).collect();
    by_time.sort_by(|&a, &b| samples[a as usize].time.total_cmp(&samples[b as usize].time));
    let candidates = body.ids.iter().zip(columns.candidates(Role::Id));
    let mut all: Vec<_> = candidates
        .map(|(cells, candidate)| Ids::new(cells, candidate.rank, columns, samples, &by_time))
        .collect();

    let is_one_time = body.times.len() == 1;
    let fits =
        |ids: &Ids| !ids.names.is_empty() && ids.clash.is_none() && (ids.lasts || is_one_time);
    // If none fits, the likeliest heading comes first, and what is wrong with it is told later.
    all.sort_by_key(|ids| (!fits(ids), ids.names.is_empty(), fits(ids) && ids.has_gaps()));
    let mut best = all.remove(0);
    if let Some(fault) = best.fault.take() {
        return Err(fault);
    }

    let used = columns.describe(best.cells.column);
    for other in &all {
        let column = other.cells.column;
        if fits(other) && !best.agrees_with(other) {
            if other.rank == best.rank && other.has_gaps() == best.has_gaps() {
                return Err(columns.ask_which(Role::Id, best.cells.column, column));
            }
            warnings.push(format!(
                "the id is {used}, but {} would also do, and makes other entities; for that, pass --columns id={}",
                columns.describe(column),
                columns.name(column)
            ));
        } else if let Some(line) = other.clash.filter(|_| other.lasts && !fits(&best)) {
            let place = columns.place(line, column);
            warnings.push(format!(
                "{place}: this column is not the id, since it puts one in two places at once"
            ));
        }
    }
    Ok(best)
}

/// A heading such as `agent_type` may as well be `event_type`. So its column is the kind only if
/// each id keeps to one value in it.
pub fn choose_kinds<'a>(
    body: &'a Body,
    columns: &Columns,
    ids: &Ids,
) -> Result<Option<&'a Cells>, String> {
    match columns.candidates(Role::Kind) {
        [first, second, ..] if first.rank == second.rank && first.rank != HINT => {
            Err(columns.ask_which(Role::Kind, first.column, second.column))
        }
        [first, ..] if first.rank != HINT => Ok(body.kinds.first()),
        _ => Ok(body.kinds.iter().find(|cells| ids.decides(|row| Some(cells.by_row[row])))),
    }
}

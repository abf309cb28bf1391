//! Chooses the columns of the id and the kind by what they hold.
//!
//! An id is unique within a time, and lasts across times. A row number is only the first, and a
//! team only the second.

use super::body::{Body, Sample};
use super::cells::Cells;
use super::columns::Columns;
use super::format::Format;
use super::heading::{HINT, Role};
use super::name::Name;
use super::number::is_missing;
use super::warning::LineCount;

/// The likeliest column stays the id if at most one row in so many clashes. Those rows are then the
/// fault, and are refused.
const RARE: usize = 20;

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
    /// How many rows have an id here. A mark such as `NA` is none.
    filled: usize,
    /// The rows whose id is at another place at the same time.
    clashes: LineCount,
    lasts: bool,
}

impl<'a> Ids<'a> {
    fn new(cells: &'a Cells, rank: usize, columns: &Columns, format: &Format) -> Self {
        let mut fault = None;
        let (names, indexes) = cells.sort_by_meaning(|value| {
            // Without the flag, `NA` may be somebody's name.
            if value.text.is_empty() || format.skip_incomplete_rows && is_missing(&value.text) {
                return None;
            }
            Some(Name::parse(&value.text).unwrap_or_else(|cause| {
                fault.get_or_insert_with(|| {
                    format!("{}: {cause}", columns.place(value.line, cells.column))
                });
                Name::Text(value.text.clone())
            }))
        });
        Self {
            cells,
            names,
            indexes,
            rank,
            fault,
            filled: 0,
            clashes: LineCount::default(),
            lasts: false,
        }
    }

    /// `by_time` has the indexes of the samples, in order of time.
    fn survey(&mut self, samples: &[Sample], by_time: &[u32]) {
        let mut latest: Vec<Option<&Sample>> = vec![None; self.names.len()];
        for row in by_time.iter().map(|&row| row as usize) {
            let Some(id) =
                self.of_row(row).filter(|&id| !self.names[id as usize].is_missing_mark())
            else {
                continue;
            };
            self.filled += 1;
            let sample = &samples[row];
            let Some(before) = latest[id as usize].replace(sample) else { continue };
            if before.time != sample.time {
                self.lasts = true;
            } else if before.position != sample.position {
                self.clashes.add(sample.line);
            }
        }
        self.lasts |= samples.iter().all(|sample| sample.time == samples[0].time);
    }

    /// Why it cannot be the id, if it cannot.
    fn flaw(&self) -> Option<String> {
        if self.filled * 2 <= self.cells.by_row.len() {
            Some("half or more of its cells are empty".into())
        } else if let Some(line) = self.clashes.first() {
            Some(format!("line {line} puts one of its ids in a second place at the same time"))
        } else if !self.lasts {
            Some("none of its ids lasts two ticks".into())
        } else {
            None
        }
    }

    pub fn of_row(&self, row: usize) -> Option<u32> {
        self.indexes[self.cells.by_row[row] as usize]
    }

    fn has_gaps(&self) -> bool {
        self.filled < self.cells.by_row.len()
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
    format: &Format,
    warnings: &mut Vec<String>,
) -> Result<Ids<'a>, String> {
    let samples = &body.samples;
    let mut by_time: Vec<u32> = (0..samples.len() as u32).collect();
    by_time.sort_by(|&a, &b| samples[a as usize].time.total_cmp(&samples[b as usize].time));
    let mut others = Vec::new();
    for (cells, candidate) in body.ids.iter().zip(columns.candidates(Role::Id)) {
        let mut ids = Ids::new(cells, candidate.rank, columns, format);
        ids.survey(samples, &by_time);
        others.push(ids);
    }
    let index = best_of(&mut others);
    let mut best = others.remove(index);
    if let Some(fault) = best.fault.take() {
        return Err(fault);
    }

    let used = columns.describe(best.cells.column);
    for other in others.iter().filter(|other| other.filled > 0) {
        let column = other.cells.column;
        let verdict = match other.flaw() {
            Some(flaw) if other.rank < best.rank || other.lasts && !best.lasts => {
                format!("is not, since {flaw}")
            }
            Some(_) => continue,
            None if best.agrees_with(other) => continue,
            None if other.rank == best.rank && other.has_gaps() == best.has_gaps() => {
                return Err(columns.ask_which(Role::Id, best.cells.column, column));
            }
            None => "would also do, and makes other entities".into(),
        };
        let (place, heading) = (columns.describe(column), columns.name(column));
        warnings.push(format!(
            "the id is {used}; {place} {verdict}; to use it, pass --columns id={heading}"
        ));
    }
    Ok(best)
}

/// Puts the likeliest first, and returns the index of the one to use. If all are flawed, that is the
/// likeliest, and what is wrong with it is told later.
fn best_of(all: &mut [Ids]) -> usize {
    all.sort_by_key(|ids| (ids.filled == 0, ids.rank, ids.clashes.count()));
    let likeliest = &all[0];
    if likeliest.lasts && (1..=likeliest.filled / RARE).contains(&likeliest.clashes.count()) {
        return 0;
    }
    let sound = (0..all.len()).filter(|&index| all[index].flaw().is_none());
    sound.min_by_key(|&index| all[index].has_gaps()).unwrap_or(0)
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

//! Finds the header, the delimiter and the first row among titles and comments.

use std::io::Read;

use super::columns::{Columns, Role};
use super::fields::Delimiter;
use super::lines::{Line, Lines};
use super::number::looks_numeric;

pub struct Table {
    pub columns: Columns,
    pub delimiter: Delimiter,
    header: Vec<String>,
}

impl Table {
    /// Whether a row is empty cells, or the header again, as where files were joined.
    pub fn is_filler(&self, cells: &[String]) -> bool {
        is_blank(cells) || cells == self.header
    }
}

struct Header {
    line: usize,
    is_comment: bool,
    cells: Vec<String>,
    delimiter: Delimiter,
}

impl Header {
    fn parse(line: &Line) -> Option<Self> {
        let text = line.text.trim_start_matches([' ', '#']);
        let splits = Delimiter::ALL.map(|delimiter| {
            let mut cells = delimiter.split(text);
            if delimiter == Delimiter::Spaces {
                cells.retain(|cell| !cell.starts_with(['(', '[']));
            }
            // Spaces can also split a heading such as `Entity ID`, so they are the last resort.
            let is_whole =
                delimiter != Delimiter::Spaces && Columns::from_names(cells.clone()).is_ok();
            ((is_whole, Columns::count_headings(&cells)), cells, delimiter)
        });
        // Reversed, so that the earliest delimiter wins a tie.
        let ((_, headings), cells, delimiter) =
            splits.into_iter().rev().max_by_key(|split| split.0)?;
        let is_header =
            headings >= 2 && cells.iter().filter(|cell| looks_numeric(cell)).count() < 2;
        is_header.then_some(Self {
            line: line.number,
            is_comment: line.is_comment(),
            cells,
            delimiter,
        })
    }

    fn columns(&self) -> Result<Columns, String> {
        Columns::from_names(self.cells.clone())
            .map_err(|cause| format!("line {}: {cause}", self.line))
    }

    /// A comment or a title may mention x and y, so it does not displace a whole header.
    fn outranks(&self, earlier: &Self) -> bool {
        let standing = |header: &Self| (header.columns().is_ok(), !header.is_comment);
        standing(self) >= standing(earlier)
    }
}

fn is_blank(cells: &[String]) -> bool {
    cells.iter().all(String::is_empty)
}

/// The delimiter under which `line` is most like a row: mostly numbers, even if some are broken.
fn row_delimiter(line: &Line, width: Option<usize>) -> Option<Delimiter> {
    let rows = Delimiter::ALL.into_iter().rev().filter_map(|delimiter| {
        let mut cells = delimiter.split(&line.text);
        cells.retain(|cell| !cell.is_empty());
        let numbers = cells.iter().filter(|cell| looks_numeric(cell)).count();
        let fits = width == Some(cells.len());
        (cells.len() >= 3 && (numbers >= 3 || numbers >= 2 && fits))
            .then_some(((fits, numbers), delimiter))
    });
    rows.max_by_key(|row| row.0).map(|row| row.1)
}

/// Returns the table's form and its first row. `given` replaces any header.
pub fn read(
    lines: &mut Lines<impl Read>,
    given: Option<&Columns>,
) -> Result<(Table, Line), String> {
    let mut header: Option<Header> = None;
    let mut unreadable = None;
    while let Some(line) = lines.next()? {
        if let Some(found) = Header::parse(&line) {
            header = Some(header.filter(|earlier| !found.outranks(earlier)).unwrap_or(found));
            unreadable = None;
            continue;
        }
        if line.is_comment()
            || Delimiter::ALL.iter().any(|delimiter| is_blank(&delimiter.split(&line.text)))
        {
            continue;
        }
        let named = given.cloned().map(Ok).or_else(|| header.as_ref().map(Header::columns));
        let width = named
            .as_ref()
            .and_then(|columns| columns.as_ref().ok())
            .map(|columns| columns.names.len());
        // Under a whole header every line is a row, so that a broken first row is not skipped.
        let declared = header
            .as_ref()
            .filter(|header| !header.is_comment && header.columns().is_ok())
            .map(|header| header.delimiter);
        let Some(delimiter) = declared.or_else(|| row_delimiter(&line, width)) else { continue };
        let columns = match named.unwrap_or_else(|| Err(no_header(line.number))) {
            Ok(columns) => columns,
            // One such line may be a title with a date in it. Two are a table.
            Err(cause) => match unreadable.replace(cause) {
                Some(first) => return Err(first),
                None => continue,
            },
        };
        if is_units_row(&delimiter.split(&line.text), &columns) {
            continue;
        }
        return Ok((
            Table {
                columns,
                delimiter,
                header: header.map(|header| header.cells).unwrap_or_default(),
            },
            line,
        ));
    }
    Err(unreadable.unwrap_or("there are no rows of tick, id, x and y".into()))
}

/// Whether it is a second header line, such as `[s],,[m],[m]` or a rule of dashes.
fn is_units_row(cells: &[String], columns: &Columns) -> bool {
    let cell = |role| columns.index(role).and_then(|index| cells.get(index));
    let has_digits = cells.iter().any(|cell| cell.contains(|c: char| c.is_ascii_digit()));
    !has_digits
        && (cell(Role::X) == cell(Role::Y)
            || cells.iter().all(|cell| cell.chars().all(|c| "-=+:".contains(c))))
}

fn no_header(line: usize) -> String {
    format!("line {line}: rows begin with no header; name the columns, as in --columns tick,id,x,y")
}

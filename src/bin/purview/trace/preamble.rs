//! Finds the header, the delimiter and the first row among titles and comments.

use super::columns::{Columns, Given};
use super::heading::{HINT, Role};
use super::lines::{Line, starts_comment};
use super::records::{Delimiter, Record, Records};
use super::warning::LineCount;

/// The first row must be among so many lines.
pub const LONGEST_PREAMBLE: usize = 10_000;

/// The form of a file's rows.
pub struct Table {
    pub columns: Columns,
    pub delimiter: Delimiter,
    /// Every line of the header, which comes again wherever files were joined.
    pub header_rows: Vec<Record>,
}

pub struct Preamble {
    pub table: Table,
    /// How many lines come before the first row.
    pub len: usize,
    /// Those that are not the header, a comment or blank.
    pub skipped: LineCount,
    /// The comments below the header that look like rows.
    pub commented: LineCount,
}

/// One line as each delimiter splits it, with those that its quoted cells run on to.
struct Splits {
    line: usize,
    is_comment: bool,
    /// A delimiter under which a quote is never closed has none.
    records: Vec<(Delimiter, Record)>,
}

impl Splits {
    /// Splits the first of `lines`. A comment is split without its `#`, since it may be the header.
    fn new(lines: &[Line]) -> Self {
        let mut first = lines[0].clone();
        let mut rest = &lines[1..];
        let is_marked = starts_comment(&first.bytes);
        if is_marked {
            let marks = first.bytes.iter().take_while(|byte| b" #".contains(byte)).count();
            first.bytes.drain(..marks);
        }
        if is_marked || first.bytes.trim_ascii().is_empty() {
            rest = &[];
        }
        let mut records = Vec::new();
        for delimiter in Delimiter::ALL {
            let lines = std::iter::once(&first).chain(rest).cloned().map(Ok);
            if let Ok(record) = Records::new(lines, delimiter).next() {
                records.push((delimiter, record.cloned().unwrap_or_default()));
            }
        }
        let is_quoted_comment =
            !records.is_empty() && records.iter().all(|split| split.1.is_comment);
        Self { line: first.number, is_comment: is_marked || is_quoted_comment, records }
    }

    fn under(&self, delimiter: Delimiter) -> Option<&Record> {
        self.records.iter().find(|split| split.0 == delimiter).map(|split| &split.1)
    }

    fn is_blank(&self) -> bool {
        self.records.iter().any(|(_, record)| record.is_blank())
    }

    /// The delimiter under which it is most like a row: mostly numbers, even if some are broken.
    fn row_delimiter(&self, width: Option<usize>) -> Option<Delimiter> {
        // Reversed, so that the earliest delimiter wins a tie.
        let rows = self.records.iter().rev().filter_map(|(delimiter, record)| {
            let filled = record.texts().filter(|text| !text.is_empty()).count();
            let numbers = record.count_numbers();
            let fits = width == Some(filled);
            // Between spaces, a date and two numbers are more likely a title.
            let has_date = *delimiter != Delimiter::Spaces && record.count_values() > numbers;
            let is_row = filled >= 3 && (numbers >= 3 || numbers >= 2 && (fits || has_date));
            is_row.then_some(((fits, numbers), *delimiter))
        });
        rows.max_by_key(|row| row.0).map(|row| row.1)
    }
}

struct Header {
    is_comment: bool,
    record: Record,
    delimiter: Delimiter,
    /// An error if it lacks a role, or leaves one in doubt.
    columns: Result<Columns, String>,
    /// How many of its cells are known headings.
    known: usize,
}

impl Header {
    fn new(
        splits: &Splits,
        delimiter: Delimiter,
        record: &Record,
        mapping: &[(Role, String)],
    ) -> Self {
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut names: Vec<_> = record.texts().map(|text| one_line(&text)).collect();
        if delimiter == Delimiter::Spaces {
            names.retain(|name| !name.starts_with(['(', '[']));
        }
        Self {
            is_comment: splits.is_comment,
            record: record.clone(),
            delimiter,
            known: Columns::count_headings(&names, mapping),
            columns: Columns::new(names, mapping)
                .map_err(|cause| format!("line {}: {cause}", splits.line)),
        }
    }

    /// The likeliest reading of a line as a header, if it is one.
    fn find(splits: &Splits, mapping: &[(Role, String)]) -> Option<Self> {
        // Reversed, so that the earliest delimiter wins a tie.
        let readings = splits.records.iter().rev();
        let readings =
            readings.map(|(delimiter, record)| Self::new(splits, *delimiter, record, mapping));
        // Only a whole header runs over lines, so that a title's stray quote hides nothing below
        // it.
        let best = readings
            .filter(|header| header.record.line_count == 1 || header.columns.is_ok())
            .max_by_key(|header| {
                // Spaces can also split a heading such as `Entity ID`, so they are the last resort.
                (header.delimiter != Delimiter::Spaces && header.columns.is_ok(), header.known)
            })?;
        (best.known >= 2 && best.record.count_numbers() < 2).then_some(best)
    }

    /// A comment or a title may mention x and y, so it does not displace a whole header. Nor does
    /// a second row of headings for the same columns.
    fn outranks(&self, earlier: &Self) -> bool {
        let standing = |header: &Self| {
            let columns = header.columns.as_ref();
            let names_id =
                columns.is_ok_and(|columns| columns.candidates(Role::Id)[0].rank != HINT);
            (columns.is_ok(), !header.is_comment, names_id)
        };
        if standing(self) != standing(earlier) {
            return standing(self) > standing(earlier);
        }
        let layout = |header: &Self| {
            let columns = header.columns.as_ref().ok()?;
            let roles = [Role::Tick, Role::X, Role::Y, Role::Z].map(|role| columns.find(role));
            Some((header.delimiter, columns.width(), roles))
        };
        self.is_comment || layout(self).is_none() || layout(self) != layout(earlier)
    }
}

/// What the lines so far have shown.
struct Search<'a> {
    listed: Option<&'a Columns>,
    mapping: &'a [(Role, String)],
    header: Option<Header>,
    header_rows: Vec<Record>,
    /// The latest line of words, which is the header if no heading is a known one.
    words: Option<Splits>,
    /// Why the line that first looked like a row could not be one.
    unreadable: Option<String>,
    skipped: LineCount,
    commented: LineCount,
}

/// `head` is the start of the file.
pub fn read(head: &[Line], given: Option<&Given>) -> Result<Preamble, String> {
    let mut search = Search::new(given);
    let mut len = 0;
    while len < head.len() {
        let splits = Splits::new(&head[len..]);
        if let Some(header) = search.as_header(&splits) {
            len += header.record.line_count;
            search.add_header(header);
        } else if let Some((columns, delimiter)) = search.as_first_row(splits)? {
            let table = Table { columns, delimiter, header_rows: search.header_rows };
            return Ok(Preamble {
                table,
                len,
                skipped: search.skipped,
                commented: search.commented,
            });
        } else {
            len += 1;
        }
    }
    if let Some(cause) = search.unreadable.take().or_else(|| search.columns(None)?.err()) {
        return Err(cause);
    }
    let mut cause = "there are no rows of tick, id, x and y".to_owned();
    if head.len() == LONGEST_PREAMBLE {
        cause += &format!(" in the first {LONGEST_PREAMBLE} lines");
    }
    Err(cause)
}

impl<'a> Search<'a> {
    fn new(given: Option<&'a Given>) -> Self {
        let (listed, mapping) = match given {
            Some(Given::Listed(columns)) => (Some(columns), &[][..]),
            Some(Given::Mapped(mapping)) => (None, &mapping[..]),
            None => (None, &[][..]),
        };
        Self {
            listed,
            mapping,
            header: None,
            header_rows: Vec::new(),
            words: None,
            unreadable: None,
            skipped: LineCount::default(),
            commented: LineCount::default(),
        }
    }

    fn as_header(&self, splits: &Splits) -> Option<Header> {
        let header = Header::find(splits, self.mapping)?;
        // A row can hold words such as `player` and `vehicle` too.
        let may_be_row =
            self.width().is_some() && header.columns.is_err() && header.record.count_values() > 0;
        (!may_be_row).then_some(header)
    }

    fn add_header(&mut self, header: Header) {
        self.header_rows.push(header.record.clone());
        self.unreadable = None;
        if self.header.as_ref().is_none_or(|earlier| header.outranks(earlier)) {
            self.header = Some(header);
        }
    }

    /// The form of the rows, if they begin with this line.
    fn as_first_row(&mut self, splits: Splits) -> Result<Option<(Columns, Delimiter)>, String> {
        if splits.is_blank() {
            return Ok(None);
        }
        let delimiter = if splits.is_comment { None } else { self.delimiter_of_row(&splits) };
        let Some(delimiter) = delimiter else {
            self.pass_over(splits);
            return Ok(None);
        };
        let row = splits.under(delimiter);
        match self.columns(row.map(Record::len)).unwrap_or_else(|| Err(no_header(splits.line))) {
            Ok(columns) => match row.filter(|row| is_units_row(row, &columns)) {
                Some(units) => self.header_rows.push(units.clone()),
                None => return Ok(Some((columns, delimiter))),
            },
            // One such line may be a title with a date in it. Two are a table.
            Err(cause) => {
                if let Some(first) = self.unreadable.replace(cause) {
                    return Err(first);
                }
            }
        }
        self.skipped.add(splits.line);
        Ok(None)
    }

    fn pass_over(&mut self, splits: Splits) {
        if !splits.is_comment {
            self.skipped.add(splits.line);
        } else if self.width().is_some() && splits.row_delimiter(self.width()).is_some() {
            self.commented.add(splits.line);
        }
        if splits.records.iter().all(|(_, record)| record.count_numbers() == 0) {
            self.words = Some(splits);
        }
    }

    fn delimiter_of_row(&self, splits: &Splits) -> Option<Delimiter> {
        // Under a whole header every line is a row, so that a broken first row is not skipped.
        match &self.header {
            Some(header) if header.columns.is_ok() && !header.is_comment => Some(header.delimiter),
            _ => splits.row_delimiter(self.width()),
        }
    }

    /// How many columns there are, if that is known yet.
    fn width(&self) -> Option<usize> {
        self.listed.or_else(|| self.header.as_ref()?.columns.as_ref().ok()).map(Columns::width)
    }

    /// `None` if nothing names the columns. `row_width` is the width of a row, if one was found.
    fn columns(&self, row_width: Option<usize>) -> Option<Result<Columns, String>> {
        if let Some(columns) = self.listed {
            return Some(Ok(columns.clone()));
        }
        if let Some(header) = &self.header {
            return Some(header.columns.clone());
        }
        let words = self.words.as_ref()?;
        let (delimiter, record) = words.records.iter().find(|(delimiter, record)| {
            row_width == Some(record.len()) || *delimiter != Delimiter::Spaces && record.len() >= 4
        })?;
        Some(Header::new(words, *delimiter, record, self.mapping).columns)
    }
}

/// Whether it is a further header line, such as `[s],,[m],[m]` or a rule of dashes.
fn is_units_row(row: &Record, columns: &Columns) -> bool {
    let cell = |role| row.text(columns.required(role));
    let is_rule = row.texts().all(|text| text.chars().all(|letter| "-=+:".contains(letter)));
    let has_time = cell(Role::Tick).starts_with(|letter: char| letter.is_ascii_digit());
    is_rule || row.count_numbers() == 0 && !has_time && cell(Role::X) == cell(Role::Y)
}

fn no_header(line: usize) -> String {
    format!("line {line}: rows begin with no header; name the columns, as in --columns tick,id,x,y")
}

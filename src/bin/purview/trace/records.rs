//! Splits lines into records of cells, with the `csv` crate.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, Read};

use csv::{ByteRecord, Reader, ReaderBuilder};

use super::lines::{LONGEST_LINE, Line, starts_comment};
use super::number::{looks_like_value, looks_numeric};
use super::text;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Delimiter {
    Tab = b'\t',
    Semicolon = b';',
    Pipe = b'|',
    Comma = b',',
    /// Any run of spaces and tabs.
    Spaces = b' ',
}

impl Delimiter {
    /// A comma may also be a decimal mark, and a space padding, so they come last.
    pub const ALL: [Self; 5] = [Self::Tab, Self::Semicolon, Self::Pipe, Self::Comma, Self::Spaces];
}

#[derive(Clone, Default)]
pub struct Record {
    /// The line that it begins on.
    pub line: usize,
    /// More than one if a quoted cell holds a line break.
    pub line_count: usize,
    pub is_comment: bool,
    cells: ByteRecord,
}

impl Record {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// A cell past the end is empty.
    pub fn bytes(&self, column: usize) -> &[u8] {
        self.cells.get(column).unwrap_or_default().trim_ascii()
    }

    pub fn text(&self, column: usize) -> Cow<'_, str> {
        match text::decode(self.bytes(column)).0 {
            Cow::Borrowed(text) => text.trim().into(),
            Cow::Owned(text) => text.trim().to_owned().into(),
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.len()).map(|column| self.text(column))
    }

    pub fn is_blank(&self) -> bool {
        self.texts().all(|text| text.is_empty())
    }

    pub fn count_numbers(&self) -> usize {
        self.texts().filter(|text| looks_numeric(text)).count()
    }

    /// Dates and times count too.
    pub fn count_values(&self) -> usize {
        self.texts().filter(|text| looks_like_value(text)).count()
    }

    pub fn has_same_cells(&self, other: &Self) -> bool {
        let width = self.len().max(other.len());
        (0..width).all(|column| self.bytes(column) == other.bytes(column))
    }

    /// A spreadsheet may quote a comment. With two values beside it, `"#7"` is a row's first cell.
    fn is_quoted_comment(&self) -> bool {
        starts_comment(self.bytes(0)) && self.count_values() < 2
    }
}

pub struct Records<I> {
    reader: Reader<Feed<I>>,
    record: Record,
}

impl<I: Iterator<Item = io::Result<Line>>> Records<I> {
    pub fn new(lines: I, delimiter: Delimiter) -> Self {
        let feed = Feed { lines, delimiter, unread: VecDeque::new(), begun: None };
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter as u8).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(feed), record: Record::default() }
    }

    pub fn next(&mut self) -> Result<Option<&Record>, String> {
        let record = &mut self.record;
        self.reader.read_byte_record(&mut record.cells).map_err(|error| error.to_string())?;
        let Some(begun) = self.reader.get_mut().begun.take() else { return Ok(None) };
        record.line = begun.line;
        record.line_count = begun.line_count;
        record.is_comment = begun.is_comment || record.is_quoted_comment();
        Ok(Some(record))
    }
}

/// Hands the reader one line at a time, and so knows which lines each record came from. The reader
/// asks for a second line of a record only while a quote is open.
struct Feed<I> {
    lines: I,
    delimiter: Delimiter,
    unread: VecDeque<u8>,
    begun: Option<Begun>,
}

/// The record that is being read.
struct Begun {
    line: usize,
    line_count: usize,
    size: usize,
    is_comment: bool,
}

impl<I: Iterator<Item = io::Result<Line>>> Feed<I> {
    fn begin_record(&mut self) -> io::Result<()> {
        while let Some(Line { number, mut bytes }) = self.lines.next().transpose()? {
            // The reader would pass over a blank line, and ask for the next as if a quote were
            // open.
            if bytes.trim_ascii().is_empty() {
                continue;
            }
            let is_comment = starts_comment(&bytes);
            if is_comment {
                bytes.retain(|&byte| byte != b'"');
            }
            self.begun = Some(Begun { line: number, line_count: 1, size: bytes.len(), is_comment });
            self.push_without_padding(&bytes, false);
            break;
        }
        Ok(())
    }

    fn continue_record(&mut self, mut begun: Begun) -> io::Result<()> {
        // Left alone, the reader would take the rest of the file for one cell.
        let Some(line) = self.lines.next().transpose()?.filter(|_| begun.size < LONGEST_LINE)
        else {
            let cause = format!("line {}: a quote is opened and never closed", begun.line);
            return Err(io::Error::other(cause));
        };
        begun.line_count += 1;
        begun.size += line.bytes.len() + 1;
        self.begun = Some(begun);
        self.push_without_padding(&line.bytes, true);
        Ok(())
    }

    /// Drops the spaces before each cell. The reader would take a quote after them for plain text,
    /// and each space of a run for a delimiter.
    fn push_without_padding(&mut self, line: &[u8], mut is_quoted: bool) {
        let delimiter = self.delimiter as u8;
        let mut previous = delimiter;
        for &(mut byte) in line {
            if byte == b'\t' && self.delimiter == Delimiter::Spaces {
                byte = b' ';
            }
            let starts_cell = previous == delimiter && !is_quoted;
            if byte == b' ' && starts_cell {
                continue;
            }
            if byte == b'"' && (is_quoted || starts_cell || previous == b'"') {
                is_quoted = !is_quoted;
            }
            self.unread.push_back(byte);
            previous = byte;
        }
        if previous == b' ' && !is_quoted {
            self.unread.pop_back();
        }
        self.unread.push_back(b'\n');
    }
}

impl<I: Iterator<Item = io::Result<Line>>> Read for Feed<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            match self.begun.take() {
                None => self.begin_record()?,
                Some(begun) => self.continue_record(begun)?,
            }
        }
        self.unread.read(buffer)
    }
}

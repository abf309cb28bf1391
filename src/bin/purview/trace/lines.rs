//! Text lines, from any usual encoding and line ending.

use std::io::{BufReader, Bytes, Read};
use std::iter::Peekable;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::fields::Delimiter;

/// Stops a file that is not a table from being read whole.
const LONGEST_LINE: usize = 1 << 16;

pub struct Line {
    /// Counting from 1.
    pub number: usize,
    pub text: String,
}

impl Line {
    /// A spreadsheet's error value, such as `#N/A`, is a broken cell and no comment.
    pub fn is_comment(&self) -> bool {
        const ERRORS: [&str; 6] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NAME?"];
        let text = self.text.trim_start().trim_start_matches('"');
        text.starts_with('#') && !ERRORS.iter().any(|error| text.starts_with(error))
    }
}

type Decoded<R> = BufReader<DecodeReaderBytes<R, Vec<u8>>>;

pub struct Lines<R: Read> {
    bytes: Peekable<Bytes<Decoded<R>>>,
    number: usize,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        Self { bytes: BufReader::new(decoded).bytes().peekable(), number: 0 }
    }

    pub fn next(&mut self) -> Result<Option<Line>, String> {
        if self.bytes.peek().is_none() {
            return Ok(None);
        }
        self.number += 1;
        let (number, mut bytes) = (self.number, Vec::with_capacity(64));
        while let Some(byte) = self.bytes.next() {
            match byte.map_err(|error| error.to_string())? {
                b'\n' => break,
                b'\r' => {
                    self.bytes.next_if(|next| matches!(next, Ok(b'\n')));
                    break;
                }
                0 => {
                    return Err(format!(
                        "line {number}: this is not text; save the table as CSV, in UTF-8"
                    ));
                }
                _ if bytes.len() == LONGEST_LINE => {
                    return Err(format!(
                        "line {number}: longer than the limit of {LONGEST_LINE} bytes"
                    ));
                }
                byte => bytes.push(byte),
            }
        }
        // What is not UTF-8 is read as Latin-1, which keeps different names different.
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| error.as_bytes().iter().copied().map(char::from).collect());
        // Joined files have a byte-order mark at each joint, and DOS files end with Ctrl-Z.
        Ok(Some(Line { number, text: text.trim_matches(['\u{feff}', '\u{1a}']).to_owned() }))
    }

    /// Appends further lines while a quoted cell is open.
    pub fn complete_quotes(&mut self, line: &mut Line, delimiter: Delimiter) -> Result<(), String> {
        let mut is_open = delimiter.leaves_quote_open(&line.text);
        while is_open {
            let Some(more) = self.next()?.filter(|_| line.text.len() < LONGEST_LINE) else {
                return Err(format!("line {}: a quote is opened and never closed", line.number));
            };
            line.text.push('\n');
            line.text.push_str(&more.text);
            is_open = !more.text.contains('"') || delimiter.leaves_quote_open(&line.text);
        }
        Ok(())
    }
}

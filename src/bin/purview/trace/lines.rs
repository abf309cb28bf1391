//! Numbered lines of a bounded length, with any line ending.

use std::io::{self, BufRead, BufReader, Read};

/// Stops a file that is not a table from being read whole.
pub const LONGEST_LINE: usize = 1 << 16;

#[derive(Clone)]
pub struct Line {
    /// Counting from 1.
    pub number: usize,
    pub bytes: Vec<u8>,
}

/// A spreadsheet's error value, such as `#N/A`, is a broken cell and no comment.
pub fn starts_comment(bytes: &[u8]) -> bool {
    const ERRORS: [&str; 6] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NAME?"];
    let bytes = bytes.trim_ascii_start();
    bytes.starts_with(b"#") && !ERRORS.iter().any(|error| bytes.starts_with(error.as_bytes()))
}

pub struct Lines<R> {
    input: BufReader<R>,
    number: usize,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::new(input), number: 0 }
    }

    fn read(&mut self) -> io::Result<Option<Line>> {
        if self.input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        self.number += 1;
        let number = self.number;
        let refusal = |cause| Err(io::Error::other(format!("line {number}: {cause}")));

        let mut bytes = Vec::new();
        let ending = self.read_to_ending(&mut bytes)?;
        if bytes.contains(&0) {
            return refusal(
                "this is not text; save the table as CSV, or give its --encoding".into(),
            );
        }
        if bytes.len() > LONGEST_LINE {
            return refusal(format!("longer than the limit of {LONGEST_LINE} bytes"));
        }
        if ending == Some(b'\r') && self.input.fill_buf()?.starts_with(b"\n") {
            self.input.consume(1);
        }
        remove_joints(&mut bytes);
        Ok(Some(Line { number, bytes }))
    }

    /// Returns the byte that ended the line, if one did before the limit or the end of the input.
    fn read_to_ending(&mut self, bytes: &mut Vec<u8>) -> io::Result<Option<u8>> {
        while bytes.len() <= LONGEST_LINE {
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() {
                break;
            }
            let len = buffer.iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count();
            let ending = buffer.get(len).copied();
            bytes.extend_from_slice(&buffer[..len]);
            self.input.consume(len);
            if ending.is_some() {
                self.input.consume(1);
                return Ok(ending);
            }
        }
        Ok(None)
    }
}

/// Files that were joined have a byte-order mark at each joint, and DOS files end with Ctrl-Z.
fn remove_joints(line: &mut Vec<u8>) {
    for mark in ["\u{1a}", "\u{feff}"].map(str::as_bytes) {
        while line.starts_with(mark) {
            line.drain(..mark.len());
        }
        while line.ends_with(mark) {
            line.truncate(line.len() - mark.len());
        }
    }
}

impl<R: Read> Iterator for Lines<R> {
    type Item = io::Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

//! Splits a line into cells.

use std::cell::RefCell;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delimiter {
    Tab,
    Semicolon,
    Pipe,
    Comma,
    /// Any run of spaces and tabs.
    Spaces,
}

impl Delimiter {
    /// A comma may also be a decimal mark, and a space padding, so they come last.
    pub const ALL: [Self; 5] = [Self::Tab, Self::Semicolon, Self::Pipe, Self::Comma, Self::Spaces];
    const BYTES: [u8; 5] = *b"\t;|, ";

    /// The cells, without their quotes or padding.
    pub fn split(self, line: &str) -> Vec<String> {
        self.scan(line).0
    }

    pub fn leaves_quote_open(self, line: &str) -> bool {
        line.contains('"') && !self.scan(line).1
    }

    /// Also says whether the line ended outside quotes.
    fn scan(self, line: &str) -> (Vec<String>, bool) {
        thread_local! {
            /// Building a reader costs far more than a line does.
            static READERS: RefCell<[Reader; 5]> = RefCell::new(Delimiter::BYTES.map(|byte| ReaderBuilder::new().delimiter(byte).build()));
        }
        let line =
            if self == Self::Spaces { line.replace('\t', " ") } else { line.to_owned() } + "\n";
        let (mut input, mut cell, mut cells) = (line.as_bytes(), vec![0; line.len()], Vec::new());
        READERS.with_borrow_mut(|readers| {
            let reader = &mut readers[self as usize];
            reader.reset();
            loop {
                // A quote counts only at the start of a cell, so skip the padding before one.
                input = &input[input.iter().take_while(|&&byte| byte == b' ').count()..];
                let (result, read, written) = reader.read_field(input, &mut cell);
                let ReadFieldResult::Field { record_end } = result else { return (cells, false) };
                if self != Self::Spaces || written > 0 || input.starts_with(b"\"") {
                    cells.push(String::from_utf8_lossy(&cell[..written]).trim().to_owned());
                }
                if record_end {
                    return (cells, true);
                }
                input = &input[read..];
            }
        })
    }
}

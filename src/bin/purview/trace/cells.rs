//! A column of text, which keeps each distinct cell once.

use std::collections::HashMap;

use encoding_rs::Encoding;

use super::text;

/// One distinct cell.
pub struct Value {
    pub text: String,
    pub encoding: &'static Encoding,
    /// Where it first stands.
    pub line: usize,
}

pub struct Cells {
    pub column: usize,
    /// In the order that they first appear.
    pub values: Vec<Value>,
    /// For each row, an index into `values`.
    pub by_row: Vec<u32>,
    indexes: HashMap<Box<[u8]>, u32>,
    text_size: usize,
}

impl Cells {
    pub fn new(column: usize) -> Self {
        Self {
            column,
            values: Vec::new(),
            by_row: Vec::new(),
            indexes: HashMap::new(),
            text_size: 0,
        }
    }

    /// Adds the cell of the next row, and returns its value if that is a new one.
    pub fn push(&mut self, bytes: &[u8], line: usize) -> Option<&Value> {
        if let Some(&index) = self.indexes.get(bytes) {
            self.by_row.push(index);
            return None;
        }
        // There are no more values than rows, and the rows are limited to what a `u32` counts.
        let index = self.values.len() as u32;
        let (text, encoding) = text::decode(bytes);
        self.text_size += bytes.len() + text.len();
        self.values.push(Value { text: text.trim().to_owned(), encoding, line });
        self.indexes.insert(bytes.into(), index);
        self.by_row.push(index);
        self.values.last()
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        const BYTES_PER_VALUE: usize = 128;
        size_of_val(&self.by_row[..]) + self.values.len() * BYTES_PER_VALUE + self.text_size
    }

    /// Sorts what the values mean, of which some may mean the same and some nothing. Returns the
    /// meanings, and each value's index among them.
    pub fn sort_by_meaning<M: Ord>(
        &self,
        mut meaning: impl FnMut(&Value) -> Option<M>,
    ) -> (Vec<M>, Vec<Option<u32>>) {
        let numbered = self.values.iter().enumerate();
        let mut pairs: Vec<_> =
            numbered.filter_map(|(index, value)| Some((meaning(value)?, index))).collect();
        pairs.sort_unstable();
        let mut meanings = Vec::new();
        let mut indexes = vec![None; self.values.len()];
        for (meaning, value) in pairs {
            if meanings.last() != Some(&meaning) {
                meanings.push(meaning);
            }
            indexes[value] = Some(meanings.len() as u32 - 1);
        }
        (meanings, indexes)
    }
}

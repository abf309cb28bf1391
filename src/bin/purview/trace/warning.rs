//! Tells of lines that were skipped or filled in.

/// Some lines of a file, which have one thing in common.
#[derive(Clone, Copy, Default)]
pub struct LineCount {
    count: usize,
    first: Option<usize>,
}

impl LineCount {
    pub fn add(&mut self, line: usize) {
        self.count += 1;
        self.first = Some(self.first.map_or(line, |first| first.min(line)));
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn first(&self) -> Option<usize> {
        self.first
    }

    /// `None` if there are no such lines.
    pub fn warning(&self, what: &str) -> Option<String> {
        let first = self.first?;
        Some(match self.count - 1 {
            0 => format!("line {first}: {what}"),
            others => format!("line {first} and {others} more: {what}"),
        })
    }
}

//! Spreads from the eye's tile through the clear tiles that touch a shaft, a word of a row at a time.

use std::ops::RangeInclusive;

use super::slope::Slope;
use super::{Tile, Tiles, WORD};
use crate::occlusion::shaft::Shaft;

/// Working memory that means nothing between two shafts.
#[derive(Default)]
pub(in crate::occlusion) struct FloodBuffers {
    slopes: Vec<Slope>,
    /// For each row that the shaft touches, once the flood has come to it.
    rows: Vec<Option<Row>>,
    /// The clear tiles of those rows that touch the shaft, and have not been reached.
    unreached: Vec<u64>,
    waiting: Vec<Front>,
}

/// Where one row's words are in `unreached`.
#[derive(Clone, Copy)]
struct Row {
    first_word: usize,
    len: usize,
    place: usize,
}

/// Tiles of one word that are next to some that have been reached.
struct Front {
    row: usize,
    word: usize,
    tiles: u64,
}

impl Tiles {
    /// Whether the flood comes to the body. `ends` are the tiles of the two centres.
    pub(super) fn floods_through(
        &self,
        shaft: &Shaft,
        ends: [Tile; 2],
        is_cover: bool,
        buffers: &mut FloodBuffers,
    ) -> bool {
        let [[eye_column, eye_row], [body_column, body_row]] = ends;
        let [columns, rows] = self.touched_by(&shaft.bounds());
        let (counted_as_clear, [goal_columns, goal_rows]) = if is_cover {
            (&[][..], self.touched_by(&shaft.body.bounds))
        } else {
            (&ends[..], [body_column..=body_column, body_row..=body_row])
        };

        let FloodBuffers { slopes, rows: found_rows, unreached, waiting } = buffers;
        slopes.clear();
        shaft.for_each_bevel(|bevel| slopes.push(Slope::new(bevel)));
        found_rows.clear();
        found_rows.resize(rows.end() - rows.start() + 1, None);
        unreached.clear();
        waiting.clear();
        waiting.push(Front {
            row: eye_row,
            word: eye_column / WORD,
            tiles: 1 << (eye_column % WORD),
        });

        while let Some(Front { row, word, tiles }) = waiting.pop() {
            // A step down from row 0 or word 0 wraps around, and so is outside too.
            let Some(found) = found_rows.get_mut(row.wrapping_sub(*rows.start())) else { continue };
            let Row { first_word, len, place } = *found.get_or_insert_with(|| {
                let mut in_shaft = columns.clone();
                for slope in &*slopes {
                    in_shaft = slope.narrow(in_shaft, self.lines[1].sides(row), &self.lines[0]);
                }
                self.list_clear(row, in_shaft, counted_as_clear, unreached)
            });
            let words = &mut unreached[place..place + len];
            let Some(clear) = words.get_mut(word.wrapping_sub(first_word)) else { continue };
            if tiles & *clear == 0 {
                continue;
            }
            let reached = runs_holding(tiles & *clear, *clear);
            *clear &= !reached;
            if goal_rows.contains(&row) && reached & bits_among(&goal_columns, word) != 0 {
                return true;
            }

            if reached & 1 != 0 {
                waiting.push(Front { row, word: word.wrapping_sub(1), tiles: 1 << (WORD - 1) });
            }
            if reached >> (WORD - 1) != 0 {
                waiting.push(Front { row, word: word + 1, tiles: 1 });
            }
            // The last to be pushed is the first to be tried.
            let [below, above] = [row.wrapping_sub(1), row + 1];
            let away_then_towards = if body_row > row { [below, above] } else { [above, below] };
            waiting.extend(away_then_towards.map(|row| Front { row, word, tiles: reached }));
        }
        false
    }

    /// Appends the words of a row, with the bits of those of `columns` that are clear.
    fn list_clear(
        &self,
        row: usize,
        columns: RangeInclusive<usize>,
        counted_as_clear: &[Tile],
        words: &mut Vec<u64>,
    ) -> Row {
        let place = words.len();
        let first_word = columns.start() / WORD;
        for word in first_word..=columns.end() / WORD {
            words.push(!self.strips[word][row] & bits_among(&columns, word));
        }
        for &[column, _] in counted_as_clear.iter().filter(|tile| tile[1] == row) {
            words[place + column / WORD - first_word] |= 1 << (column % WORD);
        }
        Row { first_word, len: words.len() - place, place }
    }
}

/// The runs of set bits in `all` that have any of the bits in `some`, which are among them.
#[inline]
fn runs_holding(some: u64, all: u64) -> u64 {
    // Adding a bit to a run carries through all of the run that is above it.
    let upwards = |some: u64, all: u64| (all.wrapping_add(some) ^ all) & all | some;
    upwards(some, all) | upwards(some.reverse_bits(), all.reverse_bits()).reverse_bits()
}

/// The bits of a row's word that stand for any of `columns`.
#[inline]
fn bits_among(columns: &RangeInclusive<usize>, word: usize) -> u64 {
    let from_column = |column: usize| {
        let skipped = column.saturating_sub(word * WORD);
        u64::MAX.unbounded_shl(skipped as u32)
    };
    from_column(*columns.start()) & !from_column(columns.end() + 1)
}

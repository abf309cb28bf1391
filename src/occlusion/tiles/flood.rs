//! Spreads from the eye's tile through the clear tiles that touch a shaft, a word of a row at a time.

use std::ops::RangeInclusive;

use super::{Tile, Tiles, WORD};
use crate::occlusion::shaft::{Bevel, Shaft};

/// Working memory that means nothing between two shafts.
#[derive(Default)]
pub(in crate::occlusion) struct FloodBuffers {
    bevels: Vec<Bevel>,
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

        let FloodBuffers { bevels, rows: found_rows, unreached, waiting } = buffers;
        bevels.clear();
        shaft.for_each_bevel(|bevel| bevels.push(bevel));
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
                let in_shaft = self.columns_within(bevels, row, columns.clone());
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
            words.push(!self.opaque[self.place(row, word)] & bits_among(&columns, word));
        }
        for &[column, _] in counted_as_clear.iter().filter(|tile| tile[1] == row) {
            words[place + column / WORD - first_word] |= 1 << (column % WORD);
        }
        Row { first_word, len: words.len() - place, place }
    }

    /// Those of `columns` whose tiles in this row are not wholly outside any bevel. The row must
    /// touch the shaft, so there is at least one.
    fn columns_within(
        &self,
        bevels: &[Bevel],
        row: usize,
        columns: RangeInclusive<usize>,
    ) -> RangeInclusive<usize> {
        let (mut first, mut last) = columns.into_inner();
        let [bottom, top] = self.lines[1].sides(row);
        for bevel in bevels {
            // These are which of the bevel's two coordinates go with x and with y.
            let x = usize::from(bevel.directions[0] % 3 != 0);
            let y = 1 - x;
            let faces_right = bevel.directions[x] == 0;
            let least_y = if bevel.directions[y] == 1 { bottom } else { -top };
            // A tile is outside if even its innermost corner is.
            let is_outside = |column: usize| {
                let [left, right] = self.lines[0].sides(column);
                let mut corner = [least_y; 2];
                corner[x] = if faces_right { left } else { -right };
                bevel.is_outside(corner)
            };

            let Bevel { eye_corner: from, body_corner: to, .. } = bevel;
            let crossing = from[x] + (least_y - from[y]) * (to[x] - from[x]) / (to[y] - from[y]);
            let guess = self.lines[0].guess(if faces_right { crossing } else { -crossing });
            let mut edge = guess.clamp(first, last);
            if faces_right {
                while edge < last && !is_outside(edge + 1) {
                    edge += 1;
                }
                while is_outside(edge) {
                    edge -= 1;
                }
                last = edge;
            } else {
                while edge > first && !is_outside(edge - 1) {
                    edge -= 1;
                }
                while is_outside(edge) {
                    edge += 1;
                }
                first = edge;
            }
        }
        first..=last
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

//! Notices a trace that reads without fault, and is still unlikely to be what its user meant.

use super::row::{Row, median};

/// Rows that are not on one clock are suspected if over this share of them follow an absence.
const MOST_RETURNS: f64 = 0.25;

/// `rows` are in order of time. `id_column` describes where the ids are from.
pub fn doubt(rows: &[Row], id_count: usize, id_column: &str) -> Option<String> {
    let mut latest = vec![None; id_count];
    let mut gaps = Vec::new();
    let mut returns = 0_usize;
    let mut tick_count = 0;
    for frame in rows.chunk_by(|a, b| a.time == b.time) {
        tick_count += 1;
        for row in frame {
            if let Some((tick, time)) = latest[row.id as usize].replace((tick_count, row.time)) {
                gaps.push(row.time - time);
                returns += usize::from(tick + 1 < tick_count);
            }
        }
    }

    let share = returns as f64 / gaps.len() as f64;
    match median(gaps) {
        None if tick_count > 1 => Some(format!(
            "no id lasts two ticks, so {id_column} may number the rows; choose another, as in --columns id=HEADING"
        )),
        Some(usual_gap) if share > MOST_RETURNS => {
            // Three digits, since a difference of times has rounding in its last ones.
            let period: f64 = format!("{usual_gap:.2e}").parse().unwrap_or(usual_gap);
            Some(format!(
                "{:.0}% of the time, an id is absent between one of its rows and the next, as when each is \
                 sampled on its own clock; --resample {period} puts them on one",
                100.0 * share
            ))
        }
        _ => None,
    }
}

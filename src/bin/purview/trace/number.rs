//! Numbers with a decimal point or a decimal comma, without guessing between `1,234` and 1234.

use super::records::Delimiter;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    fn chars(self) -> (char, char) {
        if self == Self::Point { ('.', ',') } else { (',', '.') }
    }
}

pub fn looks_numeric(text: &str) -> bool {
    to_finite(&text.replace(',', ".")).is_some()
}

/// Whether it could be a number in any style, a date or a time of day.
pub fn looks_like_value(text: &str) -> bool {
    let is_made_of_digits =
        text.chars().all(|letter| letter.is_ascii_digit() || ".,:/+- TZ".contains(letter));
    looks_numeric(text)
        || is_made_of_digits && text.contains(|letter: char| letter.is_ascii_digit())
}

/// Whether a cell says that it has no number, in the way of some tool.
pub fn is_missing(text: &str) -> bool {
    const MARKS: [&str; 8] = ["", "NA", "N/A", "#N/A", "NaN", "null", "None", "\\N"];
    MARKS.iter().any(|mark| text.eq_ignore_ascii_case(mark))
}

fn to_finite(text: &str) -> Option<f64> {
    let number = text.parse().or_else(|_| text.replace('\u{2212}', "-").parse::<f64>());
    number.ok().filter(|number| number.is_finite())
}

/// Whether `mark` splits the whole of `text` into thousands.
fn is_grouped(text: &str, mark: char) -> bool {
    let mut groups = text.trim_start_matches(['-', '+', '\u{2212}']).split(mark);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let leads = groups.next().is_some_and(|first| {
        (1..=3).contains(&first.len()) && !first.starts_with('0') && is_digits(first)
    });
    leads && text.contains(mark) && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// The first use of a mark in the file.
struct Sighting {
    mark: DecimalMark,
    place: String,
    text: String,
    /// Whether every use so far could also be a thousands separator.
    is_ambiguous: bool,
}

pub struct Numbers {
    given: Option<DecimalMark>,
    first: Option<Sighting>,
}

impl Numbers {
    pub fn new(given: Option<DecimalMark>) -> Self {
        Self { given, first: None }
    }

    pub fn parse(&mut self, text: &str, place: impl Fn() -> String) -> Result<f64, String> {
        let own = [DecimalMark::Comma, DecimalMark::Point]
            .into_iter()
            .find(|mark| text.contains(mark.chars().0));
        let (decimal, thousands) = self.given.or(own).unwrap_or(DecimalMark::Point).chars();
        let (whole, _) = text.split_once(decimal).unwrap_or((text, ""));
        let number = match text.contains(thousands) {
            false if decimal == '.' => to_finite(text),
            false => to_finite(&text.replace(decimal, ".")),
            true if self.given.is_some() && is_grouped(whole, thousands) => {
                to_finite(&text.replace(thousands, "").replace(decimal, "."))
            }
            true => None,
        };
        let number = number.ok_or_else(|| match text {
            "" => format!("{}: the cell is empty", place()),
            _ if self.given.is_none() && text.matches(['.', ',']).count() > 1 => {
                format!("{}: {text:?} is not a plain number; for thousands separators pass --decimal point or comma", place())
            }
            _ => format!("{}: {text:?} is not a finite number", place()),
        })?;

        if let Some(mark) = own.filter(|_| self.given.is_none()) {
            let first = self.first.get_or_insert_with(|| Sighting {
                mark,
                place: place(),
                text: text.into(),
                is_ambiguous: true,
            });
            first.is_ambiguous = first.is_ambiguous && is_grouped(text, decimal);
            if first.mark != mark {
                let Sighting { place: before, text: other, .. } = first;
                return Err(format!(
                    "{}: {text:?} and {other:?} at {before} use different marks; pass --decimal point or comma",
                    place()
                ));
            }
        }
        Ok(number)
    }

    /// Semicolons go with decimal commas, and other delimiters with points. The other mark needs
    /// one number that proves it.
    pub fn check_unambiguous(&self, delimiter: Delimiter) -> Result<(), String> {
        match &self.first {
            Some(Sighting { mark, place, text, is_ambiguous: true })
                if (*mark == DecimalMark::Comma) != (delimiter == Delimiter::Semicolon) =>
            {
                Err(format!(
                    "{place}: {text:?} may have a decimal mark or a thousands separator; pass --decimal point or comma"
                ))
            }
            _ => Ok(()),
        }
    }
}

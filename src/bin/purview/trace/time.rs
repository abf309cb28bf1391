//! Times, written as numbers, as times of day or as dates.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum DateOrder {
    /// 01/02/2020 is in February
    Dmy,
    /// 01/02/2020 is in January
    Mdy,
    /// 01/02/03 is in 2001
    Ymd,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Number,
    /// Its value is the seconds since midnight.
    TimeOfDay,
    /// Its value is the seconds since 1970. One with no offset is taken to be in UTC.
    Date,
}

impl Notation {
    /// Writes a time that no row has. A number gets at most so many `decimals`.
    pub fn write(self, time: f64, decimals: usize) -> String {
        let as_number = || {
            let rounded = format!("{time:.decimals$}").parse().unwrap_or(time);
            rounded.to_string()
        };
        let Ok(moment) = Timestamp::from_microsecond((time * 1e6).round() as i64) else {
            return as_number();
        };
        match self {
            Self::Number => as_number(),
            Self::TimeOfDay => Offset::UTC.to_datetime(moment).time().to_string(),
            Self::Date => moment.to_string(),
        }
    }
}

/// What one cell could mean. It has a value under at least one order.
pub struct Reading {
    notation: Notation,
    /// By `DateOrder`.
    values: [Option<f64>; 3],
}

impl Reading {
    pub fn number(value: f64) -> Self {
        // Adding zero makes -0 and 0 one time.
        Self::certain(Notation::Number, value + 0.0)
    }

    fn certain(notation: Notation, value: f64) -> Self {
        Self { notation, values: [Some(value); 3] }
    }

    pub fn of_date_or_time(text: &str) -> Option<Self> {
        let text = text.strip_suffix(" UTC").unwrap_or(text);
        if let Ok(moment) = text.parse::<Timestamp>() {
            return Some(Self::certain(Notation::Date, moment.as_duration().as_secs_f64()));
        }
        if let Ok(moment) = text.parse::<DateTime>() {
            return Some(Self::certain(Notation::Date, since_1970(moment)));
        }
        if let Some(time) = parse_time_of_day(text) {
            let since_midnight: SignedDuration = time.duration_since(Time::midnight());
            return Some(Self::certain(Notation::TimeOfDay, since_midnight.as_secs_f64()));
        }

        let (date, time) = text.split_once(' ').unwrap_or((text, "0:00"));
        let time = parse_time_of_day(time.trim())?;
        let date = date.trim_end_matches(',').replace(['.', '-'], "/");
        let formats = match date.split('/').position(|part| part.len() == 4) {
            Some(0) => ["%Y/%m/%d"; 3],
            // No date fits the third, since its year is last.
            Some(_) => ["%d/%m/%Y", "%m/%d/%Y", "%y/%m/%d"],
            None => ["%d/%m/%y", "%m/%d/%y", "%y/%m/%d"],
        };
        let values = formats.map(|format| {
            let date = Date::strptime(format, &date).ok()?;
            Some(since_1970(date.to_datetime(time)))
        });
        (values != [None; 3]).then_some(Self { notation: Notation::Date, values })
    }
}

fn parse_time_of_day(text: &str) -> Option<Time> {
    const FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
    let text = text.replace(',', ".");
    FORMATS.iter().find_map(|format| Time::strptime(format, &text).ok())
}

fn since_1970(moment: DateTime) -> f64 {
    moment.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs_f64()
}

/// The value of each reading, in the one notation and order that fits all. An error has the index
/// of the reading at fault.
pub fn settle(
    readings: &[Reading],
    given: Option<DateOrder>,
) -> Result<(Notation, Vec<f64>), (usize, &'static str)> {
    let notation = readings.first().map_or(Notation::Number, |first| first.notation);
    if let Some(odd) = readings.iter().position(|reading| reading.notation != notation) {
        return Err((odd, "is not written in the same way as the first row's time"));
    }
    let under = |order: DateOrder| -> Result<Vec<f64>, usize> {
        let values = readings.iter().map(|reading| reading.values[order as usize]);
        values.enumerate().map(|(index, value)| value.ok_or(index)).collect()
    };
    if let Some(order) = given {
        let values = under(order).map_err(|index| (index, "is no date in that --date-order"))?;
        return Ok((notation, values));
    }
    let outcomes = [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd].map(under);
    let mut possible = outcomes.iter().flatten();
    let Some(values) = possible.next() else {
        let last_fault = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).max();
        return Err((
            *last_fault.unwrap_or(&0),
            "has its day and month in another order than an earlier date",
        ));
    };
    match possible.find_map(|other| values.iter().zip(other).position(|(a, b)| a != b)) {
        Some(index) => {
            Err((index, "could be read in more than one order; pass --date-order dmy, mdy or ymd"))
        }
        None => Ok((notation, values.clone())),
    }
}

/// Whether it begins as `9:30` and `09:30` do, and so has no date before it.
pub fn is_time_of_day(cell: &[u8]) -> bool {
    cell.iter().take(3).any(|&byte| byte == b':')
}

/// Whether times of day, in order, have a gap that is better explained by a midnight.
pub fn seems_to_pass_midnight(times: &[(f64, String)]) -> bool {
    const HALF_A_DAY: f64 = 12.0 * 3600.0;
    times.windows(2).any(|pair| pair[1].0 - pair[0].0 > HALF_A_DAY)
}

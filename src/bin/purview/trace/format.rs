//! The flags that say how to read a trace.

use encoding_rs::Encoding;

use super::columns::Given;
use super::number::DecimalMark;
use super::time::DateOrder;
use super::{resample, text};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the file")]
pub struct Format {
    /// Maps headings, as in id=TRACK_ID,x=east, or lists every column, as in tick,id,_,x,y, where _ skips one
    /// [default: from the header]
    #[arg(long, value_name = "NAMES")]
    pub(super) columns: Option<Given>,
    /// The decimal mark; the other mark then separates thousands [default: from the file]
    #[arg(long, value_name = "MARK")]
    pub(super) decimal: Option<DecimalMark>,
    /// The order of day, month and year in a date [default: from the file]
    #[arg(long, value_name = "ORDER")]
    pub(super) date_order: Option<DateOrder>,
    /// Such as windows-1252 or shift_jis [default: from the file]
    #[arg(long, value_name = "NAME", value_parser = text::parse_encoding)]
    pub(super) encoding: Option<&'static Encoding>,
    /// Leave out and count the rows that have no time, id, x or y
    #[arg(long)]
    pub(super) skip_incomplete_rows: bool,
    /// Interpolate every id onto ticks this far apart, in the file's unit of time, or seconds for dates
    #[arg(long, value_name = "PERIOD", value_parser = resample::parse_period)]
    pub(super) resample: Option<f64>,
    /// Refuse a file with more rows
    #[arg(long, default_value_t = u32::MAX, value_name = "COUNT")]
    pub(super) max_rows: u32,
}

//! Dates, and rows that are not on one clock.

use super::*;

fn with_times(times: &[&str]) -> String {
    let rows = times.iter().map(|time| format!("{time};7;0;0\n"));
    format!("time;id;x;y\n{}", rows.collect::<String>())
}

fn tick_names(trace: &Trace) -> Vec<&str> {
    trace.ticks.iter().map(|tick| tick.name.as_str()).collect()
}

#[test]
fn dates_and_times_are_put_in_order_and_keep_their_text() {
    for (earlier, later, flags) in [
        ("2020-01-02 03:04:05+01", "2020-01-02 03:04:05+00", ""),
        ("2020-01-02T03:04:05.25Z", "2020-01-02 03:04:05.5 UTC", ""),
        ("2019-12-31", "2020-01-01 00:00:01", ""),
        ("2020/1/31 9:00", "2020/2/1 8:00", ""),
        ("9:59:59.9", "10:00:00", ""),
        ("31.01.2020 10:00", "01.02.2020 10:00", ""),
        ("1/31/20 11:00:00 AM", "1/31/20 1:00:00 PM", ""),
        ("02/01/2020", "01/02/2020", "--date-order dmy"),
        ("01/02/2020", "02/01/2020", "--date-order mdy"),
    ] {
        let trace = trace(with_times(&[later, earlier]), flags).unwrap();
        assert_eq!(tick_names(&trace), [earlier, later]);
    }
}

#[test]
fn a_doubtful_or_broken_date_gets_its_line() {
    for (times, flags, message) in [
        (
            ["01/01/2020", "01/02/2020"],
            "",
            "line 3, column 1 (time): \"01/02/2020\" may have the day or the month first; pass --date-order",
        ),
        (
            ["13/01/2020", "01/14/2020"],
            "",
            "line 3, column 1 (time): \"01/14/2020\" has its day and month in another order",
        ),
        (
            ["13/01/2020", "14/01/2020"],
            "--date-order mdy",
            "line 2, column 1 (time): \"13/01/2020\" is no date in that",
        ),
        (["2020-01-02", "5"], "", "line 3, column 1 (time): \"5\" is not written in the same way"),
        (
            ["2020-01-02", "2020-02-30"],
            "",
            "line 3, column 1 (time): \"2020-02-30\" is not a finite number, nor a time",
        ),
    ] {
        assert_refused(with_times(&times), flags, message);
    }
}

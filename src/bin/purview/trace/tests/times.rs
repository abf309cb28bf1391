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
        ("31.01.2020 08:00:01,5", "31.01.2020 08:00:02", ""),
        ("20-01-31", "20-02-01", "--date-order ymd"),
        ("12/31/99", "1/1/00", ""),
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
        (["20-01-31", "20-02-01"], "", "\"20-01-31\" could be read in more than one order"),
        (
            ["01/01/2020", "01/02/2020"],
            "",
            "line 3, column 1 (time): \"01/02/2020\" could be read in more than one order; pass --date-order",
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

#[test]
fn a_time_of_day_takes_its_date_or_warns_of_midnight() {
    let rows =
        "id,x,y\n2020-01-02,00:00:01,b,0,0\n2020-01-01,23:59:59,a,0,0\n2020-01-02,23:59:59,c,0,0";
    let dated = trace(format!("date,time,{rows}"), "").unwrap();
    assert_eq!((ids(&dated).as_str(), tick_names(&dated)[0]), ("a / b / c", "2020-01-01 23:59:59"));
    assert_warns(
        &trace(with_times(&["23:59:59", "00:00:01"]), "").unwrap(),
        &["seem to pass midnight"],
    );
}

const OWN_CLOCKS: &str =
    "id,time,x,y\n1,0.0,0,0\n2,0.1,0,0\n1,0.5,5,0\n2,0.6,0,10\n1,1.0,10,0\n2,1.1,0,20";

#[test]
fn rows_on_their_own_clocks_get_a_warning_with_a_period() {
    assert_warns(&trace(OWN_CLOCKS, "").unwrap(), &["own clock; --resample 0.5 puts"]);
}

#[test]
fn resampling_interpolates_every_id_onto_one_clock() {
    let expected = [
        "1@[0.0, 0.0, 0.0] 2@[0.0, 0.0, 0.0]",
        "1@[5.0, 0.0, 0.0] 2@[0.0, 8.0, 0.0]",
        "1@[10.0, 0.0, 0.0] 2@[0.0, 18.0, 0.0]",
    ];
    assert_eq!(read(OWN_CLOCKS, "--resample 0.5").unwrap(), expected.join(" / "));
    let finer = trace(OWN_CLOCKS, "--resample 0.1").unwrap();
    assert_eq!(tick_names(&finer)[..4], ["0", "0.1", "0.2", "0.3"]);
    assert_warns(&finer, &[]);

    let dates =
        trace(with_times(&["2020-01-02 03:04:05", "2020-01-02 03:04:06"]), "--resample 0.5");
    assert_eq!(tick_names(&dates.unwrap())[1], "2020-01-02T03:04:05.5Z");
    assert_refused(OWN_CLOCKS, "--resample 1e-300", "try a longer period");
    assert_refused(OWN_CLOCKS, "--resample 0", "a number above 0");
}

#[test]
fn resampling_keeps_an_absence_and_a_short_stay() {
    let mut text = String::from("id,time,x,y\nshort,4.3,0,0\n");
    text.extend((0..10).map(|time| format!("all,{time},0,0\n")));
    text.extend([0, 1, 8, 9].map(|time| format!("away,{time},0,0\n")));
    assert_eq!(
        ids(&trace(text, "--resample 1").unwrap()),
        "all away / all away / all / all / all short / all / all / all / all away / all away"
    );
}

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::watchdog::Watchdog;
use crate::{assert_refused, printed, purview, signal, start};

const SAMPLE: &str = "replay examples/plaza.csv --view-distance 30";
/// The cart wobbles across the edge of Ann's range, and Ann is away for the fifth tick.
const TRACE: &str = "time,id,x,y,kind
10,ann,0,0,Player\n10,7,9,0,cart\n20,ann,0,0,Player\n20,7,11,0,cart\n30,ann,0,0,Player\n30,7,9,0,cart
40,ann,0,0,Player\n50,7,9,0,cart\n60,ann,0,0,Player";

fn trace_file(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn replay(flags: &str) -> String {
    let file = trace_file(TRACE);
    printed(
        purview(&format!("replay --view-distance 10 --player-kind player {flags}"))
            .arg(file.path())
            .output()
            .unwrap(),
    )
}

#[test]
fn deltas_have_the_files_own_ids_and_ticks_from_one() {
    let _watchdog = Watchdog::start();
    let expected = r#"{"tick": 1, "player": "ann", "entered": ["ann", 7], "exited": []}
{"tick": 2, "player": "ann", "entered": [], "exited": [7]}
{"tick": 3, "player": "ann", "entered": [7], "exited": []}
{"tick": 4, "player": "ann", "entered": [], "exited": [7]}
{"tick": 6, "player": "ann", "entered": ["ann"], "exited": []}
"#;
    assert_eq!(replay("--deltas - --json"), expected);
}

#[test]
fn the_report_counts_flicker_and_hysteresis_removes_it() {
    let _watchdog = Watchdog::start();
    let report = |flags| serde_json::from_str::<Value>(&replay(flags)).unwrap();
    let plain = report("--json");
    let figures = [
        "ticks",
        "entities",
        "players",
        "visible_mean",
        "enters",
        "exits",
        "flicker",
        "traffic_saved",
    ];
    assert_eq!(
        figures.map(|name| plain[name].as_f64().unwrap()),
        [6.0, 2.0, 1.0, 1.4, 4.0, 2.0, 1.0, 0.125]
    );
    assert_eq!(report("--json --hysteresis 2")["flicker"], 0);
    assert!(replay("").contains("1 re-entries within 5 ticks (25.0% of enters)"));
}

#[test]
fn the_number_of_writers_changes_nothing() {
    let _watchdog = Watchdog::start();
    let [one, eight] = [1, 8].map(|threads| {
        printed(
            purview(&format!("{SAMPLE} --cap 5 --deltas - --threads {threads}")).output().unwrap(),
        )
    });
    assert!(one == eight && one.lines().count() > 500);
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let _watchdog = Watchdog::start();
    let mut child = purview(&format!("{SAMPLE} --deltas -"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("panic"));
}

#[test]
fn bad_input_is_refused_with_its_cause_and_no_file_is_harmed() {
    let _watchdog = Watchdog::start();
    assert_refused(&mut purview("replay missing.csv"), "missing.csv: ");
    assert_refused(&mut purview(&format!("{SAMPLE} --hysteresis -1")), "hysteresis is -1.0");
    assert_refused(
        &mut purview(&format!("{SAMPLE} --player-kind dragon")),
        "\"dragon\"; the file has kinds such as [\"npc\", \"player\"]",
    );
    let (good, broken) = (trace_file(TRACE), trace_file("t,id,x,y\n1,1,one,0"));
    assert_refused(
        purview("replay --deltas").arg(good.path()).arg(broken.path()),
        "line 2, column 3 (x)",
    );
    assert_refused(
        purview("replay --deltas").arg(good.path()).arg(good.path()),
        "would overwrite the trace",
    );
    assert_eq!(std::fs::read_to_string(good).unwrap(), TRACE);
}

#[test]
fn ids_in_deltas_can_be_strings() {
    let _watchdog = Watchdog::start();
    let file = trace_file("t,id,x,y\n1,9007199254740993,0,0\n1,\"a\"\"b\",5,0");
    let output =
        purview("replay --cap 1 --deltas - --string-ids").arg(file.path()).output().unwrap();
    let expected = r#"{"tick": 1, "player": "9007199254740993", "entered": ["9007199254740993"], "exited": []}
{"tick": 1, "player": "a\"b", "entered": ["a\"b"], "exited": []}
"#;
    assert_eq!(printed(output), expected);
}

#[test]
fn the_report_names_its_columns_and_warnings_never_spoil_json() {
    let _watchdog = Watchdog::start();
    let file = trace_file("ID,TRACK_ID,FRAME,X,Y,Z\n1,7,0,0,0,\n2,7,1,0,0,0");
    let run = |flags| purview(&format!("replay {flags}")).arg(file.path()).output().unwrap();
    let warnings = [
        "line 2: there is no z, so it is taken as 0",
        "the id is column 2 (TRACK_ID); column 1 (ID) is not, since none of its ids lasts two ticks; \
         to use it, pass --columns id=ID",
    ];

    let text = run("");
    let lines = warnings.map(|warning| format!("purview: warning: {warning}\n"));
    assert_eq!(String::from_utf8_lossy(&text.stderr), lines.concat());
    assert!(printed(text).ends_with("tick=FRAME, id=TRACK_ID, x=X, y=Y, z=Z\n"));
    for json in [run("--json").stdout, run("--json --deltas -").stderr] {
        let report: Value = serde_json::from_slice(&json).unwrap();
        assert_eq!(report["columns"]["id"], json!({"number": 2, "heading": "TRACK_ID"}));
        assert_eq!((&report["warnings"], &report["entities"]), (&json!(warnings), &json!(1)));
    }
}

#[test]
fn a_type_column_picks_the_players() {
    let _watchdog = Watchdog::start();
    let file = trace_file("t,vehicle_id,agent_type,x,y\n1,1,car,0,0\n1,2,bicycle,0,0");
    let output = purview("replay --json --player-kind car").arg(file.path()).output().unwrap();
    assert_eq!(serde_json::from_str::<Value>(&printed(output)).unwrap()["players"], 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_trace_too_large_for_memory_is_an_error_and_no_abort() {
    let _watchdog = Watchdog::start();
    // The first runs out while it is read. The others would when played, by players and by views.
    for (count, row) in [(20_000_000, "&,&,0,0"), (200_000, "1,&,&000,0"), (40_000, "1,&,0.&,0")] {
        let rows = format!("seq {count} | sed 's/.*/{row}/'");
        let binary = env!("CARGO_BIN_EXE_purview");
        let script = format!("ulimit -v 500000; (echo t,id,x,y; {rows}) | '{binary}' replay -");
        assert_refused(
            Command::new("sh").args(["-c", &script]),
            "the trace is too large for memory",
        );
    }
}

#[cfg(unix)]
#[test]
fn the_report_comes_while_the_inspector_waits() {
    let _watchdog = Watchdog::start();
    let mut child = start(&mut purview(&format!("{SAMPLE} --inspect --json")));
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    signal(&child, "INT");
    assert!(child.wait().unwrap().success());

    let plain = printed(purview(&format!("{SAMPLE} --json")).output().unwrap());
    let [shown, plain] = [line, plain].map(|json| serde_json::from_str::<Value>(&json).unwrap());
    assert_eq!((&shown["ticks"], &shown["enters"]), (&plain["ticks"], &plain["enters"]));
}

//! Which column gets which role.

use super::*;

fn heading(trace: &Trace, role: Role) -> Option<&str> {
    trace.columns.iter().find(|used| used.role == role).map(|used| used.heading.as_str())
}

/// Two things over two ticks, with these two columns of four cells each.
fn with_columns(first: &str, second: &str) -> String {
    let rest = ["t,x,y", "1,0,0", "1,5,0", "2,1,0", "2,6,0"];
    let rows = first.split(',').zip(second.split(',')).zip(rest);
    rows.map(|((first, second), rest)| format!("{first},{second},{rest}\n")).collect()
}

#[test]
fn the_id_is_the_column_that_is_unique_in_a_time_and_lasts() {
    for (other, right, warnings) in [
        ("ID,1,2,3,4", "TRACK_ID,7,8,7,8", &["(ID) is not, since none of its ids lasts"][..]),
        ("id,5,5,5,5", "player_id,7,8,7,8", &["(id) is not, since line 3 puts one of its ids"]),
        ("name,,,,", "player,7,8,7,8", &[]),
        ("name,ann,,ann,", "player,7,8,7,8", &["(name) is not, since half or more"]),
        ("name,ann,bob,ann,", "player,7,8,7,8", &[]),
        ("lane_id,1,1,1,1", "vehicle_id,7,8,7.0,08", &[]),
        ("name,ann,bob,ann,bob", "id,7,8,7,8", &[]),
        ("session_id,1.2E+17,1.2E+17,1.2E+17,1.2E+17", "id,7,8,7,8", &[]),
    ] {
        for text in [with_columns(other, right), with_columns(right, other)] {
            let trace = trace(&text, "").unwrap();
            assert_eq!(ids(&trace), "7 8 / 7 8", "{text}");
            assert_eq!(heading(&trace, Role::Id), right.split(',').next());
            assert_warns(&trace, warnings);
        }
    }
}

#[test]
fn two_columns_that_fit_and_disagree_get_a_warning_or_a_question() {
    let ranked = trace(with_columns("id,0,1,1,0", "track_id,7,8,7,8"), "").unwrap();
    assert_eq!(ids(&ranked), "0 1 / 0 1");
    assert_warns(&ranked, &["pass --columns id=track_id"]);

    let level = with_columns("seat_id,0,1,1,0", "car_id,7,8,7,8");
    assert_refused(&level, "", "column 1 (seat_id) and column 2 (car_id) could both be id");
    assert_eq!(ids(&trace(&level, "--columns id=car_id").unwrap()), "7 8 / 7 8");
}

#[test]
fn ids_that_never_last_get_a_warning() {
    let numbered = trace(with_columns("id,1,2,3,4", "track_id,7,7,7,7"), "").unwrap();
    assert_eq!(ids(&numbered), "1 2 / 3 4");
    assert_warns(&numbered, &["(track_id) is not, since line 3", "no id lasts two ticks"]);
    assert_warns(&trace("t,id,x,y\n1,1,0,0\n1,2,0,0", "").unwrap(), &[]);
}

#[test]
fn a_type_is_the_kind_if_each_id_keeps_to_one() {
    let kinds = |column| trace(with_columns("id,7,8,7,8", column), "").unwrap().kinds;
    assert_eq!(kinds("agent_type,car,bus,car,bus"), ["bus", "car"]);
    assert_eq!(kinds("event_type,go,go,stop,go"), [""]);
    assert_eq!(kinds("type,go,go,stop,go"), ["go", "stop"]);
}

#[test]
fn unknown_headings_are_listed_and_can_be_mapped() {
    let rows = "1,7,1.5,-2\n1,10,3,4.25\n2,7,2.5,0\n";
    let mapping = "--columns tick=When,id=who,x=EAST,y=north";
    for header in ["When,Who,East (m),North (m)", "# When,Who,East (m),North (m)"] {
        let text = format!("A title\n{header}\n{rows}");
        assert_refused(
            &text,
            "",
            r#"line 2: no column is named tick or id or x or y; the headings are ["When", "Who", "East (m)", "North (m)"]"#,
        );
        assert_refused(
            &text,
            "--columns id=Who",
            "as in --columns id=Who,tick=HEADING,x=HEADING,y=HEADING",
        );
        assert_refused(&text, "--columns id=Whom", "no column is headed \"Whom\"");
        assert_eq!(read(&text, mapping).as_deref(), Ok(EXPECTED));
    }
    assert_refused("When,Who,East,North\n2020-01-02,ann,1,2\n", "", "the headings are");
    assert_refused(PLAIN, "--columns id=a,x", "\"x\" is not of the form id=HEADING");
    assert_refused(PLAIN, "--columns id=a,id=b", "id is given twice");
}

#[test]
fn a_mapping_can_swap_axes_or_drop_one() {
    let indexed = "t,id,pos[0],pos[1]\n1,7,1,2";
    assert_eq!(read(indexed, "--columns x=pos[1],y=pos[0]").unwrap(), "7@[2.0, 1.0, 0.0]");
    assert_refused("t,id,e/m,n/km\n1,7,1,2", "--columns x=e,y=n", "different units");
    let text = "t,id,x,y,z\n1,7,1,2,3";
    assert_eq!(read(text, "--columns y=z,z=y").unwrap(), "7@[1.0, 3.0, 2.0]");
    assert_eq!(read(text, "--columns y=z").unwrap(), "7@[1.0, 3.0, 0.0]");
    assert_eq!(read(text, "--columns z=_").unwrap(), "7@[1.0, 2.0, 0.0]");
}

#[test]
fn one_bad_row_or_a_sparse_column_does_not_displace_the_id() {
    let rows = |id: fn(u32) -> u32, other: fn(u32) -> &'static str| {
        let rows = (0..40).map(|time| format!("{time},{},{},0,0\n", id(time), other(time)));
        format!("t,id,owner_id,x,y\n{}", rows.collect::<String>())
    };
    let glitch = rows(|_| 7, |_| "ann") + "5,7,bob,1,1";
    assert_refused(glitch, "", "line 42, column 2 (id): id 7 already has a different row");
    let shots = trace(rows(|time| time, |time| if time < 3 { "ann" } else { "" }), "").unwrap();
    assert_eq!(shots.names.len(), 40);
    assert_warns(&shots, &["(owner_id) is not, since half or more", "no id lasts"]);
}

#[test]
fn a_fault_in_the_chosen_column_says_why_that_is_the_id() {
    let text = with_columns("id,1,2,3,4", "track_id,7,8,7,");
    assert_refused(&text, "", "line 5, column 2 (track_id): the cell is empty");
    assert_refused(&text, "", "(id) is not, since none of its ids lasts two ticks; to use it");
}

//! No row is left out or filled in without a word.

use super::*;

#[test]
fn a_quoted_hash_begins_a_row_and_a_bare_one_gets_a_warning() {
    let trace =
        trace("id,t,x,y\n\"#7\",1,0,0\n#8,1,0,0\n# a note\nash,1,1,0\n#9,1,0,0", "").unwrap();
    assert_eq!(ids(&trace), "#7 ash");
    assert_warns(&trace, &["line 3 and 1 more: skipped as a comment"]);
    let first = super::trace("id,t,x,y\n#7,1,0,0\n8,1,0,0\n\"# fps\",25", "").unwrap();
    assert_warns(&first, &["line 2 and 1 more: skipped as a comment"]);
    assert_refused("id,t,x,y\n\"#7\",1,abc,0", "", "line 2, column 3 (x)");
}

#[test]
fn incomplete_rows_are_refused_with_the_flag_that_counts_them() {
    for row in ["1,,0,0", ",8,0,0", "1,8,,0", "1,8,0,NaN", "1,8,NA,NA"] {
        let text = format!("t,id,x,y\n1,7,0,0\n{row}\n2,7,0,0");
        assert_refused(&text, "", "--skip-incomplete-rows");
        let trace = trace(&text, "--skip-incomplete-rows").unwrap();
        assert_eq!(ids(&trace), "7 / 7");
        assert_warns(&trace, &["line 3: skipped, for want of"]);
    }
    assert_refused("t,id,x,y\n1,,0,0", "--skip-incomplete-rows", "there are no rows with all of");
    assert_refused("t,id,x,y\n1,7,abc,0", "--skip-incomplete-rows", "not a finite number");
}

#[test]
fn a_missing_height_is_zero_with_a_warning() {
    let text = "t,id,x,y,z\n1,7,1,2,3\n1,8,1,2,\n1,9,1,2";
    assert_eq!(read(text, "").unwrap(), "7@[1.0, 2.0, 3.0] 8@[1.0, 2.0, 0.0] 9@[1.0, 2.0, 0.0]");
    assert_warns(&trace(text, "").unwrap(), &["line 3 and 1 more: there is no z"]);
    assert_refused(text.replace(',', " "), "", "line 3, column 5 (z): the row ends");
}

#[test]
fn repeats_and_lines_above_the_rows_are_counted() {
    let trace = trace("1,seven,broken\n\n1,7,0,0\r\n\r\n1,7,0,0\r2,7,0,0", "--columns tick,id,x,y")
        .unwrap();
    assert_warns(&trace, &["line 1: skipped, as a title", "line 5: skipped, as it repeats"]);
}

#[test]
fn a_mark_for_no_id_is_a_name_until_the_flag_skips_it() {
    let once = "ID,TRACK_ID,t,x,y\n1,7,1,0,0\n2,7,2,0,0\n3,None,1,0,0\n5,7,3,0,0\n";
    assert_warns(
        &trace(once, "").unwrap(),
        &["(ID) is not", "the id \"None\" is taken for a name"],
    );
    let twice = format!("{once}4,None,1,5,5");
    assert_refused(&twice, "", "on line 4; --skip-incomplete-rows");
    assert_eq!(ids(&trace(&twice, "--skip-incomplete-rows").unwrap()), "7 / 7 / 7");
}

#[test]
fn a_row_with_few_plain_numbers_is_still_a_row() {
    let grouped = "id,t,x,y\n\"#7\",10:00:00,\"1,234.5\",\"2,000.5\"";
    assert_eq!(read(grouped, "--decimal point").unwrap(), "#7@[1234.5, 2000.5, 0.0]");
    let bare = trace("id,t,x,y\n7,10:00:00,0,0\n\"#7\",10:00:00,,", "").unwrap();
    assert_warns(&bare, &["line 3: skipped as a comment"]);
    assert_refused("id,t,x,y,kind\nplayer,10:00:00,,,vehicle", "", "line 2, column 3 (x)");

    let headless = "cab,2008-02-02 15:36:08,116.5,39.9,\ncab,2008-02-02 15:37:08,116.5,39.9,on";
    assert_eq!(ids(&trace(headless, "--columns id,tick,x,y,_").unwrap()), "cab / cab");
    assert_refused(headless, "--columns id,tick,x,y", "add _");
}

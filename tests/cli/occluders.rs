use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::watchdog::Watchdog;
use crate::{assert_refused, printed, purview};

/// Two players stand on either side of x = 5, and the second then steps out to y = 20.
const TRACE: &str = "tick,id,x,y\n1,1,0.5,0.5\n1,2,9.5,0.5\n2,1,0.5,0.5\n2,2,9.5,20\n";
/// One face with four corners, across the x axis.
const OBJ: &str =
    "mtllib missing.mtl\no wall\nv 5 -4 -4\nv 5 4 -4\nv 5 4 4\nv 5 -4 4\nusemtl stone\nf 1 2 3 4\n";
/// The same wall as one concave face, with a doorway on the x axis, and with all that is of no use.
const DOORWAY: &str =
    "v 5 -4 -4 1 0 0\nv 5 -2 -4 # hinge\nv 5 -2 2\nv 5 2 2\nv 5 2 -4\nv 5 4 -4\nv 5 4 4
v 5 -4 4\nvt 0\nvn -1.#IND00 0 0\nusemtl\nf 1/1/1 2/1/1 3 4 5 6 7 -1 # wall\n";
const MAP: &str = "type octile\nheight 2\nwidth 10\nmap\n.....@....\n.....T....\n";

fn replay(folder: &TempDir, level: impl AsRef<[u8]>, flags: &str) -> Command {
    std::fs::write(folder.path().join("trace.csv"), TRACE).unwrap();
    std::fs::write(folder.path().join("level"), level).unwrap();
    let mut command = purview(&format!("replay trace.csv --occluders level {flags}"));
    command.current_dir(folder);
    command
}

#[test]
fn the_report_says_how_much_sight_saved() {
    let _watchdog = Watchdog::start();
    let folder = TempDir::new().unwrap();
    let from_windows = format!("\u{feff}{}", MAP.replace('\n', "\r\n"));
    // Without occluders there are eight entries, and a wall takes two from the first tick.
    let cases = [
        (OBJ, "", 0.25),
        (OBJ, "--eye-offset 0,0,9", 0.0),
        (OBJ, "--body-offset 0,0,-9", 0.0),
        (OBJ, "--eye-reach 0,0,9", 0.0),
        (OBJ, "--body-half-size 0,0,9", 0.0),
        (DOORWAY, "--eye-offset 0,0,0 --body-offset 0,0,0", 0.0),
        (DOORWAY, "--eye-offset 0,0,3 --body-offset 0,0,3", 0.25),
        (MAP, "", 0.25),
        (&from_windows, "", 0.25),
        (MAP, "--tile-origin -20,0", 0.0),
        (MAP, "--tile-size 3", 0.0),
        (MAP, "--tiles-in-xz --tile-origin 0,-0.5", 0.5),
    ];
    for (level, flags, saved) in cases {
        let report = printed(replay(&folder, level, flags).arg("--json").output().unwrap());
        let report: Value = serde_json::from_str(&report).unwrap();
        assert_eq!(report["sight_saved"], saved, "{flags}: {level}");
        assert_eq!(report["warnings"].to_string().contains("--eye-offset"), level == OBJ);
    }
    let text = printed(replay(&folder, MAP, "").output().unwrap());
    assert!(text.contains("sight saved         25.0% against the same settings"), "{text}");
}

#[test]
fn a_level_that_cannot_be_read_gets_a_clear_message() {
    let _watchdog = Watchdog::start();
    let folder = TempDir::new().unwrap();
    let cases = [
        (String::new(), "", "level: it is neither an OBJ with faces nor a tile map"),
        (OBJ.replace("5 4 4", "5 four 4"), "", "level: line 5: position parse error"),
        (OBJ.replace("5 4 4", "5 nan 4"), "", "a vertex is at [5.0, NaN, 4.0]"),
        (OBJ.replace("3 4\n", "3 5\n"), "", "a face names a vertex that the file does not have"),
        (OBJ.replace("f 1", "f 0"), "", "level: "),
        (OBJ.into(), "--tile-size 2", "it is not a tile map"),
        (OBJ.into(), "--eye-reach -1,0,0", "the sight's reach is [-1.0, 0.0, 0.0], but must be"),
        (OBJ.into(), "--body-offset 1,2", "it must be 3 numbers"),
        (OBJ.into(), "--deltas level", "would overwrite the level"),
        (MAP.replace("height 2", "height 3"), "", "it has 2 rows, but its height is 3"),
        (MAP.replace("height 2\n", ""), "", "must give its height and its width"),
        (MAP.replace("width 10", "width ten"), "", "line 3: it must end with a whole number"),
        (MAP.replace("T.", "T"), "", "line 6 has 9 tiles, but the width is 10"),
        (MAP.replace('T', "#"), "", "line 6: '#' is not a tile"),
        (MAP.into(), "--tile-size 0", "tile_size is 0.0, but must be more than 0"),
    ];
    for (level, flags, words) in cases {
        assert_refused(&mut replay(&folder, level, flags), words);
    }
    assert_refused(&mut purview("replay examples/plaza.csv --eye-offset 0,0,1"), "--occluders");
}

use clap::Parser;

use super::*;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    format: Format,
}

fn format(flags: &str) -> Result<Format, String> {
    let arguments = ["replay"].into_iter().chain(flags.split_whitespace());
    Flags::try_parse_from(arguments).map(|flags| flags.format).map_err(|error| error.to_string())
}

fn trace(text: impl AsRef<[u8]>, flags: &str) -> Result<Trace, String> {
    Trace::read(text.as_ref(), &format(flags)?)
}

/// Each tick's rows, each as `show` writes it.
fn describe(trace: &Trace, show: impl Fn(&Row) -> String) -> String {
    let frames = trace.frames().map(|frame| frame.iter().map(&show).collect::<Vec<_>>().join(" "));
    frames.collect::<Vec<_>>().join(" / ")
}

fn ids(trace: &Trace) -> String {
    describe(trace, |row| trace.names[row.id as usize].to_string())
}

fn read(text: impl AsRef<[u8]>, flags: &str) -> Result<String, String> {
    let trace = trace(text, flags)?;
    Ok(describe(&trace, |row| format!("{}@{:?}", trace.names[row.id as usize], row.position)))
}

#[track_caller]
fn assert_refused(text: impl AsRef<[u8]>, flags: &str, words: &str) {
    let error = read(text, flags).unwrap_err();
    assert!(error.contains(words), "{error}");
}

/// There are exactly so many warnings, and each has its words.
#[track_caller]
fn assert_warns(trace: &Trace, words: &[&str]) {
    let warnings = &trace.warnings;
    assert_eq!(warnings.len(), words.len(), "{warnings:#?}");
    for (warning, words) in warnings.iter().zip(words) {
        assert!(warning.contains(words), "{warning}");
    }
}

mod choice;
mod limits;
mod skipping;
mod times;

const EXPECTED: &str = "7@[1.5, -2.0, 0.0] 10@[3.0, 4.25, 0.0] / 7@[2.5, 0.0, 0.0]";
const PLAIN: &str = "tick,id,x,y\n1,7,1.5,-2\n1,10,3,4.25\n2,7,2.5,0\n";
const WITH_HEADER: [&str; 17] = [
    PLAIN,
    "\u{feff}tick,id,x,y\r\n1,7,1.5,-2\r\n\r\n1,10,3,4.25\r\n,,,\r\n2,7,2.5,0",
    "tick,id,x,y\r1,7,1.5,-2\r1,10,3,4.25\r2,7,2.5,0\r\u{1a}",
    "sep=;\nTime (s);ID;X [m];Y [m]\n0,1;7;1,5;-2\n0,1;10,0;3;4,25\n0,2;7;2,5;0\n",
    "Positions, x and y, by time\nSaved 2026 01 31\n\nY\tpos_x\tEntity ID\tFrame\n0\t2.5\t7.0\t20\n4.25\t3\t10\t3\n\u{2212}2\t1.5\t07\t3.0\n",
    "# x and y are in cm\n# id frame x/cm y/cm\n  7  1   1.5 -2\n7\t2 2.5 0 \n# half-time\n10 1 3 4.25\n",
    "id time x [m] y [m]\n7 1 1,5 -2\n10 1 3 4,25\n7 2 2,5 0\n",
    "\"tick\", \"id\", \"x\", \"y\", \"note\"\n1, \"7\", \"1,5\", -2, \"a, \"\"b\"\"\nc\"\n1, 10, 3, \"4,25\", 5\" nail\n2, 7, \"2,5\", 0\n",
    ",time,frame,name,id,x_m,y_m,\n0,9,1,a,7,1.5,-2,\n1,8,1,a,10,3,4.25,\n2,7,2,a,7,2.5,0,\n",
    "tick,id,x,y\ns,,m,m\n1,7,1.5,-2\n1,7,1.5,-2\n\u{feff}tick,id,x,y\n1,10,3,4.25\n2,7,2.5,0\n",
    "tick|id|x|y\n----|--|-|-\n-0|7|15e-1|-2\n0|1.000000e+01|+3|4.25\n2|7|2.5|0\n",
    "tick;id;x;y\n1;7;1.5;-2\n1;10;3;4.25\n2;7;2.5;0\n",
    "tick,id,\"x\r\n[m]\",\"y\n\n[m]\"\n1,7,1.5,-2\n1,10,3,4.25\n2,7,2.5,0\n",
    "ID,TRACK_ID,POSITION_X,POSITION_Y,FRAME,AREA\nSpot ID,Track ID,X,Y,Frame,Area\n,,(um),(um),,(um^2)\n1,7,1.5,-2,0,1\n2,10,3,4.25,0,1\n3,7,2.5,0,1,1\n",
    "\"An unclosed title\ntick,id,x,y\n1,7,1.5,-2\n# a,\"comment\n\"# quoted, by a spreadsheet\",,,\n1,10,3,4.25\n2,7,2.5,0\n",
    "\"a b\" tick id x y\n\"\"  1 7 1.5 -2\n\"c  \"\" d\"\t1 10 3 4.25 \n5\"  2  7  2.5 0\n",
    "timestamp,vehicleId,x,y\n2020-01-02 03:04:05+00,7,1.5,-2\n2020-01-02T04:04:05+01:00,10,3,4.25\n2020-01-02T03:04:05.5Z,7,2.5,0\n",
];

#[test]
fn every_usual_way_of_saving_reads_the_same() {
    for text in WITH_HEADER {
        assert_eq!(read(text, "").as_deref(), Ok(EXPECTED), "{text}");
    }
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(PLAIN.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(&utf16, "").as_deref(), Ok(EXPECTED));
}

#[test]
fn given_columns_replace_a_header_or_the_lack_of_one() {
    for text in [
        "1.0\t7.0\t1.5\t-2\n1\t10\t3\t4.25\n2\t7\t2.5\t0",
        "Run 2\na;b;c;d\n1;7;1,5;-2\n1;10;3;4,25\n2;7;2,5;0",
        PLAIN,
    ] {
        assert_eq!(read(text, "--columns tick,id,x,y").as_deref(), Ok(EXPECTED), "{text}");
    }
    assert_eq!(read("1 a 7 1 2", "--columns tick,_,id,x,y").unwrap(), "7@[1.0, 2.0, 0.0]");
    assert_refused(PLAIN, "--columns tick,id,x,y,knid", "\"knid\" is not tick");
    assert_refused("1,7,0,0,5,5", "--columns tick,id,x,y", "as in --columns tick,id,x,y,_,_");
}

#[test]
fn names_stay_apart_in_any_encoding() {
    let latin = trace(b"t,id,x,y\n1,Ren\xe9,0,0\n1,Ren\xe8,0,0\n1,2e5,0,0\n1,-3,0,0", "").unwrap();
    assert_eq!(ids(&latin), "-3 2e5 Renè René");
    assert_warns(&latin, &["line 2, column 2 (id): \"René\" was read as windows-1252"]);

    let joined = trace(b"t,id,x,y\n1,Ren\xe9,0,0\n2,Ren\xc3\xa9,0,0", "").unwrap();
    assert_eq!((ids(&joined).as_str(), joined.names.len()), ("René / René", 1));
    let excel = trace(b"t,id,x,y,kind\n1,oak\x99,0,0,\x8cuf", "").unwrap();
    assert_eq!((ids(&excel).as_str(), excel.kinds[0].as_str()), ("oak™", "Œuf"));
}

#[test]
fn a_given_encoding_settles_a_doubt() {
    let polish = b"t,id,x,y\n1,\xa3uk,0,0";
    let given = trace(polish, "--encoding windows-1250").unwrap();
    assert_eq!(ids(&given), "Łuk");
    assert_warns(&given, &[]);
    assert_refused(
        polish,
        "--encoding utf-8",
        "line 2, column 2 (id): \"\u{fffd}uk\" is not valid UTF-8",
    );
    assert_refused(polish, "--encoding klingon", "not a known name");

    // The second byte of this letter is the delimiter.
    assert_eq!(ids(&trace(b"t|id|x|y\n1|\x83|,|0|0", "--encoding shift_jis").unwrap()), "ポ,");
    let unmarked: Vec<u8> = PLAIN.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_refused(&unmarked, "", "--encoding");
    assert_eq!(read(&unmarked, "--encoding utf-16be").as_deref(), Ok(EXPECTED));
}

#[test]
fn a_given_decimal_mark_settles_thousands() {
    let text = b"t\tid\tx\ty\n1\t7\t1,234\t2";
    assert_eq!(read(text, "--decimal comma").unwrap(), "7@[1.234, 2.0, 0.0]");
    assert_eq!(read(text, "--decimal point").unwrap(), "7@[1234.0, 2.0, 0.0]");
}

#[test]
fn a_broken_or_ambiguous_file_gets_the_place_and_the_cause() {
    let long = format!("t,id,x,y\n{}", "1".repeat(70_000));
    for (text, message) in [
        ("", "there are no rows"),
        ("tick,id,x,y\n", "there are no rows"),
        ("1,7,0,0\n2,7,0,0", "line 1: rows begin with no header"),
        ("tick,x,y\n1,0,0", "line 1: no column is named id"),
        ("t,id,x,X,y\n1,7,0,0,0", "line 1: column 3 (x) and column 4 (X) could both be x"),
        (
            "t,id,x/cm,y/m\n1,7,0,0",
            "line 1: column 3 (x/cm) and column 4 (y/m) have different units",
        ),
        ("t,id,x,y\n1,7,abc,0", "line 2, column 3 (x): \"abc\" is not a finite number"),
        ("t,id,x,y\n1,7,0,0\n2,7,0,NaN", "line 3, column 4 (y): \"NaN\" is not a finite number"),
        ("t,id,x,y\n#N/A,7,0,0", "line 2, column 1 (t): \"#N/A\" is not a finite number"),
        ("t,id,x,y\n1,7,2e9,0", "line 2, column 3 (x): 2e9 is beyond"),
        ("t,id,x,y\n1,,0,0", "line 2, column 2 (id): the cell is empty"),
        ("t,id,x,y\n1,1.23457E+11,0,0", "line 2, column 2 (id): \"1.23457E+11\" has lost digits"),
        ("t,id,x,y\n1,7,0", "line 2, column 4 (y): the row ends after 3 of 4 cells"),
        ("t,id,x,y\n1,7,1,5,2,5", "line 2, column 5: \"2\" is past the 4 named columns"),
        (
            "t,id,x,y\n1,7,0,0\n1,7.0,0,1",
            "line 3, column 2 (id): id 7 already has a different row for time 1, on line 2",
        ),
        ("t;id;x;y\n1;7;1,5;2.5", "line 2, column 4 (y): \"2.5\" and \"1,5\""),
        (
            "t;id;x;y\n1;7;1.234;2",
            "line 2, column 3 (x): \"1.234\" may have a decimal mark or a thousands separator",
        ),
        ("t,id,x,y\n1,7,\"1,234.5\",2", "line 2, column 3 (x): \"1,234.5\" is not a plain number"),
        ("t,id,x,y\n1,\"7,0,0\n2,7,0,0", "line 2: a quote is opened and never closed"),
        ("PK\u{3}\u{4}\0\0", "line 1: this is not text"),
        (&long, "line 2: longer than the limit of 65536 bytes"),
    ] {
        let error = read(text, "").unwrap_err();
        assert!(error.starts_with(message), "{error}");
    }
}

/// `PURVIEW_SEEDS` sets how many files it tries.
#[test]
fn a_mangled_file_is_read_soundly_or_refused() {
    const PIECES: [&str; 20] = [
        ",", ";", "\t", " ", "\"", "\n", "\r", "#", ".", "-", "e+", "9", "x", "id", "(", "|", "é",
        "\u{feff}", "inf", "1e308",
    ];
    let seeds = std::env::var("PURVIEW_SEEDS").map_or(20_000, |count| count.parse().unwrap());
    let formats = [
        "",
        "",
        "--decimal comma",
        "--columns tick,id,x,y",
        "--columns id=id --skip-incomplete-rows",
        "--resample 0.3 --max-rows 1000",
    ];
    let formats = formats.map(|flags| format(flags).unwrap());
    let mut accepted = 0;
    for seed in 0..seeds {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut bytes = WITH_HEADER[rng.usize(..WITH_HEADER.len())].as_bytes().to_vec();
        for _ in 0..rng.usize(1..6) {
            let at = rng.usize(..=bytes.len());
            let cut = at..bytes.len().min(at + rng.usize(..4));
            let piece = if rng.u8(..8) == 0 {
                vec![rng.u8(..)]
            } else {
                PIECES[rng.usize(..PIECES.len())].into()
            };
            bytes.splice(cut, piece);
        }
        let Ok(trace) = Trace::read(&bytes[..], &formats[rng.usize(..formats.len())]) else {
            continue;
        };
        accepted += 1;
        assert!(trace.frames().all(|frame| frame.is_sorted_by(|a, b| a.id < b.id)), "seed {seed}");
        assert!(
            trace
                .rows
                .iter()
                .flat_map(|row| row.position)
                .all(|coordinate| coordinate.abs() <= 1e9),
            "seed {seed}"
        );
    }
    assert!(accepted > seeds / 50);
}

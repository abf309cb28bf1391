//! Turns bytes into text.

use std::borrow::Cow;
use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Names are too short to tell alphabets apart surely. Given a Western domain, the detector settles
/// its doubts in favour of Windows-1252, which is what most spreadsheets save.
const WESTERN_DOMAIN: &[u8] = b"us";

/// Converts to UTF-8 if the encoding is given, or is marked at the start of the file.
pub fn transcode(input: impl Read, given: Option<&'static Encoding>) -> impl Read {
    DecodeReaderBytesBuilder::new().encoding(given).utf8_passthru(true).strip_bom(true).build(input)
}

/// A cell's text, and the encoding that it was read in. Going by the cell lets a file be read as a
/// stream, and gives equal bytes equal text wherever they stand.
pub fn decode(cell: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    // Nearly every cell is ASCII, and starting the detector takes far longer than reading one.
    if cell.is_ascii() {
        return (String::from_utf8_lossy(cell), UTF_8);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(cell, true);
    let (text, encoding, _) =
        detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow).decode(cell);
    (text, encoding)
}

pub fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("it is not a known name, as utf-8, utf-16le, windows-1252 and shift_jis are")
}

//! Input that never ends is refused all the same.

use super::*;

/// Gives its text over and over.
struct Endless(std::iter::Cycle<std::str::Bytes<'static>>);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        buffer.fill_with(|| self.0.next().unwrap());
        Ok(buffer.len())
    }
}

#[test]
fn endless_input_is_refused_at_a_limit() {
    for (start, repeated, message) in [
        (
            "t,id,x,y\n",
            "1,7,0,0\n",
            "line 20002: there are more than 20000 rows, which is --max-rows",
        ),
        ("t,id,x,y\n", "1", "line 2: longer than the limit of 65536 bytes"),
        ("t,id,x,y\n1,\"", "\n", "line 2: a quote is opened and never closed"),
        ("", "words\n", "there are no rows of tick, id, x and y in the first 10000 lines"),
    ] {
        let input = start.as_bytes().chain(Endless(repeated.bytes().cycle()));
        let outcome = Trace::read(input, &format("--max-rows 20000").unwrap());
        assert_eq!(outcome.err().as_deref(), Some(message));
    }
    assert_eq!(read(PLAIN, "--max-rows 3").as_deref(), Ok(EXPECTED));
    assert_refused(PLAIN, "--max-rows 2", "more than 2 rows");
}

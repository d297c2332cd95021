//! C14: the result depends on how much a read or a write moves.

use std::io::{BufReader, ErrorKind, Read};

use truecopy::Graph;
use truecopy_harness::Outcome;

use super::wrappers::{decoding, encoded, encoding, read_frame};
use crate::tested::{Tested, Wire};

defects! {
    "short-read", C14, roundtrip: "one read is taken to fill the whole record"
        => decoding(short_read);
    "short-write", C14, roundtrip: "one write is taken to move the whole message"
        => encoding(|inner, value, wire, out| {
            let message = encoded(inner, value, wire)?;
            once(|| out.write(&message))
        });
    "read-ahead", C14, roundtrip: "a buffer reads past the record, and the surplus is thrown away"
        => decoding(|inner, wire, input| inner.read_on(wire, &mut BufReader::new(input)));
}

/// Retries an interrupted call, which is not the fault here.
fn once(mut call: impl FnMut() -> std::io::Result<usize>) -> Outcome<()> {
    loop {
        match call() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            moved => return Ok(moved.map(drop)?),
        }
    }
}

fn short_read(inner: &mut dyn Tested, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
    if !wire.is_stream() {
        return inner.read_on(wire, input);
    }
    let (frame, length) = read_frame(input)?;
    let mut body = vec![0; length as usize];
    once(|| input.read(&mut body))?;
    inner.read_on(wire, &mut frame.chain(&body[..]))
}

//! C14: the result depends on how much a read or a write moves.

use std::io::{BufReader, ErrorKind, Read, Write};

use truecopy::{Graph, View};
use truecopy_harness::internals::Wire;
use truecopy_harness::{Outcome, Subject};

use super::Defect;
use super::wrappers::{Layer, encoded, read_frame};

pub(super) const DEFECTS: &[Defect] = &[
    Defect::new("short-read", "C14", "roundtrip", "one read is taken to fill the whole record", || {
        ShortRead.over_reference()
    }),
    Defect::new("short-write", "C14", "roundtrip", "one write is taken to move the whole message", || {
        ShortWrite.over_reference()
    }),
    Defect::new(
        "read-ahead",
        "C14",
        "roundtrip",
        "a buffer reads past the record, and the surplus is thrown away",
        || ReadAhead.over_reference(),
    ),
];

/// Retries an interrupted call, which is not the fault here.
fn once(mut call: impl FnMut() -> std::io::Result<usize>) -> Outcome<()> {
    loop {
        match call() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            moved => return Ok(moved.map(drop)?),
        }
    }
}

#[derive(Clone)]
struct ShortRead;

impl Layer for ShortRead {
    fn decode(&mut self, inner: &mut dyn Subject, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        if !wire.is_stream() {
            return inner.read_on(wire, input);
        }
        let (frame, length) = read_frame(input)?;
        let mut body = vec![0; length as usize];
        once(|| input.read(&mut body))?;
        inner.read_on(wire, &mut frame.chain(&body[..]))
    }
}

#[derive(Clone)]
struct ShortWrite;

impl Layer for ShortWrite {
    fn encode(
        &mut self,
        inner: &mut dyn Subject,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        let message = encoded(inner, value, wire)?;
        once(|| out.write(&message))
    }
}

#[derive(Clone)]
struct ReadAhead;

impl Layer for ReadAhead {
    fn decode(&mut self, inner: &mut dyn Subject, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        inner.read_on(wire, &mut BufReader::new(input))
    }
}

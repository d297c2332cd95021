//! C13: a failure turns into null, or into silence.

use std::io::{BufWriter, Read};

use truecopy::{ErrorKind, Graph};
use truecopy_harness::Outcome;

use super::wrappers::{copying, decoding, encoding, read_all, restoring};
use crate::tested::{Tested, Wire};

defects! {
    "handler-error-becomes-null", C13, reuse: "a value that its handler cannot rebuild is read as null"
        => decoding(null_on_handler_error);
    "failed-copy-is-null", C13, reuse: "a copy that fails gives null"
        => copying(|inner, graph, value| Ok(inner.copy(graph, value).unwrap_or_default()));
    "flush-error-dropped", C13, reuse: "a buffered writer is flushed by its destructor, which drops the error"
        => encoding(|inner, value, wire, out| inner.write_on(value, wire, &mut BufWriter::new(out)));
    "checksum-error-ignored", C13, snapshot: "a snapshot whose checksum fails is decoded anyway"
        => restoring(ignoring_checksum);
    "error-loses-its-place", C13, specification:
        "an error is rebuilt from its kind on the way up, without its offset"
        => decoding(rebuilding_errors);
}

fn kind<T>(outcome: &Outcome<T>) -> Option<&ErrorKind> {
    outcome.as_ref().err()?.downcast_ref().map(truecopy::Error::kind)
}

fn null_on_handler_error(inner: &mut dyn Tested, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
    let outcome = inner.read_on(wire, input);
    if kind(&outcome) == Some(&ErrorKind::Handler) { Ok(Graph::new()) } else { outcome }
}

fn ignoring_checksum(inner: &mut dyn Tested, input: &mut dyn Read) -> Outcome<Graph> {
    const HEADER_LEN: usize = 3;
    let stored = read_all(input)?;
    let outcome = inner.restore_state(&mut &stored[..]);
    let is_damaged = kind(&outcome) == Some(&ErrorKind::ChecksumMismatch);
    if is_damaged { inner.read_on(Wire::default(), &mut &stored[HEADER_LEN..]) } else { outcome }
}

fn rebuilding_errors(inner: &mut dyn Tested, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
    let outcome = inner.read_on(wire, input);
    kind(&outcome).cloned().map_or(outcome, |kind| Err(truecopy::Error::from(kind).into()))
}

//! C13: a failure turns into null, or into silence.

use std::io::{BufWriter, Read, Write};

use truecopy::{ErrorKind, Graph, Value, View};
use truecopy_harness::internals::Wire;
use truecopy_harness::{Outcome, Subject};

use super::Defect;
use super::wrappers::{Layer, read_all, sound_copy};

pub(super) const DEFECTS: &[Defect] = &[
    Defect::new(
        "handler-error-becomes-null",
        "C13",
        "reuse",
        "a value that its handler cannot rebuild is read as null",
        || NullOnHandlerError.over_reference(),
    ),
    Defect::new("failed-copy-is-null", "C13", "reuse", "a copy that fails gives null", || {
        NullOnFailedCopy.over_reference()
    }),
    Defect::new(
        "flush-error-dropped",
        "C13",
        "reuse",
        "a buffered writer is flushed by its destructor, which drops the error",
        || FlushOnDrop.over_reference(),
    ),
    Defect::new(
        "checksum-error-ignored",
        "C13",
        "snapshot",
        "a snapshot whose checksum fails is decoded anyway",
        || IgnoresChecksum.over_reference(),
    ),
    Defect::new(
        "error-loses-its-place",
        "C13",
        "specification",
        "an error is rebuilt from its kind on the way up, without its offset",
        || RebuildsErrors.over_reference(),
    ),
];

fn kind<T>(outcome: &Outcome<T>) -> Option<&ErrorKind> {
    outcome.as_ref().err()?.downcast_ref().map(truecopy::Error::kind)
}

#[derive(Clone)]
struct NullOnHandlerError;

impl Layer for NullOnHandlerError {
    fn decode(&mut self, inner: &mut dyn Subject, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        let outcome = inner.read_on(wire, input);
        if kind(&outcome) == Some(&ErrorKind::Handler) { Ok(Graph::new()) } else { outcome }
    }
}

#[derive(Clone)]
struct NullOnFailedCopy;

impl Layer for NullOnFailedCopy {
    fn copy(&mut self, inner: &mut dyn Subject, graph: &mut Graph, value: Value) -> Outcome<Value> {
        Ok(sound_copy(inner, graph, value).unwrap_or_default())
    }
}

#[derive(Clone)]
struct FlushOnDrop;

impl Layer for FlushOnDrop {
    fn encode(
        &mut self,
        inner: &mut dyn Subject,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        inner.write_on(value, wire, &mut BufWriter::new(out))
    }
}

#[derive(Clone)]
struct IgnoresChecksum;

impl Layer for IgnoresChecksum {
    fn restore(&mut self, inner: &mut dyn Subject, input: &mut dyn Read) -> Option<Outcome<Graph>> {
        const HEADER_LEN: usize = 3;
        let stored = read_all(input).ok()?;
        let outcome = inner.restore_state(&mut &stored[..])?;
        let is_damaged = kind(&outcome) == Some(&ErrorKind::ChecksumMismatch);
        Some(if is_damaged { inner.read_on(Wire::default(), &mut &stored[HEADER_LEN..]) } else { outcome })
    }
}

#[derive(Clone)]
struct RebuildsErrors;

impl Layer for RebuildsErrors {
    fn decode(&mut self, inner: &mut dyn Subject, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        let outcome = inner.read_on(wire, input);
        kind(&outcome).cloned().map_or(outcome, |kind| Err(truecopy::Error::from(kind).into()))
    }
}

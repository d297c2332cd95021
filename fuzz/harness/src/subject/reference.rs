//! The reference codec as a subject.

use std::io::{Read, Write};

use truecopy::{Codec, Graph, Value, View};

use super::{Abilities, Outcome, Subject};

/// The reference codec, which passes every check.
pub fn reference() -> Box<dyn Subject> {
    Box::new(Reference(Codec::new()))
}

struct Reference(Codec);

impl Subject for Reference {
    fn abilities(&self) -> Abilities {
        Abilities::all().canonical()
    }

    fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
        Ok(self.0.write_to(value, out)?)
    }

    fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
        self.0.read_from(input)?.ok_or_else(|| "the stream is empty".into())
    }

    fn copy(&mut self, graph: &mut Graph, value: Value) -> Option<Outcome<Value>> {
        Some(self.0.copy_within(graph, value).map_err(Into::into))
    }

    fn duplicate(&self) -> Option<Box<dyn Subject>> {
        Some(Box::new(Self(self.0.duplicate())))
    }
}

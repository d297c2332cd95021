//! C12: the two sides disagree on versions, type ids or which codec wrote the bytes.

use std::io::{Read, Write};

use serde_json::Value as Json;
use truecopy::{Carrier, Codec, Graph, Handler, View};
use truecopy_harness::Outcome;
use truecopy_harness::plan::{Body, Node};

use super::wrappers::{Layer, decoding, each_node, read_all, registering, remodelled, replacing};
use crate::targets::limits::Limited;
use crate::tested::{Tested, Wire};

defects! {
    "version-coerced", C12, envelope:
        "the version is coerced to a 32-bit integer, so \"1\", 1.9 and true all pass"
        => lenient_json(coerce_version);
    "serde-not-checked", C12, envelope: "an unknown serde falls back to the native format"
        => lenient_json(default_serde);
    "late-registration-ignored", C12, reuse: "registering after first use reports success and does nothing"
        => FrozenByUse::default().over_reference();
    "two-types-one-id", C12, reuse: "a second type may be registered under an id that is taken"
        => two_types_one_id();
    "private-byte-order", C12, specification:
        "writer and reader both take arrays as big-endian, so only another implementation notices"
        => BigEndianArrays.over_reference();
    "writer-ignores-limits", C12, limits:
        "only the reader has the limits, so what was stored cannot be read back"
        => replacing(Limited { writer: |_| Codec::new(), ..Limited::default() });
}

/// Tidies a JSON envelope's fields before they are checked.
fn lenient_json(tidy: fn(&mut serde_json::Map<String, Json>)) -> Box<dyn Tested> {
    decoding(move |inner, wire, input| {
        if wire.carrier != Some(Carrier::Json) {
            return inner.read_on(wire, input);
        }
        let mut fields = serde_json::from_slice(&read_all(input)?)?;
        tidy(&mut fields);
        inner.read_on(wire, &mut &serde_json::to_vec(&fields)?[..])
    })
}

fn coerce_version(fields: &mut serde_json::Map<String, Json>) {
    let Some(version) = fields.get_mut("version") else { return };
    let coerced = match &*version {
        Json::Bool(truth) => (*truth).into(),
        Json::String(text) => text.parse().unwrap_or(0),
        other => other.as_u64().or(other.as_f64().map(|float| float as u64)).unwrap_or(0) as u32,
    };
    *version = coerced.into();
}

fn default_serde(fields: &mut serde_json::Map<String, Json>) {
    let name = fields.get("serde").and_then(Json::as_str).unwrap_or_default();
    let format = name.parse::<truecopy::PayloadFormat>().unwrap_or_default();
    fields.insert("serde".to_owned(), format.name().into());
}

#[derive(Clone, Default)]
struct FrozenByUse(bool);

impl Layer for FrozenByUse {
    fn encode(
        &mut self,
        inner: &mut dyn Tested,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        self.0 = true;
        inner.write_on(value, wire, out)
    }

    fn register(
        &mut self,
        inner: &mut dyn Tested,
        id: u32,
        name: &str,
        handler: Option<Box<dyn Handler>>,
    ) -> Outcome<()> {
        if self.0 { Ok(()) } else { inner.register_type(id, name, handler) }
    }
}

/// Keeps the first type under each id, and says nothing of the second.
fn two_types_one_id() -> Box<dyn Tested> {
    let mut taken = Vec::new();
    registering(move |inner, id, name, handler| {
        if !taken.contains(&id) {
            inner.register_type(id, name, handler)?;
            taken.push(id);
        }
        Ok(())
    })
}

#[derive(Clone)]
struct BigEndianArrays;

fn with_bytes_swapped(value: View<'_>) -> Graph {
    let swap = |node: &mut Node| {
        if let Body::Array(element, elements) = &mut node.body {
            let unused_bits = 64 - element.width().max(8);
            elements.iter_mut().for_each(|bits| *bits = bits.swap_bytes() >> unused_bits);
        }
    };
    remodelled(value, |plan| each_node(plan, swap))
}

impl Layer for BigEndianArrays {
    fn encode(
        &mut self,
        inner: &mut dyn Tested,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        inner.write_on(with_bytes_swapped(value).root(), wire, out)
    }

    fn decode(&mut self, inner: &mut dyn Tested, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        Ok(with_bytes_swapped(inner.read_on(wire, input)?.root()))
    }
}

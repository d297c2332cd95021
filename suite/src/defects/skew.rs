//! C12: the two sides disagree on versions, type ids or which codec wrote the bytes.

use std::io::{Read, Write};

use serde_json::Value as Json;
use truecopy::{Carrier, Codec, Graph, Handler, View};
use truecopy_harness::internals::Wire;
use truecopy_harness::internals::plan::{Body, Plan};
use truecopy_harness::{Outcome, Subject};

use super::Defect;
use super::erasure::each_node;
use super::wrappers::{Layer, read_all, replacing, sound_register};
use crate::targets::limits::Limited;

pub(super) const DEFECTS: &[Defect] = &[
    Defect::new(
        "version-coerced",
        "C12",
        "envelope",
        "the version is coerced to a 32-bit integer, so \"1\", 1.9 and true all pass",
        || LenientJson(coerce_version).over_reference(),
    ),
    Defect::new(
        "serde-not-checked",
        "C12",
        "envelope",
        "an unknown serde falls back to the native format",
        || LenientJson(default_serde).over_reference(),
    ),
    Defect::new(
        "late-registration-ignored",
        "C12",
        "reuse",
        "registering after first use reports success and does nothing",
        || FrozenByUse::default().over_reference(),
    ),
    Defect::new(
        "two-types-one-id",
        "C12",
        "reuse",
        "a second type may be registered under an id that is taken",
        || UncheckedIds::default().over_reference(),
    ),
    Defect::new(
        "private-byte-order",
        "C12",
        "specification",
        "writer and reader both take arrays as big-endian, so only another implementation notices",
        || BigEndianArrays.over_reference(),
    ),
    Defect::new(
        "writer-ignores-limits",
        "C12",
        "limits",
        "only the reader has the limits, so what was stored cannot be read back",
        || replacing(Limited { writer: |_| Codec::new(), ..Limited::default() }),
    ),
];

/// Tidies a JSON envelope's fields before they are checked.
#[derive(Clone)]
struct LenientJson(fn(&mut serde_json::Map<String, Json>));

impl Layer for LenientJson {
    fn decode(&mut self, inner: &mut dyn Subject, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        if wire.carrier != Some(Carrier::Json) {
            return inner.read_on(wire, input);
        }
        let mut fields = serde_json::from_slice(&read_all(input)?)?;
        self.0(&mut fields);
        inner.read_on(wire, &mut &serde_json::to_vec(&fields)?[..])
    }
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
    fields.insert(
        "serde".to_owned(),
        name.parse::<truecopy::PayloadFormat>().unwrap_or_default().name().into(),
    );
}

#[derive(Clone, Default)]
struct FrozenByUse(bool);

impl Layer for FrozenByUse {
    fn encode(
        &mut self,
        inner: &mut dyn Subject,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        self.0 = true;
        inner.write_on(value, wire, out)
    }

    fn register(
        &mut self,
        inner: &mut dyn Subject,
        id: u32,
        name: &str,
        handler: Option<Box<dyn Handler>>,
    ) -> Outcome<()> {
        if self.0 { Ok(()) } else { sound_register(inner, id, name, handler) }
    }
}

/// Keeps the first type under each id, and says nothing of the second.
#[derive(Clone, Default)]
struct UncheckedIds(Vec<u32>);

impl Layer for UncheckedIds {
    fn register(
        &mut self,
        inner: &mut dyn Subject,
        id: u32,
        name: &str,
        handler: Option<Box<dyn Handler>>,
    ) -> Outcome<()> {
        if !self.0.contains(&id) {
            sound_register(inner, id, name, handler)?;
            self.0.push(id);
        }
        Ok(())
    }
}

#[derive(Clone)]
struct BigEndianArrays;

fn with_bytes_swapped(value: View<'_>) -> Graph {
    let mut plan = Plan::capture(value);
    each_node(&mut plan, |node| {
        if let Body::Array(element, elements) = &mut node.body {
            let unused_bits = 64 - element.width().max(8);
            elements.iter_mut().for_each(|bits| *bits = bits.swap_bytes() >> unused_bits);
        }
    });
    plan.to_graph()
}

impl Layer for BigEndianArrays {
    fn encode(
        &mut self,
        inner: &mut dyn Subject,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        inner.write_on(with_bytes_swapped(value).root(), wire, out)
    }

    fn decode(&mut self, inner: &mut dyn Subject, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        Ok(with_bytes_swapped(inner.read_on(wire, input)?.root()))
    }
}

//! C10: a value comes back as another type, with no error.

use std::io::{Read, Write};

use serde_json::Value as Json;
use truecopy::{Graph, Value, View};
use truecopy_harness::Outcome;
use truecopy_harness::plan::{Body, Node, Plan};

use super::wrappers::{Layer, each_node, remodelling, replacing};
use crate::targets::journal::{Entry, Host, Journalling};
use crate::tested::{Tested, Wire};

defects! {
    "untyped-json", C10, type_fidelity:
        "the value is written as plain JSON, and its types are guessed on reading"
        => PlainJson.over_reference();
    "nested-long-narrows", C10, type_fidelity:
        "a lone i64 keeps its type, but a small one in a container becomes an i32"
        => remodelling(|plan| each_node(plan, |node| node.children.iter_mut().for_each(narrow)));
    "keys-become-text", C10, type_fidelity: "integer map keys are written as text"
        => remodelling(|plan| each_node(plan, spell_keys));
    "map-subclass-lost", C10, type_fidelity: "a map with a type name comes back as a plain map"
        => remodelling(|plan| each_node(plan, forget_map_class));
    "numbers-skip-the-envelope", C10, journal:
        "the adapter writes an integer as a plain JSON number, to save space"
        => replacing(Journalling { write: write_plain_integers, read: read_plain_integers });
}

fn narrow(plan: &mut Plan) {
    if let Plan::I64(number) = *plan {
        *plan = number.try_into().map_or(Plan::I64(number), Plan::I32);
    }
}

fn spell_keys(node: &mut Node) {
    for key in node.children.iter_mut().step_by(2).filter(|_| node.body == Body::Map) {
        match *key {
            Plan::I32(number) => *key = Plan::text(number.to_string()),
            Plan::I64(number) => *key = Plan::text(number.to_string()),
            _ => {}
        }
    }
}

fn forget_map_class(node: &mut Node) {
    if node.body == Body::Map {
        node.name.clear();
    }
}

/// Maps values to JSON and back as Jackson does for a field declared as `Object`.
#[derive(Clone)]
struct PlainJson;

impl Layer for PlainJson {
    fn encode(&mut self, _: &mut dyn Tested, value: View<'_>, _: Wire, out: &mut dyn Write) -> Outcome<()> {
        Ok(out.write_all(&serde_json::to_vec(&to_json(&Plan::capture(value))?)?)?)
    }

    fn decode(&mut self, _: &mut dyn Tested, _: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        Ok(from_json(serde_json::from_reader(input)?).to_graph())
    }
}

fn to_json(plan: &Plan) -> Outcome<Json> {
    let Plan::Node(node) = plan else {
        return Ok(match *plan {
            Plan::Ref(_) => return Err("plain JSON has no references".into()),
            Plan::F32(bits) => f32::from_bits(bits).into(),
            Plan::F64(bits) => f64::from_bits(bits).into(),
            Plan::I128(_, low) | Plan::U128(_, low) => low.into(),
            // The stored form of any other scalar is its name around its plain value, or its name alone.
            _ => serde_json::to_value(plan)?
                .as_object()
                .and_then(|named| named.values().next().cloned())
                .into(),
        });
    };
    let mut children = node.held().iter().map(to_json).collect::<Outcome<Vec<Json>>>()?;
    let key = |key: &Json| key.as_str().map_or_else(|| key.to_string(), str::to_owned);
    Ok(match &node.body {
        Body::Text(text) => text.as_str().into(),
        Body::Utf16(units) => String::from_utf16_lossy(units).into(),
        Body::Bytes(bytes) => base64_simd::STANDARD.encode_to_string(bytes).into(),
        Body::Array(_, elements) => elements.as_slice().into(),
        Body::Optional | Body::Newtype => children.pop().into(),
        Body::Tuple | Body::List | Body::Set => children.into(),
        Body::Map => children.chunks(2).map(|entry| (key(&entry[0]), entry[1].clone())).collect(),
        Body::Variant(_, name) => {
            children.pop().map_or_else(|| name.as_str().into(), |held| Json::from_iter([(name, held)]))
        }
        Body::Record(fields) => fields.iter().zip(children).collect(),
    })
}

fn from_json(json: Json) -> Plan {
    match json {
        Json::Null => Plan::Null,
        Json::Bool(truth) => Plan::Bool(truth),
        Json::Number(number) => {
            let mut plan =
                number.as_i64().map_or(Plan::F64(number.as_f64().unwrap_or_default().to_bits()), Plan::I64);
            narrow(&mut plan);
            plan
        }
        Json::String(text) => Plan::text(text),
        Json::Array(items) => Plan::node("", Body::List, items.into_iter().map(from_json).collect()),
        Json::Object(entries) => Plan::node(
            "",
            Body::Map,
            entries.into_iter().flat_map(|(key, value)| [Plan::text(key), from_json(value)]).collect(),
        ),
    }
}

fn write_plain_integers(entry: &Entry, host: Host) -> Outcome<Vec<u8>> {
    let number = match (host, entry.value.root().value()) {
        (Host::Json, Value::I32(number)) => number.into(),
        (Host::Json, Value::I64(number)) => number,
        _ => return (Journalling::default().write)(entry, host),
    };
    Ok(serde_json::to_vec(&serde_json::json!({"path": entry.path, "value": number}))?)
}

fn read_plain_integers(line: &[u8], host: Host) -> Outcome<Entry> {
    let fields: Json = serde_json::from_slice(line).unwrap_or_default();
    let (Some(path), Some(number)) = (fields["path"].as_str(), fields["value"].as_i64()) else {
        return (Journalling::default().read)(line, host);
    };
    let mut value = Plan::I64(number);
    narrow(&mut value);
    Ok(Entry { path: path.to_owned(), value: value.to_graph() })
}

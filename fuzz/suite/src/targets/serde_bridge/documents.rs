//! A derived type over serde's data model and enum representations, with the graph that it must give.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use truecopy::{Carrier, Graph, Value};
use truecopy_harness::plan::{Body, Node, Plan};
use truecopy_harness::{FindingKind, Oracle, checks};

use super::{Bridge, holds, succeeds};
use crate::oracle::Checked;

type Inner = Box<Document>;

macro_rules! document {
    ($($variant:ident $(($($item:ty),*))? $({$($field:ident: $type:ty),*})?,)*) => {
        #[derive(Serialize, Deserialize)]
        pub(crate) enum Document { $($variant $(($($item),*))? $({$($field: $type),*})?,)* }

        const VARIANTS: &[&str] = &[$(stringify!($variant),)*];
    };
}

document! {
    Nothing, Unit(()), Bool(bool), Char(char), F32(f32), F64(f64),
    I8(i8), I16(i16), I32(i32), I64(i64), I128(i128), U8(u8), U16(u16), U32(u32), U64(u64), U128(u128),
    Text(String), Bytes(ByteBuf), Address(Ipv4Addr), Maybe(Option<Inner>), Marker(Marker), Named(Named),
    Pair(Inner, Inner), Couple(Couple), List(Vec<Document>), Fields { first: Inner, second: Inner },
    Untagged(Untagged), Internal(Internal), Adjacent(Adjacent), Flat(Flat<Key>), Worded(Flat<Word>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Marker;

#[derive(Serialize, Deserialize)]
pub(crate) struct Named(Inner);

#[derive(Serialize, Deserialize)]
pub(crate) struct Couple(Inner, (Inner,));

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Untagged {
    Bare(Inner),
    Named(Named),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type")]
pub(crate) enum Internal {
    Only { value: Inner },
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "tag", content = "content")]
pub(crate) enum Adjacent {
    Only(Inner),
}

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(Option<u32>);

/// A key that serde can buffer twice.
#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Word(String);

#[derive(Serialize, Deserialize)]
pub(crate) struct Flat<K: Ord> {
    #[serde(flatten)]
    entries: BTreeMap<K, Document>,
}

fn record<const N: usize>(name: &str, fields: [(&str, Plan); N]) -> Plan {
    let (names, values) = fields.into_iter().map(|(name, value)| (name.to_owned(), value)).unzip();
    Plan::node(name, Body::Record(names), values)
}

fn case(name: &str, payload: Option<Plan>) -> Plan {
    let index = VARIANTS.iter().position(|variant| *variant == name).expect("the name of a variant");
    Plan::node("Document", Body::Variant(index as u32, name.to_owned()), Vec::from_iter(payload))
}

/// A document, and the graph that it must give. Serde cannot read 128 bits once it has `buffered` them.
pub(super) fn shaped_after(plan: &Plan, buffered: bool) -> (Document, Plan) {
    macro_rules! scalars {
        ($($kind:ident)*) => {
            match plan.to_graph().root().value() {
                Value::I128(_) | Value::U128(_) if buffered => (Document::Nothing, case("Nothing", None)),
                $(Value::$kind(value) => (Document::$kind(value), case(stringify!($kind), Some(plan.clone()))),)*
                Value::Unit => (Document::Unit(()), case("Unit", Some(Plan::Unit))),
                _ => (Document::Nothing, case("Nothing", None)),
            }
        };
    }
    let Plan::Node(node) = plan else {
        return scalars!(Bool Char F32 F64 I8 I16 I32 I64 I128 U8 U16 U32 U64 U128);
    };
    let (document, name, payload) = shaped_after_node(node, buffered);
    (document, case(name, Some(payload)))
}

fn shaped_after_node(node: &Node, buffered: bool) -> (Document, &'static str, Plan) {
    let held = node.held();
    let child = |index: usize, buffered| {
        let (document, plan) = shaped_after(held.get(index).unwrap_or(&Plan::Null), buffered);
        (Box::new(document), plan)
    };
    let bare = |body, children| Plan::node("", body, children);
    match &node.body {
        Body::Text(text) => (Document::Text(text.clone()), "Text", Plan::text(text)),
        Body::Bytes(bytes) => {
            (Document::Bytes(bytes.clone().into()), "Bytes", bare(node.body.clone(), vec![]))
        }
        Body::Utf16(_) | Body::Array(..) => {
            (Document::Address(Ipv4Addr::LOCALHOST), "Address", Plan::text("127.0.0.1"))
        }
        Body::Optional => {
            let (inner, plan) = (!held.is_empty()).then(|| child(0, buffered)).unzip();
            (Document::Maybe(inner), "Maybe", bare(Body::Optional, Vec::from_iter(plan)))
        }
        Body::Newtype if held.is_empty() => {
            (Document::Marker(Marker), "Marker", Plan::node("Marker", Body::Newtype, vec![]))
        }
        Body::Newtype => {
            let (inner, plan) = child(0, buffered);
            (Document::Named(Named(inner)), "Named", Plan::node("Named", Body::Newtype, vec![plan]))
        }
        Body::Tuple | Body::Record(_) => {
            let ((first, one), (second, two)) = (child(0, buffered), child(1, buffered));
            if node.body != Body::Tuple {
                (Document::Fields { first, second }, "Fields", record("", [("first", one), ("second", two)]))
            } else if node.name.is_empty() {
                (Document::Pair(first, second), "Pair", bare(Body::Tuple, vec![one, two]))
            } else {
                let plan = Plan::node("Couple", Body::Tuple, vec![one, bare(Body::Tuple, vec![two])]);
                (Document::Couple(Couple(first, (second,))), "Couple", plan)
            }
        }
        Body::List | Body::Set => {
            let (items, plans) = held.iter().map(|item| shaped_after(item, buffered)).unzip();
            (Document::List(items), "List", bare(Body::List, plans))
        }
        Body::Map if buffered => {
            let (value, plan) = child(0, true);
            let entries = BTreeMap::from([(Word(node.name.clone()), *value)]);
            let key = Plan::node("Word", Body::Newtype, vec![Plan::text(&node.name)]);
            (Document::Worded(Flat { entries }), "Worded", bare(Body::Map, vec![key, plan]))
        }
        Body::Map => flattened(held),
        Body::Variant(index, _) => represented(*index, child(0, true)),
    }
}

fn flattened(values: &[Plan]) -> (Document, &'static str, Plan) {
    let (mut entries, mut plans) = (BTreeMap::new(), Vec::new());
    for (value, position) in values.iter().zip(0_u32..) {
        let (key, (document, plan)) = (position.checked_sub(1), shaped_after(value, true));
        let number = Plan::node("", Body::Optional, Vec::from_iter(key.map(Plan::U32)));
        plans.extend([Plan::node("Key", Body::Newtype, vec![number]), plan]);
        entries.insert(Key(key), document);
    }
    (Document::Flat(Flat { entries }), "Flat", Plan::node("", Body::Map, plans))
}

fn represented(choice: u32, (value, plan): (Inner, Plan)) -> (Document, &'static str, Plan) {
    match choice % 4 {
        0 => (Document::Untagged(Untagged::Bare(value)), "Untagged", plan),
        1 => {
            let plan = Plan::node("Named", Body::Newtype, vec![plan]);
            (Document::Untagged(Untagged::Named(Named(value))), "Untagged", plan)
        }
        2 => {
            let plan = record("Internal", [("type", Plan::text("Only")), ("value", plan)]);
            (Document::Internal(Internal::Only { value }), "Internal", plan)
        }
        _ => {
            let tag = Plan::node("Adjacent", Body::Variant(0, "Only".to_owned()), vec![]);
            (
                Document::Adjacent(Adjacent::Only(value)),
                "Adjacent",
                record("Adjacent", [("tag", tag), ("content", plan)]),
            )
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Journalled(#[serde(with = "truecopy::field::typed")] Option<Document>);

pub(super) fn check(bridge: &Bridge, plan: &Plan, carrier: Carrier) -> Checked {
    let (document, expected) = shaped_after(plan, false);
    let expected = expected.to_graph();
    // Once writing is known to be exact, it shows whether reading was.
    let is_exact = |document: &Document| -> Checked<Graph> {
        let graph = succeeds("writing", (bridge.write_document)(document))?;
        checks::same(Oracle::RoundTrip, expected.root(), graph.root()).map(|()| graph)
    };
    let graph = is_exact(&document)?;
    let unexpanded = truecopy::Limits::default().with_max_expansion(0);
    is_exact(&succeeds("reading", truecopy::from_graph_with(&graph, unexpanded))?)?;
    let record = succeeds("writing a record", truecopy::to_record(&document))?;
    is_exact(&succeeds("reading a record", truecopy::from_record(&record))?)?;
    let sealed = succeeds("sealing", truecopy::to_envelope(&document, carrier))?;
    is_exact(&succeeds("opening", truecopy::from_envelope(&sealed, carrier))?)?;

    let field = Journalled(Some(document).filter(|document| !matches!(document, Document::Nothing)));
    let line = succeeds("writing a field", serde_json::to_string(&field))?;
    holds((line == "null") == field.0.is_none(), FindingKind::ValueChanged, "only None is to be null")?;
    let Journalled(back) = succeeds("reading a field", serde_json::from_str(&line))?;
    is_exact(&back.unwrap_or(Document::Nothing)).map(drop)
}

//! Whether every accessor of a node gives what its row says.

use truecopy::{Value, View};
use truecopy_harness::plan::{Body, Element};

use crate::oracle::table::{Row, kind_of};

/// The name of the first accessor that disagrees. Which values the children are is left to the caller.
pub(super) fn misread(node: View<'_>, row: &Row) -> Option<&'static str> {
    let Row { name, body, children } = row;
    let held: Vec<Value> = node.children().map(View::value).collect();
    if held.len() != children.len() {
        return Some("children");
    }
    let (mut text, mut units, mut bytes, mut array, mut variant) = (None, None, None, None, None);
    let (mut fields, mut entries, mut items) = (Vec::new(), Vec::new(), held.clone());
    match body {
        Body::Text(own) => (text, units) = (Some(&**own), Some(Vec::from_iter(own.encode_utf16()))),
        Body::Utf16(own) => units = Some(own.clone()),
        Body::Bytes(own) => bytes = Some(&**own),
        Body::Array(element, bits) => {
            array = Some((*element, bits.clone()));
            items = bits.iter().map(|&bits| element.value(bits)).collect();
        }
        Body::Variant(index, case) => variant = Some((*index, &**case)),
        Body::Record(names) => fields = names.iter().map(String::as_str).zip(held.iter().copied()).collect(),
        Body::Map => {
            entries = held.chunks_exact(2).map(|entry| (entry[0], entry[1])).collect();
            items = entries.iter().map(|entry| entry.1).collect();
        }
        Body::Optional | Body::Newtype | Body::Tuple | Body::List | Body::Set => {}
    }
    let len = text.map(str::len).or(units.as_ref().map(Vec::len)).or(bytes.map(<[u8]>::len));
    let (kind, is_container) = (node.kind(), len.is_none() && array.is_none());
    let len = len.unwrap_or(items.len());
    let checks = [
        ("kind", kind == kind_of(body)),
        (
            "kind",
            (kind.is_node(), kind.is_container(), kind.is_array()) == (true, is_container, array.is_some()),
        ),
        ("type_name", node.type_name() == Some(&**name).filter(|name| !name.is_empty())),
        ("len", (node.len(), node.is_empty()) == (len, len == 0)),
        ("as_str", node.as_str() == text),
        ("to_utf16", node.to_utf16() == units),
        ("as_bytes", node.as_bytes() == bytes),
        ("to_array", Element::capture(node) == array),
        ("variant", node.variant() == variant),
        ("fields", node.fields().map(|(name, value)| (name, value.value())).eq(fields)),
        ("entries", node.entries().map(|(key, value)| (key.value(), value.value())).eq(entries)),
        ("get", (0..=items.len()).all(|index| node.get(index).map(View::value) == items.get(index).copied())),
        ("field", finds_the_first_of_each_name(node)),
    ];
    checks.into_iter().find_map(|(accessor, agrees)| (!agrees).then_some(accessor))
}

fn finds_the_first_of_each_name(node: View<'_>) -> bool {
    let keyed = node.entries().filter_map(|(key, value)| Some((key.as_str()?, value)));
    let named: Vec<_> = node.fields().chain(keyed).map(|(name, value)| (name, value.value())).collect();
    // Each search is linear, so of many names only some are tried.
    named.iter().rev().step_by(1 + named.len() / 8).map(|member| member.0).chain(["absent"]).all(|wanted| {
        node.field(wanted).map(View::value)
            == named.iter().find(|member| member.0 == wanted).map(|found| found.1)
    })
}

//! From a graph back to a plan, through the graph's public accessors.

use std::collections::BTreeMap;

use truecopy::{Kind, NodeId, Value, View};

use super::{Body, Element, Plan};

impl Plan {
    /// The plan of a value. It recurses once for each level of nesting, so it is only for values that came from plans.
    pub fn capture(view: View<'_>) -> Plan {
        capture(view, &mut BTreeMap::new())
    }
}

fn capture(view: View<'_>, numbers: &mut BTreeMap<NodeId, u32>) -> Plan {
    match view.value() {
        Value::Null => Plan::Null,
        Value::Unit => Plan::Unit,
        Value::Bool(v) => Plan::Bool(v),
        Value::I8(v) => Plan::I8(v),
        Value::I16(v) => Plan::I16(v),
        Value::I32(v) => Plan::I32(v),
        Value::I64(v) => Plan::I64(v),
        Value::I128(v) => Plan::I128((v >> 64) as i64, v as u64),
        Value::U8(v) => Plan::U8(v),
        Value::U16(v) => Plan::U16(v),
        Value::U32(v) => Plan::U32(v),
        Value::U64(v) => Plan::U64(v),
        Value::U128(v) => Plan::U128((v >> 64) as u64, v as u64),
        Value::F32(v) => Plan::F32(v.to_bits()),
        Value::F64(v) => Plan::F64(v.to_bits()),
        Value::Char(v) => Plan::Char(v),
        Value::Char16(v) => Plan::Char16(v),
        Value::Node(id) => {
            if let Some(&number) = numbers.get(&id) {
                return Plan::Ref(number);
            }
            numbers.insert(id, numbers.len() as u32);
            let children = view.children().map(|child| capture(child, numbers)).collect();
            Plan::node(view.type_name().unwrap_or_default(), Body::capture(view), children)
        }
        other => unplannable(other),
    }
}

impl Body {
    /// The body of `node`, which must not be a scalar.
    pub fn capture(node: View<'_>) -> Body {
        let body = match node.kind() {
            Kind::Text => node.as_str().map(|text| Body::Text(text.to_owned())),
            Kind::Text16 => node.to_utf16().map(Body::Utf16),
            Kind::Bytes => node.as_bytes().map(|bytes| Body::Bytes(bytes.to_vec())),
            Kind::Optional => Some(Body::Optional),
            Kind::Newtype => Some(Body::Newtype),
            Kind::Tuple => Some(Body::Tuple),
            Kind::List => Some(Body::List),
            Kind::Set => Some(Body::Set),
            Kind::Map => Some(Body::Map),
            Kind::Variant => node.variant().map(|(index, name)| Body::Variant(index, name.to_owned())),
            Kind::Record => Some(Body::Record(node.fields().map(|(name, _)| name.to_owned()).collect())),
            _ => Element::capture(node).map(|(element, bits)| Body::Array(element, bits)),
        };
        body.unwrap_or_else(|| unplannable(node.value()))
    }
}

/// The codec's enums may grow. Plans must then grow too, and quietly skipping a kind would hide that.
fn unplannable(value: Value) -> ! {
    panic!("plans cannot describe {value:?}")
}

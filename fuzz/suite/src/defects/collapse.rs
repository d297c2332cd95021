//! C11: distinct values share an encoding, or data is mistaken for the codec's own markers.

use truecopy_harness::plan::{Body, Element, Node, Plan};

use super::wrappers::{each_node, remodelling};

defects! {
    "nested-option-collapses", C11, type_fidelity:
        "a present value gets no marker, so Some(None) reads as None"
        => remodelling(|plan| each_node(plan, collapse_option));
    "negative-zero-in-arrays", C11, type_fidelity:
        "float arrays are written sparsely, and -0.0 counts as a zero"
        => remodelling(|plan| each_node(plan, skip_zeros));
    "nan-payload-dropped", C11, type_fidelity: "every NaN is written as the one canonical NaN"
        => remodelling(|plan| plan.for_each(&mut canonical_nan));
    "lone-surrogate-replaced", C11, type_fidelity: "text goes through UTF-8, which replaces a lone surrogate"
        => remodelling(|plan| each_node(plan, through_utf8));
    "marker-key-unescaped", C11, type_fidelity:
        "references are maps that start with the key $ref, and data is not escaped"
        => remodelling(|plan| plan.for_each(&mut read_as_reference));
}

fn collapse_option(node: &mut Node) {
    let is_none = |plan: &Plan| matches!(plan, Plan::Node(inner) if inner.body == Body::Optional && inner.children.is_empty());
    if node.body == Body::Optional {
        node.children.retain(|child| !is_none(child));
    }
}

fn skip_zeros(node: &mut Node) {
    if let Body::Array(element @ (Element::F32 | Element::F64), elements) = &mut node.body {
        let negative_zero = 1 << (element.width() - 1);
        elements.iter_mut().filter(|bits| **bits == negative_zero).for_each(|bits| *bits = 0);
    }
}

fn canonical_nan(plan: &mut Plan) {
    match plan {
        Plan::F32(bits) if f32::from_bits(*bits).is_nan() => *bits = f32::NAN.to_bits(),
        Plan::F64(bits) if f64::from_bits(*bits).is_nan() => *bits = f64::NAN.to_bits(),
        _ => {}
    }
}

fn through_utf8(node: &mut Node) {
    if let Body::Utf16(units) = &node.body {
        node.body = Body::Text(String::from_utf16_lossy(units));
    }
}

fn read_as_reference(plan: &mut Plan) {
    if matches!(plan, Plan::Node(node) if node.body == Body::Map && node.children.first() == Some(&Plan::text("$ref")))
    {
        *plan = Plan::Ref(0);
    }
}

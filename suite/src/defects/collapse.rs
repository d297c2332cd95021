//! C11: distinct values share an encoding, or data is mistaken for the codec's own markers.

use truecopy_harness::internals::plan::{Body, Element, Node, Plan};

use super::Defect;
use super::erasure::each_node;
use super::wrappers::{Layer, Remodel};

const TARGET: &str = "type_fidelity";

pub(super) const DEFECTS: &[Defect] = &[
    Defect::new(
        "nested-option-collapses",
        "C11",
        TARGET,
        "a present value gets no marker, so Some(None) reads as None",
        || Remodel(|plan| each_node(plan, collapse_option)).over_reference(),
    ),
    Defect::new(
        "negative-zero-in-arrays",
        "C11",
        TARGET,
        "float arrays are written sparsely, and -0.0 counts as a zero",
        || Remodel(|plan| each_node(plan, skip_zeros)).over_reference(),
    ),
    Defect::new(
        "nan-payload-dropped",
        "C11",
        TARGET,
        "every NaN is written as the one canonical NaN",
        || Remodel(|plan| plan.for_each(&mut canonical_nan)).over_reference(),
    ),
    Defect::new(
        "lone-surrogate-replaced",
        "C11",
        TARGET,
        "text goes through UTF-8, which replaces a lone surrogate",
        || Remodel(|plan| each_node(plan, through_utf8)).over_reference(),
    ),
    Defect::new(
        "marker-key-unescaped",
        "C11",
        TARGET,
        "references are maps that start with the key $ref, and data is not escaped",
        || Remodel(|plan| plan.for_each(&mut read_as_reference)).over_reference(),
    ),
];

fn collapse_option(node: &mut Node) {
    let is_none = |plan: &Plan| matches!(plan, Plan::Node(inner) if inner.body == Body::Optional && inner.children.is_empty());
    if node.body == Body::Optional {
        node.children.retain(|child| !is_none(child));
    }
}

fn skip_zeros(node: &mut Node) {
    match &mut node.body {
        Body::Array(Element::F64, elements) => {
            elements.iter_mut().filter(|bits| f64::from_bits(**bits) == 0.0).for_each(|bits| *bits = 0)
        }
        Body::Array(Element::F32, elements) => {
            elements
                .iter_mut()
                .filter(|bits| f32::from_bits(**bits as u32) == 0.0)
                .for_each(|bits| *bits = 0);
        }
        _ => {}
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

//! Every kind at every depth, through every envelope.

use serde::{Deserialize, Serialize};
use truecopy_harness::Finding;
use truecopy_harness::internals::generate::Source;
use truecopy_harness::internals::oracle::calls;
use truecopy_harness::internals::plan::{Body, Plan};
use truecopy_harness::internals::{Maker, Oracle, Wire};

use crate::Shape;
use crate::target::Property;

pub(crate) struct TypeFidelity;

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    wire: Wire,
    value: Plan,
}

/// Puts `inner` one level down, in one of the positions that a value can have.
fn bury(inner: Plan, position: u8) -> Plan {
    match position % 8 {
        0 => Plan::node("", Body::List, vec![inner]),
        1 => Plan::node("", Body::Map, vec![Plan::text("key"), inner]),
        2 => Plan::node("", Body::Map, vec![inner, Plan::Null]),
        3 => Plan::node("Holder", Body::Record(vec!["field".to_owned()]), vec![inner]),
        4 => Plan::node("", Body::Optional, vec![inner]),
        5 => Plan::node("", Body::Tuple, vec![Plan::Unit, inner]),
        6 => Plan::node("", Body::Set, vec![inner]),
        _ => Plan::node("Choice", Body::Variant(1, "Case".to_owned()), vec![inner]),
    }
}

impl Property for TypeFidelity {
    const NAME: &str = "type_fidelity";
    const ABOUT: &str = "every kind at every depth comes back type-exact through every envelope";
    type Case = Case;

    fn generate(source: &mut Source<'_>) -> Case {
        let wire = source.envelope();
        let depth = source.pick(&[0, 0, 0, 1, 1, 2, 3, 8]);
        let positions = source.bytes(depth);
        Case { wire, value: positions.iter().copied().fold(source.tree(), bury) }
    }

    fn check(case: &Case, make: Maker) -> Result<Shape, Finding> {
        calls::round_trip(Oracle::RoundTrip, &mut *make(), case.value.to_graph().root(), case.wire)?;
        Ok(Shape::of([&case.value]))
    }

    fn describe(case: &Case) -> Vec<String> {
        vec![format!("value: {}", case.value), format!("wire: {}", case.wire)]
    }
}

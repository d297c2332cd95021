//! Every kind at every depth, through every envelope.

use serde::{Deserialize, Serialize};
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Oracle, Property, Shape, Source, Verdict, checks};

use crate::tested::{Maker, Wire};

pub(crate) struct TypeFidelity(pub Maker);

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
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let wire = Wire::generate_enveloped(source);
        let depth = source.pick(&[0, 0, 0, 1, 1, 2, 3, 8]);
        let positions = source.bytes(depth);
        Case { wire, value: positions.iter().copied().fold(source.tree(), bury) }
    }

    fn check(&self, case: &Case) -> Verdict {
        checks::round_trip(Oracle::RoundTrip, &mut self.0().on(case.wire), case.value.to_graph().root())?;
        Ok(Shape::of([&case.value]))
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        vec![format!("value: {}", case.value), format!("wire: {}", case.wire)]
    }
}

//! Java's values, for an audit. The JVM has the last word on what it can hold.

use serde_json::json;
use truecopy::kryo::FlinkVersion;
use truecopy::{Limits, PayloadFormat};
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Check, FindingKind, Reach, Source, Values};

use super::Bridge;
use crate::java::catalogue::{self, Shape};
use crate::java::{self, JavaValue, notation};

/// About how many bytes of input the generator takes for each part of a value.
const BYTES_A_PART: usize = 8;

pub(super) struct JavaValues(pub Bridge);

impl Values for JavaValues {
    fn generate(&self, source: &mut Source<'_>, reach: Reach, size: usize) -> Plan {
        // A Java serializer keeps most of its state for type arguments and for nesting, which few trees have.
        let (suits, tries): (&dyn Fn(&Plan) -> bool, _) = match (reach, source.below(3)) {
            (Reach::Tree, 1) => (&fills_a_generic_field, 150),
            (Reach::Tree, 2) => (&nests_collections, 20),
            _ => (&|plan| Reach::of(plan) == reach, 6),
        };
        let mut random = fastrand::Rng::with_seed(u64::from_le_bytes(std::array::from_fn(|_| source.byte())));
        let (mut input, mut last) = (vec![0; size * BYTES_A_PART], Plan::Null);
        for _ in 0..tries {
            random.fill(&mut input);
            last = cut(JavaValue::generate(&mut Source::new(&input), true).to_plan(), reach);
            if suits(&last) {
                break;
            }
        }
        last
    }

    fn fit(&self, plan: &Plan, reach: Reach) -> Option<Plan> {
        // Without a tree to compare it with, a failure could not be put down to its references.
        let plan = cut(plan.clone(), reach);
        if !is_well_typed(&plan)
            || Reach::of(&plan) > Reach::Tree && !is_well_typed(&cut(plan.clone(), Reach::Tree))
        {
            return None;
        }
        let stated = notation::from_graph(plan.to_graph().root()).ok()?;
        let is_held = match self.0.connection().ask(&json!({"op": "hold", "value": stated})) {
            Ok(Ok(reply)) => reply["value"] == stated,
            // A death is for the case itself to meet again, and report.
            Ok(Err(failure)) => matches!(failure.kind(), FindingKind::Crash | FindingKind::Timeout),
            Err(_) => true,
        };
        is_held.then_some(plan)
    }

    fn not_tested(&self) -> Vec<String> {
        let lines = [
            "classes other than the JDK's common ones and the samples",
            "NaN payloads, and the order of hashed collections",
        ];
        lines.map(str::to_owned).into()
    }

    fn leaves_out(&self, check: Check) -> Option<&'static str> {
        match check {
            Check::Streams => Some("the bridge passes whole messages"),
            Check::Interleaving => Some("threads in the JVM cannot be scheduled"),
            _ => None,
        }
    }
}

/// The plan with null for each reference that goes beyond `reach`.
fn cut(mut plan: Plan, reach: Reach) -> Plan {
    fn descend(plan: &mut Plan, reach: Reach, open: &mut Vec<bool>) {
        match plan {
            Plan::Ref(number) => {
                let target = (*number as usize).checked_rem(open.len());
                if target
                    .is_none_or(|target| reach < if open[target] { Reach::Cyclic } else { Reach::Shared })
                {
                    *plan = Plan::Null;
                }
            }
            Plan::Node(node) => {
                let number = open.len();
                open.push(true);
                node.children.truncate(node.held().len());
                node.children.iter_mut().for_each(|child| descend(child, reach, open));
                open[number] = false;
            }
            _ => {}
        }
    }
    descend(&mut plan, reach, &mut Vec::new());
    plan
}

/// Type arguments are erased, so Java would take a number for a list of strings. Our own writer does not.
fn is_well_typed(plan: &Plan) -> bool {
    java::codec(FlinkVersion::V2, Limits::default()).encode_as(&plan.to_graph(), PayloadFormat::Kryo).is_ok()
}

fn has_children(plan: &Plan) -> bool {
    matches!(plan, Plan::Node(node) if !node.children.is_empty())
}

fn fills_a_generic_field(plan: &Plan) -> bool {
    let Plan::Node(node) = plan else { return false };
    let Some(Shape::Object(class)) = catalogue::named(&node.name).map(|class| class.shape) else {
        return false;
    };
    class
        .fields
        .iter()
        .zip(&node.children)
        .any(|(field, value)| !field.declared.args.is_empty() && has_children(value))
}

fn nests_collections(plan: &Plan) -> bool {
    let is_collection = |plan: &Plan| matches!(plan, Plan::Node(node) if matches!(node.body, Body::List | Body::Set | Body::Map));
    let is_inner = |child| is_collection(child) && has_children(child);
    matches!(plan, Plan::Node(node) if is_collection(plan) && node.children.iter().any(is_inner))
}

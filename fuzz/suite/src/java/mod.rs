//! Java's values: a generator of them, and the JSON notation in which they are stated to a JVM.

pub mod catalogue;
mod construct;
mod generate;
pub mod notation;
pub(crate) mod record;

use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use truecopy::kryo::{Classes, FlinkVersion};
use truecopy::{Codec, Graph, Limits};
use truecopy_harness::Source;
use truecopy_harness::plan::Plan;

/// The descriptor of the `demo` classes, which the test vectors and generated values use.
pub const DESCRIPTOR: &str = include_str!("classes.json");

/// The `demo` classes, with no ids of their own.
pub fn classes() -> Classes {
    static CLASSES: LazyLock<Classes> =
        LazyLock::new(|| Classes::from_json(DESCRIPTOR.as_bytes()).expect("the descriptor is sound"));
    CLASSES.clone()
}

/// A codec that knows the `demo` classes.
pub fn codec(version: FlinkVersion, limits: Limits) -> Codec {
    let mut codec = Codec::with_limits(limits);
    codec.set_classes(classes());
    codec.set_flink_version(version);
    codec
}

/// A value that a Java program could build, as part of a case. It stays so however it is shrunk.
///
/// Java iterates its collections in the order given here, when they are made with their default constructors
/// or the usual factories, and filled in that order. A comparator is a `demo.Desc`, over strings.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JavaValue {
    /// What was asked for. Whatever Java could not build of it is left out.
    wish: Plan,
    /// Allows shapes that Kryo writes but is known to read wrongly: a shared `List.of`, a cycle through a
    /// record, an unmodifiable view, two instances of a value that it reads as one constant.
    hazards: bool,
}

impl JavaValue {
    pub fn generate(source: &mut Source<'_>, hazards: bool) -> Self {
        Self { wish: generate::wish(source), hazards }
    }

    pub fn to_plan(&self) -> Plan {
        construct::construct(&self.wish, self.hazards)
    }

    pub fn to_graph(&self) -> Graph {
        self.to_plan().to_graph()
    }
}

impl fmt::Display for JavaValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_plan().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::Value;
    use truecopy::{PayloadFormat, compare};
    use truecopy_harness::Shape;
    use truecopy_harness::plan::Body;

    use super::*;

    fn vectors() -> impl Iterator<Item = Value> {
        let lines = include_str!("../../../../codec/tests/data/kryo/vectors.jsonl").lines();
        lines.map(|line| serde_json::from_str(line).unwrap())
    }

    fn values(hazards: bool) -> impl Iterator<Item = JavaValue> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut input = move || std::array::from_fn::<u8, 200, _>(|_| random.u8(..));
        (0..3000).map(move |_| JavaValue::generate(&mut Source::new(&input()), hazards))
    }

    /// A package cannot embed another's file, so there are two.
    #[test]
    fn the_descriptor_is_that_of_the_vectors() {
        assert!(DESCRIPTOR == include_str!("../../../../codec/tests/data/kryo/classes.json"));
    }

    #[test]
    fn each_vector_reads_as_its_stated_value_and_is_written_from_it() {
        let (mut codec, mut not_in_the_bytes) = (codec(FlinkVersion::V2, Limits::default()), Vec::new());
        for vector in vectors() {
            let (name, stated) = (vector["name"].as_str().unwrap(), &vector["value"]);
            let record = hex::decode(vector["hex"].as_str().unwrap()).unwrap();
            let (read, built) =
                (codec.decode_as(&record, PayloadFormat::Kryo).unwrap(), notation::to_graph(stated).unwrap());
            assert_eq!(&notation::from_graph(built.root()).unwrap(), stated, "{name}");
            let (mut written, mut classes) = (Vec::new(), classes());
            classes.set_flink_version(FlinkVersion::V2);
            if truecopy::kryo::write_lossy(&built, &classes, Limits::default(), &mut written)
                .unwrap()
                .is_empty()
            {
                assert_eq!(compare(&built, &read), None, "{name}");
            } else {
                not_in_the_bytes.push(name.to_owned());
            }
            assert_eq!(written, record, "{name}");
        }
        assert_eq!(not_in_the_bytes, ["f32_nan_payload", "f64_nan_payload", "arr_float"]);
    }

    #[test]
    fn generated_values_survive_the_notation_and_kryo() {
        let mut codec = codec(FlinkVersion::V2, Limits::default());
        for value in values(false).chain(values(true)) {
            let graph = value.to_graph();
            let stated = notation::from_graph(graph.root()).unwrap();
            assert_eq!(compare(&graph, &notation::to_graph(&stated).unwrap()), None, "{value}");
            let record = codec
                .encode_as(&graph, PayloadFormat::Kryo)
                .unwrap_or_else(|error| panic!("{value}: {error}"));
            assert_eq!(
                compare(&graph, &codec.decode_as(&record, PayloadFormat::Kryo).unwrap()),
                None,
                "{value}"
            );
        }
    }

    #[test]
    fn the_generator_reaches_every_class_with_sharing_and_cycles() {
        let (mut seen, mut shared, mut cyclic) = (BTreeSet::new(), 0, 0);
        for mut plan in values(true).map(|value| value.to_plan()) {
            let shape = Shape::of([&plan]);
            (shared, cyclic) = (shared + usize::from(shape.shared), cyclic + usize::from(shape.cyclic));
            plan.for_each(&mut |part| seen.extend(catalogue::class_of(part).map(str::to_owned)));
        }
        let missed = Vec::from_iter(
            catalogue::all().filter(|class| !seen.contains(class.name)).map(|class| class.name),
        );
        assert!(missed.is_empty() && shared > 300 && cyclic > 150, "{missed:?}, {shared}, {cyclic}");
    }

    #[test]
    fn only_hazards_let_an_immutable_list_be_shared() {
        let list = Plan::node("java.util.ImmutableCollections$List12", Body::List, vec![Plan::I32(1)]);
        let wish = Plan::node("", Body::List, vec![list, Plan::Ref(1)]);
        let is_shared = |hazards| {
            let graph = JavaValue { wish: wish.clone(), hazards }.to_graph();
            graph.root().get(0).unwrap().value() == graph.root().get(1).unwrap().value()
        };
        assert_eq!((is_shared(false), is_shared(true)), (false, true));
    }
}

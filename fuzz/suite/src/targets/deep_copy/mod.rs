//! Copies are exact and independent, by both paths.
//!
//! With the ordinary types registered, a value that holds a `Tuple2` is copied by writing and reading
//! it, and any other structurally. Each copy is held to the same source, so the two paths must agree.

mod large;

use serde::{Deserialize, Serialize};
use truecopy::{Graph, Kind, Value};
use truecopy_harness::plan::{Plan, Style};
use truecopy_harness::{Oracle, Property, Shape, Source, Subject, Verdict, checks};

use crate::oracle::Checked;
use crate::tested::{Maker, Wire, describe_registry, with_registry};
pub(crate) use large::Large;

pub(crate) struct DeepCopy(pub Maker);

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    registered: bool,
    origin: Origin,
    /// The children to follow from the root to the value that is copied, and from there to the node
    /// that is then edited. Each is taken modulo the number of children.
    copied: Vec<u8>,
    edited: Vec<u8>,
    value: Plan,
}

/// Where the source comes from. Each lays it out differently in storage.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Origin {
    Built,
    Edited,
    Decoded,
}

impl Origin {
    fn generate(source: &mut Source<'_>) -> Self {
        source.pick(&[Origin::Built, Origin::Decoded, Origin::Built, Origin::Edited])
    }

    fn graph(self, subject: &mut dyn Subject, build: impl Fn(Style) -> Graph) -> Checked<Graph> {
        match self {
            Origin::Built => Ok(build(Style::Direct)),
            Origin::Edited => Ok(build(Style::Edited)),
            Origin::Decoded => checks::round_trip(Oracle::RoundTrip, subject, build(Style::Direct).root()),
        }
    }
}

impl Property for DeepCopy {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        Case {
            registered: source.one_in(2),
            origin: Origin::generate(source),
            copied: if source.one_in(4) { source.several(1, 2, Source::byte) } else { Vec::new() },
            edited: source.several(0, 2, Source::byte),
            value: source.graph(),
        }
    }

    fn check(&self, case: &Case) -> Verdict {
        let subject = &mut *with_registry(self.0, case.registered)?;
        let mut graph =
            case.origin.graph(&mut subject.on(Wire::default()), |style| case.value.to_graph_in(style))?;
        graph.set_root(follow(&graph, &case.copied)).expect("the value is in this graph");
        let before = graph.clone();
        if let Some(copy) = checks::copies(Oracle::TrueCopy, &mut subject.on(Wire::default()), &mut graph)? {
            let node = follow(&graph, &case.edited);
            spoil(&mut graph, node).expect("the edit suits the node's kind");
            let copy = graph.view(copy).expect("the copy is in this graph");
            checks::same(Oracle::Independent, before.root(), copy)
                .map_err(|finding| finding.during("after an edit to the source"))?;
        }
        Ok(Shape::of([&case.value]))
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        let mut lines =
            vec![format!("value ({:?}): {}", case.origin, case.value), describe_registry(case.registered)];
        lines.extend(
            (!case.copied.is_empty()).then(|| format!("the part copied is under children {:?}", case.copied)),
        );
        lines
    }
}

/// The last node on the way down from the root.
fn follow(graph: &Graph, path: &[u8]) -> Value {
    let step = |view: truecopy::View<'_>, &choice: &u8| {
        let child = view.children().nth(usize::from(choice).checked_rem(view.children().len())?)?;
        child.node_id().map(Value::from)
    };
    path.iter().fold(graph.root().value(), |value, choice| {
        graph.view(value).ok().and_then(|view| step(view, choice)).unwrap_or(value)
    })
}

/// Changes `node` in place, contents and name, so that anything which shares storage with it would show.
fn spoil(graph: &mut Graph, node: Value) -> truecopy::Result<()> {
    let view = graph.view(node)?;
    match view.kind() {
        kind if !kind.is_node() => return Ok(()),
        Kind::Text => graph.set_text(node, "spoiled")?,
        Kind::Bytes => graph.set_bytes(node, b"spoiled")?,
        Kind::Record => graph.set_field(node, "value", u128::MAX)?,
        kind if kind.is_container() && !view.is_empty() => graph.set(node, 0, u128::MAX)?,
        _ => {}
    }
    graph.set_type_name(node, "Spoiled")
}

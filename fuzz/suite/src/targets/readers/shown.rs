//! What is shown of a value is the value, and holds nothing that a terminal would act on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use truecopy::View;
use truecopy::show::{self, Described};
use truecopy_harness::Oracle::Legible;
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Shape, Source, Verdict};
use truecopy_payload::{Census, Drawing, Envelopes};

use super::{Tools, agrees, notation};
use crate::oracle::{Checked, finding};
use crate::targets::documents::generate::decimal;

/// Past the depths at which indentation stops and paths lose their middle.
const DEEPEST: u8 = 56;

#[derive(Serialize, Deserialize)]
pub(crate) struct Shown {
    value: Plan,
    depth: u8,
    precision: u8,
}

/// Usually none.
pub(super) fn depth(source: &mut Source<'_>) -> u8 {
    source.byte().saturating_sub(u8::MAX - DEEPEST)
}

/// `value` inside that many tuples, with its references still pointing at its own nodes.
pub(super) fn buried(value: &Plan, depth: u8) -> Plan {
    let (mut value, depth) = (Plan::capture(value.to_graph().root()), depth.min(DEEPEST));
    value.for_each(&mut |plan| {
        if let Plan::Ref(number) = plan {
            *number += u32::from(depth);
        }
    });
    (0..depth).fold(value, |inner, _| Plan::node("", Body::Tuple, vec![inner]))
}

impl Shown {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let (depth, precision) = (depth(source), source.byte());
        let value = match source.below(8) {
            5 => Plan::Node(Box::new(decimal(source.byte(), Vec::new()))),
            6 => Plan::node(truecopy::BIG_INTEGER, source.blob(), Vec::new()),
            7 => Plan::node(&source.word().repeat(usize::from(source.byte())), source.text(), Vec::new()),
            _ => source.graph(),
        };
        Self { value, depth, precision }
    }

    pub fn plan(&self) -> Plan {
        buried(&self.value, self.depth)
    }

    pub fn check(&self, tools: &Tools) -> Verdict {
        let (graph, most) = (self.plan().to_graph(), usize::from(self.precision));
        let root = graph.root();
        let whole = notation::print(root, false, None);
        for (expected, actual) in [
            (whole.clone(), format!("{graph}")),
            (whole.clone(), format!("{graph:?}")),
            (whole, format!("{root:?}")),
            (notation::print(root, true, None), format!("{root:#}")),
            (notation::print(root, false, Some(most)), format!("{root:.most$}")),
            (notation::described(root, None), format!("{:#}", Described(root))),
            (notation::described(root, Some(most)), format!("{:.most$}", Described(root))),
        ] {
            harmless("the printed value", &actual)?;
            agrees(Legible, "the printed value", expected, actual)?;
        }
        renders(tools, root, &Envelopes::default())?;
        census(tools, root).map(|()| Shape::of([&self.value]))
    }
}

/// Controls, the marks that reorder text, and those that take no room.
pub(super) fn harmless(what: &str, text: &str) -> Checked {
    let is_harmful = |c: &char| {
        c.is_control() && *c != '\n'
            || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
    };
    text.chars()
        .find(is_harmful)
        .map_or(Ok(()), |harmful| Err(finding!(Legible, Misreported, "{what} holds a raw {harmful:?}")))
}

/// For any value, however it was come by.
pub(super) fn renders(tools: &Tools, root: View<'_>, envelopes: &Envelopes) -> Checked {
    [false, true].into_iter().try_for_each(|all| {
        harmless("the tree", &(tools.tree)(root, envelopes, all))?;
        let mut out = Vec::new();
        let drawn = Drawing::begin(&mut out, all)
            .and_then(|mut drawing| drawing.add("", root, envelopes).and_then(|()| drawing.finish()));
        drawn.expect("a Vec takes every write");
        let dot = String::from_utf8_lossy(&out);
        harmless("the drawing", &dot)?;
        // Whatever is outside the quotes is Graphviz's own language, and none of it may come from the data.
        let unescaped = dot.replace("\\\\", "").replace("\\\"", "");
        let statements =
            String::from_iter(unescaped.split('"').step_by(2)).replace(|c: char| c.is_ascii_digit(), "");
        let known = ["n", "->", "[label=]", "[label=", "+", "]", "penwidth=]", "}"];
        let foreign =
            statements.lines().skip(4).flat_map(str::split_whitespace).find(|word| !known.contains(word));
        agrees(Legible, "data outside the drawing's labels", None, foreign)
    })
}

/// The counts, and the lines of the whole tree, against a count of the mentions of each node.
fn census(tools: &Tools, root: View<'_>) -> Checked {
    let (mut left, mut mentions) = (usize::MAX, BTreeMap::new());
    notation::count_mentions(root, &mut left, &mut mentions);
    let (met, references) = (usize::MAX - left, mentions.values().map(|count| count - 1).sum::<usize>());
    let shared = mentions.values().filter(|&&count| count > 1).count();
    let mut census = Census::default();
    census.add(root);
    let counts = [census.values, census.references, census.shared_nodes].map(|count| count as usize);
    agrees(
        Legible,
        "the values, references and shared nodes",
        [met - references, references, shared],
        counts,
    )?;
    let is_cyclic = Shape::of([&Plan::capture(root)]).cyclic;
    agrees(Legible, "whether there is a cycle", is_cyclic, census.cycles > 0)?;

    let (mut pending, mut keys, mut stored) = (vec![root], 0, 0);
    while let Some(view) = pending.pop() {
        if view.node_id().is_some_and(|id| mentions.remove(&id).is_some()) {
            keys += view.entries().filter(|(key, _)| !key.kind().is_container()).count();
            stored += match Body::capture(view) {
                Body::Text(text) => text.len(),
                Body::Bytes(bytes) => bytes.len(),
                _ => show::stored_bytes(view),
            };
            pending.extend(view.children());
        }
    }
    agrees(Legible, "the size of the contents", stored as u64, census.text_bytes + census.binary_bytes)?;
    let lines = (tools.tree)(root, &Envelopes::default(), true).lines().count();
    agrees(Legible, "the number of lines in the tree", met - keys, lines)
}

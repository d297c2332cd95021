//! Values as a Graphviz drawing: a box for each container or shared node, with its other children inside.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{self, Write};

use truecopy::{NodeId, View, show};

use super::label::{self, Steps};
use super::{Envelopes, counted};

/// What an elided drawing holds for each value.
const BOXES: usize = 100;
const CHILDREN: usize = 20;
const CHARACTERS: usize = 40;
/// Contents are cut even when all is asked for, since Graphviz refuses a string of over 16 KiB.
const MOST_CHARACTERS: usize = 400;

/// A drawing of one value or more.
pub struct Drawing<'a> {
    out: &'a mut dyn Write,
    all: bool,
    boxes: usize,
    elided: bool,
}

/// The boxes of one value.
struct Boxes<'g> {
    shared: BTreeSet<NodeId>,
    numbers: BTreeMap<Option<NodeId>, usize>,
    waiting: VecDeque<View<'g>>,
}

impl<'a> Drawing<'a> {
    pub fn begin(out: &'a mut dyn Write, all: bool) -> io::Result<Self> {
        writeln!(
            out,
            "digraph value {{\n  rankdir=LR\n  node [shape=box fontname=monospace]\n  edge [fontname=monospace]"
        )?;
        Ok(Self { out, all, boxes: 0, elided: false })
    }

    /// Draws breadth first, so that what is left out is what lies furthest from the root.
    pub fn add(&mut self, caption: &str, root: View<'_>, envelopes: &Envelopes) -> io::Result<()> {
        let shared = show::repeated_nodes(root, usize::MAX).collect();
        let numbers = BTreeMap::from([(root.node_id(), self.boxes)]);
        let mut boxes = Boxes { shared, numbers, waiting: VecDeque::from([root]) };
        let mut caption = format!("{caption}{}", label::opening(envelopes.at(None)));
        while let Some(view) = boxes.waiting.pop_front() {
            self.draw(&std::mem::take(&mut caption), view, &mut boxes, envelopes)?;
        }
        self.boxes += boxes.numbers.len();
        Ok(())
    }

    /// Says whether anything was left out.
    pub fn finish(self) -> io::Result<bool> {
        writeln!(self.out, "}}").map(|()| self.elided)
    }

    fn draw<'g>(
        &mut self,
        caption: &str,
        view: View<'g>,
        boxes: &mut Boxes<'g>,
        envelopes: &Envelopes,
    ) -> io::Result<()> {
        let characters = Some(if self.all { MOST_CHARACTERS } else { CHARACTERS });
        let is_shared = |view: View<'_>| view.node_id().is_some_and(|id| boxes.shared.contains(&id));
        let has_box = |view: View<'_>| view.kind().is_container() || is_shared(view);
        let number = boxes.numbers[&view.node_id()];
        let held = view.children().len() / label::stride(view);
        let shown = if self.all { held } else { held.min(CHILDREN) };
        let steps = Steps::new(view, shown);
        let mut rows = vec![format!("{caption}{}", label::heading(view, characters))];
        for (offset, child) in view.children().take(shown * label::stride(view)).enumerate() {
            let step = match steps.key(offset).filter(|&key| !has_box(key)) {
                Some(_) if offset % 2 == 0 => continue,
                Some(key) => format!("{}: ", label::key(key, characters)),
                None => steps.name(offset),
            };
            let step = step + &label::opening(envelopes.at(view.node_id().map(|id| (id, offset))));
            let has_room =
                self.all || boxes.numbers.len() < BOXES || boxes.numbers.contains_key(&child.node_id());
            if has_box(child) && has_room {
                let next = self.boxes + boxes.numbers.len();
                let target = *boxes.numbers.entry(child.node_id()).or_insert(next);
                boxes.waiting.extend((target == next).then_some(child));
                let step = quoted(step.trim_end_matches([':', ' ', '→']), "");
                writeln!(self.out, "  n{number} -> n{target} [label={step}]")?;
            } else {
                let more = if has_box(child) { " …" } else { "" };
                self.elided |= has_box(child);
                rows.push(format!("{step}{}{more}", label::heading(child, characters)));
            }
        }
        if shown < held {
            self.elided = true;
            rows.push(format!(
                "… {}",
                counted((held - shown) as u64, &format!("more {}", label::child_noun(view.kind())))
            ));
        }
        let rows = Vec::from_iter(rows.iter().map(|row| quoted(row, "\\l"))).join(" + ");
        writeln!(self.out, "  n{number} [label={rows}{}]", if is_shared(view) { " penwidth=2" } else { "" })
    }
}

/// Graphviz acts on backslashes and on HTML entities inside a label, so both are escaped.
fn quoted(text: &str, ending: &str) -> String {
    format!("\"{}{ending}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}

//! A value with one edit made on purpose, and what `compare` and `differences` must say of it.

use serde::{Deserialize, Serialize};
use truecopy::{Kind, View};
use truecopy_harness::Oracle::Listed;
use truecopy_harness::plan::{Body, Plan, Style};
use truecopy_harness::{Shape, Source, Verdict, checks};

use super::shown::{self, buried};
use super::wording::Model;
use super::{Line, Tools, agrees};
use crate::oracle::Checked;
use crate::targets::documents::decimal_model::Decimal;
use crate::targets::documents::generate::decimal;

#[derive(Serialize, Deserialize)]
pub(crate) struct Edited {
    value: Plan,
    depth: u8,
    /// Which value is edited, counted depth first and taken modulo their number.
    site: u8,
    edit: Edit,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Edit {
    Replace(Plan),
    Rename(String),
    /// The same name and children under another body.
    Recast(Body),
    /// A small change to the contents, the case or the last field, at that distance from the end.
    Nudge(u8),
    Shorten,
    /// That many children go from the end to the front.
    Rotate(u8),
}

impl Edited {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let (depth, site) = (shown::depth(source), source.byte());
        let edit = match source.below(10) {
            0 => Edit::Replace(source.scalar(site)),
            1 => Edit::Replace(Plan::Ref(source.byte().into())),
            6 => Edit::Rotate(source.byte()),
            2 => Edit::Replace(source.small_graph()),
            3 => Edit::Rename(source.word()),
            4 => Edit::Recast(
                [Body::List, Body::Tuple, Body::Set, Body::Map, Body::Optional][source.below(5)].clone(),
            ),
            5 => Edit::Shorten,
            _ => Edit::Nudge(source.byte()),
        };
        let value = match source.below(8) {
            7 => Plan::node("", source.text(), Vec::new()),
            6 => match source.byte() {
                choice @ 192.. => Plan::Node(Box::new(decimal(choice, Vec::new()))),
                // Few distinct items, so that many alignments are nearly as good as the best.
                choice => {
                    let items = source.bytes(48).iter().map(|item| Plan::U8(item % (2 + choice % 4)));
                    Plan::node("", Body::List, items.collect())
                }
            },
            0..4 => source.tree(),
            _ => source.graph(),
        };
        Self { value, depth, site, edit }
    }

    pub fn plans(&self) -> (Plan, Plan) {
        let before = Plan::capture(self.value.to_graph().root());
        let (mut after, mut position) = (before.clone(), 0);
        let site = usize::from(self.site) % Shape::of([&before]).values;
        after.for_each(&mut |plan| {
            if position == site {
                self.edit.apply(plan);
            }
            position += 1;
        });
        (buried(&before, self.depth), buried(&after, self.depth))
    }

    pub fn check(&self, tools: &Tools) -> Verdict {
        let (before, after) = self.plans();
        let shape = Shape::of([&before, &after]);
        let (ours, theirs) = (before.to_graph(), after.to_graph_in(Style::Edited));
        let (ours, theirs) = (ours.root(), theirs.root());
        let (first, listed) = consistent(tools, ours, theirs)?;
        if !shape.shared && places_changed(ours, theirs) == Some(1) {
            agrees(Listed, "the list for one edit", Vec::from_iter(first), listed)?;
        }
        Ok(shape)
    }
}

/// What holds for any two values. Gives the first difference, and the list.
pub(super) fn consistent(
    tools: &Tools,
    before: View<'_>,
    after: View<'_>,
) -> Checked<(Option<Line>, Vec<Line>)> {
    let first = truecopy::compare(before, after);
    let words = first.as_ref().map(|found| (found.kind(), found.to_string()));
    agrees(Listed, "the first difference", &Model::default().first(before, after), &words)?;
    let is_placed = |found: &truecopy::Difference| {
        found.path().starts_with('$') && found.to_string().starts_with(&format!("{}: ", found.path()))
    };
    agrees(Listed, "whether its words begin with its path", true, first.as_ref().is_none_or(is_placed))?;

    let listed = (tools.differences)(before, after);
    let are_alike = checks::same(Listed, before, after).is_ok();
    agrees(Listed, "whether the list is empty", are_alike, listed.is_empty())?;
    let all = truecopy::differences(before, after);
    agrees(Listed, "the iterator's name", true, format!("{all:?}").starts_with("Differences"))?;
    agrees(Listed, "the count of differences", listed.len(), all.count())?;
    if let Some(fewest) = fewest_edits(before, after) {
        agrees(Listed, "the count for two lists of scalars", fewest, listed.len())?;
    }
    listed.iter().try_for_each(|(_, line)| shown::harmless("a difference", line))?;
    Ok((words, listed))
}

/// Levenshtein's distance, if both are plain lists of scalars.
fn fewest_edits(before: View<'_>, after: View<'_>) -> Option<usize> {
    let is_flat = |view: View<'_>| {
        view.kind() == Kind::List
            && view.type_name().is_none()
            && view.children().all(|item| item.node_id().is_none())
    };
    let mut row = (is_flat(before) && is_flat(after)).then(|| Vec::from_iter(0..=after.len()))?;
    for ours in before.children() {
        let mut next = vec![row[0] + 1];
        for (at, theirs) in after.children().enumerate() {
            let paired = row[at] + usize::from(ours.value() != theirs.value());
            next.push(paired.min(row[at + 1].min(next[at]) + 1));
        }
        row = next;
    }
    row.pop()
}

/// How many values of two trees differ in themselves. `None` if children have to be matched to tell.
fn places_changed(before: View<'_>, after: View<'_>) -> Option<usize> {
    if before.node_id().is_none() || after.node_id().is_none() {
        return Some(usize::from(before.value() != after.value()));
    }
    match (Decimal::short(before), Decimal::short(after)) {
        (Some(ours), Some(theirs)) => return Some(usize::from(ours != theirs)),
        (None, None) => {}
        _ => return None,
    }
    let bodies = (Body::capture(before), Body::capture(after));
    let own = usize::from(bodies.0 != bodies.1 || before.type_name() != after.type_name());
    match bodies {
        (Body::Variant(_, ours), Body::Variant(_, theirs))
            if ours != theirs && before.type_name() == after.type_name() =>
        {
            return Some(1);
        }
        (Body::Optional, Body::Optional) if before.len() != after.len() => return Some(1),
        (Body::Map | Body::Record(_), _) if bodies.0 != bodies.1 => return None,
        _ if before.children().len() != after.children().len() => return None,
        _ => {}
    }
    before.children().zip(after.children()).enumerate().try_fold(own, |sum, (offset, (ours, theirs))| {
        let is_key = before.kind() == Kind::Set || before.kind() == Kind::Map && offset % 2 == 0;
        places_changed(ours, theirs).filter(|&changed| changed == 0 || !is_key).map(|changed| sum + changed)
    })
}

impl Edit {
    fn apply(&self, plan: &mut Plan) {
        match (self, plan) {
            (Self::Replace(other), plan) => *plan = other.clone(),
            (Self::Rename(name), Plan::Node(node)) => node.name.clone_from(name),
            (Self::Recast(body), Plan::Node(node)) => node.body = body.clone(),
            (Self::Shorten, Plan::Node(node)) => drop(node.children.pop()),
            (&Self::Rotate(by), Plan::Node(node)) => {
                let by = usize::from(by) % node.children.len().max(1);
                node.children.rotate_right(by);
            }
            (&Self::Nudge(distance), Plan::Node(node)) => {
                let at = |len: usize| len.saturating_sub(distance.into());
                match &mut node.body {
                    Body::Text(text) => text.insert(text.floor_char_boundary(at(text.len())), 'è'),
                    Body::Utf16(units) => units.insert(at(units.len()), 0xdc00),
                    Body::Bytes(bytes) => bytes.insert(at(bytes.len()), 1),
                    Body::Array(_, bits) => bits.insert(at(bits.len()), 0),
                    Body::Variant(number, _) if distance % 2 == 0 => *number ^= 1,
                    Body::Variant(_, name) => {
                        name.push('x');
                        node.children.iter_mut().for_each(|payload| *payload = Plan::U8(distance));
                    }
                    Body::Record(fields) => fields.last_mut().into_iter().for_each(|last| last.push('x')),
                    _ => node.children.reverse(),
                }
            }
            (_, plan) => *plan = Plan::I64(1),
        }
    }
}

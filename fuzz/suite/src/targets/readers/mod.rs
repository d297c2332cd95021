//! Whole files, as `inspect`, `diff` and `convert` read, show and compare them.

mod containers;
mod edits;
mod files;
mod journal;
mod notation;
mod pastes;
mod rows;
mod shown;
mod wording;

use serde::{Deserialize, Serialize};
use truecopy::{DifferenceKind, View};
use truecopy_harness::{Finding, FindingKind, Oracle, Property, Source, Verdict};
use truecopy_payload::{
    self as payload, Entry, Envelopes, Format, Input, Inspected, Inspection, Reader, Summary,
};

use crate::oracle::Checked;
use crate::tested::Maker;

pub(crate) struct Readers(pub Maker);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Case {
    Journal(journal::Journal),
    Stored(files::Stored),
    Raw(files::Raw),
    Shown(shown::Shown),
    Edited(edits::Edited),
    Containers(containers::Containers),
    Rows(rows::Rows),
}

/// A difference's kind, and its path and description.
pub(crate) type Line = (DifferenceKind, String);
pub(crate) type Contents = payload::Result<(Vec<Inspected>, Summary)>;

/// The code under test.
#[derive(Clone)]
pub(crate) struct Tools {
    pub read: fn(&[u8], Option<Format>) -> Contents,
    /// Elided, or whole.
    pub tree: fn(View<'_>, &Envelopes, bool) -> String,
    pub differences: fn(View<'_>, View<'_>) -> Vec<Line>,
}

impl Default for Tools {
    fn default() -> Self {
        Self {
            read: |file, from| {
                let mut inspection = Inspection::new(reader(file, from)?, false);
                Ok((values(&mut inspection)?, inspection.finish()))
            },
            tree: |root, envelopes, all| {
                let mut tree = Vec::new();
                payload::write_tree(root, envelopes, all, &mut tree).expect("a Vec takes every write");
                String::from_utf8(tree).expect("a tree is text")
            },
            differences: |before, after| {
                truecopy::differences(before, after).map(|found| (found.kind(), found.to_string())).collect()
            },
        }
    }
}

fn reader(file: &[u8], from: Option<Format>) -> payload::Result<Reader<'_>> {
    Reader::new(Input::new("the file", file), from, &Default::default(), &|_| {})
}

/// Without the damaged parts.
fn values<T>(entries: impl Iterator<Item = payload::Result<Entry<T>>>) -> payload::Result<Vec<T>> {
    let value = |entry| if let Entry::Value(value) = entry { Some(value) } else { None };
    entries.filter_map(|entry| entry.map(value).transpose()).collect()
}

/// `what` names the thing that was compared with its model, as in "the census".
fn agrees<T: PartialEq + std::fmt::Debug>(oracle: Oracle, what: &str, expected: T, actual: T) -> Checked {
    if expected == actual {
        return Ok(());
    }
    let message = format!("{what} should be {expected:?}, but is {actual:?}");
    Err(Finding::new(oracle, FindingKind::Misreported, message))
}

impl Property for Readers {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let choice = source.byte();
        match choice % 8 {
            0 => Case::Journal(journal::Journal::generate(source)),
            1 => Case::Stored(files::Stored::generate(source)),
            2 => Case::Raw(files::Raw::generate(source)),
            3 => Case::Shown(shown::Shown::generate(source)),
            4 | 5 => Case::Edited(edits::Edited::generate(source)),
            7 if choice >= 128 => Case::Rows(rows::Rows::generate(source)),
            _ => Case::Containers(containers::Containers::generate(source)),
        }
    }

    fn check(&self, case: &Case) -> Verdict {
        let tools: Tools = self.0().part();
        match case {
            Case::Journal(case) => case.check(&tools),
            Case::Stored(case) => case.check(&tools),
            Case::Raw(case) => case.check(&tools),
            Case::Shown(case) => case.check(&tools),
            Case::Edited(case) => case.check(&tools),
            Case::Containers(case) => case.check(&tools),
            Case::Rows(case) => case.check(&tools),
        }
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        let file = |bytes: &[u8]| format!("file: \"{}\"", bytes.escape_ascii());
        let pair = |(before, after)| vec![format!("before: {before}"), format!("after: {after}")];
        match case {
            Case::Journal(case) => vec![file(&case.file().0)],
            Case::Rows(case) => vec![file(&case.file())],
            Case::Stored(case) => case.describe(),
            Case::Raw(case) => {
                vec![format!("read as: {}", case.from.map_or("detected", Format::name)), file(&case.bytes)]
            }
            Case::Shown(case) => vec![format!("value: {}", case.plan())],
            Case::Edited(case) => pair(case.plans()),
            Case::Containers(case) => pair(case.plans()),
        }
    }
}

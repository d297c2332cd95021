//! The differences between two files.

mod journals;
mod listing;
mod marks;
mod side;

use serde::Serialize;
use truecopy::{DifferenceKind, Kind};

use super::{Format, Place, Reader, Result};
use listing::{Listing, word};
use side::Side;

/// One difference, and the value of each file that it is in, where the file has several.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    pub kind: &'static str,
    pub path: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub a: Option<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub b: Option<Place>,
}

/// How two files differ.
#[derive(Debug, Default, Serialize)]
pub struct DiffReport {
    /// How many differences there are, listed or not.
    pub total: u64,
    pub differences: Vec<Change>,
    /// How many parts of the two files could not be read.
    pub damaged: u64,
    /// What the user should know about how the files were compared.
    pub notes: Vec<String>,
}

/// How to compare.
#[derive(Clone, Copy)]
pub struct Diff {
    /// How many differences are put into words.
    pub most: usize,
    /// Whether envelopes inside a value are compared as the maps that they are.
    pub sealed: bool,
    /// Whether it is no difference that only one file has a value in an envelope or a snapshot.
    pub values_only: bool,
}

impl Diff {
    pub fn run<'a>(self, a: Reader<'a>, b: Reader<'a>) -> Result<DiffReport> {
        let mut listing = Listing::new(self.most, format!("{} against {}", a.name(), b.name()));
        let layouts = [a.layout(), b.layout()];
        // Native and Kryo records are what envelopes carry, so against them an envelope is only another format.
        let marks_roots =
            !layouts.iter().any(|layout| matches!(layout.format, Format::Truecopy | Format::Kryo));
        let mut sides = [a, b].map(|reader| Side::new(reader, self, marks_roots));
        for (ours, theirs) in [(0, 1), (1, 0)] {
            // An empty file is a journal if the other one is.
            if layouts[theirs].is_journal && !sides[theirs].reader.is_blank() {
                sides[ours].reader.take_as_journal();
            }
            if !marks_roots && !self.values_only && layouts[ours].format.carrier().is_some() {
                let name = sides[ours].reader.name();
                listing.note(format!(
                    "{name} has the format {}, and is compared by what it holds",
                    layouts[ours].format
                ));
            }
            if layouts[ours].is_snapshot && !layouts[theirs].is_snapshot && !self.values_only {
                let words = ["a snapshot became a bare value", "a bare value became a snapshot"][ours];
                listing.add(word(DifferenceKind::Type), [None; 2], || ("$".to_owned(), words.to_owned()))?;
            }
        }
        // What `convert` makes of a journal in a format that wants one value is still alike.
        let is_listed = |ours: usize, theirs: usize| {
            let is_list =
                sides[ours].reader.first().is_some_and(|first| first.graph.root().kind() == Kind::List);
            is_list && !layouts[ours].is_journal && layouts[ours].format.lists(layouts[theirs].format)
        };
        if layouts.iter().all(|layout| !layout.is_journal) || is_listed(0, 1) || is_listed(1, 0) {
            let mut whole = |side: usize| {
                if layouts[side].is_journal {
                    listing.note(format!(
                        "the values in {} are compared as one list",
                        sides[side].reader.name()
                    ));
                }
                sides[side].whole(&mut |damage| {
                    let damage = [0, 1].map(|own| (own == side).then_some(&damage));
                    listing.damage(damage.map(|damage| Some(damage?.place)), damage)
                })
            };
            let (ours, theirs) = (whole(0)?, whole(1)?);
            listing.values(ours, theirs)?;
        } else {
            let [a, b] = &mut sides;
            journals::compare(a, b, &mut listing)?;
        }
        let [ours, theirs] =
            sides.each_ref().map(|side| Vec::from_iter(side.payload_formats.iter().copied()).join(" and "));
        if ours != theirs && !ours.is_empty() && !theirs.is_empty() {
            listing.note(format!(
                "the envelopes of A hold {ours} and those of B {theirs}; only their values are compared"
            ));
        }
        listing.report.notes.extend(sides.into_iter().filter_map(|side| side.unopened));
        Ok(listing.report)
    }
}

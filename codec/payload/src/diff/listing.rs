//! Putting the differences into words, and counting those that there is no room for.

use truecopy::show::{self, Described};
use truecopy::{DifferenceKind, compare, differences};

use super::side::Opened;
use super::{Change, DiffReport, marks};
use crate::error::Fault;
use crate::limits::limits;
use crate::{Damage, Entry, Place, Refusal, ReportSize, Result};

/// The value of each file that a difference is in, where the file has several.
type Places = [Option<Place>; 2];

pub(super) struct Listing {
    pub report: DiffReport,
    most: usize,
    size: ReportSize,
    /// What a refusal calls the two files.
    name: String,
}

impl Listing {
    pub fn new(most: usize, name: String) -> Self {
        Self { report: DiffReport::default(), most, size: ReportSize::default(), name }
    }

    pub fn note(&mut self, note: String) {
        self.report.notes.push(note);
    }

    pub fn add(
        &mut self,
        kind: &'static str,
        [a, b]: Places,
        words: impl FnOnce() -> (String, String),
    ) -> Result<()> {
        self.report.total += 1;
        if self.report.differences.len() < self.most {
            let (path, message) = words();
            self.size.add(path.len() + message.len(), &self.name)?;
            self.report.differences.push(Change { kind, path, message, a, b });
        }
        Ok(())
    }

    /// What could not be read cannot be called alike, so it is a difference even if both files have it.
    pub fn damage(&mut self, places: Places, damage: [Option<&Damage>; 2]) -> Result<()> {
        self.report.damaged += damage.iter().flatten().count() as u64;
        self.add("damage", places, || {
            let sides = ["A", "B"].into_iter().zip(damage);
            let words = sides.filter_map(|(side, damage)| Some(format!("in {side}, {}", damage?)));
            ("$".to_owned(), Vec::from_iter(words).join("; "))
        })
    }

    pub fn entries(&mut self, a: Option<Entry<Opened>>, b: Option<Entry<Opened>>) -> Result<()> {
        let places = [&a, &b].map(|entry| match entry.as_ref()? {
            Entry::Value(value) => value.place,
            Entry::Damaged(damage) => Some(damage.place),
        });
        let (verb, mut lone) = match (a, b) {
            (Some(Entry::Value(ours)), Some(Entry::Value(theirs))) => return self.values(ours, theirs),
            (Some(Entry::Value(removed)), None) => ("removed", removed),
            (None, Some(Entry::Value(added))) => ("added", added),
            (None, None) => return Ok(()),
            (a, b) => {
                let damage = [&a, &b]
                    .map(|entry| if let Some(Entry::Damaged(damage)) = entry { Some(damage) } else { None });
                return self.damage(places, damage);
            }
        };
        self.add(word(DifferenceKind::Value), places, || {
            unmark(&mut lone);
            ("$".to_owned(), format!("{verb} {}", Described(lone.graph.root())))
        })
    }

    pub fn values(&mut self, mut ours: Opened, mut theirs: Opened) -> Result<()> {
        let Some(first) = compare(&ours.graph, &theirs.graph) else { return Ok(()) };
        let limit = limits().max_values();
        if show::stored(&ours.graph).0 + show::stored(&theirs.graph).0 > limit {
            return Err(Fault::from(Refusal::TooLargeToCompare(limit)).at(ours.place).in_file(&self.name));
        }
        let (places, earlier) = ([ours.place, theirs.place], self.report.total);
        if ours.is_marked || theirs.is_marked {
            for difference in differences(&ours.graph, &theirs.graph) {
                if let Some(words) = marks::words(&difference) {
                    self.add(word(DifferenceKind::Type), places, || {
                        (marks::path(&difference), words.to_owned())
                    })?;
                }
            }
            [&mut ours, &mut theirs].into_iter().for_each(unmark);
        }
        let mut found = differences(&ours.graph, &theirs.graph);
        for difference in found.by_ref().take(self.most - self.report.differences.len()) {
            let (path, line) = (difference.path(), difference.to_string());
            self.add(word(difference.kind()), places, || {
                (path.to_owned(), line[path.len() + ": ".len()..].to_owned())
            })?;
        }
        self.report.total += found.count() as u64;
        if self.report.total == earlier {
            let words = || (marks::path(&first), "the same values are in other envelopes".to_owned());
            self.add(word(DifferenceKind::Type), places, words)?;
        }
        Ok(())
    }
}

fn unmark(value: &mut Opened) {
    if value.is_marked {
        // A graph that is too full to edit keeps its marks, which then show in the words.
        let _ = marks::unmark(&mut value.graph);
    }
}

pub(super) fn word(kind: DifferenceKind) -> &'static str {
    match kind {
        DifferenceKind::Type => "type",
        DifferenceKind::Sharing => "sharing",
        _ => "value",
    }
}

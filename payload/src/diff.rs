//! The differences between two files.
//!
//! Journals are compared value by value, looking a little way ahead so that a line which was added or
//! removed does not make every later one differ.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hasher};

use serde::Serialize;
use truecopy::show::Described;
use truecopy::{DifferenceKind, Graph, Kind, compare, differences};

use super::{Envelopes, Item, Opening, Place, Reader, Result};

/// How far ahead each journal is held.
const WINDOW_VALUES: usize = 256;
const WINDOW_BYTES: usize = 8 << 20;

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
}

struct Held {
    graph: Graph,
    place: Option<Place>,
    fingerprint: u64,
}

/// One file, and the values that have been read from it but not compared.
struct Side<'a> {
    reader: Reader<'a>,
    sealed: bool,
    window: VecDeque<Held>,
    /// The first envelope that could not be opened.
    unopened: Option<String>,
}

impl Side<'_> {
    fn opened(&mut self, mut graph: Graph, place: Option<Place>) -> Held {
        let mut envelopes = Envelopes::default();
        if !self.sealed {
            envelopes.open(&mut graph, self.reader.codec());
        }
        for envelope in envelopes.found {
            if let Opening::Failed { error } = envelope.outcome {
                let (name, place) = (self.reader.name(), Place::before(place, &envelope.path));
                self.unopened.get_or_insert_with(|| {
                    format!("{name}: the envelope at {place} is compared unopened: {error}")
                });
            }
        }
        Held { graph, place, fingerprint: 0 }
    }

    fn hold(&mut self, item: Item) {
        let mut held = self.opened(item.document.graph, item.place);
        // Equal values give equal bytes. One too large to encode is merely never found again.
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.reader.codec().encode(&held.graph).unwrap_or_default());
        held.fingerprint = hasher.finish();
        self.window.push_back(held);
    }

    fn fill(&mut self, values: usize) -> Result<()> {
        let mut bytes: usize =
            if values > 1 { self.window.iter().map(|held| held.graph.footprint()).sum() } else { 0 };
        while self.window.len() < values && (bytes < WINDOW_BYTES || self.window.len() < 2) {
            let Some(item) = self.reader.next().transpose()? else { break };
            bytes += item.document.graph.footprint();
            self.hold(item);
        }
        Ok(())
    }

    /// All of the file as one value.
    fn whole(&mut self, first: Item, notes: &mut Vec<String>) -> Result<Held> {
        if first.place.is_none() {
            return Ok(self.opened(first.document.graph, None));
        }
        notes.push(format!("the values in {} are compared as one list", self.reader.name()));
        let graph = self.reader.gather(first)?.document.graph;
        Ok(self.opened(graph, None))
    }
}

impl Diff {
    pub fn run(self, a: Reader<'_>, b: Reader<'_>) -> Result<DiffReport> {
        let side = |reader| Side { reader, sealed: self.sealed, window: VecDeque::new(), unopened: None };
        let (mut a, mut b, mut report) = (side(a), side(b), DiffReport::default());
        let firsts = [a.reader.first()?, b.reader.first()?];
        // A journal becomes a list in a format that holds one value, and is still alike.
        let is_list = |item: &Item| {
            item.place.is_none()
                && !item.document.format.is_stream()
                && item.document.graph.root().kind() == Kind::List
        };
        let is_whole = firsts.iter().all(|item| item.place.is_none()) || firsts.iter().any(is_list);
        let [first_a, first_b] = firsts;
        if is_whole {
            let (ours, theirs) = (a.whole(first_a, &mut report.notes)?, b.whole(first_b, &mut report.notes)?);
            self.pair(Some(ours), Some(theirs), &mut report);
        } else {
            a.hold(first_a);
            b.hold(first_b);
            self.journals(&mut a, &mut b, &mut report)?;
        }
        report.notes.extend(a.unopened.into_iter().chain(b.unopened));
        Ok(report)
    }

    fn journals(self, a: &mut Side<'_>, b: &mut Side<'_>, report: &mut DiffReport) -> Result<()> {
        loop {
            a.fill(1)?;
            b.fill(1)?;
            let (ours, theirs) = match (a.window.front(), b.window.front()) {
                (None, None) => return Ok(()),
                (Some(ours), Some(theirs)) if ours.fingerprint != theirs.fingerprint => {
                    a.fill(WINDOW_VALUES)?;
                    b.fill(WINDOW_VALUES)?;
                    out_of_step(&a.window, &b.window)
                }
                _ => (1, 1),
            };
            for position in 0..ours.max(theirs) {
                let take = |side: &mut Side<'_>, count| side.window.pop_front_if(|_| position < count);
                self.pair(take(a, ours), take(b, theirs), report);
            }
        }
    }

    fn pair(self, a: Option<Held>, b: Option<Held>, report: &mut DiffReport) {
        let room = self.most - report.differences.len();
        let place = |held: &Option<Held>| held.as_ref().and_then(|held| held.place);
        let change = |kind, path: &str, message| Change {
            kind,
            path: path.to_owned(),
            message,
            a: place(&a),
            b: place(&b),
        };
        let (verb, lone) = match (&a, &b) {
            (None, None) => return,
            (Some(removed), None) => ("removed", removed),
            (None, Some(added)) => ("added", added),
            (Some(ours), Some(theirs)) if compare(&ours.graph, &theirs.graph).is_none() => return,
            (Some(ours), Some(theirs)) => {
                let mut found = differences(&ours.graph, &theirs.graph);
                for difference in found.by_ref().take(room) {
                    let (path, line) = (difference.path(), difference.to_string());
                    let message = line[path.len() + ": ".len()..].to_owned();
                    report.differences.push(change(word(difference.kind()), path, message));
                    report.total += 1;
                }
                report.total += found.count() as u64;
                return;
            }
        };
        report.total += 1;
        if room > 0 {
            let message = format!("{verb} {}", Described(lone.graph.root()));
            report.differences.push(change(word(DifferenceKind::Value), "$", message));
        }
    }
}

/// How many values of each window come before the nearest pair that is alike. If there is none, half of
/// what both hold, so that the search costs a bounded amount for each value.
fn out_of_step(a: &VecDeque<Held>, b: &VecDeque<Held>) -> (usize, usize) {
    let alike = |&(ours, theirs): &(usize, usize)| {
        a.get(ours).zip(b.get(theirs)).is_some_and(|(ours, theirs)| ours.fingerprint == theirs.fingerprint)
    };
    let ring = |far: usize| (0..=far).rev().flat_map(move |near| [(far, near), (near, far)]);
    let half = a.len().min(b.len()).div_ceil(2);
    (1..a.len().max(b.len())).flat_map(ring).find(alike).unwrap_or((half, half))
}

fn word(kind: DifferenceKind) -> &'static str {
    match kind {
        DifferenceKind::Type => "type",
        DifferenceKind::Sharing => "sharing",
        _ => "value",
    }
}

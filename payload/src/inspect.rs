//! Going through a file to look at it: its envelopes are opened, and its values counted.

use std::collections::BTreeSet;

use serde::Serialize;
use truecopy::Graph;

use super::{Census, Envelopes, Format, Item, Opening, Place, Reader, Result};

/// A file in figures.
#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    /// `json` for a journal in which only some lines are envelopes.
    pub format: Format,
    pub snapshot: bool,
    pub bytes: u64,
    /// Lines or records, or 1.
    pub documents: u64,
    /// Those that the file is made of, and those inside its values.
    pub envelopes: u64,
    pub unopened_envelopes: u64,
    pub payload_formats: BTreeSet<&'static str>,
    pub payload_bytes: u64,
    #[serde(flatten)]
    pub census: Census,
}

/// One value of the file, with what its envelopes hold in their places.
pub struct Inspected {
    pub place: Option<Place>,
    pub graph: Graph,
    pub envelopes: Envelopes,
}

/// Gives each value in turn, and sums them up meanwhile.
pub struct Inspection<'a> {
    reader: Reader<'a>,
    sealed: bool,
    first: Option<Item>,
    summary: Summary,
}

impl<'a> Inspection<'a> {
    /// With `sealed`, envelopes inside a value are left as the maps that they are.
    pub fn new(mut reader: Reader<'a>, sealed: bool) -> Result<Self> {
        let first = reader.first()?;
        let summary = Summary {
            format: first.document.format,
            snapshot: first.document.is_snapshot,
            bytes: 0,
            documents: 0,
            envelopes: 0,
            unopened_envelopes: 0,
            payload_formats: BTreeSet::new(),
            payload_bytes: 0,
            census: Census::default(),
        };
        Ok(Self { reader, sealed, first: Some(first), summary })
    }

    pub fn finish(self) -> Summary {
        Summary { bytes: self.reader.bytes(), ..self.summary }
    }

    fn inspect(&mut self, Item { document, place }: Item) -> Inspected {
        let (mut graph, mut envelopes, summary) =
            (document.graph, Envelopes::around(document.seal), &mut self.summary);
        if !self.sealed {
            envelopes.open(&mut graph, self.reader.codec());
        }
        if summary.format != document.format {
            summary.format = Format::Json;
        }
        summary.documents += 1;
        summary.census.add(graph.root());
        for envelope in &envelopes.found {
            summary.envelopes += 1;
            match envelope.outcome {
                Opening::Opened(seal) => {
                    summary.payload_formats.insert(seal.serde);
                    summary.payload_bytes += seal.payload_bytes as u64;
                }
                Opening::Failed { .. } => summary.unopened_envelopes += 1,
            }
        }
        Inspected { place, graph, envelopes }
    }
}

impl Iterator for Inspection<'_> {
    type Item = Result<Inspected>;

    fn next(&mut self) -> Option<Result<Inspected>> {
        let item = self.first.take().map(Ok).or_else(|| self.reader.next())?;
        Some(item.map(|item| self.inspect(item)))
    }
}

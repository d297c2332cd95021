//! Going through a file to look at it: its envelopes are opened, and its values counted.

use std::collections::BTreeSet;

use serde::Serialize;
use truecopy::Graph;

use super::{Census, Entry, Envelopes, Flink, Format, Item, Opening, Place, Reader, Result};

/// A file in figures.
#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    /// `json` or `cbor` for a journal in which only some values are envelopes.
    pub format: Format,
    pub snapshot: bool,
    pub bytes: u64,
    /// Lines or records, or 1.
    pub documents: u64,
    /// Whether each of them is one line.
    #[serde(skip)]
    pub is_by_line: bool,
    /// The parts between them that could not be read, and their size.
    pub damaged: u64,
    pub damaged_bytes: u64,
    /// Those that the file is made of, and those inside its values.
    pub envelopes: u64,
    pub unopened_envelopes: u64,
    pub payload_formats: BTreeSet<&'static str>,
    pub payload_bytes: u64,
    /// Those that its Kryo records were read as.
    pub flink_versions: BTreeSet<Flink>,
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
    summary: Summary,
}

impl<'a> Inspection<'a> {
    /// With `sealed`, envelopes inside a value are left as the maps that they are.
    pub fn new(reader: Reader<'a>, sealed: bool) -> Self {
        let summary = Summary {
            format: reader.layout().format,
            snapshot: reader.layout().is_snapshot,
            bytes: 0,
            documents: 0,
            is_by_line: false,
            damaged: 0,
            damaged_bytes: 0,
            envelopes: 0,
            unopened_envelopes: 0,
            payload_formats: BTreeSet::new(),
            payload_bytes: 0,
            flink_versions: BTreeSet::new(),
            census: Census::default(),
        };
        Self { reader, sealed, summary }
    }

    pub fn name(&self) -> &str {
        self.reader.name()
    }

    pub fn finish(self) -> Summary {
        Summary { bytes: self.reader.bytes(), is_by_line: self.reader.is_by_line(), ..self.summary }
    }

    fn inspect(&mut self, Item { document, place, .. }: Item) -> Inspected {
        let (mut graph, mut envelopes, summary) =
            (document.graph, Envelopes::around(document.seal), &mut self.summary);
        if !self.sealed {
            envelopes.open(&mut graph, &mut self.reader);
        }
        if summary.format != document.format {
            summary.format = if document.format.is_text() { Format::Json } else { Format::Cbor };
        }
        summary.documents += 1;
        summary.flink_versions.extend(document.flink);
        summary.census.add(graph.root());
        for envelope in &envelopes.found {
            summary.envelopes += 1;
            match envelope.outcome {
                Opening::Opened(seal) => {
                    summary.payload_formats.insert(seal.serde);
                    summary.flink_versions.extend(seal.flink_version);
                    summary.payload_bytes += seal.payload_bytes as u64;
                }
                Opening::Failed { .. } => summary.unopened_envelopes += 1,
            }
        }
        Inspected { place, graph, envelopes }
    }
}

impl Iterator for Inspection<'_> {
    type Item = Result<Entry<Inspected>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.reader.next()?.map(|entry| match entry {
            Entry::Value(item) => Entry::Value(self.inspect(item)),
            Entry::Damaged(damage) => {
                self.summary.damaged += 1;
                self.summary.damaged_bytes += damage.bytes;
                Entry::Damaged(damage)
            }
        }))
    }
}

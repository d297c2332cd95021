//! One of the two files, and its values as they are compared.

use std::collections::BTreeSet;

use truecopy::{Codec, Graph, Limits};

use super::{Diff, marks};
use crate::error::Fault;
use crate::{Complaint, Damage, Document, Entry, Envelopes, Opening, PayloadError, Place, Reader, Result};

/// A value with what its envelopes hold in their places.
pub(super) struct Opened {
    pub graph: Graph,
    pub place: Option<Place>,
    /// Whether the graph has [marks].
    pub is_marked: bool,
}

pub(super) struct Side<'a> {
    pub reader: Reader<'a>,
    settings: Diff,
    /// Whether an envelope around a whole value counts, and is not just the file's format.
    marks_roots: bool,
    /// With no limits, since what envelopes hold can come to more than the value that held them.
    pub codec: Codec,
    /// The first envelope that could not be opened.
    pub unopened: Option<String>,
    pub payload_formats: BTreeSet<&'static str>,
}

impl<'a> Side<'a> {
    pub fn new(reader: Reader<'a>, settings: Diff, marks_roots: bool) -> Self {
        let codec =
            Codec::with_limits(Limits::default().with_max_bytes(usize::MAX).with_max_values(usize::MAX));
        Self { reader, settings, marks_roots, codec, unopened: None, payload_formats: BTreeSet::new() }
    }

    pub fn next(&mut self) -> Result<Option<Entry<Opened>>> {
        Ok(match self.reader.next().transpose()? {
            Some(Entry::Value(item)) => Some(Entry::Value(self.opened(item.document, item.place)?)),
            Some(Entry::Damaged(damage)) => Some(Entry::Damaged(damage)),
            None => None,
        })
    }

    /// All of the file as one value.
    pub fn whole(&mut self, skip: &mut dyn FnMut(Damage) -> Result<()>) -> Result<Opened> {
        let document = self.reader.whole(&mut |_| {}, skip)?;
        self.opened(document, None)
    }

    fn opened(&mut self, document: Document, place: Option<Place>) -> Result<Opened> {
        let (mut graph, mut envelopes) = (document.graph, Envelopes::default());
        if !self.settings.sealed {
            envelopes.open(&mut graph, &mut self.reader);
        }
        self.payload_formats.extend(document.seal.map(|seal| seal.serde));
        for envelope in &envelopes.found {
            match &envelope.outcome {
                Opening::Opened(seal) => drop(self.payload_formats.insert(seal.serde)),
                Opening::Failed { error } => {
                    let (name, place) = (self.reader.name(), Place::before(place, &envelope.path));
                    self.unopened.get_or_insert_with(|| {
                        format!("{name}: the envelope at {place} is compared unopened: {error}")
                    });
                }
            }
        }
        let root = (self.marks_roots && document.seal.is_some()).then_some(None);
        let mut is_marked = false;
        for slot in envelopes.opened().iter().copied().chain(root).filter(|_| !self.settings.values_only) {
            marks::mark(&mut graph, slot).map_err(|error| self.too_large(error))?;
            is_marked = true;
        }
        Ok(Opened { graph, place, is_marked })
    }

    pub fn too_large(&self, error: truecopy::Error) -> PayloadError {
        Fault::from(Complaint::new(self.reader.layout().format, error)).in_file(self.reader.name())
    }
}

//! Labels: the names that a node carries, stored once per graph.
//!
//! A label is a kind, a type name, and a variant's or record's own names. Equal labels have equal
//! ids within a graph, which is what lets a writer spell each one once and stay canonical.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use super::Kind;
use super::cell::{LabelId, MAX_LABELS, NO_LABEL};
use crate::hash::Hasher;
use crate::{ErrorKind, Result};

#[derive(Clone, Default)]
pub(crate) struct Labels {
    store: Store,
    /// Empty until there are more than `SCANNED` labels.
    index: HashTable<LabelId>,
    hasher: Hasher,
}

/// Up to this many labels, comparing with each is quicker than hashing.
const SCANNED: usize = 8;

#[derive(Clone, Default)]
struct Store {
    text: String,
    /// The byte length of every name, in order.
    lengths: Vec<u32>,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: Kind,
    variant_index: u32,
    text: (u32, u32),
    lengths: (u32, u32),
}

/// One label. Its first name is the type name, which is empty if there is none; a variant's name or
/// a record's field names follow.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Label<'a> {
    pub kind: Kind,
    pub variant_index: u32,
    lengths: &'a [u32],
    text: &'a str,
}

impl<'a> Label<'a> {
    #[inline]
    pub fn type_name(self) -> &'a str {
        &self.text[..self.lengths[0] as usize]
    }

    /// The variant's name, or the record's field names.
    #[inline]
    pub fn members(self) -> Names<'a> {
        Names { text: &self.text[self.lengths[0] as usize..], lengths: self.lengths[1..].iter() }
    }

    /// As [`Label::members`], without the checks that slicing a `str` takes.
    #[inline]
    pub fn member_bytes(self) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = &self.text.as_bytes()[self.lengths[0] as usize..];
        self.lengths[1..].iter().map(move |&len| rest.split_off(..len as usize).unwrap_or_default())
    }
}

#[derive(Clone, Default)]
pub(crate) struct Names<'a> {
    text: &'a str,
    lengths: std::slice::Iter<'a, u32>,
}

impl<'a> Iterator for Names<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let (name, rest) = self.text.split_at(*self.lengths.next()? as usize);
        self.text = rest;
        Some(name)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.lengths.size_hint()
    }
}

impl ExactSizeIterator for Names<'_> {}

impl Store {
    #[inline]
    fn get(&self, id: LabelId) -> Label<'_> {
        let Entry { kind, variant_index, text, lengths } = self.entries[id as usize - 1];
        Label {
            kind,
            variant_index,
            lengths: &self.lengths[lengths.0 as usize..lengths.1 as usize],
            text: &self.text[text.0 as usize..text.1 as usize],
        }
    }

    /// Forgets any names that were added after the last whole label.
    #[inline]
    fn drop_draft(&mut self) -> (u32, u32) {
        let (text, lengths) = self.entries.last().map_or((0, 0), |last| (last.text.1, last.lengths.1));
        self.text.truncate(text as usize);
        self.lengths.truncate(lengths as usize);
        (text, lengths)
    }
}

/// A label being spelled out, name by name. Dropping it leaves the labels as they were.
pub(crate) struct Draft<'a> {
    labels: &'a mut Labels,
    starts: (u32, u32),
}

impl Labels {
    /// Gives an empty set these labels, in order. They must differ, and come from one other set of labels.
    #[inline]
    pub fn fill<'a>(&mut self, labels: impl ExactSizeIterator<Item = Label<'a>> + Clone) {
        let (text, names) = (labels.clone())
            .fold((0, 0), |(text, names), label| (text + label.text.len(), names + label.lengths.len()));
        self.store = Store {
            text: String::with_capacity(text),
            lengths: Vec::with_capacity(names),
            entries: Vec::with_capacity(labels.len()),
        };
        let Store { text, lengths, entries } = &mut self.store;
        for label in labels {
            let starts = (text.len() as u32, lengths.len() as u32);
            text.push_str(label.text);
            lengths.extend_from_slice(label.lengths);
            let (text, lengths) = ((starts.0, text.len() as u32), (starts.1, lengths.len() as u32));
            entries.push(Entry { kind: label.kind, variant_index: label.variant_index, text, lengths });
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.store.entries.len()
    }

    #[inline]
    pub fn get(&self, id: LabelId) -> Label<'_> {
        self.store.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = Label<'_>> {
        (1..=self.len() as LabelId).map(|id| self.get(id))
    }

    pub fn reserve(&mut self, text: usize, names: usize) {
        self.store.text.reserve(text);
        self.store.lengths.reserve(names);
    }

    /// Every name, end to end.
    pub fn text(&self) -> &str {
        &self.store.text
    }

    pub fn footprint(&self) -> usize {
        let Store { text, lengths, entries } = &self.store;
        text.len() + size_of_val(&lengths[..]) + size_of_val(&entries[..])
    }

    #[inline]
    pub fn draft(&mut self, type_name: &str) -> Draft<'_> {
        let starts = self.store.drop_draft();
        let mut draft = Draft { labels: self, starts };
        draft.add(type_name);
        draft
    }

    /// The id here of a label from another graph.
    pub fn import(&mut self, label: Label<'_>) -> Result<LabelId> {
        let starts = self.store.drop_draft();
        self.store.text.push_str(label.text);
        self.store.lengths.extend_from_slice(label.lengths);
        Draft { labels: self, starts }.finish(label.kind, label.variant_index)
    }

    /// The id of an earlier label equal to the last one. The earlier ones are indexed on the way.
    fn twin_of_last(&mut self) -> Option<LabelId> {
        let Labels { store, index, hasher } = self;
        let last = store.entries.len() as LabelId;
        let label = store.get(last);
        if store.entries.len() <= SCANNED {
            return (1..last).find(|&id| store.get(id) == label);
        }
        let rehash = |&id: &LabelId| hasher.hash_one(store.get(id));
        for id in index.len() as LabelId + 1..last {
            index.insert_unique(rehash(&id), id, rehash);
        }
        index.find(rehash(&last), |&id| store.get(id) == label).copied()
    }
}

impl Draft<'_> {
    #[inline]
    pub fn add(&mut self, name: &str) {
        self.labels.store.text.push_str(name);
        self.labels.store.lengths.push(name.len() as u32);
    }

    /// The label's id, or `NO_LABEL` if it would say nothing.
    pub fn finish(self, kind: Kind, variant_index: u32) -> Result<LabelId> {
        let Draft { labels, starts } = self;
        let store = &mut labels.store;
        let (Ok(text_end), Ok(lengths_end)) = (store.text.len().try_into(), store.lengths.len().try_into())
        else {
            return Err(ErrorKind::GraphFull.into());
        };
        if !kind.needs_label() && text_end == starts.0 {
            return Ok(NO_LABEL);
        }
        let (text, lengths) = ((starts.0, text_end), (starts.1, lengths_end));
        store.entries.push(Entry { kind, variant_index, text, lengths });
        let (twin, new) = (labels.twin_of_last(), labels.len());
        if twin.is_none() && new <= MAX_LABELS {
            return Ok(new as LabelId);
        }
        labels.store.entries.pop();
        twin.ok_or_else(|| ErrorKind::GraphFull.into())
    }
}

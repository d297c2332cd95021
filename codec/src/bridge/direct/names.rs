//! The labels that this thread has written, found by the addresses of their names.
//!
//! Serde's names are `'static`, so equal addresses mean equal names for ever. A struct may skip a field, so its label is
//! the end of a path through a trie, with one step for each field.

use std::ptr;

use crate::graph::label::Labels;
use crate::hash::HashMap;
use crate::native::write_spelled_label;
use crate::{Kind, Result};

/// A node of the trie.
pub(super) type Place = u32;

const NONE: u32 = u32::MAX;
const RECENT: usize = 2048;
/// A program that leaks names could otherwise fill the trie without end.
const MOST_KEPT_PLACES: usize = 1 << 16;

/// What a label begins with.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub kind: Kind,
    pub type_name: &'static str,
    pub index: u32,
    /// A variant's name. A variant's fields have it too, so that each variant has a path of its own.
    pub member: &'static str,
}

struct Node {
    /// For a field, `member` is its name.
    head: Head,
    parent: Place,
    label: u32,
    /// The step that was taken from here last.
    next: (&'static str, Place),
}

pub(super) struct Definition {
    /// As the labels section has it.
    pub bytes: Box<[u8]>,
    /// How many children a record has. Any other node says so itself.
    pub fields: Option<u32>,
    /// Its place in the labels section of the record with this number.
    pub rank: (u64, u32),
}

pub(super) struct Names {
    nodes: Vec<Node>,
    recent: [Place; RECENT],
    places: HashMap<(Place, Kind, u32, [usize; 4]), Place>,
    /// Two addresses may hold one name, so labels are told apart by their contents.
    labels: Labels,
    pub definitions: Vec<Definition>,
}

impl Default for Names {
    fn default() -> Self {
        let (nodes, places, labels, definitions) = Default::default();
        Self { nodes, recent: [NONE; RECENT], places, labels, definitions }
    }
}

impl Head {
    #[inline(always)]
    pub fn of(kind: Kind, type_name: &'static str) -> Self {
        Self { kind, type_name, index: 0, member: "" }
    }

    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        ptr::eq(self.type_name, other.type_name)
            && ptr::eq(self.member, other.member)
            && (self.kind, self.index) == (other.kind, other.index)
    }
}

impl Names {
    pub fn is_overgrown(&self) -> bool {
        self.nodes.len() > MOST_KEPT_PLACES
    }

    pub fn head(&self, place: Place) -> Head {
        self.nodes[place as usize].head
    }

    #[inline(always)]
    pub fn begin(&mut self, head: Head) -> Place {
        let addresses =
            (head.type_name.as_ptr().addr() as u64).rotate_left(20) ^ head.member.as_ptr().addr() as u64;
        let slot = (addresses.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT.ilog2())) as usize;
        match self.nodes.get(self.recent[slot] as usize) {
            Some(node) if node.head.is(&head) => self.recent[slot],
            _ => self.begin_anew(slot, head.kind, head.index, head.type_name, head.member),
        }
    }

    #[cold]
    fn begin_anew(
        &mut self,
        slot: usize,
        kind: Kind,
        index: u32,
        type_name: &'static str,
        member: &'static str,
    ) -> Place {
        self.recent[slot] = self.find(NONE, Head { kind, type_name, index, member });
        self.recent[slot]
    }

    #[inline(always)]
    pub fn step(&mut self, from: Place, field: &'static str) -> Place {
        match self.nodes[from as usize].next {
            (name, next) if ptr::eq(name, field) => next,
            _ => self.step_anew(from, field),
        }
    }

    #[cold]
    fn step_anew(&mut self, from: Place, field: &'static str) -> Place {
        let next = self.find(from, Head { member: field, ..Head::of(Kind::Record, "") });
        self.nodes[from as usize].next = (field, next);
        next
    }

    fn find(&mut self, parent: Place, head: Head) -> Place {
        /// No name of a user's has its address.
        static UNTAKEN: [u8; 1] = [b'?'];
        let Head { kind, type_name, index, member } = head;
        let addresses = [type_name.as_ptr().addr(), type_name.len(), member.as_ptr().addr(), member.len()];
        *self.places.entry((parent, kind, index, addresses)).or_insert_with(|| {
            let next = (str::from_utf8(&UNTAKEN).unwrap_or_default(), NONE);
            self.nodes.push(Node { head, parent, label: NONE, next });
            self.nodes.len() as Place - 1
        })
    }

    /// The number of the definition of the label that ends here.
    #[inline(always)]
    pub fn label(&mut self, place: Place) -> Result<u32> {
        match self.nodes[place as usize].label {
            NONE => self.define(place),
            label => Ok(label),
        }
    }

    #[cold]
    fn define(&mut self, place: Place) -> Result<u32> {
        let (mut fields, mut node) = (Vec::new(), &self.nodes[place as usize]);
        while let Some(parent) = self.nodes.get(node.parent as usize) {
            fields.push(node.head.member);
            node = parent;
        }
        let (Head { kind, type_name, index, member }, count) = (node.head, fields.len() as u32);
        fields.extend((kind == Kind::Variant).then_some(member));
        let mut draft = self.labels.draft(type_name);
        fields.iter().rev().for_each(|name| draft.add(name));
        let id = draft.finish(kind, index)?;
        if id as usize > self.definitions.len() {
            let mut bytes = Vec::new();
            write_spelled_label(self.labels.get(id), &mut bytes);
            let fields = (kind == Kind::Record).then_some(count);
            self.definitions.push(Definition { bytes: bytes.into(), fields, rank: (0, 0) });
        }
        self.nodes[place as usize].label = id - 1;
        Ok(id - 1)
    }
}

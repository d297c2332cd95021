//! The labels that this thread has written, found by the addresses of their names.
//!
//! Serde's names are `'static`, so equal addresses mean equal names for ever. A struct may skip a field, so its label is
//! the end of a path through a trie, with one step for each field.

use std::{mem, ptr};

use crate::graph::label::Labels;
use crate::hash::HashMap;
use crate::native::write_spelled_label;
use crate::{Kind, Result};

/// A node of the trie.
pub(super) type Place = u32;

const NONE: u32 = u32::MAX;
const RECENT: usize = 1024;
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
}

/// The part of a node that every value needs.
#[derive(Clone, Copy)]
struct Link {
    /// The step that was taken from here last, and where it leads.
    field: Option<&'static str>,
    next: Place,
    label: u32,
}

/// A head, by its addresses and its [shape](Head::shape), and where it is in the trie.
#[derive(Debug, Clone, Copy, Default)]
struct Recent {
    key: [u64; 3],
    place: Place,
}

pub(super) struct Definition {
    /// As the labels section has it.
    pub bytes: Box<[u8]>,
    /// How many children a record has. Any other node says so itself.
    pub fields: Option<u32>,
    pub rank: Rank,
}

/// A label's number in the labels section of one record, and the tag for that number.
#[derive(Default)]
pub(super) struct Rank {
    pub record: u64,
    pub number: u32,
    pub tag: u8,
}

pub(super) struct Names {
    nodes: Vec<Node>,
    links: Vec<Link>,
    /// A head may be in its [slot](Head::slot), or in the other of that pair.
    recent: Box<[Recent; RECENT]>,
    heads: HashMap<(Kind, u32, [usize; 4]), Place>,
    steps: HashMap<(Place, usize, usize), Place>,
    /// Two addresses may hold one name, so labels are told apart by their contents.
    labels: Labels,
    pub definitions: Vec<Definition>,
}

impl Default for Names {
    fn default() -> Self {
        let (nodes, links, heads, steps, labels, definitions) = Default::default();
        // Made on the heap, since a caller may have little stack.
        let recent = vec![Recent::default(); RECENT].try_into().expect("it is that long");
        Self { nodes, links, recent, heads, steps, labels, definitions }
    }
}

impl Head {
    #[inline(always)]
    pub fn of(kind: Kind, type_name: &'static str) -> Self {
        Self { kind, type_name, index: 0, member: "" }
    }

    /// All that the addresses do not say, if it fits. A derive's names are constants, and then so is this.
    #[inline(always)]
    fn shape(&self) -> Option<u64> {
        let lens = [self.type_name, self.member].map(|name| name.len() as u64);
        ((lens[0] | lens[1]) >> 12 == 0)
            .then_some(u64::from(self.index) << 32 | lens[0] << 20 | lens[1] << 8 | self.kind as u64)
    }

    /// It comes from the names' ends and not their addresses, so that the compiler can work it out too.
    #[inline(always)]
    fn slot(&self, shape: u64) -> usize {
        let ends = |name: &str| match *name.as_bytes() {
            [a, b, .., y, z] => u32::from_le_bytes([a, b, y, z]),
            [a, .., z] => u32::from_le_bytes([a, 0, 0, z]),
            [a] => a.into(),
            [] => 0,
        };
        let mix = |word: u64| word.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let ends = u64::from(ends(self.type_name)) << 32 | u64::from(ends(self.member));
        (mix(mix(ends).rotate_left(32) ^ shape) >> (64 - RECENT.ilog2())) as usize
    }

    #[inline(always)]
    fn key(&self, shape: u64) -> [u64; 3] {
        let address = |name: &str| if name.is_empty() { 0 } else { name.as_ptr().addr() as u64 };
        [shape, address(self.type_name), address(self.member)]
    }
}

impl Recent {
    /// An empty name has no address to compare.
    #[inline(always)]
    fn is(&self, [shape, type_name, member]: [u64; 3]) -> bool {
        self.key[0] == shape
            && (type_name == 0 || self.key[1] == type_name)
            && (member == 0 || self.key[2] == member)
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
        self.begin_by(head, |shape| head.slot(shape))
    }

    /// As [`Names::begin`], where the names are not known until the program runs.
    #[inline(always)]
    pub fn begin_any_variant(&mut self, head: Head) -> Place {
        self.begin_by(head, |_| {
            (head.type_name.as_ptr().addr().wrapping_mul(37))
                .wrapping_add((head.index as usize).wrapping_mul(2))
                % RECENT
        })
    }

    #[inline(always)]
    fn begin_by(&mut self, head: Head, slot: impl Fn(u64) -> usize) -> Place {
        match head.shape().map(|shape| (slot(shape), head.key(shape))) {
            Some((slot, key)) if self.recent[slot].is(key) => self.recent[slot].place,
            found => {
                let slot = found.map_or(0, |(slot, _)| slot);
                self.begin_anew(slot, head.kind, head.index, head.type_name, head.member)
            }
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
        let head = Head { kind, type_name, index, member };
        let Some(key) = head.shape().map(|shape| head.key(shape)) else { return self.find(head) };
        if self.recent[slot ^ 1].is(key) {
            return self.recent[slot ^ 1].place;
        }
        let place = self.find(head);
        let displaced = mem::replace(&mut self.recent[slot], Recent { key, place });
        if displaced.key != Recent::default().key {
            self.recent[slot ^ 1] = displaced;
        }
        place
    }

    fn find(&mut self, head: Head) -> Place {
        let Head { kind, type_name, index, member } = head;
        let addresses = [type_name.as_ptr().addr(), type_name.len(), member.as_ptr().addr(), member.len()];
        let new = || add(&mut self.nodes, &mut self.links, Node { head, parent: NONE });
        *self.heads.entry((kind, index, addresses)).or_insert_with(new)
    }

    #[inline(always)]
    pub fn step(&mut self, from: Place, field: &'static str) -> Place {
        match self.links.get(from as usize) {
            Some(&Link { field: Some(last), next, .. }) if ptr::eq(last, field) => next,
            _ => self.step_anew(from, field),
        }
    }

    #[cold]
    fn step_anew(&mut self, parent: Place, field: &'static str) -> Place {
        let head = Head { member: field, ..Head::of(Kind::Record, "") };
        let new = || add(&mut self.nodes, &mut self.links, Node { head, parent });
        let next = *self.steps.entry((parent, field.as_ptr().addr(), field.len())).or_insert_with(new);
        self.links[parent as usize] = Link { field: Some(field), next, ..self.links[parent as usize] };
        next
    }

    /// The number of the definition of the label that ends here.
    #[inline(always)]
    pub fn label(&mut self, place: Place) -> Result<u32> {
        match self.links.get(place as usize) {
            Some(link) if link.label != NONE => Ok(link.label),
            _ => self.define(place),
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
            self.definitions.push(Definition { bytes: bytes.into(), fields, rank: Rank::default() });
        }
        self.links[place as usize].label = id - 1;
        Ok(id - 1)
    }
}

fn add(nodes: &mut Vec<Node>, links: &mut Vec<Link>, node: Node) -> Place {
    links.push(Link { field: None, next: NONE, label: NONE });
    nodes.push(node);
    nodes.len() as Place - 1
}

//! Whole values. What is generated is always in normal form: no surplus children, no reference too large.

use std::panic::Location;

use super::{Counter, Source};
use crate::plan::{Body, Node, Plan};

/// A stored case nests three JSON levels for each of ours, and serde_json stops at 128.
const MAX_DEPTH: usize = 24;

/// How many values a graph may choose, and how many copies of a scalar may be added to lengthen it.
const BUDGET: usize = 32;
const PADDING: usize = 272;

/// Counts at which a container's length, or a later reference, takes a wider form.
const LONG_COUNTS: &[usize] = &[4, 7, 8, 9, 16, 17, 24, 25, 12, 5, 10, 6, 14, 20, 32, 260];

/// The kinds that a case may do without: of value, of scalar, and of container.
const VALUES: &[usize] = &[80, 116, 148, 160, 172, 176, 256];
const SCALARS: &[usize] = &[2, 3, 6, 10, 13, 15, 17, 20];
const CONTAINERS: &[usize] = &[2, 4, 5, 6, 7, 8, 9, 10];

impl Source<'_> {
    /// A value that may have sharing and cycles.
    pub fn graph(&mut self) -> Plan {
        self.grown(BUDGET, true)
    }

    /// As [`Source::graph`], for cases that hold many values.
    pub fn small_graph(&mut self) -> Plan {
        self.grown(12, true)
    }

    /// A value in which no node is held twice.
    pub fn tree(&mut self) -> Plan {
        self.grown(BUDGET, false)
    }

    fn grown(&mut self, budget: usize, shares: bool) -> Plan {
        self.part(|source| Grower { source, nodes: 0, budget, padding: PADDING, shares }.root())
    }
}

struct Grower<'s, 'a> {
    source: &'s mut Source<'a>,
    /// How many nodes have been begun.
    nodes: u32,
    /// How many more values may be chosen.
    budget: usize,
    /// How many more may be added as padding.
    padding: usize,
    shares: bool,
}

impl Grower<'_, '_> {
    fn root(mut self) -> Plan {
        match self.source.byte() {
            choice @ ..224 => self.container(choice, 0),
            _ => self.value(0),
        }
    }

    fn value(&mut self, depth: usize) -> Plan {
        self.budget = self.budget.saturating_sub(1);
        let choice = self.source.kind(VALUES) as u8;
        let body = match choice {
            ..80 => return self.source.scalar(self.source.allowed(usize::from(choice % 20), SCALARS) as u8),
            80..116 if self.shares && self.nodes > 0 => {
                // Counted from either end, so that both the root and the latest sibling are easy to reach.
                let distance = u32::from(self.source.byte()) % self.nodes;
                return Plan::Ref(if choice.is_multiple_of(2) {
                    distance
                } else {
                    self.nodes - 1 - distance
                });
            }
            80..116 => return self.source.scalar(choice),
            116..148 => self.source.text(),
            148..160 => self.source.blob(),
            160..172 => self.source.array(),
            172..176 => self.source.utf16(),
            _ => return self.container(choice - 176, depth),
        };
        self.nodes += 1;
        let name = if self.source.one_in(16) { self.source.type_name() } else { String::new() };
        Plan::Node(Box::new(Node { name, body, children: Vec::new() }))
    }

    fn container(&mut self, choice: u8, depth: usize) -> Plan {
        self.nodes += 1;
        let mut body = match self.source.allowed(usize::from(choice % 10), CONTAINERS) {
            0 | 1 => Body::List,
            2 | 3 => Body::Map,
            4 => Body::Record(Vec::new()),
            5 => Body::Tuple,
            6 => Body::Optional,
            7 => Body::Set,
            8 => Body::Newtype,
            _ => Body::Variant(self.source.bits(32) as u32, self.source.word()),
        };
        let is_named =
            matches!(body, Body::Record(_) | Body::Newtype | Body::Variant(..)) != (choice / 10 % 4 == 3);
        let name = if is_named { self.source.type_name() } else { String::new() };
        let is_list = matches!(body, Body::List | Body::Tuple | Body::Set);
        let counter = is_list.then(|| Counter { at: self.source.position(), counts: 0..=5, first: 1 });
        let size = self.source.byte();
        let wanted = match (&body, usize::from(size)) {
            _ if depth >= MAX_DEPTH => 0,
            (Body::Optional | Body::Newtype | Body::Variant(..), size) => usize::from(size % 4 != 3),
            (Body::Map, size) => 2 * ((size + 1) % 4),
            (_, size) => (size + 1) % 6,
        };
        let mut children = Vec::with_capacity(wanted);
        while children.len() < wanted
            && (self.has_more() || body.takes(children.len()) < children.len() && body == Body::Map)
        {
            let start = self.source.position();
            children.push(self.value(depth + 1));
            self.source.note(Location::caller(), start, counter.as_ref());
        }
        if size >= 248 && (is_list || body == Body::Map) {
            self.pad(&mut children);
            children.truncate(body.takes(children.len()));
        }
        if let Body::Record(fields) = &mut body {
            fields.extend(children.iter().map(|_| self.source.word()));
        }
        Plan::Node(Box::new(Node { name, body, children }))
    }

    fn has_more(&self) -> bool {
        self.budget > 0 && !self.source.is_spent()
    }

    /// Lengthens a container with scalars, which leaves the numbering of nodes alone.
    fn pad(&mut self, children: &mut Vec<Plan>) {
        let added = self.source.pick(LONG_COUNTS).saturating_sub(children.len());
        if let Some(left) = self.padding.checked_sub(added) {
            self.padding = left;
            children.resize(children.len() + added, Plan::I32(1));
        }
    }
}

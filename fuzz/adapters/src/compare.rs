//! Every way in which what came back differs from what went in.
//!
//! The walk goes on through a difference wherever the parts can still be paired. So a tuple that becomes a list hides
//! nothing that happens to its items, nor a record that becomes a map anything that happens to its fields.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::description::{Description, Id, Identity, Layout, Node};

const FINGERPRINT_DEPTH: u32 = 3;

/// The way from a holder to one of its parts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Item(usize),
    Member(usize),
    /// By a key that is a leaf, on the side that went in.
    Entry(Id),
    NthKey(usize),
    NthValue(usize),
    Field(Id),
    /// For a holder that came back with entries in place of fields, or the reverse.
    FieldOrEntry(Id),
}

/// Two nodes that stand for each other, and the way to each from their holders.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pair {
    pub sent: Id,
    pub back: Id,
    pub from: Option<(usize, [Access; 2])>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Change {
    Type,
    Literal,
    /// By its place among those of the node that went in.
    Aspect(usize),
    Fewer,
    More,
    /// With the name's node, and whether the holder came back with another layout.
    FieldLost(Id, bool),
    /// With the name's node, on the side that came back.
    FieldGained(Id),
    Order,
    FieldOrder,
    /// With the pair in which the same object was met first.
    Split(usize),
    Merged(usize),
    Aliased,
}

pub(crate) struct Comparison<'d> {
    pub sent: &'d Description,
    pub back: &'d Description,
    /// The nearest to the root first.
    pub pairs: Vec<Pair>,
    /// Each with the number of its pair.
    pub changes: Vec<(usize, Change)>,
    first_of_sent: HashMap<Id, usize>,
    first_of_back: HashMap<Id, usize>,
    met: HashSet<(Id, Id)>,
}

/// Which keys or members stand for each other, by their places.
struct Matching {
    equal: Vec<(usize, usize)>,
    only_sent: Vec<usize>,
    only_back: Vec<usize>,
}

impl Matching {
    /// Of places with keys. Without an order, those that share a key are in none of the lists.
    fn of<K: Hash + Eq>(sent: Vec<(usize, K)>, back: Vec<(usize, K)>, is_ordered: bool) -> Self {
        let mut groups = HashMap::<K, [Vec<usize>; 2]>::new();
        for (side, places) in [sent, back].into_iter().enumerate() {
            places.into_iter().for_each(|(place, key)| groups.entry(key).or_default()[side].push(place));
        }
        let (mut equal, mut only_sent, mut only_back) = (Vec::new(), Vec::new(), Vec::new());
        for [ours, theirs] in groups.into_values() {
            let both = ours.len().min(theirs.len());
            if is_ordered || both == 0 || ours.len().max(theirs.len()) == 1 {
                equal.extend(ours.iter().copied().zip(theirs.iter().copied()));
                only_sent.extend(&ours[both..]);
                only_back.extend(&theirs[both..]);
            }
        }
        equal.sort_unstable();
        [&mut only_sent, &mut only_back].into_iter().for_each(|places| places.sort_unstable());
        Self { equal, only_sent, only_back }
    }
}

impl<'d> Comparison<'d> {
    pub fn of(sent: &'d Description, back: &'d Description) -> Self {
        let (changes, first_of_sent, first_of_back, met) = Default::default();
        let pairs = vec![Pair { sent: sent.root, back: back.root, from: None }];
        let mut comparison = Self { sent, back, pairs, changes, first_of_sent, first_of_back, met };
        let mut next = 0;
        while next < comparison.pairs.len() {
            comparison.visit(next);
            next += 1;
        }
        comparison
    }

    pub fn nodes(&self, pair: usize) -> (&'d Node, &'d Node) {
        (&self.sent.nodes[self.pairs[pair].sent], &self.back.nodes[self.pairs[pair].back])
    }

    fn note(&mut self, pair: usize, change: Change) {
        self.changes.push((pair, change));
    }

    fn visit(&mut self, at: usize) {
        let (sent, back) = self.nodes(at);
        if sent.literal.is_none() && !self.is_first_meeting(at) {
            return;
        }
        if back.is_aliased {
            return self.note(at, Change::Aliased);
        }
        let is_retyped = sent.type_name != back.type_name;
        if is_retyped {
            self.note(at, Change::Type);
        } else if sent.literal != back.literal {
            self.note(at, Change::Literal);
        }
        let is_resized = sent.parts.len() != back.parts.len();
        for (number, ours) in sent.aspects.iter().enumerate().filter(|_| !is_resized) {
            if back.aspects.iter().any(|it| it.expression == ours.expression && it.text != ours.text) {
                self.note(at, Change::Aspect(number));
            }
        }
        match (sent.layout, back.layout) {
            // After a change of type, another size is how that shows.
            (Layout::Items | Layout::Members, Layout::Items | Layout::Members)
            | (Layout::Entries, Layout::Entries)
                if is_resized && is_retyped => {}
            (Layout::Items, Layout::Items | Layout::Members) if is_resized => self.note_size(at),
            (Layout::Items, Layout::Items) => {
                for (index, (&ours, &theirs)) in sent.parts.iter().zip(&back.parts).enumerate() {
                    self.pair(at, (ours, Access::Item(index)), (theirs, Access::Item(index)));
                }
            }
            (Layout::Items | Layout::Members, Layout::Items | Layout::Members) => self.members(at),
            (Layout::Entries, Layout::Entries) => self.entries(at),
            (Layout::Entries, Layout::None) => return self.fields(at, &sent.parts, &back.fields, true),
            (Layout::None, Layout::Entries) => return self.fields(at, &sent.fields, &back.parts, true),
            _ => {}
        }
        self.fields(at, &sent.fields, &back.fields, false);
    }

    /// Also notes what the second meeting shows of sharing.
    fn is_first_meeting(&mut self, at: usize) -> bool {
        let (Pair { sent, back, .. }, (ours, theirs)) = (self.pairs[at], self.nodes(at));
        if !self.met.insert((sent, back)) {
            return false;
        }
        if ours.identity == Identity::None || theirs.identity == Identity::None {
            return true;
        }
        let first = *self.first_of_sent.entry(sent).or_insert(at);
        if first != at {
            self.note(at, Change::Split(first));
        }
        let other = *self.first_of_back.entry(back).or_insert(at);
        if other != at && ours.identity == Identity::Own {
            self.note(at, Change::Merged(other));
        }
        // The second half of a split object may have lost what the first kept. Once is enough, or a cycle would unroll.
        first == at || self.met.insert((sent, Id::MAX))
    }

    fn pair(&mut self, holder: usize, (sent, ours): (Id, Access), (back, theirs): (Id, Access)) {
        let (leaf, other) = (&self.sent.nodes[sent], &self.back.nodes[back]);
        if leaf.literal.is_none() || (&leaf.literal, &leaf.type_name) != (&other.literal, &other.type_name) {
            self.pairs.push(Pair { sent, back, from: Some((holder, [ours, theirs])) });
        }
    }

    fn note_size(&mut self, at: usize) {
        let (sent, back) = self.nodes(at);
        self.note(at, if back.parts.len() < sent.parts.len() { Change::Fewer } else { Change::More });
    }

    /// Of every `stride`th node. Two that look alike are told apart by their order, if they have one.
    fn matching(&self, sent: &[Id], back: &[Id], stride: usize, is_ordered: bool) -> Matching {
        let keys = |description: &Description, ids: &[Id]| {
            let keys = ids.iter().step_by(stride).map(|&id| description.fingerprint(id, FINGERPRINT_DEPTH));
            Vec::from_iter(keys.enumerate())
        };
        Matching::of(keys(self.sent, sent), keys(self.back, back), is_ordered)
    }

    /// The equal ones, and those of the rest for which it is plain which became which.
    fn paired(&mut self, at: usize, stride: usize) -> Vec<(usize, usize, bool)> {
        let (sent, back) = self.nodes(at);
        let is_ordered = !sent.is_unordered && !back.is_unordered;
        let Matching { equal, only_sent, only_back } =
            self.matching(&sent.parts, &back.parts, stride, is_ordered);
        let is_moved = |pairs: &[(usize, usize)]| pairs.iter().any(|(ours, theirs)| ours != theirs);
        let mut changed = Vec::new();
        if sent.parts.len() != back.parts.len() {
            self.note_size(at);
        } else if only_sent.is_empty() && is_ordered && is_moved(&equal) {
            self.note(at, Change::Order);
        } else {
            let types = |description: &'d Description, holder: &Node, places: &[usize]| {
                let of = |&place: &usize| (place, &description.nodes[holder.parts[stride * place]].type_name);
                Vec::from_iter(places.iter().map(of))
            };
            let [ours, theirs] = [types(self.sent, sent, &only_sent), types(self.back, back, &only_back)];
            let is_in_place =
                is_ordered && !is_moved(&equal) && !is_moved(&Matching::of(ours, theirs, true).equal);
            let is_plain = only_sent.len() == 1 || is_in_place;
            changed.extend(only_sent.into_iter().zip(only_back).filter(|_| is_plain));
        }
        let equal = equal.into_iter().map(|(ours, theirs)| (ours, theirs, true));
        equal.chain(changed.into_iter().map(|(ours, theirs)| (ours, theirs, false))).collect()
    }

    fn members(&mut self, at: usize) {
        let (sent, back) = self.nodes(at);
        for (ours, theirs, _) in self.paired(at, 1) {
            self.pair(
                at,
                (sent.parts[ours], Access::Member(ours)),
                (back.parts[theirs], Access::Member(theirs)),
            );
        }
    }

    fn entries(&mut self, at: usize) {
        let (sent, back) = self.nodes(at);
        for (ours, theirs, is_equal) in self.paired(at, 2) {
            let (key, other) = (sent.parts[2 * ours], back.parts[2 * theirs]);
            self.pair(at, (key, Access::NthKey(ours)), (other, Access::NthKey(theirs)));
            // Not every leaf finds its entry: NaN does not.
            let [ours_by, theirs_by] = if is_equal && self.sent.nodes[key].identifier().is_some() {
                [Access::Entry(key); 2]
            } else {
                [ours, theirs].map(Access::NthValue)
            };
            self.pair(at, (sent.parts[2 * ours + 1], ours_by), (back.parts[2 * theirs + 1], theirs_by));
        }
    }

    fn fields(&mut self, at: usize, sent: &[Id], back: &[Id], is_crossed: bool) {
        if sent.is_empty() && back.is_empty() {
            return;
        }
        let Matching { equal, only_sent, only_back } = self.matching(sent, back, 2, true);
        let (ours, theirs) = self.nodes(at);
        let is_retyped = ours.type_name != theirs.type_name;
        // What has none of the fields is another thing altogether, which the change of type says.
        if is_retyped && equal.is_empty() {
            return;
        }
        let is_leaf = |id: &Id| self.sent.nodes[*id].literal.is_some();
        let lost = only_sent.iter().map(|place| sent[2 * place]).find(is_leaf);
        let gained = only_back.first().map(|place| back[2 * place]).filter(|_| !is_retyped);
        let equal = Vec::from_iter(equal.into_iter().filter(|(place, _)| is_leaf(&sent[2 * place])));
        let is_ordered = !is_retyped && !ours.is_unordered;
        match (lost, gained) {
            (Some(name), _) => self.note(at, Change::FieldLost(name, is_crossed)),
            (_, Some(name)) => self.note(at, Change::FieldGained(name)),
            _ if is_ordered && equal.iter().any(|(ours, theirs)| ours != theirs) => {
                self.note(at, Change::FieldOrder)
            }
            _ => {}
        }
        for (ours, theirs) in equal {
            let access = if is_crossed { Access::FieldOrEntry } else { Access::Field }(sent[2 * ours]);
            self.pair(at, (sent[2 * ours + 1], access), (back[2 * theirs + 1], access));
        }
    }
}

//! The user's own values: their examples and models, and those with one part changed at a time.

use std::collections::{BTreeMap, BTreeSet};

use truecopy_harness::Source;

use crate::compare::Access;
use crate::description::{Description, Id, Layout};
use crate::sources::random;
use crate::symptom::access;
use crate::term::Term;
use crate::vocabulary::{Hole, Vocabulary};

/// An example's deeper or longer parts are used whole.
const DEEPEST: usize = 12;
const MOST_PARTS: usize = 200;
/// How many models deep one model's variants go, and how many are kept of each kind and of each example.
const MODEL_DEPTH: u32 = 5;
const MOST_VARIANTS: usize = 3000;

/// Each example as it is, and as a term whose parts can change.
pub(crate) fn examples(vocabulary: &Vocabulary, description: &Description) -> Vec<Term> {
    let Some(list) = description.nodes.get(description.root) else { return Vec::new() };
    let mut terms = Vec::new();
    for (index, &id) in list.parts.iter().enumerate() {
        let mut reader = Reader { vocabulary, description, seen: BTreeSet::new() };
        let path = reader.path("examples", Access::Item(index));
        let term = reader.term(id, &path, 0);
        terms.extend([term, Term::Literal(path, None)]);
    }
    terms
}

struct Reader<'r> {
    vocabulary: &'r Vocabulary,
    description: &'r Description,
    seen: BTreeSet<Id>,
}

impl Reader<'_> {
    fn path(&self, holder: &str, step: Access) -> String {
        access(self.description, step, &self.vocabulary.language.syntax).join(holder)
    }

    fn term(&mut self, id: Id, path: &str, depth: usize) -> Term {
        let (vocabulary, node) = (self.vocabulary, &self.description.nodes[id]);
        let is_it = |is_record: bool| {
            vocabulary.kinds.iter().position(|kind| {
                let has_fields =
                    kind.is_own && kind.forms.iter().any(|&form| !vocabulary.forms[form].fields.is_empty());
                kind.type_name == node.short_type() && if is_record { has_fields } else { !kind.is_own }
            })
        };
        let kind = is_it(true).or_else(|| is_it(false));
        // Nothing says what else an empty container, or one that is used whole, may hold.
        let is_leaf = node.layout == Layout::None
            && kind.is_some_and(|kind| vocabulary.kinds[kind].each.holes().is_empty());
        let whole =
            Term::Literal(node.literal.clone().unwrap_or_else(|| path.to_owned()), kind.filter(|_| is_leaf));
        let is_small = depth < DEEPEST && node.parts.len() + node.fields.len() <= MOST_PARTS;
        let parted = kind.filter(|_| node.literal.is_none() && is_small && self.seen.insert(id));
        parted.and_then(|kind| self.parted(id, kind, path, depth + 1)).unwrap_or(whole)
    }

    fn parted(&mut self, id: Id, kind: usize, path: &str, depth: usize) -> Option<Term> {
        let (vocabulary, description) = (self.vocabulary, self.description);
        let (node, kind) = (&description.nodes[id], &vocabulary.kinds[kind]);
        let mut part = |id: Id, step| {
            let path = self.path(path, step);
            self.term(id, &path, depth)
        };
        if kind.is_own {
            let form = *kind.forms.last()?;
            let field = |name: &String| {
                let field =
                    node.fields.chunks(2).find(|it| description.nodes[it[0]].identifier() == Some(name))?;
                Some(part(field[1], Access::Field(field[0])))
            };
            return Some(Term::Made(
                form,
                vocabulary.forms[form].fields.iter().map(field).collect::<Option<_>>()?,
            ));
        }
        let form = *kind.forms.iter().find(|&&form| !vocabulary.forms[form].item.is_empty())?;
        let numbered = node.parts.iter().copied().enumerate();
        let parts: Vec<Term> = match (node.layout, &vocabulary.forms[form].item[..]) {
            (Layout::None, [Hole::Kinds(names), _]) => (node.fields.chunks(2))
                .flat_map(|field| {
                    let name = description.nodes[field[0]].literal.clone().unwrap_or_default();
                    [Term::Literal(name, Some(names[0])), part(field[1], Access::Field(field[0]))]
                })
                .collect(),
            (Layout::Items, [_]) => numbered.map(|(at, id)| part(id, Access::Item(at))).collect(),
            (Layout::Members, [_]) => numbered.map(|(at, id)| part(id, Access::Member(at))).collect(),
            (Layout::Entries, [_, _]) => numbered
                .map(|(at, id)| match at % 2 {
                    0 => part(id, Access::NthKey(at / 2)),
                    _ if description.nodes[node.parts[at - 1]].identifier().is_some() => {
                        part(id, Access::Entry(node.parts[at - 1]))
                    }
                    _ => part(id, Access::NthValue(at / 2)),
                })
                .collect(),
            _ => return None,
        };
        (!parts.is_empty()).then_some(Term::Made(form, parts))
    }
}

/// Makes terms that differ from a given one in one place, and keep its types.
pub(crate) struct Variants<'v> {
    vocabulary: &'v Vocabulary,
    random: fastrand::Rng,
    of_kinds: BTreeMap<(usize, u32), Vec<Term>>,
}

impl<'v> Variants<'v> {
    pub fn new(vocabulary: &'v Vocabulary, seed: u64) -> Self {
        Self { vocabulary, random: fastrand::Rng::with_seed(seed), of_kinds: BTreeMap::new() }
    }

    pub fn of_model(&mut self, kind: usize) -> Vec<Term> {
        self.of_kind(kind, MODEL_DEPTH)
    }

    fn of_kind(&mut self, kind: usize, depth: u32) -> Vec<Term> {
        let vocabulary = self.vocabulary;
        if !vocabulary.kinds[kind].is_own {
            return vocabulary.sweep_kind(kind);
        }
        if let Some(known) = self.of_kinds.get(&(kind, depth)) {
            return known.clone();
        }
        let forms = &vocabulary.kinds[kind].forms;
        let (mut changes, mut varied) = (Vec::new(), BTreeSet::new());
        for &number in forms.iter().filter(|_| depth > 0) {
            let form = &vocabulary.forms[number];
            for (index, hole) in form.holes().enumerate() {
                if form.fields.get(index).is_none_or(|field| varied.insert(field)) {
                    changes
                        .extend(self.of_hole(hole, depth - 1).into_iter().map(|part| (number, index, part)));
                }
            }
        }
        let changes = self.random.choose_multiple(changes, MOST_VARIANTS).into_iter();
        let changed = changes.map(|(form, index, part)| vocabulary.simplest(form).with_part(index, part));
        let terms = Vec::from_iter(forms.iter().map(|&form| vocabulary.simplest(form)).chain(changed));
        self.of_kinds.insert((kind, depth), terms.clone());
        terms
    }

    fn of_hole(&mut self, hole: &Hole, depth: u32) -> Vec<Term> {
        let vocabulary = self.vocabulary;
        match hole {
            Hole::Kinds(kinds) => kinds.iter().flat_map(|&kind| self.of_kind(kind, depth)).collect(),
            Hole::Scalar(..) => Vec::new(),
            Hole::Value | Hole::Key => vocabulary
                .common_kinds()
                .flat_map(|(_, kind)| &kind.forms)
                .map(|&it| vocabulary.simplest(it))
                .collect(),
        }
    }

    /// A leaf takes every value of its kind, or of its field's type.
    pub fn of_example(&mut self, term: &Term, hole: &Hole) -> Vec<Term> {
        let vocabulary = self.vocabulary;
        let mut terms = match (term, hole) {
            (_, Hole::Kinds(kinds)) if vocabulary.kinds[kinds[0]].is_inner => return Vec::new(),
            (_, Hole::Kinds(_)) => self.of_hole(hole, 2),
            (Term::Literal(_, Some(kind)), _) => self.of_kind(*kind, 2),
            _ => Vec::new(),
        };
        if let Term::Made(form, parts) = term {
            let mut changes = Vec::new();
            for (index, part) in parts.iter().enumerate() {
                let hole = vocabulary.forms[*form].hole(index).unwrap_or(&Hole::Value);
                // A record's names are a part of its type.
                if *hole != Hole::Key || part.kind(vocabulary) != Some(vocabulary.forms[vocabulary.text].kind)
                {
                    changes.extend(self.of_example(part, hole).into_iter().map(|part| (index, part)));
                }
            }
            let changes = self.random.choose_multiple(changes, MOST_VARIANTS).into_iter();
            terms.extend(changes.map(|(index, part)| term.with_part(index, part)));
        }
        terms
    }
}

/// An example with several of its leaves changed.
pub(crate) fn mutated(vocabulary: &Vocabulary, term: &Term, hole: &Hole, source: &mut Source<'_>) -> Term {
    match term {
        Term::Literal(_, Some(kind))
            if *hole != Hole::Key && !vocabulary.kinds[*kind].is_inner && source.one_in(3) =>
        {
            random::suiting(vocabulary, &Hole::Kinds(vec![*kind]), 2, source)
        }
        Term::Made(form, parts) => {
            let hole = |index| vocabulary.forms[*form].hole(index).unwrap_or(&Hole::Value);
            Term::Made(
                *form,
                (0..).zip(parts).map(|(at, part)| mutated(vocabulary, part, hole(at), source)).collect(),
            )
        }
        _ => term.clone(),
    }
}

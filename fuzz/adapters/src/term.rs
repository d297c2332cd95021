//! A value, as a tree of forms: its source text, what is special about it, and how simple it is.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::case::{COPY, OWN};
use crate::scalar::{SEVERAL, Scalar};
use crate::vocabulary::{Hole, Vocabulary};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Term {
    /// A form, and what stands in its holes.
    Made(usize, Vec<Term>),
    Scalar(Scalar),
    /// The object of a [`Binding`].
    Shared(usize),
    /// Source text that has no parts, and its kind if that is known.
    Literal(String, Option<usize>),
}

/// An object that has a variable, so that it can be held twice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Binding {
    /// It may hold earlier bindings.
    pub term: Term,
    /// Put into it once all are made, so it may hold any.
    pub tie: Option<Term>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Value {
    pub bindings: Vec<Binding>,
    pub root: Term,
}

impl From<Term> for Value {
    fn from(root: Term) -> Self {
        Self { bindings: Vec::new(), root }
    }
}

/// Something that a case has, and a loss may need: a kind, a detail of one, or with no kind, a detail of the whole.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Trait {
    pub kind: String,
    pub detail: String,
}

pub(crate) const IN_A_CONTAINER: &str = "a container";
/// A form whose source shares an object has this in its variant.
const SHARING: &str = "a shared object";
pub(crate) const A_CYCLE: &str = "a cycle";
pub(crate) const NESTED: &str = "inside another";
pub(crate) const TWICE: &str = "a value that occurs twice";
pub(crate) const AS_A_KEY: &str = "as a key";

impl Trait {
    pub fn of_whole(detail: &str) -> Self {
        Self { kind: String::new(), detail: detail.to_owned() }
    }

    /// Whether losses that need it are likely to be related. Plain containers and repetition are needed by all sorts.
    pub fn is_telling(&self, vocabulary: &Vocabulary) -> bool {
        let plain = &vocabulary.language.plain;
        let is_plain =
            [&plain.list, &plain.map].contains(&&self.kind) && ["", NESTED].contains(&&*self.detail);
        !is_plain && ![IN_A_CONTAINER, TWICE, SEVERAL, OWN, COPY].contains(&&*self.detail)
    }
}

impl fmt::Display for Trait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let space = if self.kind.is_empty() || self.detail.is_empty() { "" } else { " " };
        write!(f, "{}{space}{}", self.kind, self.detail)
    }
}

/// A value's source.
pub(crate) struct Spelled {
    /// Variables, and their values.
    pub bindings: Vec<(String, String)>,
    /// Statements.
    pub ties: Vec<String>,
    pub root: String,
}

impl Term {
    pub fn parts(&self) -> &[Term] {
        if let Self::Made(_, parts) = self { parts } else { &[] }
    }

    pub fn with_part(&self, index: usize, part: Term) -> Term {
        let mut term = self.clone();
        if let Self::Made(_, parts) = &mut term {
            parts[index] = part;
        }
        term
    }

    /// Itself, and then all that is in it.
    pub fn visit<'t>(&'t self, visit: &mut impl FnMut(&'t Term)) {
        visit(self);
        self.parts().iter().for_each(|part| part.visit(visit));
    }

    /// With the outermost parts for which `change` gives another replaced.
    pub fn mapped(&self, change: &impl Fn(&Term) -> Option<Term>) -> Term {
        change(self).unwrap_or_else(|| match self {
            Self::Made(form, parts) => {
                Self::Made(*form, parts.iter().map(|part| part.mapped(change)).collect())
            }
            _ => self.clone(),
        })
    }

    pub fn kind(&self, vocabulary: &Vocabulary) -> Option<usize> {
        match *self {
            Self::Made(form, _) => Some(vocabulary.forms[form].kind),
            Self::Literal(_, kind) => kind,
            _ => None,
        }
    }

    fn write(&self, vocabulary: &Vocabulary, hole: &Hole, names: &[String], out: &mut String) {
        match self {
            Self::Scalar(scalar) => {
                let suffix = if let Hole::Scalar(_, suffix) = hole { &**suffix } else { "" };
                out.push_str(&scalar.spell(&vocabulary.language.syntax, suffix));
            }
            Self::Shared(number) => out.push_str(&names[*number]),
            Self::Literal(source, _) => out.push_str(source),
            Self::Made(number, parts) => {
                let form = &vocabulary.forms[*number];
                let (fixed, items) = parts.split_at(form.fixed.len());
                let mut fixed = fixed.iter().zip(&form.fixed);
                form.source.write(out, |name, out| {
                    if name != "..." {
                        return fixed
                            .next()
                            .iter()
                            .for_each(|(part, hole)| part.write(vocabulary, hole, names, out));
                    }
                    for (index, item) in items.chunks(form.item.len()).enumerate() {
                        out.push_str(if index > 0 { ", " } else { "" });
                        let mut halves = item.iter().zip(&form.item);
                        vocabulary.kinds[form.kind].each.write(out, |_, out| {
                            halves
                                .next()
                                .iter()
                                .for_each(|(part, hole)| part.write(vocabulary, hole, names, out));
                        });
                    }
                });
            }
        }
    }

    /// What a loss of this term would need. With `implied`, also all that is plainer, and so may explain one.
    pub fn traits(&self, vocabulary: &Vocabulary, is_key: bool, implied: bool, traits: &mut BTreeSet<Trait>) {
        let Some(kind) = self.kind(vocabulary).map(|kind| &vocabulary.kinds[kind]) else { return };
        let (mut details, mut holds) = (Vec::new(), false);
        if let Self::Made(number, parts) = self {
            let form = &vocabulary.forms[*number];
            for detail in &form.variant {
                match detail.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(detail) {
                    bare if bare != detail && !implied => {}
                    SHARING => drop(traits.insert(Trait::of_whole(SHARING))),
                    bare => details.push(bare.to_owned()),
                }
            }
            let mut is_nested = false;
            let mut note = |part: &Self| is_nested |= part.kind(vocabulary) == Some(form.kind);
            parts.iter().for_each(|part| part.visit(&mut note));
            details.extend(is_nested.then(|| NESTED.to_owned()));
            for (index, part) in parts.iter().enumerate() {
                match part {
                    Self::Scalar(scalar) => {
                        details.extend(scalar.details(&vocabulary.language.words, implied))
                    }
                    _ => part.traits(vocabulary, form.hole(index) == Some(&Hole::Key), implied, traits),
                }
                holds |= !matches!(part, Self::Scalar(_));
            }
        }
        let is_plain = |form| vocabulary.kind_of(form).name == kind.name;
        let is_filler = kind.is_inner || is_plain(vocabulary.text);
        details.extend((is_key && !(is_filler && details.is_empty())).then(|| AS_A_KEY.to_owned()));
        if holds && (implied || is_plain(vocabulary.list) && details.is_empty()) {
            traits.insert(Trait::of_whole(IN_A_CONTAINER));
        }
        if implied || details.is_empty() && !is_filler && !(holds && is_plain(vocabulary.list)) {
            details.push(String::new());
        }
        let like = kind.like.filter(|_| implied).map(|like| &vocabulary.kinds[like]);
        for kind in [kind].into_iter().chain(like) {
            traits.extend(
                details.iter().map(|detail| Trait { kind: kind.name.clone(), detail: detail.clone() }),
            );
        }
    }

    /// Every step of shrinking lowers it, so shrinking ends.
    pub fn cost(&self, vocabulary: &Vocabulary, hole: Option<&Hole>) -> usize {
        const NODE: usize = 2000;
        match self {
            Self::Made(number, parts) => {
                let form = &vocabulary.forms[*number];
                let inner = parts.iter().enumerate().map(|(at, part)| part.cost(vocabulary, form.hole(at)));
                // A form that hides its parts is no simpler than one that shows them.
                let is_sized = matches!(parts[..], [Self::Scalar(Scalar::Size(_))]);
                let hidden = NODE * (4 * form.variant.len() + 30 * usize::from(is_sized));
                NODE + hidden + 200 * usize::from(*number != vocabulary.text) + number + inner.sum::<usize>()
            }
            Self::Scalar(scalar) => {
                let edges =
                    if let Some(Hole::Scalar(sort, _)) = hole { vocabulary.edges(*sort) } else { &[] };
                let length = if let Scalar::Text(units) = scalar { units.len() } else { 0 };
                edges.iter().position(|edge| edge == scalar).unwrap_or(edges.len() + length)
            }
            Self::Shared(_) => 2 * NODE,
            Self::Literal(..) => 0,
        }
    }
}

impl Value {
    /// Its root, then each binding and its tie.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let bound = self.bindings.iter().flat_map(|binding| [&binding.term].into_iter().chain(&binding.tie));
        [&self.root].into_iter().chain(bound)
    }

    pub fn mapped(&self, change: impl Fn(&Term) -> Term) -> Self {
        let binding = |it: &Binding| Binding { term: change(&it.term), tie: it.tie.as_ref().map(&change) };
        Self { bindings: self.bindings.iter().map(binding).collect(), root: change(&self.root) }
    }

    /// Whether each binding is made before it is needed, and each tie is into something that takes one.
    pub fn is_sound(&self, vocabulary: &Vocabulary) -> bool {
        self.bindings.iter().enumerate().all(|(number, Binding { term, tie })| {
            let mut is_early = true;
            term.visit(&mut |part| is_early &= !matches!(part, Term::Shared(other) if *other >= number));
            let takes_tie = term.kind(vocabulary).is_some_and(|kind| vocabulary.kinds[kind].tie.is_some());
            is_early && (tie.is_none() || takes_tie)
        })
    }

    /// If the root is a binding, that has the variable `name`. The others' variables end in `suffix`.
    pub fn spell(&self, vocabulary: &Vocabulary, name: &str, suffix: &str) -> Spelled {
        let variable = |number: usize| match number {
            _ if self.root == Term::Shared(number) => name.to_owned(),
            0 => format!("shared{suffix}"),
            _ => format!("shared{}{suffix}", number + 1),
        };
        let names = Vec::from_iter((0..self.bindings.len()).map(variable));
        let source = |term: &Term| {
            let mut source = String::new();
            term.write(vocabulary, &Hole::Value, &names, &mut source);
            source
        };
        let bindings = names.iter().zip(&self.bindings);
        let tie = |(name, binding): (&String, &Binding)| {
            let template = vocabulary.kinds[binding.term.kind(vocabulary)?].tie.as_ref()?;
            Some(template.fill(&[("it", name), ("value", &source(binding.tie.as_ref()?))]))
        };
        Spelled {
            ties: bindings.clone().filter_map(tie).collect(),
            bindings: bindings.map(|(name, binding)| (name.clone(), source(&binding.term))).collect(),
            root: source(&self.root),
        }
    }

    fn is_cyclic(&self) -> bool {
        let held = |number: usize| {
            let (Binding { term, tie }, mut held) = (&self.bindings[number], Vec::new());
            for term in [term].into_iter().chain(tie) {
                term.visit(&mut |part| {
                    held.extend(if let Term::Shared(other) = part { Some(*other) } else { None })
                });
            }
            held
        };
        // Only on a cycle is there a path with more steps than there are bindings.
        let step = |reached: BTreeSet<usize>, _| reached.into_iter().flat_map(held).collect();
        !self.bindings.iter().fold((0..self.bindings.len()).collect(), step).is_empty()
    }

    /// As for [a term](Term::traits).
    pub fn traits(&self, vocabulary: &Vocabulary, implied: bool, traits: &mut BTreeSet<Trait>) {
        let (mut seen, mut is_repeated, filler) = (Vec::new(), false, vocabulary.filler());
        for term in self.terms() {
            term.traits(vocabulary, false, implied, traits);
            term.visit(&mut |part| match part {
                Term::Made(form, parts) if *part != filler && !vocabulary.kind_of(*form).is_inner => {
                    is_repeated |= seen.contains(&part);
                    seen.push(part);
                    for (index, part) in parts.iter().enumerate() {
                        if let (Term::Shared(number), Some(Hole::Key)) =
                            (part, vocabulary.forms[*form].hole(index))
                        {
                            self.bindings[*number].term.traits(vocabulary, true, implied, traits);
                        }
                    }
                }
                _ => {}
            });
        }
        let (is_cyclic, is_shared) = (self.is_cyclic(), !self.bindings.is_empty());
        let details = [
            (is_cyclic, A_CYCLE),
            (is_shared && (implied || !is_cyclic), SHARING),
            (is_repeated || is_shared && implied, TWICE),
        ];
        traits.extend(
            details.iter().filter(|(applies, _)| *applies).map(|(_, detail)| Trait::of_whole(detail)),
        );
    }

    pub fn cost(&self, vocabulary: &Vocabulary) -> usize {
        // More than a few nodes, so that two equal values are simpler than one that is shared.
        const BINDING: usize = 40_000;
        self.terms().map(|term| term.cost(vocabulary, None)).sum::<usize>() + BINDING * self.bindings.len()
    }

    /// The greatest length or depth that it asks for.
    pub fn size(&self) -> u32 {
        let mut greatest = 0;
        for term in self.terms() {
            term.visit(&mut |part| {
                if let Term::Scalar(Scalar::Size(size)) = part {
                    greatest = greatest.max(*size);
                }
            });
        }
        greatest
    }

    /// Adds the names of the definitions that its forms use.
    pub fn names<'v>(&self, vocabulary: &'v Vocabulary, names: &mut BTreeSet<&'v String>) {
        for term in self.terms() {
            term.visit(&mut |part| {
                if let Term::Made(form, _) = part {
                    names.extend(&vocabulary.forms[*form].names);
                }
            });
        }
    }
}

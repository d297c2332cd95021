//! A grammar of values. A *kind* is roughly a type, and each of its *forms* is one way to write such a value.

use std::collections::BTreeMap;

use crate::language::{FormSpec, KindSpec, Language};
use crate::scalar::{HEAVY, Scalar, Sort};
use crate::template::Template;
use crate::term::Term;
use crate::{AdapterError, Result};

const ITEMS: &str = "...";

/// What may stand in a hole.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Hole {
    /// With the suffix of its numbers.
    Scalar(Sort, String),
    Value,
    /// Any value, as the key of an entry.
    Key,
    Kinds(Vec<usize>),
}

pub(crate) struct Kind {
    pub name: String,
    /// As a description has it, with no module.
    pub type_name: String,
    pub family: String,
    /// A plainer kind, whose losses it is likely to share.
    pub like: Option<usize>,
    /// It is only a part of other kinds.
    pub is_inner: bool,
    /// It is from the adapter.
    pub is_own: bool,
    pub is_named: bool,
    /// The statement that puts one more value into it, which is how cycles are made.
    pub tie: Option<Template>,
    pub each: Template,
    /// The simplest first.
    pub forms: Vec<usize>,
}

/// A term of it has a part for each of the `fixed` holes, and then a run of parts for each item.
pub(crate) struct Form {
    pub kind: usize,
    /// What sets it apart from the plainest of its kind.
    pub variant: Vec<String>,
    pub source: Template,
    pub fixed: Vec<Hole>,
    pub item: Vec<Hole>,
    /// The field that each fixed hole fills, if it is a record's.
    pub fields: Vec<String>,
    /// Of the definitions that it needs.
    pub names: Vec<String>,
}

impl Form {
    pub fn hole(&self, index: usize) -> Option<&Hole> {
        let in_item = || self.item.get((index - self.fixed.len()).checked_rem(self.item.len())?);
        self.fixed.get(index).or_else(in_item)
    }

    pub fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.fixed.iter().chain(&self.item)
    }
}

pub(crate) struct Vocabulary {
    pub language: Language,
    pub kinds: Vec<Kind>,
    pub forms: Vec<Form>,
    edges: BTreeMap<Sort, Vec<Scalar>>,
    /// The forms of plain text, of a list with items and of a map with entries.
    pub text: usize,
    pub list: usize,
    pub map: usize,
}

impl Vocabulary {
    /// `own` are the adapter's kinds.
    pub fn new(mut language: Language, own: Vec<KindSpec>) -> Result<Self> {
        let built_in = language.kinds.len();
        let specs = Vec::from_iter(language.kinds.drain(..).chain(own));
        let numbers = BTreeMap::from_iter(specs.iter().zip(0..).map(|(spec, at)| (spec.name.clone(), at)));
        let number = |name: &str| {
            numbers
                .get(name)
                .copied()
                .ok_or_else(|| AdapterError::protocol(format!("{name:?} is not a kind")))
        };
        // In the adapter's kinds, a hole names a type, though a sort may have the same name.
        let hole =
            |name: &str, is_own: bool| {
                let (sort, suffix) = name.split_once(':').unwrap_or((name, ""));
                Ok(match Sort::ALL.iter().find(|(known, _)| *known == sort && !is_own) {
                    Some(&(_, sort)) => Hole::Scalar(sort, suffix.to_owned()),
                    None if name == "value" => Hole::Value,
                    None if name == "key" => Hole::Key,
                    None => name.split('|').map(number).collect::<Result<_>>().map(Hole::Kinds).or_else(
                        |error| {
                            if is_own { Ok(Hole::Value) } else { Err(error) }
                        },
                    )?,
                })
            };
        let holes = |template: &Template, is_own| {
            template.holes().iter().filter(|name| *name != ITEMS).map(|name| hole(name, is_own)).collect()
        };
        let (mut kinds, mut forms) = (Vec::new(), Vec::new());
        for (kind, spec) in specs.into_iter().enumerate() {
            let (is_own, each, first) = (kind >= built_in, spec.each.unwrap_or_default(), forms.len());
            for form in spec.forms {
                let (variant, source, fields) = match form {
                    FormSpec::Plain(source) => (String::new(), source, Vec::new()),
                    FormSpec::Variant(variant, source) => (variant, source, Vec::new()),
                    FormSpec::Record(variant, source, fields) => (variant, source, fields),
                };
                let has_items = source.holes().iter().any(|name| name == ITEMS);
                let item: Result<_> = if has_items { holes(&each, is_own) } else { Ok(Vec::new()) };
                let fixed: Result<_> = holes(&source, is_own);
                let names =
                    source.names().into_iter().filter(|it| language.definitions.contains_key(it)).collect();
                let variant = variant.split_terminator(", ").map(str::to_owned).collect();
                forms.push(Form { kind, variant, source, fixed: fixed?, item: item?, fields, names });
            }
            if forms.len() == first {
                return Err(AdapterError::protocol(format!("the kind {:?} has no form", spec.name)));
            }
            // An adapter's unnamed kinds are numbered after a `#`.
            let name = spec.name.split('#').next().unwrap_or_default().to_owned();
            kinds.push(Kind {
                type_name: spec.type_name.unwrap_or_else(|| name.clone()),
                family: spec.family.unwrap_or_else(|| name.clone()),
                like: spec.like.as_deref().map(number).transpose()?,
                name,
                is_inner: spec.inner,
                is_own,
                is_named: spec.named,
                tie: spec.tie,
                each,
                forms: (first..forms.len()).collect(),
            });
        }
        let plain = |name: &str, is_it: fn(&Form) -> bool| {
            let found = kinds[number(name)?].forms.iter().copied().find(|&form| is_it(&forms[form]));
            found.ok_or_else(|| AdapterError::protocol(format!("the kind {name:?} has no plain form")))
        };
        let text =
            plain(&language.plain.text, |form| matches!(form.fixed[..], [Hole::Scalar(Sort::Text, _)]))?;
        let list = plain(&language.plain.list, |form| form.fixed.is_empty() && form.item.len() == 1)?;
        let map = plain(&language.plain.map, |form| form.fixed.is_empty() && form.item.len() == 2)?;
        let edges = Sort::ALL.iter().map(|&(_, sort)| (sort, sort.edges(&language.words))).collect();
        Ok(Self { language, kinds, forms, edges, text, list, map })
    }

    pub fn kind_of(&self, form: usize) -> &Kind {
        &self.kinds[self.forms[form].kind]
    }

    pub fn edges(&self, sort: Sort) -> &[Scalar] {
        &self.edges[&sort]
    }

    /// The kinds that are values of any program.
    pub fn common_kinds(&self) -> impl Iterator<Item = (usize, &Kind)> {
        self.kinds.iter().enumerate().filter(|(_, kind)| !kind.is_own && !kind.is_inner)
    }

    pub fn text(&self, text: Scalar) -> Term {
        Term::Made(self.text, vec![Term::Scalar(text)])
    }

    /// What stands where any value will do. It is text, which every format and every map takes.
    pub fn filler(&self) -> Term {
        self.text(self.edges(Sort::Text)[0].clone())
    }

    pub fn list(&self, items: &[&Term]) -> Term {
        Term::Made(self.list, items.iter().map(|&item| item.clone()).collect())
    }

    /// A plain map with these keys.
    pub fn map(&self, entries: impl IntoIterator<Item = (Scalar, Term)>) -> Term {
        let form = match &self.forms[self.map].item[0] {
            Hole::Kinds(kinds) => self.kinds[kinds[0]].forms[0],
            _ => self.text,
        };
        let halves = |(key, value)| [Term::Made(form, vec![Term::Scalar(key)]), value];
        Term::Made(self.map, entries.into_iter().flat_map(halves).collect())
    }

    /// The simplest term of a form, with one item if it has any.
    pub fn simplest(&self, form: usize) -> Term {
        self.simplest_within(form, &mut Vec::new())
    }

    pub fn simplest_for(&self, hole: &Hole) -> Term {
        self.simplest_part(hole, &mut Vec::new())
    }

    fn simplest_within(&self, form: usize, open: &mut Vec<usize>) -> Term {
        // Only a type that no finite value has comes round to itself.
        if open.contains(&form) {
            return self.filler();
        }
        open.push(form);
        let parts = self.forms[form].holes().map(|hole| self.simplest_part(hole, open)).collect();
        open.pop();
        Term::Made(form, parts)
    }

    fn simplest_part(&self, hole: &Hole, open: &mut Vec<usize>) -> Term {
        match hole {
            Hole::Scalar(sort, _) => Term::Scalar(self.edges(*sort)[0].clone()),
            Hole::Value | Hole::Key => self.filler(),
            Hole::Kinds(kinds) => self.simplest_within(self.kinds[kinds[0]].forms[0], open),
        }
    }

    /// The simplest term of a form, then that with each edge in each hole for a scalar. Sizes stop at `largest`.
    pub fn sweep(&self, form: usize, largest: u32) -> Vec<Term> {
        let mut terms = vec![self.simplest(form)];
        for (index, hole) in self.forms[form].fixed.iter().enumerate() {
            let Hole::Scalar(sort, _) = hole else { continue };
            for edge in &self.edges(*sort)[1..] {
                if !matches!(edge, Scalar::Size(size) if *size > largest) {
                    terms.push(terms[0].with_part(index, Term::Scalar(edge.clone())));
                }
            }
        }
        terms
    }

    /// The [sweeps](Self::sweep) of all the forms of a kind, with nothing heavy.
    pub fn sweep_kind(&self, kind: usize) -> Vec<Term> {
        self.kinds[kind].forms.iter().flat_map(|&form| self.sweep(form, HEAVY)).collect()
    }

    pub fn fits(&self, hole: &Hole, term: &Term) -> bool {
        let kind = match term {
            Term::Scalar(_) => return false,
            Term::Shared(_) | Term::Literal(_, None) => return matches!(hole, Hole::Value | Hole::Key),
            Term::Made(form, _) => self.forms[*form].kind,
            Term::Literal(_, Some(kind)) => *kind,
        };
        match hole {
            Hole::Scalar(..) => false,
            Hole::Value | Hole::Key => !self.kinds[kind].is_inner,
            Hole::Kinds(kinds) => kinds.contains(&kind),
        }
    }
}

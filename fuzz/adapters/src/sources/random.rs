//! Values from a fuzzer's bytes.

use truecopy_harness::Source;

use crate::sources::Pools;
use crate::term::{Binding, Term, Value};
use crate::vocabulary::{Hole, Vocabulary};

const DEPTH: u32 = 3;

/// Unlike [`Source::pick`], from any number of them.
pub(crate) fn pick<'c, T>(source: &mut Source<'_>, choices: &'c [T]) -> Option<&'c T> {
    let number = usize::from(source.byte()) << 8 | usize::from(source.byte());
    choices.get(number.checked_rem(choices.len())?)
}

/// `term` with other scalars. A size stays as it is.
pub(crate) fn rescaled(vocabulary: &Vocabulary, term: &Term, source: &mut Source<'_>) -> Term {
    let Term::Made(form, parts) = term else { return term.clone() };
    let part = |(index, part): (usize, &Term)| match vocabulary.forms[*form].hole(index) {
        Some(Hole::Scalar(sort, _)) if !sort.is_size() => {
            Term::Scalar(sort.random(source, vocabulary.edges(*sort)))
        }
        _ => part.clone(),
    };
    Term::Made(*form, parts.iter().enumerate().map(part).collect())
}

/// Any term that suits `hole`, by the grammar alone.
pub(crate) fn suiting(vocabulary: &Vocabulary, hole: &Hole, depth: u32, source: &mut Source<'_>) -> Term {
    let kind = match hole {
        Hole::Scalar(sort, _) if sort.is_size() || source.one_in(2) => {
            let edges = vocabulary.edges(*sort);
            return Term::Scalar(
                edges[source.below(if sort.is_size() { 1 } else { edges.len().min(256) })].clone(),
            );
        }
        Hole::Scalar(sort, _) => return Term::Scalar(sort.random(source, vocabulary.edges(*sort))),
        Hole::Kinds(kinds) if depth > 0 => pick(source, kinds).copied(),
        Hole::Value if depth > 0 => Some(source.below(vocabulary.kinds.len().min(5))),
        _ => None,
    };
    let form = kind.and_then(|kind| pick(source, &vocabulary.kinds[kind].forms));
    let Some(&number) = form else { return vocabulary.simplest_for(hole) };
    let (form, items) = (&vocabulary.forms[number], 1 + source.below(3));
    let holes = form.fixed.iter().chain((0..items).flat_map(|_| &form.item));
    Term::Made(number, holes.map(|hole| suiting(vocabulary, hole, depth - 1, source)).collect())
}

/// It draws on a few leaves and containers only, so that equal ones meet.
struct Palette<'p> {
    vocabulary: &'p Vocabulary,
    leaves: Vec<Term>,
    holders: Vec<usize>,
    keys: Vec<Term>,
}

impl Palette<'_> {
    fn term(&self, depth: u32, bindings: usize, source: &mut Source<'_>) -> Term {
        match source.below(8) {
            0..4 if depth > 0 => self.holder(depth, bindings, source),
            4 | 5 if bindings > 0 => Term::Shared(source.below(bindings)),
            _ => self.leaves[source.below(self.leaves.len())].clone(),
        }
    }

    fn holder(&self, depth: u32, bindings: usize, source: &mut Source<'_>) -> Term {
        let (number, items) = (source.pick(&self.holders), 1 + source.below(3));
        let form = &self.vocabulary.forms[number];
        let part = |hole: &Hole| match hole {
            Hole::Key if !source.one_in(4) => self.keys[source.below(self.keys.len())].clone(),
            Hole::Key => self.term(0, bindings, source),
            Hole::Value => self.term(depth - 1, bindings, source),
            Hole::Kinds(kinds) if self.vocabulary.kinds[kinds[0]].is_inner => Term::Made(
                self.vocabulary.kinds[kinds[0]].forms[0],
                self.keys[source.below(self.keys.len())].parts().into(),
            ),
            _ => suiting(self.vocabulary, hole, 1, source),
        };
        Term::Made(number, form.fixed.iter().chain((0..items).flat_map(|_| &form.item)).map(part).collect())
    }
}

pub(crate) fn value(vocabulary: &Vocabulary, pools: &Pools, source: &mut Source<'_>) -> Value {
    let leaf = |source: &mut Source<'_>| {
        let pool = source.pick(&[&pools.kinds, &pools.samples, &pools.clean, &pools.readable]);
        let leaf = pick(source, pool).cloned().unwrap_or_else(|| vocabulary.filler());
        if source.one_in(4) { rescaled(vocabulary, &leaf, source) } else { leaf }
    };
    let holds = |term: &Term| match term {
        Term::Made(form, _) => vocabulary.forms[*form]
            .holes()
            .any(|hole| matches!(hole, Hole::Value | Hole::Key))
            .then_some(*form),
        _ => None,
    };
    let others = Vec::from_iter(pools.forms.iter().filter_map(holds));
    let mut holders = vec![vocabulary.list, vocabulary.map];
    holders.extend(source.several(0, 3, |source| pick(source, &others).copied()).into_iter().flatten());
    let mut keys = ["a", "b"].map(|key| vocabulary.text(crate::scalar::Scalar::text(key))).to_vec();
    keys.extend(source.several(0, 2, |source| suiting(vocabulary, &Hole::Kinds(vec![0]), 1, source)));
    keys.retain(|key| matches!(key, Term::Made(form, _) if *form == vocabulary.text));
    let palette = Palette { vocabulary, leaves: source.several(1, 4, leaf), holders, keys };
    let (count, mut bindings) = (source.pick(&[0, 0, 1, 1, 2, 3]), Vec::new());
    // A format that refuses cycles would see nothing else if most cases had one.
    let has_ties = source.one_in(4);
    for number in 0..count {
        let term = palette.term(2, number, source);
        let takes_tie = term.kind(vocabulary).is_some_and(|kind| vocabulary.kinds[kind].tie.is_some());
        bindings.push(Binding { tie: (has_ties && takes_tie).then(|| palette.term(1, count, source)), term });
    }
    Value { bindings, root: palette.holder(DEPTH, count, source) }
}

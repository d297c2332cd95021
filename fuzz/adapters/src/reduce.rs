//! Simpler cases. Whatever a loss does not need is removed or made plain, so what is left names its cause.

use std::collections::BTreeSet;

use crate::case::{Call, Case, Verb};
use crate::scalar::Scalar;
use crate::term::{Term, Value};
use crate::vocabulary::{Hole, Vocabulary};

/// How many of a language's first kinds may stand in for any other.
const PLAIN_KINDS: usize = 2;
const FEW_PARTS: usize = 6;
/// In a longer history, only whole calls are removed.
const FEW_CALLS: usize = 6;

/// Offers simpler cases until one is accepted.
pub(crate) fn simplify(case: &Case, vocabulary: &Vocabulary, still_fails: &mut dyn FnMut(Case) -> bool) {
    let cost = case.cost(vocabulary);
    let mut offer = |simpler: Case| simpler.cost(vocabulary) < cost && still_fails(simpler);
    if other_calls(case).into_iter().any(&mut offer) || case.calls.len() > FEW_CALLS {
        return;
    }
    for (number, call) in case.calls.iter().enumerate() {
        let mut offer = |value: Value| {
            let mut simpler = case.clone();
            simpler.calls[number].value = without_unused(value);
            simpler.calls[number].value.is_sound(vocabulary) && offer(simpler)
        };
        // Each costs a new process, and a history's values have no part in its name.
        let is_brief = case.is_history();
        let reducer = Reducer { vocabulary, value: &call.value, is_brief };
        if match &case.origin {
            Some(origin) => reducer.any_towards(origin, &call.value.root, &Hole::Value, false, &mut offer),
            None => reducer.any(&mut offer),
        } {
            return;
        }
    }
}

fn other_calls(case: &Case) -> Vec<Case> {
    let (mut cases, calls) = (Vec::new(), &case.calls);
    let with = |calls: Vec<Call>| Case { calls, ..case.clone() };
    if case.calls[0].verb == Verb::Overlap {
        return vec![with(calls.iter().map(|call| Call { verb: Verb::Trip, ..call.clone() }).collect())];
    }
    if !case.pauses.is_empty() {
        let pauses = case.pauses[..1].to_vec();
        return vec![Case { pauses: Vec::new(), ..case.clone() }, Case { pauses, ..case.clone() }];
    }
    // The last calls are the likeliest causes, and then any one part.
    let tails = (1..).map(|power| 1 << power).take_while(|&kept| kept < calls.len());
    cases.extend(tails.map(|kept| with(calls[calls.len() - kept..].to_vec())));
    let lengths = [2, 4, 8].map(|parts| calls.len().div_ceil(parts));
    for length in BTreeSet::from_iter(lengths).into_iter().rev() {
        for start in (0..calls.len()).step_by(length) {
            let is_kept = |(at, call): &(usize, &Call)| {
                !(start..start + length).contains(at) || call.is_judged && length > 1
            };
            cases
                .push(with(calls.iter().enumerate().filter(is_kept).map(|(_, call)| call.clone()).collect()));
        }
    }
    if let [first, .., last] = &calls[..]
        && calls.len() > FEW_CALLS
    {
        let times = Verb::Times(calls.len() as u32 - 1);
        cases.push(with(vec![Call { verb: times, ..first.clone().unjudged() }, last.clone()]));
    }
    for (number, call) in calls.iter().enumerate().filter(|_| calls.len() <= FEW_CALLS) {
        let mut change =
            |call: Call| cases.push(with([&calls[..number], &[call], &calls[number + 1..]].concat()));
        match call.verb {
            Verb::Times(times) => {
                let fewer = (1..times.ilog2() + 1).map(|shift| times - (times >> shift));
                change(Call { verb: Verb::Trip, ..call.clone() });
                fewer.for_each(|times| change(Call { verb: Verb::Times(times), ..call.clone() }));
            }
            Verb::Cut(_) => change(Call { verb: Verb::Cut(1), ..call.clone() }),
            _ => change(Call { verb: Verb::Trip, ..call.clone() }),
        }
        if let Some(judged) = calls.iter().find(|it| it.is_judged).filter(|_| call.fails) {
            change(Call::new(judged.value.clone(), Verb::Trip).unjudged());
        }
    }
    cases.retain(|case| case.calls.iter().any(|call| call.is_judged));
    cases
}

fn without_unused(value: Value) -> Value {
    let (mut used, mut pending) = (BTreeSet::new(), vec![&value.root]);
    while let Some(term) = pending.pop() {
        term.visit(&mut |part| {
            if let Term::Shared(number) = *part
                && used.insert(number)
            {
                let binding = &value.bindings[number];
                pending.extend([&binding.term].into_iter().chain(&binding.tie));
            }
        });
    }
    let renumber = |term: &Term| match term {
        Term::Shared(number) => Some(Term::Shared(used.range(..number).count())),
        _ => None,
    };
    let bindings = used.iter().map(|&number| value.bindings[number].clone()).collect();
    Value { bindings, root: value.root.clone() }.mapped(|term| term.mapped(&renumber))
}

struct Reducer<'r> {
    vocabulary: &'r Vocabulary,
    value: &'r Value,
    /// Only the boldest steps are tried.
    is_brief: bool,
}

impl Reducer<'_> {
    fn any(&self, offer: &mut dyn FnMut(Value) -> bool) -> bool {
        let (value, mut places) = (self.value, Vec::new());
        value.terms().for_each(|term| self.places(term, &Hole::Value, &mut places));
        let rooted = |root: &Term| Value { root: root.clone(), ..value.clone() };
        let values = places.iter().filter(|(term, _)| self.vocabulary.fits(&Hole::Value, term));
        // Among many parts, trying each alone costs more than removing them in halves.
        let is_wide = value.root.parts().len() > FEW_PARTS;
        let mut halves = self.fewer_items(&value.root).into_iter().filter(|_| is_wide);
        if halves.any(|root| offer(rooted(&root)))
            || offer(self.vocabulary.filler().into())
            || values.skip(1).any(|(term, _)| offer(rooted(term)))
        {
            return true;
        }
        for (number, binding) in value.bindings.iter().enumerate() {
            let mut untied = value.clone();
            untied.bindings[number].tie = None;
            let inlined = |term: &Term| {
                untied.mapped(|whole| {
                    whole.mapped(&|part| (*part == Term::Shared(number)).then(|| term.clone()))
                })
            };
            // A tie may only have been a way to put a value in, which some form does too.
            let holders = binding.tie.iter().flat_map(|tie| self.holders_like(&binding.term, tie));
            if [binding.term.clone()].into_iter().chain(holders).any(|term| offer(inlined(&term)))
                || offer(untied)
            {
                return true;
            }
        }
        self.any_in(&places, &|_, _| true, offer)
    }

    /// Leaves alone what is as in `origin`, and outside a model's fields, keeps the kind of what is not.
    fn any_towards(
        &self,
        origin: &Term,
        term: &Term,
        hole: &Hole,
        is_field: bool,
        offer: &mut dyn FnMut(Value) -> bool,
    ) -> bool {
        let vocabulary = self.vocabulary;
        match (origin, term) {
            _ if origin == term => false,
            _ if offer(self.replaced(origin, &|part| std::ptr::eq(part, term))) => true,
            (Term::Made(form, usual), Term::Made(other, parts))
                if form == other
                    && usual.len() == parts.len()
                    && !parts.iter().any(|part| matches!(part, Term::Scalar(_))) =>
            {
                let is_field = vocabulary.kind_of(*form).is_own;
                (0..parts.len()).any(|index| {
                    let hole = vocabulary.forms[*form].hole(index).unwrap_or(&Hole::Value);
                    self.any_towards(&usual[index], &parts[index], hole, is_field, offer)
                })
            }
            _ => {
                let mut places = Vec::new();
                self.places(term, hole, &mut places);
                let keeps_kind = |part: &Term, simpler: &Term| {
                    is_field || !std::ptr::eq(part, term) || simpler.kind(vocabulary) == term.kind(vocabulary)
                };
                self.any_in(&places, &keeps_kind, offer)
            }
        }
    }

    fn replaced(&self, simpler: &Term, is_it: &dyn Fn(&Term) -> bool) -> Value {
        self.value.mapped(|whole| whole.mapped(&|part| is_it(part).then(|| simpler.clone())))
    }

    /// Simplifies one of `places`, in a way that it `allows`.
    fn any_in(
        &self,
        places: &[(&Term, &Hole)],
        allows: &dyn Fn(&Term, &Term) -> bool,
        offer: &mut dyn FnMut(Value) -> bool,
    ) -> bool {
        // A bold step anywhere is worth more than a fine one at the root.
        let stages = [Self::smaller, Self::plainer];
        stages[..if self.is_brief { 1 } else { 2 }].iter().any(|stage| {
            places.iter().any(|&(term, hole)| {
                let has_twin = places.iter().filter(|(other, _)| *other == term).count() > 1;
                stage(self, term, hole).into_iter().filter(|simpler| allows(term, simpler)).any(|simpler| {
                    // A loss may need two parts to be equal, and then neither can change alone.
                    let is_twin = |part: &Term| {
                        places.iter().any(|(other, _)| std::ptr::eq(part, *other) && *other == term)
                    };
                    has_twin && offer(self.replaced(&simpler, &is_twin))
                        || offer(self.replaced(&simpler, &|part| std::ptr::eq(part, term)))
                })
            })
        })
    }

    /// The simplest term of each form of the kind of `holder` that can hold `part`.
    fn holders_like(&self, holder: &Term, part: &Term) -> Vec<Term> {
        let vocabulary = self.vocabulary;
        let around = |&form: &usize| {
            let index = vocabulary.forms[form].holes().position(|hole| *hole == Hole::Value)?;
            Some(vocabulary.simplest(form).with_part(index, part.clone()))
        };
        holder
            .kind(vocabulary)
            .iter()
            .flat_map(|&kind| &vocabulary.kinds[kind].forms)
            .filter_map(around)
            .collect()
    }

    /// Each term in `term` but its scalars, the outer before the inner.
    fn places<'t>(&'t self, term: &'t Term, hole: &'t Hole, places: &mut Vec<(&'t Term, &'t Hole)>) {
        places.extend((!matches!(term, Term::Scalar(_))).then_some((term, hole)));
        if let Term::Made(form, parts) = term {
            for (index, part) in parts.iter().enumerate() {
                self.vocabulary.forms[*form]
                    .hole(index)
                    .iter()
                    .for_each(|hole| self.places(part, hole, places));
            }
        }
    }

    /// With fewer parts.
    fn smaller(&self, term: &Term, hole: &Hole) -> Vec<Term> {
        let vocabulary = self.vocabulary;
        let mut terms = vec![vocabulary.simplest_for(hole), vocabulary.text(Scalar::text("b"))];
        terms.extend(term.parts().iter().cloned());
        terms.extend(self.fewer_items(term));
        terms.retain(|term| vocabulary.fits(hole, term));
        terms
    }

    fn fewer_items(&self, term: &Term) -> Vec<Term> {
        let Term::Made(number, parts) = term else { return Vec::new() };
        let (form, mut terms) = (&self.vocabulary.forms[*number], Vec::new());
        let count = (parts.len() - form.fixed.len()).checked_div(form.item.len()).unwrap_or(1);
        for length in (1..=count.ilog2()).map(|halvings| (count >> halvings) * form.item.len()) {
            for start in (form.fixed.len()..parts.len()).step_by(length) {
                terms.push(Term::Made(
                    *number,
                    [&parts[..start], &parts[parts.len().min(start + length)..]].concat(),
                ));
            }
        }
        terms
    }

    /// Of a plainer kind or form, or with plainer scalars.
    fn plainer(&self, term: &Term, hole: &Hole) -> Vec<Term> {
        let vocabulary = self.vocabulary;
        let Some(number) = term.kind(vocabulary) else { return Vec::new() };
        let (kind, first) =
            (&vocabulary.kinds[number], |kind: usize| vocabulary.simplest(vocabulary.kinds[kind].forms[0]));
        let containers = [vocabulary.list, vocabulary.map].map(|form| vocabulary.forms[form].kind);
        let mut terms = Vec::from_iter((0..PLAIN_KINDS).chain(containers).map(first));
        let Term::Made(form, parts) = term else { return Vec::new() };
        let held = Vec::from_iter(parts.iter().filter(|part| vocabulary.fits(&Hole::Value, part)));
        if !held.is_empty() {
            terms.push(vocabulary.list(&held));
            terms.push(
                vocabulary.map(
                    ["a", "b", "c"].map(Scalar::text).into_iter().zip(held.iter().map(|&it| it.clone())),
                ),
            );
        }
        let plainer_forms =
            kind.like.iter().flat_map(|&like| &vocabulary.kinds[like].forms).chain(&kind.forms);
        for &other in plainer_forms.filter(|&other| other != form) {
            let variant = &vocabulary.forms[other].variant;
            let has =
                |detail: &String| vocabulary.forms[*form].variant.iter().any(|it| it.contains(&**detail));
            if variant.iter().all(has) || kind.is_own {
                terms.push(self.recast(*form, parts, other));
            }
        }
        let mut allowed = BTreeSet::new();
        term.traits(vocabulary, false, true, &mut allowed);
        for (index, part) in parts.iter().enumerate() {
            let (Term::Scalar(scalar), Some(Hole::Scalar(sort, _))) =
                (part, vocabulary.forms[*form].hole(index))
            else {
                continue;
            };
            let edges = vocabulary.edges(*sort);
            let mut scalars = Vec::from_iter(edges.iter().take_while(|&edge| edge != scalar).cloned());
            if let (Scalar::Text(units), false) = (scalar, edges.contains(scalar)) {
                scalars.extend(
                    (0..units.len()).map(|at| Scalar::Text([&units[..at], &units[at + 1..]].concat())),
                );
            }
            // A scalar that is special in another way may fail for another cause.
            terms.extend(scalars.into_iter().map(|it| term.with_part(index, Term::Scalar(it))).filter(
                |simpler| {
                    let mut needs = BTreeSet::new();
                    simpler.traits(vocabulary, false, false, &mut needs);
                    needs.is_subset(&allowed)
                },
            ));
        }
        terms.retain(|term| vocabulary.fits(hole, term));
        terms
    }

    /// A term of the form `to`, with as many of these parts as suit it.
    fn recast(&self, from: usize, parts: &[Term], to: usize) -> Term {
        let (vocabulary, [old, new]) = (self.vocabulary, [from, to].map(|form| &self.vocabulary.forms[form]));
        let mut left = Vec::from_iter(parts.iter().enumerate());
        let mut take = |index: usize, hole: &Hole| {
            let suits = |&(at, part): &(usize, &Term)| {
                old.fields.get(at) == new.fields.get(index)
                    && (old.hole(at) == Some(hole) || vocabulary.fits(hole, part))
            };
            let found = left.iter().position(suits).map(|at| left.remove(at).1.clone());
            found.unwrap_or_else(|| vocabulary.simplest_for(hole))
        };
        let items = (parts.len() - old.fixed.len()).checked_div(old.item.len()).unwrap_or(1);
        let holes = new.fixed.iter().chain((0..items).flat_map(|_| &new.item));
        Term::Made(to, holes.enumerate().map(|(index, hole)| take(index, hole)).collect())
    }
}

#[cfg(test)]
mod tests {
    use truecopy_harness::Source;

    use super::*;
    use crate::Driver;
    use crate::script::summary;
    use crate::sources::{Pools, grid, random};

    /// Shrinks seeded random values for as long as their source has `words`.
    fn shrunk(driver: Driver, words: &str) -> BTreeSet<String> {
        let vocabulary = Vocabulary::new(driver.language().unwrap(), Vec::new()).unwrap();
        let all = grid::alone(&vocabulary);
        let [readable, samples, forms, kinds, clean, failing] = [(); 6].map(|()| all.clone());
        let (pools, mut results) =
            (Pools { readable, samples, forms, kinds, clean, failing }, BTreeSet::new());
        let source = |case: &Case| summary(case, &vocabulary).concat();
        for seed in 0..300 {
            let mut input = [0; 256];
            fastrand::Rng::with_seed(seed).fill(&mut input);
            let mut next = Some(Case::from(random::value(&vocabulary, &pools, &mut Source::new(&input))));
            while let Some(case) = next.take().filter(|case| source(case).contains(words)) {
                assert!(case.calls[0].value.is_sound(&vocabulary));
                simplify(&case, &vocabulary, &mut |simpler| {
                    next = Some(simpler).filter(|simpler| source(simpler).contains(words));
                    next.is_some()
                });
                results.extend(next.is_none().then(|| source(&case)));
            }
        }
        results
    }

    #[test]
    fn values_of_any_shape_shrink_to_the_one_part_that_matters() {
        assert_eq!(
            shrunk(Driver::Python("python3".into()), "Fraction("),
            ["Fraction(1, 3)".to_owned()].into()
        );
        assert_eq!(shrunk(Driver::Node("node".into()), "new Date("), ["new Date(0)".to_owned()].into());
    }
}

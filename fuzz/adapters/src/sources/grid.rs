//! Every value alone, in every container, beside others, shared and in cycles.

use crate::case::Case;
use crate::scalar::{HEAVY, Scalar, Sort};
use crate::sources::Pools;
use crate::term::{Binding, Term, Value};
use crate::vocabulary::{Hole, Vocabulary};

/// The first kinds of a language are its plain scalars, whose first values are easily taken for one another.
const SCALAR_KINDS: usize = 6;
/// How many pairs of one kind's values are tried.
const PAIRS_OF_A_KIND: usize = 30;

const CROWD: usize = 12;
const CROWDS: usize = 400;

/// A hole of a container that takes any value.
pub(crate) struct Place {
    holder: Term,
    index: usize,
    pub is_key: bool,
}

impl Place {
    pub fn around(&self, part: &Term) -> Term {
        self.holder.with_part(self.index, part.clone())
    }
}

pub(crate) struct Grid<'g> {
    pub vocabulary: &'g Vocabulary,
    pub pools: &'g Pools,
}

fn shared(term: &Term, tie: Option<Term>, root: Term) -> Case {
    Value { bindings: vec![Binding { term: term.clone(), tie }], root }.into()
}

/// Each edge of each form, the simplest first.
pub(crate) fn alone(vocabulary: &Vocabulary) -> Vec<Term> {
    vocabulary.common_kinds().flat_map(|(kind, _)| vocabulary.sweep_kind(kind)).collect()
}

impl Grid<'_> {
    fn word(&self, text: &str) -> Term {
        self.vocabulary.text(Scalar::text(text))
    }

    fn entry(&self, value: &Term) -> Term {
        self.vocabulary.map([(Scalar::text("a"), value.clone())])
    }

    pub fn places(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for holder in &self.pools.forms {
            let Term::Made(form, _) = holder else { continue };
            for (index, hole) in self.vocabulary.forms[*form].holes().enumerate() {
                if matches!(hole, Hole::Value | Hole::Key) {
                    places.push(Place { holder: holder.clone(), index, is_key: *hole == Hole::Key });
                }
            }
        }
        places
    }

    /// Plain maps, with each kind of key that one can have.
    pub fn keyed(&self, value: &Term) -> Vec<Term> {
        let (vocabulary, map) = (self.vocabulary, self.entry(value));
        let keys = match &vocabulary.forms[vocabulary.map].item[0] {
            Hole::Kinds(kinds) => kinds.iter().flat_map(|&kind| vocabulary.sweep_kind(kind)).collect(),
            _ => vocabulary.sweep(vocabulary.text, 0),
        };
        keys.into_iter().map(|key| map.with_part(0, key)).collect()
    }

    /// Each value in a list and in a map, and as the key of the plainest map that takes any.
    pub fn in_plain_containers(&self) -> Vec<Case> {
        let (places, mut terms) = (self.places(), self.keyed(&self.vocabulary.filler()));
        for value in &self.pools.samples {
            terms.extend([self.vocabulary.list(&[value]), self.entry(value)]);
            terms.extend(places.iter().find(|place| place.is_key).map(|place| place.around(value)));
        }
        terms.into_iter().map(Case::from).collect()
    }

    /// Each kind in each container. Those that raise alone are among them, since a container may swallow the error.
    pub fn in_every_container(&self) -> Vec<Case> {
        let (places, pools) = (self.places(), self.pools);
        let keys = places.iter().find(|place| place.is_key);
        let keyed = pools.kinds.iter().filter_map(|key| Some(keys?.around(key)));
        let holders = places.iter().map(|place| place.holder.clone());
        let values = Vec::from_iter(
            pools.kinds.iter().chain(&pools.failing).cloned().chain(holders).chain(keyed.take(16)),
        );
        places.iter().flat_map(|place| values.iter().map(|value| place.around(value).into())).collect()
    }

    /// The values that survive alone, a crowd at a time, so that even a slow adapter sees each in each container.
    pub fn many_in_every_container(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        for place in self.places().iter().filter(|place| !place.is_key) {
            cases.extend(self.pools.clean.chunks(2 * CROWD).map(|crowd| {
                match place.holder {
                    Term::Made(form, _)
                        if self.vocabulary.forms[form].holes().eq([&Hole::Value])
                            && self.vocabulary.forms[form].fixed.is_empty() =>
                    {
                        Case::from(Term::Made(form, crowd.to_vec()))
                    }
                    _ => Term::Made(
                        self.vocabulary.list,
                        crowd.iter().map(|value| place.around(value)).collect(),
                    )
                    .into(),
                }
            }));
        }
        cases
    }

    /// Each of the rarer values in each container.
    pub fn rarer_in_every_container(&self) -> Vec<Case> {
        let (places, values) = (self.places(), &self.pools.samples);
        places.iter().flat_map(|place| values.iter().map(|value| place.around(value).into())).collect()
    }

    /// A format may write the path to a value that needs more than it has.
    pub fn under_every_key(&self) -> Vec<Case> {
        let twice = self.vocabulary.list(&[&Term::Shared(0); 2]);
        let list = self.vocabulary.list(&[&self.vocabulary.filler()]);
        let mut cases = Vec::from_iter(self.keyed(&twice).into_iter().map(|root| shared(&list, None, root)));
        let mut families = std::collections::BTreeSet::new();
        for value in &self.pools.kinds {
            if families.insert(value.kind(self.vocabulary).map(|kind| &self.vocabulary.kinds[kind].family)) {
                cases.extend(self.keyed(value).into_iter().map(Case::from));
            }
        }
        cases
    }

    /// A writer and a reader that number what they have seen must agree on whether each value counts.
    pub fn before_references(&self) -> Vec<Case> {
        let (vocabulary, word, it) = (self.vocabulary, &self.word("word"), &Term::Shared(0));
        let (list, record) = (&vocabulary.list(&[word]), &self.entry(word));
        let mut cases = Vec::new();
        for value in &self.pools.samples {
            let lists =
                [&[value, word, word][..], &[word, value, word], &[value, value], &[value, record, record]];
            cases.extend(lists.map(|items| Case::from(vocabulary.list(items))));
            cases.push(shared(list, None, vocabulary.list(&[value, it, it])));
        }
        cases
    }

    /// Values that are nearly equal, side by side, and as two keys of one map.
    pub fn beside_their_like(&self, random: &mut fastrand::Rng) -> Vec<Case> {
        let (vocabulary, mut terms) = (self.vocabulary, Vec::new());
        let of_kind =
            |kind| self.pools.samples.iter().filter(move |value| value.kind(vocabulary) == Some(kind));
        let forms = vocabulary.kinds.iter().take(SCALAR_KINDS).flat_map(|kind| &kind.forms);
        let forms = forms.filter(|&&form| vocabulary.forms[form].variant.is_empty());
        let scalars = Vec::from_iter(forms.flat_map(|&form| vocabulary.sweep(form, 0).into_iter().take(3)));
        let keys = self.places().into_iter().find(|place| place.is_key);
        for (first, second) in
            scalars.iter().flat_map(|first| scalars.iter().map(move |second| (first, second)))
        {
            terms.push(vocabulary.list(&[first, second]));
            if let Some(Term::Made(form, _)) = keys.as_ref().map(|place| &place.holder) {
                terms.push(Term::Made(
                    *form,
                    vec![first.clone(), self.word("a"), second.clone(), self.word("b")],
                ));
            }
        }
        for (kind, _) in vocabulary.common_kinds() {
            // Two lists hold every pair in both orders.
            let mut all =
                Vec::from_iter(self.pools.clean.iter().filter(|value| value.kind(vocabulary) == Some(kind)));
            for _ in (0..2).take(all.len()) {
                terms.push(vocabulary.list(&all));
                all.reverse();
            }
            let pairs = of_kind(kind).flat_map(|first| of_kind(kind).map(move |second| [first, second]));
            terms.extend(
                random.choose_multiple(pairs, PAIRS_OF_A_KIND).iter().map(|pair| vocabulary.list(pair)),
            );
        }
        terms.into_iter().map(Case::from).collect()
    }

    /// Many values in one list, and then again in another order, so that a few cases hold every pair.
    pub fn in_crowds(&self, random: &mut fastrand::Rng) -> Vec<Case> {
        let crowd = |round: usize| {
            let pool = if round.is_multiple_of(2) { &self.pools.clean } else { &self.pools.kinds };
            let mut crowd = random.choose_multiple(pool, CROWD);
            random.shuffle(&mut crowd);
            crowd.extend_from_within(..);
            random.shuffle(&mut crowd[CROWD.min(pool.len())..]);
            (!crowd.is_empty()).then(|| self.vocabulary.list(&crowd).into())
        };
        (0..CROWDS).filter_map(crowd).collect()
    }

    pub fn shared(&self) -> Vec<Case> {
        let (vocabulary, it) = (self.vocabulary, &Term::Shared(0));
        let twice = vocabulary.list(&[it, it]);
        let mut cases =
            Vec::from_iter(self.pools.forms.iter().map(|value| shared(value, None, twice.clone())));
        let (list, record) = (vocabulary.list(&[&vocabulary.filler()]), self.entry(&vocabulary.filler()));
        for place in self.places() {
            let held = &place.around(it);
            for value in [&list, &record] {
                cases.extend(
                    [[held, it], [it, held]].map(|items| shared(value, None, vocabulary.list(&items))),
                );
            }
            // What is shared may itself hold something shared.
            let bindings = [&list, held].map(|term| Binding { term: term.clone(), tie: None }).into();
            cases.push(
                Value { bindings, root: vocabulary.list(&[&Term::Shared(1), it, &Term::Shared(1)]) }.into(),
            );
        }
        cases
    }

    /// Each container that can change holds itself, then through each other one, entered from either.
    pub fn cycles(&self) -> Vec<Case> {
        let (vocabulary, it, places) = (self.vocabulary, &Term::Shared(0), self.places());
        let takes_tie =
            |term: &&Term| term.kind(vocabulary).is_some_and(|kind| vocabulary.kinds[kind].tie.is_some());
        let holders = Vec::from_iter(self.pools.kinds.iter().filter(takes_tie));
        let mut cases = Vec::new();
        for root in [it.clone(), vocabulary.list(&[it])] {
            cases.extend(holders.iter().map(|holder| shared(holder, Some(it.clone()), root.clone())));
        }
        for (holder, place) in
            holders.iter().flat_map(|&holder| places.iter().map(move |place| (holder, place)))
        {
            let bindings = vec![
                Binding { term: holder.clone(), tie: Some(Term::Shared(1)) },
                Binding { term: place.around(it), tie: None },
            ];
            cases.extend(
                [0, 1].map(|root| Case::from(Value { bindings: bindings.clone(), root: Term::Shared(root) })),
            );
        }
        cases
    }

    /// Long and deep values, the smallest first. What follows a long one shows whether its end was found.
    pub fn large(&self) -> Vec<Case> {
        let (vocabulary, mut cases) = (self.vocabulary, Vec::new());
        for sample in &self.pools.forms {
            let Term::Made(form, _) = sample else { continue };
            let is_length = matches!(vocabulary.forms[*form].fixed[..], [Hole::Scalar(Sort::Length, _)]);
            for term in vocabulary.sweep(*form, u32::MAX) {
                let size = Value::from(term.clone()).size();
                if is_length {
                    let items = [&term, &self.word("word"), &term];
                    cases.push(Case::from(vocabulary.list(&items[..if size > HEAVY { 2 } else { 3 }])));
                }
                cases.extend((size > HEAVY).then(|| term.into()));
            }
        }
        cases.sort_by_cached_key(Case::size);
        cases
    }
}

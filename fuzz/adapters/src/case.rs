//! What one request has an adapter do: a round trip, a copy, a history of calls, or two round trips on two threads.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::scalar::HEAVY;
use crate::term::{Term, Trait, Value};
use crate::vocabulary::Vocabulary;

pub(crate) const OWN: &str = "a value like the adapter's own";
pub(crate) const COPY: &str = "copy";
pub(crate) const AFTER_A_FAILURE: &str = "a call that failed";

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Verb {
    /// Encode, then decode.
    Trip,
    Copy,
    /// Decode only after all later calls.
    Late,
    /// Decode the data less so many bytes at its end.
    Cut(u32),
    /// A trip before the value's ties are made, and another after.
    Again,
    /// Two trips, of two equal values, whose results must have no object in common.
    Anew,
    /// Begun before the other call, which is one too, has ended.
    Overlap,
    /// So many trips, with the number of each in the variable `i`.
    Times(u32),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub value: Value,
    pub verb: Verb,
    /// Otherwise it is made only for its effect on the adapter.
    pub is_judged: bool,
    /// The adapter is known to raise an error in it.
    pub fails: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Case {
    pub calls: Vec<Call>,
    /// If there are any, the two calls run on two threads. Each lets the other run after so many lines.
    pub pauses: Vec<u32>,
    /// The [title](crate::symptom::Symptom::title) of the one symptom that counts, while that is shrunk.
    pub focus: Option<String>,
    /// The example or the plainest model that the value was made from. The adapter may take nothing of another type,
    /// so shrinking goes towards this.
    pub origin: Option<Rc<Term>>,
}

impl Call {
    pub fn new(value: impl Into<Value>, verb: Verb) -> Self {
        Self { value: value.into(), verb, is_judged: true, fails: false }
    }

    pub fn unjudged(self) -> Self {
        Self { is_judged: false, ..self }
    }

    /// The same value, with nothing before it or beside it.
    pub fn alone(&self) -> Case {
        Call::new(self.value.clone(), if self.verb == Verb::Copy { Verb::Copy } else { Verb::Trip }).into()
    }
}

impl From<Vec<Call>> for Case {
    fn from(calls: Vec<Call>) -> Self {
        Self { calls, pauses: Vec::new(), focus: None, origin: None }
    }
}

impl From<Call> for Case {
    fn from(call: Call) -> Self {
        vec![call].into()
    }
}

impl From<Value> for Case {
    fn from(value: Value) -> Self {
        Call::new(value, Verb::Trip).into()
    }
}

impl From<Term> for Case {
    fn from(term: Term) -> Self {
        Value::from(term).into()
    }
}

impl Case {
    /// Whether its two calls run at once.
    pub fn is_concurrent(&self) -> bool {
        !self.pauses.is_empty() || self.calls[0].verb == Verb::Overlap
    }

    pub fn made_from(origin: &Rc<Term>, term: Term) -> Self {
        Self { origin: Some(Rc::clone(origin)), ..term.into() }
    }

    /// Whether its result depends on what the adapter keeps from one call to the next.
    pub fn is_history(&self) -> bool {
        self.calls.len() > 1 || self.calls.iter().any(|call| matches!(call.verb, Verb::Again | Verb::Anew))
    }

    pub fn size(&self) -> u32 {
        let size =
            |call: &Call| call.value.size().max(if let Verb::Times(times) = call.verb { times } else { 0 });
        self.calls.iter().map(size).max().unwrap_or(0).max(self.calls.len() as u32)
    }

    pub fn is_heavy(&self) -> bool {
        self.size() > HEAVY
    }

    /// As for [a term](Term::traits). A history has only those of its order: what leaks is seldom about the values.
    pub fn traits(&self, vocabulary: &Vocabulary, implied: bool) -> BTreeSet<Trait> {
        let any = |has: fn(&Call) -> bool| self.calls.iter().any(has);
        let (mut traits, is_race) = (BTreeSet::new(), !self.pauses.is_empty());
        let mut details = Vec::from_iter(
            [
                (is_race, "two threads"),
                (any(|call| call.verb == Verb::Late), "data that is decoded after a later call"),
                (any(|call| call.verb == Verb::Again), "a value that changed since it was last encoded"),
                (any(|call| call.verb == Verb::Anew), "an equal value that was decoded before"),
                (any(|call| call.verb == Verb::Overlap), "two calls in flight"),
                (any(|call| call.fails), AFTER_A_FAILURE),
                (any(|call| call.verb == Verb::Copy), COPY),
                (any(|call| matches!(call.verb, Verb::Cut(_)) && call.is_judged), "data that is cut short"),
            ]
            .into_iter()
            .filter_map(|(applies, detail)| applies.then_some(detail)),
        );
        if self.is_history() && (implied || details.iter().all(|&detail| detail == COPY)) {
            details.push("another call");
        }
        traits.extend(details.into_iter().map(Trait::of_whole));
        if !self.is_history() {
            self.calls.iter().for_each(|call| call.value.traits(vocabulary, implied, &mut traits));
        }
        if let Some(origin) = &self.origin {
            let mut usual = BTreeSet::new();
            Value::from(Term::clone(origin)).traits(vocabulary, true, &mut usual);
            traits.retain(|it| implied || !usual.contains(it));
            traits.insert(Trait::of_whole(OWN));
        }
        traits
    }

    pub fn cost(&self, vocabulary: &Vocabulary) -> usize {
        let cost = |call: &Call| {
            let verb = match call.verb {
                Verb::Trip => 0,
                Verb::Cut(number) | Verb::Times(number) => 1 + number as usize,
                Verb::Copy | Verb::Late | Verb::Again | Verb::Anew | Verb::Overlap => 1,
            };
            call.value.cost(vocabulary) + verb + usize::from(call.fails) * 100_000
        };
        self.calls.iter().map(cost).sum::<usize>() + self.pauses.len()
    }
}

//! Several calls on one adapter, in turn or on two threads.

use crate::case::{Call, Case, Verb};
use crate::scalar::Scalar;
use crate::term::{Binding, Term, Value};
use crate::vocabulary::Vocabulary;

/// Counts after which a table of names or shapes needs a wider index, or is full.
const REPETITIONS: [u32; 6] = [2, 33, 65, 257, 1100, 4100];
/// How many places of one round trip its thread is stopped at, and how many pairs of places in two.
const SINGLE_PAUSES: usize = 100;
const DOUBLE_PAUSES: usize = 20;

fn before(value: &Value) -> Call {
    Call::new(value.clone(), Verb::Trip).unjudged()
}

fn judged(value: &Value) -> Call {
    Call::new(value.clone(), Verb::Trip)
}

/// Small values that have names, shapes and references in common, so that whatever is kept of one suits another.
pub(crate) fn plain_values(vocabulary: &Vocabulary) -> Vec<Value> {
    let [first, second] = ["first", "second"].map(|word| vocabulary.text(Scalar::text(word)));
    let record = |keys: &[&str], value: &Term| {
        vocabulary.map(keys.iter().map(|key| (Scalar::text(key), value.clone())))
    };
    let (list, it) = (vocabulary.list(&[&first, &second, &first]), &Term::Shared(0));
    let bindings = vec![Binding { term: list.clone(), tie: None }];
    let terms = [record(&["name"], &first), record(&["other", "name"], &list), list, second];
    terms.map(Value::from).into_iter().chain([Value { bindings, root: vocabulary.list(&[it, it]) }]).collect()
}

/// Each of `values` after each, and with its data read only afterwards.
pub(crate) fn in_turn(values: &[Value]) -> Vec<Case> {
    let pairs = values.iter().flat_map(|first| values.iter().map(move |second| (first, second)));
    let orders = |(first, second): (&Value, &Value)| {
        let late = Call::new(first.clone(), Verb::Late);
        [vec![before(first), judged(second)], vec![judged(first), before(second)], vec![late, before(second)]]
    };
    pairs.flat_map(orders).map(Case::from).collect()
}

/// Each of `values` after a call that fails at once or half way, on either side.
pub(crate) fn after_failures(vocabulary: &Vocabulary, values: &[Value], failing: &[Term]) -> Vec<Case> {
    let mut cases = Vec::new();
    for value in values {
        let beside = |bad: &Term| {
            let root = vocabulary.map([(Scalar::text("name"), vocabulary.list(&[&value.root, bad]))]);
            [Value::from(bad.clone()), Value { root, ..value.clone() }].map(|value| before(&value))
        };
        let cut = [1, 3].map(|count| Call::new(value.clone(), Verb::Cut(count)).unjudged());
        let failures = failing.iter().flat_map(beside).chain(cut);
        cases
            .extend(failures.map(|failure| Case::from(vec![Call { fails: true, ..failure }, judged(value)])));
    }
    cases
}

/// Only containers, since bare text may be its own data.
pub(crate) fn cut_short(values: &[Value]) -> Vec<Case> {
    values
        .iter()
        .filter(|value| !matches!(value.root.parts(), [Term::Scalar(_)]))
        .flat_map(|value| [1, 2, 3, 5, 9].map(|count| Call::new(value.clone(), Verb::Cut(count)).into()))
        .collect()
}

/// Each container that can change, encoded before and after it does.
pub(crate) fn changed(vocabulary: &Vocabulary, kinds: &[Term]) -> Vec<Case> {
    let case = |term: &Term| {
        let bindings = vec![Binding { term: term.clone(), tie: Some(vocabulary.text(Scalar::text("b"))) }];
        Some(Value { bindings, root: Term::Shared(0) }).filter(|value| value.is_sound(vocabulary))
    };
    kinds.iter().filter_map(case).map(|value| Call::new(value, Verb::Again).into()).collect()
}

/// Each of `values` after many calls with new names.
pub(crate) fn after_many(vocabulary: &Vocabulary, values: &[Value]) -> Vec<Case> {
    let mut cases = Vec::new();
    for (times, value) in REPETITIONS.into_iter().zip(values.iter().cycle()) {
        for source in &vocabulary.language.counted {
            let many = Call::new(Term::Literal(source.clone(), None), Verb::Times(times)).unjudged();
            cases.push(vec![before(value), many, judged(value)].into());
        }
    }
    cases
}

/// Each of `values` a second time, when its result must be a new one.
pub(crate) fn anew(values: &[Value]) -> Vec<Case> {
    values.iter().map(|value| Call::new(value.clone(), Verb::Anew).into()).collect()
}

pub(crate) fn overlapping(values: &[Value]) -> Vec<Case> {
    let pairs = values.iter().flat_map(|first| values.iter().map(move |second| [first, second]));
    pairs.map(|pair| Vec::from(pair.map(|value| Call::new(value.clone(), Verb::Overlap))).into()).collect()
}

pub(crate) fn race(first: &Value, second: &Value, pauses: Vec<u32>) -> Case {
    Case { pauses, ..vec![judged(first), judged(second)].into() }
}

/// The first thread stops at one of its `lines`, for all of the second or a part of it.
pub(crate) fn races(first: &Value, second: &Value, lines: u32, random: &mut fastrand::Rng) -> Vec<Case> {
    let mut singles = random.choose_multiple(0..lines, SINGLE_PAUSES);
    singles.sort_unstable();
    let doubles =
        (0..DOUBLE_PAUSES).filter(|_| lines > 0).map(|_| vec![random.u32(..lines), random.u32(..lines)]);
    singles
        .into_iter()
        .map(|line| vec![line])
        .chain(doubles)
        .map(|pauses| race(first, second, pauses))
        .collect()
}

//! Data that looks like the format's own markers, which are learnt from what it writes.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::case::Case;
use crate::scalar::Scalar;
use crate::template::is_in_word;
use crate::term::Term;
use crate::vocabulary::Vocabulary;

const MOST_WORDS: usize = 48;
/// So many of the commonest words are also tried with each of the others as their value.
const COMMONEST: usize = 6;

fn term(vocabulary: &Vocabulary, json: &Json, found: &mut BTreeMap<String, Term>) -> Term {
    let (plain, literal) =
        (&vocabulary.language.plain, |source: &str| Term::Literal(source.to_owned(), None));
    let made = match json {
        Json::Null => return literal(&plain.null),
        Json::Bool(is_true) => return literal(if *is_true { &plain.yes } else { &plain.no }),
        Json::Number(number) => return literal(&number.to_string()),
        Json::String(text) => vocabulary.text(Scalar::Marker(text.clone())),
        Json::Array(items) if items.is_empty() => {
            return vocabulary.simplest(vocabulary.kind_of(vocabulary.list).forms[0]);
        }
        Json::Object(fields) if fields.is_empty() => {
            return vocabulary.simplest(vocabulary.kind_of(vocabulary.map).forms[0]);
        }
        Json::Array(items) => {
            Term::Made(vocabulary.list, items.iter().map(|it| term(vocabulary, it, found)).collect())
        }
        Json::Object(fields) => vocabulary.map(Vec::from_iter(
            fields.iter().map(|(key, it)| (Scalar::Marker(key.clone()), term(vocabulary, it, found))),
        )),
    };
    found.insert(json.to_string(), made.clone());
    made
}

/// `written` has the source of a value, and each text in its data.
pub(crate) fn cases(vocabulary: &Vocabulary, written: &[(String, String)]) -> Vec<Case> {
    let (mut documents, mut counts) = (BTreeMap::new(), BTreeMap::<&str, usize>::new());
    for (source, data) in written {
        if let Ok(json) = serde_json::from_str(data) {
            term(vocabulary, &json, &mut documents);
        }
        let words = data.split(|it: char| !(it.is_ascii() && is_in_word(it) || "$@!~#/".contains(it)));
        let is_marker = |word: &&str| {
            (2..40).contains(&word.len())
                && !word.contains(|it: char| it.is_ascii_digit())
                && !source.contains(word)
        };
        words.filter(is_marker).for_each(|word| *counts.entry(word).or_default() += 1);
    }
    let mut words = Vec::from_iter(counts);
    words.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let words =
        Vec::from_iter(words.iter().take(MOST_WORDS).map(|(word, _)| Scalar::Marker((*word).to_owned())));
    let (filler, mut terms) = (vocabulary.filler(), Vec::new());
    let values =
        [filler.clone(), vocabulary.simplest(vocabulary.kinds[1].forms[0]), vocabulary.list(&[&filler])];
    for (rank, word) in words.iter().enumerate() {
        let text = vocabulary.text(word.clone());
        let others = words.iter().filter(|_| rank < COMMONEST).map(|other| vocabulary.text(other.clone()));
        terms.extend(
            values.iter().cloned().chain(others).map(|value| vocabulary.map([(word.clone(), value)])),
        );
        terms.extend([vocabulary.list(&[&text, &filler]), text]);
    }
    let mut documents = Vec::from_iter(documents);
    documents.sort_by_key(|(text, _)| text.len());
    terms.extend(
        documents.into_iter().flat_map(|(_, term)| [term.clone(), vocabulary.list(&[&filler, &term])]),
    );
    terms.into_iter().map(Case::from).collect()
}

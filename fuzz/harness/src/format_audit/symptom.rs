//! How a loss shows, in a few words that come from the fault and not from the sample.

use std::cmp::Ordering;

use super::model::{Form, Typed, Value};
use super::{Feature, Harm, Loss};
use crate::Finding;

const MOST_WORDS: usize = 7;
/// How serde's own errors begin. The rest of each names the sample's types.
const SERDES_ERRORS: [&str; 7] = [
    "invalid type",
    "invalid value",
    "invalid length",
    "unknown variant",
    "unknown field",
    "missing field",
    "duplicate field",
];
/// A parser that does not round correctly is off by a few of these.
const LAST_DIGIT_ULPS: u64 = 16;

const BECAME_NONE: &str = "became None";
const BECAME_SOME: &str = "became Some";
const ANOTHER_VARIANT: &str = "another variant";
const LAST_DIGIT: &str = "last digit";
const ANOTHER_NAN: &str = "another NaN";
const FEWER_ENTRIES: &str = "fewer entries";
const MORE_ENTRIES: &str = "more entries";

/// Whether a value that changed so was taken for another shape, as can happen where serde has to guess. If not, a
/// number, a text or a list changed in its place.
pub(super) fn is_of_shape(symptom: &str) -> bool {
    [BECAME_NONE, BECAME_SOME, ANOTHER_VARIANT, FEWER_ENTRIES, MORE_ENTRIES].contains(&symptom)
}

/// How this loss shows in the formats that are known for it.
pub(super) fn usual(loss: Loss) -> Option<&'static str> {
    match (loss.harm()?, loss.feature()) {
        (Harm::Changed, Feature::Float) => Some(LAST_DIGIT),
        (Harm::Changed, Feature::NanBits) => Some(ANOTHER_NAN),
        (Harm::Changed, Feature::NonFinite | Feature::NestedOption) => Some(BECAME_NONE),
        (Harm::Changed, Feature::Untagged) => Some(ANOTHER_VARIANT),
        _ => None,
    }
}

/// That of an error, a panic or a death.
pub(super) fn of_message(finding: &Finding) -> String {
    let place = finding.place_of_panic().unwrap_or_default();
    // The line moves with every edit, and the standard library's files with the compiler.
    let file = place
        .rsplit_once(':')
        .filter(|_| !place.starts_with("/rustc/"))
        .and_then(|(path, _)| path.rsplit(['/', '\\']).next());
    wording(finding, place) + &file.map(|file| format!(", in {file}")).unwrap_or_default()
}

fn wording(finding: &Finding, place: &str) -> String {
    let message = finding.message().strip_suffix(place).unwrap_or_default().trim_end_matches(", at ");
    if let Some(usual) = SERDES_ERRORS.iter().find(|&usual| message.contains(usual)) {
        return (*usual).to_owned();
    }
    // Line breaks have been escaped. A message that quotes its input says what is wrong either first or last.
    let mut lines = message.split("\\n").map(words).filter(|words| !words.is_empty());
    let first = lines.next().unwrap_or_default();
    lines.last().filter(|last| first.len() <= 2 && last.len() > first.len()).unwrap_or(first).join(" ")
}

/// Without quotations, numbers, single letters, or what follows a word that introduces a place or the input.
fn words(line: &str) -> Vec<&str> {
    // An error that is shown by `Debug` has its own sentence in quotation marks.
    let own = line.split('"').enumerate().filter(|(at, part)| at % 2 == 0 || part.matches(' ').count() >= 3);
    let unquoted = own.flat_map(|(_, part)| part.split('`').step_by(2));
    let words = unquoted
        .flat_map(|part| part.split(|character: char| !character.is_alphanumeric() && character != '_'));
    let words = words.filter(|word| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_alphabetic()));
    let mut words = words.filter(|word| !["error", "line", "column"].contains(word));
    let first = words.next();
    let rest = words.take_while(|word| !["at", "found", "got"].contains(word));
    first.into_iter().chain(rest).take(MOST_WORDS).collect()
}

/// That of the first place in which two values of one type differ.
pub(super) fn of_change(went_in: Typed<'_>, came_back: &Value) -> &'static str {
    let came_back = Typed { value: came_back, ..went_in };
    match (went_in.value, came_back.value) {
        (Value::Parts(before), Value::Parts(after)) => {
            match (went_in.ty.form, before.len().cmp(&after.len())) {
                // Keys that change may merge or move, and then anything seems to differ.
                (form, _) if form.is_map() && before.len() > 2 && !keys(before).eq(keys(after)) => "",
                (Form::Option, Ordering::Greater) => BECAME_NONE,
                (Form::Option, Ordering::Less) => BECAME_SOME,
                (form, Ordering::Greater) => {
                    if form.is_map() {
                        FEWER_ENTRIES
                    } else {
                        "fewer items"
                    }
                }
                (form, Ordering::Less) => {
                    if form.is_map() {
                        MORE_ENTRIES
                    } else {
                        "more items"
                    }
                }
                (form, _) if form.is_enum() && before[0].0 != after[0].0 => ANOTHER_VARIANT,
                _ => {
                    let mut pairs = went_in.children().zip(came_back.children());
                    pairs
                        .find(|(one, other)| one.value != other.value)
                        .map_or("", |(one, other)| of_change(one, other.value))
                }
            }
        }
        (Value::Text(before), Value::Text(after))
            if after.len() < before.len() && before.trim() == after.trim() =>
        {
            "trimmed"
        }
        (Value::Text(before), Value::Text(after)) => {
            of_lengths(before.chars().count(), after.chars().count())
        }
        (Value::Bytes(before), Value::Bytes(after)) => of_lengths(before.len(), after.len()),
        (&Value::Float(before), &Value::Float(after)) => match went_in.float().zip(came_back.float()) {
            Some((one, other)) if one.is_nan() && other.is_nan() => ANOTHER_NAN,
            Some((one, other))
                if one.is_finite() && other.is_finite() && before.abs_diff(after) <= LAST_DIGIT_ULPS =>
            {
                LAST_DIGIT
            }
            numbers => numbers.map_or("", |(one, other)| of_numbers(one, other)),
        },
        (&Value::Int(before), &Value::Int(after)) => of_numbers(before as f64, after as f64),
        (&Value::Uint(before), &Value::Uint(after)) if went_in.ty.form.integer().is_some() => {
            of_numbers(before as f64, after as f64)
        }
        _ => "another value",
    }
}

fn keys(entries: &[(usize, Value)]) -> impl Iterator<Item = &(usize, Value)> {
    entries.iter().step_by(2)
}

fn of_lengths(before: usize, after: usize) -> &'static str {
    match after.cmp(&before) {
        Ordering::Less => "shorter",
        Ordering::Equal => "other contents",
        Ordering::Greater => "longer",
    }
}

fn of_numbers(before: f64, after: f64) -> &'static str {
    match () {
        () if before == -after => "other sign",
        () if (after / before - 1.0).abs() < 1e-3 => "rounded",
        () => "another number",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FindingKind, Oracle};

    #[test]
    fn a_message_gives_the_same_words_whatever_the_sample() {
        let cases = [
            (FindingKind::Refused, "key must be a string at line 1 column 4", "key must be string"),
            (FindingKind::Refused, r#"Semantic(None, "invalid type: bytes, expected u8")"#, "invalid type"),
            (FindingKind::Refused, "3:1: Expected `(` for `Unit`\n 3 | null", "Expected for"),
            (
                FindingKind::Panic,
                "range end index 7 out of range, at src/a.rs:9",
                "range end index out of range, in a.rs",
            ),
        ];
        for (kind, message, symptom) in cases {
            assert_eq!(of_message(&Finding::new(Oracle::Survives, kind, message)), symptom);
        }
    }
}

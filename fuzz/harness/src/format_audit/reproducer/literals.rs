//! Rust for text, bytes and floats. Long runs are written as repeats, so a test stays short.

use crate::format_audit::model::{Form, Typed, Value};

/// A repeat is worth writing if it covers at least this many items.
const SHORTEST_RUN: usize = 24;
const LONGEST_PERIOD: usize = 8;

/// `items` as pieces, each with how often it is repeated.
fn runs<T: PartialEq>(items: &[T]) -> Vec<(&[T], usize)> {
    let (mut runs, mut start, mut at) = (Vec::new(), 0, 0);
    while at < items.len() {
        let rest = &items[at..];
        let times = |period: usize| rest.chunks(period).take_while(|chunk| *chunk == &rest[..period]).count();
        let periods = 1..=LONGEST_PERIOD.min(rest.len());
        match periods
            .map(|period| (period, times(period)))
            .find(|(period, times)| period * times >= SHORTEST_RUN)
        {
            Some((period, times)) => {
                runs.extend([(&items[start..at], 1), (&rest[..period], times)]);
                at += period * times;
                start = at;
            }
            None => at += 1,
        }
    }
    runs.push((&items[start..], 1));
    runs.retain(|(piece, _)| !piece.is_empty());
    runs
}

fn joined<T: PartialEq>(items: &[T], literal: impl Fn(&[T]) -> String, to_owned: &str) -> String {
    let piece = |&(piece, times): &(&[T], usize)| match times {
        1 => format!("{}.{to_owned}()", literal(piece)),
        _ => format!("{}.repeat({times})", literal(piece)),
    };
    match &runs(items)[..] {
        [] => piece(&(items, 1)),
        [only] => piece(only),
        several => format!("[{}].concat()", several.iter().map(piece).collect::<Vec<_>>().join(", ")),
    }
}

pub(super) fn string(text: &str) -> String {
    joined(&text.chars().collect::<Vec<_>>(), |piece| format!("{:?}", String::from_iter(piece)), "to_owned")
}

pub(super) fn byte_string(bytes: &[u8]) -> String {
    format!("b\"{}\"", bytes.escape_ascii())
}

pub(super) fn byte_vector(bytes: &[u8]) -> String {
    joined(bytes, byte_string, "to_vec")
}

pub(super) fn float(typed: Typed<'_>) -> String {
    let (&Value::Float(bits), Some(number)) = (typed.value, typed.float()) else {
        unreachable!("it is a float")
    };
    let ty = if typed.ty.form == Form::F32 { "f32" } else { "f64" };
    match number {
        _ if typed.is_odd_nan() => format!("{ty}::from_bits({bits:#x})"),
        _ if number.is_nan() => format!("{ty}::NAN"),
        f64::INFINITY => format!("{ty}::INFINITY"),
        f64::NEG_INFINITY => format!("{ty}::NEG_INFINITY"),
        _ if typed.ty.form == Form::F32 => format!("{:?}_f32", number as f32),
        _ => format!("{number:?}_f64"),
    }
}

/// rustc refuses a comment that holds a character which changes the direction of text.
pub(super) fn commented(message: &str) -> String {
    message.replace(|character| matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), "?")
}

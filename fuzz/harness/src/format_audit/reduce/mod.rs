//! Simpler samples. Edits to their JSON will not do, since a type and its values must change together.
//!
//! Every edit makes the sample simpler in a way that no other undoes. A feature that is left at the end is
//! therefore needed, which is what lets a loss be named by its example.

mod types;
mod values;

use super::model::{Form, Sample, Type, Value};

/// The text that stands where any would do. Empty text is a case of its own.
pub(super) const PLAIN_TEXT: &str = "a";

/// The plainest value of a type with no parts.
pub(super) fn simplest(form: Form) -> Sample {
    let value = match form {
        Form::F32 => Value::Float(1.5_f32.to_bits().into()),
        Form::F64 => Value::Float(1.5_f64.to_bits()),
        Form::Char => Value::Uint('a'.into()),
        form if form == Form::Address || form.is_hand_written() => Value::Uint(0),
        form if form.is_bytes() => Value::Bytes(PLAIN_TEXT.into()),
        form if form.is_text() => Value::Text(PLAIN_TEXT.into()),
        form => Type::leaf(form).default_value().unwrap_or(Value::EMPTY),
    };
    Sample::leaf(form, value)
}

struct Reducer<'f> {
    best: Sample,
    still_fails: &'f mut dyn FnMut(&Sample) -> bool,
}

impl Reducer<'_> {
    fn accept(&mut self, candidate: Sample) -> bool {
        let Some(candidate) = candidate.fitted().filter(|candidate| *candidate != self.best) else {
            return false;
        };

        let fails = (self.still_fails)(&candidate);
        if fails {
            self.best = candidate;
        }
        fails
    }
}

/// One pass, which offers ever simpler samples to `still_fails`.
pub(super) fn simplify(sample: Sample, still_fails: &mut dyn FnMut(&Sample) -> bool) {
    let mut reducer = Reducer { best: sample, still_fails };
    reducer.reduce_types(&mut Vec::new());
    reducer.reduce_values(&mut Vec::new());
}

/// The runs of a list to try leaving out, longest first. In a long list they are only at its ends.
pub(super) fn cuts(len: usize) -> Vec<std::ops::Range<usize>> {
    let sizes =
        std::iter::successors(Some(len).filter(|&len| len > 0), |&size| (size > 1).then_some(size / 2));
    let mut cuts = Vec::new();
    for size in sizes {
        if len / size <= 16 {
            cuts.extend((0..len).step_by(size).rev().map(|start| start..len.min(start + size)));
        } else {
            cuts.extend([len - size..len, 0..size]);
        }
    }
    cuts
}

pub(super) fn without<T: Clone>(items: &[T], cut: &std::ops::Range<usize>) -> Vec<T> {
    [&items[..cut.start], &items[cut.end..]].concat()
}

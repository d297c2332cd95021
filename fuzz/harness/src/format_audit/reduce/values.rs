//! Edits to one value, which leave its type as it is.

use super::{Reducer, cuts, simplest, without};
use crate::format_audit::model::{Form, Typed, Value};

/// The items of a longer collection are left as they are. The generator makes them all alike.
const LONGEST_SEARCHED: usize = 8;

type Candidates<'a> = Box<dyn Iterator<Item = Value> + 'a>;

fn smaller_magnitudes(number: u128) -> impl Iterator<Item = u128> {
    let power = number.checked_ilog2().map_or(0, |log| 1 << log);
    [0, 1, power >> 32, power >> 8, power >> 1, power].into_iter().filter(move |&smaller| smaller < number)
}

/// A finite float has no order of plainness but the length of its digits.
fn plainer_floats(typed: Typed<'_>, number: f64) -> Vec<Value> {
    let is_narrow = typed.ty.form == Form::F32;
    let bits = |number: f64| {
        Value::Float(if is_narrow { (number as f32).to_bits().into() } else { number.to_bits() })
    };
    let digits = |number: f64| {
        if is_narrow { format!("{:?}", number as f32).len() } else { format!("{number:?}").len() }
    };
    let mut plainer = vec![1.5];
    if number.is_finite() {
        let rounded = (0..16).filter_map(|places| format!("{number:.places$e}").parse().ok());
        plainer.extend(
            [1.0, number.abs()].into_iter().chain(rounded).filter(|&other| digits(other) < digits(number)),
        );
    } else if *typed.value != bits(f64::NAN) {
        plainer.push(f64::NAN);
    }
    plainer.into_iter().map(bits).collect()
}

/// Shorter but not empty, or with more of it `plain`.
fn plainer_lists<'a, T: Copy + PartialEq + 'a>(items: Vec<T>, plain: T) -> impl Iterator<Item = Vec<T>> + 'a {
    let cuts = cuts(items.len());
    let edits =
        cuts.clone().into_iter().map(|cut| (cut, false)).chain(cuts.into_iter().map(|cut| (cut, true)));
    edits.filter_map(move |(cut, overwrites)| match overwrites {
        false => (cut.len() < items.len()).then(|| without(&items, &cut)),
        true => items[cut.clone()].iter().any(|&item| item != plain).then(|| {
            let mut edited = items.clone();
            edited[cut].fill(plain);
            edited
        }),
    })
}

fn plainer(typed: Typed<'_>) -> Candidates<'_> {
    let form = typed.ty.form;
    if typed.ty.parts.is_empty() && *typed.value == simplest(form).value {
        return Box::new(std::iter::empty());
    }
    let first = std::iter::once_with(move || simplest(form).value);
    match typed.value {
        Value::Uint(_) if form == Form::Char => Box::new(first),
        &Value::Uint(number) => Box::new(smaller_magnitudes(number).map(Value::Uint)),
        &Value::Int(number) => {
            let signed = move |magnitude| Value::Int(magnitude as i128 * number.signum());
            Box::new(smaller_magnitudes(number.unsigned_abs()).map(signed))
        }
        Value::Float(_) => Box::new(plainer_floats(typed, typed.float().unwrap_or_default()).into_iter()),
        Value::Text(text) => {
            // The same number of bytes, which is what a buffer counts.
            let ascii = Value::Text("a".repeat(text.len()));
            let edited = plainer_lists(text.chars().collect(), 'a')
                .map(|kept| Value::Text(kept.into_iter().collect()));
            Box::new(first.chain([ascii]).chain(edited))
        }
        Value::Bytes(bytes) => Box::new(first.chain(plainer_lists(bytes.clone(), b'a').map(Value::Bytes))),
        Value::Parts(_) if form == Form::Option => Box::new(std::iter::once(Value::EMPTY)),
        // As with types, an empty collection is filled and no last item is cut.
        Value::Parts(children) if children.is_empty() && (form.is_seq() || form.is_map()) => Box::new(
            std::iter::once(Value::fields(typed.ty.parts.iter().map(|part| simplest(part.form).value))),
        ),
        Value::Parts(children) if form.is_seq() || form.is_map() => {
            let stride = typed.ty.parts.len();
            let len = children.len() / stride;
            let cuts = cuts(len).into_iter().filter(move |cut| cut.len() < len);
            Box::new(
                cuts.map(move |cut| Value::Parts(without(children, &(cut.start * stride..cut.end * stride)))),
            )
        }
        Value::Parts(_) => Box::new(std::iter::empty()),
    }
}

fn replaced(value: &Value, path: &[usize], part: Value) -> Value {
    let Some((&step, rest)) = path.split_first() else { return part };
    let mut children = value.children().to_vec();
    children[step].1 = replaced(&children[step].1, rest, part);
    Value::Parts(children)
}

/// `None` once two keys of a map have become one.
fn descend<'a>(root: Typed<'a>, path: &[usize]) -> Option<Typed<'a>> {
    path.iter().try_fold(root, |typed, &step| typed.children().nth(step))
}

impl Reducer<'_> {
    /// Shrinks the value at `path`, then the values inside it.
    pub(super) fn reduce_values(&mut self, path: &mut Vec<usize>) {
        let len = loop {
            let sample = self.best.clone();
            let Some(typed) = descend(sample.typed(), path) else { return };
            let edited =
                |part| super::Sample { ty: sample.ty.clone(), value: replaced(&sample.value, path, part) };
            if !plainer(typed).any(|part| self.accept(edited(part))) {
                break typed.children().len();
            }
        };
        for step in (0..len).filter(|_| len <= LONGEST_SEARCHED) {
            path.push(step);
            self.reduce_values(path);
            path.pop();
        }
    }
}

//! Simpler input for the same type.

use super::atlas::{Atlas, Visit};
use super::datum::Datum;
use super::edges::Kind;

/// A candidate must be lighter than the input that it is for, so that shrinking ends.
fn weight(datum: &Datum) -> (usize, String) {
    let text = datum.to_string();
    // A type may take a NaN for something plainer, which is then the value to show.
    let oddness = if datum.find(&|part| part.as_float().is_some_and(f64::is_nan)).is_some() { 10 } else { 0 };
    (text.len() + oddness, text)
}

/// `input` with the simplest value at `path`, or else at the nearest place above that has another.
pub(super) fn at(atlas: &Atlas, input: &Datum, path: &[usize]) -> Option<Datum> {
    let above = atlas.walk(input).into_iter().rev().filter(|visit| path.starts_with(&visit.path));
    above.into_iter().find_map(|visit| {
        atlas
            .least(visit.id)
            .filter(|&least| least != visit.datum)
            .map(|least| input.with(&visit.path, least.clone()))
    })
}

/// One pass from the top down, which goes on from each candidate that `still_fails`.
pub(super) fn simplify(atlas: &Atlas, input: &Datum, still_fails: &mut dyn FnMut(Datum) -> bool) {
    let (mut best, mut next) = (input.clone(), 0);
    loop {
        let visits = atlas.walk(&best);
        let simpler = visits.iter().enumerate().skip(next).find_map(|(at, visit)| {
            let limit = weight(visit.datum);
            let lighter =
                candidates(atlas, visit, &visits[at + 1..]).into_iter().filter(|part| weight(part) < limit);
            lighter
                .map(|part| best.with(&visit.path, part))
                .find(|whole| still_fails(whole.clone()))
                .map(|whole| (whole, at))
        });
        let Some(simpler) = simpler else { return };
        (best, next) = simpler;
    }
}

fn without<T: Clone>(all: &[T], at: usize) -> Vec<T> {
    [&all[..at], &all[at + 1..]].concat()
}

/// The boldest first. `later` are the visits after this one, those below it among them.
fn candidates(atlas: &Atlas, visit: &Visit<'_, '_>, later: &[Visit<'_, '_>]) -> Vec<Datum> {
    // A tag changes only with its record.
    if matches!(visit.datum, Datum::Name(_)) {
        return Vec::new();
    }
    let place = &atlas.places[visit.id];
    let mut candidates = Vec::from_iter(place.least().cloned());
    candidates.extend(visit.way.and_then(|way| way.sample.clone()));
    let inside = later.iter().take_while(|inner| inner.path.starts_with(&visit.path));
    candidates.extend(inside.filter(|inner| inner.id == visit.id).map(|inner| inner.datum.clone()));
    match visit.datum {
        Datum::List(items) | Datum::Set(items) => {
            candidates.extend((0..items.len()).map(|at| Datum::List(without(items, at))));
        }
        Datum::Map(name, entries) => {
            let is_required = |key: &Datum| {
                key.as_text().and_then(|name| visit.record()?.field(name)).is_some_and(|it| it.is_required)
            };
            let optional = (0..entries.len()).filter(|&at| !is_required(&entries[at].0));
            candidates.extend(optional.map(|at| Datum::Map(name.clone(), without(entries, at))));
        }
        leaf => {
            let alike = place
                .pool
                .iter()
                .filter(|known| Kind::of(known).is_some() && Kind::of(known) == Kind::of(leaf));
            candidates.extend(alike.chain(place.ways.first().and_then(|way| way.sample.as_ref())).cloned());
            match leaf {
                Datum::Text(text) => {
                    let middle = text.floor_char_boundary(text.len() / 2);
                    candidates.extend([&text[..middle], &text[middle..]].map(Datum::text));
                }
                Datum::Bytes(bytes) => candidates.push(Datum::Bytes(bytes[..bytes.len() / 2].to_vec())),
                Datum::Int(number) => {
                    // Each power of two, where types end.
                    let powers =
                        (0..128).map(|power| 1 << power).take_while(|&power| power < number.magnitude);
                    candidates.extend(
                        powers.filter_map(|it| number.width.holding(it, number.is_negative)).map(Datum::Int),
                    );
                }
                _ => {}
            }
        }
    }
    candidates.dedup();
    candidates
}

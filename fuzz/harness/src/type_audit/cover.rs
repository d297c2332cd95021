//! Which values are worth storing as samples.

use std::collections::{BTreeSet, HashSet};
use std::mem;

use super::datum::Datum;
use super::edges::Kind;
use super::stored::Sample;
use crate::supervisor::key_of;

/// As many as an audit's tidy values, which it offers first.
const FULL_VALUES: usize = 10;

/// Keeps each value that has something which no value before it has.
#[derive(Default)]
pub(super) struct Cover {
    offered: usize,
    traits: HashSet<u64>,
    /// The fields and variants that the samples have.
    names: BTreeSet<String>,
    pub fresh: Vec<Sample>,
    /// Those that only the fresh samples have.
    pub fresh_names: BTreeSet<String>,
}

/// What a later type might get wrong about a value, though it reads others of the same field.
fn class(part: &Datum) -> u64 {
    let class = match part {
        _ if part.is_blank() => 0,
        Datum::Int(number) => {
            1 + usize::from(*number == number.width.max()) + 2 * usize::from(number.is_negative)
        }
        Datum::F64(bits) => {
            1 + usize::from(
                f64::from(f64::from_bits(*bits) as f32).to_bits() != *bits
                    && f64::from_bits(*bits).is_finite(),
            )
        }
        Datum::Text(text) => 1 + usize::from(!text.is_ascii()),
        Datum::List(items) => 1 + usize::from(items.len() > 1 && items[1..].contains(&items[0])),
        Datum::Name(tag) => return key_of(tag),
        Datum::Variant(variant) => return key_of((&variant.of, &variant.name)),
        Datum::Map(name, _) => return key_of(name),
        _ => 1,
    };
    key_of((mem::discriminant(part), Kind::of(part), class))
}

impl Cover {
    pub fn of(stored: &[Sample]) -> Self {
        let mut cover = Self::default();
        stored.iter().for_each(|sample| _ = cover.note(&sample.meant, true));
        cover.fresh_names.clear();
        cover
    }

    pub fn offer(&mut self, bytes: &[u8], meant: &Datum) {
        // The first few are full, and can tell every two fields apart. That takes too long to ask of the rest.
        if self.note(meant, self.offered < FULL_VALUES) {
            self.fresh.push(Sample { meant: meant.clone(), bytes: bytes.to_vec(), line: 0 });
        }
        self.offered += 1;
    }

    fn note(&mut self, meant: &Datum, has_pairs: bool) -> bool {
        let before = self.traits.len();
        meant.each(&mut |path, part| {
            let place = meant.place(path);
            let is_key = path.last().is_some_and(|at| at % 2 == 0)
                && matches!(meant.at(&path[..path.len() - 1]), Some(Datum::Map(..)));
            if self.traits.insert(key_of((&place, is_key, class(part)))) {
                let variant = if let Datum::Variant(variant) = part { Some(variant.title()) } else { None };
                self.fresh_names
                    .extend(place.into_iter().chain(variant).filter(|name| self.names.insert(name.clone())));
            }
            // Two fields that are always equal could change places unseen.
            let Datum::Map(owner, entries) = part else { return };
            for (at, (one, ours)) in
                entries.iter().enumerate().filter(|(_, (key, _))| has_pairs && matches!(key, Datum::Name(_)))
            {
                let unlike = entries[..at].iter().filter(|(_, theirs)| {
                    mem::discriminant(ours) == mem::discriminant(theirs) && ours != theirs
                });
                self.traits.extend(unlike.map(|(other, _)| key_of((owner, one, other))));
            }
        });
        self.traits.len() > before
    }
}

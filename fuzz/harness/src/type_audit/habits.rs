//! How a format lays values out, learnt by trying it. A finding's cause is told from these.

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::datum::{Integer, Width};
use crate::{SerdeFormat, supervisor};

#[derive(Debug, Clone)]
pub(super) struct Habits {
    /// Whether fields are told apart by their positions.
    pub is_positional: bool,
    pub numbers_variants: bool,
    pub is_human_readable: bool,
    /// Its errors for a type that asks what comes next. A format that can tell has none.
    pub blind_errors: Vec<String>,
    /// Its errors for a collection that does not give its length first.
    pub length_errors: Vec<String>,
    integer: fn(Integer) -> Option<Vec<u8>>,
}

/// Every probe is a field, since some formats want a struct at the top.
#[derive(Serialize, Deserialize)]
struct Holder<T> {
    a: T,
}

#[derive(Serialize, Deserialize, PartialEq)]
struct Pair {
    a: u8,
    b: u8,
}

#[derive(Deserialize)]
#[serde(rename = "Pair")]
struct Swapped {
    b: u8,
    #[serde(rename = "a")]
    _a: u8,
}

#[derive(Serialize)]
enum Either {
    A,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename = "Either")]
enum Reordered {
    B,
    A,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Anything {
    Is(IgnoredAny),
}

#[derive(Deserialize)]
#[serde(variant_identifier)]
enum Identifier {
    A,
}

/// Is written as a list, or as a map, of unknown length.
struct Unmeasured(bool);

impl Serialize for Unmeasured {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = BTreeMap::from([("a", 0_u8)]).into_iter().filter(|_| true);
        if self.0 { serializer.collect_map(entries) } else { serializer.collect_seq(entries) }
    }
}

struct Readability(bool);

impl<'de> Deserialize<'de> for Readability {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let is_human_readable = from.is_human_readable();
        u8::deserialize(from).map(|_| Self(is_human_readable))
    }
}

fn written<F: SerdeFormat>(a: impl Serialize) -> Result<Vec<u8>, String> {
    F::encode(&Holder { a }).map_err(|error| error.to_string())
}

fn read_as<F: SerdeFormat, T: DeserializeOwned>(a: impl Serialize) -> Result<T, String> {
    F::decode::<Holder<T>>(&written::<F>(a)?).map(|holder| holder.a).map_err(|error| error.to_string())
}

fn integer<F: SerdeFormat>(number: Integer) -> Option<Vec<u8>> {
    let bits = number.bits();
    match (number.width.is_signed, number.width.bits) {
        (true, 8) => written::<F>(bits as i8),
        (true, 16) => written::<F>(bits as i16),
        (true, 32) => written::<F>(bits as i32),
        (true, 64) => written::<F>(bits as i64),
        (true, _) => written::<F>(bits as i128),
        (false, 8) => written::<F>(bits as u8),
        (false, 16) => written::<F>(bits as u16),
        (false, 32) => written::<F>(bits as u32),
        (false, 64) => written::<F>(bits as u64),
        (false, _) => written::<F>(bits),
    }
    .ok()
}

/// A probe that panics or dies tells nothing. The audit of a format is what reports those.
fn probe<T>(name: &str, probe: impl FnOnce() -> Option<T>) -> Option<T> {
    supervisor::guarded(("habit", name), probe).ok().flatten()
}

impl Habits {
    pub fn of<F: SerdeFormat>() -> Self {
        let blind_errors = probe("any", || read_as::<F, Anything>(0_u8).err()).map(|error| {
            let identifier = probe("identifier", || read_as::<F, Identifier>(Either::A).err());
            let ignored = probe("ignored", || read_as::<F, IgnoredAny>(0_u8).err());
            [Some(error), identifier, ignored].into_iter().flatten().collect()
        });
        let length_error = |is_map| probe("length", || written::<F>(Unmeasured(is_map)).err());
        let swapped = probe("fields", || read_as::<F, Swapped>(Pair { a: 1, b: 2 }).ok());
        Self {
            is_positional: swapped.is_some_and(|swapped| swapped.b == 1),
            numbers_variants: probe("variants", || read_as::<F, Reordered>(Either::A).ok())
                == Some(Reordered::B),
            is_human_readable: probe("readable", || read_as::<F, Readability>(0_u8).ok())
                .is_none_or(|it| it.0),
            blind_errors: blind_errors.unwrap_or_default(),
            length_errors: [false, true].into_iter().filter_map(length_error).collect(),
            integer: integer::<F>,
        }
    }

    /// Whether its bytes say nothing of their types, so that one misread part garbles all that follow.
    pub fn is_blind(&self) -> bool {
        !self.blind_errors.is_empty()
    }

    /// Whether `number` has the same bytes as an integer of another width.
    pub fn writes_alike(&self, number: Integer, width: Width) -> bool {
        let bytes = |number| supervisor::guarded(("integer", number), || (self.integer)(number)).ok();
        number.with_width(width).is_some_and(|other| other == number || bytes(other) == bytes(number))
    }
}

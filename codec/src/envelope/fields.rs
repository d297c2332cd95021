//! The envelope as serde sees it. Each field is judged as it was spelled, with no coercion.

use std::fmt;

use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::{Envelope, PayloadFormat, VERSION, check_version};
use crate::binary::{Binary, from_base64};
use crate::error::excerpt;
use crate::syntax::Refusal;
use crate::{Error, ErrorKind, Result};

impl Serialize for Envelope<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Envelope", 3)?;
        fields.serialize_field("serde", self.format.name())?;
        fields.serialize_field("version", &VERSION)?;
        fields.serialize_field("payload", &Binary(self.payload().into()))?;
        fields.end()
    }
}

impl<'de> Deserialize<'de> for Envelope<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Fields(&mut Refusal::default()).deserialize(deserializer)
    }
}

/// Deserializes an envelope, and keeps the typed error if it refuses one.
pub(super) struct Fields<'a>(pub &'a mut Refusal);

impl<'de> DeserializeSeed<'de> for Fields<'_> {
    type Value = Envelope<'static>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let visitor = FieldsVisitor { refusal: self.0, is_text: deserializer.is_human_readable() };
        deserializer.deserialize_struct("Envelope", &["serde", "version", "payload"], visitor)
    }
}

struct FieldsVisitor<'a> {
    refusal: &'a mut Refusal,
    is_text: bool,
}

fn not_an_envelope(reason: impl Into<String>) -> Error {
    ErrorKind::NotAnEnvelope(reason.into()).into()
}

#[derive(Default)]
struct Found {
    format: Option<PayloadFormat>,
    version: Option<()>,
    payload: Option<Vec<u8>>,
}

impl Found {
    fn add(&mut self, key: Spelled, value: Spelled, is_text: bool) -> Result<()> {
        let Spelled::Text(key) = key else { return Err(not_an_envelope(format!("it has {key} as a key"))) };
        let repeated = match (key.as_str(), value) {
            ("serde", Spelled::Text(name)) => self.format.replace(name.parse()?).is_some(),
            ("version", Spelled::Whole(version)) => self.version.replace(check_version(version)?).is_some(),
            ("version", other) => return Err(ErrorKind::MisspelledVersion(other.to_string()).into()),
            ("payload", Spelled::Bytes(bytes)) => self.payload.replace(bytes).is_some(),
            ("payload", Spelled::Text(text)) if is_text => {
                self.payload.replace(from_base64(text.as_bytes())?).is_some()
            }
            ("serde" | "payload", other) => return Err(not_an_envelope(format!("its {key} is {other}"))),
            _ => return Err(not_an_envelope(format!("it has a field {:?}", excerpt(&key)))),
        };
        if repeated { Err(not_an_envelope(format!("it gives its {key} twice"))) } else { Ok(()) }
    }

    fn finish(self) -> Result<Envelope<'static>> {
        let missing = |field| not_an_envelope(format!("it has no {field}"));
        let format = self.format.ok_or_else(|| missing("serde"))?;
        self.version.ok_or_else(|| missing("version"))?;
        Ok(Envelope::new(format, self.payload.ok_or_else(|| missing("payload"))?))
    }
}

impl<'de> Visitor<'de> for FieldsVisitor<'_> {
    type Value = Envelope<'static>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an envelope {serde, version, payload}")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut found = Found::default();
        while let Some((key, value)) = map.next_entry()? {
            self.refusal.keep(found.add(key, value, self.is_text))?;
        }
        self.refusal.keep(found.finish())
    }

    /// For formats that store a struct's fields by position. A list in a text format is just a list.
    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        if self.is_text {
            return self.refusal.keep(Err(not_an_envelope("it is a list")));
        }
        let short = || de::Error::custom(not_an_envelope("it has fewer than three fields"));
        let format = self.refusal.keep(fields.next_element::<String>()?.ok_or_else(short)?.parse())?;
        self.refusal.keep(check_version(fields.next_element::<u32>()?.ok_or_else(short)?.into()))?;
        Ok(Envelope::new(format, fields.next_element::<Binary<'static>>()?.ok_or_else(short)?.0))
    }
}

/// Any value of a self-describing format, kept only as far as is needed to judge or describe it.
enum Spelled {
    Text(String),
    Bytes(Vec<u8>),
    Whole(u64),
    Other(String),
}

impl fmt::Display for Spelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Spelled::Text(text) => write!(f, "the text {:?}", excerpt(text)),
            Spelled::Bytes(_) => f.write_str("bytes"),
            Spelled::Whole(number) => write!(f, "the number {number}"),
            Spelled::Other(description) => f.write_str(description),
        }
    }
}

impl<'de> Deserialize<'de> for Spelled {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SpelledVisitor)
    }
}

struct SpelledVisitor;

macro_rules! visits {
    ($($method:ident($($value:ident: $type:ty)?) => $spelled:expr,)*) => {$(
        fn $method<E: de::Error>(self $(, $value: $type)?) -> Result<Spelled, E> {
            Ok($spelled)
        }
    )*};
}

impl<'de> Visitor<'de> for SpelledVisitor {
    type Value = Spelled;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field of an envelope")
    }

    visits! {
        visit_str(text: &str) => Spelled::Text(text.to_owned()),
        visit_string(text: String) => Spelled::Text(text),
        visit_bytes(bytes: &[u8]) => Spelled::Bytes(bytes.to_vec()),
        visit_byte_buf(bytes: Vec<u8>) => Spelled::Bytes(bytes),
        visit_u64(number: u64) => Spelled::Whole(number),
        visit_i64(number: i64) => number.try_into().map_or_else(|_| Spelled::Other(number.to_string()), Spelled::Whole),
        visit_f64(number: f64) => Spelled::Other(format!("the float {number:?}")),
        visit_bool(truth: bool) => Spelled::Other(truth.to_string()),
        visit_unit() => Spelled::Other("null".to_owned()),
        visit_none() => Spelled::Other("null".to_owned()),
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Spelled, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| Spelled::Other("a list".to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Spelled, A::Error> {
        IgnoredAny.visit_map(entries).map(|_| Spelled::Other("a map".to_owned()))
    }
}

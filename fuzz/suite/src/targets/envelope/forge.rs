//! Envelopes as other programs might write them, made with the stock libraries and not the subject.

use ciborium::Value as Cbor;
use serde::{Deserialize, Serialize};
use truecopy::Carrier;

/// A value for one of the envelope's fields.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Field {
    Whole(u64),
    Text(String),
    /// A float, in tenths.
    Tenths(u8),
    Bool(bool),
    Null,
    List,
    Missing,
}

pub(super) struct Forgery<'a> {
    pub serde: Field,
    pub version: Field,
    pub payload: &'a [u8],
    /// Rotates the fields and spaces them out, where the carrier allows. It changes no meaning.
    pub layout: u8,
}

impl Field {
    fn to_cbor(&self) -> Option<Cbor> {
        Some(match self {
            Field::Whole(number) => (*number).into(),
            Field::Text(text) => text.as_str().into(),
            Field::Tenths(tenths) => (f64::from(*tenths) / 10.0).into(),
            Field::Bool(truth) => (*truth).into(),
            Field::Null => Cbor::Null,
            Field::List => Cbor::Array(vec![1.into()]),
            Field::Missing => return None,
        })
    }
}

impl Forgery<'_> {
    /// `None` if the carrier has no way to spell these fields.
    pub fn wrap(&self, carrier: Carrier) -> Option<Vec<u8>> {
        match (carrier, &self.serde, &self.version) {
            (Carrier::Bincode, Field::Text(serde), Field::Whole(version)) => {
                bincode::encode_to_vec((serde, version, self.payload), bincode::config::standard()).ok()
            }
            (Carrier::Cbor, ..) => {
                let fields = self.fields(self.payload.into()).map(|(key, value)| (key.into(), value));
                let mut wrapped = Vec::new();
                ciborium::into_writer(&Cbor::Map(fields.collect()), &mut wrapped).ok().map(|()| wrapped)
            }
            (Carrier::Json, ..) => {
                let space = ["", " ", "\r\n\t"][usize::from(self.layout / 3 % 3)];
                let spelled = |(key, value)| {
                    Some(format!("{space}\"{key}\":{space}{}", serde_json::to_string(&value).ok()?))
                };
                let base64 = base64_simd::STANDARD.encode_to_string(self.payload);
                let fields: Option<Vec<String>> = self.fields(base64.into()).map(spelled).collect();
                Some(format!("{{{}}}{space}", fields?.join(",")).into_bytes())
            }
            _ => None,
        }
    }

    fn fields(&self, payload: Cbor) -> impl Iterator<Item = (&'static str, Cbor)> {
        let mut fields = [
            ("serde", self.serde.to_cbor()),
            ("version", self.version.to_cbor()),
            ("payload", Some(payload)),
        ];
        fields.rotate_left(usize::from(self.layout % 3));
        fields.into_iter().filter_map(|(key, value)| Some((key, value?)))
    }
}

//! The same envelope as anyone would write it: a serde derive through each stock library.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as SCALAR_BASE64;
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use super::bincode::CONFIG;
use super::{Contender, prove};
use crate::error::Fallible;
use crate::trial::Serializer;

pub(super) const BINCODE: Contender = Contender {
    peer: true,
    ..Contender::carrier("stock-bincode", |dataset| prove(dataset, Bincode::default()))
};
pub(super) const CBOR: Contender =
    Contender { peer: true, ..Contender::carrier("stock-cbor", |dataset| prove(dataset, Cbor::default())) };
pub(super) const JSON: Contender =
    Contender { peer: true, ..Contender::carrier("stock-json", |dataset| prove(dataset, Json::default())) };

const FORMAT: &str = "truecopy";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stock<Name, Payload> {
    serde: Name,
    version: u32,
    payload: Payload,
}

fn stock<Payload>(payload: Payload) -> Stock<&'static str, Payload> {
    Stock { serde: FORMAT, version: VERSION, payload }
}

impl<Name: AsRef<str>, Payload> Stock<Name, Payload> {
    fn checked(self) -> Fallible<Payload> {
        let is_known = self.serde.as_ref() == FORMAT && self.version == VERSION;
        if is_known { Ok(self.payload) } else { Err("unknown format or version".into()) }
    }
}

#[derive(Default)]
struct Bincode(Vec<u8>);

impl Serializer<Vec<u8>> for Bincode {
    fn encode(&mut self, payload: &Vec<u8>) -> Fallible<usize> {
        self.0.clear();
        Ok(bincode::serde::encode_into_std_write(stock(Bytes::new(payload)), &mut self.0, CONFIG)?)
    }

    fn decode(&mut self) -> Fallible<Vec<u8>> {
        let (envelope, _): (Stock<&str, &Bytes>, _) =
            bincode::serde::borrow_decode_from_slice(&self.0, CONFIG)?;
        Ok(envelope.checked()?.to_vec())
    }
}

#[derive(Default)]
struct Cbor(Vec<u8>);

impl Serializer<Vec<u8>> for Cbor {
    fn encode(&mut self, payload: &Vec<u8>) -> Fallible<usize> {
        self.0.clear();
        ciborium::into_writer(&stock(Bytes::new(payload)), &mut self.0)?;
        Ok(self.0.len())
    }

    fn decode(&mut self) -> Fallible<Vec<u8>> {
        let envelope: Stock<String, ByteBuf> = ciborium::from_reader(&self.0[..])?;
        Ok(envelope.checked()?.into_vec())
    }
}

#[derive(Default)]
struct Json {
    base64: String,
    wrapped: Vec<u8>,
}

/// Borrowed from the input unless it has an escape.
#[derive(Deserialize)]
struct Base64<'a>(#[serde(borrow)] Cow<'a, str>);

impl Serializer<Vec<u8>> for Json {
    fn encode(&mut self, payload: &Vec<u8>) -> Fallible<usize> {
        self.base64.clear();
        self.wrapped.clear();
        SCALAR_BASE64.encode_string(payload, &mut self.base64);
        serde_json::to_writer(&mut self.wrapped, &stock(&self.base64))?;
        Ok(self.wrapped.len())
    }

    fn decode(&mut self) -> Fallible<Vec<u8>> {
        let envelope: Stock<&str, Base64<'_>> = serde_json::from_slice(&self.wrapped)?;
        Ok(SCALAR_BASE64.decode(&*envelope.checked()?.0)?)
    }
}

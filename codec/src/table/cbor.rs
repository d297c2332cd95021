//! Reading the usual CBOR rows in the one spelling that we write. Any other is left to ciborium.
//!
//! ciborium clears a 4 KiB buffer for each call, which takes longer than a row does, and ciborium-ll 0.2.0
//! garbles text that has a character across the end of that buffer.

use std::iter::once;

use ciborium_ll::{Decoder, Header, simple};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::{Error, MapAccessDeserializer, MapDeserializer};

use super::row::Row;

type Borrowed<'a> = Row<&'a str, &'a [u8]>;

/// Moves past the row at `offset` only if it gives one.
pub(super) fn cbor_as_we_write_it<'a>(payload: &'a [u8], offset: &mut usize) -> Option<Borrowed<'a>> {
    let mut rest = Rest(&payload[*offset..]);
    let row = rest.row()?;
    *offset = payload.len() - rest.0.len();
    Some(row)
}

fn named<'a>(name: &str, argument: impl IntoDeserializer<'a, Error>) -> Option<Borrowed<'a>> {
    Row::deserialize(MapAccessDeserializer::new(MapDeserializer::new(once((name, argument))))).ok()
}

struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    fn header(&mut self) -> Option<Header> {
        let mut decoder = Decoder::from(self.0);
        let header = decoder.pull().ok()?;
        self.0 = &self.0[decoder.offset()..];
        Some(header)
    }

    fn text_of(&mut self, len: usize) -> Option<&'a str> {
        str::from_utf8(self.0.split_off(..len)?).ok()
    }

    fn text(&mut self) -> Option<&'a str> {
        let Header::Text(Some(len)) = self.header()? else { return None };
        self.text_of(len)
    }

    fn row(&mut self) -> Option<Borrowed<'a>> {
        let name = match self.header()? {
            Header::Text(Some(len)) => return named(self.text_of(len)?, ()),
            Header::Map(Some(1)) => self.text()?,
            _ => return None,
        };
        match (name, self.header()?) {
            ("text", Header::Text(Some(len))) => self.text_of(len).map(Row::Text),
            ("type", Header::Text(Some(len))) => self.text_of(len).map(Row::Type),
            ("field", Header::Text(Some(len))) => self.text_of(len).map(Row::Field),
            ("bytes", Header::Bytes(Some(len))) => self.0.split_off(..len).map(Row::Bytes),
            ("case", Header::Array(Some(2))) => {
                let Header::Positive(index) = self.header()? else { return None };
                Some(Row::Case(index.try_into().ok()?, self.text()?))
            }
            (_, Header::Positive(number)) => named(name, number),
            (_, Header::Negative(complement)) => named(name, !i64::try_from(complement).ok()?),
            (_, Header::Simple(truth @ (simple::FALSE | simple::TRUE))) => named(name, truth == simple::TRUE),
            _ => None,
        }
    }
}

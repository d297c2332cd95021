//! Native records or CBOR items, one after another.
//!
//! After damage, reading starts again where a record's signature is followed by a sound record. CBOR has no
//! signature, so the way that the last sound map or array began serves as one.

use ciborium_ll::{Decoder, Header};
use truecopy::{ErrorKind, Kind, Limits, View, cbor};

use super::Flaw;
use crate::detect::RECORD_MAGIC;
use crate::document::Parser;
use crate::error::Fault;
use crate::window::Window;
use crate::{Complaint, Document, Format, Place, Refusal};

/// A value that is not all there is read again with this many times the bytes.
const GROWTH: usize = 16;
/// Each zero byte is CBOR for 0, but so many beside an array or a map are a block that was never written.
const HOLE: [u8; 16] = [0; 16];

#[derive(Clone)]
pub(crate) struct Row {
    format: Format,
    parts: u64,
    /// That of the last sound item that had one.
    opening: Option<Opening<Vec<u8>>>,
    follows_container: bool,
}

/// A value and its length, or a flaw and how far reading had come.
type Attempt = (Result<Document, Refusal>, usize);

fn is_container(head: u8) -> bool {
    matches!(head, 0x80..0xdc)
}

/// How an item begins, as far as the next is likely to begin alike.
#[derive(Clone, PartialEq)]
enum Opening<Key> {
    /// A map, with a first key that is a text or an integer.
    Map(Key),
    /// An array of this length, and the major type of its first item.
    Array(usize, u8),
}

impl<'a> Opening<&'a [u8]> {
    fn of(item: &'a [u8]) -> Option<Self> {
        let mut decoder = Decoder::from(item);
        let (header, start) = (decoder.pull().ok()?, decoder.offset());
        let contents = match (header, decoder.pull().ok()?) {
            (Header::Array(Some(len @ 2..)), _) => return Some(Self::Array(len, item[start] >> 5)),
            (Header::Map(None | Some(1..)), Header::Text(Some(len))) => len,
            (Header::Map(None | Some(1..)), Header::Positive(_) | Header::Negative(_)) => 0,
            _ => return None,
        };
        item.get(start..decoder.offset().checked_add(contents)?).map(Self::Map)
    }

    fn to_owned(&self) -> Opening<Vec<u8>> {
        match *self {
            Self::Map(key) => Opening::Map(key.to_vec()),
            Self::Array(len, first) => Opening::Array(len, first),
        }
    }
}

impl Opening<Vec<u8>> {
    fn borrowed(&self) -> Opening<&[u8]> {
        match *self {
            Self::Map(ref key) => Opening::Map(key),
            Self::Array(len, first) => Opening::Array(len, first),
        }
    }
}

/// How many sound CBOR items `file` begins with, up to `most`, and whether they are all of it.
pub(crate) fn cbor_items(mut file: &[u8], limits: Limits, most: usize) -> (usize, bool) {
    for items in 0..most {
        match cbor::read(file, limits) {
            Ok(_) => return (items + 1, true),
            Err(error) => match end_of_first(&error) {
                Some(end) => file = &file[end..],
                None => return (items, false),
            },
        }
    }
    (most, false)
}

/// The codec refuses whatever follows a value, and so tells where the value ends.
fn end_of_first(error: &truecopy::Error) -> Option<usize> {
    error.offset().filter(|_| *error.kind() == ErrorKind::TrailingBytes && !error.in_payload())
}

impl Row {
    /// `format` is `Truecopy` or `Cbor`.
    pub fn new(format: Format) -> Self {
        Self { format, parts: 0, opening: None, follows_container: false }
    }

    pub fn next(
        &mut self,
        window: &mut Window<'_>,
        parser: &mut Parser<'_>,
    ) -> Result<(Place, Result<Document, Flaw>), Fault> {
        self.parts += 1;
        let place = Place::Record(self.parts);
        let (len, contents) =
            self.measure(window, parser).map_err(|fault| fault.at(Some(place).filter(|_| self.parts > 1)))?;
        window.pass(len);
        Ok((place, contents))
    }

    fn measure(
        &mut self,
        window: &mut Window<'_>,
        parser: &mut Parser<'_>,
    ) -> Result<(usize, Result<Document, Flaw>), Fault> {
        if let Some(end) = self.hole(window)? {
            let end = if self.is_sound_at(window, parser, end)?.0 {
                end
            } else {
                self.resumption(window, parser, end)?
            };
            return Ok((end, Err(Refusal::Zeros(window.offset()).into())));
        }
        let (document, len) = match self.attempt(window, parser, 0)? {
            (Ok(document), len) => (document, len),
            (Err(reason), _) if self.format == Format::Cbor && self.parts == 1 => {
                return Ok((window.bytes().len(), Err(reason.into())));
            }
            (Err(reason), reached) => {
                let from = if window.may_reread(reached) { 1 } else { reached.max(1) };
                let end = self.resumption(window, parser, from)?;
                let is_cut = end <= reached && end < window.bytes().len();
                return Ok((end, Err(Flaw { reason, cut_at: is_cut.then(|| window.offset() + end as u64) })));
            }
        };
        if let Some(end) = self.overrun(window, parser, &document, len)? {
            return Ok((end, Err(Refusal::CutOff(window.offset() + end as u64).into())));
        }
        let bytes = &window.bytes()[..len];
        if self.format == Format::Cbor {
            self.follows_container = is_container(bytes[0]);
            if let Some(opening) =
                Opening::of(bytes).filter(|opening| Some(opening) != self.opening().as_ref())
            {
                self.opening = Some(opening.to_owned());
            }
        }
        Ok((len, parser.unsealed(document, bytes, window.offset()).map_err(Flaw::from)))
    }

    fn opening(&self) -> Option<Opening<&[u8]>> {
        self.opening.as_ref().map(Opening::borrowed)
    }

    /// The end of the zeros that the window begins with, if they are not values.
    fn hole(&self, window: &mut Window<'_>) -> Result<Option<usize>, Fault> {
        let is_possible = self.format == Format::Truecopy || self.follows_container || self.parts == 1;
        if !(is_possible
            && window.bytes()[0] == 0
            && window.fill(HOLE.len())?
            && window.bytes().starts_with(&HOLE))
        {
            return Ok(None);
        }
        let end = window.find(0, 1, |byte| byte != [0])?;
        let precedes_container = window.bytes().get(end).is_some_and(|&head| is_container(head));
        Ok(Some(end)
            .filter(|_| self.format == Format::Truecopy || self.follows_container || precedes_container))
    }

    fn attempt(
        &self,
        window: &mut Window<'_>,
        parser: &mut Parser<'_>,
        from: usize,
    ) -> Result<Attempt, Fault> {
        loop {
            let (start, limit) = (window.offset() + from as u64, window.limit());
            let bytes = &window.bytes()[from.min(limit)..window.bytes().len().min(limit)];
            let (held, mut parse) = (bytes.len(), |bytes| parser.decode(self.format, bytes, start));
            let failed = |complaint: Complaint| {
                let reached = complaint.error.offset().unwrap_or(0);
                (Err(complaint.into()), reached)
            };
            let complaint = match parse(bytes) {
                Ok(document) => return Ok((Ok(document), held)),
                Err(complaint) => complaint,
            };
            if let Some(end) = end_of_first(&complaint.error) {
                return Ok(match parse(&bytes[..end]) {
                    Ok(document) => (Ok(document), end),
                    Err(complaint) => failed(complaint),
                });
            } else if *complaint.error.kind() != ErrorKind::Truncated {
                return Ok(failed(complaint));
            } else if window.bytes().len() > limit {
                return Ok((Err(window.too_long()), held));
            }
            let before = window.bytes().len();
            window.fill((from + (held + 1).saturating_mul(GROWTH)).min(limit + 1))?;
            if window.bytes().len() == before {
                return Ok(failed(complaint));
            }
        }
    }

    /// Whether a value like the others begins at `at`, and how far the attempt read.
    fn is_sound_at(
        &self,
        window: &mut Window<'_>,
        parser: &mut Parser<'_>,
        at: usize,
    ) -> Result<(bool, usize), Fault> {
        if !self.is_opening_at(window, at)? {
            return Ok((false, 0));
        }
        self.attempt(window, parser, at).map(|(document, len)| (document.is_ok(), len))
    }

    fn is_opening_at(&self, window: &mut Window<'_>, at: usize) -> Result<bool, Fault> {
        const LONGEST_HEAD: usize = 9;
        let key_bytes = if let Some(Opening::Map(key)) = &self.opening { key.len() } else { LONGEST_HEAD };
        window.fill((at + LONGEST_HEAD + key_bytes).min(window.limit()))?;
        let rest = &window.bytes()[at..];
        Ok(match self.opening() {
            _ if self.format == Format::Truecopy => rest.starts_with(RECORD_MAGIC),
            Some(opening) => Opening::of(rest) == Some(opening),
            None => at > 0 && window.bytes()[..at].iter().all(|&byte| byte == 0) && !rest.is_empty(),
        })
    }

    /// The first offset from `from` at which a sound value begins, or else the end of the file.
    fn resumption(
        &self,
        window: &mut Window<'_>,
        parser: &mut Parser<'_>,
        mut from: usize,
    ) -> Result<usize, Fault> {
        loop {
            let at = match (self.format, &self.opening) {
                (Format::Truecopy, _) => window.find_byte(from, RECORD_MAGIC[0])?,
                (_, Some(_)) => window.find(from, 1, |head| matches!(head, [0x82..0xc0]))?,
                (_, None) => window.find(from, 1, |_| false)?,
            };
            match self.is_sound_at(window, parser, at)? {
                (false, reached) if at < window.bytes().len() => {
                    from = at + if window.may_reread(reached) { 1 } else { reached.max(1) };
                }
                _ => return Ok(at),
            }
        }
    }

    /// A value that was cut off can look whole, with the first bytes of the next in place of its last. Then no value
    /// like it follows, and a sound one lies across its end. Or it takes in later values whole, some of them as its keys.
    /// This gives where the first sound one begins.
    fn overrun(
        &self,
        window: &mut Window<'_>,
        parser: &mut Parser<'_>,
        value: &Document,
        len: usize,
    ) -> Result<Option<usize>, Fault> {
        let is_map = |view: View<'_>| view.kind() == Kind::Map;
        let has_swallowed = matches!(self.opening, Some(Opening::Map(_)))
            && value.graph.root().entries().any(|(key, _)| is_map(key));
        let has_signature = self.format == Format::Truecopy || self.opening.is_some();
        if !has_swallowed {
            let is_opening =
                |next| if self.format == Format::Cbor { is_container(next) } else { next == RECORD_MAGIC[0] };
            if !has_signature || !window.fill(len + 1)? || is_opening(window.bytes()[len]) {
                return Ok(None);
            }
        }
        for at in 1..len {
            let (is_sound, reached) = self.is_sound_at(window, parser, at)?;
            if is_sound && (has_swallowed || at + reached > len) {
                return Ok(Some(at));
            } else if !window.may_reread(reached) && reached > 0 {
                break;
            }
        }
        Ok(None)
    }
}

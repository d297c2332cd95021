//! Input that no writer made. A format may refuse any of it, and must survive all of it.

pub(super) mod nesting;

use serde::{Deserialize, Serialize};

use super::Feature;
use super::failure::Failure;
use super::format::Entry;
use super::model::{Form, HOLDERS, Role, Sample, Type, Value};
use super::reduce::{cuts, simplest, without};
use super::trial::Trials;

/// Each damages its share of its victims, and offers every input.
type Probe = fn(&Share<'_>, &mut dyn FnMut(Damaged));

pub(super) const PROBES: &[Probe] =
    &[trailing_bytes, truncation, length_prefixes, alteration, every_byte, splices];

/// Longer encodings make unreadable examples, and every byte of one costs several trials.
const LONGEST_VICTIM: usize = 96;
/// How many bytes at each end of an encoding take every value.
const ENDS: usize = 2;

/// An encoding that has been tampered with.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Damaged {
    pub feature: Feature,
    #[serde(rename = "type")]
    pub ty: Type,
    pub bytes: Vec<u8>,
    /// What it held before, if the format has to notice that it has grown or shrunk.
    pub whole: Option<Value>,
    /// The function that reads it.
    #[serde(default)]
    pub entry: Entry,
}

impl Damaged {
    pub fn new(feature: Feature, sample: &Sample, bytes: Vec<u8>, must_notice: bool) -> Self {
        Self {
            feature,
            ty: sample.ty.clone(),
            bytes,
            whole: must_notice.then(|| sample.value.clone()),
            entry: Entry::Decode,
        }
    }

    /// The same for each function that the format reads with. The others only have to survive it, since what follows a
    /// value is no concern of theirs, and routes cut their input.
    pub fn for_each_reader(self, trials: &Trials) -> Vec<Self> {
        let others =
            [(trials.habits.has_reader, Entry::DecodeFrom), (trials.habits.has_prefix, Entry::DecodePrefix)];
        let others = others.into_iter().filter(|other| other.0).map(|(_, entry)| Self {
            entry,
            whole: None,
            ..self.clone()
        });
        [self.clone()].into_iter().chain(others).collect()
    }

    /// What a loss under `feature` needs too.
    pub fn needs(&self, feature: Feature) -> impl Iterator<Item = &'static str> {
        let reader = match self.entry {
            Entry::DecodeFrom => Some(Feature::Reader),
            Entry::DecodePrefix => Some(Feature::Remainder),
            _ => None,
        };
        // A round trip can meet a length too, and must not be left out for fear of this.
        reader.map(Feature::name).into_iter().chain((feature == Feature::LengthPrefix).then_some("damaged"))
    }

    /// Offers a plainer type, and fewer bytes. That suits a crash, which does not depend on what the bytes held.
    pub fn simplify(&self, still_fails: &mut dyn FnMut(Self) -> bool) {
        let leaves = [Form::U8, Form::String].map(Type::leaf).into_iter().take_while(|leaf| *leaf != self.ty);
        let retyped =
            leaves.chain(self.ty.parts.iter().cloned()).map(|ty| Self { ty, whole: None, ..self.clone() });
        let shorter = cuts(self.bytes.len()).into_iter().map(|cut| Self {
            bytes: without(&self.bytes, &cut),
            whole: None,
            ..self.clone()
        });
        let _ = retyped.filter(|simpler| simpler.ty.role == Role::Plain).chain(shorter).any(still_fails);
    }

    /// An error is a pass. So is a value, unless it shows that the damage was overlooked.
    pub fn attack(&self, trials: &Trials) -> Option<Failure> {
        let (ty, bytes) = (&self.ty, &self.bytes[..]);
        let read = match self.entry {
            Entry::DecodeFrom => trials.decode_from((self.entry, ty, bytes), ty, &mut { bytes }),
            Entry::DecodePrefix => {
                trials.decode_prefix((self.entry, ty, bytes), ty, bytes).map(|read| read.0)
            }
            _ => trials.decode((ty, bytes), ty, bytes),
        };
        match read {
            Ok(value) => {
                let is_overlooked =
                    (value == *self.whole.as_ref()?) == (self.feature == Feature::TrailingBytes);
                is_overlooked.then(|| Failure::accepted(Some(value)))
            }
            Err(failure) => failure.harm().is_crash().then_some(failure),
        }
    }
}

/// One of the parts that a probe is run in. A death ends only its part, and the next child repeats no more than that.
pub(super) struct Share<'t> {
    pub trials: &'t Trials,
    pub number: usize,
    /// Its own part of the generated samples.
    pub samples: Vec<Sample>,
}

pub(super) const SHARES: usize = 8;

impl Share<'_> {
    /// The samples that survive a round trip, with their encodings, shortest first.
    fn victims(&self, samples: &[Sample]) -> Vec<(Sample, Vec<u8>)> {
        let encoded = samples.iter().map(|sample| self.trials.presentable(sample));
        let mut victims = Vec::from_iter(
            encoded.filter_map(|sample| Some((sample.clone(), self.trials.encoding(&sample)?))),
        );
        victims.sort_by_key(|(sample, bytes)| (bytes.len(), sample.size()));
        // A format with a long header still has its shortest encodings tried.
        let short = victims.iter().filter(|(_, bytes)| bytes.len() <= LONGEST_VICTIM).count();
        victims.truncate(short.max(2));
        victims
    }

    /// Its part of a list that every share has.
    fn victims_among(&self, all: impl IntoIterator<Item = Sample>) -> Vec<(Sample, Vec<u8>)> {
        self.victims(&Vec::from_iter(all.into_iter().skip(self.number).step_by(SHARES)))
    }
}

/// `bytes`, with `piece` in the place of `width` of them.
fn spliced(bytes: &[u8], at: usize, width: usize, piece: &[u8]) -> Vec<u8> {
    [&bytes[..at], piece, bytes.get(at + width..).unwrap_or_default()].concat()
}

/// Structs, since in a text format the first half of a bare number is a number too.
fn records() -> Vec<Sample> {
    let number = Sample::leaf(Form::I32, Value::Int(1_234_567));
    let text = Sample::leaf(Form::String, Value::Text("hello".into()));
    vec![simplest(Form::U8).framed(), number.framed(), text.framed(), Sample::record(vec![text, number])]
}

fn trailing_bytes(share: &Share<'_>, offer: &mut dyn FnMut(Damaged)) {
    for (sample, bytes) in share.victims_among(records()) {
        for tail in [&b"\x01"[..], b"\0", b"]", b"\xff", &bytes] {
            offer(Damaged::new(Feature::TrailingBytes, &sample, [&bytes, tail].concat(), true));
        }
    }
}

fn truncation(share: &Share<'_>, offer: &mut dyn FnMut(Damaged)) {
    for (victims, must_notice) in
        [(share.victims_among(records()), true), (share.victims(&share.samples), false)]
    {
        for (sample, bytes) in victims {
            for len in 0..bytes.len().min(4 * LONGEST_VICTIM) {
                offer(Damaged::new(Feature::Truncated, &sample, bytes[..len].to_vec(), must_notice));
            }
        }
    }
}

/// Huge lengths, as formats spell them. Those that no machine could hold come first, because their tests
/// fail without a cap on memory.
#[rustfmt::skip]
const HUGE_LENGTHS: &[&[u8]] = &[
    // The largest that 64 bits hold, which overflows a sum.
    b"\xff\xff\xff\xff\xff\xff\xff\xff", b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
    b"\xfd\xff\xff\xff\xff\xff\xff\xff\xff",
    // 2^56 as LEB128 and as bincode's varint, then as eight bytes in either order.
    b"\x80\x80\x80\x80\x80\x80\x80\x80\x01", b"\xfd\0\0\0\0\0\0\0\x01", b"\0\0\0\0\0\0\0\x01", b"\x01\0\0\0\0\0\0\0",
    // CBOR's bytes, text, array and map; then decimal.
    b"\x5b\x01\0\0\0\0\0\0\0", b"\x7b\x01\0\0\0\0\0\0\0", b"\x9b\x01\0\0\0\0\0\0\0", b"\xbb\x01\0\0\0\0\0\0\0",
    b"72057594037927936",
    // The largest that 32 bits hold, then the same in MessagePack's bytes, text, array and map.
    b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\x7f\xff\xff\xff", b"\xff\xff\xff\xff\x0f",
    b"\xc6\xff\xff\xff\xff", b"\xdb\xff\xff\xff\xff", b"\xdd\xff\xff\xff\xff", b"\xdf\xff\xff\xff\xff",
];

/// No format says where its lengths are, so each spelling is tried at each place, over one byte and over its own width.
fn length_prefixes(share: &Share<'_>, offer: &mut dyn FnMut(Damaged)) {
    let [text, bytes, number] = [Form::String, Form::Bytes, Form::U64].map(simplest);
    for (sample, bytes) in
        share.victims_among([text.clone(), bytes, number.clone().listed(1), text.mapped_to(number)])
    {
        for (length, width) in HUGE_LENGTHS.iter().flat_map(|length| [(length, 1), (length, length.len())]) {
            for at in 0..bytes.len().min(LONGEST_VICTIM) {
                offer(Damaged::new(
                    Feature::LengthPrefix,
                    &sample,
                    spliced(&bytes, at, width, length),
                    false,
                ));
            }
        }
    }
}

fn alteration(share: &Share<'_>, offer: &mut dyn FnMut(Damaged)) {
    for (sample, bytes) in share.victims(&share.samples) {
        for (at, &byte) in bytes.iter().enumerate().take(LONGEST_VICTIM) {
            for other in
                [byte.wrapping_add(1), byte.wrapping_sub(1), byte ^ 0x20, byte ^ 0x80, 0, 0xff, b'\\']
            {
                offer(Damaged::new(Feature::Altered, &sample, spliced(&bytes, at, 1, &[other]), false));
            }
        }
    }
}

/// A head or a tail usually holds a type and a width, whose every combination has its own path through a reader.
fn every_byte(share: &Share<'_>, offer: &mut dyn FnMut(Damaged)) {
    let leaves =
        [Form::Bool, Form::I32, Form::U128, Form::F64, Form::Char, Form::String, Form::Bytes].map(simplest);
    let others = [Sample::byte(0).listed(1), Sample::byte(0).framed(), HOLDERS[6](Sample::byte(0))];
    for (sample, bytes) in share.victims_among(leaves.into_iter().chain(others)) {
        for at in (0..bytes.len()).filter(|at| *at < ENDS || at + ENDS >= bytes.len()) {
            for other in 0..=u8::MAX {
                offer(Damaged::new(Feature::Altered, &sample, spliced(&bytes, at, 1, &[other]), false));
            }
        }
    }
}

/// Damage that moves what follows: a byte that is lost, a wide character, and the start of an escape or a number.
fn splices(share: &Share<'_>, offer: &mut dyn FnMut(Damaged)) {
    for (sample, bytes) in share.victims(&share.samples[..share.samples.len() / 3]) {
        for at in 0..bytes.len().min(LONGEST_VICTIM) {
            for piece in ["", "\u{20ac}", "\\u", "\\ud800", "-", "e9999999999"] {
                let damaged = spliced(&bytes, at, piece.is_empty().into(), piece.as_bytes());
                offer(Damaged::new(Feature::Altered, &sample, damaged, false));
            }
        }
    }
}

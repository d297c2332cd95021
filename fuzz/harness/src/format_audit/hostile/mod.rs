//! Input that no writer made. A format may refuse any of it, and must survive all of it.

pub(super) mod nesting;

use serde::{Deserialize, Serialize};

use super::Feature;
use super::format::Entry;
use super::model::{Form, HOLDERS, Role, Sample, Type, Value};
use super::reduce::{cuts, simplest, without};
use super::trial::{Failure, Trials};

/// Each gets some generated samples that it may damage, and offers inputs until one is declined.
type Probe = fn(&Trials, Vec<Sample>, &mut dyn FnMut(Damaged) -> bool) -> bool;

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

    /// The feature of the function that reads it, unless that is the plain one.
    pub fn reader(&self) -> Option<Feature> {
        match self.entry {
            Entry::DecodeFrom => Some(Feature::Reader),
            Entry::DecodePrefix => Some(Feature::Remainder),
            _ => None,
        }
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

/// The samples that survive a round trip, with their encodings, shortest first.
fn victims(trials: &Trials, samples: impl IntoIterator<Item = Sample>) -> Vec<(Sample, Vec<u8>)> {
    let encoded = samples.into_iter().filter_map(|sample| {
        let sample = trials.presentable(&sample);
        let bytes = trials.encoding(&sample)?;
        Some((sample, bytes))
    });
    let mut victims: Vec<_> = encoded.collect();
    victims.sort_by_key(|(sample, bytes)| (bytes.len(), sample.size()));
    // A format with a long header still has its shortest encodings tried.
    let short = victims.iter().filter(|(_, bytes)| bytes.len() <= LONGEST_VICTIM).count();
    victims.truncate(short.max(10));
    victims
}

/// Structs, since in a text format the first half of a bare number is a number too.
fn records() -> Vec<Sample> {
    let number = Sample::leaf(Form::I32, Value::Int(1_234_567));
    let text = Sample::leaf(Form::String, Value::Text("hello".into()));
    vec![simplest(Form::U8).framed(), number.framed(), text.framed(), Sample::record(vec![text, number])]
}

fn trailing_bytes(trials: &Trials, _: Vec<Sample>, offer: &mut dyn FnMut(Damaged) -> bool) -> bool {
    victims(trials, records()).iter().all(|(sample, bytes)| {
        let tails = [&b"\x01"[..], b"\0", b"]", b"\xff", bytes];
        tails
            .iter()
            .all(|tail| offer(Damaged::new(Feature::TrailingBytes, sample, [bytes, *tail].concat(), true)))
    })
}

fn truncation(trials: &Trials, samples: Vec<Sample>, offer: &mut dyn FnMut(Damaged) -> bool) -> bool {
    [(victims(trials, records()), true), (victims(trials, samples), false)].iter().all(
        |(victims, must_notice)| {
            victims.iter().all(|(sample, bytes)| {
                (0..bytes.len()).all(|len| {
                    offer(Damaged::new(Feature::Truncated, sample, bytes[..len].to_vec(), *must_notice))
                })
            })
        },
    )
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
fn length_prefixes(trials: &Trials, _: Vec<Sample>, offer: &mut dyn FnMut(Damaged) -> bool) -> bool {
    let [text, bytes, number] = [Form::String, Form::Bytes, Form::U64].map(simplest);
    let list = Sample {
        ty: Type::new(Form::Seq, vec![number.ty.clone()]),
        value: Value::items([number.value.clone()]),
    };
    let map = Sample {
        ty: Type::new(Form::Map, vec![text.ty.clone(), number.ty]),
        value: Value::entries([(text.value.clone(), number.value)]),
    };
    let victims = victims(trials, [text, bytes, list, map]);
    HUGE_LENGTHS.iter().flat_map(|length| [(length, 1), (length, length.len())]).all(|(length, width)| {
        victims.iter().all(|(sample, bytes)| {
            (0..bytes.len().min(LONGEST_VICTIM)).all(|at| {
                let damaged = [&bytes[..at], length, bytes.get(at + width..).unwrap_or_default()].concat();
                offer(Damaged::new(Feature::LengthPrefix, sample, damaged, false))
            })
        })
    })
}

fn alteration(trials: &Trials, samples: Vec<Sample>, offer: &mut dyn FnMut(Damaged) -> bool) -> bool {
    victims(trials, samples).iter().all(|(sample, bytes)| {
        bytes.iter().enumerate().take(LONGEST_VICTIM).all(|(at, &byte)| {
            [byte.wrapping_add(1), byte.wrapping_sub(1), byte ^ 0x20, byte ^ 0x80, 0, 0xff, b'\\'].iter().all(
                |&other| {
                    offer(Damaged::new(
                        Feature::Altered,
                        sample,
                        [&bytes[..at], &[other], &bytes[at + 1..]].concat(),
                        false,
                    ))
                },
            )
        })
    })
}

/// A head or a tail usually holds a type and a width, whose every combination has its own path through a reader.
fn every_byte(trials: &Trials, _: Vec<Sample>, offer: &mut dyn FnMut(Damaged) -> bool) -> bool {
    let leaves =
        [Form::Bool, Form::I32, Form::U128, Form::F64, Form::Char, Form::String, Form::Bytes].map(simplest);
    let others = [Sample::byte(0).listed(1), Sample::byte(0).framed(), HOLDERS[6](Sample::byte(0))];
    victims(trials, leaves.into_iter().chain(others)).iter().all(|(sample, bytes)| {
        (0..bytes.len()).filter(|at| *at < ENDS || at + ENDS >= bytes.len()).all(|at| {
            (0..=u8::MAX).all(|other| {
                offer(Damaged::new(
                    Feature::Altered,
                    sample,
                    [&bytes[..at], &[other], &bytes[at + 1..]].concat(),
                    false,
                ))
            })
        })
    })
}

/// Damage that moves what follows: a byte that is lost, a wide character, and the start of an escape or a number.
fn splices(trials: &Trials, mut samples: Vec<Sample>, offer: &mut dyn FnMut(Damaged) -> bool) -> bool {
    const PIECES: [&str; 6] = ["", "\u{20ac}", "\\u", "\\ud800", "-", "e9999999999"];
    samples.truncate(samples.len() / 3);
    victims(trials, samples).iter().all(|(sample, bytes)| {
        (0..bytes.len().min(LONGEST_VICTIM)).all(|at| {
            PIECES.iter().all(|piece| {
                let spliced =
                    [&bytes[..at], piece.as_bytes(), &bytes[at + usize::from(piece.is_empty())..]].concat();
                offer(Damaged::new(Feature::Altered, sample, spliced, false))
            })
        })
    })
}

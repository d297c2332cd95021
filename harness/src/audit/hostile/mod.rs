//! Input that no writer made. A format may refuse any of it, and must survive all of it.

pub(crate) mod nesting;

use super::model::{Form, Sample, Type, Value};
use super::reduce::simplest;
use super::trial::{Failure, Trials};
use super::{Feature, Harm};

/// Each gets some generated samples that it may damage.
type Probe = fn(&Trials<'_>, Vec<Sample>) -> Vec<Attack>;

pub(super) const PROBES: &[Probe] =
    &[trailing_bytes, truncation, length_prefixes, alteration, nesting::probe];

/// Longer encodings make unreadable examples, and every byte of one costs several trials.
const LONGEST_VICTIM: usize = 96;
/// A probe stops after so many crashes, since a death costs a process and a hang costs seconds.
const MOST_DEATHS: usize = 4;
const MOST_PANICS: usize = 50;

/// Hostile input that the format got wrong.
pub(crate) struct Attack {
    pub feature: Feature,
    pub input: Input,
    pub failure: Failure,
}

pub(crate) enum Input {
    Bytes(Type, Vec<u8>),
    Nested(&'static nesting::Nest, usize),
}

impl Attack {
    pub fn size(&self) -> usize {
        match &self.input {
            Input::Bytes(ty, bytes) => bytes.len() + Sample { ty: ty.clone(), value: Value::EMPTY }.size(),
            Input::Nested(_, depth) => *depth,
        }
    }
}

/// Decodes damaged `bytes`. An error is a pass, and so is a value unless `is_wrong` objects to it.
pub(super) fn attack(
    trials: &Trials<'_>,
    feature: Feature,
    (ty, bytes): (&Type, Vec<u8>),
    is_wrong: &dyn Fn(&Value) -> bool,
) -> Option<Attack> {
    let failure = match trials.decode((ty, &bytes), ty, &bytes) {
        Ok(value) => is_wrong(&value).then(|| Failure::giving(Harm::Accepted, value))?,
        Err(failure) => failure.is_crash().then_some(failure)?,
    };
    let feature = if failure.believed_a_length() { Feature::LengthPrefix } else { feature };
    Some(Attack { feature, input: Input::Bytes(ty.clone(), bytes), failure })
}

/// The samples that survive a round trip, with their encodings, shortest first.
fn victims(trials: &Trials<'_>, samples: impl IntoIterator<Item = Sample>) -> Vec<(Sample, Vec<u8>)> {
    let encoded = samples.into_iter().filter_map(|sample| {
        let sample = trials.presentable(&sample);
        let bytes = trials.round_trip(&sample).ok()?;
        Some((sample, bytes))
    });
    let mut victims: Vec<_> = encoded.collect();
    victims.sort_by_key(|(sample, bytes)| (bytes.len(), sample.size()));
    // A format with a long header still has its shortest encodings tried.
    let short = victims.iter().filter(|(_, bytes)| bytes.len() <= LONGEST_VICTIM).count();
    victims.truncate(short.max(10));
    victims
}

/// Takes from `attacks` until enough of them have crashed.
fn bounded(attacks: impl Iterator<Item = Attack>) -> Vec<Attack> {
    let (mut found, mut deaths) = (Vec::new(), 0);
    for attack in attacks {
        deaths += match attack.failure.harm {
            Harm::Hung => MOST_DEATHS,
            harm => usize::from(harm == Harm::Aborted),
        };
        found.push(attack);
        if deaths >= MOST_DEATHS || found.len() >= MOST_PANICS {
            break;
        }
    }
    found
}

/// Structs, since in a text format the first half of a bare number is a number too.
fn records() -> Vec<Sample> {
    let number = Sample::leaf(Form::I32, Value::Int(1_234_567));
    let text = Sample::leaf(Form::String, Value::Text("hello".into()));
    vec![simplest(Form::U8).framed(), number.framed(), text.framed(), Sample::record(vec![text, number])]
}

fn trailing_bytes(trials: &Trials<'_>, _: Vec<Sample>) -> Vec<Attack> {
    let victims = victims(trials, records());
    bounded(victims.iter().flat_map(|(sample, bytes)| {
        [&b"\x01"[..], b"\0", b"]", b"\xff", bytes].into_iter().filter_map(move |tail| {
            let input = (&sample.ty, [bytes, tail].concat());
            attack(trials, Feature::TrailingBytes, input, &|value| *value == sample.value)
        })
    }))
}

fn truncation(trials: &Trials<'_>, samples: Vec<Sample>) -> Vec<Attack> {
    let (records, others) = (victims(trials, records()), victims(trials, samples));
    let all = records.iter().map(|victim| (victim, true)).chain(others.iter().map(|victim| (victim, false)));
    bounded(all.flat_map(|((sample, bytes), must_notice)| {
        (0..bytes.len()).filter_map(move |len| {
            let input = (&sample.ty, bytes[..len].to_vec());
            attack(trials, Feature::Truncated, input, &|value| must_notice && *value != sample.value)
        })
    }))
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
fn length_prefixes(trials: &Trials<'_>, _: Vec<Sample>) -> Vec<Attack> {
    let [text, bytes, number] = [Form::String, Form::Bytes, Form::U64].map(simplest);
    let list = Sample {
        ty: Type::new(Form::Seq, vec![number.ty.clone()]),
        value: Value::items([number.value.clone()]),
    };
    let map = Sample {
        ty: Type::new(Form::Map, vec![text.ty.clone(), number.ty]),
        value: Value::entries([(text.value.clone(), number.value)]),
    };
    let victims = &victims(trials, [text, bytes, list, map]);
    let splices = HUGE_LENGTHS.iter().flat_map(|length| [(length, 1), (length, length.len())]);
    let attacks = splices.flat_map(|(length, width)| {
        victims.iter().flat_map(move |(sample, bytes)| {
            (0..bytes.len().min(LONGEST_VICTIM)).filter_map(move |at| {
                let damaged = [&bytes[..at], length, bytes.get(at + width..).unwrap_or_default()].concat();
                attack(trials, Feature::LengthPrefix, (&sample.ty, damaged), &|_| false)
            })
        })
    });
    bounded(attacks)
}

fn alteration(trials: &Trials<'_>, samples: Vec<Sample>) -> Vec<Attack> {
    let victims = victims(trials, samples);
    bounded(victims.iter().flat_map(|(sample, bytes)| {
        let changes = bytes.iter().enumerate().take(LONGEST_VICTIM).flat_map(|(at, &byte)| {
            let neighbours = [byte.wrapping_add(1), byte.wrapping_sub(1), byte ^ 0x20, byte ^ 0x80];
            neighbours.into_iter().chain([0, 0xff, b'\\']).map(move |other| (at, other))
        });
        changes.filter_map(move |(at, byte)| {
            let mut damaged = bytes.clone();
            damaged[at] = byte;
            attack(trials, Feature::Altered, (&sample.ty, damaged), &|_| false)
        })
    }))
}

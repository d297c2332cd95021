//! Bytes that need not be a message: how a case describes them, and what a decoder owes them.

use serde::{Deserialize, Serialize};
use truecopy::{Envelope, PayloadFormat};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Oracle, Shape, Source, Subject, Verdict, checks, meter};

use crate::oracle::{Checked, ensure};
use crate::tested::{Maker, Wire, with_registry};

/// A decoder may hold this much for each byte of input, and `FIXED_BYTES` besides. One byte can be a
/// whole value, and storage that doubles as it grows briefly holds three times what it uses.
const BYTES_PER_BYTE: u64 = 128;
const FIXED_BYTES: u64 = 32 << 10;

/// A Kryo record may imply a million nulls. The `kryo` target holds the format to a tighter budget.
const KRYO_BYTES: u64 = 48 << 20;

/// Rebuilding a value recurses, and each byte can be one more level.
const LONGEST_REBUILT: usize = 512;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Hostile {
    Raw(Vec<u8>),
    /// A sound message, then damaged. This reaches checks that raw bytes seldom get past.
    Damaged {
        value: Plan,
        damage: Vec<Damage>,
    },
}

/// One change to a message, at an offset that is taken modulo its length.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Damage {
    Set(u16, u8),
    Add(u16, u8),
    Insert(u16, u8),
    Remove(u16),
    /// Overwrites that many bytes with `0xff`, which makes a length or a reference huge.
    Saturate(u16, u8),
    Truncate(u16),
}

impl Damage {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let choice = source.byte();
        let at = u16::from(choice / 64) << 8 | u16::from(source.byte());
        match choice % 10 {
            0..3 => Damage::Set(at, source.byte()),
            3..6 => Damage::Add(at, source.pick(&[1, 255, 2, 254, 8, 128, 5, 16])),
            6 => Damage::Insert(at, source.byte()),
            7 => Damage::Remove(at),
            8 => Damage::Saturate(at, 1 + source.below(9) as u8),
            _ => Damage::Truncate(at),
        }
    }

    pub fn apply(self, message: &mut Vec<u8>) {
        let len = message.len();
        let place = |at: u16| usize::from(at) % len;
        match self {
            Damage::Insert(at, byte) => message.insert(usize::from(at) % (len + 1), byte),
            _ if len == 0 => {}
            Damage::Set(at, byte) => message[place(at)] = byte,
            Damage::Add(at, amount) => message[place(at)] = message[place(at)].wrapping_add(amount),
            Damage::Remove(at) => drop(message.remove(place(at))),
            Damage::Saturate(at, count) => {
                message[place(at)..len.min(place(at) + usize::from(count))].fill(0xff)
            }
            Damage::Truncate(at) => message.truncate(place(at)),
        }
    }
}

/// Runs the decoding of `len` bytes, which may take `allowance` more than the usual budget.
pub(crate) fn within_budget<T>(len: usize, allowance: u64, decode: impl FnOnce() -> T) -> Checked<T> {
    within(FIXED_BYTES + allowance + BYTES_PER_BYTE * len as u64, len, decode)
}

/// Runs the decoding of `len` bytes, which may hold `budget` bytes of memory.
pub(crate) fn within<T>(budget: u64, len: usize, decode: impl FnOnce() -> T) -> Checked<T> {
    let (outcome, usage) = meter::measure(decode).expect("the global allocator must be a Meter");
    let peak = usage.peak_bytes;
    ensure!(
        peak <= budget,
        Budget,
        OverBudget,
        "decoding {len} bytes took {peak} bytes of memory; the budget is {budget}"
    );
    Ok(outcome)
}

impl Hostile {
    /// Takes the rest of the input.
    pub fn generate(source: &mut Source<'_>) -> Self {
        if source.one_in(3) {
            return Hostile::Raw(source.bytes(usize::MAX).to_vec());
        }
        Hostile::Damaged { damage: source.several(1, 3, Damage::generate), value: source.graph() }
    }

    /// No panic, memory within budget, and whatever is accepted survives a round trip of its own.
    pub fn check(&self, wire: Wire, registered: bool, make: Maker) -> Verdict {
        let mut subject = with_registry(make, registered)?;
        let subject = &mut subject.on(wire);
        let (message, shape) = match self {
            Hostile::Raw(bytes) => (bytes.clone(), Shape::default()),
            Hostile::Damaged { value, damage } => {
                let mut message = checks::encode(Oracle::RoundTrip, subject, value.to_graph().root())?;
                damage.iter().for_each(|change| change.apply(&mut message));
                (message, Shape::of([value]))
            }
        };
        let envelope = wire.carrier.and_then(|carrier| Envelope::unwrap(carrier, &message).ok());
        let is_kryo = envelope.is_some_and(|envelope| envelope.format() == PayloadFormat::Kryo);
        let allowance = if is_kryo { KRYO_BYTES } else { 0 };
        let outcome = within_budget(message.len(), allowance, || subject.read_from(&mut &message[..]))?;
        let Ok(accepted) = outcome else { return Ok(shape) };
        checks::round_trip(Oracle::RoundTrip, subject, accepted.root())?;
        // The native format has one spelling for each value, unless registered types offer a second.
        if wire.is_stream() && !registered && message.len() <= LONGEST_REBUILT {
            let rebuilt = Plan::capture(accepted.root()).to_graph();
            let spelled = checks::encode(Oracle::Canonical, subject, rebuilt.root())?;
            let read = &message[..spelled.len().min(message.len())];
            let how = "again after being accepted";
            checks::same_bytes(Oracle::Canonical, how, rebuilt.root(), read, &spelled)?;
        }
        Ok(shape)
    }

    pub fn describe(&self) -> Vec<String> {
        match self {
            Hostile::Raw(bytes) => vec![format!("bytes: \"{}\"", bytes.escape_ascii())],
            Hostile::Damaged { value, damage } => {
                vec![format!("value: {value}"), format!("damage to its bytes: {damage:?}")]
            }
        }
    }
}

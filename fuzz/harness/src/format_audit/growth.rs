//! Work that grows faster than its input.
//!
//! A value is made four times as large again and again, and each step is compared with the one before, in this thread's
//! own processor time. One steep step may be a cache that has filled, so it takes two in a row. Memory that grows too
//! fast takes as much time if it is touched, and meets the child's cap if it is not.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::failure::{Failure, call, offered, timed};
use super::format::{Attempt, Entry};
use super::hostile::nesting::Nest;
use super::model::{Form, HOLDERS, Role, Sample, Type, Typed, Value, expecting};
use super::trial::Trials;
use super::{Harm, reduce};
use crate::supervisor::with_room;
use crate::{Finding, FindingKind, Oracle};

pub(super) const STEP: usize = 4;
const WIDEST: usize = 1 << 18;
/// Below every format's limit.
const DEEPEST: usize = 64;
/// Random samples stop at about this length, so a loss above it is news.
const LONGEST_SAMPLED: usize = 4096;
/// The first length that 16 bits do not hold.
const LONGEST_CHECKED: usize = 1 << 16;

/// How many times faster than its input the work must grow, in the step before the last and in the last. Work in the
/// square of the input gives 4.
const STEEP: [f64; 2] = [1.4, 2.25];
/// Less than this is no reason to go on past [`ENOUGH`].
const SUSPECT: f64 = 1.3;
/// Work that takes less tells nothing, and harms nobody.
const MEASURABLE: Duration = Duration::from_millis(20);
const ENOUGH: Duration = Duration::from_millis(30);
const MOST: Duration = Duration::from_millis(250);

/// Its outermost texts and collections are what grows. Stored cases hold the name.
type Shape = (&'static str, fn() -> Sample);

const SHAPES: &[Shape] = &[
    ("numbers", || Sample::byte(7).listed(1)),
    ("entries", || Sample::text("a").mapped_to(Sample::byte(7))),
    ("letters", || Sample::text("a")),
    ("words", || Sample::text("a ")),
    ("lines", || Sample::text("a\n")),
    ("escapes", || Sample::text("\t\\")),
    ("quotes", || Sample::text("\"'<&")),
    ("non-ascii-text", || Sample::text("é")),
    ("byte-string", || Sample::leaf(Form::Bytes, Value::Bytes(vec![0xff]))),
    ("floats", || reduce::simplest(Form::F64).listed(1)),
    ("texts", || Sample::text("a").listed(1)),
    ("escaped-texts", || Sample::text("\n").listed(1)),
    ("lists", || Sample::byte(7).listed(1).listed(1)),
    ("structs", || Sample::byte(7).framed().listed(1)),
    ("variants", || HOLDERS[6](Sample::byte(7)).listed(1)),
    ("untagged-structs", || HOLDERS[9](Sample::byte(7).framed().listed(1))),
    ("flattened-entries", || {
        Sample::of_fields(Form::Flatten, vec![Sample::byte(0), Sample::text("a").mapped_to(Sample::byte(7))])
    }),
    (IGNORED, || {
        let list = Sample::text("a").listed(1);
        Sample::record(vec![Sample::byte(0), Sample { ty: Type { role: Role::Unread, ..list.ty }, ..list }])
    }),
];
const IGNORED: &str = "ignored-texts";
/// The first so many shapes go on to [`LONGEST_CHECKED`], and must come back unchanged.
const CHECKED_SHAPES: usize = 2;

#[derive(Clone, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Growth {
    Wider(String),
    Deeper(Nest),
}

/// Where a growing value went wrong.
pub(super) struct Outgrown {
    pub size: usize,
    /// The function that failed, or is slow.
    pub entry: Entry,
    pub failure: Failure,
}

/// The work at one size.
struct Rung {
    bytes: usize,
    times: Vec<(Entry, Duration)>,
}

impl Rung {
    /// How many times faster than the input function number `at` grew. A format that indents has more input than items.
    fn steepness(&self, below: &Rung, at: usize) -> f64 {
        let input = (self.bytes as f64 / below.bytes.max(1) as f64).max(STEP as f64);
        self.times[at].1.div_duration_f64(below.times[at].1) / input
    }

    fn keep_least(&mut self, again: Rung) {
        self.times.iter_mut().zip(again.times).for_each(|(least, time)| least.1 = least.1.min(time.1));
    }
}

fn steep_function(rungs: &[Rung]) -> Option<usize> {
    let [.., low, middle, high] = rungs else { return None };
    (0..high.times.len()).find(|&at| {
        high.times[at].1 >= MEASURABLE
            && middle.steepness(low, at) >= STEEP[0]
            && high.steepness(middle, at) >= STEEP[1]
    })
}

/// With its outermost texts and collections `size` times as long.
fn stretched(typed: Typed<'_>, size: usize) -> Value {
    match typed.value {
        Value::Text(text) => Value::Text(text.repeat(size)),
        Value::Bytes(bytes) => Value::Bytes(bytes.repeat(size)),
        Value::Parts(items) if typed.ty.form.is_seq() => Value::items(vec![items[0].1.clone(); size]),
        Value::Parts(entry) if typed.ty.form.is_map() => {
            Value::entries((0..size).map(|key| (Value::Text(format!("k{key:06}")), entry[1].1.clone())))
        }
        Value::Parts(parts) => Value::Parts(
            parts
                .iter()
                .zip(typed.children())
                .map(|(part, child)| (part.0, stretched(child, size)))
                .collect(),
        ),
        other => other.clone(),
    }
}

impl Growth {
    pub fn all(trials: &Trials) -> impl Iterator<Item = Self> {
        let shapes = SHAPES.iter().filter(|(name, _)| *name != IGNORED || trials.habits.skips_fields);
        shapes.map(|(name, _)| Self::Wider((*name).to_owned())).chain(Nest::ALL.map(Self::Deeper))
    }

    pub fn name(&self) -> String {
        match self {
            Self::Wider(name) => name.clone(),
            Self::Deeper(nest) => format!("nested-{}", nest.feature()),
        }
    }

    /// The value at size one, if it grows wider.
    pub fn unit(&self) -> Option<Sample> {
        SHAPES.iter().find(|(name, _)| *name == self.name()).map(|(_, unit)| unit().framed())
    }

    fn is_checked(&self) -> bool {
        SHAPES[..CHECKED_SHAPES].iter().any(|(name, _)| *name == self.name())
    }

    pub fn attack(&self, trials: &Trials) -> Option<Outgrown> {
        match self {
            Self::Wider(_) => self.unit().and_then(|_| with_room(0, || self.climb(trials, WIDEST))),
            Self::Deeper(_) => self.climb(trials, DEEPEST),
        }
    }

    fn climb(&self, trials: &Trials, largest: usize) -> Option<Outgrown> {
        let mut rungs = Vec::new();
        for size in (0..).map(|step| STEP.pow(step)).take_while(|&size| size <= largest) {
            match self.measure(trials, size) {
                Ok(rung) => rungs.push(rung),
                // What fails at the first size does not fail for growing, and a sample shows it.
                Err((entry, failure)) => {
                    let is_news =
                        self.is_checked() && (LONGEST_SAMPLED + 1..=LONGEST_CHECKED).contains(&size);
                    return (is_news || size > 1 && failure.harm().is_crash()).then_some(Outgrown {
                        size,
                        entry,
                        failure,
                    });
                }
            }
            if let Some(at) = self.confirmed(trials, &mut rungs, size) {
                let message =
                    format!("{} times the input takes over {} times as long", STEP * STEP, 3 * STEP * STEP);
                let finding = Finding::new(Oracle::Budget, FindingKind::Superlinear, message);
                let mut failure = Failure::new(Harm::Slow, finding);
                let entry = rungs[0].times[at].0;
                failure.finding = failure.finding.filed(|filing| filing.symptom = entry.name().to_owned());
                return Some(Outgrown { size, entry, failure });
            }
            if let [.., below, last] = &rungs[..] {
                let is_suspect = (0..last.times.len()).any(|at| last.steepness(below, at) >= SUSPECT);
                let has_reason = is_suspect || self.is_checked() && size < LONGEST_CHECKED;
                if last.times.iter().any(|(_, time)| *time > if has_reason { MOST } else { ENOUGH }) {
                    break;
                }
            }
        }
        None
    }

    /// Noise only adds time, so what looks steep is measured again, and the least time counts.
    fn confirmed(&self, trials: &Trials, rungs: &mut [Rung], size: usize) -> Option<usize> {
        for _ in 0..2 {
            let at = steep_function(rungs)?;
            let last = rungs.iter_mut().rev().zip([size, size / STEP, size / STEP / STEP]);
            for (rung, size) in last.filter(|(rung, _)| rung.times[at].1 < MOST) {
                rung.keep_least(self.measure(trials, size).ok()?);
            }
        }
        steep_function(rungs)
    }

    fn measure(&self, trials: &Trials, size: usize) -> Result<Rung, (Entry, Failure)> {
        let (format, mut watch) = (&trials.format, Stopwatch { key: (self, size), times: Vec::new() });
        let Some(unit) = self.unit() else {
            let Self::Deeper(nest) = *self else { unreachable!("a wider one has a unit") };
            let bytes = watch.time(Entry::Encode, || (format.recursive.write)(nest, size))?;
            watch.time(Entry::Decode, || (format.recursive.read)(nest, &bytes))?;
            return Ok(Rung { bytes: bytes.len(), times: watch.times });
        };
        let typed = Typed { ty: &unit.ty, value: &stretched(unit.typed(), size) };
        let most_values = size * unit.value.count();
        let bytes = watch.time(Entry::Encode, || (format.encode)(typed))?;
        let back =
            watch.time(Entry::Decode, || expecting(typed.ty, most_values, || (format.decode)(&bytes)))?;
        if self.is_checked() {
            Failure::unless_same(typed, back).map_err(|changed| (Entry::Decode, changed))?;
        }
        // A stream may have a buffer of its own, which is too small for this. Routes tell of that.
        let if_crash =
            |failed: (Entry, Failure)| if failed.1.harm().is_crash() { Err(failed) } else { Ok(()) };
        if trials.habits.has_writer {
            watch
                .time(Entry::EncodeTo, || offered((format.encode_to)(typed, &mut Vec::new())))
                .or_else(if_crash)?;
        }
        if trials.habits.has_reader {
            let read = || expecting(typed.ty, most_values, || offered((format.decode_from)(&mut &bytes[..])));
            watch.time(Entry::DecodeFrom, read).map(drop).or_else(if_crash)?;
        }
        Ok(Rung { bytes: bytes.len(), times: watch.times })
    }
}

struct Stopwatch<'g> {
    key: (&'g Growth, usize),
    times: Vec<(Entry, Duration)>,
}

impl Stopwatch<'_> {
    fn time<T>(&mut self, entry: Entry, work: impl FnOnce() -> Attempt<T>) -> Result<T, (Entry, Failure)> {
        let on_error =
            if matches!(entry, Entry::Encode | Entry::EncodeTo) { Harm::Refused } else { Harm::Unreadable };
        let outcome = call((self.key, entry), on_error, || timed(work));
        self.times.push((entry, outcome.as_ref().map_or(Duration::ZERO, |(_, time)| *time)));
        outcome.map(|(outcome, _)| outcome).map_err(|failure| (entry, failure))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steep(millis: [u64; 3], bytes: [usize; 3]) -> bool {
        let rung = |at: usize| Rung {
            bytes: bytes[at],
            times: vec![(Entry::Decode, Duration::from_millis(millis[at]))],
        };
        steep_function(&[0, 1, 2].map(rung)).is_some()
    }

    #[test]
    fn only_two_steep_steps_in_a_row_are_growth() {
        let even = [1000, 4000, 16_000];
        assert!(steep([2, 20, 280], even));
        assert!(!steep([10, 40, 160], even), "linear");
        assert!(!steep([10, 40, 800], even) && !steep([2, 40, 160], even), "a cache filled");
        assert!(!steep([2, 20, 280], [1000, 16_000, 256_000]), "it is the input that grew");
        assert!(!steep([10, 40, 160], [9; 3]), "the format compresses");
    }
}

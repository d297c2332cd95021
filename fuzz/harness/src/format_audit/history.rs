//! What came before a call must not change its result.
//!
//! A format's functions take no `self`, so whatever it keeps is in a thread-local or a static. Each history runs on a
//! new thread, and so starts afresh as far as it can.

use std::cell::RefCell;
use std::fmt;
use std::sync::mpsc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::failure::{Failure, call, offered};
use super::hostile::Damaged;
use super::hostile::nesting::READING_STACK_BYTES;
use super::model::{Form, HOLDERS, LEAVES, Sample, Typed, Value, expecting};
use super::trial::Trials;
use super::{Feature, Harm, reduce};
use crate::pipeline::least_failing;
use crate::streams::{Breakage, Flaky};
use crate::{Source, meter, supervisor};

/// Past the limits on depth that formats have, in case each call leaves one level behind.
const MANY_FAILURES: u32 = 300;
/// Past a counter or an index of 16 bits.
const MANY_CALLS: u32 = (1 << 16) + 8;

/// A format that is too slow for them gets fewer.
const COUNTING_TIME: Duration = Duration::from_secs(3);
/// How much of an encoding is damaged, a byte at a time.
const LAST_BYTES: usize = 24;

/// `earlier` happens so many times before `sample` is written, and once more before it is read.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub(super) struct History {
    pub earlier: Earlier,
    pub times: u32,
    pub sample: Sample,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Earlier {
    /// It holds a value whose `Serialize` gives an error.
    Refusal(Sample),
    /// Its encoding is read with this byte at this place, or else cut there.
    BadInput(Sample, usize, Option<u8>),
    /// It goes to a stream that fails after so many bytes.
    BrokenWriter(Sample, usize),
    BrokenReader(Sample, usize),
    RoundTrip(Sample),
    /// Round trips of ever new text, each of which is checked.
    Counting,
    /// A round trip, and then the end of the thread.
    Exit,
}

impl Earlier {
    pub fn sample(&self) -> Option<&Sample> {
        match self {
            Self::Refusal(sample) | Self::RoundTrip(sample) | Self::BadInput(sample, ..) => Some(sample),
            Self::BrokenWriter(sample, _) | Self::BrokenReader(sample, _) => Some(sample),
            Self::Counting | Self::Exit => None,
        }
    }

    /// What a loss is filed under, and what else it needs.
    pub fn needs(&self) -> (Feature, Option<&'static str>) {
        match self {
            Self::Refusal(_) => (Feature::AfterFailure, Some("refusal")),
            Self::BadInput(..) => (Feature::AfterFailure, Some("bad-input")),
            Self::BrokenWriter(..) => (Feature::AfterFailure, Some("broken-writer")),
            Self::BrokenReader(..) => (Feature::AfterFailure, Some("broken-reader")),
            Self::RoundTrip(_) | Self::Counting => (Feature::ManyCalls, None),
            Self::Exit => (Feature::ThreadExit, None),
        }
    }

    /// The input that it gives a reader, if it does.
    pub fn input(&self, trials: &Trials) -> Option<Damaged> {
        let (sample, at, byte) = match *self {
            Self::BadInput(ref sample, at, byte) => (sample, at, byte),
            Self::BrokenReader(ref sample, at) => (sample, at, None),
            _ => return None,
        };
        let mut bytes = trials.encoding(sample)?;
        let at = at.checked_rem(bytes.len())?;
        match byte {
            Some(byte) => bytes[at] = byte,
            None => bytes.truncate(at),
        }
        Some(Damaged::new(
            if byte.is_some() { Feature::Altered } else { Feature::Truncated },
            sample,
            bytes,
            false,
        ))
    }

    /// Only a crash, or a refusal that goes unreported, is a failure here.
    fn happen(&self, trials: &Trials, input: Option<&Damaged>) -> Result<(), Failure> {
        let outcome = match (self, input) {
            (Self::Refusal(sample), _) => trials.encode(sample).and_then(|_| Err(Failure::accepted(None))),
            (Self::BadInput(..), Some(input)) => trials.decode((), &input.ty, &input.bytes).map(drop),
            (Self::BrokenReader(..), Some(input)) if trials.habits.has_reader => {
                let mut stream =
                    Flaky::new(&input.bytes[..]).breaking_after(input.bytes.len(), Breakage::Fails);
                trials.decode_from((), &input.ty, &mut stream).map(drop)
            }
            (Self::BrokenWriter(sample, at), _) if trials.habits.has_writer => {
                let mut stream = Flaky::new(Vec::new()).breaking_after(*at, Breakage::Fails);
                call((), Harm::Refused, || offered((trials.format.encode_to)(sample.typed(), &mut stream)))
            }
            (Self::RoundTrip(sample), _) => trials.round_trip(sample).map(drop),
            _ => Ok(()),
        };
        outcome.or_else(|failure| {
            if failure.harm().is_crash() || failure.harm() == Harm::Accepted { Err(failure) } else { Ok(()) }
        })
    }
}

/// Runs `work` where nothing has been done before, as far as thread-locals go.
pub(super) fn on_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    meter::paused(|| supervisor::on_stack(READING_STACK_BYTES, work)).expect("a thread can be started")
}

/// The value of round trip number `number` of [`Earlier::Counting`].
pub(super) fn counted(number: u32) -> Sample {
    Sample::text(format!("k{number}")).framed()
}

impl History {
    pub fn generate(source: &mut Source<'_>, other: Sample) -> Self {
        let earlier = match source.below(4) {
            0 => Earlier::Refusal(refusing(other, source.pick(&HOLDERS))),
            1 => Earlier::BadInput(other, source.byte().into(), source.one_in(2).then(|| source.byte())),
            2 => Earlier::RoundTrip(other),
            _ => Earlier::BrokenWriter(other, source.below(16)),
        };
        Self { earlier, times: 1, sample: Sample::generate(source) }
    }

    /// A stored one may stand for no real Rust, or take for ever.
    pub fn is_real(&self) -> bool {
        self.times <= if matches!(self.earlier, Earlier::Counting) { MANY_CALLS } else { MANY_FAILURES }
            && self.sample.fits()
            && self.earlier.sample().is_none_or(Sample::fits)
    }

    /// `input` is that of `earlier`. It is one call to the supervisor, since the same calls may be harmless alone.
    pub fn attack(&self, trials: &Trials, input: Option<&Damaged>) -> Option<Failure> {
        trials.encoding(&self.sample)?;
        let live = || {
            supervisor::announce(self)?;
            supervisor::as_one_call(|| match self.earlier {
                Earlier::Exit => at_exit(*trials, self.sample.clone()),
                _ => on_new_thread(|| self.live(trials, input).err()),
            })
        };
        let outcome = if self.times > 1 { supervisor::with_room(0, live) } else { live() };
        let failure = outcome.unwrap_or_else(|death| Some(Failure::of_crash(death)))?;
        // What was left behind may make the next call say anything.
        Some(if failure.harm().is_crash() { failure } else { failure.without_symptom() })
    }

    fn live(&self, trials: &Trials, input: Option<&Damaged>) -> Result<(), Failure> {
        if let Earlier::Counting = self.earlier {
            let started = supervisor::thread_time();
            let mut numbers =
                (0..self.times).take_while(|_| supervisor::thread_time() - started < COUNTING_TIME);
            return numbers.try_for_each(|number| trials.round_trip(&counted(number)).map(drop));
        }
        (0..self.times).try_for_each(|_| self.earlier.happen(trials, input))?;
        let bytes = trials.encode(&self.sample)?;
        self.earlier.happen(trials, input)?;
        trials.read_back((), &self.sample, &bytes)
    }

    /// Offers the fewest repeats that still fail, and then plainer samples.
    pub fn simplify(&self, still_fails: &mut dyn FnMut(Self) -> bool) {
        // Its test stops at the first that fails.
        if matches!(self.earlier, Earlier::Counting) {
            return;
        }
        let times = least_failing(self.times as usize, |times| {
            still_fails(Self { times: times as u32, ..self.clone() })
        });
        let best = Self { times: times as u32, ..self.clone() };
        if best.times == 1 {
            reduce::simplify(best.sample.clone(), &mut |sample| {
                still_fails(Self { sample: sample.clone(), ..best.clone() })
            });
        }
    }
}

/// When the call is made.
impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let earlier = match self.earlier {
            Earlier::Refusal(_) => "a value whose `Serialize` fails",
            Earlier::BadInput(..) => "bad input",
            Earlier::BrokenWriter(..) => "a writer that fails",
            Earlier::BrokenReader(..) => "a reader that fails",
            Earlier::RoundTrip(_) => "another round trip",
            Earlier::Counting => return write!(f, "among {} like it", self.times),
            Earlier::Exit => return f.write_str("as its thread ends"),
        };
        write!(f, "after {earlier}")?;
        if self.times > 1 { write!(f, ", {} times", self.times) } else { Ok(()) }
    }
}

struct OnDrop(Option<Box<dyn FnOnce()>>);

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|last_work| last_work());
    }
}

/// Thread-locals are destroyed in the reverse order of their first use, so the format's are gone when ours is dropped.
fn at_exit(trials: Trials, sample: Sample) -> Option<Failure> {
    thread_local!(static LAST: RefCell<OnDrop> = const { RefCell::new(OnDrop(None)) });
    let (sender, outcome) = mpsc::channel();
    on_new_thread(move || {
        // The model's own thread-local has to outlive ours.
        expecting(&sample.ty, 0, || ());
        LAST.with_borrow_mut(|last| {
            if trials.round_trip(&sample).is_ok() {
                last.0 = Some(Box::new(move || drop(sender.send(trials.round_trip(&sample).err()))));
            }
        });
    });
    outcome.try_recv().ok()?
}

/// Something is written, and then the value that refuses.
fn refusing(first: Sample, place: fn(Sample) -> Sample) -> Sample {
    Sample::record(vec![first, place(Sample::leaf(Form::Refusing, Value::EMPTY))])
}

/// With a bool wherever it has a value that refuses.
pub(super) fn willing(sample: &Sample) -> Sample {
    fn value(typed: Typed<'_>) -> Value {
        match typed.value {
            _ if typed.ty.form == Form::Refusing => Value::Uint(0),
            Value::Parts(parts) => Value::Parts(
                parts.iter().zip(typed.children()).map(|(part, child)| (part.0, value(child))).collect(),
            ),
            leaf => leaf.clone(),
        }
    }
    Sample {
        ty: sample.ty.with_forms(|form| if form == Form::Refusing { Form::Bool } else { form }),
        value: value(sample.typed()),
    }
}

/// Each path through a format may have a thread-local of its own, so every sort of sample is tried at a thread's end.
pub(super) fn exits(trials: &Trials, samples: impl Iterator<Item = Sample>) -> Vec<History> {
    let lists = LEAVES.iter().flat_map(|&form| [3, 40].map(|len| reduce::simplest(form).listed(len)));
    lists
        .chain(samples)
        .map(|sample| History { earlier: Earlier::Exit, times: 1, sample: trials.presentable(&sample) })
        .collect()
}

/// The others of an audit, plainest first.
pub(super) fn all(trials: &Trials) -> Vec<History> {
    let number = Sample::leaf(Form::U32, Value::Uint(300));
    let leaves =
        [Sample::text("hello"), number.clone(), reduce::simplest(Form::F64), reduce::simplest(Form::Bytes)];
    let held = HOLDERS
        .iter()
        .map(|place| place(leaves[0].clone()))
        .chain(leaves.iter().map(|leaf| leaf.clone().listed(3)));
    let samples = Vec::from_iter(
        held.map(|sample| sample.framed())
            .filter_map(|sample| Some((trials.encoding(&sample)?.len(), sample))),
    );
    let (plain, empty) = (counted(0), leaves[0].clone().listed(0).framed());
    let mut all = Vec::new();
    let mut add = |earlier: Earlier, times, samples: &[&Sample]| {
        all.extend(samples.iter().map(|&sample| History {
            earlier: earlier.clone(),
            times,
            sample: sample.clone(),
        }));
    };
    for place in HOLDERS {
        add(Earlier::Refusal(refusing(leaves[0].clone(), place)), 1, &[&plain, &empty]);
        add(Earlier::Refusal(refusing(number.clone(), place)), MANY_FAILURES, &[&plain]);
    }
    for (len, sample) in &samples {
        add(Earlier::RoundTrip(sample.clone()), 1, &[&plain, &empty]);
        add(Earlier::RoundTrip(sample.clone()), MANY_FAILURES, &[sample]);
        for at in len.saturating_sub(LAST_BYTES)..*len {
            add(Earlier::BadInput(sample.clone(), at, None), 1, &[sample, &empty]);
        }
        add(Earlier::BadInput(sample.clone(), len * 3 / 4, None), MANY_FAILURES, &[sample]);
        for at in [0, len / 2, len.saturating_sub(1)] {
            trials.habits.has_writer.then(|| add(Earlier::BrokenWriter(sample.clone(), at), 1, &[sample]));
            trials.habits.has_reader.then(|| add(Earlier::BrokenReader(sample.clone(), at), 1, &[sample]));
        }
    }
    add(Earlier::RoundTrip(Sample::text("a".repeat(100_000)).framed()), 1, &[&plain, &empty]);
    add(Earlier::Counting, MANY_CALLS, &[&plain]);
    // These are the likeliest to kill, and a few deaths end the round.

    for (len, sample) in &samples {
        for at in len.saturating_sub(LAST_BYTES)..*len {
            add(Earlier::BadInput(sample.clone(), at, Some(0xff)), 1, &[sample, &empty]);
        }
    }
    all
}

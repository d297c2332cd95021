//! The one driver: it proves a contender on a data set, and only then lets it be timed.

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

use truecopy::{Graph, compare};

use crate::Error;
use crate::error::Fallible;
use crate::models::Model;

/// What is timed. Whatever an operation allocates is also dropped inside the timing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// A value to bytes.
    Encode,
    /// Bytes to a validated value that the caller owns.
    Decode,
    /// A deep copy.
    Copy,
    /// A payload into its carrier.
    Wrap,
    /// A carrier to a payload that the caller owns.
    Unwrap,
    /// Bytes to a validated view that borrows them.
    Access,
    /// One encode and one decode on each thread.
    RoundTrip,
}

impl Operation {
    /// Every operation, in the order that reports show them.
    pub const ALL: &[Operation] =
        &[Self::Encode, Self::Decode, Self::Copy, Self::Wrap, Self::Unwrap, Self::Access, Self::RoundTrip];

    /// The name in reports and filters.
    pub fn name(self) -> &'static str {
        match self {
            Self::Encode => "encode",
            Self::Decode => "decode",
            Self::Copy => "copy",
            Self::Wrap => "wrap",
            Self::Unwrap => "unwrap",
            Self::Access => "access",
            Self::RoundTrip => "roundtrip",
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One library's way with values of type `M`. It keeps its output, and whatever else it may reuse.
pub(crate) trait Serializer<M> {
    /// Replaces the kept bytes, and gives their length.
    fn encode(&mut self, value: &M) -> Fallible<usize>;

    /// Reads the kept bytes.
    fn decode(&mut self) -> Fallible<M>;

    fn copy(&mut self, _value: &M) -> Fallible<M> {
        Err("this contender does not copy".into())
    }

    /// Validates the kept bytes for reading in place.
    fn access(&mut self) -> Fallible<()> {
        Err("this contender does not read in place".into())
    }
}

/// The timed calls reuse buffers, so it is a second call's output that must be right.
pub(crate) const PROVING_ENCODES: usize = 2;

type Run = Box<dyn FnMut(Operation, u64) -> Fallible<Duration>>;

/// A contender's work on one data set, with what trying it once showed.
pub(crate) struct Proof {
    pub bytes: Option<usize>,
    pub loss: Option<String>,
    pub run: Run,
}

impl Proof {
    /// Encodes and decodes `value`, which stands for `original`.
    pub fn round_trip<M: Model>(
        original: &Graph,
        value: M,
        serializer: impl Serializer<M> + 'static,
    ) -> Fallible<Self> {
        Self::judged(value, serializer, |_, back| loss(original, back))
    }

    /// Encodes and decodes a typed value. Its own `==` judges, so that no serializer has a say.
    pub fn typed<T: Clone + PartialEq + 'static>(
        value: &T,
        serializer: impl Serializer<T> + 'static,
    ) -> Fallible<Self> {
        let loss = |value: &T, back: T| Ok((*value != back).then(|| "the value is not equal".to_owned()));
        Self::judged(value.clone(), serializer, loss)
    }

    fn judged<M: 'static>(
        value: M,
        mut serializer: impl Serializer<M> + 'static,
        loss: impl FnOnce(&M, M) -> Fallible<Option<String>>,
    ) -> Fallible<Self> {
        let mut bytes = None;
        for _ in 0..PROVING_ENCODES {
            bytes = Some(serializer.encode(&value)?);
        }
        let loss = loss(&value, serializer.decode()?)?;
        let run = Box::new(move |operation, times| match operation {
            Operation::Encode | Operation::Wrap => repeat(times, || serializer.encode(black_box(&value))),
            Operation::Copy => repeat(times, || serializer.copy(black_box(&value))),
            Operation::Access => repeat(times, || black_box(&mut serializer).access()),
            _ => repeat(times, || black_box(&mut serializer).decode()),
        });
        Ok(Self { bytes, loss, run })
    }

    /// As [`Proof::round_trip`], for a serializer that also copies.
    pub fn round_trip_and_copy<M: Model>(
        original: &Graph,
        value: M,
        mut serializer: impl Serializer<M> + 'static,
    ) -> Fallible<Self> {
        let lost_in_copy = loss(original, serializer.copy(&value)?)?;
        let proof = Self::round_trip(original, value, serializer)?;
        Ok(Self { loss: proof.loss.or(lost_in_copy), ..proof })
    }

    /// For a contender that only copies.
    pub fn copy<M: Model>(original: &Graph, copy: impl Fn(&M) -> M + 'static) -> Fallible<Self> {
        let value = M::from_graph(original)?;
        let loss = loss(original, copy(&value))?;
        let run = Box::new(move |_, times| repeat(times, || Ok(copy(black_box(&value)))));
        Ok(Self { bytes: None, loss, run })
    }
}

fn loss(original: &Graph, back: impl Model) -> Fallible<Option<String>> {
    Ok(compare(original, &back.into_graph()?).map(|difference| difference.to_string()))
}

/// The only timing loop.
pub(crate) fn repeat<T>(times: u64, mut work: impl FnMut() -> Fallible<T>) -> Fallible<Duration> {
    let start = Instant::now();
    for _ in 0..times {
        black_box(&work()?);
    }
    Ok(start.elapsed())
}

/// What came of offering a data set to a contender.
pub enum Outcome {
    /// The round trip ran, and can be timed.
    Ready(Trial),
    /// The contender cannot hold the data, for this reason.
    Refused(String),
}

/// A contender whose round trip on one data set has been checked.
pub struct Trial {
    pub(crate) contender: &'static str,
    pub(crate) dataset: String,
    pub(crate) proof: Proof,
}

impl Trial {
    /// The encoded size, unless the contender only copies.
    pub fn bytes(&self) -> Option<usize> {
        self.proof.bytes
    }

    /// The first thing that came back changed, or `None` if the round trip was exact.
    pub fn loss(&self) -> Option<&str> {
        self.proof.loss.as_deref()
    }

    /// The time that `times` runs of one of the contender's operations take.
    pub fn time(&mut self, operation: Operation, times: u64) -> Result<Duration, Error> {
        (self.proof.run)(operation, times).map_err(|cause| Error::Contender {
            contender: self.contender,
            dataset: self.dataset.clone(),
            cause,
        })
    }

    /// The allocations of one warm run, or `None` if they happen on other threads or nothing counts them.
    #[cfg(feature = "comparison")]
    pub fn usage(&mut self, operation: Operation) -> Result<Option<truecopy_harness::meter::Usage>, Error> {
        if operation == Operation::RoundTrip {
            return Ok(None);
        }
        self.time(operation, 1)?;
        let counted = truecopy_harness::meter::measure(|| self.time(operation, 1));
        counted.map(|(run, usage)| run.map(|_| usage)).transpose()
    }
}

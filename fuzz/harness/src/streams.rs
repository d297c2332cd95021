//! Readers and writers that split their data, fail on cue, and let other threads in between calls.

use std::io::{self, ErrorKind, Read, Write};

use serde::{Deserialize, Serialize};

use crate::schedule;

/// The most bytes that each call moves, in turn. Zero is an interrupted call, which must be retried.
/// After a few rounds, and if there are none, calls move all they can.
#[derive(Debug, Clone, Default, Hash, Serialize, Deserialize)]
pub struct Splits(pub Vec<u8>);

/// Keeps a long record from taking thousands of one-byte calls.
const SPLIT_CALLS: usize = 24;

/// How a stream stops working.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Breakage {
    /// Each call gives an error.
    Fails,
    /// A call unwinds, as from [`inject`](crate::panics::inject).
    Panics,
    /// A reader reaches its end, or a writer takes no more.
    Ends,
}

/// A reader or a writer that may move fewer bytes than it is offered, or break. Each call is a scheduling point.
pub struct Flaky<'a, T> {
    /// What is left to read, or what has been written.
    pub inner: T,
    splits: &'a [u8],
    split_calls: usize,
    calls: usize,
    moved: usize,
    recovers: bool,
    breaks: Option<(usize, Breakage)>,
    has_failed: bool,
}

impl<'a, T> Flaky<'a, T> {
    /// One that moves all it can, and never breaks.
    pub fn new(inner: T) -> Self {
        Self {
            inner,
            splits: &[],
            split_calls: SPLIT_CALLS,
            recovers: false,
            calls: 0,
            moved: 0,
            breaks: None,
            has_failed: false,
        }
    }

    /// Moves its bytes in these pieces.
    pub fn split(self, splits: &'a Splits) -> Self {
        Self { splits: &splits.0, ..self }
    }

    /// Goes on in those pieces to the end.
    pub(crate) fn splitting_throughout(self) -> Self {
        Self { split_calls: usize::MAX, ..self }
    }

    /// Works again after one call has met [`Breakage::Fails`].
    pub(crate) fn recovering(self) -> Self {
        Self { recovers: true, ..self }
    }

    /// Breaks once `bytes` have gone through.
    pub fn breaking_after(self, bytes: usize, breakage: Breakage) -> Self {
        Self { breaks: Some((bytes, breakage)), ..self }
    }

    /// Whether a call met [`Breakage::Fails`].
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    fn admit(&mut self, offered: usize) -> io::Result<usize> {
        schedule::pause();
        let split = self.calls.checked_rem(self.splits.len()).filter(|_| self.calls < self.split_calls);
        self.calls += 1;
        let admitted = match split.map(|turn| self.splits[turn]) {
            Some(0) => return Err(ErrorKind::Interrupted.into()),
            Some(most) => offered.min(most.into()),
            None => offered,
        };
        match self.breaks {
            Some((bytes, Breakage::Fails)) if bytes == self.moved => {
                self.has_failed = true;
                self.breaks.take_if(|_| self.recovers);
                Err(io::Error::other("the stream broke"))
            }
            Some((bytes, Breakage::Panics)) if bytes == self.moved => crate::panics::inject(),
            Some((bytes, _)) => Ok(admitted.min(bytes - self.moved)),
            None => Ok(admitted),
        }
    }
}

impl<T: Read> Read for Flaky<'_, T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let admitted = self.admit(buffer.len())?;
        self.inner.read(&mut buffer[..admitted]).inspect(|moved| self.moved += moved)
    }
}

impl<T: Write> Write for Flaky<'_, T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let admitted = self.admit(bytes.len())?;
        self.inner.write(&bytes[..admitted]).inspect(|moved| self.moved += moved)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

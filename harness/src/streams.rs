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
    Fails,
    Panics,
    /// A reader reaches its end, or a writer takes no more.
    Ends,
}

/// What a reader and a writer have in common: how much the next call may move.
#[derive(Default)]
pub struct Valve<'a> {
    splits: &'a [u8],
    calls: usize,
    moved: usize,
    breaks: Option<(usize, Breakage)>,
    has_failed: bool,
}

impl<'a> Valve<'a> {
    pub fn split(splits: &'a Splits) -> Self {
        Self { splits: &splits.0, ..Self::default() }
    }

    /// Breaks once `bytes` have gone through.
    pub fn breaking_after(self, bytes: usize, breakage: Breakage) -> Self {
        Self { breaks: Some((bytes, breakage)), ..self }
    }

    fn admit(&mut self, offered: usize) -> io::Result<usize> {
        schedule::pause();
        let split = self.calls.checked_rem(self.splits.len()).filter(|_| self.calls < SPLIT_CALLS);
        self.calls += 1;
        let mut admitted = match split.map(|turn| self.splits[turn]) {
            Some(0) => return Err(ErrorKind::Interrupted.into()),
            Some(most) => offered.min(most.into()),
            None => offered,
        };
        match self.breaks {
            Some((bytes, Breakage::Fails)) if bytes == self.moved => {
                self.has_failed = true;
                return Err(io::Error::other("the stream broke"));
            }
            Some((bytes, Breakage::Panics)) if bytes == self.moved => crate::panics::inject(),
            Some((bytes, _)) => admitted = admitted.min(bytes - self.moved),
            None => {}
        }
        self.moved += admitted;
        Ok(admitted)
    }
}

pub struct Reader<'a> {
    pub unread: &'a [u8],
    valve: Valve<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], valve: Valve<'a>) -> Self {
        Self { unread: bytes, valve }
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let admitted = self.valve.admit(buffer.len().min(self.unread.len()))?;
        self.unread.read(&mut buffer[..admitted])
    }
}

pub struct Writer<'a> {
    pub written: Vec<u8>,
    valve: Valve<'a>,
}

impl<'a> Writer<'a> {
    pub fn new(valve: Valve<'a>) -> Self {
        Self { written: Vec::new(), valve }
    }

    /// Whether a call met [`Breakage::Fails`].
    pub fn has_broken(&self) -> bool {
        self.valve.has_failed
    }
}

impl Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let admitted = self.valve.admit(bytes.len())?;
        self.written.write(&bytes[..admitted])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

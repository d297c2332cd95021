//! A record on a channel: a 4-byte big-endian length, then a message from the subject.

use truecopy::{Graph, Kind, Value, View};
use truecopy_harness::Outcome;

use crate::tested::{Tested, Wire};

pub(super) const PREFIX_BYTES: usize = 4;

/// Far above any real record, so that a stream which has lost its place is noticed at once.
const MAX_PAYLOAD_BYTES: usize = 1024;

/// The upper half of every value as it travels.
const HEADER: i64 = 0xABCD_EAFC << 32;
const VALUE_BITS: i64 = i32::MAX as i64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Record {
    /// Which of a topology's three sources it came from.
    pub source: u8,
    pub value: i64,
}

impl Record {
    pub fn write(self, subject: &mut dyn Tested, frame: &mut Vec<u8>) -> Outcome<()> {
        let mut graph = Graph::new();
        let tuple = graph.tuple([i64::from(self.source), HEADER | self.value])?;
        frame.clear();
        frame.extend([0; PREFIX_BYTES]);
        subject.write_on(graph.view(tuple)?, Wire::default(), frame)?;
        let length = u32::try_from(frame.len() - PREFIX_BYTES)?;
        frame[..PREFIX_BYTES].copy_from_slice(&length.to_be_bytes());
        Ok(())
    }

    /// `frame` is as long as [`frame_len`] said.
    pub fn read(subject: &mut dyn Tested, frame: &[u8]) -> Outcome<Self> {
        let mut payload = &frame[PREFIX_BYTES..];
        if payload.is_empty() {
            return Err(format!("its length prefix is {frame:02x?}").into());
        }
        let graph = subject.read_on(Wire::default(), &mut payload)?;
        let root = graph.root();
        match (root.kind(), root.len(), root.get(0).map(View::value), root.get(1).map(View::value)) {
            _ if !payload.is_empty() => Err("it is shorter than its length prefix says".into()),
            (Kind::Tuple, 2, Some(Value::I64(source @ 0..3)), Some(Value::I64(value))) => {
                if value & !VALUE_BITS != HEADER {
                    return Err(format!("{value:#018x} lacks the header").into());
                }
                Ok(Self { source: source as u8, value: value & VALUE_BITS })
            }
            _ => Err(format!("it reads as {root:.80}").into()),
        }
    }
}

/// The size of the first frame, if `bytes` hold all of it. A frame with an absurd length ends at its prefix.
pub(crate) fn frame_len(bytes: &[u8]) -> Option<usize> {
    let (prefix, rest) = bytes.split_first_chunk()?;
    let length = u32::from_be_bytes(*prefix) as usize;
    let length = if length > MAX_PAYLOAD_BYTES { 0 } else { length };
    (length <= rest.len()).then_some(PREFIX_BYTES + length)
}

/// What is left of `bytes` after their whole frames.
pub(crate) fn partial_frame(mut bytes: &[u8]) -> &[u8] {
    while let Some(length) = frame_len(bytes) {
        bytes = &bytes[length..];
    }
    bytes
}

//! A snapshot, and how it is stored: magic, version, one native record, and a checksum of all that.

use std::fmt;
use std::io::{Read, Write};

use crate::native::frame;
use crate::seams::{Seams, Standard};
use crate::{Codec, Error, ErrorKind, Graph, Result};

const HEADER: [u8; 3] = [0xfc, b'S', 1];
const CHECKSUM_LEN: usize = 4;

/// A [`State`](crate::State) as it was at one moment, ready to be written on any thread.
///
/// It owns its copy of the data and its own duplicate of the codec, so it shares nothing with the
/// state or with other snapshots.
pub struct Snapshot<S = Standard> {
    pub(super) graph: Graph,
    pub(super) codec: Codec<S>,
}

impl<S: Seams> Snapshot<S> {
    /// Writes the snapshot and flushes `out`. After a failure it can be written again elsewhere.
    pub fn write_to(&mut self, mut out: impl Write) -> Result<()> {
        let mut stored = HEADER.to_vec();
        self.codec.encode_into(&self.graph, &mut stored)?;
        out.write_all(&stored)?;
        out.write_all(&crc32fast::hash(&stored).to_le_bytes())?;
        Ok(out.flush()?)
    }
}

/// Reads `input` to its end. Nothing is decoded, and no handler runs, unless the checksum matches.
pub(super) fn read<S: Seams>(codec: &mut Codec<S>, mut input: impl Read) -> Result<Graph> {
    let mut stored = Vec::new();
    frame::read_up_to(&mut input, HEADER.len(), &mut stored)?;
    match stored[..] {
        _ if stored == HEADER => {}
        _ if HEADER.starts_with(&stored) => return Err(ErrorKind::Truncated.at(stored.len())),
        [0xfc, b'S', version] => return Err(ErrorKind::UnknownVersion(version.into()).at(2)),
        _ => return Err(ErrorKind::NotASnapshot.at(0)),
    }
    let in_snapshot = |error: Error| {
        let offset = HEADER.len() + error.offset().unwrap_or(0);
        error.moved_to(offset)
    };
    if !frame::read_record(&mut input, &codec.limits(), &mut stored).map_err(in_snapshot)? {
        return Err(ErrorKind::Truncated.at(HEADER.len()));
    }
    let (end, mut trailer) = (HEADER.len() + stored.len(), Vec::new());
    if frame::read_up_to(&mut input, CHECKSUM_LEN + 1, &mut trailer).map_err(|error| error.moved_to(end))? {
        return Err(ErrorKind::TrailingBytes.at(end + CHECKSUM_LEN));
    }
    if trailer.len() < CHECKSUM_LEN {
        return Err(ErrorKind::Truncated.at(end + trailer.len()));
    }
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(&HEADER);
    checksum.update(&stored);
    if trailer != checksum.finalize().to_le_bytes() {
        return Err(ErrorKind::ChecksumMismatch.at(end));
    }
    codec.decode(&stored).map_err(in_snapshot)
}

impl<S> fmt::Debug for Snapshot<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Snapshot({:.200})", self.graph)
    }
}

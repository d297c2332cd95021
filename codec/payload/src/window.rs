//! The part of a file that has been read and not yet passed.

use std::io::{self, BufRead};

use super::Refusal;
use super::error::Fault;

/// The most that is taken from the input at once.
const STEP_BYTES: usize = 1 << 16;
/// More room than this is given back as soon as it is not needed.
const KEPT_BYTES: usize = 16 << 20;
/// Failed attempts may read this many times the file so far, and so many bytes more.
const MOST_REREAD: (u64, u64) = (8, 1 << 20);

pub(crate) struct Window<'a> {
    /// `None` once it has ended, since a terminal would wait for its end a second time.
    input: Option<Box<dyn BufRead + 'a>>,
    held: Vec<u8>,
    passed: usize,
    offset: u64,
    limit: usize,
    reread: u64,
    /// The bytes that have been passed and not yet taken, if they are kept.
    pub kept: Option<Vec<u8>>,
}

impl<'a> Window<'a> {
    pub fn new(input: Box<dyn BufRead + 'a>, limit: usize) -> Self {
        Self { input: Some(input), held: Vec::new(), passed: 0, offset: 0, limit, reread: 0, kept: None }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.held[self.passed..]
    }

    /// Where in the file [`bytes`](Self::bytes) begin.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Reads whatever has arrived, and says whether anything had. It refuses to hold more than the limit.
    pub fn grow(&mut self) -> Result<bool, Fault> {
        if self.bytes().len() > self.limit {
            return Err(self.too_long().into());
        }
        let Some(input) = &mut self.input else { return Ok(false) };
        let arrived = match input.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(true),
            arrived => arrived?,
        };
        let len = arrived.len().min(STEP_BYTES);
        if self.passed >= self.held.len() / 2 {
            self.held.drain(..std::mem::take(&mut self.passed));
        }
        if self.held.capacity() - self.held.len() < len {
            let room = (self.passed + self.limit + STEP_BYTES).saturating_sub(self.held.len());
            self.held.reserve_exact(self.held.len().min(room).max(len));
        }
        self.held.extend_from_slice(&arrived[..len]);
        input.consume(len);
        if len == 0 {
            self.input = None;
        }
        Ok(len > 0)
    }

    /// Holds `len` bytes or more. False if the file ends first.
    pub fn fill(&mut self, len: usize) -> Result<bool, Fault> {
        while self.bytes().len() < len {
            if !self.grow()? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The first offset, in steps of `width` from `from`, whose `width` bytes are `wanted`; or else the end of the file.
    #[inline]
    pub fn find(
        &mut self,
        mut from: usize,
        width: usize,
        mut wanted: impl FnMut(&[u8]) -> bool,
    ) -> Result<usize, Fault> {
        loop {
            let rest = self.bytes().get(from..).unwrap_or_default();
            if let Some(position) = rest.chunks_exact(width).position(&mut wanted) {
                return Ok(from + position * width);
            }
            from += rest.len() / width * width;
            if !self.grow()? {
                return Ok(self.bytes().len());
            }
        }
    }

    /// The offset of the next `byte`, as [`find`](Self::find) gives it, and many times quicker.
    pub fn find_byte(&mut self, mut from: usize, byte: u8) -> Result<usize, Fault> {
        loop {
            let rest = self.bytes().get(from..).unwrap_or_default();
            if let Some(position) = memchr::memchr(byte, rest) {
                return Ok(from + position);
            }
            from += rest.len();
            if !self.grow()? {
                return Ok(self.bytes().len());
            }
        }
    }

    /// All the rest of the file, unless that is more than half the limit.
    pub fn rest(&mut self) -> Result<Option<&[u8]>, Fault> {
        Ok((!self.fill(self.limit / 2)?).then(|| self.bytes()))
    }

    pub fn pass(&mut self, len: usize) {
        if let Some(kept) = &mut self.kept {
            kept.extend_from_slice(&self.held[self.passed..][..len]);
        }
        self.passed += len;
        self.offset += len as u64;
        if self.passed > KEPT_BYTES && self.passed >= self.held.len() / 2 {
            self.held = self.held.split_off(std::mem::take(&mut self.passed));
        }
    }

    /// Whether the `len` bytes that a failed attempt read may be searched again. This keeps the time linear.
    pub fn may_reread(&mut self, len: usize) -> bool {
        self.reread += len as u64;
        self.reread <= (self.offset + len as u64) * MOST_REREAD.0 + MOST_REREAD.1
    }

    pub fn too_long(&self) -> Refusal {
        Refusal::TooLong { start: self.offset, limit: self.limit }
    }
}

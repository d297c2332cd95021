//! A reused output buffer for libraries that are fastest when writing into a slice.

use crate::error::Fallible;

#[derive(Default)]
pub(super) struct Slab {
    room: Vec<u8>,
    len: usize,
}

impl Slab {
    /// Calls `write`, with more room each time that it says `None`, until it gives the length written.
    pub fn fill(&mut self, write: impl Fn(&mut [u8]) -> Fallible<Option<usize>>) -> Fallible<usize> {
        loop {
            if let Some(len) = write(&mut self.room)? {
                self.len = len;
                return Ok(len);
            }
            self.room.resize(2 * self.room.len() + 256, 0);
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.room[..self.len]
    }
}

//! A table from small indexes to numbers that is emptied in constant time.

/// Each entry is stamped with the generation that wrote it, so starting a new generation empties
/// the table. Work on a few nodes of a huge graph then costs only those nodes.
#[derive(Debug, Default)]
pub(crate) struct Memo {
    /// The generation in the high half, the number in the low half.
    entries: Vec<u64>,
    generation: u32,
    keys: usize,
}

impl Memo {
    /// Forgets everything. Until the next call, keys are below `keys`.
    #[inline]
    pub fn reset(&mut self, keys: usize) {
        self.keys = keys;
        self.generation = self.generation.checked_add(1).unwrap_or_else(|| {
            self.entries.clear();
            1
        });
    }

    /// Must come between a reset and the first insertion. It is apart because trees never need the table.
    /// Zeroed memory is mapped lazily, and the slack keeps a growing graph from paying on every call.
    #[inline]
    pub fn allocate(&mut self) {
        if self.entries.len() < self.keys {
            self.entries = vec![0; self.keys + self.keys / 4];
        }
    }

    /// The number stored for `key`.
    #[inline]
    pub fn get(&self, key: u32) -> Option<u32> {
        let entry = *self.entries.get(key as usize)?;
        ((entry >> 32) as u32 == self.generation).then_some(entry as u32)
    }

    /// The number stored for `key`; or else `None`, after storing `number` for it.
    #[inline]
    pub fn get_or_insert(&mut self, key: u32, number: u32) -> Option<u32> {
        let known = self.get(key);
        if known.is_none() {
            self.entries[key as usize] = u64::from(self.generation) << 32 | u64::from(number);
        }
        known
    }
}

#[cfg(test)]
mod tests {
    use super::Memo;

    #[test]
    fn entries_do_not_return_when_the_generation_wraps() {
        let mut memo = Memo::default();
        memo.reset(4);
        memo.allocate();
        assert_eq!(memo.get_or_insert(2, 7), None);
        assert_eq!(memo.get_or_insert(2, 8), Some(7));
        memo.generation = u32::MAX;
        memo.reset(4);
        memo.allocate();
        assert_eq!(memo.get_or_insert(2, 9), None);
    }
}

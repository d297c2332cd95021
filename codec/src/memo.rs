//! A table from small indexes to numbers that is emptied in constant time.

/// Each entry is stamped with the generation that wrote it, so starting a new generation empties
/// the table. Work on a few nodes of a huge graph then costs only those nodes.
#[derive(Debug, Default)]
pub struct Memo {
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
        if self.entries.len() < keys {
            self.entries.clear();
        }
    }

    /// The number stored for `key`; or else `None`, after storing `number` for it.
    #[inline]
    pub fn get_or_insert(&mut self, key: u32, number: u32) -> Option<u32> {
        let stamped = u64::from(self.generation) << 32 | u64::from(number);
        match self.entries.get_mut(key as usize) {
            Some(entry) if (*entry >> 32) as u32 == self.generation => return Some(*entry as u32),
            Some(entry) => *entry = stamped,
            None => self.allocate(key, stamped),
        }
        None
    }

    /// Put off until a key arrives, because trees never need the table. Zeroed memory is mapped
    /// lazily, and the slack keeps a growing graph from paying for a new table on every call.
    #[cold]
    fn allocate(&mut self, key: u32, stamped: u64) {
        self.entries = vec![0; self.keys + self.keys / 4];
        self.entries[key as usize] = stamped;
    }
}

#[cfg(test)]
mod tests {
    use super::Memo;

    #[test]
    fn entries_do_not_return_when_the_generation_wraps() {
        let mut memo = Memo::default();
        memo.reset(4);
        assert_eq!(memo.get_or_insert(2, 7), None);
        assert_eq!(memo.get_or_insert(2, 8), Some(7));
        memo.generation = u32::MAX;
        memo.reset(4);
        assert_eq!(memo.get_or_insert(2, 9), None);
    }
}

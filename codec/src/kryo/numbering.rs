//! Numbering the entries of a table in the order that one record first uses them.

#[derive(Default)]
pub(super) struct Numbering {
    /// For each key, one more than its number; or 0.
    ranks: Vec<u32>,
    keys: Vec<u32>,
}

impl Numbering {
    #[inline]
    pub fn clear(&mut self) {
        self.keys.drain(..).for_each(|key| self.ranks[key as usize] = 0);
    }

    /// The keys so far, by number.
    #[inline]
    pub fn keys(&self) -> &[u32] {
        &self.keys
    }

    /// The number of `key`, and whether this is its first use.
    #[inline]
    pub fn number(&mut self, key: u32) -> (u32, bool) {
        if key as usize >= self.ranks.len() {
            self.ranks.resize(key as usize + 1, 0);
        }
        let rank = &mut self.ranks[key as usize];
        let is_first = *rank == 0;
        if is_first {
            self.keys.push(key);
            *rank = self.keys.len() as u32;
        }
        (*rank - 1, is_first)
    }
}

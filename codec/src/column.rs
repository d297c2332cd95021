//! A growable array whose spare room is initialised.
//!
//! A loop can therefore take a slice of that room, fill it with no capacity checks, write a whole word
//! where only part is wanted, and then say how much to keep. `Vec` allows that only through `unsafe`.

#[derive(Default)]
pub(crate) struct Column<T> {
    room: Vec<T>,
    len: usize,
}

impl<T: Copy + Default> Column<T> {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        &self.room[..self.len]
    }

    /// The contents, and then `len` more places to be written and [kept](Column::keep).
    #[inline(always)]
    pub fn with_spare(&mut self, len: usize) -> &mut [T] {
        let end = self.len + len;
        if end > self.room.len() {
            self.grow(end);
        }
        &mut self.room[..end]
    }

    /// As [`Column::with_spare`], with any further room that there is.
    #[inline(always)]
    pub fn with_all_spare(&mut self, len: usize) -> &mut [T] {
        self.with_spare(len);
        &mut self.room
    }

    /// Only the spare places.
    #[inline(always)]
    pub fn spare(&mut self, len: usize) -> &mut [T] {
        let used = self.len;
        &mut self.with_spare(len)[used..]
    }

    /// As [`Column::spare`], with a length that the compiler can drop bounds checks by.
    #[inline(always)]
    pub fn window<const N: usize>(&mut self) -> &mut [T; N] {
        self.spare(N).try_into().expect("the slice is that long")
    }

    #[inline(always)]
    pub fn keep(&mut self, len: usize) {
        self.len += len;
    }

    /// What lies below `len` must have been written.
    #[inline(always)]
    pub fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.spare(1)[0] = item;
        self.keep(1);
    }

    #[inline(always)]
    pub fn last_mut(&mut self) -> Option<&mut T> {
        self.room.get_mut(self.len.wrapping_sub(1))
    }

    #[inline(always)]
    pub fn drop_last(&mut self) {
        self.len -= 1;
    }

    #[inline]
    pub fn extend(&mut self, items: &[T]) {
        self.spare(items.len()).copy_from_slice(items);
        self.keep(items.len());
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, needed: usize) {
        self.room.resize(needed.max(self.room.len() + self.room.len() / 2), T::default());
    }
}

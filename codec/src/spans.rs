//! The ranges of a graph's text or blobs that a walk has met, and copying them out.

use std::ops::Range;

use crate::column::Column;
use crate::walk::SLOTS;

/// Ranges in order, each as the word of the cell that holds it.
#[derive(Default)]
pub(crate) struct Spans(Column<u64>);

/// Short ranges are copied as one block of this size, and the excess dropped. That is quicker than a
/// call to `memcpy`, which has to branch on the length.
const BLOCK: usize = 32;

impl Spans {
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Room for one batch's ranges.
    #[inline]
    pub fn slots(&mut self) -> &mut [u64; SLOTS] {
        self.0.window()
    }

    #[inline]
    pub fn keep(&mut self, slots: u8) {
        self.0.keep(slots.into());
    }

    /// Each range's start and length.
    #[inline]
    fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        self.0.as_slice().iter().map(|&word| ((word >> 32) as usize, word as u32 as usize))
    }

    /// The sum of the ranges' lengths.
    #[inline]
    pub fn total(&self) -> usize {
        self.iter().map(|(_, len)| len).sum()
    }

    /// Gives `take` the ranges, with neighbours joined into one.
    #[inline(always)]
    fn for_each_joined(&self, mut take: impl FnMut(Range<usize>)) {
        let mut ranges = self.iter();
        let Some(mut open) = ranges.next().map(|(start, len)| start..start + len) else { return };
        for (start, len) in ranges {
            if start != open.end {
                take(open);
                open = start..start;
            }
            open.end += len;
        }
        take(open);
    }

    /// Appends these ranges of `source` to `out`.
    #[inline(never)]
    pub fn gather(&self, source: &[u8], out: &mut Vec<u8>) {
        self.for_each_joined(
            #[inline(always)]
            |range| append_range(source, range, out),
        );
    }

    /// As [`Spans::gather`], for ranges that hold whole characters.
    #[inline(never)]
    pub fn gather_text(&self, source: &str, out: &mut String) {
        self.for_each_joined(
            #[inline(always)]
            |Range { start, end }| {
                let (len, fits) = (out.len(), end - start <= BLOCK && out.capacity() - out.len() >= BLOCK);
                if fits && let Some(block) = source.get(start..start + BLOCK) {
                    out.push_str(block);
                    out.truncate(len + (end - start));
                } else {
                    out.push_str(&source[start..end]);
                }
            },
        );
    }
}

/// Appends a range of `source`, which is probably short.
#[inline(always)]
pub(crate) fn append_range(source: &[u8], range: Range<usize>, out: &mut Vec<u8>) {
    let (before, len) = (out.len(), range.end - range.start);
    if len <= BLOCK
        && out.capacity() - before >= BLOCK
        && let Some(block) = source.get(range.start..range.start + BLOCK)
    {
        out.extend_from_slice(block);
        out.truncate(before + len);
    } else {
        out.extend_from_slice(&source[range]);
    }
}

//! Record buffers and readers that adapt to their load. As with [the tables](super::adaptive_tables), it takes two
//! long phases to show the fault.

use std::mem::{replace, take};

use truecopy::seams::{Seams, Standard, Walk};

use super::wrappers::{Streak, with_stand_in};
use crate::tested::seams::StandIn;

defects! {
    "shrunk-buffer-keeps-bytes", C6, reuse, guided:
        "a buffer grows under long records, and is shrunk under short ones by a copy that keeps its contents"
        => with_stand_in(Shrinking::default());
    "lent-buffer-returns-full", C6, reuse, guided:
        "a busy writer pins the buffer, a busy reader borrows it, and the writer gets it back unemptied"
        => with_stand_in(Pinned::default());
    "parked-buffer-returns-full", C6, reuse, guided:
        "a hot buffer is parked while the codec only copies, and is taken up again as it was"
        => with_stand_in(Parked::default());
    "length-hint-prefills", C6, reuse, guided:
        "a steady record length is reserved ahead, but a revised one is resized to"
        => with_stand_in(Predicting::default());
    "reader-index-left-off", C7, reuse, guided:
        "the reader stops indexing nodes while it sees no references, and later checks them against no index"
        => with_stand_in(Indexing::default());
    "widened-reader-keeps-mask", C7, reuse, guided:
        "the reader narrows its positions for small records, and keeps the mask when it widens them for good"
        => with_stand_in(Narrowing::default());
}

#[derive(Default)]
struct Shrinking {
    has_grown: bool,
    streak: Streak,
}

impl StandIn for Shrinking {
    shares_nothing!();

    fn recycle(&mut self, shipped: &mut Standard, buffer: &mut Vec<u8>) {
        const SHORT: usize = 32;
        if !self.has_grown {
            self.has_grown = self.streak.completes(buffer.len() > SHORT);
        } else if self.streak.completes(buffer.len() <= SHORT) {
            self.has_grown = false;
            return buffer.shrink_to(SHORT);
        }
        shipped.recycle(buffer);
    }
}

#[derive(Default)]
struct Pinned {
    is_pinned: bool,
    is_lent: bool,
    writes: Streak,
    reads: Streak,
}

impl StandIn for Pinned {
    shares_nothing!();

    fn begin_read(&mut self) {
        self.writes.completes(false);
        if self.is_pinned && self.reads.completes(true) {
            (self.is_pinned, self.is_lent) = (false, true);
        }
    }

    fn recycle(&mut self, shipped: &mut Standard, buffer: &mut Vec<u8>) {
        self.reads.completes(false);
        if self.writes.completes(true) {
            self.is_pinned = true;
        }
        if !take(&mut self.is_lent) {
            shipped.recycle(buffer);
        }
    }
}

#[derive(Default)]
struct Parked {
    is_hot: bool,
    is_parked: bool,
    /// A copy within a graph is two walks, and is counted at the first.
    is_first_walk: bool,
    writes: Streak,
    copies: Streak,
}

impl StandIn for Parked {
    shares_nothing!();

    fn begin_walk(&mut self, shipped: &mut Standard, walk: Walk, nodes: usize) {
        shipped.begin_walk(walk, nodes);
        self.is_first_walk = walk == Walk::Copy && !self.is_first_walk;
        if self.is_first_walk {
            self.writes.completes(false);
            if self.is_hot && self.copies.completes(true) {
                (self.is_hot, self.is_parked) = (false, true);
            }
        }
    }

    fn recycle(&mut self, shipped: &mut Standard, buffer: &mut Vec<u8>) {
        self.copies.completes(false);
        if take(&mut self.is_parked) {
            self.is_hot = true;
            return;
        }
        if self.writes.completes(true) {
            self.is_hot = true;
        }
        shipped.recycle(buffer);
    }
}

#[derive(Default)]
struct Predicting {
    hint: Option<usize>,
    last: usize,
    streak: Streak,
}

impl StandIn for Predicting {
    shares_nothing!();

    fn recycle(&mut self, shipped: &mut Standard, buffer: &mut Vec<u8>) {
        let len = buffer.len();
        shipped.recycle(buffer);
        let is_steady = replace(&mut self.last, len) == len;
        if self.streak.completes(is_steady && self.hint != Some(len)) {
            match self.hint.replace(len) {
                None => buffer.reserve(len),
                Some(_) => buffer.resize(len, 0),
            }
        }
    }
}

#[derive(Default)]
struct Indexing {
    nodes: Vec<u32>,
    skips_index: bool,
    skips_check: bool,
    saw_reference: bool,
    streak: Streak,
}

impl StandIn for Indexing {
    shares_nothing!();

    fn begin_read(&mut self) {
        self.nodes.clear();
        let saw_reference = take(&mut self.saw_reference);
        if self.skips_check {
            self.skips_check = !self.streak.completes(saw_reference);
        } else if self.streak.completes(!saw_reference) {
            (self.skips_index, self.skips_check) = (true, true);
        }
    }

    fn node_read(&mut self, position: u32) {
        if !self.skips_index {
            self.nodes.push(position);
        }
    }

    fn resolve(&mut self, _: &mut Standard, reference: u32) -> u32 {
        self.saw_reference = true;
        if self.skips_check || self.nodes.binary_search(&reference).is_ok() { reference } else { u32::MAX }
    }
}

#[derive(Default)]
struct Narrowing {
    /// The bits of a position that are dropped.
    dropped: u32,
    /// Whether a position that does not fit takes a slow path, as it does while the reader is narrow.
    has_slow_path: bool,
    overflowed: bool,
    streak: Streak,
}

const NARROW: u32 = 1;

impl StandIn for Narrowing {
    shares_nothing!();

    fn begin_read(&mut self) {
        let overflowed = take(&mut self.overflowed);
        if self.has_slow_path {
            self.has_slow_path = !self.streak.completes(overflowed);
        } else if self.streak.completes(!overflowed) {
            (self.dropped, self.has_slow_path) = (!NARROW, true);
        }
    }

    fn node_read(&mut self, position: u32) {
        self.overflowed |= position > NARROW;
    }

    fn resolve(&mut self, _: &mut Standard, reference: u32) -> u32 {
        if self.has_slow_path { reference } else { reference & !self.dropped }
    }
}

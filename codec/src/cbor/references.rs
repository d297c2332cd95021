//! What the numbers under tags 25 and 29 stand for, in the namespaces that tags 256 and 296 open.

use super::tags;
use crate::graph::cell::Cell;
use crate::{Error, ErrorKind, Result};

#[derive(Default)]
pub(super) struct References {
    /// A link or a scalar for each tag 28, in every open namespace.
    shareable: Table,
    /// How many of those stand before the value in hand, which cannot be a reference to itself.
    settled: usize,
    strings: Table,
    /// Innermost last.
    namespaces: Vec<Namespace>,
    open_for_strings: usize,
}

#[derive(Default)]
struct Table {
    cells: Vec<Cell>,
    /// Where the innermost namespace begins.
    base: usize,
}

struct Namespace {
    /// How many containers were open around its value.
    depth: usize,
    is_for_strings: bool,
    outer_base: usize,
}

impl References {
    /// Begins the namespace of `tag`, for the value that comes next.
    pub fn open(&mut self, tag: u64, depth: usize) {
        let is_for_strings = tag == tags::STRING_NAMESPACE;
        let table = if is_for_strings { &mut self.strings } else { &mut self.shareable };
        let outer_base = std::mem::replace(&mut table.base, table.cells.len());
        self.namespaces.push(Namespace { depth, is_for_strings, outer_base });
        self.open_for_strings += usize::from(is_for_strings);
    }

    /// Ends the namespaces of the value that has just ended at `depth`.
    #[inline(always)]
    pub fn close(&mut self, depth: usize) {
        while let Some(namespace) = self.namespaces.pop_if(|namespace| namespace.depth == depth) {
            let table = if namespace.is_for_strings { &mut self.strings } else { &mut self.shareable };
            table.cells.truncate(std::mem::replace(&mut table.base, namespace.outer_base));
            self.open_for_strings -= usize::from(namespace.is_for_strings);
            self.settled = self.shareable.cells.len();
        }
    }

    /// Numbers the value that comes next.
    pub fn mark(&mut self) {
        self.shareable.cells.push(Cell::NULL);
    }

    #[inline(always)]
    pub fn has_marks(&self) -> bool {
        self.settled < self.shareable.cells.len()
    }

    /// Says what the latest marks stand for.
    pub fn settle(&mut self, referent: Cell) {
        self.shareable.cells[self.settled..].fill(referent);
        self.settled = self.shareable.cells.len();
    }

    pub fn shared(&self, number: u64) -> Result<Cell> {
        find(self.shareable.cells.get(self.shareable.base..self.settled).unwrap_or_default(), number)
    }

    /// Numbers a string of definite length, unless a reference to it would be longer than it is.
    #[inline(always)]
    pub fn saw_string(&mut self, string: Cell) {
        if self.open_for_strings == 0 {
            return;
        }
        let least_len = match self.strings.cells.len() - self.strings.base {
            ..24 => 3,
            24..256 => 4,
            256..65_536 => 5,
            _ => 7,
        };
        self.strings.cells.extend((string.extent() >= least_len).then_some(string));
    }

    pub fn string(&self, number: u64) -> Result<Cell> {
        if self.open_for_strings == 0 {
            return Err(Error::malformed("tag 25 refers to a string, but no tag 256 encloses it"));
        }
        find(&self.strings.cells[self.strings.base..], number)
    }
}

fn find(cells: &[Cell], number: u64) -> Result<Cell> {
    let found = usize::try_from(number).ok().and_then(|number| cells.get(number));
    found.copied().ok_or_else(|| ErrorKind::BadReference(number).into())
}

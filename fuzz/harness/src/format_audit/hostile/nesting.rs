//! Deep nesting. The format writes a deep value on a huge stack, and must read or refuse it on an ordinary one.
//!
//! Overflowing while writing is no finding: serde recurses, and the writer chose the value.

use std::mem;

use serde::{Deserialize, Serialize};

use crate::format_audit::format::Calls;
use crate::format_audit::trial::{Failure, call};
use crate::format_audit::{FormatAudit, Harm};
use crate::supervisor::{on_stack, with_room};

pub(crate) const WRITING_STACK_BYTES: usize = 1 << 30;
/// That of a main thread on Linux.
pub(crate) const READING_STACK_BYTES: usize = 8 << 20;

const DEPTHS: [usize; 5] = [100, 1_000, 10_000, 100_000, 1_000_000];
/// A format that indents takes space in the square of the depth.
const LONGEST_ENCODING: usize = 32 << 20;

#[derive(Serialize, Deserialize)]
pub enum Chain {
    End,
    Link(Box<Chain>),
}

#[derive(Serialize, Deserialize)]
pub struct Tree {
    children: Vec<Tree>,
}

/// A recursive type.
#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub enum Nest {
    Chain,
    Tree,
}

impl Nest {
    /// In Rust: its definition, its innermost value, and a value around `inner`.
    pub fn source(self) -> [&'static str; 3] {
        match self {
            Nest::Chain => {
                ["enum Chain { End, Link(Box<Chain>) }", "Chain::End", "Chain::Link(Box::new(inner))"]
            }
            Nest::Tree => [
                "struct Tree { children: Vec<Tree> }",
                "Tree { children: vec![] }",
                "Tree { children: vec![inner] }",
            ],
        }
    }

    /// Goes deeper until the format refuses or crashes, and gives the depth of a crash.
    pub(in crate::format_audit) fn attack(self, format: &FormatAudit) -> Option<(usize, Failure)> {
        let chain = |depth| (0..depth).fold(Chain::End, |inner, _| Chain::Link(Box::new(inner)));
        let tree =
            |depth| (0..depth).fold(Tree { children: Vec::new() }, |inner, _| Tree { children: vec![inner] });
        match self {
            Nest::Chain => self.descend((format.chain)(), chain),
            Nest::Tree => self.descend((format.tree)(), tree),
        }
    }

    /// Deep values are forgotten, since dropping one recurses too.
    fn descend<T>(self, calls: Calls<T>, build: fn(usize) -> T) -> Option<(usize, Failure)> {
        let mut last_len = usize::MAX;
        for depth in DEPTHS {
            let write = || {
                let value = mem::ManuallyDrop::new(build(depth));
                call((self, depth), Harm::Refused, || (calls.encode)(&value))
            };
            let bytes = with_room(WRITING_STACK_BYTES, || on_stack(WRITING_STACK_BYTES, write)).ok()?.ok()?;
            let read = || call((self, depth), Harm::Unreadable, || (calls.decode)(&bytes).map(mem::forget));
            if let Err(failure) = with_room(0, || on_stack(READING_STACK_BYTES, read)).ok()? {
                return failure.harm().is_crash().then_some((depth, failure));
            }
            let growth = bytes.len() / mem::replace(&mut last_len, bytes.len()).max(1);
            if bytes.len().saturating_mul(growth) > LONGEST_ENCODING {
                break;
            }
        }
        None
    }
}

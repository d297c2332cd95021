//! Deep nesting. The format writes a deep value on a huge stack, and must read or refuse it on an ordinary one.
//!
//! Overflowing while writing is no finding: serde recurses, and the writer chose the value.

use std::{mem, thread};

use serde::{Deserialize, Serialize};

use super::{Attack, Input};
use crate::audit::format::Calls;
use crate::audit::model::Sample;
use crate::audit::trial::{Failure, Trials};
use crate::audit::{Feature, Harm};
use crate::child::with_room;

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

/// A recursive type, in the words that a test needs.
pub struct Nest {
    pub name: &'static str,
    pub definition: &'static str,
    pub innermost: &'static str,
    pub around_inner: &'static str,
}

const CHAIN: Nest = Nest {
    name: "Chain",
    definition: "enum Chain { End, Link(Box<Chain>) }",
    innermost: "Chain::End",
    around_inner: "Chain::Link(Box::new(inner))",
};

const TREE: Nest = Nest {
    name: "Tree",
    definition: "struct Tree { children: Vec<Tree> }",
    innermost: "Tree { children: vec![] }",
    around_inner: "Tree { children: vec![inner] }",
};

pub(super) fn probe(trials: &Trials<'_>, _: Vec<Sample>) -> Vec<Attack> {
    let chain = |depth| (0..depth).fold(Chain::End, |inner, _| Chain::Link(Box::new(inner)));
    let tree =
        |depth| (0..depth).fold(Tree { children: Vec::new() }, |inner, _| Tree { children: vec![inner] });
    let found = descend(trials, &CHAIN, (trials.format.chain)(), chain);
    Vec::from_iter(found.or_else(|| descend(trials, &TREE, (trials.format.tree)(), tree)))
}

fn on_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> Option<T> {
    thread::scope(|scope| {
        thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work).ok()?.join().ok()
    })
}

/// Goes deeper until the format refuses or crashes. Deep values are forgotten, since dropping one recurses too.
fn descend<T>(
    trials: &Trials<'_>,
    nest: &'static Nest,
    calls: Calls<T>,
    build: fn(usize) -> T,
) -> Option<Attack> {
    let mut last_len = usize::MAX;
    for depth in DEPTHS {
        let key = (nest.name, depth);
        let write = || {
            let value = mem::ManuallyDrop::new(build(depth));
            trials.call(key, Harm::Refused, || (calls.encode)(&value))
        };
        let bytes = with_room(WRITING_STACK_BYTES, || on_stack(WRITING_STACK_BYTES, write))?.ok()?;
        let read = || trials.call(key, Harm::Unreadable, || (calls.decode)(&bytes).map(mem::forget));
        if let Err(failure) = with_room(0, || on_stack(READING_STACK_BYTES, read))? {
            let failure = Some(failure).filter(Failure::is_crash)?;
            return Some(Attack {
                feature: Feature::DeepNesting,
                input: Input::Nested(nest, depth),
                failure,
            });
        }
        let growth = bytes.len() / mem::replace(&mut last_len, bytes.len()).max(1);
        if bytes.len().saturating_mul(growth) > LONGEST_ENCODING {
            break;
        }
    }
    None
}

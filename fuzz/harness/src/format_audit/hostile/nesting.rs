//! Deep nesting. The format writes a deep value on a huge stack, and must read or refuse it on an ordinary one.
//!
//! Overflowing while writing is no finding: serde recurses, and the writer chose the value.

use std::collections::BTreeMap;
use std::mem::{self, ManuallyDrop};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::format_audit::failure::{Failure, call, timed};
use crate::format_audit::format::Attempt;
use crate::format_audit::{Feature, FormatAudit, Harm, SerdeFormat};
use crate::supervisor::{on_stack, with_room};

pub(crate) const WRITING_STACK_BYTES: usize = 1 << 30;
/// That of a main thread on Linux.
pub(crate) const READING_STACK_BYTES: usize = 8 << 20;

const DEPTHS: [usize; 6] = [1, 100, 1_000, 10_000, 100_000, 1_000_000];
/// A format that indents takes space in the square of the depth.
const LONGEST_ENCODING: usize = 32 << 20;
/// And some take time in the square of it. A depth that looks like taking longer is not tried.
const LONGEST_TIME: Duration = Duration::from_secs(3);

#[derive(Serialize, Deserialize)]
enum Chain {
    End,
    Link(Box<Chain>),
}

#[derive(Serialize, Deserialize)]
struct Tree {
    children: Vec<Tree>,
}

#[derive(Serialize, Deserialize)]
struct Table(BTreeMap<String, Table>);

#[derive(Deserialize)]
#[serde(rename = "Tree")]
struct Stump {}

/// A recursive type. Formats count each kind of level in code of its own.
#[derive(Debug, Clone, Copy, Hash, Serialize, Deserialize)]
pub enum Nest {
    Chain,
    Tree,
    Table,
    /// A tree, for a reader that knows none of its fields and has to pass over them.
    Stump,
}

/// A format's functions for these types. Values are forgotten, since dropping one recurses too.
#[derive(Clone, Copy)]
pub struct Recursive {
    pub write: fn(Nest, usize) -> Attempt<Vec<u8>>,
    pub read: fn(Nest, &[u8]) -> Attempt<()>,
}

impl Recursive {
    pub const fn of<F: SerdeFormat>() -> Self {
        fn nested<T>(depth: usize, innermost: T, around: fn(T) -> T) -> ManuallyDrop<T> {
            ManuallyDrop::new((0..depth).fold(innermost, |inner, _| around(inner)))
        }
        Self {
            write: |nest, depth| match nest {
                Nest::Chain => F::encode(&*nested(depth, Chain::End, |inner| Chain::Link(Box::new(inner)))),
                Nest::Table => F::encode(&*nested(depth, Table(BTreeMap::new()), |inner| {
                    Table([("a".to_owned(), inner)].into())
                })),
                Nest::Tree | Nest::Stump => F::encode(&*nested(depth, Tree { children: vec![] }, |inner| {
                    Tree { children: vec![inner] }
                })),
            },
            read: |nest, bytes| match nest {
                Nest::Chain => F::decode::<Chain>(bytes).map(mem::forget),
                Nest::Tree => F::decode::<Tree>(bytes).map(mem::forget),
                Nest::Table => F::decode::<Table>(bytes).map(mem::forget),
                Nest::Stump => F::decode::<Stump>(bytes).map(|_| ()),
            },
        }
    }
}

impl Nest {
    pub const ALL: [Self; 4] = [Self::Chain, Self::Tree, Self::Table, Self::Stump];

    pub fn feature(self) -> Feature {
        match self {
            Nest::Chain => Feature::Enum,
            Nest::Tree => Feature::Sequence,
            Nest::Table => Feature::Map,
            Nest::Stump => Feature::Ignored,
        }
    }

    /// In Rust: the definition of what is written, its innermost value, and a value around `inner`.
    pub fn source(self) -> [&'static str; 3] {
        match self {
            Nest::Chain => {
                ["enum Chain { End, Link(Box<Chain>) }", "Chain::End", "Chain::Link(Box::new(inner))"]
            }
            Nest::Table => [
                "struct Table(std::collections::BTreeMap<String, Table>);",
                "Table([].into())",
                r#"Table([("a".to_owned(), inner)].into())"#,
            ],
            Nest::Tree | Nest::Stump => [
                "struct Tree { children: Vec<Tree> }",
                "Tree { children: vec![] }",
                "Tree { children: vec![inner] }",
            ],
        }
    }

    /// Goes deeper until the format refuses or crashes, and gives the depth of a crash.
    pub(in crate::format_audit) fn attack(self, format: &FormatAudit) -> Option<(usize, Failure)> {
        let (calls, mut last_len, mut last_time) = (format.recursive, usize::MAX, Duration::MAX);
        // A panic at the first depth has nothing to do with depth, and a sample shows it.
        let is_news = |depth, failure: &Failure| depth > DEPTHS[0] || failure.harm() != Harm::Panicked;
        // A map takes half a kilobyte a level, and what is forgotten counts against the child's memory.
        for &depth in &DEPTHS[..DEPTHS.len() - usize::from(matches!(self, Nest::Table))] {
            let write = || call((self, depth), Harm::Refused, || timed(|| (calls.write)(self, depth)));
            let (bytes, writing) =
                match with_room(WRITING_STACK_BYTES, || on_stack(WRITING_STACK_BYTES, write)).ok()? {
                    Ok(written) => written,
                    Err(failure) => {
                        return (failure.harm() == Harm::Panicked && is_news(depth, &failure))
                            .then_some((depth, failure));
                    }
                };
            let read = || call((self, depth), Harm::Unreadable, || timed(|| (calls.read)(self, &bytes)));
            let time = match with_room(0, || on_stack(READING_STACK_BYTES, read)).ok()? {
                Ok(((), reading)) => writing + reading,
                Err(failure) => {
                    return (failure.harm().is_crash() && is_news(depth, &failure))
                        .then_some((depth, failure));
                }
            };
            let slowing = time.div_duration_f64(mem::replace(&mut last_time, time));
            let growth = bytes.len() / mem::replace(&mut last_len, bytes.len()).max(1);
            if bytes.len().saturating_mul(growth) > LONGEST_ENCODING
                || time.as_secs_f64() * slowing > LONGEST_TIME.as_secs_f64()
            {
                break;
            }
        }
        None
    }
}

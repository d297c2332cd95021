//! Straight between serde and a native record, with no graph between.
//!
//! A record lists its values breadth first, and serde gives them depth first. But the values of one depth come in the
//! same order both ways. So each depth, a *tier*, is written to buffers of its own, or read through a cursor of its own.
//!
//! The graph's way defines the result, and the fuzz target `direct_path` holds this one to it. The writer does all
//! itself, since a `Serialize` may not bear being run twice. The reader takes only what is usual, and otherwise gives
//! up and leaves the record, and every error, to the graph.

mod access;
mod blame;
mod compound;
mod definitions;
mod names;
mod pointers;
mod read;
mod survey;
mod tier;
mod write;

pub(super) use read::read;
pub(super) use write::{is_none, write};

/// A thread keeps no more working memory than this from one call to the next.
const MOST_KEPT_BYTES: usize = 32 << 20;

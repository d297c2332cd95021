//! What one call that reads keeps count of, and how it is run.

use std::cell::{Cell, LazyCell, OnceCell, RefCell};

use scoped_tls::scoped_thread_local;
use serde::Deserialize;

use super::buffer::Buffered;
use super::depth::{self, Level};
use super::fault::{Fault, Problem};
use super::identity::Pointers;
use super::loans::Loans;
use super::read::Reader;
use crate::{ErrorKind, Graph, Limits, Result, View};

// A pointer is handed serde's own deserializer as often as ours, so it finds the call here.
scoped_thread_local!(pub(super) static CALL: Call);
scoped_thread_local!(pub(super) static GRAPH: Graph);

/// How far the depth may pass the limit when shared nodes are met in another order than they were written.
const REORDERED_LEVELS: usize = 1 << 20;
/// A type may put a few wrappers of its own around each value.
const LEVELS_PER_VALUE: usize = 4;
/// How many times over the graph may be read, once serde has begun to try one type after another.
const REREADINGS: usize = 16;

pub(super) struct Call {
    limits: Limits,
    /// No level may be deeper than this, since it would mean a cycle.
    ceiling: usize,
    /// How many more bytes may be read. A graph in which nothing is shared cannot use them up.
    allowance: Cell<usize>,
    rereading_allowance: Cell<usize>,
    /// The first limit that was reached. Serde would take it for a misfit, and go on to another variant.
    stopped: OnceCell<Problem>,
    replay: Replay,
    pub pointers: LazyCell<RefCell<Pointers>>,
    pub buffered: LazyCell<RefCell<Buffered>>,
}

/// Serde replays what it has buffered without calling us, on the stack where it began. So that stack must
/// be there beforehand, and a call that finds too little starts again with more.
struct Replay {
    reserve: usize,
    grown_before: usize,
    wanted: Cell<usize>,
}

impl Replay {
    /// Enough for a wide struct in a debug build. Only the pages that are touched take memory.
    fn bytes_for(levels: usize) -> usize {
        const GENEROUS_LEVELS: usize = 4096;
        levels.min(GENEROUS_LEVELS) * (28 << 10) + levels * (4 << 10)
    }
}

/// What serde needs to replay this many levels, beyond what any level has.
#[inline]
pub(super) fn stack_for_replay(levels: usize) -> usize {
    const FREE_LEVELS: usize = 8;
    Replay::bytes_for(levels.saturating_sub(FREE_LEVELS))
}

pub(super) fn read<'de, T: Deserialize<'de>>(view: View<'_>, loans: Loans<'de>, limits: Limits) -> Result<T> {
    let (graph, mut reserve) = (view.graph, 0);
    loop {
        let call = Call::new(graph, limits, reserve);
        let mut reader = Reader::new(view, &call, &loans);
        let read = GRAPH.set(graph, || CALL.set(&call, || call.with_room(|| reader.read_typed())));
        if call.replay.wanted.get() == 0 {
            return call.verdict(read).map_err(|fault| fault.into_error(graph));
        }
        reserve = Replay::bytes_for(call.replay.wanted.get());
    }
}

impl Call {
    fn new(graph: &Graph, limits: Limits, reserve: usize) -> Self {
        let acyclic = Limits::default().max_depth().max(LEVELS_PER_VALUE * graph.cells.len());
        Self {
            limits,
            ceiling: limits.max_depth().saturating_add(REORDERED_LEVELS).min(depth::levels() + acyclic),
            allowance: Cell::new(graph.footprint().saturating_add(limits.max_expansion())),
            rereading_allowance: Cell::new(graph.footprint().saturating_mul(REREADINGS)),
            stopped: OnceCell::new(),
            replay: Replay { reserve, grown_before: depth::grown(), wanted: Cell::new(0) },
            pointers: LazyCell::default(),
            buffered: LazyCell::default(),
        }
    }

    fn verdict<T>(&self, read: Result<T, Fault>) -> Result<T, Fault> {
        match (self.stopped.get(), read) {
            (Some(problem), Err(fault)) => Err(fault.because_of(problem.clone())),
            (Some(problem), Ok(_)) => Err(problem.clone().into()),
            (None, read) => read,
        }
    }

    #[cold]
    fn stop(&self, problem: Problem) -> Fault {
        self.allowance.set(0);
        self.rereading_allowance.set(0);
        self.stopped.get_or_init(|| problem).clone().into()
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.get().is_some()
    }

    /// The deepest level for a value that was written with `outer` levels around it.
    pub fn max_depth(&self, outer: usize) -> usize {
        self.ceiling.min(self.limits.max_depth().saturating_add(outer))
    }

    pub fn with_room<T>(&self, read: impl FnOnce() -> T) -> T {
        depth::with_room(self.replay.reserve, read)
    }

    #[inline]
    pub fn deeper<T>(&self, max_depth: usize, read: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        self.enter(max_depth)?.run(self.replay.reserve, read)
    }

    #[inline]
    fn enter(&self, max_depth: usize) -> Result<Level, Fault> {
        Level::enter(max_depth).map_err(|_| self.stop(Problem::TooDeep(depth::levels())))
    }

    /// Checks that serde will have the stack to replay this many levels.
    pub fn check_replay(&self, levels: usize) -> Result<(), Fault> {
        let Replay { reserve, grown_before, wanted } = &self.replay;
        let bytes = stack_for_replay(levels);
        // Until the stack is grown, the levels above had more of it than this one has.
        if bytes <= *reserve || (depth::grown() == *grown_before && depth::has_room(bytes)) {
            return Ok(());
        }
        wanted.set(wanted.get().max(4 * levels));
        Err(self.stop(Problem::TooDeep(levels)))
    }

    #[inline]
    pub fn spend(&self, bytes: usize) -> Result<(), Fault> {
        let left = self.allowance.get().checked_sub(bytes);
        let limit = self.limits.max_expansion();
        self.allowance
            .set(left.ok_or_else(|| self.stop(Problem::Codec(ErrorKind::ExpandsTooFar { limit })))?);
        Ok(())
    }

    /// Reading a value again as another type is no expansion, within reason.
    pub fn allow_rereading(&self) {
        self.allowance.set(self.allowance.get().saturating_add(self.rereading_allowance.take()));
    }
}

//! The sources of cases. Each combines values in one way, and none knows of any bug.

pub(crate) mod grid;
pub(crate) mod histories;
pub(crate) mod markers;
pub(crate) mod own;
pub(crate) mod random;
pub(crate) mod spellings;

use crate::term::Term;

/// What each value did alone, which decides what it is combined with. One that raises would mask all beside it.
#[derive(Default)]
pub(crate) struct Pools {
    /// Those that came back, changed or not.
    pub readable: Vec<Term>,
    /// One of those for each thing that is special about any.
    pub samples: Vec<Term>,
    /// One of those for each form.
    pub forms: Vec<Term>,
    /// One of those for each kind.
    pub kinds: Vec<Term>,
    /// Those of the samples that came back unchanged.
    pub clean: Vec<Term>,
    /// One for each kind of which some value raised an error.
    pub failing: Vec<Term>,
}

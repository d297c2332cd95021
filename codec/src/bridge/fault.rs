//! The error that serde carries for us. It gathers its path on the way out, so success pays nothing.

use std::any::type_name;
use std::cell::Cell;
use std::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};
use serde::ser;

use super::identity::Offer;
use crate::error::{SPLIT, excerpt, one_line};
use crate::{Error, ErrorKind, Graph, Value, View, path};

#[derive(Debug)]
pub(super) struct Fault(Box<Trail>);

#[derive(Debug)]
struct Trail {
    problem: Problem,
    /// Containers and offsets in them, innermost first.
    steps: Vec<(Value, usize)>,
    /// Whether the value at fault has been tried in every way that there is.
    is_final: bool,
}

thread_local! {
    /// From [`Fault::cast`] to `custom`.
    static CASTING: Cell<Option<Fault>> = const { Cell::new(None) };
}

#[derive(Debug, Clone, thiserror::Error)]
pub(super) enum Problem {
    #[error("expected {expected}, found {found}")]
    Mismatch { expected: String, found: String },
    #[error("{0}")]
    Custom(String),
    #[error("nested more than {0} levels deep")]
    TooDeep(usize),
    #[error("a cycle of strong pointers")]
    StrongCycle,
    #[error("{SPLIT}")]
    Split,
    #[error(transparent)]
    Codec(ErrorKind),
}

impl Fault {
    /// Whether a serializer or deserializer with errors of type `E` is ours, or one of serde's around ours.
    pub fn is<E>() -> bool {
        // `TypeId` would need `E: 'static`, which serde does not promise.
        type_name::<E>() == type_name::<Self>()
    }

    #[cold]
    pub fn mismatch(expected: impl Display, found: impl Display) -> Self {
        Problem::Mismatch { expected: one_line(&expected.to_string()), found: one_line(&found.to_string()) }
            .into()
    }

    #[cold]
    pub fn unfit(expected: &dyn Expected, found: View<'_>) -> Self {
        Problem::Mismatch { expected: one_line(&expected.to_string()), found: describe(found) }.into()
    }

    #[cold]
    pub fn inside(mut self, container: Value, offset: usize) -> Self {
        self.0.steps.push((container, offset));
        self
    }

    /// The same path, to another problem.
    pub fn because_of(mut self, problem: Problem) -> Self {
        self.0.problem = problem;
        self
    }

    /// Says whether the fault was final, and makes it so.
    pub fn finalise(&mut self) -> bool {
        std::mem::replace(&mut self.0.is_final, true)
    }

    /// Whether a visitor was given a newtype, and takes none.
    pub fn refuses_newtype(&self) -> bool {
        matches!(&self.0.problem, Problem::Mismatch { found, .. } if *found == Unexpected::NewtypeStruct.to_string())
    }

    /// This fault as the error of a generic serializer or deserializer: itself if that is ours, or else its message.
    #[cold]
    pub fn cast<E>(self, custom: impl FnOnce(String) -> E) -> E {
        let message = if Self::is::<E>() { String::new() } else { self.to_string() };
        let _offer = Offer::new(&CASTING, self);
        custom(message)
    }

    pub fn into_problem(self) -> Problem {
        self.0.problem
    }

    pub fn into_error(self, graph: &Graph) -> Error {
        let Trail { problem, steps, .. } = *self.0;
        let steps = steps.iter().rev().filter_map(|&(node, offset)| Some((graph.view(node).ok()?, offset)));
        let path = path::spell(Vec::from_iter(steps).into_iter());
        match problem {
            Problem::Mismatch { expected, found } => ErrorKind::DoesNotFit { path, expected, found }.into(),
            Problem::Custom(message) => ErrorKind::RefusedByType { path, message }.into(),
            Problem::TooDeep(levels) => ErrorKind::NestedTooDeep { path, levels }.into(),
            Problem::StrongCycle => ErrorKind::StrongCycle { path }.into(),
            Problem::Split => ErrorKind::SplitPointer { path }.into(),
            Problem::Codec(kind) => kind.into(),
        }
    }
}

/// The kind, and what can be said of the value without walking it.
fn describe(view: View<'_>) -> String {
    let kind = view.kind().name();
    if let Some(name) = view.variant().map(|(_, name)| name).or(view.type_name()).or(view.as_str()) {
        return format!("{kind} {:?}", excerpt(name));
    }
    if view.kind().is_node() {
        return kind.to_owned();
    }
    // A number prints with its kind as a suffix, and null as its kind alone.
    let printed = view.to_string();
    format!("{kind} {}", printed.trim_end_matches(kind)).trim_end().to_owned()
}

impl From<Problem> for Fault {
    #[cold]
    fn from(problem: Problem) -> Self {
        Self(Box::new(Trail { problem, steps: Vec::new(), is_final: false }))
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Problem::Codec(error.kind().clone()).into()
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.problem.fmt(f)
    }
}

impl std::error::Error for Fault {}

impl ser::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        let cast = CASTING.try_with(Cell::take).ok().flatten();
        cast.unwrap_or_else(|| Problem::Custom(one_line(&message.to_string())).into())
    }
}

impl de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        ser::Error::custom(message)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::mismatch(expected, found)
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::mismatch(expected, found)
    }

    fn invalid_length(len: usize, expected: &dyn Expected) -> Self {
        Self::mismatch(expected, format_args!("a length of {len}"))
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self::mismatch(format_args!("a variant among {expected:?}"), format_args!("{variant:?}"))
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::mismatch(format_args!("a field among {expected:?}"), format_args!("{field:?}"))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::mismatch(format_args!("a field {field:?}"), "none")
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::mismatch(format_args!("one field {field:?}"), "two")
    }
}

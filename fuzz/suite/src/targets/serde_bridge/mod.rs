//! Rust types through the serde bridge: derived values, webs of pointers, misfits and limits.

/// As [`refused_unless`], where the right reason is a pattern of [`truecopy::ErrorKind`].
macro_rules! refused_as {
    ($allowed:expr, $what:literal, $result:expr, $reason:pat $(if $guard:expr)?) => {
        super::refused_unless($allowed, $what, $result, |error| matches!(error.kind(), $reason $(if $guard)?))
    };
}

mod bounds;
mod chains;
mod documents;
mod edges;
mod large;
mod reads;
mod webs;

use serde::{Deserialize, Serialize};
use truecopy::sharing::Standalone;
use truecopy::{Carrier, Error, Graph, Result, View};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Failure, Finding, FindingKind, Oracle, Property, Shape, Source, Verdict, checks};

use crate::oracle::Checked;
use crate::tested::Maker;
pub(crate) use documents::Document;
pub(crate) use large::large;
pub(crate) use webs::Web;

pub(crate) fn document_shaped_after(plan: &Plan) -> Document {
    documents::shaped_after(plan, false).0
}

pub(crate) struct SerdeBridge(pub Maker);

/// The bridge is generic, so its part holds the instances that a defect may replace.
#[derive(Clone)]
pub(crate) struct Bridge {
    pub write_document: fn(&Document) -> Result<Graph>,
    pub write_web: fn(&Standalone<&Web>) -> Result<Graph>,
    pub read_u8: fn(View<'_>) -> Result<u8>,
}

impl Default for Bridge {
    fn default() -> Self {
        Self {
            write_document: truecopy::to_graph,
            write_web: |web| truecopy::to_graph(web),
            read_u8: |view| truecopy::from_graph(view),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Case {
    /// A value of derived types, shaped after the plan.
    Document {
        value: Plan,
        carrier: usize,
    },
    Web(webs::Case),
    /// Each value in any graph, read as types that it may not fit.
    Reads(Plan),
    Bounds(bounds::Case),
    Chain(chains::Case),
}

impl Property for SerdeBridge {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        match source.below(8) {
            0 | 1 => Case::Document { carrier: source.below(Carrier::ALL.len()), value: source.tree() },
            2 | 3 => Case::Web(webs::Case::generate(source)),
            4 => Case::Bounds(bounds::Case::generate(source)),
            5 => Case::Reads(reads::near_miss(source)),
            6 => Case::Reads(source.small_graph()),
            _ => match source.below(4) {
                0 => Case::Chain(chains::Case::generate(source)),
                1 => Case::Reads(reads::long_number(source)),
                _ => Case::Reads(source.small_graph()),
            },
        }
    }

    fn check(&self, case: &Case) -> Verdict {
        let bridge: Bridge = self.0().part();
        match case {
            Case::Document { value, carrier } => {
                documents::check(&bridge, value, Carrier::ALL[carrier % Carrier::ALL.len()])?;
                Ok(Shape::of([value]))
            }
            Case::Web(web) => web.check(&bridge),
            Case::Reads(value) => reads::check(&bridge, &value.to_graph()).map(|()| Shape::of([value])),
            Case::Bounds(bounds) => bounds.check().map(|()| Shape::default()),
            Case::Chain(chain) => chain.check(),
        }
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        vec![match case {
            Case::Document { value, .. } => {
                format!("Rust value: {}", documents::shaped_after(value, false).1)
            }
            Case::Web(web) => format!("pointers: {web:?}"),
            Case::Reads(value) => format!("read as many types: {value}"),
            Case::Bounds(bounds) => format!("limits: {bounds:?}"),
            Case::Chain(chain) => format!("a chain: {chain:?}"),
        }]
    }
}

fn succeeds<T>(what: &str, result: Result<T, impl Into<Failure>>) -> Checked<T> {
    checks::succeeds(Oracle::RoundTrip, what, result)
}

fn holds(sound: bool, kind: FindingKind, message: impl std::fmt::Display) -> Checked {
    if sound { Ok(()) } else { Err(Finding::new(Oracle::RoundTrip, kind, message)) }
}

/// Checks that a call was refused for the right reason, or succeeded if it was `allowed` to.
fn refused_unless<T>(
    allowed: bool,
    what: &str,
    result: Result<T>,
    right: impl Fn(&Error) -> bool,
) -> Checked {
    match result {
        Ok(_) => holds(allowed, FindingKind::Accepted, format_args!("{what} succeeded")),
        Err(error) => {
            holds(!allowed && right(&error), FindingKind::Refused, format_args!("{what} failed: {error}"))
        }
    }
}

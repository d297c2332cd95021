//! Auditing the user's own types: whether a value survives a format, and a new release.
//!
//! A [`datum`] is a value in serde's data model. The [`atlas`] learns which ones a type takes, and [`grid`], [`tidy`] and
//! [`generate`] make them. A [`trial`] puts one through the format, [`compare`] finds the differences, and [`diagnose`]
//! and [`layout`] name the field and the cause. [`property`] offers that to the pipeline, and [`rounds`] chooses an
//! audit's cases. Only [`binding`] and the datum's reader and writer are compiled for each type.

mod atlas;
mod binding;
mod cause;
mod compare;
mod cover;
mod datum;
mod declarations;
mod diagnose;
mod edges;
mod generate;
mod grid;
mod habits;
mod layout;
mod plan;
mod property;
mod reduce;
mod report;
mod reproducer;
mod rounds;
mod stored;
mod tidy;
mod trial;

use std::any::type_name;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::binding::{Binding, Value};
pub use self::cause::TypeCause;
use self::datum::{Datum, Watch};
use self::habits::Habits;
use self::plan::Plan;
pub use self::report::{TypeFinding, TypePart, TypeReport};
use crate::text::printable;
use crate::{AuditError, DEFAULT_AUDIT_SEED, SerdeFormat};

/// So many random values follow those that every audit tries.
const RANDOM_VALUES: u64 = 200;

/// Checks that every value of `T` comes back from the format `F` as it went in.
///
/// ```
/// # #[cfg(feature = "serde_json")] {
/// use truecopy_harness::{TypeCause, audit_type, formats::Json};
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Order {
///     id: u64,
///     note: Option<Option<String>>,
/// }
///
/// let report = audit_type::<Order, Json>().run();
/// let finding = &report.findings()[0];
/// assert_eq!((finding.at(), finding.cause()), ("Order.note", TypeCause::NestedOption));
/// # }
/// ```
pub fn audit_type<'t, T: Serialize + DeserializeOwned + 't, F: SerdeFormat>() -> TypeAudit<'t, T> {
    let plan = Plan {
        id: typeid::of::<(T, F)>(),
        writer: Binding::of::<T, F>(),
        successor: None,
        samples: None,
        format: type_name::<F>(),
        habits: Habits::of::<F>,
        examples: Vec::new(),
        declarations: Default::default(),
        seed: DEFAULT_AUDIT_SEED,
        random_values: RANDOM_VALUES,
    };
    TypeAudit { plan, hold: binding::held::<T, F> }
}

/// Checks that `New` reads whatever `Old` wrote in the format `F`, with the same meaning. Swap them to check a rollback.
///
/// What `Old` cannot read back itself is left out: [`audit_type`] reports that.
pub fn audit_upgrade<'t, Old, New, F>() -> TypeAudit<'t, Old>
where
    Old: Serialize + DeserializeOwned + 't,
    New: Serialize + DeserializeOwned + 't,
    F: SerdeFormat,
{
    let mut audit = audit_type::<Old, F>();
    (audit.plan.id, audit.plan.successor) = (typeid::of::<(Old, New, F)>(), Some(Binding::of::<New, F>()));
    audit
}

/// As [`audit_upgrade`], from the samples in `file` to today's `T`. The path starts at the package's folder.
///
/// The first run writes the file, with samples of every field and variant, and you commit it. Later runs only read it,
/// unless `TRUECOPY_SAMPLES=add` asks for samples of what is new. Nothing is written in CI, where a missing file fails.
pub fn audit_stored<'t, T: Serialize + DeserializeOwned + 't, F: SerdeFormat>(
    file: impl AsRef<Path>,
) -> TypeAudit<'t, T> {
    let mut audit = audit_type::<T, F>();
    audit.plan.samples = Some(file.as_ref().to_owned());
    audit
}

/// Why [`value`] gave none.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is documented by its message")]
pub enum ValueError {
    #[error("the value is malformed: {0}")]
    Malformed(String),
    #[error("the type does not take the value at {at}: {reason}")]
    Refused { at: String, reason: String },
}

/// Makes a `T` of a value as a finding spells it, through the type's own `Deserialize`.
///
/// ```
/// let pairs: Vec<(u8, Option<f64>)> = truecopy_harness::value("[(1, None), (2, Some(inf))]")?;
/// assert_eq!(pairs, [(1, None), (2, Some(f64::INFINITY))]);
/// # Ok::<(), truecopy_harness::ValueError>(())
/// ```
pub fn value<T: DeserializeOwned>(text: &str) -> Result<T, ValueError> {
    let (input, watch) = (parse(text)?, Watch::default());
    binding::build(&input, &watch).map_err(|complaint| ValueError::Refused {
        at: printable(&format!(
            "{}{}",
            datum::short_name(type_name::<T>()),
            input.trail(&watch.place_in(&input))
        )),
        reason: printable(&complaint.to_string()),
    })
}

fn parse(text: &str) -> Result<Datum, ValueError> {
    text.parse().map_err(|error: datum::Malformed| ValueError::Malformed(error.to_string()))
}

/// An audit of values of `T` that has not been run yet.
///
/// It runs in a child process, so that an abort or a hang is a finding. The child is this program, or this test,
/// started again: whatever comes before the audit runs there too, with no input and its output discarded.
///
/// A field is named `Type.field` and a variant `Enum::Variant`, as the report spells them. A `*` at the end of a name
/// stands for anything.
#[must_use = "nothing is tried until `assert_no_new_losses`, `run` or `fuzz` is called"]
pub struct TypeAudit<'t, T> {
    plan: Plan<'t>,
    hold: fn(T) -> Value<'t>,
}

impl<T> TypeAudit<'_, T> {
    /// Tries this value, and others that are made by changing it. A field that checks its input may need one.
    pub fn example(mut self, value: T) -> Self {
        self.plan.examples.push((self.hold)(value));
        self
    }

    /// Accepts one cause of loss in a field or a variant. It is still reported, and fails no test.
    pub fn known(mut self, at: &str, cause: TypeCause) -> Self {
        self.plan.declarations.known.push((at.to_owned(), cause));
        self
    }

    /// Accepts that the new type drops this field of the old one. It must still read all the others.
    pub fn removed(self, field: &str) -> Self {
        self.known(field, TypeCause::Dropped)
    }

    /// Accepts that no value has this field or variant.
    pub fn waive(mut self, part: &str) -> Self {
        self.plan.declarations.waived.push(part.to_owned());
        self
    }

    /// Gives other random values. The same seed gives the same ones.
    pub fn seed(mut self, seed: u64) -> Self {
        self.plan.seed = seed;
        self
    }

    /// How many random values follow the edge values of each field. It is 200 unless this is called.
    pub fn random_values(mut self, count: u64) -> Self {
        self.plan.random_values = count;
        self
    }

    /// Runs the audit as a test.
    ///
    /// # Panics
    ///
    /// As [`run`](TypeAudit::run) and [`TypeReport::assert_no_new_losses`] do.
    #[track_caller]
    pub fn assert_no_new_losses(&self) {
        self.run().assert_no_new_losses();
    }

    /// Runs the audit.
    ///
    /// # Panics
    ///
    /// If it cannot be run. [`try_run`](TypeAudit::try_run) returns that as an error.
    #[track_caller]
    pub fn run(&self) -> TypeReport {
        match self.try_run() {
            Ok(report) => report,
            Err(error) => panic!("{error}"),
        }
    }

    /// Runs the audit.
    pub fn try_run(&self) -> Result<TypeReport, AuditError> {
        self.plan.run()
    }

    /// Checks one value in this process, as the test of a finding does. It is spelled as for [`value`].
    ///
    /// # Panics
    ///
    /// On a loss that is not declared, or if the type does not take the value.
    #[track_caller]
    pub fn assert_keeps(&self, value: &str) {
        if let Err(failure) =
            parse(value).map_err(|error| error.to_string()).and_then(|input| self.plan.keeps(input))
        {
            panic!("{failure}");
        }
    }

    /// The body of a cargo-fuzz target: makes one value of `input`, and checks it in this process.
    ///
    /// ```text
    /// fuzz_target!(|input: &[u8]| audit_type::<Order, Json>().fuzz(input));
    /// ```
    ///
    /// # Panics
    ///
    /// On a loss that is not declared, with the smallest value and its test, or if no value of the type can be made.
    #[track_caller]
    pub fn fuzz(&self, input: &[u8]) {
        if let Err(failure) = self.plan.fuzz(input) {
            panic!("{failure}");
        }
    }
}

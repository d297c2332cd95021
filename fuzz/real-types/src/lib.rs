//! Audits a real type, and checks each finding with that type's own `PartialEq`. `ci/real-types` runs the tests.

mod declared;
mod seen;

use std::any::type_name;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use serde::Serialize;
use serde::de::DeserializeOwned;
use truecopy_harness::formats::Json;
use truecopy_harness::{Harm, SerdeFormat, TypeAudit, TypeFinding, TypeReport, audit_type, value};

use crate::declared::{Declared, Mentions};
use crate::seen::Logged;

/// A type that can say for itself whether it has changed.
pub trait Real: Serialize + DeserializeOwned + PartialEq + Debug {}

impl<T: Serialize + DeserializeOwned + PartialEq + Debug> Real for T {}

/// What a plain round trip does to `sent`, with no part of the audit in it.
pub fn harm<T: Real, F: SerdeFormat>(sent: &T) -> Option<Harm> {
    let round_trip = || {
        let bytes = F::encode(sent).or(Err(Harm::Refused))?;
        let back = F::decode::<T>(&bytes).or(Err(Harm::Unreadable))?;
        // A NaN differs from itself, and a hash table prints in any order.
        if back != *sent && format!("{back:?}") != format!("{sent:?}") { Err(Harm::Changed) } else { Ok(()) }
    };
    catch_unwind(AssertUnwindSafe(round_trip)).unwrap_or(Err(Harm::Panicked)).err()
}

/// Whether the value of `finding` comes to the harm that it names.
pub fn recurs<T: Real, F: SerdeFormat>(finding: &TypeFinding) -> bool {
    let made = catch_unwind(|| Vec::from_iter(finding.values().iter().map(|text| value::<T>(text).unwrap())));
    match made.as_deref() {
        Ok([]) => false,
        Ok([one]) => harm::<T, F>(one) == Some(finding.harm()),
        Ok(alike) => alike.iter().any(|one| harm::<T, F>(one).is_some()),
        Err(_) => finding.harm() == Harm::Panicked,
    }
}

/// Runs `audit`, and prints its report and its time.
///
/// # Panics
///
/// If a finding is not `confirmed`.
#[track_caller]
pub fn check<T>(audit: TypeAudit<'_, T>, confirmed: impl Fn(&TypeFinding) -> bool) -> TypeReport {
    let start = Instant::now();
    let report = audit.run();
    let (seconds, text) = (start.elapsed().as_secs_f64(), report.to_string());
    println!("\n{text}\n= {}, {seconds:.1} s", text.lines().next().unwrap_or_default());
    let doubtful =
        String::from_iter(report.findings().iter().filter(|it| !confirmed(it)).map(ToString::to_string));
    assert!(doubtful.is_empty(), "the real type does not bear these out:\n{doubtful}");
    report
}

/// Prints how much of `T` an audit reaches, of what its `package` declares in `folders`. Gives the rest.
pub fn unreached<T: Real>(package: &str, folders: &[&str]) -> Vec<String> {
    let root = Mentions::from_iter(type_name::<T>().rsplit("::").next().map(str::to_owned));
    let declared = Declared::of(package, folders);
    let seen = seen::parts::<T>(&declared, &root, || drop(audit_type::<Logged<T>, Json>().run()));
    let all = declared.parts(&root);
    let missed = Vec::from_iter(all.difference(&seen).cloned());
    assert!(!all.is_empty(), "{package} declares no {root:?}");
    println!("\n= {package}: reached {} of {} fields and variants", all.len() - missed.len(), all.len());
    missed
}

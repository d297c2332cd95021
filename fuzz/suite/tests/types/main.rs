//! The audit of users' own types, as a user calls it.

#![allow(dead_code, reason = "the types are only ever serialized")]

/// Derives both traits, and nothing else, for each item.
macro_rules! serde {
    ($($item:item)*) => { $(#[derive(serde::Serialize, serde::Deserialize)] $item)* };
}

mod crashes;
mod faults;
mod pasted;
mod reach;
mod stored;
mod upgrades;
mod values;

use truecopy_harness::{TypeCause, TypeReport};

/// The report has this finding and no other.
#[track_caller]
fn assert_only(report: &TypeReport, at: &str, cause: TypeCause) {
    let found = Vec::from_iter(report.findings().iter().map(|it| (it.at(), it.cause())));
    assert_eq!(found, [(at, cause)], "{report}");
    assert!(!report.is_clean());
}

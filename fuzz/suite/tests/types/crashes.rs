//! A panic, an abort or a hang in the user's code is a finding, at its field.

use serde::{Deserialize, Deserializer, Serializer};
use truecopy_harness::formats::{Json, Postcard};
use truecopy_harness::{Harm, TypeCause, TypeReport, audit_type, audit_upgrade};

fn halve<'de, D: Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
    String::deserialize(from)
        .map(|text| text[..text.len() / 2 + 1 - usize::from(text.is_empty())].len() as u8)
}

fn abort_at_the_top<'de, D: Deserializer<'de>>(from: D) -> Result<u16, D::Error> {
    u16::deserialize(from).inspect(|&count| {
        if count == u16::MAX {
            std::process::abort()
        }
    })
}

fn unwrap_the_sign<S: Serializer>(balance: &i32, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_i32(-balance.checked_neg().unwrap())
}

fn spin_on_true<S: Serializer>(is_on: &bool, to: S) -> Result<S::Ok, S::Error> {
    while std::hint::black_box(*is_on) {}
    to.serialize_bool(*is_on)
}

serde! {
    struct Sliced { id: u8, #[serde(deserialize_with = "halve", skip_serializing, default)] half: u8 }
    struct Aborting { id: u8, #[serde(deserialize_with = "abort_at_the_top")] count: u16, note: Option<Option<u8>> }
    struct Unwrapping { id: u8, #[serde(serialize_with = "unwrap_the_sign")] balance: i32 }
    struct Spinning { id: u8, #[serde(serialize_with = "spin_on_true")] is_on: bool }
    struct Dropping { id: u8, depth: i8 }
    struct Plain { id: u8, count: u16, note: Option<Option<u8>> }
}

impl Drop for Dropping {
    fn drop(&mut self) {
        assert!(self.depth >= 0);
    }
}

fn crashes(report: &TypeReport) -> Vec<(&str, Harm)> {
    let crashes = report.findings().iter().filter(|it| it.cause() == TypeCause::Crash);
    crashes.map(|it| (it.at(), it.harm())).collect()
}

#[test]
fn a_panic_in_reading_writing_or_dropping() {
    let report = audit_type::<Sliced, Json>().run();
    assert_eq!(crashes(&report), [("Sliced.half", Harm::Panicked)], "{report}");
    assert!(report.to_string().contains("char boundary"), "{report}");
    let report = audit_type::<Unwrapping, Postcard>().run();
    assert_eq!(crashes(&report), [("Unwrapping.balance", Harm::Panicked)], "{report}");
    assert_eq!(report.findings()[0].values(), ["Unwrapping { id: 0u8, balance: -2147483648i32 }"]);
    let report = audit_type::<Dropping, Json>().run();
    assert_eq!(crashes(&report), [("Dropping.depth", Harm::Panicked)], "{report}");
}

#[test]
fn an_abort_hides_no_other_finding() {
    let report = audit_type::<Aborting, Json>().run();
    assert_eq!(crashes(&report), [("Aborting.count", Harm::Aborted)], "{report}");
    assert!(report.findings().iter().any(|it| it.cause() == TypeCause::NestedOption), "{report}");
}

#[test]
fn an_abort_in_the_new_type() {
    let report = audit_upgrade::<Plain, Aborting, Postcard>().run();
    assert_eq!(crashes(&report), [("Plain.count", Harm::Aborted)], "{report}");
}

#[test]
fn a_hang() {
    let report = audit_type::<Spinning, Json>().run();
    assert_eq!(crashes(&report), [("Spinning.is_on", Harm::Hung)], "{report}");
}

//! A finding for each form of test. `ci/guide` copies this to an outside crate, and pastes what it prints.

use serde::{Deserialize, Deserializer, Serialize};
use truecopy_harness::formats::Json;
use truecopy_harness::{audit_type, audit_upgrade};

fn unwrap<'de, D: Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
    u8::deserialize(from).map(|level| level.checked_add(1).unwrap() - 1)
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Size {
    Exact(f32),
    Whole(u8),
}

#[derive(Serialize, Deserialize)]
struct Faulty {
    #[serde(deserialize_with = "unwrap")]
    level: u8,
    #[serde(default, skip_serializing)]
    #[allow(dead_code, reason = "that is its fault")]
    token: String,
    size: Size,
}

#[test]
fn each_finding_has_a_test() {
    let reports = [audit_type::<Faulty, Json>().run(), audit_upgrade::<Vec<u16>, Vec<u8>, Json>().run()];
    let findings = Vec::from_iter(reports.iter().flat_map(|report| report.findings()));
    assert_eq!(findings.len(), 5, "{}{}", reports[0], reports[1]);
    findings.iter().for_each(|finding| println!("\n{}", finding.test().unwrap()));
}

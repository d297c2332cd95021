use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use truecopy_harness::pipeline::{SavedFinding, Trial};
use truecopy_harness::{Check, SubjectAudit};

use super::{Audits, Family, SubjectError, audit, find, formats, ids, runner};

fn assert_all_fail_again(id: &str, findings: &Path) {
    let runner = runner(id, None).unwrap();
    let folders = fs::read_dir(findings).unwrap();
    let files = Vec::from_iter(folders.flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap()));
    assert!(!files.is_empty(), "{id} has no saved finding");
    for path in files.into_iter().map(|file| file.unwrap().path()) {
        let saved = SavedFinding::read(&fs::read(path).unwrap()).unwrap();
        assert_eq!(saved.case.subject(), Some(id));
        let again = runner.replay(Trial::Known(saved.case)).unwrap();
        let kind = again.finding.map(|finding| finding.kind());
        assert_eq!(kind, Some(saved.finding.kind()), "{}\n{}", saved.finding, again.description);
    }
}

#[test]
fn every_saved_finding_of_a_format_fails_again_and_the_results_pass_through_json() {
    let findings = tempfile::tempdir().unwrap();
    let audits = audit("serde_json", 1, None, findings.path()).unwrap();
    assert_all_fail_again("serde_json", findings.path());
    let read: Audits = serde_json::from_str(&json!(audits).to_string()).unwrap();
    assert_eq!((json!(read), &*read.formats[0].name), (json!(audits), "serde_json"));
}

#[test]
#[ignore = "needs a JDK and FLINK_HOME"]
fn slowly_every_saved_finding_of_kryo_and_jackson_fails_again() {
    for (id, can_copy) in [("kryo", true), ("jackson", false)] {
        let Family::Graph { open, .. } = find(id).unwrap().1.family else { panic!("{id} is a graph codec") };
        let findings = tempfile::tempdir().unwrap();
        let report =
            SubjectAudit::new().cases(100).run_here(&open(id, None).unwrap().checks, id, findings.path());
        assert_eq!(report.cases(Check::Copy) > 0, can_copy, "{report}");
        assert_all_fail_again(id, findings.path());
    }
}

#[test]
fn ids_are_unique_and_an_unknown_one_is_told_them() {
    assert_eq!(BTreeSet::from_iter(ids()).len(), ids().count());
    assert!(formats().all(|(id, format)| format.name() == id));
    let Err(error @ SubjectError::Unknown(_)) = runner("avro", None) else { panic!("avro is known") };
    assert!(ids().all(|id| error.to_string().contains(id)), "{error}");
}

#[test]
fn the_results_of_release_0_1_are_read() {
    let read = |file| {
        let saved: Value = serde_json::from_str(file).unwrap();
        serde_json::from_value::<Audits>(saved["result"].clone()).unwrap()
    };
    let mut audits = read(include_str!("../../../../cli/tests/golden/0.1/results/audit-59ade08a.json"));
    audits.extend(read(include_str!("../../../../cli/tests/golden/0.1/results/audit-a23a446e.json")));
    assert!(audits.graph_codecs[0].checkpoint_crash.is_some() && !audits.is_clean());
    assert!(ids().any(|id| id == audits.formats[0].name));
}

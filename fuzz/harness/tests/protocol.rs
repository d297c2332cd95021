//! No language owns the protocol: a short Python program speaks it, and is audited like any other subject.

use std::process::Command;
use std::sync::{Arc, Mutex};

use truecopy::Kind;
use truecopy_harness::supervisor::{Connection, Notation, Remote};
use truecopy_harness::{Abilities, Check, FindingKind, GraphChecks, GraphReport, SubjectAudit};

fn audit(codec: &'static str) -> GraphReport {
    let command = || {
        let mut command = Command::new("python3");
        command.args(["-c", include_str!("protocol.py")]);
        command
    };
    let connection = Connection::start(command).unwrap();
    assert_eq!(connection.about(), "Python's json");
    let connection = Arc::new(Mutex::new(connection));
    let kinds = [Kind::Null, Kind::Bool, Kind::I64, Kind::Text, Kind::List];
    let abilities = Abilities::holding(&kinds).sharing(&[Kind::List]).cycles();
    let checks =
        GraphChecks::new(|| Box::new(Remote::new(&connection, codec, Notation::PLANS, abilities.clone())));
    SubjectAudit::new().cases(30).run_here(&checks, codec, tempfile::tempdir().unwrap().path())
}

#[test]
#[ignore = "needs python3"]
fn a_python_subject_with_no_fault_is_clean() {
    let report = audit("sound");
    report.assert_no_new_losses();
    assert!(report.cases(Check::Cycles) > 0 && report.cases(Check::Copy) == 0, "{report}");
}

#[test]
#[ignore = "needs python3"]
fn a_python_subjects_planted_loss_is_found() {
    let report = audit("clamps");
    let [found] = report.findings() else { panic!("{report}") };
    assert_eq!((found.check(), found.examples()[0].at()), (Check::Values, Some("i64")), "{report}");
}

#[test]
#[ignore = "needs python3"]
fn a_python_subjects_death_is_a_finding_and_it_is_started_again() {
    let report = audit("dies");
    let [found] = report.findings() else { panic!("{report}") };
    let finding = found.examples()[0].finding();
    assert_eq!((finding.kind(), finding.value()), (FindingKind::Crash, Some("true")), "{report}");
    assert!(finding.message().contains("the truth is fatal"), "{report}");
}

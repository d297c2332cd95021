//! The audit of a graph codec is silent on sound codecs, and files each flaw under its own check.

mod deaths;
mod toy;

use std::panic::catch_unwind;

use toy::{Flaw, Toy};
use truecopy::Kind;
use truecopy_harness::{
    Abilities, Check, FindingKind, GraphLoss, GraphReport, Subject, SubjectAudit, fuzz_subject, reference,
};

fn audit(make: impl Fn() -> Box<dyn Subject>) -> GraphReport {
    SubjectAudit::new().cases(200).in_process().run(make)
}

fn audit_toy(flaw: Flaw, adjust: impl Fn(&mut Toy)) -> GraphReport {
    audit(|| {
        let mut toy = Toy::new(flaw);
        adjust(&mut toy);
        Box::new(toy)
    })
}

#[test]
fn the_reference_codec_passes_every_check() {
    let report = audit(reference);
    report.assert_no_new_losses();
    assert!(Check::ALL.iter().all(|&check| report.cases(check) >= 20), "{report}");
    assert!(!report.to_string().to_lowercase().contains("not tested"), "{report}");
}

#[test]
fn a_sound_codec_that_holds_a_real_lock_while_it_writes_passes() {
    let report = audit_toy(Flaw::None, |_| {});
    report.assert_no_new_losses();
    assert!(
        Check::ALL.iter().all(|&check| (report.cases(check) >= 20) == (check != Check::Canonical)),
        "{report}"
    );
}

#[test]
fn each_flaw_is_filed_under_one_check_and_shrunk() {
    use FindingKind::*;
    let expectations = [
        (Flaw::NarrowsNumbers, Check::Values, TypeChanged, Some("0i64")),
        (Flaw::RefusesNegatives, Check::Values, Refused, Some("-1i64")),
        (Flaw::PanicsOnEmptyText, Check::Values, Panic, Some("\"\"")),
        (Flaw::ForgetsFinishedNodes, Check::Sharing, SharingChanged, Some("[&1 [], *1]")),
        (Flaw::NullsBackEdges, Check::Cycles, TypeChanged, Some("&1 [*1]")),
        (Flaw::CopiesShallowly, Check::Copy, Aliased, Some("[[]]")),
        (Flaw::DropsFlushErrors, Check::Streams, Accepted, None),
        (Flaw::KeepsTableAfterFailure, Check::Reuse, Refused, None),
        (Flaw::LocksTooBriefly, Check::Interleaving, Refused, None),
    ];
    for (flaw, check, kind, value) in expectations {
        let report = audit_toy(flaw, |_| {});
        assert!(
            !report.is_clean() && report.findings().iter().all(|found| found.check() == check),
            "{flaw:?}\n{report}"
        );
        let found = report.findings().iter().find(|found| found.kind() == kind);
        let examples = found.unwrap_or_else(|| panic!("{flaw:?}\n{report}")).examples();
        assert!(
            value.is_none() || examples.iter().any(|example| example.finding().value() == value),
            "{flaw:?}\n{report}"
        );
        assert_eq!(examples[0].finding().timeline().is_some(), check == Check::Interleaving);
    }
}

#[test]
fn a_claim_that_is_not_kept_is_a_finding() {
    let plain = || Abilities::holding(toy::KINDS);
    let claims = [
        (plain(), Check::Values, FindingKind::ValueChanged),
        (plain().unordered().sharing(toy::KINDS), Check::Values, FindingKind::SharingChanged),
        (plain().unordered().canonical(), Check::Canonical, FindingKind::BytesChanged),
        (plain().unordered().type_names(), Check::Values, FindingKind::TypeChanged),
    ];
    for (abilities, check, kind) in claims {
        let report = SubjectAudit::new().cases(100).run(|| {
            let mut toy = Toy::new(Flaw::None);
            toy.abilities = abilities.clone();
            Box::new(toy)
        });
        assert!(
            report.findings().iter().any(|found| (found.check(), found.kind()) == (check, kind)),
            "{report}"
        );
    }
}

#[test]
fn the_report_says_what_was_not_tested() {
    let report = audit_toy(Flaw::RefusesNegatives, |toy| {
        toy.is_complete = false;
        toy.abilities =
            Abilities::holding(toy::KINDS).unordered().only_if(|value| !value.to_string().contains('-'));
    });
    report.assert_no_new_losses();
    for line in [
        "sharing       NOT TESTED",
        "cycles        NOT TESTED",
        "copy          NOT TESTED: the subject has no `copy`",
        "these kinds: unit, bool, i8,",
        "the identity of: text, list, map",
        "the order of maps and sets",
        "duplicates: every thread had a new instance",
        "cases that the subject does not hold",
    ] {
        assert!(report.to_string().contains(line), "{line}\n{report}");
    }
}

#[test]
fn an_audit_that_tested_nothing_is_not_clean() {
    for abilities in [Abilities::holding(&[]), Abilities::all().only_if(|_| false)] {
        assert!(!audit_toy(Flaw::None, |toy| toy.abilities = abilities.clone()).is_clean());
    }
}

#[test]
fn only_new_losses_fail_and_one_that_has_gone_is_pointed_out() {
    let narrows = GraphLoss::new(Check::Values, FindingKind::TypeChanged);
    let report = audit_toy(Flaw::NarrowsNumbers, |toy| toy.known_losses = vec![narrows.at(Kind::I64)]);
    assert!(report.is_clean() && report.findings()[0].is_known(), "{report}");
    assert!(!report.to_string().contains("did not occur"));

    let report = audit_toy(Flaw::NarrowsNumbers, |toy| toy.known_losses = vec![narrows.at(Kind::Text)]);
    assert!(catch_unwind(|| report.assert_no_new_losses()).is_err());
    assert!(report.to_string().contains("did not occur:\n  values: type-changed at text"), "{report}");
}

#[test]
fn a_seed_fixes_the_report() {
    let run =
        |seed| SubjectAudit::new().cases(60).seed(seed).run(|| Box::new(Toy::new(Flaw::NullsBackEdges)));
    assert_eq!(run(1).findings(), run(1).findings());
    assert_ne!(run(1).findings(), run(2).findings());
}

#[test]
fn subjects_of_one_name_are_told_apart_in_saved_files() {
    let saved_subject = |_| {
        let report =
            SubjectAudit::new().cases(20).in_process().run(|| Box::new(Toy::new(Flaw::NullsBackEdges)));
        let file = std::fs::read(report.findings()[0].examples()[0].path().unwrap()).unwrap();
        truecopy_harness::pipeline::SavedFinding::read(&file).unwrap().case.subject().unwrap().to_owned()
    };
    let [first, second] = [(); 2].map(saved_subject);
    assert_eq!(second, first + " 2");
}

#[test]
fn the_fuzz_entry_panics_on_new_losses_alone() {
    let fuzz = |known: &[GraphLoss]| {
        let make = || {
            let mut toy = Toy::new(Flaw::RefusesNegatives);
            toy.known_losses = known.to_vec();
            Box::new(toy) as _
        };
        let mut random = fastrand::Rng::with_seed(1);
        (0..100).for_each(|_| fuzz_subject(make, &std::array::from_fn::<u8, 99, _>(|_| random.u8(..))));
    };
    fuzz(&[GraphLoss::new(Check::Values, FindingKind::Refused).at(Kind::I64)]);
    let panic = catch_unwind(|| fuzz(&[])).unwrap_err();
    assert!(
        panic
            .downcast_ref::<String>()
            .unwrap()
            .contains("at i64: -1i64  gave  encoding failed: no minus sign")
    );
}

//! A subject that kills or hangs its process gets a report like any other.

use std::cell::Cell;
use std::hint::black_box;
use std::io::{Read, Write};
use std::process::Command;

use truecopy::{Codec, Graph, View};
use truecopy_harness::pipeline::{SavedFinding, Trial};
use truecopy_harness::supervisor::{Limits, replay_in};
use truecopy_harness::{
    Check, FindingKind, GraphLoss, GraphReport, Outcome, Subject, SubjectAudit, fuzz_subject,
};

/// Has only the required methods, and looks over each value before it writes it.
struct Wary(fn(View<'_>));

impl Subject for Wary {
    fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
        self.0(value);
        Ok(Codec::new().write_to(value, out)?)
    }

    fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
        Ok(Codec::new().read_from(input)?.ok_or("no message")?)
    }
}

fn count(value: View<'_>) -> usize {
    black_box(value.children().map(count).sum::<usize>()) + 1
}

fn recurses(value: View<'_>) {
    count(value);
}

/// Calls `visit` at each step of a walk that takes the value for a tree.
fn walk(value: View<'_>, mut visit: impl FnMut(usize)) {
    let mut level = vec![value];
    for depth in 0.. {
        level = Vec::from_iter(level.iter().flat_map(|part| part.children()).take(64));
        if level.is_empty() {
            return;
        }
        visit(depth);
    }
}

fn allocates(value: View<'_>) {
    let mut kept = Vec::new();
    walk(value, |depth| kept.push(black_box(Vec::<u8>::with_capacity(depth << 12))));
}

fn aborts(value: View<'_>) {
    walk(value, |depth| (depth > 100).then(std::process::abort).map_or((), drop));
}

fn audit(look: fn(View<'_>)) -> GraphReport {
    SubjectAudit::new().cases(40).run(|| Box::new(Wary(look)))
}

fn headings(report: &GraphReport) -> Vec<(Check, FindingKind)> {
    report.findings().iter().map(|found| (found.check(), found.kind())).collect()
}

#[test]
fn following_a_cycle_for_ever_is_a_finding_and_the_other_checks_go_on() {
    let report = audit(recurses);
    // Counting the paths through a diamond takes for ever too.
    let expected = [(Check::Sharing, FindingKind::Timeout), (Check::Cycles, FindingKind::StackOverflow)];
    assert_eq!(headings(&report), expected, "{report}");
    assert_eq!(report.findings()[1].examples()[0].finding().value(), Some("&1 [*1]"), "{report}");
    assert!([Check::Streams, Check::Reuse, Check::Interleaving].iter().all(|&check| report.cases(check) > 5));
    assert!(!report.is_clean() && report.to_string().contains("cycles in any check"), "{report}");
}

#[test]
fn a_saved_death_happens_again_in_the_test_that_found_it() {
    let report = audit(aborts);
    let example = &report.findings()[0].examples()[0];
    let saved = SavedFinding::read(&std::fs::read(example.path().unwrap()).unwrap()).unwrap();
    let this_test = || {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([saved.test.as_deref().unwrap(), "--exact", "--nocapture"]);
        command
    };
    let again = replay_in(
        &this_test,
        saved.case.subject().unwrap(),
        saved.test.as_deref(),
        Trial::Known(saved.case.clone()),
        Limits::RUST,
    );
    let again = again.unwrap().unwrap().finding.unwrap();
    assert_eq!((again.kind(), again.value()), (FindingKind::Crash, example.finding().value()));
}

#[test]
fn a_slow_leak_is_not_blamed_on_the_case_that_meets_the_limit() {
    fn leaks(_: View<'_>) {
        // Long enough for the audit to save its progress several times before the gibibyte is gone.
        std::thread::sleep(std::time::Duration::from_millis(2));
        std::mem::forget(black_box(Vec::<u8>::with_capacity(2 << 20)));
    }
    let report = SubjectAudit::new().cases(150).run(|| Box::new(Wary(leaks)));
    assert!(report.is_clean(), "{report}");
}

#[test]
fn the_other_losses_of_a_subject_do_not_hide_its_death() {
    struct Naive;

    fn write(value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
        out.write_all(b"[")?;
        value.children().try_for_each(|child| write(child, out))?;
        Ok(out.write_all(b"]")?)
    }

    impl Subject for Naive {
        fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
            write(value, out)
        }

        fn read_from(&mut self, _: &mut dyn Read) -> Outcome<Graph> {
            Ok(Graph::new())
        }
    }

    let report = SubjectAudit::new().cases(100).run(|| Box::new(Naive));
    for heading in [(Check::Values, FindingKind::TypeChanged), (Check::Cycles, FindingKind::StackOverflow)] {
        assert!(headings(&report).contains(&heading), "{report}");
    }
}

/// One closure makes them all, and each child has to get past the audits before its own.
#[test]
fn each_subject_of_a_loop_dies_in_its_own_way() {
    let deaths: [(fn(View<'_>), _); 4] = [
        (allocates, Some(FindingKind::OutOfMemory)),
        (|_| {}, None),
        (aborts, Some(FindingKind::Crash)),
        (|value| walk(value, |depth| _ = black_box(depth)), Some(FindingKind::Timeout)),
    ];
    for (look, kind) in deaths {
        let report = audit(look);
        assert_eq!(headings(&report), Vec::from_iter(kind.map(|kind| (Check::Cycles, kind))), "{report}");
    }
}

#[test]
fn a_death_on_a_deep_chain_is_a_finding_about_values() {
    let report = audit(|value| {
        let chain =
            std::iter::successors(Some(value), |link| link.children().next().filter(|_| link.len() == 1));
        (chain.take(100).count() == 48).then(std::process::abort);
    });
    assert_eq!(headings(&report), [(Check::Values, FindingKind::Crash)], "{report}");
}

#[test]
fn a_subject_that_survives_is_audited_in_this_process() {
    let made = Cell::new(0);
    let report = SubjectAudit::new().cases(5).run(|| {
        made.set(made.get() + 1);
        Box::new(Wary(|_| {}))
    });
    assert!(report.is_clean() && made.get() > 20, "{report}");
}

#[test]
fn the_fuzz_entry_does_not_risk_a_declared_death() {
    struct Declared(Wary);

    impl Subject for Declared {
        fn known_losses(&self) -> Vec<GraphLoss> {
            vec![GraphLoss::new(Check::Cycles, FindingKind::StackOverflow)]
        }

        fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
            self.0.write_to(value, out)
        }

        fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
            self.0.read_from(input)
        }
    }

    let (mut random, made) = (fastrand::Rng::with_seed(1), Cell::new(0));
    let make = || {
        made.set(made.get() + 1);
        Box::new(Declared(Wary(recurses))) as _
    };
    (0..300).for_each(|_| fuzz_subject(make, &std::array::from_fn::<u8, 200, _>(|_| random.u8(..))));
    assert!(made.get() > 600);
}

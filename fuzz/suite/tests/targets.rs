//! Every target is silent on the reference codec, and finds its planted defects.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::json;
use truecopy_harness::meter::Meter;
use truecopy_harness::pipeline::Effort;
use truecopy_harness::{Check, Finding, FindingKind, Oracle, SubjectAudit};
use truecopy_suite::{Defect, Difficulty, Maker, Target, conventional_test, reference};

#[global_allocator]
static METER: Meter = Meter::new(std::alloc::System);

fn inputs(seed: u64) -> impl Iterator<Item = Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || {
        let mut input = vec![0; random.usize(..300)];
        random.fill(&mut input);
        input
    })
}

#[track_caller]
fn assert_silent(target: &Target, input: &[u8], source: impl std::fmt::Debug) {
    let runner = target.runner(reference);
    if let Err(finding) = runner.run(input) {
        let case = runner.describe(&runner.case(input)).unwrap();
        panic!("{target:?} on {source:?}: {finding}\n{case}");
    }
}

#[test]
fn seeded_random_cases_give_no_finding() {
    for target in Target::all() {
        inputs(1).take(3000).for_each(|input| assert_silent(target, &input, &input));
    }
}

/// LeakSanitizer would report a leak as a finding, and a long campaign would run out of memory.
#[test]
fn cases_leave_no_memory_behind() {
    for target in Target::all().iter().filter(|target| !target.is_threaded()) {
        let peak = |rounds| {
            let run = || {
                (0..rounds)
                    .for_each(|_| inputs(5).take(100).for_each(|input| assert_silent(target, &input, &input)))
            };
            truecopy_harness::meter::measure(run).unwrap().1.peak_bytes
        };
        let (once, five_times) = (peak(1), peak(5));
        assert!(five_times <= once + 1024, "{target:?}: {once} bytes, then {five_times}");
    }
}

#[test]
fn a_stored_case_gives_the_same_verdict_as_its_input() {
    for runner in Target::all().iter().map(|target| target.runner(reference)) {
        for input in inputs(2).take(200) {
            let stored = serde_json::to_string(&runner.case(&input)).unwrap();
            let verdict = runner.check(&serde_json::from_str(&stored).unwrap()).unwrap();
            assert_eq!(verdict, runner.run(&input), "{stored}");
        }
    }
}

/// rmp-serde writes no names, so an untagged enum takes one struct for another, whatever their fields are called.
#[test]
fn a_declared_loss_that_needs_names_to_differ_is_not_blamed_on_an_odd_name() {
    let ty = |form, names, parts| json!({"form": form, "names": names, "parts": parts, "role": "plain", "title": 0});
    let number = json!([ty("i32", 0, json!([]))]);
    let runner = truecopy_suite::by_name::serde_formats.runner(reference);
    for odd in 1..=20 {
        let first = ty("newtype", 0, json!([ty("struct", odd, number.clone())]));
        let sample = json!({
            "type": ty("untagged", 0, json!([first, ty("struct", 0, number.clone())])),
            "value": {"parts": [[1, {"parts": [[0, {"int": "0"}]]}]]},
        });
        let body = json!({"format": "rmp-serde", "trial": {"cut": 0, "damage": [], "sample": sample}});
        let case = json!({"target": "serde_formats", "version": 1, "body": body});
        runner.check(&serde_json::from_value(case).unwrap()).unwrap().unwrap();
    }
}

/// The shrinker edits cases blindly. If an edit could make a sound codec fail, a finding could drift into that.
#[test]
fn no_case_that_the_shrinker_tries_fails_on_the_reference_codec() {
    let finding = Finding::new(Oracle::RoundTrip, FindingKind::ValueChanged, "");
    for runner in Target::all().iter().map(|target| target.runner(reference)) {
        let mut random = fastrand::Rng::with_seed(3);
        for input in inputs(3).take(12) {
            let (mut next, mut budget) = (Some(runner.case(&input)), 300);
            while let Some(case) = next.take() {
                runner.simplify(&case, &finding, &mut |candidate| {
                    budget -= 1;
                    let Some(Ok(verdict)) = (budget > 0).then(|| runner.check(&candidate)) else {
                        return false;
                    };
                    assert_eq!(verdict.err(), None, "{}", runner.describe(&candidate).unwrap());
                    let is_accepted = random.u8(..8) == 0;
                    next = is_accepted.then_some(candidate).or(next.take());
                    is_accepted
                });
            }
        }
    }
}

fn first_finding(target: &Target, make: Maker) -> Option<(Vec<u8>, Finding)> {
    let runner = target.runner(make);
    inputs(4).take(60_000).find_map(|input| runner.run(&input).err().map(|finding| (input, finding)))
}

#[test]
fn random_cases_find_every_plain_defect_that_leaves_the_process_alive() {
    let mut missed = Vec::new();
    for defect in
        Defect::all().iter().filter(|defect| !defect.is_fatal() && defect.difficulty() == Difficulty::Plain)
    {
        match first_finding(defect.target(), defect.maker()) {
            Some((input, _)) => assert_silent(defect.target(), &input, defect),
            None => missed.push(defect),
        }
    }
    assert!(missed.is_empty(), "{missed:?}");
}

#[test]
fn each_class_has_a_meaning_and_two_defects_or_more() {
    assert!(Defect::all().iter().all(|defect| !defect.class_meaning().is_empty()));
    assert_eq!(Defect::named("untyped-json").unwrap().class_meaning(), "types are erased");
    let mut classes = BTreeMap::new();
    Defect::all().iter().for_each(|defect| *classes.entry(defect.class()).or_insert(0) += 1);
    for class in (1..=16).filter(|&class| class != 4) {
        assert!(classes.get(&*format!("C{class}")) >= Some(&2), "C{class} in {classes:?}");
    }
}

#[test]
fn a_race_shrinks_to_one_switch() {
    for name in ["shared-codec", "checkpoint-crash", "lock-order"] {
        let defect = Defect::named(name).unwrap();
        let runner = defect.target().runner(defect.maker());
        let (input, found) = first_finding(defect.target(), defect.maker()).unwrap();
        let shrunk = runner.shrink(&runner.case(&input), found, None, Effort::USUAL);
        let stored = serde_json::to_value(&shrunk).unwrap();
        assert_eq!(stored["body"]["schedule"].as_array().unwrap().len(), 1, "{name}: {stored}");
        assert!(runner.check(&shrunk).unwrap().unwrap_err().timeline().is_some());
    }
}

/// Real threads with no scheduler, as users run them.
#[test]
fn free_running_threads_pass_on_the_reference_codec_and_the_baseline_can_fail() {
    assert_eq!(conventional_test(reference), Ok(()));
    assert!(conventional_test(Defect::named("untyped-json").unwrap().maker()).is_err());
}

/// Every clone pays for it.
#[test]
fn the_corpus_is_under_five_megabytes() {
    fn size(path: &Path) -> u64 {
        match fs::read_dir(path) {
            Ok(entries) => entries.map(|entry| size(&entry.unwrap().path())).sum(),
            Err(_) => fs::metadata(path).unwrap().len(),
        }
    }
    let bytes = size(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus"));
    assert!(bytes < 5_000_000, "{bytes}");
}

#[test]
fn planted_defects_are_found_through_the_public_trait() {
    let expectations = [
        ("nested-long-narrows", Check::Values),
        ("untracked-bytes", Check::Sharing),
        ("record-cycle-loses-edge", Check::Cycles),
        ("shallow-copy", Check::Copy),
        ("short-write", Check::Streams),
        ("unflushed-bytes", Check::Reuse),
        ("shared-codec", Check::Interleaving),
    ];
    for (name, check) in expectations {
        let make = Defect::named(name).unwrap().maker();
        let report = SubjectAudit::new().cases(200).in_process().run(|| make().into_subject());
        assert!(report.findings().iter().any(|found| found.check() == check), "{name}\n{report}");
    }
}

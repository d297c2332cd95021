//! The targets' large cases. Only their low rungs are quick in a debug build, so `truecopy hunt` climbs the rest.

use std::collections::BTreeMap;

use serde_json::json;
use truecopy_harness::meter::Meter;
use truecopy_harness::pipeline::{Case, Effort, Pace, Runner};
use truecopy_harness::{Finding, FindingKind, Oracle};
use truecopy_suite::{Defect, Target, reference};

#[global_allocator]
static METER: Meter = Meter::new(std::alloc::System);

fn count_of(case: &Case) -> usize {
    json!(case)["body"]["grown_to"].as_u64().unwrap() as usize
}

fn scalable() -> impl Iterator<Item = Runner<'static>> {
    let pace = Pace { seed: 1, has_corpus: true, climbed: u64::MAX };
    let runners = Target::all().iter().map(move |target| target.runner(reference).paced(pace));
    runners.filter(|runner| !runner.ladder().is_empty())
}

#[test]
fn each_series_passes_at_the_count_asked_for_and_goes_past_two_to_the_seventeenth() {
    assert_eq!(scalable().count(), 14);
    for runner in scalable() {
        let mut highest = BTreeMap::new();
        for input in runner.ladder() {
            let case = runner.case(input);
            let (count, words) = (count_of(&case), runner.describe(&case).unwrap());
            let top = highest.entry(json!(case)["body"]["pattern"].to_string()).or_insert(0);
            *top = count.max(*top);
            if [1, 2, 257].contains(&count) {
                let shape = runner.run(input).unwrap_or_else(|finding| panic!("{finding}\n{words}"));
                assert_eq!((shape.grown_to, runner.check(&case).unwrap()), (count, Ok(shape)), "{words}");
            }
        }
        assert!(highest.values().all(|&top| top > 1 << 17), "{highest:?}");
    }
}

#[test]
fn generated_patterns_pass_and_so_does_whatever_the_shrinker_makes_of_them() {
    let finding = Finding::new(Oracle::RoundTrip, FindingKind::ValueChanged, "");
    for runner in scalable() {
        let passes = |case: &Case| {
            assert_eq!(runner.check(case).unwrap().err(), None, "{}", runner.describe(case).unwrap());
        };
        let cases = (0..).filter_map(|round| runner.large_input(round)).map(|input| runner.case(&input));
        for (number, case) in cases.filter(|case| count_of(case) < 20).take(40).enumerate() {
            passes(&case);
            if number < 3 {
                runner.simplify(&case, &finding, &mut |candidate| {
                    passes(&candidate);
                    false
                });
            }
        }
    }
}

#[test]
fn the_ladder_finds_a_fault_of_scale_and_it_shrinks_to_the_first_count_that_fails() {
    let defect = Defect::named("large-table-kept").unwrap();
    let runner = defect.target().runner(defect.maker());
    let failure = |input: &Vec<u8>| Some((runner.case(input), runner.run(input).err()?));
    let (case, finding) = runner.ladder().iter().find_map(failure).unwrap();
    assert_eq!(
        (count_of(&case), count_of(&runner.shrink(&case, finding, None, Effort::USUAL))),
        (131_073, 2049)
    );
}

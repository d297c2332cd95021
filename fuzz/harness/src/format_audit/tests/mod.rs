//! Each check catches a planted fault, and is silent without it. Only the rounds that can see a fault are played.

mod faulty;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use self::faulty::*;
use super::growth::Growth;
use super::history::on_new_thread;
use super::model::{GRID_LEN, Sample};
use super::rounds::{EFFORT, Round};
use super::stray::stray_crashes;
use super::trial::Trials;
use super::{FormatAudit, FormatCase, Harm, Loss, declaration, filing};
use crate::Finding;
use crate::pipeline::Search;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Samples,
    Histories,
    Probes,
    Growth,
}

impl Part {
    fn rounds(self) -> Vec<Round> {
        match self {
            // Leaves, leaves in each place, words, and a few random samples.
            Part::Samples => {
                (0..2600).step_by(2).chain(GRID_LEN..GRID_LEN + 200).map(Round::Sample).collect()
            }
            Part::Histories => vec![Round::Histories, Round::Exits],
            Part::Probes => vec![Round::Borrowed, Round::Rereads],
            Part::Growth => {
                ["numbers", "escapes"].map(|name| Round::Growth(Growth::Wider(name.to_owned()))).into()
            }
        }
    }

    /// The format's own losses.
    fn findings(self, format: FormatAudit) -> Vec<Finding> {
        on_new_thread(|| {
            let (mut search, trials) = (Search::new(&format, EFFORT), Trials::new(&format));
            for round in self.rounds() {
                search.next_round(u64::MAX);
                format.play(&round, &mut search, &trials, 1);
                stray_crashes(&trials).for_each(|(case, crash)| search.report(case, crash));
            }
            let findings = search.finish().groups.into_iter().map(|group| group.finding);
            findings.filter(|finding| filing::cause_of(finding).is_none()).collect()
        })
    }
}

macro_rules! planted {
    ($($fault:ident $part:ident $declaration:literal)*) => {
        [$((FormatAudit::of::<Faulty<$fault>>(), Part::$part, $declaration)),*]
    };
}

/// Each fault's finding that has these words in its declaration.
static CAUGHT: LazyLock<Vec<Finding>> = LazyLock::new(|| {
    let planted = planted! {
        SHORT_WRITE Samples r#"Feature::Writer).needing("short"#
        UNFLUSHED Samples r#"Accepted, Feature::Writer).needing("failing"#
        INTERRUPTED_WRITE Samples r#"Refused, Feature::Writer).needing("interrupted"#
        SHORT_READ Samples r#"Unreadable, Feature::Reader).needing("short"#
        READ_ERROR_ENDS Samples r#"Accepted, Feature::Reader).needing("#
        CUT_OFF_MENDED Samples "cut-off"
        LATE_REMAINDER Samples "too late"
        BAD_OPTION Samples "option:spaced punctuation"
        SKIPS_NO_BOOL Samples "Unreadable, Feature::Ignored"
        DIRTY_BUFFER Histories r#"Unreadable, Feature::AfterFailure).needing("refusal"#
        LEAKED_DEPTH Histories r#"Unreadable, Feature::AfterFailure).needing("bad-input"#
        STUCK_WRITER Histories "broken-writer"
        SWALLOWED_REFUSAL Histories "Accepted, Feature::AfterFailure"
        WRAPPED_COUNTER Histories "Feature::ManyCalls"
        SCRATCH_AT_EXIT Histories "Panicked, Feature::ThreadExit"
        LENDS_OUTSIDE_LISTS Probes r#"Feature::Borrowed).needing("sequence"#
        NUMBER_AS_TEXT Probes "integer-as-text"
        DIGITS_OVERFLOW Probes "more-digits"
        EXTRA_ITEM_TAKEN Probes "Changed, Feature::FewerItems"
        QUADRATIC_ESCAPES Growth r#"Slow, Feature::Growth).needing("escapes"#
        COUNT_OF_16_BITS Growth r#"Changed, Feature::Long).needing("numbers"#
    };
    let caught = |(format, part, words): (FormatAudit, Part, &str)| {
        let findings = part.findings(format);
        let declarations = BTreeSet::from_iter(findings.iter().map(declaration::narrowest));
        let found = findings.into_iter().find(|finding| declaration::narrowest(finding).contains(words));
        found.unwrap_or_else(|| panic!("{} has no {words} in {declarations:#?}", format.name()))
    };
    planted.map(caught).into()
});

#[test]
fn each_planted_fault_is_caught_and_none_is_reported_without_it() {
    let sound = [Part::Samples, Part::Histories, Part::Probes, Part::Growth];
    let sound = sound.map(|part| part.findings(FormatAudit::of::<Faulty<NONE>>())).concat();
    for caught in CAUGHT.iter() {
        // JSON has losses of its own, but only in plain round trips.
        let is_alike = |own: &&Finding| {
            Loss::of(own).feature() == Loss::of(caught).feature() && own.filing().symptom != "last digit"
        };
        assert_eq!(sound.iter().find(is_alike), None, "{caught}");
    }
}

#[test]
fn a_panic_that_only_the_shrinking_of_another_loss_meets_is_reported() {
    let format = FormatAudit::of::<Faulty<PANIC_AT_THE_LIMIT>>();
    let case = FormatCase::of(Sample::text("a".repeat(5000)), Vec::new());
    let mut search = Search::new(&format, EFFORT);
    assert_eq!(search.run(case.clone()).as_ref().map(Harm::of), Some(Harm::Refused));
    assert_eq!(
        Vec::from_iter(search.finish().groups.iter().map(|group| Harm::of(&group.finding))),
        [Harm::Refused, Harm::Panicked]
    );

    // A fuzz target too, though the first loss is declared.
    let mut format = format;
    format.known_losses = const { &[Loss::any(super::Feature::Long)] };
    assert_eq!(crate::Property::check_new(&format, case).err().as_ref().map(Harm::of), Some(Harm::Panicked));
}

#[test]
#[ignore = "compiles a crate"]
fn slowly_each_pasted_test_fails_with_its_fault_and_passes_without() {
    let harness = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = harness.join("../../target/planted-reproducers");
    let mut source = format!(
        "#![cfg(test)]\n#![deny(warnings)]\n#[path = {:?}]\nmod faulty;\n",
        harness.join("src/format_audit/tests/faulty.rs")
    );
    for (at, test) in CAUGHT.iter().map(|finding| finding.filing().test.as_deref().unwrap()).enumerate() {
        let name = &test[test.find("Faulty<").unwrap()..];
        let sound = test.replace(&name[..=name.find('>').unwrap()], "Faulty<{ crate::faulty::NONE }>");
        source += &format!(
            "mod faulty_{at} {{\nuse crate::faulty::Faulty;\n{test}}}\nmod sound_{at} {{\nuse crate::faulty::Faulty;\n{sound}}}\n"
        );
    }
    // The trait alone, which spares building the harness again.
    let declared = include_str!("../format.rs");
    let declared =
        &declared[declared.find("pub trait SerdeFormat").unwrap()..declared.find("type Filter").unwrap()];
    source += "extern crate self as truecopy_harness;\nuse std::{error::Error, io::{Read, Write}};\nuse serde::{Serialize, de::DeserializeOwned};\n";
    source += &format!("type Loss = ();\n{declared}");
    let manifest = "[package]\nname = 'planted'\nedition = '2024'\n[workspace]\n[profile.dev]\ndebug = false\n[dependencies]
serde = { version = '*', features = ['derive'] }\nserde_bytes = '*'\nserde_json = '*'\n";
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("src/lib.rs"), source).unwrap();
    fs::copy(harness.join("../../Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let run = |tests: String| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&folder).args([
            "test",
            "--offline",
            "--lib",
            "--target-dir=../reproducers/target",
            &tests,
        ]);
        let output = cargo.output().unwrap();
        (
            output.status.success(),
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        )
    };
    let (passes, output) = run("sound_".to_owned());
    assert!(passes && output.contains(&format!("{} passed", CAUGHT.len())), "{output}");
    for (at, finding) in CAUGHT.iter().enumerate() {
        assert!(!run(format!("faulty_{at}::")).0, "{}", finding.filing().test.as_deref().unwrap());
    }
}

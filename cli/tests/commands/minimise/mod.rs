//! `minimise`. The tests that build a project are ignored, and `ci/extended` runs them.

mod toy;

use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fs, thread};

use serde_json::json;
use tempfile::tempdir;

use self::toy::Toy;
use crate::{Run, truecopy};

const REDUNDANT: &[(&str, &str)] = &[("a", "a"), ("ab", "ab"), ("abc", "abc"), ("cd", "cd"), ("def", "def")];

/// Many inputs that reach little.
fn crowd(toy: &Toy, letters: &[u8], count: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..count {
        let input: String =
            (0..random.usize(1..6)).map(|_| char::from(*random.choice(letters).unwrap())).collect();
        toy.put("fuzz/corpus/letters", &[(&number.to_string(), &input)]);
    }
}

#[test]
fn outside_a_project_it_says_so() {
    let folder = tempdir().unwrap();
    truecopy(&folder, "minimise").exits(2).notes("there is no cargo-fuzz project");
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn a_check_changes_nothing_a_run_shrinks_and_a_second_run_changes_nothing() {
    let toy = Toy::with(REDUNDANT);
    toy.put("fuzz/corpus", &[("regressions/letters/a", "a"), ("regressions/letters/again", "a")]);
    let (before, regressions) = (toy.files("fuzz/corpus"), toy.files("fuzz/corpus/regressions"));
    toy.minimise("letters --edges --check").exits(1).says("3 removed");
    assert_eq!(toy.files("fuzz/corpus"), before);

    let report = &toy.minimise("letters --edges --json").exits(0).json()["targets"][0];
    let features = report["before"]["features"].as_u64().unwrap();
    assert!(features > 6);
    assert_eq!(report["before"], json!({ "files": 5, "bytes": 11, "features": features }));
    assert_eq!(report["after"], json!({ "files": 2, "bytes": 6, "features": features }));
    assert_eq!(toy.names(), ["abc", "def"]);
    assert_eq!(toy.files("fuzz/corpus/regressions"), regressions);

    let after = toy.files("fuzz/corpus");
    for arguments in ["letters --edges", "letters --edges --check", "letters --check"] {
        toy.forget();
        toy.minimise(arguments).exits(0).says("already minimal");
        assert_eq!(toy.files("fuzz/corpus"), after);
    }
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn libfuzzer_agrees_that_nothing_was_lost() {
    let toy = Toy::with(&[]);
    crowd(&toy, b"abcdef", 300);
    fs::rename(toy.path("fuzz/corpus/letters"), toy.path("original")).unwrap();
    toy.minimise("letters --add original").exits(0);
    let kept = toy.names().len();
    assert!(kept < 60);
    let mut merge = Command::new("cargo");
    merge.args(
        "fuzz run --fuzz-dir fuzz -s none --no-trace-compares --target-dir fuzz/target/fuzz".split(' '),
    );
    merge
        .args(["letters", "fuzz/corpus/letters", "original", "--", "-merge=1"])
        .env_remove("RUSTC_BOOTSTRAP");
    Run::of(merge.current_dir(toy.path(""))).exits(0).notes(" 0 new files with 0 new features");
    toy.minimise("letters --edges").exits(0);
    assert!(toy.names().len() < kept);
}

/// The shortest input calls nothing, so all that it has of its own is its depth of stack.
#[test]
#[ignore = "needs cargo-fuzz"]
fn the_input_that_runs_first_keeps_its_features() {
    let toy = Toy::with(&[("shallow", "."), ("deep", ".a"), ("spare", "a"), ("long", ".ab")]);
    toy.minimise("letters --edges").exits(0);
    assert_eq!(toy.names(), ["long", "shallow"]);
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn inputs_that_crash_hang_or_exhaust_memory_are_kept_and_reported() {
    let toy =
        Toy::with(&[("a", "a"), ("ab", "ab"), ("crash", "!"), ("hang", "a~"), ("memory", "#"), ("z", "cde")]);
    toy.put("more", &[("added-crash", "f!")]);
    for _ in 0..2 {
        let report =
            toy.minimise("letters --edges --add more --timeout 3 --memory 200 --json").exits(1).json();
        let failing = report["targets"][0]["failing"].as_array().unwrap().iter();
        let name = |path: &serde_json::Value| path.as_str().unwrap().rsplit('/').next().unwrap().to_owned();
        let mut failing: Vec<_> = failing.map(|it| format!("{} {}", name(&it["path"]), it["kind"])).collect();
        failing.sort();
        let kinds =
            [r#"added-crash "crash""#, r#"crash "crash""#, r#"hang "timeout""#, r#"memory "out-of-memory""#];
        assert_eq!(failing, kinds);
        assert_eq!(toy.names(), ["ab", "added-crash", "crash", "hang", "memory", "z"]);
    }
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn names_links_and_what_is_not_an_input_survive() {
    const DIGEST_OF_A: &str = "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8";
    let long = ".".repeat((1 << 20) + 3) + "f";
    let odd = "-odd, name\n\u{1b}[31m";
    let toy = Toy::with(&[(DIGEST_OF_A, "a"), ("mine", "a"), (odd, "b"), ("sub/c", "c"), ("long", &long)]);
    toy.put("fuzz/corpus/letters", &[(".gitkeep", ""), ("regressions/a", "a"), ("spare", "f")]);
    symlink("sub/c", toy.path("fuzz/corpus/letters/link")).unwrap();
    toy.put("fuzz/corpus", &[("letters/README.md", "abcdef"), ("letters/lent", "a"), ("twin/own", "a")]);
    symlink("../letters/lent", toy.path("fuzz/corpus/twin/borrowed")).unwrap();
    fs::rename(toy.path("fuzz/corpus"), toy.path("corpus")).unwrap();
    symlink("../corpus", toy.path("fuzz/corpus")).unwrap();
    toy.minimise("letters --edges").exits(0);
    let kept = [odd, ".gitkeep", "README.md", "lent", "link", "long", "mine", "regressions/a", "sub/c"];
    assert_eq!(toy.names(), kept);
    assert!(toy.path("fuzz/corpus").is_symlink());
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn a_linked_folder_loses_only_what_libfuzzer_named() {
    let [spare, needed] = ["0", "1"].map(|digit| digit.repeat(40));
    let toy = Toy::with(&[(&spare, "a"), (&needed, "ab"), ("fixture", "a"), ("sub/crash", "!")]);
    fs::rename(toy.path("fuzz/corpus/letters"), toy.path("fixtures")).unwrap();
    symlink("../../fixtures", toy.path("fuzz/corpus/letters")).unwrap();
    toy.minimise("letters --edges").exits(1).says("Left alone").says("fixtures/sub/crash\n  crash: ");
    assert_eq!(toy.names(), [&needed, "fixture", "sub/crash"]);
    assert!(toy.path("fuzz/corpus/letters").is_symlink());
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn what_is_removed_is_listed_and_the_printed_command_brings_it_back() {
    let toy = Toy::with(&[("ab", "ab"), ("it's spare", "a"), ("sub/spare", "b")]);
    let before = toy.files("fuzz/corpus");
    let run = toy.minimise("letters --edges").exits(0).says(" spare'\n").says("letters/sub/spare\n");
    assert_eq!(toy.names(), ["ab"]);
    toy.put("fuzz/corpus/letters", &[("sub/spare", "a")]);
    let second = &toy.minimise("letters --edges --json").exits(0).json()["targets"][0];
    assert_eq!(second["removed_files"], json!([format!("{}/sub/spare", second["corpus"].as_str().unwrap())]));
    assert_eq!(toy.files(second["backup"].as_str().unwrap()), [("sub/spare".into(), b"a".to_vec())].into());

    let restore = run.out.lines().find_map(|line| line.strip_prefix("To get them back: ")).unwrap();
    Run::of(Command::new("bash").args(["-c", restore])).exits(0);
    assert_eq!(toy.files("fuzz/corpus"), before);
}

#[test]
#[ignore = "needs cargo-fuzz, and builds with AddressSanitizer"]
fn what_fails_only_under_plain_cargo_fuzz_is_kept_and_evicts_nothing() {
    let toy = Toy::with(&[
        ("a", "a"),
        ("ab", "ab"),
        ("leak", "&"),
        ("leak-too", "&"),
        ("over", ">"),
        ("wide", "ab>"),
    ]);
    toy.put("fuzz/corpus/letters", &[("long-leak", "&&"), ("long-over", ">>"), ("crash", "!")]);
    toy.put("more", &[("added", "a>")]);
    let report =
        Run::of(&mut toy.by_default("letters --edges --add more --timeout 60 --json")).exits(1).json();
    assert_eq!(toy.names(), ["ab", "added", "crash", "leak", "long-leak", "long-over", "over", "wide"]);
    let failing = report["targets"][0]["failing"].as_array().unwrap();
    let saying =
        |words| failing.iter().filter(|input| input["message"].as_str().unwrap().contains(words)).count();
    assert_eq!((failing.len(), saying("heap-buffer-overflow"), saying("leaked")), (7, 4, 2), "{report}");
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn shards_come_together_and_are_only_read() {
    let toy = Toy::with(&[("seed", "ab")]);
    toy.put(
        "shards",
        &[("1/letters/seed", "cd"), ("1/twin/new", "a"), ("2/letters/e", "ee"), ("2/letters/b", "b")],
    );
    let shards = toy.files("shards");
    let merge = "--edges --add shards/1 --add shards/2";
    toy.minimise(&format!("{merge} --check")).exits(1).says("3 added");
    assert!(!toy.path("fuzz/corpus/twin").exists());
    toy.minimise(merge).exits(0).says("3 added");
    assert_eq!(toy.names(), ["034778198a045c1ed80be271cdd029b76874f6fc", "e", "seed"]);
    assert_eq!(toy.files("fuzz/corpus/twin").len(), 1);
    assert_eq!(toy.files("shards"), shards);
    toy.forget();
    toy.minimise(merge).exits(0).says("already minimal");
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn the_package_may_be_elsewhere_and_built_with_features() {
    let toy = Toy::with(&[("x", "x"), ("y", "y")]);
    toy.minimise("letters --edges --check").exits(1);
    fs::rename(toy.path("fuzz"), toy.path("tests")).unwrap();
    toy.minimise("letters --edges --check --fuzz-dir tests -- --features extra").exits(0);
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn random_coverage_loses_nothing_steady_and_changes_nothing_twice() {
    let toy = Toy::with(&[]);
    crowd(&toy, b"abcdef??", 200);
    toy.minimise("letters").exits(0);
    let after = toy.files("fuzz/corpus");
    assert!(after.len() < 100);
    assert!(b"abcdef?".iter().all(|letter| after.values().any(|input| input.contains(letter))));
    for _ in 0..5 {
        toy.minimise("letters").exits(0);
        assert_eq!(toy.files("fuzz/corpus"), after);
    }
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn two_runs_at_once_take_turns() {
    let toy = Toy::with(REDUNDANT);
    toy.put("", &[("one/1", "!"), ("two/2", "..")]);
    thread::scope(|scope| {
        for (folder, code) in [("one", 1..=1), ("two", 0..=1)] {
            let mut command = toy.command(&format!("letters --edges --add {folder}"));
            scope.spawn(move || assert!(code.contains(&Run::of(&mut command).code)));
        }
    });
    assert_eq!(toy.names(), ["1", "2", "abc", "def"]);
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn killed_at_any_moment_it_leaves_the_old_corpus_or_the_new() {
    let toy = Toy::with(&[]);
    let refill = || {
        crowd(&toy, b"abcdef", 1000);
        toy.files("fuzz/corpus/letters")
    };
    let old = refill();
    toy.minimise("letters --check").exits(1);
    let started = Instant::now();
    toy.minimise("letters").exits(0);
    let (whole, new) = (started.elapsed(), toy.files("fuzz/corpus/letters"));
    // Five moments spread over the run, and five from when it begins to build the result.
    for moment in 0..10 {
        refill();
        let aside = toy.path("fuzz/corpus/.minimising-letters");
        let _ = fs::remove_dir_all(&aside);
        let mut run = toy.command("letters").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while moment >= 5 && !aside.exists() && run.try_wait().unwrap().is_none() {
            thread::sleep(whole / 2000);
        }
        thread::sleep(if moment < 5 { whole * moment / 5 } else { whole * (9 - moment) / 100 });
        run.kill().and_then(|()| run.wait()).unwrap();
        assert!([&old, &new].contains(&&toy.files("fuzz/corpus/letters")), "at moment {moment}");
    }
    toy.minimise("letters").exits(0);
    assert_eq!(toy.files("fuzz/corpus").len(), new.len());
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn what_cannot_be_done_is_named_and_nothing_changes() {
    let toy = Toy::with(REDUNDANT);
    toy.put("loose", &[("input", "a")]);
    toy.minimise("leters").exits(2).notes("the project has: letters, twin");
    toy.minimise("").exits(2).notes("twin cannot be used: it holds no inputs");
    toy.minimise("letters --add missing").exits(2).notes("cannot list missing");
    toy.minimise("--add loose").exits(2).notes("no folder named for a target");
    symlink("letters", toy.path("fuzz/corpus/twin")).unwrap();
    toy.minimise("letters").exits(2).notes("letters and twin share it");
    fs::remove_file(toy.path("fuzz/corpus/twin")).unwrap();
    toy.put("fuzz/corpus/regressions", &[("a", "a")]);
    symlink("regressions", toy.path("fuzz/corpus/twin")).unwrap();
    toy.minimise("twin").exits(2).notes("regressions are never minimised");
    toy.put("fuzz", &[("letters.rs", "not Rust")]);
    toy.minimise("letters").exits(2).notes("cargo fuzz build failed");
    assert_eq!(toy.names().len(), REDUNDANT.len());
}

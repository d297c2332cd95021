//! What one night leaves in git for the next: the baseline, the hosted state, and the proposed corpus.

use std::process::Command;
use std::{env, fs};

use tempfile::{TempDir, tempdir};

use super::{script, write};
use crate::{Run, checkout};

/// The codec's cost is the number in the file `cost`.
const GATE: &str = r#"[ ! -e broken ] || exit 2
echo "$(git show "$1:cost") to $(cat cost)"; [ "$(cat cost)" -le "$(git show "$1:cost")" ]"#;
const FUNCTIONS: &str = r#"
commit() { echo "$1" >cost; git add .; GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -q --allow-empty -m "$1"; }
night() { "$TRUECOPY" nightly --steps benchmarks "$@"; }
"#;

/// A repository `ours`, whose remote is `origin`.
struct Repository(TempDir);

impl Repository {
    fn new() -> Self {
        let repository = Self(tempdir().unwrap());
        let path = |name: &str| repository.0.path().join(name);
        write(&path("ours/fuzz/Cargo.toml"), r#"name = "truecopy-fuzz""#);
        write(&path("ours/.gitignore"), "target\nbroken\n");
        script(&path("ours/ci/bench-gate"), GATE);
        script(&path("bin/gh"), r#"if [ "$2" = list ]; then echo "$OPEN"; else echo "gh $*"; fi"#);
        for name in ["ci/propose-corpus", "ci/nightly-state"] {
            fs::copy(checkout().join(name), path("ours").join(name)).unwrap();
        }
        repository
            .shell("git init -b main --bare ../origin; git init -b main; git remote add origin ../origin")
            .exits(0);
        repository
    }

    fn shell(&self, line: &str) -> Run {
        let mut shell = Command::new("bash");
        let search = format!("{}:{}", self.0.path().join("bin").display(), env::var("PATH").unwrap());
        shell.args(["-ec", &format!("{FUNCTIONS}{line}")]).current_dir(self.0.path().join("ours"));
        shell
            .env("PATH", search)
            .env("TRUECOPY", env!("CARGO_BIN_EXE_truecopy"))
            .env_remove("TRUECOPY_RESULTS");
        let who = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        Run::of(shell.envs(who.map(|variable| (variable, "test"))))
    }
}

#[test]
#[ignore = "needs git"]
fn a_slowdown_fails_until_it_is_mended_or_accepted() {
    let repository = Repository::new();
    for (line, code, words) in [
        ("commit 10; commit 20; night", 1, "10 to 20; no commit had passed before"),
        ("commit 20; night", 1, "10 to 20"),
        ("night --base HEAD", 0, "20 to 20"),
        ("touch broken; night", 2, "could not run"),
        ("rm -r broken target; night", 1, "10 to 20"),
        // A mend that is not committed does not clear HEAD.
        ("echo 10 >cost; night", 0, "10 to 10"),
        ("git checkout -q cost; night", 1, "10 to 20"),
        ("commit 9; night", 0, "10 to 9"),
        (
            "git checkout -q --orphan new; commit 10; git branch -D main; git gc -q --prune=now; night",
            1,
            "9 to 10",
        ),
        ("echo 11 >cost; night --accept-slowdown", 2, "differs from HEAD"),
        ("commit 11; night --accept-slowdown", 0, "9 to 11; accepted"),
        ("commit 12; night", 1, "11 to 12"),
        ("touch broken; night --accept-slowdown; rm broken; night", 0, "12 to 12"),
    ] {
        repository.shell(line).exits(code).says(words);
    }
}

#[test]
#[ignore = "needs git"]
fn a_first_night_in_a_shallow_clone_does_not_compare_head_with_itself() {
    let line =
        r#"commit 10; commit 20; git clone -q --depth 1 "file://$PWD" ../shallow; cd ../shallow; night"#;
    Repository::new().shell(line).exits(2).says("unshallow");
}

#[test]
#[ignore = "needs git"]
fn a_hosted_night_starts_from_the_findings_and_the_baseline_of_the_last() {
    let repository = Repository::new();
    let on_a_new_machine = |line: &str| {
        let clone = "rm -rf ../new; git clone -q --no-local ../origin ../new; cd ../new";
        repository.shell(&format!("{clone}; ci/nightly-state restore target/nightly; {line}"))
    };
    repository.shell("commit 10; git push origin main").exits(0);
    on_a_new_machine("ci/nightly-state save absent").exits(0).says("has not changed");
    on_a_new_machine("night; ci/nightly-state save target/nightly").exits(0);
    repository.shell("git checkout -q --orphan new; commit 20; git push -f origin new:main").exits(0);
    on_a_new_machine("night").exits(1).says("10 to 20");

    let findings = || on_a_new_machine("cd target/nightly/findings; echo */*").exits(0).out;
    on_a_new_machine(
        "mkdir -p {1,2}/findings/t; touch 1/findings/t/a 2/findings/t/{b,c}; ci/nightly-state save 1 2",
    )
    .exits(0);
    on_a_new_machine("mkdir clean; ci/nightly-state save clean").exits(0);
    assert_eq!(findings(), "t/a t/b t/c\n");
    on_a_new_machine("mkdir -p 1/findings/t 2/resolved/t; touch 1/findings/t/a 2/resolved/t/{a,b}; ci/nightly-state save 1 2").exits(0);
    assert_eq!(findings(), "t/a t/c\n");
}

#[test]
#[ignore = "needs git"]
fn a_changed_corpus_is_proposed_and_only_inputs_change() {
    let repository = Repository::new();
    let shell = |line: &str| repository.shell(line);
    for name in [
        "ours/corpus/a/old",
        "ours/corpus/a/.keep",
        "ours/corpus/regressions/a/bug",
        "night/target/nightly/summary.md",
    ] {
        write(&repository.0.path().join(name), name);
    }
    shell("ln -s .keep corpus/a/link; commit 1").exits(0);

    shell("ci/propose-corpus ../night").exits(2).notes("there are no inputs");
    shell("cp -r corpus ../night; ci/propose-corpus ../night").exits(0).says("has not changed");
    shell(
        "cd ../night/corpus; mv a/old a/first; rm a/.keep a/link; mv regressions/a/bug regressions/a/other",
    )
    .exits(0);
    shell("ci/propose-corpus ../night").exits(0).says("gh pr create").says(": corpus/a/old");
    let second = shell("mv ../night/corpus/a/{first,new}; OPEN=7 ci/propose-corpus ../night")
        .exits(0)
        .says("gh pr edit 7");
    let proposed =
        shell("git -C ../origin ls-tree -r --name-only nightly-corpus corpus; git status --short").out;
    assert_eq!(proposed, "corpus/a/.keep\ncorpus/a/link\ncorpus/a/new\ncorpus/regressions/a/bug\n");
    let fetch = second.out.lines().find_map(|line| line.strip_prefix("The last proposal is kept: ")).unwrap();
    shell(&format!("{fetch}; git ls-tree -r --name-only FETCH_HEAD")).exits(0).says("corpus/a/first");
}

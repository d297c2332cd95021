//! The commit that the benchmarks are compared with: the last that passed.
//!
//! A git ref holds it, so it outlasts `cargo clean`, and the commit outlasts a rewritten history.

use std::process::Command;

use super::Nightly;
use crate::inputs::write_whole;
use crate::process::answer;
use crate::{EngineError, Result};

const REF: &str = "refs/truecopy/baseline";
/// A copy in the night's folder, for `ci/nightly-state`.
const FILE: &str = "baseline";

pub(super) struct Baseline<'a>(pub &'a Nightly);

impl Baseline<'_> {
    pub fn get(&self) -> Option<String> {
        self.commit(REF)
    }

    pub fn set(&self, commit: &str) -> Result<()> {
        self.git(&["update-ref", "--create-reflog", REF, commit])?;
        write_whole(&self.0.out.join(FILE), format!("{commit}\n").as_bytes())
    }

    /// Where to start if none has passed: the latest commit of a day ago before this one, or else the one before
    /// this, or else the only one.
    pub fn first(&self) -> Result<String> {
        if self.commit("HEAD^").is_some() {
            let yesterday =
                self.git(&["rev-list", "--first-parent", "-1", "--before=24 hours ago", "HEAD^"])?;
            return if yesterday.is_empty() { self.git(&["rev-parse", "HEAD^"]) } else { Ok(yesterday) };
        }
        if self.git(&["rev-parse", "--is-shallow-repository"])? == "true" {
            return Err(EngineError::Lacks {
                problem: "no commit has passed the benchmarks, and this clone has none but HEAD".to_owned(),
                advice: "Run git fetch --unshallow.",
            });
        }
        self.git(&["rev-parse", "--verify", "HEAD"])
    }

    /// HEAD, if a verdict on the working tree is one on that commit. The night itself changes the corpus.
    pub fn tested(&self) -> Option<String> {
        let changes =
            ["--no-optional-locks", "status", "--porcelain", "--untracked-files=no", "--", ".", ":!corpus"];
        self.commit("HEAD").filter(|_| self.git(&changes).is_ok_and(|changes| changes.is_empty()))
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        self.git(&["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
            .ok()
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        answer("git", Command::new("git").args(arguments).current_dir(self.0.checkout.root()))
    }
}

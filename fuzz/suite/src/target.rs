//! A fuzz target: a property of our codec, declared once for every engine.

use truecopy_harness::pipeline::Runner;

use crate::{Maker, targets};

/// A property of our codec that can be fuzzed.
pub struct Target {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) is_threaded: bool,
    pub(crate) runner: fn(Maker) -> Runner<'static>,
}

impl Target {
    /// Every target.
    pub fn all() -> &'static [&'static Target] {
        targets::ALL
    }

    /// The target called `name`.
    pub fn named(name: &str) -> Option<&'static Target> {
        Self::all().iter().copied().find(|target| target.name == name)
    }

    /// Its name under `cargo fuzz` and `truecopy hunt`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it checks, in a line.
    pub fn about(&self) -> &'static str {
        self.about
    }

    /// Whether its cases run on several threads, under a schedule.
    pub fn is_threaded(&self) -> bool {
        self.is_threaded
    }

    /// Runs its cases on codecs from `make`.
    pub fn runner(&self, make: Maker) -> Runner<'static> {
        (self.runner)(make)
    }
}

impl std::fmt::Debug for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Target({})", self.name)
    }
}

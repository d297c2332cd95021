//! The list of bugs, as `fuzz/real-bugs.toml` has it. That file's first lines explain its fields.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::outside::Release;
use crate::{EngineError, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Catalogue {
    #[serde(rename = "crate")]
    pub crates: BTreeMap<String, Crate>,
    #[serde(rename = "adapter")]
    pub adapters: BTreeMap<String, Adapter>,
    #[serde(rename = "bug")]
    pub bugs: Vec<Bug>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Crate {
    #[serde(default)]
    pub features: Vec<String>,
    #[serde(default)]
    pub with: Vec<String>,
    pub entry: Entry,
}

/// A way to call a package from PyPI or npm.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Adapter {
    pub language: Language,
    pub package: String,
    #[serde(default)]
    pub with: Vec<String>,
    pub source: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Language {
    Python,
    JavaScript,
}

/// The bodies of the functions of a `SerdeFormat`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    #[serde(default)]
    pub items: String,
    #[serde(default)]
    pub options: Vec<String>,
    pub encode: String,
    pub decode: String,
    pub encode_with: Option<String>,
    pub encode_to: Option<String>,
    pub decode_from: Option<String>,
    pub decode_prefix: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Bug {
    pub name: String,
    pub about: String,
    pub source: String,
    #[serde(default, rename = "crate")]
    pub package: String,
    /// In place of a crate.
    pub adapter: Option<String>,
    pub affected: String,
    pub fixed: Option<String>,
    #[serde(default)]
    affected_with: Vec<String>,
    #[serde(default)]
    fixed_with: Vec<String>,
    #[serde(default)]
    pub shows: Vec<String>,
    pub out_of_reach: Option<String>,
    entry: Option<Entry>,
    fixed_entry: Option<Entry>,
}

impl Catalogue {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(EngineError::io("read", path))?;
        Self::parse(&text).map_err(|reason| EngineError::unusable(path, reason))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let catalogue: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        // Each becomes the name of a folder and of a package.
        let is_plain = |name: &str| {
            !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
        };
        if let Some(name) = catalogue
            .crates
            .keys()
            .chain(catalogue.adapters.keys())
            .chain(catalogue.bugs.iter().map(|bug| &bug.name))
            .find(|name| !is_plain(name))
        {
            return Err(format!("{name:?} is not a name of letters, digits, `-` and `_`"));
        }
        for (at, bug) in catalogue.bugs.iter().enumerate() {
            let lack = match () {
                () if catalogue.bugs[..at].iter().any(|earlier| earlier.name == bug.name) => {
                    "name of its own"
                }
                () if bug.out_of_reach.is_some() => continue,
                () if bug.adapter.as_ref().is_some_and(|it| !catalogue.adapters.contains_key(it)) => {
                    "adapter of that name"
                }
                () if bug.adapter.is_none() && !catalogue.crates.contains_key(&bug.package) => {
                    "entry for its crate"
                }
                () if bug.shows.is_empty() => "`shows`, so any loss would count for it",
                () => continue,
            };
            return Err(format!("the bug {} has no {lack}", bug.name));
        }
        Ok(catalogue)
    }

    /// The affected release of a bug that is within reach, and the fixed one.
    pub fn releases<'c>(&'c self, bug: &'c Bug) -> (Release<'c>, Option<Release<'c>>) {
        let release = |role, version: &str, with: &'c [String], entry: Option<&'c Entry>| {
            let newest = self.newest(&bug.package);
            let (entry, with) =
                (entry.or(bug.entry.as_ref()).unwrap_or(newest.entry), [newest.with, with.to_vec()].concat());
            Release {
                folder: format!("{}-{role}", bug.name),
                requirement: format!("={version}"),
                with,
                entry,
                ..newest
            }
        };
        let fixed = bug
            .fixed
            .as_ref()
            .map(|fixed| release("fixed", fixed, &bug.fixed_with, bug.fixed_entry.as_ref()));
        (release("affected", &bug.affected, &bug.affected_with, None), fixed)
    }

    pub fn newest<'c>(&'c self, package: &'c str) -> Release<'c> {
        let Crate { features, with, entry } = &self.crates[package];
        Release {
            folder: format!("{package}-newest"),
            package,
            requirement: "*".to_owned(),
            features,
            with: with.clone(),
            entry,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OURS: &str = include_str!("../../../real-bugs.toml");

    #[test]
    fn a_bug_that_any_loss_would_count_for_is_refused() {
        assert!(Catalogue::parse(OURS).is_ok_and(|catalogue| catalogue.bugs.len() > 20));
        for (old, new, reason) in [
            ("shows = ['Feature::Integer128']", "", "postcard-i128 has no `shows`"),
            (r#"name = "rmp-serde-depth""#, r#"name = "postcard-i128""#, "no name of its own"),
            (r#"name = "rmp-serde-depth""#, r#"name = "../up""#, "is not a name"),
            (r#"crate = "csv""#, r#"crate = "tsv""#, "no entry for its crate"),
            (r#"adapter = "kombu""#, r#"adapter = "kelp""#, "no adapter of that name"),
            ("out_of_reach =", "out_of_raech =", "line"),
        ] {
            let error = Catalogue::parse(&OURS.replace(old, new)).err().unwrap_or_default();
            assert!(error.contains(reason), "{error}");
        }
    }
}

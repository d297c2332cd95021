//! This workspace's own dependency graph, from the lock file that the crate was built with.

use fastrand::Rng;
use serde::Deserialize;
use truecopy::{Graph, Value};

use crate::error::Fallible;
use crate::models::packages;

const LOCK: &str = include_str!(env!("WORKSPACE_LOCK"));

#[derive(Deserialize)]
struct Lock {
    package: Vec<Locked>,
}

#[derive(Deserialize)]
struct Locked {
    name: String,
    version: String,
    #[serde(default)]
    checksum: String,
    #[serde(default)]
    dependencies: Vec<String>,
}

impl Locked {
    /// A lock file follows the name with a version only where two packages share the name.
    fn answers_to(&self, reference: &str) -> bool {
        let mut parts = reference.split(' ');
        parts.next() == Some(&self.name) && parts.next().is_none_or(|version| version == self.version)
    }
}

pub(super) fn build(graph: &mut Graph, _rng: &mut Rng, _items: usize) -> Fallible<Value> {
    let locked = toml::from_str::<Lock>(LOCK)?.package;
    let (mut all, mut lists) = (Vec::new(), Vec::new());
    for (id, package) in (0..).zip(&locked) {
        let needs = graph.list([Value::Null; 0])?;
        all.push(packages::record(graph, id, [&package.name, &package.version, &package.checksum], needs)?);
        lists.push(needs);
    }
    for (package, needs) in locked.iter().zip(lists) {
        for reference in &package.dependencies {
            let found = locked.iter().position(|candidate| candidate.answers_to(reference));
            graph.push(needs, all[found.ok_or_else(|| format!("Cargo.lock lacks {reference}"))?])?;
        }
    }
    Ok(graph.list(all)?)
}

//! Counts the shapes of the cases, and writes them with any finding to the file named by `TRUECOPY_REPORT`.
//!
//! Counting is one addition with no branch, so it gives libFuzzer no coverage to chase.

use std::ffi::OsString;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

use serde_json::json;
use truecopy_harness::pipeline::Census;
use truecopy_harness::schedule::locked;
use truecopy_harness::{Finding, Shape};

/// A larger case is counted as one of this size.
const MAX_VALUES: usize = u16::MAX as usize;

/// By number of values, and then by three bits: sharing, a cycle, a thread switch.
static CASES: [[AtomicU64; 8]; MAX_VALUES + 1] = [const { [const { AtomicU64::new(0) }; 8] }; MAX_VALUES + 1];

static LARGE: LazyLock<Mutex<Census>> = LazyLock::new(Mutex::default);

/// The coverage of a large case is thrown away, so this may branch.
pub fn count_large(shape: &Shape) {
    locked(&LARGE).add(shape, 1);
}

pub fn count(shape: &Shape) {
    let traits =
        usize::from(shape.shared) | usize::from(shape.cyclic) << 1 | usize::from(shape.switches > 0) << 2;
    CASES[shape.values.min(MAX_VALUES)][traits].fetch_add(1, Relaxed);
}

pub fn path() -> Option<OsString> {
    env::var_os("TRUECOPY_REPORT")
}

pub fn write(finding: Option<&Finding>) {
    let Some(path) = path() else { return };
    let mut census = locked(&LARGE).clone();
    for (values, by_traits) in CASES.iter().enumerate() {
        let counts = by_traits.iter().map(|cases| cases.load(Relaxed)).enumerate();
        for (traits, cases) in counts.filter(|&(_, cases)| cases > 0) {
            let (shared, cyclic, switches) = (traits & 1 != 0, traits & 2 != 0, traits >> 2);
            census.add(&Shape { values, shared, cyclic, switches, ..Shape::default() }, cases);
        }
    }
    if let Err(error) = fs::write(&path, json!({ "census": census, "finding": finding }).to_string()) {
        eprintln!("error: cannot write {path:?}: {error}");
    }
}

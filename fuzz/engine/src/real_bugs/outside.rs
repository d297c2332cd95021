//! One release of a serializer, in a crate of its own that uses the harness as its author would: in a debug build, with
//! nothing optimised.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde::Deserialize;
use truecopy_harness::FormatReport;

use super::catalogue::Entry;
use crate::{Checkout, EngineError, Result, process};

/// What the test of a reservation asks to be run under.
const MEMORY_CAP: &str = "ulimit -v 1000000";

const MAIN: &str = r#"mod format;

fn main() {
    let report = truecopy_harness::audit::<format::Mine>();
    println!("{}", serde_json::to_string(&report).unwrap());
}
"#;

pub(super) struct Release<'c> {
    pub folder: String,
    pub package: &'c str,
    pub requirement: String,
    pub features: &'c [String],
    pub with: Vec<String>,
    pub entry: &'c Entry,
}

pub(super) struct Outside {
    folder: PathBuf,
    /// Shared by all, so that the harness is built once for each set of serde's features.
    builds: PathBuf,
    package: String,
}

impl Outside {
    /// `known_losses` are in Rust.
    pub fn new<'l>(
        checkout: &Checkout,
        release: &Release<'_>,
        known_losses: impl Iterator<Item = &'l str>,
    ) -> Result<Self> {
        let root = checkout.output().join("real-bugs");
        let outside = Self {
            folder: root.join(&release.folder),
            builds: root.join("target"),
            package: release.package.to_owned(),
        };
        outside.write("Cargo.toml", &manifest(release, &checkout.root().join("fuzz/harness")))?;
        outside.write("src/format.rs", &format(release.entry, known_losses))?;
        outside.write("src/main.rs", MAIN)?;
        if release.requirement == "*" {
            process::answer("cargo update", outside.cargo("update").arg("--quiet"))?;
        }
        Ok(outside)
    }

    /// A file that has not changed keeps its time, and is not built again.
    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        if fs::read_to_string(&path).is_ok_and(|old| old == text) {
            return Ok(());
        }
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, text))
            .map_err(EngineError::io("write", path))
    }

    fn cargo(&self, command: &str) -> Command {
        let mut cargo = Command::new("cargo");
        // The checkout's settings let dependencies take their nightly paths. A user's do not.
        cargo
            .arg(command)
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", &self.builds)
            .env("RUSTC_BOOTSTRAP", "0");
        cargo
    }

    /// Builds the program, or else the pasted tests.
    fn build(&self, is_test: bool) -> Result<Command> {
        #[derive(Deserialize)]
        struct Artifact {
            executable: PathBuf,
            profile: Profile,
        }
        #[derive(Deserialize)]
        struct Profile {
            test: bool,
        }
        let mut cargo = self.cargo("build");
        cargo
            .args(is_test.then_some("--test=pasted"))
            .args(["--quiet", "--message-format=json-render-diagnostics"]);
        let messages = process::answer("building an outside crate", &mut cargo)?;
        let built = messages
            .lines()
            .filter_map(|line| serde_json::from_str::<Artifact>(line).ok())
            .find(|built| built.profile.test == is_test);
        let mut program = Command::new(
            built.ok_or_else(|| EngineError::program("cargo", "it built no program"))?.executable,
        );
        program.current_dir(&self.folder).env("TRUECOPY_FINDINGS", self.folder.join("findings"));
        Ok(program)
    }

    /// The default audit, and how long it took. The report is kept beside the crate.
    pub fn audit(&self) -> Result<(FormatReport, Duration)> {
        let (mut program, started) = (self.build(false)?, Instant::now());
        let (json, time) = (process::answer("an audit", &mut program)?, started.elapsed());
        let report: FormatReport =
            serde_json::from_str(&json).map_err(|error| EngineError::program("an audit", error))?;
        self.write("report.json", &json)?;
        self.write("report.txt", &report.to_string())?;
        Ok((report, time))
    }

    /// The version that Cargo chose.
    pub fn version(&self) -> Result<String> {
        let tree = process::answer("cargo tree", self.cargo("tree").args(["--depth=1", "--prefix=none"]))?;
        let version = tree
            .lines()
            .find_map(|line| line.strip_prefix(&self.package)?.strip_prefix(" v")?.split(' ').next());
        version
            .map(str::to_owned)
            .ok_or_else(|| EngineError::program("cargo tree", format!("it does not list {}", self.package)))
    }

    /// Pastes each test into the crate, and says whether it passes. One that does not compile is an error.
    pub fn passes(&self, tests: &[&str]) -> Result<Vec<bool>> {
        if tests.is_empty() {
            return Ok(Vec::new());
        }
        let modules = tests
            .iter()
            .enumerate()
            .map(|(at, test)| format!("\nmod example_{at} {{\nuse crate::format::Mine;\n\n{test}}}\n"));
        self.write(
            "tests/pasted.rs",
            &(r#"#[path = "../src/format.rs"] mod format;"#.to_owned() + &String::from_iter(modules)),
        )?;
        let program = self.build(true)?.get_program().to_owned();
        let passes = |at: usize| {
            let script = if tests[at].contains(MEMORY_CAP) {
                format!(r#"{MEMORY_CAP}; exec "$@""#)
            } else {
                r#"exec "$@""#.to_owned()
            };
            let mut test = Command::new("sh");
            test.args(["-c", &script, "sh"]).arg(&program);
            test.arg(format!("example_{at}::")).current_dir(&self.folder);
            process::passes(test)
        };
        (0..tests.len()).map(passes).collect()
    }
}

fn manifest(
    Release { folder, package, requirement, features, with, .. }: &Release<'_>,
    harness: &Path,
) -> String {
    let (harness, with) = (serde_json::json!(harness.to_string_lossy()), with.join("\n"));
    format!(
        r#"[package]
name = "{folder}"
edition = "2024"

[workspace]

[profile.dev]
debug = false
incremental = false

[dependencies]
{package} = {{ version = {requirement:?}, features = {features:?} }}
serde = {{ version = "1", features = ["derive"] }}
serde_bytes = "0.11"
serde_json = "1"
truecopy-harness = {{ path = {harness} }}
{with}
"#
    )
}

fn format<'l>(entry: &Entry, known_losses: impl Iterator<Item = &'l str>) -> String {
    let Entry { items, options, encode, decode, .. } = entry;
    let known_losses = String::from_iter(known_losses.map(|loss| format!("        {loss},\n")));
    let mut rust = format!(
        "#![allow(unused, deprecated)]

use serde::{{Serialize, de::DeserializeOwned}};
use truecopy_harness::{{Feature, Harm, Loss}};

type Attempt<T> = Result<T, Box<dyn std::error::Error>>;

{items}
pub struct Mine;

impl truecopy_harness::SerdeFormat for Mine {{
    const KNOWN_LOSSES: &[Loss] = &[\n{known_losses}    ];
    const OPTIONS: &[&str] = &{options:?};
    fn encode<T: Serialize>(value: &T) -> Attempt<Vec<u8>> {{ {encode} }}
    fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Attempt<T> {{ {decode} }}\n"
    );
    rust.extend(entry.encode_with.iter().map(|body| {
        format!(
            "    fn encode_with<T: Serialize>(value: &T, option: &str) -> Attempt<Vec<u8>> {{ {body} }}\n"
        )
    }));
    for (body, head, gives) in [
        (&entry.encode_to, "encode_to<T: Serialize>(value: &T, out: &mut dyn std::io::Write)", "()"),
        (&entry.decode_from, "decode_from<T: DeserializeOwned>(input: &mut dyn std::io::Read)", "T"),
        (&entry.decode_prefix, "decode_prefix<T: DeserializeOwned>(bytes: &[u8])", "(T, usize)"),
    ] {
        if let Some(body) = body {
            let _ = writeln!(
                rust,
                "    fn {head} -> Option<Attempt<{gives}>> {{ Some((|| -> Attempt<{gives}> {{ {body} }})()) }}"
            );
        }
    }
    rust + "}\n"
}

//! One release of a package from PyPI or npm, installed beside an adapter as its user would install it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use truecopy_adapters::{AdapterReport, Audit, Driver, Example, KnownLosses};
use truecopy_harness::DEFAULT_AUDIT_SEED;

use super::catalogue::{Adapter, Language};
use crate::{Checkout, EngineError, Result, process};

const FINDINGS: &str = "findings";
/// Holds what was asked for, once that is installed.
const RECEIPT: &str = "installed.txt";

pub(super) struct Installed<'a> {
    folder: PathBuf,
    adapter: &'a Adapter,
}

impl<'a> Installed<'a> {
    /// With no `version`, the newest.
    pub fn new(checkout: &Checkout, name: &str, adapter: &'a Adapter, version: Option<&str>) -> Result<Self> {
        let installed = Self { folder: checkout.output().join("real-bugs").join(name), adapter };
        let mark = if adapter.language == Language::Python { "==" } else { "@" };
        let package =
            version.map_or(adapter.package.clone(), |version| format!("{}{mark}{version}", adapter.package));
        let packages = [&[package], &adapter.with[..]].concat();
        let receipt = fs::read_to_string(installed.folder.join(RECEIPT)).ok();
        if version.is_none() || receipt != Some(packages.join("\n")) {
            installed.install(&packages)?;
        }
        installed.write(installed.file(), &adapter.source)?;
        Ok(installed)
    }

    fn file(&self) -> &'static str {
        if self.adapter.language == Language::Python { "mine.py" } else { "mine.mjs" }
    }

    fn interpreter(&self) -> PathBuf {
        if self.adapter.language == Language::Python {
            self.folder.join("venv/bin/python")
        } else {
            "node".into()
        }
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        truecopy_payload::Destination::write_whole(&path, text.as_bytes())
            .map_err(EngineError::io("write", path))
    }

    fn run(&self, step: &'static str, program: impl Into<PathBuf>, arguments: &[&str]) -> Result<String> {
        process::answer(step, Command::new(program.into()).args(arguments).current_dir(&self.folder))
    }

    fn install(&self, packages: &[String]) -> Result<()> {
        let _ = fs::remove_dir_all(&self.folder);
        let names = Vec::from_iter(packages.iter().map(String::as_str));
        self.write("package.json", "{}\n")?;
        if self.adapter.language == Language::Python {
            self.run("making a virtual environment", "python3", &["-m", "venv", "--without-pip", "venv"])?;
            let pip = ["-m", "pip", "--python", "venv/bin/python", "install", "--quiet"];
            self.run("pip install", "python3", &[&pip[..], &names].concat())?;
        } else {
            let npm = ["install", "--ignore-scripts", "--no-audit", "--no-fund"];
            self.run("npm install", "npm", &[&npm[..], &names].concat())?;
        }
        self.write(RECEIPT, &packages.join("\n"))
    }

    pub fn version(&self) -> Result<String> {
        let code = match self.adapter.language {
            Language::Python => {
                ["-c", "import importlib.metadata as it, sys; print(it.version(sys.argv[1]))"]
            }
            Language::JavaScript => {
                ["-p", "require(`./node_modules/${process.argv[1]}/package.json`).version"]
            }
        };
        self.run("asking for a version", self.interpreter(), &[code[0], code[1], &self.adapter.package])
    }

    /// The default audit. Its report is kept beside the adapter.
    pub fn audit(&self) -> Result<AdapterReport> {
        let _ = fs::remove_dir_all(self.folder.join(FINDINGS));
        let driver = if self.adapter.language == Language::Python { Driver::Python } else { Driver::Node };
        let audit = Audit {
            driver: driver(self.interpreter()),
            adapter: self.folder.join(self.file()),
            findings: self.folder.join(FINDINGS),
            seed: DEFAULT_AUDIT_SEED,
            time: Duration::from_secs(Audit::USUAL_SECONDS),
            timeout: Duration::from_secs(Audit::USUAL_TIMEOUT_SECONDS),
            only_own: false,
        };
        let report = audit.run(&KnownLosses::default())?;
        self.write("report.txt", &format!("{report}\n"))?;
        Ok(report)
    }

    /// Whether the script of an example passes here. It may be from another release.
    pub fn passes(&self, example: &Example) -> Result<bool> {
        let saved = example
            .script
            .as_ref()
            .ok_or_else(|| EngineError::program("an audit", "a script was not saved"))?;
        let script = fs::read_to_string(saved).map_err(EngineError::io("read", saved))?;
        let name = format!("{FINDINGS}/{}", saved.file_name().unwrap_or_default().to_string_lossy());
        self.write(&name, &script)?;
        let mut command = Command::new(self.interpreter());
        command.arg(name).current_dir(&self.folder);
        process::passes(command)
    }
}

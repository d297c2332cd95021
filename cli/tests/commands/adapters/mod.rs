//! `truecopy audit python`, `node` and `driver`, on the adapters in `tests/adapters`, whose faults are planted.

mod calls;
mod usage;
mod values;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Run, checkout, command};

/// An adapter, alone in a folder whose name is awkward in a string, a URL and a shell.
struct Project {
    folder: TempDir,
    adapter: &'static str,
}

impl Project {
    fn of(adapter: &'static str) -> Self {
        Self::with(adapter, &fs::read_to_string(checkout().join("cli/tests/adapters").join(adapter)).unwrap())
    }

    fn with(adapter: &'static str, source: &str) -> Self {
        let folder = TempDir::with_prefix("a \"é#%<b>' ").unwrap();
        fs::write(folder.path().join(adapter), source).unwrap();
        Self { folder, adapter }
    }

    fn is_python(&self) -> bool {
        self.adapter.ends_with(".py")
    }

    /// What a `sleep` that the adapter starts is told, so that it can be found.
    fn mark(&self) -> String {
        format!("600.{}", std::process::id())
    }

    /// With time enough for every case, so that the result does not depend on the machine.
    fn audit(&self, faults: &str, options: &str) -> Run {
        let language = if self.is_python() { "python" } else { "node" };
        let mut command =
            command(&self.folder, &format!("audit {language} {} --time 600 {options}", self.adapter));
        Run::of(command.env("FAULTS", faults).env("MARK", self.mark()))
    }

    /// Whether the script of an example passes, when it is run from elsewhere.
    #[track_caller]
    fn passes(&self, example: &Value, faults: &str) -> bool {
        let script = self.folder.path().join(example["script"].as_str().unwrap());
        assert_eq!(script.extension(), Path::new(self.adapter).extension());
        let mut command = Command::new(if self.is_python() { "python3" } else { "node" });
        let run = Run::of(command.arg(&script).current_dir("/").env("FAULTS", faults).env("MARK", "0"));
        let is_broken = ["NameError", "SyntaxError", "ReferenceError", "ModuleNotFound", "ERR_MODULE"];
        assert!(
            !is_broken.iter().any(|error| run.err.contains(error)),
            "{}\n{}",
            fs::read_to_string(script).unwrap(),
            run.err
        );
        run.code == 0
    }
}

/// The first example of each finding.
fn headlines(report: &Value) -> Vec<&Value> {
    report["findings"].as_array().unwrap().iter().map(|finding| &finding["examples"][0]).collect()
}

fn losses(report: &Value) -> Vec<&str> {
    headlines(report).into_iter().map(|example| example["loss"].as_str().unwrap()).collect()
}

//! The programs that run an adapter, and how one is started.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::language::Language;
use crate::{AdapterError, Result};

/// The protocol moves to descriptors 3 and 4, so that nothing an adapter reads or prints can disturb it.
const LAUNCHER: &str = r#"ulimit -c 0; exec "$@" 3<&0 4>&1 </dev/null >&2"#;

/// What runs an adapter.
#[derive(Debug, Clone)]
pub enum Driver {
    /// Ours, in this Python.
    Python(PathBuf),
    /// Ours, in this Node.
    Node(PathBuf),
    /// A command that speaks the protocol, and brings its own language.
    Other(PathBuf, Vec<OsString>),
}

impl Driver {
    pub(crate) fn program(&self) -> &PathBuf {
        let (Self::Python(program) | Self::Node(program) | Self::Other(program, _)) = self;
        program
    }

    /// The first is the one to run.
    fn files(&self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Python(_) => &[
                ("truecopy_driver.py", include_str!("../drivers/python/driver.py")),
                ("truecopy_describe.py", include_str!("../drivers/python/truecopy_describe.py")),
                ("truecopy_models.py", include_str!("../drivers/python/truecopy_models.py")),
            ],
            Self::Node(_) => &[
                ("truecopy-driver.mjs", include_str!("../drivers/node/driver.mjs")),
                ("describe.mjs", include_str!("../drivers/node/describe.mjs")),
            ],
            Self::Other(..) => &[],
        }
    }

    pub(crate) fn language(&self) -> Option<Language> {
        let parse = |text| toml::from_str::<Language>(text).expect("a test parses our own languages");
        match self {
            Self::Python(_) => {
                let mut python = parse(include_str!("../drivers/python/language.toml"));
                let interleave = include_str!("../drivers/python/interleave.py");
                python.definitions.insert("interleave".to_owned(), interleave.to_owned());
                Some(python)
            }
            Self::Node(_) => Some(parse(include_str!("../drivers/node/language.toml"))),
            Self::Other(..) => None,
        }
    }

    /// What gives its command, any number of times. Our drivers' files last as long as that does.
    pub(crate) fn launcher(&self) -> Result<impl Fn() -> Command + Send + 'static> {
        let folder = TempDir::with_prefix("truecopy-")
            .map_err(AdapterError::io("create a folder in", std::env::temp_dir()))?;
        for (name, source) in self.files() {
            let path = folder.path().join(name);
            fs::write(&path, source).map_err(AdapterError::io("write", path))?;
        }
        let driver = self.clone();
        Ok(move || {
            let mut command = Command::new("/bin/sh");
            command.args(["-c", LAUNCHER, "sh"]).arg(driver.program());
            command.args(driver.files().first().map(|(name, _)| folder.path().join(name)));
            match &driver {
                // So that a set has the same order in every run.
                Self::Python(_) if std::env::var_os("PYTHONHASHSEED").is_none() => {
                    command.env("PYTHONHASHSEED", "0")
                }
                Self::Other(_, arguments) => command.args(arguments),
                _ => &mut command,
            };
            command
        })
    }
}

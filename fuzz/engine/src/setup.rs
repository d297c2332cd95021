//! What is put to the test. It is made of names, so that it can travel to a worker or a fuzz binary.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use truecopy_harness::pipeline::Runner;
use truecopy_harness::supervisor::Limits;
use truecopy_suite::{Defect, Maker, Target, subjects};

/// Time for a subject in another language to start again, and to be timed out by its own connection.
const REMOTE_ALLOWANCE: Duration = Duration::from_secs(300);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Setup {
    /// A fuzz target, on the clean codec or with a planted defect.
    Target { name: String, defect: Option<String> },
    /// The checks of an audit, on a built-in subject. serde would refuse a `PathBuf` that is not UTF-8.
    Subject { name: String, jar: Option<OsString> },
}

impl Setup {
    pub fn of_target(target: &Target, defect: Option<&Defect>) -> Self {
        Self::Target { name: target.name().to_owned(), defect: defect.map(|defect| defect.name().to_owned()) }
    }

    pub fn of_subject(name: &str, jar: Option<&Path>) -> Self {
        Self::Subject { name: name.to_owned(), jar: jar.map(Into::into) }
    }

    pub fn target(&self) -> Option<&str> {
        if let Self::Target { name, .. } = self { Some(name) } else { None }
    }

    pub fn subject(&self) -> Option<&str> {
        if let Self::Subject { name, .. } = self { Some(name) } else { None }
    }

    pub fn defect(&self) -> Option<&str> {
        if let Self::Target { defect, .. } = self { defect.as_deref() } else { None }
    }

    /// For progress and for folders. A subject may have the name of a target.
    pub fn label(&self) -> String {
        match self {
            Self::Target { name, .. } => name.clone(),
            Self::Subject { name, .. } => format!("subject-{name}"),
        }
    }

    /// The same with its defect off, if it has one.
    pub fn clean(&self) -> Option<Self> {
        self.defect().map(|_| Self::Target { name: self.label(), defect: None })
    }

    pub fn time_for_an_input(&self, timeout: Duration) -> Duration {
        if self.subject().is_some_and(subjects::is_remote) { timeout + REMOTE_ALLOWANCE } else { timeout }
    }

    pub fn limits(&self, timeout: Duration) -> Limits {
        match self.subject() {
            Some(name) if !subjects::is_remote(name) => Limits::of_rust(timeout),
            // The targets cap their own memory, and a JVM would inherit a cap that does not suit it.
            _ => Limits::of_time(self.time_for_an_input(timeout)),
        }
    }

    /// What a fuzz binary is told.
    pub fn environment(&self) -> Vec<(&'static str, OsString)> {
        let mut variables = vec![("TRUECOPY_DEFECT", self.defect().unwrap_or_default().into())];
        if let Self::Subject { name, jar } = self {
            variables.push(("TRUECOPY_SUBJECT", name.into()));
            variables.extend(
                jar.as_ref()
                    .and_then(|jar| std::path::absolute(jar).ok())
                    .map(|jar| ("TRUECOPY_FLINK_JAR", jar.into())),
            );
        }
        variables
    }

    pub fn maker(&self) -> Maker {
        Defect::maker_of(self.defect().map(|name| Defect::named(name).expect("it was named by this program")))
    }

    /// The inputs of the large cases that every campaign tries. A subject has none.
    pub fn ladder(&self) -> Vec<Vec<u8>> {
        let target = self.target().and_then(Target::named);
        target.map(|target| target.runner(self.maker()).ladder().to_vec()).unwrap_or_default()
    }

    /// Only a worker may run its cases.
    pub fn runner(&self) -> Result<Runner<'static>, String> {
        match self {
            Self::Target { name, .. } => {
                Ok(Target::named(name).ok_or("its target is unknown")?.runner(self.maker()))
            }
            Self::Subject { name, jar } => {
                subjects::runner(name, jar.as_deref().map(Path::new)).map_err(|error| error.to_string())
            }
        }
    }
}

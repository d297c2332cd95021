//! When, on what and from which source a result came.

use std::path::Path;
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs, thread};

use serde::{Deserialize, Deserializer, Serialize, de};

/// When, on what and from which source a result came.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The start, in UTC and always to the microsecond, so that dates sort as text.
    #[serde(deserialize_with = "utc_date")]
    pub date: String,
    pub release: String,
    /// Whether truecopy was built for speed.
    pub optimised: bool,
    /// The commit of the checkout whose code was tested. `None` if no checkout's was.
    pub commit: Option<String>,
    /// The working tree differed from the commit.
    pub modified: bool,
    pub machine: Machine,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    /// Such as `linux x86_64`.
    pub system: String,
    /// Its model, where the system tells.
    pub processor: Option<String>,
    /// How many threads it runs at once.
    pub cores: usize,
    /// The compiler of the code that was tested.
    pub rustc: Option<String>,
}

impl Origin {
    /// Here and now. `checkout` is the top of this project's working tree, if its code is what is tested.
    pub fn now(checkout: Option<&Path>) -> Self {
        let ask = |program, arguments: &[&str]| {
            let output = Command::new(program).args(arguments).current_dir(checkout?).output().ok()?;
            output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };
        let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let changes = ask("git", &["--no-optional-locks", "status", "--porcelain"]);
        Self {
            date: Self::date_now(),
            release: env!("CARGO_PKG_VERSION").to_owned(),
            optimised: Self::is_optimised(),
            commit: ask("git", &["rev-parse", "HEAD"]),
            modified: changes.is_some_and(|changes| !changes.is_empty()),
            machine: Machine {
                system: format!("{} {}", env::consts::OS, env::consts::ARCH),
                processor: model.map(|(_, model)| model.to_owned()),
                cores: thread::available_parallelism().map_or(1, usize::from),
                rustc: ask("rustc", &["--version"]),
            },
        }
    }

    /// Whether this program was built for speed.
    pub fn is_optimised() -> bool {
        env!("PROFILE_NAME") == "release"
    }

    /// This moment, as a `date`.
    pub fn date_now() -> String {
        humantime::format_rfc3339_micros(SystemTime::now()).to_string()
    }

    /// The date, to the minute.
    pub fn time(&self) -> String {
        format!("{} UTC", self.date.get(..16).unwrap_or(&self.date).replace('T', " "))
    }

    /// The release and any commit.
    pub fn source(&self) -> String {
        let changes = if self.modified { " with changes" } else { "" };
        let checkout = |commit: &String| format!(" in a checkout at commit {commit:.12}{changes}");
        format!("truecopy {}{}", self.release, self.commit.as_ref().map(checkout).unwrap_or_default())
    }
}

/// A date in another zone would be shown and sorted as if it were in UTC.
fn utc_date<'de, D: Deserializer<'de>>(saved: D) -> Result<String, D::Error> {
    let date = humantime::parse_rfc3339(&String::deserialize(saved)?);
    let date = date.map_err(|_| de::Error::custom("the date is not in UTC, as 2026-01-31T09:00:00Z is"))?;
    Ok(humantime::format_rfc3339_micros(date).to_string())
}

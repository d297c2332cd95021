//! A finding as a file. It holds the case as well as the input, so it outlives changes to a generator.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use serde::{Deserialize, Serialize};

use super::Group;
use crate::Finding;

/// The name and version that open every JSON file that truecopy saves, and say how to read the rest.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Stored {
    /// Such as `truecopy-finding`.
    pub format: &'static str,
    /// The one that this release writes.
    pub version: u32,
}

impl Stored {
    /// That of a [`SavedFinding`].
    pub const FINDING: Self = Self { format: "truecopy-finding", version: 1 };

    /// `contents`, with the header before its fields.
    pub fn around(self, contents: &impl Serialize) -> impl Serialize {
        #[derive(Serialize)]
        struct Document<T> {
            #[serde(flatten)]
            header: Stored,
            #[serde(flatten)]
            contents: T,
        }
        Document { header: self, contents }
    }

    /// The text of a file that has this header, so that a later version is refused for its version and not for its
    /// fields. The error is a reason, for the caller to give the file.
    pub fn open(self, file: &[u8]) -> Result<Cow<'_, str>, String> {
        #[derive(Deserialize)]
        struct Header {
            format: String,
            version: u32,
        }
        let json = truecopy::json::text(file).map_err(|error| error.to_string())?;
        match serde_json::from_str(&json).map_err(|error| format!("it is damaged: {error}"))? {
            Header { format, .. } if format != self.format => {
                Err(format!("its format is {format:?}, not {:?}", self.format))
            }
            Header { version, .. } if version != self.version => {
                Err(format!("it has version {version}, and this program reads version {}", self.version))
            }
            _ => Ok(json),
        }
    }
}

/// What a generator made of an input, in JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    target: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    pub(super) version: u32,
    pub(super) body: serde_json::Value,
}

impl Case {
    /// The target of every audit's cases, which name a subject too.
    pub const AUDIT: &str = "audit";
    /// The layout of bodies. It changes when a stored case would be misread, and not when a generator does.
    pub(super) const VERSION: u32 = 1;

    pub(super) fn new(target: &str, subject: Option<&str>, body: serde_json::Value) -> Self {
        Self { target: target.to_owned(), subject: subject.map(str::to_owned), version: Self::VERSION, body }
    }

    /// The name of the target that it is for.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The property's own case.
    pub fn body(&self) -> &serde_json::Value {
        &self.body
    }

    /// The name of the subject, if it is from an audit.
    pub fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }
}

/// A finding, and all that is needed to see it again.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SavedFinding {
    /// The planted defect that was on.
    pub defect: Option<String>,
    /// How `case` failed.
    pub finding: Finding,
    /// What a fuzzer ran, before any shrinking.
    #[serde(default, with = "base64", skip_serializing_if = "Option::is_none")]
    pub input: Option<Vec<u8>>,
    /// The shrunk case.
    pub case: Case,
    /// Only a fuzz binary showed it, so a pass anywhere else says nothing.
    #[serde(default)]
    pub needs_fuzz_build: Option<bool>,
    /// The test that made it, or `main`, if the subject is in a user's own program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
}

impl SavedFinding {
    /// With no defect, input or test.
    pub fn new(finding: Finding, case: Case) -> Self {
        Self { defect: None, finding, input: None, case, needs_fuzz_build: Some(false), test: None }
    }

    /// Reads the contents of a file. The error is a reason, for the caller to give the file.
    pub fn read(file: &[u8]) -> Result<Self, String> {
        match serde_json::from_str(&Stored::FINDING.open(file)?) {
            Ok(Self { input: None, case: Case { subject: None, .. }, .. }) => {
                Err("it is damaged: missing field `input`".to_owned())
            }
            read => read.map_err(|error| format!("it is damaged: {error}")),
        }
    }

    /// Where it belongs under `folder`. The same case always gets the same name.
    pub fn path_in(&self, folder: &Path) -> PathBuf {
        let title = match self.case.subject {
            Some(_) => format!("{}-{}", self.finding.filing().check, self.finding.kind()),
            None => self.defect.as_deref().unwrap_or("clean").to_owned(),
        };
        self.path_titled(folder, &title)
    }

    fn path_titled(&self, folder: &Path, title: &str) -> PathBuf {
        let plain = |name: &str| {
            name.replace(|character: char| !character.is_alphanumeric() && character != '_', "-")
        };
        let hash = crc32fast::hash(
            (serde_json::json!(self.case).to_string() + self.test.as_deref().unwrap_or_default()).as_bytes(),
        );
        let owner = plain(self.case.subject().unwrap_or(&self.case.target));
        folder.join(format!("{owner:.100}")).join(format!("{}-{hash:08x}.json", plain(title)))
    }

    /// The file appears whole or not at all.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let json = serde_json::to_string_pretty(&Stored::FINDING.around(self))? + "\n";
        write_making_folder(path, json.as_bytes())
    }
}

/// As [`write_whole`], where the folder may not be there yet.
pub(crate) fn write_making_folder(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    write_whole(path, bytes)
}

pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A file of our own making has the usual permissions, which tempfile's would not.
    let create = |draft: &Path| fs::File::create_new(draft);
    let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    draft.write_all(bytes)?;
    draft.persist(path).map(drop).map_err(Into::into)
}

/// Where an example was saved. That is no part of what was found, so any two are equal.
#[derive(Debug, Clone, Default, Eq, Serialize, Deserialize)]
pub(crate) struct SavedAt(pub Option<String>);

impl PartialEq for SavedAt {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Where an audit saves its examples.
#[derive(Debug, Clone)]
pub struct Archive {
    folder: PathBuf,
    subject: String,
    test: Option<String>,
    /// Why some were not saved. That must not cost the report.
    pub failure: Option<String>,
}

impl Archive {
    /// For a subject that `truecopy` knows by name.
    pub fn in_folder(folder: &Path, subject: &str) -> Self {
        Self { folder: folder.to_owned(), subject: subject.to_owned(), test: None, failure: None }
    }

    /// For a subject of the user's own. Call it on the test's thread.
    pub(crate) fn of_this_test(subject: &str) -> Self {
        let (program, here) =
            (env::current_exe().unwrap_or_default(), env::current_dir().unwrap_or_default());
        let mut builds =
            program.ancestors().map(Path::to_owned).chain(here.ancestors().map(|above| above.join("target")));
        let build = || {
            builds.find(|folder| folder.join(".rustc_info.json").exists()).map(|build| build.join("findings"))
        };
        let named = env::var_os("TRUECOPY_FINDINGS").filter(|name| !name.is_empty()).map(PathBuf::from);
        let folder = named.or_else(build).unwrap_or("truecopy-findings".into());
        Self {
            test: Some(thread::current().name().unwrap_or("main").to_owned()),
            ..Self::in_folder(&folder, subject)
        }
    }

    /// Gives the file's path.
    pub fn save(&mut self, group: &Group<impl Serialize>, title: &str) -> Option<String> {
        let case = Case::new(Case::AUDIT, Some(&self.subject), serde_json::json!(group.case));
        let saved =
            SavedFinding { test: self.test.clone(), ..SavedFinding::new(group.finding.clone(), case) };
        let path = saved.path_titled(&self.folder, title);
        self.noting(&path, saved.save(&path))
    }

    /// Writes a file that goes with an example, whole or not at all. Gives its path.
    pub fn write(&mut self, path: &Path, contents: &[u8]) -> Option<String> {
        self.noting(path, write_making_folder(path, contents))
    }

    fn noting(&mut self, path: &Path, outcome: io::Result<()>) -> Option<String> {
        let failed = |error| self.failure = Some(format!("cannot write {}: {error}", path.display()));
        outcome.map_err(failed).ok().map(|()| path.display().to_string())
    }
}

mod base64 {
    use base64_simd::STANDARD;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(bytes: &Option<Vec<u8>>, serializer: S) -> Result<S::Ok, S::Error> {
        bytes.as_ref().map(|bytes| STANDARD.encode_to_string(bytes)).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<u8>>, D::Error> {
        let text = String::deserialize(deserializer)?;
        STANDARD.decode_to_vec(text).map(Some).map_err(|_| D::Error::custom("the input is not base64"))
    }
}

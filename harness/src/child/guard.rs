//! The child's side: saying which call is about to be made, and not making one that is known to kill.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use serde::Serialize;

use super::{CALL_FILE, PROGRESS_FILE, caps, store};
use crate::Finding;

static IS_HEAVY: AtomicBool = AtomicBool::new(false);

/// The latest call to the code under test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Call {
    pub number: u64,
    pub key: u64,
    /// It has megabytes to work on, or threads that wait for one another, and so is given longer.
    pub is_heavy: bool,
}

impl Call {
    /// `None` if the child has made no call yet.
    pub fn latest(path: &Path) -> Option<Self> {
        let bytes = fs::read(path).ok()?;
        let ([number, key], [is_heavy]) = bytes.as_chunks() else { return None };
        Some(Self {
            number: u64::from_le_bytes(*number),
            key: u64::from_le_bytes(*key),
            is_heavy: *is_heavy == 1,
        })
    }

    fn write_to(self, mut file: &File) -> io::Result<()> {
        file.rewind()?;
        file.write_all(
            &[&self.number.to_le_bytes()[..], &self.key.to_le_bytes(), &[self.is_heavy.into()]].concat(),
        )
    }
}

pub(crate) struct Guard {
    file: File,
    progress: PathBuf,
    calls: AtomicU64,
    deaths: Vec<(u64, Finding)>,
}

impl Guard {
    pub(super) fn new(folder: &Path, deaths: Vec<(u64, Finding)>) -> io::Result<Self> {
        let (file, progress) = (File::create(folder.join(CALL_FILE))?, folder.join(PROGRESS_FILE));
        Ok(Self { file, progress, calls: AtomicU64::new(0), deaths })
    }

    /// Gives what became of this call in an earlier child, if it never returned.
    pub fn announce(&self, call: impl Hash) -> Result<(), Finding> {
        self.announce_key(BuildHasherDefault::<DefaultHasher>::new().hash_one(call))
    }

    fn announce_key(&self, key: u64) -> Result<(), Finding> {
        if let Some((_, death)) = self.deaths.iter().find(|(fatal, _)| *fatal == key) {
            return Err(death.clone());
        }
        let number = self.calls.fetch_add(1, Ordering::Relaxed);
        let call = Call { number, key, is_heavy: IS_HEAVY.load(Ordering::Relaxed) };
        call.write_to(&self.file).expect("the file was created, and does not grow");
        Ok(())
    }

    /// How each earlier child ended.
    pub fn deaths(&self) -> impl ExactSizeIterator<Item = &Finding> {
        self.deaths.iter().map(|(_, death)| death)
    }

    /// The next child starts from here.
    pub fn save(&self, progress: &impl Serialize) -> io::Result<()> {
        store(&self.progress, progress)
    }
}

/// Runs heavy `work` with more time, and with `extra_bytes` more memory than a call usually has.
pub(crate) fn with_room<T>(extra_bytes: usize, work: impl FnOnce() -> T) -> T {
    let cap = |extra_bytes| caps::cap_memory(extra_bytes).expect("the child has set this limit before");
    IS_HEAVY.store(true, Ordering::Relaxed);
    cap(extra_bytes);
    let result = work();
    cap(0);
    IS_HEAVY.store(false, Ordering::Relaxed);
    result
}

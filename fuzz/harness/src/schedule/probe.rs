//! Whether a thread is blocked, or only waiting for a processor.

use std::fs::File;
use std::io::{Read, Seek};

/// Linux's account of one thread. Elsewhere it cannot be opened.
pub(super) struct Probe(Option<File>);

impl Probe {
    pub fn of_this_thread() -> Self {
        Self(File::open("/proc/thread-self/stat").ok())
    }

    /// `None` if there is no telling.
    pub fn is_asleep(&self) -> Option<bool> {
        let (mut file, mut line) = (self.0.as_ref()?, Vec::new());
        file.rewind().and_then(|()| file.read_to_end(&mut line)).ok()?;
        // The state follows the thread's name, which is in brackets and may hold any character.
        let name_end = line.iter().rposition(|&byte| byte == b')')?;
        Some(*line.get(name_end + 2)? == b'S')
    }
}

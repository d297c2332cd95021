//! A process group that cannot outlive its owner.
//!
//! A library may install no signal handler, and none would run after `SIGKILL`. So the group's first member is a shell
//! that waits on a pipe from us, and kills the whole group when that closes.

use std::io;
use std::process::{Child, Command};

/// All its members are killed when this is dropped.
pub(super) struct Group(Child);

impl Group {
    /// Makes `command` start in a new group, on a system that has them.
    #[cfg(unix)]
    pub fn around(command: &mut Command) -> io::Result<Option<Self>> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read -r never; kill -KILL 0"]).process_group(0);
        let shell = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        command.process_group(shell.id().cast_signed());
        Ok(Some(Self(shell)))
    }

    #[cfg(not(unix))]
    pub fn around(_: &mut Command) -> io::Result<Option<Self>> {
        Ok(None)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // This closes the pipe first.
        let _ = self.0.wait();
    }
}

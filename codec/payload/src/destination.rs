//! An output file that appears whole or not at all.
//!
//! The bytes collect in a file that has no name, so nothing is left behind even if the process is killed
//! meanwhile. Only when all are there does a copy take the place of the old file, which may be the input.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

const BUFFER_BYTES: usize = 1 << 16;
/// As in Linux.
const MOST_LINKS: usize = 40;

/// Where converted bytes go. Dropping it leaves a regular file as it was.
pub struct Destination {
    file: BufWriter<File>,
    /// The regular file to replace. A device or a pipe has no old contents, and is written directly.
    target: Option<PathBuf>,
}

impl Destination {
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = metadata(path)?;
        let target = followed(path)?.filter(|_| existing.as_ref().is_none_or(Metadata::is_file));
        let file = match &target {
            // Appending keeps what a shell's `>>` meant for /dev/stdout.
            None => OpenOptions::new().append(true).open(path)?,
            Some(target) => {
                if existing.is_some() {
                    // Renaming would get round a mode that forbids writing.
                    OpenOptions::new().write(true).open(target)?;
                }
                tempfile::tempfile_in(folder_of(target))?
            }
        };
        Ok(Self { file: BufWriter::with_capacity(BUFFER_BYTES, file), target })
    }

    /// Afterwards `path` holds either all of `bytes` or what it held before. Its folder is made if need be.
    pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
        fs::create_dir_all(folder_of(path))?;
        let mut file = Self::create(path)?;
        file.write_all(bytes)?;
        file.commit()
    }

    /// Whether it will take the place of the file at `input`, by whatever name or link that is reached.
    pub fn replaces(&self, input: &Path) -> bool {
        let input = if input == Path::new(super::STANDARD_STREAM) { Path::new("/dev/stdin") } else { input };
        let target = self.target.as_ref().and_then(|target| target.canonicalize().ok());
        target.is_some() && target == input.canonicalize().ok()
    }

    /// Whether it is a terminal, as `/dev/stdout` or `/dev/tty` may be.
    pub fn is_terminal(&self) -> bool {
        io::IsTerminal::is_terminal(self.file.get_ref())
    }

    pub fn commit(self) -> io::Result<()> {
        let mut written = self.file.into_inner().map_err(io::IntoInnerError::into_error)?;
        let Some(target) = self.target else { return Ok(()) };
        let mut named = match metadata(&target)? {
            Some(old) => {
                // It is private until it has the old file's mode.
                let named = NamedTempFile::new_in(folder_of(&target))?;
                keep_owner(named.as_file(), &old);
                named.as_file().set_permissions(old.permissions())?;
                named
            }
            None => tempfile::Builder::new().make_in(folder_of(&target), |path| File::create_new(path))?,
        };
        written.rewind()?;
        io::copy(&mut written, named.as_file_mut())?;
        named.as_file().sync_all()?;
        named.persist(target)?;
        Ok(())
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn metadata(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where any symbolic links lead, whether or not a file is there. `None` if they lead to a descriptor
/// that is open already, whose file must not be replaced under it.
fn followed(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let folder = folder_of(&path).canonicalize()?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        } else if !path.is_symlink() {
            return Ok(Some(path));
        }
        path = folder.join(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Only root may give a file away, so failing to is no error.
#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) {}

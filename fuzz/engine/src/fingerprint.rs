//! A checksum of what the program is built from. The build script takes it, and the program takes a checkout's.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// The files and folders of the workspace at `root` that go into the program, relative to it.
pub fn sources(root: &Path) -> Vec<PathBuf> {
    let crates = [
        "benches",
        "cli",
        "codec",
        "codec/payload",
        "fuzz/adapters",
        "fuzz/engine",
        "fuzz/harness",
        "fuzz/suite",
    ];
    let parts = crates.iter().flat_map(|name| {
        ["Cargo.toml", "build.rs", "src", "java", "drivers"].map(|part| Path::new(name).join(part))
    });
    parts
        .chain(["Cargo.toml", "Cargo.lock"].map(PathBuf::from))
        .filter(|path| root.join(path).exists())
        .collect()
}

/// Of names and contents. What cannot be read is left out, which changes the sum as it would break a build.
pub fn of(root: &Path, sources: &[PathBuf]) -> String {
    // Editors keep hidden files beside those that are open.
    let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = |source| WalkDir::new(root.join(source)).follow_links(true).sort_by_file_name().into_iter();
    let mut sum = crc32fast::Hasher::new();
    for entry in sources.iter().flat_map(|source| walk(source).filter_entry(is_visible)).flatten() {
        if entry.file_type().is_file()
            && let (Ok(name), Ok(contents)) = (entry.path().strip_prefix(root), fs::read(entry.path()))
        {
            sum.update(name.as_os_str().as_encoded_bytes());
            sum.update(&contents);
        }
    }
    format!("{:08x}", sum.finalize())
}

//! A cargo-fuzz project that is not ours, small enough that a test knows what each input reaches.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

use crate::{Run, checkout, command};

const MANIFEST: &str = r#"
[package]
name = "toy-fuzz"
version = "0.0.0"
edition = "2021"

[package.metadata]
cargo-fuzz = true

[dependencies]
libfuzzer-sys = "0.4"

[features]
extra = []

[[bin]]
name = "letters"
path = "letters.rs"

[[bin]]
name = "twin"
path = "twin.rs"

[workspace]
"#;

/// Each of `a` to `f` has a function of its own, and the marks misbehave.
const TARGET: &str = r#"
#![no_main]
use std::hash::{BuildHasher, RandomState};
use std::hint::black_box;

#[inline(never)]
fn visit<const N: u8>() {
    black_box(N);
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let visits = [visit::<0>, visit::<1>, visit::<2>, visit::<3>, visit::<4>, visit::<5>];
    let rare = [visit::<6>, visit::<7>, visit::<8>, visit::<9>, visit::<10>, visit::<11>];
    for &byte in input {
        match byte {
            b'a'..=b'f' => black_box(visits)[usize::from(byte - b'a')](),
            b'?' => black_box(rare)[RandomState::new().hash_one(0) as usize % 6](),
            #[cfg(feature = "extra")]
            b'x' => visit::<12>(),
            b'!' => debug_assert!(black_box(false)),
            b'~' => loop { std::thread::park() },
            b'#' => drop(black_box(vec![1_u8; 300 << 20])),
            b'>' => drop(black_box(unsafe { *black_box(vec![0_u8; 8]).as_ptr().add(8) })),
            b'&' => drop(black_box(Box::leak(black_box(Box::new([1_u8; 64]))).len())),
            _ => {}
        }
    }
});
"#;

/// The name and content of each file in a folder and below.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

pub struct Toy {
    root: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Toy {
    /// A project in which `letters` has these inputs.
    pub fn with(inputs: &[(&str, &str)]) -> Self {
        // Toys share a build folder, so that libFuzzer is compiled once. They must take turns.
        let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("toy");
        static TURN: Mutex<()> = Mutex::new(());
        let toy = Self {
            root: TempDir::new().unwrap(),
            _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner),
        };
        fs::create_dir_all(package.join("target")).unwrap();
        toy.put("fuzz", &[("Cargo.toml", MANIFEST), ("letters.rs", TARGET), ("twin.rs", TARGET)]);
        fs::copy(checkout().join("Cargo.lock"), toy.path("fuzz/Cargo.lock")).unwrap();
        std::os::unix::fs::symlink(package.join("target"), toy.path("fuzz/target")).unwrap();
        toy.forget();
        toy.put("fuzz/corpus/letters", inputs);
        toy
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn put(&self, folder: &str, files: &[(&str, &str)]) {
        for (name, content) in files {
            let path = self.path(folder).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
    }

    /// Makes the next run like the first on another machine.
    pub fn forget(&self) {
        let _ = fs::remove_dir_all(self.path("fuzz/target/minimise"));
    }

    /// With one build, which halves the time of a test that needs no sanitizer.
    pub fn command(&self, arguments: &str) -> Command {
        self.by_default(&format!("--sanitizer none {arguments}"))
    }

    pub fn by_default(&self, arguments: &str) -> Command {
        let mut command = command(&self.root, &format!("minimise {arguments}"));
        // Not as this workspace's `.cargo/config.toml` sets it: other projects have plain stable Rust.
        command.env_remove("RUSTC_BOOTSTRAP");
        command
    }

    pub fn minimise(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn files(&self, folder: &str) -> Files {
        let (mut files, mut waiting) = (Files::new(), vec![self.path(folder)]);
        while let Some(path) = waiting.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => waiting.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => {
                    let name = path.strip_prefix(self.path(folder)).unwrap().to_owned();
                    files.insert(name, fs::read(path).unwrap());
                }
            }
        }
        files
    }

    /// The names in the corpus of `letters`.
    pub fn names(&self) -> Vec<String> {
        self.files("fuzz/corpus/letters").keys().map(|name| name.display().to_string()).collect()
    }
}

//! `inspect`, `diff` and `convert`.

mod containers;
mod convert;
mod diff;
mod flink;
mod inspect;
mod journals;
mod pastes;
mod refusals;
#[cfg(target_os = "linux")]
mod system;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use tempfile::TempDir;
use truecopy::{Carrier, Codec, Graph, PayloadFormat, Value};

use crate::{Run, command, truecopy};

/// Text that would clear a terminal, reverse what follows, and close a label in a drawing.
const HOSTILE: &str = "\u{1b}[2J\u{9b}\u{7f}\u{202e}\u{200b}\"] x [y=\"\\N&lt;";

/// A scratch folder in which commands run.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn run(&self, arguments: &str) -> Run {
        truecopy(&self.0, arguments)
    }

    fn feed(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(input.as_ref()).unwrap();
        Run::of(command(&self.0, arguments).stdin(Stdio::from(file.reopen().unwrap())))
    }
}

fn built(root: impl FnOnce(&mut Graph) -> truecopy::Result<Value>) -> Graph {
    let mut graph = Graph::new();
    root(&mut graph).and_then(|root| graph.set_root(root)).unwrap();
    graph
}

/// A record with a narrow integer, a shared text and a cycle.
fn agent() -> Graph {
    built(|graph| {
        let note = graph.text("remember me")?;
        let memory = graph.list([note, note])?;
        let agent = graph.record("Agent", [("visits", Value::I32(7)), ("memory", memory)])?;
        graph.push(memory, agent).map(|()| agent)
    })
}

/// `text` in UTF-16 of each byte order, with a mark only if it begins with one.
fn in_utf16(text: &str) -> [Vec<u8>; 2] {
    [u16::to_le_bytes, u16::to_be_bytes].map(|unit| text.encode_utf16().flat_map(unit).collect())
}

fn record(graph: &Graph) -> Vec<u8> {
    Codec::new().encode(graph).unwrap()
}

fn envelope(graph: &Graph, payload: PayloadFormat) -> String {
    String::from_utf8(Codec::new().seal(graph, payload, Carrier::Json).unwrap()).unwrap()
}

#[track_caller]
fn assert_harmless(shown: &str) {
    let raw = shown.chars().find(|&c| c.is_control() && c != '\n' || "\u{202e}\u{200b}".contains(c));
    assert_eq!(raw, None, "{shown:?}");
}

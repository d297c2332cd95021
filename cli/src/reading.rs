//! What `inspect`, `diff` and `convert` share: their options, and the progress bar.

use std::cell::Cell;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use truecopy::kryo::{Classes, FlinkVersion};
use truecopy_payload as payload;
use truecopy_payload::{Format, PayloadError, Progress, STANDARD_STREAM};

use crate::output;

/// Less than this is read before a bar could be seen.
const SMALLEST_WITH_A_BAR: u64 = 1 << 20;
const TICK: Duration = Duration::from_millis(100);

pub fn format() -> impl TypedValueParser<Value = Format> {
    let names = Format::ALL.iter().map(|format| PossibleValue::new(format.name()).help(format.about()));
    PossibleValuesParser::new(names).try_map(|name| Format::named(&name).ok_or("no such format"))
}

#[derive(Args)]
pub struct Reading {
    /// The Java classes that Kryo data names, as `truecopy classes` describes them
    #[arg(long, value_name = "FILE")]
    classes: Option<PathBuf>,
    /// The Flink that Kryo data is from, or for: 1, 2 or a release such as 1.20. diff takes it twice, for A and then B
    /// [default: that of --classes, or else the only one that fits]
    #[arg(long, value_name = "VERSION")]
    flink_version: Vec<FlinkVersion>,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
}

impl Reading {
    /// The classes and the version for each of the command's files.
    pub fn classes<const FILES: usize>(&self) -> Result<[Classes; FILES], Box<dyn std::error::Error>> {
        if self.flink_version.len() > FILES {
            return Err(
                "give --flink-version once for each file at most; `truecopy upgrade` goes from 1 to 2".into(),
            );
        }
        let classes = payload::classes_in(self.classes.as_deref())?;
        Ok(std::array::from_fn(|file| {
            let mut classes = classes.clone();
            if let Some(&version) = self.flink_version.get(file).or(self.flink_version.last()) {
                classes.set_flink_version(version);
            }
            classes
        }))
    }
}

pub fn is_standard(path: &Path) -> bool {
    path == Path::new(STANDARD_STREAM)
}

pub fn cannot_print(source: io::Error) -> PayloadError {
    PayloadError::Io { action: "write", name: "standard output".to_owned(), source }
}

/// Says why nothing happens, to someone who is to type or paste the input.
pub fn prompt_for(path: &Path) {
    if is_standard(path) && io::stdin().is_terminal() {
        output::note("Reading standard input; end it with Ctrl-D.");
    }
}

/// Progress on a terminal. It appears once there is enough to wait for, and is wiped when dropped.
pub struct Bar {
    bar: ProgressBar,
    is_started: Cell<bool>,
}

impl Bar {
    /// `size` is `None` for a pipe.
    pub fn new(size: Option<u64>) -> Self {
        let (bar, template) = match size {
            Some(size) => (ProgressBar::new(size), "{spinner} {bar:30} {bytes} of {total_bytes} read{msg}"),
            None => (ProgressBar::no_length(), "{spinner} {bytes} read{msg}"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is sound");
        Self { bar: bar.with_style(style), is_started: false.into() }
    }

    pub fn show(&self, progress: Progress) {
        match progress {
            _ if self.bar.is_hidden() => return,
            Progress::Read(bytes) if bytes.max(self.bar.length().unwrap_or(0)) < SMALLEST_WITH_A_BAR => {
                return;
            }
            Progress::Read(bytes) => self.bar.set_position(bytes),
            Progress::Written(bytes) => self.bar.set_message(format!(", {} written", output::size(bytes))),
        }
        if !self.is_started.replace(true) {
            self.bar.tick();
            self.bar.enable_steady_tick(TICK);
        }
    }

    /// Makes way for results on the same terminal.
    pub fn hide(&self) {
        if self.is_started.replace(false) {
            self.bar.finish_and_clear();
        }
        self.bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.hide();
    }
}

//! `truecopy diff`.

use std::cell::Cell;
use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;
use truecopy_payload::{Change, Diff, DiffReport, Format, Input, Progress, Reader, counted};

use crate::reading::{self, Bar, Reading};
use crate::{Outcome, output};

const LISTED: usize = 100;

/// List the differences of type, value and sharing between two files, in any two formats
#[derive(Args)]
#[command(after_help = "Example:\n  truecopy diff state.truecopy state.json\n\n\
    Exit status: 0 alike, 1 different or refused, 2 the command could not run.")]
pub struct Arguments {
    /// The file to start from; - is standard input
    a: PathBuf,
    /// The file to compare it with
    b: PathBuf,
    /// The format of both files; give it twice for A and then B [default: detected]
    #[arg(long, value_name = "FORMAT", value_parser = reading::format())]
    from: Vec<Format>,
    /// List every difference, and not only the first 100
    #[arg(long)]
    all: bool,
    /// Compare the envelopes inside a document as they are written, and not by what they hold
    #[arg(long)]
    sealed: bool,
    /// Do not list it when only one file has a value in an envelope or a snapshot
    #[arg(long)]
    values_only: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { a, b, from, all, sealed, values_only, reading } = arguments;
    if from.len() > 2 {
        return Err("give --from once for both files, or twice for A and then B".into());
    } else if reading::is_standard(&a) && reading::is_standard(&b) {
        return Err("only one of the two files can be standard input".into());
    }
    let [our_classes, their_classes] = reading.classes()?;
    let ((ours, our_size), (theirs, their_size)) = (Input::open(&a)?, Input::open(&b)?);
    [a, b].iter().for_each(|path| reading::prompt_for(path));

    let bar = Bar::new(our_size.zip(their_size).map(|(ours, theirs)| ours + theirs));
    let read = [Cell::new(0), Cell::new(0)];
    let watch = |side: usize, progress| {
        if let Progress::Read(bytes) = progress {
            read[side].set(bytes);
            bar.show(Progress::Read(read[0].get() + read[1].get()));
        }
    };
    let (watch_ours, watch_theirs) = (|progress| watch(0, progress), |progress| watch(1, progress));
    let report = Diff { most: if all { usize::MAX } else { LISTED }, sealed, values_only }.run(
        Reader::new(ours, from.first().copied(), &our_classes, &watch_ours)?,
        Reader::new(theirs, from.last().copied(), &their_classes, &watch_theirs)?,
    )?;
    bar.hide();

    report.notes.iter().for_each(|note| output::note(&format!("note: {note}")));
    output::result(&report, reading.json, text)?;
    if report.damaged > 0 {
        output::note(&format!(
            "error: {} could not be read, or compared",
            counted(report.damaged, "damaged part")
        ));
    }
    Ok(report.total == 0)
}

fn text(report: &DiffReport) -> String {
    let mut text = String::new();
    for change in &report.differences {
        let _ = writeln!(text, "{:<7}  {}{}: {}", change.kind, places(change), change.path, change.message);
    }
    let total = counted(report.total, "difference");
    match report.differences.len() as u64 {
        0 => "No differences of type, value or sharing.".to_owned(),
        listed if listed == report.total => format!("{text}\n{total}."),
        listed => format!("{text}\nThese are the first {listed} of {total}; --all lists the rest."),
    }
}

fn places(change: &Change) -> String {
    match (change.a, change.b) {
        (None, None) => String::new(),
        (Some(ours), Some(theirs)) if ours == theirs => format!("{ours}, "),
        (Some(ours), Some(theirs)) => format!("{ours} of A and {theirs} of B, "),
        (Some(ours), None) => format!("{ours} of A, "),
        (None, Some(theirs)) => format!("{theirs} of B, "),
    }
}

//! `truecopy upgrade`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use truecopy_payload::{
    Destination, Format, Input, PayloadError, Upgrade, UpgradeReport, classes_in, counted,
};

use crate::convert::listed;
use crate::reading::{self, Bar};
use crate::{Outcome, output};

/// Rewrite a file's Kryo records from Flink 1.x to 2.x, and leave every other byte alone
#[derive(Args)]
#[command(
    after_help = "Example:\n  truecopy upgrade journal.jsonl --classes classes.json -o journal-2.jsonl"
)]
pub struct Arguments {
    /// A Kryo record, or JSON or CBOR with envelopes anywhere in it; - is standard input
    file: PathBuf,
    /// The file to write, which appears whole or not at all [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The format to read [default: detected]
    #[arg(long, value_name = "FORMAT", value_parser = reading::format())]
    from: Option<Format>,
    /// The Java classes that the records name, as `truecopy classes` describes them
    #[arg(long, value_name = "FILE")]
    classes: Option<PathBuf>,
    /// Drop what Flink 2.x does not keep, such as a Locale's script, and list it
    #[arg(long)]
    lossy: bool,
    /// Print one JSON document
    #[arg(long, requires = "output")]
    json: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { file, output, from, classes, lossy, json } = arguments;
    let path = output.filter(|path| !reading::is_standard(path));
    let (classes, (input, size)) = (classes_in(classes.as_deref())?, Input::open(&file)?);
    let name = path.as_ref().map_or("standard output".to_owned(), |path| path.display().to_string());
    let cannot_write = |source| PayloadError::Io { action: "write", name: name.clone(), source };
    let mut destination = path.as_deref().map(Destination::create).transpose().map_err(cannot_write)?;
    if destination.as_ref().map_or_else(|| json || io::stdout().is_terminal(), Destination::is_terminal) {
        return Err("the file is copied as it is, so name a file for it with -o, or use a pipe".into());
    }
    reading::prompt_for(&file);

    let (bar, mut standard) = (Bar::new(size), BufWriter::new(io::stdout()));
    let out: &mut dyn Write = if let Some(file) = &mut destination { file } else { &mut standard };
    let report =
        Upgrade { input, from, classes, lossy, watcher: &|progress| bar.show(progress) }.run(out, &name)?;
    destination.filter(|_| report.upgraded).map_or(Ok(()), Destination::commit).map_err(cannot_write)?;
    bar.hide();

    if json {
        output::result(&report, true, |_| String::new())?;
    } else {
        output::note(&notes(&report));
    }
    Ok(report.upgraded)
}

fn notes(report: &UpgradeReport) -> String {
    let losses = listed(&report.losses);
    if !report.upgraded {
        return format!(
            "error: Flink 2.x cannot hold this exactly, so it was not upgraded:{losses}\nAdd --lossy to accept that."
        );
    }
    let mut notes = vec![format!(
        "{} upgraded, of which {} changed.",
        counted(report.records, "Kryo record"),
        output::count(report.rewritten)
    )];
    notes.extend((!losses.is_empty()).then(|| format!("note: Flink 2.x cannot hold this exactly:{losses}")));
    notes.extend(
        report.changes.iter().map(|it| format!("note: {} ({})", it.effect, counted(it.count, "place"))),
    );
    let damaged = counted(report.damaged, "damaged part");
    notes.extend(
        (report.damaged > 0).then(|| format!("note: {damaged} could not be read, and went over unchanged")),
    );
    notes.join("\n")
}

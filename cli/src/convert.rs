//! `truecopy convert`.

use std::fmt::Write as _;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use truecopy::PayloadFormat;
use truecopy_payload::{
    Convert, ConvertReport, Destination, Format, Input, Lost, PayloadError, Reader, counted,
};

use crate::reading::{self, Bar, Reading};
use crate::{Outcome, output};

/// Write a file in another format, exactly or not at all
#[derive(Args)]
#[command(after_help = "Examples:\n  truecopy convert state.json --to truecopy -o state.truecopy\n  \
    truecopy convert state.truecopy --to json --lossy | jq .")]
pub struct Arguments {
    /// The file to read; - is standard input
    file: PathBuf,
    /// The format to write
    #[arg(long, value_name = "FORMAT", value_parser = reading::format())]
    to: Format,
    /// The file to write, which appears whole or not at all [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The format to read [default: detected]
    #[arg(long, value_name = "FORMAT", value_parser = reading::format(), hide_possible_values = true)]
    from: Option<Format>,
    /// The payload format of the envelope to write [default: that of the one read, or truecopy]
    #[arg(long, value_name = "NAME", value_parser = payload_format())]
    payload: Option<PayloadFormat>,
    /// Write a stand-in for whatever the format cannot hold, and list what was lost
    #[arg(long)]
    lossy: bool,
    /// Leave out the lines or records of a journal that cannot be read, and list them
    #[arg(long)]
    skip_damaged: bool,
    #[command(flatten)]
    reading: Reading,
}

fn payload_format() -> impl TypedValueParser<Value = PayloadFormat> {
    PossibleValuesParser::new(PayloadFormat::ALL.iter().map(|format| format.name()))
        .try_map(|name| name.parse())
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { file, to, output, from, payload, lossy, skip_damaged, reading } = arguments;
    let path = output.filter(|path| !reading::is_standard(path));
    if payload.is_some() && to.carrier().is_none() {
        return Err(format!("--payload is for envelopes, and {to} is not one; try --to envelope-json").into());
    } else if reading.json && path.is_none() {
        return Err("--json prints a report on standard output, so name a file for the data with -o".into());
    }
    let [classes] = reading.classes()?;
    let (input, size) = Input::open(&file)?;
    let name = path.as_ref().map_or("standard output".to_owned(), |path| path.display().to_string());
    let cannot_write = |source| PayloadError::Io { action: "write", name: name.clone(), source };
    let mut destination = path.as_deref().map(Destination::create).transpose().map_err(cannot_write)?;
    let is_terminal =
        destination.as_ref().map_or_else(|| io::stdout().is_terminal(), Destination::is_terminal);
    if is_terminal && !to.is_text() {
        return Err(format!(
            "{to} is binary, and would garble the terminal; name a file with -o, or use a pipe"
        )
        .into());
    }
    let in_place = destination.as_ref().is_some_and(|destination| destination.replaces(&file));
    reading::prompt_for(&file);

    let bar = Bar::new(size);
    let watch = |progress| bar.show(progress);
    let mut standard = BufWriter::new(io::stdout());
    let mut out: &mut dyn Write = if let Some(file) = &mut destination { file } else { &mut standard };
    let mut screen;
    if is_terminal {
        bar.hide();
        screen = Screen { out, line: Vec::new() };
        out = &mut screen;
    }
    let report = Convert { to, payload, lossy, skip_damaged, in_place }.run(
        Reader::new(input, from, &classes, &watch)?,
        out,
        &name,
    )?;
    destination.filter(|_| report.converted).map_or(Ok(()), Destination::commit).map_err(cannot_write)?;
    bar.hide();

    if reading.json {
        output::result(&report, true, |_| String::new())?;
    } else {
        notes(&report).iter().for_each(|note| output::note(note));
    }
    Ok(report.converted)
}

pub fn listed<'a>(losses: impl IntoIterator<Item = &'a Lost>) -> String {
    let mut list = String::new();
    for lost in losses {
        let more = if lost.count > lost.places.len() as u64 { "; …" } else { "" };
        let _ = write!(
            list,
            "\n  {} ({}): {}{more}",
            lost.effect,
            counted(lost.count, "place"),
            lost.places.join("; ")
        );
    }
    list
}

fn notes(report: &ConvertReport) -> Vec<String> {
    let to = report.to;
    let (skipped, losses): (Vec<_>, Vec<_>) = report.losses.iter().partition(|lost| lost.kind == "damage");
    // An envelope loses no value, unless its payload is Kryo.
    let (holder, lossless) = match losses.first().map(|lost| lost.kind) {
        Some("snapshot") => (to, "--to truecopy".to_owned()),
        Some("some-envelopes") => {
            (to, format!("--from {}", if report.from.is_text() { Format::Json } else { Format::Cbor }))
        }
        Some("envelope" | "journal") => (to, "another file for -o than the input".to_owned()),
        _ if to.carrier().is_some() => (Format::Kryo, "--payload truecopy".to_owned()),
        _ => (to, "--to truecopy or --to envelope-json".to_owned()),
    };
    let list = listed(losses);
    if !report.converted {
        let advice = format!("Add --lossy to accept that, or lose nothing with {lossless}.");
        return vec![format!(
            "error: {holder} cannot hold this exactly, so it was not converted:{list}\n{advice}"
        )];
    }
    let lost = (!list.is_empty()).then(|| format!("note: {holder} cannot hold this exactly:{list}"));
    let skipped = (!skipped.is_empty())
        .then(|| format!("note: not all of the input could be read:{}", listed(skipped)));
    let changes = report.changes.iter().map(|change| match change.kind {
        "journal" => format!("note: the {} became one list", counted(report.documents, "value")),
        _ => format!("note: {} ({})", change.effect, counted(change.count, "place")),
    });
    lost.into_iter().chain(skipped).chain(changes).collect()
}

/// JSON on its way to a terminal. Lines are escaped whole, since a write may end inside a character.
struct Screen<'a> {
    out: &'a mut dyn Write,
    line: Vec<u8>,
}

impl Write for Screen<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.line.extend_from_slice(bytes);
        if bytes.ends_with(b"\n") {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let line = std::mem::take(&mut self.line);
        self.out.write_all(output::printable_json(&String::from_utf8_lossy(&line)).as_bytes())?;
        self.out.flush()
    }
}

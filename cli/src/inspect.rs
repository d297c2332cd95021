//! `truecopy inspect`.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use clap::Args;
use serde::Serialize;
use truecopy_payload::{
    Damage, Drawing, Entry, Flink, Format, Found, Input, Inspected, Inspection, Opening, Pasted,
    PayloadError, Place, Reader, ReportSize, Summary, counted, write_tree,
};

use crate::reading::{self, Bar, Reading, cannot_print};
use crate::{Outcome, output};

/// How many values of a journal are shown, and how many envelopes of each outcome and damaged parts are listed, without `--all`.
const SHOWN_VALUES: usize = 10;
const LISTED_ENVELOPES: usize = 50;
const LISTED_DAMAGE: usize = 50;
/// How much of each value `--json` gives without `--all`.
const JSON_CHARACTERS: usize = 4000;

/// Show a file as a typed tree, with its sharing, its envelopes and its sizes
#[derive(Args)]
#[command(
    after_help = "Examples:\n  truecopy inspect journal.jsonl\n  truecopy inspect --base64 /FQBBQABAAAU\n  \
    truecopy inspect state.truecopy --dot | dot -Tsvg > state.svg"
)]
pub struct Arguments {
    /// The file; - is standard input. With --hex or --base64 it may be the text itself
    #[arg(required = true, value_name = "FILE")]
    words: Vec<OsString>,
    /// The format to read [default: detected]
    #[arg(long, value_name = "FORMAT", value_parser = reading::format())]
    from: Option<Format>,
    /// The input is bytes as text: hex, an array such as [2, -4], Python's b'…', or a dump from xxd, hexdump or od
    #[arg(long, conflicts_with = "base64")]
    hex: bool,
    /// The input is base64, in either alphabet, padded or not
    #[arg(long)]
    base64: bool,
    /// Print a Graphviz drawing in place of the tree
    #[arg(long, conflicts_with = "json")]
    dot: bool,
    /// Leave nothing out, however large
    #[arg(long)]
    all: bool,
    /// Show the envelopes inside a document as they are written, and do not open them
    #[arg(long)]
    sealed: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { words, from, hex, base64, dot, all, sealed, reading } = arguments;
    let ([classes], path) = (reading.classes()?, Path::new(&words[0]));
    reading::prompt_for(path);
    let (input, size) = match hex.then_some(Pasted::Hex).or(base64.then_some(Pasted::Base64)) {
        Some(spelling) => {
            let (input, doubt) = Input::pasted(&words, spelling)?;
            doubt.into_iter().for_each(|doubt| output::note(&format!("note: {doubt}")));
            (input, None)
        }
        None if words.len() == 1 => Input::open(path)?,
        None => return Err("inspect takes one file; for pasted bytes, add --hex or --base64".into()),
    };
    let bar = Bar::new(size);
    let watch = |progress| bar.show(progress);
    let inspection = Inspection::new(Reader::new(input, from, &classes, &watch)?, sealed);
    let mut printer = Printer { inspection, all, shown: 0, listed: [0; 2], damaged: 0, elided: false };
    if io::stdout().is_terminal() && !reading.json {
        bar.hide();
    }
    let out = &mut BufWriter::new(io::stdout());
    let summary = if reading.json {
        let report = printer.report()?;
        bar.hide();
        output::result(&report, true, |_| String::new())?;
        report.summary
    } else if dot {
        printer.draw(out)?;
        printer.inspection.finish()
    } else {
        printer.print(out)?
    };
    out.flush().map_err(cannot_print)?;
    bar.hide();
    if summary.unopened_envelopes > 0 {
        let envelopes = counted(summary.unopened_envelopes, "envelope");
        output::note(&format!(
            "error: {envelopes} could not be opened; --sealed takes envelopes as plain data"
        ));
    }
    if summary.damaged > 0 {
        let (parts, bytes) = (counted(summary.damaged, "damaged part"), output::size(summary.damaged_bytes));
        output::note(&format!(
            "error: {parts} of {bytes} could not be read; `truecopy convert --skip-damaged` saves the rest"
        ));
    }
    Ok(summary.unopened_envelopes == 0 && summary.damaged == 0)
}

/// The values of a file, and how much of them has been shown.
struct Printer<'a> {
    inspection: Inspection<'a>,
    all: bool,
    shown: usize,
    /// Envelopes that opened, and those that did not, which the others must not crowd out.
    listed: [usize; 2],
    damaged: usize,
    elided: bool,
}

#[derive(Serialize)]
struct Report {
    summary: Summary,
    values: Vec<Placed<Shown>>,
    envelopes: Vec<Placed<Found>>,
    damage: Vec<Damage>,
    elided: bool,
}

#[derive(Serialize)]
struct Placed<T> {
    #[serde(flatten)]
    place: Option<Place>,
    #[serde(flatten)]
    what: T,
}

#[derive(Serialize)]
struct Shown {
    value: String,
}

impl Printer<'_> {
    /// The next value, or the next damaged part that there is room to list.
    fn next(&mut self) -> Result<Option<Entry<Inspected>>, PayloadError> {
        while let Some(entry) = self.inspection.next().transpose()? {
            self.damaged += usize::from(matches!(entry, Entry::Damaged(_)));
            if self.all || self.damaged <= LISTED_DAMAGE || matches!(entry, Entry::Value(_)) {
                return Ok(Some(entry));
            }
            self.elided = true;
        }
        Ok(None)
    }

    /// The next value. Damage before it is named on standard error.
    fn next_value(&mut self) -> Result<Option<Inspected>, PayloadError> {
        loop {
            match self.next()? {
                Some(Entry::Damaged(damage)) => {
                    output::note(&format!("error: {}, {}: {damage}", self.inspection.name(), damage.place));
                }
                Some(Entry::Value(value)) => return Ok(Some(value)),
                None => return Ok(None),
            }
        }
    }

    fn shows_another(&mut self) -> bool {
        self.shown += 1;
        let shows = self.all || self.shown <= SHOWN_VALUES;
        self.elided |= !shows;
        shows
    }

    fn listed(&mut self, value: Inspected) -> Vec<Placed<Found>> {
        let mut found = value.envelopes.found;
        found.retain(|envelope| {
            let listed = &mut self.listed[usize::from(matches!(envelope.outcome, Opening::Failed { .. }))];
            *listed += 1;
            let lists = self.all || *listed <= LISTED_ENVELOPES;
            self.elided |= !lists;
            lists
        });
        found.into_iter().map(|what| Placed { place: value.place, what }).collect()
    }

    fn report(mut self) -> Result<Report, Box<dyn std::error::Error>> {
        let (mut values, mut envelopes, mut damage) = (Vec::new(), Vec::new(), Vec::new());
        let mut size = ReportSize::default();
        while let Some(entry) = self.next()? {
            let value = match entry {
                Entry::Value(value) => value,
                Entry::Damaged(part) => {
                    size.add(part.to_string().len(), self.inspection.name())?;
                    damage.push(part);
                    continue;
                }
            };
            if self.shows_another() {
                let graph = &value.graph;
                let text = if self.all { graph.to_string() } else { format!("{graph:.JSON_CHARACTERS$}") };
                self.elided |= text.ends_with('…');
                size.add(text.len(), self.inspection.name())?;
                values.push(Placed { place: value.place, what: Shown { value: text } });
            }
            for envelope in self.listed(value) {
                size.add(envelope.what.path.len(), self.inspection.name())?;
                envelopes.push(envelope);
            }
        }
        Ok(Report { summary: self.inspection.finish(), values, envelopes, damage, elided: self.elided })
    }

    fn draw(&mut self, out: &mut dyn Write) -> Result<(), Box<dyn std::error::Error>> {
        let mut drawing = Drawing::begin(out, self.all).map_err(cannot_print)?;
        while let Some(value) = self.next_value()? {
            if self.shows_another() {
                let caption = value.place.map(|place| format!("{place}: ")).unwrap_or_default();
                drawing.add(&caption, value.graph.root(), &value.envelopes).map_err(cannot_print)?;
            }
        }
        if drawing.finish().map_err(cannot_print)? || self.elided {
            output::note("note: parts are left out of the drawing; --all draws them");
        }
        Ok(())
    }

    fn print(mut self, out: &mut dyn Write) -> Result<Summary, Box<dyn std::error::Error>> {
        while let Some(value) = self.next_value()? {
            self.print_value(value, out).map_err(cannot_print)?;
        }
        let summary = self.inspection.finish();
        let gap = if self.shown > SHOWN_VALUES && !self.all { "\n" } else { "" };
        let advice = if self.elided { "\n\nParts are left out; --all shows everything." } else { "" };
        writeln!(out, "{gap}{}{advice}", figures(&summary)).map_err(cannot_print)?;
        Ok(summary)
    }

    fn print_value(&mut self, value: Inspected, out: &mut dyn Write) -> io::Result<()> {
        let is_shown = self.shows_another();
        if is_shown {
            value.place.map_or(Ok(()), |place| write!(out, "{place}: "))?;
            self.elided |= write_tree(value.graph.root(), &value.envelopes, self.all, out)?;
        } else if self.shown == SHOWN_VALUES + 1 {
            writeln!(out, "… the values from here on are counted, and not shown")?;
        }
        for Placed { place, what } in self.listed(value) {
            let outcome = match what.outcome {
                // The tree has just said so.
                Opening::Opened(_) if is_shown && what.path == "$" => continue,
                Opening::Opened(seal) => {
                    let flink = seal.flink_version.map(|flink| format!(", {flink}")).unwrap_or_default();
                    format!("{}, {}{flink}", seal.serde, output::size(seal.payload_bytes as u64))
                }
                Opening::Failed { error } => format!("not opened: {error}"),
            };
            let line = format!("envelope at {}: {outcome}", Place::before(place, &what.path));
            writeln!(out, "{}", output::printable(&line))?;
        }
        if is_shown { writeln!(out).and_then(|()| out.flush()) } else { Ok(()) }
    }
}

fn figures(summary: &Summary) -> String {
    let census = &summary.census;
    let layout = match (summary.documents, summary.format.is_text()) {
        _ if summary.snapshot => " snapshot".to_owned(),
        (1, _) if summary.damaged == 0 => String::new(),
        (documents, true) if !summary.is_by_line => format!(", {}", counted(documents, "document")),
        (documents, is_text) => format!(", {}", counted(documents, if is_text { "line" } else { "record" })),
    };
    let mut kinds = Vec::from_iter(&census.kinds);
    kinds.sort_by_key(|&(_, count)| Reverse(count));
    let kinds =
        Vec::from_iter(kinds.iter().map(|(kind, count)| format!("{} {kind}", output::count(**count))));
    let sharing = match census.references {
        0 => "none".to_owned(),
        references => {
            let (nodes, cycles) =
                (counted(census.shared_nodes, "shared node"), counted(census.cycles, "cycle"));
            format!("{nodes}, {}, {cycles}", counted(references, "reference"))
        }
    };
    let mut rows = vec![
        ("format", format!("{}{layout}, {}", summary.format, output::size(summary.bytes))),
        (
            "values",
            if kinds.is_empty() {
                "none".to_owned()
            } else {
                format!("{}: {}", output::count(census.values), kinds.join(", "))
            },
        ),
        (
            "contents",
            format!(
                "{} of text, {} of binary",
                output::size(census.text_bytes),
                output::size(census.binary_bytes)
            ),
        ),
        ("depth", output::count(census.depth as u64)),
        ("sharing", sharing),
    ];
    if summary.envelopes > 0 {
        let formats = Vec::from_iter(summary.payload_formats.iter().copied()).join(" and ");
        let opened = output::count(summary.envelopes - summary.unopened_envelopes);
        let payloads = format!("{opened} opened, with {} of {formats}", output::size(summary.payload_bytes));
        let parts = [
            (!formats.is_empty()).then_some(payloads),
            (summary.unopened_envelopes > 0)
                .then(|| format!("{} not opened", output::count(summary.unopened_envelopes))),
        ];
        rows.push(("envelopes", Vec::from_iter(parts.into_iter().flatten()).join("; ")));
    }
    let flink = match Vec::from_iter(&summary.flink_versions)[..] {
        [] => None,
        [Flink::One, Flink::Two, ..] => Some("records of both Flink 1.x and Flink 2.x".to_owned()),
        [Flink::Both] => Some(format!("{}, which read it alike", Flink::Both)),
        [one, ..] => Some(one.to_string()),
    };
    rows.extend(flink.map(|flink| ("kryo", flink)));
    if summary.damaged > 0 {
        rows.push((
            "damaged",
            format!("{}, {}", counted(summary.damaged, "part"), output::size(summary.damaged_bytes)),
        ));
    }
    Vec::from_iter(rows.iter().map(|(name, figure)| format!("{name:<10} {figure}"))).join("\n")
}

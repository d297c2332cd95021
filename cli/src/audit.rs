//! `truecopy audit`. A new family of subjects takes a variant of [`Subject`] and a list in [`Report`].

mod formats;
mod graphs;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use truecopy_engine::{GraphAudit, GraphCodec, audit_graph_codec};
use truecopy_formats::{BuiltInFormat, FORMATS};
use truecopy_harness::DEFAULT_AUDIT_SEED;
use truecopy_report::Job;

use crate::flink::Flink;
use crate::saving::Saving;
use crate::{Outcome, output};

/// Find what a serializer changes, refuses or crashes on
#[derive(Args)]
#[command(after_help = "Examples:\n  truecopy audit\n  truecopy audit rmp-serde\n  \
                        truecopy audit serde_json ciborium --seed 7 --json\n  \
                        truecopy audit kryo --flink-jar flink-dist-2.3.0.jar")]
pub struct Arguments {
    /// Several formats give a matrix, and one gives its findings with a test for each [default: every serde format]
    #[arg(value_name = "SUBJECT", value_parser = subject())]
    subjects: Vec<Subject>,
    /// Chooses the generated samples
    #[arg(long, value_name = "N", default_value_t = DEFAULT_AUDIT_SEED)]
    seed: u64,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flink: Flink,
    #[command(flatten)]
    saving: Saving,
}

#[derive(Clone, Copy)]
enum Subject {
    Format(&'static BuiltInFormat),
    Graph(GraphCodec),
}

impl Subject {
    /// Those that run when none is named.
    fn usual() -> impl Iterator<Item = Subject> {
        FORMATS.iter().map(Subject::Format)
    }

    fn all() -> impl Iterator<Item = Subject> {
        Self::usual().chain(GraphCodec::ALL.map(Subject::Graph))
    }

    fn name(self) -> &'static str {
        match self {
            Subject::Format(format) => format.name,
            Subject::Graph(codec) => codec.name(),
        }
    }
}

fn subject() -> impl TypedValueParser<Value = Subject> {
    PossibleValuesParser::new(Subject::all().map(Subject::name))
        .try_map(|name| Subject::all().find(|subject| subject.name() == name).ok_or("no such subject"))
}

#[derive(Default, Serialize)]
struct Report {
    formats: Vec<formats::Audited>,
    graph_codecs: Vec<GraphAudit>,
}

impl Report {
    fn is_clean(&self) -> bool {
        self.formats.iter().all(formats::Audited::is_clean)
            && self.graph_codecs.iter().all(GraphAudit::is_clean)
    }

    fn text(&self) -> String {
        let texts =
            [formats::text(&self.formats)].into_iter().chain(self.graph_codecs.iter().map(graphs::text));
        Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n\n")
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    // In the order of `all`, whatever the order given. The audit of a format starts this command again and runs
    // it up to that point, so formats must come before any subject that starts programs of its own.
    let is_named = |subject: &Subject| arguments.subjects.iter().any(|named| named.name() == subject.name());
    let subjects: Vec<_> = if arguments.subjects.is_empty() {
        Subject::usual().collect()
    } else {
        Subject::all().filter(is_named).collect()
    };
    let (mut report, record) = (Report::default(), arguments.saving.begin(Job::Audit));
    for (number, &subject) in (1..).zip(&subjects) {
        output::note(&format!("{number}/{} {}", subjects.len(), subject.name()));
        match subject {
            Subject::Format(format) => report.formats.push(formats::audit(format, arguments.seed)?),
            Subject::Graph(codec) => {
                report.graph_codecs.extend(audit_graph_codec(codec, arguments.seed, arguments.flink.jar())?)
            }
        }
    }
    record.save(&report);
    output::result(&report, arguments.json, Report::text)?;
    Ok(report.is_clean())
}

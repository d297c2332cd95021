//! `truecopy audit`.

mod adapter;
mod formats;
mod graphs;
mod java;
mod junit;

use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use truecopy_engine::{self as engine, Job};
use truecopy_harness::DEFAULT_AUDIT_SEED;
use truecopy_suite::subjects::{Audits, BuiltIn, SUBJECTS};

use crate::flink::Flink;
use crate::options::Findings;
use crate::saving::Saving;
use crate::{Outcome, explain, output};

/// Find what a serializer changes, refuses or crashes on
#[derive(Args)]
#[command(after_help = "Examples:\n  truecopy audit\n  truecopy audit rmp-serde\n  \
                        truecopy audit serde_json ciborium --seed 7 --json\n  \
                        truecopy audit kryo --flink-jar flink-dist-2.3.0.jar")]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Arguments {
    #[command(subcommand)]
    own: Option<Own>,
    /// Several formats give a matrix, and one gives its findings with a test for each [default: every serde format]
    #[arg(value_name = "SUBJECT", value_parser = PossibleValuesParser::new(SUBJECTS.iter().map(BuiltIn::name)))]
    subjects: Vec<String>,
    /// Chooses the generated samples
    #[arg(long, value_name = "N", default_value_t = DEFAULT_AUDIT_SEED)]
    seed: u64,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flink: Flink,
    #[command(flatten)]
    findings: Findings,
    #[command(flatten)]
    saving: Saving,
}

/// The user's own serializers.
#[derive(Subcommand)]
enum Own {
    Python(adapter::Python),
    Node(adapter::Node),
    Java(Box<java::Arguments>),
    Driver(adapter::Other),
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { own, subjects: named, seed, json, flink, findings, saving } = arguments;
    match own {
        Some(Own::Python(arguments)) => return arguments.run(),
        Some(Own::Node(arguments)) => return arguments.run(),
        Some(Own::Java(arguments)) => return java::run(*arguments),
        Some(Own::Driver(arguments)) => return arguments.run(),
        None => {}
    }
    let is_chosen = |subject: &&BuiltIn| {
        if named.is_empty() { subject.is_format() } else { named.iter().any(|name| name == subject.name()) }
    };
    let (subjects, findings) = (Vec::from_iter(SUBJECTS.iter().filter(is_chosen)), findings.folder());
    let (mut audits, record) = (Audits::default(), saving.begin(Job::Audit));
    for (number, subject) in (1..).zip(&subjects) {
        output::note(&format!("{number}/{} {}", subjects.len(), subject.name()));
        audits.extend(engine::audit(subject, seed, flink.jar(), &findings)?);
    }
    record.save(&audits);
    output::result(&audits, json, |audits| {
        let mut texts = Vec::from_iter(
            [formats::text(&audits.formats)].into_iter().chain(audits.graph_codecs.iter().map(graphs::text)),
        );
        let command = explain::replay_command("FILE".as_ref(), flink.jar());
        texts.extend(
            (!audits.is_clean())
                .then(|| format!("To run a saved example in {} again: {command}", findings.display())),
        );
        texts.retain(|text| !text.is_empty());
        texts.join("\n\n")
    })?;
    Ok(audits.is_clean())
}

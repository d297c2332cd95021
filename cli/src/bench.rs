//! `truecopy bench`.

use clap::Args;
use truecopy_benches::Error;
use truecopy_benches::comparison::{self, Options, Report};
use truecopy_engine::{Job, Origin};

use crate::saving::Saving;
use crate::{Outcome, output};

/// Compare envelopes and peers for time, size and fidelity, also on your own documents
#[derive(Args)]
#[command(after_help = "Examples:\n  truecopy bench state.json\n  \
                        truecopy bench --dataset 'operator-*' --contender truecopy,peers --operation decode")]
pub struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    saving: Saving,
}

pub fn run(arguments: Arguments) -> Outcome {
    if !Origin::is_optimised() {
        output::note("note: this is a debug build, so its times mislead; build with --release");
    }
    let record = arguments.saving.begin(Job::Bench);
    let progress = |dataset: &str, number, count| output::note(&format!("{number}/{count} {dataset}"));
    match comparison::run(&arguments.options, progress) {
        Ok(report) => {
            record.save(&report);
            output::result(&report, arguments.json, Report::to_string)?;
            Ok(true)
        }
        // A refused document, or one that did not survive truecopy, is a verdict on the input.
        Err(error @ (Error::NotJson { .. } | Error::Contender { .. })) => {
            output::note(&format!("error: {error}"));
            Ok(false)
        }
        Err(error) => Err(error.into()),
    }
}

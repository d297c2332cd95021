//! `ci/nightly`, which is this hidden command once it has been built.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use truecopy_engine as engine;
use truecopy_engine::{Checkout, Nightly, Shard, Status, Step};
use truecopy_suite::{Defect, Target};

use crate::progress::Progress;
use crate::saving::Saving;
use crate::{Outcome, options, output};

/// Fuzz, grow and minimise the corpus, and check the planted defects, the coverage and the benchmarks
#[derive(Args)]
#[command(override_usage = "ci/nightly [OPTIONS] [TARGET]...")]
#[command(after_help = "Examples:\n  ci/nightly --time 1800\n  \
                        ci/nightly --steps fuzz --shard 1/2 --out target/shard-1")]
pub struct Arguments {
    /// What to fuzz, minimise and score [default: every target]
    #[arg(value_name = "TARGET", value_parser = options::target())]
    targets: Vec<&'static Target>,
    /// The budget for the whole job; fuzzing gets what the other steps leave
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds(), default_value = "3600")]
    time: u64,
    /// The steps to run [default: all of them]
    #[arg(long, value_name = "STEP,...", value_parser = step(), value_delimiter = ',')]
    steps: Vec<Step>,
    /// Take only the Ith of N shares of the targets
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The seed for fuzzing, from 1 [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<NonZeroU32>,
    /// How many processes to run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Take in the new inputs and the results of other runs, from their --out folders
    #[arg(long, value_name = "DIR", num_args = 1..)]
    merge: Vec<PathBuf>,
    /// The revision to compare the benchmarks with [default: the last that passed]
    #[arg(long, value_name = "REVISION")]
    base: Option<String>,
    /// Let HEAD pass the benchmarks whatever they show, so that later nights compare with it
    #[arg(long)]
    accept_slowdown: bool,
    /// Fuzz with a planted defect on, to see the job fail
    #[arg(long, value_name = "NAME", value_parser = options::defect(), hide_possible_values = true)]
    defect: Option<&'static Defect>,
    /// Where to save the results, the findings and the new inputs
    #[arg(long, value_name = "DIR", default_value = "target/nightly")]
    out: PathBuf,
    /// Print the results as JSON, and not the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    saving: Saving,
}

fn step() -> impl TypedValueParser<Value = Step> {
    PossibleValuesParser::new(Step::ALL.map(Step::name))
        .try_map(|name| Step::ALL.into_iter().find(|step| step.name() == name).ok_or("no such step"))
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments {
        targets,
        time,
        steps,
        shard,
        seed,
        jobs,
        merge,
        base,
        accept_slowdown,
        defect,
        out,
        json,
        saving,
    } = arguments;
    let job = Nightly {
        checkout: Checkout::here().ok_or("the nightly job needs a truecopy checkout")?,
        steps,
        targets,
        shard,
        budget: Duration::from_secs(time),
        seed: seed.unwrap_or_else(options::new_seed),
        jobs: jobs.unwrap_or_else(options::cores),
        defect,
        base,
        accept_slowdown,
        merge,
        out,
        results: saving.results(),
        origin: engine::origin(),
    };
    let progress = Progress::default();
    let report = engine::nightly(&job, &|event| progress.show(event))?;
    output::result(&report.document(), json, |_| report.summary())?;
    match report.status {
        Status::Passed => Ok(true),
        Status::Failed => Ok(false),
        Status::Error | Status::Unfinished => {
            Err(format!("not every step ran; see {}", job.out.display()).into())
        }
    }
}

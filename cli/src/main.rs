//! The `truecopy` command. It parses arguments and presents results; the other crates do the work.

mod audit;
mod bench;
mod classes;
mod completions;
mod convert;
mod diff;
mod explain;

mod flink;

mod hunt;
mod inspect;
mod minimise;
mod nightly;
mod options;
mod output;
mod progress;
mod reading;
mod real_bugs;
mod replay;
mod report;
mod saving;
mod score;
mod simulate;
mod upgrade;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use truecopy_engine as engine;
use truecopy_engine::EngineError;
use truecopy_payload::PayloadError;

/// A meter, which the targets need too, over the allocator that the features chose.
#[global_allocator]
static ALLOCATOR: truecopy_benches::Allocator = truecopy_benches::allocator();

/// Fuzzing and benchmarks for serializers: does a value come back exactly as it went in?
#[derive(Parser)]
#[command(name = "truecopy", version)]
#[command(after_help = "Example:\n  truecopy hunt --defect shared-codec\n\n\
    Exit status: 0 clean, 1 a finding, a difference or a refused input, 2 the command could not run.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Hunt(hunt::Arguments),
    Replay(replay::Arguments),
    Score(score::Arguments),
    RealBugs(real_bugs::Arguments),
    Simulate(simulate::Arguments),
    Inspect(inspect::Arguments),
    Diff(diff::Arguments),
    Convert(convert::Arguments),
    Upgrade(upgrade::Arguments),
    Audit(audit::Arguments),
    Classes(classes::Arguments),
    Bench(bench::Arguments),
    Minimise(minimise::Arguments),
    Report(report::Arguments),
    Completions(completions::Arguments),
    #[command(hide = true)]
    Nightly(nightly::Arguments),
    #[command(name = engine::WORKER_ARGUMENT, hide = true)]
    Worker,
}

/// Whether all was well, or why the command stopped.
type Outcome = Result<bool, Box<dyn std::error::Error>>;

impl Command {
    /// `minimise` runs only what it builds.
    fn tests_built_in_code(&self) -> bool {
        matches!(
            self,
            Self::Hunt(_)
                | Self::Replay(_)
                | Self::Score(_)
                | Self::Simulate(_)
                | Self::Audit(_)
                | Self::Bench(_)
                | Self::Nightly(_)
        )
    }
}

fn run(command: Command) -> Outcome {
    if command.tests_built_in_code() {
        let features =
            [cfg!(feature = "peers").then_some("peers"), cfg!(feature = "mimalloc").then_some("mimalloc")];
        let progress = progress::Progress::default();
        engine::choose_program(&Vec::from_iter(features.into_iter().flatten()), &|event| {
            progress.show(event)
        })?;
    }
    match command {
        Command::Hunt(arguments) => hunt::run(arguments),
        Command::Replay(arguments) => replay::run(arguments),
        Command::Score(arguments) => score::run(arguments),
        Command::RealBugs(arguments) => real_bugs::run(arguments),
        Command::Simulate(arguments) => simulate::run(arguments),
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Diff(arguments) => diff::run(arguments),
        Command::Convert(arguments) => convert::run(arguments),
        Command::Upgrade(arguments) => upgrade::run(arguments),
        Command::Audit(arguments) => audit::run(arguments),
        Command::Classes(arguments) => classes::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Minimise(arguments) => minimise::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
        Command::Nightly(arguments) => nightly::run(arguments),
        Command::Worker => Err(engine::serve().into()),
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse().command) {
        Ok(is_clean) => ExitCode::from(u8::from(!is_clean)),
        Err(error) if is_closed_pipe(&*error) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(&format!("error: {error}"));
            let is_refusal = matches!(error.downcast_ref(), Some(EngineError::Refused { .. }))
                || matches!(error.downcast_ref(), Some(PayloadError::Refused { .. }));
            ExitCode::from(if is_refusal { 1 } else { 2 })
        }
    }
}

/// Whoever was reading a stream of results has all that they want.
fn is_closed_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    matches!(error.downcast_ref(), Some(PayloadError::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe)
}

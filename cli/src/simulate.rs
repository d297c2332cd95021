//! `truecopy simulate`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use serde::Serialize;
use truecopy_suite::Defect;
use truecopy_suite::{Channels, Configuration, Simulation, Topology, simulate};

use crate::output::{self, count};
use crate::{Outcome, explain, options};

const ONE: &str = "One configuration, instead of Flink's 22";
const TOPOLOGIES: [(&str, Topology); 3] =
    [("pipeline", Topology::Pipeline), ("multi-input", Topology::MultiInput), ("union", Topology::Union)];
const CHANNELS: [(&str, Channels); 3] =
    [("local", Channels::Local), ("remote", Channels::Remote), ("mixed", Channels::Mixed)];

/// Run a model of Flink's unaligned-checkpoint test: does each record arrive exactly once?
#[derive(Args)]
#[command(
    after_help = "Examples:\n  truecopy simulate\n  truecopy simulate --defect output-state-dropped\n  \
    truecopy simulate --topology union --parallelism 2 --seed 7 --trace"
)]
pub struct Arguments {
    /// Decides the order in which tasks take their turns
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Switch on a planted defect; `truecopy score --help` lists them
    #[arg(long, value_name = "NAME", value_parser = options::defect(), hide_possible_values = true)]
    defect: Option<&'static Defect>,
    /// Print every event
    #[arg(long)]
    trace: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    chosen: Option<Chosen>,
}

#[derive(Args)]
#[command(next_help_heading = ONE)]
struct Chosen {
    /// The shape of the job [default: pipeline]
    #[arg(long, value_parser = one_of(TOPOLOGIES))]
    topology: Option<Topology>,
    /// Subtasks of each operator, up to 32 [default: 5]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=32))]
    parallelism: Option<u8>,
    /// Where the ends of a channel run [default: mixed]
    #[arg(long, value_parser = one_of(CHANNELS))]
    channels: Option<Channels>,
    /// How long barriers wait their turn before they overtake, up to 255 [default: 0]
    #[arg(long, value_name = "TICKS")]
    alignment_timeout: Option<u8>,
    /// Barriers never overtake
    #[arg(long, conflicts_with = "alignment_timeout")]
    aligned: bool,
    /// 0 or 1 [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(0..=1))]
    buffers_per_channel: Option<u8>,
}

fn one_of<T: Copy + Send + Sync + 'static>(
    choices: [(&'static str, T); 3],
) -> impl TypedValueParser<Value = T> {
    let named = move |name: String| choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1);
    PossibleValuesParser::new(choices.map(|choice| choice.0))
        .try_map(move |name| named(name).ok_or("no such choice"))
}

impl Chosen {
    fn configuration(self) -> Configuration {
        Configuration {
            topology: self.topology.unwrap_or(Topology::Pipeline),
            parallelism: self.parallelism.unwrap_or(5),
            channels: self.channels.unwrap_or(Channels::Mixed),
            alignment_timeout: (!self.aligned).then(|| self.alignment_timeout.unwrap_or(0)),
            buffers_per_channel: self.buffers_per_channel.unwrap_or(1),
        }
    }
}

#[derive(Serialize)]
struct Report {
    seed: u64,
    defect: Option<&'static str>,
    runs: Vec<Simulation>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { seed, defect, trace, json, chosen } = arguments;
    let defect = options::or_from_environment(defect)?;
    let configurations = chosen.map_or_else(Configuration::of_flink, |chosen| vec![chosen.configuration()]);
    let runs = Vec::from_iter(configurations.into_iter().map(|each| simulate(each, seed, defect, trace)));
    for run in runs.iter().filter(|run| run.finding.is_none() && run.totals.replayed_bytes == 0) {
        output::note(&format!("note: no in-flight byte was replayed in {}", run.configuration));
    }
    if let Some(defect) = defect.filter(|_| runs.iter().all(|run| run.finding.is_none())) {
        if defect.target_name() != "checkpoint" {
            return Err(truecopy_suite::explain::unseen("the job", defect).into());
        } else if runs.iter().all(|run| run.totals.replayed_bytes == 0) {
            return Err(format!(
                "the defect {} did not show, and nothing was in flight to show it",
                defect.name()
            )
            .into());
        }
    }
    let report = Report { seed, defect: defect.map(Defect::name), runs };
    output::result(&report, json, text)?;
    Ok(report.runs.iter().all(|run| run.finding.is_none()))
}

fn text(report: &Report) -> String {
    let traced = report.runs.iter().filter(|run| !run.trace.is_empty());
    let mut text: String = traced
        .map(|run| format!("The trace of {}:\n{}\n\n", run.configuration, run.trace.join("\n")))
        .collect();
    let headings = [
        "topology",
        ">parallelism",
        "channels",
        ">timeout",
        ">buffers",
        ">records",
        ">lost",
        ">duplicates",
        ">out of order",
        ">failures",
        ">checkpoints",
        ">bytes saved",
        ">bytes replayed",
        "result",
    ];
    text += &output::table(&headings, report.runs.iter().map(row));
    let passed = report.runs.iter().filter(|run| run.finding.is_none()).count();
    text += &format!("\n\n{passed} of {} passed, with seed {}.\n", report.runs.len(), report.seed);
    if let Some((run, finding)) = report.runs.iter().find_map(|run| Some((run, run.finding.as_ref()?))) {
        let case = format!("{}\nTrace it with: {}", run.configuration, command(report, run.configuration));
        text +=
            &format!("\n{}", explain::explain(&explain::place("simulate", report.defect), finding, &case));
    }
    text
}

fn row(run: &Simulation) -> Vec<String> {
    let (configuration, totals) = (run.configuration, run.totals);
    let settings = [
        configuration.topology.to_string(),
        configuration.parallelism.to_string(),
        configuration.channels.to_string(),
        output::cell(configuration.alignment_timeout, |ticks| ticks.to_string()),
        configuration.buffers_per_channel.to_string(),
    ];
    let figures = [
        totals.records,
        totals.lost,
        totals.duplicates,
        totals.out_of_order,
        totals.failures.into(),
        totals.checkpoints.into(),
        totals.saved_bytes,
        totals.replayed_bytes,
    ];
    let result = run.finding.as_ref().map_or("ok".to_owned(), |finding| finding.kind().to_string());
    settings.into_iter().chain(figures.map(count)).chain([result]).collect()
}

fn command(report: &Report, configuration: Configuration) -> String {
    let Configuration { topology, parallelism, channels, alignment_timeout, buffers_per_channel } =
        configuration;
    let alignment =
        alignment_timeout.map_or("--aligned".to_owned(), |ticks| format!("--alignment-timeout {ticks}"));
    let defect = report.defect.map(|name| format!(" --defect {name}")).unwrap_or_default();
    format!(
        "truecopy simulate --topology {topology} --parallelism {parallelism} --channels {channels} {alignment} \
        --buffers-per-channel {buffers_per_channel} --seed {}{defect} --trace",
        report.seed
    )
}

//! The planted defects, from `truecopy score`.

use maud::{Markup, html};
use serde::Deserialize;
use truecopy_payload::{counted, number};

use super::findings::{Filed, finding};
use super::latest::Latest;
use super::words::Text;
use super::{Part, Shown};
use crate::Job;
use crate::results::Shelf;

/// A longer table starts folded.
const UNFOLDED_ROWS: usize = 20;

#[derive(Deserialize)]
struct Board {
    engine: String,
    false_alarms: u64,
    defects: Vec<Defect>,
    uncounted: Vec<Filed>,
}

#[derive(Deserialize)]
struct Defect {
    name: String,
    class: String,
    target: String,
    #[serde(flatten)]
    tally: Tally,
    oracle: Option<String>,
    baselines: Option<Baselines>,
}

#[derive(Deserialize)]
struct Baselines {
    random: Tally,
    conventional: Tally,
}

#[derive(Deserialize)]
struct Tally {
    trials: u32,
    found: u32,
    median_seconds: Option<f64>,
    median_executions: Option<u64>,
}

impl Tally {
    fn is_perfect(&self) -> bool {
        self.found == self.trials
    }

    fn share(&self) -> String {
        format!("{}/{}", self.found, self.trials)
    }
}

pub(super) fn part(shelf: &mut Shelf, all: &[&str]) -> Part {
    let runs = shelf.runs::<Board>(Job::Score);
    let latest = Latest::of(&runs, |board| board.defects.iter().map(|defect| (defect.name.clone(), defect)));
    let shown = latest.map(|latest| {
        let boards = runs.iter().filter(|run| latest.0.iter().any(|entry| *entry.origin == run.origin));
        let alarms = boards.clone().map(|run| run.result.false_alarms).fold(0, u64::saturating_add);
        let engines = std::collections::BTreeSet::from_iter(boards.clone().map(|run| run.result.engine.as_str()));
        let (found, missed): (Vec<_>, Vec<_>) = latest.items().partition(|defect| defect.tally.is_perfect());
        let mut slowest = found.clone();
        slowest.sort_by(|one, other| seconds(other).total_cmp(&seconds(one)));
        let headline = format!("{} of {} found", found.len(), latest.0.len());
        let body = html! {
            (latest.provenance(all))
            p {
                (headline) " in every trial, with " (counted(alarms, "false alarm")) ". Engine: "
                (Text(&Vec::from_iter(engines).join(", "))) ". Missed ones come first, and then the slowest."
            }
            @let rows = [missed.clone(), slowest].concat();
            @let (first, rest) = rows.split_at(if rows.len() > UNFOLDED_ROWS { missed.len().max(8) } else { rows.len() });
            @for filed in boards.flat_map(|run| &run.result.uncounted) { (finding(filed)) }
            (table(first))
            @if !rest.is_empty() { details { summary { "The other " (rest.len()) } (table(rest)) } }
        };
        let headline = if alarms == 0 { headline } else { format!("{headline}, {}", counted(alarms, "false alarm")) };
        Shown { headline, needs_attention: alarms > 0 || !missed.is_empty(), body }
    });
    Part { title: "Scoreboard", command: "truecopy score", shown }
}

fn seconds(defect: &Defect) -> f64 {
    defect.tally.median_seconds.unwrap_or(f64::INFINITY)
}

fn table(defects: &[&Defect]) -> Markup {
    let has_baselines = defects.iter().any(|defect| defect.baselines.is_some());
    html! {
        div .scroll tabindex="0" { table .figures {
            tr {
                th { "Defect" } th { "Found" } th { "Seconds" } th { "Executions" }
                @if has_baselines { th { "Random engine" } th { "Conventional test" } }
            }
            @for defect in defects {
                tr {
                    th scope="row" {
                        (Text(&defect.name))
                        small .quiet {
                            (Text(&defect.class)) ", " (Text(&defect.target))
                            @if let Some(oracle) = &defect.oracle { ", " (Text(oracle)) }
                        }
                    }
                    td .bad[!defect.tally.is_perfect()] { (defect.tally.share()) }
                    td { @if let Some(seconds) = defect.tally.median_seconds { (format!("{seconds:.2}")) } }
                    td { @if let Some(executions) = defect.tally.median_executions { (number(executions)) } }
                    @if let Some(Baselines { random, conventional }) = &defect.baselines {
                        td { (random.share()) } td { (conventional.share()) }
                    }
                }
            }
        } }
    }
}

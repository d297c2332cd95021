//! The planted defects, from `truecopy score`.

use maud::{Markup, html};

use truecopy_payload::{counted, number};

use super::findings::finding;
use super::latest::Latest;
use super::words::Text;
use super::{Part, Shown};
use crate::results::Listing;
use crate::{Baselines, DefectScore, Job, Scoreboard, Tally};

/// A longer table starts folded.
const UNFOLDED_ROWS: usize = 20;

fn share(tally: &Tally) -> String {
    format!("{}/{}", tally.found, tally.trials)
}

pub(super) fn part(listing: &mut Listing, all: &[&str]) -> Part {
    let runs = listing.runs::<Scoreboard>(Job::Score);
    let latest = Latest::of(&runs, |board| board.defects.iter().map(|defect| (defect.name.clone(), defect)));
    let shown = latest.map(|latest| {
        let boards = runs.iter().filter(|run| latest.0.iter().any(|entry| *entry.origin == run.origin));
        let alarms = boards.clone().map(|run| run.result.false_alarms as u64).fold(0, u64::saturating_add);
        let engines = std::collections::BTreeSet::from_iter(boards.clone().map(|run| run.result.engine.name()));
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

fn seconds(defect: &DefectScore) -> f64 {
    defect.tally.median_seconds.unwrap_or(f64::INFINITY)
}

fn table(defects: &[&DefectScore]) -> Markup {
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
                            (Text(&defect.class_in_words())) ", " (Text(&defect.target))
                            @if let Some(oracle) = &defect.oracle { ", " (oracle) }
                        }
                    }
                    td .bad[!defect.tally.is_perfect()] { (share(&defect.tally)) }
                    td { @if let Some(seconds) = defect.tally.median_seconds { (format!("{seconds:.2}")) } }
                    td { @if let Some(executions) = defect.tally.median_executions { (number(executions)) } }
                    @if let Some(Baselines { random, conventional }) = &defect.baselines {
                        td { (share(random)) } td { (share(conventional)) }
                    }
                }
            }
        } }
    }
}

//! What a writer owes any value: the documented stand-ins, a true list of losses, and nothing when it refuses.

use truecopy::{ErrorKind, Limits, Losses, View};
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Oracle, checks};

use super::model::{Flaw, Stop};
use super::reading;
use super::stand_in::StandIn;
use crate::oracle::{Checked, finding};
use crate::parts::documents::{Documents, Format};

/// A value that expands to more is only checked to be refused, so that cases stay quick.
const MOST_VALUES: usize = 1000;

pub(super) fn check(documents: &Documents, format: Format, value: View<'_>) -> Checked {
    let expected = StandIn::of(value, format);
    let write_lossy = |limits, out: &mut Vec<u8>| (documents.write_lossy)(format, value, limits, out);
    let too_few = Limits::default().with_max_values((expected.values - 1).min(MOST_VALUES));
    refuses(Flaw::TooManyValues, |out| write_lossy(too_few, out))?;
    if expected.values > MOST_VALUES {
        return Ok(());
    }
    let (limits, mut document) = (Limits::default().with_max_values(expected.values), Vec::new());
    let losses = succeeds("writing", write_lossy(limits, &mut document))?;
    as_expected(&losses, &expected)?;

    let limits = limits.with_max_bytes(document.len());
    refuses(Flaw::TooManyBytes, |out| write_lossy(limits.with_max_bytes(document.len() - 1), out))?;
    as_expected(&succeeds("listing the losses", (documents.losses)(format, value, limits))?, &expected)?;
    let mut short = vec![0; document.len() - 1];
    if (documents.write_lossy)(format, value, limits, &mut &mut short[..]).is_ok() {
        return Err(finding!(FaultSurfaces, Accepted, "the output was full, but writing succeeded"));
    }

    let back = succeeds("reading what was written", (documents.read)(format, &document, limits))?;
    match format {
        Format::Json => {
            checks::same(Oracle::Losses, expanded(expected.graph.root()).to_graph().root(), back.root())?
        }
        Format::Cbor => checks::same(Oracle::Losses, expected.graph.root(), back.root())?,
    }
    if checks::same(Oracle::Losses, value, back.root()).is_ok() != losses.is_empty() {
        let finding = finding!(Losses, ValueChanged, "the losses are given as {losses:?}");
        return Err(finding.with_came_back(back.root()));
    }
    is_standard(format, value, &document)?;

    let mut exact = Vec::new();
    match (documents.write)(format, value, limits, &mut exact) {
        Err(error) if !losses.is_empty() && *error.kind() == ErrorKind::WouldLose(losses.clone()) => {
            document.clear()
        }
        Ok(()) if !losses.is_empty() => {
            return Err(finding!(Losses, Accepted, "writing succeeded, but {losses}"));
        }
        outcome => succeeds("writing exactly", outcome)?,
    }
    checks::same_bytes(Oracle::Losses, "without stand-ins", value, &document, &exact)
}

fn succeeds<T>(what: &str, outcome: truecopy::Result<T>) -> Checked<T> {
    checks::succeeds(Oracle::Losses, what, outcome)
}

pub(super) fn refuses(flaw: Flaw, write: impl FnOnce(&mut Vec<u8>) -> truecopy::Result<Losses>) -> Checked {
    let mut out = Vec::new();
    match write(&mut out) {
        Err(error) if Flaw::of(error.kind()) == Some(flaw) && out.is_empty() => Ok(()),
        outcome => {
            let message = format!(
                "with {flaw:?} for the limit, {} bytes were written and the result was {outcome:?}",
                out.len()
            );
            Err(finding!(Budget, Accepted, "{message}"))
        }
    }
}

fn as_expected(losses: &Losses, expected: &StandIn) -> Checked {
    let summaries =
        expected.losses.iter().map(|(&kind, paths)| (kind, paths.len() as u64, &paths[..paths.len().min(3)]));
    let wording = Vec::from_iter(summaries.clone().map(|(kind, count, paths)| {
        format!("{kind}: {count} at {}{}", paths.join(", "), if count > 3 { ", …" } else { "" })
    }))
    .join("; ");
    let is_named = |name: &str, kind| name.replace('-', "").eq_ignore_ascii_case(&format!("{kind:?}"));
    if losses.iter().map(|loss| (loss.kind(), loss.count(), loss.paths())).eq(summaries)
        && losses.to_string() == wording
        && losses.iter().all(|loss| is_named(loss.kind().name(), loss.kind()))
    {
        return Ok(());
    }
    Err(finding!(Losses, ValueChanged, "the losses are [{wording}], but were given as [{losses}]"))
}

/// `view`, which has no cycle, with each mention of a node as a node of its own.
fn expanded(view: View<'_>) -> Plan {
    if view.node_id().is_none() {
        return Plan::capture(view);
    }
    Plan::node(
        view.type_name().unwrap_or_default(),
        Body::capture(view),
        view.children().map(expanded).collect(),
    )
}

/// The model must accept the output too, and ciborium, which writes the preferred spelling, must not change it.
fn is_standard(format: Format, value: View<'_>, document: &[u8]) -> Checked {
    match reading::model(format, document) {
        Err(Stop::Refused(flaw, offset)) => {
            Err(finding!(Conforms, Accepted, "the output is {flaw:?} at byte {offset}"))
        }
        Ok(reading) if format == Format::Json && reading.is_exotic => {
            Err(finding!(Conforms, Accepted, "the output is not standard JSON"))
        }
        Ok(reading) if format == Format::Cbor && !reading.is_exotic => checks::same_bytes(
            Oracle::Canonical,
            "again by ciborium",
            value,
            document,
            &reading::through_ciborium(document)?,
        ),
        _ => Ok(()),
    }
}

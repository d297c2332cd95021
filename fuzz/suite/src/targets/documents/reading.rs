//! What a reader owes any bytes: the model's value or the model's refusal, and the stock library's consent.

use serde::de::IgnoredAny;
use truecopy::{Graph, Limits, cbor, json};
use truecopy_harness::{Oracle, Outcome, checks};

use super::model::{Flaw, Reading, Stop};
use super::{cbor_model, json_model};
use crate::oracle::{Checked, finding, hostile};
use crate::parts::documents::{Documents, Format};

/// One byte can open a level and take a cell, and storage that doubles briefly holds three times what it uses.
const MEMORY_PER_BYTE: u64 = 3 * (24 + 12);
const FIXED_MEMORY: u64 = 8 << 10;

pub(super) fn model(format: Format, file: &[u8]) -> Result<Reading, Stop> {
    match format {
        Format::Json => json_model::read(file),
        Format::Cbor => cbor_model::read(file),
    }
}

/// Gives the value, if the bytes are a document that the model can judge.
pub(super) fn check(documents: &Documents, format: Format, file: &[u8]) -> Checked<Option<Graph>> {
    let read = |limits| (documents.read)(format, file, limits);
    let budget = FIXED_MEMORY + MEMORY_PER_BYTE * file.len() as u64;
    let outcome = hostile::within(budget, file.len(), || read(Limits::default()))?;
    let reading = match model(format, file) {
        Ok(reading) => reading,
        Err(Stop::Refused(flaw, offset)) => return refuses(outcome, flaw, offset).map(|()| None),
        Err(Stop::TooDeep) => return Ok(None),
    };
    let graph = checks::succeeds(Oracle::Conforms, "reading", outcome)?;
    checks::same(Oracle::Conforms, reading.graph.root(), graph.root())?;
    library_agrees(documents, format, file, &reading)?;

    let (bytes, values) = (file.len().max(reading.repeated.0), reading.starts.len());
    let tight = Limits::default().with_max_bytes(bytes).with_max_values(values);
    checks::succeeds(Oracle::Conforms, "reading at the limits", read(tight))?;
    let too_far = if bytes > file.len() { reading.repeated.1 } else { bytes - 1 };
    refuses(read(tight.with_max_bytes(bytes - 1)), Flaw::TooManyBytes, too_far)?;
    refuses(read(tight.with_max_values(values - 1)), Flaw::TooManyValues, reading.starts[values - 1])?;
    progress_keeps_up(format, file, &reading.starts)?;
    Ok(Some(graph))
}

fn refuses(outcome: truecopy::Result<Graph>, flaw: Flaw, offset: usize) -> Checked {
    let expected = || format!("the input is {flaw:?} at byte {offset}");
    match outcome {
        Err(error) if (Flaw::of(error.kind()), error.offset()) == (Some(flaw), Some(offset)) => Ok(()),
        Err(error) => Err(finding!(Conforms, Refused, "{}, but the error is: {error}", expected())),
        Ok(graph) => checks::refuses(Oracle::Conforms, expected(), Ok(graph)),
    }
}

/// ciborium's own spelling of a CBOR document.
pub(super) fn through_ciborium(file: &[u8]) -> Checked<Vec<u8>> {
    let respell = || -> Outcome<_> {
        let mut respelled = Vec::new();
        ciborium::into_writer(&ciborium::from_reader::<ciborium::Value, _>(file)?, &mut respelled)?;
        Ok(respelled)
    };
    checks::succeeds(Oracle::Conforms, "passing an accepted document through ciborium", respell())
}

fn library_agrees(documents: &Documents, format: Format, file: &[u8], reading: &Reading) -> Checked {
    match format {
        _ if reading.is_exotic => Ok(()),
        // Only the grammar: `serde_json::Value` rounds integers and drops repeated keys.
        Format::Json => {
            let text = String::from_iter(
                json_model::characters(file).into_iter().flatten().map(|(_, character)| character),
            );
            let parsed = serde_json::from_str::<IgnoredAny>(text.trim_start_matches('\u{feff}'));
            checks::succeeds(
                Oracle::Conforms,
                "parsing an accepted document with serde_json",
                parsed.map(drop),
            )
        }
        Format::Cbor => {
            let again = (documents.read)(format, &through_ciborium(file)?, Limits::default());
            let again = checks::succeeds(Oracle::Conforms, "reading ciborium's spelling", again)?;
            checks::same(Oracle::Conforms, reading.graph.root(), again.root())
        }
    }
}

/// Reports must rise, be few, and come close to the last value.
fn progress_keeps_up(format: Format, file: &[u8], starts: &[usize]) -> Checked {
    // Elsewhere a report is an estimate, from the average width of a character.
    let slack = if format == Format::Cbor || file.iter().all(|byte| (1..0x80).contains(byte)) {
        0
    } else {
        file.len() / 2
    };
    let read = if format == Format::Json { json::read_with_progress } else { cbor::read_with_progress };
    let mut reports = vec![0];
    let _ = read(file, Limits::default(), &mut |done| reports.push(done));
    let (step, last) = ((file.len() / 256).max(64), reports[reports.len() - 1]);
    let are_spaced =
        reports.is_sorted_by(|earlier, later| earlier + if slack == 0 { step } else { 1 } <= *later);
    if are_spaced
        && last < file.len()
        && starts.iter().all(|&start| start < last + slack + if slack == 0 { step } else { 2 * step })
    {
        return Ok(());
    }
    let message = format!("progress through {} bytes was reported as {:?}", file.len(), &reports[1..]);
    Err(finding!(Conforms, ValueChanged, "{message}"))
}

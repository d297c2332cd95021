//! Graphs with sharing and cycles, through streams that split them anywhere.

use serde::{Deserialize, Serialize};
use truecopy::View;
use truecopy_harness::internals::generate::Source;
use truecopy_harness::internals::oracle::{calls, exact};
use truecopy_harness::internals::plan::{Plan, Style};
use truecopy_harness::internals::streams::{Reader, Splits, Valve, Writer};
use truecopy_harness::internals::{Maker, Oracle, Wire};
use truecopy_harness::{Finding, FindingKind, Subject};

use crate::Shape;
use crate::target::Property;

pub(crate) struct RoundTrip;

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    wire: Wire,
    registered: bool,
    /// One per case, so that each case stays quick and the fuzzer sees which one it is steering.
    also: Also,
    value: Plan,
}

/// What is checked besides the plain round trip.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Also {
    /// The value that came back is written as the same bytes.
    Rewritten,
    /// So is the same value built by edits.
    Edited,
    SplitWrites(Splits),
    SplitReads(Splits),
}

/// Stands for the next record in a stream.
const FOLLOWING: &[u8] = b"\xfcT\x01next";

impl Property for RoundTrip {
    const NAME: &str = "roundtrip";
    const ABOUT: &str = "graphs with sharing and cycles come back alike, however reads and writes are split";
    type Case = Case;

    fn generate(source: &mut Source<'_>) -> Case {
        let (wire, registered) = (source.wire(), source.one_in(3));
        let also = match source.below(4) {
            0 => Also::Rewritten,
            1 => Also::Edited,
            2 => Also::SplitWrites(source.splits()),
            _ => Also::SplitReads(source.splits()),
        };
        Case { wire, registered, also, value: source.graph() }
    }

    fn check(case: &Case, make: Maker) -> Result<Shape, Finding> {
        let (subject, wire) = (&mut *calls::subject(make, case.registered)?, case.wire);
        let graph = case.value.to_graph();
        let value = graph.root();
        let message = calls::encode(Oracle::RoundTrip, subject, value, wire)?;
        let back = calls::decodes_to(Oracle::RoundTrip, subject, (&message, wire), value)?;
        let (oracle, how, again) = match &case.also {
            Also::Rewritten => (
                Oracle::Canonical,
                "after a round trip",
                calls::encode(Oracle::Canonical, subject, back.root(), wire)?,
            ),
            Also::Edited => {
                let edited = case.value.to_graph_in(Style::Edited);
                (
                    Oracle::Canonical,
                    "after being built by edits",
                    calls::encode(Oracle::Canonical, subject, edited.root(), wire)?,
                )
            }
            Also::SplitWrites(splits) => {
                let mut writer = Writer::new(Valve::split(splits));
                calls::succeeds(
                    Oracle::Framing,
                    "encoding in pieces",
                    subject.write_on(value, wire, &mut writer),
                )?;
                (Oracle::Framing, "in pieces", writer.written)
            }
            Also::SplitReads(splits) => {
                reads_in_pieces(subject, message, wire, splits, value)
                    .map_err(|finding| finding.with_value(value))?;
                return Ok(Shape::of([&case.value]));
            }
        };
        calls::same_bytes(oracle, how, value, &message, &again)?;
        Ok(Shape::of([&case.value]))
    }

    fn describe(case: &Case) -> Vec<String> {
        vec![
            format!("value: {}", case.value),
            format!("wire: {}", case.wire),
            calls::describe_registry(case.registered),
            format!("also checked: {:?}", case.also),
        ]
    }
}

fn reads_in_pieces(
    subject: &mut dyn Subject,
    mut stream: Vec<u8>,
    wire: Wire,
    splits: &Splits,
    value: View<'_>,
) -> Result<(), Finding> {
    let following = if wire.is_stream() { FOLLOWING } else { &[] };
    stream.extend(following);
    let mut reader = Reader::new(&stream, Valve::split(splits));
    let back = calls::succeeds(Oracle::Framing, "decoding in pieces", subject.read_on(wire, &mut reader))?;
    exact::same(Oracle::Framing, value, back.root())?;
    if reader.unread != following {
        let message = format!(
            "{} bytes follow the message, but {} were left unread",
            following.len(),
            reader.unread.len()
        );
        return Err(Finding::new(Oracle::Framing, FindingKind::BytesChanged, message));
    }
    Ok(())
}

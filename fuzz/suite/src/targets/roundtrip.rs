//! Graphs with sharing and cycles, through streams that split them anywhere.

use serde::{Deserialize, Serialize};
use truecopy::{Graph, View};
use truecopy_harness::plan::{Plan, Style};
use truecopy_harness::streams::{Flaky, Splits};
use truecopy_harness::{Oracle, Property, Shape, Source, Subject, Verdict, checks};

use crate::oracle::{Checked, ensure};
use crate::tested::{Maker, Wire, describe_registry, with_registry};

pub(crate) struct RoundTrip(pub Maker);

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
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let (wire, registered) = (Wire::generate(source), source.one_in(3));
        let also = match source.below(4) {
            0 => Also::Rewritten,
            1 => Also::Edited,
            2 => Also::SplitWrites(source.splits()),
            _ => Also::SplitReads(source.splits()),
        };
        Case { wire, registered, also, value: source.graph() }
    }

    fn check(&self, case: &Case) -> Verdict {
        let mut subject = with_registry(self.0, case.registered)?;
        let (subject, graph) = (&mut subject.on(case.wire), case.value.to_graph());
        let value = graph.root();
        let message = checks::encode(Oracle::RoundTrip, subject, value)?;
        let back = checks::reads(Oracle::RoundTrip, subject, &mut &message[..], value)?;
        let mut is_canonical = |how, alike: &Graph| {
            let again = checks::encode(Oracle::Canonical, subject, alike.root())?;
            checks::same_bytes(Oracle::Canonical, how, value, &message, &again)
        };
        match &case.also {
            Also::Rewritten => is_canonical("after a round trip", &back)?,
            Also::Edited => {
                is_canonical("after being built by edits", &case.value.to_graph_in(Style::Edited))?
            }
            Also::SplitWrites(splits) => {
                let mut writer = Flaky::new(Vec::new()).split(splits);
                checks::succeeds(
                    Oracle::Framing,
                    "encoding in pieces",
                    subject.write_to(value, &mut writer),
                )?;
                checks::same_bytes(Oracle::Framing, "in pieces", value, &message, &writer.inner)?;
            }
            Also::SplitReads(splits) => {
                let following = if case.wire.is_stream() { FOLLOWING } else { &[] };
                reads_in_pieces(subject, [&message, following], splits, value)
                    .map_err(|finding| finding.with_value(value))?;
            }
        }
        Ok(Shape::of([&case.value]))
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        vec![
            format!("value: {}", case.value),
            format!("wire: {}", case.wire),
            describe_registry(case.registered),
            format!("also checked: {:?}", case.also),
        ]
    }
}

fn reads_in_pieces(
    subject: &mut dyn Subject,
    parts: [&[u8]; 2],
    splits: &Splits,
    value: View<'_>,
) -> Checked {
    let (stream, [_, following]) = (parts.concat(), parts);
    let mut reader = Flaky::new(&stream[..]).split(splits);
    let back = checks::succeeds(Oracle::Framing, "decoding in pieces", subject.read_from(&mut reader))?;
    checks::same(Oracle::Framing, value, back.root())?;
    let (due, left) = (following.len(), reader.inner.len());
    ensure!(
        left == due,
        Framing,
        BytesChanged,
        "{due} bytes follow the message, but {left} were left unread"
    );
    Ok(())
}

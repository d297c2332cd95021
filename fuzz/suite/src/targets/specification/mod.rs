//! The stored formats against their documents: the same bytes as a second writer, and for each flaw
//! the documented error at the right byte.

mod flaws;
mod large;
mod snapshots;
mod tables;

use serde::{Deserialize, Serialize};
use truecopy::{Carrier, Envelope, PayloadFormat, View};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Oracle, Property, Shape, Source, Verdict, checks};

use crate::oracle::Checked;
use crate::oracle::refusal::{Refusal, refusal};
use crate::oracle::specified::Record;
use crate::oracle::table::Table;
use crate::tested::{Maker, Tested, Wire, describe_registry, with_registry};
pub(crate) use large::Large;

pub(crate) struct Specification(pub Maker);

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    registered: bool,
    trial: Trial,
    value: Plan,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Trial {
    Sound,
    /// A flawed record, which is inside a JSON envelope if `enveloped`.
    Flawed {
        flaw: flaws::Flaw,
        enveloped: bool,
    },
    /// A message that ends early, or with `None` has a byte too many.
    Resized {
        wire: Wire,
        cut: Option<u16>,
    },
    Snapshot(Option<snapshots::Flaw>),
    /// One of the flawed tables, whatever the value.
    Table(u8),
}

impl Property for Specification {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let registered = source.one_in(2);
        let (trial, value) = match source.below(8) {
            0 | 1 => (Trial::Sound, source.graph()),
            2..5 => (
                Trial::Flawed { flaw: flaws::Flaw::generate(source), enveloped: source.one_in(4) },
                source.small_graph(),
            ),
            5 => {
                let (wire, cut) = (Wire::generate(source), (!source.one_in(4)).then(|| source.byte().into()));
                (Trial::Resized { wire, cut }, source.small_graph())
            }
            7 if source.one_in(4) => (Trial::Table(source.byte()), source.small_graph()),
            _ => (
                Trial::Snapshot(source.one_in(3).then(|| snapshots::Flaw::generate(source))),
                snapshots::generate_state(source),
            ),
        };
        Case { registered, trial, value }
    }

    fn check(&self, case: &Case) -> Verdict {
        let (subject, graph) = (&mut *with_registry(self.0, case.registered)?, case.value.to_graph());
        let value = graph.root();
        let record = || {
            let (table, root) = Table::of(&case.value);
            Record::of(&table, root, case.registered)
        };
        match case.trial {
            Trial::Sound => is_as_specified(subject, value, &record()),
            Trial::Flawed { flaw, enveloped } => flaw
                .spoil(record(), case.registered)
                .map_or(Ok(()), |(bytes, refusal)| refuses_record(subject, &bytes, refusal, enveloped)),
            Trial::Resized { wire, cut } => {
                let message = checks::encode(Oracle::RoundTrip, &mut subject.on(wire), value)?;
                refuses_resized(subject, message, wire, cut)
            }
            Trial::Snapshot(flaw) => snapshots::check(subject, &case.value, flaw, case.registered),
            Trial::Table(choice) => {
                let (payload, due) = tables::flawed(choice);
                due.check(
                    Oracle::Specified,
                    subject.read_on(Wire::bare(PayloadFormat::Cbor), &mut &payload[..]),
                )
            }
        }
        .map_err(|finding| finding.with_value(value))?;
        Ok(Shape::of([&case.value]))
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        vec![
            format!("value: {}", case.value),
            describe_registry(case.registered),
            format!("trial: {:?}", case.trial),
        ]
    }
}

fn is_as_specified(subject: &mut dyn Tested, value: View<'_>, record: &Record) -> Checked {
    let (subject, specified) = (&mut subject.on(Wire::default()), record.bytes());
    let written = checks::encode(Oracle::RoundTrip, subject, value)?;
    checks::same_bytes(
        Oracle::Specified,
        "by the subject and not as specified",
        value,
        &specified,
        &written,
    )?;
    checks::reads(Oracle::Specified, subject, &mut &specified[..], value).map(drop)
}

fn refuses_record(subject: &mut dyn Tested, record: &[u8], due: Refusal, enveloped: bool) -> Checked {
    if !enveloped {
        return due.check(Oracle::Specified, subject.read_on(Wire::default(), &mut &*record));
    }
    let (wire, mut wrapped) = (Wire::enveloped(PayloadFormat::Truecopy, Carrier::Json), Vec::new());
    Envelope::new(wire.format, record).wrap(Carrier::Json, &mut wrapped);
    Refusal { in_payload: true, ..due }.check(Oracle::Specified, subject.read_on(wire, &mut &wrapped[..]))
}

fn refuses_resized(subject: &mut dyn Tested, mut message: Vec<u8>, wire: Wire, cut: Option<u16>) -> Checked {
    let len = message.len();
    if let Some(cut) = cut {
        // With nothing left, a stream has merely ended.
        message.truncate(1 + usize::from(cut) % (len - 1));
        return refusal!(Truncated, message.len())
            .check(Oracle::Specified, subject.read_on(wire, &mut &message[..]));
    }
    message.push(b'x');
    // In a stream, the extra byte would be the next record's.
    if wire.is_stream() {
        return refuses_record(subject, &message, refusal!(TrailingBytes, len), true);
    }
    refusal!(TrailingBytes, len).check(Oracle::Specified, subject.read_on(wire, &mut &message[..]))
}

//! Any bytes in every carrier, and writers that disagree with the reader.

mod forge;

use serde::{Deserialize, Serialize};
use truecopy::{Carrier, Graph, PayloadFormat};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Oracle, Property, Shape, Source, Verdict, checks};

use crate::oracle::Checked;
use crate::oracle::hostile::Hostile;
use crate::tested::types::ORDINARY;
use crate::tested::{Maker, Wire, with_registry};
use forge::{Field, Forgery};

pub(crate) struct Envelope(pub Maker);

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    wire: Wire,
    trial: Trial,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Trial {
    Hostile(Hostile),
    Skewed { skew: Skew, layout: u8, value: Plan },
}

/// How the writer differs from the reader.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Skew {
    /// Only in layout.
    None,
    Version(Field),
    Serde(Field),
    /// The payload has a byte too many.
    Trailing(u8),
    /// The reader gives each ordinary type the id of the one this many further on, and lacks the last few.
    Registry {
        shift: u8,
        lacking: u8,
    },
}

fn field(source: &mut Source<'_>) -> Field {
    match source.below(10) {
        0 | 1 => Field::Whole(source.bits(64)),
        2 => Field::Whole(1 << (8 << source.below(3)) | 1),
        3 | 4 => Field::Text(source.word()),
        5 => Field::Text(source.pick(PayloadFormat::UNIVERSAL).name().to_owned()),
        6 => Field::Tenths(source.pick(&[10, 19, 20])),
        7 => Field::Bool(source.one_in(2)),
        _ => [Field::Missing, Field::Null, Field::List][source.below(3)].clone(),
    }
}

impl Property for Envelope {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let wire = Wire::generate_enveloped(source);
        let skew = match source.below(10) {
            0 => Skew::None,
            1 | 2 => Skew::Version(field(source)),
            3 => Skew::Serde(field(source)),
            4 => Skew::Trailing(source.byte()),
            5 => Skew::Registry { shift: source.below(3) as u8, lacking: source.below(3) as u8 },
            _ => return Case { wire, trial: Trial::Hostile(Hostile::generate(source)) },
        };
        Case {
            wire,
            trial: Trial::Skewed { skew, layout: source.below(9) as u8, value: source.small_graph() },
        }
    }

    fn check(&self, case: &Case) -> Verdict {
        match &case.trial {
            Trial::Hostile(bytes) => bytes.check(case.wire, false, self.0),
            Trial::Skewed { skew, layout, value } => {
                let graph = value.to_graph();
                check_skew(&graph, case.wire, skew, *layout, self.0)
                    .map_err(|finding| finding.with_value(graph.root()))?;
                Ok(Shape::of([value]))
            }
        }
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        let mut lines = vec![format!("wire: {}", case.wire)];
        match &case.trial {
            Trial::Hostile(bytes) => lines.extend(bytes.describe()),
            Trial::Skewed { skew, value, .. } => {
                lines.extend([format!("value: {value}"), format!("skew: {skew:?}")])
            }
        }
        lines
    }
}

fn check_skew(graph: &Graph, wire: Wire, skew: &Skew, layout: u8, make: Maker) -> Checked {
    let mut writer = with_registry(make, matches!(skew, Skew::Registry { .. }))?;
    let mut payload =
        checks::encode(Oracle::RoundTrip, &mut writer.on(Wire::bare(wire.format)), graph.root())?;
    let (mut serde, mut version) = (Field::Text(wire.format.name().to_owned()), Field::Whole(1));
    let mut reader = make();
    let mut may_refuse = false;
    let flaw = match skew {
        Skew::None => None,
        Skew::Version(other) => (std::mem::replace(&mut version, other.clone()) != version)
            .then(|| format!("the version is {other:?}")),
        Skew::Serde(other) => {
            may_refuse = std::mem::replace(&mut serde, other.clone()) != serde;
            let is_known = matches!(other, Field::Text(name) if name.parse::<PayloadFormat>().is_ok());
            (!is_known).then(|| format!("the serde is {other:?}"))
        }
        // JSON allows white space after a value.
        Skew::Trailing(byte) if wire.format == PayloadFormat::Json && byte.is_ascii_whitespace() => None,
        Skew::Trailing(byte) => {
            payload.push(*byte);
            Some("a byte follows the payload's value".to_owned())
        }
        &Skew::Registry { shift, lacking } => {
            let ids = ORDINARY.iter().cycle().skip(shift.into()).map(|other| other.id());
            for (each, id) in ORDINARY.iter().zip(ids).take(ORDINARY.len().saturating_sub(lacking.into())) {
                each.register_as(id, Oracle::Skew, &mut *reader)?;
            }
            may_refuse = (shift, lacking) != (0, 0);
            None
        }
    };
    let carrier = wire.carrier.unwrap_or(Carrier::Json);
    let Some(wrapped) = (Forgery { serde, version, payload: &payload, layout }).wrap(carrier) else {
        return Ok(());
    };
    match (flaw, reader.read_on(Wire::enveloped(wire.format, carrier), &mut &wrapped[..])) {
        (Some(flaw), outcome) => checks::refuses(Oracle::Skew, flaw, outcome),
        (None, Err(_)) if may_refuse => Ok(()),
        (None, outcome) => checks::same(
            Oracle::Skew,
            graph.root(),
            checks::succeeds(Oracle::Skew, "decoding", outcome)?.root(),
        ),
    }
}

//! Generated serde types through the built-in formats, whose declared losses are excused.

use serde::{Deserialize, Serialize};
use truecopy_formats::FORMATS;
use truecopy_harness::internals::audit::{Format, Reading, fuzz};
use truecopy_harness::internals::generate::Source;
use truecopy_harness::internals::{Maker, Oracle};
use truecopy_harness::{Finding, FindingKind, Harm};

use crate::target::Property;
use crate::{Shape, parts};

pub(crate) struct SerdeFormats;

/// The part under test: what reads each format, if not its own library alone. It names no format's code, which
/// would be linked into every fuzz binary.
#[derive(Clone)]
pub(crate) struct Readers(pub fn(&str) -> Option<Reading>);

impl Default for Readers {
    fn default() -> Self {
        Self(|_| None)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    format: String,
    trial: fuzz::Case,
}

impl Property for SerdeFormats {
    const NAME: &str = "serde_formats";
    const ABOUT: &str = "serde formats lose nothing of generated types but what they declare";
    type Case = Case;

    fn generate(source: &mut Source<'_>) -> Case {
        let format = FORMATS[source.below(FORMATS.len())].name.to_owned();
        Case { format, trial: fuzz::Case::generate(source) }
    }

    fn check(case: &Case, make: Maker) -> Result<Shape, Finding> {
        let Readers(reading) = parts::of(&*make());
        let format = FORMATS.iter().find(|known| known.name == case.format).map(|known| Format {
            reading: reading(known.name).unwrap_or(known.format.reading),
            ..known.format
        });
        let Some(found) = format.and_then(|format| case.trial.new_loss(&format)) else {
            return Ok(Shape { values: case.trial.sample.value.count(), ..Shape::default() });
        };
        let (oracle, kind) = match found.harm() {
            Harm::Changed => (Oracle::RoundTrip, FindingKind::ValueChanged),
            Harm::Unreadable | Harm::Refused => (Oracle::RoundTrip, FindingKind::Refused),
            _ => (Oracle::Survives, FindingKind::Panic),
        };
        let message = format!("{} does not declare {}: {}", case.format, found.loss(), found.examples()[0]);
        Err(Finding::new(oracle, kind, message))
    }

    fn describe(case: &Case) -> Vec<String> {
        [
            vec![format!("format: {}", truecopy_harness::internals::printable(&case.format))],
            case.trial.describe(),
        ]
        .concat()
    }
}

//! Generated serde types through the built-in formats, whose declared losses are excused.

use serde::{Deserialize, Serialize};

use crate::audit::{Format, formats, fuzz};
use crate::generate::Source;
use crate::subject::part;
use crate::target::Property;
use crate::{Finding, FindingKind, Harm, Maker, Oracle, Shape};

pub(crate) struct SerdeFormats;

/// The part under test: the format that goes by each name.
#[derive(Clone)]
pub(crate) struct Formats(pub fn(&str) -> Option<Format>);

impl Default for Formats {
    fn default() -> Self {
        Self(|name| formats::ALL.iter().find(|format| format.name() == name).map(|format| format.0))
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
        let format = formats::ALL[source.below(formats::ALL.len())].name().to_owned();
        Case { format, trial: fuzz::Case::generate(source) }
    }

    fn check(case: &Case, make: Maker) -> Result<Shape, Finding> {
        let Formats(named) = part::of(&*make());
        let Some(found) = named(&case.format).and_then(|format| case.trial.new_loss(&format)) else {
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
        [vec![format!("format: {}", crate::finding::printable(&case.format))], case.trial.describe()].concat()
    }
}

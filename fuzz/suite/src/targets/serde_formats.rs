//! Generated serde types through the built-in formats, whose declared losses are excused.

use serde::{Deserialize, Serialize};
use truecopy_harness::text::printable;
use truecopy_harness::{
    Finding, FindingKind, FormatCase, Harm, Loss, Oracle, Property, Shape, Source, Verdict,
};

use crate::subjects::formats;
use crate::tested::Maker;

pub(crate) struct SerdeFormats(pub Maker);

/// The part under test: what a format's bytes go through before they are read. It names no format's code, which
/// would be linked into every fuzz binary.
#[derive(Clone, Default)]
pub(crate) struct ReadFilter(pub Option<(&'static str, Filter)>);

pub(crate) type Filter = fn(&[u8]) -> Vec<u8>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    format: String,
    trial: FormatCase,
}

impl Property for SerdeFormats {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let (name, audit) = formats().nth(source.below(formats().count())).expect("there are that many");
        Case { format: name.to_owned(), trial: audit.generate(source) }
    }

    /// The audit shrinks a failure to see whether it is declared, and so needs a case of its own.
    fn check(&self, case: &Case) -> Verdict {
        self.check_new(Case { format: case.format.clone(), trial: case.trial.clone() })
    }

    fn check_new(&self, Case { format, trial }: Case) -> Verdict {
        let Some((_, audit)) = formats().find(|(name, _)| *name == format) else {
            return Ok(Shape::default());
        };
        let audit = match self.0().part() {
            ReadFilter(Some((name, filter))) if name == format => audit.reading_through(filter),
            _ => audit,
        };
        audit.check_new(trial).map_err(|found| undeclared(&format, &found))
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        let audit = formats().find(|(name, _)| *name == case.format);
        let trial = audit.map(|(_, audit)| audit.describe(&case.trial)).unwrap_or_default();
        [vec![format!("format: {}", printable(&case.format))], trial].concat()
    }
}

fn undeclared(format: &str, found: &Finding) -> Finding {
    let loss = Loss::of(found);
    let (oracle, kind) = match loss.harm() {
        Some(Harm::Changed) => (Oracle::RoundTrip, FindingKind::ValueChanged),
        Some(Harm::Unreadable | Harm::Refused) => (Oracle::RoundTrip, FindingKind::Refused),
        _ => (Oracle::Survives, FindingKind::Panic),
    };
    let mut message = format!("{format} does not declare {loss}: {}", found.value().unwrap_or_default());
    message.extend(found.came_back().map(|back| format!("  came back as  {back}")));
    message.extend((!found.message().is_empty()).then(|| format!("  gave  {}", found.message())));
    Finding::new(oracle, kind, message)
}

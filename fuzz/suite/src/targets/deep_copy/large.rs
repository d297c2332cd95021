//! Copies of large values.

use serde::{Deserialize, Serialize};
use truecopy_harness::pipeline::{Rungs, Scalable};
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Oracle, Source, Verdict, checks};

use super::Origin;
use crate::scale::{Bulk, Growth, history};
use crate::tested::types::Type;
use crate::tested::{Maker, Wire, describe_registry, with_registry};

pub(crate) struct Large(pub Maker);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pattern {
    registered: bool,
    origin: Origin,
    value: Bulk,
}

impl Scalable for Large {
    type Pattern = Pattern;

    fn series(&self) -> Vec<(Pattern, Rungs)> {
        let copy = |registered, origin, value| Pattern { registered, origin, value };
        // A copy spells no lengths, so it needs fewer rungs than a format.
        let built = Bulk::series().into_iter().map(|(value, _)| copy(false, Origin::Built, value));
        let texts = Bulk::new(Growth::Repeat, Plan::text("")).shared();
        let uncopyable = Bulk::new(Growth::Repeat, Plan::node(Type::Tuple2.name(), Body::Tuple, Vec::new()));
        let others = [copy(false, Origin::Decoded, texts), copy(true, Origin::Edited, uncopyable)];
        built.chain(others).map(|pattern| (pattern, Rungs::Few)).collect()
    }

    fn generate(&self, source: &mut Source<'_>) -> Pattern {
        Pattern {
            registered: source.one_in(2),
            origin: Origin::generate(source),
            value: Bulk::generate(source),
        }
    }

    fn check(&self, pattern: &Pattern, count: usize) -> Verdict {
        let (mut subject, grown) = (with_registry(self.0, pattern.registered)?, pattern.value.grow(count));
        let subject = &mut subject.on(Wire::default());
        let mut graph = pattern.origin.graph(subject, |style| grown.table.to_graph(grown.root, style))?;
        checks::copies(Oracle::TrueCopy, subject, &mut graph)?;
        checks::copies(Oracle::LikeNew, subject, &mut history::sample().to_graph())?;
        Ok(grown.shape)
    }

    fn describe(&self, pattern: &Pattern, count: usize) -> Vec<String> {
        let origin = format!("origin: {:?}", pattern.origin);
        vec![pattern.value.describe(count), origin, describe_registry(pattern.registered)]
    }
}

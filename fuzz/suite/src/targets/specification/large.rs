//! The bytes of large values, in which a writer and a reader could drift together.

use serde::{Deserialize, Serialize};
use truecopy_harness::pipeline::{Rungs, Scalable};
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Source, Verdict};

use super::is_as_specified;
use crate::oracle::specified::Record;
use crate::scale::{Bulk, Growth, Holder};
use crate::tested::types::Type;
use crate::tested::{Maker, describe_registry, with_registry};

pub(crate) struct Large(pub Maker);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pattern {
    registered: bool,
    value: Bulk,
}

impl Scalable for Large {
    type Pattern = Pattern;

    fn series(&self) -> Vec<(Pattern, Rungs)> {
        let handled =
            |growth, body, children| Bulk::new(growth, Plan::node(Type::Delta.name(), body, children));
        let with_handlers = [
            (handled(Growth::Repeat, Body::Tuple, Vec::new()).shared(), Rungs::Few),
            (handled(Growth::Widen, Body::Text("abc".to_owned()), Vec::new()), Rungs::Dense),
            (Bulk::new(Growth::Repeat, Plan::text("")).held_in(Holder::HandledList), Rungs::Few),
        ];
        // The second writer is slow, and `roundtrip` has the other rungs.
        let plain = Bulk::series().into_iter().map(|(value, rungs)| {
            let rungs = if value.growth == Growth::Repeat { Rungs::Few } else { rungs };
            (Pattern { registered: false, value }, rungs)
        });
        plain
            .chain(with_handlers.map(|(value, rungs)| (Pattern { registered: true, value }, rungs)))
            .collect()
    }

    fn generate(&self, source: &mut Source<'_>) -> Pattern {
        Pattern { registered: source.one_in(2), value: Bulk::generate(source) }
    }

    fn check(&self, pattern: &Pattern, count: usize) -> Verdict {
        let (mut subject, grown) = (with_registry(self.0, pattern.registered)?, pattern.value.grow(count));
        let record = Record::of(&grown.table, grown.root, pattern.registered);
        is_as_specified(&mut *subject, grown.to_graph().root(), &record).map(|()| grown.shape)
    }

    fn describe(&self, pattern: &Pattern, count: usize) -> Vec<String> {
        vec![pattern.value.describe(count), describe_registry(pattern.registered)]
    }
}

//! Large values in the dynamic field.

use truecopy_harness::pipeline::{Rungs, Scalable};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Source, Verdict};

use super::{Entry, HOSTS, Host, replays};
use crate::scale::{Bulk, Growth};
use crate::tested::Maker;

pub(crate) struct Large(pub Maker);

impl Scalable for Large {
    type Pattern = (Host, Bulk);

    fn series(&self) -> Vec<(Self::Pattern, Rungs)> {
        let long =
            HOSTS.iter().map(|&host| ((host, Bulk::new(Growth::Widen, Plan::text("abc"))), Rungs::Edges));
        long.chain([((Host::Json, Bulk::new(Growth::Repeat, Plan::text("")).shared()), Rungs::Few)]).collect()
    }

    fn generate(&self, source: &mut Source<'_>) -> Self::Pattern {
        (source.pick(HOSTS), Bulk::generate(source))
    }

    fn check(&self, (host, value): &Self::Pattern, count: usize) -> Verdict {
        let grown = value.grow(count);
        replays(self.0, *host, &Entry { path: String::new(), value: grown.to_graph() }).map(|()| grown.shape)
    }

    fn describe(&self, (host, value): &Self::Pattern, count: usize) -> Vec<String> {
        vec![value.describe(count), format!("journal: {host:?}")]
    }
}

//! Limits that are as large as the values.

use serde::{Deserialize, Serialize};
use truecopy::PayloadFormat;
use truecopy_harness::pipeline::{Rungs, Scalable};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Source, Verdict};

use super::{Case, Limit};
use crate::scale::{Bulk, Growth};
use crate::tested::{Maker, Wire};

pub(crate) struct Large(pub Maker);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pattern {
    wire: Wire,
    limit: Limit,
    value: Bulk,
}

impl Scalable for Large {
    type Pattern = Pattern;

    fn series(&self) -> Vec<(Pattern, Rungs)> {
        let of_format = |&format: &PayloadFormat| {
            let pattern = |limit, value| Pattern { wire: Wire::bare(format), limit, value };
            [
                (pattern(Limit::Values, Bulk::new(Growth::Repeat, Plan::Null)), Rungs::Few),
                (pattern(Limit::Bytes, Bulk::new(Growth::Widen, Plan::text("abc"))), Rungs::Edges),
            ]
        };
        PayloadFormat::UNIVERSAL.iter().flat_map(of_format).collect()
    }

    fn generate(&self, source: &mut Source<'_>) -> Pattern {
        let (wire, limit) = (Wire::generate(source), source.pick(&[Limit::Bytes, Limit::Values]));
        Pattern { wire, limit, value: Bulk::generate(source) }
    }

    fn check(&self, &Pattern { wire, limit, ref value }: &Pattern, count: usize) -> Verdict {
        let grown = value.grow(count);
        let graph = grown.to_graph();
        for short_by in [0, 1] {
            Case { wire, limit, short_by, nesting: 0, value: Plan::Null }.check(
                self.0,
                &graph,
                grown.shape.values,
            )?;
        }
        Ok(grown.shape)
    }

    fn describe(&self, Pattern { wire, limit, value }: &Pattern, count: usize) -> Vec<String> {
        vec![
            value.describe(count),
            format!("wire: {wire}"),
            format!("limit: {limit:?}, at and below what is needed"),
        ]
    }
}

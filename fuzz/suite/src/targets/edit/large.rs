//! Large values that are built an item at a time, and then edited at the far end.

use serde::{Deserialize, Serialize};
use truecopy::{Graph, compare};
use truecopy_harness::pipeline::{Rungs, Scalable};
use truecopy_harness::plan::{Body, Element, Plan, Style};
use truecopy_harness::{Oracle, Shape, Source, Verdict, checks};

use super::session::Session;
use super::{Edit, Operand, Step};
use crate::oracle::ensure;
use crate::scale::{Bulk, Grown, Growth, Holder};
use crate::tested::Maker;

pub(crate) struct Large(pub Maker);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Many {
    Values(Bulk),
    /// Each of which must refuse a handle of the first.
    Graphs,
}

impl Scalable for Large {
    type Pattern = Many;

    fn series(&self) -> Vec<(Many, Rungs)> {
        let leaf = |name, body| Plan::node(name, body, Vec::new());
        let series = [
            Bulk::new(Growth::Repeat, Plan::I64(0)),
            Bulk::new(Growth::Repeat, Plan::I64(0)).held_in(Holder::Map),
            Bulk::new(Growth::Repeat, Plan::I64(0)).held_in(Holder::Record),
            Bulk::new(Growth::Rename, leaf("Type", Body::Tuple)),
            Bulk::new(Growth::Widen, Plan::text("aé")).shared(),
            Bulk::new(Growth::Widen, leaf("", Body::Bytes(vec![1, 2, 3]))).shared(),
            Bulk::new(Growth::Widen, leaf("", Body::Utf16(vec![0xd800, 7]))),
            Bulk::new(Growth::Widen, leaf("", Body::Array(Element::I32, vec![1, 2, 3]))),
            Bulk::new(Growth::WidenNames, leaf("Choice", Body::Variant(0, "Case".to_owned()))),
        ];
        series.map(Many::Values).into_iter().chain([Many::Graphs]).map(|many| (many, Rungs::Few)).collect()
    }

    fn generate(&self, source: &mut Source<'_>) -> Many {
        Many::Values(Bulk::generate(source))
    }

    fn check(&self, many: &Many, count: usize) -> Verdict {
        match many {
            Many::Values(bulk) => self.edited(bulk, count),
            Many::Graphs => {
                let handle = Plan::text("first").to_graph().root().value();
                let taker = (1..=count).find(|_| Graph::new().view(handle).is_ok());
                ensure!(
                    taker.is_none(),
                    Modelled,
                    Accepted,
                    "later graph {taker:?} took a handle of the first"
                );
                Ok(Shape { values: 1, label: "graphs", ..Shape::default() })
            }
        }
    }

    fn describe(&self, many: &Many, count: usize) -> Vec<String> {
        match many {
            Many::Values(bulk) => {
                vec![
                    bulk.describe(count),
                    "then each edit at the end of the root, and a compaction".to_owned(),
                ]
            }
            Many::Graphs => vec![format!("a handle is shown to each of {count} later graphs")],
        }
    }
}

impl Large {
    fn edited(&self, bulk: &Bulk, count: usize) -> Verdict {
        let Grown { table, root, shape } = bulk.grow(count);
        let graph = table.to_graph(root, Style::Edited);
        let (before, last) = (graph.clone(), graph.root().len().saturating_sub(1));
        let mut session = Session::of(self.0(), graph, table, root)?;
        let new = |number| Operand::New(Plan::U8(number));

        session.edit(&Operand::Known(0), &Edit::Set(last, new(1)))?;
        let is_alike = checks::same(Oracle::Listed, before.root(), session.root()).is_ok();
        let listed = compare(before.root(), session.root());
        ensure!(
            listed.is_none() == is_alike,
            Listed,
            Misreported,
            "after an edit, `compare` gives {listed:?}"
        );

        for edit in [
            Edit::SetKey(last, new(2)),
            Edit::SetField(format!("k{last}"), new(3)),
            Edit::SetField("added".to_owned(), new(4)),
            Edit::Insert(last, new(5)),
            Edit::Push(new(6)),
            Edit::Remove(last.saturating_sub(1)),
        ] {
            session.edit(&Operand::Known(0), &edit)?;
        }
        session.take(&Step::Compact { keep: vec![0] }).map(|()| shape)
    }
}

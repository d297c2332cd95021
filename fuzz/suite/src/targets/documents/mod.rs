//! Plain JSON and CBOR: any bytes through the readers, and any graph through the writers.

mod cbor_model;
pub(super) mod decimal_model;
pub(super) mod generate;
mod json_model;
mod large;
mod model;
mod reading;
mod stand_in;
mod writing;

use serde::{Deserialize, Serialize};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Property, Shape, Source, Verdict};

use crate::parts::documents::{Documents, Format};
use crate::tested::Maker;
pub(crate) use large::Large;

pub(crate) struct PlainDocuments(pub Maker);

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    value: Origin,
    write_as: Format,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Origin {
    /// Bytes that need not be a document. If they are one, its value goes on to the writer.
    Read(Format, Vec<u8>),
    Planned(Plan),
}

impl Property for PlainDocuments {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let formats = [Format::Json, Format::Cbor];
        let write_as = source.pick(&formats);
        let value = match formats.get(source.below(3)) {
            Some(&format) => Origin::Read(format, generate::document(source, format)),
            None => Origin::Planned(generate::value(source)),
        };
        Case { value, write_as }
    }

    fn check(&self, case: &Case) -> Verdict {
        let documents: Documents = self.0().part();
        let (graph, shape) = match &case.value {
            Origin::Read(format, bytes) => (reading::check(&documents, *format, bytes)?, Shape::default()),
            Origin::Planned(plan) => (Some(plan.to_graph()), Shape::of([plan])),
        };
        if let Some(graph) = graph {
            writing::check(&documents, case.write_as, graph.root())
                .map_err(|finding| finding.with_value(graph.root()))?;
        }
        Ok(shape)
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        let value = match &case.value {
            Origin::Read(format, bytes) => format!("read as {format:?}: \"{}\"", bytes.escape_ascii()),
            Origin::Planned(plan) => format!("value: {plan}"),
        };
        vec![value, format!("written as {:?}", case.write_as)]
    }
}

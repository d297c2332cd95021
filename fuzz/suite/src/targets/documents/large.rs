//! Large documents.

use std::collections::BTreeMap;

use ciborium_ll::{Encoder, Header};
use serde::{Deserialize, Serialize};
use truecopy::{Graph, Limits, Losses};
use truecopy_harness::pipeline::{Rungs, Scalable};
use truecopy_harness::plan::{Body, Element, Plan};
use truecopy_harness::{Oracle, Shape, Source, Verdict, checks};

use super::model::{Flaw, Stop};
use super::{reading, writing};
use crate::oracle::{Checked, ensure, finding};
use crate::parts::documents::{Documents, Format};
use crate::scale::{Bulk, Growth, Holder};
use crate::tested::Maker;

/// The models are slow, so a longer document that loses nothing is only held to the value that was written.
const MOST_MODELLED_BYTES: usize = 20_000;

pub(crate) struct Large(pub Maker);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Pattern {
    Written(Format, Bulk),
    /// CBOR with so many numbered strings, then some that may be too short for a number, then a reference to each.
    StringReferences,
}

impl Scalable for Large {
    type Pattern = Pattern;

    fn series(&self) -> Vec<(Pattern, Rungs)> {
        let array = Plan::node("", Body::Array(Element::I8, vec![1, 2]), Vec::new());
        let of_format = |format| {
            [
                (Bulk::new(Growth::Repeat, Plan::I32(0)).held_in(Holder::Map), Rungs::Few),
                (Bulk::new(Growth::Repeat, Plan::text("")).shared(), Rungs::Few),
                (
                    Bulk { shared: format == Format::Cbor, ..Bulk::new(Growth::Nest, Plan::I64(0)) },
                    Rungs::Few,
                ),
                (Bulk::new(Growth::Hold, Plan::text("held")), Rungs::Few),
                (Bulk::new(Growth::Widen, Plan::text("aé\n")), Rungs::Edges),
                (Bulk::new(Growth::Widen, array.clone()), Rungs::Few),
            ]
            .map(|(bulk, rungs)| (Pattern::Written(format, bulk), rungs))
        };
        let written = [Format::Json, Format::Cbor].into_iter().flat_map(of_format);
        written.chain([(Pattern::StringReferences, Rungs::Wrapping)]).collect()
    }

    fn generate(&self, source: &mut Source<'_>) -> Pattern {
        Pattern::Written(source.pick(&[Format::Json, Format::Cbor]), Bulk::generate(source))
    }

    fn check(&self, pattern: &Pattern, count: usize) -> Verdict {
        let documents: Documents = self.0().part();
        match pattern {
            Pattern::Written(format, bulk) => written(&documents, *format, bulk, count),
            Pattern::StringReferences => {
                let document = string_references(count).expect("a vector takes any write");
                let read = (documents.read)(Format::Cbor, &document, Limits::default());
                is_as_modelled(
                    Format::Cbor,
                    &document,
                    &checks::succeeds(Oracle::Conforms, "reading", read)?,
                )?;
                Ok(Shape { values: 2 * count, label: "string references", ..Shape::default() })
            }
        }
    }

    fn describe(&self, pattern: &Pattern, count: usize) -> Vec<String> {
        match pattern {
            Pattern::Written(format, bulk) => vec![bulk.describe(count), format!("written as {format:?}")],
            Pattern::StringReferences => vec![format!("CBOR with {count} strings, and a reference to each")],
        }
    }
}

fn written(documents: &Documents, format: Format, bulk: &Bulk, count: usize) -> Verdict {
    let (grown, mut document) = (bulk.grow(count), Vec::new());
    let graph = grown.to_graph();
    let write = |limits, out: &mut Vec<u8>| (documents.write_lossy)(format, graph.root(), limits, out);
    let losses = checks::succeeds(Oracle::Losses, "writing", write(Limits::default(), &mut document))?;
    let limits = Limits::default().with_max_bytes(document.len());
    writing::refuses(Flaw::TooManyBytes, |out| write(limits.with_max_bytes(document.len() - 1), out))?;
    let back = checks::succeeds(Oracle::Losses, "reading", (documents.read)(format, &document, limits))?;
    if losses.is_empty() {
        checks::same(Oracle::Losses, graph.root(), back.root())?;
    }
    if !losses.is_empty() || document.len() <= MOST_MODELLED_BYTES {
        is_as_modelled(format, &document, &back)?;
    }
    if matches!(bulk.growth, Growth::Repeat | Growth::Hold) && grown.shape.grown_to > 3 {
        let small = |count| (documents.losses)(format, bulk.grow(count).to_graph().root(), Limits::default());
        let [two, three] =
            [2, 3].map(|count| checks::succeeds(Oracle::Losses, "listing losses", small(count)));
        grow_in_step(&two?, &three?, &losses, grown.shape.grown_to as u64)?;
    }
    Ok(grown.shape)
}

/// Each copy loses what the third does.
fn grow_in_step(two: &Losses, three: &Losses, all: &Losses, copies: u64) -> Checked {
    let counts = |losses: &Losses| BTreeMap::from_iter(losses.iter().map(|loss| (loss.kind(), loss.count())));
    let (before, mut expected) = (counts(two), counts(three));
    for (kind, count) in &mut expected {
        *count += (copies - 3) * count.saturating_sub(before.get(kind).copied().unwrap_or(0));
    }
    ensure!(
        counts(all) == expected,
        Losses,
        ValueChanged,
        "the losses are {expected:?}, but were given as [{all}]"
    );
    Ok(())
}

fn is_as_modelled(format: Format, document: &[u8], read: &Graph) -> Checked {
    match reading::model(format, document) {
        Ok(reading) => checks::same(Oracle::Conforms, reading.graph.root(), read.root()),
        Err(Stop::Refused(flaw, at)) => {
            Err(finding!(Conforms, Accepted, "the document is {flaw:?} at byte {at}"))
        }
        Err(Stop::TooDeep) => Ok(()),
    }
}

fn string_references(count: usize) -> std::io::Result<Vec<u8>> {
    let mut document = Vec::new();
    let mut out = Encoder::from(&mut document);
    out.push(Header::Tag(256))?;
    out.push(Header::Array(None))?;
    (0..count).try_for_each(|number| out.text(&format!("{number:07}"), None))?;
    (3..=7).try_for_each(|len| out.text(&"s".repeat(len), None))?;
    for number in 0..=count {
        out.push(Header::Tag(25))?;
        out.push(Header::Positive(number as u64))?;
    }
    out.push(Header::Break).map(|()| document)
}

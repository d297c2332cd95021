//! Files in every format: converted and read back, pasted, damaged, or made of any bytes at all.

use serde::{Deserialize, Serialize};
use truecopy::{Codec, Graph, Key, State};
use truecopy_harness::Oracle::{Legible, Listed, Respelled, RoundTrip};
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Shape, Source, Verdict, checks};
use truecopy_payload::{self as payload, Convert, Diff, Format, Pasted, PayloadError, Refusal};

use super::shown::{harmless, renders};
use super::{Tools, agrees, pastes, reader, values};
use crate::oracle::Checked;
use crate::oracle::hostile::Damage;

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    values: Vec<Plan>,
    to: Format,
    lossy: bool,
    paste: u8,
    damage: Vec<Damage>,
    #[serde(default)]
    dialect: u8,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Raw {
    pub from: Option<Format>,
    pub bytes: Vec<u8>,
}

pub(super) fn succeeds<T>(what: &str, outcome: payload::Result<T>) -> Checked<T> {
    checks::succeeds(RoundTrip, what, outcome)
}

fn refusal<T>(outcome: &payload::Result<T>) -> Option<&Refusal> {
    if let Err(PayloadError::Refused { reason, .. }) = outcome { Some(reason) } else { None }
}

/// Lists and texts, some shared, which CBOR holds exactly and JSON nearly.
fn plain(source: &mut Source<'_>) -> Plan {
    let item = |source: &mut Source<'_>| match source.byte() {
        choice @ ..64 => Plan::Ref(choice.into()),
        choice @ 64..128 => Plan::I64(choice.into()),
        _ => Plan::text(source.word()),
    };
    Plan::node("", Body::List, source.several(0, 4, item))
}

impl Stored {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let (to, lossy, paste) = (source.pick(Format::ALL), source.one_in(3), source.byte());
        let (damage, is_plain) = (source.several(0, 2, Damage::generate), source.one_in(2));
        let values = source.several(
            1,
            3,
            if is_plain { plain } else { |source: &mut Source<'_>| source.small_graph() },
        );
        Self { values, to, lossy, paste, damage, dialect: source.byte() }
    }

    pub fn describe(&self) -> Vec<String> {
        let lossy = if self.lossy { ", lossy" } else { "" };
        let settings = format!("converted to {}{lossy}, then damaged by {:?}", self.to, self.damage);
        self.values.iter().map(|value| format!("value: {value}")).chain([settings]).collect()
    }

    pub fn check(&self, tools: &Tools) -> Verdict {
        let (graphs, mut records) = (Vec::from_iter(self.values.iter().map(Plan::to_graph)), Vec::new());
        for graph in &graphs {
            checks::succeeds(RoundTrip, "encoding", Codec::new().encode_into(graph, &mut records))?;
        }
        let (convert, mut file) = (Convert { lossy: self.lossy, ..Convert::to(self.to) }, Vec::new());
        let report = reader(&records, None).and_then(|records| convert.run(records, &mut file, "the output"));
        let is_excused =
            matches!(refusal(&report), Some(Refusal::Unwritable { .. })) && self.to == Format::Kryo;
        if graphs.is_empty() || is_excused {
            return Ok(Shape::default());
        }
        let report = succeeds("converting", report)?;
        agrees(RoundTrip, "whether it converted", self.lossy || report.losses.is_empty(), report.converted)?;
        if report.converted {
            self.reads_back(&graphs, &file, report.losses.is_empty())?;
            let diff = Diff { most: 1, sealed: true, values_only: false };
            let found = reader(&records, None).and_then(|ours| diff.run(ours, reader(&file, Some(self.to))?));
            let is_alike = succeeds("comparing", found)?.total == 0;
            agrees(Listed, "whether diff finds the conversion alike", report.losses.is_empty(), is_alike)?;
            self.pastes(&file)?;
        }
        self.snapshot(&graphs[0])?;
        self.damage.iter().for_each(|damage| damage.apply(&mut file));
        Raw { from: None, bytes: file }.check(tools).map(|_| Shape::of(&self.values))
    }

    fn reads_back(&self, graphs: &[Graph], file: &[u8], is_exact: bool) -> Checked {
        let detected = reader(file, None).and_then(values);
        // A few bytes can be valid in two formats, and one byte of CBOR can be white space.
        if matches!(refusal(&detected), Some(Refusal::Ambiguous(_) | Refusal::Blank(_)))
            && matches!(self.to, Format::Json | Format::Cbor | Format::Kryo)
        {
            return Ok(());
        }
        let items = succeeds("reading", detected)?;
        agrees(RoundTrip, "the detected format", self.to, items[0].document.format)?;
        let mut values = Vec::from_iter(items.iter().map(|item| item.document.graph.root()));
        if graphs.len() > 1 && !self.to.is_text() && self.to != Format::Truecopy {
            values = values[0].children().collect();
        }
        agrees(RoundTrip, "the number of values", graphs.len(), values.len())?;
        let mut pairs = graphs.iter().zip(values).filter(|_| is_exact);
        pairs.try_for_each(|(graph, back)| checks::same(RoundTrip, graph.root(), back))
    }

    /// A snapshot stays one that can be restored, or the conversion says that it does not.
    fn snapshot(&self, graph: &Graph) -> Checked {
        let (mut state, mut stored, mut file) = (State::new(Codec::new()), Vec::new(), Vec::new());
        let written = Codec::new().copy_into(graph, state.graph_mut()).and_then(|value| {
            state.put("state", &Key::text("key")?, value)?;
            state.snapshot()?.write_to(&mut stored)
        });
        checks::succeeds(RoundTrip, "taking a snapshot", written)?;
        let report = reader(&stored, None)
            .and_then(|stored| Convert::to(self.to).run(stored, &mut file, "the output"));
        let is_restored =
            State::restore(Codec::new(), &file[..]).is_ok_and(|back| back.graph() == state.graph());
        let is_converted = report.is_ok_and(|report| report.converted);
        agrees(RoundTrip, "whether a snapshot converts exactly", is_restored, is_converted)
    }

    fn pastes(&self, file: &[u8]) -> Checked {
        let (spelling, text) = pastes::spell(file, self.paste, self.dialect);
        let bytes = spelling
            .decode(text.as_bytes())
            .map(|decoded| decoded.bytes)
            .map_err(|refusal| refusal.to_string());
        agrees(Respelled, "the pasted file", Ok(file), bytes.as_deref())
    }
}

impl Raw {
    /// Takes the rest of the input.
    pub fn generate(source: &mut Source<'_>) -> Self {
        let from = Format::ALL.get(source.below(2 * Format::ALL.len())).copied();
        Self { from, bytes: source.bytes(usize::MAX).to_vec() }
    }

    pub fn check(&self, tools: &Tools) -> Verdict {
        let refused = |message: String| {
            harmless("the refusal", &message)?;
            agrees(Legible, "the number of lines in the refusal", 1, message.lines().count())
        };
        for spelling in [Pasted::Hex, Pasted::Base64] {
            spelling.decode(&self.bytes).err().map_or(Ok(()), |refusal| refused(refusal.to_string()))?;
        }
        let (values, summary) = match (tools.read)(&self.bytes, self.from) {
            Ok(contents) => contents,
            Err(error) => return refused(error.to_string()).map(|()| Shape::default()),
        };
        // An envelope that cannot be opened is damage, unless it is read as the plain map that it is.
        if summary.damaged > 0 && summary.format.carrier().is_none() {
            return values
                .iter()
                .try_for_each(|value| renders(tools, value.graph.root(), &value.envelopes))
                .map(|()| Shape::default());
        }
        let (named, _) =
            succeeds("reading it in the detected format", (tools.read)(&self.bytes, Some(summary.format)))?;
        agrees(Respelled, "the number of values once the format is named", values.len(), named.len())?;
        for (detected, named) in values.iter().zip(&named) {
            checks::same(Respelled, detected.graph.root(), named.graph.root())?;
            renders(tools, detected.graph.root(), &detected.envelopes)?;
        }
        Ok(Shape::default())
    }
}

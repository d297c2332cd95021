//! Files in every format: converted and read back, pasted, damaged, or made of any bytes at all.

use serde::{Deserialize, Serialize};
use truecopy::{Codec, Graph};
use truecopy_harness::Finding;
use truecopy_harness::internals::Oracle;
use truecopy_harness::internals::generate::Source;
use truecopy_harness::internals::oracle::{calls, exact};
use truecopy_harness::internals::plan::{Body, Plan};
use truecopy_payload::{self as payload, Convert, Diff, Format, Pasted, PayloadError, Refusal};

use super::shown::{harmless, renders};
use super::{Tools, agrees, reader};
use crate::Shape;
use crate::oracle::hostile::Damage;

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    values: Vec<Plan>,
    to: Format,
    lossy: bool,
    paste: u8,
    damage: Vec<Damage>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Raw {
    pub from: Option<Format>,
    pub bytes: Vec<u8>,
}

fn succeeds<T>(what: &str, outcome: payload::Result<T>) -> Result<T, Finding> {
    calls::succeeds(Oracle::RoundTrip, what, outcome.map_err(Into::into))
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
        Self { values, to, lossy, paste, damage }
    }

    pub fn describe(&self) -> Vec<String> {
        let lossy = if self.lossy { ", lossy" } else { "" };
        let settings = format!("converted to {}{lossy}, then damaged by {:?}", self.to, self.damage);
        self.values.iter().map(|value| format!("value: {value}")).chain([settings]).collect()
    }

    pub fn check(&self, tools: &Tools) -> Result<Shape, Finding> {
        let (graphs, mut records) = (Vec::from_iter(self.values.iter().map(Plan::to_graph)), Vec::new());
        for graph in &graphs {
            calls::succeeds(
                Oracle::RoundTrip,
                "encoding",
                Codec::new().encode_into(graph, &mut records).map_err(Into::into),
            )?;
        }
        let (convert, mut file) = (Convert { to: self.to, payload: None, lossy: self.lossy }, Vec::new());
        let report = reader(&records, None).and_then(|records| convert.run(records, &mut file, "the output"));
        let is_excused =
            matches!(refusal(&report), Some(Refusal::Unwritable { .. })) && self.to == Format::Kryo;
        if graphs.is_empty() || is_excused {
            return Ok(Shape::default());
        }
        let report = succeeds("converting", report)?;
        agrees(
            Oracle::RoundTrip,
            "whether it converted",
            self.lossy || report.losses.is_empty(),
            report.converted,
        )?;
        if report.converted {
            self.reads_back(&graphs, &file, report.losses.is_empty())?;
            let diff = Diff { most: 1, sealed: true };
            let found = reader(&records, None).and_then(|ours| diff.run(ours, reader(&file, Some(self.to))?));
            let is_alike = succeeds("comparing", found)?.total == 0;
            agrees(
                Oracle::Listed,
                "whether diff finds the conversion alike",
                report.losses.is_empty(),
                is_alike,
            )?;
            self.pastes(&file)?;
        }
        self.damage.iter().for_each(|damage| damage.apply(&mut file));
        Raw { from: None, bytes: file }.check(tools).map(|_| Shape::of(&self.values))
    }

    fn reads_back(&self, graphs: &[Graph], file: &[u8], is_exact: bool) -> Result<(), Finding> {
        let detected = reader(file, None).and_then(Iterator::collect::<payload::Result<Vec<_>>>);
        // A few bytes can be valid in two formats, and one byte of CBOR can be white space.
        if matches!(refusal(&detected), Some(Refusal::Ambiguous(_) | Refusal::Blank(_)))
            && matches!(self.to, Format::Json | Format::Cbor | Format::Kryo)
        {
            return Ok(());
        }
        let items = succeeds("reading", detected)?;
        agrees(Oracle::RoundTrip, "the detected format", self.to, items[0].document.format)?;
        let mut values = Vec::from_iter(items.iter().map(|item| item.document.graph.root()));
        if graphs.len() > 1 && !self.to.is_stream() {
            values = values[0].children().collect();
        }
        agrees(Oracle::RoundTrip, "the number of values", graphs.len(), values.len())?;
        let mut pairs = graphs.iter().zip(values).filter(|_| is_exact);
        pairs.try_for_each(|(graph, back)| exact::same(Oracle::RoundTrip, graph.root(), back))
    }

    fn pastes(&self, file: &[u8]) -> Result<(), Finding> {
        let hex = |spell: fn(&u8) -> String| String::from_iter(file.iter().map(spell));
        let (spelling, text) = match self.paste % 6 {
            0 => (Pasted::Hex, hex(|byte| format!("{byte:02x}"))),
            1 => (Pasted::Hex, hex(|byte| format!("{byte:02X} \r\n"))),
            2 => (Pasted::Hex, format!("[{}]", hex(|byte| format!("{byte:#x}, ")))),
            3 => (Pasted::Hex, format!("'{}'", hex(|byte| format!("\\x{byte:02x}")))),
            4 => (Pasted::Base64, format!("\"{}\",\n", base64_simd::STANDARD.encode_to_string(file))),
            _ => (Pasted::Base64, base64_simd::URL_SAFE_NO_PAD.encode_to_string(file)),
        };
        let bytes = spelling.decode(text.as_bytes()).map_err(|refusal| refusal.to_string());
        agrees(Oracle::Respelled, "the pasted file", Ok(file), bytes.as_deref())
    }
}

impl Raw {
    /// Takes the rest of the input.
    pub fn generate(source: &mut Source<'_>) -> Self {
        let from = Format::ALL.get(source.below(2 * Format::ALL.len())).copied();
        Self { from, bytes: source.bytes(usize::MAX).to_vec() }
    }

    pub fn check(&self, tools: &Tools) -> Result<Shape, Finding> {
        let refused = |message: String| {
            harmless("the refusal", &message)?;
            agrees(Oracle::Legible, "the number of lines in the refusal", 1, message.lines().count())
        };
        for spelling in [Pasted::Hex, Pasted::Base64] {
            spelling.decode(&self.bytes).err().map_or(Ok(()), |refusal| refused(refusal.to_string()))?;
        }
        let (values, summary) = match (tools.read)(&self.bytes, self.from) {
            Ok(contents) => contents,
            Err(error) => return refused(error.to_string()).map(|()| Shape::default()),
        };
        let (named, _) =
            succeeds("reading it in the detected format", (tools.read)(&self.bytes, Some(summary.format)))?;
        agrees(
            Oracle::Respelled,
            "the number of values once the format is named",
            values.len(),
            named.len(),
        )?;
        for (detected, named) in values.iter().zip(&named) {
            exact::same(Oracle::Respelled, detected.graph.root(), named.graph.root())?;
            renders(tools, detected.graph.root(), &detected.envelopes)?;
        }
        Ok(Shape::default())
    }
}

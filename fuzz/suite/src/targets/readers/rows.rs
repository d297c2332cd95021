//! A journal in each format that has them: after a crash, and against a copy with a run of its values removed.

use serde::{Deserialize, Serialize};
use truecopy::{Codec, Graph, cbor, json};
use truecopy_harness::Oracle::{Listed, Respelled, RoundTrip};
use truecopy_harness::{Shape, Source, Verdict};
use truecopy_payload::{Convert, Diff, Format};

use super::files::succeeds;
use super::{Tools, agrees, reader};

#[derive(Serialize, Deserialize)]
pub(crate) struct Rows {
    layout: Layout,
    /// Two more than this, or than its multiple.
    values: u8,
    is_long: bool,
    /// Which value is harmed, taken modulo their number.
    site: u8,
    harm: Harm,
    /// How many values from the site on the copy lacks, as a share of 256.
    removed: u8,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Layout {
    Lines,
    Indented,
    Records,
    Cbor,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Harm {
    None,
    /// It loses some of its last bytes.
    Cut(u8),
    Zeroed,
    /// One byte of its text becomes one that UTF-8 never has.
    Garbled(u8),
}

/// What each value ends with.
const TEXT: &str = "a text of some length";

fn value(id: usize) -> Graph {
    let text = format!(r#"{{"id":{id},"of":[[],{{}}],"text":"{TEXT}"}}"#);
    json::read(text.as_bytes(), Default::default()).expect("it is JSON")
}

impl Layout {
    fn spell(self, id: usize) -> Vec<u8> {
        let (graph, mut bytes) = (value(id), Vec::new());
        let written = match self {
            Self::Lines | Self::Indented => json::write(&graph, Default::default(), &mut bytes),
            Self::Records => Codec::new().encode_into(&graph, &mut bytes),
            Self::Cbor => cbor::write(&graph, Default::default(), &mut bytes),
        };
        written.expect("every format holds it");
        if self == Self::Indented {
            let line = String::from_utf8_lossy(&bytes);
            bytes = format!("{{\n  {}\n}}", line[1..line.len() - 1].replace(',', ",\n  ")).into_bytes();
        }
        bytes
    }

    fn ending(self) -> &'static [u8] {
        if matches!(self, Self::Lines | Self::Indented) { b"\n" } else { b"" }
    }
}

impl Rows {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let layout = source.pick(&[Layout::Lines, Layout::Indented, Layout::Records, Layout::Cbor]);
        let detail = source.byte();
        let harm = source.pick(&[Harm::None, Harm::Cut(detail), Harm::Zeroed, Harm::Garbled(detail)]);
        let (values, is_long) = (source.below(8) as u8, source.one_in(16));
        Self { layout, values, is_long, site: source.byte(), harm, removed: source.byte() }
    }

    fn len(&self) -> usize {
        2 + usize::from(self.values % 8) * if self.is_long { 64 } else { 1 }
    }

    fn site(&self) -> usize {
        usize::from(self.site) % self.len()
    }

    fn sound(&self, ids: impl Iterator<Item = usize>) -> Vec<u8> {
        ids.flat_map(|id| [self.layout.spell(id), self.layout.ending().to_vec()]).flatten().collect()
    }

    /// CBOR cannot show that a file goes on after a first item which begins well and then breaks.
    fn harm(&self) -> Harm {
        let is_hopeless = self.layout == Layout::Cbor && self.site() == 0;
        if is_hopeless && !matches!(self.harm, Harm::None) { Harm::Zeroed } else { self.harm }
    }

    pub fn file(&self) -> Vec<u8> {
        let (mut harmed, site) = (self.layout.spell(self.site()), self.site());
        let text = harmed.windows(TEXT.len()).position(|part| part == TEXT.as_bytes()).unwrap_or_default();
        match self.harm() {
            Harm::None => {}
            // Elsewhere, the next item can make a CBOR map whole again.
            Harm::Cut(at) if self.layout == Layout::Cbor => {
                harmed.truncate(text + usize::from(at) % TEXT.len())
            }
            Harm::Cut(at) => harmed.truncate(1 + usize::from(at) % (harmed.len() - 1)),
            Harm::Zeroed => harmed.fill(0),
            Harm::Garbled(at) => harmed[text + usize::from(at) % TEXT.len()] = 0xff,
        }
        [self.sound(0..site), harmed, self.layout.ending().to_vec(), self.sound(site + 1..self.len())]
            .concat()
    }

    pub fn check(&self, tools: &Tools) -> Verdict {
        let (file, site, len) = (self.file(), self.site(), self.len());
        let damaged = u64::from(!matches!(self.harm(), Harm::None));
        let kept = || (0..len).filter(|&id| id != site || damaged == 0);
        // One record beside damage does not say what the file is.
        let from = (self.layout == Layout::Records && len == 2).then_some(Format::Truecopy);
        let (values, summary) = succeeds("reading", (tools.read)(&file, from))?;
        let read = Vec::from_iter(values.into_iter().map(|value| value.graph));
        agrees(
            Respelled,
            "the sound values and damaged parts",
            (kept().map(value).collect(), damaged),
            (read, summary.damaged),
        )?;

        for skip_damaged in [false, true] {
            let (convert, mut saved) = (Convert { skip_damaged, ..Convert::to(Format::Json) }, Vec::new());
            let report = reader(&file, from).and_then(|file| convert.run(file, &mut saved, "the output"));
            let lost = report.ok().map(|report| report.losses.iter().map(|lost| lost.count).sum::<u64>());
            agrees(
                RoundTrip,
                "what convert says it left out",
                Some(damaged).filter(|_| skip_damaged || damaged == 0),
                lost,
            )?;
            let lines = Self { layout: Layout::Lines, ..*self }.sound(kept());
            agrees(RoundTrip, "whether it saved the rest", true, lost.is_none() || saved == lines)?;
        }

        let whole = self.sound(0..len);
        let removed = site..site + (len - site) * usize::from(self.removed) / 256;
        let shorter = self.sound((0..len).filter(|id| !removed.contains(id)));
        for (other, from, expected) in
            [(&file, from, damaged), (&shorter, Some(summary.format), removed.len() as u64)]
        {
            let diff = Diff { most: 0, sealed: false, values_only: false };
            let report = reader(&whole, None).and_then(|whole| diff.run(whole, reader(other, from)?));
            agrees(Listed, "the number of differences", expected, succeeds("comparing", report)?.total)?;
        }
        Ok(Shape::default())
    }
}

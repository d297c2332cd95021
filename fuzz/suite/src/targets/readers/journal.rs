//! A JSON document or journal with envelopes in it, saved as people and their tools save files.

use base64_simd::STANDARD;
use serde::{Deserialize, Serialize};
use truecopy::{Codec, Graph, PayloadFormat, cbor};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Finding, Oracle, Shape, Source, Verdict, checks};
use truecopy_payload::{Diff, Format, Inspected, Place};

use super::shown::renders;
use super::{Tools, agrees, reader};
use crate::tested::Wire;

/// In UTF-16 each of these has a byte that, alone, would be a line feed.
const AWKWARD: &str = "\u{10a}\u{a00}\u{100}\u{a0a}";

#[derive(Serialize, Deserialize)]
pub(crate) struct Journal {
    spelling: Spelling,
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    value: Plan,
    /// Only its payload format counts.
    wire: Wire,
    /// How many levels of `{"…":0,"a":[0,…]}` are around the envelope.
    depth: u8,
    blank_lines: u8,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Spelling {
    /// Little-endian, or else big-endian.
    utf16: Option<bool>,
    /// Only for UTF-8, since UTF-16 is read only with a mark.
    marked: bool,
    crlf: bool,
    unterminated: bool,
    /// Over several lines, if there is only one entry or they are `spread`.
    indented: bool,
    key_order: u8,
    unpadded: bool,
    wrapped: bool,
    #[serde(default)]
    spread: bool,
    /// With no line break between entries.
    #[serde(default)]
    joined: bool,
}

/// What one entry should be read as.
pub(super) struct Expected {
    line: u64,
    depth: usize,
    value: Graph,
}

impl Journal {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let flags = source.byte();
        let flag = |bit: u8| flags >> bit & 1 == 1;
        let spelling = Spelling {
            utf16: flag(0).then_some(flag(1)),
            marked: flag(2),
            crlf: flag(3),
            unterminated: flag(4),
            indented: flag(5),
            unpadded: flag(6),
            wrapped: flag(7),
            key_order: source.byte(),
            ..Spelling::default()
        };
        let entries = source.several(1, 3, |source| Entry {
            wire: Wire::generate_bare(source),
            depth: source.below(3) as u8,
            blank_lines: source.pick(&[0, 0, 1, 2]),
            value: source.small_graph(),
        });
        let spelling = Spelling { spread: source.one_in(2), joined: source.one_in(4), ..spelling };
        Self { spelling, entries }
    }

    pub(super) fn file(&self) -> (Vec<u8>, Vec<Expected>) {
        self.spelled(self.spelling)
    }

    fn spelled(&self, spelling: Spelling) -> (Vec<u8>, Vec<Expected>) {
        let is_marked = spelling.marked || spelling.utf16.is_some();
        let mut text = String::from(if is_marked { "\u{feff}" } else { "" });
        let (mut codec, mut expected) = (Codec::new(), Vec::new());
        let gap = if spelling.indented {
            ["\t", "\n  "][usize::from(self.entries.len() == 1 || spelling.spread)]
        } else {
            ""
        };
        for entry in &self.entries {
            // Not every payload format holds every value.
            let (value, format) = (entry.value.to_graph(), entry.wire.format);
            let Ok(payload) = codec.encode_as(&value, format) else { continue };
            let Ok(value) = codec.decode_as(&payload, format) else { continue };
            text += &" \n".repeat(usize::from(entry.blank_lines % 3));
            let depth = usize::from(entry.depth % 3);
            expected.push(Expected { line: text.matches('\n').count() as u64 + 1, depth, value });
            text += &format!("{{{gap}\"{AWKWARD}\":0,\"a\":[0,{gap}").repeat(depth);
            text += &spelling.envelope(format, &payload, gap);
            text += &format!("]{gap}}}").repeat(depth);
            text += if spelling.joined { "" } else { "\n" };
        }
        if spelling.unterminated && !spelling.joined {
            text.pop();
        }
        let text = text.replace('\n', if spelling.crlf { "\r\n" } else { "\n" });
        let file = match spelling.utf16 {
            Some(true) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(false) => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            None => text.into_bytes(),
        };
        (file, expected)
    }

    pub fn check(&self, tools: &Tools) -> Verdict {
        let (file, expected) = self.file();
        // A value that looks like an envelope would be opened in its turn.
        if expected.is_empty() || expected.iter().any(|entry| entry.value.to_string().contains("version")) {
            return Ok(Shape::default());
        }
        let (values, summary) = checks::succeeds(Oracle::Respelled, "reading", (tools.read)(&file, None))?;
        let sizes = (expected.len(), file.len() as u64);
        agrees(Oracle::Respelled, "the number of values and bytes", sizes, (values.len(), summary.bytes))?;
        for (entry, read) in expected.iter().zip(&values) {
            let place = (expected.len() > 1).then_some(Place::Line(entry.line));
            let paths = Vec::from_iter(read.envelopes.found.iter().map(|found| found.path.clone()));
            let path = format!("${}", ".a[1]".repeat(entry.depth));
            agrees(Oracle::Respelled, "the envelope's place", (place, vec![path]), (read.place, paths))?;
            let inner = (0..entry.depth).try_fold(read.graph.root(), |outer, _| outer.field("a")?.get(1));
            checks::same(Oracle::Respelled, entry.value.root(), inner.unwrap_or(read.graph.root()))?;
            renders(tools, read.graph.root(), &read.envelopes)?;
        }
        let (clean, diff) =
            (self.spelled(Spelling::default()).0, Diff { most: 1, sealed: false, values_only: false });
        let report = reader(&clean, None).and_then(|clean| diff.run(clean, reader(&file, None)?));
        let report = checks::succeeds(Oracle::Respelled, "comparing", report)?;
        agrees(Oracle::Respelled, "its differences from the clean file", Vec::new(), report.differences)?;
        differs_from_bare(&file, &values)?;
        Ok(Shape::of(self.entries.iter().map(|entry| &entry.value)))
    }
}

/// Against the same values with no envelopes, as a CBOR sequence, each entry is one difference.
fn differs_from_bare(file: &[u8], values: &[Inspected]) -> Result<(), Finding> {
    let mut bare = Vec::new();
    if values.iter().any(|value| cbor::write(&value.graph, Default::default(), &mut bare).is_err()) {
        return Ok(());
    }
    for (values_only, expected) in [(false, values.len() as u64), (true, 0)] {
        let diff = Diff { most: 0, sealed: false, values_only };
        let report = reader(&bare, Some(Format::Cbor)).and_then(|bare| diff.run(bare, reader(file, None)?));
        let report = checks::succeeds(Oracle::Listed, "comparing", report)?;
        agrees(Oracle::Listed, "its differences from the bare values", expected, report.total)?;
    }
    Ok(())
}

impl Spelling {
    fn envelope(self, format: PayloadFormat, payload: &[u8], gap: &str) -> String {
        let mut base64 = STANDARD.encode_to_string(payload);
        if self.unpadded {
            base64.retain(|symbol| symbol != '=');
        }
        if self.wrapped {
            base64 = Vec::from_iter(base64.as_bytes().chunks(10).map(String::from_utf8_lossy)).join("\\r\\n");
        }
        let mut fields = [
            format!("\"serde\":{gap}\"{format}\""),
            "\"version\":1".to_owned(),
            format!("\"payload\":\"{base64}\""),
        ];
        fields.rotate_left(usize::from(self.key_order % 3));
        fields.swap(0, usize::from(self.key_order % 2));
        format!("{{{gap}{}{gap}}}", fields.join(&format!(",{gap}")))
    }
}

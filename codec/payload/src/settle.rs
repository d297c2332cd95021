//! Choosing how a file is read: by what the user named, by its first bytes, or else by reading it as each format.

use truecopy::ErrorKind;

use super::document::Parser;
use super::encoding::{Encoding, UTF8_MARK};
use super::error::Fault;
use super::split::{Row, Splitter, Text, cbor_items};
use super::window::Window;
use super::{Complaint, Document, Format, Refusal, detect};

/// How much of a file is looked at before it is decided how to read it.
const HEAD_BYTES: usize = 64 << 10;
/// How many values of a file are read to learn whether it has a format.
const SAMPLED_VALUES: usize = 1_000;

pub(crate) struct Settled {
    pub splitter: Splitter,
    pub format: Format,
}

impl Settled {
    /// For a format that can hold several values.
    fn row(format: Format, head: &[u8]) -> Result<Self, Fault> {
        if format.is_text()
            && let Some((_, error)) = detect::unmarked_utf16(head)
        {
            return Err(Complaint::new(Format::Json, error).into());
        }
        Ok(Self { splitter: splitter(format, head), format })
    }

    fn whole(document: Document) -> Self {
        Self { format: document.format, splitter: Splitter::Whole(Some(Box::new(document))) }
    }
}

fn splitter(format: Format, head: &[u8]) -> Splitter {
    match format {
        _ if format.is_text() => Splitter::Text(Text::new(head)),
        Format::Truecopy => Splitter::Row(Row::new(format)),
        _ => Splitter::Row(Row::new(Format::Cbor)),
    }
}

/// Sets `advice` to what to try if the file is refused, where its start tells.
pub(crate) fn settle(
    name: &str,
    window: &mut Window<'_>,
    parser: &mut Parser<'_>,
    advice: &mut Option<String>,
) -> Result<Settled, Fault> {
    let is_long = window.fill(HEAD_BYTES.min(window.limit()))?;
    let (head, suggested) = (window.bytes(), detect::suggested(name));
    let known = parser.from.or_else(|| detect::announced(head));
    let text = detect::as_text(head);
    let may_be_json = detect::looks_like_json(&text);
    *advice = detect::advice(&text, known.or(may_be_json.then_some(Format::Json)));
    let is_snapshot = known == Some(Format::Truecopy) && head.starts_with(detect::SNAPSHOT_MAGIC);
    let streamed = match known {
        _ if head.is_empty() => known.or(suggested).or(Some(Format::Json)),
        Some(format) => Some(format).filter(|format| format.is_stream() && !is_snapshot),
        None if is_long && may_be_json => Some(Format::Json),
        None => suggested.filter(|format| is_long && format.is_stream()),
    };
    if let Some(format) = streamed.filter(|&format| {
        known.is_some() || may_be_json || format != Format::Json || detect::looks_like_text(&text)
    }) {
        return Settled::row(format, head);
    }
    while window.grow()? {}
    let file = window.bytes();
    match known {
        _ if is_snapshot => Ok(Settled::whole(parser.restore(file)?)),
        Some(format) => Ok(Settled::whole(parser.parse(format, file, 0)?)),
        None => Trial { file, text: &detect::as_text(file), suggested, parser }.choose(advice),
    }
}

/// All of a file whose format does not announce itself.
struct Trial<'t, 'a> {
    file: &'t [u8],
    /// The file [as a text](detect::as_text).
    text: &'t [u8],
    suggested: Option<Format>,
    parser: &'t mut Parser<'a>,
}

/// What the start of a file holds when it is read as a journal.
#[derive(Default)]
struct Sample {
    values: usize,
    containers: usize,
    flaws: usize,
}

impl Trial<'_, '_> {
    fn choose(mut self, advice: &mut Option<String>) -> Result<Settled, Fault> {
        let (file, text, suggested) = (self.file, self.text, self.suggested);
        let is_text = detect::looks_like_text(text);
        if suggested.is_none() && Encoding::of(file).is_blank(file)
            || suggested == Some(Format::Json) && is_text
        {
            return Settled::row(Format::Json, file);
        }
        let (mut valid, mut complaints) = (Vec::new(), Vec::new());
        for format in [Format::Cbor, Format::Kryo] {
            match self.parser.parse(format, file, 0) {
                Ok(document) if suggested == Some(format) => return Ok(Settled::whole(document)),
                Ok(document) => valid.push(document),
                // It is sound CBOR, and what is at fault is the envelope that it holds.
                Err(complaint) if complaint.format != format => return Err(complaint.into()),
                Err(complaint) => complaints.push(complaint),
            }
        }
        // Kryo's long 0 is also a tab in UTF-16.
        let is_blank_unmarked = text.len() > file.len() && Encoding::of(text).is_blank(text);
        let is_json =
            !is_blank_unmarked && detect::looks_like_json(text) && self.sample(Format::Json).flaws == 0;
        let named = complaints.iter().position(|complaint| Some(complaint.format) == suggested);
        let cbor_is_named = suggested == Some(Format::Cbor) && (!is_json || self.is_cbor_sequence());
        if cbor_is_named {
            return Settled::row(Format::Cbor, file);
        }
        // Only Kryo spells out the name of a Java class.
        let about_a_class =
            complaints.iter().position(Complaint::is_about_a_class).filter(|_| valid.is_empty());
        if let Some(position) = named.or(about_a_class).filter(|_| !is_json) {
            return Err(complaints.swap_remove(position).into());
        }
        let mut formats = Vec::from_iter(is_json.then_some(Format::Json));
        formats.extend(valid.iter().map(|document| document.format));
        match (&formats[..], valid.pop()) {
            ([], _) => self.journal(complaints, advice),
            ([_], Some(document)) => Ok(Settled::whole(document)),
            ([_], None) => Settled::row(Format::Json, file),
            _ => Err(Refusal::Ambiguous(formats).into()),
        }
    }

    /// For a file that is no single value: a CBOR sequence, or a journal that is damaged, perhaps at its start.
    fn journal(mut self, complaints: Vec<Complaint>, advice: &mut Option<String>) -> Result<Settled, Fault> {
        let file = self.file;
        if self.is_cbor_sequence() {
            advice.get_or_insert_with(|| "it may be a CBOR sequence, which --from cbor reads".to_owned());
        }
        // A sequence of small integers is also what text, zeros or a damaged Kryo record can be read as.
        let may_be_kryo = complaints.iter().any(|complaint| {
            complaint.format == Format::Kryo
                && matches!(
                    complaint.error.kind(),
                    ErrorKind::Truncated | ErrorKind::TrailingBytes | ErrorKind::UnregisteredType(_)
                )
        });
        let unmarked = file.strip_prefix(UTF8_MARK).unwrap_or(file);
        let is_zeroed = unmarked.starts_with(&[0; 2]);
        let begins_container = matches!(file.iter().find(|&&byte| byte != 0), Some(0x80..0xdc));
        let format = if detect::looks_like_text(self.text) {
            Format::Json
        } else if !is_zeroed && self.is_cbor_sequence() && (file[0] >= 0x80 || !may_be_kryo) {
            Format::Cbor
        } else if self.sample(Format::Truecopy).values >= if is_zeroed { 1 } else { 2 } {
            Format::Truecopy
        } else if self.suggested == Some(Format::Json)
            || self.sample(Format::Json).containers > usize::from(begins_container)
        {
            Format::Json
        } else if begins_container && self.sample(Format::Cbor).containers > 0 {
            Format::Cbor
        } else {
            return Err(
                Refusal::Unreadable { complaints, advice: "name its format with --from".to_owned() }.into()
            );
        };
        Settled::row(format, file)
    }

    fn is_cbor_sequence(&self) -> bool {
        matches!(
            cbor_items(self.file, self.parser.codec.limits(), SAMPLED_VALUES),
            (2.., true) | (SAMPLED_VALUES, _)
        )
    }

    fn sample(&mut self, format: Format) -> Sample {
        let file = if format.is_text() { self.text } else { self.file };
        let mut splitter = splitter(format, file);
        let (mut window, mut sample) = (Window::new(Box::new(file), file.len()), Sample::default());
        // An envelope that cannot be opened is sound all the same.
        let from = self.parser.from.replace(format);
        while sample.values + sample.flaws < SAMPLED_VALUES
            && let Ok(Some(part)) = splitter.next(&mut window, self.parser)
        {
            match part.contents {
                Ok(document) => {
                    sample.values += 1;
                    sample.containers += usize::from(document.graph.root().kind().is_container());
                }
                Err(_) => sample.flaws += 1,
            }
        }
        self.parser.from = from;
        sample
    }
}

//! The values in a file, one at a time. Only the value in hand is held, so a journal may be any length.

use std::collections::VecDeque;
use std::fmt;
use std::io::BufRead;

use serde::{Serialize, Serializer};
use truecopy::kryo::Classes;
use truecopy::{Codec, Envelope, ErrorKind, Graph};

use super::document::{Document, Parser};
use super::encoding::Encoding;
use super::error::{Complaint, Fault, OTHER_FORMAT};
use super::limits::{ListSize, limits};
use super::settle::{Settled, settle};
use super::split::{Flaw, Part, Splitter};
use super::window::Window;
use super::{
    Envelopes, Format, PayloadError, Place, Progress, Refusal, Result, Seal, Watcher, counted, detect,
};

/// A file with no value among this many parts is not of its format at all.
const MOST_LEADING_FLAWS: usize = 10_000;

/// Bytes to read, and what to call them in messages.
pub struct Input<'a> {
    pub name: String,
    pub bytes: Box<dyn BufRead + 'a>,
}

impl<'a> Input<'a> {
    pub fn new(name: impl Into<String>, bytes: impl BufRead + 'a) -> Self {
        Self { name: name.into(), bytes: Box::new(bytes) }
    }
}

/// One value of a file.
pub struct Item {
    pub document: Document,
    /// `None` if it is all that the file holds.
    pub place: Option<Place>,
    /// Where its bytes begin.
    pub offset: u64,
}

/// Bytes that hold no value, in a file that holds some.
#[derive(Debug, Serialize)]
pub struct Damage {
    #[serde(flatten)]
    pub place: Place,
    pub offset: u64,
    pub bytes: u64,
    #[serde(serialize_with = "in_words")]
    pub error: Box<Refusal>,
}

fn in_words<S: Serializer>(error: &Refusal, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(error)
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {} not read", self.error, counted(self.bytes, "byte"))
    }
}

/// What comes next in a file.
pub enum Entry<T = Item> {
    Value(T),
    Damaged(Damage),
}

/// What a file begins with.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// That of its first value.
    pub format: Format,
    /// Whether it holds anything but exactly one value.
    pub is_journal: bool,
    pub is_snapshot: bool,
}

/// Gives each value of a file, and each damaged part between them. Nothing follows an error.
pub struct Reader<'a> {
    name: String,
    parser: Parser<'a>,
    window: Window<'a>,
    splitter: Splitter,
    /// The first value and any damage before it, which are read early to learn the layout.
    ahead: VecDeque<Entry>,
    layout: Layout,
    /// Why the file cannot be taken for a journal of no values, though it is empty.
    blank: Option<Refusal>,
    values: u64,
    /// Whether the rest of the file has been asked for the version of its Kryo records.
    is_prescanned: bool,
}

impl<'a> Reader<'a> {
    /// Reads `input` as `from`, or else as the one format that it can be. A file with no sound value is refused here.
    pub fn new(
        input: Input<'a>,
        from: Option<Format>,
        classes: &Classes,
        watcher: Watcher<'a>,
    ) -> Result<Self> {
        Self::unbegun(input, from, classes, watcher).begun()
    }

    /// For a job that copies the file. Envelopes in JSON and CBOR stay maps, and the bytes are kept until they are
    /// [taken](Self::take_passed).
    pub(crate) fn verbatim(
        input: Input<'a>,
        from: Option<Format>,
        classes: &Classes,
        watcher: Watcher<'a>,
    ) -> Result<Self> {
        let mut reader = Self::unbegun(input, from.map(Format::unsealed), classes, watcher);
        (reader.parser.unseals, reader.window.kept) = (false, Some(Vec::new()));
        reader.begun()
    }

    fn begun(mut self) -> Result<Self> {
        let mut advice = None;
        self.begin(&mut advice).map_err(|fault| fault.advising(advice).in_file(&self.name))?;
        Ok(self)
    }

    pub(crate) fn take_passed(&mut self, len: usize) -> Vec<u8> {
        let kept = self.window.kept.get_or_insert_default();
        let later = kept.split_off(len);
        std::mem::replace(kept, later)
    }

    /// For a command that reads plain JSON alone, and has no `--from` to advise.
    pub fn json(input: Input<'a>) -> Result<Self> {
        let mut reader = Self::unbegun(input, Some(Format::Json), &Classes::default(), &|_| {});
        let advice =
            Some("only JSON and JSON Lines are read here; `truecopy convert` writes them".to_owned());
        reader.begin(&mut None).map_err(|fault| fault.advising(advice).in_file(&reader.name))?;
        if reader.first().is_none() && !detect::names_a_journal(&reader.name) {
            let nothing = Complaint::new(Format::Json, ErrorKind::Truncated.into());
            return Err(Fault::from(nothing).in_file(&reader.name));
        }
        Ok(reader)
    }

    fn unbegun(input: Input<'a>, from: Option<Format>, classes: &Classes, watcher: Watcher<'a>) -> Self {
        let mut codec = Codec::with_limits(limits());
        codec.set_classes(classes.clone());
        Self {
            name: input.name,
            window: Window::new(input.bytes, codec.limits().max_bytes()),
            parser: Parser {
                codec,
                classes: classes.clone(),
                from,
                unseals: true,
                evidence: Default::default(),
                watcher,
            },
            splitter: Splitter::Whole(None),
            ahead: VecDeque::new(),
            layout: Layout { format: Format::Json, is_journal: true, is_snapshot: false },
            blank: None,
            values: 0,
            is_prescanned: false,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// How much of the file has been read.
    pub fn bytes(&self) -> u64 {
        self.window.offset()
    }

    /// How many values have been given.
    pub(crate) fn values(&self) -> u64 {
        self.values
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    /// Whether each value so far has had one line to itself.
    pub(crate) fn is_by_line(&self) -> bool {
        matches!(&self.splitter, Splitter::Text(text) if text.is_by_line)
    }

    /// `None` unless the file is a text.
    pub(crate) fn encoding(&self) -> Option<Encoding> {
        if let Splitter::Text(text) = &self.splitter { Some(text.encoding) } else { None }
    }

    /// The first value, until it has been given.
    pub(crate) fn first(&self) -> Option<&Document> {
        if let Some(Entry::Value(item)) = self.ahead.back() { Some(&item.document) } else { None }
    }

    /// Whether the file is empty, and nothing says that it is a journal. Reading it is then refused.
    pub(crate) fn is_blank(&self) -> bool {
        self.blank.is_some()
    }

    pub(crate) fn take_as_journal(&mut self) {
        self.blank = None;
    }

    pub(crate) fn watcher(&self) -> Watcher<'a> {
        self.parser.watcher
    }

    pub(crate) fn classes(&self) -> &Classes {
        &self.parser.classes
    }

    pub(crate) fn codec(&mut self) -> &mut Codec {
        &mut self.parser.codec
    }

    pub(crate) fn open(&mut self, envelope: &Envelope<'_>) -> truecopy::Result<(Graph, Seal)> {
        self.parser.open(envelope)
    }

    pub(crate) fn is_prescanned(&self) -> bool {
        self.is_prescanned
    }

    /// Reads the rest of the file ahead, once. If its Kryo records and those so far can all be only one version, that
    /// is the version from here on.
    pub(crate) fn prescan(&mut self) {
        if std::mem::replace(&mut self.is_prescanned, true) {
            return;
        }
        let Ok(Some(rest)) = self.window.rest() else { return };
        let mut ahead =
            Reader::unbegun(Input::new("", rest), self.parser.from, &self.parser.classes, &|_| {});
        (ahead.splitter, ahead.parser.evidence, ahead.is_prescanned) =
            (self.splitter.fork(), self.parser.evidence, true);
        while !ahead.parser.evidence.is_mixed() {
            match ahead.advance() {
                Ok(Some(Entry::Value(mut item))) => {
                    Envelopes::default().open(&mut item.document.graph, &mut ahead)
                }
                Ok(Some(Entry::Damaged(_))) => {}
                Ok(None) => break,
                Err(_) => return,
            }
        }
        if let Some(version) = ahead.parser.evidence.settled() {
            self.parser.codec.set_flink_version(version);
        }
    }

    fn part(&mut self) -> Result<Option<Part>, Fault> {
        let Some(part) = self.splitter.next(&mut self.window, &mut self.parser)? else { return Ok(None) };
        if part.contents.as_ref().is_ok_and(|document| document.undecided.is_some()) {
            self.prescan();
        }
        Ok(Some(Part {
            contents: part.contents.and_then(|document| Ok(self.parser.decide(document)?)),
            ..part
        }))
    }

    /// The one value of the file, or else one list of all its values. Damage is refused.
    pub fn into_value(mut self) -> Result<Graph> {
        let name = self.name.clone();
        let refuse = &mut |damage: Damage| Err(damage.refusal(&name, "mend or remove it"));
        Ok(self.whole(&mut |_| {}, refuse)?.graph)
    }

    /// As [`into_value`](Self::into_value), with each value shown to `meet` and each damaged part to `skip`.
    pub(crate) fn whole(
        &mut self,
        meet: &mut dyn FnMut(&Item),
        skip: &mut dyn FnMut(Damage) -> Result<()>,
    ) -> Result<Document> {
        let (mut codec, name) = (self.parser.codec.duplicate(), self.name.clone());
        let (format, limits) = (self.layout.format, codec.limits());
        let too_large = |error| Fault::from(Complaint::new(format, error)).in_file(&name);
        let mut whole = Document {
            seal: self.first().and_then(|first| first.seal),
            ..Document::plain(format, Graph::new())
        };
        let (mut items, mut size) = (Vec::new(), ListSize::default());
        while let Some(entry) = self.next().transpose()? {
            let item = match entry {
                Entry::Value(item) => item,
                Entry::Damaged(damage) => {
                    skip(damage)?;
                    continue;
                }
            };
            meet(&item);
            if !self.layout.is_journal {
                return Ok(item.document);
            }
            size.add(&item.document.graph, limits).map_err(|refusal| Fault::from(refusal).in_file(&name))?;
            items.push(codec.copy_into(&item.document.graph, &mut whole.graph).map_err(too_large)?);
        }
        whole.graph.list(items).and_then(|list| whole.graph.set_root(list)).map_err(too_large)?;
        Ok(whole)
    }

    /// `advice` is what to try if the file is refused, where its start tells.
    fn begin(&mut self, advice: &mut Option<String>) -> Result<(), Fault> {
        let Settled { splitter, format } = settle(&self.name, &mut self.window, &mut self.parser, advice)?;
        (self.splitter, self.layout.format) = (splitter, format);
        let mut flaws = Vec::new();
        while flaws.len() < MOST_LEADING_FLAWS {
            let part = match self.part() {
                Err(Fault::Refused(..)) if !flaws.is_empty() => None,
                part => part?,
            };
            let Some(Part { place, start, contents }) = part else { break };
            let document = match contents {
                Ok(document) => document,
                Err(flaw) => {
                    flaws.push((place, start..self.window.offset(), flaw));
                    continue;
                }
            };
            let is_journal = !flaws.is_empty() || self.splitter.has_more(&mut self.window)?;
            self.layout =
                Layout { format: document.format, is_journal, is_snapshot: document.snapshot.is_some() };
            self.ahead.extend(flaws.into_iter().map(|(place, bytes, flaw)| damaged(place, bytes, flaw)));
            self.ahead.push_back(Entry::Value(Item {
                document,
                place: is_journal.then_some(place),
                offset: start,
            }));
            return Ok(());
        }
        let is_several = flaws.len() > 1;
        if let Some((place, _, flaw)) = flaws.into_iter().next() {
            return Err(
                Fault::from(flaw.reason).at(Some(place).filter(|_| is_several && flaw.cut_at.is_none()))
            );
        } else if !self.parser.from.map_or_else(|| detect::names_a_journal(&self.name), Format::is_stream) {
            let end = self.window.offset();
            self.blank = Some(if end == 0 { Refusal::Empty } else { Refusal::Blank(end) });
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<Option<Entry>, Fault> {
        if let Some(refusal) = self.blank.take() {
            return Err(refusal.into());
        } else if let Some(entry) = self.ahead.pop_front() {
            return Ok(Some(entry));
        }
        let part = self.part()?;
        Ok(part.map(|Part { place, start, contents }| match contents {
            Ok(document) => Entry::Value(Item { document, place: Some(place), offset: start }),
            Err(flaw) => damaged(place, start..self.window.offset(), flaw),
        }))
    }
}

fn damaged(place: Place, bytes: std::ops::Range<u64>, flaw: Flaw) -> Entry {
    let mut error = flaw.cut_at.map_or(flaw.reason, Refusal::CutOff);
    // The other values have settled the format.
    if let Refusal::Unreadable { advice, .. } = &mut error
        && advice == OTHER_FORMAT
    {
        advice.clear();
    }
    Entry::Damaged(Damage {
        place,
        offset: bytes.start,
        bytes: bytes.end - bytes.start,
        error: Box::new(error),
    })
}

impl Damage {
    /// Whether another program, or this one with other options, could read it.
    pub(crate) fn may_be_sound(&self) -> bool {
        let Refusal::Unreadable { complaints, .. } = &*self.error else { return false };
        complaints.iter().any(|complaint| match complaint.error.kind() {
            ErrorKind::UnregisteredType(_)
            | ErrorKind::MissingHandler(_)
            | ErrorKind::FlinkVersionNeeded { .. }
            | ErrorKind::TooManyValues { .. } => true,
            ErrorKind::UnknownVersion(version) => *version > 0,
            ErrorKind::UnknownSerde(_) => true,
            _ => complaint.is_about_a_class(),
        })
    }

    pub(crate) fn refusal(self, name: &str, advice: &'static str) -> PayloadError {
        Fault::from(Refusal::Damaged { error: self.error, advice }).at(Some(self.place)).in_file(name)
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Result<Entry>> {
        let entry = self.advance().map_err(|fault| {
            self.splitter = Splitter::Whole(None);
            fault.in_file(&self.name)
        });
        self.values += u64::from(matches!(entry, Ok(Some(Entry::Value(_)))));
        (self.parser.watcher)(Progress::Read(self.bytes()));
        entry.transpose()
    }
}

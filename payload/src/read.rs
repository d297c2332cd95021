//! The values in a file, one at a time. Only the value in hand is held, so a journal may be any length.

use std::io::{BufRead, Cursor, Read};

use truecopy::kryo::Classes;
use truecopy::{Codec, ErrorKind, Graph, State};

use super::document::{Document, Parser};
use super::error::{Complaint, Fault, OTHER_FORMAT};
use super::lines::{Encoding, Line, Lines};
use super::{Format, PayloadError, Place, Progress, Refusal, Result, Watcher, detect};

/// How much of a file is looked at before it is decided how to read it.
const HEAD_BYTES: usize = 64 << 10;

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
    /// `None` if it is the only one.
    pub place: Option<Place>,
}

type Bytes<'a> = Box<dyn BufRead + 'a>;

enum Source<'a> {
    /// With the next line, which is read early to tell a document from a journal.
    Json(Lines<Bytes<'a>>, Option<Line>),
    Records(Bytes<'a>),
    Whole(Option<Box<Document>>),
}

/// Gives each value of a file. There is always one or more, and nothing follows an error.
pub struct Reader<'a> {
    name: String,
    parser: Parser<'a>,
    source: Source<'a>,
    /// What to try if the first value is refused, where the start of the file tells.
    advice: Option<String>,
    values: u64,
    bytes: u64,
}

impl<'a> Reader<'a> {
    /// Reads `input` as `from`, or else as the one format that it can be.
    pub fn new(
        input: Input<'a>,
        from: Option<Format>,
        classes: &Classes,
        watcher: Watcher<'a>,
    ) -> Result<Self> {
        let mut codec = Codec::new();
        codec.set_classes(classes.clone());
        let parser = Parser { codec, classes: classes.clone(), from, watcher };
        let mut reader =
            Self { name: input.name, parser, source: Source::Whole(None), advice: None, values: 0, bytes: 0 };
        reader.source = reader.begin(input.bytes).map_err(|fault| reader.blame(fault))?;
        Ok(reader)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// How much of the file has been read.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// How many values have been given.
    pub(crate) fn values(&self) -> u64 {
        self.values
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

    pub(crate) fn first(&mut self) -> Result<Item> {
        self.next().expect("a reader gives a value or an error")
    }

    /// One list of `first` and all the values that follow it.
    pub(crate) fn gather(&mut self, first: Item) -> Result<Item> {
        let (mut codec, name) = (self.parser.codec.duplicate(), self.name.clone());
        let (format, seal) = (first.document.format, first.document.seal);
        let too_large = |error| Fault::from(Complaint::new(format, error)).in_file(&name);
        let (mut graph, mut items) = (Graph::new(), Vec::new());
        let (mut next, limit) = (Some(first), codec.limits().max_bytes());
        while let Some(item) = next {
            if self.bytes > limit as u64 {
                return Err(self.blame(Refusal::TooLongForAList(limit).into()));
            }
            items.push(codec.copy_into(&item.document.graph, &mut graph).map_err(too_large)?);
            next = self.next().transpose()?;
        }
        graph.list(items).and_then(|list| graph.set_root(list)).map_err(too_large)?;
        Ok(Item { document: Document { seal, ..Document::plain(format, graph) }, place: None })
    }

    fn begin(&mut self, mut rest: Bytes<'a>) -> Result<Source<'a>, Fault> {
        let mut head = Vec::new();
        let is_whole = rest.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)? < HEAD_BYTES;
        if head.is_empty() {
            return Err(Refusal::Empty.into());
        } else if is_whole {
            // A terminal would wait for its end a second time.
            rest = Box::new(std::io::empty());
        }
        let known = self.parser.from.or_else(|| detect::announced(&head));
        let may_be_json = detect::looks_like_json(&head);
        self.advice = detect::advice(&head, known.or(may_be_json.then_some(Format::Json)));
        let is_snapshot = head.starts_with(detect::SNAPSHOT_MAGIC);
        match known {
            Some(format) if format.is_text() => return self.lines(head, rest),
            None if may_be_json && !is_whole => return self.lines(head, rest),
            Some(Format::Truecopy) if !is_snapshot => {
                return Ok(Source::Records(Box::new(Cursor::new(head).chain(rest))));
            }
            _ => {}
        }
        // One byte more than the limit is enough to have it refused.
        rest.take(self.parser.codec.limits().max_bytes() as u64 + 1).read_to_end(&mut head)?;
        self.bytes = head.len() as u64;
        let document = match known {
            Some(Format::Truecopy) => {
                let state = State::restore(self.parser.codec.duplicate(), &head[..]);
                let graph = state.map_err(|error| Complaint::new(Format::Truecopy, error))?.graph().clone();
                Document { is_snapshot: true, ..Document::plain(Format::Truecopy, graph) }
            }
            Some(format) => self.parser.parse(format, &head)?,
            None => return self.settle(head),
        };
        Ok(Source::Whole(Some(Box::new(document))))
    }

    fn lines(&self, head: Vec<u8>, rest: Bytes<'a>) -> Result<Source<'a>, Fault> {
        let encoding = Encoding::of(&head);
        let input: Bytes<'a> = Box::new(Cursor::new(head).chain(rest));
        let mut lines = Lines::new(input, encoding, self.parser.codec.limits().max_bytes());
        let first = lines.next()?.ok_or(Refusal::Blank(lines.offset))?;
        Ok(Source::Json(lines, Some(first)))
    }

    /// Chooses among the formats that do not announce themselves, by reading all of `file` as each.
    fn settle(&mut self, file: Vec<u8>) -> Result<Source<'a>, Fault> {
        let suggested = detect::suggested(&self.name);
        let as_lines = |reader: &Self, file| reader.lines(file, Box::new(std::io::empty()));
        if suggested.is_none() && Encoding::of(&file).is_blank(&file)
            || suggested == Some(Format::Json) && detect::looks_like_text(&file)
        {
            return as_lines(self, file);
        }
        let (mut valid, mut complaints) = (Vec::new(), Vec::new());
        for format in [Format::Cbor, Format::Kryo] {
            match self.parser.parse(format, &file) {
                Ok(document) if suggested == Some(format) => {
                    return Ok(Source::Whole(Some(Box::new(document))));
                }
                Ok(document) => valid.push(document),
                // It is sound CBOR, and what is at fault is the envelope that it holds.
                Err(complaint) if complaint.format != format => return Err(complaint.into()),
                // Only Kryo spells out the name of a Java class.
                Err(complaint) if complaint.is_about_a_class() && valid.is_empty() => {
                    return Err(complaint.into());
                }
                Err(complaint) => complaints.push(complaint),
            }
        }
        if let Some(named) = complaints.iter().position(|complaint| Some(complaint.format) == suggested)
            && !self.is_json(&file)
        {
            return Err(complaints.swap_remove(named).into());
        }
        if valid.is_empty() && detect::looks_like_text(&file) {
            return as_lines(self, file);
        }
        let mut formats = Vec::from_iter(self.is_json(&file).then_some(Format::Json));
        formats.extend(valid.iter().map(|document| document.format));
        match formats.len() {
            0 => {
                Err(Refusal::Unreadable { complaints, advice: "name its format with --from".to_owned() }
                    .into())
            }
            1 => Ok(Source::Whole(valid.pop().map(Box::new))),
            _ => Err(Refusal::Ambiguous(formats).into()),
        }
    }

    fn is_json(&self, file: &[u8]) -> bool {
        let reader = || Reader::new(Input::new("", file), Some(Format::Json), self.classes(), &|_| {});
        detect::looks_like_json(file) && reader().is_ok_and(|mut reader| reader.all(|item| item.is_ok()))
    }

    fn advance(&mut self) -> Result<Option<Item>, Fault> {
        let is_first = self.values == 0;
        match &mut self.source {
            Source::Whole(document) => {
                Ok(document.take().map(|document| Item { document: *document, place: None }))
            }
            Source::Records(input) => {
                let place = Some(Place::Record(self.values + 1));
                let mut counted = input.take(u64::MAX);
                let graph = self.parser.codec.read_from(&mut counted).map_err(|error| {
                    let complaint =
                        Complaint { start: self.bytes, ..Complaint::new(Format::Truecopy, error) };
                    Fault::from(complaint).at(place.filter(|_| !is_first))
                })?;
                self.bytes += u64::MAX - counted.limit();
                let is_alone = is_first && input.fill_buf()?.is_empty();
                let place = place.filter(|_| !is_alone);
                Ok(graph.map(|graph| Item { document: Document::plain(Format::Truecopy, graph), place }))
            }
            Source::Json(lines, ahead) => {
                let next = if ahead.is_some() || is_first { ahead.take() } else { lines.next()? };
                let item = match next {
                    Some(line) if is_first => Some(first_value(&mut self.parser, line, lines, ahead)?),
                    Some(line) => {
                        let place = Some(Place::Line(line.number));
                        let document =
                            self.parser.parse_line(&line).map_err(|flaw| Fault::from(flaw).at(place))?;
                        Some(Item { document, place })
                    }
                    None => None,
                };
                self.bytes = lines.offset;
                Ok(item)
            }
        }
    }

    fn blame(&mut self, mut fault: Fault) -> PayloadError {
        if let Fault::Refused(_, reason) = &mut fault
            && let Refusal::Unreadable { advice, .. } = &mut **reason
        {
            let mend = || {
                (advice == OTHER_FORMAT).then(|| "mend or remove it; what comes before is sound".to_owned())
            };
            if let Some(better) = if self.values == 0 { self.advice.take() } else { mend() } {
                *advice = better;
            }
        }
        self.source = Source::Whole(None);
        fault.in_file(&self.name)
    }
}

/// A first line that ends inside its value begins a document. Any other begins a journal, if more follow.
fn first_value(
    parser: &mut Parser<'_>,
    mut line: Line,
    lines: &mut Lines<Bytes<'_>>,
    ahead: &mut Option<Line>,
) -> Result<Item, Fault> {
    let mut parsed = parser.parse_line(&line);
    let is_unfinished =
        |flaw: &Complaint| *flaw.error.kind() == ErrorKind::Truncated && !flaw.error.in_payload();
    if parsed.as_ref().is_err_and(is_unfinished) && lines.extend_to_end(&mut line)? > 0 {
        parsed = parser.parse_line(&line);
    }
    *ahead = lines.next()?;
    let place = ahead.is_some().then_some(Place::Line(line.number));
    Ok(Item { document: parsed.map_err(|flaw| Fault::from(flaw).at(place))?, place })
}

impl Iterator for Reader<'_> {
    type Item = Result<Item>;

    fn next(&mut self) -> Option<Result<Item>> {
        let item = self.advance().map_err(|fault| self.blame(fault)).transpose();
        self.values += u64::from(item.is_some());
        (self.parser.watcher)(Progress::Read(self.bytes));
        item
    }
}

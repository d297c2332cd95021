//! From one format to another, exactly or not at all.
//!
//! Several values stay several in a format that has lines or records. Any other gets one list of them.

use std::collections::BTreeMap;
use std::io::{self, Write};

use ciborium_ll::{Decoder, Encoder, Header};
use serde::Serialize;
use truecopy::kryo::{self, Classes};
use truecopy::{Codec, Envelope, ErrorKind, Graph, LossKind, Losses, PayloadFormat, cbor, json, show};

use super::error::Fault;
use super::{Format, Item, PayloadError, Place, Progress, Reader, Refusal, Result, Watcher};

/// How many places are named for each kind of loss.
const PLACES: usize = 3;
const REPORT_EVERY_BYTES: u64 = 1 << 20;

/// An array of indefinite length, and what ends it.
const CBOR_OPEN: u8 = 0x9f;
const CBOR_CLOSE: u8 = 0xff;
const TAG_SHAREABLE: u64 = 28;
const TAG_REFERENCE: u64 = 29;

/// What to convert to.
#[derive(Debug, Clone, Copy)]
pub struct Convert {
    pub to: Format,
    /// For an envelope. Without one, a value that came out of an envelope keeps its payload format.
    pub payload: Option<PayloadFormat>,
    pub lossy: bool,
}

/// Every loss of one kind.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Lost {
    pub kind: &'static str,
    pub effect: String,
    pub count: u64,
    /// The first few, such as `line 3, $.memory[2]`.
    pub places: Vec<String>,
}

/// What a conversion did.
#[derive(Debug, Clone, Serialize)]
pub struct ConvertReport {
    pub from: Format,
    pub to: Format,
    /// False if it was refused for its losses. What was written until then must be thrown away.
    pub converted: bool,
    /// Lines or records, or 1.
    pub documents: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub losses: Vec<Lost>,
}

/// Counts what passes, and keeps the error that the codec would only describe.
struct Sink<'a> {
    out: &'a mut dyn Write,
    watcher: Watcher<'a>,
    bytes: u64,
    failure: Option<io::Error>,
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part = &bytes[..bytes.len().min(REPORT_EVERY_BYTES as usize)];
        self.out.write_all(part).map_err(|error| self.failure.insert(error).kind())?;
        let before = self.bytes / REPORT_EVERY_BYTES;
        self.bytes += part.len() as u64;
        if self.bytes / REPORT_EVERY_BYTES > before {
            (self.watcher)(Progress::Written(self.bytes));
        }
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().map_err(|error| self.failure.insert(error).kind().into())
    }
}

struct Job<'a> {
    settings: Convert,
    codec: Codec,
    classes: Classes,
    sink: Sink<'a>,
    losses: BTreeMap<LossKind, Lost>,
    /// How many shareable nodes the CBOR so far has marked.
    marked: u64,
}

impl Convert {
    /// `name` is what messages call `out`.
    pub fn run(self, mut reader: Reader<'_>, out: &mut dyn Write, name: &str) -> Result<ConvertReport> {
        let sink = Sink { out, watcher: reader.watcher(), bytes: 0, failure: None };
        let (codec, classes) = (reader.codec().duplicate(), reader.classes().clone());
        let mut job = Job { settings: self, codec, classes, sink, losses: BTreeMap::new(), marked: 0 };
        let mut first = reader.first()?;
        let (from, is_several) = (first.document.format, first.place.is_some());
        let is_array = is_several && self.to == Format::Cbor;
        if is_several && !is_array && !self.to.is_stream() {
            first = reader.gather(first)?;
        }
        let source = reader.name().to_owned();
        let failed = |job: &mut Job<'_>, place, error| match job.sink.failure.take() {
            Some(source) => PayloadError::Io { action: "write", name: name.to_owned(), source },
            None => {
                Fault::from(Refusal::Unwritable { format: self.to, source: error }).at(place).in_file(&source)
            }
        };
        let opening = if is_array { &[CBOR_OPEN][..] } else { &[] };
        job.sink.write_all(opening).map_err(|error| failed(&mut job, None, error.into()))?;
        for item in std::iter::once(Ok(first)).chain(&mut reader) {
            let item = item?;
            job.item(&item).map_err(|error| failed(&mut job, item.place, error))?;
        }
        let converted = job.is_writing();
        let closing = if is_array && converted { &[CBOR_CLOSE][..] } else { &[] };
        let closed = job.sink.write_all(closing).and_then(|()| job.sink.flush());
        closed.map_err(|error| failed(&mut job, None, error.into()))?;
        Ok(ConvertReport {
            from,
            to: self.to,
            converted,
            documents: reader.values(),
            bytes_read: reader.bytes(),
            bytes_written: job.sink.bytes,
            losses: job.losses.into_values().collect(),
        })
    }
}

impl Job<'_> {
    /// After a loss that was not allowed, the rest is only searched for more.
    fn is_writing(&self) -> bool {
        self.settings.lossy || self.losses.is_empty()
    }

    fn item(&mut self, item: &Item) -> truecopy::Result<()> {
        let (graph, to) = (&item.document.graph, self.settings.to);
        let kept = item.document.seal.and_then(|seal| seal.serde.parse().ok());
        let payload = self.settings.payload.or(kept).unwrap_or_default();
        let bytes = match (to, to.carrier()) {
            (Format::Json | Format::Cbor, _) => self.plain(graph, item.place).map(|()| Vec::new())?,
            (_, Some(carrier)) if payload != PayloadFormat::Kryo => {
                self.codec.seal(graph, payload, carrier)?
            }
            (_, Some(carrier)) => {
                let mut sealed = Vec::new();
                Envelope::new(payload, self.kryo(item)?).wrap(carrier, &mut sealed);
                sealed
            }
            (Format::Kryo, _) => self.kryo(item)?,
            _ => self.codec.encode(graph)?,
        };
        if self.is_writing() {
            self.sink.write_all(&bytes)?;
            self.sink.write_all(if to.is_text() { b"\n" } else { b"" })?;
        }
        Ok(())
    }

    fn kryo(&mut self, item: &Item) -> truecopy::Result<Vec<u8>> {
        let (graph, mut record) = (&item.document.graph, Vec::new());

        let losses = kryo::write_lossy(graph, &self.classes, self.codec.limits(), &mut record)?;
        self.record(&losses, item.place);
        Ok(record)
    }

    fn plain(&mut self, graph: &Graph, place: Option<Place>) -> truecopy::Result<()> {
        let (limits, is_json) = (self.codec.limits(), self.settings.to == Format::Json);
        let is_writing = self.is_writing();
        let shares = || show::repeated_nodes(graph.root(), usize::MAX).next().is_some();
        let mut held = (!is_json && place.is_some() && shares()).then(Vec::new);
        let out: &mut dyn Write = if let Some(held) = &mut held { held } else { &mut self.sink };
        let outcome = match (is_json, is_writing, self.settings.lossy) {
            (true, false, _) => json::losses(graph, limits),
            (false, false, _) => cbor::losses(graph, limits),
            (true, _, true) => json::write_lossy(graph, limits, out),
            (false, _, true) => cbor::write_lossy(graph, limits, out),
            (true, _, false) => json::write(graph, limits, out).map(|()| Losses::default()),
            (false, _, false) => cbor::write(graph, limits, out).map(|()| Losses::default()),
        };
        let losses = outcome.or_else(|error| match error.kind() {
            ErrorKind::WouldLose(losses) => Ok(losses.clone()),
            _ => Err(error),
        })?;
        self.record(&losses, place);
        Ok(held.map_or(Ok(()), |item| self.renumber(&item))?)
    }

    fn record(&mut self, losses: &Losses, place: Option<Place>) {
        for loss in losses.iter() {
            let kind = loss.kind();
            let new = || Lost { kind: kind.name(), effect: kind.to_string(), count: 0, places: Vec::new() };
            let lost = self.losses.entry(kind).or_insert_with(new);
            lost.count += loss.count();
            let paths = loss.paths().iter().take(PLACES - lost.places.len());
            lost.places.extend(paths.map(|path| Place::before(place, path)));
        }
    }

    /// CBOR numbers shared nodes through the whole file, so a later item's references must move up.
    fn renumber(&mut self, mut item: &[u8]) -> io::Result<()> {
        let (earlier, mut is_reference) = (self.marked, false);
        while !item.is_empty() {
            let mut decoder = Decoder::from(item);
            let header = decoder.pull().expect("the codec writes sound CBOR");
            let contents =
                if let Header::Bytes(Some(len)) | Header::Text(Some(len)) = header { len } else { 0 };
            let (whole, rest) = item.split_at(decoder.offset() + contents);
            match header {
                Header::Positive(number) if is_reference => {
                    Encoder::from(&mut self.sink).push(Header::Positive(earlier + number))?;
                }
                _ => self.sink.write_all(whole)?,
            }
            self.marked += u64::from(header == Header::Tag(TAG_SHAREABLE));
            (item, is_reference) = (rest, header == Header::Tag(TAG_REFERENCE));
        }
        Ok(())
    }
}

//! From one format to another, exactly or not at all.
//!
//! What holds the values counts as they do: see [`container`](super::container).

use std::io::{self, Write};

use ciborium_ll::{Decoder, Encoder, Header};
use serde::Serialize;
use truecopy::kryo::{self, Classes};
use truecopy::{Codec, Envelope, ErrorKind, Graph, Losses, PayloadFormat, cbor, json, show};

use super::container::Containers;
use super::error::Fault;
use super::limits::ListSize;
use super::losses::Tally;
use super::{
    Census, Damage, Entry, Format, Item, Lost, PayloadError, Place, Progress, Reader, Refusal, Result,
    Watcher,
};

const REPORT_EVERY_BYTES: u64 = 1 << 20;
/// Each open level in Kryo, and each value once some need stand-ins, takes the memory of this many plain values.
const KRYO_COST: usize = 4;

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
    /// Whether the damaged parts of a journal are left out, and not refused.
    pub skip_damaged: bool,
    /// Whether the output takes the place of the input.
    pub in_place: bool,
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
    /// What was asked for and is no loss, but is not as it was in the input.
    pub changes: Vec<Lost>,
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
    losses: Tally,
    containers: Containers,
    /// The CBOR list that is being written, and how many shareable nodes it has marked.
    array: Option<ListSize>,
    marked: u64,
}

impl Convert {
    /// An exact conversion to another file.
    pub fn to(format: Format) -> Self {
        Self { to: format, payload: None, lossy: false, skip_damaged: false, in_place: false }
    }

    /// `name` is what messages call `out`.
    pub fn run(self, mut reader: Reader<'_>, out: &mut dyn Write, name: &str) -> Result<ConvertReport> {
        let sink = Sink { out, watcher: reader.watcher(), bytes: 0, failure: None };
        let (codec, classes) = (reader.codec().duplicate(), reader.classes().clone());
        let (layout, source) = (reader.layout(), reader.name().to_owned());
        let most_bytes = codec.limits().max_bytes() as u64;
        let is_list = layout.is_journal && self.to.lists(layout.format);
        let array = (is_list && self.to == Format::Cbor).then(ListSize::default);
        let (containers, is_array) = (Containers::new(self, layout), array.is_some());
        let mut job = Job {
            settings: self,
            codec,
            classes,
            sink,
            losses: Tally::default(),
            containers,
            array,
            marked: 0,
        };
        let failed = |job: &mut Job<'_>, place, error| match job.sink.failure.take() {
            Some(source) => PayloadError::Io { action: "write", name: name.to_owned(), source },
            None => {
                Fault::from(Refusal::Unwritable { format: self.to, source: error }).at(place).in_file(&source)
            }
        };
        let write = |job: &mut Job<'_>, item: &Item| {
            job.admit(item).map_err(|refusal| Fault::from(refusal).at(item.place).in_file(&source))?;
            job.item(item).map_err(|error| failed(job, item.place, error))
        };
        let mut skipped = Lost::new("damage", "a damaged part is left out");
        let mut skip = |damage: Damage| {
            if damage.may_be_sound() {
                return Err(damage.refusal(&source, "it may be sound, so it is never left out"));
            } else if !self.skip_damaged {
                return Err(damage.refusal(&source, "mend it, or leave it out with --skip-damaged"));
            }
            skipped.add(|| damage.place.to_string());
            Ok(())
        };
        if is_list && !is_array {
            let document = reader.whole(&mut |item| job.containers.meet(item), &mut skip)?;
            write(&mut job, &Item { document, place: None, offset: 0 })?;
        }
        let opening = if is_array && !reader.is_blank() { &[CBOR_OPEN][..] } else { &[] };
        job.sink.write_all(opening).map_err(|error| failed(&mut job, None, error.into()))?;
        for entry in &mut reader {
            match entry? {
                Entry::Value(item) => {
                    job.containers.meet(&item);
                    write(&mut job, &item)?;
                }
                Entry::Damaged(damage) => skip(damage)?,
            }
            if is_array && job.sink.bytes >= most_bytes {
                return Err(Fault::from(Refusal::TooLongForAList { limit: most_bytes, unit: "bytes" })
                    .in_file(&source));
            }
        }
        let converted = job.is_writing();
        let closing = if is_array && converted { &[CBOR_CLOSE][..] } else { &[] };
        let closed = job.sink.write_all(closing).and_then(|()| job.sink.flush());
        closed.map_err(|error| failed(&mut job, None, error.into()))?;
        let ((mut losses, mut changes), (lost, changed)) = (job.containers.finish(), job.losses.finish());
        losses.extend(lost.into_iter().chain(Some(skipped).filter(|skipped| skipped.count > 0)));
        changes.extend(changed);
        Ok(ConvertReport {
            from: layout.format,
            to: self.to,
            converted,
            documents: reader.values(),
            bytes_read: reader.bytes(),
            bytes_written: job.sink.bytes,
            losses,
            changes,
        })
    }
}

impl Job<'_> {
    /// After a loss that was not allowed, the rest is only searched for more.
    fn is_writing(&self) -> bool {
        self.settings.lossy || self.losses.is_exact() && !self.containers.are_lost()
    }

    fn payload(&self, item: &Item) -> PayloadFormat {
        let kept = item.document.seal.and_then(|seal| seal.serde.parse().ok());
        self.settings.payload.or(kept).unwrap_or_default()
    }

    /// Refuses a value that would make the output too large to read, or the writer too large to run.
    fn admit(&mut self, item: &Item) -> Result<(), Refusal> {
        let (graph, to, limits) = (&item.document.graph, self.settings.to, self.codec.limits());
        self.array.as_mut().map_or(Ok(()), |size| size.add(graph, limits))?;
        let is_kryo =
            to == Format::Kryo || to.carrier().is_some() && self.payload(item) == PayloadFormat::Kryo;
        let limit = limits.max_values() / KRYO_COST;
        if !is_kryo || show::stored(graph).0 <= limit {
            return Ok(());
        }
        let mut census = Census::default();
        census.add(graph.root());
        let is_unfit = |error: truecopy::Error| matches!(error.kind(), ErrorKind::Unrepresentable { .. });
        if census.depth > limit || self.codec.encode_as(graph, PayloadFormat::Kryo).is_err_and(is_unfit) {
            return Err(Refusal::TooLargeForKryo(limit));
        }
        Ok(())
    }

    fn item(&mut self, item: &Item) -> truecopy::Result<()> {
        let (graph, to, payload) = (&item.document.graph, self.settings.to, self.payload(item));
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
            _ => item.document.snapshot.clone().map_or_else(|| self.codec.encode(graph), Ok)?,
        };
        if self.is_writing() {
            self.sink.write_all(&bytes)?;
            self.sink.write_all(if to.is_text() { b"\n" } else { b"" })?;
        }
        Ok(())
    }

    fn kryo(&mut self, item: &Item) -> truecopy::Result<Vec<u8>> {
        let (graph, mut classes, mut record) = (&item.document.graph, self.classes.clone(), Vec::new());
        // A record that goes into another envelope, or out of one, keeps its bytes.
        if let Some(flink) = item.document.flink {
            classes.set_flink_version(flink.version());
        }
        let losses = kryo::write_lossy(graph, &classes, self.codec.limits(), &mut record)?;
        self.record(&losses, item.place);
        Ok(record)
    }

    fn plain(&mut self, graph: &Graph, place: Option<Place>) -> truecopy::Result<()> {
        let (limits, is_json) = (self.codec.limits(), self.settings.to == Format::Json);
        let is_writing = self.is_writing();
        let shares = || show::repeated_nodes(graph.root(), usize::MAX).next().is_some();
        let mut held = (self.array.is_some() && shares()).then(Vec::new);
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
        self.losses.add(losses, |path| Place::before(place, path));
    }

    /// CBOR numbers shared nodes through the whole list, so a later item's references must move up.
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

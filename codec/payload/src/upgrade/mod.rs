//! From Flink 1.x's Kryo records to those of Flink 2.x, with every other byte of the file left alone.

mod spans;

use std::io::Write;
use std::ops::Range;

use serde::Serialize;
use truecopy::kryo::{self, Classes, FlinkVersion};
use truecopy::{Carrier, Codec, Envelope, Graph, PayloadFormat, View};

use super::envelopes::{is_envelope, unwrap};
use super::error::Fault;
use super::losses::Tally;
use super::walk::{Meeting, Walk};
use super::{
    Entry, Envelopes, Format, Input, Item, Lost, Opening, PayloadError, Place, Reader, Refusal, Result,
    Watcher,
};
use spans::Spans;

/// What to upgrade.
pub struct Upgrade<'a> {
    pub input: Input<'a>,
    pub from: Option<Format>,
    pub classes: Classes,
    pub lossy: bool,
    pub watcher: Watcher<'a>,
}

/// What an upgrade did.
#[derive(Debug, Serialize)]
pub struct UpgradeReport {
    /// False if it was refused for its losses. What was written until then must be thrown away.
    pub upgraded: bool,
    /// The Kryo records in the file, and those among them whose bytes differ in 2.x.
    pub records: u64,
    pub rewritten: u64,
    /// The parts of a journal that hold no value. They are copied as they are.
    pub damaged: u64,
    pub losses: Vec<Lost>,
    pub changes: Vec<Lost>,
}

struct Job<'a> {
    reader: Reader<'a>,
    /// For Flink 2.x.
    classes: Classes,
    tally: Tally,
    records: u64,
    rewritten: u64,
}

/// New bytes for a part of a value's own.
type Patch = (Range<usize>, Vec<u8>);

impl Upgrade<'_> {
    /// `name` is what messages call `out`.
    pub fn run(self, out: &mut dyn Write, name: &str) -> Result<UpgradeReport> {
        let Self { input, from, mut classes, lossy, watcher } = self;
        classes.set_flink_version(FlinkVersion::V1);
        let reader = Reader::verbatim(input, from, &classes, watcher)?;
        classes.set_flink_version(FlinkVersion::V2);
        let mut job = Job { reader, classes, tally: Tally::default(), records: 0, rewritten: 0 };
        let cannot_write = |source| PayloadError::Io { action: "write", name: name.to_owned(), source };
        let (mut damaged, mut offset) = (0, 0);
        loop {
            let entry = job.reader.next().transpose()?;
            // The first value is read early, with any damage before it.
            let end = match &entry {
                Some(Entry::Damaged(damage)) => damage.offset + damage.bytes,
                _ => job.reader.bytes(),
            };
            let bytes = job.reader.take_passed((end - offset) as usize);
            let mut rest = &bytes[..];
            let mut pieces = Vec::new();
            match &entry {
                Some(Entry::Value(item)) => {
                    let gap = (item.offset - offset) as usize;
                    let patches = job.patches(item, &bytes[gap..]);
                    pieces = patches
                        .map_err(|refusal| Fault::from(refusal).at(item.place).in_file(job.reader.name()))?;
                    pieces.iter_mut().for_each(|(span, _)| *span = gap + span.start..gap + span.end);
                }
                Some(Entry::Damaged(_)) => damaged += 1,
                None => {}
            }
            if lossy || job.tally.is_exact() {
                for (span, new) in pieces {
                    let kept = &rest[..span.start - (bytes.len() - rest.len())];
                    out.write_all(kept).and_then(|()| out.write_all(&new)).map_err(cannot_write)?;
                    rest = &bytes[span.end..];
                }
                out.write_all(rest).map_err(cannot_write)?;
            }
            offset = end;
            if entry.is_none() {
                break;
            }
        }
        if job.records == 0 {
            return Err(Fault::from(Refusal::NoKryo).in_file(job.reader.name()));
        }
        out.flush().map_err(cannot_write)?;
        let Job { tally, records, rewritten, .. } = job;
        let (upgraded, (losses, changes)) = (lossy || tally.is_exact(), tally.finish());
        Ok(UpgradeReport { upgraded, records, rewritten, damaged, losses, changes })
    }
}

fn refusal(path: &str, reason: impl ToString) -> Refusal {
    Refusal::NotUpgraded { path: path.to_owned(), reason: reason.to_string() }
}

impl Job<'_> {
    /// In order. `bytes` begin with those of `item`.
    fn patches(&mut self, item: &Item, bytes: &[u8]) -> Result<Vec<Patch>, Refusal> {
        let whole = |new: Option<Vec<u8>>| Vec::from_iter(new.map(|new| (0..bytes.len(), new)));
        match item.document.format {
            Format::Kryo => self.record(bytes, item.place, "$").map(whole),
            Format::EnvelopeBincode => {
                let envelope =
                    Envelope::unwrap(Carrier::Bincode, bytes).map_err(|error| refusal("$", error))?;
                let wrap = |record| {
                    let mut wrapped = Vec::new();
                    Envelope::new(PayloadFormat::Kryo, record).wrap(Carrier::Bincode, &mut wrapped);
                    wrapped
                };
                Ok(whole(self.payload(&envelope, item.place, "$")?.map(wrap)))
            }
            Format::Truecopy => {
                Err(refusal("$", "a native record cannot be changed in part; convert it to cbor first"))
            }
            _ => self.inside(item, Spans::new(self.reader.encoding(), bytes)),
        }
    }

    fn inside(&mut self, item: &Item, mut spans: Spans<'_>) -> Result<Vec<Patch>, Refusal> {
        let (mut walk, mut patches) = (Walk::new(item.document.graph.root()), Vec::new());
        let mut pending = None;
        while let Some((view, meeting)) = walk.next() {
            if !matches!(meeting, Meeting::Only | Meeting::First(_)) {
                continue;
            }
            if is_envelope(view) {
                let path = walk.path();
                let new = self.envelope(view, item.place, &path)?;
                if let Some((path, ..)) = std::mem::replace(&mut pending, new.map(|new| (path, view, new))) {
                    return Err(refusal(&path, spans::SHARED));
                }
            }
            if view.as_str() == Some(spans::KEY) {
                let span = spans.after_next_key();
                let is_key =
                    walk.holder().is_some_and(|(holder, offset)| offset % 2 == 0 && is_envelope(holder));
                if let Some((path, envelope, record)) = pending.take_if(|_| is_key) {
                    let old = envelope.field(spans::KEY).expect("an envelope has one");
                    patches
                        .push(spans.patch(span, old, &record).ok_or_else(|| refusal(&path, spans::SHARED))?);
                }
            }
            walk.enter(view);
        }
        pending.map_or(Ok(patches), |(path, ..)| Err(refusal(&path, spans::SHARED)))
    }

    /// The new payload, unless the old one is to stay.
    fn envelope(
        &mut self,
        view: View<'_>,
        place: Option<Place>,
        path: &str,
    ) -> Result<Option<Vec<u8>>, Refusal> {
        let mut wrapped = Vec::new();
        match unwrap(view, self.reader.codec(), &mut wrapped) {
            Ok(envelope) => self.payload(&envelope, place, path),
            Err(error) if view.field("serde").and_then(View::as_str) == Some(PayloadFormat::Kryo.name()) => {
                Err(refusal(path, error.kind()))
            }
            Err(_) => Ok(None),
        }
    }

    fn payload(
        &mut self,
        envelope: &Envelope<'_>,
        place: Option<Place>,
        path: &str,
    ) -> Result<Option<Vec<u8>>, Refusal> {
        if envelope.format() == PayloadFormat::Kryo {
            return self.record(envelope.payload(), place, path);
        }
        let value = self.reader.codec().decode_payload(envelope);
        value.map_or(Ok(()), |value| self.check_holds_no_kryo(value, path)).map(|()| None)
    }

    fn record(&mut self, old: &[u8], place: Option<Place>, path: &str) -> Result<Option<Vec<u8>>, Refusal> {
        let limits = self.reader.codec().limits();
        let value = self.reader.codec().decode_as(old, PayloadFormat::Kryo).map_err(|error| {
            let mut later = Codec::with_limits(limits);
            later.set_classes(self.classes.clone());
            match later.decode_as(old, PayloadFormat::Kryo) {
                Ok(_) => refusal(path, "it is a record of Flink 2.x already"),
                Err(_) => refusal(path, error),
            }
        })?;
        let mut new = Vec::new();
        let losses = kryo::write_lossy(&value, &self.classes, limits, &mut new)
            .map_err(|error| refusal(path, error))?;
        self.tally.add(&losses, |inner| Place::before(place, &format!("{path}{}", &inner[1..])));
        self.check_holds_no_kryo(value, path)?;
        (self.records, self.rewritten) = (self.records + 1, self.rewritten + u64::from(new != old));
        Ok((new != old).then_some(new))
    }

    fn check_holds_no_kryo(&mut self, mut value: Graph, path: &str) -> Result<(), Refusal> {
        let mut inner = Envelopes::default();
        inner.open(&mut value, &mut self.reader);
        let may_be_kryo =
            |outcome: &Opening| !matches!(outcome, Opening::Opened(seal) if seal.flink_version.is_none());
        match inner.found.iter().find(|found| may_be_kryo(&found.outcome)) {
            Some(found) => {
                Err(refusal(path, format!("it holds another envelope, at {}, that may be Kryo", found.path)))
            }
            None => Ok(()),
        }
    }
}

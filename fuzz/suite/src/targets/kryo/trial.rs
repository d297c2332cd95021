//! What the Kryo format owes a sound value, any value, and any bytes.

use truecopy::kryo::{self, Classes, FlinkVersion, MAX_IMPLIED_NULLS};
use truecopy::{Codec, Error, ErrorKind, Graph, Limits, PayloadFormat, SharedCodec, Value, View, compare};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Oracle, Outcome, checks};

use crate::java::catalogue;
use crate::oracle::refusal::refusal;
use crate::oracle::{Checked, finding, hostile};
use crate::parts::kryo::KryoFormat;

/// Keeps a list of implied nulls small, so that other excess memory shows.
pub(super) const HOSTILE_VALUES: usize = 2048;

/// For those nulls, and for the codec's own copy of its classes once it meets a new array class.
const ALLOWANCE_BYTES: u64 = 256 << 10;

/// One codec for a whole case, so that whatever a call leaves behind reaches the next.
pub(super) struct Trial {
    format: KryoFormat,
    classes: Classes,
    codec: Codec,
}

pub(super) fn is(outcome: Outcome<impl Sized>, is_due: impl Fn(&ErrorKind) -> bool) -> bool {
    outcome.is_err_and(|failure| failure.downcast_ref().map(Error::kind).is_some_and(is_due))
}

impl Trial {
    pub fn new(format: KryoFormat, classes: Classes, limits: Limits) -> Self {
        // The longest way that classes can take to a codec.
        let shared = SharedCodec::new(Codec::with_limits(limits));
        shared.set_classes(classes.clone());
        Self { format, classes, codec: shared.duplicate() }
    }

    pub fn in_version(&self, version: FlinkVersion) -> Self {
        let mut classes = self.classes.clone();
        classes.set_flink_version(version);
        Self::new(self.format, classes, self.codec.limits())
    }

    pub fn within(&self, limits: Limits) -> Self {
        Self::new(self.format, self.classes.clone(), limits)
    }

    pub fn encode(&mut self, value: View<'_>) -> Outcome<Vec<u8>> {
        Ok((self.format.encode)(&mut self.codec, value)?)
    }

    pub fn decode(&mut self, record: &[u8]) -> Outcome<Graph> {
        Ok((self.format.decode)(&mut self.codec, record)?)
    }

    fn reads_as(&mut self, record: &[u8], value: View<'_>) -> Checked<Graph> {
        let back = checks::succeeds(Oracle::RoundTrip, "decoding", self.decode(record))
            .map_err(|it| it.with_value(value))?;
        checks::same(Oracle::RoundTrip, value, back.root()).map(|()| back)
    }

    pub fn writes_as(&mut self, oracle: Oracle, how: &str, value: View<'_>, record: &[u8]) -> Checked {
        let written =
            checks::succeeds(oracle, "encoding", self.encode(value)).map_err(|it| it.with_value(value))?;
        checks::same_bytes(oracle, how, value, record, &written)
    }

    /// `value` and `record` stand for each other, and need exactly their bytes and that many `values`.
    pub fn specified(&mut self, value: View<'_>, record: &[u8], values: usize) -> Checked {
        self.writes_as(Oracle::Specified, "by the codec", value, record)?;
        let mut buffer = vec![0];
        let appended = self.codec.encode_as_into(value, PayloadFormat::Kryo, &mut buffer);
        checks::succeeds(Oracle::Canonical, "appending", appended)?;
        checks::same_bytes(
            Oracle::Canonical,
            "after another record",
            value,
            &[&[0], record].concat(),
            &buffer,
        )?;
        let cut = record.len() * 2 / 3;
        refusal!(Truncated, cut).check(Oracle::Specified, self.decode(&record[..cut]))?;
        refusal!(TrailingBytes, record.len())
            .check(Oracle::Specified, self.decode(&[record, &[0]].concat()))?;
        let back = self.reads_as(record, value)?;
        self.writes_as(Oracle::Canonical, "again after being read", back.root(), record)?;
        let native = self.codec.encode(&back).and_then(|native| self.codec.decode(&native));
        let native = checks::succeeds(Oracle::RoundTrip, "a detour through the native format", native)?;
        self.writes_as(Oracle::Canonical, "after a detour through the native format", native.root(), record)?;

        let enough = Limits::default().with_max_bytes(record.len()).with_max_values(values);
        self.within(enough).writes_as(Oracle::Bounded, "at the limits", value, record)?;
        self.within(enough).reads_as(record, value)?;
        for limits in [enough.with_max_bytes(record.len() - 1), enough.with_max_values(values - 1)] {
            let is_limit = |kind: &ErrorKind| {
                matches!(kind, ErrorKind::TooManyBytes { .. } | ErrorKind::TooManyValues { .. })
            };
            let mut tight = self.within(limits);
            if !(is(tight.encode(value), is_limit) && is(tight.decode(record), is_limit)) {
                let message = format!("{limits:?} did not stop {values} values in {} bytes", record.len());
                return Err(finding!(Bounded, Accepted, "{message}").with_value(value));
            }
        }
        Ok(())
    }

    /// Memory stays within budget, a refusal has a place, and what is accepted is written back as it was.
    pub fn hostile(&self, record: &[u8]) -> Checked {
        let mut trial = self.within(Limits::default().with_max_values(HOSTILE_VALUES));
        match hostile::within_budget(record.len(), ALLOWANCE_BYTES, || trial.decode(record))? {
            Ok(accepted) => {
                trial.writes_as(Oracle::Canonical, "again after being accepted", accepted.root(), record)
            }
            Err(failure) => match failure.downcast_ref().and_then(Error::offset) {
                Some(offset) if offset <= record.len() && !failure.to_string().contains(char::is_control) => {
                    Ok(())
                }
                _ => Err(finding!(
                    Specified,
                    Misreported,
                    "\"{failure}\" is not one line with a place in the record"
                )),
            },
        }
    }

    /// The value comes back alike; or else it is refused, and the path is given.
    pub fn exact_or_refused(&mut self, value: View<'_>) -> Checked<Option<String>> {
        let failure = match self.encode(value) {
            Ok(record) => return self.reads_as(&record, value).map(|_| None),
            Err(failure) => failure,
        };
        let Some(ErrorKind::Unrepresentable { path, .. }) = failure.downcast_ref().map(Error::kind) else {
            return Err(finding!(Specified, Misreported, "\"{failure}\" gives no path").with_value(value));
        };
        match self.lossy(value)? {
            Ok((_, losses)) if losses.is_empty() => {
                Err(finding!(Specified, Misreported, "\"{failure}\", but no loss is listed")
                    .with_value(value))
            }
            // Only a declared type can be beyond a stand-in, and the JDK's collections declare none.
            Err(error) if !declares_types(value) => {
                Err(finding!(RoundTrip, Refused, "lossy writing failed: {error}").with_value(value))
            }
            _ => Ok(Some(path.clone())),
        }
    }

    /// The bytes of a lossy write.
    pub fn with_stand_ins(&self, value: View<'_>) -> Checked<Vec<u8>> {
        let mut record = Vec::new();
        let written = kryo::write_lossy(value, &self.classes, Limits::default(), &mut record);
        checks::succeeds(Oracle::RoundTrip, "lossy writing", written).map(|_| record)
    }

    /// What a lossy write reads back as, and its losses.
    pub fn lossy(&mut self, value: View<'_>) -> Checked<truecopy::Result<(Graph, String)>> {
        let mut record = Vec::new();
        let losses = kryo::write_lossy(value, &self.classes, Limits::default(), &mut record);
        if losses.as_ref().ok() != kryo::losses(value, &self.classes, Limits::default()).as_ref().ok() {
            return Err(finding!(Specified, Misreported, "the losses listed are not those of writing")
                .with_value(value));
        }
        let losses = match losses {
            Ok(losses) => Vec::from_iter(
                losses.iter().map(|loss| format!("{} {}", loss.kind().name(), loss.paths().join(" "))),
            ),
            Err(error) => return Ok(Err(error)),
        };
        let back = checks::succeeds(Oracle::RoundTrip, "decoding a lossy record", self.decode(&record))?;
        Ok(Ok((back, losses.join("; "))))
    }

    pub fn most_nulls(&mut self) -> Checked {
        // An `Arrays.asList` whose length, plus one, is 2^20 + 1.
        let mut record = *b"\x4b\x01\xc1\x80\x80\x01\x00";
        let mut graph = checks::succeeds(Oracle::Bounded, "decoding", self.decode(&record))?;
        self.writes_as(Oracle::Bounded, "at the limit", graph.root(), &record)?;
        record[2] += 1;
        refusal!(TooManyValues { limit: MAX_IMPLIED_NULLS, .. }, 2)
            .check(Oracle::Bounded, self.decode(&record))?;
        graph.push(graph.root().value(), Value::Null).expect("the root is a list");
        if is(self.encode(graph.root()), |kind| matches!(kind, ErrorKind::TooManyValues { .. })) {
            return Ok(());
        }
        Err(finding!(Bounded, Accepted, "a null too many was written"))
    }
}

fn declares_types(value: View<'_>) -> bool {
    let mut declares = false;
    Plan::capture(value).for_each(&mut |part| {
        let name = catalogue::class_of(part).unwrap_or_default();
        declares |= ["demo.", "p.", "[L", "[[", "java.util.Tree"].iter().any(|start| name.starts_with(start));
    });
    declares
}

/// A value with one unsigned number is refused at that number, or at the JDK value that it is a part of.
pub(super) fn names_the_change(refused_at: Option<String>, sound: &Graph, changed: &Graph) -> Checked {
    let Some(difference) = compare(sound, changed) else { return Ok(()) };
    let is_due = |path: &str| {
        // The first is empty, for the number itself.
        let parts = " .millis .seconds .nanos .year .month .day .unscaled .scale .items .entries";
        parts.split(' ').any(|part| difference.path() == format!("{path}{part}"))
    };
    match refused_at {
        Some(path) if is_due(&path) => Ok(()),
        path => Err(finding!(Specified, Misreported, "{difference}, and the refusal names {path:?}")
            .with_value(changed.root())),
    }
}

//! The records that Flink writes with Kryo: [`PayloadFormat::Kryo`](crate::PayloadFormat::Kryo).
//!
//! ```
//! use truecopy::{Carrier, Codec, PayloadFormat, Value};
//!
//! let sealed = br#"{"serde":"kryo","version":1,"payload":"CVQ="}"#;
//! let mut codec = Codec::new();
//! let graph = codec.open(sealed, Carrier::Json)?;
//! assert_eq!(graph.root().value(), Value::I64(42));
//! assert_eq!(codec.seal(&graph, PayloadFormat::Kryo, Carrier::Json)?, sealed);
//! # Ok::<(), truecopy::Error>(())
//! ```
//!
//! Reading and writing are exact inverses: a record that is accepted is written back byte for byte, and
//! a value that is accepted is read back alike. A job's own classes need a descriptor: see [`Classes`].
//! `docs/kryo.md` lists what each Java class is as a value.
//!
//! Flink 1.x and 2.x write different formats, and a record does not say which it has. Until
//! [the version is stated](crate::Codec::set_flink_version), nothing is guessed:
//!
//! ```
//! use truecopy::kryo::FlinkVersion;
//! use truecopy::{Codec, ErrorKind, PayloadFormat, Value};
//!
//! let (mut codec, record) = (Codec::new(), [8, 0, 1]);
//! let refusal = codec.decode_as(&record, PayloadFormat::Kryo).unwrap_err();
//! assert!(matches!(refusal.kind(), ErrorKind::FlinkVersionNeeded { .. }), "it is 1 in 1.x, and 256 in 2.x");
//!
//! codec.set_flink_version(FlinkVersion::V1);
//! assert_eq!(codec.decode_as(&record, PayloadFormat::Kryo)?.root().value(), Value::I16(1));
//! # Ok::<(), truecopy::Error>(())
//! ```

mod class;
mod descriptor;
mod generics;
mod jdk;
mod keys;
mod lossy;
mod numbering;
mod numbers;
mod read;
mod serialized;
mod unstated;
mod version;
mod write;

use std::io;
use std::sync::Arc;

pub use descriptor::Classes;
pub use version::FlinkVersion;

use crate::{ErrorKind, Graph, Limits, Losses, Result, View};
use class::Table;
use read::Strictness;
use version::respell::respell;
use version::{One, Two, Version};

/// A collection of nothing but nulls is written as its length alone, so a few bytes could claim any
/// amount of memory. One record may hold this many such nulls.
pub const MAX_IMPLIED_NULLS: usize = 1 << 20;

/// Writes a record with a stand-in for whatever Java cannot hold, and returns what was lost.
///
/// What no stand-in mends, such as text in the `int` field of a described class, is still refused, and
/// then nothing is written. To refuse every loss, use [`Codec::encode_as`](crate::Codec::encode_as).
///
/// A value that was read from the other version of Flink takes this one's layout, which is listed as
/// [`LossKind::JavaLayout`](crate::LossKind::JavaLayout).
///
/// ```
/// use truecopy::kryo::{Classes, FlinkVersion};
///
/// let (mut graph, mut classes) = (truecopy::Graph::new(), Classes::default());
/// graph.set_root(200_u8)?;
/// classes.set_flink_version(FlinkVersion::V2);
///
/// let mut record = Vec::new();
/// let losses = truecopy::kryo::write_lossy(&graph, &classes, Default::default(), &mut record)?;
/// assert_eq!(record, [8, 200, 0], "a Short");
/// assert_eq!(losses.to_string(), "a number comes back as another type: 1 at $");
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn write_lossy<'g>(
    value: impl Into<View<'g>>,
    classes: &Classes,
    limits: Limits,
    mut out: impl io::Write,
) -> Result<Losses> {
    let (record, losses) =
        Kryo::new(classes.clone(), None).encode_lossy(value.into(), within_java(limits))?;
    out.write_all(&record)?;
    Ok(losses)
}

/// What [`write_lossy`] would return.
pub fn losses<'g>(value: impl Into<View<'g>>, classes: &Classes, limits: Limits) -> Result<Losses> {
    write_lossy(value, classes, limits, io::sink())
}

/// A codec's classes and working memory. As elsewhere, the memory is emptied before use.
pub(crate) struct Kryo {
    pub classes: Classes,
    /// The version that the codec was given, which goes before that of its classes.
    pub given: Option<FlinkVersion>,
    version: Option<FlinkVersion>,
    /// Each is shared with `classes` until this codec meets a class that it does not have yet.
    tables: [Arc<Table>; 2],
    reading: read::Reading,
    writing: write::Writing,
}

impl Kryo {
    pub fn new(classes: Classes, given: Option<FlinkVersion>) -> Box<Self> {
        let (version, tables) = (given.or(classes.flink_version()), classes.tables.clone());
        Box::new(Self {
            classes,
            given,
            version,
            tables,
            reading: Default::default(),
            writing: Default::default(),
        })
    }

    #[inline]
    pub fn decode(&mut self, record: &[u8], limits: Limits) -> Result<Graph> {
        match self.version {
            Some(FlinkVersion::V2) => self.decode_in::<Two>(record, within_java(limits), Strictness::Exact),
            _ => self.decode_with_version(record, limits).map(|(graph, _)| graph),
        }
    }

    #[inline(never)]
    pub fn decode_with_version(
        &mut self,
        record: &[u8],
        limits: Limits,
    ) -> Result<(Graph, Option<FlinkVersion>)> {
        let graph = match self.version {
            Some(FlinkVersion::V1) => self.decode_in::<One>(record, within_java(limits), Strictness::Exact),
            Some(FlinkVersion::V2) => self.decode_in::<Two>(record, within_java(limits), Strictness::Exact),
            None => return self.decode_either(record, within_java(limits)),
        };
        Ok((graph?, self.version))
    }

    #[inline(always)]
    fn decode_in<V: Version>(
        &mut self,
        record: &[u8],
        limits: Limits,
        strictness: Strictness,
    ) -> Result<Graph> {
        self.reading.decode::<V>(record, &mut self.tables[V::RULES.version as usize], limits, strictness)
    }

    /// Appends to `out`, which is left as it was on an error.
    #[inline]
    pub fn encode_into(&mut self, value: View<'_>, limits: Limits, out: &mut Vec<u8>) -> Result<()> {
        match self.version {
            Some(FlinkVersion::V2) => self.encode_in::<Two>(value, within_java(limits), out),
            _ => self.encode_otherwise(value, within_java(limits), out),
        }
    }

    #[inline(never)]
    fn encode_otherwise(&mut self, value: View<'_>, limits: Limits, out: &mut Vec<u8>) -> Result<()> {
        if self.version == Some(FlinkVersion::V1) {
            return self.encode_in::<One>(value, limits, out);
        }
        let start = out.len();
        self.encode_in::<Two>(value, limits, out)?;
        self.check_unmistakable(value, &out[start..], limits).inspect_err(|_| out.truncate(start))
    }

    #[inline(always)]
    fn encode_in<V: Version>(&mut self, value: View<'_>, limits: Limits, out: &mut Vec<u8>) -> Result<()> {
        self.writing.encode::<V>(value, &mut self.tables[V::RULES.version as usize], limits, out)
    }

    fn encode(&mut self, version: FlinkVersion, value: View<'_>, limits: Limits) -> Result<Vec<u8>> {
        let mut record = Vec::new();
        match version {
            FlinkVersion::V1 => self.encode_in::<One>(value, limits, &mut record),
            FlinkVersion::V2 => self.encode_in::<Two>(value, limits, &mut record),
        }
        .map(|()| record)
    }

    /// Each step is taken only if the value is still refused: as it is, in this version's layouts, with stand-ins.
    fn encode_lossy(&mut self, value: View<'_>, limits: Limits) -> Result<(Vec<u8>, Losses)> {
        let version = self.version.unwrap_or(FlinkVersion::V2);
        let attempt = |kryo: &mut Self, value: View<'_>| {
            let mut record = Vec::new();
            kryo.encode_into(value, limits, &mut record).map(|()| record)
        };
        let is_unfit = |outcome: &Result<_>| {
            outcome.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::Unrepresentable { .. }))
        };
        let exact = attempt(self, value);
        if !is_unfit(&exact) {
            return Ok((exact?, Losses::default()));
        }
        let (respelled, losses) = respell(value, &self.tables[version as usize])?;
        let value = respelled.as_ref().map_or(value, Graph::root);
        let laid_out = if respelled.is_some() { attempt(self, value) } else { exact };
        if !is_unfit(&laid_out) {
            return Ok((laid_out?, losses));
        }
        let (fitted, losses) = lossy::fit(self, version, value, losses)?;
        Ok((attempt(self, fitted.root())?, losses))
    }
}

/// Java's lengths are signed.
#[inline]
fn within_java(limits: Limits) -> Limits {
    let most = i32::MAX as usize - 1;
    limits.with_max_bytes(limits.max_bytes().min(most)).with_max_values(limits.max_values().min(most))
}

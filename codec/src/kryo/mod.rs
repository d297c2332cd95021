//! The records that Flink 2.x writes with Kryo 5: [`PayloadFormat::Kryo`](crate::PayloadFormat::Kryo).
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
//! **Flink 1.x wrote a different format**, with nothing to tell the two apart. Its records may be read
//! without an error, as other values.

mod class;
mod descriptor;
mod generics;
mod jdk;
mod keys;
mod lossy;
mod moment;
mod numbering;
mod numbers;
mod read;
mod write;

use std::io;
use std::sync::Arc;

pub use descriptor::Classes;

use crate::{ErrorKind, Graph, Limits, Losses, Result, View};
use class::Table;

/// A collection of nothing but nulls is written as its length alone, so a few bytes could claim any
/// amount of memory. One record may hold this many such nulls.
pub const MAX_IMPLIED_NULLS: usize = 1 << 20;

/// Writes a record with a stand-in for whatever Java cannot hold, and returns what was lost.
///
/// What no stand-in mends, such as text in the `int` field of a described class, is still refused, and
/// then nothing is written. To refuse every loss, use [`Codec::encode_as`](crate::Codec::encode_as).
///
/// ```
/// let mut graph = truecopy::Graph::new();
/// graph.set_root(200_u8)?;
///
/// let mut record = Vec::new();
/// let losses = truecopy::kryo::write_lossy(&graph, &Default::default(), Default::default(), &mut record)?;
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
    let (value, mut kryo) = (value.into(), Kryo::new(classes.clone()));
    let (record, losses) = match kryo.encode(value, limits) {
        Err(error) if matches!(error.kind(), ErrorKind::Unrepresentable { .. }) => {
            let (fitted, losses) = lossy::fit(&mut kryo, value)?;
            (kryo.encode(fitted.root(), limits)?, losses)
        }
        exact => (exact?, Losses::default()),
    };
    out.write_all(&record)?;
    Ok(losses)
}

/// What [`write_lossy`] would return.
pub fn losses<'g>(value: impl Into<View<'g>>, classes: &Classes, limits: Limits) -> Result<Losses> {
    write_lossy(value, classes, limits, io::sink())
}

/// A codec's classes and working memory. As elsewhere, the memory is emptied before use.
pub(crate) struct Kryo {
    /// Shared until this codec meets an array class that the table does not have yet.
    table: Arc<Table>,
    reading: read::Reading,
    writing: write::Writing,
}

impl Kryo {
    pub fn new(classes: Classes) -> Box<Self> {
        Box::new(Self { table: classes.table, reading: Default::default(), writing: Default::default() })
    }

    pub fn classes(&self) -> Classes {
        Classes { table: Arc::clone(&self.table) }
    }

    #[inline]
    pub fn decode(&mut self, record: &[u8], limits: Limits) -> Result<Graph> {
        self.reading.decode(record, &mut self.table, within_java(limits))
    }

    #[inline]
    pub fn encode_into(&mut self, value: View<'_>, limits: Limits, out: &mut Vec<u8>) -> Result<()> {
        self.writing.encode(value, &mut self.table, within_java(limits), out)
    }

    fn encode(&mut self, value: View<'_>, limits: Limits) -> Result<Vec<u8>> {
        let mut record = Vec::new();
        self.encode_into(value, limits, &mut record).map(|()| record)
    }
}

/// Java's lengths are signed.
#[inline]
fn within_java(limits: Limits) -> Limits {
    let most = i32::MAX as usize - 1;
    limits.with_max_bytes(limits.max_bytes().min(most)).with_max_values(limits.max_values().min(most))
}

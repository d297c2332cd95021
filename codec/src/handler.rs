//! Custom bodies for registered types in the native format.

use std::fmt;

use crate::graph::tag;
use crate::graph::value;
use crate::native::cursor::{Cursor, put_bytes, put_varint};
use crate::{Error, Graph, Result, Value, View};

/// Writes and reads the body of a registered type in the native format.
///
/// A handler may keep state from one node to the next within a record: nodes are read in the order
/// in which they were written. It hands values back to the codec with [`BodyWriter::value`], and
/// may call a [`SharedCodec`](crate::SharedCodec), even the one that is calling it.
///
/// ```
/// use truecopy::{BodyReader, BodyWriter, Codec, Error, Graph, Handler, Result, Value, View};
///
/// /// Stores each timestamp as its distance from the one before.
/// #[derive(Default)]
/// struct Deltas { last: u64 }
///
/// impl Handler for Deltas {
///     fn write(&mut self, node: View<'_>, body: &mut BodyWriter<'_>) -> Result<()> {
///         let Some(Value::U64(now)) = node.get(0).map(View::value) else {
///             return Err(Error::handler("a timestamp holds one u64"));
///         };
///         body.number(now.wrapping_sub(std::mem::replace(&mut self.last, now)));
///         Ok(())
///     }
///     fn read(&mut self, body: &mut BodyReader<'_>) -> Result<Value> {
///         self.last = self.last.wrapping_add(body.number()?);
///         body.graph().newtype("Timestamp", Some(self.last.into()))
///     }
///     fn reset(&mut self) { self.last = 0; }
///     fn duplicate(&self) -> Box<dyn Handler> { Box::new(Deltas::default()) }
/// }
///
/// let mut codec = Codec::new();
/// codec.register_handler(1, "Timestamp", Deltas::default())?;
///
/// let mut graph = Graph::new();
/// let first = graph.newtype("Timestamp", Some(1_700_000_000_u64.into()))?;
/// let second = graph.newtype("Timestamp", Some(1_700_000_005_u64.into()))?;
/// let both = graph.list([first, second])?;
/// graph.set_root(both)?;
///
/// let bytes = codec.encode(&graph)?;
/// assert_eq!(codec.decode(&bytes)?, graph);
/// # Ok::<(), Error>(())
/// ```
pub trait Handler: Send + Sync {
    /// Writes all that [`read`](Handler::read) needs to rebuild `node`.
    fn write(&mut self, node: View<'_>, body: &mut BodyWriter<'_>) -> Result<()>;

    /// Reads the whole body, and returns a node newly built in [`BodyReader::graph`] that nothing
    /// holds yet. The codec gives it the type's name, and puts it wherever the original was.
    fn read(&mut self, body: &mut BodyReader<'_>) -> Result<Value>;

    /// Forgets earlier records. Called before the handler's first use in each one.
    fn reset(&mut self);

    /// A handler that shares no working state with this one.
    fn duplicate(&self) -> Box<dyn Handler>;

    /// Whether a deep copy may duplicate nodes of this type as they stand. If not, a value that
    /// holds one is copied by writing it and reading it back. The answer must not change.
    fn can_copy(&self) -> bool {
        true
    }
}

/// In a body, stands for the next node that the codec carries.
const CARRIED: u8 = tag::REFERENCE.first;

/// The body of one node, being written.
pub struct BodyWriter<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) bytes: &'a mut Vec<u8>,
    pub(crate) carried: &'a mut Vec<u32>,
}

impl BodyWriter<'_> {
    /// Writes a number, in fewer bytes the smaller it is.
    pub fn number(&mut self, number: u64) {
        put_varint(self.bytes, number);
    }

    /// Writes bytes, and their length.
    pub fn bytes(&mut self, bytes: &[u8]) {
        put_bytes(self.bytes, bytes);
    }

    /// Has the codec write a scalar, or a node of the graph being written. Nodes keep their sharing
    /// with the rest of the record, cycles included.
    pub fn value(&mut self, value: Value) -> Result<()> {
        match value.scalar_bits() {
            Err(id) => {
                self.carried.push(self.graph.index_of(id)?);
                self.bytes.push(CARRIED);
            }
            Ok((kind, bits)) => {
                self.bytes.push(tag::family(kind).first);
                self.bytes(&bits.to_le_bytes()[..value::significant_len(bits)]);
            }
        }
        Ok(())
    }
}

/// The body of one node, being read.
pub struct BodyReader<'a> {
    pub(crate) graph: &'a mut Graph,
    pub(crate) bytes: Cursor<'a>,
    /// The cells of the carried nodes that have not been asked for yet.
    pub(crate) carried: std::ops::Range<usize>,
}

impl<'a> BodyReader<'a> {
    /// Reads what [`BodyWriter::number`] wrote.
    pub fn number(&mut self) -> Result<u64> {
        self.bytes.varint()
    }

    /// Reads what [`BodyWriter::bytes`] wrote.
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        self.bytes.prefixed()
    }

    /// Reads what [`BodyWriter::value`] wrote.
    ///
    /// A node whose own type has a handler may not have been read yet. Its handle is final, and can
    /// be stored, but its contents are not there to look at.
    pub fn value(&mut self) -> Result<Value> {
        let at = self.bytes.offset();
        let value = match self.bytes.byte()? {
            CARRIED => self.carried.next().map(|cell| self.graph.value_at(cell as u32)),
            tag @ ..tag::FIRST_NODE if tag == tag::family(tag::meaning(tag).kind).first => {
                Some(self.bytes()?).filter(|bytes| bytes.len() <= 16 && bytes.last() != Some(&0)).and_then(
                    |bytes| {
                        Value::from_unchecked_bits(tag::meaning(tag).kind, value::from_significant(bytes))
                    },
                )
            }
            _ => None,
        };
        value.ok_or_else(|| Error::malformed("a handler's body holds no value here").at(at))
    }

    /// The graph being read, in which to build the node.
    pub fn graph(&mut self) -> &mut Graph {
        self.graph
    }
}

impl fmt::Debug for BodyWriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BodyWriter").finish_non_exhaustive()
    }
}

impl fmt::Debug for BodyReader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BodyReader").finish_non_exhaustive()
    }
}

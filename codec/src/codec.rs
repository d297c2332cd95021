//! The codec: a registry, limits, and working memory that is reused from call to call.
//!
//! Every call empties the working memory before it uses any, never afterwards. That is why an
//! error, or a panic in a handler, cannot affect the next call.

use std::fmt;
use std::io::{Read, Write};

use crate::kryo::{Classes, FlinkVersion, Kryo};
use crate::native::{Reading, Writing, frame};
use crate::registry::Registry;
use crate::seams::{Seams, Standard};
use crate::table::Syntax;
use crate::walk::Walker;
use crate::{
    Carrier, Envelope, Error, Graph, Handler, Limits, PayloadFormat, Result, Value, View, copy, table, unique,
};

/// Encodes, decodes and deep-copies graphs.
///
/// A codec holds working state, so its methods take `&mut self`. Give each thread a
/// [`duplicate`](Codec::duplicate), or use a [`SharedCodec`](crate::SharedCodec), which does that
/// for you. After any error a codec behaves like a new one.
///
/// Methods that take a value accept a `&Graph`, meaning its root, or a [`View`] of any part of one.
///
/// Leave the type parameter at its default, here and in [`SharedCodec`](crate::SharedCodec) and
/// [`State`](crate::State). It is for truecopy's own tests.
///
/// ```
/// use truecopy::{Codec, Graph};
///
/// let mut graph = Graph::new();
/// let note = graph.text("held twice")?;
/// let both = graph.list([note, note])?;
/// graph.set_root(both)?;
///
/// let mut codec = Codec::new();
/// let record = codec.encode(&graph)?;
/// assert_eq!(codec.decode(&record)?, graph);
/// assert_eq!(codec.copy(&graph)?.to_string(), r#"[&1 "held twice", *1]"#);
/// # Ok::<(), truecopy::Error>(())
/// ```
pub struct Codec<S = Standard> {
    registry: Registry,
    limits: Limits,
    /// Equal between codecs only if they have the same types, classes and limits.
    pub(crate) configuration: u64,
    seams: S,
    walker: Walker,
    writing: Writing,
    reading: Reading,
    /// A record on its way to a writer or from a reader.
    buffer: Vec<u8>,
    /// `None` until Kryo is used, or classes are set.
    kryo: Option<Box<Kryo>>,
}

impl Codec {
    /// A codec with the default limits and no registered types.
    pub fn new() -> Self {
        Self::with_limits(Limits::default())
    }

    /// A codec with the given limits and no registered types.
    pub fn with_limits(limits: Limits) -> Self {
        Self::with_seams(limits, Standard::default())
    }
}

impl Default for Codec {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Seams> Codec<S> {
    #[doc(hidden)]
    pub fn with_seams(limits: Limits, seams: S) -> Self {
        Self::assemble(Registry::default(), limits, unique::next(), seams)
    }

    fn assemble(registry: Registry, limits: Limits, configuration: u64, seams: S) -> Self {
        let (walker, writing, reading, buffer) = Default::default();
        Self { registry, limits, configuration, seams, walker, writing, reading, buffer, kryo: None }
    }

    /// A codec with the same types, classes, Flink version and limits that shares no working state with this one.
    #[must_use]
    pub fn duplicate(&self) -> Self {
        let kryo = self.kryo.as_ref().map(|kryo| Kryo::new(kryo.classes.clone(), kryo.given));
        let (registry, seams) = (self.registry.duplicate(), self.seams.duplicate());
        Self { kryo, ..Self::assemble(registry, self.limits, self.configuration, seams) }
    }

    /// The limits that this codec applies.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Has the native format write `id` in place of `type_name`. Readers must register the same pair.
    ///
    /// Types may be registered at any time. An id or a name that is taken is refused.
    ///
    /// ```
    /// let mut graph = truecopy::Graph::new();
    /// let point = graph.record("com.acme.Point", [("x", 1_i32.into())])?;
    /// let point = graph.view(point)?;
    ///
    /// let mut codec = truecopy::Codec::new();
    /// let by_name = codec.encode(point)?;
    /// codec.register(1, "com.acme.Point")?;
    /// assert!(codec.encode(point)?.len() < by_name.len());
    /// # Ok::<(), truecopy::Error>(())
    /// ```
    pub fn register(&mut self, id: u32, type_name: &str) -> Result<()> {
        self.install(id, type_name, None)
    }

    /// Registers a type whose nodes `handler` writes and reads in the native format.
    pub fn register_handler(
        &mut self,
        id: u32,
        type_name: &str,
        handler: impl Handler + 'static,
    ) -> Result<()> {
        self.install(id, type_name, Some(Box::new(handler)))
    }

    /// Has the Kryo format use `classes`, in place of any that were set before.
    pub fn set_classes(&mut self, classes: Classes) {
        self.kryo = Some(Kryo::new(classes, self.kryo.as_ref().and_then(|kryo| kryo.given)));
        self.configuration = unique::next();
    }

    /// Has the Kryo format read and write the records of `version`, whatever its classes say.
    ///
    /// With none stated here or by the classes, a record that the two versions read differently is refused, and so
    /// is writing one that Flink 1.x would misread. Whatever else is written is for Flink 2.x.
    pub fn set_flink_version(&mut self, version: FlinkVersion) {
        self.kryo = Some(Kryo::new(self.kryo().classes.clone(), Some(version)));
        self.configuration = unique::next();
    }

    /// Reads a Kryo record, and says which version it has: the one stated, or else the only one that accepts it.
    /// That is `None` if both read it alike.
    ///
    /// ```
    /// use truecopy::kryo::FlinkVersion;
    ///
    /// let mut codec = truecopy::Codec::new();
    /// assert_eq!(codec.decode_kryo(&[9, 84])?.1, None, "a Long");
    /// assert_eq!(codec.decode_kryo(&[0x54, 1, 0, 0])?.1, Some(FlinkVersion::V1), "a UUID");
    /// # Ok::<(), truecopy::Error>(())
    /// ```
    pub fn decode_kryo(&mut self, record: &[u8]) -> Result<(Graph, Option<FlinkVersion>)> {
        let limits = self.limits;
        self.kryo().decode_with_version(record, limits)
    }

    fn kryo(&mut self) -> &mut Kryo {
        self.kryo.get_or_insert_with(|| Kryo::new(Classes::default(), None))
    }

    pub(crate) fn install(
        &mut self,
        id: u32,
        type_name: &str,
        handler: Option<Box<dyn Handler>>,
    ) -> Result<()> {
        self.registry.register(id, type_name, handler)?;
        self.configuration = unique::next();
        Ok(())
    }

    /// One native record. Equal values give equal bytes, and only what `value` reaches is written.
    pub fn encode<'g>(&mut self, value: impl Into<View<'g>>) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.encode_into(value, &mut out).map(|()| out)
    }

    /// Appends one native record to `out`, which is left as it was on an error.
    ///
    /// Once the codec and `out` have grown to fit, this allocates nothing.
    pub fn encode_into<'g>(&mut self, value: impl Into<View<'g>>, out: &mut Vec<u8>) -> Result<()> {
        let setup = (&mut self.registry, &self.limits);
        self.writing.encode(value.into(), setup, (&mut self.seams, &mut self.walker), out)
    }

    /// Reads `record`, which must be exactly one native record.
    pub fn decode(&mut self, record: &[u8]) -> Result<Graph> {
        self.reading.decode(record, (&mut self.registry, &self.limits), &mut self.seams)
    }

    /// Writes one native record to a stream. Nothing is written unless the whole value could be encoded.
    pub fn write_to<'g>(&mut self, value: impl Into<View<'g>>, mut out: impl Write) -> Result<()> {
        self.seams.recycle(&mut self.buffer);
        let setup = (&mut self.registry, &self.limits);
        self.writing.encode(value.into(), setup, (&mut self.seams, &mut self.walker), &mut self.buffer)?;
        Ok(out.write_all(&self.buffer)?)
    }

    /// Reads the next native record of a stream, and not a byte more. `None` is the end of the stream.
    ///
    /// ```
    /// let (mut codec, mut stream) = (truecopy::Codec::new(), Vec::new());
    /// codec.write_to(&truecopy::to_graph(&1_u8)?, &mut stream)?;
    /// codec.write_to(&truecopy::to_graph("two")?, &mut stream)?;
    ///
    /// let (mut input, mut values) = (&stream[..], Vec::new());
    /// while let Some(graph) = codec.read_from(&mut input)? {
    ///     values.push(graph.to_string());
    /// }
    /// assert_eq!(values, ["1u8", r#""two""#]);
    /// # Ok::<(), truecopy::Error>(())
    /// ```
    pub fn read_from(&mut self, input: impl Read) -> Result<Option<Graph>> {
        if !frame::read_record(input, &self.limits, &mut self.buffer)? {
            return Ok(None);
        }
        self.reading.decode(&self.buffer, (&mut self.registry, &self.limits), &mut self.seams).map(Some)
    }

    /// The bare payload in any format. Only the native one uses registered ids and handlers.
    ///
    /// ```
    /// use truecopy::{Codec, PayloadFormat};
    ///
    /// let (mut codec, graph) = (Codec::new(), truecopy::to_graph(&42_i64)?);
    /// let payload = codec.encode_as(&graph, PayloadFormat::Kryo)?;
    /// assert_eq!(payload, [9, 84]);
    /// assert_eq!(codec.decode_as(&payload, PayloadFormat::Kryo)?, graph);
    /// # Ok::<(), truecopy::Error>(())
    /// ```
    pub fn encode_as<'g>(&mut self, value: impl Into<View<'g>>, format: PayloadFormat) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.encode_as_into(value, format, &mut out).map(|()| out)
    }

    /// Appends one bare payload to `out`, which is left as it was on an error.
    #[inline]
    pub fn encode_as_into<'g>(
        &mut self,
        value: impl Into<View<'g>>,
        format: PayloadFormat,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (value, limits) = (value.into(), self.limits);
        match format {
            PayloadFormat::Truecopy => self.encode_into(value, out),
            PayloadFormat::Kryo => self.kryo().encode_into(value, limits, out),
            PayloadFormat::Bincode => self.encode_table(value, Syntax::Bincode, out),
            PayloadFormat::Cbor => self.encode_table(value, Syntax::Cbor, out),
            PayloadFormat::Json => self.encode_table(value, Syntax::Json, out),
        }
    }

    fn encode_table(&mut self, value: View<'_>, syntax: Syntax, out: &mut Vec<u8>) -> Result<()> {
        if value.is_whole_packed_graph() {
            return table::write(value.graph, syntax, &self.limits, out);
        }
        table::write(&copy::pack(value, &mut self.seams, &mut self.walker)?, syntax, &self.limits, out)
    }

    /// Reads `payload`, which must be exactly one value in `format`.
    pub fn decode_as(&mut self, payload: &[u8], format: PayloadFormat) -> Result<Graph> {
        let limits = self.limits;
        match format {
            PayloadFormat::Truecopy => self.decode(payload),
            PayloadFormat::Kryo => self.kryo().decode(payload, limits),
            PayloadFormat::Bincode => table::read(payload, Syntax::Bincode, &limits),
            PayloadFormat::Cbor => table::read(payload, Syntax::Cbor, &limits),
            PayloadFormat::Json => table::read(payload, Syntax::Json, &limits),
        }
    }

    /// Encodes `value` in `format`, and wraps it in an [`Envelope`].
    ///
    /// ```
    /// use truecopy::{Carrier, Codec, Graph, PayloadFormat};
    ///
    /// let mut graph = Graph::new();
    /// graph.set_root(42_i64)?;
    /// let mut codec = Codec::new();
    /// let sealed = codec.seal(&graph, PayloadFormat::Truecopy, Carrier::Json)?;
    /// assert!(sealed.starts_with(br#"{"serde":"truecopy","version":1,"payload":""#));
    /// assert_eq!(codec.open(&sealed, Carrier::Json)?, graph);
    /// # Ok::<(), truecopy::Error>(())
    /// ```
    pub fn seal<'g>(
        &mut self,
        value: impl Into<View<'g>>,
        format: PayloadFormat,
        carrier: Carrier,
    ) -> Result<Vec<u8>> {
        Envelope::new(format, self.encode_as(value, format)?).wrap_within(carrier, &self.limits)
    }

    /// Unwraps an envelope, and decodes its payload in the format that it names.
    pub fn open(&mut self, sealed: &[u8], carrier: Carrier) -> Result<Graph> {
        self.decode_payload(&Envelope::unwrap_within(carrier, sealed, &self.limits)?)
    }

    /// Decodes the payload of an envelope that has been unwrapped or deserialized already.
    pub fn decode_payload(&mut self, envelope: &Envelope<'_>) -> Result<Graph> {
        self.decode_as(envelope.payload(), envelope.format()).map_err(Error::inside_payload)
    }

    /// A deep copy in a graph of its own, with the same types, sharing and cycles.
    ///
    /// If the value holds a type whose handler [cannot copy](Handler::can_copy), the whole of it is
    /// written and read back instead, within the codec's limits.
    pub fn copy<'g>(&mut self, value: impl Into<View<'g>>) -> Result<Graph> {
        let value = value.into();
        let copy = copy::pack(value, &mut self.seams, &mut self.walker)?;
        // The copy has only the labels that `value` reaches, so unreachable nodes have no say.
        let registry = &self.registry;
        if registry.has_uncopyable()
            && copy.labels.iter().any(|label| registry.declines_to_copy(label.type_name()))
        {
            let record = self.encode(&copy)?;
            drop(copy);
            S::pause();
            return self.decode(&record);
        }
        Ok(copy)
    }

    /// A deep copy of `value` inside `target`, whose own nodes and root are untouched.
    pub fn copy_into<'g>(&mut self, value: impl Into<View<'g>>, target: &mut Graph) -> Result<Value> {
        if self.registry.has_uncopyable() {
            let copy = self.copy(value)?;
            return copy::append(copy.root(), target, &mut self.seams, &mut self.walker);
        }
        copy::append(value.into(), target, &mut self.seams, &mut self.walker)
    }

    /// A deep copy of `value` beside the original, sharing no node with it.
    ///
    /// ```
    /// let mut graph = truecopy::Graph::new();
    /// let original = graph.list([1_u8])?;
    /// let copy = truecopy::Codec::new().copy_within(&mut graph, original)?;
    /// graph.push(original, 2_u8)?;
    /// assert_eq!(graph.view(copy)?.to_string(), "[1u8]");
    /// # Ok::<(), truecopy::Error>(())
    /// ```
    pub fn copy_within(&mut self, graph: &mut Graph, value: Value) -> Result<Value> {
        let copy = self.copy(graph.view(value)?)?;
        copy::append(copy.root(), graph, &mut self.seams, &mut self.walker)
    }
}

impl<S> fmt::Debug for Codec<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Codec").field("limits", &self.limits).finish_non_exhaustive()
    }
}

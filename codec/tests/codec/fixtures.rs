//! Graphs and handlers that several topics use.

use truecopy::{BodyReader, BodyWriter, Codec, Graph, Handler, Result, Value, View};

/// Asserts that a call fails with an error kind that matches the pattern, and gives the error.
macro_rules! refused {
    ($result:expr, $kind:pat) => {{
        let error = $result.map(drop).expect_err("the call should be refused");
        assert!(matches!(error.kind(), $kind), "wrong refusal: {error:?}");
        error
    }};
}

/// A graph whose root is what `root` builds.
pub fn build(root: impl FnOnce(&mut Graph) -> Result<Value>) -> Graph {
    let mut graph = Graph::new();
    let root = root(&mut graph).unwrap();
    graph.set_root(root).unwrap();
    graph
}

pub fn from_json(text: &str) -> Graph {
    truecopy::json::read(text.as_bytes(), Default::default()).unwrap()
}

pub fn from_hex(hex: &str) -> Vec<u8> {
    let digits = hex.replace(' ', "");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

pub fn scalars() -> Vec<Value> {
    let mut scalars = vec![Value::Null, Value::Unit, true.into(), false.into(), Value::Char16(0xd800)];
    scalars.extend(['\0', 'é', char::MAX].map(Value::from));
    scalars.extend([-0.0, f32::from_bits(0x7f80_0001)].map(Value::from));
    scalars.extend([0.1, f64::from_bits(0xfff0_0000_0000_0001)].map(Value::from));
    macro_rules! extremes {
        ($($type:ty)*) => { $(scalars.extend([<$type>::MIN, 1, <$type>::MAX].map(Value::from));)* };
    }
    extremes!(i8 i16 i32 i64 i128 u8 u16 u32 u64 u128);
    scalars
}

/// Every kind, with and without a type name, each node held twice, inside a cycle.
/// The golden files hold this value and [`tangled_pairs`], so leave both as they are.
pub fn every_kind() -> Graph {
    build(|graph| {
        let mut items = scalars();
        for type_name in ["", "a.Name"] {
            let (text, one) = (graph.text("żółw\0")?, Value::U8(1));
            let mut nodes = vec![
                text,
                graph.text("")?,
                graph.utf16(&[0x61, 0xdc00])?,
                graph.bytes(&[0, 255])?,
                graph.array(&[true, false])?,
                graph.optional(None)?,
                graph.optional(Some(Value::Null))?,
                graph.newtype("", Some(one))?,
                graph.tuple([text, one])?,
                graph.list([one; 300])?,
                graph.set_of([one, one])?,
                graph.map([(one, text), (text, one)])?,
                graph.variant("", 7, "Seven", Some(text))?,
                graph.variant("", 0, "", None)?,
                graph.record("", [("a", one), ("", text)])?,
                graph.record("", [])?,
            ];
            macro_rules! arrays {
                ($($type:ty)*) => { $(nodes.push(graph.array(&[<$type>::MIN, <$type>::MAX])?);)* };
            }
            arrays!(i8 i16 i32 i64 u16 u32 u64 f32 f64);
            for node in nodes {
                graph.set_type_name(node, type_name)?;
                items.extend([node, node]);
            }
        }
        let root = graph.list(items)?;
        graph.push(root, root).map(|()| root)
    })
}

/// Writes a tuple through the codec, after a count of the tuples so far in the record.
pub struct Counting {
    count: u64,
    can_copy: bool,
    /// Added to every u8 read, so that a test can tell that a copy went through the handler.
    drift: u8,
}

impl Handler for Counting {
    fn write(&mut self, node: View<'_>, body: &mut BodyWriter<'_>) -> Result<()> {
        self.count += 1;
        body.number(self.count);
        body.number(node.len() as u64);
        node.children().try_for_each(|child| body.value(child.value()))
    }

    fn read(&mut self, body: &mut BodyReader<'_>) -> Result<Value> {
        self.count += 1;
        if body.number()? != self.count {
            return Err(truecopy::Error::handler("out of step"));
        }
        let items = (0..body.number()?).map(|_| body.value()).collect::<Result<Vec<_>>>()?;
        body.graph().tuple(items.into_iter().map(|item| match item {
            Value::U8(number) => Value::U8(number.wrapping_add(self.drift)),
            other => other,
        }))
    }

    fn reset(&mut self) {
        self.count = 0;
    }

    fn duplicate(&self) -> Box<dyn Handler> {
        Box::new(Self { count: 0, ..*self })
    }

    fn can_copy(&self) -> bool {
        self.can_copy
    }
}

/// A codec that handles `Pair` with [`Counting`].
pub fn pair_codec(can_copy: bool, drift: u8) -> Codec {
    let mut codec = Codec::new();
    codec.register_handler(1, "Pair", Counting { count: 0, can_copy, drift }).unwrap();
    codec
}

pub fn pair(graph: &mut Graph, items: impl IntoIterator<Item = Value>) -> Result<Value> {
    let pair = graph.tuple(items)?;
    graph.set_type_name(pair, "Pair").map(|()| pair)
}

/// Pairs that share a text with their surroundings, and hold each other, themselves and the root.
pub fn tangled_pairs() -> Graph {
    build(|graph| {
        let text = graph.text("shared")?;
        let inner = pair(graph, scalars().into_iter().chain([text]))?;
        let outer = pair(graph, [inner, inner])?;
        let root = graph.list([outer, text])?;
        graph.push(inner, inner)?;
        graph.push(inner, root).map(|()| root)
    })
}

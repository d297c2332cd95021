//! A small foreign codec, with one line of text for each value, and the flaws that can be put in it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::sync::{Arc, Mutex};

use truecopy::{Graph, Kind, NodeId, Value, View};
use truecopy_harness::{Abilities, GraphLoss, Outcome, Subject};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    None,
    NarrowsNumbers,
    RefusesNegatives,
    PanicsOnEmptyText,
    ForgetsFinishedNodes,
    NullsBackEdges,
    CopiesShallowly,
    DropsFlushErrors,
    KeepsTableAfterFailure,
    /// Duplicates share the table, and lock it for one look-up at a time.
    LocksTooBriefly,
}

/// Sound, but far from the reference codec: maps come back reversed, equal texts are merged, no two
/// messages are the same, and duplicates share a table that is locked throughout a write.
#[derive(Clone)]
pub struct Toy {
    pub flaw: Flaw,
    pub abilities: Abilities,
    pub known_losses: Vec<GraphLoss>,
    /// Whether it has `copy` and `duplicate`.
    pub is_complete: bool,
    messages: u32,
    writing: Arc<Mutex<()>>,
    table: Arc<Mutex<Vec<Entry>>>,
}

struct Entry {
    id: NodeId,
    is_open: bool,
}

pub const KINDS: &[Kind] = &[Kind::Null, Kind::I64, Kind::Text, Kind::List, Kind::Map];

impl Toy {
    pub fn new(flaw: Flaw) -> Self {
        Self {
            flaw,
            abilities: Abilities::holding(KINDS).sharing(&[Kind::List, Kind::Map]).cycles().unordered(),
            known_losses: Vec::new(),
            is_complete: true,
            messages: 0,
            writing: Arc::default(),
            table: Arc::default(),
        }
    }

    fn write(&self, view: View<'_>, out: &mut dyn Write) -> Outcome<()> {
        let id = match (view.value(), view.as_str()) {
            (Value::I64(..0), _) if self.flaw == Flaw::RefusesNegatives => return Err("no minus sign".into()),
            (Value::I64(number), _) => return line(out, 'i', number),
            (_, Some("")) if self.flaw == Flaw::PanicsOnEmptyText => panic!("no first character"),
            (_, Some(text)) => return line(out, 't', serde_json::to_string(text)?),
            (Value::Node(id), _) => id,
            _ => return line(out, 'n', ""),
        };
        let mut table = self.table.lock().unwrap();
        let is_match =
            |entry: &Entry| entry.id == id && (entry.is_open || self.flaw != Flaw::ForgetsFinishedNodes);
        let (number, earlier) = (table.len(), table.iter().position(is_match));
        let is_back_edge = earlier.is_some_and(|earlier| table[earlier].is_open);
        table.extend(earlier.is_none().then_some(Entry { id, is_open: true }));
        drop(table);
        match earlier {
            Some(_) if is_back_edge && self.flaw == Flaw::NullsBackEdges => return line(out, 'n', ""),
            Some(earlier) => return line(out, 'r', earlier),
            None => line(out, if view.kind() == Kind::Map { 'm' } else { 'l' }, view.len())?,
        }
        let children = match view.kind() {
            Kind::Map => Vec::from_iter(view.entries()).into_iter().rev().flat_map(<[_; 2]>::from).collect(),
            _ => Vec::from_iter(view.children()),
        };
        children.into_iter().try_for_each(|child| self.write(child, out))?;
        self.table.lock().unwrap().get_mut(number).ok_or("the table has shrunk")?.is_open = false;
        Ok(())
    }

    fn read_into(&self, input: &mut dyn Read, graph: &mut Graph) -> Outcome<Value> {
        let mut lines = BufReader::new(input).lines().skip(1);
        Reader { flaw: self.flaw, lines: &mut lines, graph, nodes: Vec::new(), texts: HashMap::new() }.value()
    }
}

fn line(out: &mut dyn Write, tag: char, rest: impl std::fmt::Display) -> Outcome<()> {
    Ok(out.write_all(format!("{tag}{rest}\n").as_bytes())?)
}

struct Reader<'a> {
    flaw: Flaw,
    lines: &'a mut dyn Iterator<Item = std::io::Result<String>>,
    graph: &'a mut Graph,
    nodes: Vec<Value>,
    texts: HashMap<String, Value>,
}

impl Reader<'_> {
    fn value(&mut self) -> Outcome<Value> {
        let line = self.lines.next().ok_or("the message ends early")??;
        let (tag, rest) = line.split_at_checked(1).ok_or("a line has no tag")?;
        let node = match tag {
            "i" if self.flaw == Flaw::NarrowsNumbers && rest.len() < 4 => {
                return Ok(Value::I32(rest.parse()?));
            }
            "i" => return Ok(Value::I64(rest.parse()?)),
            "t" => {
                let text = self.graph.text(&serde_json::from_str::<String>(rest)?)?;
                return Ok(*self.texts.entry(line).or_insert(text));
            }
            "r" => return Ok(*self.nodes.get(rest.parse::<usize>()?).ok_or("no such node")?),
            "l" => self.graph.list([Value::Null; 0])?,
            "m" => self.graph.map([])?,
            _ => return Ok(Value::Null),
        };
        self.nodes.push(node);
        for _ in 0..rest.parse()? {
            let first = self.value()?;
            if tag == "m" {
                let second = self.value()?;
                self.graph.push_entry(node, first, second)?;
            } else {
                self.graph.push(node, first)?;
            }
        }
        Ok(node)
    }
}

impl Subject for Toy {
    fn abilities(&self) -> Abilities {
        self.abilities.clone()
    }

    fn known_losses(&self) -> Vec<GraphLoss> {
        self.known_losses.clone()
    }

    fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
        let _writing = (self.flaw != Flaw::LocksTooBriefly).then(|| self.writing.lock().unwrap());
        let mut out = BufWriter::with_capacity(if self.flaw == Flaw::DropsFlushErrors { 64 } else { 0 }, out);
        self.messages += 1;
        let written = line(&mut out, '#', self.messages).and_then(|()| self.write(value, &mut out));
        if written.is_ok() || self.flaw != Flaw::KeepsTableAfterFailure {
            self.table.lock().unwrap().clear();
        }
        written
    }

    fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
        let mut graph = Graph::new();
        let root = self.read_into(input, &mut graph)?;
        graph.set_root(root)?;
        Ok(graph)
    }

    fn copy(&mut self, graph: &mut Graph, value: Value) -> Option<Outcome<Value>> {
        self.is_complete.then(|| {
            let view = graph.view(value)?;
            if self.flaw == Flaw::CopiesShallowly && view.kind() == Kind::List {
                return Ok(graph.list(Vec::from_iter(view.children().map(View::value)))?);
            }
            Ok(truecopy::Codec::new().copy_within(graph, value)?)
        })
    }

    fn duplicate(&self) -> Option<Box<dyn Subject>> {
        self.is_complete.then(|| Box::new(self.clone()) as _)
    }
}

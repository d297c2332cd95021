//! A serializer behind a [`Connection`], as one more [`Subject`].

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use truecopy::{Codec, Graph, Value, View};

use super::Connection;
use crate::plan::{Body, Plan};
use crate::schedule::locked;
use crate::{Abilities, Failure, Finding, FindingKind, Oracle, Outcome, Subject, checks};

/// How values are spelled in requests and replies.
#[derive(Clone, Copy)]
pub struct Notation {
    /// From a value to its JSON.
    pub spell: fn(View<'_>) -> Outcome<Json>,
    /// And back.
    pub read: fn(&Json) -> Outcome<Graph>,
}

impl Notation {
    /// As a saved case spells a [`Plan`]. A language's own types are nodes with a type name.
    pub const PLANS: Self = Self {
        spell: |value| Ok(json!(Plan::capture(value))),
        read: |json| Ok(Plan::deserialize(json)?.to_graph()),
    };
}

/// One instance of a serializer in another process.
pub struct Remote {
    connection: Arc<Mutex<Connection>>,
    codec: &'static str,
    notation: Notation,
    abilities: Abilities,
    instance: u64,
    /// The process in which the instance is open.
    opened_in: Option<u64>,
    can_copy: bool,
}

impl Remote {
    /// A new instance of the serializer that the program calls `codec`.
    pub fn new(
        connection: &Arc<Mutex<Connection>>,
        codec: &'static str,
        notation: Notation,
        abilities: Abilities,
    ) -> Self {
        static INSTANCES: AtomicU64 = AtomicU64::new(0);
        let (connection, instance) = (Arc::clone(connection), INSTANCES.fetch_add(1, Ordering::Relaxed));
        Self { connection, codec, notation, abilities, instance, opened_in: None, can_copy: true }
    }

    fn is_open(&self, connection: &Connection) -> bool {
        self.opened_in.is_some() && self.opened_in == connection.generation()
    }

    fn open(&mut self, op: &str, key: &str, argument: Json) -> Outcome<()> {
        let mut connection = locked(&self.connection);
        if !self.is_open(&connection) {
            let reply =
                outcome(&mut connection, &json!({"op": op, "instance": self.instance, key: argument}))?;
            (self.opened_in, self.can_copy) = (connection.generation(), reply["copy"] != false);
        }
        Ok(())
    }

    fn ask(&mut self, op: &str, key: &str, argument: Json) -> Outcome<Json> {
        self.open("open", "codec", self.codec.into())?;
        outcome(&mut locked(&self.connection), &json!({"op": op, "instance": self.instance, key: argument}))
    }

    fn copy_within(&mut self, graph: &mut Graph, value: Value) -> Outcome<Value> {
        let reply = self.ask("copy", "value", (self.notation.spell)(graph.view(value)?)?)?;
        let pair = Codec::new().copy_into(&(self.notation.read)(&reply["value"])?, graph)?;
        let (pair, source) = (graph.view(pair)?, graph.view(value)?);
        let (twin, copy) = pair.get(0).zip(pair.get(1)).ok_or("the reply is not a pair")?;
        // The program's source is a twin of ours. Where its copy holds a node of that, ours must hold the original.
        checks::same(Oracle::TrueCopy, twin, source)
            .map_err(|finding| finding.during("the source was changed"))?;
        let originals = BTreeMap::from_iter(checks::paired_nodes(twin, source).unwrap_or_default());
        let original = |view: View<'_>| Some(Value::from(*originals.get(&view.node_id()?)?));
        let mut edits = Vec::new();
        for holder in checks::nodes_of(copy).into_values() {
            let aliased =
                holder.children().enumerate().filter_map(|(offset, child)| Some((offset, original(child)?)));
            edits.extend(
                aliased.map(|(offset, child)| (Body::capture(holder), holder.value(), offset, child)),
            );
        }
        let copy = original(copy).unwrap_or(copy.value());
        edits
            .into_iter()
            .try_for_each(|(body, holder, offset, child)| body.set_child(holder, offset, child, graph))?;
        Ok(copy)
    }
}

/// An exception is an ordinary failure. Anything worse stays a [`Finding`], which the checks report as it is.
fn outcome(connection: &mut Connection, request: &Json) -> Outcome<Json> {
    let answer = connection
        .ask(request)
        .map_err(|error| Finding::new(Oracle::Survives, FindingKind::Crash, error).fatal())?;
    answer.map_err(|finding| {
        if finding.kind() == FindingKind::Refused { Failure::from(finding.message()) } else { finding.into() }
    })
}

impl Subject for Remote {
    fn abilities(&self) -> Abilities {
        self.abilities.clone()
    }

    fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
        let reply = self.ask("write", "value", (self.notation.spell)(value)?)?;
        Ok(out.write_all(&hex::decode(reply["hex"].as_str().ok_or("the reply has no hex")?)?)?)
    }

    /// If the input fails, the program still gets the part before that, as it would from a stream.
    fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
        let mut message = Vec::new();
        let whole = input.read_to_end(&mut message);
        let reply = self.ask("read", "hex", hex::encode(message).into())?;
        whole?;
        (self.notation.read)(&reply["value"])
    }

    fn copy(&mut self, graph: &mut Graph, value: Value) -> Option<Outcome<Value>> {
        match self.open("open", "codec", self.codec.into()) {
            Ok(()) => self.can_copy.then(|| self.copy_within(graph, value)),
            Err(failure) => Some(Err(failure)),
        }
    }

    /// One that has not been used is no different from a new one, and nor is its duplicate.
    fn duplicate(&self) -> Option<Box<dyn Subject>> {
        let mut duplicate = Self::new(&self.connection, self.codec, self.notation, self.abilities());
        if self.is_open(&locked(&self.connection)) {
            duplicate.open("duplicate", "of", self.instance.into()).ok()?;
        }
        Some(Box::new(duplicate))
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let mut connection = locked(&self.connection);
        if self.is_open(&connection) {
            // If this fails, the process has gone and the instance with it.
            let _ = connection.ask(&json!({"op": "close", "instance": self.instance}));
        }
    }
}

//! The types that cases register, and their handlers.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use serde::{Deserialize, Serialize};
use truecopy::{BodyReader, BodyWriter, Error, Graph, Handler, Result, Value, View};

use super::{Outcome, Subject, Wire};
use crate::plan::Body;
use crate::{panics, schedule};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    /// Has an id and no handler.
    Point,
    /// Its handler keeps state from node to node.
    Delta,
    /// Its handler declines to copy.
    Tuple2,
    /// Its handler fails or panics when told to by the node. It declines to copy.
    Trap,
}

/// The types that may name any generated node.
pub const ORDINARY: &[Type] = &[Type::Point, Type::Delta, Type::Tuple2];

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Type::Point => "Point",
            Type::Delta => "Delta",
            Type::Tuple2 => "Tuple2",
            Type::Trap => "harness.type.Trap",
        }
    }

    /// Ids of one, two and three bytes.
    pub fn id(self) -> u32 {
        [0, 1, 200, 70_000][self as usize]
    }

    /// `None` if the subject has no registry.
    pub fn register_as(self, id: u32, subject: &mut dyn Subject) -> Option<Outcome<()>> {
        let handler: Option<Box<dyn Handler>> = match self {
            Type::Point => None,
            Type::Delta => Some(Box::new(AnyNode { can_copy: true, last: 0 })),
            Type::Tuple2 => Some(Box::new(AnyNode { can_copy: false, last: 0 })),
            Type::Trap => Some(Box::new(Trap)),
        };
        subject.register_type(id, self.name(), handler)
    }
}

/// Handles a node of any kind. Its state is the last node's child count, which the next is written against.
struct AnyNode {
    can_copy: bool,
    last: u64,
}

impl Handler for AnyNode {
    fn write(&mut self, node: View<'_>, body: &mut BodyWriter<'_>) -> Result<()> {
        body.bytes(&postcard::to_stdvec(&Body::capture(node)).map_err(Error::handler)?);
        let children = node.children().len() as u64;
        body.number(children ^ std::mem::replace(&mut self.last, children));
        schedule::pause();
        node.children().try_for_each(|child| body.value(child.value()))
    }

    fn read(&mut self, body: &mut BodyReader<'_>) -> Result<Value> {
        let shell: Body = postcard::from_bytes(body.bytes()?).map_err(Error::handler)?;
        self.last ^= body.number()?;
        let children = (0..self.last).map(|_| body.value()).collect::<Result<Vec<_>>>()?;
        shell.build("", &children, body.graph())
    }

    fn reset(&mut self) {
        self.last = 0;
    }

    fn duplicate(&self) -> Box<dyn Handler> {
        Box::new(AnyNode { can_copy: self.can_copy, last: 0 })
    }

    fn can_copy(&self) -> bool {
        self.can_copy
    }
}

/// What a [`Type::Trap`] node has its handler do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spring {
    FailsWriting,
    PanicsWriting,
    FailsReading,
    PanicsReading,
}

impl Spring {
    pub const ALL: &[Spring] =
        &[Self::FailsWriting, Self::PanicsWriting, Self::FailsReading, Self::PanicsReading];

    pub fn build(self, graph: &mut Graph) -> Result<Value> {
        graph.newtype(Type::Trap.name(), Some(Value::U64(self as u64)))
    }
}

struct Trap;

impl Handler for Trap {
    fn write(&mut self, node: View<'_>, body: &mut BodyWriter<'_>) -> Result<()> {
        match node.get(0).map(View::value) {
            Some(Value::U64(spring)) if spring == Spring::PanicsWriting as u64 => panics::inject(),
            Some(Value::U64(spring)) if spring != Spring::FailsWriting as u64 => {
                body.number(spring);
                Ok(())
            }
            _ => Err(Error::handler("the trap sprang")),
        }
    }

    fn read(&mut self, body: &mut BodyReader<'_>) -> Result<Value> {
        if body.number()? == Spring::PanicsReading as u64 {
            panics::inject();
        }
        Err(Error::handler("the trap sprang"))
    }

    fn reset(&mut self) {}

    fn duplicate(&self) -> Box<dyn Handler> {
        Box::new(Trap)
    }

    fn can_copy(&self) -> bool {
        false
    }
}

/// A type whose handler encodes a message of its own in the middle of the outer one, through a duplicate of
/// the subject. If that is a handle to a shared instance, it re-enters the very codec that is calling it.
///
/// This owns the duplicate. The handler only refers to it, or a shared instance would hold itself for ever.
pub struct Reentry(Arc<Mutex<Box<dyn Subject>>>);

impl Reentry {
    pub const NAME: &str = "harness.type.Nested";
    const ID: u32 = 3;

    /// `None` if the subject cannot be duplicated.
    pub fn of(subject: &dyn Subject) -> Option<Self> {
        Some(Self(Arc::new(Mutex::new(subject.duplicate()?))))
    }

    /// `None` if the subject has no registry.
    pub fn register(&self, subject: &mut dyn Subject) -> Option<Outcome<()>> {
        subject.register_type(Self::ID, Self::NAME, Some(Box::new(Nested(Arc::downgrade(&self.0)))))
    }
}

struct Nested(Weak<Mutex<Box<dyn Subject>>>);

impl Nested {
    /// A subject for one inner message. The lock is not held while it works.
    fn subject(&self) -> Result<Box<dyn Subject>> {
        let subject =
            self.0.upgrade().and_then(|kept| kept.lock().unwrap_or_else(PoisonError::into_inner).duplicate());
        subject.ok_or_else(|| Error::handler("the subject cannot be duplicated"))
    }
}

impl Handler for Nested {
    fn write(&mut self, node: View<'_>, body: &mut BodyWriter<'_>) -> Result<()> {
        let (inner, mut message) =
            (node.get(0).ok_or_else(|| Error::handler("nothing is nested"))?, Vec::new());
        self.subject()?.write_on(inner, Wire::default(), &mut message).map_err(Error::handler)?;
        body.bytes(&message);
        Ok(())
    }

    fn read(&mut self, body: &mut BodyReader<'_>) -> Result<Value> {
        let inner = self.subject()?.read_on(Wire::default(), &mut body.bytes()?).map_err(Error::handler)?;
        let inner = truecopy::Codec::new().copy_into(&inner, body.graph())?;
        body.graph().newtype("", Some(inner))
    }

    fn reset(&mut self) {}

    fn duplicate(&self) -> Box<dyn Handler> {
        Box::new(Nested(Weak::clone(&self.0)))
    }
}

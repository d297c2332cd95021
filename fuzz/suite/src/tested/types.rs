//! The types that cases register.

use std::sync::{Arc, Mutex, Weak};

use serde::{Deserialize, Serialize};
use truecopy::{BodyReader, BodyWriter, Error, Graph, Handler, Result, Value, View};
use truecopy_harness::{Outcome, schedule};

use super::{Tested, Wire};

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

/// A type whose handler encodes a message of its own in the middle of the outer one, through a duplicate of
/// the subject. If that is a handle to a shared instance, it re-enters the very codec that is calling it.
///
/// This owns the duplicate. The handler only refers to it, or a shared instance would hold itself for ever.
pub struct Reentry {
    _duplicate: Arc<Mutex<Box<dyn Tested>>>,
}

impl Reentry {
    pub const NAME: &str = "harness.type.Nested";
    const ID: u32 = 3;

    /// Registers the type with `subject`, which it can re-enter for as long as the result is kept.
    pub fn register(subject: &mut dyn Tested) -> Outcome<Self> {
        let duplicate = Arc::new(Mutex::new(subject.duplicate()));
        subject.register_type(Self::ID, Self::NAME, Some(Box::new(Nested(Arc::downgrade(&duplicate)))))?;
        Ok(Self { _duplicate: duplicate })
    }
}

struct Nested(Weak<Mutex<Box<dyn Tested>>>);

impl Nested {
    /// A subject for one inner message. The lock is not held while it works.
    fn subject(&self) -> Result<Box<dyn Tested>> {
        let kept = self.0.upgrade().ok_or_else(|| Error::handler("the duplicate has been dropped"))?;
        Ok(schedule::locked(&kept).duplicate())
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

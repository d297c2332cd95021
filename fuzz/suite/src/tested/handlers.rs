//! Registering the types of a case, and their handlers.

use truecopy::{BodyReader, BodyWriter, Error, Handler, Result, Value, View};
use truecopy_harness::plan::Body;
use truecopy_harness::{Oracle, checks, panics, schedule};

use super::types::{ORDINARY, Spring, Type};
use super::{Maker, Tested};
use crate::oracle::Checked;

impl Type {
    pub fn register_as(self, id: u32, oracle: Oracle, subject: &mut dyn Tested) -> Checked {
        let handler: Option<Box<dyn Handler>> = match self {
            Type::Point => None,
            Type::Delta => Some(Box::new(AnyNode { can_copy: true, last: 0 })),
            Type::Tuple2 => Some(Box::new(AnyNode { can_copy: false, last: 0 })),
            Type::Trap => Some(Box::new(Trap)),
        };
        checks::succeeds(oracle, "registering", subject.register_type(id, self.name(), handler))
    }
}

/// A new codec, which knows the ordinary types if `registered`.
pub fn with_registry(make: Maker, registered: bool) -> Checked<Box<dyn Tested>> {
    let (mut subject, types) = (make(), if registered { ORDINARY } else { &[] });
    types.iter().try_for_each(|each| each.register_as(each.id(), Oracle::RoundTrip, &mut *subject))?;
    Ok(subject)
}

pub fn describe_registry(registered: bool) -> String {
    let ordinary = "Point, Delta (stateful handler), Tuple2 (handler that cannot copy)";
    format!("registered types: {}", if registered { ordinary } else { "none" })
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

//! Registering the types of a case, and their handlers.

use truecopy::{BodyReader, BodyWriter, Error, Handler, Result, Value, View};

use super::types::{ORDINARY, Spring, Type};
use super::{Maker, Outcome, Subject};
use crate::oracle::calls::succeeds;
use crate::plan::Body;
use crate::{Finding, Oracle, panics, schedule};

impl Type {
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

/// Registers `types` under their usual ids. A subject with no registry is left as it is.
pub fn register(oracle: Oracle, subject: &mut dyn Subject, types: &[Type]) -> Result<(), Finding> {
    types.iter().try_for_each(|each| {
        succeeds(oracle, "registering", each.register_as(each.id(), subject).unwrap_or(Ok(())))
    })
}

/// A new subject, which knows the ordinary types if `registered`.
pub fn subject(make: Maker, registered: bool) -> Result<Box<dyn Subject>, Finding> {
    let mut subject = make();
    register(Oracle::RoundTrip, &mut *subject, if registered { ORDINARY } else { &[] })?;
    Ok(subject)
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

//! The ways in which a fault attaches to the reference codec.

use std::any::Any;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex, PoisonError};

use truecopy::{Graph, Handler, Value, View};
use truecopy_harness::internals::plan::Plan;
use truecopy_harness::internals::subject::reference::Reference;
use truecopy_harness::internals::subject::seams::{Parts, Scheduled};
use truecopy_harness::internals::subject::store::Store;
use truecopy_harness::internals::{Wire, schedule};
use truecopy_harness::{Outcome, Subject, reference};

/// The reference codec with some of its parts replaced.
pub(super) fn with_parts(parts: impl Parts + 'static) -> Box<dyn Subject> {
    Box::new(Reference::new(Scheduled::with(parts)))
}

/// Stands between the caller and a sound subject. A duplicate gets a clone.
pub(super) trait Layer: Clone + Send + 'static {
    fn encode(
        &mut self,
        inner: &mut dyn Subject,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        inner.write_on(value, wire, out)
    }

    fn decode(&mut self, inner: &mut dyn Subject, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        inner.read_on(wire, input)
    }

    fn copy(&mut self, inner: &mut dyn Subject, graph: &mut Graph, value: Value) -> Outcome<Value> {
        sound_copy(inner, graph, value)
    }

    fn register(
        &mut self,
        inner: &mut dyn Subject,
        id: u32,
        name: &str,
        handler: Option<Box<dyn Handler>>,
    ) -> Outcome<()> {
        sound_register(inner, id, name, handler)
    }

    fn restore(&mut self, inner: &mut dyn Subject, input: &mut dyn Read) -> Option<Outcome<Graph>> {
        inner.restore_state(input)
    }

    fn open_state(&self, inner: &dyn Subject) -> Option<Box<dyn Store>> {
        inner.open_state()
    }

    fn share(&self, inner: &dyn Subject) -> Option<Box<dyn Subject>> {
        Some(self.clone().over(inner.shared_handle()?))
    }

    fn replaced_part(&self) -> Option<&dyn Any> {
        None
    }

    fn over(self, inner: Box<dyn Subject>) -> Box<dyn Subject> {
        Box::new(Layered { layer: self, inner })
    }

    fn over_reference(self) -> Box<dyn Subject> {
        self.over(reference())
    }
}

pub(super) fn sound_copy(inner: &mut dyn Subject, graph: &mut Graph, value: Value) -> Outcome<Value> {
    inner.copy(graph, value).unwrap_or_else(|| Err("it cannot copy".into()))
}

pub(super) fn sound_register(
    inner: &mut dyn Subject,
    id: u32,
    name: &str,
    handler: Option<Box<dyn Handler>>,
) -> Outcome<()> {
    inner.register_type(id, name, handler).unwrap_or_else(|| Err("it has no registry".into()))
}

struct Layered<L> {
    layer: L,
    inner: Box<dyn Subject>,
}

impl<L: Layer> Subject for Layered<L> {
    truecopy_harness::on_the_default_wire!();

    fn write_on(&mut self, value: View<'_>, wire: Wire, out: &mut dyn Write) -> Outcome<()> {
        self.layer.encode(&mut *self.inner, value, wire, out)
    }

    fn read_on(&mut self, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        self.layer.decode(&mut *self.inner, wire, input)
    }

    fn copy(&mut self, graph: &mut Graph, value: Value) -> Option<Outcome<Value>> {
        Some(self.layer.copy(&mut *self.inner, graph, value))
    }

    fn duplicate(&self) -> Option<Box<dyn Subject>> {
        Some(self.layer.clone().over(self.inner.duplicate()?))
    }

    fn shared_handle(&self) -> Option<Box<dyn Subject>> {
        self.layer.share(&*self.inner)
    }

    fn register_type(
        &mut self,
        id: u32,
        name: &str,
        handler: Option<Box<dyn Handler>>,
    ) -> Option<Outcome<()>> {
        Some(self.layer.register(&mut *self.inner, id, name, handler))
    }

    fn open_state(&self) -> Option<Box<dyn Store>> {
        self.layer.open_state(&*self.inner)
    }

    fn restore_state(&mut self, input: &mut dyn Read) -> Option<Outcome<Graph>> {
        self.layer.restore(&mut *self.inner, input)
    }

    fn replaced_part(&self) -> Option<&dyn Any> {
        self.layer.replaced_part()
    }
}

/// The reference codec, with `part` in the place of the [part](crate::parts) of its type.
pub(super) fn replacing(part: impl Clone + Send + 'static) -> Box<dyn Subject> {
    Replace(part).over_reference()
}

#[derive(Clone)]
struct Replace<P>(P);

impl<P: Clone + Send + 'static> Layer for Replace<P> {
    fn replaced_part(&self) -> Option<&dyn Any> {
        Some(&self.0)
    }
}

/// A writer that passes each value through a lossy model of its own before encoding it.
#[derive(Clone)]
pub(super) struct Remodel(pub fn(&mut Plan));

impl Layer for Remodel {
    fn encode(
        &mut self,
        inner: &mut dyn Subject,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        let mut plan = Plan::capture(value);
        self.0(&mut plan);
        inner.write_on(plan.to_graph().root(), wire, out)
    }
}

/// Replaces each handler as it is registered.
#[derive(Clone)]
pub(super) struct Rehandle(pub fn(Box<dyn Handler>) -> Box<dyn Handler>);

impl Layer for Rehandle {
    fn register(
        &mut self,
        inner: &mut dyn Subject,
        id: u32,
        name: &str,
        handler: Option<Box<dyn Handler>>,
    ) -> Outcome<()> {
        sound_register(inner, id, name, handler.map(self.0))
    }
}

/// State that clones share. Safe Rust has no data races, so this is how a race looks in it: each
/// operation is locked on its own, and a sequence of them is not.
#[derive(Default)]
pub(super) struct Racy<T>(Arc<Mutex<T>>);

impl<T> Racy<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    /// A scheduling point, and then `operation`, which must not reach another.
    pub fn with<R>(&self, operation: impl FnOnce(&mut T) -> R) -> R {
        schedule::pause();
        operation(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl<T> Clone for Racy<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

pub(super) fn encoded(inner: &mut dyn Subject, value: View<'_>, wire: Wire) -> Outcome<Vec<u8>> {
    let mut message = Vec::new();
    inner.write_on(value, wire, &mut message).map(|()| message)
}

pub(super) fn read_all(input: &mut dyn Read) -> Outcome<Vec<u8>> {
    let mut message = Vec::new();
    input.read_to_end(&mut message)?;
    Ok(message)
}

/// Reads a native record up to the end of its length, for faults that do their own framing.
/// Gives those bytes, and how many more they announce.
pub(super) fn read_frame(input: &mut dyn Read) -> Outcome<(Vec<u8>, u32)> {
    let (mut frame, mut length) = (vec![0; 3], 0);
    input.read_exact(&mut frame)?;
    for shift in [0, 7, 14, 21] {
        let mut byte = [0];
        input.read_exact(&mut byte)?;
        frame.extend(byte);
        length |= u32::from(byte[0] & 0x7f) << shift;
        if byte[0] < 0x80 {
            return Ok((frame, length));
        }
    }
    Err("the record is too long".into())
}

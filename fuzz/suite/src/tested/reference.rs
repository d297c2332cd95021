//! The reference codec under test.

use std::io::{Read, Write};
use std::sync::Arc;

use truecopy::{BodyReader, BodyWriter, Codec, Graph, Handler, Limits, SharedCodec, State, Value, View};
use truecopy_harness::Outcome;

use super::seams::Scheduled;
use super::store::Store;
use super::{Tested, Wire};

/// The reference codec, with no defect.
pub fn reference() -> Box<dyn Tested> {
    Box::new(Reference::new(Scheduled::default()))
}

pub struct Reference {
    instance: Instance,
    /// Gives operator state its codec.
    pub open_state: fn(Codec<Scheduled>) -> Box<dyn Store>,
}

#[expect(clippy::large_enum_variant, reason = "a subject is boxed already")]
enum Instance {
    Own(Codec<Scheduled>),
    Shared(Arc<SharedCodec<Scheduled>>),
}

impl Reference {
    pub fn new(seams: Scheduled) -> Self {
        let instance = Instance::Own(Codec::with_seams(Limits::default(), seams));
        Self { instance, open_state: |codec| Box::new(State::new(codec)) }
    }

    fn with<T>(&mut self, work: impl FnOnce(&mut Codec<Scheduled>) -> truecopy::Result<T>) -> Outcome<T> {
        Ok(match &mut self.instance {
            Instance::Own(codec) => work(codec),
            Instance::Shared(shared) => shared.with(work),
        }?)
    }

    fn spare(&self) -> Codec<Scheduled> {
        match &self.instance {
            Instance::Own(codec) => codec.duplicate(),
            Instance::Shared(shared) => shared.duplicate(),
        }
    }

    fn around(&self, instance: Instance) -> Box<dyn Tested> {
        Box::new(Self { instance, open_state: self.open_state })
    }
}

impl Tested for Reference {
    fn write_on(&mut self, value: View<'_>, wire: Wire, out: &mut dyn Write) -> Outcome<()> {
        let message = match wire.carrier {
            None if wire.is_stream() => return self.with(|codec| codec.write_to(value, out)),
            None => self.with(|codec| codec.encode_as(value, wire.format))?,
            Some(carrier) => self.with(|codec| codec.seal(value, wire.format, carrier))?,
        };
        Ok(out.write_all(&message)?)
    }

    fn read_on(&mut self, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        if wire.is_stream() {
            return self.with(|codec| codec.read_from(input))?.ok_or_else(|| "the stream is empty".into());
        }
        let mut message = Vec::with_capacity(256);
        input.read_to_end(&mut message)?;
        self.with(|codec| match wire.carrier {
            None => codec.decode_as(&message, wire.format),
            Some(carrier) => codec.open(&message, carrier),
        })
    }

    fn copy(&mut self, graph: &mut Graph, value: Value) -> Outcome<Value> {
        self.with(|codec| codec.copy_within(graph, value))
    }

    fn duplicate(&self) -> Box<dyn Tested> {
        self.around(match &self.instance {
            Instance::Own(codec) => Instance::Own(codec.duplicate()),
            Instance::Shared(shared) => Instance::Shared(Arc::clone(shared)),
        })
    }

    fn shared_handle(&self) -> Box<dyn Tested> {
        self.around(Instance::Shared(Arc::new(SharedCodec::new(self.spare()))))
    }

    fn register_type(&mut self, id: u32, name: &str, handler: Option<Box<dyn Handler>>) -> Outcome<()> {
        let registered = match (&mut self.instance, handler.map(Boxed)) {
            (Instance::Own(codec), None) => codec.register(id, name),
            (Instance::Own(codec), Some(handler)) => codec.register_handler(id, name, handler),
            (Instance::Shared(shared), None) => shared.register(id, name),
            (Instance::Shared(shared), Some(handler)) => shared.register_handler(id, name, handler),
        };
        Ok(registered?)
    }

    fn open_state(&self) -> Box<dyn Store> {
        (self.open_state)(self.spare())
    }

    fn restore_state(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
        Ok(State::restore(self.spare(), input)?.graph().clone())
    }
}

struct Boxed(Box<dyn Handler>);

impl Handler for Boxed {
    fn write(&mut self, node: View<'_>, body: &mut BodyWriter<'_>) -> truecopy::Result<()> {
        self.0.write(node, body)
    }

    fn read(&mut self, body: &mut BodyReader<'_>) -> truecopy::Result<Value> {
        self.0.read(body)
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn duplicate(&self) -> Box<dyn Handler> {
        self.0.duplicate()
    }

    fn can_copy(&self) -> bool {
        self.0.can_copy()
    }
}

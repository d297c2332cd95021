use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Barrier, Weak};

use truecopy::{BodyReader, BodyWriter, Codec, ErrorKind, Graph, Handler, Result, SharedCodec, Value, View};

use crate::fixtures::{build, every_kind, pair_codec, tangled_pairs};

/// Stores a newtype's payload as a record of its own, written by the codec that is calling.
struct Nested(Weak<SharedCodec>);

impl Handler for Nested {
    fn write(&mut self, node: View<'_>, body: &mut BodyWriter<'_>) -> Result<()> {
        body.bytes(&self.0.upgrade().unwrap().encode(node.get(0).unwrap())?);
        Ok(())
    }

    fn read(&mut self, body: &mut BodyReader<'_>) -> Result<Value> {
        let inner = self.0.upgrade().unwrap().decode(body.bytes()?)?;
        let payload = Codec::new().copy_into(&inner, body.graph())?;
        body.graph().newtype("Nested", Some(payload))
    }

    fn reset(&mut self) {}

    fn duplicate(&self) -> Box<dyn Handler> {
        Box::new(Self(self.0.clone()))
    }
}

fn nest(depth: usize) -> Graph {
    build(|graph| (0..depth).try_fold(Value::Unit, |inner, _| graph.newtype("Nested", Some(inner))))
}

#[test]
fn handlers_may_re_enter_up_to_the_limit() {
    let codec = Arc::new(SharedCodec::default());
    codec.register_handler(1, "Nested", Nested(Arc::downgrade(&codec))).unwrap();
    refused!(codec.encode(&nest(64)), ErrorKind::TooDeep { limit: 64, .. });
    assert_eq!(codec.decode(&codec.encode(&nest(63)).unwrap()).unwrap(), nest(63));
    let too_deep = codec.duplicate().encode(&nest(64)).unwrap();
    refused!(codec.decode(&too_deep), ErrorKind::TooDeep { .. });
}

#[test]
fn panics_do_not_use_up_the_re_entry_limit() {
    let codec = SharedCodec::default();
    for _ in 0..100 {
        let panics = || codec.with::<()>(|_| std::panic::resume_unwind(Box::new(())));
        assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
    }
    assert_eq!(codec.copy(&every_kind()).unwrap(), every_kind());
}

#[test]
fn a_late_registration_reaches_a_thread_that_has_its_duplicate() {
    let mut writer = Codec::new();
    writer.register(5, "a.Name").unwrap();
    let (record, codec) = (writer.encode(&every_kind()).unwrap(), SharedCodec::default());
    codec.with(|lent| lent.register(5, "a.Name")).unwrap();
    refused!(codec.decode(&record), ErrorKind::UnregisteredType(5));
    std::thread::scope(|scope| scope.spawn(|| codec.register(5, "a.Name")).join()).unwrap().unwrap();
    assert_eq!(codec.decode(&record).unwrap(), every_kind());
}

#[test]
fn free_running_threads_get_their_solo_results_and_lose_no_registration() {
    let (codec, start) = (SharedCodec::new(pair_codec(false, 0)), Barrier::new(4));
    let work = |thread: u32| {
        let mut graph = tangled_pairs();
        graph.push(graph.root().value(), thread).unwrap();
        let solo = pair_codec(false, 0).encode(&graph).unwrap();
        start.wait();
        for id in (100..1100).filter(|id| id % 4 == thread) {
            codec.register(id, &format!("Type{id}")).unwrap();
            assert_eq!(codec.encode(&graph).unwrap(), solo);
            assert_eq!(codec.decode(&solo).unwrap(), graph);
            assert_eq!(codec.copy(&graph).unwrap(), graph);
        }
    };
    std::thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || work(thread));
        }
    });
    let mut last = codec.duplicate();
    for id in 100..1100 {
        refused!(last.register(id, "Other"), ErrorKind::RegistrationRefused { .. });
    }
}

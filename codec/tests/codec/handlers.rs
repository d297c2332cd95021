use std::panic::{AssertUnwindSafe, catch_unwind};

use truecopy::{
    BodyReader, BodyWriter, Codec, Error, ErrorKind, Handler, PayloadFormat, Result, Value, View,
};

use crate::fixtures::{build, every_kind, pair, pair_codec, tangled_pairs};

fn registered(id: u32, name: &str) -> Codec {
    let mut codec = Codec::new();
    codec.register(id, name).unwrap();
    codec
}

#[test]
fn a_taken_id_a_taken_name_and_an_empty_name_are_refused() {
    let mut codec = registered(1, "A");
    for (id, name) in [(1, "B"), (2, "A"), (3, "")] {
        refused!(codec.register(id, name), ErrorKind::RegistrationRefused { .. });
    }
    codec.register(2, "B").unwrap();
}

#[test]
fn an_id_replaces_the_name_and_the_reader_must_agree() {
    let mut writer = registered(9, "a.Name");
    let record = writer.encode(&every_kind()).unwrap();
    assert!(!record.windows(6).any(|window| window == b"a.Name"));
    assert_eq!(writer.duplicate().decode(&record).unwrap(), every_kind());
    refused!(Codec::new().decode(&record), ErrorKind::UnregisteredType(9));
    refused!(registered(9, "Other").decode(&record), ErrorKind::TypeMismatch { id: 9, .. });
    let handled = pair_codec(true, 0).encode(&tangled_pairs()).unwrap();
    refused!(registered(1, "Pair").decode(&handled), ErrorKind::MissingHandler(_));
}

#[test]
fn a_reader_may_know_more_types_than_the_writer() {
    for mut writer in [Codec::new(), registered(1, "Pair")] {
        let record = writer.encode(&tangled_pairs()).unwrap();
        assert_eq!(pair_codec(true, 1).decode(&record).unwrap(), tangled_pairs());
    }
}

#[test]
fn table_formats_use_no_handler() {
    let payload = pair_codec(true, 1).encode_as(&tangled_pairs(), PayloadFormat::Cbor).unwrap();
    assert_eq!(Codec::new().decode_as(&payload, PayloadFormat::Cbor).unwrap(), tangled_pairs());
}

#[test]
fn a_stateful_handler_starts_afresh_in_each_record_and_keeps_sharing() {
    let mut codec = pair_codec(true, 0);
    let record = codec.encode(&tangled_pairs()).unwrap();
    for _ in 0..2 {
        let back = codec.decode(&record).unwrap();
        assert_eq!(back, tangled_pairs());
        assert_eq!(codec.encode(&back).unwrap(), record);
    }
}

#[test]
fn a_scalar_in_a_body_has_one_spelling() {
    let mut codec = pair_codec(true, 0);
    let record = codec.encode(&build(|graph| pair(graph, [Value::U8(5)]))).unwrap();
    let start = record.strip_suffix(&[0x21, 1, 5]).unwrap();
    for misspelled in [[0x22, 1, 5], [0x21, 1, 0]] {
        refused!(codec.decode(&[start, &misspelled].concat()), ErrorKind::Malformed(_));
    }
}

#[derive(Clone, Copy)]
struct Scripted {
    write: fn(&mut BodyWriter<'_>) -> Result<()>,
    read: fn(&mut BodyReader<'_>) -> Result<Value>,
}

impl Handler for Scripted {
    fn write(&mut self, _: View<'_>, body: &mut BodyWriter<'_>) -> Result<()> {
        body.number(1);
        (self.write)(body)
    }

    fn read(&mut self, body: &mut BodyReader<'_>) -> Result<Value> {
        body.number()?;
        (self.read)(body)
    }

    fn reset(&mut self) {}

    fn duplicate(&self) -> Box<dyn Handler> {
        Box::new(*self)
    }
}

const SOUND: Scripted = Scripted { write: |_| Ok(()), read: |body| body.graph().text("") };

/// Round-trips a value whose last node `handler` handles, then checks that the codec is as new.
fn round_trip(handler: Scripted) -> std::thread::Result<Result<()>> {
    let mut codec = pair_codec(true, 0);
    codec.register_handler(2, "Odd", handler).unwrap();
    let graph = build(|graph| {
        let items = [pair(graph, [])?, graph.newtype("Odd", None)?];
        graph.list(items)
    });
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        codec.encode(&graph).and_then(|record| codec.decode(&record)).map(drop)
    }));
    let record = pair_codec(true, 0).encode(&tangled_pairs()).unwrap();
    assert_eq!(codec.decode(&record).unwrap(), tangled_pairs());
    assert_eq!(codec.encode(&tangled_pairs()).unwrap(), record);
    outcome
}

#[test]
fn a_failing_handler_is_reported_and_leaves_the_codec_as_new() {
    round_trip(SOUND).unwrap().unwrap();
    let writing = |write| round_trip(Scripted { write, ..SOUND }).unwrap();
    let reading = |read| round_trip(Scripted { read, ..SOUND }).unwrap();
    let error = refused!(writing(|_| Err(Error::handler("no ink"))), ErrorKind::Handler);
    assert!(error.to_string().contains("no ink"));
    refused!(writing(|body| body.value(every_kind().root().value())), ErrorKind::ForeignHandle);
    refused!(writing(|body| body.value(Value::Unit)), ErrorKind::Malformed(_));
    assert!(refused!(reading(|_| Err(Error::handler("no"))), ErrorKind::Handler).offset().is_some());
    refused!(reading(|body| body.value()), ErrorKind::Truncated);
    refused!(reading(|_| Ok(Value::Unit)), ErrorKind::Handler);
    let replaces_the_graph = |body: &mut BodyReader<'_>| {
        *body.graph() = truecopy::Graph::new();
        (0..9).try_fold(Value::Null, |_, _| body.graph().text(""))
    };
    refused!(reading(replaces_the_graph), ErrorKind::Handler);
    refused!(reading(|body| Ok(body.graph().root().value())), ErrorKind::Handler);
}

#[test]
fn a_handler_may_return_a_copy_of_a_decoded_value() {
    let read = |body: &mut BodyReader<'_>| {
        let mut codec = Codec::new();
        let record = codec.encode(&build(|graph| graph.list([1, 2])))?;
        let decoded = codec.decode(&record)?;
        codec.copy_into(&decoded, body.graph())
    };
    round_trip(Scripted { read, ..SOUND }).unwrap().unwrap();
}

#[test]
fn a_panicking_handler_leaves_the_codec_as_new() {
    assert!(round_trip(Scripted { write: |_| panic!("in write"), ..SOUND }).is_err());
    assert!(round_trip(Scripted { read: |_| panic!("in read"), ..SOUND }).is_err());
}

//! Rust types straight to and from records. The fuzz target `direct_path` compares that with the way through a graph.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};

use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use truecopy::sharing::Shared;
use truecopy::{
    Codec, ErrorKind, Graph, Value, from_record, from_record_borrowed, to_record, to_record_into,
};

#[test]
fn a_warm_writer_allocates_nothing_and_a_failure_leaves_the_buffer_alone() {
    #[derive(Serialize)]
    struct Line(u8, Option<String>, Mutex<u8>);

    let (line, mut out) = (Line(1, Some("a".to_owned()), Mutex::new(2)), Vec::with_capacity(1000));
    to_record_into(&line, &mut out).unwrap();
    let once = out.clone();
    assert_eq!(allocation_counter::measure(|| to_record_into(&line, &mut out).unwrap()).count_total, 0);
    std::thread::scope(|scope| {
        scope.spawn(|| line.2.lock().map(|_held| panic!()).is_ok()).join().unwrap_err()
    });
    assert!(to_record_into(&line, &mut out).is_err());
    assert_eq!(out, once.repeat(2));
}

#[test]
fn a_value_is_serialized_once_even_if_it_has_pointers() {
    struct Draining(Cell<Vec<Shared<Arc<u8>>>>);

    impl Serialize for Draining {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq(self.0.take())
        }
    }

    let record = to_record(&Draining(vec![Shared(Arc::new(7)); 2].into())).unwrap();
    let [first, second]: [Shared<Arc<u8>>; 2] = from_record(&record).unwrap();
    assert!(Arc::ptr_eq(&first, &second));
}

#[test]
fn text_and_bytes_are_lent_from_the_record_by_either_way() {
    let bytes = serde_bytes::Bytes::new(b"bytes");
    for record in [to_record(&("text", bytes, 1_u8)), to_record(&("text", bytes, Shared(Arc::new(1_u8))))] {
        let record = record.unwrap();
        let (text, bytes, _): (&str, &[u8], u8) = from_record_borrowed(&record).unwrap();
        assert_eq!((text, bytes), ("text", &b"bytes"[..]));
        assert!([text.as_ptr(), bytes.as_ptr()].iter().all(|start| record.as_ptr_range().contains(start)));
    }
}

#[test]
fn a_long_name_counts_as_expansion() {
    let mut graph = Graph::new();
    let name = "n".repeat(1 << 16);
    let records = Vec::from_iter((0..2000).map(|_| graph.record("", [(&*name, Value::Null)]).unwrap()));
    let list = graph.list(records).unwrap();
    graph.set_root(list).unwrap();
    let error = from_record::<serde_json::Value>(&Codec::new().encode(&graph).unwrap()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::ExpandsTooFar { .. }), "{error}");
}

#[test]
fn a_type_that_swallows_errors_cannot_be_led_to_a_false_count() {
    #[derive(Debug)]
    struct Lenient<T>(#[allow(dead_code, reason = "it is never read whole")] Option<T>);

    impl<'de, T: Deserialize<'de>> Deserialize<'de> for Lenient<T> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Ok(Self(T::deserialize(deserializer).ok()))
        }
    }

    let record = b"\xfc\x54\x01\x10\x00\x04\x08\x00\xab\x2a\xbc\x00\xff\xff\xff\xff\x01\x00\x00\x00";
    let error = from_record::<(Lenient<Option<u8>>, Vec<Lenient<u64>>)>(record).unwrap_err();
    assert_eq!(error.kind(), Codec::new().decode(record).unwrap_err().kind());
}

#[test]
fn a_number_is_no_tag() {
    #[derive(Serialize)]
    struct Plain {
        t: u32,
        c: u8,
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "t", content = "c")]
    enum Tagged {
        A(u8),
        B(u8),
    }

    assert_eq!(from_record::<Tagged>(&to_record(&Tagged::B(5)).unwrap()).unwrap(), Tagged::B(5));
    assert!(from_record::<Tagged>(&to_record(&Plain { t: 1, c: 5 }).unwrap()).is_err());
}

#[test]
fn a_cycle_through_a_reference_in_a_lock_is_refused() {
    #[derive(Serialize)]
    struct Node(Option<&'static Shared<Arc<Mutex<Node>>>>);

    let node = Arc::new(Mutex::new(Node(None)));
    node.lock().unwrap().0 = Some(Box::leak(Box::new(Shared(Arc::clone(&node)))));
    assert!(matches!(to_record(&node).unwrap_err().kind(), ErrorKind::StrongCycle { .. }));
}

#[test]
fn a_part_that_panicked_leaves_nothing_in_the_record() {
    struct Panics;
    struct GoesOn;

    impl Serialize for Panics {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            resume_unwind(Box::new(()))
        }
    }

    impl Serialize for GoesOn {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut items = serializer.serialize_seq(None)?;
            assert!(
                catch_unwind(AssertUnwindSafe(|| items.serialize_element(&(1_u8, Panics)).is_ok())).is_err()
            );
            items.serialize_element(&(2_u8, 3_u8))?;
            items.end()
        }
    }

    assert_eq!(from_record::<Vec<(u8, u8)>>(&to_record(&GoesOn).unwrap()).unwrap(), [(2, 3)]);
}

#[test]
fn what_a_thread_keeps_is_bounded_at_whatever_depths_it_was_needed() {
    let text = serde_json::Value::from("a".repeat(12 << 20));
    let nested = [9, 7, 5, 3, 1].map(|depth| (0..depth).fold(text.clone(), |inner, _| vec![inner].into()));
    let kept =
        allocation_counter::measure(|| nested.iter().for_each(|value| drop(to_record(value).unwrap())));
    assert!(kept.bytes_current <= 32 << 20, "{kept:?}");
}

#[test]
fn a_path_shows_a_key_whose_pointer_was_met_before() {
    #[derive(Serialize)]
    struct Keyed<K>(#[serde(serialize_with = "fail_under", bound = "K: Serialize")] K);
    fn fail_under<K: Serialize, S: Serializer>(key: &K, serializer: S) -> Result<S::Ok, S::Error> {
        let borrowed = std::cell::RefCell::new(0);
        let _held = borrowed.borrow_mut();
        serializer.collect_map([(key, Some(&borrowed))])
    }
    fn path<T: Serialize>(value: &T) -> String {
        let error = to_record(value).unwrap_err();
        assert_eq!(error.kind(), truecopy::to_graph(value).unwrap_err().kind());
        let ErrorKind::RefusedByType { path, .. } = error.kind() else { panic!("{error}") };
        path.clone()
    }
    let name = Shared(Arc::new(7u8));
    assert_eq!(path(&(&name, Some([Keyed(&name)]))), "$[1][0][TruecopyShared(7u8)]");
    assert_eq!(path(&([[[&name]]], Keyed(&name))), "$[1][TruecopyShared(7u8)]");
    assert_eq!(path(&Keyed((&name, &name))), "$[(&1 TruecopyShared(7u8), *1)]");
    assert_eq!(path(&(&name, &name, Keyed(1u8))), "$[2][1u8]");
}

//! Pointers and newtypes inside the shapes that serde buffers: untagged, internally tagged and flattened.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_bytes::ByteBuf;
use serde_json::{Value, json};
use truecopy::sharing::Shared;
use truecopy::{ErrorKind, Limits, from_graph, from_graph_with, from_record, to_graph, to_record};

#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(tag = "type")]
enum Tagged<T> {
    Only { value: T },
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct Flat<T> {
    id: Option<u8>,
    #[serde(flatten)]
    rest: T,
}

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord, Debug, Clone)]
struct Named<T>(T);

/// Equal graphs have the same values, and the same sharing.
#[track_caller]
fn comes_back<T: Serialize + DeserializeOwned>(value: &T) {
    let back: T = from_record(&to_record(value).unwrap()).unwrap();
    assert_eq!(to_graph(&back).unwrap(), to_graph(value).unwrap());
}

#[test]
fn many_pointers_to_one_text_do_not_expand() {
    let text = Shared::<Rc<str>>("a".repeat(100_000).into());
    comes_back(&Tagged::Only { value: vec![text.clone(); 1000] });
    comes_back(&Flat {
        id: None,
        rest: BTreeMap::from_iter((0..1000).map(|key| (key.to_string(), text.clone()))),
    });
}

thread_local! {
    static READS: Cell<usize> = const { Cell::new(0) };
}

#[derive(Serialize)]
struct Counted;

impl<'de> Deserialize<'de> for Counted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        READS.set(READS.get() + 1);
        <()>::deserialize(deserializer).map(|()| Counted)
    }
}

#[test]
fn a_diamond_is_read_once_for_each_node() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Diamond {
        TriedFirst(Counted, Vec<Shared<Rc<(Diamond, bool)>>>),
        Meant(Counted, Vec<Shared<Rc<(Diamond, ())>>>),
    }
    let bottom = Diamond::TriedFirst(Counted, vec![]);
    let diamond =
        (0..12).fold(bottom, |below, _| Diamond::Meant(Counted, vec![Shared(Rc::new((below, ()))); 2]));
    comes_back(&diamond);
    assert!(READS.get() <= 4 * 13, "{}", READS.get());

    #[derive(Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Lattice {
        Node { below: Vec<Shared<Rc<Lattice>>> },
    }
    let lattice = (0..200).fold(vec![], |below, _| vec![Shared(Rc::new(Lattice::Node { below })); 2]);
    let graph = to_graph(&lattice).unwrap();
    let back: Vec<Shared<Rc<Lattice>>> =
        from_graph_with(&graph, Limits::default().with_max_expansion(0)).unwrap();
    assert_eq!(to_graph(&back).unwrap(), graph);
}

#[test]
fn a_flattened_map_keeps_shared_keys() {
    fn keyed<K: Serialize + DeserializeOwned + Ord + Clone>(keys: [K; 2]) {
        let flat =
            || Flat { id: Some(1), rest: BTreeMap::from(keys.clone().map(|key| (key, keys[0].clone()))) };
        comes_back(&(flat(), keys.clone()));
        comes_back(&(keys.clone(), Tagged::Only { value: flat() }));
    }
    let texts = ["", "a"].map(|text| Shared::<Rc<str>>(text.into()));
    keyed(texts.clone());
    keyed(texts.clone().map(Named));
    keyed(texts.clone().map(|text| Shared(Rc::new(text))));
    keyed(["", "a"].map(|text| Shared(Rc::new(Named(text.to_owned())))));
    keyed([1, -2].map(|number| Shared(Rc::new(number))));
    keyed([1, 2].map(|number| Shared(Rc::new((number, Some("a".to_owned()))))));
    keyed([vec![], vec![255]].map(|bytes| Shared(Rc::new(ByteBuf::from(bytes)))));
    comes_back(&Flat { id: None, rest: BTreeMap::from([(None, 0), (Some(texts[1].clone()), 1)]) });
}

#[test]
fn a_shared_key_is_still_text_to_other_types() {
    let written =
        BTreeMap::from([("id", 1_u8), ("other", 2)].map(|(key, n)| (Shared::<Rc<str>>(key.into()), n)));
    let read: Flat<BTreeMap<String, u8>> = from_graph(&to_graph(&written).unwrap()).unwrap();
    assert_eq!(read, Flat { id: Some(1), rest: [("other".to_owned(), 2)].into() });
}

#[test]
fn a_buffered_pointer_lends_its_text() {
    #[derive(Serialize, PartialEq, Debug)]
    struct Parsed(String);
    impl<'de> Deserialize<'de> for Parsed {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Named::<&str>::deserialize(deserializer).map(|text| Parsed(text.0.to_owned()))
        }
    }
    comes_back(&Tagged::Only { value: Shared(Rc::new(Parsed("a".to_owned()))) });
}

#[test]
fn a_misfit_inside_a_buffered_pointer_names_both_types() {
    let graph = to_graph(&[Tagged::Only { value: Shared(Rc::new(["a"])) }]).unwrap();
    let error = from_graph::<[Tagged<Shared<Rc<[u8; 1]>>>; 1]>(&graph).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::DoesNotFit { .. }));
    assert_eq!(error.to_string(), r#"$[0]: expected u8, found text "a""#);
}

#[test]
fn data_cannot_pass_for_a_pointer() {
    let forged = Named((0_u64, "", "", ByteBuf::new()));
    let graph = to_graph(&Tagged::Only { value: (Shared(Rc::new(7_u8)), forged) }).unwrap();
    refused!(from_graph::<Tagged<(Shared<Rc<u8>>, Shared<Rc<u8>>)>>(&graph), ErrorKind::DoesNotFit { .. });
}

#[test]
fn a_json_value_reads_newtypes_and_pointers_wherever_it_is() {
    #[derive(Serialize)]
    struct Written {
        id: u8,
        name: Named<Vec<Named<u8>>>,
        shared: Shared<Rc<Named<u8>>>,
    }
    let written = Written { id: 1, name: Named(vec![Named(7)]), shared: Shared(Rc::new(Named(8))) };
    let expected = json!({"name": [7], "shared": 8});
    let flat: Vec<Flat<BTreeMap<String, Value>>> = from_graph(&to_graph(&[&written; 2]).unwrap()).unwrap();
    assert_eq!(json!(flat[1].rest), expected);

    let graph = to_graph(&Tagged::Only { value: &written.name }).unwrap();
    assert_eq!(from_graph::<Tagged<Value>>(&graph).unwrap(), Tagged::Only { value: json!([7]) });
    assert_eq!(from_graph::<Tagged<Vec<u8>>>(&graph).unwrap(), Tagged::Only { value: vec![7] });
}

#[test]
fn one_value_that_needs_less_detail_leaves_its_neighbours_exact() {
    #[derive(Deserialize, PartialEq, Debug)]
    #[serde(untagged)]
    enum Loose {
        Number(u8),
        Named(Named<u8>),
        Other(Value),
    }
    let graph = to_graph(&(Named(1_u8), [Named("a")], Named(2_u8), 3_u8)).unwrap();
    let expected =
        [Loose::Named(Named(1)), Loose::Other(json!(["a"])), Loose::Named(Named(2)), Loose::Number(3)];
    assert_eq!(from_graph::<Vec<Loose>>(&graph).unwrap(), expected);
}

#[test]
fn nested_shapes_that_need_less_detail_are_not_tried_exponentially() {
    #[derive(Serialize)]
    struct Written {
        next: Option<Box<Written>>,
        extra: Named<u8>,
    }
    #[derive(Deserialize)]
    struct Read {
        next: Option<Box<Read>>,
        #[serde(flatten)]
        rest: BTreeMap<String, Value>,
    }
    let written = (0..100).fold(None, |next, extra| Some(Box::new(Written { next, extra: Named(extra) })));
    let read: Read = from_graph(&to_graph(&written.unwrap()).unwrap()).unwrap();
    let extras =
        std::iter::successors(Some(&read), |read| read.next.as_deref()).map(|read| &read.rest["extra"]);
    assert!(extras.cloned().eq((0..100).rev().map(Value::from)));
}

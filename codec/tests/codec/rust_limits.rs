//! The serde bridge refuses what would overflow the stack or fill the memory.

use std::cell::RefCell;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use truecopy::sharing::Shared;
use truecopy::{
    ErrorKind, Graph, Limits, Value, from_graph, from_graph_with, from_record, to_graph, to_graph_with,
    to_record,
};

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct List {
    value: u32,
    next: Option<Box<List>>,
}

#[derive(Serialize, Deserialize, Debug)]
#[serde(tag = "type")]
enum Tagged {
    List { value: u32, next: Option<Box<Tagged>> },
}

#[derive(Serialize, Deserialize, Default, Debug)]
struct Linked {
    next: Option<Shared<Rc<RefCell<Linked>>>>,
}

#[derive(Serialize, Deserialize)]
enum Variants {
    Fields { next: Option<Box<Variants>> },
    Items(u8, Option<Box<Variants>>),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged<T> {
    Only(T),
}

#[derive(Serialize, Deserialize)]
struct Flat<T> {
    #[serde(flatten)]
    rest: T,
}

/// Finds the longest chain that is written, and reads it back under the same limits.
fn longest_comes_back<T: Serialize + DeserializeOwned>(limits: Limits, chain: impl Fn(usize) -> T) -> usize {
    let lengths = Vec::from_iter(0..=limits.max_depth());
    let longest = lengths.partition_point(|&length| to_graph_with(&chain(length), limits).is_ok()) - 1;
    let graph = to_graph_with(&chain(longest), limits).unwrap();
    assert_eq!(to_graph_with(&from_graph_with::<T>(&graph, limits).unwrap(), limits).unwrap(), graph);
    longest
}

fn list(length: usize) -> Option<Box<List>> {
    (0..length as u32).fold(None, |next, value| Some(Box::new(List { value, next })))
}

fn linked(length: usize) -> Linked {
    (0..length).fold(Linked::default(), |next, _| Linked { next: Some(Shared(Rc::new(next.into()))) })
}

#[test]
fn whatever_is_written_is_read_under_the_same_limits() {
    let tagged = |length| (0..length).fold(None, |next, _| Some(Box::new(Tagged::List { value: 1, next })));
    let variants = |length| {
        let variant =
            |next, index| if index % 2 == 0 { Variants::Fields { next } } else { Variants::Items(1, next) };
        Untagged::Only((0..length).fold(None, |next, index| Some(Box::new(variant(next, index)))))
    };
    on_a_small_stack(move || {
        for max_depth in [7, 8, 9, 2000] {
            let limits = Limits::default().with_max_depth(max_depth);
            assert_eq!(longest_comes_back(limits, list), (max_depth - 1) / 2);
            assert_eq!(longest_comes_back(limits, tagged), (max_depth - 1) / 2);
            assert_eq!(longest_comes_back(limits, variants), (max_depth - 1) / 2);
            assert_eq!(longest_comes_back(limits, linked), (max_depth - 2) / 3);
            assert_eq!(
                longest_comes_back(limits, |length| Flat { rest: linked(length) }),
                (max_depth - 2) / 3
            );
        }
    });
}

#[test]
fn the_depth_does_not_depend_on_the_thread() {
    let (long, deep) = (list(800), Limits::default().with_max_depth(100_000));
    let on_a_tiny_stack = std::thread::Builder::new().stack_size(32 << 10);
    let back = on_a_tiny_stack.spawn(|| from_record(&to_record(&list(100)).unwrap()).unwrap()).unwrap();
    assert!(list(100) == back.join().unwrap());
    assert!(from_record::<Option<Box<List>>>(&to_record(&long).unwrap()).unwrap() == long);

    let long = list(40_000);
    let back: Untagged<Option<Box<List>>> =
        from_graph_with(&to_graph_with(&long, deep).unwrap(), deep).unwrap();
    let Untagged::Only(back) = back;
    for mut next in [long, back] {
        // One at a time, since dropping a list recurses.
        for value in (0..40_000).rev() {
            let node = next.unwrap();
            assert_eq!(node.value, value);
            next = node.next;
        }
    }
}

#[test]
fn a_chain_that_was_written_from_its_tail_is_read_from_its_head() {
    type Link = Shared<Rc<RefCell<Linked>>>;
    #[derive(Serialize, Deserialize)]
    struct Index {
        all: Vec<Link>,
    }
    #[derive(Serialize, Deserialize)]
    struct Store {
        #[serde(flatten)]
        index: Index,
        head: Link,
    }
    let mut all = vec![Link::default()];
    for next in 0..3000 {
        all.push(Shared(Rc::new(RefCell::new(Linked { next: Some(all[next].clone()) }))));
    }
    let mut store = Store { head: all[3000].clone(), index: Index { all } };
    let graph = to_graph(&store).unwrap();
    let mut back: Store = from_graph(&graph).unwrap();
    assert_eq!(to_graph(&back).unwrap(), graph);
    store.index.all.iter_mut().chain(&mut back.index.all).for_each(|link| link.borrow_mut().next = None);
}

#[test]
fn a_limit_is_not_taken_for_a_misfit_of_one_variant() {
    #[derive(Deserialize, Debug)]
    #[serde(untagged)]
    enum Either {
        Meant(#[expect(dead_code)] Shared<Rc<List>>),
        Other(serde::de::IgnoredAny),
    }
    let graph = to_graph(&Shared(Rc::new(list(20).unwrap()))).unwrap();
    assert!(matches!(from_graph(&graph), Ok(Either::Meant(_))));
    refused!(
        from_graph_with::<Either>(&graph, Limits::default().with_max_depth(9)),
        ErrorKind::NestedTooDeep { .. }
    );
}

#[test]
fn an_untracked_cycle_is_an_error_whatever_the_depth_limit() {
    struct Endless;
    impl Serialize for Endless {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let large_frame = std::hint::black_box([0_u8; 8192]);
            (large_frame[0], self).serialize(serializer)
        }
    }
    on_a_small_stack(|| {
        let mut graph = Graph::new();
        let tag = graph.text("List").unwrap();
        let ring = graph.record("", [("type", tag), ("value", Value::U32(1))]).unwrap();
        graph.set_field(ring, "next", ring).unwrap();
        graph.set_root(ring).unwrap();
        for limits in [Limits::default(), Limits::default().with_max_depth(usize::MAX)] {
            refused!(to_graph_with(&Endless, limits), ErrorKind::NestedTooDeep { .. });
            refused!(from_graph_with::<List>(&graph, limits), ErrorKind::NestedTooDeep { .. });
            refused!(from_graph_with::<Tagged>(&graph, limits), ErrorKind::NestedTooDeep { .. });
            refused!(from_graph_with::<Linked>(&graph, limits), ErrorKind::NestedTooDeep { .. });
        }
        let ring = Shared::<Rc<RefCell<Linked>>>::default();
        ring.borrow_mut().next = Some(ring.clone());
        assert!(serde_json::to_string(&ring).unwrap_err().to_string().contains("levels deep"));
        ring.borrow_mut().next = None;
    });
}

#[test]
fn a_type_that_unwraps_one_value_for_ever_is_stopped() {
    #[derive(Deserialize, Debug)]
    struct Onion(#[expect(dead_code)] Option<Box<Onion>>);
    on_a_small_stack(|| {
        refused!(from_graph::<Onion>(&to_graph(&1).unwrap()), ErrorKind::NestedTooDeep { .. });
    });
}

#[test]
fn the_limits_are_exact() {
    let value = vec![Some("abc")];
    let limits =
        Limits::default().with_max_depth(3).with_max_values(3).with_max_bytes(3).with_max_expansion(0);
    let graph = to_graph_with(&value, limits).unwrap();
    assert_eq!(from_graph_with::<Vec<Option<&str>>>(&graph, limits).unwrap(), value);
    refused!(to_graph_with(&value, limits.with_max_values(2)), ErrorKind::TooManyValues { .. });
    refused!(to_graph_with(&value, limits.with_max_bytes(2)), ErrorKind::TooManyBytes { .. });
    let shallow = limits.with_max_depth(2);
    refused!(to_graph_with(&value, shallow), ErrorKind::NestedTooDeep { levels: 2, .. });
    refused!(
        from_graph_with::<Vec<Option<&str>>>(&graph, shallow),
        ErrorKind::NestedTooDeep { levels: 2, .. }
    );
}

#[test]
fn shared_nodes_may_not_expand_without_end() {
    #[derive(Deserialize, Debug)]
    struct Tree(#[expect(dead_code)] Vec<Tree>);
    #[derive(Serialize, Deserialize, Default)]
    struct Lattice(Vec<Shared<Rc<Lattice>>>);
    let lattice = (0..64).fold(Lattice::default(), |below, _| Lattice(vec![Shared(Rc::new(below)); 2]));
    let graph = to_graph(&lattice).unwrap();
    let limits = Limits::default().with_max_expansion(1 << 20);
    refused!(from_graph_with::<Tree>(&graph, limits), ErrorKind::ExpandsTooFar { .. });
    assert_eq!(to_graph(&from_graph::<Lattice>(&graph).unwrap()).unwrap(), graph);

    let texts = to_graph(&vec![Shared::<Rc<str>>("a".repeat(1 << 20).into()); 100]).unwrap();
    refused!(from_graph::<Vec<&str>>(&texts), ErrorKind::ExpandsTooFar { .. });
}

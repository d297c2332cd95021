//! The serde bridge refuses what would overflow the stack or fill the memory.

use std::cell::RefCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize, Serializer};
use truecopy::sharing::Shared;
use truecopy::{ErrorKind, Graph, Limits, Value, from_graph, from_graph_with, to_graph, to_graph_with};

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

#[test]
fn lists_of_some_hundreds_pass() {
    on_a_small_stack(|| {
        let list = (0..400).fold(None, |next, value| Some(Box::new(List { value, next })));
        assert_eq!(from_graph::<Option<Box<List>>>(&to_graph(&list).unwrap()).unwrap(), list);
        let linked =
            (0..250).fold(Linked::default(), |next, _| Linked { next: Some(Shared(Rc::new(next.into()))) });
        let graph = to_graph(&linked).unwrap();
        assert_eq!(to_graph(&from_graph::<Linked>(&graph).unwrap()).unwrap(), graph);
    });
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
fn what_serde_buffers_is_replayed_within_the_stack() {
    on_a_small_stack(|| {
        let (mut graph, mut next, mut read) = (Graph::new(), Value::Null, 0);
        let tag = graph.text("List").unwrap();
        for length in 1..=1000 {
            next = graph.record("", [("type", tag), ("value", Value::U32(1)), ("next", next)]).unwrap();
            if length % 25 == 0 && from_graph::<Tagged>(graph.view(next).unwrap()).is_ok() {
                read = length;
            }
        }
        assert!((200..1000).contains(&read), "{read}");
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

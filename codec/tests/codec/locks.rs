//! A cycle of strong pointers is refused before a lock is taken twice, however it was entered.

use std::sync::{Arc, Mutex};

use serde::{Serialize, Serializer};
use truecopy::sharing::Shared;
use truecopy::{ErrorKind, to_graph};

#[track_caller]
fn cycle_at(value: &impl Serialize) -> String {
    match to_graph(value).unwrap_err().kind() {
        ErrorKind::StrongCycle { path, .. } => path.clone(),
        other => panic!("{other}"),
    }
}

/// Locks as serde does for a bare `Arc`, which shows no address.
struct Bare<T>(Arc<Mutex<T>>);

impl<T: Serialize> Serialize for Bare<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (*self.0).serialize(serializer)
    }
}

#[derive(Serialize, Default)]
struct Ring {
    next: Vec<Shared<Arc<Mutex<Ring>>>>,
}

#[test]
fn a_ring_is_refused_with_any_root() {
    for length in 1..4 {
        let nodes = Vec::from_iter((0..length).map(|_| Shared::<Arc<Mutex<Ring>>>::default()));
        for (index, node) in nodes.iter().enumerate() {
            node.lock().unwrap().next.push(nodes[(index + 1) % length].clone());
        }
        let (root, path) = (&nodes[0], format!("${}", ".next[0]".repeat(length)));
        assert_eq!(cycle_at(root), path);
        assert_eq!(cycle_at(&**root), path);
        assert_eq!(cycle_at(&***root), path);
        assert_eq!(cycle_at(&Bare(root.0.clone())), path);
        assert_eq!(cycle_at(&*root.lock().unwrap()), path);
        for error in [serde_json::to_string(root), serde_json::to_string(&Shared(root.0.clone()))] {
            assert!(error.unwrap_err().to_string().contains("a cycle of strong pointers"));
        }
        root.lock().unwrap().next.clear();
    }
}

#[test]
fn a_ring_is_refused_through_attributes_and_typed_fields() {
    #[derive(Serialize, Default)]
    struct Typed {
        #[serde(with = "truecopy::field::typed")]
        next: Option<Shared<Arc<Mutex<Typed>>>>,
    }
    let ring = Shared::<Arc<Mutex<Typed>>>::default();
    ring.lock().unwrap().next = Some(ring.clone());
    assert!(to_graph(&Bare(ring.0.clone())).unwrap_err().to_string().contains("a cycle of strong pointers"));
    ring.lock().unwrap().next = None;

    #[derive(Serialize)]
    enum Attributed {
        End,
        Next(#[serde(with = "truecopy::sharing")] Arc<Mutex<Attributed>>),
    }
    let ring = Arc::new(Mutex::new(Attributed::End));
    *ring.lock().unwrap() = Attributed::Next(ring.clone());
    assert_eq!(cycle_at(&Bare(ring.clone())), "$.Next");
    *ring.lock().unwrap() = Attributed::End;
}

#[test]
fn a_ring_is_refused_when_the_lock_holds_a_collection() {
    #[derive(Serialize)]
    struct Item(Shared<Arc<Mutex<Vec<Item>>>>);
    let ring = Arc::new(Mutex::new(Vec::new()));
    ring.lock().unwrap().push(Item(Shared(ring.clone())));
    assert_eq!(cycle_at(&*ring), "$[0]");
    assert_eq!(cycle_at(&ring), "$[0]");
    ring.lock().unwrap().clear();
}

#[test]
fn a_shared_node_under_a_bare_root_is_no_cycle() {
    let leaf = Shared::<Arc<Mutex<Ring>>>::default();
    let root = Arc::new(Mutex::new(Ring { next: vec![leaf.clone(), leaf] }));
    assert_eq!(to_graph(&root).unwrap().to_string(), "Ring{next: [&1 TruecopyShared(Ring{next: []}), *1]}");
}

#[test]
fn a_ring_is_refused_when_a_type_is_written_as_its_collection() {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Untagged {
        Many(Vec<Shared<Arc<Mutex<Untagged>>>>),
    }
    let ring = Arc::new(Mutex::new(Untagged::Many(Vec::new())));
    *ring.lock().unwrap() = Untagged::Many(vec![Shared(ring.clone())]);
    assert_eq!(cycle_at(&ring), "$[0]");
    *ring.lock().unwrap() = Untagged::Many(Vec::new());

    #[derive(Serialize, Default)]
    #[serde(transparent)]
    struct Inside(Mutex<Vec<Shared<Arc<Inside>>>>);
    let ring = Arc::new(Inside::default());
    ring.0.lock().unwrap().push(Shared(ring.clone()));
    assert_eq!(cycle_at(&ring), "$[0]");
    ring.0.lock().unwrap().clear();

    #[derive(Serialize, Default)]
    struct Boxed(Vec<Shared<Arc<Mutex<Box<Boxed>>>>>);
    let ring = Arc::new(Mutex::new(Box::new(Boxed::default())));
    ring.lock().unwrap().0.push(Shared(ring.clone()));
    assert_eq!(cycle_at(&ring), "$[0]");
    ring.lock().unwrap().0.clear();
}

#[test]
fn a_locked_collection_may_be_shared() {
    let shared = Shared(Arc::new(Mutex::new(vec![1_u8])));
    let both = Arc::new(vec![shared.clone(), shared]);
    assert_eq!(to_graph(&both).unwrap().to_string(), "[&1 TruecopyShared([1u8]), *1]");
}

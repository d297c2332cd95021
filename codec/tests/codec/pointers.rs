//! Sharing and cycles through the serde bridge.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::{Arc, RwLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use truecopy::sharing::{Shared, Standalone, WeakRef};
use truecopy::{ErrorKind, Graph, from_graph, from_record, to_graph, to_record};

type Text = Shared<Rc<str>>;

fn text(text: &str) -> Text {
    Shared(text.into())
}

#[track_caller]
fn reread<T: DeserializeOwned>(value: &impl Serialize) -> T {
    from_record(&to_record(value).unwrap()).unwrap()
}

#[test]
fn one_allocation_stays_one_and_two_stay_two() {
    #[derive(Serialize, Deserialize)]
    struct Holder {
        #[serde(with = "truecopy::sharing")]
        first: Rc<str>,
        maybe: Option<Text>,
        keyed: BTreeMap<Text, Text>,
        numbers: Vec<Shared<Arc<u8>>>,
    }
    let (name, number) = (text("a"), Shared(Arc::new(1)));
    let back: Holder = reread(&Holder {
        first: name.0.clone(),
        maybe: Some(name.clone()),
        keyed: BTreeMap::from([(name, text("a"))]),
        numbers: vec![number.clone(), number, Shared(Arc::new(1))],
    });
    assert_eq!(Rc::strong_count(&back.first), 3);
    assert_eq!(Vec::from_iter(back.numbers.iter().map(|number| Arc::strong_count(number))), [2, 2, 1]);
}

#[derive(Serialize, Deserialize, Default)]
struct Node {
    parent: WeakRef<Arc<RwLock<Node>>>,
    children: Vec<Link>,
}

type Link = Shared<Arc<RwLock<Node>>>;

fn family() -> (Link, Link) {
    let parent = Link::default();
    let child = Shared(Arc::new(RwLock::new(Node { parent: WeakRef::to(&parent.0), children: vec![] })));
    parent.write().unwrap().children.push(child.clone());
    (child, parent)
}

fn parent_of(child: &Link) -> Option<Arc<RwLock<Node>>> {
    child.read().unwrap().parent.upgrade()
}

#[track_caller]
fn assert_family((child, parent): &(Link, Link)) {
    assert!(Arc::ptr_eq(&parent_of(child).unwrap(), parent));
    assert!(Arc::ptr_eq(&parent.read().unwrap().children[0], child));
    assert_eq!((Arc::strong_count(parent), Arc::strong_count(child)), (1, 2));
}

#[test]
fn a_weak_pointer_may_come_before_its_owner() {
    assert_family(&reread(&family()));
}

#[test]
fn a_weak_pointer_whose_target_would_be_lost_is_refused() {
    let (child, parent) = family();
    let error = to_record(&**parent).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::UnownedTarget { path, .. } if path == "$.children[0].parent"));
    assert!(error.to_string().contains("to_record(&Shared(root))"));
    refused!(to_record(&child), ErrorKind::UnownedTarget { .. });

    assert!(parent_of(&reread(&Standalone(&child))).is_none());
    assert_family(&reread(&Standalone((&child, &parent))));
    drop(parent);
    assert!(parent_of(&reread(&child)).is_none());
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged<T> {
    Never(T, bool),
    Pair(T, ()),
}

#[derive(Serialize, Deserialize)]
struct Flat<T> {
    #[serde(flatten)]
    rest: T,
}

#[test]
fn sharing_crosses_into_untagged_and_flattened_shapes() {
    let (child, parent) = family();
    let value = (Flat { rest: BTreeMap::from([("child".to_owned(), child)]) }, Untagged::Pair(parent, ()));
    let (Flat { mut rest }, Untagged::Pair(parent, ())) = reread::<(Flat<BTreeMap<String, Link>>, _)>(&value)
    else {
        panic!("the wrong variant");
    };
    assert_family(&(rest.remove("child").unwrap(), parent));
}

#[test]
fn a_pointer_that_serde_would_dissolve_is_refused() {
    #[derive(Serialize)]
    enum Buffered {
        Fields { name: Text },
    }
    refused!(to_graph(&Flat { rest: family().1 }), ErrorKind::RefusedByType { .. });
    refused!(to_graph(&Flat { rest: Buffered::Fields { name: text("a") } }), ErrorKind::RefusedByType { .. });
}

#[test]
fn old_data_outlives_the_field_that_first_mentioned_a_node() {
    #[derive(Serialize)]
    struct Old {
        removed: Text,
        left: Text,
        right: Text,
        now_plain: Text,
    }
    #[derive(Deserialize)]
    struct New {
        #[serde(default)]
        added: u8,
        right: Text,
        left: Text,
        now_plain: String,
    }
    let name = text("a");
    let old = Old { removed: name.clone(), left: name.clone(), right: name.clone(), now_plain: name };
    let new: New = reread(&old);
    assert!(Rc::ptr_eq(&new.left, &new.right));
    assert_eq!((new.added, &**new.left, &*new.now_plain), (0, "a", "a"));
}

#[test]
fn a_graph_built_elsewhere_keeps_its_sharing() {
    let mut graph = Graph::new();
    let name = graph.text("a").unwrap();
    let root = graph.list([name, name]).unwrap();
    graph.set_root(root).unwrap();
    let (weak, strong): (WeakRef<Rc<str>>, Text) = from_graph(&graph).unwrap();
    assert!(Rc::ptr_eq(&weak.upgrade().unwrap(), &strong));
}

#[test]
fn another_format_gets_values_and_nulls() {
    let json = serde_json::to_string(&family().1).unwrap();
    assert_eq!(json, r#"{"parent":null,"children":[{"parent":null,"children":[]}]}"#);
    let back: Link = serde_json::from_str(&json).unwrap();
    assert!(parent_of(&back.read().unwrap().children[0]).is_none());
}

#[test]
fn temporaries_at_one_address_are_not_confused() {
    struct Fresh;
    impl Serialize for Fresh {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq((0..4).map(|number| Shared(Rc::new(number))))
        }
    }
    assert_eq!(reread::<Vec<i32>>(&Fresh), [0, 1, 2, 3]);
}

/// Makes calls of its own in the middle of another, one of which panics.
struct Nested(Text);

struct Panics;

impl Serialize for Panics {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        std::panic::resume_unwind(Box::new(()))
    }
}

impl<'de> Deserialize<'de> for Panics {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        std::panic::resume_unwind(Box::new(()))
    }
}

impl Serialize for Nested {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        assert!(catch_unwind(AssertUnwindSafe(|| to_graph(&(&self.0, Shared(Rc::new(Panics)))))).is_err());
        assert_eq!(serde_json::to_string(&self.0).unwrap(), r#""outer""#);
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Nested {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The same shape as the outer value, so that its nodes have the same numbers.
        let inner = to_record(&(text("inner"), 0, 0)).unwrap();
        assert!(catch_unwind(|| from_record::<(Text, Shared<Rc<Panics>>, u8)>(&inner)).is_err());
        assert_eq!(from_record::<(Text, u8, u8)>(&inner).unwrap().0, text("inner"));
        Text::deserialize(deserializer).map(Nested)
    }
}

#[test]
fn nested_and_panicking_calls_leave_the_outer_one_alone() {
    let name = text("outer");
    let (first, Nested(second), _third): (Text, Nested, Text) = reread(&(&name, Nested(name.clone()), &name));
    assert_eq!((Rc::strong_count(&first), second), (3, name.clone()));
    assert_eq!(Rc::weak_count(&name), 0);
}

#[test]
fn a_long_chain_of_weak_pointers_adds_no_depth() {
    #[derive(Serialize, Deserialize, Default)]
    struct Peer(RefCell<WeakRef<Rc<Peer>>>);
    let peers: Vec<Shared<Rc<Peer>>> = (0..20_000).map(|_| Shared::default()).collect();
    peers.windows(2).for_each(|pair| *pair[0].0.0.borrow_mut() = WeakRef::to(&pair[1].0));
    let back: Vec<Shared<Rc<Peer>>> = reread(&peers);
    assert!(back.windows(2).all(|pair| Rc::ptr_eq(&pair[0].0.0.borrow().upgrade().unwrap(), &pair[1])));
}

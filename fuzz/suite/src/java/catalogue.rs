//! The classes that generated values are made of, and which may stand where.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use truecopy_harness::plan::{Body, Element, Plan};

pub const OBJECT: &str = "java.lang.Object";
pub const STRING: &str = "java.lang.String";
pub const INTEGER: &str = "java.lang.Integer";

/// A declared type.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Declared {
    /// Empty for a type variable. No `demo` class has more than one.
    pub class: String,
    #[serde(rename = "final")]
    pub is_final: bool,
    pub args: Vec<Declared>,
}

#[derive(Deserialize)]
pub struct Described {
    pub kind: String,
    #[serde(rename = "final")]
    pub is_final: bool,
    #[serde(default)]
    pub fields: Vec<Field>,
    #[serde(default)]
    pub constants: Vec<Constant>,
}

#[derive(Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub declared: Declared,
}

#[derive(Deserialize)]
pub struct Constant {
    pub name: String,
    pub class: String,
}

#[derive(Clone, Copy)]
pub struct Class {
    pub name: &'static str,
    pub shape: Shape,
}

#[derive(Clone, Copy)]
pub enum Shape {
    /// With the name of its primitive type.
    Boxed(&'static str),
    Text,
    Bytes,
    Packed(Element),
    BigInteger,
    BigDecimal,
    Uuid,
    /// A date, an instant or a duration, with the names of its fields.
    Moment(&'static [&'static str]),
    Enum(&'static Described),
    Object(&'static Described),
    Array,
    Collection(Family, Making),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    List,
    Queue,
    Set,
    Map,
}

/// How a collection comes by its items, and their order.
#[derive(Clone, Copy, PartialEq)]
pub enum Making {
    Linked,
    Hashed,
    Sorted,
    /// `Collections.empty` and `singleton`: exactly this many.
    Fixed(usize),
    /// `List.of` and its kin, with the fewest and the most items.
    Of(usize, usize),
    AsList,
    Unmodifiable,
}

const INSTANT: Shape = Shape::Moment(&["seconds", "nanos"]);

/// The simplest come first.
const JDK: &[(&str, Shape)] = {
    use Family::{List, Map, Queue, Set};
    use Making::{AsList, Fixed, Hashed, Linked, Of, Sorted, Unmodifiable};
    use Shape::{Array, Boxed, Collection, Packed};
    &[
        ("java.lang.Long", Boxed("long")),
        (STRING, Shape::Text),
        (INTEGER, Boxed("int")),
        ("java.lang.Double", Boxed("double")),
        ("java.lang.Boolean", Boxed("boolean")),
        ("java.lang.Float", Boxed("float")),
        ("java.lang.Byte", Boxed("byte")),
        ("java.lang.Short", Boxed("short")),
        ("java.lang.Character", Boxed("char")),
        ("[B", Shape::Bytes),
        ("[Z", Packed(Element::Bool)),
        ("[S", Packed(Element::I16)),
        ("[C", Packed(Element::U16)),
        ("[I", Packed(Element::I32)),
        ("[J", Packed(Element::I64)),
        ("[F", Packed(Element::F32)),
        ("[D", Packed(Element::F64)),
        ("java.math.BigInteger", Shape::BigInteger),
        ("java.math.BigDecimal", Shape::BigDecimal),
        ("java.util.UUID", Shape::Uuid),
        ("java.util.Date", Shape::Moment(&["millis"])),
        ("java.sql.Date", Shape::Moment(&["millis"])),
        ("java.sql.Timestamp", INSTANT),
        ("java.time.Instant", INSTANT),
        ("java.time.Duration", INSTANT),
        ("java.time.LocalDate", Shape::Moment(&["year", "month", "day"])),
        ("java.util.ArrayList", Collection(List, Linked)),
        ("java.util.LinkedHashMap", Collection(Map, Linked)),
        ("java.util.LinkedHashSet", Collection(Set, Linked)),
        ("java.util.LinkedList", Collection(List, Linked)),
        ("java.util.ArrayDeque", Collection(Queue, Linked)),
        ("java.util.HashSet", Collection(Set, Hashed)),
        ("java.util.HashMap", Collection(Map, Hashed)),
        ("java.util.concurrent.ConcurrentHashMap", Collection(Map, Hashed)),
        ("java.util.TreeSet", Collection(Set, Sorted)),
        ("java.util.TreeMap", Collection(Map, Sorted)),
        ("java.util.Arrays$ArrayList", Collection(List, AsList)),
        ("java.util.Collections$EmptyList", Collection(List, Fixed(0))),
        ("java.util.Collections$EmptySet", Collection(Set, Fixed(0))),
        ("java.util.Collections$EmptyMap", Collection(Map, Fixed(0))),
        ("java.util.Collections$SingletonList", Collection(List, Fixed(1))),
        ("java.util.Collections$SingletonSet", Collection(Set, Fixed(1))),
        ("java.util.Collections$SingletonMap", Collection(Map, Fixed(1))),
        ("java.util.Collections$UnmodifiableRandomAccessList", Collection(List, Unmodifiable)),
        ("java.util.Collections$UnmodifiableMap", Collection(Map, Unmodifiable)),
        // Sets and maps of several have an order that changes with each run of the JVM.
        ("java.util.ImmutableCollections$List12", Collection(List, Of(1, 2))),
        ("java.util.ImmutableCollections$ListN", Collection(List, Of(0, usize::MAX))),
        ("java.util.ImmutableCollections$Set12", Collection(Set, Of(1, 1))),
        ("java.util.ImmutableCollections$SetN", Collection(Set, Of(0, 0))),
        ("java.util.ImmutableCollections$Map1", Collection(Map, Of(1, 1))),
        ("java.util.ImmutableCollections$MapN", Collection(Map, Of(0, 0))),
        ("[Ljava.lang.Object;", Array),
        ("[Ljava.lang.String;", Array),
        ("[Ljava.lang.Integer;", Array),
        ("[Ljava.lang.Number;", Array),
        ("[[I", Array),
        ("[[Ljava.lang.Object;", Array),
        ("[[Ljava.lang.String;", Array),
        ("[Ldemo.Point;", Array),
        ("[Ldemo.Tag;", Array),
        ("[Ldemo.Color;", Array),
        ("[Ldemo.Op;", Array),
    ]
};

static DEMO: LazyLock<BTreeMap<String, Described>> = LazyLock::new(|| {
    let mut described: BTreeMap<_, _> =
        serde_json::from_str(super::DESCRIPTOR).expect("the descriptor is sound");
    let object = Described { kind: "pojo".to_owned(), is_final: false, fields: vec![], constants: vec![] };
    described.insert(OBJECT.to_owned(), object);
    described
});

pub fn all() -> impl Iterator<Item = Class> + Clone {
    JDK.iter().map(|&(name, shape)| Class { name, shape }).chain(DEMO.iter().map(demo_class))
}

fn demo_class((name, described): (&'static String, &'static Described)) -> Class {
    Class {
        name,
        shape: if described.kind == "enum" { Shape::Enum(described) } else { Shape::Object(described) },
    }
}

pub fn named(name: &str) -> Option<Class> {
    DEMO.get_key_value(name)
        .map(demo_class)
        .or_else(|| all().take(JDK.len()).find(|class| class.name == name))
}

/// The class that a planned value asks for.
pub fn class_of(plan: &Plan) -> Option<&str> {
    Some(match plan {
        Plan::Bool(_) => "java.lang.Boolean",
        Plan::I8(_) => "java.lang.Byte",
        Plan::I16(_) => "java.lang.Short",
        Plan::I32(_) => INTEGER,
        Plan::I64(_) => "java.lang.Long",
        Plan::F32(_) => "java.lang.Float",
        Plan::F64(_) => "java.lang.Double",
        Plan::Char16(_) => "java.lang.Character",
        Plan::Node(node) if node.name.is_empty() => return natural_class(&node.body),
        Plan::Node(node) => &node.name,
        _ => return None,
    })
}

/// The class of a node that has no name.
pub fn natural_class(body: &Body) -> Option<&'static str> {
    Some(match *body {
        Body::Text(_) | Body::Utf16(_) => STRING,
        Body::Bytes(_) => "[B",
        Body::Array(element, _) => {
            all().find(|class| matches!(class.shape, Shape::Packed(it) if it == element))?.name
        }
        Body::List => "java.util.ArrayList",
        Body::Set => "java.util.LinkedHashSet",
        Body::Map => "java.util.LinkedHashMap",
        _ => return None,
    })
}

/// A node of that class, which has its name only if it needs one.
pub fn node(class: &str, body: Body, children: Vec<Plan>) -> Plan {
    Plan::node(if natural_class(&body) == Some(class) { "" } else { class }, body, children)
}

impl Family {
    pub fn body(self) -> Body {
        match self {
            Family::List | Family::Queue => Body::List,
            Family::Set => Body::Set,
            Family::Map => Body::Map,
        }
    }

    /// How many children make one item or entry.
    pub fn stride(self) -> usize {
        1 + usize::from(self == Family::Map)
    }
}

impl Declared {
    pub fn of(class: &str) -> Self {
        let is_final = match named(class).map(|class| class.shape) {
            Some(Shape::Enum(described) | Shape::Object(described)) => described.is_final,
            Some(Shape::Array) => Self::element_of(class).is_final,
            shape => matches!(shape, Some(Shape::Boxed(_) | Shape::Text | Shape::Bytes | Shape::Packed(_))),
        };
        Self { class: class.to_owned(), is_final, args: Vec::new() }
    }

    pub fn element_of(array: &str) -> Self {
        Self::of(array[1..].strip_prefix('L').map_or(&array[1..], |name| name.trim_end_matches(';')))
    }

    pub fn argument(&self, position: usize) -> Self {
        self.args.get(position).cloned().unwrap_or_else(|| Self::of(OBJECT))
    }

    /// The type of a field, in an object that was declared as this.
    pub fn field(&self, field: &Field) -> Self {
        if field.declared.class.is_empty() { self.argument(0) } else { field.declared.clone() }
    }

    pub fn is_primitive(&self) -> bool {
        !self.class.contains(['.', '['])
    }

    pub fn admits(&self, class: Class) -> bool {
        match (&*self.class, class.shape) {
            (OBJECT, _) => true,
            ("java.lang.Number", Shape::Boxed(primitive)) => !["boolean", "char"].contains(&primitive),
            ("java.lang.Number", shape) => matches!(shape, Shape::BigInteger | Shape::BigDecimal),
            ("java.util.List", Shape::Collection(family, _)) => family == Family::List,
            ("java.util.Set", Shape::Collection(family, _)) => family == Family::Set,
            ("java.util.Map", Shape::Collection(family, _)) => family == Family::Map,
            (declared, Shape::Boxed(primitive)) if declared == primitive => true,
            (declared, _) => declared == class.name,
        }
    }
}

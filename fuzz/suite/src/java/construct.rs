//! Making of any plan a value that Java could build.
//!
//! What does not suit its place becomes null, or zero, or is left out. A reference picks among the earlier
//! objects that do suit it. Numbers are brought into range, and keys into the order that Java keeps.

use num_bigint::BigInt;
use truecopy_harness::plan::{Body, Element, Node, Plan};

use super::catalogue::{self, Class, Declared, Family, INTEGER, Making, OBJECT, STRING, Shape, node};
use super::{generate, notation};

/// This many keys with one hash stay a plain chain, in the order put in, in a table of any size.
const MOST_COLLIDING: usize = 7;

pub(super) fn construct(wish: &Plan, hazards: bool) -> Plan {
    Constructor { hazards, made: Vec::new() }.value(wish, &Declared::of(OBJECT), false)
}

struct Constructor {
    hazards: bool,
    /// One for each node so far, as plans number them. `None` if nothing can refer to it.
    made: Vec<Option<Made>>,
}

struct Made {
    class: Class,
    arguments: Vec<Declared>,
    is_open: bool,
    /// Kept if it is a string or a constant, which later values are compared with.
    plan: Option<Plan>,
}

impl Constructor {
    /// A holder that `is_mutable` can be given a value that was built after it.
    fn value(&mut self, wish: &Plan, declared: &Declared, is_mutable: bool) -> Plan {
        let class =
            catalogue::class_of(wish).and_then(catalogue::named).filter(|&class| declared.admits(class));
        let plan = match (wish, class) {
            (&Plan::Ref(choice), _) => {
                let suitable =
                    Vec::from_iter((0..self.made.len()).filter(|&it| self.suits(it, declared, is_mutable)));
                (choice as usize).checked_rem(suitable.len()).map(|at| Plan::Ref(suitable[at] as u32))
            }
            (Plan::Node(wish), Some(class)) => self.object(wish, class, declared),
            (&Plan::F32(bits), Some(_)) => Some(Plan::F32(java_float(Element::F32, bits.into()) as u32)),
            (&Plan::F64(bits), Some(_)) => Some(Plan::F64(java_float(Element::F64, bits))),
            (scalar, class) => class.map(|_| scalar.clone()),
        };
        plan.unwrap_or_else(|| {
            if declared.is_primitive() { generate::zero(&declared.class) } else { Plan::Null }
        })
    }

    fn suits(&self, number: usize, declared: &Declared, holder_is_mutable: bool) -> bool {
        let Some(made) = &self.made[number] else { return false };
        let changes_class = matches!(made.class.shape, Shape::Collection(_, Making::Of(..) | Making::AsList));
        let needs_patching = made.is_open && !is_mutable(made.class);
        declared.admits(made.class)
            && (declared.args.is_empty() || declared.args == made.arguments)
            && (self.hazards || !changes_class)
            && (!needs_patching || (self.hazards && holder_is_mutable))
    }

    fn object(&mut self, wish: &Node, class: Class, declared: &Declared) -> Option<Plan> {
        let number = self.made.len();
        let made = Made { class, arguments: declared.args.clone(), is_open: true, plan: None };
        self.made.push(Some(made).filter(|_| !matches!(class.shape, Shape::Enum(_))));
        let Some(plan) = self.body(wish, class, declared) else {
            self.made.truncate(number);
            return None;
        };
        let is_constant = is_constant(class, &plan, self.hazards);
        let is_twin =
            |made: &Option<Made>| made.as_ref().is_some_and(|made| made.plan.as_ref() == Some(&plan));
        if is_constant && let Some(twin) = self.made.iter().position(is_twin) {
            self.made.truncate(number);
            return self.suits(twin, declared, false).then_some(Plan::Ref(twin as u32));
        }
        if let Some(made) = &mut self.made[number] {
            (made.is_open, made.plan) = (false, (is_constant || class.name == STRING).then(|| plan.clone()));
        }
        Some(plan)
    }

    fn body(&mut self, wish: &Node, class: Class, declared: &Declared) -> Option<Plan> {
        let number = |position: usize| match wish.children.get(position) {
            Some(&Plan::I64(number)) => number,
            Some(&Plan::I32(number)) => number.into(),
            _ => 0,
        };
        let (body, children) = match (class.shape, &wish.body) {
            (Shape::Text, Body::Utf16(units)) => {
                (String::from_utf16(units).map_or(wish.body.clone(), Body::Text), vec![])
            }
            (Shape::Text, Body::Text(_)) | (Shape::Bytes, Body::Bytes(_)) => (wish.body.clone(), vec![]),
            (Shape::Packed(element), Body::Array(_, bits)) => {
                (Body::Array(element, bits.iter().map(|&bits| java_float(element, bits)).collect()), vec![])
            }
            (Shape::BigInteger, Body::Bytes(bytes)) => {
                return Some(notation::big_integer(&BigInt::from_signed_bytes_be(bytes)));
            }
            (Shape::BigDecimal, _) => {
                let Some(Plan::Node(unscaled)) = wish.children.first() else { return None };
                let Body::Bytes(bytes) = &unscaled.body else { return None };
                let unscaled = BigInt::from_signed_bytes_be(bytes);
                self.made.extend(i64::try_from(&unscaled).is_err().then_some(None));
                return Some(notation::big_decimal(&unscaled, number(1) as i32));
            }
            (Shape::Uuid, _) => {
                let mut text = format!("{:016x}{:016x}", number(0), number(1));
                [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
                (Body::Text(text), vec![])
            }
            (Shape::Moment(fields), _) => {
                (notation::record(fields), moment(class.name, [0, 1, 2].map(number)))
            }
            (Shape::Enum(described), &Body::Variant(index, _)) => {
                let ordinal = index as usize % described.constants.len();
                (Body::Variant(ordinal as u32, described.constants[ordinal].name.clone()), vec![])
            }
            (Shape::Object(described), _) => {
                let fields =
                    described.fields.iter().zip(wish.children.iter().chain(std::iter::repeat(&Plan::Null)));
                let values =
                    fields.map(|(field, wish)| self.value(wish, &declared.field(field), is_mutable(class)));
                (
                    Body::Record(described.fields.iter().map(|field| field.name.clone()).collect()),
                    values.collect(),
                )
            }
            (Shape::Array, _) => {
                let element = Declared::element_of(class.name);
                (Body::List, wish.children.iter().map(|wish| self.value(wish, &element, true)).collect())
            }
            (Shape::Collection(family, making), _) => {
                return self.collection(wish, class, (family, making), declared);
            }
            _ => return None,
        };
        Some(node(class.name, body, children))
    }

    fn collection(
        &mut self,
        wish: &Node,
        class: Class,
        (family, making): (Family, Making),
        declared: &Declared,
    ) -> Option<Plan> {
        let (key_type, size) = (declared.argument(0), wish.children.len() / family.stride());
        let has_comparator =
            making == Making::Sorted && wish.body == Body::Tuple && key_type.admits(string());
        if has_comparator {
            self.made.extend([None, None]);
        }
        let (fewest, most) = match making {
            Making::Unmodifiable if !self.hazards => return None,
            Making::Fixed(size) => (size, size),
            Making::Of(fewest, most) => (fewest, most),
            Making::Hashed => (0, MOST_COLLIDING),
            _ => (0, usize::MAX),
        };
        let holds_null = !matches!(making, Making::Of(..))
            && family != Family::Queue
            && !class.name.contains("Concurrent");
        let (mut children, mut keys) = (Vec::new(), Vec::new());
        for (position, entry) in wish.children.chunks_exact(family.stride()).take(most).enumerate() {
            let before = self.made.len();
            let first = if matches!(family, Family::List | Family::Queue) {
                Some(self.value(&entry[0], &key_type, is_mutable(class)))
            } else if making == Making::Sorted || (making == Making::Hashed && size > 1) {
                let prefers_text = has_comparator || matches!(wish.children[0], Plan::Node(_));
                let rank = if has_comparator { size - position } else { position };
                ordered_key(making, rank, prefers_text, &key_type)
                    .and_then(|key| self.key(&key, &key_type, &mut keys))
            } else {
                self.key(&entry[0], &key_type, &mut keys)
            };
            let second = entry.get(1).map(|wish| self.value(wish, &declared.argument(1), is_mutable(class)));
            match first {
                Some(first) if holds_null || (first != Plan::Null && second != Some(Plan::Null)) => {
                    children.extend([first].into_iter().chain(second));
                }
                _ => self.made.truncate(before),
            }
        }
        let size = children.len() / family.stride();
        if size < fewest || (class.name.ends_with("$ListN") && (1..=2).contains(&size)) {
            return None;
        }
        let comparator = has_comparator.then(|| Plan::node("demo.Desc", Body::Record(vec![]), vec![]));
        Some(notation::collection(class.name, family.body(), comparator, children))
    }

    /// A key whose hash does not depend on the rest of the graph, and that equals none of `keys`.
    fn key(&mut self, wish: &Plan, declared: &Declared, keys: &mut Vec<Plan>) -> Option<Plan> {
        let key = self.value(wish, declared, false);
        let compared = match &key {
            &Plan::Ref(number) => {
                self.made[number as usize].as_ref().filter(|it| it.class.name == STRING)?.plan.clone()?
            }
            // Lists of other classes may be equal, so all count as one.
            Plan::Node(_) if declared.class == "java.util.List" => Plan::Unit,
            Plan::Node(node) if !matches!(node.body, Body::Text(_) | Body::Utf16(_) | Body::Variant(..)) => {
                return None;
            }
            _ => key.clone(),
        };
        (!keys.contains(&compared)).then(|| keys.push(compared)).map(|()| key)
    }
}

fn string() -> Class {
    Class { name: STRING, shape: Shape::Text }
}

/// The key that a sorted or a hashed collection puts at `rank`, if the type has such keys.
fn ordered_key(making: Making, rank: usize, prefers_text: bool, declared: &Declared) -> Option<Plan> {
    if declared.class == STRING || (declared.class == OBJECT && prefers_text) {
        // "Aa" and "BB" have one hash, and so have all strings of as many such pairs.
        let colliding = || [1, 2, 4].map(|bit| if rank & bit == 0 { "Aa" } else { "BB" }).concat();
        return Some(Plan::text(if making == Making::Sorted { format!("k{rank:04}") } else { colliding() }));
    }
    [OBJECT, INTEGER].contains(&&*declared.class).then_some(Plan::I32(64 * rank as i32))
}

/// Whether an instance can exist before what it holds does.
fn is_mutable(class: Class) -> bool {
    match class.shape {
        Shape::Object(described) => described.kind == "pojo",
        Shape::Collection(_, making) => matches!(making, Making::Linked | Making::Hashed | Making::Sorted),
        _ => true,
    }
}

/// Whether the JDK has one instance of this value; or, without `hazards`, whether Kryo reads it as one.
fn is_constant(class: Class, plan: &Plan, hazards: bool) -> bool {
    let Plan::Node(node) = plan else { return false };
    match (class.shape, &node.body, &node.children[..]) {
        (Shape::Collection(_, Making::Fixed(_) | Making::Of(..)), _, []) => true,
        (Shape::Moment(_), _, [Plan::I64(0), Plan::I32(0)]) => class.name.starts_with("java.time"),
        _ if hazards => false,
        (Shape::Text, Body::Text(text), _) => text.is_empty(),
        (Shape::BigInteger, Body::Bytes(bytes), _) => bytes.len() == 1,
        (Shape::BigDecimal, _, [Plan::I64(0..=10), _]) => true,
        _ => false,
    }
}

/// The bits of an element, with any NaN made Java's own.
fn java_float(element: Element, bits: u64) -> u64 {
    match element {
        Element::F32 if f32::from_bits(bits as u32).is_nan() => 0x7fc0_0000,
        Element::F64 if f64::from_bits(bits).is_nan() => 0x7ff8_0000_0000_0000,
        _ => bits,
    }
}

fn moment(class: &str, [first, second, third]: [i64; 3]) -> Vec<Plan> {
    let seconds = match class {
        "java.time.Duration" => first,
        "java.time.Instant" => first.clamp(-31_557_014_167_219_200, 31_556_889_864_403_199),
        "java.sql.Timestamp" => first.clamp(i64::MIN / 1000, i64::MAX / 1000 - 1),
        "java.time.LocalDate" => {
            let (year, month) = (first.clamp(-999_999_999, 999_999_999), second.rem_euclid(12));
            let is_leap = year % 400 == 0 || (year % 4 == 0 && year % 100 != 0);
            let days = [31, 28 + i64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month as usize];
            return [year, month + 1, third.rem_euclid(days) + 1].map(|part| Plan::I32(part as i32)).into();
        }
        _ => return vec![Plan::I64(first)],
    };
    vec![Plan::I64(seconds), Plan::I32(second.rem_euclid(1_000_000_000) as i32)]
}

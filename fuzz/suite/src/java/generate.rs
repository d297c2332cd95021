//! Choosing a value of a declared type. [`construct`](super::construct) then makes it one that Java allows.

use truecopy_harness::Source;
use truecopy_harness::plan::{Body, Element, Plan};

use super::catalogue::{self, Class, Declared, Family, Making, OBJECT, Shape, node};

const MOST_VALUES: usize = 40;
const MOST_LEVELS: usize = 8;

/// Sizes on each side of where a collection's or a map's length, or a reference, takes another byte.
const EDGE_SIZES: &[usize] = &[62, 63, 126, 127];

/// Classes that hold anything, which sharing and cycles need.
const HOLDERS: &[&str] = &[
    "java.util.ArrayList",
    "java.util.LinkedHashMap",
    "demo.Pair",
    "[Ljava.lang.Object;",
    "java.util.ImmutableCollections$List12",
    "java.util.HashMap",
    "demo.Rec",
    "java.util.ArrayList",
];

pub(super) fn wish(source: &mut Source<'_>) -> Plan {
    Generator { source, values: 0 }.value(&Declared::of(OBJECT), 0)
}

struct Generator<'s, 'a> {
    source: &'s mut Source<'a>,
    values: usize,
}

impl Generator<'_, '_> {
    fn value(&mut self, declared: &Declared, level: usize) -> Plan {
        self.values += 1;
        if !declared.is_primitive() {
            match self.source.below(if level == 0 { 200 } else { 16 }) {
                0 => return Plan::Null,
                _ if level > MOST_LEVELS || self.values > MOST_VALUES => return Plan::Null,
                13..16 => return Plan::Ref(self.source.byte().into()),
                _ => {}
            }
        }
        let class = self.class(declared, level);
        self.instance(class, declared, level + 1)
    }

    fn class(&mut self, declared: &Declared, level: usize) -> Class {
        let favoured = match self.source.below(if level == 0 { 4 } else { 8 }) {
            1 | 2 => catalogue::named(self.source.pick(HOLDERS)),
            4 | 5 => catalogue::all().nth(self.source.below(3)),
            _ => None,
        };
        favoured.filter(|&class| declared.admits(class)).unwrap_or_else(|| {
            self.source.pick(&Vec::from_iter(catalogue::all().filter(|&class| declared.admits(class))))
        })
    }

    fn instance(&mut self, class: Class, declared: &Declared, level: usize) -> Plan {
        let source = &mut *self.source;
        let (body, children) = match class.shape {
            Shape::Boxed(primitive) => return boxed(source, primitive),
            Shape::Text if source.one_in(8) => (source.utf16(), vec![]),
            Shape::Text => (source.text(), vec![]),
            Shape::Bytes => (source.blob(), vec![]),
            Shape::Packed(element) => {
                (Body::Array(element, source.several(0, 4, |it| bits(it, element))), vec![])
            }
            Shape::BigInteger => (big_integer(source), vec![]),
            Shape::BigDecimal => {
                let unscaled = Plan::node("", big_integer(source), vec![]);
                (Body::Tuple, vec![unscaled, Plan::I32(source.bits(32) as i32)])
            }
            Shape::Uuid => (Body::Tuple, numbers(source, 2)),
            Shape::Moment(fields) => (Body::Tuple, numbers(source, fields.len())),
            Shape::Enum(_) => (Body::Variant(source.below(6) as u32, String::new()), vec![]),
            Shape::Object(described) => {
                let fields = described.fields.iter().map(|field| self.value(&declared.field(field), level));
                (Body::Tuple, fields.collect())
            }
            Shape::Array => (Body::List, self.items(&[Declared::element_of(class.name)], 0, level)),
            Shape::Collection(family, making) => {
                let has_comparator = making == Making::Sorted && source.one_in(2);
                let types = Vec::from_iter((0..family.stride()).map(|position| declared.argument(position)));
                let fewest = usize::from(matches!(making, Making::Fixed(1) | Making::Of(1, _)));
                let mut items = self.items(&types, fewest, level);
                if making == Making::Linked && family == Family::Map && items.len() >= 2 * EDGE_SIZES[0] {
                    (0..).zip(items.iter_mut().step_by(2)).for_each(|(number, key)| *key = Plan::I32(number));
                }
                (if has_comparator { Body::Tuple } else { family.body() }, items)
            }
        };
        node(class.name, body, children)
    }

    /// Items of these types in turn. Often they are all of one class, which Kryo writes in another way.
    fn items(&mut self, types: &[Declared], fewest: usize, level: usize) -> Vec<Plan> {
        let mut types = types.to_vec();
        if types[0].class == OBJECT && self.source.one_in(2) {
            types[0] = Declared::of(self.class(&types[0], level).name);
        }
        let len = fewest.max(self.source.below(5));
        let items =
            Vec::from_iter(types.iter().cycle().take(len * types.len()).map(|it| self.value(it, level)));
        let is_flat = items.iter().all(|item| !matches!(item, Plan::Node(node) if !node.children.is_empty()));
        if !(is_flat && self.source.one_in(24)) {
            return items;
        }
        items.iter().cycle().take(self.source.pick(EDGE_SIZES) * types.len()).cloned().collect()
    }
}

fn boxed(source: &mut Source<'_>, primitive: &str) -> Plan {
    match primitive {
        "boolean" => Plan::Bool(source.one_in(2)),
        "byte" => Plan::I8(source.bits(8) as i8),
        "short" => Plan::I16(source.bits(16) as i16),
        "char" => Plan::Char16(source.bits(16) as u16),
        "int" => Plan::I32(source.bits(32) as i32),
        "float" => Plan::F32(source.float(32) as u32),
        "double" => Plan::F64(source.float(64)),
        _ => Plan::I64(source.bits(64) as i64),
    }
}

/// The zero of a primitive type.
pub(super) fn zero(primitive: &str) -> Plan {
    boxed(&mut Source::new(&[]), primitive)
}

fn bits(source: &mut Source<'_>, element: Element) -> u64 {
    match element {
        Element::F32 | Element::F64 => source.float(element.width()),
        _ => source.bits(element.width()),
    }
}

fn numbers(source: &mut Source<'_>, len: usize) -> Vec<Plan> {
    source.several(len, len, |source| Plan::I64(source.bits(64) as i64))
}

fn big_integer(source: &mut Source<'_>) -> Body {
    Body::Bytes(source.several(1, 2, |source| source.bits(64).to_be_bytes()).concat())
}

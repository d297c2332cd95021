//! The JSON notation of the test vectors, to and from graphs.
//!
//! A value is `null`, or an object whose kind is in `t`. An object that Kryo tracks has an `id`, counted
//! depth first, and later mentions of it are `{"t": "ref", "id": n}`. Both directions recurse.

use std::collections::HashMap;
use std::str::FromStr;

use num_bigint::BigInt;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use truecopy::BIG_INTEGER;
use truecopy::{Graph, Kind, NodeId, Value, View};
use truecopy_harness::plan::{Body, Element, Plan};

use super::catalogue::{self, Family, Shape, node};

const BIG_DECIMAL: &str = "java.math.BigDecimal";
const UUID: &str = "java.util.UUID";

/// The kinds that are records of a few numbers, with their classes.
const MOMENTS: [(&str, &str); 6] = [
    ("date", "java.util.Date"),
    ("date", "java.sql.Date"),
    ("timestamp", "java.sql.Timestamp"),
    ("instant", "java.time.Instant"),
    ("duration", "java.time.Duration"),
    ("localdate", "java.time.LocalDate"),
];

/// The value as the notation states it, or why it cannot.
pub fn from_graph(value: View<'_>) -> Result<Json, String> {
    ToJson::default().value(value).ok_or_else(|| format!("the notation cannot state {value:.200}"))
}

/// The graph that Kryo's reader gives for a stated value, or what is wrong with the statement.
pub fn to_graph(stated: &Json) -> Result<Graph, String> {
    let plan = FromJson::default().value(stated);
    plan.map(|plan| plan.to_graph())
        .ok_or_else(|| format!("not a value in the notation: {:.200}", stated.to_string()))
}

pub(super) fn record(fields: &[&str]) -> Body {
    Body::Record(fields.iter().map(|&field| field.to_owned()).collect())
}

pub(super) fn big_integer(number: &BigInt) -> Plan {
    Plan::node(BIG_INTEGER, Body::Bytes(number.to_signed_bytes_be()), vec![])
}

pub(super) fn big_decimal(unscaled: &BigInt, scale: i32) -> Plan {
    let unscaled = i64::try_from(unscaled).map_or_else(|_| big_integer(unscaled), Plan::I64);
    Plan::node(BIG_DECIMAL, record(&["unscaled", "scale"]), vec![unscaled, Plan::I32(scale)])
}

pub(super) fn collection(class: &str, body: Body, comparator: Option<Plan>, children: Vec<Plan>) -> Plan {
    let Some(comparator) = comparator else { return node(class, body, children) };
    let fields = record(&["comparator", if body == Body::Map { "entries" } else { "items" }]);
    Plan::node(class, fields, vec![comparator, Plan::node("", body, children)])
}

fn is_sorted(class: &str) -> bool {
    ["java.util.TreeSet", "java.util.TreeMap"].contains(&class)
}

#[derive(Default)]
struct ToJson {
    ids: HashMap<NodeId, usize>,
}

impl ToJson {
    fn value(&mut self, value: View<'_>) -> Option<Json> {
        let node = match value.value() {
            Value::Node(node) => node,
            scalar => return stated_scalar(scalar),
        };
        if let Some((ordinal, name)) = value.variant() {
            return Some(json!({"t": "enum", "class": value.type_name()?, "name": name, "ordinal": ordinal}));
        }
        if let Some(id) = self.ids.get(&node) {
            return Some(json!({"t": "ref", "id": id}));
        }
        let id = self.ids.len();
        self.ids.insert(node, id);
        let mut stated = self.object(value)?;
        stated["id"] = id.into();
        Some(stated)
    }

    fn object(&mut self, value: View<'_>) -> Option<Json> {
        let class = value.type_name().or_else(|| catalogue::natural_class(&Body::capture(value)))?;
        Some(match value.kind() {
            Kind::Text => json!({"t": if class == UUID { "uuid" } else { "str" }, "v": value.as_str()}),
            Kind::Text16 => json!({"t": "str", "utf16": value.to_utf16()}),
            Kind::Bytes if class == BIG_INTEGER => json!({"t": "bigint", "v": decimal(value)?}),
            Kind::Bytes => json!({"t": "bytes", "hex": hex::encode(value.as_bytes()?)}),
            _ if class.starts_with('[') => json!({"t": "array", "class": class, "items": self.items(value)?}),
            Kind::List | Kind::Set | Kind::Map => self.collection(class, None, value)?,
            Kind::Record if is_sorted(class) => self.collection(class, value.get(0), value.get(1)?)?,
            Kind::Record if class == BIG_DECIMAL => {
                json!({"t": "bigdec", "unscaled": decimal(value.get(0)?)?, "scale": whole(value.get(1)?)?})
            }
            Kind::Record => match MOMENTS.iter().find(|(_, known)| *known == class) {
                Some(&(kind, _)) => stated_moment(kind, class, value)?,
                None => {
                    let fields = value.fields().map(|(name, field)| Some(json!([name, self.value(field)?])));
                    json!({"t": "obj", "class": class, "fields": fields.collect::<Option<Vec<_>>>()?})
                }
            },
            _ => return None,
        })
    }

    fn collection(&mut self, class: &str, comparator: Option<View<'_>>, contents: View<'_>) -> Option<Json> {
        let mut stated = json!({"t": "coll", "class": class});
        if is_sorted(class) {
            stated["comparator"] =
                comparator.map_or(Some(Json::Null), |comparator| self.value(comparator))?;
        }
        if contents.kind() == Kind::Map {
            let entries = contents
                .entries()
                .map(|(key, value)| Some(Json::from([self.value(key)?, self.value(value)?])));
            stated["entries"] = entries.collect::<Option<Json>>()?;
            stated["t"] = "map".into();
        } else {
            stated["items"] = self.items(contents)?;
        }
        Some(stated)
    }

    fn items(&mut self, holder: View<'_>) -> Option<Json> {
        let item = |index| match holder.get(index)?.value() {
            Value::U16(unit) if holder.kind().is_array() => stated_scalar(Value::Char16(unit)),
            _ => self.value(holder.get(index)?),
        };
        (0..holder.len()).map(item).collect()
    }
}

fn stated_scalar(scalar: Value) -> Option<Json> {
    Some(match scalar {
        Value::Null => Json::Null,
        Value::Bool(v) => json!({"t": "bool", "v": v}),
        Value::I8(v) => json!({"t": "i8", "v": v}),
        Value::I16(v) => json!({"t": "i16", "v": v}),
        Value::I32(v) => json!({"t": "i32", "v": v}),
        Value::I64(v) => json!({"t": "i64", "v": v.to_string()}),
        Value::Char16(v) => json!({"t": "char", "v": v}),
        Value::F32(v) => json!({"t": "f32", "bits": format!("{:08x}", v.to_bits())}),
        Value::F64(v) => json!({"t": "f64", "bits": format!("{:016x}", v.to_bits())}),
        _ => return None,
    })
}

fn stated_moment(kind: &str, class: &str, value: View<'_>) -> Option<Json> {
    let part = |position| whole(value.get(position)?);
    Some(match kind {
        "date" => json!({"t": kind, "class": class, "millis": part(0)?.to_string()}),
        "timestamp" => {
            let millis = part(0)?.wrapping_mul(1000).wrapping_add(part(1)? / 1_000_000);
            json!({"t": kind, "millis": millis.to_string(), "nanos": part(1)?})
        }
        "localdate" => json!({"t": kind, "year": part(0)?, "month": part(1)?, "day": part(2)?}),
        _ => json!({"t": kind, "seconds": part(0)?.to_string(), "nanos": part(1)?}),
    })
}

/// The value of an i32 or an i64.
pub(super) fn whole(number: View<'_>) -> Option<i64> {
    match number.value() {
        Value::I32(number) => Some(number.into()),
        Value::I64(number) => Some(number),
        _ => None,
    }
}

/// The value of a `BigInteger`, or of a `BigDecimal`'s unscaled part.
pub(super) fn integer(number: View<'_>) -> Option<BigInt> {
    number.as_bytes().map(BigInt::from_signed_bytes_be).or_else(|| whole(number).map(BigInt::from))
}

fn decimal(number: View<'_>) -> Option<String> {
    integer(number).map(|number| number.to_string())
}

#[derive(Default)]
struct FromJson {
    nodes: u32,
    /// A plan numbers every node, and the notation only those that Java tracks.
    numbers: HashMap<u64, u32>,
}

fn get<T: DeserializeOwned>(stated: &Json, key: &str) -> Option<T> {
    T::deserialize(stated.get(key)?).ok()
}

fn parsed<T: FromStr>(stated: &Json, key: &str) -> Option<T> {
    stated[key].as_str()?.parse().ok()
}

impl FromJson {
    fn value(&mut self, stated: &Json) -> Option<Plan> {
        if stated.is_null() {
            return Some(Plan::Null);
        }
        let bits = || u64::from_str_radix(stated["bits"].as_str()?, 16).ok();
        Some(match stated["t"].as_str()? {
            "bool" => Plan::Bool(get(stated, "v")?),
            "i8" => Plan::I8(get(stated, "v")?),
            "i16" => Plan::I16(get(stated, "v")?),
            "i32" => Plan::I32(get(stated, "v")?),
            "i64" => Plan::I64(parsed(stated, "v")?),
            "char" => Plan::Char16(get(stated, "v")?),
            "f32" => Plan::F32(bits()?.try_into().ok()?),
            "f64" => Plan::F64(bits()?),
            "ref" => Plan::Ref(*self.numbers.get(&get(stated, "id")?)?),
            kind => {
                self.numbers.extend(get(stated, "id").map(|id| (id, self.nodes)));
                self.nodes += 1;
                self.node(kind, stated)?
            }
        })
    }

    fn node(&mut self, kind: &str, stated: &Json) -> Option<Plan> {
        let class = || stated["class"].as_str();
        Some(match kind {
            "enum" => {
                Plan::node(class()?, Body::Variant(get(stated, "ordinal")?, get(stated, "name")?), vec![])
            }
            "str" if stated["v"].is_null() => Plan::node("", Body::Utf16(get(stated, "utf16")?), vec![]),
            "str" => Plan::text(stated["v"].as_str()?),
            "uuid" => Plan::node(UUID, Body::Text(get(stated, "v")?), vec![]),
            "bytes" => Plan::node("", Body::Bytes(hex::decode(stated["hex"].as_str()?).ok()?), vec![]),
            "bigint" => big_integer(&parsed(stated, "v")?),
            "bigdec" => {
                let unscaled: BigInt = parsed(stated, "unscaled")?;
                self.nodes += u32::from(i64::try_from(&unscaled).is_err());
                big_decimal(&unscaled, get(stated, "scale")?)
            }
            "array" => {
                let items = self.values(stated["items"].as_array()?)?;
                match catalogue::named(class()?).map(|class| class.shape) {
                    Some(Shape::Packed(element)) => packed(element, &items)?,
                    _ => Plan::node(class()?, Body::List, items),
                }
            }
            "coll" | "map" => self.collection(class()?, stated)?,
            "obj" => {
                let fields = stated["fields"].as_array()?;
                let names =
                    fields.iter().map(|field| Some(field[0].as_str()?.to_owned())).collect::<Option<_>>()?;
                Plan::node(class()?, Body::Record(names), self.values(fields.iter().map(|field| &field[1]))?)
            }
            _ => planned_moment(kind, stated)?,
        })
    }

    fn collection(&mut self, class: &str, stated: &Json) -> Option<Plan> {
        let comparator =
            Some(self.value(&stated["comparator"])?).filter(|comparator| *comparator != Plan::Null);
        self.nodes += u32::from(comparator.is_some());
        let (family, children) = match stated["entries"].as_array() {
            Some(entries) => {
                (Family::Map, self.values(entries.iter().flat_map(|entry| [&entry[0], &entry[1]]))?)
            }
            None if class.contains("Set") => (Family::Set, self.values(stated["items"].as_array()?)?),
            None => (Family::List, self.values(stated["items"].as_array()?)?),
        };
        Some(collection(class, family.body(), comparator, children))
    }

    fn values<'a>(&mut self, stated: impl IntoIterator<Item = &'a Json>) -> Option<Vec<Plan>> {
        stated.into_iter().map(|value| self.value(value)).collect()
    }
}

fn packed(element: Element, items: &[Plan]) -> Option<Plan> {
    let bits = items.iter().map(|item| match *item {
        Plan::Bool(v) => Some(v.into()),
        Plan::I16(v) => Some(v as u64),
        Plan::I32(v) => Some(v as u64),
        Plan::I64(v) => Some(v as u64),
        Plan::Char16(v) => Some(v.into()),
        Plan::F32(bits) => Some(bits.into()),
        Plan::F64(bits) => Some(bits),
        _ => None,
    });
    Some(Plan::node("", Body::Array(element, bits.collect::<Option<_>>()?), vec![]))
}

fn planned_moment(kind: &str, stated: &Json) -> Option<Plan> {
    let class =
        stated["class"].as_str().or(MOMENTS.iter().find(|(known, _)| *known == kind).map(|it| it.1))?;
    let Shape::Moment(fields) = catalogue::named(class)?.shape else { return None };
    let part = |&field: &&str| match field {
        "seconds" if kind == "timestamp" => {
            Some(Plan::I64(parsed::<i64>(stated, "millis")?.div_euclid(1000)))
        }
        "seconds" | "millis" => parsed(stated, field).map(Plan::I64),
        _ => get(stated, field).map(Plan::I32),
    };
    Some(Plan::node(class, record(fields), fields.iter().map(part).collect::<Option<_>>()?))
}

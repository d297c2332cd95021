//! A large value, described as a small one and a way to grow it.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use truecopy::{Graph, Value};
use truecopy_harness::pipeline::Rungs;
use truecopy_harness::plan::{Body, Element, Plan, Style};
use truecopy_harness::{Shape, Source};

use crate::oracle::table::{Row, Slot, Table, normalised};
use crate::tested::types::Type;

/// A heavy unit gets fewer copies than the count asks for, so that no value weighs more than this.
const MOST_WEIGHT: usize = 600_000;
/// So many bytes of text weigh as much as one value.
const BYTES_PER_VALUE: usize = 16;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Bulk {
    pub growth: Growth,
    pub holder: Holder,
    /// Whether each copy or level is then referred to again.
    pub shared: bool,
    pub unit: Plan,
}

/// Each copy of the unit has its own number in its texts and integers, so that no two can be confused unseen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Growth {
    Repeat,
    /// Each copy has type names of its own, which a second copy uses again.
    Rename,
    /// Each level holds a copy and the next level.
    Nest,
    /// One copy is held many times.
    Hold,
    /// Its texts, bytes and arrays get that length.
    Widen,
    /// Its names get that length, and its variants that index.
    WidenNames,
}

/// The container of the copies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Holder {
    List,
    NamedList,
    /// A list of a type that has a handler, if the ordinary types are registered.
    HandledList,
    Tuple,
    Set,
    Map,
    Record,
}

/// A [`Bulk`] at some count.
pub(crate) struct Grown {
    pub table: Table,
    pub root: Slot,
    pub shape: Shape,
}

impl Grown {
    pub fn to_graph(&self) -> Graph {
        self.table.to_graph(self.root, Style::Direct)
    }
}

impl Bulk {
    pub fn new(growth: Growth, unit: Plan) -> Self {
        Self { growth, holder: Holder::List, shared: false, unit }
    }

    pub fn held_in(self, holder: Holder) -> Self {
        Self { holder, ..self }
    }

    pub fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    pub fn generate(source: &mut Source<'_>) -> Self {
        use {Growth::*, Holder::*};
        Self {
            growth: source.pick(&[Repeat, Rename, Nest, Hold, Widen, WidenNames, Repeat]),
            holder: source.pick(&[List, NamedList, HandledList, Tuple, Set, Map, Record]),
            shared: source.one_in(2),
            unit: source.small_graph(),
        }
    }

    /// One for each thing that a format counts.
    pub fn series() -> Vec<(Self, Rungs)> {
        use Growth::*;
        let leaf = |name, body| Plan::node(name, body, Vec::new());
        let record = Plan::node("Point", Body::Record(vec!["x".to_owned()]), vec![Plan::Null]);
        let variant = leaf("Choice", Body::Variant(0, "Case".to_owned()));
        vec![
            (Self::new(Repeat, Plan::Null), Rungs::Edges),
            (Self::new(Repeat, Plan::I64(0)).held_in(Holder::NamedList), Rungs::Wrapping),
            (Self::new(Repeat, Plan::text("")).shared(), Rungs::Few),
            (Self::new(Repeat, leaf("", Body::Bytes(Vec::new()))).held_in(Holder::Map), Rungs::Few),
            (Self::new(Repeat, Plan::U128(1, 0)).held_in(Holder::Record), Rungs::Few),
            (Self::new(Rename, record.clone()), Rungs::Few),
            (Self::new(Nest, Plan::Null).shared(), Rungs::Few),
            (Self::new(Hold, Plan::text("held")).held_in(Holder::Tuple), Rungs::Few),
            (Self::new(Widen, Plan::text("aé日")), Rungs::Dense),
            (Self::new(Widen, leaf("", Body::Bytes(vec![1, 2, 3]))), Rungs::Dense),
            (Self::new(Widen, leaf("Word", Body::Text("abc".to_owned()))).shared(), Rungs::Edges),
            (Self::new(Widen, leaf("", Body::Utf16(vec![0xd800, 7]))), Rungs::Few),
            (Self::new(Widen, leaf("", Body::Array(Element::I64, vec![1, 2, 3]))).shared(), Rungs::Few),
            (Self::new(WidenNames, Plan::node("", Body::List, vec![record, variant])), Rungs::Edges),
        ]
    }

    pub fn grow(&self, count: usize) -> Grown {
        let mut table = Table::default();
        let (root, grown_to) = match self.growth {
            Growth::Widen | Growth::WidenNames => (self.widened(&mut table, count), count),
            Growth::Hold => (self.repeated(&mut table, count), count),
            Growth::Repeat | Growth::Rename | Growth::Nest => {
                let count = count.min(MOST_WEIGHT / weight(&self.unit)).max(1);
                let grow = if self.growth == Growth::Nest { Self::nested } else { Self::repeated };
                (grow(self, &mut table, count), count)
            }
        };
        let unit = Shape::of([&self.unit]);
        let is_held_again =
            (self.shared || self.growth == Growth::Hold) && matches!(self.unit, Plan::Node(_));
        let is_ring = self.shared && self.growth == Growth::Nest;
        let shape = Shape {
            values: 1 + table.rows.iter().map(|row| row.children.len()).sum::<usize>(),
            shared: unit.shared || is_held_again || is_ring,
            cyclic: unit.cyclic || is_ring,
            label: self.counted(is_held_again),
            grown_to,
            ..Shape::default()
        };
        Grown { table, root, shape }
    }

    fn counted(&self, is_held_again: bool) -> &'static str {
        match self.growth {
            Growth::Repeat if is_held_again => "shared nodes",
            Growth::Repeat if self.holder == Holder::Record => "fields",
            Growth::Repeat => "items",
            Growth::Rename => "type names",
            Growth::Nest => "levels",
            Growth::Hold => "holders of a node",
            Growth::Widen => "units in a text or array",
            Growth::WidenNames => "bytes in a name",
        }
    }

    pub fn describe(&self, count: usize) -> String {
        let Self { growth, holder, shared, unit } = self;
        let what = match growth {
            Growth::Repeat => format!("a {holder:?} of {count} numbered copies of"),
            Growth::Rename => {
                format!("a {holder:?} of {count} copies, with numbered names that are used twice, of")
            }
            Growth::Nest => format!("a {holder:?} {count} levels deep, each level with a numbered copy of"),
            Growth::Hold => format!("a {holder:?} that holds {count} times"),
            Growth::Widen => format!("with texts and arrays of length {count},"),
            Growth::WidenNames => format!("with names of length {count},"),
        };
        format!("value: {what} {unit}{}", if *shared { ", and then a reference to each" } else { "" })
    }

    fn repeated(&self, table: &mut Table, count: usize) -> Slot {
        let has_sequel = self.shared || self.growth == Growth::Rename;
        let [root, holder, sequel] = [(); 3].map(|()| list(table, Vec::new()));
        let copies = match self.growth {
            Growth::Hold => vec![table.add(&self.unit); count],
            _ => Vec::from_iter((0..count).map(|number| self.copy(table, number))),
        };
        let mut again = if self.shared { copies.clone() } else { Vec::new() };
        if self.growth == Growth::Rename {
            // The name of this list is first used after all theirs, so a high label meets a long node.
            let (late, seconds) =
                (list(table, Vec::new()), (0..count).map(|number| self.copy(table, number)).collect());
            table.rows[late] = Holder::NamedList.of(seconds, table);
            again.push(Slot::Node(late));
        }
        table.rows[holder] = self.holder.of(copies, table);
        table.rows[sequel].children = again;
        if !has_sequel {
            return Slot::Node(holder);
        }
        table.rows[root].children = vec![Slot::Node(holder), Slot::Node(sequel)];
        Slot::Node(root)
    }

    fn nested(&self, table: &mut Table, count: usize) -> Slot {
        let levels = Vec::from_iter((0..=count).map(|_| list(table, Vec::new())));
        for number in 0..count {
            let copy = self.copy(table, number);
            table.rows[levels[number]] = self.holder.of(vec![copy, Slot::Node(levels[number + 1])], table);
        }
        if self.shared {
            table.rows[levels[count]].children = levels[..count].iter().copied().map(Slot::Node).collect();
        }
        Slot::Node(levels[0])
    }

    fn widened(&self, table: &mut Table, len: usize) -> Slot {
        let unit = table.add(&self.unit);
        for Row { name, body, .. } in &mut table.rows {
            if self.growth == Growth::Widen {
                widen(body, len);
            } else {
                widen_names(name, body, len);
            }
        }
        if !self.shared {
            return unit;
        }
        // Whatever follows a long content starts at a large offset.
        let after = [Plan::text("end"), Plan::node("", Body::Bytes(vec![9]), Vec::new())]
            .map(|plan| table.add(&plan));
        Slot::Node(list(table, [&[unit][..], &after, &[unit]].concat()))
    }

    fn copy(&self, table: &mut Table, number: usize) -> Slot {
        let (first, mut copy) = (table.rows.len(), table.add(&self.unit));
        number_scalar(&mut copy, number);
        for Row { name, body, children } in &mut table.rows[first..] {
            children.iter_mut().for_each(|child| number_scalar(child, number));
            match body {
                Body::Text(text) => append(text, number),
                Body::Bytes(bytes) => bytes.extend(&number.to_le_bytes()[..3]),
                _ => {}
            }
            if self.growth == Growth::Rename && !name.is_empty() {
                append(name, number);
            }
        }
        copy
    }
}

impl Holder {
    fn of(self, mut children: Vec<Slot>, table: &mut Table) -> Row {
        let keys = (0..children.len()).map(|number| format!("k{number}"));
        let (name, body) = match self {
            Holder::List => ("", Body::List),
            Holder::NamedList => ("java.util.LinkedList", Body::List),
            Holder::HandledList => (Type::Delta.name(), Body::List),
            Holder::Tuple => ("", Body::Tuple),
            Holder::Set => ("", Body::Set),
            Holder::Record => ("Wide", Body::Record(keys.collect())),
            Holder::Map => {
                let keys = keys.map(|key| Slot::Node(table.push(Body::Text(key), Vec::new())));
                children = keys.zip(children).flat_map(<[Slot; 2]>::from).collect();
                ("", Body::Map)
            }
        };
        Row { name: name.to_owned(), body, children }
    }
}

fn list(table: &mut Table, children: Vec<Slot>) -> usize {
    table.push(Body::List, children)
}

fn weight(unit: &Plan) -> usize {
    let contents = |row: &Row| match &row.body {
        Body::Text(text) | Body::Variant(_, text) => text.len(),
        Body::Bytes(bytes) => bytes.len(),
        Body::Array(_, bits) => 8 * bits.len(),
        _ => 0,
    };
    let rows = Table::of(unit).0.rows;
    1 + rows.iter().map(|row| 1 + row.children.len() + contents(row) / BYTES_PER_VALUE).sum::<usize>()
}

fn append(text: &mut String, number: usize) {
    write!(text, "{number}").expect("a string takes any write");
}

fn number_scalar(slot: &mut Slot, number: usize) {
    match slot {
        Slot::Scalar(Value::I32(own)) => *own = number as i32,
        Slot::Scalar(Value::I64(own)) => *own = number as i64,
        Slot::Scalar(Value::U128(own)) => *own ^= number as u128,
        _ => {}
    }
}

/// `len` items, which repeat `seed`.
fn cycled<T: Copy + Default>(seed: &[T], len: usize) -> Vec<T> {
    let mut items = seed.repeat(len.checked_div(seed.len()).unwrap_or(0));
    items.resize(len, seed.first().copied().unwrap_or_default());
    items
}

/// Padded in front, so that a character may straddle any boundary.
fn stretch(text: &mut String, len: usize) {
    let whole = text.repeat(len.checked_div(text.len()).unwrap_or(0));
    *text = "x".repeat(len - whole.len()) + &whole;
}

fn widen(body: &mut Body, len: usize) {
    match body {
        Body::Text(text) => stretch(text, len),
        Body::Bytes(bytes) => *bytes = cycled(bytes, len),
        Body::Array(_, bits) => *bits = cycled(bits, len),
        Body::Utf16(units) => *body = normalised(&Body::Utf16(cycled(units, len)), 0),
        _ => {}
    }
}

fn widen_names(name: &mut String, body: &mut Body, len: usize) {
    if !name.is_empty() {
        stretch(name, len);
    }
    match body {
        Body::Record(fields) => fields.iter_mut().for_each(|field| stretch(field, len)),
        Body::Variant(index, case) => {
            *index = len as u32;
            stretch(case, len);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_growth_gives_the_value_that_it_describes_in_either_style() {
        let point = Plan::node("P", Body::Record(vec!["x".to_owned()]), vec![Plan::I32(9)]);
        for (bulk, expected) in [
            (Bulk::new(Growth::Repeat, Plan::text("t")).shared(), r#"[[&1 "t0", &2 "t1"], [*1, *2]]"#),
            (Bulk::new(Growth::Repeat, Plan::I64(9)).held_in(Holder::Map), r#"{"k0": 0i64, "k1": 1i64}"#),
            (
                Bulk::new(Growth::Rename, point.clone()),
                "[[P0{x: 0i32}, P1{x: 1i32}], [java.util.LinkedList [P0{x: 0i32}, P1{x: 1i32}]]]",
            ),
            (Bulk::new(Growth::Nest, Plan::I64(9)).shared(), "&1 [0i64, &2 [1i64, [*1, *2]]]"),
            (Bulk::new(Growth::Hold, Plan::text("t")), r#"[&1 "t", *1]"#),
            (Bulk::new(Growth::Widen, Plan::text("t")), r#""tt""#),
            (Bulk::new(Growth::WidenNames, point), "PP{xx: 9i32}"),
        ] {
            let Grown { table, root, .. } = bulk.grow(2);
            for style in [Style::Direct, Style::Edited] {
                assert_eq!(table.to_graph(root, style).to_string(), expected);
            }
        }
    }
}

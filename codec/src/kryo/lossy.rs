//! Putting stand-ins in place of what Java cannot hold.
//!
//! The result is built in a clone of the graph, so text and bytes are used where they lie. Each node is looked
//! at once and has one stand-in, which keeps sharing and cycles.

use std::collections::HashSet;

use super::class::{Body, Container, Layout};
use super::keys::{LongTexts, Storage};
use super::numbers::{NAN_32, NAN_64, first_odd_nan, is_java_float, shortest};
use super::write::class_named;
use super::{FlinkVersion, Kryo};
use crate::BIG_INTEGER;
use crate::graph::cell::{Cell, LabelId, NO_LABEL};
use crate::graph::span;
use crate::hash::{HashMap, Hasher};
use crate::{Graph, Kind, Limits, LossKind, Losses, Result, Value, View, path};

/// A container of the source, and the one that its children's stand-ins go into.
struct Frame<'g> {
    source: View<'g>,
    visited: usize,
    /// `None` for a wrapper, which is only a step in a path.
    target: Option<u32>,
    /// What the target's class demands of it, if it is a collection or a map.
    demands: Option<Container>,
}

struct Fitter<'a, 'g> {
    kryo: &'a mut Kryo,
    version: FlinkVersion,
    target: Graph,
    stand_ins: HashMap<Value, Value>,
    /// Nodes that Java writes as part of another value, and so cannot share.
    absorbed: HashSet<Value, Hasher>,
    stack: Vec<Frame<'g>>,
    losses: Losses,
    long_texts: [LongTexts; 2],
}

/// Adds what is lost to `losses`.
pub(super) fn fit(
    kryo: &mut Kryo,
    version: FlinkVersion,
    value: View<'_>,
    losses: Losses,
) -> Result<(Graph, Losses)> {
    let (stand_ins, absorbed, stack, long_texts) = Default::default();
    let mut fitter =
        Fitter { kryo, version, target: value.graph.clone(), stand_ins, absorbed, stack, losses, long_texts };
    let root = fitter.visit(value)?;
    while let Some(frame) = fitter.stack.last_mut() {
        let (source, position) = (frame.source, frame.visited);
        match (frame.target, source.run().nth(position).map(|cell| source.child(cell))) {
            (Some(target), Some(child)) => {
                frame.visited += 1;
                let stand_in = fitter.visit(child)?;
                // A record or variant that has become a map has a key before each child.
                let run = fitter.target.cells[target as usize].range();
                let spacing = run.len() / source.run().len();
                fitter.target.cells[run.start + spacing * (position + 1) - 1] =
                    fitter.target.cell_for(stand_in)?;
            }
            _ => fitter.close()?,
        }
    }
    fitter.target.set_root(root)?;
    Ok((fitter.target, fitter.losses))
}

impl<'g> Fitter<'_, 'g> {
    fn lose(&mut self, kind: LossKind) {
        let steps = self.stack.iter().map(|frame| (frame.source, frame.visited - 1));
        self.losses.add(kind, || path::spell(steps));
    }

    fn visit(&mut self, mut value: View<'g>) -> Result<Value> {
        let mut wrappers = Vec::new();
        let stand_in = loop {
            if let Some(&earlier) = self.stand_ins.get(&value.value()) {
                break self.again(earlier)?;
            }
            if value.node_id().is_none() {
                break self.scalar(value.value())?;
            }
            if self.absorbed.contains(&value.value()) {
                self.lose(LossKind::Sharing);
            }
            wrappers.push(value.value());
            if !matches!(value.kind(), Kind::Optional | Kind::Newtype) {
                break self.node(value)?;
            }
            self.lose(LossKind::Wrapper);
            // Wrappers that hold only each other come to null.
            self.stand_ins.insert(value.value(), Value::Null);
            self.stack.push(Frame { source: value, visited: 1, target: None, demands: None });
            let Some(contents) = value.get(0) else { break Value::Null };
            value = contents;
        };
        self.stand_ins.extend(wrappers.into_iter().map(|node| (node, stand_in)));
        Ok(stand_in)
    }

    /// An enum constant cannot be referred to, so each use gets a node of its own.
    fn again(&mut self, earlier: Value) -> Result<Value> {
        let Some(constant) = self.target.view(earlier)?.cell().filter(|cell| cell.kind() == Kind::Variant)
        else {
            return Ok(earlier);
        };
        self.lose(LossKind::Sharing);
        self.add(constant)
    }

    fn scalar(&mut self, value: Value) -> Result<Value> {
        let (loss, stand_in) = match value {
            Value::Unit => (LossKind::Unit, Value::Null),
            Value::Char(character) => (LossKind::Char, self.target.text(character.encode_utf8(&mut [0; 4]))?),
            Value::U8(number) => (LossKind::NumberType, Value::I16(number.into())),
            Value::U16(number) => (LossKind::NumberType, Value::I32(number.into())),
            Value::U32(number) => (LossKind::NumberType, Value::I64(number.into())),
            Value::U64(number) => (LossKind::NumberType, self.integer(false, number.into())?),
            Value::U128(number) => (LossKind::NumberType, self.integer(false, number)?),
            Value::I128(number) => (LossKind::NumberType, self.integer(number < 0, number as u128)?),
            Value::F32(float) if !is_java_float(&float.to_le_bytes()) => {
                (LossKind::NanBits, f32::from_bits(NAN_32).into())
            }
            Value::F64(float) if !is_java_float(&float.to_le_bytes()) => {
                (LossKind::NanBits, f64::from_bits(NAN_64).into())
            }
            _ => return Ok(value),
        };
        self.lose(loss);
        Ok(stand_in)
    }

    /// A `Long` if that holds it, and otherwise a `BigInteger`.
    fn integer(&mut self, is_negative: bool, bits: u128) -> Result<Value> {
        let mut bytes = [if is_negative { 0xff } else { 0 }; 17];
        bytes[1..].copy_from_slice(&bits.to_be_bytes());
        if shortest(&bytes).len() <= 8 {
            return Ok(Value::I64(bits as i64));
        }
        let big = self.target.bytes(shortest(&bytes))?;
        self.target.set_type_name(big, BIG_INTEGER).map(|()| big)
    }

    fn node(&mut self, node: View<'g>) -> Result<Value> {
        let cell = node.cell().unwrap_or_default();
        let table = &mut self.kryo.tables[self.version as usize];
        let class = node.label().and_then(|label| class_named(table, label).ok());
        match class.map(|class| table.class(class).body) {
            Some(Body::Container(demands)) if node.kind() != Kind::Record => {
                return self.open(node, cell.kind(), cell.label(), Some(demands));
            }
            Some(Body::Container(_) | Body::Object(_)) => {
                return self.open(node, Kind::Record, cell.label(), None);
            }
            // It may go on from an earlier one, and so cannot be tried alone.
            Some(Body::Serialized(_)) => return self.keep(node, cell),
            Some(_) if self.kryo.encode(self.version, node, Limits::default()).is_ok() => {
                return self.keep(node, cell);
            }
            _ => {}
        }
        if node.type_name().is_some() && !node.kind().needs_label() {
            self.lose(LossKind::TypeName);
        }
        match node.kind() {
            Kind::Record => self.open_as_map(node, LossKind::Record, node.field_names()),
            Kind::Variant => {
                let name = node.variant().map_or("", |(_, name)| name);
                if node.is_empty() {
                    self.lose(LossKind::Variant);
                    return self.target.text(name);
                }
                self.open_as_map(node, LossKind::Variant, [name].into_iter())
            }
            Kind::Tuple => {
                self.lose(LossKind::Collection);
                self.open(node, Kind::List, NO_LABEL, None)
            }
            kind if kind.is_container() => self.open(node, kind, NO_LABEL, Some(Container::new(kind))),
            _ => self.leaf(node, cell),
        }
    }

    /// A value that Java writes whole, with a copy of its own of any node inside it.
    fn keep(&mut self, node: View<'g>, cell: Cell) -> Result<Value> {
        if !cell.is_container() {
            return self.add(cell);
        }
        let (start, extent) = span(self.target.cells.len(), node.run().len())?;
        for (index, part) in node.run().zip(node.children()) {
            if part.node_id().is_some()
                && (self.stand_ins.contains_key(&part.value()) || !self.absorbed.insert(part.value()))
            {
                self.lose(LossKind::Sharing);
            }
            self.target.cells.push(part.cell().unwrap_or(node.graph.cells[index]));
        }
        self.add(cell.with_span(start, extent))
    }

    fn add(&mut self, cell: Cell) -> Result<Value> {
        self.target.add(cell).map(|index| self.target.handle(index))
    }

    fn leaf(&mut self, node: View<'g>, cell: Cell) -> Result<Value> {
        let (loss, stand_in) = match node.kind() {
            Kind::I8Array => (LossKind::NumberType, self.target.bytes(node.contents())?),
            Kind::U32Array => {
                let widened = Vec::from_iter(node.to_array::<u32>().into_iter().flatten().map(i64::from));
                (LossKind::NumberType, self.target.array(&widened)?)
            }
            Kind::U64Array => {
                let numbers = node.to_array::<u64>().into_iter().flatten();
                let numbers: Vec<_> =
                    numbers.map(|number| self.integer(false, number.into())).collect::<Result<_>>()?;
                (LossKind::Collection, self.target.list(numbers)?)
            }
            kind if first_odd_nan(kind, node.contents()).is_some() => {
                let floats = &mut self.target.blobs[cell.range()];
                match kind {
                    Kind::F32Array => replace_odd_nans(floats, NAN_32.to_le_bytes()),
                    _ => replace_odd_nans(floats, NAN_64.to_le_bytes()),
                }
                (LossKind::NanBits, self.unnamed(cell)?)
            }
            _ => return self.unnamed(cell),
        };
        self.lose(loss);
        Ok(stand_in)
    }

    fn unnamed(&mut self, cell: Cell) -> Result<Value> {
        self.add(cell.with_label(NO_LABEL))
    }

    fn open(
        &mut self,
        source: View<'g>,
        kind: Kind,
        label: LabelId,
        demands: Option<Container>,
    ) -> Result<Value> {
        let (start, extent) = span(self.target.cells.len(), source.run().len())?;
        self.target.cells.resize((start + extent) as usize, Cell::NULL);
        let index = self.target.add(Cell::spanning(kind, start, extent).with_label(label))?;
        self.stack.push(Frame { source, visited: 0, target: Some(index), demands });
        Ok(self.target.handle(index))
    }

    fn open_as_map<'a>(
        &mut self,
        source: View<'g>,
        loss: LossKind,
        keys: impl Iterator<Item = &'a str>,
    ) -> Result<Value> {
        self.lose(loss);
        let entries: Vec<_> =
            keys.map(|key| Ok((self.target.text(key)?, Value::Null))).collect::<Result<_>>()?;
        let map = self.target.map(entries)?;
        let (target, demands) = (map.node_id().map(|id| id.index), Some(Container::new(Kind::Map)));
        self.stack.push(Frame { source, visited: 0, target, demands });
        Ok(map)
    }

    /// Only now is it known whether the stand-ins suit the container's class: two keys may have become one.
    fn close(&mut self) -> Result<()> {
        let Some(Frame { target: Some(index), demands: Some(mut demands), .. }) = self.stack.pop() else {
            return Ok(());
        };
        let mut cell = self.target.cells[index as usize];
        let has_null = self.target.cells[cell.range()].iter().any(|child| child.tag() == Cell::NULL.tag());
        // Whether an immutable list can be written with null depends on its other items, and Java cannot read it.
        let takes_null = demands.holds_null && !matches!(demands.layout, Layout::Immutable);
        if !demands.holds(cell.extent() / demands.kind.stride()) || (has_null && !takes_null) {
            self.lose(LossKind::TypeName);
            (cell, demands) = (cell.with_label(NO_LABEL), Container::new(demands.kind));
        }
        if demands.distinct
            && Storage::of(&self.target, &mut self.long_texts)
                .first_repeat(demands.kind, cell.range())
                .is_some()
        {
            self.lose(if demands.kind == Kind::Map { LossKind::MapKey } else { LossKind::Collection });
            let (mut start, mut extent) = (cell.start(), cell.extent());
            if demands.kind == Kind::Map {
                (start, extent) = span(self.target.cells.len(), extent as usize / 2)?;
                let pairs = cell.range().step_by(2).map(|key| Cell::spanning(Kind::List, key as u32, 2));
                self.target.cells.extend(pairs);
            }
            // Marked as shared, since it may be.
            cell = Cell::spanning(Kind::List, start, extent).held_again().held_again();
        }
        self.target.cells[index as usize] = cell;
        Ok(())
    }
}

fn replace_odd_nans<const WIDTH: usize>(floats: &mut [u8], nan: [u8; WIDTH]) {
    floats.as_chunks_mut().0.iter_mut().filter(|float| !is_java_float(float)).for_each(|float| *float = nan);
}

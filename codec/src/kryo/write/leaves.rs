//! Writing the values that hold no others.

use super::output::{Out, put_length, put_number, put_text, put_units};
use super::{Place, Writer, misfit};
use crate::graph::cell::Cell;
use crate::graph::value::{unzigzag, zigzag};
use crate::kryo::class::{Body, ClassId};
use crate::kryo::jdk::BIG_INTEGER_CLASS;
use crate::kryo::moment::Moment;
use crate::kryo::numbers::{first_odd_nan, is_java_float, is_shortest, shortest, small_integer, uuid_halves};
use crate::{Error, Kind, Result};

/// A cell keeps a signed number zigzagged, as Kryo writes an `int` or a `long`.
#[inline(always)]
pub(super) fn boxed(out: &mut Out, kind: Kind, bits: u64) -> Result<()> {
    match kind {
        Kind::I32 | Kind::I64 | Kind::Bool => put_number(out, bits),
        Kind::F64 => return float(out, bits.to_le_bytes()),
        Kind::F32 => return float(out, (bits as u32).to_le_bytes()),
        Kind::I8 => out.push(unzigzag(bits) as u8),
        Kind::I16 => out.extend(&(unzigzag(bits) as i16).to_le_bytes()),
        _ => out.extend(&(bits as u16).to_le_bytes()),
    }
    Ok(())
}

#[inline(always)]
fn float<const WIDTH: usize>(out: &mut Out, bytes: [u8; WIDTH]) -> Result<()> {
    out.extend(&bytes);
    if is_java_float(&bytes) { Ok(()) } else { Err(odd_nan()) }
}

#[cold]
fn odd_nan() -> Error {
    misfit("a NaN with a sign or a payload, which Kryo drops")
}

impl Writer<'_> {
    #[inline(always)]
    pub(super) fn string(&mut self, cell: Cell) {
        if cell.kind() == Kind::Text {
            return put_text(&mut self.memory.out, &self.graph.text[cell.range()]);
        }
        let units = self.graph.blobs[cell.range()].as_chunks().0;
        put_units(&mut self.memory.out, units.iter().copied().map(u16::from_le_bytes));
    }

    #[inline]
    pub(super) fn constant(&mut self, place: Place) -> Result<()> {
        if place.cell.extent() != 0 {
            return Err(misfit("an enum constant with a payload"));
        }
        put_length(&mut self.memory.out, self.graph.labels.get(place.cell.label()).variant_index as usize);
        self.absorb(place)
    }

    #[inline(never)]
    pub(super) fn leaf(&mut self, class: ClassId, place: Place) -> Result<()> {
        if !self.is_new(place)? {
            return Ok(());
        }
        let (graph, cell) = (self.graph, place.cell);
        match self.table.class(class).body {
            Body::Packed(kind) => packed(&mut self.memory.out, kind, &graph.blobs[cell.range()]),
            Body::BigInteger => self.big_integer(&graph.blobs[cell.range()]),
            Body::BigDecimal => self.big_decimal(class, cell),
            Body::Moment(moment) => self.moment(class, moment, cell),
            _ => {
                let halves = uuid_halves(graph.text[cell.range()].as_bytes());
                let halves =
                    halves.ok_or_else(|| self.not_a(class, "must be 36 characters, in lower case"))?;
                self.memory.out.extend(halves.map(u64::to_le_bytes).as_flattened());
                Ok(())
            }
        }
    }

    fn big_integer(&mut self, bytes: &[u8]) -> Result<()> {
        if !is_shortest(bytes) {
            return Err(self.not_a(BIG_INTEGER_CLASS, "cannot be empty or padded"));
        }
        packed(&mut self.memory.out, Kind::Bytes, bytes)
    }

    fn big_decimal(&mut self, class: ClassId, record: Cell) -> Result<()> {
        let (graph, unscaled, scale) =
            (self.graph, self.place(record.start()), self.place(record.start() + 1).cell);
        let is_big = self.class_of(unscaled.cell).is_ok_and(|class| class == BIG_INTEGER_CLASS)
            && small_integer(&graph.blobs[unscaled.cell.range()]).is_none();
        if scale.kind() != Kind::I32 || !(is_big || unscaled.cell.kind() == Kind::I64) {
            return Err(self.not_a(class, "must hold an i64, or a BigInteger too large for one, and an i32"));
        }
        if is_big {
            self.absorb(unscaled)?;
            self.big_integer(&graph.blobs[unscaled.cell.range()])?;
        } else {
            self.big_integer(shortest(&unzigzag(unscaled.cell.word).to_be_bytes()))?;
        }
        self.values += 2;
        boxed(&mut self.memory.out, Kind::I32, scale.word)
    }

    fn moment(&mut self, class: ClassId, moment: Moment, record: Cell) -> Result<()> {
        let mut parts = [0; 3];
        for ((part, &(name, kind)), cell) in
            parts.iter_mut().zip(moment.fields()).zip(&self.graph.cells[record.range()])
        {
            if cell.kind() != kind {
                return Err(self.not_a(class, &format!("must hold its {name} as an {kind}")));
            }
            *part = unzigzag(cell.word);
        }
        if !moment.exists(parts) {
            return Err(self.not_a(class, "is out of range"));
        }
        self.values += u64::from(record.extent());
        let ([first, second, third], out) = (parts, &mut self.memory.out);
        match moment {
            Moment::Date | Moment::Instant => put_number(out, first as u64),
            Moment::Timestamp => put_number(out, first.wrapping_mul(1000) as u64),
            Moment::Duration => out.extend(&first.to_le_bytes()),
            Moment::LocalDate => put_number(out, first as u32),
        }
        match moment {
            Moment::Date => {}
            Moment::LocalDate => out.extend(&[second as u8, third as u8]),
            _ => put_number(out, second as u32),
        }
        Ok(())
    }
}

fn packed(out: &mut Out, kind: Kind, elements: &[u8]) -> Result<()> {
    put_length(out, elements.len() / kind.stride() as usize);
    match kind {
        Kind::I32Array => {
            (elements.as_chunks().0.iter())
                .for_each(|&int| put_number(out, zigzag(i32::from_le_bytes(int).into())));
        }
        Kind::I64Array => {
            (elements.as_chunks().0.iter())
                .for_each(|&long| put_number(out, zigzag(i64::from_le_bytes(long))));
        }
        _ if first_odd_nan(kind, elements).is_some() => return Err(odd_nan()),
        _ => out.extend(elements),
    }
    Ok(())
}

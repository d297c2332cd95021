//! Writing the values that hold no others.

use super::output::{MARKER_NEW, Out, put_fixed, put_length, put_number, put_string, put_units};
use super::{Place, Writer, misfit};
use crate::graph::cell::Cell;
use crate::graph::value::{unzigzag, zigzag};
use crate::kryo::class::{Body, ClassId};
use crate::kryo::jdk::BIG_INTEGER_CLASS;
use crate::kryo::numbers::{first_odd_nan, is_java_float, is_shortest, shortest, small_integer, uuid_halves};
use crate::kryo::serialized::Stream;
use crate::kryo::version::{Version, reorder_all};
use crate::{Error, Kind, Result};

/// A cell keeps a signed number zigzagged, as Kryo writes an `int` or a `long`.
#[inline(always)]
pub(super) fn boxed<V: Version>(out: &mut Out, kind: Kind, bits: u64) -> Result<()> {
    match kind {
        Kind::I32 | Kind::I64 | Kind::Bool => put_number(out, bits),
        Kind::F64 => return float::<V, 8>(out, bits.to_le_bytes()),
        Kind::F32 => return float::<V, 4>(out, (bits as u32).to_le_bytes()),
        Kind::I8 => out.push(unzigzag(bits) as u8),
        Kind::I16 => put_fixed::<V, 2>(out, (unzigzag(bits) as i16).to_le_bytes()),
        _ => put_fixed::<V, 2>(out, (bits as u16).to_le_bytes()),
    }
    Ok(())
}

#[inline(always)]
fn float<V: Version, const WIDTH: usize>(out: &mut Out, bytes: [u8; WIDTH]) -> Result<()> {
    put_fixed::<V, WIDTH>(out, bytes);
    if is_java_float(&bytes) { Ok(()) } else { Err(odd_nan()) }
}

#[cold]
fn odd_nan() -> Error {
    misfit("a NaN with a sign or a payload, which Kryo drops")
}

impl<V: Version> Writer<'_, V> {
    #[inline(always)]
    pub(super) fn string(&mut self, cell: Cell) {
        if cell.kind() == Kind::Text {
            return put_string(
                &mut self.memory.out,
                &self.graph.text[cell.range()],
                V::RULES.longest_uncounted,
            );
        }
        let units = self.graph.blobs[cell.range()].as_chunks().0;
        put_units(&mut self.memory.out, units.iter().copied().map(u16::from_le_bytes));
    }

    /// Writes a constant's marker where it has one, and its body unless it has been written.
    #[inline]
    pub(super) fn constant(&mut self, place: Place, is_nullable: bool) -> Result<()> {
        if V::RULES.tracks_enums {
            let (number, is_first) = self.memory.constants.number(place.cell.label());
            if !is_first {
                put_number(&mut self.memory.out, u64::from(self.memory.constant_ids[number as usize]) + 2);
                return self.absorb_constant(place);
            }
            self.memory.constant_ids.push(self.objects);
            self.objects += 1;
        }
        if V::RULES.tracks_enums || is_nullable {
            self.memory.out.push(MARKER_NEW);
        }
        self.ordinal(place)
    }

    #[inline]
    pub(super) fn ordinal(&mut self, place: Place) -> Result<()> {
        put_length(&mut self.memory.out, self.graph.labels.get(place.cell.label()).variant_index as usize);
        self.absorb_constant(place)
    }

    #[inline]
    fn absorb_constant(&mut self, place: Place) -> Result<()> {
        if place.cell.extent() != 0 {
            return Err(misfit("an enum constant with a payload"));
        }
        self.absorb(place)
    }

    #[inline(never)]
    pub(super) fn leaf(&mut self, class: ClassId, place: Place) -> Result<()> {
        if !self.is_new(place)? {
            return Ok(());
        }
        let (graph, cell) = (self.graph, place.cell);
        match self.table.class(class).body {
            Body::Packed(kind) => packed::<V>(&mut self.memory.out, kind, &graph.blobs[cell.range()]),
            Body::BigInteger => self.big_integer(&graph.blobs[cell.range()]),
            Body::BigDecimal => self.big_decimal(class, cell),
            Body::Compound(compound) => self.compound(class, compound, cell),
            Body::BitSet => self.bit_set(class, &graph.blobs[cell.range()]),
            Body::EnumSet { is_jumbo } => self.enum_set(class, is_jumbo, cell),
            Body::ClassName => self.class_name(&graph.text[cell.range()]),
            Body::Serialized(stream) => self.serialized(class, stream, &graph.blobs[cell.range()]),
            Body::Uuid => self.uuid(class, &graph.text[cell.range()]),
            _ => {
                self.string(cell);
                Ok(())
            }
        }
    }

    fn uuid(&mut self, class: ClassId, text: &str) -> Result<()> {
        let halves = uuid_halves(text.as_bytes());
        let halves = halves.ok_or_else(|| self.not_a(class, "must be 36 characters, in lower case"))?;
        if V::RULES.shortens_uuids {
            halves.into_iter().for_each(|half| put_number(&mut self.memory.out, zigzag(half as i64)));
        } else {
            self.memory.out.extend(halves.map(u64::to_le_bytes).as_flattened());
        }
        Ok(())
    }

    fn bit_set(&mut self, class: ClassId, words: &[u8]) -> Result<()> {
        if !V::RULES.keeps_spare_words && words.ends_with(&[0; 8]) {
            return Err(
                self.not_a(class, &format!("cannot end in an empty word in Flink {}", V::RULES.version))
            );
        }
        put_number(&mut self.memory.out, words.len() as u64 / 8);
        put_elements::<V>(&mut self.memory.out, words, 8);
        Ok(())
    }

    /// The bytes must go on from those that the stream has had in this record.
    fn serialized(&mut self, class: ClassId, stream: Stream, bytes: &[u8]) -> Result<()> {
        if self.memory.streams.of(stream).pass(bytes, 0).ok() != Some(bytes.len()) {
            return Err(self.not_a(
                class,
                "must hold one object of Java serialization, after those that it was read after",
            ));
        }
        self.memory.out.extend(bytes);
        Ok(())
    }

    fn big_integer(&mut self, bytes: &[u8]) -> Result<()> {
        if !is_shortest(bytes) {
            return Err(self.not_a(BIG_INTEGER_CLASS, "cannot be empty or padded"));
        }
        packed::<V>(&mut self.memory.out, Kind::Bytes, bytes)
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
        boxed::<V>(&mut self.memory.out, Kind::I32, scale.word)
    }
}

#[inline(always)]
fn put_elements<V: Version>(out: &mut Out, elements: &[u8], stride: usize) {
    if V::RULES.is_big_endian {
        let room = &mut out.spare(elements.len())[..elements.len()];
        room.copy_from_slice(elements);
        reorder_all::<V>(room, stride);
        out.keep(elements.len());
    } else {
        out.extend(elements);
    }
}

fn packed<V: Version>(out: &mut Out, kind: Kind, elements: &[u8]) -> Result<()> {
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
        _ => put_elements::<V>(out, elements, kind.stride() as usize),
    }
    Ok(())
}

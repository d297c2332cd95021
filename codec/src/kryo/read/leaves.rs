//! Reading the values that hold no others.

use super::input::{Chars, Input};
use super::{Reader, held};
use crate::error::excerpt;
use crate::graph::cell::Cell;
use crate::graph::span;
use crate::graph::value::{unzigzag, zigzag};
use crate::kryo::class::{Body, ClassId, Stretch};
use crate::kryo::jdk::BIG_INTEGER_CLASS;
use crate::kryo::numbers::{first_odd_nan, is_java_float, is_shortest, small_integer, uuid_text};
use crate::kryo::version::{Version, reorder_all};
use crate::{Error, Kind, Result};

/// Text of up to this many bytes is copied as one block.
const BLOCK: usize = 32;

/// The bits for a cell, which keeps a signed number zigzagged, as Kryo writes an `int` or a `long`.
#[inline(always)]
pub(super) fn boxed(input: &mut Input<'_, impl Version>, kind: Kind) -> Result<u64> {
    Ok(match kind {
        Kind::I64 => input.uv64()?,
        Kind::I32 => input.uv32()?.into(),
        Kind::Bool => input.flag()?.into(),
        Kind::F64 => float::<8>(input)?,
        Kind::F32 => float::<4>(input)?,
        Kind::I8 => zigzag((input.byte()? as i8).into()),
        Kind::I16 => zigzag(i16::from_le_bytes(input.fixed()?).into()),
        _ => u16::from_le_bytes(input.fixed()?).into(),
    })
}

#[inline(always)]
fn float<const WIDTH: usize>(input: &mut Input<'_, impl Version>) -> Result<u64> {
    let (bytes, mut bits) = (input.fixed::<WIDTH>()?, [0; 8]);
    bits[..WIDTH].copy_from_slice(&bytes);
    if is_java_float(&bytes) || input.forgives() {
        Ok(u64::from_le_bytes(bits))
    } else {
        Err(odd_nan(input.at - WIDTH))
    }
}

#[cold]
fn odd_nan(at: usize) -> Error {
    Error::malformed("a NaN has bits that Kryo does not write").at(at)
}

impl<'a, V: Version> Reader<'a, V> {
    #[inline(always)]
    pub(super) fn string(&mut self, cell: u32) -> Result<()> {
        self.string_up_to(V::RULES.longest_uncounted, cell)
    }

    /// A string whose uncounted form may be up to `longest` characters long.
    #[inline(always)]
    pub(super) fn string_up_to(&mut self, longest: usize, cell: u32) -> Result<()> {
        let (at, start) = (self.input.at, self.memory.text.len());
        let text = &mut self.memory.text;
        match self.input.string(longest, &mut self.memory.units)? {
            Chars::Marked(bytes) => {
                // One block of a fixed size is copied more quickly than a few bytes.
                match self.input.record()[at..].first_chunk::<BLOCK>() {
                    Some(block) if longest <= BLOCK && !self.input.forgives() || bytes.len() <= BLOCK => {
                        text.extend_from_slice(block)
                    }
                    _ => text.extend_from_slice(bytes),
                }
                text.truncate(start + bytes.len());
                text[start + bytes.len() - 1] = bytes[bytes.len() - 1] & 0x7f;
            }
            Chars::Utf8(bytes) => text.extend_from_slice(bytes),
            Chars::Units => {
                return self.with_surrogates().map(|text| self.memory.cells[cell as usize] = held(text));
            }
        }
        self.memory.cells[cell as usize] =
            held(Cell::spanning(Kind::Text, start as u32, (text.len() - start) as u32));
        Ok(())
    }

    #[cold]
    fn with_surrogates(&mut self) -> Result<Cell> {
        match String::from_utf16(&self.memory.units) {
            Ok(text) => self.text(text.as_bytes()),
            Err(_) => {
                let start = self.blobs.len();
                self.blobs.extend(self.memory.units.iter().flat_map(|unit| unit.to_le_bytes()));
                self.blob_from(Kind::Text16, start)
            }
        }
    }

    pub(super) fn text(&mut self, text: &[u8]) -> Result<Cell> {
        let (start, extent) = span(self.memory.text.len(), text.len())?;
        self.memory.text.extend_from_slice(text);
        Ok(Cell::spanning(Kind::Text, start, extent))
    }

    fn blob(&mut self, kind: Kind, bytes: &[u8]) -> Result<Cell> {
        self.blobs.extend_from_slice(bytes);
        self.blob_from(kind, self.blobs.len() - bytes.len())
    }

    fn blob_from(&self, kind: Kind, start: usize) -> Result<Cell> {
        let (start, extent) =
            span(start, self.blobs.len() - start).map_err(|error| error.at(self.input.at))?;
        Ok(Cell::spanning(kind, start, extent))
    }

    /// A string that must be Unicode.
    pub(super) fn name(&mut self) -> Result<String> {
        let at = self.input.at;
        let name = self.input.string(V::RULES.longest_uncounted, &mut self.memory.units)?;
        name.to_string(&self.memory.units).map_err(|error| error.at(at))
    }

    /// An enum constant that was said to be of `class`, and the class that it is of. A registered enum
    /// stands for all its constants.
    #[inline]
    pub(super) fn constant(
        &mut self,
        class: ClassId,
        family: ClassId,
        constants: Stretch,
    ) -> Result<(Cell, ClassId)> {
        let (at, ordinal) = (self.input.at, self.input.length()?);
        let said = self.table.class(class);
        match self.table.constants[constants.range()].get(ordinal as usize) {
            Some(&constant)
                if constant.class == class
                    || (class == family && said.id.is_some())
                    || self.input.forgives() =>
            {
                if V::RULES.tracks_enums
                    && !self.memory.constants.number(constant.label).1
                    && !self.input.forgives()
                {
                    return Err(Error::malformed("an enum constant is spelled out twice").at(at));
                }
                let class = if V::RULES.describes_items { constant.class } else { family };
                Ok((self.node(Cell::spanning(Kind::Variant, 0, 0), constant.label), class))
            }
            _ => Err(Error::malformed(format!("{:?} has no constant {ordinal}", excerpt(&said.name))).at(at)),
        }
    }

    #[inline(never)]
    pub(super) fn leaf(&mut self, class: ClassId) -> Result<Cell> {
        let (at, label) = (self.input.at, self.table.class(class).label);
        let cell = match self.table.class(class).body {
            Body::Packed(kind) => self.packed(kind)?,
            Body::BigInteger => {
                let bytes = self.big_integer()?;
                self.blob(Kind::Bytes, bytes)?
            }
            Body::BigDecimal => self.big_decimal()?,
            Body::Uuid => {
                let halves = [self.half_of_uuid()?, self.half_of_uuid()?];
                self.text(&uuid_text(halves))?
            }
            Body::Text => self.name().and_then(|name| self.text(name.as_bytes()))?,
            Body::Compound(compound) => self.compound(class, compound)?,
            Body::BitSet => self.bit_set()?,
            Body::EnumSet { is_jumbo } => return self.enum_set(class, is_jumbo),
            Body::ClassName => self.class_name()?,
            Body::Serialized(stream) => {
                let end = self.memory.streams.of(stream).pass(self.input.record(), at)?;
                self.input.take(end - at).and_then(|bytes| self.blob(Kind::Bytes, bytes))?
            }
            _ => return Err(self.table.refusal(class).at(at)),
        };
        Ok(self.node(cell, label))
    }

    fn half_of_uuid(&mut self) -> Result<u64> {
        Ok(if V::RULES.shortens_uuids {
            unzigzag(self.input.uv64()?) as u64
        } else {
            u64::from_le_bytes(self.input.fixed()?)
        })
    }

    fn bit_set(&mut self) -> Result<Cell> {
        let (at, len) = (self.input.at, self.input.uv32()? as usize);
        let words = self.input.take(len.saturating_mul(8))?;
        if !V::RULES.keeps_spare_words && words.ends_with(&[0; 8]) {
            return Err(Error::malformed("a BitSet ends in an empty word").at(at));
        }
        self.elements(Kind::I64Array, words)
    }

    /// An array of numbers of a fixed width.
    #[inline(always)]
    fn elements(&mut self, kind: Kind, bytes: &[u8]) -> Result<Cell> {
        let cell = self.blob(kind, bytes)?;
        reorder_all::<V>(&mut self.blobs[cell.range()], kind.stride() as usize);
        Ok(cell)
    }

    fn fields(&mut self, fields: impl ExactSizeIterator<Item = Cell>) -> Result<Cell> {
        let len = fields.len() as u32;
        let start = self.reserve(len.into())?;
        self.memory.cells[start as usize..].iter_mut().zip(fields).for_each(|(cell, field)| *cell = field);
        Ok(Cell::spanning(Kind::Record, start, len))
    }

    fn packed(&mut self, kind: Kind) -> Result<Cell> {
        let (len, stride) = (self.input.length()? as usize, kind.stride() as usize);
        let (at, start) = (self.input.at, self.blobs.len());
        if matches!(kind, Kind::I32Array | Kind::I64Array) {
            // Each element takes a byte or more.
            { self.input }.take(len)?;
            self.blobs.resize(start + len * stride, 0);
            let (room, mut input) = (&mut self.blobs[start..], self.input);
            if kind == Kind::I32Array {
                for element in room.as_chunks_mut().0 {
                    *element = (unzigzag(input.uv32()?.into()) as i32).to_le_bytes();
                }
            } else {
                for element in room.as_chunks_mut().0 {
                    *element = unzigzag(input.uv64()?).to_le_bytes();
                }
            }
            self.input = input;
            return self.blob_from(kind, start);
        }
        let bytes = self.input.take(len.saturating_mul(stride))?;
        let cell = self.elements(kind, bytes)?;
        if kind == Kind::BoolArray {
            let mut flags = self.input.from(at);
            for flag in &mut self.blobs[start..] {
                *flag = flags.flag()?.into();
            }
        } else if let Some(index) =
            first_odd_nan(kind, &self.blobs[start..]).filter(|_| !self.input.forgives())
        {
            return Err(odd_nan(at + index * stride));
        }
        Ok(cell)
    }

    fn big_integer(&mut self) -> Result<&'a [u8]> {
        let (at, len) = (self.input.at, self.input.length()?);
        let bytes = self.input.take(len as usize)?;
        if is_shortest(bytes) || self.input.forgives() {
            Ok(bytes)
        } else {
            Err(Error::malformed("a BigInteger is empty or padded").at(at))
        }
    }

    fn big_decimal(&mut self) -> Result<Cell> {
        let bytes = self.big_integer()?;
        let unscaled = match small_integer(bytes) {
            Some(small) => Cell::scalar(Kind::I64, zigzag(small)),
            None => {
                let big = self.blob(Kind::Bytes, bytes)?;
                self.node(big, self.table.class(BIG_INTEGER_CLASS).label)
            }
        };
        let scale = Cell::scalar(Kind::I32, boxed(&mut self.input, Kind::I32)?);
        self.fields([unscaled, scale].into_iter())
    }
}

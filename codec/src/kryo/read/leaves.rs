//! Reading the values that hold no others.

use super::input::{Chars, Input, LONGEST_UNCOUNTED};
use super::{Reader, held};
use crate::error::excerpt;
use crate::graph::cell::Cell;
use crate::graph::span;
use crate::graph::value::{unzigzag, zigzag};
use crate::kryo::class::{Body, ClassId, Stretch};
use crate::kryo::jdk::BIG_INTEGER_CLASS;
use crate::kryo::moment::{FIRST_TIMESTAMP, Moment, Parts};
use crate::kryo::numbers::{first_odd_nan, is_java_float, is_shortest, small_integer, uuid_text};
use crate::{Error, Kind, Result};

/// The bits for a cell, which keeps a signed number zigzagged, as Kryo writes an `int` or a `long`.
#[inline(always)]
pub(super) fn boxed(input: &mut Input<'_>, kind: Kind) -> Result<u64> {
    Ok(match kind {
        Kind::I64 => input.uv64()?,
        Kind::I32 => input.uv32()?.into(),
        Kind::Bool => input.flag()?.into(),
        Kind::F64 => float::<8>(input)?,
        Kind::F32 => float::<4>(input)?,
        Kind::I8 => zigzag((input.byte()? as i8).into()),
        Kind::I16 => zigzag(i16::from_le_bytes(input.array()?).into()),
        _ => u16::from_le_bytes(input.array()?).into(),
    })
}

#[inline(always)]
fn float<const WIDTH: usize>(input: &mut Input<'_>) -> Result<u64> {
    let (bytes, mut bits) = (input.array::<WIDTH>()?, [0; 8]);
    bits[..WIDTH].copy_from_slice(&bytes);
    if is_java_float(&bytes) { Ok(u64::from_le_bytes(bits)) } else { Err(odd_nan(input.at - WIDTH)) }
}

#[cold]
fn odd_nan(at: usize) -> Error {
    Error::malformed("a NaN has bits that Kryo does not write").at(at)
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(super) fn string(&mut self, cell: u32) -> Result<()> {
        let (at, start) = (self.input.at, self.memory.text.len());
        let text = &mut self.memory.text;
        match self.input.string(LONGEST_UNCOUNTED, &mut self.memory.units)? {
            Chars::Marked(bytes) => {
                // One block of a fixed size is copied more quickly than a few bytes.
                match self.input.record()[at..].first_chunk::<LONGEST_UNCOUNTED>() {
                    Some(block) => text.extend_from_slice(block),
                    None => text.extend_from_slice(bytes),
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

    fn text(&mut self, text: &[u8]) -> Result<Cell> {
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
            Some(&constant) if constant.class == class || (class == family && said.id.is_some()) => {
                Ok((self.node(Cell::spanning(Kind::Variant, 0, 0), constant.label), constant.class))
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
                let halves = [self.input.array()?, self.input.array()?].map(u64::from_le_bytes);
                self.text(&uuid_text(halves))?
            }
            Body::Moment(moment) => match parts(&mut self.input, moment)? {
                Some(parts) if moment.exists(parts) => {
                    let fields = moment.fields().iter().zip(parts);
                    self.fields(fields.map(|(&(_, kind), part)| Cell::scalar(kind, zigzag(part))))?
                }
                _ => {
                    return Err(Error::malformed(format!(
                        "there is no such {}",
                        self.table.class(class).name
                    ))
                    .at(at));
                }
            },
            _ => return Err(self.table.refusal(class).at(at)),
        };
        Ok(self.node(cell, label))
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
        if kind == Kind::BoolArray {
            let mut flags = Input::new(self.input.record(), at);
            bytes.iter().try_for_each(|_| flags.flag().map(drop))?;
        } else if let Some(index) = first_odd_nan(kind, bytes) {
            return Err(odd_nan(at + index * stride));
        }
        self.blob(kind, bytes)
    }

    fn big_integer(&mut self) -> Result<&'a [u8]> {
        let (at, len) = (self.input.at, self.input.length()?);
        let bytes = self.input.take(len as usize)?;
        if is_shortest(bytes) {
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

/// `None` for a timestamp whose milliseconds are not a whole second.
fn parts(input: &mut Input<'_>, moment: Moment) -> Result<Option<Parts>> {
    let first = match moment {
        Moment::Date => return Ok(Some([input.uv64()? as i64, 0, 0])),
        Moment::LocalDate => {
            return Ok(Some([(input.uv32()? as i32).into(), input.byte()?.into(), input.byte()?.into()]));
        }
        Moment::Duration => Some(i64::from_le_bytes(input.array()?)),
        Moment::Instant => Some(input.uv64()? as i64),
        Moment::Timestamp => {
            let millis = input.uv64()? as i64;
            [millis / 1000, FIRST_TIMESTAMP].into_iter().find(|seconds| seconds.wrapping_mul(1000) == millis)
        }
    };
    let nanos = input.uv32()?;
    Ok(first.map(|seconds| [seconds, nanos.into(), 0]))
}

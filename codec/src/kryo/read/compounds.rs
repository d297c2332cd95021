//! Reading the values that a serializer writes whole, part by part.

use super::Reader;
use super::leaves::boxed;
use crate::graph::cell::Cell;
use crate::graph::value::{unzigzag, zigzag};
use crate::kryo::class::ClassId;
use crate::kryo::jdk::{ZONE_OFFSET, ZONE_REGION};
use crate::kryo::numbers::absent;
use crate::kryo::version::Version;
use crate::kryo::version::compounds::{Compound, FIRST_TIMESTAMP, Numbers, Part, offset_of, with_layout};
use crate::{Error, Kind, Result};

impl<V: Version> Reader<'_, V> {
    #[inline(always)]
    pub(super) fn compound(&mut self, class: ClassId, layout: &Compound) -> Result<Cell> {
        with_layout!(class, layout, |compound| self.parts(class, compound))
    }

    #[inline(always)]
    fn parts(&mut self, class: ClassId, compound: &Compound) -> Result<Cell> {
        let (at, len) = (self.input.at, compound.fields.len());
        let (start, mut numbers) = (self.reserve_parts(len)?, Numbers::default());
        let mut is_sound = true;
        for &(position, part) in compound.wires[V::RULES.version as usize] {
            is_sound &= self.part(part, start + position as u32, &mut numbers[position..])?;
        }
        if !(is_sound && (compound.exists)(&numbers) || self.input.forgives()) {
            return Err(Error::malformed(format!("there is no such {}", self.table.class(class).name)).at(at));
        }
        for ((cell, &(_, kind)), number) in
            self.memory.cells[start as usize..].iter_mut().zip(compound.fields).zip(numbers)
        {
            match kind {
                Kind::I32 | Kind::I64 => *cell = Cell::scalar(kind, zigzag(number)),
                Kind::Bool => *cell = Cell::scalar(kind, number as u64),
                _ => {}
            }
        }
        Ok(Cell::spanning(Kind::Record, start, len as u32))
    }

    /// Fields may take no byte each.
    #[inline(always)]
    fn reserve_parts(&mut self, len: usize) -> Result<u32> {
        self.most_cells += len;
        self.reserve(len as u64)
    }

    /// Reads into the first of `numbers`, or else into `cell`. False if Java does not write the value in that way.
    #[inline(always)]
    fn part(&mut self, part: Part, cell: u32, numbers: &mut [i64]) -> Result<bool> {
        let input = &mut self.input;
        numbers[0] = match part {
            Part::Unsigned32 => (input.uv32()? as i32).into(),
            Part::Unsigned64 => input.uv64()? as i64,
            Part::Zigzag32 => unzigzag(input.uv32()?.into()),
            Part::Zigzag64 => unzigzag(input.uv64()?),
            Part::Byte => (input.byte()? as i8).into(),
            Part::Short => i16::from_le_bytes(input.fixed()?).into(),
            Part::Fixed64 => i64::from_le_bytes(input.fixed()?),
            Part::Flag => input.flag()?.into(),
            _ => return self.rare_part(part, cell, numbers),
        };
        Ok(true)
    }

    #[inline(never)]
    fn rare_part(&mut self, part: Part, cell: u32, numbers: &mut [i64]) -> Result<bool> {
        match part {
            Part::Timestamp { has_fraction } => {
                let (millis, nanos) = (self.input.uv64()? as i64, i64::from(self.input.uv32()?));
                let whole = millis.wrapping_sub(if has_fraction { nanos / 1_000_000 } else { 0 });
                let seconds =
                    [whole / 1000, FIRST_TIMESTAMP].into_iter().find(|it| it.wrapping_mul(1000) == whole);
                numbers[..2].copy_from_slice(&[seconds.unwrap_or(whole / 1000), nanos]);
                return Ok(seconds.is_some());
            }
            Part::Clock => {
                for (position, number) in numbers[..3].iter_mut().enumerate() {
                    let byte = self.input.byte()? as i8;
                    *number = byte.max(!byte).into();
                    if byte < 0 {
                        return Ok(position == 0 || byte != !0);
                    }
                }
                numbers[3] = self.input.uv32()?.into();
                return Ok(numbers[3] != 0);
            }
            Part::QuarterHours => match self.input.byte()? as i8 {
                i8::MAX => {
                    numbers[0] = i32::from_le_bytes(self.input.fixed()?).into();
                    return Ok(numbers[0] % 900 != 0);
                }
                quarters => numbers[0] = i64::from(quarters) * 900,
            },
            Part::String | Part::Counted | Part::Ascii => {
                let longest = match part {
                    Part::String => V::RULES.longest_uncounted,
                    Part::Counted => 0,
                    _ => usize::MAX,
                };
                self.string_up_to(longest, cell)?;
                let text = self.memory.cells[cell as usize];
                let is_ascii = || text.is(Kind::Text) && self.memory.text[text.range()].is_ascii();
                return Ok(!matches!(part, Part::Ascii) || is_ascii());
            }
            Part::Optional(kind) => return self.optional(kind, cell),
            Part::Value(class) => self.memory.cells[cell as usize] = self.leaf(class)?,
            Part::Zone => self.memory.cells[cell as usize] = self.zone()?,
            _ => {}
        }
        Ok(true)
    }

    fn optional(&mut self, kind: Kind, cell: u32) -> Result<bool> {
        let is_present = self.input.flag()?;
        let bits = match kind {
            _ if !(is_present || V::RULES.fills_empty_optionals) => return Ok(true),
            Kind::I32 if !V::RULES.fills_empty_optionals => {
                zigzag(i32::from_le_bytes(self.input.fixed()?).into())
            }
            Kind::I64 if !V::RULES.fills_empty_optionals => zigzag(i64::from_le_bytes(self.input.fixed()?)),
            _ => boxed(&mut self.input, kind)?,
        };
        if is_present {
            self.memory.cells[cell as usize] = Cell::scalar(kind, bits);
        }
        Ok(is_present || bits == absent(kind))
    }

    fn zone(&mut self) -> Result<Cell> {
        let (id, start) = (self.name()?, self.reserve_parts(1)?);
        let (class, field) = match offset_of(&id) {
            Some(seconds) => (ZONE_OFFSET, Cell::scalar(Kind::I32, zigzag(seconds))),
            None => (ZONE_REGION, super::held(self.text(id.as_bytes())?)),
        };
        self.memory.cells[start as usize] = field;
        Ok(self.node(Cell::spanning(Kind::Record, start, 1), self.table.class(class).label))
    }
}

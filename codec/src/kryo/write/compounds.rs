//! Writing the values that a serializer writes whole, part by part.

use super::leaves::boxed;
use super::output::{Out, put_fixed, put_number, put_string};
use super::{Place, Writer};
use crate::graph::cell::{Cell, NO_LABEL};
use crate::graph::value::{unzigzag, zigzag};
use crate::kryo::class::{Body, ClassId};
use crate::kryo::jdk::{ZONE_OFFSET, ZONE_REGION};
use crate::kryo::numbers::absent;
use crate::kryo::version::Version;
use crate::kryo::version::compounds::{Compound, Numbers, Part, offset_id, offset_of, with_layout};
use crate::{Error, Kind, Result};

impl<V: Version> Writer<'_, V> {
    pub(super) fn compound(&mut self, class: ClassId, layout: &Compound, record: Cell) -> Result<()> {
        with_layout!(class, layout, |compound| self.parts(class, compound, record))
    }

    #[inline(always)]
    fn parts(&mut self, class: ClassId, compound: &Compound, record: Cell) -> Result<()> {
        let numbers = self.numbers(class, compound, record)?;
        for &(position, part) in compound.wires[V::RULES.version as usize] {
            let (number, out) = (numbers[position], &mut self.memory.out);
            match part {
                Part::Unsigned32 => put_number(out, number as u32),
                Part::Unsigned64 => put_number(out, number as u64),
                Part::Zigzag32 | Part::Zigzag64 => put_number(out, zigzag(number)),
                Part::Byte | Part::Flag => out.push(number as u8),
                Part::Short => put_fixed::<V, 2>(out, (number as i16).to_le_bytes()),
                Part::Fixed64 => put_fixed::<V, 8>(out, number.to_le_bytes()),
                _ => {
                    let place = self.place(record.start() + position as u32);
                    if !self.rare_part(part, place, &numbers[position..])? {
                        return Err(self.misfit_field(class, compound.fields[position].0));
                    }
                }
            }
        }
        Ok(())
    }

    /// Checks the fields that are numbers, and counts them all.
    #[inline(always)]
    fn numbers(&mut self, class: ClassId, compound: &Compound, record: Cell) -> Result<Numbers> {
        let mut numbers = Numbers::default();
        for ((number, &(name, kind)), cell) in
            numbers.iter_mut().zip(compound.fields).zip(&self.graph.cells[record.range()])
        {
            *number = match kind {
                Kind::I32 | Kind::I64 | Kind::Bool if cell.is_link() || cell.kind() != kind => {
                    return Err(
                        self.not_a(class, &format!("must hold its {name} as a value of the type {kind}"))
                    );
                }
                Kind::I32 | Kind::I64 => unzigzag(cell.word),
                Kind::Bool => cell.word as i64,
                _ => 0,
            };
        }
        self.values += u64::from(record.extent());
        if (compound.exists)(&numbers) { Ok(numbers) } else { Err(self.not_a(class, "is out of range")) }
    }

    #[cold]
    fn misfit_field(&self, class: ClassId, field: &str) -> Error {
        self.not_a(class, &format!("cannot have this {field} in Flink {}", V::RULES.version))
    }

    /// False if the value at `place` is not one that can be written there.
    #[inline(never)]
    fn rare_part(&mut self, part: Part, place: Place, numbers: &[i64]) -> Result<bool> {
        let (cell, out) = (place.cell, &mut self.memory.out);
        match part {
            Part::Timestamp { has_fraction } => {
                let fraction = if has_fraction { numbers[1] / 1_000_000 } else { 0 };
                put_number(out, numbers[0].wrapping_mul(1000).wrapping_add(fraction) as u64);
                put_number(out, numbers[1] as u32);
            }
            Part::Clock => put_clock(out, &numbers[..4]),
            Part::QuarterHours if numbers[0] % 900 == 0 => out.push((numbers[0] / 900) as u8),
            Part::QuarterHours => {
                out.push(i8::MAX as u8);
                put_fixed::<V, 4>(out, (numbers[0] as i32).to_le_bytes());
            }
            Part::Unwritten(kind) => return Ok(cell.kind() == kind && cell.word == 0),
            Part::Optional(kind) => return put_optional::<V>(out, kind, cell),
            Part::Value(class) => {
                let Body::Compound(compound) = self.table.class(class).body else { return Ok(false) };
                if self.class_of(cell).ok() != Some(class) {
                    return Ok(false);
                }
                self.absorb(place)?;
                self.compound(class, compound, cell)?;
            }
            Part::Zone => return self.zone(place),
            _ => return self.inline_string(part, place),
        }
        Ok(true)
    }

    fn inline_string(&mut self, part: Part, place: Place) -> Result<bool> {
        let (cell, graph) = (place.cell, self.graph);
        let text = cell.is(Kind::Text).then(|| &graph.text[cell.range()]);
        match (part, text) {
            _ if cell.label() != NO_LABEL => return Ok(false),
            (Part::Ascii, Some(text)) if text.is_ascii() => {
                put_string(&mut self.memory.out, text, usize::MAX)
            }
            (Part::Ascii, _) => return Ok(false),
            (Part::Counted, Some(text)) => put_string(&mut self.memory.out, text, 0),
            _ if text.is_some() || cell.is(Kind::Text16) => self.string(cell),
            _ => return Ok(false),
        }
        self.absorb(place).map(|()| true)
    }

    fn zone(&mut self, place: Place) -> Result<bool> {
        let class = self.class_of(place.cell).ok().filter(|class| [ZONE_OFFSET, ZONE_REGION].contains(class));
        let Some((class, Body::Compound(compound))) =
            class.map(|class| (class, self.table.class(class).body))
        else {
            return Ok(false);
        };
        self.absorb(place)?;
        let [seconds, ..] = self.numbers(class, compound, place.cell)?;
        if class == ZONE_OFFSET {
            put_string(&mut self.memory.out, &offset_id(seconds), V::RULES.longest_uncounted);
            return Ok(true);
        }
        let id = self.place(place.cell.start());
        let is_region = id.cell.is(Kind::Text) && offset_of(&self.graph.text[id.cell.range()]).is_none();
        Ok(is_region && self.inline_string(Part::String, id)?)
    }
}

fn put_clock(out: &mut Out, parts: &[i64]) {
    let last = parts.iter().rposition(|&part| part != 0).unwrap_or(0);
    parts[..last].iter().for_each(|&part| out.push(part as u8));
    if last == 3 { put_number(out, parts[last] as u32) } else { out.push(!parts[last] as u8) }
}

fn put_optional<V: Version>(out: &mut Out, kind: Kind, cell: Cell) -> Result<bool> {
    let is_present = cell.kind() == kind;
    out.push(is_present.into());
    match kind {
        _ if V::RULES.fills_empty_optionals => {
            boxed::<V>(out, kind, if is_present { cell.word } else { absent(kind) })?
        }
        _ if !is_present => {}
        Kind::I32 => put_fixed::<V, 4>(out, (unzigzag(cell.word) as i32).to_le_bytes()),
        Kind::I64 => put_fixed::<V, 8>(out, unzigzag(cell.word).to_le_bytes()),
        _ => boxed::<V>(out, kind, cell.word)?,
    }
    Ok(is_present || cell.kind() == Kind::Null)
}

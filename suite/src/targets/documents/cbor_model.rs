//! RFC 8949 with tags 28 and 29, a byte at a time and without ciborium-ll.

use num_bigint::{BigInt, Sign};
use truecopy::{Kind, Value};

use super::model::{self, Flaw, MAX_DEPTH, Reading, Stop, built};

pub(super) fn read(file: &[u8]) -> Result<Reading, Stop> {
    let mut model = Model { file, at: 0, shareable: Vec::new(), reading: Reading::default() };
    let root = model.value(0, None)?;
    if model.at < file.len() {
        return Flaw::Trailing.at(model.at);
    }
    built(model.reading.graph.set_root(root));
    Ok(model.reading)
}

/// Whether the standard lets this tag hold a value of this kind.
pub(super) fn fits_under(tag: u64, kind: Kind) -> bool {
    let numbers = [Kind::I64, Kind::U64, Kind::I128, Kind::U128, Kind::F64];
    tag > 1 || if tag == 0 { kind == Kind::Text } else { numbers.contains(&kind) }
}

struct Model<'a> {
    file: &'a [u8],
    at: usize,
    shareable: Vec<Value>,
    reading: Reading,
}

#[derive(Clone, Copy)]
struct Head {
    start: usize,
    major: u8,
    /// How many bytes the argument took.
    width: usize,
    /// `None` for an indefinite length or a break.
    argument: Option<u64>,
}

impl<'a> Model<'a> {
    fn take(&mut self, len: u64) -> Result<&'a [u8], Stop> {
        if len > (self.file.len() - self.at) as u64 {
            return Flaw::Truncated.at(self.file.len());
        }
        self.at += len as usize;
        Ok(&self.file[self.at - len as usize..self.at])
    }

    fn head(&mut self) -> Result<Head, Stop> {
        let (start, first) = (self.at, self.take(1)?[0]);
        let (major, argument) = match (first >> 5, first & 31) {
            (major, small @ ..24) => (major, Some(small.into())),
            (major, wide @ 24..28) => (
                major,
                Some(self.take(1 << (wide - 24))?.iter().fold(0, |high, &low| high << 8 | u64::from(low))),
            ),
            (major @ (2..=5 | 7), 31) => (major, None),
            _ => return Flaw::Malformed.at(start),
        };
        if first == 0xf8 && argument < Some(32) {
            return Flaw::Malformed.at(start);
        }
        Ok(Head { start, major, width: self.at - start - 1, argument })
    }

    /// Whether a container or a string of chunks, which has `so_far` items, has another.
    fn has_more(&mut self, len: Option<u64>, so_far: u64) -> bool {
        let at_break = len.is_none() && self.file.get(self.at) == Some(&0xff);
        self.at += usize::from(at_break);
        !at_break && len != Some(so_far)
    }

    fn value(&mut self, depth: usize, under_tag: Option<u64>) -> Result<Value, Stop> {
        if depth == MAX_DEPTH {
            return Err(Stop::TooDeep);
        }
        let (mut head, mut marks) = (self.head()?, 0);
        while let (6, Some(tag @ (28 | 55_799))) = (head.major, head.argument) {
            marks += usize::from(tag == 28);
            self.reading.is_exotic |= marks > 1 || tag != 28;
            head = self.head()?;
        }
        self.reading.starts.push(head.start);
        let value = self.without_children(head)?;
        if under_tag.is_some_and(|tag| !fits_under(tag, built(self.reading.graph.view(value)).kind())) {
            return Flaw::Malformed.at(head.start);
        }
        self.shareable.extend(vec![value; marks]);
        match (head.major, head.argument) {
            (4 | 5, len) => self.fill(value, head.major == 5, len, depth + 1)?,
            (6, Some(tag)) if ![2, 3, 29].contains(&tag) => {
                let content = self.value(depth + 1, Some(tag))?;
                built(self.reading.graph.set(value, 0, content));
            }
            _ => {}
        }
        Ok(value)
    }

    fn fill(&mut self, container: Value, is_map: bool, len: Option<u64>, depth: usize) -> Result<(), Stop> {
        let mut so_far = 0;
        while self.has_more(len, so_far) {
            let first = self.value(depth, None)?;
            let second = is_map.then(|| self.value(depth, None)).transpose()?;
            let graph = &mut self.reading.graph;
            built(match second {
                Some(second) => graph.push_entry(container, first, second),
                None => graph.push(container, first),
            });
            so_far += 1;
        }
        Ok(())
    }

    fn without_children(&mut self, head: Head) -> Result<Value, Stop> {
        let string = if let 2 | 3 = head.major { self.string(head)? } else { Vec::new() };
        let graph = &mut self.reading.graph;
        Ok(match (head.major, head.argument) {
            (0, Some(number)) => model::integer(&number.into(), graph),
            (1, Some(number)) => model::integer(&(-1 - BigInt::from(number)), graph),
            (2, _) => built(graph.bytes(&string)),
            (3, _) => built(graph.text(&String::from_utf8_lossy(&string))),
            (4, _) => built(graph.list([Value::Null; 0])),
            (5, _) => built(graph.map([])),
            (6, Some(tag @ (2 | 3 | 29))) => return self.interpreted(tag),
            (6, Some(tag)) => built(graph.newtype(&format!("cbor.tag{tag}"), Some(Value::Null))),
            (_, Some(bits)) if head.width > 1 => {
                let float = float(bits, head.width);
                self.reading.is_exotic |= float.is_nan();
                float.into()
            }
            (_, Some(20)) => false.into(),
            (_, Some(21)) => true.into(),
            (_, Some(22)) => Value::Null,
            (_, Some(simple)) => {
                self.reading.is_exotic = true;
                if simple == 23 {
                    Value::Unit
                } else {
                    built(graph.newtype(&format!("cbor.simple{simple}"), None))
                }
            }
            (_, None) => return Flaw::Malformed.at(head.start),
        })
    }

    fn interpreted(&mut self, tag: u64) -> Result<Value, Stop> {
        let head = self.head()?;
        match (tag, head.major, head.argument) {
            (29, 0, Some(number)) if number < self.shareable.len() as u64 => {
                Ok(self.shareable[number as usize])
            }
            (29, 0, Some(number)) => Flaw::BadReference(number).at(head.start),
            (2 | 3, 2, _) => {
                let magnitude = BigInt::from_bytes_be(Sign::Plus, &self.string(head)?);
                self.reading.is_exotic |= magnitude.bits() > 127;
                Ok(model::integer(
                    &if tag == 2 { magnitude } else { -1 - magnitude },
                    &mut self.reading.graph,
                ))
            }
            _ => Flaw::Malformed.at(head.start),
        }
    }

    fn string(&mut self, head: Head) -> Result<Vec<u8>, Stop> {
        if let Some(len) = head.argument {
            let (start, bytes) = (self.at, self.take(len)?);
            return match str::from_utf8(bytes) {
                Err(error) if head.major == 3 => Flaw::InvalidText.at(start + error.valid_up_to()),
                _ => Ok(bytes.to_vec()),
            };
        }
        let mut whole = Vec::new();
        while self.has_more(None, 0) {
            let chunk = self.head()?;
            if chunk.major != head.major || chunk.argument.is_none() {
                return Flaw::Malformed.at(chunk.start);
            }
            whole.extend(self.string(chunk)?);
        }
        Ok(whole)
    }
}

/// An IEEE 754 float of `width` bytes, worked out from its fields.
fn float(bits: u64, width: usize) -> f64 {
    let (exponent_bits, fraction_bits) = match width {
        2 => (5, 10),
        4 => (8, 23),
        _ => return f64::from_bits(bits),
    };
    let (fraction, highest) = (bits % (1 << fraction_bits), (1 << exponent_bits) - 1);
    let scaled = |significand: u64, exponent: u64| {
        significand as f64 * f64::from_bits((1023 + exponent - highest / 2 - fraction_bits) << 52)
    };
    let magnitude = match bits >> fraction_bits & highest {
        0 => scaled(fraction, 1).to_bits(),
        exponent if exponent == highest => 0x7ff << 52 | fraction << (52 - fraction_bits),
        exponent => scaled(fraction + (1 << fraction_bits), exponent).to_bits(),
    };
    f64::from_bits(bits >> (exponent_bits + fraction_bits) << 63 | magnitude)
}

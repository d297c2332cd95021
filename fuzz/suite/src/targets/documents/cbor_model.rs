//! RFC 8949 with shared values, string references and their namespaces, a byte at a time and without ciborium-ll.

use num_bigint::{BigInt, Sign};
use truecopy::{Kind, Value};

use super::decimal_model::{self, Decimal};
use super::model::{self, Flaw, MAX_DEPTH, Reading, Stop, built};

pub(super) fn read(file: &[u8]) -> Result<Reading, Stop> {
    let mut model = Model {
        file,
        at: 0,
        shareable: vec![Vec::new()],
        strings: Vec::new(),
        open: Vec::new(),
        reading: Reading::default(),
    };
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
    /// A table for each open namespace. The document itself is one for shared values, but not for strings.
    shareable: Vec<Vec<Value>>,
    /// Each with its major type.
    strings: Vec<Vec<(u8, Vec<u8>)>>,
    open: Vec<Value>,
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
        let outside = (self.shareable.len(), self.strings.len());
        // The table that each mark goes into.
        let (mut head, mut marks) = (self.head()?, Vec::new());
        while let (6, Some(tag @ (28 | 256 | 296 | 55_799))) = (head.major, head.argument) {
            match tag {
                28 => marks.push(self.shareable.len() - 1),
                256 => self.strings.push(Vec::new()),
                296 => self.shareable.push(Vec::new()),
                _ => {}
            }
            self.reading.is_exotic |= marks.len() > 1 || tag != 28;
            head = self.head()?;
        }
        self.reading.starts.push(head.start);
        let value = self.without_children(head)?;
        if under_tag.is_some_and(|tag| !fits_under(tag, built(self.reading.graph.view(value)).kind())) {
            return Flaw::Malformed.at(head.start);
        }
        marks.into_iter().for_each(|table| self.shareable[table].push(value));
        match (head.major, head.argument) {
            (4 | 5, len) => self.fill(value, head.major == 5, len, depth + 1)?,
            (6, Some(4)) => {
                let pair = self.value(depth + 1, None)?;
                self.fill_decimal(value, pair, head.start).map_or(Flaw::Malformed.at(head.start), Ok)?;
            }
            (6, Some(tag)) if ![2, 3, 25, 29].contains(&tag) => {
                let content = self.value(depth + 1, Some(tag))?;
                built(self.reading.graph.set(value, 0, content));
            }
            _ => {}
        }
        self.shareable.truncate(outside.0);
        self.strings.truncate(outside.1);
        Ok(value)
    }

    fn fill_decimal(&mut self, record: Value, pair: Value, start: usize) -> Option<()> {
        let list = Some(built(self.reading.graph.view(pair))).filter(|list| list.kind() == Kind::List)?;
        let [exponent, mantissa] = Vec::from_iter(list.children())[..] else { return None };
        let decimal = Decimal { mantissa: model::whole(mantissa)?, exponent: model::whole(exponent)? };
        // A list that is still open has no length yet, whatever it holds so far.
        if self.open.contains(&pair) {
            return None;
        }
        if let Some(bytes) = mantissa.as_bytes() {
            self.repeat(bytes.len(), start);
        }
        let fields = decimal.fields(&mut self.reading.graph)?;
        (0..2).for_each(|at| built(self.reading.graph.set(record, at, fields[at])));
        Some(())
    }

    fn repeat(&mut self, bytes: usize, start: usize) {
        self.reading.repeated = (self.reading.repeated.0 + bytes, start);
    }

    fn fill(&mut self, container: Value, is_map: bool, len: Option<u64>, depth: usize) -> Result<(), Stop> {
        let mut so_far = 0;
        self.open.push(container);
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
        self.open.pop();
        Ok(())
    }

    fn without_children(&mut self, head: Head) -> Result<Value, Stop> {
        let (major, string) = match (head.major, head.argument) {
            (2 | 3, _) => (head.major, self.numbered_string(head)?),
            (6, Some(25)) => self.earlier_string(head.start)?,
            _ => (head.major, Vec::new()),
        };
        let graph = &mut self.reading.graph;
        Ok(match (major, head.argument) {
            (0, Some(number)) => model::integer(&number.into(), graph),
            (1, Some(number)) => model::integer(&(-1 - BigInt::from(number)), graph),
            (2, _) => built(graph.bytes(&string)),
            (3, _) => built(graph.text(&String::from_utf8_lossy(&string))),
            (4, _) => built(graph.list([Value::Null; 0])),
            (5, _) => built(graph.map([])),
            (6, Some(tag @ (2 | 3 | 29))) => return self.interpreted(tag, head.start),
            (6, Some(4)) => decimal_model::record([Value::Null; 2], graph),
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

    fn interpreted(&mut self, tag: u64, start: usize) -> Result<Value, Stop> {
        let head = self.head()?;
        let (major, magnitude) = match (tag, head.major, head.argument) {
            (29, ..) => return numbered(self.shareable.last(), head),
            (_, 2, _) => (2, self.numbered_string(head)?),
            (_, 6, Some(25)) => self.earlier_string(start)?,
            _ => (head.major, Vec::new()),
        };
        if major != 2 {
            return Flaw::Malformed.at(head.start);
        }
        let magnitude = BigInt::from_bytes_be(Sign::Plus, &magnitude);
        self.reading.is_exotic |= magnitude.bits() > 127;
        Ok(model::integer(&if tag == 2 { magnitude } else { -1 - magnitude }, &mut self.reading.graph))
    }

    /// Reads what follows a tag 25, in the item that began at `start`.
    fn earlier_string(&mut self, start: usize) -> Result<(u8, Vec<u8>), Stop> {
        let head = self.head()?;
        let string = numbered(self.strings.last(), head)?;
        self.repeat(string.1.len(), start);
        Ok(string)
    }

    /// A string gets a number if it is as long as the reference would be: two bytes of tag, and the number.
    fn numbered_string(&mut self, head: Head) -> Result<Vec<u8>, Stop> {
        let string = self.string(head)?;
        if let (Some(table), Some(_)) = (self.strings.last_mut(), head.argument) {
            let wider = [(24, 1), (256, 1), (65_536, 2)].iter().filter(|step| table.len() >= step.0);
            if string.len() >= 3 + wider.map(|step| step.1).sum::<usize>() {
                table.push((head.major, string.clone()));
            }
        }
        Ok(string)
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

fn numbered<T: Clone>(table: Option<&Vec<T>>, head: Head) -> Result<T, Stop> {
    let (Some(table), 0, Some(number)) = (table, head.major, head.argument) else {
        return Flaw::Malformed.at(head.start);
    };
    let found = usize::try_from(number).ok().and_then(|number| table.get(number));
    found.cloned().map_or(Flaw::BadReference(number).at(head.start), Ok)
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

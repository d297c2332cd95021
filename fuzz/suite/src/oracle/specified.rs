//! A second writer of the native format, made from `docs/formats.md` and with no thought of speed.
//!
//! A round trip passes when an encoder and its decoder drift together. Stored records would not.

use std::collections::BTreeMap;

use truecopy::{Kind, Value};
use truecopy_harness::plan::Body;

use crate::oracle::table::{Row, Slot, Table, kind_of};
use crate::tested::types::{ORDINARY, Type};

/// A run of tags: the first, how many stand for a small number, the widest number, and the stride.
#[derive(Clone, Copy)]
pub(crate) struct Family(u8, u8, u8, u8);

const LABELLED: Family = Family(0xd1, 16, 3, 1);
pub(crate) const REFERENCE: Family = Family(0xe4, 1, 4, 1);

fn family(kind: Kind) -> Family {
    match kind {
        Kind::Null => Family(0x00, 1, 0, 1),
        Kind::Unit => Family(0x01, 1, 0, 1),
        Kind::Bool => Family(0x02, 2, 0, 1),
        Kind::I8 => Family(0x04, 1, 1, 1),
        Kind::I16 => Family(0x06, 1, 2, 1),
        Kind::I32 => Family(0x09, 4, 4, 1),
        Kind::I64 => Family(0x11, 8, 8, 1),
        Kind::U8 => Family(0x21, 1, 1, 1),
        Kind::U16 => Family(0x23, 1, 2, 1),
        Kind::U32 => Family(0x26, 1, 4, 1),
        Kind::U64 => Family(0x2b, 1, 8, 1),
        Kind::F32 => Family(0x34, 1, 4, 1),
        Kind::F64 => Family(0x39, 1, 8, 1),
        Kind::Char16 => Family(0x42, 1, 2, 1),
        Kind::Char => Family(0x45, 1, 3, 1),
        Kind::I128 => Family(0x49, 1, 1, 1),
        Kind::U128 => Family(0x4b, 1, 1, 1),
        Kind::Text => Family(0x4d, 24, 4, 1),
        Kind::Text16 => Family(0x69, 1, 4, 2),
        Kind::Bytes => Family(0x6e, 1, 4, 1),
        Kind::BoolArray => Family(0x73, 1, 4, 1),
        Kind::I8Array => Family(0x78, 1, 4, 1),
        Kind::I16Array => Family(0x7d, 1, 4, 2),
        Kind::I32Array => Family(0x82, 1, 4, 4),
        Kind::I64Array => Family(0x87, 1, 4, 8),
        Kind::U16Array => Family(0x8c, 1, 4, 2),
        Kind::U32Array => Family(0x91, 1, 4, 4),
        Kind::U64Array => Family(0x96, 1, 4, 8),
        Kind::F32Array => Family(0x9b, 1, 4, 4),
        Kind::F64Array => Family(0xa0, 1, 4, 8),
        Kind::Optional => Family(0xa5, 2, 0, 1),
        Kind::Newtype => Family(0xa7, 2, 0, 1),
        Kind::Tuple => Family(0xa9, 4, 4, 1),
        Kind::List => Family(0xb1, 8, 4, 1),
        Kind::Set => Family(0xbd, 1, 4, 1),
        Kind::Map => Family(0xc2, 8, 4, 2),
        Kind::Variant => Family(0xce, 2, 0, 1),
        Kind::Record => Family(0xd0, 1, 0, 1),
        other => panic!("the specification has no tags for {other}"),
    }
}

/// One value's tag, and what it adds to the numbers section.
#[derive(Clone)]
pub(crate) struct Spelling {
    pub tag: u8,
    pub numbers: Vec<u8>,
    /// Whether the next tag is of the same family and takes the same number with one more byte.
    pub has_wider: bool,
}

impl Family {
    pub fn spell(self, number: u64) -> Spelling {
        let Family(first, small, widest, stride) = self;
        let steps = number / u64::from(stride);
        if steps < small.into() {
            return Spelling { tag: first + steps as u8, numbers: Vec::new(), has_wider: false };
        }
        let numbers = without_high_zeros(number.into());
        let width = numbers.len() as u8;
        Spelling { tag: first + small + width - 1, numbers, has_wider: width < widest }
    }
}

/// A record in its sections, which may be spoiled before they are joined.
#[derive(Clone, Default)]
pub(crate) struct Record {
    pub labels: Vec<Vec<u8>>,
    pub values: Vec<Spelling>,
    pub text: Vec<u8>,
    pub blobs: Vec<u8>,
    /// The bytes of all the names in the labels.
    names: usize,
}

/// The sections, in order.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Section {
    Labels,
    Tags,
    Numbers,
    Text,
    Blobs,
}

impl Record {
    /// If `registered`, the writer knows the [`ORDINARY`] types.
    pub fn of(table: &Table, root: Slot, registered: bool) -> Self {
        let known = |row: &Row| ORDINARY.iter().copied().find(|known| registered && known.name() == row.name);
        let carried = |row: &Row| {
            let is_handled = known(row).is_some_and(|known| known != Type::Point);
            row.children
                .iter()
                .copied()
                .filter(|child| !is_handled || matches!(child, Slot::Node(_)))
                .collect()
        };
        let mut writer = Writer::default();
        for (slot, earlier) in table.positions(root, carried) {
            let spelling = match (slot, earlier) {
                (_, Some(position)) => REFERENCE.spell(position as u64),
                (Slot::Scalar(value), _) => writer.scalar(value),
                (Slot::Node(index), _) => writer.node(&table.rows[index], known(&table.rows[index])),
            };
            writer.record.values.push(spelling);
        }
        writer.record
    }

    fn sections(&self) -> [Vec<u8>; 5] {
        let tags = self.values.iter().map(|value| value.tag).collect();
        let numbers = self.values.iter().flat_map(|value| &value.numbers).copied().collect();
        [self.labels.concat(), tags, numbers, self.text.clone(), self.blobs.clone()]
    }

    pub fn bytes(&self) -> Vec<u8> {
        let sections = self.sections();
        let mut body: Vec<u8> =
            sections[..4].iter().flat_map(|section| varint(section.len() as u64)).collect();
        body.extend(sections.concat());
        [vec![0xfc, 0x54, 0x01], prefixed(&body)].concat()
    }

    /// Where `section` lies in [`Record::bytes`].
    pub fn span(&self, section: Section) -> std::ops::Range<usize> {
        let sections = self.sections();
        let start = self.bytes().len() - sections[section as usize..].iter().map(Vec::len).sum::<usize>();
        start..start + sections[section as usize].len()
    }

    /// The fewest bytes in which any storage could hold the value.
    pub fn contents(&self) -> usize {
        self.values.len() + self.text.len() + self.blobs.len() + self.names
    }
}

#[derive(Default)]
struct Writer {
    record: Record,
    /// Each label as it would be spelled out, which is what tells two labels apart, and its index.
    spelled: BTreeMap<Vec<u8>, u64>,
    /// The state of each ordinary type's handler: the number of children of its last node.
    last_count: [u64; ORDINARY.len()],
}

impl Writer {
    fn scalar(&mut self, value: Value) -> Spelling {
        match number_of(value) {
            (kind @ (Kind::I128 | Kind::U128), wide) => {
                let bytes = without_high_zeros(wide);
                self.record.blobs.extend(&bytes);
                family(kind).spell(bytes.len() as u64)
            }
            (kind, number) => family(kind).spell(number as u64),
        }
    }

    fn node(&mut self, row: &Row, known: Option<Type>) -> Spelling {
        if row.name.is_empty() && !matches!(row.body, Body::Variant(..) | Body::Record(_)) {
            return family(kind_of(&row.body)).spell(self.extent(row));
        }
        let mut spelling = LABELLED.spell(self.label(row, known));
        // What follows the label's index would have to move for a wider tag.
        spelling.has_wider = false;
        match (known, &row.body) {
            (Some(handled @ (Type::Delta | Type::Tuple2)), _) => {
                spelling.numbers.extend(self.handled(row, handled))
            }
            (_, Body::Record(_)) => {}
            _ => spelling.numbers.extend(varint(self.extent(row))),
        }
        spelling
    }

    /// Stores the node's contents.
    fn extent(&mut self, row: &Row) -> u64 {
        let (section, contents) = match &row.body {
            Body::Text(text) => (&mut self.record.text, text.as_bytes().to_vec()),
            Body::Utf16(units) => {
                (&mut self.record.blobs, units.iter().flat_map(|unit| unit.to_le_bytes()).collect())
            }
            Body::Bytes(bytes) => (&mut self.record.blobs, bytes.clone()),
            Body::Array(element, bits) => {
                let width = element.width().div_ceil(8) as usize;
                (
                    &mut self.record.blobs,
                    bits.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)).collect(),
                )
            }
            _ => return row.children.len() as u64,
        };
        section.extend(&contents);
        contents.len() as u64
    }

    fn label(&mut self, row: &Row, known: Option<Type>) -> u64 {
        let (number, members) = match &row.body {
            Body::Record(fields) => (varint(fields.len() as u64), &fields[..]),
            Body::Variant(index, case) => (varint((*index).into()), std::slice::from_ref(case)),
            _ => (Vec::new(), &[][..]),
        };
        let mut shape = [vec![family(kind_of(&row.body)).0], number].concat();
        shape.extend(members.iter().flat_map(|name| prefixed(name.as_bytes())));
        let spelled = [vec![0], prefixed(row.name.as_bytes()), shape.clone()].concat();
        if let Some(&index) = self.spelled.get(&spelled) {
            return index;
        }
        let identity = |known: Type| {
            [varint(known.id().into()), crc32fast::hash(row.name.as_bytes()).to_le_bytes().to_vec()].concat()
        };
        self.record.labels.push(match known {
            None => spelled.clone(),
            Some(Type::Point) => [vec![1], identity(Type::Point), shape].concat(),
            Some(handled) => [vec![2], identity(handled)].concat(),
        });
        self.record.names += row.name.len() + members.iter().map(String::len).sum::<usize>();
        let index = self.spelled.len() as u64;
        self.spelled.insert(spelled, index);
        index
    }

    /// The count of carried nodes, and the body that the harness's handler makes.
    fn handled(&mut self, row: &Row, handled: Type) -> Vec<u8> {
        let count = row.children.len() as u64;
        let mut body = prefixed(&postcard::to_stdvec(&row.body).expect("a body is plain data"));
        body.extend(varint(count ^ std::mem::replace(&mut self.last_count[handled as usize], count)));
        let mut carried = 0;
        for child in &row.children {
            if let Slot::Scalar(value) = child {
                let (kind, number) = number_of(*value);
                body.push(family(kind).0);
                body.extend(prefixed(&without_high_zeros(number)));
            } else {
                body.push(REFERENCE.0);
                carried += 1;
            }
        }
        [varint(carried), prefixed(&body)].concat()
    }
}

fn number_of(scalar: Value) -> (Kind, u128) {
    let zigzag = |signed: i128| if signed < 0 { !signed as u128 * 2 + 1 } else { signed as u128 * 2 };
    match scalar {
        Value::Null => (Kind::Null, 0),
        Value::Unit => (Kind::Unit, 0),
        Value::Bool(v) => (Kind::Bool, v.into()),
        Value::I8(v) => (Kind::I8, zigzag(v.into())),
        Value::I16(v) => (Kind::I16, zigzag(v.into())),
        Value::I32(v) => (Kind::I32, zigzag(v.into())),
        Value::I64(v) => (Kind::I64, zigzag(v.into())),
        Value::I128(v) => (Kind::I128, zigzag(v)),
        Value::U8(v) => (Kind::U8, v.into()),
        Value::U16(v) => (Kind::U16, v.into()),
        Value::U32(v) => (Kind::U32, v.into()),
        Value::U64(v) => (Kind::U64, v.into()),
        Value::U128(v) => (Kind::U128, v),
        Value::F32(v) => (Kind::F32, v.to_bits().into()),
        Value::F64(v) => (Kind::F64, v.to_bits().into()),
        Value::Char(v) => (Kind::Char, v.into()),
        Value::Char16(v) => (Kind::Char16, v.into()),
        other => panic!("the specification has no number for {other:?}"),
    }
}

fn without_high_zeros(number: u128) -> Vec<u8> {
    let mut bytes = number.to_le_bytes().to_vec();
    while bytes.pop_if(|byte| *byte == 0).is_some() {}
    bytes
}

pub(crate) fn varint(number: u64) -> Vec<u8> {
    match number {
        ..0x80 => vec![number as u8],
        _ => [vec![0x80 + (number % 0x80) as u8], varint(number / 0x80)].concat(),
    }
}

pub(crate) fn prefixed(bytes: &[u8]) -> Vec<u8> {
    [&varint(bytes.len() as u64), bytes].concat()
}

//! The flaws that the specification says a reader refuses, each with the error that it must get.

use serde::{Deserialize, Serialize};
use truecopy_harness::Source;

use crate::oracle::refusal::{Refusal, refusal};
use crate::oracle::specified::{REFERENCE, Record, Section, Spelling, prefixed, varint};

/// Positions and offsets are taken modulo what there is.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Flaw {
    Magic(u8),
    Version(u8),
    PaddedLength,
    /// The length is a varint of ten bytes, and this is the last.
    HugeLength(u8),
    NoValues,
    UnusedTag(u8, u8),
    PaddedNumber(u8),
    /// The value at a position refers to itself, or to one that many further on.
    ForwardReference(u8, u8),
    SurrogateChar(u8),
    KeyWithoutValue(u8),
    InvalidText(u8),
    /// A byte at the end of a section that no value uses.
    Surplus(Section),
    Label(LabelFlaw),
}

/// One more label, after those that are used.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LabelFlaw {
    Unused,
    Repeated,
    Nameless,
    UnknownForm,
    ShapeOfNoNode(u8),
    InvalidName,
    UnregisteredId,
    WideId,
    OtherFingerprint,
    NoHandler,
}

impl Flaw {
    pub fn generate(source: &mut Source<'_>) -> Self {
        use LabelFlaw::*;
        let at = source.byte();
        match source.below(16) {
            0 => Flaw::Magic(at),
            1 => Flaw::Version(at),
            2 => Flaw::PaddedLength,
            3 => Flaw::HugeLength(at % 4),
            4 => Flaw::NoValues,
            5 => Flaw::UnusedTag(at, source.byte()),
            6 => Flaw::PaddedNumber(at),
            7 => Flaw::ForwardReference(at, source.below(3) as u8),
            8 => Flaw::SurrogateChar(at),
            9 => Flaw::KeyWithoutValue(at),
            10 => Flaw::InvalidText(at),
            11 | 12 => {
                Flaw::Surplus(source.pick(&[Section::Tags, Section::Numbers, Section::Text, Section::Blobs]))
            }
            _ => Flaw::Label(source.pick(&[
                Unused,
                Repeated,
                Nameless,
                UnknownForm,
                ShapeOfNoNode(at),
                InvalidName,
                UnregisteredId,
                WideId,
                OtherFingerprint,
                NoHandler,
            ])),
        }
    }

    /// The spoiled bytes and their error. `None` if this record has no place for the flaw.
    pub fn spoil(self, mut record: Record, registered: bool) -> Option<(Vec<u8>, Refusal)> {
        let mut bytes = record.bytes();
        let refusal = match self {
            Flaw::Magic(at) => {
                bytes[usize::from(at % 2)] ^= at | 1;
                refusal!(NotARecord, 0)
            }
            Flaw::Version(version) => {
                bytes[2] = Some(version).filter(|&version| version != 1)?;
                refusal!(UnknownVersion(_), 2)
            }
            Flaw::PaddedLength => {
                let last = 3 + bytes[3..].iter().position(|&byte| byte < 0x80)?;
                bytes.splice(last..=last, [bytes[last] | 0x80, 0]);
                refusal!(Malformed(_), 3)
            }
            Flaw::HugeLength(last) => {
                bytes.splice(3..3, [0xff; 9].into_iter().chain([last]));
                if last == 1 { refusal!(TooManyBytes { .. }, 3) } else { refusal!(Malformed(_), 3) }
            }
            Flaw::NoValues => {
                bytes = Record::default().bytes();
                refusal!(Malformed(_), 5)
            }
            _ => return self.spoil_section(&mut record, registered).map(|refusal| (record.bytes(), refusal)),
        };
        Some((bytes, refusal))
    }

    fn spoil_section(self, record: &mut Record, registered: bool) -> Option<Refusal> {
        let count = record.values.len();
        let mut respell = |at: u8, tag: u8, numbers: Vec<u8>| {
            let position = usize::from(at) % count;
            (record.values[position].tag, record.values[position].numbers) = (tag, numbers);
            record.span(Section::Tags).start + position
        };
        Some(match self {
            Flaw::UnusedTag(at, choice) => {
                let tags = Vec::from_iter((0xe9..=0xff).chain(0xce..=0xd0));
                refusal!(Malformed(_), respell(at, tags[usize::from(choice) % tags.len()], Vec::new()))
            }
            Flaw::ForwardReference(at, ahead) => {
                let spelling = REFERENCE.spell((usize::from(at) % count) as u64 + u64::from(ahead));
                refusal!(BadReference(_), respell(at, spelling.tag, spelling.numbers))
            }
            Flaw::SurrogateChar(at) => refusal!(InvalidText, respell(at, 0x47, vec![at, 0xd8])),
            Flaw::KeyWithoutValue(at) => refusal!(Malformed(_), respell(at, 0xca, vec![17])),
            Flaw::PaddedNumber(at) => {
                let mut positions = (0..count).map(|step| (usize::from(at) + step) % count);
                let position = positions.find(|&position| record.values[position].has_wider)?;
                record.values[position].tag += 1;
                record.values[position].numbers.push(0);
                refusal!(Malformed(_), record.span(Section::Tags).start + position)
            }
            Flaw::InvalidText(at) => {
                let text = str::from_utf8(&record.text).ok()?;
                let offset = text.floor_char_boundary(usize::from(at).checked_rem(text.len())?);
                record.text[offset] = 0xff;
                refusal!(InvalidText, record.span(Section::Text).start + offset)
            }
            Flaw::Surplus(section) => {
                match section {
                    Section::Labels => return None,
                    Section::Tags => {
                        record.values.push(Spelling { tag: 0, numbers: Vec::new(), has_wider: false })
                    }
                    Section::Numbers => record.values.last_mut()?.numbers.push(1),
                    Section::Text => record.text.push(b'x'),
                    Section::Blobs => record.blobs.push(1),
                }
                refusal!(Malformed(_), record.span(section).end - 1)
            }
            Flaw::Label(flaw) => flaw.append_to(record, registered)?,
            _ => return None,
        })
    }
}

impl LabelFlaw {
    fn append_to(self, record: &mut Record, registered: bool) -> Option<Refusal> {
        const LIST: u8 = 0xb1;
        // No generated name is this long.
        let name = prefixed(b"a name that no value has");
        let point =
            |form: u8, fingerprint: u32| [&[form, 0][..], &fingerprint.to_le_bytes(), &[LIST]].concat();
        let (label, mut refusal) = match self {
            Self::Unused => ([&[0], &name[..], &[LIST]].concat(), refusal!(Malformed(_), 0)),
            Self::Repeated => {
                (record.labels.iter().find(|label| label[0] < 2)?.clone(), refusal!(Malformed(_), 0))
            }
            Self::Nameless => (vec![0, 0, LIST], refusal!(Malformed(_), 0)),
            Self::UnknownForm => (vec![3], refusal!(Malformed(_), 0)),
            Self::ShapeOfNoNode(choice) => {
                let shape = [0x00, 0x11, 0x4b, 0x4e, 0xb2, 0xd1, 0xe4, 0xff][usize::from(choice % 8)];
                ([&[0], &name[..], &[shape]].concat(), refusal!(Malformed(_), 1 + name.len()))
            }
            Self::InvalidName => (vec![0, 1, 0xff, LIST], refusal!(InvalidText, 1)),
            Self::UnregisteredId => (vec![1, 99, 0, 0, 0, 0, LIST], refusal!(UnregisteredType(99), 1)),
            Self::WideId => ([vec![1], varint(1 << 32), vec![0; 5]].concat(), refusal!(Malformed(_), 1)),
            Self::OtherFingerprint if registered => (point(1, 0), refusal!(TypeMismatch { id: 0, .. }, 1)),
            Self::NoHandler if registered => {
                (point(2, crc32fast::hash(b"Point")), refusal!(MissingHandler(_), 0))
            }
            Self::OtherFingerprint | Self::NoHandler => return None,
        };
        let len = label.len();
        record.labels.push(label);
        let labels = record.span(Section::Labels);
        refusal.offset += if matches!(self, Self::Unused) { labels.start } else { labels.end - len };
        Some(refusal)
    }
}

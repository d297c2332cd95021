//! Snapshots made from `docs/formats.md` alone, around values that may not be state at all.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Oracle, Shape, Source, checks};

use crate::oracle::Checked;
use crate::oracle::refusal::{Refusal, refusal};
use crate::oracle::specified::{Record, Section};
use crate::oracle::table::{Slot, Table};
use crate::tested::Tested;

const HEADER: [u8; 3] = [0xfc, b'S', 1];
const MAX_KEY_NAMES: usize = 1024;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Flaw {
    Magic,
    Version(u8),
    Cut(u16),
    Checksum(u8),
    Trailing,
    /// In the record, under a checksum that matches.
    Record(super::flaws::Flaw),
}

impl Flaw {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let choice = source.byte();
        match source.below(7) {
            0 => Flaw::Magic,
            1 => Flaw::Version(choice),
            2 | 3 => Flaw::Cut(choice.into()),
            4 => Flaw::Checksum(choice),
            5 => Flaw::Trailing,
            _ => Flaw::Record(super::flaws::Flaw::generate(source)),
        }
    }

    fn spoil(self, record: Record, registered: bool) -> Option<(Vec<u8>, Refusal)> {
        let mut bytes = stored(&record.bytes());
        let len = bytes.len();
        let refusal = match self {
            Flaw::Magic => {
                bytes[1] = b'T';
                refusal!(NotASnapshot, 0)
            }
            Flaw::Version(version) => {
                bytes[2] = Some(version).filter(|&version| version != 1)?;
                refusal!(UnknownVersion(_), 2)
            }
            Flaw::Cut(at) => {
                bytes.truncate(usize::from(at) % len);
                refusal!(Truncated, bytes.len())
            }
            Flaw::Checksum(bit) => {
                bytes[len - 1 - usize::from(bit / 8 % 4)] ^= 1 << (bit % 8);
                refusal!(ChecksumMismatch, len - 4)
            }
            Flaw::Trailing => {
                bytes.push(0);
                refusal!(TrailingBytes, len)
            }
            Flaw::Record(flaw) => {
                let (record, refusal) = flaw.spoil(record, registered)?;
                bytes = stored(&record);
                Refusal { offset: HEADER.len() + refusal.offset, ..refusal }
            }
        };
        Some((bytes, refusal))
    }
}

/// A map from names to lists and maps, but for the odd repeat or stray value.
pub(super) fn generate_state(source: &mut Source<'_>) -> Plan {
    let key = |source: &mut Source<'_>| match source.byte() {
        choice @ ..128 => source.scalar(choice),
        128..224 => Plan::text(source.word()),
        // Spelled out, its label is just under, at or just over the limit.
        224..232 => Plan::node(&"n".repeat(MAX_KEY_NAMES - 5 + source.below(3)), Body::Tuple, Vec::new()),
        _ => source.small_graph(),
    };
    let entries = source.several(0, 3, |source| {
        let name = if source.one_in(16) { Plan::Null } else { Plan::text(source.word()) };
        let state = match source.below(8) {
            ..4 => {
                Plan::node("", Body::Map, source.several(0, 3, |source| [key(source), Plan::Unit]).concat())
            }
            4 | 5 => Plan::node("", Body::List, source.several(0, 2, key)),
            6 => Plan::Ref(source.below(4) as u32),
            _ => source.small_graph(),
        };
        [name, state]
    });
    Plan::node("", if source.one_in(16) { Body::List } else { Body::Map }, entries.concat())
}

pub(super) fn check(subject: &mut dyn Tested, value: &Plan, flaw: Option<Flaw>, registered: bool) -> Checked {
    let (table, root) = Table::of(value);
    let record = Record::of(&table, root, registered);
    let (bytes, due) = match flaw.and_then(|flaw| flaw.spoil(record.clone(), registered)) {
        Some((bytes, refusal)) => (bytes, Some(refusal)),
        None => (stored(&record.bytes()), misshapen(&table, root)),
    };
    let outcome = subject.restore_state(&mut &bytes[..]);
    // Keys that share their contents may be refused for that, depending on their size.
    let may_refuse = flaw.is_none() && Shape::of([value]).shared;
    match due {
        _ if may_refuse && outcome.is_err() => Ok(()),
        Some(refusal) => refusal.check(Oracle::Specified, outcome),
        None => {
            let restored = checks::succeeds(Oracle::Specified, "restoring", outcome)?;
            checks::same(Oracle::Specified, value.to_graph().root(), restored.root())
        }
    }
}

fn stored(record: &[u8]) -> Vec<u8> {
    let mut stored = [&HEADER, record].concat();
    stored.extend(crc32fast::hash(&stored).to_le_bytes());
    stored
}

/// Why the value is not state, if it is not.
fn misshapen(table: &Table, root: Slot) -> Option<Refusal> {
    let malformed = Some(refusal!(Malformed(_), 0));
    let row = |slot| if let Slot::Node(index) = slot { Some(&table.rows[index]) } else { None };
    let Some(directory) = row(root).filter(|root| root.body == Body::Map) else { return malformed };
    let (mut names, mut maps) = (BTreeSet::new(), vec![root]);
    for entry in directory.children.chunks_exact(2) {
        match row(entry[1]) {
            Some(state) if state.body == Body::List => {}
            Some(state) if state.body == Body::Map && !maps.contains(&entry[1]) => {
                maps.push(entry[1]);
                let mut keys = BTreeSet::new();
                for key in state.children.iter().step_by(2).map(|&key| Record::of(table, key, false)) {
                    if key.span(Section::Labels).len() > MAX_KEY_NAMES {
                        return Some(refusal!(TooManyBytes { limit: MAX_KEY_NAMES, .. }, 0));
                    }
                    if !keys.insert(key.bytes()) {
                        return malformed;
                    }
                }
            }
            _ => return malformed,
        }
        if !matches!(row(entry[0]).map(|name| &name.body), Some(Body::Text(name)) if names.insert(name)) {
            return malformed;
        }
    }
    None
}

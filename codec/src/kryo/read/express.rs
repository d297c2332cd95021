//! Short ASCII texts, `Long`s and `Integer`s that come with their class, in a loop that keeps its state in registers.
//!
//! It stops before any other value, and before any that is misspelled or near the end of the record. So it has no errors,
//! and leaving it out would change no result.

use super::containers::Frame;
use super::input::long_number;
use super::{Reader, Reading, held};
use crate::Kind;
use crate::graph::cell::Cell;
use crate::kryo::class::ClassId;
use crate::kryo::jdk::natural;
use crate::kryo::version::Version;

const TOP_BITS: u128 = u128::from_le_bytes([0x80; 16]);

const fn class(kind: Kind) -> ClassId {
    natural(kind).expect("Java has this type")
}

/// What stands for each on the wire.
const TEXT: u8 = class(Kind::Text) as u8 + 1;
const LONG: u8 = class(Kind::I64) as u8 + 1;
const INTEGER: u8 = class(Kind::I32) as u8 + 1;

impl<V: Version> Reader<'_, V> {
    /// Goes on in `frame`, whose children have no declared class, for as long as it can.
    #[inline(always)]
    pub(super) fn express(&mut self, frame: &mut Frame) {
        // Where other classes are the rule, this is all that they pay.
        if !matches!(self.input.record().get(self.input.at), Some(&(TEXT | LONG | INTEGER))) {
            return;
        }
        let (Reading { cells, text, objects, .. }, record) = (&mut *self.memory, self.input.record());
        let (mut at, mut next) = (self.input.at, frame.run.next);
        for cell in &mut cells[next as usize..frame.run.end as usize] {
            let Some(bytes) = record.get(at..at + 18).and_then(<[u8]>::first_chunk::<18>) else { break };
            let (class, len) = match *bytes {
                [TEXT, 1, ref block @ ..] => {
                    let block = u128::from_le_bytes(*block);
                    let (start, len) = (text.len(), (block & TOP_BITS).trailing_zeros() as usize / 8 + 1);
                    if !(2..=16).contains(&len) {
                        break;
                    }
                    text.extend_from_slice(&(block & !TOP_BITS).to_le_bytes());
                    text.truncate(start + len);
                    objects.push((next, class(Kind::Text)));
                    *cell = held(Cell::spanning(Kind::Text, start as u32, len as u32));
                    (class(Kind::Text), 2 + len)
                }
                [tag @ (LONG | INTEGER), ref digits @ ..] => {
                    let Some((number, len)) = long_number(digits) else { break };
                    if len > 1 && digits[len - 1] == 0 || tag == INTEGER && number > u32::MAX.into() {
                        break;
                    }
                    *cell = if tag == LONG {
                        Cell::scalar(Kind::I64, number)
                    } else {
                        Cell::scalar(Kind::I32, number)
                    };
                    (ClassId::from(tag) - 1, 1 + len)
                }
                _ => break,
            };
            frame.note(class);
            (at, next) = (at + len, next + 1);
        }
        (self.input.at, frame.run.next) = (at, next);
    }
}

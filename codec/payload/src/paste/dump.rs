//! A dump with an offset on each line: from `xxd`, `hexdump`, `od`, Wireshark, tcpdump, gdb or Netty.
//!
//! The offsets and the column of characters are not thrown away. They show lines that are missing, how many a `*`
//! stands for, where the hex ends, and in which order a group has its bytes.

use super::{Decoded, is_hex, pairs};
use crate::limits::limits;

const SWAPPED: &str = "it was read as plain hexdump prints, with hex offsets and little-endian words; hexdump -C leaves no doubt";

/// What follows the offset on one line.
struct Row<'t> {
    offset: &'t str,
    has_colon: bool,
    rest: &'t str,
}

fn row(line: &str) -> Option<Row<'_>> {
    let line = line.trim().trim_start_matches('|');
    let line = line.strip_prefix("0x").unwrap_or(line);
    let (offset, rest) = line.split_at(line.find(|c: char| !c.is_ascii_hexdigit()).unwrap_or(line.len()));
    // gdb names the variable that is at the address.
    let rest = rest.strip_prefix(" <").and_then(|rest| rest.split_once('>')).map_or(rest, |(_, rest)| rest);
    let after = rest.strip_prefix([':', '|']);
    let is_apart = after.unwrap_or(rest).chars().next().is_none_or(char::is_whitespace);
    (offset.len() >= 4 && is_apart).then(|| Row {
        offset,
        has_colon: after.is_some(),
        rest: after.unwrap_or(rest),
    })
}

/// The lines that are not blank, a ruler or a frame, with their numbers.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let is_frame = |line: &str| {
        line.starts_with("+-")
            || line.starts_with("|  0  1  2")
            || line.starts_with("Label:")
            || line.starts_with("Offset")
            || line.starts_with("---")
    };
    (1..).zip(text.lines().map(str::trim)).filter(move |(_, line)| !line.is_empty() && !is_frame(line))
}

/// `None` if `text` is not of this kind.
pub(super) fn read(text: &str) -> Option<Result<Decoded, String>> {
    let mut rows = lines(text).map(|(_, line)| line).filter(|&line| line != "*").map(row);
    let (first, second) = (rows.next()??, rows.next().flatten());
    let group = first.rest.split_whitespace().next()?;
    let is_continued = second
        .is_some_and(|second| second.offset.len() == first.offset.len() && second.offset > first.offset);
    let is_zero = first.offset.bytes().all(|digit| digit == b'0');
    let looks_so = first.offset.len() == 7
        || first.rest.starts_with("  ") && (is_zero || is_continued)
        || is_zero && is_continued;
    let has_characters = first.rest.contains(['|', '.']);
    if !(first.has_colon || has_characters || looks_so && group.len() != first.offset.len()) {
        return None;
    }
    // `od` counts in octal and `hexdump` in hex, and both with seven digits.
    let is_plain = first.offset.len() == 7 && !first.has_colon;
    let radices: &[u32] = if is_plain { &[16, 8, 10] } else { &[16] };
    let prefers_swapped = group.len() == 4 && !first.has_colon && !has_characters;
    let is_either = group.len() > 4 && !group.starts_with("0x");
    let attempt = |is_swapped| {
        let mut outcomes = radices.iter().map(|&radix| Dump { radix, is_swapped, is_plain }.read(text));
        let first = outcomes.next().expect("there is a radix");
        outcomes.try_fold(first, |best, other| match (best, other) {
            (Ok(ours), Ok(theirs)) if ours != theirs && !prefers_swapped => Err(
                "its offsets could be octal or hex, so the length of a * is unknown; add -v to the command"
                    .to_owned(),
            ),
            (Err(_), Ok(other)) => Ok(Ok(other)),
            (best, _) => Ok(best),
        })?
    };
    Some(match attempt(prefers_swapped) {
        Ok(bytes) if is_either && attempt(true).is_ok_and(|other| other != bytes) => {
            Err("its groups could have their bytes in either order; dump it with xxd or hexdump -C"
                .to_owned())
        }
        Ok(bytes) => Ok(Decoded { bytes, doubt: prefers_swapped.then_some(SWAPPED) }),
        Err(flaw) if group.len() > 2 && has_characters => attempt(true).map(Decoded::from).map_err(|_| flaw),
        Err(flaw) => Err(flaw),
    })
}

/// One way to read a dump.
#[derive(Clone, Copy)]
struct Dump {
    radix: u32,
    is_swapped: bool,
    /// From `od` or plain `hexdump`, which pad decimal numbers with spaces and a last word with a zero.
    is_plain: bool,
}

impl Dump {
    fn read(self, text: &str) -> Result<Vec<u8>, String> {
        let (mut bytes, mut start, mut last_len, mut repeats) = (Vec::new(), None, 0, false);
        let limit = limits().max_bytes();
        for (number, line) in lines(text) {
            if line == "*" {
                repeats = true;
                continue;
            }
            let row = row(line).ok_or_else(|| format!("line {number} does not begin with an offset"))?;
            let unfit = || {
                format!(
                    "the offset on line {number} does not follow from the line before; check that all of it was copied"
                )
            };
            let offset = u64::from_str_radix(row.offset, self.radix).map_err(|_| unfit())?;
            let len = offset.checked_sub(*start.get_or_insert(offset)).ok_or_else(unfit)?;
            if len > limit as u64 {
                return Err(format!("line {number} is past the limit of {limit} bytes"));
            }
            while repeats && last_len > 0 && bytes.len() + last_len <= len as usize {
                bytes.extend_from_within(bytes.len() - last_len..);
            }
            if self.is_swapped && row.rest.is_empty() && bytes.len() as u64 == len + 1 {
                bytes.pop_if(|padding| *padding == 0);
            }
            if bytes.len() as u64 != len {
                return Err(unfit());
            }
            let columns = self.columns(row.rest).ok_or_else(|| {
                format!("line {number} is not hex bytes and their characters; dump it with xxd or hexdump -C")
            })?;
            (last_len, repeats) = (columns.len(), false);
            bytes.extend(columns);
        }
        if repeats {
            Err("it ends in a *, with no offset to say how many lines that is".to_owned())
        } else {
            Ok(bytes)
        }
    }

    /// The bytes of one line. Characters can look like hex too, so they end where the rest of the line shows them.
    fn columns(self, line: &str) -> Option<Vec<u8>> {
        let (mut bytes, mut rest) = (Vec::new(), line.trim_start());
        // Spaces that pad a number, where the characters are not.
        if self.is_plain && line.split('>').next().is_some_and(|numbers| numbers.trim_end().contains("  ")) {
            return None;
        }
        while !rest.is_empty() && (bytes.is_empty() || !shows(rest, &bytes)) {
            let (group, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            let digits = group.strip_prefix("0x").filter(|digits| digits.len() == 2).unwrap_or(group);
            if !is_hex(digits)
                || !digits.len().is_power_of_two() && (self.is_plain || digits.len() % 2 == 1)
                || digits.len() == 1
            {
                return None;
            }
            let before = bytes.len();
            bytes.extend(pairs(digits.chars()));
            if self.is_swapped {
                bytes[before..].reverse();
            }
            rest = after.trim_start();
        }
        Some(bytes)
    }
}

/// Whether `column` is the characters of `bytes`, with anything for a byte that has none. Runs of spaces may have been lost.
fn shows(column: &str, bytes: &[u8]) -> bool {
    let matches = |column: &str| {
        let mut shown = column.chars().filter(|c| !c.is_whitespace());
        let mut expected = bytes.iter().filter(|&&byte| byte != b' ');
        let fits = |byte: &u8, c: char| {
            if byte.is_ascii_graphic() { c == char::from(*byte) } else { !c.is_ascii_alphanumeric() }
        };
        expected.all(|byte| shown.next().is_some_and(|c| fits(byte, c))) && shown.next().is_none()
    };
    let framed = column.strip_prefix(['|', '>']).and_then(|column| column.strip_suffix(['|', '<']));
    framed.is_some_and(matches) || matches(column)
}

//! Bytes as numbers: hex digits in any grouping, or an array as a language prints it.

use super::{Decoded, QUOTES, is_hex, line_of, pairs, stray};

const OPENERS: [char; 4] = ['[', '{', '(', '<'];
const CLOSERS: [char; 4] = [']', '}', ')', '>'];

const AS_DECIMAL: &str =
    "the numbers were read as decimal, as Java and Rust print bytes; if they are hex, write 0x before each";
const AS_HEX: &str = "the numbers were read as hex; if they are decimal, put [ ] around them";
const EITHER: &str =
    "its numbers could be decimal or hex; put [ ] around decimal ones, or 0x before each hex one";

/// One number, without what marks it as a byte.
#[derive(Clone, Copy)]
struct Word<'t> {
    digits: &'t str,
    is_negative: bool,
    /// By `0x` or the like.
    is_marked: bool,
}

impl Word<'_> {
    fn is_decimal(self) -> bool {
        !self.is_marked
            && self.digits.bytes().all(|digit| digit.is_ascii_digit())
            && (self.digits == "0" || !self.digits.starts_with('0'))
    }

    fn byte(self, radix: u32) -> Result<u8, String> {
        let number = i16::from_str_radix(self.digits, radix)
            .map(|number| if self.is_negative { -number } else { number });
        let fitting = number.ok().filter(|number| (-128..=255).contains(number));
        let sign = if self.is_negative { "-" } else { "" };
        fitting.map(|number| number as u8).ok_or_else(|| format!("{sign}{:.20} is not a byte", self.digits))
    }
}

fn words(list: &str) -> impl Iterator<Item = Word<'_>> + Clone {
    let separates = |c: char| c.is_whitespace() || ",:;".contains(c);
    list.split(separates)
        .flat_map(|word| {
            let word = word.trim_matches(QUOTES);
            // CBOR's notation and SQL's put a letter before the quotes.
            let unquoted = ["h'", "X'", "x'"].iter().find_map(|prefix| word.strip_prefix(prefix));
            let magnitude = word.strip_prefix(['-', '−']);
            // Any other dash separates, as in what .NET prints.
            unquoted.or(magnitude).unwrap_or(word).split('-').enumerate().map(move |(position, part)| {
                let part = ["_u8", "_i8", "u8", "i8"]
                    .iter()
                    .find_map(|suffix| part.strip_suffix(suffix))
                    .unwrap_or(part);
                let bare = ["0x", "0X", "\\x", "%"].iter().find_map(|prefix| part.strip_prefix(prefix));
                Word {
                    digits: bare.unwrap_or(part),
                    is_negative: magnitude.is_some() && position == 0,
                    is_marked: bare.or(unquoted).is_some(),
                }
            })
        })
        .filter(|word| !word.digits.is_empty())
}

pub(super) fn read(text: &str) -> Result<Decoded, String> {
    if text.trim().strip_prefix("[B@").is_some_and(is_hex) {
        return Err(
            "it is how Java prints which array it is; print its bytes with Arrays.toString".to_owned()
        );
    }
    // Only a mark before each byte can stand with no gap between them.
    let text = &text
        .replace("(byte)", "")
        .replace(".toByte()", "")
        .replace("0x", " 0x")
        .replace("- 0x", "-0x")
        .replace('%', " %");
    let Some(Bracketed { label, list, opener }) = bracketed(text)? else { return bytes(text, text, None) };
    // Node prints hex in angle brackets, as Objective-C does. Erlang has two of them, around decimals.
    let is_array = opener != '<' || label[0].ends_with('<');
    let decoded = bytes(text, list.strip_prefix("Buffer").unwrap_or(list), Some(is_array))?;
    // A declaration has a type, a name and perhaps the length. Any other number may be data.
    let is_data = |word: &&str| match word.parse::<usize>() {
        Ok(length) => {
            length != decoded.bytes.len() || !label.iter().any(|part| part.contains(char::is_alphabetic))
        }
        Err(_) => word.starts_with(|c: char| c.is_ascii_digit()) || word.len() == 2 && is_hex(word),
    };
    let outside =
        label.iter().flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && c != '_')).find(is_data);
    outside.map_or(Ok(decoded), |word| {
        Err(format!(
            "it has {:?} outside its brackets; paste one array, and nothing else",
            String::from_iter(word.chars().take(20))
        ))
    })
}

/// A text, cut at its last pair of brackets.
struct Bracketed<'a> {
    /// What stands before and after them.
    label: [&'a str; 2],
    list: &'a str,
    opener: char,
}

fn bracketed(text: &str) -> Result<Option<Bracketed<'_>>, String> {
    let cut = || "its brackets do not match; check that all of it was copied".to_owned();
    let Some(start) = text.rfind(OPENERS) else {
        return if text.contains(CLOSERS) { Err(cut()) } else { Ok(None) };
    };
    let end = start + text[start..].find(CLOSERS).ok_or_else(cut)?;
    let (label, list) = ([&text[..start], &text[end + 1..]], &text[start + 1..end]);
    Ok(Some(Bracketed { label, list, opener: text.as_bytes()[start].into() }))
}

/// `is_array` is `None` if `list` had no brackets.
fn bytes(text: &str, list: &str, is_array: Option<bool>) -> Result<Decoded, String> {
    // Java's `toHexString` and C's `%x` widen a negative byte to an int. A group of a dump has no shorter neighbours.
    let is_widened =
        |word: &Word<'_>| word.digits.len() == 8 && word.digits.to_ascii_lowercase().as_str() >= "ffffff80";
    let has_widened = words(list).nth(1).is_some()
        && words(list).all(|word| word.digits.len() <= 2 || is_widened(&word) && is_hex(word.digits));
    let words = words(list).map(move |word| match word.digits.get(6..) {
        Some(digits) if has_widened && is_widened(&word) => Word { digits, ..word },
        _ => word,
    });
    if let Some(word) = words.clone().find(|word| !is_hex(word.digits)) {
        let character = word.digits.chars().find(|c| !c.is_ascii_hexdigit()).unwrap_or_default();
        return Err(stray(character, line_of(word.digits, text)));
    }
    let (has_commas, is_several) = (list.contains(','), words.clone().nth(1).is_some());
    let mut unmarked = words.clone().filter(|word| !word.is_marked);
    let may_be_decimal = unmarked.clone().next().is_some() && unmarked.clone().all(|word| word.is_decimal());
    let is_short = words.clone().all(|word| word.digits.len() <= 3);
    let is_mixed = words.clone().any(|word| word.is_marked);
    if may_be_decimal
        && (is_array == Some(true) || is_array.is_none() && (has_commas || is_short && is_several))
    {
        let is_certain = words.clone().any(|word| word.is_negative || word.digits.len() == 3)
            || is_mixed && is_array.is_some();
        let is_same = unmarked.clone().all(|word| word.digits.len() == 1);
        let is_paired =
            !has_commas && is_array.is_none() && unmarked.clone().all(|word| word.digits.len() == 2);
        if is_certain || is_same || is_array.is_some() {
            let bytes = words
                .map(|word| word.byte(if word.is_marked { 16 } else { 10 }))
                .collect::<Result<_, _>>()?;
            return Ok(Decoded { bytes, doubt: (!is_certain && !is_same).then_some(AS_DECIMAL) });
        } else if !is_paired {
            return Err(EITHER.to_owned());
        }
    }
    if unmarked.any(|word| word.is_negative) {
        return Err("it has a sign among hex digits".to_owned());
    }
    let is_wrapped = !is_short
        && words.clone().skip(1).all(|word| !word.is_marked)
        && list.lines().all(|line| self::words(line).nth(1).is_none());
    if is_wrapped || !is_several && !is_mixed && is_array.is_none() {
        // A line may have been broken in the middle of a byte.
        let digits = words.flat_map(|word| word.digits.chars());
        return match digits.clone().count() {
            count if count % 2 == 1 => {
                Err(format!("it has an odd number of digits, {count}; check that all of it was copied"))
            }
            _ => Ok(Vec::from_iter(pairs(digits)).into()),
        };
    }
    // Only pairs of decimal digits come this far with both readings.
    let doubt = (may_be_decimal && is_short && is_array.is_none()).then_some(AS_HEX);
    let mut bytes = Vec::new();
    for word in words {
        let line = || line_of(word.digits, text) + 1;
        match word.digits.len() {
            1 | 2 => bytes.push(word.byte(16)?),
            len if len % 2 == 1 => return Err(format!("line {} has a group of {len} digits", line())),
            _ if word.is_marked && is_several || word.is_negative => {
                return Err(format!(
                    "line {} has a number wider than a byte, whose bytes could be in either order",
                    line()
                ));
            }
            _ => bytes.extend(pairs(word.digits.chars())),
        }
    }
    Ok(Decoded { bytes, doubt })
}

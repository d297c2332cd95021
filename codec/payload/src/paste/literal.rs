//! Bytes as a string with escapes: Python's `b'…'`, Rust's `b"…"`, and what C, Go and debuggers print.

use super::{Decoded, QUOTES, is_hex, line_of, pairs, stray};

const LOST_QUOTES: &str =
    "the first b was read as Python's prefix, whose quotes the shell took; if it is a byte, write \\x62";
const NUL_THEN_DIGIT: &str =
    "\\0 before a digit was read as Rust prints it, as a zero byte; in Python or C it would be octal";

/// `None` if `text` is not of this kind.
pub(super) fn read(text: &str) -> Option<Result<Decoded, String>> {
    let whole = text.trim().trim_end_matches([',', ';']);
    let call = whole.strip_prefix("bytearray").or(whole.strip_prefix("bytes")).unwrap_or(whole);
    let inner = call.strip_prefix('(').and_then(|call| call.strip_suffix(')')).unwrap_or(whole).trim();
    let is_prefixed = inner.strip_prefix(['b', 'B']).is_some_and(|rest| rest.starts_with(QUOTES));
    if !is_prefixed && (!inner.contains('\\') || is_spaced_hex(inner)) {
        return None;
    }
    if inner.contains("\\\\x") && !inner.replace("\\\\", "").contains('\\') {
        return Some(Err(
            "its backslashes are doubled, as in a log; halve them, or write a real one as \\x5c".to_owned(),
        ));
    }
    let is_octal = |escape: &str| escape.starts_with(['1', '2', '3', '4', '5', '6', '7']);
    let is_rust = inner.starts_with("b\"") && !inner.split('\\').skip(1).any(is_octal);
    let mut literal = Literal { text, is_rust, decoded: Vec::new().into() };
    let outcome =
        if is_prefixed || inner.starts_with(QUOTES) { literal.quoted(inner) } else { literal.bare(whole) };
    Some(outcome.map(|()| literal.decoded))
}

/// `\x02 \x14`, or PostgreSQL's `\x0214`.
fn is_spaced_hex(text: &str) -> bool {
    let mut words = text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
    let is_whole = text.trim_matches(QUOTES).strip_prefix("\\x").is_some_and(is_hex);
    is_whole
        || words
            .all(|word| word.strip_prefix("\\x").is_some_and(|digits| is_hex(digits) && digits.len() == 2))
}

struct Literal<'t> {
    text: &'t str,
    is_rust: bool,
    decoded: Decoded,
}

impl<'t> Literal<'t> {
    fn bare(&mut self, mut rest: &'t str) -> Result<(), String> {
        if rest.starts_with("b\\") {
            (rest, self.decoded.doubt) = (&rest[1..], Some(LOST_QUOTES));
        }
        self.contents(rest, &[]).map(drop)
    }

    /// One literal, or several that a long one was broken into.
    fn quoted(&mut self, mut rest: &'t str) -> Result<(), String> {
        while !rest.is_empty() {
            rest = rest.strip_prefix(['b', 'B']).filter(|rest| !rest.is_empty()).unwrap_or(rest);
            let opening = rest.chars().next().unwrap_or_default();
            let closing: &[char] = match opening {
                '“' | '”' => &['“', '”'],
                '‘' | '’' => &['‘', '’'],
                '"' | '\'' | '`' => &[opening],
                other => return Err(stray(other, line_of(rest, self.text))),
            };
            let after = self.contents(&rest[opening.len_utf8()..], closing)?;
            rest = after.ok_or("its last quote is missing; check that all of it was copied")?;
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\\' || c == '+');
        }
        Ok(())
    }

    /// Reads up to a `closing` quote, and gives what follows it.
    fn contents(&mut self, mut rest: &'t str, closing: &[char]) -> Result<Option<&'t str>, String> {
        while let Some(character) = rest.chars().next() {
            let (here, after) = (rest, &rest[character.len_utf8()..]);
            rest = after;
            match character {
                _ if closing.contains(&character) => return Ok(Some(after)),
                // A real line break would be escaped, so this one is the terminal's.
                '\n' | '\r' => {}
                '\\' => {
                    let unknown =
                        || format!("line {} has an escape that is no byte", line_of(here, self.text) + 1);
                    rest = self.escape(after).ok_or_else(unknown)?;
                }
                ' '..='~' => self.decoded.bytes.push(character as u8),
                _ => return Err(stray(character, line_of(here, self.text))),
            }
        }
        Ok(None)
    }

    /// Reads what follows a backslash, and gives the rest.
    fn escape(&mut self, text: &'t str) -> Option<&'t str> {
        let octal = text.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
        let (byte, len) = match *text.as_bytes().first()? {
            b'x' => (pairs(text.get(1..3).filter(|digits| is_hex(digits))?.chars()).next()?, 3),
            b'0' if self.is_rust => {
                self.decoded.doubt = self.decoded.doubt.or((octal > 1).then_some(NUL_THEN_DIGIT));
                (0, 1)
            }
            b'0'..=b'7' => (u8::from_str_radix(&text[..octal], 8).ok()?, octal),
            b'\n' | b'\r' => return Some(text),
            quoted @ (b'\\' | b'\'' | b'"' | b'?') => (quoted, 1),
            // The letters of the control characters from 7 on.
            letter => (7 + b"abtnvfr".iter().position(|&known| known == letter)? as u8, 1),
        };
        self.decoded.bytes.push(byte);
        Some(&text[len..])
    }
}

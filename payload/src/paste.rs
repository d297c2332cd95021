//! Bytes that were pasted as text, with whatever the log, debugger or editor put around them.

use super::Refusal;
use super::lines::Encoding;

/// How pasted text spells its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pasted {
    Hex,
    Base64,
}

impl Pasted {
    pub fn decode(self, text: &[u8]) -> Result<Vec<u8>, Refusal> {
        let text = match Encoding::of(text) {
            Encoding::Utf8 => String::from_utf8_lossy(text).into_owned(),
            wide => String::from_utf16_lossy(&Vec::from_iter(wide.units(text))),
        };
        let text = text.trim_start_matches('\u{feff}');
        match self {
            Self::Hex => hex(text).map_err(|flaw| Refusal::BadPaste { encoding: "hex", flaw }),
            Self::Base64 => base64(text).map_err(|flaw| Refusal::BadPaste { encoding: "base64", flaw }),
        }
    }
}

const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

fn stray(character: char, line: usize) -> String {
    format!("line {} has {character:?}", line + 1)
}

fn hex(text: &str) -> Result<Vec<u8>, String> {
    let separates = |c: char| c.is_whitespace() || QUOTES.contains(&c) || ",:;-[]{}()".contains(c);
    let (mut digits, mut is_dump) = (Vec::new(), false);
    for (number, line) in text.lines().map(str::trim).enumerate() {
        let dumped = dumped_bytes(line, is_dump);
        is_dump |= dumped.is_some();
        // CBOR's notation and SQL's put a letter before the quotes.
        let line =
            dumped.unwrap_or(line).trim_start_matches("h'").trim_start_matches("X'").trim_start_matches("x'");
        let line = line.replace("\\x", " ").replace("0x", " ").replace("0X", " ");
        let words = Vec::from_iter(line.split(separates).filter(|word| !word.is_empty()));
        for word in &words {
            if let Some(character) = word.chars().find(|c| !c.is_ascii_hexdigit()) {
                return Err(stray(character, number));
            }
            // A line of one word may have been wrapped in the middle of a byte.
            match (words.len(), word.len()) {
                (2.., 1) => digits.push(0),
                (2.., len) if len % 2 == 1 => {
                    return Err(format!("line {} has a group of {len} digits", number + 1));
                }
                _ => {}
            }
            digits.extend(word.chars().filter_map(|c| c.to_digit(16)).map(|digit| digit as u8));
        }
    }
    match digits.as_chunks() {
        (pairs, []) => Ok(pairs.iter().map(|[high, low]| high << 4 | low).collect()),
        _ => {
            Err(format!("it has an odd number of digits, {}; check that all of it was copied", digits.len()))
        }
    }
}

/// The middle column of a line from `xxd` or `hexdump -C`, without the offset and the characters.
fn dumped_bytes(line: &str, is_dump: bool) -> Option<&str> {
    let (offset, rest) = line.split_at_checked(8)?;
    if !offset.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    match (rest.strip_prefix(": "), rest.split_once(" |")) {
        (Some(columns), _) => columns.split("  ").next(),
        (None, Some((bytes, _))) => Some(bytes),
        // `hexdump -C` ends with the length alone.
        (None, None) => (is_dump && rest.is_empty()).then_some(""),
    }
}

fn base64(text: &str) -> Result<Vec<u8>, String> {
    let mut symbols = Vec::with_capacity(text.len());
    for (number, line) in text.lines().enumerate() {
        // As it stands inside a JSON string, where Gson escapes the padding and others the slash.
        let escapes =
            [("\\n", ""), ("\\r", ""), ("\\/", "/"), ("\\u003d", "="), ("\\u003D", "="), ("\\u002B", "+")];
        let line = escapes.iter().fold(line.to_owned(), |line, (escape, plain)| line.replace(escape, plain));
        let line = line.trim().trim_end_matches([',', ';']).trim_matches(QUOTES);
        for character in line.chars().filter(|c| !c.is_whitespace()) {
            symbols.push(match character {
                '-' => b'+',
                '_' => b'/',
                'A'..='Z' | 'a'..='z' | '0'..='9' | '+' | '/' | '=' => character as u8,
                _ => return Err(stray(character, number)),
            });
        }
    }
    while symbols.pop_if(|last| *last == b'=').is_some() {}
    if symbols.contains(&b'=') {
        return Err("it has padding before its end; paste one payload at a time".to_owned());
    }
    base64_simd::forgiving_decode_to_vec(&symbols).map_err(|_| {
        format!("{} characters cannot spell whole bytes; check that all of it was copied", symbols.len())
    })
}

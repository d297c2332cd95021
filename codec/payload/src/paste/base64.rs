//! Base64 in either alphabet.

use super::{QUOTES, stray};

pub(super) fn read(text: &str) -> Result<Vec<u8>, String> {
    let text = text.trim_start();
    // Python prints base64 as bytes, and a page holds it in a URL.
    let text = text.strip_prefix('b').filter(|rest| rest.starts_with(QUOTES)).unwrap_or(text);
    let text = text.split_once(";base64,").map_or(text, |(_, data)| data);
    let mut symbols = Vec::with_capacity(text.len());
    for (number, line) in text.lines().enumerate() {
        // As it stands inside a JSON string, where Gson escapes the padding and others the slash, or in a URL.
        let escapes = [
            ("\\n", ""),
            ("\\r", ""),
            ("\\/", "/"),
            ("\\u003d", "="),
            ("\\u003D", "="),
            ("\\u002B", "+"),
            ("\\u002b", "+"),
            ("%3D", "="),
            ("%2B", "+"),
            ("%2F", "/"),
        ];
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
    let padded = symbols.len();
    while symbols.pop_if(|last| *last == b'=').is_some() {}
    if symbols.contains(&b'=') {
        return Err("it has padding before its end; paste one payload at a time".to_owned());
    }
    // Part of the padding is often missed in copying. Too much of it means that characters were gained or lost.
    if padded > symbols.len().next_multiple_of(4) {
        return Err(format!(
            "its padding does not suit {} characters; check that it was copied exactly",
            symbols.len()
        ));
    }
    base64_simd::forgiving_decode_to_vec(&symbols).map_err(|_| {
        format!("{} characters cannot spell whole bytes; check that all of it was copied", symbols.len())
    })
}

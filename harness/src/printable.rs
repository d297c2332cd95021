//! Text that cannot act on a terminal, or hide or reorder what it shows.

/// `text` on one line, with every hidden character escaped.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            safe.extend(character.escape_debug());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// As [`printable`], but line breaks stay.
pub fn printable_lines(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(printable)).join("\n")
}

/// Controls, and all else that Rust does not count as printable, such as the marks that reverse text.
pub fn is_hidden(character: char) -> bool {
    if character.is_ascii() {
        return character.is_control();
    }
    // After a letter, so that a combining accent counts as printable.
    String::from_iter(['a', character]).escape_debug().nth(2).is_some()
}

//! All that reaches the terminal passes through here, so fuzzed text and file names stay text.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;
use shell_quote::{Bash, Sh};
use truecopy_harness::text::is_hidden;
pub use truecopy_harness::text::printable_lines as printable;
use truecopy_payload::counted;
pub use truecopy_payload::number as count;
use truecopy_payload::{Destination, PayloadError};

/// What stands in a table for a figure that was not measured.
const ABSENT: &str = "-";

/// Prints a result: as JSON if `json` is set, and otherwise as `text` words it.
pub fn result<T: Serialize>(result: &T, json: bool, text: impl FnOnce(&T) -> String) -> io::Result<()> {
    let text =
        if json { printable_json(&serde_json::to_string_pretty(result)?) } else { printable(&text(result)) };
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        // The reader has all that it wants, and the exit status still tells what was found.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Prints a line that is not a result.
pub fn note(line: &str) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// As [`printable`], in escapes that leave JSON meaning the same.
pub fn printable_json(json: &str) -> String {
    let mut printable = String::with_capacity(json.len());
    for character in json.chars() {
        if character != '\n' && is_hidden(character) {
            printable.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            printable.push(character);
        }
    }
    printable
}

/// One word of a shell command. Only Bash's `$'...'` can spell a control character without printing it.
pub fn shell_word(word: impl AsRef<OsStr>) -> String {
    let quoted = match word.as_ref().to_str() {
        Some(text) if !text.contains(is_hidden) => Sh::quote_vec(text),
        _ => Bash::quote_vec(word.as_ref().as_encoded_bytes()),
    };
    String::from_utf8_lossy(&quoted).into_owned()
}

/// Columns whose heading begins with `>` are aligned to the right.
pub fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(headings.iter().map(|name| name.trim_start_matches('>')));
    table.add_rows(rows);
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, 2));
        if heading.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

pub fn cell<T>(figure: Option<T>, show: impl FnOnce(T) -> String) -> String {
    figure.map_or(ABSENT.to_owned(), show)
}

/// Such as `512 bytes` or `1.50 MB`.
pub fn size(bytes: u64) -> String {
    if bytes < 10_000 { counted(bytes, "byte") } else { truecopy_payload::size(bytes) }
}

/// The file appears whole or not at all. Its folder is made if need be.
pub fn write_whole(path: &Path, text: &str) -> Result<(), PayloadError> {
    let written = Destination::write_whole(path, text.as_bytes());
    written.map_err(|source| PayloadError::Io { action: "write", name: path.display().to_string(), source })
}

//! Numbers in words, the same in every command and on the page.

/// Such as `1,200`.
pub fn number(count: u64) -> String {
    let digits = count.to_string();
    Vec::from_iter(digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy)).join(",")
}

/// Such as `1 entry` or `1,200 entries`.
pub fn counted(count: u64, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{} {stem}ies", number(count)),
        None => format!("{} {noun}s", number(count)),
    }
}

/// Three significant digits, in the largest of `units` that fits. Each is a thousand of the one before.
pub fn scaled(mut amount: f64, units: [&str; 4]) -> String {
    let mut unit = 0;
    while amount >= 999.5 && unit + 1 < units.len() {
        (amount, unit) = (amount / 1000.0, unit + 1);
    }
    let decimals = usize::from(amount < 99.95) + usize::from(amount < 9.995);
    format!("{amount:.decimals$} {}", units[unit])
}

/// Such as `512 B` or `1.50 MB`.
pub fn size(bytes: u64) -> String {
    if bytes < 1000 { format!("{bytes} B") } else { scaled(bytes as f64, ["B", "kB", "MB", "GB"]) }
}

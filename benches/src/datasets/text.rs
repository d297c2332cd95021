//! Seeded text, bytes, numbers and choices.

use fastrand::Rng;

const WORDS: &[&str] = &[
    "the",
    "order",
    "customer",
    "refund",
    "was",
    "not",
    "found",
    "in",
    "checkpoint",
    "retry",
    "after",
    "a",
    "timeout",
    "of",
    "summary",
    "invoice",
    "shipped",
    "to",
    "warehouse",
    "please",
    "confirm",
    "that",
    "status",
    "error:",
    "line",
    "\"quoted\"",
    "path/to/file.rs",
    "and",
    "result",
    "is",
    "pending",
    "review",
];

/// Rare, so that most short texts are ASCII and most long ones are not, as in real logs.
const FOREIGN_WORDS: &[&str] = &["café", "größe", "注文", "→", "🙂"];

pub(super) fn word(rng: &mut Rng) -> &'static str {
    let words = if rng.u8(..100) == 0 { FOREIGN_WORDS } else { WORDS };
    pick(rng, words)
}

/// From one word to `2^max_doublings`, with short texts as likely as long ones on a log scale.
pub(super) fn prose(rng: &mut Rng, max_doublings: u32) -> String {
    let most = 1 << rng.u32(1..=max_doublings);
    let mut text = String::from(word(rng));
    for _ in 0..below(rng, most) {
        text.push(if rng.u8(..12) == 0 { '\n' } else { ' ' });
        text.push_str(word(rng));
    }
    text
}

pub(super) fn noise(rng: &mut Rng, len: usize) -> Vec<u8> {
    (0..len).map(|_| rng.u8(..)).collect()
}

/// Unlike `Rng::usize`, the same on 32-bit and 64-bit machines.
pub(super) fn below(rng: &mut Rng, bound: usize) -> usize {
    rng.u64(..bound as u64) as usize
}

/// A time in milliseconds within one day.
pub(super) fn timestamp(rng: &mut Rng) -> i64 {
    1_750_000_000_000 + rng.i64(0..86_400_000)
}

pub(super) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[below(rng, choices.len())]
}

/// From none to `most`.
pub(super) fn several<T>(rng: &mut Rng, most: usize, make: impl Fn(&mut Rng) -> T) -> Vec<T> {
    (0..below(rng, most + 1)).map(|_| make(rng)).collect()
}

/// Below `2^max_bits`, with small numbers as likely as large ones on a log scale.
pub(super) fn amount(rng: &mut Rng, max_bits: u32) -> u64 {
    let bound = 1 << rng.u32(1..=max_bits);
    rng.u64(..bound)
}

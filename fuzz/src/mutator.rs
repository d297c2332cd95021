//! libFuzzer's custom mutator: a large case when one is due, and otherwise an edit to parts or to bytes.

use std::cell::{Cell, RefCell};

use libfuzzer_sys::fuzzer_mutate;

thread_local! {
    /// How many inputs have been made.
    static ROUND: Cell<u64> = const { Cell::new(0) };
    /// The input that a large one last displaced. libFuzzer goes on to mutate whatever it has just run.
    static DISPLACED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Turns the first `len` bytes of `buffer` into the next input, and gives its length, which is at most `most`.
pub fn next_input(buffer: &mut [u8], mut len: usize, most: usize, donor: Option<&[u8]>, seed: u32) -> usize {
    #[cfg(feature = "hunt")]
    crate::coverage::mutating(&buffer[..len]);
    crate::with_fuzzed(|crate::Fuzzed { runner, .. }| {
        if runner.is_large(&buffer[..len]) {
            len = DISPLACED.with_borrow(|displaced| put(displaced, buffer, most));
        }
        if let Some(large) = runner.large_input(ROUND.replace(ROUND.get() + 1)) {
            DISPLACED.set(buffer[..len].to_vec());
            return put(&large, buffer, most);
        }
        // libFuzzer offers a donor half the time. The other half keeps its own edits, which suit numbers and raw bytes.
        let edited = donor.and_then(|donor| runner.mutate(&buffer[..len], donor, seed.into()));
        len = match edited.filter(|edited| !edited.is_empty()) {
            Some(edited) => put(&edited, buffer, most),
            None => fuzzer_mutate(buffer, len, most),
        };
        // A build that traces comparisons learns how a large input begins.
        if runner.is_large(&buffer[..len]) {
            buffer[0] = 0;
        }
        len
    })
}

/// As [`next_input`], with only libFuzzer's own edits.
pub fn next_bytes(buffer: &mut [u8], len: usize, most: usize) -> usize {
    #[cfg(feature = "hunt")]
    crate::coverage::mutating(&buffer[..len]);
    fuzzer_mutate(buffer, len, most)
}

fn put(input: &[u8], buffer: &mut [u8], most: usize) -> usize {
    let len = input.len().min(most);
    buffer[..len].copy_from_slice(&input[..len]);
    len
}

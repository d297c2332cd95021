//! The built-in subject that `TRUECOPY_SUBJECT` names, under libFuzzer. Flink's jar is `TRUECOPY_FLINK_JAR`.
#![cfg_attr(not(test), no_main)]

use std::env;
use std::path::PathBuf;

use truecopy_fuzz::{Fuzzed, stop};
use truecopy_harness::text::printable;
use truecopy_suite::subjects;

fn start() {
    let id = env::var("TRUECOPY_SUBJECT").unwrap_or_else(|_| stop("TRUECOPY_SUBJECT must name a subject"));
    let jar = env::var_os("TRUECOPY_FLINK_JAR").filter(|path| !path.is_empty()).map(PathBuf::from);
    let (id, jar) = (&*id.leak(), jar.as_deref());
    let runner = subjects::runner(id, jar).unwrap_or_else(|error| stop(&printable(&error.to_string())));
    let (place, replay) = (format!("the audit of {id}"), format!("truecopy replay --subject {id} FILE"));
    truecopy_fuzz::start(Fuzzed { runner, place, replay });
}

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| -> libfuzzer_sys::Corpus { truecopy_fuzz::run(input) });
libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], len: usize, most: usize, _seed: u32| {
    truecopy_fuzz::mutator::next_bytes(buffer, len, most)
});

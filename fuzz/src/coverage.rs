//! Spares libFuzzer the inputs that it would not keep. It takes about as long over their counters as they take to run.
//!
//! Only the build of `truecopy hunt` has this, since it must not be instrumented itself.
//!
//! Soundness: the linker defines both symbols, at the ends of the section that holds every counter. Nothing writes to
//! those while they are read: this thread runs no instrumented code here, and any other is parked between cases.
#![allow(unsafe_code)]

use std::io::{self, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use truecopy_harness::pipeline::Sieve;

unsafe extern "C" {
    #[cfg_attr(target_vendor = "apple", link_name = "\x01section$start$__DATA$__sancov_cntrs")]
    static __start___sancov_cntrs: u8;
    #[cfg_attr(target_vendor = "apple", link_name = "\x01section$end$__DATA$__sancov_cntrs")]
    static __stop___sancov_cntrs: u8;
}

/// Makes the section exist in a build that instruments nothing, so that this still links.
#[cfg(not(target_vendor = "apple"))]
#[used]
#[unsafe(link_section = "__sancov_cntrs")]
static mut NO_COUNTERS: [u8; 0] = [];

fn sieve() -> MutexGuard<'static, Sieve> {
    static SIEVE: LazyLock<Mutex<Sieve>> = LazyLock::new(Mutex::default);
    SIEVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes that the next input is made from this one.
pub fn mutating(input: &[u8]) {
    sieve().mutating(input);
}

/// Whether libFuzzer has any use for the coverage of `input`, which has just run. libFuzzer cannot count the edges in
/// this build, so they are logged here.
pub fn is_wanted(input: &[u8]) -> bool {
    let (start, stop) = (&raw const __start___sancov_cntrs, &raw const __stop___sancov_cntrs);
    // SAFETY: see the module's note.
    let counters = unsafe { std::slice::from_raw_parts(start, stop.addr() - start.addr()) };
    let sieve = &mut *sieve();
    let (before, is_wanted) = (sieve.edges(), passes(sieve, input, counters));
    if sieve.edges() > before {
        let _ = io::stderr().write_all(format!("stat::edges: {}\n", sieve.edges()).as_bytes());
    }
    is_wanted
}

fn passes(sieve: &mut Sieve, input: &[u8], counters: &[u8]) -> bool {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(sieve: &mut Sieve, input: &[u8], counters: &[u8]) -> bool {
            sieve.passes(input, counters)
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(sieve, input, counters) };
    }
    sieve.passes(input, counters)
}

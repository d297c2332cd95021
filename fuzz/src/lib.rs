//! What every fuzz binary shares: the choice of target and defect, and what to say when a case fails.
//!
//! `TRUECOPY_DEFECT` names a planted defect to switch on. `TRUECOPY_REPORT` names a file in which
//! `truecopy hunt` wants the finding and a count of the cases. `TRUECOPY_PACE` is its [`Pace`], as JSON.

#[cfg(feature = "hunt")]
mod coverage;
pub mod mutator;
mod report;
mod signal_stack;

use std::cell::OnceCell;
use std::sync::OnceLock;
use std::{env, process};

use libfuzzer_sys::Corpus;
use truecopy_harness::meter::Meter;
use truecopy_harness::pipeline::{Pace, Runner};
use truecopy_harness::{Finding, text};
use truecopy_suite::{Defect, Target, explain};

#[global_allocator]
static ALLOCATOR: Meter<signal_stack::Installer> = Meter::new(signal_stack::Installer);

/// The defect, if it is on in another target than its own. `truecopy hunt` judges that for itself.
static STRAY_DEFECT: OnceLock<&Defect> = OnceLock::new();

thread_local! {
    /// libFuzzer initialises and runs every input on one thread.
    static FUZZED: OnceCell<Fuzzed> = const { OnceCell::new() };
}

/// What a binary runs, and how it speaks of a finding.
pub struct Fuzzed {
    /// Takes each input.
    pub runner: Runner<'static>,
    /// Where a finding is said to be.
    pub place: String,
    /// The command that replays a saved input.
    pub replay: String,
}

/// The whole of a fuzz binary, for the target with this name.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        libfuzzer_sys::fuzz_target!(init: $crate::start_target(&truecopy_suite::by_name::$name), |input: &[u8]| -> libfuzzer_sys::Corpus {
            $crate::run(input)
        });
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], len: usize, most: usize, seed: u32| {
            $crate::mutator::next_input(buffer, len, most, None, seed)
        });
        libfuzzer_sys::fuzz_crossover!(|input: &[u8], donor: &[u8], buffer: &mut [u8], seed: u32| {
            let len = input.len().min(buffer.len());
            buffer[..len].copy_from_slice(&input[..len]);
            $crate::mutator::next_input(buffer, len, buffer.len(), Some(donor), seed)
        });
    };
}

/// As [`start`], for a target and any defect that the environment names.
pub fn start_target(target: &Target) {
    let defect = env::var_os("TRUECOPY_DEFECT").filter(|name| !name.is_empty()).map(|name| {
        name.to_str().and_then(Defect::named).unwrap_or_else(|| {
            let known: Vec<_> = Defect::all().iter().map(Defect::name).collect();
            stop(&format!("TRUECOPY_DEFECT is {name:?}, which is none of: {}", known.join(", ")))
        })
    });
    if let Some(defect) =
        defect.filter(|defect| defect.target_name() != target.name() && report::path().is_none())
    {
        eprintln!("note: {} is a defect for the target {}", defect.name(), defect.target_name());
        STRAY_DEFECT.get_or_init(|| defect);
    }
    let option = defect.map(|defect| format!(" --defect {}", defect.name())).unwrap_or_default();
    let pace = env::var("TRUECOPY_PACE").ok().map(|json| {
        serde_json::from_str::<Pace>(&json).unwrap_or_else(|error| stop(&format!("TRUECOPY_PACE: {error}")))
    });
    start(Fuzzed {
        runner: pace.into_iter().fold(target.runner(Defect::maker_of(defect)), Runner::paced),
        place: explain::place(target.name(), defect.map(Defect::name)),
        replay: format!("truecopy replay {} FILE{option}", target.name()),
    });
}

/// Runs once, before libFuzzer installs its signal handlers.
pub fn start(fuzzed: Fuzzed) {
    assert!(FUZZED.with(|cell| cell.set(fuzzed).is_ok()), "libFuzzer initialises once");
    signal_stack::catch_overflows();
    finish_at_exit();
}

/// libFuzzer ends a run with no finding by calling `exit`, and has no hook of its own for that.
#[allow(unsafe_code)]
fn finish_at_exit() {
    extern "C" fn hook() {
        report::write(None);
        if let Some(defect) = STRAY_DEFECT.get() {
            eprintln!("error: {}", explain::unseen("this run", defect));
            // SAFETY: it only ends the process, and unlike `exit` it may be called from such a hook.
            unsafe { libc::_exit(2) }
        }
    }
    // SAFETY: the hook takes no arguments, lives as long as the process, and cannot unwind into C.
    unsafe { libc::atexit(hook) };
}

/// Runs one input. A finding aborts, which is how libFuzzer knows to save the input.
pub fn run(input: &[u8]) -> Corpus {
    with_fuzzed(|fuzzed| match fuzzed.runner.run(input) {
        Ok(shape) if shape.grown_to > 0 => {
            report::count_large(&shape);
            Corpus::Reject
        }
        Ok(shape) => {
            report::count(&shape);
            #[cfg(feature = "hunt")]
            if !coverage::is_wanted(input) {
                return Corpus::Reject;
            }
            Corpus::Keep
        }
        Err(finding) => fail(fuzzed, input, &finding),
    })
}

fn with_fuzzed<T>(work: impl FnOnce(&Fuzzed) -> T) -> T {
    FUZZED.with(|fuzzed| work(fuzzed.get().expect("libFuzzer initialises first")))
}

#[cold]
fn fail(Fuzzed { runner, place, replay }: &Fuzzed, input: &[u8], finding: &Finding) -> ! {
    report::write(Some(finding));
    let description = runner.describe(&runner.case(input)).unwrap_or_else(|error| error.to_string());
    let replay = text::section("Replay the saved input with", replay);
    eprintln!("\n{}{replay}", text::explain(place, finding, &description));
    process::abort()
}

/// Ends the process before any input, for a mistake in how it was called.
pub fn stop(reason: &str) -> ! {
    eprintln!("error: {reason}");
    process::exit(2)
}

//! What every fuzz binary shares: the choice of target and defect, and what to say when a case fails.
//!
//! `TRUECOPY_DEFECT` names a planted defect to switch on. `TRUECOPY_REPORT` names a file in which
//! `truecopy hunt` wants the finding and a count of the cases.

mod report;
mod signal_stack;

use std::sync::OnceLock;
use std::{env, process};

use truecopy_harness::internals::Maker;
use truecopy_harness::internals::meter::Meter;
use truecopy_harness::{Finding, reference};
use truecopy_suite::{Defect, Target, explain};

#[global_allocator]
static ALLOCATOR: Meter<signal_stack::Installer> = Meter::new(signal_stack::Installer);

static CHOSEN: OnceLock<(&Target, Option<&Defect>)> = OnceLock::new();

/// The whole of a fuzz binary, for the target with this name.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        libfuzzer_sys::fuzz_target!(init: $crate::start(&truecopy_suite::by_name::$name), |input: &[u8]| $crate::run(input));
    };
}

/// Runs once, before libFuzzer installs its signal handlers.
pub fn start(target: &'static Target) {
    let defect = env::var_os("TRUECOPY_DEFECT").filter(|name| !name.is_empty()).map(|name| {
        name.to_str().and_then(Defect::named).unwrap_or_else(|| {
            let known: Vec<_> = Defect::all().iter().map(Defect::name).collect();
            stop(&format!("TRUECOPY_DEFECT is {name:?}, which is none of: {}", known.join(", ")))
        })
    });
    CHOSEN.get_or_init(|| (target, defect));
    signal_stack::catch_overflows();
    if let Some(defect) = stray_defect() {
        eprintln!("note: {} is a defect for the target {}", defect.name(), defect.target_name());
    }
    finish_at_exit();
}

/// The defect, if it is on in another target than its own. `truecopy hunt` judges that for itself.
fn stray_defect() -> Option<&'static Defect> {
    let &(target, defect) = CHOSEN.get()?;
    defect.filter(|defect| defect.target_name() != target.name() && report::path().is_none())
}

/// libFuzzer ends a run with no finding by calling `exit`, and has no hook of its own for that.
#[allow(unsafe_code)]
fn finish_at_exit() {
    extern "C" fn hook() {
        report::write(None);
        if let Some(defect) = stray_defect() {
            eprintln!("error: {}", explain::unseen("this run", defect));
            // SAFETY: it only ends the process, and unlike `exit` it may be called from such a hook.
            unsafe { libc::_exit(2) }
        }
    }
    // SAFETY: the hook takes no arguments, lives as long as the process, and cannot unwind into C.
    unsafe { libc::atexit(hook) };
}

/// Runs one input. A finding aborts, which is how libFuzzer knows to save the input.
pub fn run(input: &[u8]) {
    let &(target, defect) = CHOSEN.get().expect("libFuzzer initialises first");
    match target.run(input, defect.map_or(reference as Maker, Defect::maker)) {
        Ok(shape) => report::count(&shape),
        Err(finding) => fail(target, defect, input, &finding),
    }
}

#[cold]
fn fail(target: &Target, defect: Option<&Defect>, input: &[u8], finding: &Finding) -> ! {
    report::write(Some(finding));
    let description = target.describe(&target.case(input)).unwrap_or_else(|error| error.to_string());
    let (name, defect) = (target.name(), defect.map(Defect::name));
    let option = defect.map(|defect| format!(" --defect {defect}")).unwrap_or_default();
    eprintln!(
        "\n{}{}",
        explain::finding(&explain::place(name, defect), finding, &description),
        explain::section("Replay the saved input with", &format!("truecopy replay {name} FILE{option}"))
    );
    process::abort()
}

fn stop(reason: &str) -> ! {
    eprintln!("error: {reason}");
    process::exit(2)
}

//! Catching a subject's panic quietly, with its message.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Finding, FindingKind, Oracle};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Wraps whatever hook is there, because libfuzzer-sys's aborts before anything could be caught.
fn wrap_hook() {
    let outer = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if CATCHING.get() {
            LOCATION.set(panic.location().map(|place| format!("{}:{}", place.file(), place.line())));
        } else {
            outer(panic);
        }
    }));
}

/// The payload of a panic that a case asked for.
struct Injected;

/// Panics inside a reader, writer or handler, as a user's own code might.
pub fn inject() -> ! {
    panic::resume_unwind(Box::new(Injected))
}

/// Runs `work`; `None` if it unwound from [`inject`]. Any other panic goes on its way.
pub fn catch_injected<T>(work: impl FnOnce() -> T) -> Option<T> {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => Some(result),
        Err(payload) if payload.is::<Injected>() => None,
        Err(payload) => panic::resume_unwind(payload),
    }
}

/// Runs `work`, and turns a panic into a finding.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Finding> {
    static WRAP: Once = Once::new();
    WRAP.call_once(wrap_hook);
    let was_catching = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(was_catching);
    result.map_err(|payload| {
        let text =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        let text = text.unwrap_or("a panic with no message");
        let mut message = text.replace(&usize::MAX.to_string(), &format!("{} (that is, -1)", usize::MAX));
        if let Some(location) = LOCATION.take() {
            message += &format!(", at {location}");
        }
        Finding::new(Oracle::Survives, FindingKind::Panic, message)
    })
}

//! What the user has accepted: losses that are known, and parts that need not be reached.

use super::TypeCause;

#[derive(Debug, Clone, Default)]
pub(super) struct Declarations {
    pub known: Vec<(String, TypeCause)>,
    pub waived: Vec<String>,
}

/// A `*` at the end of a pattern stands for anything.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

impl Declarations {
    pub fn knows(&self, at: &str, cause: TypeCause) -> bool {
        self.known.iter().any(|(pattern, known)| *known == cause && matches(pattern, at))
    }

    pub fn waives(&self, part: &str) -> bool {
        self.waived.iter().any(|pattern| matches(pattern, part))
    }
}

/// The call that declares a loss.
pub(super) fn spelled(at: &str, cause: TypeCause) -> String {
    match cause {
        TypeCause::Dropped => format!(".removed({at:?})"),
        cause => format!(".known({at:?}, TypeCause::{cause:?})"),
    }
}

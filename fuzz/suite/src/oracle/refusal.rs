//! Whether a refusal names its cause and its place.

use truecopy::ErrorKind;
use truecopy_harness::{Finding, FindingKind, Oracle, Outcome};

use crate::oracle::Checked;

/// The error that some input has to get.
#[derive(Clone, Copy)]
pub(crate) struct Refusal {
    /// As the docs name it.
    pub kind: &'static str,
    pub is_kind: fn(&ErrorKind) -> bool,
    pub offset: usize,
    pub in_payload: bool,
}

/// `refusal!(Truncated, 8)`, or `refusal!(Malformed(_), 3)`.
macro_rules! refusal {
    ($kind:ident $(($($fields:tt)*))? $({$($named:tt)*})?, $offset:expr) => {
        $crate::oracle::refusal::Refusal {
            kind: stringify!($kind),
            is_kind: |kind| matches!(kind, truecopy::ErrorKind::$kind $(($($fields)*))? $({$($named)*})?),
            offset: $offset,
            in_payload: false,
        }
    };
}
pub(crate) use refusal;

impl Refusal {
    pub fn check<T>(self, oracle: Oracle, outcome: Outcome<T>) -> Checked {
        let place =
            format!("at byte {}{}", self.offset, if self.in_payload { " of the payload" } else { "" });
        let Err(failure) = outcome else {
            let message = format!("reading succeeded, where {} {place} was due", self.kind);
            return Err(Finding::new(oracle, FindingKind::Accepted, message));
        };
        let is_as_due = failure.downcast_ref::<truecopy::Error>().is_some_and(|error| {
            (self.is_kind)(error.kind())
                && (error.offset(), error.in_payload()) == (Some(self.offset), self.in_payload)
                && error.to_string().ends_with(&format!("({place})"))
        });
        if is_as_due {
            return Ok(());
        }
        let message = format!("the error is \"{failure}\", where {} {place} was due", self.kind);
        Err(Finding::new(oracle, FindingKind::Misreported, message))
    }
}

//! The checks that several targets share, beyond those of the harness.

pub(crate) mod hostile;
pub(crate) mod refusal;
pub(crate) mod specified;
pub(crate) mod table;

/// What a check gives, unless it has a finding.
pub(crate) type Checked<T = ()> = Result<T, truecopy_harness::Finding>;

/// A finding from its oracle, its kind and a format string: `finding!(Bounded, Accepted, "{len} bytes passed")`.
macro_rules! finding {
    ($oracle:ident, $kind:ident, $($message:tt)+) => {
        truecopy_harness::Finding::new(
            truecopy_harness::Oracle::$oracle,
            truecopy_harness::FindingKind::$kind,
            format_args!($($message)+),
        )
    };
}
pub(crate) use finding;

/// Returns that [`finding!`] unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($finding:tt)+) => {
        if !$holds {
            return Err($crate::oracle::finding!($($finding)+));
        }
    };
}
pub(crate) use ensure;

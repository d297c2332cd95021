//! The checks that several targets share, beyond those of the harness.

pub(crate) mod hostile;
pub(crate) mod refusal;
pub(crate) mod specified;

//! The checks that several targets share. Each takes the [`Oracle`](crate::Oracle) to report under.

pub(crate) mod calls;
pub(crate) mod exact;
pub(crate) mod hostile;
pub(crate) mod refusal;
pub(crate) mod specified;

//! Checks on any subject. Each takes the [`Oracle`](crate::Oracle) to report under.

pub mod calls;
pub mod exact;

//! Large values and long histories: what several targets share of their large cases.

mod bulk;
pub(crate) mod history;
pub(crate) mod trips;

pub(crate) use bulk::{Bulk, Grown, Growth, Holder};

//! What the plain formats, JSON and CBOR, have in common.
//!
//! A document is written in two passes of one [descent]. The [sizing] pass looks at each node once, and
//! finds the losses and the exact size. Only if those are acceptable does [emit] write anything.

pub(crate) mod assemble;
pub(crate) mod decimal;
mod descent;
mod emit;
pub(crate) mod form;
pub(crate) mod integer;
mod loss;
mod sizing;

use std::io;

pub use loss::{Loss, LossKind, Losses};

use crate::{ErrorKind, Limits, Result, View};
use form::Dialect;

pub(crate) fn losses<D: Dialect>(value: View<'_>, limits: Limits) -> Result<Losses> {
    Ok(sizing::run::<D>(value, limits)?.0)
}

pub(crate) fn write<D: Dialect>(value: View<'_>, limits: Limits, out: &mut dyn io::Write) -> Result<()> {
    let (losses, layout) = sizing::run::<D>(value, limits)?;
    if !losses.is_empty() {
        return Err(ErrorKind::WouldLose(losses).into());
    }
    emit::run::<D>(value, &layout, out)
}

pub(crate) fn write_lossy<D: Dialect>(
    value: View<'_>,
    limits: Limits,
    out: &mut dyn io::Write,
) -> Result<Losses> {
    let (losses, layout) = sizing::run::<D>(value, limits)?;
    emit::run::<D>(value, &layout, out).map(|()| losses)
}

//! The data sets, the contenders and the driver behind `cargo bench` and `truecopy bench`.
//!
//! A [`Contender`] is [prepared](Contender::prepare) for a [`Dataset`], which proves its round trip.
//! Only the resulting [`Trial`] can be timed. This crate serves truecopy's own tools, and its API is
//! outside the compatibility promise.

mod allocator;
#[cfg(feature = "comparison")]
pub mod comparison;
mod contenders;
pub mod datasets;
mod error;
mod models;
mod trial;

pub use allocator::{ALLOCATOR_NAME, Allocator, allocator};
pub use contenders::Contender;
pub use datasets::{Dataset, Shape};
pub use error::Error;
pub use trial::{Operation, Outcome, Trial};

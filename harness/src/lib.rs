//! Generators, oracles and planted defects.

pub mod meter;

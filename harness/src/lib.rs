//! Generators, oracles and planted defects.

//! The hasher for every table in the crate. No output depends on hash order.

/// Seeded at random, so that crafted names cannot make a table degenerate.
#[cfg(not(fuzzing))]
pub(crate) type Hasher = foldhash::fast::RandomState;

/// Fixed under a fuzzer, whose coverage must repeat exactly from run to run.
#[cfg(fuzzing)]
pub(crate) type Hasher = foldhash::fast::FixedState;

pub(crate) type HashMap<K, V> = std::collections::HashMap<K, V, Hasher>;

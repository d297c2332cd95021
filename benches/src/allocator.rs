//! The global allocator that a benchmarking program should install.

#[cfg(feature = "mimalloc")]
use mimalloc::MiMalloc as Chosen;
#[cfg(not(feature = "mimalloc"))]
use std::alloc::System as Chosen;

/// Which allocator the features chose.
pub const ALLOCATOR_NAME: &str = if cfg!(feature = "mimalloc") { "mimalloc" } else { "system" };

/// The chosen allocator, behind the meter that counts allocations on request.
#[cfg(feature = "comparison")]
pub type Allocator = truecopy_harness::meter::Meter<Chosen>;
/// The chosen allocator.
#[cfg(not(feature = "comparison"))]
pub type Allocator = Chosen;

/// The value for a `#[global_allocator]` static.
pub const fn allocator() -> Allocator {
    #[cfg(feature = "comparison")]
    return Allocator::new(Chosen);
    #[cfg(not(feature = "comparison"))]
    return Chosen;
}

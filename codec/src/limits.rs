//! Caps on the size of one record, checked before memory is reserved for it.

use crate::{ErrorKind, Result};

/// The most that one record, payload or document may hold.
///
/// Writers apply the same limits as readers, so a codec never writes what it would refuse to read.
///
/// ```
/// let limits = truecopy::Limits::default().with_max_bytes(1 << 20).with_max_values(10_000);
/// let codec = truecopy::Codec::with_limits(limits);
/// assert_eq!(codec.limits().max_values(), 10_000);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    max_bytes: usize,
    max_values: usize,
    max_depth: usize,
    max_expansion: usize,
}

/// Positions in a graph are 32 bits wide.
const CEILING: usize = u32::MAX as usize;

impl Default for Limits {
    /// 1 GiB and 2^28 values; for Rust types, 2,000 levels and 64 MiB of expansion.
    fn default() -> Self {
        Self { max_bytes: 1 << 30, max_values: 1 << 28, max_depth: 2000, max_expansion: 64 << 20 }
    }
}

impl Limits {
    /// Sets the most bytes in one record, up to 2^32 - 1.
    #[must_use]
    #[inline]
    pub fn with_max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes: max_bytes.min(CEILING), ..self }
    }

    /// Sets the most values in one record, up to 2^32 - 1. Nodes, scalars and references all count.
    #[must_use]
    #[inline]
    pub fn with_max_values(self, max_values: usize) -> Self {
        Self { max_values: max_values.min(CEILING), ..self }
    }

    /// Sets how deeply a Rust value may nest in [`to_graph_with`](crate::to_graph_with) and
    /// [`from_graph_with`](crate::from_graph_with). The stack grows as they need it.
    #[must_use]
    pub fn with_max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Sets how many bytes beyond the graph's [footprint](crate::Graph::footprint) may be read by
    /// [`from_graph_with`](crate::from_graph_with), which copies a shared node for each untracked holder.
    #[must_use]
    pub fn with_max_expansion(self, max_expansion: usize) -> Self {
        Self { max_expansion, ..self }
    }

    /// The most levels in a Rust value.
    pub fn max_depth(&self) -> usize {
        self.max_depth
    }

    /// The most bytes that copies of shared nodes may add to a Rust value.
    pub fn max_expansion(&self) -> usize {
        self.max_expansion
    }

    /// The most bytes in one record.
    pub fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    /// The most values in one record.
    pub fn max_values(&self) -> usize {
        self.max_values
    }

    #[inline]
    pub(crate) fn check_bytes(&self, bytes: u64) -> Result<usize> {
        if bytes > self.max_bytes as u64 {
            return Err(ErrorKind::TooManyBytes { limit: self.max_bytes }.into());
        }
        Ok(bytes as usize)
    }

    #[inline]
    pub(crate) fn check_values(&self, values: u64) -> Result<usize> {
        if values > self.max_values as u64 {
            return Err(ErrorKind::TooManyValues { limit: self.max_values }.into());
        }
        Ok(values as usize)
    }
}

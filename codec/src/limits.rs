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
}

/// Positions in a graph are 32 bits wide.
const CEILING: usize = u32::MAX as usize;

impl Default for Limits {
    /// 1 GiB and 2^28 values.
    fn default() -> Self {
        Self { max_bytes: 1 << 30, max_values: 1 << 28 }
    }
}

impl Limits {
    /// Sets the most bytes in one record, up to 2^32 - 1.
    #[must_use]
    pub fn with_max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes: max_bytes.min(CEILING), ..self }
    }

    /// Sets the most values in one record, up to 2^32 - 1. Nodes, scalars and references all count.
    #[must_use]
    pub fn with_max_values(self, max_values: usize) -> Self {
        Self { max_values: max_values.min(CEILING), ..self }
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

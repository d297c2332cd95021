//! How much of a file may be held at once.

use truecopy::{Graph, Limits, show};

use super::error::Fault;
use super::{PayloadError, Refusal};

/// The most values of a journal that become one list.
const LIST_ITEMS: u64 = 1 << 24;

/// The memory that a command may need for each byte and each value of what it holds: two files, their graphs, the
/// working tables and the output.
const MEMORY_PER_BYTE: u64 = 6;
const MEMORY_PER_VALUE: u64 = 192;

/// The codec's limits, or lower ones where the process may not have the memory that those need. An allocation that
/// fails ends the process with no message of ours, so the refusal has to come first.
pub(crate) fn limits() -> Limits {
    let (usual, cap) = (Limits::default(), memory_cap());
    let within = |most: usize, cost: u64| (cap / cost).min(most as u64) as usize;
    usual
        .with_max_bytes(within(usual.max_bytes(), MEMORY_PER_BYTE))
        .with_max_values(within(usual.max_values(), MEMORY_PER_VALUE))
}

/// What `ulimit -v` and `ulimit -d` allow.
#[cfg(target_os = "linux")]
fn memory_cap() -> u64 {
    let caps = [rlimit::Resource::AS, rlimit::Resource::DATA].map(|resource| resource.get_soft());
    caps.into_iter().flatten().min().unwrap_or(u64::MAX)
}

#[cfg(not(target_os = "linux"))]
fn memory_cap() -> u64 {
    u64::MAX
}

/// What the values of a journal come to as one list, which a reader must be able to hold.
#[derive(Default)]
pub(crate) struct ListSize {
    items: u64,
    values: u64,
    bytes: u64,
}

impl ListSize {
    pub fn add(&mut self, graph: &Graph, limits: Limits) -> Result<(), Refusal> {
        let (values, bytes) = show::stored(graph);
        self.items += 1;
        self.values += values.max(1) as u64;
        self.bytes += bytes as u64;
        let totals = [
            (self.items, LIST_ITEMS, "items"),
            (self.values + 1, limits.max_values() as u64, "values"),
            (self.bytes, limits.max_bytes() as u64, "bytes"),
        ];
        let passed = totals.into_iter().find(|(total, limit, _)| total > limit);
        passed.map_or(Ok(()), |(_, limit, unit)| Err(Refusal::TooLongForAList { limit, unit }))
    }
}

/// What a report that lists everything comes to, which is held until it is printed.
pub struct ReportSize {
    bytes: usize,
    limit: usize,
}

/// What one entry of a report takes beside its text.
const ENTRY_BYTES: usize = 256;

impl Default for ReportSize {
    fn default() -> Self {
        // Printing it takes a few copies.
        Self { bytes: 0, limit: limits().max_bytes() / 2 }
    }
}

impl ReportSize {
    /// Counts an entry with that much text, about the file called `name`.
    pub fn add(&mut self, text_bytes: usize, name: &str) -> Result<(), PayloadError> {
        self.bytes += text_bytes + ENTRY_BYTES;
        if self.bytes > self.limit {
            return Err(Fault::from(Refusal::TooLongForAReport(self.limit)).in_file(name));
        }
        Ok(())
    }
}

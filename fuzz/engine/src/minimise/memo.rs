//! Remembers the last result, and the binary that it was proved with.
//!
//! No number of runs can make a random feature look the same twice. This is what ensures that, even then, a
//! second run leaves the first one's result alone.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Minimise;
use super::pool::Pool;
use crate::inputs::write_whole;
use crate::{Result, inputs};

pub(super) struct Memo<'a> {
    path: PathBuf,
    method: String,
    pool: &'a Pool,
}

impl<'a> Memo<'a> {
    pub fn new(path: PathBuf, binary: &Path, job: &Minimise, pool: &'a Pool) -> Result<Self> {
        let method = format!("{:08x} {}", crc32fast::hash(&inputs::read(binary)?), job.edges);
        Ok(Self { path, method, pool })
    }

    fn corpus(&self, members: &BTreeSet<usize>) -> String {
        let digests: BTreeSet<&str> = members.iter().map(|&index| &*self.pool.inputs[index].digest).collect();
        format!("{} {}", self.method, inputs::digest(String::from_iter(digests).as_bytes()))
    }

    pub fn recalls(&self, present: &BTreeSet<usize>) -> bool {
        let is_all_here = present.len() == self.pool.inputs.len();
        let last = fs::read_to_string(&self.path).unwrap_or_default();
        last.split_once('\n').is_some_and(|(corpus, added)| {
            corpus == self.corpus(present) && (is_all_here || added == self.pool.added)
        })
    }

    pub fn record(&self, kept: &BTreeSet<usize>) -> Result<()> {
        write_whole(&self.path, format!("{}\n{}", self.corpus(kept), self.pool.added).as_bytes())
    }
}

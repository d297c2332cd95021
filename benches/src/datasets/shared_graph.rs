//! A seeded registry of packages, in which a few are needed by very many. It has no cycle.

use fastrand::Rng;
use truecopy::{Graph, Value};

use super::text;
use crate::error::Fallible;
use crate::models::packages;

pub(super) const NODES_PER_ITEM: usize = 5;

pub(super) fn build(graph: &mut Graph, rng: &mut Rng, count: usize) -> Fallible<Value> {
    let mut all: Vec<Value> = Vec::with_capacity(count);
    for id in 0..count {
        let wanted = if id == 0 { 0 } else { rng.u8(..9) };
        // Squaring favours the oldest packages.
        let needs: Vec<Value> = (0..wanted).map(|_| all[(rng.f64().powi(2) * id as f64) as usize]).collect();
        let name = format!("{}-{}", text::word(rng), rng.u16(..));
        let version = format!("{}.{}.{}", rng.u8(..4), rng.u8(..30), rng.u8(..12));
        let needs = graph.list(needs)?;
        all.push(packages::record(
            graph,
            id as i64,
            [&name, &version, &format!("{:08x}", rng.u32(..))],
            needs,
        )?);
    }
    // So that a package is usually met first as a dependency, and not as an item of the list.
    rng.shuffle(&mut all);
    Ok(graph.list(all)?)
}

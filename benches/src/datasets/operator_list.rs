//! A stream operator's list state: many small named tuples.

use fastrand::Rng;
use truecopy::{Graph, Value};

use super::text;
use crate::error::Fallible;

pub(super) const NODES_PER_ITEM: usize = 2;

pub(super) fn build(graph: &mut Graph, rng: &mut Rng, tuples: usize) -> Fallible<Value> {
    let mut state = Vec::with_capacity(tuples);
    for _ in 0..tuples {
        let key = graph.text(&format!("sensor-{}", rng.u32(..20_000)))?;
        let reading = f64::from(rng.i32(-4_000..12_000)) / 100.0;
        let tuple =
            graph.tuple([key, text::timestamp(rng).into(), rng.i32(0..128).into(), reading.into()])?;
        graph.set_type_name(tuple, "Tuple4")?;
        state.push(tuple);
    }
    Ok(graph.list(state)?)
}

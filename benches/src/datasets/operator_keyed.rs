//! A stream operator's keyed state: a map from numbers to session records.

use fastrand::Rng;
use truecopy::{Graph, Value};

use super::text;
use crate::error::Fallible;

pub(super) fn build(graph: &mut Graph, rng: &mut Rng, keys: usize) -> Fallible<Value> {
    let mut state = Vec::with_capacity(keys);
    let mut key = 1_000_000_i64;
    for _ in 0..keys {
        key += rng.i64(1..5_000);
        let start = text::timestamp(rng);
        let timers: Vec<i64> = (0..rng.u8(..5)).map(|_| start + rng.i64(0..600_000)).collect();
        let page = format!("/{}/{}", text::word(rng), rng.u16(..));
        let fields = [
            ("window", graph.tuple([start, start + 1_800_000])?),
            ("count", rng.i32(1..500).into()),
            ("sum", (rng.f64() * 1_000.0).into()),
            ("page", if rng.u8(..4) == 0 { Value::Null } else { graph.text(&page)? }),
            ("timers", graph.list(timers)?),
        ];
        state.push((key.into(), graph.record("Session", fields)?));
    }
    Ok(graph.map(state)?)
}

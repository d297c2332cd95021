//! One event of about 100 bytes, where the fixed cost of a call is all there is.

use fastrand::Rng;
use truecopy::{Graph, Value};

use super::text;
use crate::error::Fallible;

pub(super) fn build(graph: &mut Graph, rng: &mut Rng, _items: usize) -> Fallible<Value> {
    let tags = [graph.text("web")?, graph.text("eu-west")?];
    let fields = [
        ("id", rng.i64(0..1 << 32).into()),
        ("user", graph.text("user-48213")?),
        ("at", text::timestamp(rng).into()),
        ("amount", (rng.f64() * 100.0).into()),
        ("retries", 2_i32.into()),
        ("tags", graph.list(tags)?),
    ];
    Ok(graph.record("Payment", fields)?)
}

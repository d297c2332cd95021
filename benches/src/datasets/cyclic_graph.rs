//! Nested scopes, each pointing back to its parent, so that every edge is on a cycle.

use fastrand::Rng;
use truecopy::{Graph, Value};

use super::text;
use crate::error::Fallible;
use crate::models::scopes;

pub(super) fn build(graph: &mut Graph, rng: &mut Rng, count: usize) -> Fallible<Value> {
    let mut all = vec![scopes::add(graph, "root", text::timestamp(rng), Value::Null)?];
    for _ in 1..count {
        let parent = all[text::below(rng, all.len())];
        let name = format!("{}::{}", text::word(rng), text::word(rng));
        all.push(scopes::add(graph, &name, text::timestamp(rng), parent)?);
    }
    Ok(all[0])
}

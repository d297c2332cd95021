//! An agent's memory: messages of very uneven length, with untyped tool calls, attachments and embeddings.

use fastrand::Rng;
use truecopy::{Graph, Value};

use super::text;
use crate::error::Fallible;

const EMBEDDING_LEN: usize = 128;

pub(super) fn build(graph: &mut Graph, rng: &mut Rng, messages: usize) -> Fallible<Value> {
    let history = (0..messages).map(|turn| message(graph, rng, turn)).collect::<Fallible<Vec<_>>>()?;
    let mut facts = Vec::new();
    for number in 0..messages / 3 {
        facts.push((graph.text(&format!("{}.{number}", text::word(rng)))?, untyped(graph, rng, 2)?));
    }
    let fields = [("history", graph.list(history)?), ("facts", graph.map(facts)?)];
    Ok(graph.record("AgentMemory", fields)?)
}

fn message(graph: &mut Graph, rng: &mut Rng, turn: usize) -> Fallible<Value> {
    let role = ["user", "assistant", "tool"][turn % 3];
    let mut entries = vec![
        ("role", graph.text(role)?),
        ("content", graph.text(&text::prose(rng, 9))?),
        ("at", text::timestamp(rng).into()),
        ("tokens", rng.i32(1..4_000).into()),
    ];
    if role == "assistant" {
        let call = [("name", graph.text(text::word(rng))?), ("arguments", untyped_map(graph, rng, 2)?)];
        entries.push(("tool_call", graph.record("ToolCall", call)?));
    }
    if rng.u8(..10) == 0 {
        let len = text::below(rng, 2_048);
        entries.push(("attachment", graph.bytes(&text::noise(rng, len))?));
    }
    if rng.u8(..5) == 0 {
        let embedding: Vec<f32> = (0..EMBEDDING_LEN).map(|_| rng.f32() - 0.5).collect();
        entries.push(("embedding", graph.array(&embedding)?));
    }
    object(graph, entries)
}

fn untyped(graph: &mut Graph, rng: &mut Rng, depth: u32) -> Fallible<Value> {
    Ok(match rng.u8(..if depth == 0 { 8 } else { 10 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i32(-10..1_000).into(),
        3 => rng.i64(0..100_000).into(),
        4 => rng.f64().into(),
        5..=7 => graph.text(&text::prose(rng, 4))?,
        8 => untyped_map(graph, rng, depth - 1)?,
        _ => {
            let items = (0..rng.u8(..6)).map(|_| untyped(graph, rng, depth - 1));
            let items = items.collect::<Fallible<Vec<_>>>()?;
            graph.list(items)?
        }
    })
}

fn untyped_map(graph: &mut Graph, rng: &mut Rng, depth: u32) -> Fallible<Value> {
    let mut entries = Vec::new();
    for key in ["query", "path", "limit", "filter", "options", "id", "dry_run"] {
        if rng.bool() {
            entries.push((key, untyped(graph, rng, depth)?));
        }
    }
    object(graph, entries)
}

/// Each key is a text node of its own, as it is after parsing.
fn object(graph: &mut Graph, entries: Vec<(&str, Value)>) -> Fallible<Value> {
    let keyed = entries.into_iter().map(|(key, value)| Ok((graph.text(key)?, value)));
    let keyed = keyed.collect::<Fallible<Vec<_>>>()?;
    Ok(graph.map(keyed)?)
}

//! An agent's memory journal, replayed from envelopes and from plain JSON.
//!
//! Run it with `cargo run -p truecopy --example memory_journal`.

use std::collections::BTreeMap;
use std::error::Error;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use truecopy::{Graph, compare, from_graph, to_graph};

/// A line of the journal. The agent may remember a value of any type, so the journal cannot name one.
#[derive(Serialize, Deserialize)]
struct Update {
    path: String,
    #[serde(with = "truecopy::field")]
    value: Graph,
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct ToolCall {
    tool: String,
    attempts: u8,
}

/// Journals `value` both ways, replays both, and says what each gave. Returns the exact line.
fn remember(path: &str, value: &impl Serialize) -> Result<String, Box<dyn Error>> {
    let update = Update { path: path.to_owned(), value: to_graph(value)? };
    let line = serde_json::to_string(&update)?;
    let exact: Update = serde_json::from_str(&line)?;
    assert_eq!(compare(&update.value, &exact.value), None);

    let plain = truecopy::json::read(&serde_json::to_vec(value)?, Default::default())?;
    println!("{path}\n  remembered  {}\n  envelope    {}\n  plain JSON  {plain}", update.value, exact.value);
    Ok(line)
}

fn main() -> Result<(), Box<dyn Error>> {
    remember("thumbnail", &ByteBuf::from(*b"GIF"))?;
    remember("retries", &3_u8)?;
    remember("best_score", &f64::NEG_INFINITY)?;
    remember("cleared_setting", &Some(None::<bool>))?;
    remember("votes", &BTreeMap::from([(7_u32, 'y')]))?;

    let call = ToolCall { tool: "search".to_owned(), attempts: 2 };
    let line = remember("last_call", &call)?;
    let replayed: Update = serde_json::from_str(&line)?;
    assert_eq!(from_graph::<ToolCall>(&replayed.value)?, call);
    println!("\nThe last line of the journal:\n{line}");
    Ok(())
}

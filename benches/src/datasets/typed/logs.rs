//! A web server's access log: many small structs, mostly of short strings.

use bincode::{Decode, Encode};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::datasets::text::{self, pick};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
pub(crate) struct Logs {
    lines: Vec<Line>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Line {
    client: Address,
    identity: String,
    user: String,
    time: String,
    request: String,
    status: u16,
    sent_bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Address {
    a: u8,
    b: u8,
    c: u8,
    d: u8,
}

const USERS: &[&str] = &["-", "-", "-", "amara", "bjorn", "chen", "deploy-bot", "esther", "farid"];
const METHODS: &[&str] = &["GET", "GET", "GET", "GET", "POST", "PUT", "DELETE", "HEAD"];
const FOLDERS: &[&str] = &["", "/api/v2", "/static/img", "/account", "/docs/latest"];
const PAGES: &[&str] = &["index.html", "orders", "logo.png", "search", "session", "app.min.js"];
const PROTOCOLS: &[&str] = &["HTTP/1.0", "HTTP/1.1", "HTTP/1.1", "HTTP/2"];
const STATUSES: &[u16] = &[200, 200, 200, 200, 200, 201, 204, 301, 304, 400, 403, 404, 500, 503];

pub(super) fn build(rng: &mut Rng, lines: usize) -> Logs {
    Logs { lines: (0..lines).map(|_| line(rng)).collect() }
}

fn line(rng: &mut Rng) -> Line {
    let (day, hour, minute, second) = (rng.u8(1..=30), rng.u8(..24), rng.u8(..60), rng.u8(..60));
    let [method, folder, page, protocol] = [METHODS, FOLDERS, PAGES, PROTOCOLS].map(|all| pick(rng, all));
    let query = if rng.u8(..4) == 0 { format!("?id={}", rng.u32(..1_000_000)) } else { String::new() };
    Line {
        client: Address { a: rng.u8(1..224), b: rng.u8(..), c: rng.u8(..), d: rng.u8(1..255) },
        identity: "-".to_owned(),
        user: pick(rng, USERS).to_owned(),
        time: format!("{day:02}/Jun/2025:{hour:02}:{minute:02}:{second:02} +0000"),
        request: format!("{method} {folder}/{page}{query} {protocol}"),
        status: pick(rng, STATUSES),
        sent_bytes: text::amount(rng, 26),
    }
}

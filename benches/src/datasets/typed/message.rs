//! One order of about 100 bytes, where the fixed cost of a call is most of the time.

use bincode::{Decode, Encode};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::datasets::text;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
pub(crate) struct Order {
    id: u64,
    placed_at: i64,
    account: String,
    symbol: String,
    side: Side,
    price: Price,
    quantity: u32,
    expires_at: Option<i64>,
    hidden: bool,
    tags: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
enum Side {
    Buy,
    Sell,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
enum Price {
    Market,
    Limit(f64),
    Stop { trigger: f64, limit: f64 },
}

pub(super) fn build(rng: &mut Rng) -> Order {
    Order {
        id: rng.u64(1 << 40..1 << 41),
        placed_at: text::timestamp(rng),
        account: format!("trading-desk-{}@example.com", rng.u32(10_000..100_000)),
        symbol: "EUR/USD".to_owned(),
        side: Side::Sell,
        price: Price::Limit(1.0875),
        quantity: rng.u32(1_000..50_000),
        expires_at: None,
        hidden: false,
        tags: vec!["mobile".to_owned(), "eu-west".to_owned(), "rebalance".to_owned()],
    }
}

//! Published types that check their input, with no example given.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use truecopy_harness::formats::{Bincode1, Cbor, Json, Postcard};
use truecopy_harness::{SerdeFormat, TypeReport, audit_type};
use truecopy_real_types::{Real, check, recurs};
use uuid::Uuid;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Checked {
    id: Uuid,
    address: std::net::IpAddr,
    count: NonZeroU32,
    url: url::Url,
    price: rust_decimal::Decimal,
    data: serde_json::Value,
    utc: chrono::DateTime<chrono::Utc>,
    zoned: chrono::DateTime<chrono::FixedOffset>,
    day: chrono::NaiveDate,
    hour: chrono::NaiveTime,
    local: chrono::NaiveDateTime,
    weekday: chrono::Weekday,
    delta: chrono::TimeDelta,
    #[serde(with = "chrono::serde::ts_milliseconds")]
    stamp: chrono::DateTime<chrono::Utc>,
    date: time::Date,
    time: time::Time,
    primitive: time::PrimitiveDateTime,
    offset: time::OffsetDateTime,
    duration: time::Duration,
    month: time::Month,
    #[serde(with = "time::serde::rfc3339")]
    rfc3339: time::OffsetDateTime,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Buffered {
    Checked(Checked),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum State {
    Open,
    Closed { reason: String },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Address {
    street: String,
    code: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct FiftyFields {
    id_0: Uuid,
    name_0: String,
    email_0: Option<String>,
    tags_0: Vec<String>,
    count_0: u32,
    balance_0: i64,
    is_on_0: bool,
    state_0: State,
    limits_0: BTreeMap<String, u16>,
    address_0: Address,
    id_1: Uuid,
    name_1: String,
    email_1: Option<String>,
    tags_1: Vec<String>,
    count_1: u32,
    balance_1: i64,
    is_on_1: bool,
    state_1: State,
    limits_1: BTreeMap<String, u16>,
    address_1: Address,
    id_2: Uuid,
    name_2: String,
    email_2: Option<String>,
    tags_2: Vec<String>,
    count_2: u32,
    balance_2: i64,
    is_on_2: bool,
    state_2: State,
    limits_2: BTreeMap<String, u16>,
    address_2: Address,
    id_3: Uuid,
    name_3: String,
    email_3: Option<String>,
    tags_3: Vec<String>,
    count_3: u32,
    balance_3: i64,
    is_on_3: bool,
    state_3: State,
    limits_3: BTreeMap<String, u16>,
    address_3: Address,
    id_4: Uuid,
    name_4: String,
    email_4: Option<String>,
    tags_4: Vec<String>,
    count_4: u32,
    balance_4: i64,
    is_on_4: bool,
    state_4: State,
    limits_4: BTreeMap<String, u16>,
    address_4: Address,
}

fn audit<T: Real, F: SerdeFormat>() -> TypeReport {
    let report = check(audit_type::<T, F>(), recurs::<T, F>);
    assert!(report.parts().iter().all(|part| part.is_reached()), "{report}");
    report
}

#[test]
fn each_is_reached_alone_and_in_a_buffer() {
    for report in [
        audit::<Checked, Json>(),
        audit::<Checked, Postcard>(),
        audit::<Buffered, Json>(),
        audit::<Buffered, Cbor>(),
    ] {
        let fields =
            report.parts().iter().filter(|part| !part.is_variant() && part.name().contains("Checked."));
        assert_eq!(fields.count(), 21, "{report:#}");
    }
}

#[test]
fn raw_json_is_kept() {
    #[derive(Serialize, Deserialize)]
    struct Raw {
        body: Box<serde_json::value::RawValue>,
    }
    audit_type::<Raw, Json>().assert_no_new_losses();
}

#[test]
fn fifty_fields() {
    audit::<FiftyFields, Json>().assert_no_new_losses();
    audit::<FiftyFields, Bincode1>().assert_no_new_losses();
}

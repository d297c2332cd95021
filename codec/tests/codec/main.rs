//! The codec through its public API. One binary, with a module for each topic, to save link time.

#[macro_use]
mod fixtures;

mod buffered;
mod cbor;
mod copying;
mod decimals;
mod differences;
mod direct;
mod documents;
mod editing;
mod envelopes;
mod field;
mod flink_values;
mod flink_versions;
mod golden;
mod handlers;
mod json;
mod kryo;
mod limits;
mod locks;
mod losses;
mod model;
mod pointers;
mod printing;
mod records;
mod rust_limits;
mod rust_types;
mod scale;
mod sharing_a_codec;
mod snapshots;
mod streams;
mod typed_fields;

//! The fuzz targets. Adding one takes a file, a line here, and a file in `fuzz/fuzz_targets`.
//!
//! After a `+` comes what makes the target's large cases.

use truecopy_harness::pipeline::Runner;

use crate::Target;
use crate::scale::trips;

macro_rules! targets {
    ($($module:ident::$property:ident $($threaded:ident)? $(+ $large:path)?: $about:literal,)*) => {
        $(pub(crate) mod $module;)*

        pub(crate) static ALL: &[&Target] = &[$(&by_name::$module,)*];

        /// Each target apart, so that a fuzz binary links one and not all: libFuzzer scans the counters of all
        /// that is linked, after every input.
        #[allow(non_upper_case_globals, reason = "each has the name of its target")]
        pub mod by_name {
            use super::*;

            $(#[doc = $about]
            pub static $module: Target = Target {
                name: stringify!($module),
                about: $about,
                is_threaded: !stringify!($($threaded)?).is_empty(),
                runner: |make| Runner::new(stringify!($module), $module::$property(make))$(.with_large($large(make)))?,
            };)*
        }
    };
}

targets! {
    decode::Decode + trips::cbor:
        "any bytes: no panic, memory within budget, and what is accepted round-trips",
    envelope::Envelope + trips::json: "any bytes in every carrier, and skew of version, format or registry",
    roundtrip::RoundTrip + trips::native:
        "graphs with sharing and cycles come back alike, however reads and writes are split",
    type_fidelity::TypeFidelity + trips::bincode:
        "every kind at every depth comes back type-exact through every envelope",
    specification::Specification + specification::Large:
        "the bytes are those of a second writer, and each flaw gets its documented error and offset",
    limits::Bounds + limits::Large:
        "a message at a limit passes, and one past it is refused by writer and reader alike",
    journal::Journal + journal::Large:
        "one dynamic field of an ordinary struct replays exactly, in any serde format",
    edit::Edits + edit::Large: "edits and accessors agree with a plain model, and a refused edit changes nothing",
    documents::PlainDocuments + documents::Large:
        "plain JSON and CBOR are read as their standards say, and written with every loss reported",
    kryo::Kryo + kryo::Large: "Flink's Kryo: Java's values get Java's bytes, and all else is exact or refused",
    serde_formats::SerdeFormats: "serde formats lose nothing of generated types but what they declare",
    deep_copy::DeepCopy + deep_copy::Large:
        "a copy is alike, shares nothing and survives edits to its source, by both paths",
    concurrent_duplicate::ConcurrentDuplicate threaded:
        "2 to 4 interleaved threads each get the results of their solo run",
    snapshot::Snapshot threaded + snapshot::Large:
        "overlapping snapshots each restore to the state at the moment they were taken",
    reuse::Reuse + reuse::Large:
        "after failures, panics, re-entry and late registration, a codec behaves like a new one",
    serde_bridge::SerdeBridge + serde_bridge::large:
        "Rust types come back with their types and pointers, and a misfit is refused",
    direct_path::DirectPath: "Rust values go straight to and from records just as they do through a graph",
    checkpoint::Checkpoint: "a stream job that fails and recovers delivers each record once and in order",
    readers::Readers:
        "whole files: any spelling reads alike, and what is shown or listed is true and safe to print",
}

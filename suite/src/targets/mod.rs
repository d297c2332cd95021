//! The fuzz targets. Adding one takes a file, a line here, and a file in `fuzz/fuzz_targets`.

use crate::Target;

macro_rules! targets {
    ($($module:ident::$property:ident,)*) => {
        $(pub(crate) mod $module;)*

        pub(crate) static ALL: &[&Target] = &[$(&by_name::$module,)*];

        /// Each target apart, so that a fuzz binary links one and not all: libFuzzer scans the counters of all
        /// that is linked, after every input.
        #[allow(missing_docs, non_upper_case_globals, reason = "each has the name of its target")]
        pub mod by_name {
            $(pub static $module: super::Target = super::Target::of::<super::$module::$property>();)*
        }
    };
}

targets! {
    decode::Decode,
    envelope::Envelope,
    roundtrip::RoundTrip,
    type_fidelity::TypeFidelity,
    specification::Specification,
    limits::Bounds,
    journal::Journal,
    edit::Edits,
    documents::PlainDocuments,
    kryo::Kryo,
    serde_formats::SerdeFormats,
    deep_copy::DeepCopy,
    concurrent_duplicate::ConcurrentDuplicate,
    snapshot::Snapshot,
    reuse::Reuse,
    serde_bridge::SerdeBridge,
    checkpoint::Checkpoint,
    readers::Readers,
}

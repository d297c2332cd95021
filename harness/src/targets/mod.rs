//! The fuzz targets. Adding one takes a file, a line here, and a file in `fuzz/fuzz_targets`.

use crate::Target;

macro_rules! targets {
    ($($(#[$gate:meta])* $module:ident::$property:ident,)*) => {
        $($(#[$gate])* pub(crate) mod $module;)*

        pub(crate) static ALL: &[Target] = &[$($(#[$gate])* Target::of::<$module::$property>(),)*];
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
    #[cfg(feature = "formats")] serde_formats::SerdeFormats,
    deep_copy::DeepCopy,
    concurrent_duplicate::ConcurrentDuplicate,
    snapshot::Snapshot,
    reuse::Reuse,
    serde_bridge::SerdeBridge,
    checkpoint::Checkpoint,
    readers::Readers,
}

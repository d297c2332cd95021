//! postcard, with no framing or checksum.

use truecopy_harness::{Feature, Harm, Loss};

serde_format! {
    "postcard",
    "1.2.0",
    |value| postcard::to_stdvec(value),
    |bytes| postcard::from_bytes(bytes),
    decode_prefix: |bytes| postcard::take_from_bytes(bytes).map(|(read, rest)| (read, bytes.len() - rest.len())),
    [
        Loss::any(Feature::Untagged),
        Loss::any(Feature::InternallyTagged),
        Loss::any(Feature::AdjacentlyTagged),
        Loss::any(Feature::Flatten),
        Loss::any(Feature::SkippedField),
        Loss::new(Harm::Refused, Feature::UnknownLength),
        Loss::new(Harm::Accepted, Feature::TrailingBytes),
        Loss::new(Harm::Aborted, Feature::DeepNesting).needing("enum"),
        Loss::new(Harm::Aborted, Feature::DeepNesting).needing("sequence"),
        Loss::new(Harm::Aborted, Feature::DeepNesting).needing("map"),
    ],
}

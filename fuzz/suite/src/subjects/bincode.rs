//! bincode in its standard configuration, which has no size limit.

use truecopy_harness::{Feature, Harm, Loss};

serde_format! {
    "bincode",
    "2.0.1",
    |value| bincode::serde::encode_to_vec(value, bincode::config::standard()),
    |bytes| bincode::serde::decode_from_slice(bytes, bincode::config::standard()).map(|read| read.0),
    decode_prefix: |bytes| bincode::serde::decode_from_slice(bytes, bincode::config::standard()),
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
        Loss::new(Harm::Panicked, Feature::LengthPrefix).showing("capacity overflow"),
        Loss::new(Harm::Aborted, Feature::LengthPrefix).showing("memory allocation of bytes failed"),
    ],
}

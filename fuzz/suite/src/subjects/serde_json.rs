//! JSON, with the default features.

use truecopy_harness::{Feature, Harm, Loss};

serde_format! {
    "serde_json",
    "1.0.157",
    |value| serde_json::to_vec(value),
    |bytes| serde_json::from_slice(bytes),
    [
        Loss::any(Feature::Untagged),
        Loss::any(Feature::InternallyTagged),
        Loss::any(Feature::Flatten),
        Loss::new(Harm::Refused, Feature::OptionalKey),
        Loss::new(Harm::Refused, Feature::CompoundKey),
        Loss::new(Harm::Refused, Feature::ScalarKey),
        Loss::new(Harm::Changed, Feature::NonFinite),
        Loss::new(Harm::Unreadable, Feature::NonFinite),
        Loss::new(Harm::Changed, Feature::Float) => "serde_json's `float_roundtrip` feature mends this. It is off by default.",
        Loss::new(Harm::Changed, Feature::NestedOption),
    ],
}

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
        Loss::any(Feature::NonFinite),
        Loss::new(Harm::Refused, Feature::OptionalKey).showing("key must be string"),
        Loss::new(Harm::Refused, Feature::CompoundKey).showing("key must be string"),
        Loss::new(Harm::Refused, Feature::ScalarKey).showing("key must be string"),
        Loss::new(Harm::Changed, Feature::NestedOption).showing("became None"),
        Loss::new(Harm::Changed, Feature::Float).needing("f64").showing("last digit")
            => "serde_json's `float_roundtrip` feature mends this. It is off by default.",
    ],
}

//! MessagePack with structs as arrays, which is the default.

use truecopy_harness::{Feature, Harm, Loss};

serde_format! {
    "rmp-serde",
    "1.3.1",
    |value| rmp_serde::to_vec(value),
    |bytes| rmp_serde::from_slice(bytes),
    [
        Loss::any(Feature::Untagged),
        Loss::any(Feature::AdjacentlyTagged),
        Loss::any(Feature::Flatten),
        Loss::any(Feature::SkippedField),
        Loss::new(Harm::Changed, Feature::NestedOption).showing("became None"),
        Loss::new(Harm::Accepted, Feature::TrailingBytes),
        Loss::new(Harm::Aborted, Feature::DeepNesting).needing("enum"),
    ],
}

//! CBOR.

use truecopy_harness::{Feature, Harm, Loss};

serde_format! {
    "ciborium",
    "0.2.2",
    |value| { let mut out = Vec::new(); ciborium::into_writer(value, &mut out).map(|()| out) },
    |bytes| ciborium::from_reader(bytes),
    [
        Loss::any(Feature::Untagged),
        Loss::any(Feature::InternallyTagged),
        Loss::any(Feature::Flatten),
        Loss::new(Harm::Unreadable, Feature::Long),
        Loss::new(Harm::Changed, Feature::NanBits),
        Loss::new(Harm::Changed, Feature::NestedOption),
        Loss::new(Harm::Accepted, Feature::TrailingBytes),
    ],
}

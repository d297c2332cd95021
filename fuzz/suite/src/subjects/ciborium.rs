//! CBOR. Slices go through `dyn` too, so that it is compiled once.

use truecopy_harness::{Feature, Harm, Loss};

serde_format! {
    "ciborium",
    "0.2.2",
    |value| { let mut out = Vec::new(); ciborium::into_writer(value, &mut out as &mut dyn std::io::Write).map(|()| out) },
    |bytes| ciborium::from_reader(&mut { bytes } as &mut dyn std::io::Read),
    encode_to: |value, out| ciborium::into_writer(value, out),
    decode_from: |input| ciborium::from_reader(input),
    [
        Loss::any(Feature::Untagged),
        Loss::any(Feature::InternallyTagged),
        Loss::any(Feature::Flatten),
        Loss::new(Harm::Unreadable, Feature::Long).needing("unowned over-3000").showing("invalid type"),
        Loss::new(Harm::Changed, Feature::NanBits).showing("another NaN"),
        Loss::new(Harm::Changed, Feature::NestedOption).showing("became None"),
        Loss::new(Harm::Changed, Feature::FewerItems).showing("another number"),
        Loss::new(Harm::Accepted, Feature::TrailingBytes),
    ],
}

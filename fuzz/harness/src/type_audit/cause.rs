//! Why a type loses a value, and what mends it.

use serde::{Deserialize, Serialize};

use crate::finding::vocabulary;

vocabulary! {
    /// Why a value of the user's own type does not survive. [`mend`](TypeCause::mend) says what to do about it.
    TypeCause {
        Crash "crash" "The code panics, aborts or hangs.",
        SkippedField "skipped-field" "The field is left out, and the format tells fields only by their positions.",
        NoDefault "no-default" "The field is left out when it is written, and required when it is read.",
        WrongDefault "wrong-default" "The field is left out, and its default is another value.",
        NeverWritten "never-written" "The field is read, and what it holds is not written.",
        NeverRead "never-read" "The field is written, and not read.",
        NameMismatch "name-mismatch" "It is written under one name and read under another.",
        DuplicateName "duplicate-name" "Two fields, two variants, or a field and a tag have one name.",
        VariantIndex "variant-index" "The variant is written with one number and read with another.",
        Shadowed "shadowed" "An untagged enum reads it as another variant.",
        NestedOption "nested-option" "The format writes `None` and something inside `Some` alike.",
        NonFinite "non-finite" "The format has no NaN or infinity.",
        FloatDigits "float-digits" "The format does not give back every digit of a float.",
        KeyNotText "key-not-text" "The format's keys are text, and this one is not.",
        WideInteger "wide-integer" "An integer of 128 bits is where they are not supported.",
        Flatten "flatten" "A struct with a flattened field needs a format that names fields and types.",
        FlattenedOption "flattened-option" "A flattened `None` is written as nothing, and nothing is read as `Some`.",
        DeniedFlatten "denied-flatten" "`deny_unknown_fields` refuses what a flattened field has read.",
        UnknownLength "unknown-length" "The format needs a collection's length before its items.",
        NeedsTypes "needs-types" "The type asks what comes next, and the format does not write that down.",
        OtherKind "other-kind" "It is written as one kind of value and read as another, and the format does not say which it wrote.",
        MapOnly "map-only" "Its `Deserialize` reads only a map, and the format writes a struct as a list.",
        CompactForm "compact-form" "It has a second form for binary formats, which does not come back.",
        Unwritable "unwritable" "The type's own `Serialize` refuses the value.",
        Asymmetric "asymmetric" "The type's `Deserialize` does not undo its `Serialize`, in any format.",
        Format "format" "The format loses a value that the type keeps.",
        Dropped "dropped" "The new type has no field of this name, and ignores its value.",
        UnknownField "unknown-field" "The new type has no field of this name, and refuses it.",
        NewField "new-field" "The new type needs a field that old values do not have.",
        Moved "moved" "The field has another position, so its value lands in another field.",
        VariantRemoved "variant-removed" "The new type has no such variant.",
        VariantMoved "variant-moved" "The variant has another number, so it is read as another variant.",
        DefaultChanged "default-changed" "The field was left out, and the new type fills in another value.",
        Narrowed "narrowed" "The new type cannot hold all that the old one could.",
        Retyped "retyped" "The new type reads it as another kind of value.",
    }
}

impl TypeCause {
    /// What to change, in a sentence.
    pub fn mend(self) -> &'static str {
        match self {
            Self::Crash => "Return an error in its place.",
            Self::SkippedField => {
                "Remove `skip_serializing_if` or `skip_serializing`, or use a format that writes names. `skip` leaves a field out safely."
            }
            Self::NoDefault => "Add `#[serde(default)]`.",
            Self::WrongDefault => "Make `skip_serializing_if` true only for the value that `default` gives.",
            Self::NeverWritten => {
                "Write every value but the default, or mark the field `skip` if it is not to be stored."
            }
            Self::NeverRead => "Remove `skip_deserializing`, or make it `skip`.",
            Self::NameMismatch => "Give `rename` one name for both, or add the written name as an `alias`.",
            Self::DuplicateName => "Rename one of them, or do not flatten.",
            Self::VariantIndex => "Move the variants that are skipped to the end of the enum.",
            Self::Shadowed => {
                "Put the stricter variant first, or add `deny_unknown_fields` to the other. If both hold the same values, give the enum a tag."
            }
            Self::NestedOption => {
                "Use an enum of your own, or leave `None` out and wrap what is read in `Some` (serde_with's `double_option`)."
            }
            Self::NonFinite => {
                "Refuse such a float when the value is made, write it as text, or use a binary format."
            }
            Self::FloatDigits => {
                "With serde_json, turn on its `float_roundtrip` feature. Otherwise write the float as text."
            }
            Self::KeyNotText => "Write the key as text, or the map as a list of pairs.",
            Self::WideInteger => {
                "Write it as text, or move it out of any flattened field and any untagged or tagged enum."
            }
            Self::Flatten => "Remove `flatten`, or use a format that describes itself, such as JSON or CBOR.",
            Self::FlattenedOption => "Remove the `Option`, or give what it holds a field that is required.",
            Self::DeniedFlatten => "Remove `deny_unknown_fields`, or `flatten`.",
            Self::UnknownLength => "Collect the items before writing them.",
            Self::NeedsTypes => {
                "Remove `tag` and `untagged`, write a dynamic value as text, or use a format that describes itself."
            }
            Self::OtherKind => {
                "Read the very type that is written. An `Option` is not the value that it holds."
            }
            Self::MapOnly => "Give its visitor a `visit_seq`, or use a format that writes names.",
            Self::CompactForm => {
                "Always write it as text, or move it out of any flattened field and any untagged or tagged enum."
            }
            Self::Unwritable => {
                "Give a tagged variant named fields or add `content`, and do not skip a variant that can occur."
            }
            Self::Asymmetric => {
                "Give `serialize_with` a `deserialize_with` that undoes it, or `into` a `from`."
            }
            Self::Format => "Write it in another form with `#[serde(with = ..)]`, or use another format.",
            Self::Dropped => {
                "If it was renamed, give the new field the old name as an `alias`. If it is gone on purpose, declare that."
            }
            Self::UnknownField => {
                "Keep the field, give its successor an `alias`, or remove `deny_unknown_fields`."
            }
            Self::NewField => {
                "Add `#[serde(default)]`, or an `alias` if it was renamed. A format that goes by position needs a new variant for each version."
            }
            Self::Moved => "Keep every field in its place, even one that is no longer used.",
            Self::VariantRemoved => "Keep the variant in its place, or give its successor an `alias`.",
            Self::VariantMoved => "Keep every variant in its place, and add new ones at the end.",
            Self::DefaultChanged => {
                "Keep the old default. Old values that left the field out meant that one."
            }
            Self::Narrowed => "Keep the wider type, and check the value after it is read.",
            Self::Retyped => {
                "Keep the old type and add a new field, or read both forms with `deserialize_with`."
            }
        }
    }
}

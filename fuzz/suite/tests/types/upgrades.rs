//! Each change that loses old data is named by its field and its cause, and a safe one like it raises no alarm.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use serde::{Deserialize, Deserializer};
use truecopy_harness::formats::{Bincode, Cbor, Json, MessagePack, NamedMessagePack, Postcard};
use truecopy_harness::{TypeCause, audit_upgrade};

/// Each has the types `Old`, `Faulty` and `Sound`.
macro_rules! pairs {
    ($($name:ident: $format:ident, $at:literal, $cause:ident { $($item:item)* })*) => {$(
        mod $name {
            use super::*;

            serde! { $($item)* }

            #[test]
            fn is_found_and_its_twin_is_clean() {
                crate::assert_only(&audit_upgrade::<Old, Faulty, $format>().run(), $at, TypeCause::$cause);
                audit_upgrade::<Old, Sound, $format>().assert_no_new_losses();
            }
        }
    )*};
}

fn ten() -> u32 {
    10
}

fn is_ten(value: &u32) -> bool {
    *value == 10
}

fn is_zero(value: &u32) -> bool {
    *value == 0
}

fn is_set<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    u8::deserialize(from).map(|level| level > 0)
}

fn spelled<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<char>, D::Error> {
    u8::deserialize(from).map(|level| level.to_string().chars().collect())
}

pairs! {
    new_field: Json, "Faulty.currency", NewField {
        struct Old { id: u32 }
        struct Faulty { id: u32, currency: String }
        struct Sound { id: u32, #[serde(default = "ten")] rate: u32, currency: Option<String> }
    }
    new_field_by_position: Postcard, "Faulty.currency", NewField {
        struct Old { id: u32 }
        struct Faulty { id: u32, #[serde(default)] currency: Option<String> }
        struct Sound { number: u32, #[serde(skip)] currency: Option<String> }
    }
    new_field_in_the_middle_of_an_array: MessagePack, "Faulty.extra", NewField {
        struct Old { id: u32, count: u32 }
        struct Faulty { id: u32, #[serde(default)] extra: u32, #[serde(default)] count: u32 }
        struct Sound { id: u32, count: u32, #[serde(default)] extra: u32 }
    }
    renamed_field: Json, "Old.name", Dropped {
        struct Old { id: u32, name: String }
        struct Faulty { id: u32, #[serde(default)] title: String }
        struct Sound { id: u32, #[serde(alias = "name")] title: String }
    }
    renamed_field_that_is_skipped: Cbor, "Old.note", Dropped {
        struct Old { note: Option<String> }
        struct Faulty { #[serde(skip_serializing_if = "Option::is_none")] remark: Option<String> }
        struct Sound { #[serde(alias = "note", skip_serializing_if = "Option::is_none")] remark: Option<String> }
    }
    denied_field: Json, "Old.legacy", UnknownField {
        struct Old { id: u32, legacy: bool }
        #[serde(deny_unknown_fields)] struct Faulty { id: u32 }
        struct Sound { id: u32, #[serde(flatten)] rest: BTreeMap<String, bool> }
    }
    swapped_fields: Bincode, "Old.width", Moved {
        struct Old { width: u32, height: u32 }
        struct Faulty { height: u32, width: u32 }
        struct Sound(u32, u32);
    }
    swapped_names: Json, "Old.from", Moved {
        struct Old { from: String }
        struct Faulty { #[serde(rename(deserialize = "from"))] to: String, #[serde(skip_deserializing)] from: String }
        struct Sound { #[serde(default)] to: String, from: String }
    }
    swapped_into_a_struct: Postcard, "Old.width", Moved {
        struct Old { id: u8, width: u32, height: u32 }
        struct Faulty { id: u8, size: Turned }
        struct Turned { height: u32, width: u32 }
        struct Sound { id: u8, size: Size }
        struct Size { width: u32, height: u32 }
    }
    new_field_in_a_flattened_option: Json, "Stricter.key", NewField {
        struct Old { #[serde(flatten)] tls: Option<Tls> }
        struct Tls { certificate: u8 }
        struct Stricter { #[serde(flatten)] tls: Option<Keyed<u8>> }
        struct Keyed<T> { certificate: u8, key: T }
        #[serde(transparent)] struct Faulty(Stricter);
        struct Sound { #[serde(flatten)] tls: Option<Keyed<Option<u8>>> }
    }
    fields_for_a_unit_variant: Json, "Old::Idle", Retyped {
        enum Old { Idle, Busy { by: u8 } }
        enum Faulty { Idle { #[serde(default)] since: u8 }, Busy { by: u8 } }
        enum Sound { Idle, Busy { by: u8, #[serde(default)] since: u8 } }
    }
    converted: Json, "Old.level", Retyped {
        struct Old { level: u8 }
        struct Faulty { #[serde(deserialize_with = "is_set")] level: bool }
        struct Sound { #[serde(deserialize_with = "spelled")] level: Vec<char> }
    }
    removed_from_the_middle: Postcard, "Old.legacy", Moved {
        struct Old { id: u32, legacy: u32, total: u32 }
        struct Faulty { id: u32, total: u32 }
        struct Sound { id: u32, unused: u32, total: u32 }
    }
    narrower_integer: Json, "Old.total", Narrowed {
        struct Old { id: u8, total: u64 }
        struct Faulty { id: u8, total: u32 }
        struct Sound { id: i16, total: u128 }
    }
    narrower_key: Json, "Old.counts", Narrowed {
        struct Old { counts: BTreeMap<u32, u8> }
        struct Faulty { counts: BTreeMap<u8, u8> }
        struct Sound { counts: BTreeMap<String, u8> }
    }
    wider_byte: Postcard, "Old.level", Retyped {
        struct Old { level: u8, total: u16 }
        struct Faulty { level: u16, total: u16 }
        struct Sound { level: u8, total: u64 }
    }
    signed_integer: Bincode, "Old.total", Narrowed {
        struct Old { total: i32 }
        struct Faulty { total: i16 }
        struct Sound { total: i64 }
    }
    narrower_float: Cbor, "Old.price", Narrowed {
        struct Old { price: f64, weight: f32 }
        struct Faulty { price: f32, weight: f32 }
        struct Sound { price: f64, weight: f64 }
    }
    integer_as_a_float: Json, "Old.id", Narrowed {
        struct Old { id: u64, count: u32, ratio: f32 }
        struct Faulty { id: f64, count: u32, ratio: f32 }
        struct Sound { id: u64, count: f64, ratio: f64 }
    }
    number_as_text: NamedMessagePack, "Old.id", Retyped {
        struct Old { id: u32 }
        struct Faulty { id: String }
        struct Sound { id: Id }
        #[serde(untagged)] enum Id { Number(u32), Text(String) }
    }
    no_longer_optional: Json, "Old.note", Retyped {
        struct Old { id: u32, note: Option<String> }
        struct Faulty { id: u32, note: String }
        struct Sound { id: Option<u32>, note: Option<String> }
    }
    optional_by_position: Postcard, "Old.id", Retyped {
        struct Old { id: u32, total: u32 }
        struct Faulty { id: Option<u32>, total: u32 }
        struct Sound { id: Id, total: Box<u32> }
        struct Id(u32);
    }
    list_as_a_set: Json, "Old.tags", Narrowed {
        struct Old { tags: Vec<u8>, index: HashMap<u8, u8> }
        struct Faulty { tags: BTreeSet<u8>, index: HashMap<u8, u8> }
        struct Sound { tags: VecDeque<u8>, index: BTreeMap<u16, u8> }
    }
    another_default: Json, "Old.retries", DefaultChanged {
        struct Old { #[serde(default, skip_serializing_if = "is_zero")] retries: u32 }
        struct Faulty { #[serde(default = "ten", skip_serializing_if = "is_ten")] retries: u32 }
        struct Sound { #[serde(default)] retries: u32 }
    }
    inserted_variant: Bincode, "Old::Closed", VariantMoved {
        enum Old { Open, Closed }
        enum Faulty { Open, Paid, Closed }
        enum Sound { Open, Closed, Paid }
    }
    removed_variant: Postcard, "Old::Cash", VariantRemoved {
        enum Old { Card(u32), Cash { change: u8 } }
        enum Faulty { Card(u32) }
        enum Sound { Card(u32), Coins { left: u8 } }
    }
    renamed_variant: Json, "Old::Closed", VariantRemoved {
        enum Old { Open, Closed(u8) }
        enum Faulty { Open, Done(u8) }
        enum Sound { #[serde(alias = "Closed")] Done(u8), New, Open }
    }
    variant_taken_for_any_other: Json, "Old::Stop", VariantRemoved {
        #[serde(tag = "type")] enum Old { Start { at: u32 }, Stop }
        #[serde(tag = "type")] enum Faulty { Start { at: u32 }, #[serde(other)] Unknown }
        #[serde(tag = "type")] enum Sound { Start { at: u32 }, #[serde(alias = "Stop")] End, #[serde(other)] Unknown }
    }
    narrower_in_a_buffer: Json, "Old::Start.at", Narrowed {
        #[serde(tag = "type")] enum Old { Start { by: String, at: u32 } }
        #[serde(tag = "type")] enum Faulty { Start { by: String, at: u16 } }
        #[serde(tag = "type")] enum Sound { Start { #[serde(flatten)] who: Who, at: u64 } }
        struct Who { by: String }
    }
    untagged_variant_in_front: Json, "Old::Full.name", Dropped {
        #[serde(untagged)] enum Old { Full { id: u32, name: String } }
        #[serde(untagged)] enum Faulty { Short { id: u32 }, Full { id: u32, name: String } }
        #[serde(untagged)] enum Sound { Full { id: u32, name: String }, Short { id: u32 } }
    }
}

serde! {
    struct Before { id: u32, legacy: String, total: u32 }
    struct After { id: u32, total: u32, #[serde(default)] note: Option<String> }
    struct Shortened { id: u32, legacy: String }
    struct Signed { limit: Option<u8>, total: i32 }
    struct Unsigned { limit: u8, total: u32 }
}

#[test]
fn a_field_that_is_removed_on_purpose_is_declared_and_must_not_move_the_others() {
    audit_upgrade::<Before, After, Json>().removed("Before.legacy").assert_no_new_losses();
    audit_upgrade::<Before, Shortened, Postcard>().removed("Before.total").assert_no_new_losses();
    let moved = audit_upgrade::<Before, After, Postcard>().removed("Before.legacy").run();
    assert!(
        moved
            .findings()
            .iter()
            .any(|it| (it.at(), it.cause(), it.is_known()) == ("Before.legacy", TypeCause::Moved, false))
    );
}

#[test]
fn swapping_the_types_checks_a_rollback() {
    crate::assert_only(&audit_upgrade::<Before, Shortened, Json>().run(), "Before.total", TypeCause::Dropped);
    crate::assert_only(
        &audit_upgrade::<Shortened, Before, Json>().run(),
        "Before.total",
        TypeCause::NewField,
    );
}

#[test]
fn a_loss_that_is_declared_hides_no_other() {
    let report = audit_upgrade::<Signed, Unsigned, Json>().known("Signed.limit", TypeCause::Retyped).run();
    let new = Vec::from_iter(report.findings().iter().filter(|it| !it.is_known()).map(|it| it.at()));
    assert_eq!(new, ["Signed.total"], "{report}");
}

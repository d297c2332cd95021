//! Each faulty type is named by its field and its cause, and its sound twin raises no alarm.

#![allow(unreachable_patterns, reason = "one fault is a name that two variants have")]

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use truecopy_harness::formats::{Bincode, Cbor, Json, MessagePack, NamedMessagePack, Postcard};
use truecopy_harness::{TypeCause, audit_type};

/// Each has a format, the field and the cause of its one finding, the faulty type and the sound one.
macro_rules! pairs {
    ($($name:ident: $format:ident, $at:literal, $cause:ident, $faulty:ident, $sound:ident { $($item:item)* })*) => {$(
        mod $name {
            use super::*;

            serde! { $($item)* }

            #[test]
            fn is_found_and_its_twin_is_clean() {
                crate::assert_only(&audit_type::<$faulty, $format>().run(), $at, TypeCause::$cause);
                audit_type::<$sound, $format>().assert_no_new_losses();
            }
        }
    )*};
}

fn yes() -> bool {
    true
}

fn is_false(value: &bool) -> bool {
    !value
}

fn is_small(value: &u32) -> bool {
    *value < 2
}

fn is_zero(value: &u32) -> bool {
    *value == 0
}

const USUAL_PORT: u16 = 8_080;

fn usual_port() -> u16 {
    USUAL_PORT
}

fn is_usual(port: &u16) -> bool {
    *port == usual_port()
}

fn some<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(from).map(Some)
}

fn finite<'de, D: Deserializer<'de>>(from: D) -> Result<f32, D::Error> {
    Some(f32::deserialize(from)?)
        .filter(|it| it.is_finite())
        .ok_or_else(|| serde::de::Error::custom("not finite"))
}

fn backwards<S: Serializer>(items: &[u8], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(items.iter().rev())
}

fn lazily<S: Serializer>(items: &[u8], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(items.iter().filter(|_| true))
}

fn or_zero<'de, D: Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

#[derive(Serialize)]
struct ByHand {
    id: u8,
}

impl<'de> Deserialize<'de> for ByHand {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> serde::de::Visitor<'de> for Visitor {
            type Value = ByHand;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("an id")
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> Result<ByHand, A::Error> {
                Ok(ByHand { id: map.next_entry::<String, u8>()?.unwrap_or_default().1 })
            }
        }

        from.deserialize_struct("ByHand", &["id"], Visitor)
    }
}

mod as_text {
    use super::*;

    pub fn serialize<S: Serializer>(value: &impl ToString, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&value.to_string())
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: std::str::FromStr<Err: std::fmt::Display>>(
        from: D,
    ) -> Result<T, D::Error> {
        String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
}

mod as_pairs {
    use super::*;

    pub fn serialize<S: Serializer>(map: &HashMap<(u8, u8), bool>, to: S) -> Result<S::Ok, S::Error> {
        Vec::from_iter(map).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<HashMap<(u8, u8), bool>, D::Error> {
        Vec::deserialize(from).map(HashMap::from_iter)
    }
}

pairs! {
    skipped_in_postcard: Postcard, "Faulty.note", SkippedField, Faulty, Sound {
        struct Faulty { id: u32, #[serde(default, skip_serializing_if = "Option::is_none")] note: Option<String>, total: u64 }
        struct Sound { id: u32, note: Option<String>, #[serde(skip)] cache: u8, total: u64 }
    }
    skipped_deep_in_bincode: Bincode, "Line.tags", SkippedField, Faulty, Sound {
        struct Faulty { lines: BTreeMap<u8, Vec<Option<Line>>>, total: u64 }
        struct Line { #[serde(default, skip_serializing_if = "Vec::is_empty")] tags: Vec<u8>, count: u16 }
        struct Sound { lines: BTreeMap<u8, Vec<Option<Whole>>>, total: u64 }
        struct Whole { tags: Vec<u8>, count: u16 }
    }
    skipped_before_the_end_of_an_array: MessagePack, "Faulty.a", SkippedField, Faulty, Sound {
        struct Faulty { #[serde(default, skip_serializing_if = "String::is_empty")] a: String, #[serde(default)] b: String }
        struct Sound { b: String, #[serde(default, skip_serializing_if = "String::is_empty")] a: String }
    }
    skipped_with_no_default: Json, "Faulty.tags", NoDefault, Faulty, Sound {
        struct Faulty { id: u32, #[serde(skip_serializing_if = "Vec::is_empty")] tags: Vec<String> }
        struct Sound { id: u32, #[serde(default, skip_serializing_if = "Vec::is_empty")] tags: Vec<String> }
    }
    skipped_with_another_default: Json, "Faulty.is_on", WrongDefault, Faulty, Sound {
        struct Faulty { #[serde(default = "yes", skip_serializing_if = "is_false")] is_on: bool }
        struct Sound { #[serde(default, skip_serializing_if = "is_false")] is_on: bool }
    }
    skipped_at_one_number: Json, "Server.port", WrongDefault, Server, Sound {
        struct Server { #[serde(default, skip_serializing_if = "is_usual")] port: u16 }
        struct Sound { #[serde(default = "usual_port", skip_serializing_if = "is_usual")] port: u16 }
    }
    skipped_in_a_tuple: Json, "Faulty.span", SkippedField, Faulty, Sound {
        struct Faulty { span: Span }
        struct Span(#[serde(default, skip_serializing_if = "Option::is_none")] Option<u8>, #[serde(default, skip_serializing_if = "Option::is_none")] Option<u8>);
        struct Sound(Option<u8>, #[serde(default, skip_serializing_if = "Option::is_none")] Option<u8>);
    }
    skipped_at_the_end_of_a_tuple: Postcard, "Faulty", SkippedField, Faulty, Sound {
        struct Faulty(u8, #[serde(default, skip_serializing_if = "Option::is_none")] Option<u8>);
        struct Sound(u8, Option<u8>);
    }
    skipped_too_often: Json, "Faulty.count", NeverWritten, Faulty, Sound {
        struct Faulty { #[serde(default, skip_serializing_if = "is_small")] count: u32 }
        struct Sound { #[serde(default, skip_serializing_if = "is_zero")] count: u32 }
    }
    never_written: Json, "Faulty.token", NeverWritten, Faulty, Sound {
        struct Faulty { id: u32, #[serde(skip_serializing)] token: String }
        struct Sound { id: u32, #[serde(skip)] token: String }
    }
    silently_never_written: Cbor, "Faulty.token", NeverWritten, Faulty, Sound {
        struct Faulty { id: u32, #[serde(default, skip_serializing)] token: String }
        struct Sound { id: u32, #[serde(default)] token: String }
    }
    never_read_by_position: Postcard, "Faulty.total", NeverRead, Faulty, Sound {
        struct Faulty { #[serde(skip_deserializing)] total: u32, id: u32 }
        struct Sound { #[serde(skip)] total: u32, id: u32 }
    }
    never_read_and_denied: Json, "Faulty.total", NeverRead, Faulty, Sound {
        #[serde(deny_unknown_fields)] struct Faulty { id: u32, #[serde(skip_deserializing)] total: u32 }
        #[serde(deny_unknown_fields)] struct Sound { id: u32, #[serde(skip)] total: u32 }
    }
    two_names: Json, "Faulty.user_id", NameMismatch, Faulty, Sound {
        #[serde(rename_all(serialize = "camelCase"))] struct Faulty { user_id: u32 }
        #[serde(rename_all(serialize = "camelCase"))] struct Sound { #[serde(alias = "userId")] user_id: u32 }
    }
    two_names_and_a_default: NamedMessagePack, "Faulty.qty", NameMismatch, Faulty, Sound {
        struct Faulty { #[serde(rename(serialize = "qty"))] quantity: Option<u32> }
        struct Sound { #[serde(rename = "qty")] quantity: Option<u32> }
    }
    two_names_of_a_variant: Json, "Faulty::done", NameMismatch, Faulty, Sound {
        enum Faulty { Open, #[serde(rename(serialize = "done"))] Closed }
        enum Sound { Open, #[serde(rename(serialize = "done"), alias = "done")] Closed }
    }
    one_name_for_two_variants: Json, "Faulty::mb", DuplicateName, Faulty, Sound {
        #[serde(rename_all = "lowercase")] enum Faulty { Mb, MB }
        enum Sound { Mb, MB }
    }
    nested_option: Json, "Faulty.note", NestedOption, Faulty, Sound {
        struct Faulty { id: u32, note: Option<Option<String>> }
        struct Sound { id: u32, #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "some")] note: Option<Option<String>> }
    }
    option_of_a_unit: Cbor, "Faulty.flag", NestedOption, Faulty, Sound {
        struct Faulty { flag: Option<()> }
        struct Sound { flag: Option<bool> }
    }
    option_of_a_dynamic_value: Json, "Faulty.data", NestedOption, Faulty, Sound {
        struct Faulty { data: Option<Dynamic> }
        struct Sound { data: Dynamic }
        #[serde(untagged)] enum Dynamic { Null, Flag(bool), Whole(i64), Text(String), List(Vec<Dynamic>), Map(BTreeMap<String, Dynamic>) }
    }
    nested_option_hidden_by_flatten: Json, "Patch.nickName", NestedOption, Patch, SoundPatch {
        #[serde(rename_all = "camelCase")]
        struct Patch { #[serde(skip_serializing_if = "Option::is_none")] nick_name: Option<Option<u8>>, #[serde(flatten)] rest: BTreeMap<String, u8> }
        #[serde(rename_all = "camelCase")]
        struct SoundPatch { #[serde(skip_serializing_if = "Option::is_none")] nick_name: Option<u8>, #[serde(flatten)] rest: BTreeMap<String, u8> }
    }
    nan: Json, "Faulty.ratio", NonFinite, Faulty, Sound {
        struct Faulty { id: u32, ratio: f32 }
        struct Sound { id: u32, #[serde(deserialize_with = "finite")] ratio: f32 }
    }
    nan_in_a_tagged_variant: Json, "Faulty::Busy.ratio", NonFinite, Faulty, Sound {
        #[serde(tag = "type")] enum Faulty { Idle, Busy { id: u32, ratio: Option<f32> } }
        #[serde(tag = "type")] enum Sound { Idle, Busy { id: u32, ratio: Option<u32> } }
    }
    compound_key: Json, "Faulty.cells", KeyNotText, Faulty, Sound {
        struct Faulty { cells: HashMap<(u8, u8), bool> }
        struct Sound { #[serde(with = "as_pairs")] cells: HashMap<(u8, u8), bool> }
    }
    number_key_in_a_buffer: Json, "Faulty::Stock.counts", KeyNotText, Faulty, Sound {
        #[serde(tag = "type")] enum Faulty { Stock { counts: HashMap<u32, u8> } }
        enum Sound { Stock { counts: HashMap<u32, u8> } }
    }
    wide_integer_in_a_buffer: Json, "Wide.total", WideInteger, Wide, Sound {
        struct Wide { #[serde(flatten)] sums: Sums }
        struct Sums { total: u128 }
        struct Sound { sums: Sums }
    }
    shadowed_struct: Json, "Faulty::Full", Shadowed, Faulty, Sound {
        #[serde(untagged)] enum Faulty { Short { id: u32 }, Full { id: u32, name: String } }
        #[serde(untagged)] enum Sound { Full { id: u32, name: String }, Short { id: u32 } }
    }
    shadowed_number: Cbor, "Amount::Whole", Shadowed, Faulty, Sound {
        struct Faulty { amounts: Vec<Amount> }
        #[serde(untagged)] enum Amount { Part(f64), Whole(i64) }
        struct Sound { amounts: Vec<SoundAmount> }
        #[serde(untagged)] enum SoundAmount { Whole(i64), Part(f64) }
    }
    shadowed_text: Json, "Host::Address", Shadowed, Host, Sound {
        #[serde(untagged)] enum Host { Name(String), Address(IpAddr) }
        #[serde(untagged)] enum Sound { Address(IpAddr), Name(String) }
    }
    shadowed_by_optional_fields: Json, "Reply::Failure", Shadowed, Reply, SoundReply {
        #[serde(untagged)] enum Reply { Success(Lax), Failure(Error) }
        #[serde(untagged)] enum SoundReply { Success(Strict), Failure(Error) }
        struct Lax { result: Option<u8> }
        #[serde(deny_unknown_fields)] struct Strict { result: Option<u8> }
        struct Error { code: i32 }
    }
    shadowed_around_another_untagged_enum: Json, "Faulty::Long", Shadowed, Faulty, Sound {
        #[serde(untagged)] enum Faulty { Short { full: Option<Full> }, Long { full: Option<Full>, id: u8 } }
        #[serde(untagged)] enum Sound { Long { full: Option<Full>, id: u8 }, Short { full: Option<Full> } }
        #[serde(untagged)] enum Full { Flag(bool), Delta { delta: bool } }
    }
    shadowed_by_a_map: Json, "Faulty::Address", Shadowed, Faulty, Sound {
        #[serde(untagged)] enum Faulty { Labels(BTreeMap<String, String>), Address { host: String, port: String } }
        #[serde(untagged)] enum Sound { Labels(BTreeMap<String, String>), Address { host: String, port: u16 } }
    }
    shadowed_array: Json, "Colour::Rgba", Shadowed, Colour, Sound {
        #[serde(untagged)] enum Colour { Any(Vec<u8>), Rgba([u8; 4]) }
        #[serde(untagged)] enum Sound { Rgb([u8; 3]), Rgba([u8; 4]) }
    }
    shadowed_and_flattened: Json, "Outcome::Failure", Shadowed, Answer, SoundAnswer {
        struct Answer { id: u8, #[serde(flatten)] outcome: Outcome }
        #[serde(untagged)] enum Outcome { Success { result: Option<u8> }, Failure { error: String } }
        struct SoundAnswer { id: u8, #[serde(flatten)] outcome: SoundOutcome }
        #[serde(untagged)] enum SoundOutcome { Failure { error: String }, Success { result: Option<u8> } }
    }
    flattened_option: Json, "Listener.tls", FlattenedOption, Listener, SoundListener {
        struct Listener { port: u16, #[serde(flatten)] tls: Option<Tls<Option<String>>> }
        struct SoundListener { port: u16, #[serde(flatten)] tls: Option<Tls<String>> }
        struct Tls<T> { certificate: T }
    }
    flattened_and_denied: Json, "Denying.type", DeniedFlatten, Denying, Accepting {
        #[serde(deny_unknown_fields)] struct Denying { id: u8, #[serde(flatten)] kind: Kind }
        struct Accepting { id: u8, #[serde(flatten)] kind: Kind }
        #[serde(tag = "type")] enum Kind { Empty }
    }
    tagged_struct_in_postcard: Postcard, "Faulty.type", NeedsTypes, Faulty, Sound {
        #[serde(tag = "type")] struct Faulty { id: u8 }
        struct Sound { id: u8 }
    }
    untagged_in_postcard: Postcard, "Faulty.id", NeedsTypes, Faulty, Sound {
        struct Faulty { id: Option<Id> }
        #[serde(untagged)] enum Id { Number(u64), Text(String) }
        struct Sound { id: Option<Result<u64, String>> }
    }
    tagged_in_bincode: Bincode, "Faulty.event", NeedsTypes, Faulty, Sound {
        struct Faulty { event: Event }
        #[serde(tag = "type")] enum Event { Start, Stop { code: u8 } }
        enum Sound { Start, Stop { code: u8 } }
    }
    flatten_in_postcard: Postcard, "Paged.page", Flatten, Paged, Sound {
        struct Paged { id: u32, #[serde(flatten)] page: Page }
        struct Page { limit: u8 }
        struct Sound { id: u32, page: Page }
    }
    flattened_twice: Json, "Twice.id", DuplicateName, Twice, Once {
        struct Twice { id: u32, #[serde(flatten)] owner: Owner }
        struct Once { number: u32, #[serde(flatten)] owner: Owner }
        struct Owner { id: u32 }
    }
    unknown_length: Bincode, "Faulty.items", UnknownLength, Faulty, Sound {
        struct Faulty { #[serde(serialize_with = "lazily")] items: Vec<u8> }
        struct Sound { items: Vec<u8> }
    }
    address_in_a_buffer: Cbor, "Faulty::Peer.address", CompactForm, Faulty, Sound {
        #[serde(tag = "type")] enum Faulty { Peer { address: std::net::Ipv4Addr } }
        #[serde(tag = "type")] enum Sound { Peer { #[serde(with = "as_text")] address: std::net::Ipv4Addr } }
    }
    scope_of_an_address: Postcard, "Faulty.peer", CompactForm, Faulty, Sound {
        struct Faulty { peer: SocketAddr }
        struct Sound { #[serde(with = "as_text")] peer: SocketAddr }
    }
    tagged_number: Json, "Faulty::Count", Unwritable, Faulty, Sound {
        #[serde(tag = "type")] enum Faulty { Idle, Count(Vec<u32>) }
        #[serde(tag = "type", content = "value")] enum Sound { Idle, Count(Vec<u32>) }
    }
    skipped_variant: Postcard, "Faulty::Closed", VariantIndex, Faulty, Sound {
        enum Faulty { Open, #[serde(skip)] Busy, Closed }
        enum Sound { Open, Closed, #[serde(skip)] Busy }
    }
    written_as_text_only: Json, "Faulty.id", Asymmetric, Faulty, Sound {
        struct Faulty { #[serde(serialize_with = "as_text::serialize")] id: u64 }
        struct Sound { #[serde(with = "as_text")] id: u64 }
    }
    read_as_an_option: Postcard, "Faulty.level", OtherKind, Faulty, Sound {
        struct Faulty { #[serde(deserialize_with = "or_zero")] level: u8, name: String, tags: Vec<u8> }
        struct Sound { #[serde(default)] level: u8, name: String, tags: Vec<u8> }
    }
    read_only_from_a_map: MessagePack, "ByHand", MapOnly, Faulty, Sound {
        struct Faulty { owner: ByHand }
        struct Sound { owner: Derived }
        struct Derived { id: u8 }
    }
    nan_in_a_flattened_enum: Json, "Faulty.circle", NonFinite, Faulty, Sound {
        struct Faulty { id: u8, #[serde(flatten)] shape: Shape<f32>, #[serde(flatten)] rest: Rest }
        struct Sound { id: u8, #[serde(flatten)] shape: Shape<u32>, #[serde(flatten)] rest: Rest }
        #[serde(rename_all = "lowercase")] enum Shape<T> { Square(u8), Circle(T) }
        struct Rest { note: Option<String> }
    }
    written_backwards: Bincode, "Faulty.stack", Asymmetric, Faulty, Sound {
        struct Faulty { #[serde(serialize_with = "backwards")] stack: Vec<u8> }
        struct Sound { stack: std::collections::HashSet<u8>, heap: std::collections::BinaryHeap<u8>, map: HashMap<u8, u8> }
    }
}

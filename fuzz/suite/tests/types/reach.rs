//! Every field and variant gets a value, or the audit fails.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddrV4};
use std::num::{NonZeroI8, NonZeroU64};
use std::ops::{Bound, Range};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use truecopy_harness::formats::{Cbor, Json, Postcard};
use truecopy_harness::{TypeCause, TypeReport, audit_type};

macro_rules! checked {
    ($($name:ident($inner:ty, $from:literal) $is_good:expr;)*) => {$(
        serde! { #[serde(try_from = $from)] struct $name($inner); }

        impl TryFrom<$inner> for $name {
            type Error = &'static str;

            fn try_from(inner: $inner) -> Result<Self, Self::Error> {
                let is_good: fn(&$inner) -> bool = $is_good;
                if is_good(&inner) { Ok(Self(inner)) } else { Err("it is not good") }
            }
        }
    )*};
}

checked! {
    Email(String, "String") |text| text.contains('@') && text.contains('.');
    Port(u16, "u16") |port| (1024..49152).contains(port);
    Three(Vec<u8>, "Vec<u8>") |items| items.len() == 3;
    Rising((u8, u8), "(u8, u8)") |(low, high)| low < high;
    Voucher(String, "String") |text| text.starts_with("VCH/7/");
}

serde! {
    struct Checked {
        address: IpAddr, peer: SocketAddrV4, count: NonZeroU64, step: NonZeroI8, when: SystemTime, wait: Duration,
        path: PathBuf, range: Range<u8>, bound: Bound<char>, email: Email, port: Port, three: Three, rising: Rising,
    }
    #[serde(tag = "kind")] enum Buffered { Nothing, Checked(Checked) }

    enum Expression { Number(i64), Sum(Box<Expression>, Box<Expression>), Call { name: String, arguments: Vec<Expression> } }
    #[serde(tag = "kind")] enum Node { Leaf { id: u8 }, Branch { children: BTreeMap<String, Node>, next: Option<Box<Node>> } }
    struct Program { body: Expression, tree: Node }

    #[serde(tag = "t", content = "c")] enum Adjacent { Unit, Newtype(u8), Tuple(u8, String), Struct { field: bool } }
    #[serde(untagged)] enum Untagged { Flag(bool), Pair(u8, u8), Named { name: String } }
    #[serde(tag = "type")] enum Open { Known { size: u8 }, #[serde(other)] Other }
    #[serde(rename_all = "kebab-case")]
    struct Inner { #[serde(skip_serializing_if = "Option::is_none")] rarely_set: Option<u8> }
    struct Attributed { adjacent: Adjacent, untagged: Untagged, open: Open, #[serde(flatten)] inner: Inner }

    struct Cart { id: u8, voucher: Option<Voucher>, gift: Option<Gift> }
    struct Gift { voucher: Voucher, amount: Option<Option<u8>> }

    #[serde(from = "Lenient")] struct Tidied { id: u8, #[serde(flatten)] rest: Option<BTreeMap<String, u8>> }

    enum Never {}
    struct Impossible { argument: std::ffi::OsString, outcome: Result<u8, Never>, error: Option<Never> }

    struct Dynamic { data: BTreeMap<String, serde_json::Value> }
    struct Tables { map: HashMap<String, std::collections::HashSet<u32>>, sorted: BTreeSet<u8> }
}

/// Its variant must not be taken for one of the other `Open`.
mod namesake {
    serde! { #[serde(tag = "type")] enum Open { Stranger } }
}

#[derive(serde::Deserialize)]
struct Lenient {
    id: u8,
    #[serde(flatten)]
    rest: Option<BTreeMap<String, u8>>,
}

impl From<Lenient> for Tidied {
    fn from(Lenient { id, rest }: Lenient) -> Self {
        Self { id, rest: rest.filter(|rest| !rest.is_empty()) }
    }
}

fn reached(report: &TypeReport) -> Vec<&str> {
    report.parts().iter().filter(|part| part.is_reached()).map(|part| part.name()).collect()
}

#[test]
fn types_that_check_their_input_alone_and_in_a_buffer() {
    for report in [audit_type::<Checked, Json>().run(), audit_type::<Buffered, Json>().run()] {
        report.assert_no_new_losses();
        let fields = reached(&report)
            .into_iter()
            .filter(|name| name.contains("Checked.") && !name.contains("bound::"));
        assert_eq!(fields.count(), 13, "{report:#}");
    }
}

#[test]
fn recursive_types() {
    let report = audit_type::<Program, Cbor>().run();
    report.assert_no_new_losses();
    let expected = "Expression::Call Expression::Call.arguments Expression::Call.name Expression::Number Expression::Sum \
        Node::Branch Node::Branch.children Node::Branch.next Node::Leaf Node::Leaf.id Program.body Program.tree";
    assert_eq!(reached(&report).join(" "), expected);
}

#[test]
fn tagged_untagged_and_flattened_types() {
    let report = audit_type::<Attributed, Json>().run();
    report.assert_no_new_losses();
    for part in [
        "Adjacent::Unit",
        "Adjacent::Tuple",
        "Adjacent::Struct",
        "Untagged::Flag",
        "Untagged::Pair",
        "Untagged::Named.name",
        "Open::Known.size",
        "Open::Other",
        "Attributed.rarely-set",
    ] {
        assert!(reached(&report).contains(&part), "{part}: {report:#}");
    }
    assert!(!reached(&report).contains(&"Open::Stranger"));
}

#[test]
fn a_type_is_not_blamed_for_the_one_that_it_is_read_through() {
    audit_type::<Tidied, Json>().assert_no_new_losses();
    audit_type::<Vec<Tidied>, Json>().assert_no_new_losses();
}

#[test]
fn what_no_value_can_have_is_not_missed() {
    audit_type::<Impossible, Json>().assert_no_new_losses();
}

#[test]
fn a_dynamic_value_holds_every_kind() {
    // Only a float with all its digits shows this.
    crate::assert_only(&audit_type::<Dynamic, Json>().run(), "Dynamic.data", TypeCause::FloatDigits);
    crate::assert_only(&audit_type::<Dynamic, Postcard>().run(), "Dynamic.data", TypeCause::NeedsTypes);
}

#[test]
fn the_order_of_a_hash_table_is_no_difference() {
    audit_type::<Tables, Postcard>().assert_no_new_losses();
}

#[test]
fn what_is_not_reached_fails_the_audit_until_it_is_waived() {
    let report = audit_type::<Cart, Json>().run();
    assert!(report.findings().is_empty() && !report.is_clean(), "{report}");
    assert_eq!(reached(&report), ["Cart.id"]);
    assert!(
        report.to_string().contains("Cart.voucher: it refused every value that was tried: it is not good"),
        "{report}"
    );
    assert!(!audit_type::<Cart, Json>().waive("Cart.voucher").run().is_clean());
    audit_type::<Cart, Json>()
        .waive("Cart.voucher")
        .waive("Cart.gift")
        .waive("Gift.*")
        .assert_no_new_losses();
}

#[test]
fn an_example_opens_every_field_of_its_kind_and_is_changed() {
    let example = Cart { id: 1, voucher: Some(Voucher("VCH/7/1".to_owned())), gift: None };
    let report = audit_type::<Cart, Json>().example(example).run();
    crate::assert_only(&report, "Gift.amount", TypeCause::NestedOption);
    assert_eq!(reached(&report).len(), report.parts().len(), "{report}");
}

#[test]
fn an_audit_that_tried_nothing_is_never_clean() {
    let report = audit_type::<Voucher, Json>().waive("*").run();
    assert!(!report.is_clean() && report.to_string().contains("No value was read back"), "{report}");
}

#[test]
fn a_seed_gives_the_same_report() {
    let run = |seed| {
        let report = audit_type::<Dynamic, Json>().seed(seed).run();
        (report.values(), report.findings()[0].finding().clone())
    };
    assert_eq!(run(7), run(7));
}

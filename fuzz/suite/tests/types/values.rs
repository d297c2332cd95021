//! One value at a time: as a finding spells it, and as a fuzzer makes it.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use truecopy_harness::formats::{Json, Postcard};
use truecopy_harness::{TypeCause, ValueError, audit_type, audit_upgrade, value};

serde! {
    struct Order { id: u32, lines: Vec<Line>, notes: BTreeMap<String, Option<Option<char>>> }
    enum Line { Item { count: u64 }, Gap }
    struct Narrow { id: u16, lines: Vec<Line>, notes: BTreeMap<String, Option<Option<char>>> }
    #[serde(untagged)] enum Shadowing { Short { id: u8 }, Full { id: u8, name: String } }
    enum Never {}
}

fn failure(work: impl FnOnce()) -> Option<String> {
    catch_unwind(AssertUnwindSafe(work)).err().map(|panic| *panic.downcast().unwrap())
}

/// The first failure in a short run of a fuzzer with no guidance.
fn fuzzed(target: impl Fn(&[u8])) -> Option<String> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..300).find_map(|len| failure(|| target(&Vec::from_iter((0..len).map(|_| random.u8(..))))))
}

#[test]
fn a_findings_value_fails_again_until_it_is_mended_or_declared() {
    let report = audit_type::<Order, Json>().run();
    let [text] = report.findings()[0].values() else { panic!("{report}") };
    assert_eq!(text, r#"Order { id: 0u32, lines: [], notes: { "": Some(None) } }"#);
    assert!(report.findings()[0].test().unwrap().contains(text));
    assert_eq!(value::<Order>(text).unwrap().notes[""], Some(None));
    assert!(failure(|| audit_type::<Order, Json>().assert_keeps(text)).unwrap().contains("at Order.notes"));
    audit_type::<Order, Postcard>().assert_keeps(text);
    audit_type::<Order, Json>().known("Order.notes", TypeCause::NestedOption).assert_keeps(text);
}

#[test]
fn a_declaration_covers_one_cause_in_one_field() {
    let is_clean = |at, cause| audit_type::<Order, Json>().known(at, cause).run().is_clean();
    assert!(is_clean("Order.notes", TypeCause::NestedOption) && is_clean("Order.*", TypeCause::NestedOption));
    assert!(!is_clean("Order.id", TypeCause::NestedOption) && !is_clean("Order.notes", TypeCause::NonFinite));
}

#[test]
fn a_bad_value_is_refused_with_its_place() {
    let error = |text: &str| value::<Order>(text).err().unwrap();
    assert!(matches!(error("Order { id: 1"), ValueError::Malformed(why) if why.contains("character 14")));
    assert!(matches!(error(&"[".repeat(1 << 20)), ValueError::Malformed(why) if why.contains("256 levels")));
    let refused = error("{ id: 1, lines: [Line::Item { count: -1 }], notes: {} }");
    assert!(
        matches!(&refused, ValueError::Refused { at, .. } if at == "Order.lines[0]::Item.count"),
        "{refused}"
    );
    assert!(failure(|| audit_type::<Order, Json>().assert_keeps("7")).unwrap().contains("does not take"));
}

#[test]
fn a_fuzz_target_stops_at_a_new_loss_with_the_smallest_value() {
    let said = fuzzed(|input| audit_type::<Order, Json>().fuzz(input)).unwrap();
    assert!(
        said.contains(r##"assert_keeps(r#"Order { id: 0u32, lines: [], notes: { "": Some(None) } }"#)"##),
        "{said}"
    );
    assert_eq!(
        fuzzed(|input| audit_type::<Order, Json>().known("Order.notes", TypeCause::NestedOption).fuzz(input)),
        None
    );
    assert_eq!(fuzzed(|input| audit_type::<Order, Postcard>().fuzz(input)), None);
}

#[test]
fn an_upgrade_is_a_fuzz_target_too() {
    let said = fuzzed(|input| audit_upgrade::<Order, Narrow, Json>().fuzz(input)).unwrap();
    assert!(said.contains("at Order.id") && said.contains("id: 65536u32"), "{said}");
    assert_eq!(fuzzed(|input| audit_upgrade::<Narrow, Order, Json>().fuzz(input)), None);
}

#[test]
fn a_fuzz_target_fails_on_what_no_input_could_show() {
    assert!(failure(|| audit_type::<Shadowing, Json>().fuzz(&[])).unwrap().contains("at Shadowing::Full"));
    assert!(failure(|| audit_type::<Never, Json>().fuzz(&[])).unwrap().contains("no value of Never"));
}

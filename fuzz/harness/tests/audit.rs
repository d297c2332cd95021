//! The audit as a format's author uses it, from a test. Each format here is slow to compile, so there are few.

use std::cell::Cell;
use std::error::Error;
use std::hint::black_box;
use std::panic::catch_unwind;

use serde::Serialize;
use serde::de::DeserializeOwned;
use truecopy_harness::{
    Cause, Feature, FormatFinding, FormatReport, Harm, Loss, SerdeFormat, audit, fuzz_format, try_audit,
};

type Attempt<T> = Result<T, Box<dyn Error>>;

/// The sound format that the faulty ones are made from, so that serde's code is compiled for one only.
fn write<T: Serialize>(value: &T) -> Attempt<Vec<u8>> {
    Ok(truecopy::Codec::new().encode(&truecopy::to_graph(value)?)?)
}

fn read<T: DeserializeOwned>(bytes: &[u8]) -> Attempt<T> {
    Ok(truecopy::from_graph(&truecopy::Codec::new().decode(bytes)?)?)
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.len() < 64 && bytes.windows(part.len()).any(|window| window == part)
}

fn losses(audit: &FormatReport) -> Vec<Loss> {
    audit.findings().iter().map(FormatFinding::loss).collect()
}

#[track_caller]
fn message(audit: &FormatReport, harm: Harm) -> &str {
    let finding = audit.findings().iter().find(|finding| finding.harm() == harm);
    finding.unwrap_or_else(|| panic!("nothing {harm} in {audit}")).examples()[0].message().unwrap()
}

/// It ignores trailing bytes, which it declares, and refuses long records, which it does not.
struct Framed;

const LONGEST_RECORD: usize = 4096;

impl SerdeFormat for Framed {
    const KNOWN_LOSSES: &[Loss] =
        &[Loss::new(Harm::Accepted, Feature::TrailingBytes), Loss::any(Feature::NestedOption)];

    fn encode<T: Serialize>(value: &T) -> Attempt<Vec<u8>> {
        let record = write(value)?;
        if record.len() > LONGEST_RECORD {
            return Err("the frame is full".into());
        }
        Ok([&(record.len() as u16).to_le_bytes()[..], &record].concat())
    }

    fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Attempt<T> {
        let (len, rest) = bytes.split_first_chunk().ok_or("no frame")?;
        read(rest.get(..u16::from_le_bytes(*len).into()).ok_or("a short frame")?)
    }
}

#[test]
fn only_an_undeclared_loss_fails_and_a_stale_declaration_is_pointed_out() {
    let audit = audit::<Framed>();
    assert_eq!(audit.stale_declarations(), [Loss::any(Feature::NestedOption)]);
    let found = |loss| audit.findings().iter().find(|finding| finding.loss() == loss).unwrap();
    assert!(found(Framed::KNOWN_LOSSES[0]).is_known());
    let long = found(Loss::new(Harm::Refused, Feature::Long));
    assert!(!long.is_known());
    assert_eq!(long.examples()[0].message(), Some("the frame is full"));
    assert!(long.examples()[0].test().contains("<Framed as truecopy_harness::SerdeFormat>::encode(value)"));

    let complaint = *catch_unwind(|| audit.assert_no_new_losses()).unwrap_err().downcast::<String>().unwrap();
    let (report, advice) = complaint.split_once("KNOWN_LOSSES").unwrap();
    assert!(report.contains("declares Loss::any(Feature::NestedOption), which no longer occurs"));
    assert!(
        advice.contains(r#"Feature::Long).needing("text over-3000").showing("the frame is full"),"#)
            && !advice.contains("TrailingBytes")
    );
}

#[test]
fn the_fuzz_target_panics_only_on_an_undeclared_loss() {
    let mut random = fastrand::Rng::with_seed(1);
    let outcomes: Vec<_> = std::iter::repeat_with(|| {
        let input: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(100).collect();
        catch_unwind(|| fuzz_format::<Framed>(&input)).err().map(|panic| *panic.downcast::<String>().unwrap())
    })
    .take(600)
    .flatten()
    .collect();
    assert!((1..60).contains(&outcomes.len()), "{}", outcomes.len());
    assert!(outcomes.iter().all(|panic| panic.contains("the frame is full") && panic.contains("#[test]")));
}

/// It dies in every way on one kind of text or another.
struct Fragile;

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

thread_local! {
    static HAS_PRINTED: Cell<bool> = const { Cell::new(false) };
}

impl SerdeFormat for Fragile {
    fn encode<T: Serialize>(value: &T) -> Attempt<Vec<u8>> {
        if !HAS_PRINTED.replace(true) {
            println!("what a format prints must not confuse the audit");
        }
        let bytes = write(value)?;
        if holds(&bytes, b"]]>") {
            recurse(0);
        }
        Ok(bytes)
    }

    fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Attempt<T> {
        let value = read(bytes)?;
        assert!(!holds(bytes, "\u{feff}".as_bytes()), "a byte order mark");
        while holds(black_box(bytes), b"$oid") {}
        Ok(value)
    }
}

#[test]
fn a_panic_an_overflow_and_a_hang_in_a_round_trip_are_findings() {
    let audit = audit::<Fragile>();
    assert!(message(&audit, Harm::Panicked).starts_with("a byte order mark, at "));
    assert_eq!(message(&audit, Harm::Aborted), "a thread overflowed its stack");
    assert!(message(&audit, Harm::Hung).contains("still running"));
    assert!(losses(&audit).contains(&Loss::new(Harm::Aborted, Feature::Text)), "{audit}");
}

struct Lossless;

impl SerdeFormat for Lossless {
    fn encode<T: Serialize>(value: &T) -> Attempt<Vec<u8>> {
        write(value)
    }

    fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Attempt<T> {
        read(bytes)
    }
}

/// The child of the second audit has to get past the first, and past what is asserted about it.
#[test]
fn a_lossless_format_has_only_serdes_own_losses_with_any_seed() {
    for seed in [2, 3] {
        let audit = try_audit::<Lossless>(seed).unwrap();
        audit.assert_no_new_losses();
        let report = audit.to_string();
        assert!(
            audit.findings().is_empty() && report.starts_with("Lossless: no loss of its own, and "),
            "{report}"
        );
        let narrowed = audit.caveats().iter().find(|caveat| caveat.cause() == Some(Cause::IntegerWidth));
        let example = &narrowed.unwrap().examples()[0];
        assert!(example.input().starts_with("Untagged::Other(0"), "{example}");
        assert!(example.came_back().unwrap().starts_with("Untagged::Newtype(0"), "{example}");
        assert!(report.contains("changed by serde: integer-width"), "{report}");
    }
}

/// serde_json, with declarations that name no cause, and one more fault in floats that they must not hide.
struct Unsigned;

impl SerdeFormat for Unsigned {
    const KNOWN_LOSSES: &[Loss] = &[
        Loss::any(Feature::Untagged),
        Loss::any(Feature::InternallyTagged),
        Loss::any(Feature::Flatten),
        Loss::any(Feature::NonFinite),
        Loss::new(Harm::Changed, Feature::Float),
        Loss::new(Harm::Changed, Feature::NestedOption),
        Loss::new(Harm::Refused, Feature::OptionalKey),
        Loss::new(Harm::Refused, Feature::CompoundKey),
        Loss::new(Harm::Refused, Feature::ScalarKey),
    ];

    fn encode<T: Serialize>(value: &T) -> Attempt<Vec<u8>> {
        Ok(serde_json::to_vec(value)?)
    }

    fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Attempt<T> {
        Ok(serde_json::from_slice(if bytes == b"-0.0" { b"0.0" } else { bytes })?)
    }
}

#[test]
fn a_declaration_with_no_cause_hides_no_second_one() {
    let audit = audit::<Unsigned>();
    let new = Vec::from_iter(audit.missing_declarations());
    assert!(!new.is_empty() && new.iter().all(|loss| loss.contains("Feature::Float")), "{audit}");
    let floats = audit.findings().iter().filter(|finding| finding.feature() == Feature::Float);
    let (known, new): (Vec<_>, Vec<_>) = floats.partition(|finding| finding.is_known());
    assert_eq!((known.len(), new.len()), (1, 1), "{audit}");
    assert!(audit.to_string().contains("-0.0_f64  came back as  0.0_f64"), "{audit}");
}

//! Numbers that are no f64, through every format.

use truecopy::{
    BIG_DECIMAL, Codec, Graph, Limits, Losses, PayloadFormat, Value, cbor, compare, differences, json,
};

use crate::fixtures::{build, from_hex, from_json};

fn as_json(graph: &Graph) -> (String, String) {
    let mut document = Vec::new();
    let losses = json::write_lossy(graph, Limits::default(), &mut document).unwrap();
    (String::from_utf8(document).unwrap(), names(&losses))
}

fn names(losses: &Losses) -> String {
    Vec::from_iter(losses.iter().map(|loss| loss.kind().name())).join(" ")
}

fn decimal(graph: &mut Graph, unscaled: Value, scale: i32) -> truecopy::Result<Value> {
    graph.record(BIG_DECIMAL, [("unscaled", unscaled), ("scale", scale.into())])
}

#[test]
fn a_way_of_printing_an_f64_is_that_f64() {
    for literal in [
        "0.1",
        "1.10",
        "-65.613616999999977",
        "0.10000000000000001",
        "1.000000000000000056e-01",
        "0.1000000000000000055511151231257827021181583404541015625000",
        "1e23",
        "9.9999999999999992e+22",
        // The shortest way, which is not the nearest of its length.
        "5.684341886080802e-14",
        "4.9E-324",
        "1.7976931348623157e308",
        "9007199254740992.0",
        "-0.000",
        "0e99999999999999999999",
    ] {
        assert_eq!(from_json(literal).root().value(), Value::F64(literal.parse().unwrap()), "{literal}");
    }
}

#[test]
fn every_f64_is_read_back_as_itself() {
    let mut random = fastrand::Rng::with_seed(1);
    let powers_of_two = (0..2047).map(|exponent| f64::from_bits(exponent << 52));
    let others = (0..20_000).map(|round| match round % 2 {
        0 => f64::from_bits(random.u64(..f64::INFINITY.to_bits())),
        _ => random.f64() * 10_f64.powi(random.i32(-20..20)),
    });
    for float in powers_of_two.chain(others) {
        let (written, _) = as_json(&build(|_| Ok(float.into())));
        for literal in [written, format!("{float:.16e}"), format!("{float:.18e}")] {
            assert_eq!(from_json(&literal).root().value(), Value::F64(float), "{literal}");
        }
    }
}

#[test]
fn any_other_number_keeps_its_digits_in_every_format() {
    let long = format!("-0.{}", "9".repeat(10_000));
    let unchanged = [
        "12345678901234567.89",
        "12345678901234567.890",
        "9007199254740993.0",
        "0.30000000000000005",
        "0.100000000000000000",
        "3.14159265358979323846264338327950288419716939937510",
        "1e-400",
        "-1e-400",
        "3e-324",
        "1e+400",
        "1.7976931348623159e+308",
        "1e-2147483647",
        "1e+2147483648",
        &long,
        // An f64 has these values, but its shortest digits end in 2 and in 7000.
        "1234567890123456.25",
        "1152921504606846976.0",
    ];
    let respelled = [("-12.5E400", "-1.25e+401"), ("12345678901234567891e0", "1.2345678901234567891e+19")];
    for (literal, expected) in unchanged.map(|literal| (literal, literal)).into_iter().chain(respelled) {
        let (graph, mut codec, mut binary) = (from_json(literal), Codec::new(), Vec::new());
        assert_eq!(as_json(&graph), (expected.to_owned(), String::new()));
        cbor::write(&graph, Limits::default(), &mut binary).unwrap();
        assert_eq!(compare(&graph, &cbor::read(&binary, Limits::default()).unwrap()), None, "{literal}");
        for &format in PayloadFormat::UNIVERSAL.iter().chain([&PayloadFormat::Kryo]) {
            let payload = codec.encode_as(&graph, format).unwrap();
            assert_eq!(
                compare(&graph, &codec.decode_as(&payload, format).unwrap()),
                None,
                "{literal} {format}"
            );
        }
    }
}

#[test]
fn a_decimal_that_json_would_read_as_another_type_is_a_loss() {
    for (unscaled, scale, text) in
        [(110, 2, "1.10"), (-7, 0, "-7"), (0, 3, "0.000"), (5, -2, "5e+2"), (1, 9, "1e-9")]
    {
        let graph = build(|graph| decimal(graph, Value::I64(unscaled), scale));
        assert_eq!(as_json(&graph), (text.to_owned(), "number-type".to_owned()));
    }
    let unlike_java = build(|graph| decimal(graph, Value::I32(1), 400));
    assert_eq!(as_json(&unlike_java).1, "number-type record type-name");
}

#[test]
fn a_mantissa_that_is_shared_is_a_loss() {
    let mut graph =
        cbor::read(&from_hex("c2 51 0100000000000000000000000000000001"), Limits::default()).unwrap();
    let big = graph.root().value();
    let [first, second] = [1, 2].map(|scale| decimal(&mut graph, big, scale).unwrap());
    for (items, lost) in [
        ([first, Value::Null], ""),
        ([first, second], "sharing"),
        ([big, first], "sharing"),
        ([first, big], "sharing"),
    ] {
        let list = graph.list(items).unwrap();
        let list = graph.view(list).unwrap();
        assert_eq!(names(&json::losses(list, Limits::default()).unwrap()), lost);
        assert_eq!(names(&cbor::losses(list, Limits::default()).unwrap()), lost);
    }
}

#[test]
fn a_decimal_that_changed_is_one_difference() {
    let listed = |before: &str, after: &str| {
        Vec::from_iter(differences(&from_json(before), &from_json(after)).map(|found| found.to_string()))
    };
    assert_eq!(
        listed("[12345678901234567.89, 1e-400, 1e400]", "[12345678901234567.88, 0.0, {}]"),
        [
            "$[0]: decimal 12345678901234567.89 became decimal 12345678901234567.88",
            "$[1]: decimal 1e-400 became f64 0.0",
            "$[2]: decimal 1e+400 became map {}",
        ]
    );
    let [before, after] = [1, 2].map(|last| format!("0.{}{last}", "3".repeat(99)));
    let found = listed(&before, &after);
    assert!(found.len() == 1 && found[0].ends_with(r#"…, where "1" became "2""#), "{found:?}");
}

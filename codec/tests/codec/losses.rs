//! Writing plain documents: what is lost, what stands in for it, and the limits.

use truecopy::{ErrorKind, Graph, Limits, LossKind, Losses, Result, Value, cbor, compare, json};

use crate::fixtures::{build, every_kind, from_hex, from_json};

type Write = fn(&Graph, Limits, &mut Vec<u8>) -> Result<Losses>;
type Read = fn(&[u8], Limits) -> Result<Graph>;

const JSON: Write = |graph, limits, out| json::write_lossy(graph, limits, out);
const CBOR: Write = |graph, limits, out| cbor::write_lossy(graph, limits, out);
const FORMATS: [(Write, Read); 2] = [(JSON, json::read), (CBOR, cbor::read)];

fn lossy(write: Write, graph: &Graph) -> (Vec<u8>, Losses) {
    let mut document = Vec::new();
    let losses = write(graph, Limits::default(), &mut document).unwrap();
    (document, losses)
}

fn names(losses: &Losses) -> String {
    Vec::from_iter(losses.iter().map(|loss| loss.kind().name())).join(" ")
}

fn from_cbor(hex: &str) -> Graph {
    cbor::read(&from_hex(hex), Limits::default()).unwrap()
}

#[test]
fn json_comes_back_from_cbor_unchanged() {
    let text = format!(r#"{{"a":[1,1.0,-0.0,1.5,1e+300,-{},"é\n\"",null],"a":{{}}}}"#, "9".repeat(10_000));
    let (binary, losses) = lossy(CBOR, &from_json(&text));
    let (back, more) = lossy(JSON, &cbor::read(&binary, Limits::default()).unwrap());
    assert!(losses.is_empty() && more.is_empty());
    assert_eq!(String::from_utf8(back).unwrap(), text);
}

#[test]
fn each_loss_has_its_stand_in_in_json() {
    for (graph, text, lost) in [
        (from_cbor("d81c 82 01 d81d00"), "[1,null]", "cycle"),
        (from_cbor("82 d81c 8101 d81d00"), "[[1],[1]]", "sharing"),
        (from_cbor("82 f97e00 f9fc00"), "[null,null]", "non-finite"),
        (from_cbor("a2 01 02 f5 03"), r#"{"1":2,"true":3}"#, "map-key"),
        (from_cbor("a2 80 02 6161 03"), r#"[[[],2],["a",3]]"#, "map-key"),
        (from_cbor("42 0102"), r#""AQI=""#, "bytes"),
        (from_cbor("f7"), "null", "unit"),
        (from_cbor("c1 07"), "7", "wrapper type-name"),
        (build(|_| Ok(0.1_f32.into())), "0.1", "number-type"),
        (build(|_| Ok('"'.into())), r#""\"""#, "char"),
        (build(|graph| graph.array(&[true])), "[true]", "collection"),
        (build(|graph| graph.record("", [("a", Value::Null)])), r#"{"a":null}"#, "record"),
        (build(|graph| graph.variant("", 0, "A", None)), r#""A""#, "variant"),
        (build(|graph| graph.variant("E", 0, "A", Some(true.into()))), r#"{"A":true}"#, "variant type-name"),
        (from_json(r#""\ud800\n""#), r#""\ud800\u000a""#, ""),
    ] {
        let (document, losses) = lossy(JSON, &graph);
        assert_eq!((str::from_utf8(&document).unwrap(), &*names(&losses)), (text, lost));
    }
}

#[test]
fn what_cbor_would_misread_is_a_loss() {
    let named = |name, content| build(|graph| graph.newtype(name, content));
    let big = |bytes: &[u8]| {
        build(|graph| {
            graph
                .bytes(bytes)
                .and_then(|node| graph.set_type_name(node, truecopy::BIG_INTEGER).map(|()| node))
        })
    };
    let holds_itself = build(|graph| {
        let optional = graph.optional(Some(Value::Null))?;
        graph.set(optional, 0, optional).map(|()| optional)
    });
    for (graph, hex, lost) in [
        (from_json(r#""\ud800""#), "63 efbfbd", "lone-surrogate"),
        (big(&[0xff]), "20", "number-type"),
        (holds_itself, "f6", "cycle wrapper"),
        (named("cbor.tag29", Some(Value::I64(0))), "00", "wrapper type-name"),
        (named("cbor.tag25", Some(Value::I64(0))), "00", "wrapper type-name"),
        (named("cbor.tag296", Some(Value::I64(0))), "00", "wrapper type-name"),
        (named("cbor.tag07", Some(Value::I64(0))), "00", "wrapper type-name"),
        (named("cbor.tag0", Some(Value::I64(0))), "00", "wrapper type-name"),
        (named("cbor.simple20", None), "f6", "wrapper type-name"),
    ] {
        let (document, losses) = lossy(CBOR, &graph);
        assert_eq!((document, &*names(&losses)), (from_hex(hex), lost), "{graph}");
    }
}

#[test]
fn a_refusal_lists_the_losses_and_writes_nothing() {
    let (graph, mut out) = (from_cbor("a1 6161 84 40 40 40 40"), Vec::new());
    let error = refused!(json::write(&graph, Limits::default(), &mut out), ErrorKind::WouldLose(_));
    assert!(
        error.to_string().ends_with("bytes become base64 text: 4 at $.a[0], $.a[1], $.a[2], …"),
        "{error}"
    );
    assert!(out.is_empty());
}

#[test]
fn the_size_is_known_to_the_byte_before_writing() {
    for (write, read) in FORMATS {
        let (document, _) = lossy(write, &every_kind());
        let (exact, mut out) = (Limits::default().with_max_bytes(document.len()), Vec::new());
        refused!(
            write(&every_kind(), exact.with_max_bytes(document.len() - 1), &mut out),
            ErrorKind::TooManyBytes { .. }
        );
        assert!(out.is_empty());
        write(&every_kind(), exact, &mut out).unwrap();
        read(&out, exact).unwrap();
    }
}

#[test]
fn a_diamond_is_refused_as_json_and_small_as_cbor() {
    let graph = build(|graph| (0..60).try_fold(Value::Null, |inner, _| graph.list([inner, inner])));
    let mut out = Vec::new();
    refused!(
        JSON(&graph, Limits::default(), &mut out),
        ErrorKind::TooManyBytes { .. } | ErrorKind::TooManyValues { .. }
    );
    assert!(out.is_empty());
    cbor::write(&graph, Limits::default().with_max_bytes(500), &mut out).unwrap();
    assert_eq!(cbor::read(&out, Limits::default()).unwrap(), graph);
}

/// Wrappers write no bytes, so only the limit on values keeps this from taking 10^10 steps.
#[test]
fn expansion_that_writes_little_is_refused_too() {
    let graph = build(|graph| {
        let chain = (0..100_000).try_fold(Value::Null, |inner, _| graph.optional(Some(inner)))?;
        graph.list(vec![chain; 100_000])
    });
    refused!(json::losses(&graph, Limits::default()), ErrorKind::TooManyValues { .. });
}

#[test]
fn depth_needs_no_stack_and_does_not_multiply_the_cost_of_paths() {
    const DEPTH: i32 = 200_000;
    let graph =
        build(|graph| (0..DEPTH).try_fold(Value::Null, |inner, level| graph.list([level.into(), inner])));
    let wide = build(|graph| {
        (0..DEPTH).try_fold(Value::Null, |inner, level| graph.list([Value::I64(level.into()), inner]))
    });
    for (write, read) in FORMATS {
        let (document, losses) = lossy(write, &graph);
        let counts = Vec::from_iter(losses.iter().map(|loss| (loss.kind(), loss.count())));
        assert_eq!(counts, [(LossKind::NumberType, DEPTH as u64)]);
        assert_eq!(compare(&wide, &read(&document, Limits::default()).unwrap()), None);
    }
}

#[test]
fn a_failing_writer_fails_the_call() {
    let graph = from_json("[1, 2, 3]");
    refused!(json::write(&graph, Limits::default(), &mut [0; 3][..]), ErrorKind::Io(_));
    refused!(cbor::write(&graph, Limits::default(), &mut [0; 3][..]), ErrorKind::Io(_));
}

use truecopy::{Carrier, Codec, ErrorKind, Limits, PayloadFormat};

use crate::fixtures::from_json;

const SIX_VALUES: &str = r#"[1, {"key": "value"}, [] ]"#;

#[test]
fn the_value_limit_is_exact_for_writers_and_readers() {
    let (graph, limits) = (from_json(SIX_VALUES), |values| Limits::default().with_max_values(values));
    let (mut enough, mut short) = (Codec::with_limits(limits(6)), Codec::with_limits(limits(5)));
    for &format in PayloadFormat::UNIVERSAL {
        let payload = enough.encode_as(&graph, format).unwrap();
        assert_eq!(enough.decode_as(&payload, format).unwrap(), graph);
        refused!(short.encode_as(&graph, format), ErrorKind::TooManyValues { limit: 5, .. });
        let error = refused!(short.decode_as(&payload, format), ErrorKind::TooManyValues { limit: 5, .. });
        assert!(error.offset().is_some());
    }
    assert_eq!(truecopy::json::read(SIX_VALUES.as_bytes(), limits(6)).unwrap(), graph);
    refused!(truecopy::json::read(SIX_VALUES.as_bytes(), limits(5)), ErrorKind::TooManyValues { .. });
}

fn allowing(bytes: usize) -> Codec {
    Codec::with_limits(Limits::default().with_max_bytes(bytes)).duplicate()
}

#[test]
fn the_byte_limit_is_exact_for_payloads_and_envelopes() {
    let graph = from_json(SIX_VALUES);
    for &format in PayloadFormat::UNIVERSAL {
        let payload = Codec::new().encode_as(&graph, format).unwrap();
        let (mut enough, mut short) = (allowing(payload.len()), allowing(payload.len() - 1));
        assert_eq!(enough.encode_as(&graph, format).unwrap(), payload);
        assert_eq!(enough.decode_as(&payload, format).unwrap(), graph);
        refused!(short.encode_as(&graph, format), ErrorKind::TooManyBytes { .. });
        refused!(short.decode_as(&payload, format), ErrorKind::TooManyBytes { .. });
        let sealed = Codec::new().seal(&graph, format, Carrier::Cbor).unwrap();
        refused!(enough.seal(&graph, format, Carrier::Cbor), ErrorKind::TooManyBytes { .. });
        refused!(enough.open(&sealed, Carrier::Cbor), ErrorKind::TooManyBytes { .. });
    }
}

#[test]
fn a_stream_is_refused_before_its_body_is_read() {
    let record = Codec::new().encode(&from_json(SIX_VALUES)).unwrap();
    let mut stream = &record[..];
    refused!(allowing(10).read_from(&mut stream), ErrorKind::TooManyBytes { limit: 10, .. });
    assert_eq!(stream, &record[4..]);
}

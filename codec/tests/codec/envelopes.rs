use serde::Serialize;
use serde_bytes::Bytes;
use truecopy::{Carrier, Codec, Envelope, ErrorKind, Graph, PayloadFormat, Result};

use crate::fixtures::every_kind;

fn combinations() -> impl Iterator<Item = (Carrier, PayloadFormat)> {
    Carrier::ALL
        .iter()
        .flat_map(|&carrier| PayloadFormat::UNIVERSAL.iter().map(move |&format| (carrier, format)))
}

/// What the carrier's own library writes.
pub fn stock(carrier: Carrier, value: &impl Serialize) -> Vec<u8> {
    let mut out = Vec::new();
    match carrier {
        Carrier::Json => serde_json::to_writer(&mut out, value).unwrap(),
        Carrier::Cbor => ciborium::into_writer(value, &mut out).unwrap(),
        _ => out = bincode::serde::encode_to_vec(value, bincode::config::standard()).unwrap(),
    }
    out
}

#[derive(Serialize)]
struct Forged<'a, V, P> {
    serde: &'a str,
    version: V,
    payload: P,
}

fn open_forged(carrier: Carrier, serde: &str, version: impl Serialize, payload: &[u8]) -> Result<Graph> {
    let base64 = base64_simd::STANDARD.encode_to_string(payload);
    let sealed = match carrier {
        Carrier::Json => stock(carrier, &Forged { serde, version, payload: base64 }),
        _ => stock(carrier, &Forged { serde, version, payload: Bytes::new(payload) }),
    };
    Codec::new().open(&sealed, carrier)
}

#[test]
fn all_twelve_combinations_are_lossless() {
    assert_eq!(combinations().count(), 12);
    for (carrier, format) in combinations() {
        let sealed = Codec::new().seal(&every_kind(), format, carrier).unwrap();
        assert_eq!(Codec::new().open(&sealed, carrier).unwrap(), every_kind(), "{carrier} {format}");
    }
}

#[test]
fn carriers_write_what_the_stock_libraries_write() {
    for (carrier, format) in combinations() {
        for len in [0, 1, 2, 23, 24, 250, 251, 255, 256, 4097, 65_535, 65_536] {
            let (envelope, mut wrapped) = (Envelope::new(format, vec![0xfb; len]), Vec::new());
            envelope.wrap(carrier, &mut wrapped);
            assert!(wrapped == stock(carrier, &envelope), "{carrier} {format} {len}");
            assert!(Envelope::unwrap(carrier, &wrapped).unwrap() == envelope, "{carrier} {format} {len}");
        }
    }
}

#[test]
fn each_kind_of_skew_is_refused_by_name() {
    for (carrier, format) in combinations() {
        let (name, payload) = (format.name(), Codec::new().encode_as(&Graph::new(), format).unwrap());
        assert_eq!(open_forged(carrier, name, 1_u32, &payload).unwrap(), Graph::new());
        refused!(open_forged(carrier, name, 2_u32, &payload), ErrorKind::UnknownVersion(2));
        refused!(
            open_forged(carrier, name, 4_294_967_297_u64, &payload),
            ErrorKind::UnknownVersion(4_294_967_297)
        );
        refused!(open_forged(carrier, "pickle", 1_u32, &payload), ErrorKind::UnknownSerde(_));
        let longer = [&payload[..], b"0"].concat();
        let error = refused!(open_forged(carrier, name, 1_u32, &longer), ErrorKind::TrailingBytes);
        assert_eq!((error.in_payload(), error.offset()), (true, Some(payload.len())));
        // bincode does not say what type a field has, so it has no other spelling of a version.
        if carrier != Carrier::Bincode {
            refused!(open_forged(carrier, name, "1", &payload), ErrorKind::MisspelledVersion(_));
            refused!(open_forged(carrier, name, 1.9, &payload), ErrorKind::MisspelledVersion(_));
            refused!(open_forged(carrier, name, 1.0, &payload), ErrorKind::MisspelledVersion(_));
            refused!(open_forged(carrier, name, true, &payload), ErrorKind::MisspelledVersion(_));
        }
    }
}

#[test]
fn other_values_are_not_envelopes() {
    let others = r#"[7, "text", null, ["truecopy", 1, ""], {}, {"serde": "json", "version": 1},
        {"serde": "json", "version": 1, "payload": "", "more": 1}, {"serde": 1}]"#;
    for other in serde_json::from_str::<Vec<serde_json::Value>>(others).unwrap() {
        for carrier in [Carrier::Json, Carrier::Cbor] {
            let error =
                refused!(Envelope::unwrap(carrier, &stock(carrier, &other)), ErrorKind::NotAnEnvelope(_));
            assert!(error.offset().is_some());
        }
    }
    refused!(Envelope::unwrap(Carrier::Bincode, &[1, 0xff]), ErrorKind::NotAnEnvelope(_));
    refused!(Envelope::unwrap(Carrier::Json, br#"{"version":1,"version":1}"#), ErrorKind::NotAnEnvelope(_));
}

#[test]
fn a_short_or_overlong_envelope_is_refused() {
    for (carrier, format) in combinations() {
        let sealed = Codec::new().seal(&Graph::new(), format, carrier).unwrap();
        for len in 0..sealed.len() {
            refused!(Envelope::unwrap(carrier, &sealed[..len]), ErrorKind::Truncated);
        }
        let longer = [&sealed[..], b"\x0c"].concat();
        assert!(!refused!(Envelope::unwrap(carrier, &longer), ErrorKind::TrailingBytes).in_payload());
    }
}

#[test]
fn a_json_envelope_survives_an_editor() {
    let sealed = Codec::new().seal(&every_kind(), PayloadFormat::Truecopy, Carrier::Json).unwrap();
    let reordered = format!("{:#}", serde_json::from_slice::<serde_json::Value>(&sealed).unwrap());
    let saved = format!("\u{feff}{}\r\n", reordered.replace('\n', "\r\n"));
    assert_eq!(Codec::new().open(saved.as_bytes(), Carrier::Json).unwrap(), every_kind());
}

#[test]
fn messages_escape_the_input_exactly_once() {
    let error = "a\n\u{1b}".parse::<PayloadFormat>().unwrap_err();
    assert_eq!(error.to_string(), r#"unknown serde "a\n\u{1b}""#);
    let error = Codec::new().decode_as(br#"["\u001b\u202e"]"#, PayloadFormat::Json).unwrap_err();
    assert!(error.to_string().contains(r"`\u{1b}\u{202e}`"), "{error}");
}

//! The examples in the manual are test data. The tag table is checked beside its source.

use truecopy::{Carrier, Codec, PayloadFormat, State};

use crate::fixtures::{from_hex, from_json, pair_codec};

const FORMATS: &str = include_str!("../../../docs/formats.md");

/// The first `N` cells of each row of the table under `heading`.
fn examples<const N: usize>(page: &'static str, heading: &str) -> Vec<[&'static str; N]> {
    let lines = page.lines().skip_while(|line| *line != heading).skip(1);
    let rows = lines.take_while(|line| !line.starts_with('#')).filter(|line| line.starts_with("| `"));
    let cells = |row: &'static str| {
        let mut cells = row.split('|').skip(1).map(|cell| cell.trim().trim_matches('`'));
        std::array::from_fn(|_| cells.next().unwrap())
    };
    let rows: Vec<_> = rows.map(cells).collect();
    assert!(!rows.is_empty(), "no examples under {heading}");
    rows
}

#[test]
fn records_are_as_specified() {
    let mut registered = pair_codec(true, 0);
    registered.register(2, "Point").unwrap();
    for (heading, mut codec) in
        [("### Record examples", Codec::new()), ("### With registered types", registered)]
    {
        for [value, hex] in examples(FORMATS, heading) {
            let graph = codec.decode(&from_hex(hex)).expect(value);
            assert_eq!(graph.to_string(), value);
            assert_eq!(codec.encode(&graph).unwrap(), from_hex(hex), "{value}");
        }
    }
}

#[test]
fn refusals_are_as_specified() {
    for [hex, kind, offset] in examples(FORMATS, "### Refused records") {
        let error = Codec::new().decode(&from_hex(hex)).expect_err(hex);
        assert_eq!(format!("{:?}", error.kind()).split('(').next(), Some(kind), "{hex}");
        assert_eq!(error.offset(), Some(offset.parse().unwrap()), "{hex}");
    }
}

fn text_or_hex(name: &str, bytes: &str) -> Vec<u8> {
    if name == "json" { bytes.into() } else { from_hex(bytes) }
}

#[test]
fn envelopes_are_as_specified() {
    for [name, value, bytes] in examples(FORMATS, "### Carrier examples") {
        let carrier = *Carrier::ALL.iter().find(|carrier| carrier.name() == name).unwrap();
        let graph = Codec::new().open(&text_or_hex(name, bytes), carrier).expect(name);
        assert_eq!(graph.to_string(), value);
        assert_eq!(
            Codec::new().seal(&graph, PayloadFormat::Truecopy, carrier).unwrap(),
            text_or_hex(name, bytes)
        );
    }
}

#[test]
fn tables_are_as_specified() {
    for [name, value, bytes] in examples(FORMATS, "### Table examples") {
        let (format, payload) = (name.parse().unwrap(), text_or_hex(name, bytes));
        let graph = Codec::new().decode_as(&payload, format).expect(name);
        assert_eq!(graph.to_string(), value);
        assert_eq!(Codec::new().encode_as(&graph, format).unwrap(), payload);
    }
}

#[test]
fn snapshots_are_as_specified() {
    for [value, hex] in examples(FORMATS, "### Snapshot examples") {
        let (state, mut written) =
            (State::restore(Codec::new(), &from_hex(hex)[..]).expect(value), Vec::new());
        assert_eq!(state.graph().to_string(), value);
        state.snapshot().unwrap().write_to(&mut written).unwrap();
        assert_eq!(written, from_hex(hex));
    }
}

#[test]
fn floats_and_decimals_are_as_specified() {
    for [literals, kind, expected] in examples(FORMATS, "### Floats and decimals") {
        for literal in literals.split("`, `") {
            let (graph, mut written) = (from_json(literal), Vec::new());
            assert!(truecopy::show::Described(graph.root()).to_string().starts_with(kind), "{literal}");
            truecopy::json::write(&graph, Default::default(), &mut written).unwrap();
            assert_eq!(written, expected.as_bytes(), "{literal}");
        }
    }
}

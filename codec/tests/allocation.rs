//! What the codec allocates. A binary of its own, because counting replaces the global allocator.

use allocation_counter::measure;
use truecopy::{Carrier, Codec, Envelope, ErrorKind, Graph, PayloadFormat, Result, State, Value};

/// A list of `len` records that share one text.
fn records(len: u32) -> Result<Graph> {
    let mut graph = Graph::new();
    let source = graph.text("a text that every one of the records holds")?;
    let items = (0..len).map(|id| graph.record("Event", [("id", id.into()), ("source", source)]));
    let items = items.collect::<Result<Vec<_>>>()?;
    let root = graph.list(items)?;
    graph.set_root(root).map(|()| graph)
}

#[test]
fn a_warm_codec_encodes_a_small_record_without_allocating() {
    let (graph, mut codec, mut out) = (records(7).unwrap(), Codec::new(), Vec::new());
    assert!(measure(|| codec.encode_into(&graph, &mut out).unwrap()).count_total > 0);
    assert!((90..120).contains(&out.len()), "{}", out.len());
    out.clear();
    assert_eq!(measure(|| codec.encode_into(&graph, &mut out).unwrap()).count_total, 0);
}

#[test]
fn decoding_takes_memory_linear_in_its_input() {
    for len in [1000, 100_000] {
        // Nulls are the most values that a byte of input can buy.
        let mut nulls = Graph::new();
        nulls.list(vec![Value::Null; len as usize]).and_then(|root| nulls.set_root(root)).unwrap();
        for graph in [nulls, records(len).unwrap()] {
            for &format in PayloadFormat::UNIVERSAL {
                let payload = Codec::new().encode_as(&graph, format).unwrap();
                let peak = measure(|| drop(Codec::new().decode_as(&payload, format).unwrap())).bytes_max;
                assert!(peak <= 40 * payload.len() as u64, "{format}: {peak} for {}", payload.len());
            }
        }
    }
}

#[track_caller]
fn assert_cheaply_truncated<T>(read: impl FnOnce() -> Result<T>) {
    let mut kind = None;
    let allocated = measure(|| kind = read().err().map(|error| error.kind().clone())).bytes_total;
    assert_eq!(kind, Some(ErrorKind::Truncated));
    assert!(allocated < 16_384, "{allocated} bytes");
}

#[test]
fn a_huge_claimed_length_allocates_next_to_nothing() {
    let payloads: [(PayloadFormat, &[u8]); 8] = [
        (PayloadFormat::Truecopy, b"\xfcT\x01\x07\x00\xff\xff\xff\x7f\x00\x00"),
        (PayloadFormat::Truecopy, b"\xfcT\x01\x0d\x08\x01\x00\x00\x00\x00\xd0\xff\xff\xff\xff\x0f\xd1"),
        (PayloadFormat::Bincode, b"\xfc\xff\xff\xff\x0f"),
        (PayloadFormat::Bincode, b"\x01\x16\xfc\xff\xff\xff\x0f"),
        (PayloadFormat::Cbor, b"\x9a\x0f\xff\xff\xff"),
        (PayloadFormat::Cbor, b"\x81\xa1\x65bytes\x5a\x0f\xff\xff\xff"),
        (PayloadFormat::Cbor, b"\x81\xa1\x64text\x7a\x0f\xff\xff\xff"),
        (PayloadFormat::Json, br#"[{"list":200000000}]"#),
    ];
    for (format, payload) in payloads {
        assert_cheaply_truncated(|| Codec::new().decode_as(payload, format));
    }
    assert_cheaply_truncated(|| Codec::new().read_from(&b"\xfcT\x01\xff\xff\xff\x7f"[..]));
    assert_cheaply_truncated(|| State::restore(Codec::new(), &b"\xfcS\x01\xfcT\x01\xff\xff\xff\x7f"[..]));
    assert_cheaply_truncated(|| Envelope::unwrap(Carrier::Bincode, b"\x04json\x01\xfc\xff\xff\xff\x0f"));
    assert_cheaply_truncated(|| Envelope::unwrap(Carrier::Cbor, b"\xa3\x67payload\x5a\x0f\xff\xff\xff"));
}

#[test]
fn a_warm_codec_copies_a_few_nodes_of_a_huge_graph_for_little() {
    let (graph, mut codec) = (records(200_000).unwrap(), Codec::new());
    codec.copy(graph.root().get(0).unwrap()).unwrap();
    let allocated = measure(|| drop(codec.copy(graph.root().get(123_456).unwrap()).unwrap())).bytes_total;
    assert!(allocated < 2048, "{allocated} bytes");
}

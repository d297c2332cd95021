//! Our own serde bridge and native format. It declares no loss of its own, and must not come to need one.

serde_format! {
    "truecopy",
    env!("CARGO_PKG_VERSION"),
    |value| truecopy::to_graph(value).and_then(|graph| truecopy::Codec::new().encode(&graph)),
    |bytes| truecopy::Codec::new().decode(bytes).and_then(|graph| truecopy::from_graph(&graph)),
    encode_to: |value, out| truecopy::to_graph(value).and_then(|graph| truecopy::Codec::new().write_to(&graph, out)),
    decode_from: |input| truecopy::Codec::new().read_from(input)
        .and_then(|graph| graph.map_or_else(|| truecopy::Codec::new().decode(&[]), Ok))
        .and_then(|graph| truecopy::from_graph(&graph)),
    [],
}

//! Our own serde bridge and native format. It declares no loss of its own, and must not come to need one.

serde_format! {
    "truecopy",
    env!("CARGO_PKG_VERSION"),
    |value| truecopy::to_graph(value).and_then(|graph| truecopy::Codec::new().encode(&graph)),
    |bytes| truecopy::Codec::new().decode(bytes).and_then(|graph| truecopy::from_graph(&graph)),
    [],
}

//! Ready-made formats, each behind the Cargo feature that is named after its crate.
//!
//! Each uses the crate as your own build has it: Cargo gives the harness your version, and your features. For other
//! settings, implement [`SerdeFormat`](crate::SerdeFormat).

#[allow(unused_macros, reason = "every format is optional")]
macro_rules! ready_made {
    ($(#[$about:meta])* $name:ident, |$value:ident| $encode:expr, |$bytes:ident| $decode:expr) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy)]
        pub struct $name;

        impl crate::SerdeFormat for $name {
            fn encode<T: serde::Serialize>($value: &T) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
                Ok($encode?)
            }

            fn decode<T: serde::de::DeserializeOwned>($bytes: &[u8]) -> Result<T, Box<dyn std::error::Error>> {
                Ok($decode?)
            }
        }
    };
}

#[cfg(feature = "serde_json")]
ready_made! {
    /// serde_json's `to_vec` and `from_slice`.
    Json,
    |value| serde_json::to_vec(value),
    |bytes| serde_json::from_slice(bytes)
}

#[cfg(feature = "bincode")]
ready_made! {
    /// bincode 2 with `config::standard()`. It reads at most 256 MiB, since a misread length would otherwise abort.
    Bincode,
    |value| bincode::serde::encode_to_vec(value, bincode::config::standard()),
    |bytes| bincode::serde::decode_from_slice(bytes, bincode::config::standard().with_limit::<{ 1 << 28 }>()).map(|read| read.0)
}

#[cfg(feature = "bincode1")]
ready_made! {
    /// bincode 1's `serialize` and `deserialize`.
    Bincode1,
    |value| bincode1::serialize(value),
    |bytes| bincode1::deserialize(bytes)
}

#[cfg(feature = "ciborium")]
ready_made! {
    /// ciborium's `into_writer` and `from_reader`.
    Cbor,
    |value| {
        let mut bytes = Vec::new();
        ciborium::ser::into_writer(value, &mut bytes).map(|()| bytes)
    },
    |bytes| ciborium::de::from_reader(bytes)
}

#[cfg(feature = "postcard")]
ready_made! {
    /// postcard's `to_allocvec` and `from_bytes`.
    Postcard,
    |value| postcard::to_allocvec(value).map_err(|error| error.to_string()),
    |bytes| postcard::from_bytes(bytes).map_err(|error| error.to_string())
}

#[cfg(feature = "rmp-serde")]
ready_made! {
    /// rmp-serde's `to_vec`, which writes a struct as a list, and `from_slice`.
    MessagePack,
    |value| rmp_serde::to_vec(value),
    |bytes| rmp_serde::from_slice(bytes)
}

#[cfg(feature = "rmp-serde")]
ready_made! {
    /// rmp-serde's `to_vec_named`, which writes a struct as a map, and `from_slice`.
    NamedMessagePack,
    |value| rmp_serde::to_vec_named(value),
    |bytes| rmp_serde::from_slice(bytes)
}

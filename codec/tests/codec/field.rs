use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use truecopy::{Carrier, Graph};

use crate::envelopes::stock;
use crate::fixtures::{build, every_kind};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Update {
    #[serde(with = "serde_bytes")]
    digest: Vec<u8>,
    #[serde(with = "truecopy::field")]
    value: Graph,
    after: u64,
}

fn updates() -> [Update; 3] {
    let over_four_kib = build(|graph| graph.bytes(&[7; 10_000]));
    [Graph::new(), every_kind(), over_four_kib].map(|value| Update { digest: vec![1, 255], value, after: 9 })
}

fn assert_survives<T: Serialize + DeserializeOwned + PartialEq + Debug>(carrier: Carrier, value: &T) {
    let bytes = stock(carrier, value);
    let back: T = match carrier {
        Carrier::Json => serde_json::from_slice(&bytes).unwrap(),
        Carrier::Cbor => ciborium::from_reader(&bytes[..]).unwrap(),
        _ => {
            bincode::serde::decode_from_slice(&bytes, bincode::config::standard().with_limit::<65_536>())
                .unwrap()
                .0
        }
    };
    assert_eq!(&back, value, "{carrier}");
}

#[test]
fn the_field_survives_every_library() {
    for &carrier in Carrier::ALL {
        updates().iter().for_each(|update| assert_survives(carrier, update));
    }
}

#[test]
fn neighbours_are_untouched_and_null_stays_null() {
    #[derive(Serialize)]
    struct Plain<'a> {
        digest: &'a serde_bytes::Bytes,
        value: Option<truecopy::Envelope<'a>>,
        after: u64,
    }
    let record = truecopy::Codec::new().encode(&every_kind()).unwrap();
    for (update, payload) in updates().iter().zip([None, Some(&record[..])]) {
        let value = payload.map(|payload| truecopy::Envelope::new(Default::default(), payload));
        let plain = Plain { digest: serde_bytes::Bytes::new(&[1, 255]), value, after: 9 };
        for &carrier in Carrier::ALL {
            assert_eq!(stock(carrier, update), stock(carrier, &plain));
        }
    }
}

#[test]
fn the_field_survives_inside_flatten_and_untagged() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Flattened {
        id: u8,
        #[serde(flatten)]
        update: Update,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        TriedFirst { missing: u8 },
        Meant(Box<Update>),
    }
    for carrier in [Carrier::Json, Carrier::Cbor] {
        updates().into_iter().for_each(|update| assert_survives(carrier, &Flattened { id: 1, update }));
        updates().into_iter().for_each(|update| assert_survives(carrier, &Untagged::Meant(update.into())));
    }
}

#[test]
fn a_plain_value_or_another_version_in_the_field_is_refused() {
    for (value, reason) in [("7", "an envelope"), (r#"{"version": 2}"#, "unknown version 2")] {
        let text = format!(r#"{{"digest": [], "value": {value}, "after": 1}}"#);
        let error = serde_json::from_str::<Update>(&text).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}

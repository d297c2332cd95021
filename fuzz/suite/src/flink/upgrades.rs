//! The JDK's everyday classes in both versions, and the way from one to the other, against the two real Flinks.
//!
//! Both JVMs make the same value from a seed. `TRUECOPY_KRYO_GRAPHS` chooses how many seeds are tried.

use serde_json::{Value as Json, json};
use truecopy::kryo::{self, Classes, FlinkVersion};
use truecopy::{Codec, Graph, Limits, LossKind, PayloadFormat};

use super::differential::{assert_none, setting, start};
use super::{Bridge, Descriptor};

const CLASSES: [&str; 3] =
    ["demo.Everyday$Bounds", "demo.Everyday$Failure", "java.lang.Character$UnicodeScript"];

struct Side {
    bridge: Bridge,
    classes: Classes,
    codec: Codec,
}

impl Side {
    /// With the descriptor that this version's own jar gives.
    fn start(version: FlinkVersion) -> (Self, Json) {
        let bridge = start(version);
        let descriptor = Descriptor::of(&bridge, &CLASSES, &Default::default()).unwrap();
        let (classes, mut codec) = (descriptor.to_classes().unwrap(), Codec::new());
        assert_eq!(classes.flink_version(), Some(version));
        codec.set_classes(classes.clone());
        (Self { bridge, classes, codec }, json!(descriptor))
    }

    /// Java's record and our reading of it, which has been written back. `None` if Java cannot write the value.
    fn sample(&mut self, seed: u64) -> Result<Option<(Vec<u8>, Graph)>, String> {
        let request = json!({"op": "sample", "class": "demo.Everyday", "seed": seed});
        let Ok(reply) = self.bridge.demand::<Json>(&request) else { return Ok(None) };
        let record = hex::decode(reply["hex"].as_str().unwrap()).unwrap();
        let blame = |error| format!("{:?}, {}: {error}", self.classes.flink_version(), hex::encode(&record));
        let value = self.codec.decode_as(&record, PayloadFormat::Kryo).map_err(blame)?;
        let again = self.codec.encode_as(&value, PayloadFormat::Kryo).map_err(blame)?;
        if again != record {
            return Err(mismatch(&value, &record, &again));
        }
        Ok(Some((record, value)))
    }

    fn translate(&self, value: &Graph) -> Result<Vec<u8>, String> {
        let mut record = Vec::new();
        let losses = kryo::write_lossy(value, &self.classes, Limits::default(), &mut record);
        match losses.map_err(|error| format!("{value}: {error}"))? {
            losses if losses.iter().all(|loss| loss.kind() == LossKind::JavaLayout) => Ok(record),
            losses => Err(format!("{value}: {losses}")),
        }
    }
}

fn mismatch(value: &Graph, theirs: &[u8], ours: &[u8]) -> String {
    format!("{value}\nJava wrote {}\n  we wrote {}", hex::encode(theirs), hex::encode(ours))
}

#[test]
#[ignore = "needs a JDK, FLINK_HOME and FLINK1_HOME"]
fn an_upgraded_record_is_the_one_that_flink_2_writes() {
    let ((mut old, mut old_descriptor), (mut new, mut new_descriptor)) =
        (Side::start(FlinkVersion::V1), Side::start(FlinkVersion::V2));
    [&mut old_descriptor, &mut new_descriptor].into_iter().for_each(|it| it["flink_version"] = Json::Null);
    assert_eq!(old_descriptor, new_descriptor, "either jar describes the classes alike");

    let (seeds, mut upgraded, mut failures) = (setting("TRUECOPY_KRYO_GRAPHS", 1000), 0, Vec::new());
    for seed in 0..seeds {
        let mut agree = || {
            let (Some((_, value)), Some((expected, _))) = (old.sample(seed)?, new.sample(seed)?) else {
                return Ok(0);
            };
            match new.translate(&value)? {
                record if record == expected => Ok(1),
                record => Err(mismatch(&value, &expected, &record)),
            }
        };
        match agree() {
            Ok(count) => upgraded += count,
            Err(failure) => failures.push(format!("seed {seed}: {failure}\n")),
        }
    }
    assert_none(failures);
    println!(
        "{upgraded} of {seeds} values were upgraded; Java could not write the rest in one of the versions"
    );
    assert!(upgraded > seeds * 9 / 10);
}

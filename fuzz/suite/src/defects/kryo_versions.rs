//! C12 in the Kryo format, whose records do not say which version of Flink they are for.

use truecopy::kryo::FlinkVersion;
use truecopy::{Codec, ErrorKind, Graph, PayloadFormat, Result, View};

use super::wrappers::replacing;
use crate::parts::kryo::KryoFormat;

defects! {
    "kryo-version-guessed", C12, kryo: "the Kryo reader takes a record for Flink 2.x's whenever it can be one"
        => replacing(KryoFormat { decode, ..KryoFormat::default() });
    "kryo-written-for-either", C12, kryo:
        "with no version stated, the Kryo writer writes what Flink 1.x misreads"
        => replacing(KryoFormat { encode, ..KryoFormat::default() });
}

fn decode(codec: &mut Codec, record: &[u8]) -> Result<Graph> {
    or_as_2(codec, |codec| codec.decode_as(record, PayloadFormat::Kryo))
}

fn encode(codec: &mut Codec, value: View<'_>) -> Result<Vec<u8>> {
    or_as_2(codec, |codec| codec.encode_as(value, PayloadFormat::Kryo))
}

fn or_as_2<T>(codec: &mut Codec, call: impl Fn(&mut Codec) -> Result<T>) -> Result<T> {
    match call(codec) {
        Err(error) if matches!(error.kind(), ErrorKind::FlinkVersionNeeded { .. }) => {
            let mut guessing = codec.duplicate();
            guessing.set_flink_version(FlinkVersion::V2);
            call(&mut guessing)
        }
        outcome => outcome,
    }
}

//! C7 in the Kryo format, whose object ids skip boxed numbers and enum constants, and nothing else.

use truecopy::kryo::FlinkVersion;
use truecopy::{Codec, Graph, Kind, Result, View};
use truecopy_harness::plan::{Body, Plan};

use super::wrappers::replacing;
use crate::java::record::{self, is_tracked};
use crate::parts::kryo::KryoFormat;
use crate::tested::Tested;

defects! {
    "kryo-box-takes-id", C7, kryo: "the Kryo writer gives a boxed number an object id"
        => writer(|codec, value| counting(codec, value, |value| value.kind() != Kind::Variant));
    "kryo-empty-takes-no-id", C7, kryo: "the Kryo writer's shortcut for an empty value skips its id"
        => writer(|codec, value| counting(codec, value, |value| is_tracked(value) && !value.is_empty()));
    "kryo-enum-takes-id", C7, kryo: "the Kryo reader gives an enum constant an object id"
        => replacing(KryoFormat { decode: counting_constants, ..KryoFormat::default() });
}

fn writer(encode: fn(&mut Codec, View<'_>) -> Result<Vec<u8>>) -> Box<dyn Tested> {
    replacing(KryoFormat { encode, ..KryoFormat::default() })
}

fn counting(codec: &mut Codec, value: View<'_>, takes_id: fn(View<'_>) -> bool) -> Result<Vec<u8>> {
    let sound = (KryoFormat::default().encode)(codec, value)?;
    let is_new = record::write(FlinkVersion::V2, value, is_tracked).as_ref() == Some(&sound);
    Ok(record::write(FlinkVersion::V2, value, takes_id).filter(|_| is_new).unwrap_or(sound))
}

/// A plan numbers constants too. So a reference that keeps its number on the wire lands where it would
/// for such a reader.
fn counting_constants(codec: &mut Codec, record: &[u8]) -> Result<Graph> {
    let mut plan = Plan::capture((KryoFormat::default().decode)(codec, record)?.root());
    let (mut ids, mut next_id) = (Vec::new(), 0);
    plan.for_each(&mut |plan| match plan {
        Plan::Ref(number) => *number = ids[*number as usize],
        Plan::Node(node) => {
            ids.push(next_id);
            next_id += u32::from(!matches!(node.body, Body::Variant(..)));
        }
        _ => {}
    });
    Ok(plan.to_graph())
}

//! Flink's own records of the JDK's everyday classes, which the generator does not make.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value as Json};
use truecopy::kryo::{Classes, FlinkVersion};
use truecopy_harness::{Oracle, checks};

use super::examples::GROUPS;
use super::versions::{VERSIONS, Versions};
use crate::java;
use crate::oracle::Checked;
use crate::oracle::hostile::Damage;
use crate::parts::kryo::KryoFormat;

#[derive(Deserialize)]
struct Row {
    name: String,
    flink: String,
    hex: String,
    #[serde(default)]
    classes: Map<String, Json>,
}

/// Each value's name, and its record in each version that can write it.
type Records = BTreeMap<String, [Option<Vec<u8>>; 2]>;

static VECTORS: LazyLock<(Classes, Records)> = LazyLock::new(|| {
    let mut descriptor: Map<_, _> = serde_json::from_str(java::DESCRIPTOR).expect("it is JSON");
    let mut records = Records::new();
    for line in include_str!("more-vectors.jsonl").lines() {
        let Row { name, flink, hex, classes } = serde_json::from_str(line).expect("each line is a vector");
        descriptor.extend(classes);
        records.entry(name).or_default()[usize::from(flink.starts_with('2'))] = hex::decode(hex).ok();
    }
    (
        Classes::from_json(Json::from(descriptor).to_string().as_bytes()).expect("the descriptor is sound"),
        records,
    )
});

/// Flink 1.x has lost part of this value by the time that it is written.
const LOST_IN_FLINK_1: &str = "pattern_flags";

pub(super) fn check(format: KryoFormat, group: u8, damage: &[Damage]) -> Checked {
    let (classes, all) = &*VECTORS;
    let versions = Versions::new(format, classes.clone());
    let mut group = all.iter().skip(usize::from(group) % GROUPS).step_by(GROUPS);
    group.try_for_each(|(name, records)| {
        check_one(&versions, name, records, damage).map_err(|it| it.during(name))
    })
}

fn check_one(versions: &Versions, name: &str, records: &[Option<Vec<u8>>; 2], damage: &[Damage]) -> Checked {
    for (version, record) in
        VERSIONS.into_iter().zip(records).filter_map(|(it, record)| Some((it, record.as_ref()?)))
    {
        let mut trial = versions.stated(version);
        let value = checks::succeeds(Oracle::Specified, "decoding", trial.decode(record))?;
        trial.writes_as(Oracle::Canonical, "again", value.root(), record)?;
        versions.exact_or_refused(value.root())?;
        if let Some(new) = records[1].as_ref().filter(|_| name != LOST_IN_FLINK_1) {
            let upgraded = versions.stated(FlinkVersion::V2).with_stand_ins(value.root())?;
            checks::same_bytes(Oracle::Specified, "for Flink 2.x", value.root(), new, &upgraded)?;
        }
        versions.is_not_guessed(record)?;
        versions.damaged(record.clone(), damage)?;
    }
    Ok(())
}

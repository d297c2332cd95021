//! Stated examples, for what the generator's classes do not reach.
//!
//! `job.json` describes a job with its own ids and harder generics. The records in `examples.jsonl` that
//! read as a value were written by Flink 2.3.0 for that job; the rest are flawed on purpose.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use truecopy::kryo::{Classes, FlinkVersion};
use truecopy::{Error, ErrorKind};
use truecopy_harness::Oracle;
use truecopy_harness::plan::Plan;

use super::trial::Trial;
use super::versions::Versions;
use crate::oracle::hostile::Damage;
use crate::oracle::{Checked, finding};
use crate::parts::kryo::KryoFormat;

/// A case checks one example in this many.
pub(super) const GROUPS: usize = 24;

static JOB: LazyLock<Json> =
    LazyLock::new(|| serde_json::from_str(include_str!("job.json")).expect("it is JSON"));

static EXAMPLES: LazyLock<Vec<Example>> = LazyLock::new(|| {
    let lines = include_str!("examples.jsonl").lines();
    lines.map(|line| serde_json::from_str(line).expect("each line is an example")).collect()
});

#[derive(Deserialize)]
struct Example {
    name: String,
    #[serde(flatten)]
    call: Call,
    /// The value as it prints, or else how the error's kind starts and any offset.
    gives: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Call {
    /// A record in hex.
    Read(String),
    /// Gives the path of the refusal, and then what a lossy write reads back as and its losses.
    Write(Plan),
    /// Gives the reason that this descriptor is refused.
    Describe(String),
    Register(u32, String),
}

fn examples(group: u8) -> impl Iterator<Item = &'static Example> {
    EXAMPLES.iter().skip(usize::from(group) % GROUPS).step_by(GROUPS)
}

fn record(hex: &str) -> Vec<u8> {
    hex::decode(hex).expect("the examples are in hex")
}

pub(super) fn check(format: KryoFormat, group: u8, damage: &[Damage]) -> Checked {
    static CLASSES: LazyLock<Classes> =
        LazyLock::new(|| Classes::from_json(JOB.to_string().as_bytes()).expect("the descriptor is sound"));
    let versions = Versions::new(format, CLASSES.clone());
    let mut trial = versions.stated(FlinkVersion::V2);
    for Example { name, call, gives } in examples(group) {
        let given = match call {
            Call::Read(hex) => {
                versions.damaged(record(hex), damage).and_then(|()| read(&mut trial, &record(hex)))
            }
            Call::Write(plan) => write(&mut trial, plan),
            Call::Describe(descriptor) => Ok(reason(Classes::from_json(descriptor.as_bytes()).map(drop))),
            Call::Register(id, class) => Ok(reason(CLASSES.clone().register(*id, class))),
        };
        let given = given.map_err(|finding| finding.during(name))?;
        if given != *gives {
            return Err(finding!(Specified, Misreported, "{name}: it gave {given}, where {gives} was due"));
        }
    }
    Ok(())
}

fn read(trial: &mut Trial, record: &[u8]) -> Checked<String> {
    match trial.decode(record) {
        Ok(graph) => {
            trial.writes_as(Oracle::Canonical, "again", graph.root(), record).map(|()| graph.to_string())
        }
        Err(failure) => Ok(failure.downcast_ref().map_or_else(String::new, |error: &Error| {
            let kind = match error.kind() {
                ErrorKind::Malformed(_) => "Malformed".to_owned(),
                kind => format!("{kind:?}"),
            };
            format!("{kind} at {}", error.offset().unwrap_or(usize::MAX))
        })),
    }
}

fn write(trial: &mut Trial, plan: &Plan) -> Checked<String> {
    let graph = plan.to_graph();
    let failure = trial.exact_or_refused(graph.root())?.unwrap_or_default();
    Ok(match trial.lossy(graph.root())? {
        Ok((back, losses)) => format!("{failure} | {back} | {losses}"),
        Err(_) => failure,
    })
}

fn reason(outcome: truecopy::Result<()>) -> String {
    match outcome.as_ref().map_err(Error::kind) {
        Ok(()) => "no error".to_owned(),
        Err(ErrorKind::BadDescriptor(reason) | ErrorKind::RegistrationRefused { reason, .. }) => {
            reason.clone()
        }
        Err(kind) => format!("{kind:?}"),
    }
}

/// The job's descriptor with value number `at` replaced, counting round and depth first.
pub(super) fn edited(at: u16, with: u8) -> Json {
    let replacements = json!([
        null, true, false, 0, 9, 85, 87, 300, "", "T", "B", "int", "[I", "[", "[Lp.Op;", "p.Op", "p.Op$1", "p.Two", "p.Other",
        "java.lang.String", "java.util.List", "pojo", "record", "enum", "collection", "set", "map", "abstract", "custom",
        [], {}, ["T", "T"], {"var": "T"}, {"class": "p.Op", "final": false}, {"class": "p.Reg", "final": true}, {"id": 90},
    ]);
    fn pointers(value: &Json, pointer: String, all: &mut Vec<String>) {
        let steps = value.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value));
        let items =
            value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
        steps.chain(items).for_each(|(step, value)| pointers(value, format!("{pointer}/{step}"), all));
        all.push(pointer);
    }
    let (mut descriptor, mut all) = (JOB.clone(), Vec::new());
    pointers(&descriptor, String::new(), &mut all);
    let part = descriptor.pointer_mut(&all[usize::from(at) % all.len()]).expect("no key needs escaping");
    *part = replacements[usize::from(with) % replacements.as_array().map_or(1, Vec::len)].clone();
    descriptor
}

/// Whatever a descriptor says, a record that is accepted with it is written back as it was.
pub(super) fn check_edited(format: KryoFormat, at: u16, with: u8, group: u8) -> Checked {
    let versions = match Classes::from_json(edited(at, with).to_string().as_bytes()) {
        Ok(classes) => Versions::new(format, classes),
        // Each level that passes a reason on puts its own place in front, with a colon.
        Err(error) if matches!(error.kind(), ErrorKind::BadDescriptor(why) if why.ends_with(": ")) => {
            return Err(finding!(Specified, Misreported, "\"{error}\" gives no reason"));
        }
        Err(error) if matches!(error.kind(), ErrorKind::BadDescriptor(_)) => return Ok(()),
        Err(error) => {
            return Err(finding!(Specified, Misreported, "\"{error}\" does not blame the descriptor"));
        }
    };
    examples(group).try_for_each(|example| match &example.call {
        Call::Read(hex) => versions.hostile(&record(hex)),
        _ => Ok(()),
    })
}

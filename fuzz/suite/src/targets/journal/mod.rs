//! One dynamic field of an ordinary struct, through the field adapter and somebody else's format.

mod large;

use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use truecopy::{Carrier, Graph, PayloadFormat, SharedCodec, Value};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Oracle, Outcome, Property, Shape, Source, Verdict, checks};

use crate::oracle::{Checked, finding};
use crate::tested::{Maker, Wire};
pub(crate) use large::Large;

pub(crate) struct Journal(pub Maker);

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    host: Host,
    path: String,
    value: Plan,
}

/// The journal's own format, and how the entry sits in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Host {
    Json,
    Cbor,
    Bincode,
    Postcard,
    /// serde buffers these two, so the adapter does not meet the format's own deserializer.
    FlattenedJson,
    UntaggedCbor,
}

const HOSTS: &[Host] =
    &[Host::Json, Host::Cbor, Host::Bincode, Host::Postcard, Host::FlattenedJson, Host::UntaggedCbor];

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub path: String,
    #[serde(with = "truecopy::field")]
    pub value: Graph,
}

#[derive(Serialize, Deserialize)]
struct Flattened<E> {
    #[serde(flatten)]
    entry: E,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged<E> {
    Marker(u8),
    Entry(E),
}

/// The code under test.
#[derive(Clone)]
pub(crate) struct Journalling {
    pub write: fn(&Entry, Host) -> Outcome<Vec<u8>>,
    pub read: fn(&[u8], Host) -> Outcome<Entry>,
}

impl Default for Journalling {
    fn default() -> Self {
        Self { write, read }
    }
}

fn write(entry: &Entry, host: Host) -> Outcome<Vec<u8>> {
    Ok(match host {
        Host::Json => serde_json::to_vec(entry)?,
        Host::Cbor => to_cbor(entry)?,
        Host::Bincode => bincode::serde::encode_to_vec(entry, bincode::config::standard())?,
        Host::Postcard => postcard::to_stdvec(entry)?,
        Host::FlattenedJson => serde_json::to_vec(&Flattened { entry })?,
        Host::UntaggedCbor => to_cbor(&Untagged::Entry(entry))?,
    })
}

fn read(line: &[u8], host: Host) -> Outcome<Entry> {
    Ok(match host {
        Host::Json => serde_json::from_slice(line)?,
        Host::Cbor => from_cbor(line)?,
        Host::Bincode => {
            bincode::serde::decode_from_slice(line, bincode::config::standard().with_limit::<{ 1 << 24 }>())?
                .0
        }
        Host::Postcard => postcard::from_bytes(line)?,
        Host::FlattenedJson => serde_json::from_slice::<Flattened<Entry>>(line)?.entry,
        Host::UntaggedCbor => match from_cbor(line)? {
            Untagged::Entry(entry) => entry,
            Untagged::Marker(_) => return Err("an entry was read as a marker".into()),
        },
    })
}

fn to_cbor(value: &impl Serialize) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes)?;
    Ok(bytes)
}

fn from_cbor<T: DeserializeOwned>(bytes: &[u8]) -> Outcome<T> {
    Ok(ciborium::from_reader(bytes)?)
}

impl Property for Journal {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let host = source.pick(HOSTS);
        let value = match source.byte() {
            choice @ ..64 => source.scalar(choice),
            _ => source.small_graph(),
        };
        Case { host, value, path: source.word() }
    }

    fn check(&self, case: &Case) -> Verdict {
        replays(self.0, case.host, &Entry { path: case.path.clone(), value: case.value.to_graph() })?;
        Ok(Shape::of([&case.value]))
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        vec![format!("value: {}", case.value), format!("journal: {:?}", case.host)]
    }
}

fn replays(make: Maker, host: Host, entry: &Entry) -> Checked {
    let mut subject = make();
    let Journalling { write, read } = subject.part();
    let value = entry.value.root();
    let line = checks::succeeds(Oracle::RoundTrip, "journalling", write(entry, host))?;
    let replayed = checks::succeeds(Oracle::RoundTrip, "replaying", read(&line, host))?;
    checks::same(Oracle::RoundTrip, value, replayed.value.root())?;
    if replayed.path != entry.path || replayed.value != entry.value {
        return Err(finding!(RoundTrip, ValueChanged, "the entries are not equal"));
    }
    if host == Host::Json {
        let field = match value.value() {
            Value::Null => b"null".to_vec(),
            _ => checks::encode(
                Oracle::RoundTrip,
                &mut subject.on(Wire::enveloped(PayloadFormat::Truecopy, Carrier::Json)),
                value,
            )?,
        };
        let path = serde_json::Value::from(&*entry.path);
        let expected = [format!(r#"{{"path":{path},"value":"#).as_bytes(), &field, b"}"].concat();
        checks::same_bytes(Oracle::Canonical, "by the field adapter", value, &expected, &line)?;
    }
    through_a_shared_codec(&entry.value)
}

/// The adapter keeps one codec for all threads, and so would a journal that did without the adapter.
fn through_a_shared_codec(graph: &Graph) -> Checked {
    static SHARED: LazyLock<SharedCodec> = LazyLock::new(SharedCodec::default);
    let back = SHARED.copy(graph).and_then(|copy| SHARED.decode(&SHARED.encode(&copy)?));
    let back = checks::succeeds(Oracle::RoundTrip, "a shared codec", back)?;
    checks::same(Oracle::RoundTrip, graph.root(), back.root())
}

//! One check of one serializer, as it is saved and as Java is given it.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use truecopy_harness::Oracle;

use super::value::Value;

const MOST_SHOWN: usize = 4;

/// A job's code, and what it tells Flink.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    /// Jars and folders.
    pub class_path: Vec<PathBuf>,
    /// Flink's dist jar. `None` is the one in `FLINK_HOME`.
    pub flink_jar: Option<PathBuf>,
    /// Static methods that give a value or a serializer.
    pub factories: Vec<String>,
    /// The classes that it registers with Kryo, in its own order.
    pub register: Vec<String>,
    /// Those that it registers with a serializer, each with that.
    pub register_serializer: Vec<(String, String)>,
    /// Those that it gives a default serializer, each with that.
    pub default_serializer: Vec<(String, String)>,
    /// Keys and values of Flink's configuration.
    pub options: Vec<(String, String)>,
}

/// A serializer, by how it is made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum Subject {
    /// A class that extends `TypeSerializer`.
    Serializer { name: String },
    /// A static method that gives one.
    Factory { name: String },
    /// Whatever Flink picks for this class.
    Class { name: String },
    /// Flink's Kryo, with a serializer of Kryo's registered for the class that it is `of`.
    Kryo { name: String, of: String },
    /// One of [Flink's own](super::OWN).
    Own { name: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Check {
    RoundTrip,
    Framing,
    ShortReads,
    Reuse,
    Copy,
    CopyReuse,
    StreamCopy,
    Length,
    Duplicate,
    Snapshot,
    Shipping,
    Restart,
    Threads,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Case {
    pub job: Job,
    pub subject: Subject,
    pub check: Check,
    pub values: Vec<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub race: Option<Race>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Race {
    pub threads: [Vec<Call>; 2],
    /// The first thread starts. Where no switch applies, a thread runs until it ends or must wait.
    pub schedule: Vec<Switch>,
    /// Whether the serializer has been used before it is duplicated.
    pub warm: bool,
    /// Whether it is not duplicated at all.
    pub shared: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Call {
    pub call: Method,
    /// Its place among the case's values, counted round.
    pub value: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Method {
    Serialize,
    Deserialize,
    Copy,
    StreamCopy,
    Reuse,
    CopyReuse,
}

/// A point goes by its place in the code and not by a count of all points, so it stays put while values shrink.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Switch {
    pub site: String,
    /// Which visit to it, counted from the switch before.
    pub nth: u32,
}

/// As the case spells it.
pub(super) fn name_of(word: impl Serialize) -> String {
    serde_json::json!(word).as_str().unwrap_or_default().to_owned()
}

impl Subject {
    /// As the command line has it.
    pub fn name(&self) -> &str {
        let (Self::Serializer { name }
        | Self::Factory { name }
        | Self::Class { name }
        | Self::Kryo { name, .. }
        | Self::Own { name }) = self;
        name
    }
}

impl Check {
    pub const ON_ONE_THREAD: [Self; 12] = [
        Self::RoundTrip,
        Self::Framing,
        Self::ShortReads,
        Self::Reuse,
        Self::Copy,
        Self::CopyReuse,
        Self::StreamCopy,
        Self::Length,
        Self::Duplicate,
        Self::Snapshot,
        Self::Shipping,
        Self::Restart,
    ];

    /// Whether it makes several serializers, and depends little on the value.
    pub fn is_of_instances(self) -> bool {
        [Self::Duplicate, Self::Snapshot, Self::Shipping, Self::Restart].contains(&self)
    }

    pub fn about(self) -> &'static str {
        match self {
            Self::RoundTrip => "What is written must come back the same.",
            Self::Framing => "A read must take exactly the bytes of its own record.",
            Self::ShortReads => "A read must wait for all its bytes, as `readFully` does.",
            Self::Reuse => "Reading into an object that has been used must leave nothing of it.",
            Self::Copy => "A copy must equal its source, and share nothing mutable with it.",
            Self::CopyReuse => "A copy into an object that has been used must be as good as a new one.",
            Self::StreamCopy => "A copy between streams must move exactly one record.",
            Self::Length => "`getLength` must be that of every record, or -1.",
            Self::Duplicate => "A duplicate must write and read as its original does.",
            Self::Snapshot => "The serializer's snapshot must restore one that reads its records.",
            Self::Shipping => "A serializer that Java serialization has copied must still work.",
            Self::Restart => "A record must be read where nothing was ever written.",
            Self::Threads => "Each thread must get what it gets when it runs alone.",
        }
    }

    pub fn oracle(self) -> Oracle {
        match self {
            Self::RoundTrip
            | Self::Reuse
            | Self::Duplicate
            | Self::Snapshot
            | Self::Shipping
            | Self::Restart => Oracle::RoundTrip,
            Self::Framing | Self::ShortReads | Self::Length => Oracle::Framing,
            Self::Copy | Self::CopyReuse | Self::StreamCopy => Oracle::TrueCopy,
            Self::Threads => Oracle::SoloRun,
        }
    }
}

impl Method {
    pub const ALL: [Self; 6] =
        [Self::Serialize, Self::Deserialize, Self::Copy, Self::StreamCopy, Self::Reuse, Self::CopyReuse];
}

impl fmt::Display for Switch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "switch at {} (visit {})", self.site, self.nth)
    }
}

impl Case {
    /// The values, and for a race what each thread does.
    pub fn lines(&self) -> Vec<String> {
        let earlier = self.values.len().saturating_sub(MOST_SHOWN);
        let mut lines = Vec::from_iter((earlier > 0).then(|| format!("after {earlier} other values")));
        lines.extend(
            (1..).zip(&self.values).skip(earlier).map(|(at, value)| format!("value {at}: {value:.600}")),
        );
        let Some(Race { threads, schedule, warm, shared }) = &self.race else { return lines };
        let owners = [
            if *warm { "a serializer that has been used" } else { "a new serializer" },
            if *shared { "the same one" } else { "its duplicate" },
        ];
        for (number, (calls, owner)) in (1..).zip(threads.iter().zip(owners)) {
            let call = |it: &Call| {
                format!("{} of value {}", name_of(it.call), it.value % self.values.len().max(1) + 1)
            };
            lines.push(format!(
                "thread {number}, on {owner}: {}",
                Vec::from_iter(calls.iter().map(call)).join(", ")
            ));
        }
        lines.extend(schedule.iter().map(Switch::to_string));
        lines
    }
}

impl Race {
    pub fn scheduled(&self, schedule: Vec<Switch>) -> Self {
        Self { schedule, ..self.clone() }
    }
}

//! Timing the real Kryo.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use truecopy::kryo::Classes;

use super::tools::SAMPLES;
use super::{Bridge, Descriptor, Registrations, Result};

/// A JVM with its default compilers and collector, which times itself.
pub struct Stopwatch(Bridge);

/// How long one pass over some records takes.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Pass {
    /// From bytes to values.
    pub read_nanos: f64,
    /// From those values to bytes.
    pub write_nanos: f64,
}

impl Stopwatch {
    /// It knows the JDK's classes and the samples.
    pub fn start(jar: Option<&Path>) -> Result<Self> {
        Bridge::start(jar, SAMPLES, &[], &[]).inspect(Bridge::allow_slow_requests).map(Self)
    }

    /// The sample classes called `names`.
    pub fn classes(&mut self, names: &[&str]) -> Result<Classes> {
        Descriptor::of(&self.0, names, &Registrations::default())?.to_classes()
    }

    /// The versions of Flink and Java.
    pub fn about(&self) -> String {
        self.0.about()
    }

    /// Reads for about `each`, and writes for as long. The JVM stays warm from one call to the next.
    pub fn time(&mut self, records: &[Vec<u8>], each: Duration) -> Result<Pass> {
        let records = Vec::from_iter(records.iter().map(hex::encode));
        self.0.demand(&json!({"op": "time", "records": records, "millis": each.as_millis() as u64}))
    }
}

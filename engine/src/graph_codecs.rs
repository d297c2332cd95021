//! The audits of graph codecs: Apache Fory, and the real Kryo and Jackson in Flink's jar.

use std::path::Path;

use serde::Serialize;
use truecopy_harness::{GraphReport, SubjectAudit};

use crate::Result;
use crate::flink::{Flink, JavaCodec, Race};

/// A graph codec that `truecopy audit` knows by name.
#[derive(Clone, Copy)]
pub enum GraphCodec {
    /// Apache Fory.
    Fory,
    /// One in Flink's jar.
    Java(JavaCodec),
}

impl GraphCodec {
    /// Every one.
    pub const ALL: [Self; 3] = [Self::Fory, Self::Java(JavaCodec::Kryo), Self::Java(JavaCodec::Jackson)];

    /// As the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fory => "fory",
            Self::Java(JavaCodec::Kryo) => "kryo",
            Self::Java(JavaCodec::Jackson) => "jackson",
        }
    }
}

/// What one configuration of a codec loses.
#[derive(Serialize)]
pub struct GraphAudit {
    /// The codec.
    pub name: &'static str,
    /// Versions and settings.
    pub about: String,
    /// Its checks and findings.
    #[serde(flatten)]
    pub report: GraphReport,
    /// Only for Kryo.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint_crash: Option<CheckpointCrash>,
}

/// One thread copies list state while another writes it.
#[derive(Serialize)]
pub struct CheckpointCrash {
    /// Through one serializer.
    pub shared: Race,
    /// Each through its own.
    pub duplicated: Race,
}

/// Audits `codec`, in each of its configurations. Those of Java need Flink's `jar`, or `FLINK_HOME`.
pub fn audit_graph_codec(codec: GraphCodec, seed: u64, jar: Option<&Path>) -> Result<Vec<GraphAudit>> {
    let settings = SubjectAudit::new().seed(seed);
    let GraphCodec::Java(java) = codec else { return fory(settings) };
    let flink = Flink::start(jar)?;
    let report = flink.audit(java, settings);
    let checkpoint_crash = match java {
        JavaCodec::Kryo => {
            Some(CheckpointCrash { shared: flink.race(true)?, duplicated: flink.race(false)? })
        }
        JavaCodec::Jackson => None,
    };
    Ok(vec![GraphAudit { name: codec.name(), about: flink.about(), report, checkpoint_crash }])
}

#[cfg(feature = "peers")]
fn fory(settings: SubjectAudit) -> Result<Vec<GraphAudit>> {
    use truecopy_formats::fory::{BackEdge, ForySubject, VERSION};

    let name = GraphCodec::Fory.name();
    let audited = |(back_edge, pointer)| GraphAudit {
        name,
        about: format!("{VERSION}, with cycles closed by an {pointer}"),
        report: settings.run(|| Box::new(ForySubject::new(back_edge))),
        checkpoint_crash: None,
    };
    Ok([(BackEdge::Weak, "RcWeak"), (BackEdge::Strong, "Rc")].map(audited).into())
}

#[cfg(not(feature = "peers"))]
fn fory(_: SubjectAudit) -> Result<Vec<GraphAudit>> {
    Err(crate::EngineError::Lacks {
        problem: "this build has no Fory".to_owned(),
        advice: "Run `cargo run --release --features peers -- audit fory`.",
    })
}

impl GraphAudit {
    /// Sharing one serializer is the caller's fault, so only the run with a duplicate counts.
    pub fn is_clean(&self) -> bool {
        self.report.is_clean()
            && self.checkpoint_crash.as_ref().is_none_or(|crash| crash.duplicated.is_clean())
    }
}

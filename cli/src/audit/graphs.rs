//! The audits of graph codecs: Apache Fory, and the real Kryo and Jackson in Flink's jar.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;

use serde::Serialize;
use truecopy_engine::flink::{Flink, JavaCodec, Race};
use truecopy_harness::{GraphReport, SubjectAudit};

use crate::output;

#[derive(Clone, Copy)]
pub enum GraphCodec {
    Fory,
    Java(JavaCodec),
}

impl GraphCodec {
    pub const ALL: [Self; 3] = [Self::Fory, Self::Java(JavaCodec::Kryo), Self::Java(JavaCodec::Jackson)];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fory => "fory",
            Self::Java(JavaCodec::Kryo) => "kryo",
            Self::Java(JavaCodec::Jackson) => "jackson",
        }
    }
}

#[derive(Serialize)]
pub struct Audited {
    name: &'static str,
    /// Versions and settings.
    about: String,
    #[serde(flatten)]
    report: GraphReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    checkpoint_crash: Option<CheckpointCrash>,
}

#[derive(Serialize)]
struct CheckpointCrash {
    shared: Race,
    duplicated: Race,
}

pub fn audit(codec: GraphCodec, seed: u64, jar: Option<&Path>) -> Result<Vec<Audited>, Box<dyn Error>> {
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
    Ok(vec![Audited { name: codec.name(), about: flink.about(), report, checkpoint_crash }])
}

#[cfg(feature = "peers")]
fn fory(settings: SubjectAudit) -> Result<Vec<Audited>, Box<dyn Error>> {
    use truecopy_formats::fory::{BackEdge, ForySubject, VERSION};

    let name = GraphCodec::Fory.name();
    let audited = |(back_edge, pointer)| Audited {
        name,
        about: format!("{VERSION}, with cycles closed by an {pointer}"),
        report: settings.run(|| Box::new(ForySubject::new(back_edge))),
        checkpoint_crash: None,
    };
    Ok([(BackEdge::Weak, "RcWeak"), (BackEdge::Strong, "Rc")].map(audited).into())
}

#[cfg(not(feature = "peers"))]
fn fory(_: SubjectAudit) -> Result<Vec<Audited>, Box<dyn Error>> {
    Err("this build has no Fory; run `cargo run --release --features peers -- audit fory`".into())
}

impl Audited {
    /// Sharing one serializer is the caller's fault, so only the run with a duplicate counts.
    pub fn is_clean(&self) -> bool {
        self.report.is_clean()
            && self.checkpoint_crash.as_ref().is_none_or(|crash| crash.duplicated.is_clean())
    }

    pub fn text(&self) -> String {
        let crash = self.checkpoint_crash.as_ref().map(CheckpointCrash::text).unwrap_or_default();
        format!("{}: {}\n\n{}{crash}", self.name, self.about, self.report)
    }
}

impl CheckpointCrash {
    fn text(&self) -> String {
        let races = [("shared", &self.shared), ("duplicated", &self.duplicated)];
        let rows = races.iter().map(|(serializer, race)| {
            let counts = [
                race.trials,
                race.crashes,
                race.index_minus_one,
                race.hung.into(),
                race.calls,
                race.wrong_values,
            ];
            [(*serializer).to_owned()].into_iter().chain(counts.map(output::count)).collect()
        });
        let headings =
            ["serializer", ">trials", ">crashes", ">at index -1", ">hangs", ">calls", ">silent wrong values"];
        let mut text = format!(
            "\n\nThe checkpoint crash: one thread copies list state while another writes it.\n\
             These threads run freely, so the counts vary from run to run.\n\n{}\n",
            output::table(&headings, rows)
        );
        for (serializer, race) in races {
            if let Some(example) = &race.example {
                let _ = write!(text, "\nA crash, {serializer}: {example}");
            }
        }
        text
    }
}

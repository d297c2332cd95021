//! `truecopy audit java`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use truecopy_harness::DEFAULT_AUDIT_SEED;
use truecopy_suite::job::{self, Job, SerializerReport, Session, Settings, Status, Subject};

use super::junit;
use crate::flink::{ClassPath, Flink};
use crate::options::Findings;
use crate::{Outcome, explain, output};

/// Test a Flink job's own serializers on the real JVM. This runs the job's code
#[derive(Args)]
#[command(after_help = "Examples:\n  truecopy audit java --classpath job.jar\n  \
                        truecopy audit java --classpath job.jar --serializer com.acme.OrderSerializer\n  \
                        truecopy audit java --classpath job.jar --class com.acme.Order\n  \
                        truecopy audit java --own list-state --shared")]
pub struct Arguments {
    #[command(flatten)]
    class_path: ClassPath,
    /// A TypeSerializer, a serializer of Kryo's, or CLASS#METHOD that returns the first [default: every one in the job]
    #[arg(long, value_name = "CLASS")]
    serializer: Vec<String>,
    /// Test whatever serializer Flink picks for this class
    #[arg(long, value_name = "CLASS")]
    class: Vec<String>,
    /// Test one of Flink's own [default: all of them, if there is no job]
    #[arg(long, value_name = "NAME", value_parser = job::OWN)]
    own: Vec<String>,
    /// A static method that returns a value or a serializer which reflection cannot make. A value's may have parameters
    #[arg(long, value_name = "CLASS#METHOD")]
    factory: Vec<String>,
    /// A class that the job registers with Kryo and no serializer, in the job's order
    #[arg(long, value_name = "CLASS")]
    register: Vec<String>,
    /// A class that the job registers with a serializer of Kryo's, in the job's order
    #[arg(long, value_name = "CLASS=SERIALIZER", value_parser = pair)]
    register_serializer: Vec<(String, String)>,
    /// A class for which the job adds a default serializer
    #[arg(long, value_name = "CLASS=SERIALIZER", value_parser = pair)]
    default_serializer: Vec<(String, String)>,
    /// An entry of Flink's configuration, such as pipeline.serialization-config or pipeline.force-kryo
    #[arg(long, short = 'D', value_name = "KEY=VALUE", value_parser = pair)]
    option: Vec<(String, String)>,
    /// Only run two threads through one serializer, with no duplicate(), and show what that does
    #[arg(long)]
    shared: bool,
    /// Chooses the random values and schedules
    #[arg(long, value_name = "N", default_value_t = DEFAULT_AUDIT_SEED)]
    seed: u64,
    /// Also write the results as JUnit XML, with a test case for each check
    #[arg(long, value_name = "FILE")]
    junit_xml: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flink: Flink,
    #[command(flatten)]
    findings: Findings,
}

#[derive(Serialize)]
struct Document {
    about: String,
    seed: u64,
    serializers: Vec<SerializerReport>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected two parts, with = between them")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl Arguments {
    fn job(&self) -> Job {
        Job {
            class_path: self.class_path.entries(),
            flink_jar: self.flink.jar().map(Into::into),
            factories: self.factory.clone(),
            register: self.register.clone(),
            register_serializer: self.register_serializer.clone(),
            default_serializer: self.default_serializer.clone(),
            options: self.option.clone(),
        }
    }

    fn subjects(&self, session: &Session) -> Result<Vec<Subject>, Box<dyn std::error::Error>> {
        let names_none = self.serializer.is_empty() && self.class.is_empty() && self.own.is_empty();
        let has_job = !self.class_path.entries().is_empty();
        let mut subjects = session.subjects(&self.serializer, names_none)?;
        subjects.extend(self.class.iter().cloned().map(|name| Subject::Class { name }));
        let own = if names_none && !has_job { job::OWN.map(str::to_owned).into() } else { self.own.clone() };
        subjects.extend(own.into_iter().map(|name| Subject::Own { name }));
        if subjects.is_empty() {
            return Err("the job has no serializer of its own\nTo test the one that Flink picks for a class, name that with --class.".into());
        }
        Ok(subjects)
    }
}

impl Document {
    fn count(&self, status: Status) -> usize {
        self.serializers.iter().filter(|report| report.status == status).count()
    }

    fn text(&self, replay: &str) -> String {
        let reports = String::from_iter(self.serializers.iter().map(|report| format!("{report}\n")));
        let [sound, faulty, other] =
            [Status::Sound, Status::Faulty, Status::NotAudited].map(|it| self.count(it));
        let advice = if faulty > 0 { format!("\nTo run a finding again: {replay}") } else { String::new() };
        format!(
            "{}\n\n{reports}{sound} sound, {faulty} faulty, {other} not audited in full.{advice}",
            self.about
        )
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let (session, findings) = (Session::start(arguments.job())?, arguments.findings.folder());
    let settings = Settings { seed: arguments.seed, is_shared: arguments.shared, findings: &findings };
    let subjects = arguments.subjects(&session)?;
    let audit = |(number, subject): (usize, &Subject)| {
        output::note(&format!("{number}/{} {}", subjects.len(), subject.name()));
        session.audit(subject, settings)
    };
    let serializers = (1..).zip(&subjects).map(audit).collect();
    let document = Document { about: session.about(), seed: arguments.seed, serializers };
    let replay = explain::replay_command("FILE".as_ref(), arguments.flink.jar());
    // Neither the report nor the XML may be lost because the other cannot be written.
    let printed = output::result(&document, arguments.json, |document| document.text(&replay));
    if let Some(path) = &arguments.junit_xml {
        output::write_whole(path, &junit::xml(&document.serializers)?)?;
    }
    printed?;
    match (document.count(Status::Faulty), document.count(Status::NotAudited)) {
        (0, count @ 1..) => Err(format!("{count} of {} could not be audited in full", subjects.len()).into()),
        (faulty, _) => Ok(faulty == 0),
    }
}

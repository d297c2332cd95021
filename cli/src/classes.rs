//! `truecopy classes`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use truecopy_engine::flink;
use truecopy_payload::{Destination, PayloadError};

use crate::flink::Flink;
use crate::{Outcome, output, reading};

/// Describe a job's Java classes, so that --classes can read and write them as Kryo
#[derive(Args)]
#[command(
    after_help = "Examples:\n  truecopy classes --classpath job.jar com.acme.Order -o classes.json\n  \
                        truecopy classes --classpath 'target/classes:lib/*' com.acme.Refund --register 86=com.acme.Order"
)]
pub struct Arguments {
    /// The classes to describe, along with those that their fields name
    #[arg(value_name = "CLASS", required_unless_present = "register")]
    names: Vec<String>,
    /// The job's jars and folders, as for java -cp. It may be given more than once
    #[arg(long, value_name = "PATH")]
    classpath: Vec<OsString>,
    /// A class that the job registers with Kryo, and its id. It may be given more than once
    #[arg(long, value_name = "ID=CLASS", value_parser = registration)]
    register: Vec<(u32, String)>,
    /// The file to write, which appears whole or not at all [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Changes nothing, since a descriptor is one JSON document already
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flink: Flink,
}

fn registration(text: &str) -> Result<(u32, String), &'static str> {
    let parts = text.split_once('=').and_then(|(id, class)| Some((id.parse().ok()?, class.to_owned())));
    parts.ok_or("expected a number and a class, such as 86=com.acme.Order")
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { names, classpath, register, output, json: _, flink } = arguments;
    let class_path = Vec::from_iter(classpath.iter().flat_map(std::env::split_paths));
    let descriptor = flink::describe(flink.jar(), &class_path, &names, &register)?;
    let text = descriptor.to_json();
    match output.filter(|path| !reading::is_standard(path)) {
        None => output::result(&descriptor, true, |_| String::new())?,
        Some(path) => {
            let written = Destination::create(&path).and_then(|mut file| {
                writeln!(file, "{text}")?;
                file.commit()
            });
            written.map_err(|source| PayloadError::Io {
                action: "write",
                name: path.display().to_string(),
                source,
            })?;
        }
    }
    let notes = [
        ("abstract", "name the subclasses that your data holds, since a field may be any kind of"),
        (
            "custom",
            "a record that holds one of these cannot be read, because of its own serializer, a Kryo annotation or a T[] field:",
        ),
    ];
    for (kind, note) in notes {
        let classes = descriptor.of_kind(kind);
        if !classes.is_empty() {
            output::note(&format!("note: {note} {}", classes.join(", ")));
        }
    }
    Ok(true)
}

//! `truecopy classes`.

use std::path::PathBuf;

use clap::Args;
use truecopy_suite::flink;

use crate::flink::{ClassPath, Flink};
use crate::{Outcome, output, reading};

const REGISTERING: [&str; 5] =
    ["register", "register_serializer", "register_serializer_instance", "default_serializer", "own_type"];

/// Describe a job's Java classes, so that --classes can read and write them as Kryo
#[derive(Args)]
#[command(
    after_help = "Examples:\n  truecopy classes --classpath job.jar com.acme.Order -o classes.json\n  \
                        truecopy classes --classpath 'target/classes:lib/*' com.acme.Refund --register com.acme.Order"
)]
pub struct Arguments {
    /// The classes to describe, along with those that their fields name
    #[arg(value_name = "CLASS", required_unless_present_any = REGISTERING)]
    names: Vec<String>,
    #[command(flatten)]
    class_path: ClassPath,
    /// A class that the job registers with Kryo and no serializer, in the job's order; or ID=CLASS, if you know its id
    #[arg(long, value_name = "CLASS", value_parser = registration)]
    register: Vec<(Option<u32>, String)>,
    /// A class that the job registers with the class of a serializer, in the job's order
    #[arg(long, value_name = "CLASS")]
    register_serializer: Vec<String>,
    /// A class that the job registers with an instance of a serializer, in the job's order
    #[arg(long, value_name = "CLASS")]
    register_serializer_instance: Vec<String>,
    /// A class for which the job adds a default serializer
    #[arg(long, value_name = "CLASS")]
    default_serializer: Vec<String>,
    /// The type that the Kryo serializer was made for [default: java.lang.Object]
    #[arg(long = "type", value_name = "CLASS")]
    own_type: Option<String>,
    /// The file to write, which appears whole or not at all [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Changes nothing, since a descriptor is one JSON document already
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flink: Flink,
}

fn registration(text: &str) -> Result<(Option<u32>, String), &'static str> {
    let Some((id, class)) = text.split_once('=') else { return Ok((None, text.to_owned())) };
    let id = id.parse().map_err(|_| "expected a class, or a number and a class such as 86=com.acme.Order")?;
    Ok((Some(id), class.to_owned()))
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments {
        names,
        class_path,
        register,
        register_serializer: with_class,
        register_serializer_instance: with_instance,
        default_serializer: with_default,
        own_type,
        output,
        json: _,
        flink,
    } = arguments;
    let (mut plain, mut ids) = (Vec::new(), Vec::new());
    for (id, class) in register {
        match id {
            Some(id) => ids.push((id, class)),
            None => plain.push(class),
        }
    }
    let job = flink::Registrations {
        own_type: own_type.into_iter().collect(),
        plain,
        with_class,
        with_instance,
        with_default,
    };
    let descriptor = flink::describe(flink.jar(), &class_path.entries(), &names, &job, &ids)?;
    let text = descriptor.to_json();
    match output.filter(|path| !reading::is_standard(path)) {
        None => output::result(&descriptor, true, |_| String::new())?,
        Some(path) => output::write_whole(&path, &(text + "\n"))?,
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

//! The options of the commands that run the real Flink.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;

#[derive(Args)]
pub struct Flink {
    /// The dist jar of Flink 1.20 or 2.x. It also takes a JDK, of version 17 or later [default: the one in $FLINK_HOME/lib]
    #[arg(long, value_name = "JAR")]
    flink_jar: Option<PathBuf>,
}

impl Flink {
    pub fn jar(&self) -> Option<&Path> {
        self.flink_jar.as_deref()
    }
}

#[derive(Args)]
pub struct ClassPath {
    /// The job's jars and folders, as for java -cp. It may be given more than once
    #[arg(long, value_name = "PATH")]
    classpath: Vec<OsString>,
}

impl ClassPath {
    pub fn entries(&self) -> Vec<PathBuf> {
        self.classpath.iter().flat_map(std::env::split_paths).collect()
    }
}

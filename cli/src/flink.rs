//! The option of every command that runs the real Flink.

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

//! `truecopy completions`.

use std::io::{self, Write};

use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;

use crate::Outcome;
use crate::reading::cannot_print;

/// Print a script that completes truecopy's commands, options, targets and defects in a shell
#[derive(Args)]
#[command(after_help = "Examples:\n  source <(truecopy completions bash)\n  \
                        truecopy completions fish > ~/.config/fish/completions/truecopy.fish")]
pub struct Arguments {
    /// The shell
    shell: Shell,
}

pub fn run(arguments: Arguments) -> Outcome {
    // The generator would offer the hidden commands too.
    let all = crate::Arguments::command();
    let visible = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = Command::new("truecopy").version(env!("CARGO_PKG_VERSION")).subcommands(visible);
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "truecopy", &mut script);
    io::stdout().write_all(&script).map_err(cannot_print)?;
    Ok(true)
}

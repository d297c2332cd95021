//! `truecopy bench` without the rest of the command line, which is quicker to rebuild while tuning.

use std::process::ExitCode;

use clap::Parser;
use truecopy_benches::Allocator;
use truecopy_benches::comparison::{self, Options};

#[global_allocator]
static ALLOCATOR: Allocator = truecopy_benches::allocator();

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    match comparison::run(&Arguments::parse().options, |_, _, _| ()) {
        Ok(report) => {
            print!("{report}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

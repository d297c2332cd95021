//! `truecopy report`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use crate::reading::{cannot_print, is_standard};
use crate::saving::Saving;
use crate::{Outcome, output};

/// Write one self-contained HTML page of the latest saved results
#[derive(Args)]
#[command(after_help = "Example:\n  truecopy bench; truecopy audit; truecopy report -o report.html")]
pub struct Arguments {
    /// The page to write, which appears whole or not at all; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Print one JSON document that says what the page holds
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    saving: Saving,
}

#[derive(Serialize)]
struct Contents {
    shown: Vec<&'static str>,
    not_run: Vec<NotRun>,
    left_out: Vec<String>,
}

#[derive(Serialize)]
struct NotRun {
    part: &'static str,
    command: &'static str,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { output: path, json, saving } = arguments;
    if json && is_standard(&path) {
        return Err("--json prints on standard output, so name a file for the page with -o".into());
    }
    let results = saving.results();
    if saving.is_named() && !results.folder().exists() {
        return Err(format!("there is no folder {}", results.folder().display()).into());
    }
    let page = truecopy_engine::Page::of(&results)?;
    let contents = Contents {
        shown: page.shown.clone(),
        not_run: page.not_run.iter().map(|&(part, command)| NotRun { part, command }).collect(),
        left_out: page.unreadable.iter().map(ToString::to_string).collect(),
    };
    contents.left_out.iter().for_each(|error| output::note(&format!("error: {error}")));
    if is_standard(&path) {
        io::stdout()
            .write_all(page.html.as_bytes())
            .and_then(|()| io::stdout().flush())
            .map_err(cannot_print)?;
    } else {
        page.write_to(&path)?;
        let heading =
            format!("Wrote {}, from the results in {}.", path.display(), results.folder().display());
        output::result(&contents, json, |contents| text(heading, contents))?;
    }
    Ok(contents.left_out.is_empty())
}

fn text(heading: String, contents: &Contents) -> String {
    if contents.not_run.is_empty() {
        return heading;
    }
    let rows = contents.not_run.iter().map(|it| vec![it.part.to_owned(), it.command.to_owned()]);
    format!("{heading}\n\n{}", output::table(&["not run", "to fill it in"], rows))
}

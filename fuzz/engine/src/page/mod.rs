//! The page: one HTML file with no script, which asks the network for nothing.
//!
//! Each part has a file, and reads the types that its command saved. maud escapes every string, and
//! [`words::Text`] also spells out the characters that would hide or reorder their neighbours.

mod audit;
mod chart;
mod corpus;
mod envelopes;
mod findings;
mod graph_codecs;
mod latest;
mod scoreboard;
mod words;

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use truecopy_suite::{Defect, Target, subjects};

use self::words::Text;
use crate::{EngineError, Result, Results, inputs};

/// Should some text ever get through as markup, it could still neither run nor fetch.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// One section of the page.
struct Part {
    title: &'static str,
    /// What gives it results.
    command: &'static str,
    /// `None` if it has not been run.
    shown: Option<Shown>,
}

struct Shown {
    /// The outcome in a few words.
    headline: String,
    needs_attention: bool,
    body: Markup,
}

#[derive(Debug)]
pub struct Page {
    pub html: String,
    /// The titles of the parts that have results.
    pub shown: Vec<&'static str>,
    /// The titles of the others, each with the command that would fill it.
    pub not_run: Vec<(&'static str, &'static str)>,
    /// The files that were left out, which the page lists too.
    pub unreadable: Vec<EngineError>,
}

impl Page {
    /// Shows the latest of `results` for each data set, defect, format and target.
    pub fn of(results: &Results) -> Result<Self> {
        let mut listing = results.open()?;
        let parts = [
            envelopes::part(&mut listing),
            scoreboard::part(&mut listing, &Vec::from_iter(Defect::all().iter().map(Defect::name))),
            audit::part(&mut listing, &Vec::from_iter(subjects::formats().map(|(name, _)| name))),
            graph_codecs::part(&mut listing),
            findings::part(&mut listing, &Vec::from_iter(Target::all().iter().map(|target| target.name()))),
            corpus::size(&mut listing),
            corpus::coverage(&mut listing),
        ];
        let mut unreadable = listing.unreadable;
        // Some files are read for two parts.
        unreadable.sort_by_key(ToString::to_string);
        unreadable.dedup_by_key(|error| error.to_string());
        let (shown, not_run): (Vec<_>, Vec<_>) = parts.iter().partition(|part| part.shown.is_some());
        Ok(Self {
            html: markup(&parts, &unreadable).into_string(),
            shown: shown.iter().map(|part| part.title).collect(),
            not_run: not_run.iter().map(|part| (part.title, part.command)).collect(),
            unreadable,
        })
    }

    /// The file appears whole or not at all.
    pub fn write_to(&self, path: &Path) -> Result<()> {
        inputs::write_whole(path, self.html.as_bytes())
    }
}

impl Part {
    fn id(&self) -> String {
        self.title.to_lowercase().replace(' ', "-")
    }
}

fn markup(parts: &[Part], unreadable: &[EngineError]) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "truecopy report" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    h1 { "truecopy report" }
                    p .quiet { "Does a value come back exactly as it went in, and what does that cost?" }
                    nav .cards { @for part in parts { (card(part)) } }
                    @for error in unreadable { p .notice { (Text(&error.to_string())) } }
                }
                main { @for part in parts { (section(part)) } }
            }
        }
    }
}

fn card(part: &Part) -> Markup {
    html! {
        a href={ "#" (part.id()) } {
            span .quiet { (part.title) }
            @match &part.shown {
                Some(shown) => strong .bad[shown.needs_attention] { (shown.headline) },
                None => span { "Not run" },
            }
        }
    }
}

fn section(part: &Part) -> Markup {
    html! {
        section #(part.id()) {
            h2 { (part.title) }
            @match &part.shown {
                Some(shown) => (shown.body),
                None => p { "Not run. To fill this in: " code { (part.command) } },
            }
        }
    }
}

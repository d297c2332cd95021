//! The test that a finding comes with.

use std::env;

use super::TypeCause;
use super::datum::Datum;
use super::property::Input;
use crate::Finding;

/// The audit's types as a test beside it can name them.
pub(super) struct Spelling {
    writer: String,
    successor: Option<String>,
    format: String,
    /// For a report's heading.
    pub title: String,
}

/// `type_name` with each of its paths put through `spell`.
fn respelled(type_name: &str, spell: &dyn Fn(&str) -> String) -> String {
    let is_mark = |it: char| !it.is_alphanumeric() && it != '_' && it != ':';
    let piece = |piece: &str| {
        let path = piece.trim_end_matches(is_mark);
        spell(path) + &piece[path.len()..]
    };
    type_name.split_inclusive(is_mark).map(piece).collect()
}

fn last_of(path: &str, segments: usize) -> &str {
    path.rmatch_indices("::").nth(segments - 1).map_or(path, |(at, _)| &path[at + 2..])
}

fn raw(value: &Datum) -> String {
    let text = value.to_string();
    let fence = (1..)
        .map(|count| "#".repeat(count))
        .find(|fence| !text.contains(&format!("\"{fence}")))
        .unwrap_or_default();
    format!("r{fence}\"{text}\"{fence}")
}

impl Spelling {
    pub fn new(writer: &str, successor: Option<&str>, format: &str) -> Self {
        // Cargo names a test's program after its crate.
        let program = env::current_exe()
            .ok()
            .and_then(|path| Some(path.file_stem()?.to_str()?.to_owned()))
            .unwrap_or_default();
        let own = program.split('-').next().unwrap_or_default();
        let bare = |type_name: &str| respelled(type_name, &|path| last_of(path, 1).to_owned());
        let are_namesakes = successor.is_some_and(|successor| bare(successor) == bare(writer));
        // Another crate's path may lead through modules that are private, so its types go by their names.
        let in_code = |path: &str| match path.split_once("::") {
            Some((root, rest)) if root == own => format!("crate::{rest}"),
            Some(("std" | "alloc", rest)) if rest.starts_with("collections::") => {
                format!("std::collections::{}", last_of(rest, 1))
            }
            Some(("std" | "alloc" | "core", _)) => last_of(path, 1).to_owned(),
            Some((root, _)) if root == "truecopy_harness" || are_namesakes => path.to_owned(),
            _ => last_of(path, 1).to_owned(),
        };
        let shown = |type_name: &str| {
            respelled(type_name, &|path| last_of(path, if are_namesakes { 2 } else { 1 }).to_owned())
        };
        if successor == Some(writer) {
            // Two versions of one crate, which the test knows by names of its own.
            let (title, format) = (
                format!("{0} to another {0} in {1}", bare(writer), bare(format)),
                respelled(format, &in_code),
            );
            return Self { title, writer: "Old".to_owned(), successor: Some("New".to_owned()), format };
        }
        let types = Vec::from_iter([Some(writer), successor].into_iter().flatten().map(shown)).join(" to ");
        Self {
            title: format!("{types} in {}", bare(format)),
            writer: respelled(writer, &in_code),
            successor: successor.map(|successor| respelled(successor, &in_code)),
            format: respelled(format, &in_code),
        }
    }

    /// `None` for an example or a stored sample, which the audit's own test holds.
    pub fn test(&self, at: &str, cause: TypeCause, finding: &Finding, input: &Input) -> Option<String> {
        let Self { writer, format, .. } = self;
        let audit = match &self.successor {
            Some(successor) => {
                format!("truecopy_harness::audit_upgrade::<{writer}, {successor}, {format}>()")
            }
            None => format!("truecopy_harness::audit_type::<{writer}, {format}>()"),
        };
        let value = |input| format!("truecopy_harness::value::<{writer}>({})", raw(input));
        let body = match input {
            Input::Made(input) if finding.message().starts_with(super::trial::MAKING) => {
                format!("// An error will do.\n    let _ = {};", value(input))
            }
            Input::Made(input) => format!("{audit}\n        .assert_keeps({});", raw(input)),
            Input::Pair(one, other) => format!(
                "let one = {}.unwrap();\n    let other = {}.unwrap();\n    \
                 let encode = |value| <{format} as truecopy_harness::SerdeFormat>::encode(value).unwrap();\n    \
                 assert_ne!(encode(&one), encode(&other));",
                value(one),
                value(other)
            ),
            Input::Flaw => format!(
                "let report = {audit}.run();\n    assert!(report.findings().iter().all(|it| it.at() != {at:?}), \"{{report}}\");"
            ),
            Input::Example(_) | Input::Stored(_) => return None,
        };
        let words = format!("{at} {cause}").to_ascii_lowercase();
        let name = Vec::from_iter(
            words.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty()),
        )
        .join("_");
        let start = if name.starts_with(|first: char| first.is_ascii_digit()) { "at_" } else { "" };
        Some(format!("#[test]\nfn {start}{name}() {{\n    {body}\n}}\n"))
    }
}

//! Findings in words, and text that cannot act on a terminal, or hide or reorder what it shows.

use std::fmt;

use crate::{Finding, Timeline};

/// What is shown of a finding, in any medium. `Display` gives the short form that lists of findings use.
#[derive(Default)]
pub struct Facts<'a> {
    pub(crate) known: bool,
    pub(crate) at: Option<&'a str>,
    pub(crate) value: Option<&'a str>,
    pub(crate) types: Option<&'a str>,
    pub(crate) came_back: Option<&'a str>,
    pub(crate) message: Option<&'a str>,
    pub(crate) steps: &'a [String],
    pub(crate) timeline: Option<&'a Timeline>,
}

impl<'a> Facts<'a> {
    /// Those of `finding`.
    pub fn of(finding: &'a Finding) -> Self {
        let filing = finding.filing();
        Self {
            known: filing.known,
            at: filing.at.as_deref(),
            value: finding.value(),
            types: filing.types.as_deref(),
            came_back: finding.came_back(),
            message: Some(finding.message()).filter(|message| !message.is_empty()),
            steps: &filing.steps,
            timeline: finding.timeline(),
        }
    }

    /// Each fact that there is, with its label.
    pub fn rows(&self) -> impl Iterator<Item = (&'static str, &'a str)> {
        let rows = [
            ("Detail", self.message),
            ("To blame", self.at),
            ("Went in", self.value),
            ("Where", self.types),
            ("Came back", self.came_back),
        ];
        let rows = rows.into_iter().filter_map(|(label, fact)| Some((label, fact?)));
        rows.chain(self.steps.iter().map(|step| ("Step", step.as_str())))
    }

    /// How the threads took turns, if there were several.
    pub fn timeline(&self) -> Option<&'a Timeline> {
        self.timeline
    }
}

impl fmt::Display for Facts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.known { "(known) " } else { "" })?;
        self.at.iter().try_for_each(|at| write!(f, "at {at}: "))?;
        let mut more = Vec::from_iter(self.steps.iter().cloned());
        match (self.value.filter(|_| self.steps.is_empty()), self.came_back, self.message) {
            (Some(value), Some(back), message) => {
                write!(f, "{value}  came back as  {back}")?;
                more.extend(message.map(str::to_owned));
            }
            (Some(value), None, Some(message)) => write!(f, "{value}  gave  {message}")?,
            (value, _, message) => f.write_str(value.or(message).unwrap_or_default())?,
        }
        more.extend(self.types.map(|types| format!("where {types}")));
        more.extend(self.timeline.map(Timeline::to_string));
        more.iter().flat_map(|fact| fact.lines()).try_for_each(|line| write!(f, "\n        {line}"))
    }
}

/// One finding of a report: a heading, its examples, and how to replay the one that was saved at `path`.
pub(crate) fn listing<'a>(
    f: &mut fmt::Formatter<'_>,
    heading: &str,
    examples: impl IntoIterator<Item = Facts<'a>>,
    path: Option<&str>,
) -> fmt::Result {
    writeln!(f, "{heading}")?;
    let examples = Vec::from_iter(examples);
    examples.iter().try_for_each(|facts| writeln!(f, "    {facts}"))?;
    let which = if examples.len() > 1 { "the first is " } else { "" };
    path.iter().try_for_each(|path| writeln!(f, "    {which}saved as {}", printable(path)))
}

/// All that is known of a finding that occurred in `place`, with its case as `description` words it.
pub fn explain(place: &str, finding: &Finding, description: &str) -> String {
    let (kind, oracle) = (finding.kind(), finding.oracle());
    let mut text = format!("A finding in {place}\n\n");
    text += &format!("  Kind       {kind}. {}\n  Oracle     {oracle}. {}\n", kind.about(), oracle.about());
    text.extend(Facts::of(finding).rows().map(|(label, fact)| format!("  {label:<11}{fact}\n")));
    text += &section("The case", description);
    text.extend(finding.timeline().map(|timeline| section("The threads", &timeline.to_string())));
    text.extend(finding.filing().test.as_ref().map(|test| section("As a test", test)));
    text
}

/// An indented block under a title.
pub fn section(title: &str, body: &str) -> String {
    body.lines().fold(format!("\n{title}:\n"), |text, line| text + "  " + line + "\n")
}

/// `text` on one line, with every hidden character escaped.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            safe.extend(character.escape_debug());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// As [`printable`], but line breaks stay.
pub fn printable_lines(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(printable)).join("\n")
}

/// Controls, and all else that Rust does not count as printable, such as the marks that reverse text.
pub fn is_hidden(character: char) -> bool {
    if character.is_ascii() {
        return character.is_control();
    }
    // After a letter, so that a combining accent counts as printable.
    String::from_iter(['a', character]).escape_debug().nth(2).is_some()
}

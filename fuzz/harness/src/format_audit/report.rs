//! What an audit found.

use std::fmt;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::property::{Case, cause_of, wording};
use super::rounds::SAMPLES;
use super::{Cause, Feature, FormatAudit, FormatCase, Harm, Loss};
use crate::Finding;
use crate::pipeline::{Archive, Found, Group, SavedAt};
use crate::text::{self, Facts};

/// How many examples a finding shows, and how many if their messages all differ.
const EXAMPLES: usize = 3;
const DISTINCT_EXAMPLES: usize = 5;

/// What a format loses. `Display` lists its findings and serde's own losses, and then a test for each
/// undeclared finding.
// Saved results hold this type, so a new field needs a default.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[must_use = "an audit fails no test until `assert_no_new_losses` is called"]
pub struct FormatReport {
    format: String,
    seed: u64,
    samples: usize,
    samples_left_out: usize,
    findings: Vec<FormatFinding>,
    caveats: Vec<FormatFinding>,
    stale: Vec<Loss>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    not_saved: Option<String>,
}

/// One kind of loss that was seen.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FormatFinding {
    harm: Harm,
    feature: Feature,
    declared: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cause: Option<Cause>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
    pub(super) examples: Vec<FormatExample>,
}

/// A small input that shows a loss. All its text is safe to print to a terminal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FormatExample {
    input: String,
    types: Option<String>,
    came_back: Option<String>,
    message: Option<String>,
    test: String,
    #[serde(default)]
    path: SavedAt,
}

/// The smallest example of each wording, and then the next smallest if those are few.
fn varied(alike: &[Group<FormatCase>]) -> impl Iterator<Item = &Group<FormatCase>> {
    let is_first =
        |at: &usize| alike[..*at].iter().all(|other| wording(&other.finding) != wording(&alike[*at].finding));
    let (mut chosen, repeats): (Vec<_>, Vec<_>) = (0..alike.len()).partition(is_first);
    chosen.truncate(DISTINCT_EXAMPLES);
    chosen.extend(repeats.into_iter().take(EXAMPLES.saturating_sub(chosen.len())));
    chosen.sort_unstable();
    chosen.into_iter().map(|at| &alike[at])
}

impl FormatReport {
    pub(super) fn new(
        format: &FormatAudit,
        seed: u64,
        mut found: Found<FormatCase>,
        mut archive: Archive,
    ) -> Self {
        let heading = |Group { finding, .. }: &Group<_>| {
            (
                cause_of(finding),
                Harm::of(finding),
                cause_of(finding).is_none().then(|| Loss::of(finding).feature()),
            )
        };
        // The plain attack on a length comes before a round trip that stumbles on one.
        let is_round_trip = |group: &Group<FormatCase>| matches!(group.case.0, Case::Sample { .. });
        found.groups.sort_by_key(|group| {
            (heading(group), is_round_trip(group), group.size, group.finding.filing().needs.len())
        });
        let listed = found.groups.chunk_by(|one, other| heading(one) == heading(other)).map(|alike| {
            let (cause, harm, feature) = heading(&alike[0]);
            let title = format!(
                "{harm}-{}",
                cause.map(Cause::name).or(feature.map(Feature::name)).unwrap_or_default()
            );
            let examples =
                varied(alike).map(|group| FormatExample::new(&group.finding, archive.save(group, &title)));
            FormatFinding::new(format, &alike[0].finding, examples.collect())
        });
        let (findings, caveats): (Vec<_>, Vec<_>) = listed.partition(|finding| finding.cause.is_none());
        let is_absent = |known: &Loss| !findings.iter().any(|finding| known.covers(finding.loss()));
        let stale = format.known_losses.iter().copied().filter(is_absent).collect();
        let (samples, samples_left_out) = (SAMPLES - found.left_out, found.left_out);
        Self {
            format: format.name(),
            seed,
            samples,
            samples_left_out,
            findings,
            caveats,
            stale,
            not_saved: archive.failure,
        }
    }

    /// The name of the format.
    pub fn format(&self) -> &str {
        &self.format
    }

    /// How many samples were not run, because they were like one that killed or hung the format.
    pub fn samples_left_out(&self) -> usize {
        self.samples_left_out
    }

    /// Every loss, declared or not, worst first.
    pub fn findings(&self) -> &[FormatFinding] {
        &self.findings
    }

    /// What serde itself loses on the way through this format, as it does through one that loses nothing, by
    /// [cause](FormatFinding::cause). These are not held against the format, and fail no test.
    pub fn caveats(&self) -> &[FormatFinding] {
        &self.caveats
    }

    /// The declared losses that did not occur.
    pub fn stale_declarations(&self) -> &[Loss] {
        &self.stale
    }

    /// Whether every finding is a known loss.
    pub fn is_clean(&self) -> bool {
        self.new_findings().next().is_none()
    }

    /// Makes the audit a test. Declared losses that did not occur are noted on standard error.
    ///
    /// # Panics
    ///
    /// On a loss that is not among [`KNOWN_LOSSES`](crate::SerdeFormat::KNOWN_LOSSES), with the whole report.
    #[track_caller]
    pub fn assert_no_new_losses(&self) {
        let new: String = self.new_findings().map(|finding| format!("    {},\n", finding.loss())).collect();
        assert!(new.is_empty(), "{self}\nTo accept these losses, add them to KNOWN_LOSSES:\n{new}");
        // Not `eprint!`, which a passing test would swallow. A note that cannot be written is no failure.
        let _ = io::stderr().write_all(self.stale_notes().as_bytes());
    }

    fn new_findings(&self) -> impl Iterator<Item = &FormatFinding> {
        self.findings.iter().filter(|finding| !finding.declared)
    }

    fn stale_notes(&self) -> String {
        let note = |loss| format!("note: {} declares {loss}, which no longer occurs\n", self.format);
        self.stale.iter().map(note).collect()
    }
}

/// The alternate form, `{:#}`, has the tests of declared findings too.
impl fmt::Display for FormatReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (all, new) = (self.findings.len(), self.new_findings().count());
        let mut count = match (all, new) {
            (0, _) if self.caveats.is_empty() => "no findings".to_owned(),
            (0, _) => "no loss of its own".to_owned(),
            (1, 1) => "1 finding".to_owned(),
            (1, _) => "1 declared finding".to_owned(),
            _ if all == new => format!("{all} findings"),
            _ => format!("{all} findings ({} declared)", all - new),
        };
        if let kinds @ 1.. = self.caveats.len() {
            count += &format!(
                ", and {kinds} kind{} of loss that serde causes,",
                if kinds == 1 { "" } else { "s" }
            );
        }
        writeln!(f, "{}: {count} in {} samples (seed {})", self.format, self.samples, self.seed)?;
        if self.samples_left_out > 0 {
            writeln!(
                f,
                "{} more samples were left out, for fear of another abort or hang.",
                self.samples_left_out
            )?;
        }
        self.findings.iter().try_for_each(|finding| write!(f, "\n{finding}"))?;
        if !self.caveats.is_empty() {
            writeln!(
                f,
                "\nserde itself causes the losses below. They are not held against {}.",
                self.format
            )?;
        }
        self.caveats.iter().try_for_each(|caveat| write!(f, "\n{caveat}"))?;
        if !self.stale.is_empty() {
            write!(f, "\n{}", self.stale_notes())?;
        }
        self.not_saved.iter().try_for_each(|reason| writeln!(f, "\nnote: {}", text::printable(reason)))?;
        let shows_all = f.alternate();
        let tested = self.findings.iter().filter(|finding| shows_all || !finding.declared);
        tested.filter_map(|finding| finding.examples.first()).try_for_each(|it| write!(f, "\n{}", it.test))
    }
}

impl FormatFinding {
    pub(super) fn new(format: &FormatAudit, finding: &Finding, examples: Vec<FormatExample>) -> Self {
        let (loss, harm, cause) = (Loss::of(finding), Harm::of(finding), cause_of(finding));
        Self {
            harm,
            feature: loss.feature(),
            declared: format.declares(loss),
            cause,
            remedy: format.remedy(loss),
            examples,
        }
    }

    /// What happens.
    pub fn harm(&self) -> Harm {
        self.harm
    }

    /// What it happens to.
    pub fn feature(&self) -> Feature {
        self.feature
    }

    /// Both together, as a format would declare them.
    pub fn loss(&self) -> Loss {
        Loss::new(self.harm, self.feature)
    }

    /// Whether the format declares it among its known losses.
    pub fn is_known(&self) -> bool {
        self.declared
    }

    /// Why serde loses it, if it is one of the [`caveats`](FormatReport::caveats).
    pub fn cause(&self) -> Option<Cause> {
        self.cause
    }

    /// What mends it, where that is known.
    pub fn remedy(&self) -> Option<&str> {
        self.remedy.as_deref()
    }

    /// A few different examples, smallest first. There is at least one.
    pub fn examples(&self) -> &[FormatExample] {
        &self.examples
    }
}

impl fmt::Display for FormatFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut heading = match self.cause {
            Some(cause) => format!("{} by serde: {cause}. {}", self.harm, cause.about()),
            None => {
                format!("{}: {}{}", self.harm, self.feature, if self.declared { " (declared)" } else { "" })
            }
        };
        heading.extend(self.remedy.iter().map(|remedy| format!("\n    {remedy}")));
        let path = self.examples.first().and_then(FormatExample::path);
        text::listing(f, &heading, self.examples.iter().map(FormatExample::facts), path)
    }
}

impl FormatExample {
    pub(super) fn new(finding: &Finding, path: Option<String>) -> Self {
        let Facts { value, types, came_back, message, .. } = Facts::of(finding);
        let [input, types, came_back, message] =
            [value, types, came_back, message].map(|fact| fact.map(str::to_owned));
        let (input, test) = (input.unwrap_or_default(), finding.filing().test.clone().unwrap_or_default());
        Self { input, types, came_back, message, test, path: SavedAt(path) }
    }

    /// The file in which it was saved, for `truecopy replay`.
    pub fn path(&self) -> Option<&str> {
        self.path.0.as_deref()
    }

    /// What a report shows of it.
    pub fn facts(&self) -> Facts<'_> {
        let (types, came_back, message) = (self.types(), self.came_back(), self.message());
        Facts { value: Some(&self.input), types, came_back, message, ..Facts::default() }
    }

    /// The value that was written or the bytes that were read, in Rust. A long one is cut short.
    pub fn input(&self) -> &str {
        &self.input
    }

    /// The definitions that [`input`](FormatExample::input) cannot be understood without.
    pub fn types(&self) -> Option<&str> {
        self.types.as_deref()
    }

    /// The value that was read, if reading succeeded.
    pub fn came_back(&self) -> Option<&str> {
        self.came_back.as_deref()
    }

    /// The format's own error or panic message, or the last words of the process.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// A `#[test]` function on ordinary derived types, which fails for as long as the loss occurs.
    pub fn test(&self) -> &str {
        &self.test
    }
}

impl fmt::Display for FormatExample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Facts { types: None, ..self.facts() }.fmt(f)
    }
}

//! What an audit found.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::{fmt, iter};

use serde::{Deserialize, Serialize};

use super::case::Case;
use super::filing::cause_of;
use super::rounds::SAMPLES;
use super::{Cause, Feature, FormatAudit, FormatCase, Harm, Loss, declaration};
use crate::Finding;
use crate::pipeline::{Archive, Found, Group, SavedAt};
use crate::text::{self, Facts};

/// A finding has an example of each of its causes, and others up to this many.
const EXAMPLES: usize = 3;
/// How many examples of serde's own loss, or of a declared one, are worth reading.
const MOST_KNOWN_EXAMPLES: usize = 5;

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
    #[serde(default)]
    probes_left_out: usize,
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
    #[serde(default, skip_serializing_if = "String::is_empty")]
    declaration: String,
    #[serde(default)]
    path: SavedAt,
}

/// The plainest example of each cause, and then the next smallest if those are few. Each comes with the plainest of its
/// cause. `alike` is sorted by size.
fn varied<'g>(alike: &[&'g Group<FormatCase>]) -> Vec<(&'g Group<FormatCase>, &'g Finding)> {
    let accounts_for = |plainer: usize, at: usize| {
        let [plainer_finding, finding] = [plainer, at].map(|at| &alike[at].finding);
        plainer_finding.filing().cause == finding.filing().cause
            && match cause_of(finding) {
                Some(_) => plainer < at,
                None => plainer != at && declaration::accounts_for(plainer_finding, finding),
            }
    };
    let is_plainest = |&at: &usize| {
        (0..alike.len()).all(|other| !accounts_for(other, at) || other > at && accounts_for(at, other))
    };
    let (mut chosen, repeats): (Vec<_>, Vec<_>) = (0..alike.len()).partition(is_plainest);
    if cause_of(&alike[0].finding).is_some() {
        chosen.truncate(MOST_KNOWN_EXAMPLES);
    }
    let plainest =
        |at: usize| chosen.iter().find(|&&plain| accounts_for(plain, at)).map_or(at, |&plain| plain);
    let repeats = repeats.iter().take(EXAMPLES.saturating_sub(chosen.len()));
    chosen.iter().chain(repeats).map(|&at| (alike[at], &alike[plainest(at)].finding)).collect()
}

/// A loss after unknown calls is no news if a history has shown what calls can do.
fn drop_echoes_of_histories(groups: &mut Vec<Group<FormatCase>>) {
    let shows_state = |Group { finding, .. }: &Group<_>| {
        declaration::is_of_state(Loss::of(finding)) && !declaration::is_echo(finding)
    };
    if groups.iter().any(shows_state) {
        groups.retain(|group| !declaration::is_echo(&group.finding));
    }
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
        // A round trip is the plainest example, except of a length that is trusted, which it only stumbles on.
        let is_later = |group: &Group<FormatCase>| {
            matches!(group.case.0, Case::Sample { .. })
                == (Loss::of(&group.finding).feature() == Feature::LengthPrefix)
        };
        drop_echoes_of_histories(&mut found.groups);
        found.groups.sort_by_key(|group| {
            (heading(group), is_later(group), group.size, group.finding.filing().needs.len())
        });
        let own = found.groups.partition_point(|group| cause_of(&group.finding).is_none());
        let (declared, stale) = declaration::settle(
            format.known_losses,
            &Vec::from_iter(found.groups[..own].iter().map(|group| &group.finding)),
        );
        let mut groups =
            Vec::from_iter(found.groups.iter().zip(declared.into_iter().chain(iter::repeat(false))));
        groups.sort_by_key(|&(group, declared)| (heading(group), declared));
        let listed = groups
            .chunk_by(|one, other| (heading(one.0), one.1) == (heading(other.0), other.1))
            .map(|alike| {
                let ((cause, harm, feature), declared) = (heading(alike[0].0), alike[0].1);
                let title = format!(
                    "{harm}-{}",
                    cause.map(Cause::name).or(feature.map(Feature::name)).unwrap_or_default()
                );
                let examples = varied(&Vec::from_iter(alike.iter().map(|alike| alike.0)));
                let examples = examples.into_iter().map(|(group, plainest)| {
                    FormatExample::new(&group.finding, plainest, archive.save(group, &title))
                });
                // No declaration is needed for serde's own loss, and one is noted only by its kind.
                let is_of_declared_kind =
                    || format.known_losses.iter().any(|known| known.covers(Loss::of(&alike[0].0.finding)));
                FormatFinding::new(
                    format,
                    &alike[0].0.finding,
                    declared || cause.is_some() && is_of_declared_kind(),
                    examples.collect(),
                )
            });
        let (findings, caveats) = listed.partition(|finding| finding.cause.is_none());
        let (samples, samples_left_out) = (SAMPLES - found.left_out, found.left_out);
        Self {
            format: format.name(),
            seed,
            samples,
            samples_left_out,
            probes_left_out: found.passed_over(),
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
        let new = String::from_iter(self.missing_declarations().map(|loss| format!("    {loss},\n")));
        assert!(new.is_empty(), "{self}\nTo accept these losses, add them to KNOWN_LOSSES:\n{new}");
        // Not `eprint!`, which a passing test would swallow. A note that cannot be written is no failure.
        let _ = io::stderr().write_all(self.stale_notes().as_bytes());
    }

    /// The Rust that would declare each cause of the findings that are not known, and no other.
    pub fn missing_declarations(&self) -> impl Iterator<Item = &str> {
        let mut seen = BTreeSet::new();
        let all = self.new_findings().flat_map(|finding| &finding.examples).map(FormatExample::declaration);
        all.filter(move |&loss| !loss.is_empty() && seen.insert(loss))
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
        if self.probes_left_out > 0 {
            writeln!(
                f,
                "{} hostile inputs or other probes were not tried, because one before them aborted, hung or nearly did.",
                self.probes_left_out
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
    pub(super) fn new(
        format: &FormatAudit,
        finding: &Finding,
        declared: bool,
        examples: Vec<FormatExample>,
    ) -> Self {
        let (loss, harm, cause) = (Loss::of(finding), Harm::of(finding), cause_of(finding));
        Self { harm, feature: loss.feature(), declared, cause, remedy: format.remedy(loss), examples }
    }

    /// What happens.
    pub fn harm(&self) -> Harm {
        self.harm
    }

    /// What it happens to.
    pub fn feature(&self) -> Feature {
        self.feature
    }

    /// Both together. Each example has [a narrower declaration](FormatExample::declaration).
    pub fn loss(&self) -> Loss {
        Loss::new(self.harm, self.feature)
    }

    /// Whether the format declares it among its known losses. If it declares only some of the causes of one harm to one
    /// feature, those and the rest are two findings.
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

    /// The smallest example of each cause, and then others if those are few. There is at least one.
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
        let shown = if self.declared { MOST_KNOWN_EXAMPLES } else { usize::MAX };
        text::listing(f, &heading, self.examples.iter().take(shown).map(FormatExample::facts), path)
    }
}

impl FormatExample {
    /// It is declared as `plainest` is, which has the same cause.
    pub(super) fn new(finding: &Finding, plainest: &Finding, path: Option<String>) -> Self {
        let Facts { value, types, came_back, message, .. } = Facts::of(finding);
        let [input, types, came_back, message] =
            [value, types, came_back, message].map(|fact| fact.map(str::to_owned));
        let (input, test) = (input.unwrap_or_default(), finding.filing().test.clone().unwrap_or_default());
        let declaration =
            cause_of(finding).map_or_else(|| declaration::narrowest(plainest), |_| String::new());
        Self { input, types, came_back, message, test, declaration, path: SavedAt(path) }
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

    /// The narrowest [`Loss`] that would declare its cause, in Rust. Empty for one of serde's own.
    pub fn declaration(&self) -> &str {
        &self.declaration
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

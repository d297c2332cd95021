//! What the audit of a type found, and how much of the type it reached.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::TypeCause;
use super::atlas::Atlas;
use super::declarations::{self, Declarations};
use super::property::Case;
use super::rounds::Reach;
use super::trial::cause_of;
use crate::pipeline::{Archive, Found, SavedAt};
use crate::text::{self, Facts, printable};
use crate::{Finding, Harm};

/// So many fields are listed for one cause or one reason, unless all are asked for.
const MOST_LISTED: usize = 12;

/// What a type loses. `Display` lists the findings, what was not reached, and a test for each cause. The alternate form,
/// `{:#}`, leaves no field out, and lists those that were reached too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[must_use = "an audit fails no test until `assert_no_new_losses` is called"]
pub struct TypeReport {
    title: String,
    values: usize,
    compared: usize,
    left_out: usize,
    /// How many stored samples were read, if any were.
    pub(super) stored: usize,
    findings: Vec<TypeFinding>,
    parts: Vec<TypePart>,
    pub(super) notes: Vec<String>,
}

/// One cause of loss in one field or variant. All its text is safe to print to a terminal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TypeFinding {
    finding: Finding,
    values: Vec<String>,
    path: SavedAt,
}

/// A field or a variant of the type, or of a type inside it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TypePart {
    name: String,
    is_variant: bool,
    is_made: bool,
    why_untried: Option<String>,
    is_waived: bool,
}

fn counted(count: usize, what: &str) -> String {
    format!("{count} {what}{}", if count == 1 { "" } else { "s" })
}

fn parts(
    atlas: &Atlas,
    reach: &Reach,
    findings: &[TypeFinding],
    declarations: &Declarations,
) -> Vec<TypePart> {
    let part = |(name, part): (String, super::atlas::Part)| {
        let is_tried = reach.tried.contains(&name) && part.obstacle.is_none();
        let hindrance = reach.hidden.get(&name).filter(|_| part.obstacle.is_none());
        let why = match (part.obstacle, hindrance) {
            (Some(obstacle), _) => obstacle,
            (_, Some(at)) => format!("every value that has it fails at {at}"),
            _ => "no value that has it was taken".to_owned(),
        };
        let name = printable(&name);
        // One that is itself at fault has had its verdict, and so have the fields of a variant that is.
        let is_at_fault = |finding: &TypeFinding| {
            name.strip_prefix(finding.at()).is_some_and(|rest| {
                rest.is_empty() || rest.starts_with('.') && finding.cause() == TypeCause::Shadowed
            })
        };
        let why_untried = Some(printable(&why)).filter(|_| !is_tried && !findings.iter().any(is_at_fault));
        let (is_made, is_waived) =
            (is_tried || hindrance.is_some(), why_untried.is_some() && declarations.waives(&name));
        TypePart { name, is_variant: part.is_variant, is_made, why_untried, is_waived }
    };
    atlas.parts().into_iter().map(part).collect()
}

impl TypeReport {
    pub(super) fn new(
        title: &str,
        atlas: &Atlas,
        (mut found, reach): (Found<Case>, Reach),
        declarations: &Declarations,
        mut archive: Archive,
    ) -> Self {
        let heading = |finding: &Finding| (cause_of(finding), finding.filing().at.clone());
        // One cause may do several harms, and the worst is shown.
        found.groups.sort_by_cached_key(|group| {
            (group.finding.filing().known, heading(&group.finding), Harm::of(&group.finding), group.size)
        });
        found.groups.dedup_by(|one, other| {
            heading(&one.finding) == heading(&other.finding)
                && one.finding.place_of_panic() == other.finding.place_of_panic()
        });
        let findings = Vec::from_iter(found.groups.iter().map(|group| {
            let title = format!("{}-{}", Harm::of(&group.finding), cause_of(&group.finding));
            let (values, path) = (group.case.input.spelled(), SavedAt(archive.save(group, &title)));
            TypeFinding { finding: group.finding.clone(), values, path }
        }));
        let parts = parts(atlas, &reach, &findings, declarations);
        let is_stale = |(pattern, cause): &&(String, TypeCause)| {
            !findings.iter().any(|it| it.cause() == *cause && declarations::matches(pattern, it.at()))
        };
        let is_needless = |pattern: &&String| {
            !parts.iter().any(|it| it.is_waived && declarations::matches(pattern, &it.name))
        };
        let stale =
            declarations.known.iter().filter(is_stale).map(|(at, cause)| declarations::spelled(at, *cause));
        let stale = stale
            .chain(declarations.waived.iter().filter(is_needless).map(|part| format!(".waive({part:?})")));
        let notes = stale
            .map(|call| format!("{call} is not needed"))
            .chain(archive.failure.as_deref().map(printable))
            .collect();
        let Reach { values, compared, left_out, .. } = reach;
        Self {
            title: printable(title),
            values,
            compared,
            left_out: left_out + found.left_out,
            stored: 0,
            findings,
            parts,
            notes,
        }
    }

    /// Today's values are then only candidates for new samples, and what they miss says nothing of the old ones.
    pub(super) fn of_stored_only(mut self) -> Self {
        self.parts.clear();
        self.notes.retain(|note| !note.starts_with(".waive("));
        Self { values: 0, compared: 0, left_out: 0, ..self }
    }

    /// Every loss, with those that are not declared first.
    pub fn findings(&self) -> &[TypeFinding] {
        &self.findings
    }

    /// Every field and variant that is known, reached or not.
    pub fn parts(&self) -> &[TypePart] {
        &self.parts
    }

    /// How many values were made and written, or stored samples read.
    pub fn values(&self) -> usize {
        self.values + self.stored
    }

    fn is_blank(&self) -> bool {
        self.compared + self.stored == 0
    }

    /// Whether some value was read back, every finding is declared, and every part was tried or is waived.
    pub fn is_clean(&self) -> bool {
        !self.is_blank() && self.missing_declarations().next().is_none()
    }

    fn missing_declarations(&self) -> impl Iterator<Item = String> {
        let known = self.findings.iter().filter(|it| !it.is_known()).map(TypeFinding::declaration);
        let untried = self.parts.iter().filter(|it| it.why_untried.is_some() && !it.is_waived);
        let mut seen = BTreeSet::new();
        known
            .chain(untried.map(|part| format!(".waive({:?})", part.name)))
            .filter(move |call| seen.insert(call.clone()))
    }

    /// Makes the audit a test. Declarations that are no longer needed are noted on standard error.
    ///
    /// # Panics
    ///
    /// Unless it [is clean](TypeReport::is_clean), with the whole report.
    #[track_caller]
    pub fn assert_no_new_losses(&self) {
        let mut calls = String::from_iter(self.missing_declarations().map(|call| format!("    {call}\n")));
        if !calls.is_empty() {
            calls.insert_str(0, "\nTo accept these, add to the audit:\n");
        }
        assert!(self.is_clean(), "{self}{calls}");
        // Not `eprint!`, which a passing test would swallow. A note that cannot be written is no failure.
        let notes =
            String::from_iter(self.notes.iter().map(|note| format!("note: {}: {note}\n", self.title)));
        let _ = io::stderr().write_all(notes.as_bytes());
    }

    fn summary(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut count = if self.findings.is_empty() {
            "no findings".to_owned()
        } else {
            counted(self.findings.len(), "finding")
        };
        if let declared @ 1.. = self.findings.iter().filter(|it| it.is_known()).count() {
            count += &format!(" ({declared} declared)");
        }
        let tried = if self.stored > 0 {
            counted(self.stored, "stored sample")
        } else {
            counted(self.values, "value")
        };
        writeln!(f, "{}: {count} in {tried}", self.title)?;
        if !self.parts.is_empty() {
            let share = |is_variant, what| {
                let all = self.parts.iter().filter(|part| part.is_variant == is_variant);
                format!(
                    "{} of {}",
                    all.clone().filter(|part| part.is_made).count(),
                    counted(all.count(), what)
                )
            };
            writeln!(f, "Reached {} and {}.", share(false, "field"), share(true, "variant"))?;
        }
        if self.is_blank() {
            writeln!(f, "No value was read back, so the audit cannot pass.")?;
        }
        if self.left_out > 0 {
            writeln!(f, "{} left out, for fear of another abort or hang.", counted(self.left_out, "value"))?;
        }
        Ok(())
    }

    fn list_parts(&self, f: &mut fmt::Formatter<'_>, most: usize) -> fmt::Result {
        let mut untried = Vec::from_iter(self.parts.iter().filter(|part| part.why_untried.is_some()));
        let heading = |part: &TypePart| (part.is_waived, part.is_made);
        // What needs an example comes before all that only waits for it.
        untried.sort_by_key(|part| {
            (
                heading(part),
                part.why_untried()
                    .is_some_and(|why| why.starts_with("it needs") || why.starts_with("no value")),
            )
        });
        for alike in untried.chunk_by(|one, other| heading(one) == heading(other)) {
            let heading = match heading(alike[0]) {
                (true, _) => "waived:",
                (_, true) => "not checked: mend the other finding first.",
                _ => "not reached: give the audit an example that has it.",
            };
            writeln!(f, "\n{heading}")?;
            alike.iter().take(most).try_for_each(|part| {
                writeln!(f, "    {}: {}", part.name, part.why_untried().unwrap_or_default())
            })?;
            more(f, alike.len(), most)?;
        }
        if f.alternate() {
            let reached = Vec::from_iter(self.parts.iter().filter(|part| part.is_made).map(TypePart::name));
            f.write_str(&text::section("reached", &reached.join("\n")))?;
        }
        Ok(())
    }
}

fn more(f: &mut fmt::Formatter<'_>, count: usize, most: usize) -> fmt::Result {
    if count > most { writeln!(f, "    and {} more", count - most) } else { Ok(()) }
}

impl fmt::Display for TypeReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary(f)?;
        let most = if f.alternate() { usize::MAX } else { MOST_LISTED };
        let causes = || {
            self.findings
                .chunk_by(|one, other| (one.cause(), one.is_known()) == (other.cause(), other.is_known()))
        };
        for alike in causes() {
            writeln!(f)?;
            text::listing(
                f,
                &alike[0].heading(),
                alike.iter().take(most).map(TypeFinding::facts),
                alike[0].path(),
            )?;
            more(f, alike.len(), most)?;
        }
        self.list_parts(f, most)?;
        self.notes.iter().try_for_each(|note| writeln!(f, "\nnote: {note}"))?;
        let shown = if f.alternate() { usize::MAX } else { 1 };
        let tests = causes()
            .filter(|alike| !alike[0].is_known())
            .flat_map(|alike| alike.iter().filter_map(TypeFinding::test).take(shown));
        tests.into_iter().try_for_each(|test| write!(f, "\n{test}"))
    }
}

impl TypeFinding {
    pub(super) fn unsaved(finding: Finding) -> Self {
        Self { finding, values: Vec::new(), path: SavedAt::default() }
    }

    /// The field, as `Type.field`, or the variant, as `Enum::Variant`, by the names that serde is given.
    pub fn at(&self) -> &str {
        self.finding.filing().at.as_deref().unwrap_or_default()
    }

    /// What happens to the value.
    pub fn harm(&self) -> Harm {
        Harm::of(&self.finding)
    }

    /// Why it happens.
    pub fn cause(&self) -> TypeCause {
        cause_of(&self.finding)
    }

    /// Whether the audit declares it.
    pub fn is_known(&self) -> bool {
        self.finding.filing().known
    }

    /// The part of the smallest value that is lost, what came back in its place, and the error.
    pub fn finding(&self) -> &Finding {
        &self.finding
    }

    /// The smallest value that shows it, spelled for [`value`](super::value), or two that are written alike. There is none
    /// where deserializing cannot make one, as for a variant that another shadows.
    pub fn values(&self) -> &[String] {
        &self.values
    }

    /// A `#[test]` function that fails for as long as the loss occurs. A stored sample is its own test, and so is an
    /// example that cannot be made again by deserializing.
    pub fn test(&self) -> Option<&str> {
        self.finding.filing().test.as_deref()
    }

    /// The call on a [`TypeAudit`](super::TypeAudit) that accepts it.
    pub fn declaration(&self) -> String {
        declarations::spelled(self.at(), self.cause())
    }

    /// The file in which it was saved, for `truecopy replay`.
    pub fn path(&self) -> Option<&str> {
        self.path.0.as_deref()
    }

    fn heading(&self) -> String {
        let (cause, declared) = (self.cause(), if self.is_known() { " (declared)" } else { "" });
        format!("{cause}{declared}: {}\n    To mend: {}", cause.about(), cause.mend())
    }

    fn facts(&self) -> Facts<'_> {
        Facts { known: false, ..Facts::of(&self.finding) }
    }
}

impl fmt::Display for TypeFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::listing(f, &self.heading(), [self.facts()], self.path())
    }
}

impl TypePart {
    /// As [`TypeFinding::at`] spells it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is a variant, and not a field.
    pub fn is_variant(&self) -> bool {
        self.is_variant
    }

    /// Whether some value had it. An option or a collection had to hold something.
    pub fn is_reached(&self) -> bool {
        self.is_made
    }

    /// Why nothing is known of it: it was not reached, or only in values that failed elsewhere.
    pub fn why_untried(&self) -> Option<&str> {
        self.why_untried.as_deref()
    }
}

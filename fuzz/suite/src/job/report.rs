//! What the audit of one serializer found, refused and could not do.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use truecopy_harness::Finding;
use truecopy_harness::pipeline::{Archive, Found, Group};
use truecopy_harness::text::{Facts, printable};

use super::case::{Case, Check, Subject, name_of};
use super::property::JobChecks;
use super::{SUBJECT, reproducer};

/// So many refused values are shown for one exception.
const MOST_LISTED: usize = 4;

/// What an audit notes as it goes.
#[derive(Default)]
pub(super) struct Tally {
    pub serializer: Option<String>,
    pub notes: Vec<String>,
    pub not_built: Vec<NotBuilt>,
    pub cases: BTreeMap<Check, usize>,
    pub refused: BTreeMap<String, Vec<String>>,
    pub left_out: usize,
}

/// The audit of one serializer. All its text is safe to print to a terminal, except the source of a test.
#[derive(Debug, Serialize)]
pub struct SerializerReport {
    /// As the command line has it.
    pub name: String,
    /// The class of the serializer, if one could be made.
    pub serializer: Option<String>,
    /// The verdict.
    pub status: Status,
    /// What stopped the audit.
    pub error: Option<String>,
    /// How long it took.
    pub seconds: f64,
    /// Each check, in the order in which they run.
    pub checks: Vec<Attempted>,
    /// The breaches of the contract.
    pub findings: Vec<JobFinding>,
    /// The values that it turned down, which are no findings.
    pub refused: Vec<Refusal>,
    /// The classes of which no value was tried.
    pub not_built: Vec<NotBuilt>,
    /// Why Flink chose this serializer, and whatever else is worth knowing.
    pub notes: Vec<String>,
}

/// The verdict on a serializer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Every check ran, on values of every class, and found nothing.
    Sound,
    /// It has a finding.
    Faulty,
    /// It has none, and something could not be made or run.
    NotAudited,
}

/// How often one check was made.
#[derive(Debug, Serialize)]
pub struct Attempted {
    /// Its name.
    pub check: String,
    /// The cases that had a value to check. For threads, each is one schedule.
    pub cases: usize,
}

/// One exception with which a serializer turns values down.
#[derive(Debug, Serialize)]
pub struct Refusal {
    /// Its class, and where it is thrown.
    pub exception: String,
    /// Such as `Order.note = null`.
    pub values: Vec<String>,
}

/// A class of which no value could be made.
#[derive(Debug, Serialize)]
pub struct NotBuilt {
    /// Its name.
    pub class: String,
    /// The first field that holds one.
    pub field: Option<String>,
    /// Why not.
    pub reason: String,
}

/// One breach of the contract, shrunk. Saved results may hold this.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JobFinding {
    /// The check that failed.
    pub check: String,
    /// What that check asks.
    pub rule: String,
    /// How it failed.
    pub finding: Finding,
    /// Its values, and what each thread does.
    pub steps: Vec<String>,
    /// The file for `truecopy replay`.
    pub path: Option<String>,
    /// The source of a JUnit test that fails for as long as the fault occurs.
    pub test: String,
    /// Where that is saved.
    pub test_path: Option<String>,
}

impl JobFinding {
    pub(super) fn saved(group: &Group<Case>, archive: &mut Archive) -> Self {
        let Group { case, finding, .. } = group;
        let (class, test) = reproducer::test(case, finding);
        let path = archive.save(group, class.trim_end_matches("Test"));
        let test_path = path.as_deref().and_then(|path| {
            archive.write(&Path::new(path).with_extension("").join(class + ".java"), test.as_bytes())
        });
        let steps = case.lines().iter().map(|line| printable(line)).collect();
        Self {
            check: name_of(case.check),
            rule: case.check.about().to_owned(),
            finding: finding.clone(),
            steps,
            path,
            test,
            test_path,
        }
    }
}

impl SerializerReport {
    pub(super) fn new(
        checks: &JobChecks<'_>,
        tally: Tally,
        mut found: Found<Case>,
        folder: &Path,
        time: Duration,
    ) -> Self {
        let Tally { serializer, mut notes, not_built, cases, refused, left_out } = tally;
        let mut archive = Archive::in_folder(folder, SUBJECT);
        found.groups.sort_by_key(|group| group.case.check);
        let findings =
            Vec::from_iter(found.groups.iter().map(|group| JobFinding::saved(group, &mut archive)));
        let error = checks.obstacle();
        if let (Subject::Class { .. }, Some(serializer)) = (&checks.subject, &serializer) {
            notes.insert(0, format!("Flink chose {serializer}."));
        }
        notes.extend(
            checks.printed.take().map(|line| format!("The job's code printed, starting with: {line}")),
        );
        if left_out > 0 && error.is_none() {
            notes.push(format!("{left_out} cases were left out, since the JVM hung or died."));
        }
        notes.extend(archive.failure);
        let status = match () {
            _ if !findings.is_empty() => Status::Faulty,
            _ if error.is_some()
                || !not_built.is_empty()
                || cases.get(&Check::Threads).is_none_or(|&it| it == 0) =>
            {
                Status::NotAudited
            }
            _ => Status::Sound,
        };
        let refusal = |(exception, values): (String, Vec<String>)| Refusal {
            exception: printable(&exception),
            values: values.iter().map(|value| printable(value)).collect(),
        };
        Self {
            name: printable(checks.subject.name()),
            serializer: serializer.as_deref().map(printable),
            status,
            error,
            seconds: time.as_secs_f64(),
            checks: cases
                .into_iter()
                .map(|(check, cases)| Attempted { check: name_of(check), cases })
                .collect(),
            findings,
            refused: refused.into_iter().filter(|(_, values)| !values.is_empty()).map(refusal).collect(),
            not_built,
            notes: notes.iter().map(|note| printable(note)).collect(),
        }
    }
}

impl fmt::Display for JobFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { check, rule, finding, steps, .. } = self;
        writeln!(f, "{check}: {}. {rule}", finding.kind())?;
        // With nothing to set beside it, what went in is a whole value, which the steps have.
        for (label, fact) in Facts::of(finding).rows() {
            if label != "Went in" || finding.came_back().is_some() {
                writeln!(f, "    {label:<11}{fact}")?;
            }
        }
        steps.iter().try_for_each(|step| writeln!(f, "    {step}"))?;
        let timeline = finding.timeline().map(ToString::to_string).unwrap_or_default();
        timeline.lines().try_for_each(|line| writeln!(f, "        {line}"))?;
        self.path.iter().try_for_each(|path| writeln!(f, "    saved as {}", printable(path)))?;
        self.test_path.iter().try_for_each(|path| writeln!(f, "    its JUnit test is {}", printable(path)))
    }
}

impl fmt::Display for NotBuilt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not built: {}", self.class)?;
        self.field.iter().try_for_each(|field| write!(f, ", in {field}"))?;
        write!(f, ": {}", self.reason)
    }
}

impl fmt::Display for SerializerReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match (self.status, self.findings.len()) {
            (Status::Sound, _) => "sound".to_owned(),
            (Status::NotAudited, _) => "not audited in full".to_owned(),
            (_, 1) => "1 finding".to_owned(),
            (_, count) => format!("{count} findings"),
        };
        let count = |is_race| {
            self.checks.iter().filter(|it| (it.check == "threads") == is_race).map(|it| it.cases).sum()
        };
        let [cases, schedules]: [usize; 2] = [false, true].map(count);
        writeln!(
            f,
            "{}: {verdict} ({cases} cases and {schedules} schedules, {:.1} s)",
            self.name, self.seconds
        )?;
        self.error.iter().try_for_each(|error| writeln!(f, "  error: {error}"))?;
        self.not_built.iter().try_for_each(|class| writeln!(f, "  {class}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "  {note}"))?;
        for Refusal { exception, values } in &self.refused {
            let more =
                values.len().checked_sub(MOST_LISTED + 1).map(|more| format!(", and {} more", more + 1));
            let listed = values[..values.len().min(MOST_LISTED)].join(", ");
            writeln!(f, "  refused with {exception}: {listed}{}", more.unwrap_or_default())?;
        }
        for finding in &self.findings {
            writeln!(f)?;
            finding.to_string().lines().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        Ok(())
    }
}

//! The audit's score on published bugs in other people's serializers.
//!
//! A crate's fixed release is audited first, and all that it loses is declared, with the lines that the audit prints. So
//! a bug counts only if it is new beside those, and the score measures how narrow a declaration is too. In Python and
//! JavaScript, a bug counts if a saved script that shows it fails on the affected release and passes on the fixed one.

mod catalogue;
mod installed;
mod outside;

use std::num::NonZeroUsize;

use serde::Serialize;
use truecopy_adapters::{AdapterReport, Example};
use truecopy_harness::{FormatExample, FormatReport};

use self::catalogue::{Adapter, Bug, Catalogue, Language};
use self::installed::Installed;
use self::outside::Outside;
use crate::{Checkout, EngineError, Event, Observer, Result, parallel};

/// How many of the examples that look like a bug have their tests run.
const MOST_CANDIDATES: usize = 8;

/// How the audit did on one bug.
#[derive(Serialize)]
pub struct BugScore {
    pub name: String,
    pub language: &'static str,
    pub about: String,
    pub source: String,
    pub affected: String,
    pub fixed: Option<String>,
    /// The example that counts.
    pub found: Option<BugExample>,
    /// Why there is none.
    pub missed: Option<String>,
    /// The list says so, and why.
    pub out_of_reach: bool,
    /// Those of the slower of its audits.
    pub seconds: Option<f64>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum BugExample {
    Format(FormatExample),
    Adapter(Example),
}

impl BugExample {
    pub fn input(&self) -> String {
        match self {
            Self::Format(example) => example.input().to_owned(),
            Self::Adapter(example) => example.steps.join(", then "),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum NewestReport {
    Format(FormatReport),
    Adapter(AdapterReport),
}

impl NewestReport {
    pub fn is_clean(&self) -> bool {
        match self {
            Self::Format(report) => report.is_clean(),
            Self::Adapter(report) => report.is_clean(),
        }
    }

    pub fn findings(&self) -> usize {
        match self {
            Self::Format(report) => report.findings().len(),
            Self::Adapter(report) => report.findings.len(),
        }
    }
}

/// The example that counts or why none does, and the seconds of the slowest audit.
type Verdict = (Result<BugExample, String>, f64);

/// The audit of a crate or a package as it is today.
#[derive(Serialize)]
pub struct NewestAudit {
    pub name: String,
    pub version: String,
    pub seconds: f64,
    pub report: NewestReport,
    /// How many tests were run: that of each finding's first example, or an adapter's every script.
    pub tests: usize,
    /// Those that pass, and so do not show what they should.
    pub unconfirmed: Vec<String>,
}

fn catalogue() -> Result<(Checkout, Catalogue)> {
    let problem = "the list of real bugs is in a truecopy checkout, and this folder is not in one".to_owned();
    let checkout = Checkout::here()
        .ok_or(EngineError::Lacks { problem, advice: "Clone truecopy, and run this there." })?;
    let catalogue = Catalogue::read(&checkout.root().join("fuzz/real-bugs.toml"))?;
    Ok((checkout, catalogue))
}

/// Those of `all` that have one of `names`, or else every one.
fn chosen<T>(all: impl Iterator<Item = T>, names: &[String], name_of: fn(&T) -> &str) -> Result<Vec<T>> {
    let mut all = Vec::from_iter(all);
    if let Some(name) = names.iter().find(|&name| all.iter().all(|known| name_of(known) != name)) {
        let known = Vec::from_iter(all.iter().map(name_of)).join(", ");
        return Err(EngineError::Lacks {
            problem: format!("the list has no {name:?}; it has: {known}"),
            advice: "It is fuzz/real-bugs.toml.",
        });
    }
    all.retain(|one| names.is_empty() || names.iter().any(|name| name == name_of(one)));
    Ok(all)
}

/// Scores the bugs that have these names, or else all.
pub fn real_bugs(names: &[String], jobs: NonZeroUsize, observer: Observer<'_>) -> Result<Vec<BugScore>> {
    let (checkout, catalogue) = catalogue()?;
    parallel::map(&chosen(catalogue.bugs.iter(), names, |bug| &bug.name)?, jobs, |&bug| {
        observer(Event::Working(&bug.name, "building and auditing"));
        let adapter = bug.adapter.as_ref().map(|name| &catalogue.adapters[name]);
        let timed = |(verdict, seconds)| (verdict, Some(seconds));
        let (verdict, seconds) = match (&bug.out_of_reach, adapter) {
            (Some(reason), _) => (Err(reason.clone()), None),
            (_, Some(adapter)) => timed(judge_adapter(&checkout, adapter, bug)?),
            _ => timed(judge(&checkout, &catalogue, bug)?),
        };
        observer(Event::Finished(&bug.name, if verdict.is_ok() { "found" } else { "missed" }));
        let Bug { name, about, source, affected, fixed, .. } = bug;
        let [name, about, source, affected] = [name, about, source, affected].map(String::clone);
        let (missed, out_of_reach) = (verdict.as_ref().err().cloned(), bug.out_of_reach.is_some());
        Ok(BugScore {
            name,
            language: match adapter.map(|adapter| adapter.language) {
                None => "Rust",
                Some(Language::Python) => "Python",
                Some(Language::JavaScript) => "JavaScript",
            },
            about,
            source,
            affected,
            fixed: fixed.clone(),
            found: verdict.ok(),
            missed,
            out_of_reach,
            seconds,
        })
    })
}

fn looks_like(bug: &Bug, example: &FormatExample) -> bool {
    let facts = [Some(example.declaration()), Some(example.input()), example.came_back(), example.message()];
    bug.shows.iter().all(|words| facts.iter().flatten().any(|fact| fact.contains(words)))
}

fn judge_adapter(checkout: &Checkout, adapter: &Adapter, bug: &Bug) -> Result<Verdict> {
    let install =
        |role, version| Installed::new(checkout, &format!("{}-{role}", bug.name), adapter, Some(version));
    let affected = install("affected", &bug.affected)?;
    let (report, fixed) =
        (affected.audit()?, bug.fixed.as_deref().map(|it| install("fixed", it)).transpose()?);
    let looks_like = |example: &&Example| {
        let facts = [&example.loss]
            .into_iter()
            .chain(&example.steps)
            .chain(&example.came_back)
            .chain(&example.message);
        bug.shows.iter().all(|words| facts.clone().any(|fact| fact.contains(words)))
    };
    let mut verdict = Err("No example shows it.");
    for example in report.findings.iter().flat_map(|finding| &finding.examples).filter(looks_like) {
        if affected.passes(example)? {
            verdict = Err("Its script passes on the affected version.");
        } else if fixed.as_ref().map_or(Ok(true), |fixed| fixed.passes(example))? {
            return Ok((Ok(BugExample::Adapter(example.clone())), report.seconds));
        } else {
            verdict = Err("Its script fails on the fixed version too.");
        }
    }
    Ok((verdict.map_err(str::to_owned), report.seconds))
}

fn judge(checkout: &Checkout, catalogue: &Catalogue, bug: &Bug) -> Result<Verdict> {
    let (affected, fixed) = catalogue.releases(bug);
    let fixed = fixed.map(|fixed| Outside::new(checkout, &fixed, [].into_iter())).transpose()?;
    let baseline = fixed.as_ref().map(Outside::audit).transpose()?;
    let affected = Outside::new(
        checkout,
        &affected,
        baseline.iter().flat_map(|(report, _)| report.missing_declarations()),
    )?;
    let (report, time) = affected.audit()?;
    let examples = |is_known| {
        let findings = report.findings().iter().filter(move |finding| finding.is_known() == is_known);
        findings.flat_map(|finding| finding.examples()).filter(|example| looks_like(bug, example))
    };
    let candidates = Vec::from_iter(examples(false).take(MOST_CANDIDATES));
    let tests = Vec::from_iter(candidates.iter().map(|example| example.test()));
    let passes_affected = affected.passes(&tests)?;
    let passes_fixed = fixed.map_or(Ok(vec![true; tests.len()]), |fixed| fixed.passes(&tests))?;
    let verdict = match (0..tests.len()).find(|&at| !passes_affected[at] && passes_fixed[at]) {
        Some(at) => Ok(BugExample::Format(candidates[at].clone())),
        None if passes_affected.contains(&false) => Err("Its test fails on the fixed version too."),
        None if !tests.is_empty() => Err("Its test passes on the affected version."),
        None if examples(true).next().is_some() => Err("It hides behind a loss of the fixed version."),
        None => Err("No example shows it."),
    };
    Ok((verdict.map_err(str::to_owned), baseline.map_or(time, |(_, other)| time.max(other)).as_secs_f64()))
}

/// Audits the newest version of the crates and adapters that have these names, or else of all, and runs the tests of the findings.
pub fn newest_releases(
    names: &[String],
    jobs: NonZeroUsize,
    observer: Observer<'_>,
) -> Result<Vec<NewestAudit>> {
    let (checkout, catalogue) = catalogue()?;
    let all = catalogue.crates.keys().chain(catalogue.adapters.keys());
    parallel::map(&chosen(all, names, |name| name)?, jobs, |&name| {
        observer(Event::Working(name, "building and auditing"));
        let audit = match catalogue.adapters.get(name) {
            Some(adapter) => newest_package(&checkout, name, adapter)?,
            None => newest_crate(&checkout, &catalogue, name)?,
        };
        observer(Event::Finished(name, &format!("{} findings", audit.report.findings())));
        Ok(audit)
    })
}

fn newest_package(checkout: &Checkout, name: &str, adapter: &Adapter) -> Result<NewestAudit> {
    let installed = Installed::new(checkout, &format!("{name}-newest"), adapter, None)?;
    let (report, mut unconfirmed) = (installed.audit()?, Vec::new());
    let examples = Vec::from_iter(report.findings.iter().flat_map(|finding| &finding.examples));
    for example in &examples {
        unconfirmed.extend(installed.passes(example)?.then(|| example.loss.clone()));
    }
    let (version, seconds, tests) = (installed.version()?, report.seconds, examples.len());
    Ok(NewestAudit {
        name: name.to_owned(),
        version,
        seconds,
        report: NewestReport::Adapter(report),
        tests,
        unconfirmed,
    })
}

fn newest_crate(checkout: &Checkout, catalogue: &Catalogue, name: &str) -> Result<NewestAudit> {
    let outside = Outside::new(checkout, &catalogue.newest(name), [].into_iter())?;
    let (report, time) = outside.audit()?;
    let tests = Vec::from_iter(report.findings().iter().map(|finding| finding.examples()[0].test()));
    let passing = tests.iter().zip(outside.passes(&tests)?).filter(|(_, passes)| *passes);
    let unconfirmed = passing.map(|(&test, _)| test.to_owned()).collect();
    let (version, seconds, tests) = (outside.version()?, time.as_secs_f64(), tests.len());
    Ok(NewestAudit {
        name: name.to_owned(),
        version,
        seconds,
        report: NewestReport::Format(report),
        tests,
        unconfirmed,
    })
}

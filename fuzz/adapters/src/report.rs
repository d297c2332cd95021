//! What an audit found, as data and as a page of text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs};

use serde::Serialize;
use truecopy_harness::FindingKind;
use truecopy_harness::text::printable;
use truecopy_payload::{Destination, counted, number};

use crate::case::OWN;
use crate::cause::{self, Loss};
use crate::property::Checks;
use crate::sweep::{Refusal, Tally};
use crate::term::{A_CYCLE, AS_A_KEY, IN_A_CONTAINER, Term, Trait};
use crate::vocabulary::Vocabulary;
use crate::{Audit, KnownLosses, script};

/// How many characters of a value are shown, and how many things of a list.
const SHOWN: usize = 100;
const MOST_LISTED: usize = 4;
const MOST_REFUSALS: usize = 24;
const MOST_STEPS: usize = 6;

/// The audit of one adapter. All its text is safe to print to a terminal.
#[derive(Debug, Serialize)]
pub struct AdapterReport {
    /// As it was named.
    pub adapter: String,
    /// The interpreter, and its version.
    pub about: String,
    /// That of the random values.
    pub seed: u64,
    /// How many were run, apart from shrinking.
    pub cases: usize,
    /// The whole audit's.
    pub seconds: f64,
    /// Over the whole audit.
    pub cases_per_second: f64,
    /// In the order of their harm, and then the simplest first.
    pub findings: Vec<AdapterFinding>,
    /// What `encode` raises an error on, which is no loss.
    pub refused: Vec<String>,
    /// The lines of the known losses that nothing matched.
    pub stale: Vec<String>,
    /// What was not tried, and whatever else is worth knowing.
    pub notes: Vec<String>,
}

/// What a finding costs its user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Harm {
    /// A value comes back different, with no error.
    Changed,
    /// Every value of some type comes back as another, with no error.
    Retyped,
    /// The process dies, hangs or runs away with memory.
    Crashed,
    /// A value is written and cannot be read, or is refused only after other calls.
    Unreadable,
}

/// The losses that are taken to have one cause.
#[derive(Debug, Serialize)]
pub struct AdapterFinding {
    /// What it costs.
    pub harm: Harm,
    /// Whether all its examples are accepted.
    pub known: bool,
    /// The simplest first, with those that are new before those that are known.
    pub examples: Vec<Example>,
}

/// One loss, shrunk.
#[derive(Debug, Clone, Serialize)]
pub struct Example {
    /// Its line in a file of known losses.
    pub loss: String,
    /// What happens.
    pub title: String,
    /// What the value or the history must have.
    pub needs: Vec<String>,
    /// Each call's value.
    pub steps: Vec<String>,
    /// As the language shows it.
    pub came_back: Option<String>,
    /// The error, how the process ended, or the part that changed.
    pub message: Option<String>,
    /// Whether it is accepted.
    pub known: bool,
    /// Where its script is saved.
    pub script: Option<PathBuf>,
}

fn abridged(text: &str, longest: usize) -> String {
    let text = printable(text);
    text.char_indices().nth(longest).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]))
}

fn listed(things: &[String], most: usize) -> String {
    let more = things.len().checked_sub(most + 1).map(|more| format!("; and {} more", more + 1));
    things[..things.len().min(most)].join("; ") + &more.unwrap_or_default()
}

/// In words, with each kind named once, and without the containers that the rest implies.
fn worded(all: &BTreeSet<Trait>, vocabulary: &Vocabulary) -> Vec<String> {
    let is_inner = |need: &Trait| vocabulary.kinds.iter().any(|kind| kind.is_inner && kind.name == need.kind);
    let has_key = all.iter().any(|need| need.detail == AS_A_KEY || is_inner(need));
    let is_implied = |need: &&Trait| match &*need.detail {
        IN_A_CONTAINER => all.len() > 2,
        OWN => true,
        detail => detail.is_empty() && has_key && need.kind == vocabulary.language.plain.map,
    };
    let needs = Vec::from_iter(all.iter().filter(|need| !is_implied(need)));
    let (whole, parts): (Vec<_>, Vec<_>) =
        needs.chunk_by(|a, b| a.kind == b.kind).partition(|it| it[0].kind.is_empty());
    let part = |needs: &[&Trait]| {
        let details =
            Vec::from_iter(needs.iter().map(|need| &*need.detail).filter(|detail| !detail.is_empty()));
        Trait { kind: needs[0].kind.clone(), detail: details.join(", ").replace(", that is ", ", ") }
            .to_string()
    };
    parts
        .into_iter()
        .map(part)
        .chain(whole.concat().iter().map(ToString::to_string))
        .map(|it| printable(&it))
        .collect()
}

impl Example {
    fn new(loss: &Loss, vocabulary: &Vocabulary, known: &KnownLosses) -> Self {
        let (title, traits) =
            (loss.title().to_owned(), Vec::from_iter(loss.traits.iter().map(ToString::to_string)));
        let line = [title.clone()].into_iter().chain(loss.needs.iter().map(ToString::to_string));
        Self {
            loss: printable(&Vec::from_iter(line).join(" | ")),
            needs: worded(&loss.needs, vocabulary),
            steps: script::summary(&loss.case, vocabulary)
                .iter()
                .map(|step| abridged(step, 10 * SHOWN))
                .collect(),
            came_back: loss
                .outcome
                .shown
                .get(loss.symptom.call)
                .cloned()
                .flatten()
                .map(|it| abridged(&it, SHOWN)),
            message: Some(abridged(&loss.symptom.message, 2 * SHOWN)).filter(|message| !message.is_empty()),
            known: known.lines().any(|line| KnownLosses::covers(line, &title, &traits)),
            script: None,
            title,
        }
    }

    /// Its title, and what it needs unless the title says that.
    fn heading(&self) -> String {
        let (mut title, mut needs) = (self.title.clone(), self.needs.clone());
        if let Some(at) = [" becomes ", " changes"].iter().find_map(|verb| title.find(verb))
            && let Some(need) = needs.iter().position(|need| format!("{need} ").starts_with(&title[..=at]))
        {
            title.replace_range(..at, &needs.remove(need));
        }
        needs.retain(|need| !title.trim_start_matches("the ").starts_with(&format!("{need} ")));
        if needs.is_empty() { title } else { format!("{title}, given {}", needs.join(" + ")) }
    }

    /// The same loss always gets the same name.
    fn file_stem(&self) -> String {
        let is_idle =
            |word: &&str| ["", "a", "an", "the", "that", "is", "its", "given", "with"].contains(word);
        let heading = self.heading().to_ascii_lowercase();
        let words = heading.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !is_idle(word));
        let words = Vec::from_iter(words.take(7));
        format!("{:.60}-{:04x}", words.join("-"), crc32fast::hash(self.loss.as_bytes()) as u16)
    }

    fn story(&self) -> String {
        let steps = Vec::from_iter(self.steps.iter().map(|step| abridged(step, SHOWN)));
        let steps = match &steps[..] {
            [first, .., last] if steps.len() > MOST_STEPS => {
                format!("{first}  then {} more, then  {last}", steps.len() - 2)
            }
            _ => steps.join("  then  "),
        };
        match (&self.message, &self.came_back) {
            (Some(detail), Some(_)) if self.title.ends_with("its argument") => {
                format!("{steps}  was left with  {detail}")
            }
            (Some(detail), Some(_)) => format!("{steps}  came back with  {detail}"),
            (Some(message), _) => format!("{steps}  gave  {message}"),
            (_, Some(back)) if self.title.ends_with("its argument") => {
                format!("{steps}  was left as  {back}")
            }
            (_, Some(back)) if !(back.ends_with("...") && steps.contains(script::ELIDED)) => {
                format!("{steps}  came back as  {back}")
            }
            _ => steps,
        }
    }
}

/// A family stands for its kinds if none came back. What is refused only in company is left out.
fn refusals(refused: &[Refusal], vocabulary: &Vocabulary, readable: &[Term]) -> Vec<String> {
    let families = BTreeSet::from_iter(
        readable.iter().filter_map(|it| Some(&vocabulary.kinds[it.kind(vocabulary)?].family)),
    );
    let mut names = Vec::new();
    for (number, Refusal { needs, .. }) in refused.iter().enumerate() {
        let is_wider =
            |(other, it): (usize, &Refusal)| other != number && it.needs.is_subset(&refused[number].traits);
        let words = worded(needs, vocabulary);
        let family = vocabulary.kinds.iter().find(|kind| words == [&*kind.name]).map(|kind| &kind.family);
        let is_cycle = needs.contains(&Trait::of_whole(A_CYCLE));
        let name = match (family.filter(|family| !families.contains(family)), &words[..]) {
            _ if refused.iter().enumerate().any(is_wider) => continue,
            (Some(family), _) => family.clone(),
            (_, [only]) => only.clone(),
            _ if is_cycle && !names.iter().any(|name: &String| name.contains(A_CYCLE)) => words.join(" + "),
            _ => continue,
        };
        names.extend((!names.contains(&name)).then_some(name));
    }
    names
}

impl AdapterReport {
    pub(crate) fn new(
        audit: &Audit,
        checks: &Checks,
        losses: Vec<Loss>,
        known: &KnownLosses,
        tally: Tally,
        mut notes: Vec<String>,
        time: Duration,
    ) -> Self {
        let (adapter, vocabulary) = (&checks.adapter, &checks.adapter.vocabulary);
        let is_seen = |line: &&str| {
            let traits = |loss: &Loss| Vec::from_iter(loss.traits.iter().map(ToString::to_string));
            losses.iter().any(|loss| KnownLosses::covers(line, loss.title(), &traits(loss)))
        };
        let stale = known.lines().filter(|line| !is_seen(line)).map(printable).collect();
        let mut failure = None;
        let mut example = |loss: &Loss| {
            let mut example = Example::new(loss, vocabulary, known);
            let name =
                Path::new(&example.file_stem()).with_extension(adapter.path.extension().unwrap_or_default());
            let (path, is_async) = (audit.findings.join(name), checks.session.borrow().is_async);
            let saved = fs::create_dir_all(&audit.findings).and_then(|()| {
                let folder = adapter.path.parent().unwrap_or(&adapter.path).canonicalize()?;
                let way = pathdiff::diff_paths(&folder, audit.findings.canonicalize()?).unwrap_or(folder);
                let way = way.join(adapter.path.file_name().unwrap_or_default());
                Destination::write_whole(
                    &path,
                    script::write(adapter, loss, &example.heading(), is_async, &way).as_bytes(),
                )
            });
            example.script = saved
                .map_err(|error| failure = Some(format!("Cannot write {}: {error}", path.display())))
                .ok()
                .map(|()| path);
            example
        };
        let finding = |losses: Vec<&Loss>| {
            let is_minor = matches!(
                losses[0].symptom.kind,
                FindingKind::SharingChanged | FindingKind::Reordered | FindingKind::Accepted
            );
            let (harm, mut examples) =
                (losses[0].harm(), Vec::from_iter(losses.into_iter().map(&mut example)));
            examples.sort_by_key(|example| example.known);
            (is_minor, AdapterFinding { harm, known: examples[0].known, examples })
        };
        let mut findings = Vec::from_iter(cause::joined(&losses, vocabulary).into_iter().map(finding));
        findings.sort_by_key(|(is_minor, finding)| (finding.harm, *is_minor));
        let cases = |count: usize| counted(count as u64, "case");
        notes.extend(
            (tally.left_out > 0)
                .then(|| format!("Left out for fear of another crash or hang: {}.", cases(tally.left_out))),
        );
        notes.extend(
            (tally.too_slow > 0).then(|| {
                format!("Left out as too large for this adapter's speed: {}.", cases(tally.too_slow))
            }),
        );
        let unsteady = listed(&Vec::from_iter(tally.unsteady), MOST_LISTED);
        notes.extend(
            (!unsteady.is_empty()).then(|| format!("Seen, but not again in a new process: {unsteady}.")),
        );
        Self {
            adapter: printable(&audit.adapter.to_string_lossy()),
            about: printable(&adapter.about),
            seed: audit.seed,
            cases: tally.cases,
            seconds: time.as_secs_f64(),
            cases_per_second: tally.cases as f64 / time.as_secs_f64(),
            findings: findings.into_iter().map(|(_, finding)| finding).collect(),
            refused: refusals(&tally.refused, vocabulary, &checks.pools.borrow().kinds),
            stale,
            notes: notes.iter().chain(&failure).map(|note| printable(note)).collect(),
        }
    }

    /// Whether every loss is accepted.
    pub fn is_clean(&self) -> bool {
        self.findings.iter().all(|finding| finding.known)
    }
}

impl fmt::Display for AdapterFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, others) = (&self.examples[0], self.examples[1..].iter().filter(|it| !it.known));
        let script =
            first.script.as_ref().and_then(|path| path.file_name()).map(|name| name.to_string_lossy());
        let script = script.map(|name| format!("  [{}]", printable(&name))).unwrap_or_default();
        if self.harm == Harm::Retyped {
            let others =
                Vec::from_iter(others.filter_map(|it| Some(it.title.split_once(" becomes ")?.0.to_owned())));
            let others = if others.is_empty() {
                String::new()
            } else {
                format!(" (also {})", listed(&others, MOST_LISTED))
            };
            return writeln!(f, "  {}{others}{script}", first.title);
        }
        writeln!(f, "  {}{script}\n      {}", first.heading(), first.story())?;
        let brief = |other: &Example| match () {
            () if other.title == first.title => other.needs.join(" + "),
            () if other.needs == first.needs || other.steps.concat().contains(script::ELIDED) => {
                other.title.clone()
            }
            () => abridged(&other.steps.join(" then "), SHOWN / 2),
        };
        let others = Vec::from_iter(others.map(brief));
        if others.is_empty() {
            Ok(())
        } else {
            writeln!(f, "      also: {}", listed(&others, MOST_LISTED - 1))
        }
    }
}

impl fmt::Display for AdapterReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cases, rate) = (counted(self.cases as u64, "case"), number(self.cases_per_second as u64));
        writeln!(f, "{} on {}: {cases} in {:.1} s, {rate} a second", self.adapter, self.about, self.seconds)?;
        let new = Vec::from_iter(self.findings.iter().filter(|finding| !finding.known));
        for findings in new.chunk_by(|first, second| first.harm == second.harm) {
            let heading = match findings[0].harm {
                Harm::Changed => "Changed, with no error",
                Harm::Retyped => "Always back as another type, with no error",
                Harm::Crashed => "Crashed or hung",
                Harm::Unreadable => "Failed with an error",
            };
            writeln!(f, "\n{heading}:")?;
            findings.iter().try_for_each(|finding| write!(f, "{finding}"))?;
        }
        writeln!(f)?;
        if !self.refused.is_empty() {
            writeln!(f, "Refused by encode, which is no loss: {}.", listed(&self.refused, MOST_REFUSALS))?;
        }
        if !self.stale.is_empty() {
            writeln!(f, "Accepted, and no longer seen: {}.", listed(&self.stale, MOST_REFUSALS))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        let losses = new.iter().flat_map(|finding| &finding.examples).filter(|it| !it.known).count();
        let losses = if losses > new.len() { format!(", of {losses} losses") } else { String::new() };
        write!(
            f,
            "{}{losses}; {} known.",
            counted(new.len() as u64, "new finding"),
            self.findings.len() - new.len()
        )
    }
}

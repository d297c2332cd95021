//! The latest result for each subject, where those came from, and which subjects have none.

use indexmap::IndexMap;
use maud::{Markup, html};

use super::words::Text;
use crate::Origin;
use crate::results::Run;

/// More names than this are counted, or folded away.
const NAMED: usize = 6;

/// What one run has for one subject.
pub(super) struct Entry<'a, T> {
    pub subject: String,
    pub origin: &'a Origin,
    pub item: &'a T,
}

pub(super) struct Latest<'a, T>(pub Vec<Entry<'a, T>>);

impl<'a, T> Latest<'a, T> {
    /// Keeps, for each subject, all the items of the latest date. Subjects stay in the order that they first came.
    ///
    /// `runs` are oldest first, and `items` gives those of one, each with its subject.
    pub fn of<R, I>(runs: &'a [Run<R>], items: impl Fn(&'a R) -> I) -> Option<Self>
    where
        I: IntoIterator<Item = (String, &'a T)>,
    {
        let mut groups = IndexMap::<String, Vec<Entry<'a, T>>>::new();
        for Run { origin, result } in runs {
            for (subject, item) in items(result) {
                let group = groups.entry(subject.clone()).or_default();
                if group.first().is_some_and(|earlier| earlier.origin.date != origin.date) {
                    group.clear();
                }
                group.push(Entry { subject, origin, item });
            }
        }
        (!groups.is_empty()).then(|| Self(groups.into_values().flatten().collect()))
    }

    pub fn items(&self) -> impl Iterator<Item = &'a T> + Clone {
        self.0.iter().map(|entry| entry.item)
    }

    pub fn by_subject(&self) -> impl Iterator<Item = &[Entry<'a, T>]> {
        self.0.chunk_by(|one, next| one.subject == next.subject)
    }

    /// A line for each run that is shown, and one for those of `all` subjects that none covers.
    pub fn provenance(&self, all: &[&str]) -> Markup {
        let mut runs: Vec<(&Origin, Vec<&str>)> = Vec::new();
        for entry in &self.0 {
            match runs.iter_mut().find(|(origin, _)| *origin == entry.origin) {
                Some((_, subjects)) if subjects.last() == Some(&&*entry.subject) => {}
                Some((_, subjects)) => subjects.push(&entry.subject),
                None => runs.push((entry.origin, vec![&entry.subject])),
            }
        }
        let is_missing = |subject: &&str| self.0.iter().all(|entry| entry.subject != *subject);
        let missing = Vec::from_iter(all.iter().copied().filter(is_missing));
        html! {
            div .origin {
                @for (origin, subjects) in &runs {
                    p {
                        @if runs.len() > 1 && subjects.len() > NAMED { (subjects.len()) " of these: " }
                        @else if runs.len() > 1 { (Text(&subjects.join(", "))) ": " }
                        (Text(&sentence(origin)))
                    }
                }
                @if missing.len() > NAMED {
                    details { summary { "Not run: " (missing.len()) " of " (all.len()) } (missing.join(", ")) }
                } @else if !missing.is_empty() {
                    p { "Not run: " (missing.join(", ")) }
                }
            }
        }
    }
}

fn sentence(origin: &Origin) -> String {
    let machine = &origin.machine;
    let cores = truecopy_payload::counted(machine.cores as u64, "core");
    let traits = [machine.processor.as_ref(), Some(&cores), Some(&machine.system), machine.rustc.as_ref()];
    let traits = Vec::from_iter(traits.into_iter().flatten().map(String::as_str)).join(", ");
    format!("{}, {}, on {traits}.", origin.time(), origin.source())
}

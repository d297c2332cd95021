//! From losses to findings. A *loss* is a symptom with the least that it needs, and a finding is the losses that one
//! fix would probably end.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use truecopy_harness::FindingKind;
use truecopy_harness::pipeline::Group;

use crate::Harm;
use crate::case::{COPY, Case, OWN, Verb};
use crate::property::Checks;
use crate::session::Outcome;
use crate::symptom::{Check, Symptom};
use crate::term::{A_CYCLE, AS_A_KEY, Trait};
use crate::vocabulary::Vocabulary;

const FEWEST_AROUND_A_PIVOT: usize = 3;
/// Two values may come back as the same shorter text by chance.
const LONGEST_CHANCE: usize = 20;

pub(crate) struct Loss {
    pub case: Case,
    pub symptom: Symptom,
    pub outcome: Rc<Outcome>,
    pub needs: BTreeSet<Trait>,
    /// All that its case has.
    pub traits: BTreeSet<Trait>,
}

/// Those that occur in a new process, the simplest first. The titles of the others go into `unsteady`.
pub(crate) fn confirmed(
    checks: &Checks,
    mut groups: Vec<Group<Case>>,
    unsteady: &mut BTreeSet<String>,
) -> Vec<Loss> {
    let (vocabulary, mut losses) = (&checks.adapter.vocabulary, Vec::<Loss>::new());
    groups.sort_by_key(|group| {
        (group.case.origin.is_some(), group.size, group.finding.kind() != FindingKind::TypeChanged)
    });
    checks.session.borrow_mut().refresh();
    for Group { mut case, finding, .. } in groups {
        case.focus = finding.filing().at.clone();
        let outcome = match checks.confirmation(&case) {
            Some(outcome) => outcome,
            None if finding.is_fatal() || case.is_history() => checks.outcome(&case, true),
            None => checks.run(&[Rc::new(case.clone())], true).remove(0),
        };
        let Some(symptom) = checks.loss(&case, &outcome, case.is_history()) else {
            unsteady.extend(case.focus);
            continue;
        };
        let [needs, traits] = [false, true].map(|implied| case.traits(vocabulary, implied));
        losses.push(Loss { case, symptom, outcome, needs, traits });
    }
    // One that was met early may be a case of one that was met later.
    let explains = |first: &Loss, second: &Loss| {
        first.title() == second.title()
            && first.needs.is_subset(&second.traits)
            && first.case.origin.is_some() == second.case.origin.is_some()
    };
    let is_needed = |(at, loss): (usize, &Loss)| {
        let mut others = losses.iter().enumerate().filter(|(other, _)| *other != at);
        !others.any(|(other, wider)| explains(wider, loss) && (other < at || !explains(loss, wider)))
    };
    let mut needed = Vec::from_iter(losses.iter().enumerate().map(is_needed)).into_iter();
    losses.retain(|_| needed.next() == Some(true));
    losses
}

/// A family, and a detail.
type Need<'n> = (&'n str, &'n str);

/// A loss, with what it needs sorted by whether that is of the part that changes.
struct Sorted<'n> {
    loss: &'n Loss,
    /// The family of that part.
    victim: Option<&'n str>,
    details: BTreeSet<&'n str>,
    /// What is telling of everything else.
    context: BTreeSet<Need<'n>>,
}

impl Loss {
    pub fn title(&self) -> &str {
        self.symptom.title_in(&self.case)
    }

    fn sorted<'n>(&'n self, vocabulary: &'n Vocabulary) -> Sorted<'n> {
        let victim = self.symptom.victim.as_ref().map(|(name, _)| &**name);
        let family =
            vocabulary.kinds.iter().find(|kind| Some(&*kind.type_name) == victim).map(|kind| &*kind.family);
        let (mut details, mut context) = (BTreeSet::new(), BTreeSet::new());
        for need in &self.needs {
            match vocabulary.kinds.iter().find(|kind| kind.name == need.kind) {
                Some(kind) if Some(&*kind.type_name) == victim => details.insert(&*need.detail),
                kind => {
                    need.is_telling(vocabulary)
                        && context.insert((kind.map_or("", |it| &it.family), &*need.detail))
                }
            };
        }
        details.remove("");
        // Whatever holds a key, it is a key.
        if details.contains(AS_A_KEY) {
            context.retain(|(_, detail)| !detail.is_empty());
        }
        Sorted { loss: self, victim: family.or(victim), details, context }
    }

    pub fn harm(&self) -> Harm {
        let is_bare = matches!(Vec::from_iter(&self.needs)[..], [only] if only.detail.is_empty());
        match &self.symptom.check {
            _ if self.symptom.is_fatal() => Harm::Crashed,
            Check::Returns => Harm::Unreadable,
            Check::SameType(path, _) if path.is_empty() && is_bare && self.symptom.victim.is_some() => {
                Harm::Retyped
            }
            _ => Harm::Changed,
        }
    }
}

impl Sorted<'_> {
    fn is_like(&self, other: &Self) -> bool {
        let [ours, theirs] = [self.loss, other.loss];
        let (kind, has_title) = (ours.symptom.kind, ours.title() == theirs.title());
        let how = |loss: &Loss| loss.symptom.victim.clone().map(|(_, how)| how);
        let is_key = |it: &Self| it.details.contains(AS_A_KEY);
        let overlap = self.details == other.details || !self.details.is_disjoint(&other.details);
        let detailed = |it: &Self| {
            BTreeSet::from_iter(it.context.iter().map(|need| need.1.to_owned()).filter(|it| !it.is_empty()))
        };
        let families = |it: &Self| BTreeSet::from_iter(it.context.iter().map(|need| need.0.to_owned()));
        let shown = |loss: &Loss| {
            loss.outcome.shown.first().cloned().flatten().filter(|it| it.len() > LONGEST_CHANCE)
        };
        match kind {
            // Data that a later call overwrites is not safe from another thread either.
            _ if ours.case.is_history() || theirs.case.is_history() => {
                let shares_buffer =
                    |loss: &Loss| loss.case.is_concurrent() || loss.case.calls[0].verb == Verb::Late;
                has_title && (ours.needs == theirs.needs || shares_buffer(ours) && shares_buffer(theirs))
            }
            _ if [OWN, COPY]
                .map(Trait::of_whole)
                .iter()
                .any(|it| ours.needs.contains(it) != theirs.needs.contains(it)) =>
            {
                false
            }
            _ if ours.symptom.is_collision && theirs.symptom.is_collision => true,
            // The same placeholder stands for both.
            FindingKind::TypeChanged
                if shown(ours).is_some() && shown(ours) == shown(theirs) && ours.harm() == theirs.harm() =>
            {
                true
            }
            _ if ours.harm() != theirs.harm() || self.victim.is_some() != other.victim.is_some() => false,
            // The fault is in what is around them, whatever they are.
            _ if self.victim.is_some() && !(self.context.is_empty() && other.context.is_empty()) => {
                self.context == other.context
            }
            _ if kind != theirs.symptom.kind => false,
            _ if is_key(self) || is_key(other) => is_key(self) == is_key(other),
            _ if self.victim != other.victim => false,
            FindingKind::TypeChanged => how(ours) == how(theirs) || ours.harm() == Harm::Retyped,
            _ if self.victim.is_some() => how(ours) == how(theirs) && overlap,
            FindingKind::Threw if ours.case.origin.is_some() => {
                has_title && families(self) == families(other)
            }
            FindingKind::Threw => {
                has_title || self.context == other.context || ours.needs.is_subset(&theirs.traits)
            }
            FindingKind::SharingChanged
            | FindingKind::Aliased
            | FindingKind::Reordered
            | FindingKind::Accepted => has_title,
            _ => {
                has_title
                    && (self.context == other.context
                        || !detailed(self).is_empty() && detailed(self) == detailed(other))
            }
        }
    }

    /// Whether it is another side of the same change, as a name that changes with the type, or that change in a
    /// value of the user's.
    fn is_twin_of(&self, other: &Self) -> bool {
        let [ours, theirs] = [self.loss, other.loss];
        let is_silent = |loss: &Loss| loss.harm() <= Harm::Retyped && !loss.case.is_history();
        let is_in_own_value = theirs.case.origin.is_some()
            && ours.title() == theirs.title()
            && ours.needs.is_subset(&theirs.traits);
        let has_needs = ours.needs.iter().any(|need| need.detail != OWN);
        is_silent(ours) && is_silent(theirs) && (has_needs && ours.needs == theirs.needs || is_in_own_value)
    }

    /// What it needs that may be the cause of very different losses, such as a key that is not escaped.
    fn pivots(&self) -> impl Iterator<Item = (Harm, Need<'_>)> {
        let is_change = [FindingKind::TypeChanged, FindingKind::ValueChanged, FindingKind::Threw]
            .contains(&self.loss.symptom.kind);
        let is_pivot = move |(family, detail): &&Need<'_>| {
            is_change
                && (!family.is_empty() || *detail == A_CYCLE)
                && (self.victim.is_some() || !["", AS_A_KEY].contains(detail))
        };
        self.context
            .iter()
            .filter(is_pivot)
            .filter(|_| !self.loss.case.is_history())
            .map(|&need| (self.loss.harm(), need))
    }
}

/// The losses of each finding, the simplest first.
pub(crate) fn joined<'l>(losses: &'l [Loss], vocabulary: &Vocabulary) -> Vec<Vec<&'l Loss>> {
    let sorted = Vec::from_iter(losses.iter().map(|loss| loss.sorted(vocabulary)));
    let (mut left, mut findings) = (Vec::from_iter(0..losses.len()), Vec::<Vec<usize>>::new());
    loop {
        let mut counts = BTreeMap::<_, usize>::new();
        left.iter()
            .flat_map(|&at| sorted[at].pivots())
            .for_each(|pivot| *counts.entry(pivot).or_default() += 1);
        let commonest =
            counts.into_iter().max_by_key(|&((_, (_, detail)), count)| (count, !detail.is_empty()));
        let Some((pivot, _)) = commonest.filter(|(_, count)| *count >= FEWEST_AROUND_A_PIVOT) else { break };
        findings.push(left.extract_if(.., |at| sorted[*at].pivots().any(|it| it == pivot)).collect());
    }
    findings.extend(left.into_iter().map(|at| vec![at]));
    findings.sort();
    // Each is compared with a finding's first, so that a chain of likenesses does not join two causes.
    let mut joined = Vec::<Vec<usize>>::new();
    for finding in findings {
        let first = &sorted[finding[0]];
        let twin = joined
            .iter()
            .position(|known| finding.len() == 1 && known.iter().any(|&at| sorted[at].is_twin_of(first)));
        match twin.or_else(|| joined.iter().position(|known| sorted[known[0]].is_like(first))) {
            Some(at) => joined[at].extend(finding),
            None => joined.push(finding),
        }
    }
    joined
        .into_iter()
        .map(|finding| BTreeSet::from_iter(finding).into_iter().map(|at| &losses[at]).collect())
        .collect()
}

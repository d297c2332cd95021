//! From losses to findings. A *loss* is a symptom with the least that it needs, and a finding is the losses that one
//! fix would probably end.

use std::collections::BTreeSet;
use std::rc::Rc;

use truecopy_harness::FindingKind;
use truecopy_harness::pipeline::Group;

use crate::case::Case;
use crate::property::Checks;
use crate::session::Outcome;
use crate::symptom::Symptom;
use crate::term::{AS_A_KEY, IN_A_CONTAINER, Trait};
use crate::vocabulary::Vocabulary;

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
    groups.sort_by_key(|group| (group.size, group.finding.kind() != FindingKind::TypeChanged));
    checks.session.borrow_mut().refresh();
    for Group { mut case, finding, .. } in groups {
        case.focus = finding.filing().at.clone();
        let outcome = match checks.confirmation(&case) {
            Some(outcome) => outcome,
            None if finding.kind() == FindingKind::Timeout || case.is_history() => {
                checks.outcome(&case, case.is_history())
            }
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
        first.title() == second.title() && first.needs.is_subset(&second.traits)
    };
    let is_needed = |(at, loss): (usize, &Loss)| {
        let mut others = losses.iter().enumerate().filter(|(other, _)| *other != at);
        !others.any(|(other, wider)| explains(wider, loss) && (other < at || !explains(loss, wider)))
    };
    let mut needed = Vec::from_iter(losses.iter().enumerate().map(is_needed)).into_iter();
    losses.retain(|_| needed.next() == Some(true));
    losses
}

/// What a loss needs, with each kind as its family.
struct Needs<'n> {
    /// Of the part that changes.
    victim: Option<&'n str>,
    details: BTreeSet<&'n str>,
    /// Of everything else.
    context: BTreeSet<(&'n str, &'n str)>,
}

impl Loss {
    pub fn title(&self) -> &str {
        self.symptom.title_in(&self.case)
    }

    fn sorted_needs<'n>(&'n self, vocabulary: &'n Vocabulary) -> Needs<'n> {
        let victim =
            self.symptom.victim.as_ref().filter(|_| !self.case.is_history()).map(|(name, _)| &**name);
        let kind = |name: &str| vocabulary.kinds.iter().find(|kind| kind.name == name);
        let family =
            vocabulary.kinds.iter().find(|kind| Some(&*kind.type_name) == victim).map(|kind| &*kind.family);
        let mut needs =
            Needs { victim: family.or(victim), details: BTreeSet::new(), context: BTreeSet::new() };
        for need in self.needs.iter().filter(|need| need.detail != IN_A_CONTAINER) {
            match kind(&need.kind) {
                Some(kind) if Some(&*kind.type_name) == victim => {
                    needs.details.extend(Some(&*need.detail).filter(|it| !it.is_empty()))
                }
                kind => drop(needs.context.insert((kind.map_or("", |kind| &kind.family), &need.detail))),
            }
        }
        // Whatever holds a key, it is a key.
        if needs.details.contains(AS_A_KEY) {
            needs.context.retain(|(_, detail)| !detail.is_empty());
        }
        needs
    }

    /// Whether every value of some kind comes back as another, wherever it is. Users mostly know of these.
    pub fn is_plain_change_of_type(&self, vocabulary: &Vocabulary) -> bool {
        let Needs { details, context, .. } = self.sorted_needs(vocabulary);
        self.symptom.kind == FindingKind::TypeChanged
            && !self.case.is_history()
            && details.is_empty()
            && context.is_empty()
    }

    fn shares_cause_with(&self, other: &Self, vocabulary: &Vocabulary) -> bool {
        let [ours, theirs] = [self, other].map(|loss| loss.sorted_needs(vocabulary));
        let (kind, is_like) = (self.symptom.kind, self.title() == other.title());
        if self.case.is_history() || other.case.is_history() {
            return is_like && self.needs == other.needs;
        }
        let is_silent = |loss: &Self| loss.symptom.kind != FindingKind::Threw && !loss.symptom.is_fatal();
        if self.needs == other.needs && is_silent(self) && is_silent(other) && !self.needs.is_empty() {
            return true;
        }
        if ours.victim.is_some() && theirs.victim.is_some() {
            let how = |loss: &Self| loss.symptom.victim.clone().map(|(_, how)| how);
            let is_key = |needs: &Needs<'_>| needs.details.contains(AS_A_KEY);
            return match () {
                // The fault is in what is around them, whatever they are.
                () if !ours.context.is_empty() || !theirs.context.is_empty() => {
                    ours.context == theirs.context
                        && (ours.details == theirs.details || ours.victim != theirs.victim)
                }
                () if kind != other.symptom.kind => false,
                () if is_key(&ours) || is_key(&theirs) => is_key(&ours) == is_key(&theirs),
                () if ours.victim != theirs.victim => false,
                () if kind == FindingKind::TypeChanged => {
                    how(self) == how(other) || ours.details.is_empty() && theirs.details.is_empty()
                }
                () => {
                    how(self) == how(other)
                        && (ours.details == theirs.details || !ours.details.is_disjoint(&theirs.details))
                }
            };
        }
        let details = |needs: &Needs<'_>| {
            BTreeSet::from_iter(needs.context.iter().map(|it| it.1.to_owned()).filter(|it| !it.is_empty()))
        };
        match kind {
            _ if kind != other.symptom.kind => false,
            FindingKind::Threw => {
                is_like || ours.context == theirs.context || self.needs.is_subset(&other.traits)
            }
            FindingKind::SharingChanged
            | FindingKind::Aliased
            | FindingKind::Reordered
            | FindingKind::Accepted => is_like,
            _ => {
                is_like
                    && (ours.context == theirs.context
                        || !details(&ours).is_empty() && details(&ours) == details(&theirs))
            }
        }
    }
}

/// The losses of each finding. Each is like the first, so that a chain of likenesses does not join two causes.
pub(crate) fn joined(losses: Vec<Loss>, vocabulary: &Vocabulary) -> Vec<Vec<Loss>> {
    let mut findings: Vec<Vec<Loss>> = Vec::new();
    for loss in losses {
        match findings.iter_mut().find(|finding| finding[0].shares_cause_with(&loss, vocabulary)) {
            Some(finding) => finding.push(loss),
            None => findings.push(vec![loss]),
        }
    }
    findings
}

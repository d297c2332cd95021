//! Which findings a declared loss excuses.
//!
//! A cause is known by the symptom and the needs of a shrunk example. One that needs more than a declaration says is
//! still taken for that cause, since the shrinker cannot reach every plainer shape. That does not hold for an oddity:
//! the shrinker can always make a value ordinary, so if it had to leave one, the declared cause is not what fails.

use super::classify::is_attribute;
use super::detail::{self, Oddity};
use super::filing::UNKNOWN_CALLS;
use super::{Feature, Harm, Loss, symptom};
use crate::Finding;

fn needs(finding: &Finding) -> impl Iterator<Item = &str> + Clone {
    finding.filing().needs.iter().map(String::as_str)
}

fn has(finding: &Finding, need: &str) -> bool {
    needs(finding).any(|own| own == need)
}

/// Whether `finding` needs no oddity but those that come with `expected`.
fn is_no_odder<'a>(finding: &Finding, expected: impl Iterator<Item = &'a str>) -> bool {
    let usual = |need| Feature::named(need).map_or(Oddity::of(need), Oddity::usual_in);
    let expected = Vec::from_iter(expected.filter_map(usual));
    needs(finding).filter_map(Oddity::of).all(|oddity| expected.contains(&oddity))
}

/// Whether it is a loss after unknown calls, short of a crash.
pub(super) fn is_echo(finding: &Finding) -> bool {
    has(finding, UNKNOWN_CALLS) && !Harm::of(finding).is_crash()
}

/// Whether it shows that the format keeps something from one call to the next.
pub(super) fn is_of_state(loss: Loss) -> bool {
    matches!(loss.feature(), Feature::AfterFailure | Feature::ManyCalls)
}

fn show_alike(one: &Finding, other: &Finding) -> bool {
    Loss::of(one) == Loss::of(other) && one.filing().symptom == other.filing().symptom
}

/// Whether the narrowest declaration of `plainer` would excuse `finding`.
pub(super) fn accounts_for(plainer: &Finding, finding: &Finding) -> bool {
    show_alike(plainer, finding)
        && needs(plainer).all(|need| has(finding, need))
        && is_no_odder(finding, needs(plainer))
}

/// The narrowest declaration that excuses `finding`, in Rust.
pub(super) fn narrowest(finding: &Finding) -> String {
    let filing = finding.filing();
    let said = needs(finding).skip(1).filter(|need| !detail::is_implied(need, &filing.needs));
    Loss::of(finding).spelled(&Vec::from_iter(said).join(" "), &filing.symptom)
}

impl Loss {
    /// Whether it has one harm, and leaves the cause unsaid.
    fn is_open(self) -> bool {
        self.harm().is_some() && self.needs.is_empty() && self.symptom.is_empty()
    }

    /// Whether it excuses `finding`, as far as that can be told without the format's other findings.
    fn excuses(self, finding: &Finding, all: &[Loss]) -> bool {
        let (found, symptom) = (Loss::of(finding), &*finding.filing().symptom);
        if self.is_open() {
            return self == found;
        }
        let said = self.needs.0.split_whitespace().chain([self.feature().name()]);
        let is_as_said =
            said.clone().all(|need| has(finding, need)) && [symptom, ""].contains(&self.symptom.0);
        if let Some(harm) = self.harm() {
            return is_as_said && found.harm() == Some(harm) && is_no_odder(finding, said);
        }
        let changes_in_place =
            found.harm() == Some(Harm::Changed) && !symptom.is_empty() && !symptom::is_of_shape(symptom);
        let also_declared =
            all.iter().map(|loss| loss.feature().name()).filter(|feature| has(finding, feature));
        is_as_said
            && self.covers(found)
            && !(changes_in_place && is_attribute(self.feature()))
            && is_no_odder(finding, said.chain(also_declared))
    }
}

/// The plainest finding of the cause that an open declaration stands for: the usual one, or else the only one. Between
/// others a guess could hide the new bug and report the old.
fn meant_by<'f>(loss: Loss, mut findings: impl Iterator<Item = &'f Finding> + Clone) -> Option<&'f Finding> {
    let usual = findings.clone().find(|finding| symptom::usual(loss) == Some(&finding.filing().symptom));
    usual.or_else(|| findings.next().filter(|&first| findings.all(|other| show_alike(first, other))))
}

/// For a fuzzer, which sees one finding at a time, each after whatever came before.
pub(super) fn is_declared(known: &[Loss], finding: &Finding) -> bool {
    known.iter().any(|&loss| loss.excuses(finding, known) || is_of_state(loss) && is_echo(finding))
}

/// Whether each of an audit's findings is declared, and the declarations that excuse none. Of findings with one harm and
/// feature, the smaller must come first.
pub(super) fn settle(known: &[Loss], findings: &[&Finding]) -> (Vec<bool>, Vec<Loss>) {
    let (mut declared, mut stale) = (vec![false; findings.len()], Vec::new());
    let (open, closed): (Vec<Loss>, Vec<_>) = known.iter().partition(|loss| loss.is_open());
    for loss in closed.into_iter().chain(open) {
        let mut excused = Vec::from_iter((0..findings.len()).filter(|&at| loss.excuses(findings[at], known)));
        stale.extend(excused.is_empty().then_some(loss));
        if loss.is_open() {
            excused.retain(|&at| !declared[at]);
            let cause = meant_by(loss, excused.iter().map(|&at| findings[at]));
            excused.retain(|&at| {
                cause.is_some_and(|cause| {
                    show_alike(cause, findings[at]) && is_no_odder(findings[at], needs(cause))
                })
            });
        }
        excused.into_iter().for_each(|at| declared[at] = true);
    }
    (declared, stale)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FindingKind, Oracle};

    fn finding(harm: Harm, needs: &str, symptom: &str) -> Finding {
        Finding::new(Oracle::RoundTrip, FindingKind::Refused, "").filed(|filing| {
            (filing.check, filing.symptom) = (harm.to_string(), symptom.to_owned());
            filing.needs = needs.split(' ').map(str::to_owned).collect();
        })
    }

    #[test]
    fn a_named_cause_excuses_no_other() {
        let known =
            [Loss::new(Harm::Unreadable, Feature::Long).needing("bytes over-3000").showing("invalid type")];
        let own = finding(Harm::Unreadable, "long bytes over-100 over-3000", "invalid type");
        assert_eq!(narrowest(&own), known[0].to_string());
        assert!(is_declared(&known, &own));
        assert!(is_declared(
            &known,
            &finding(Harm::Unreadable, "long bytes option over-100 over-3000", "invalid type")
        ));
        for (harm, needs, symptom) in [
            (Harm::Refused, "long bytes over-100 over-3000", "invalid type"),
            (Harm::Unreadable, "long bytes over-100 over-3000", "end of input"),
            (Harm::Unreadable, "long bytes over-100", "invalid type"),
            (Harm::Unreadable, "long text over-100 over-3000", "invalid type"),
            (Harm::Unreadable, "long bytes over-100 over-3000 control", "invalid type"),
        ] {
            assert!(!is_declared(&known, &finding(harm, needs, symptom)), "{needs}: {symptom}");
        }
    }

    #[test]
    fn an_unsupported_attribute_excuses_no_loss_of_a_value_inside_it() {
        let known = [Loss::any(Feature::Untagged), Loss::any(Feature::NonFinite)];
        let is_excused = |harm, needs, symptom| is_declared(&known, &finding(harm, needs, symptom));
        assert!(is_excused(Harm::Changed, "untagged char", "another variant"));
        assert!(is_excused(Harm::Unreadable, "untagged non-finite", "data did not match"));
        assert!(!is_excused(Harm::Changed, "untagged integer", "another number"));
        assert!(!is_excused(Harm::Unreadable, "untagged text control", "data did not match"));
        assert!(!is_excused(Harm::Changed, "untagged sequence", "fewer items"));
        assert!(!is_excused(Harm::Panicked, "untagged", "index out of bounds"));
    }

    #[test]
    fn a_declaration_with_no_cause_stands_for_the_usual_one_or_the_only_one() {
        let known = [Feature::Float, Feature::Char, Feature::Text, Feature::Bytes]
            .map(|feature| Loss::new(Harm::Changed, feature));
        let found = [
            ("float f64 negative", "other sign", false),
            ("float f64", "last digit", true),
            ("float f64 tiny", "last digit", true),
            ("text edge-space", "trimmed", false),
            ("text control", "shorter", false),
            ("bytes", "longer", true),
            ("bytes long", "longer", false),
        ];
        let findings = found.map(|(needs, symptom, _)| finding(Harm::Changed, needs, symptom));
        assert_eq!(settle(&known, &findings.each_ref()), (found.map(|row| row.2).into(), vec![known[1]]));
    }
}

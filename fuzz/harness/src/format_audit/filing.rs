//! Where a failure is filed: the feature of its heading, what else it needs, and how it shows.

use super::failure::Failure;
use super::model::Sample;
use super::route::Route;
use super::trial::{Blame, Lost, Trials};
use super::{Cause, Feature, FormatAudit, classify, declaration, detail};
use crate::Finding;

/// The need of a loss that came after calls of which nothing is known.
pub(super) const UNKNOWN_CALLS: &str = "unknown-calls";

/// What does not keep a finding from explaining a case is left out.
fn names(mut features: Vec<Feature>) -> Vec<String> {
    // What goes wrong with finite floats does not account for one that is not.
    let (is_non_finite, has_others) = (features.contains(&Feature::NonFinite), features.len() > 1);
    features.retain(|&feature| {
        !(feature == Feature::Float && is_non_finite || feature == Feature::Plain && has_others)
    });
    features.iter().map(Feature::to_string).collect()
}

/// All that a loss of `sample` by one of `routes` may need.
pub(super) fn traits(sample: &Sample, routes: &[Route]) -> Vec<String> {
    // Whether a sample has these two shows only when it fails.
    let mut traits = [
        names(classify::features(sample)),
        names(vec![Feature::LengthPrefix, Feature::TopLevel]),
        detail::details(sample),
    ]
    .concat();
    traits.extend(
        routes.iter().flat_map(|route| [Some(route.feature().to_string()), route.detail()]).flatten(),
    );
    traits
}

/// Why serde loses it, if serde is to blame.
pub(super) fn cause_of(finding: &Finding) -> Option<Cause> {
    Cause::named(finding.filing().cause.split_once(' ')?.0)
}

impl Lost {
    /// The finding before it is shrunk, with what the shrinker has to keep.
    pub fn unshrunk(self, trials: &Trials) -> Finding {
        let may_be_astray = !self.failure.harm().is_crash() && trials.may_go_astray(&self.sample);
        // Serde's own losses show alike, so a guess at the cause has to tell a search that one is new.
        let guess = Cause::of(&self).map(Cause::name).or(may_be_astray.then_some(""));
        self.failure.finding.filed(|filing| {
            filing.at = Some(self.blame.to_string());
            guess.into_iter().for_each(|guess| guess.clone_into(&mut filing.symptom));
        })
    }

    /// What it is filed under, and then the rest of what it needs in order to fail.
    pub fn needs(&self, trials: &Trials) -> Vec<String> {
        let mut features = classify::features(&self.sample);
        classify::prefer_unsupported(&mut features, trials.format.known_losses);
        let route = self.route.as_ref().map(|taken| &taken.route);
        let causes = [
            self.failure.ran_out_of_memory().then_some(Feature::LengthPrefix),
            route.map(Route::feature),
            (self.blame == Blame::TopLevel).then_some(Feature::TopLevel),
        ];
        if self.blame != Blame::Serde && trials.may_go_astray(&self.sample) {
            features.retain(|&feature| classify::is_attribute(feature));
            let roles = detail::details(&self.sample).into_iter().filter(|need| need.ends_with("-field"));
            return names(causes.into_iter().flatten().chain(features).collect())
                .into_iter()
                .chain(roles)
                .collect();
        }
        let needs = names(causes.into_iter().flatten().chain(features).collect());
        // If an attribute fails even at its plainest, its shapes are not so many causes.
        let is_unsupported = || trials.unsupported_attribute(&self.sample.ty).is_some();
        if self.blame == Blame::Serde || needs.len() == 1 && is_unsupported() {
            return needs;
        }
        [needs, Vec::from_iter(route.and_then(Route::detail)), detail::details(&self.sample)].concat()
    }
}

impl FormatAudit {
    /// The first of `needs` is a feature. `cause` is serde's, if it is to blame.
    pub(super) fn file(&self, finding: Finding, needs: Vec<String>, cause: Option<Cause>) -> Finding {
        let (wording, place) =
            (cause.map(|_| super::symptom::of_message(&finding)), finding.place_of_panic());
        let apart =
            format!("{} {}", cause.map_or("", Cause::name), wording.as_deref().or(place).unwrap_or_default());
        let finding = finding.filed(|filing| (filing.needs, filing.cause) = (needs, apart));
        let known = cause.is_some() || declaration::is_declared(self.known_losses, &finding);
        finding.filed(|filing| filing.known = known)
    }

    /// For a case that is not a round trip.
    pub(super) fn file_under(
        &self,
        failure: Failure,
        feature: Feature,
        details: impl IntoIterator<Item = impl ToString>,
    ) -> Failure {
        let needs =
            [feature.to_string()].into_iter().chain(details.into_iter().map(|detail| detail.to_string()));
        Failure { finding: self.file(failure.finding, needs.collect(), None), ..failure }
    }
}

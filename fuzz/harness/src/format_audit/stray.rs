//! Crashes in calls that were made only to learn something else. Each must still be reported.

use std::cell::RefCell;

use super::FormatCase;
use super::case::Case;
use super::failure::Failure;
use super::hostile::Damaged;
use super::trial::{Lost, Trials};
use crate::Finding;

thread_local! {
    static STRAY_CRASHES: RefCell<Vec<Stray>> = const { RefCell::new(Vec::new()) };
}

pub(super) enum Stray {
    RoundTrip(Lost),
    Input(Damaged, Failure),
}

impl Stray {
    fn failure(&self) -> &Failure {
        match self {
            Self::RoundTrip(Lost { failure, .. }) | Self::Input(_, failure) => failure,
        }
    }

    pub fn note_if_crash(self) {
        let is_alike =
            |earlier: &Self| earlier.failure().finding.message() == self.failure().finding.message();
        if self.failure().harm().is_crash() && !STRAY_CRASHES.with_borrow(|noted| noted.iter().any(is_alike))
        {
            STRAY_CRASHES.with_borrow_mut(|noted| noted.push(self));
        }
    }
}

/// Each crash that has been noted, as a case of its own.
pub(super) fn stray_crashes(trials: &Trials) -> impl Iterator<Item = (FormatCase, Finding)> {
    STRAY_CRASHES.take().into_iter().map(|stray| match stray {
        Stray::RoundTrip(lost) => (FormatCase::of(lost.sample.clone(), Vec::new()), lost.unshrunk(trials)),
        Stray::Input(damaged, failure) => {
            (FormatCase(Case::Damaged(damaged.clone())), trials.format.of_damage(&damaged, failure))
        }
    })
}

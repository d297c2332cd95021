//! The cases of an audit: so many for each check in turn, and then the tall values.

use super::case::{GraphCase, Task, Trial};
use super::judge::CANNOT_COPY;
use super::property::safe_reach;
use super::{Check, GraphChecks, Reach};
use crate::pipeline::{Found, Search};
use crate::{Source, generate, supervisor};

const INPUT_BYTES: usize = 4096;

impl GraphChecks<'_> {
    pub(super) fn search(&self, seed: u64, cases: usize) -> Found<GraphCase> {
        let mut search = Search::resumable(self, Self::effort());
        let each = (cases as u64).clamp(1, u32::MAX.into());
        while let Some(round) = search.next_round(each * Check::ALL.len() as u64) {
            let (check, number) = (Check::ALL[(round / each) as usize], round % each);
            // Their cases are longer.
            let wanted = if check >= Check::Reuse { cases.div_ceil(2) } else { cases };
            let reach = safe_reach(|check| search.fears(|| vec![check.to_string()]));
            let is_beyond_reach =
                Reach::ALL.iter().any(|&further| further > reach && further.check() == check);
            if number < wanted as u64 && !is_beyond_reach && self.left_out(check, search.found()).is_none() {
                let mut input = [0; INPUT_BYTES];
                generate::seeded(seed ^ (check as u64) << 56, number).fill(&mut input);
                search.try_case(GraphCase(Trial::generate(
                    check,
                    reach,
                    &*self.values,
                    &mut Source::new(&input),
                )));
            }
        }
        // Only a supervisor would end the wait for these.
        for check in Reach::ALL.map(Reach::check).into_iter().filter(|_| supervisor::is_supervised()) {
            let mut failed = search
                .found()
                .groups
                .iter()
                .map(|group| (Check::of(&group.finding), group.finding.is_fatal()));
            if self.unclaimed(check).is_none()
                && !failed.any(|(failed, is_fatal)| failed == check || failed < check && is_fatal)
            {
                search.try_case(GraphCase(Trial::Single(Task::Tall(check))));
            }
        }
        search.finish()
    }

    /// Why the check has no more cases, other than for a death.
    pub(super) fn left_out(&self, check: Check, found: &Found<GraphCase>) -> Option<&'static str> {
        let cannot_copy = check == Check::Copy && found.census.counted(CANNOT_COPY) > 0;
        self.unclaimed(check).or(cannot_copy.then_some("the subject has no `copy`"))
    }
}

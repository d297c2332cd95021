//! Histories of up to 2^17 calls.

use serde::{Deserialize, Serialize};
use truecopy_harness::pipeline::{Rungs, Scalable};
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Source, Verdict};

use super::Setting;
use crate::scale::history::{self, Action, History};
use crate::tested::Maker;
use crate::tested::types::Type;

pub(crate) struct Large(pub Maker);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pattern {
    setting: Setting,
    history: History,
}

impl Scalable for Large {
    type Pattern = Pattern;

    fn series(&self) -> Vec<(Pattern, Rungs)> {
        let handled = Plan::node(Type::Delta.name(), Body::List, vec![history::sample()]);
        let series = |action, shared, registered, rungs| {
            let value = if registered { handled.clone() } else { history::sample() };
            let setting = Setting { shared, registered, ..Setting::default() };
            (Pattern { setting, history: History::lingering(action, value) }, rungs)
        };
        vec![
            series(Action::Write, false, false, Rungs::Wrapping),
            series(Action::Write, true, true, Rungs::Wrapping),
            series(Action::Read, false, true, Rungs::Wrapping),
            series(Action::Copy, false, false, Rungs::Wrapping),
            series(Action::BrokenWrite, true, false, Rungs::Few),
            series(Action::BrokenRead, true, false, Rungs::Few),
        ]
    }

    fn generate(&self, source: &mut Source<'_>) -> Pattern {
        Pattern { setting: Setting::generate(source.byte(), source), history: History::generate(source) }
    }

    fn check(&self, Pattern { setting, history }: &Pattern, count: usize) -> Verdict {
        history.check_stretched(count, setting.codec(self.0)?, || setting.codec(self.0))
    }

    fn describe(&self, Pattern { setting, history }: &Pattern, count: usize) -> Vec<String> {
        [setting.describe(), history.describe_stretched(count)].concat()
    }
}

//! An audit with its types erased, and the three ways to run it: in a child, on one value, and under a fuzzer.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::binding::{Binding, Value};
use super::cover::Cover;
use super::datum::Datum;
use super::declarations::Declarations;
use super::habits::Habits;
use super::property::{Case, Input, TypeChecks, about};
use super::reproducer::Spelling;
use super::rounds::{EFFORT, Rounds};
use super::stored::{Sample, Shelf, UPDATE};
use super::trial::{Knowledge, Trial};
use super::{TypeFinding, TypeReport, generate};
use crate::pipeline::{Archive, Runner, Search};
use crate::supervisor::rerun;
use crate::{AuditError, Finding, Property, Source};

pub(super) struct Plan<'t> {
    /// Of its types and its format together.
    pub id: TypeId,
    pub writer: Binding<'t>,
    pub successor: Option<Binding<'t>>,
    pub samples: Option<PathBuf>,
    pub format: &'static str,
    pub habits: fn() -> Habits,
    pub examples: Vec<Value<'t>>,
    pub declarations: Declarations,
    pub seed: u64,
    pub random_values: u64,
}

/// What the child hands over. Only the parent writes to the user's repository.
#[derive(Serialize, Deserialize)]
struct Handover {
    report: TypeReport,
    fresh: Vec<Sample>,
    numbers_variants: bool,
}

type Failure = Result<(), String>;

thread_local! {
    /// A fuzz target makes its audit anew for each input, and must learn the type only once.
    static LEARNT: RefCell<HashMap<TypeId, Rc<(Knowledge, Spelling)>>> = RefCell::default();
}

fn told(finding: Finding) -> String {
    let finding = TypeFinding::unsaved(finding);
    format!(
        "{finding}\n{}\nTo accept this, add {} to the audit.",
        finding.test().unwrap_or_default(),
        finding.declaration()
    )
}

impl<'t> Plan<'t> {
    fn spelling(&self) -> Spelling {
        Spelling::new(self.writer.type_name, self.successor.map(|it| it.type_name), self.format)
    }

    fn learn(&self) -> Knowledge {
        Knowledge::new((self.habits)(), &self.writer, &self.examples)
    }

    fn checks<'a>(
        &'a self,
        knowledge: &'a Knowledge,
        spelling: &'a Spelling,
        shelf: Option<&Shelf>,
    ) -> TypeChecks<'a, 't> {
        TypeChecks {
            trial: Trial { writer: &self.writer, successor: self.successor.as_ref(), knowledge },
            examples: &self.examples,
            declarations: &self.declarations,
            spelling,
            stored_variants: shelf.map(Shelf::variants).unwrap_or_default(),
        }
    }

    pub fn run(&self) -> Result<TypeReport, AuditError> {
        let spelling = self.spelling();
        let (name, key) = rerun::next_names(&spelling.title);
        let shelf = self.samples.as_deref().map(Shelf::open).transpose()?;
        let shelf = shelf.as_ref();
        rerun::replay_if_asked(&name, |trial| {
            Runner::of_subject(&name, self.checks(&self.learn(), &spelling, shelf)).replay(trial)
        });
        let audit = || self.audit(&spelling, shelf, Archive::of_this_test(&name));
        rerun::in_child(key, audit, |result| {
            let Handover { mut report, fresh, numbers_variants } = result?;
            if let Some(shelf) = shelf.filter(|_| !fresh.is_empty() && report.is_clean()) {
                shelf.add(&spelling.title, &fresh, numbers_variants)?;
                report.notes.push(format!(
                    "stored {} samples in {}: commit that file",
                    fresh.len(),
                    shelf.name()
                ));
            }
            Ok(report)
        })
    }

    fn audit(&self, spelling: &Spelling, shelf: Option<&Shelf>, archive: Archive) -> Handover {
        let knowledge = self.learn();
        let checks = self.checks(&knowledge, spelling, shelf);
        let stored = shelf.map_or(&[][..], |shelf| &shelf.samples);
        let mut cover = shelf.map(|_| Cover::of(stored));
        let mut rounds = Rounds::new(&checks, cover.as_mut());
        rounds.try_type();
        rounds.try_stored(stored);
        rounds.try_values(self.seed, if shelf.is_some() { 0 } else { self.random_values });
        let mut report =
            TypeReport::new(&spelling.title, &knowledge.atlas, rounds.finish(), &self.declarations, archive);
        let mut cover = cover.unwrap_or_default();
        report.stored = stored.len();
        if shelf.is_some_and(|shelf| !shelf.takes_more()) {
            report = report.of_stored_only();
            cover.fresh.clear();
            if !cover.fresh_names.is_empty() {
                let names = crate::text::printable(&Vec::from_iter(cover.fresh_names).join(", "));
                report.notes.push(format!("no stored sample has {names}: run the test with {UPDATE}=add"));
            }
        }
        Handover { report, fresh: cover.fresh, numbers_variants: knowledge.habits.numbers_variants }
    }

    pub fn keeps(&self, input: Datum) -> Failure {
        let (knowledge, spelling) = (self.learn(), self.spelling());
        let (checks, case) = (self.checks(&knowledge, &spelling, None), Case::from(Input::Made(input)));
        let outcome = checks.run(&case);
        checks.check_new(case).map_err(|finding| TypeFinding::unsaved(finding).to_string())?;
        match outcome {
            _ if outcome.untaken.is_some() => {
                Err("the type does not take this value: if that is the mend, the test can go".to_owned())
            }
            _ if outcome.lapses.is_empty() && outcome.stored.is_none() => {
                Err("the old type cannot read this value itself".to_owned())
            }
            _ => Ok(()),
        }
    }

    pub fn fuzz(&self, input: &[u8]) -> Failure {
        let known = LEARNT.with_borrow(|learnt| learnt.get(&self.id).cloned());
        let learnt = known.clone().unwrap_or_else(|| Rc::new((self.learn(), self.spelling())));
        let checks = self.checks(&learnt.0, &learnt.1, None);
        if known.is_none() {
            // Faults that no input leads to stop the first run.
            let mut rounds = Rounds::new(&checks, None);
            rounds.try_type();
            let mut findings = rounds.finish().0.groups.into_iter().map(|group| group.finding);
            findings.find(|finding| !finding.filing().known).map_or(Ok(()), |finding| Err(told(finding)))?;
            LEARNT.with_borrow_mut(|all| all.insert(self.id, learnt.clone()));
        }
        let nothing =
            || format!("no value of {} can be made: give the audit an example", checks.trial.root());
        let (case, outcome) =
            checks.run_mended(generate::input(&learnt.0.atlas, &mut Source::new(input)).ok_or_else(nothing)?);
        for finding in
            outcome.lapses.into_iter().map(|lapse| lapse.finding).filter(|finding| !checks.is_known(finding))
        {
            let case = Case { about: about(&finding), ..case.clone() };
            Search::new(&checks, EFFORT).excuse(case, finding).map_err(told)?;
        }
        Ok(())
    }
}

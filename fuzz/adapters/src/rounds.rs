//! Which cases an audit runs, and in what order. The simplest come first, so most failures need little shrinking.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use truecopy_harness::{Property, Source};

use crate::case::{Call, Case, Verb};
use crate::property::Checks;
use crate::scalar::Sort;
use crate::session::{Outcome, Session};
use crate::sources::grid::{self, Grid};
use crate::sources::{Pools, histories, markers, own, random, spellings};
use crate::sweep::Sweeper;
use crate::term::{Term, Value};
use crate::vocabulary::{Hole, Vocabulary};
use crate::{AdapterError, AdapterReport, Driver, KnownLosses, Result, cause};

const RANDOM_VALUES: usize = 4000;
const CHANGED_OWN_VALUES: usize = 15_000;
const MOST_KEPT_OWN_VALUES: usize = 200;
const RANDOM_OWN_VALUES: usize = 1500;
/// For the first form of a family that has a scalar, and for each other one.
const RANDOM_SCALARS: [usize; 2] = [250, 20];
const RARER_CASES: usize = 25_000;
const COPIES: usize = 6000;
const INPUT_BYTES: usize = 256;

/// An audit of one adapter.
#[derive(Debug, Clone)]
pub struct Audit {
    /// What runs it.
    pub driver: Driver,
    /// The file with `encode` and `decode`.
    pub adapter: PathBuf,
    /// The folder for the scripts.
    pub findings: PathBuf,
    /// Chooses the random values.
    pub seed: u64,
    /// After so long, the cases that are left are not run.
    pub time: Duration,
    /// The processor time after which a case is taken to hang.
    pub timeout: Duration,
    /// Whether to try only values made from its examples and models.
    pub only_own: bool,
}

impl Audit {
    /// The `time` with which an audit ends within half a minute.
    pub const USUAL_SECONDS: u64 = 20;
    /// The usual `timeout`.
    pub const USUAL_TIMEOUT_SECONDS: u64 = 2;

    /// Runs it, and saves a script for each loss.
    pub fn run(&self, known: &KnownLosses) -> Result<AdapterReport> {
        let started = Instant::now();
        let (session, adapter) = Session::start(&self.driver, &self.adapter, self.timeout)?;
        let checks = Checks::new(session, adapter);
        let mut rounds = Rounds {
            sweeper: Sweeper::new(&checks, self.time.saturating_sub(started.elapsed()).max(self.time / 2)),
            checks: &checks,
            vocabulary: &checks.adapter.vocabulary,
            random: fastrand::Rng::with_seed(self.seed),
            notes: Vec::from_iter(BTreeSet::from_iter(checks.adapter.loaded.notes.iter().cloned())),
            unfinished: Vec::new(),
        };
        let own = rounds.own_values()?;
        if self.only_own && own.is_empty() {
            return Err(AdapterError::NothingTested(
                "the adapter has no `examples` and no `models`".to_owned(),
            ));
        }
        if !own.is_empty() {
            rounds.of_own_values(&own);
        }
        if !self.only_own {
            rounds.of_all_values();
        }
        let (notes, mut tally) = rounds.finish();
        let losses = cause::confirmed(&checks, std::mem::take(&mut tally.groups), &mut tally.unsteady);
        checks.obstacle.take().map_or(Ok(()), Err)?;
        if let (0, true, Some(refusal)) = (tally.read, losses.is_empty(), tally.refused.first()) {
            return Err(AdapterError::NothingTested(format!(
                "every value was refused, as with {}",
                refusal.error
            )));
        }
        if tally.read == 0 && losses.is_empty() {
            return Err(AdapterError::NothingTested("no value could be made".to_owned()));
        }
        Ok(AdapterReport::new(self, &checks, losses, known, tally, notes, started.elapsed()))
    }
}

struct Rounds<'r> {
    checks: &'r Checks,
    vocabulary: &'r Vocabulary,
    sweeper: Sweeper<'r>,
    random: fastrand::Rng,
    notes: Vec<String>,
    /// What each round had no time for.
    unfinished: Vec<VecDeque<Case>>,
}

impl Rounds<'_> {
    /// Runs cases for at most this share of the time that is left.
    fn watch(&mut self, share: f64, cases: Vec<Case>, watch: &mut dyn FnMut(&Case, &Outcome)) {
        let left = self.sweeper.sweep(cases.into(), share, watch);
        self.unfinished.push(left);
    }

    fn run(&mut self, share: f64, cases: Vec<Case>) {
        self.watch(share, cases, &mut |_, _| {});
    }

    /// At most so many, in an order in which any first part is a fair sample.
    fn sample(&mut self, mut cases: Vec<Case>, most: usize) -> Vec<Case> {
        self.random.shuffle(&mut cases);
        cases.truncate(most);
        cases
    }

    fn drawn(&mut self, count: usize, mut make: impl FnMut(&mut Source<'_>) -> Case) -> Vec<Case> {
        let mut input = [0; INPUT_BYTES];
        let draw = |_| {
            self.random.fill(&mut input);
            make(&mut Source::new(&input))
        };
        (0..count).map(draw).collect()
    }

    /// Tries the user's own values, and gives some that came back.
    fn own_values(&mut self) -> Result<Vec<Case>> {
        let vocabulary = self.vocabulary;
        let examples = own::examples(vocabulary, &self.checks.adapter.loaded.examples);
        let models =
            Vec::from_iter((0..vocabulary.kinds.len()).filter(|&kind| vocabulary.kinds[kind].is_named));
        let mut variants = own::Variants::new(vocabulary, self.random.u64(..));
        let plainest = models.iter().map(|&kind| vocabulary.simplest(vocabulary.kinds[kind].forms[0]));
        let origins = Vec::from_iter(examples.iter().cloned().chain(plainest).map(Rc::new));
        if origins.is_empty() {
            return Ok(Vec::new());
        }
        // Each origin, and its kind if it is a model's.
        let sources = Vec::from_iter(
            origins.iter().zip(examples.iter().map(|_| None).chain(models.iter().copied().map(Some))),
        );
        let mut changed = Vec::new();
        for &(origin, model) in &sources {
            let terms = match model {
                Some(kind) => variants.of_model(kind),
                None => variants.of_example(origin, &Hole::Value),
            };
            changed.extend(terms.into_iter().map(|term| Case::made_from(origin, term)));
        }
        let changed = self.sample(changed, CHANGED_OWN_VALUES);
        let random = self.drawn(RANDOM_OWN_VALUES, |source| {
            let (origin, model) = *random::pick(source, &sources).unwrap_or(&sources[0]);
            let term = match model {
                Some(kind) => random::suiting(vocabulary, &Hole::Kinds(vec![kind]), 5, source),
                None => own::mutated(vocabulary, origin, &Hole::Value, source),
            };
            Case::made_from(origin, term)
        });
        let first = Vec::from_iter(origins.iter().map(|origin| Case::made_from(origin, Term::clone(origin))));
        let (mut unmade, mut made, mut readable) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
        let cases = first.iter().cloned().chain(changed).chain(random).collect();
        self.watch(0.35, cases, &mut |case, outcome| {
            let kind = case.calls[0].value.root.kind(vocabulary);
            match &outcome.unmade {
                Some(reason) => drop(unmade.entry(kind).or_insert_with(|| reason.clone())),
                None => drop(made.insert(kind)),
            }
            if outcome.has_come_back() && readable.len() < MOST_KEPT_OWN_VALUES && !readable.contains(case) {
                readable.push(case.clone());
            }
        });
        let is_lacking = |&&kind: &&usize| !made.contains(&Some(kind)) && unmade.contains_key(&Some(kind));
        match models.iter().find(is_lacking) {
            Some(&kind) => Err(AdapterError::NothingTested(format!(
                "no {} could be made: {}\nPut one in the adapter's `examples`.",
                vocabulary.kinds[kind].type_name,
                unmade[&Some(kind)]
            ))),
            None if readable.is_empty() => Ok(first),
            None => Ok(readable),
        }
    }

    fn of_own_values(&mut self, cases: &[Case]) {
        let few = self.random.choose_multiple(cases.iter().map(|case| case.calls[0].value.clone()), 6);
        let unwritable = Term::Literal(self.vocabulary.language.unwritable.clone(), None);
        self.run(0.1, histories::after_failures(self.vocabulary, &few, &[unwritable]));
        let roots = Vec::from_iter(cases.iter().take(20).map(|case| case.calls[0].value.root.clone()));
        self.run(
            0.1,
            [
                histories::in_turn(&few),
                histories::cut_short(&few),
                histories::anew(&few),
                histories::changed(self.vocabulary, &roots),
            ]
            .concat(),
        );
        self.copies(0.1, cases.to_vec());
        self.at_once(&few);
    }

    fn of_all_values(&mut self) {
        let vocabulary = self.vocabulary;
        let mut plain = Vec::new();
        let candidates = histories::plain_values(vocabulary).into_iter().map(Case::from).collect();
        self.watch(0.2, candidates, &mut |case, outcome| {
            plain.extend(outcome.raised.is_none().then(|| case.calls[0].value.clone()));
        });
        // These come first, because an adapter that keeps state would make all later results doubtful.
        let unwritable = Term::Literal(vocabulary.language.unwritable.clone(), None);
        self.run(0.2, histories::after_failures(vocabulary, &plain, &[unwritable]));
        self.run(0.2, histories::in_turn(&plain));

        self.alone();
        let pools = self.checks.pools.borrow();
        let grid = Grid { vocabulary, pools: &pools };
        let (contained, shared, cycles) = (grid.in_plain_containers(), grid.shared(), grid.cycles());
        let (first_cycles, other_cycles) = cycles.split_at(cycles.len().min(2 * grid.places().len().min(12)));
        let other_cycles = self.sample(other_cycles.into(), usize::MAX);
        let copies = [&contained[..], &shared, first_cycles].concat();
        self.run(0.15, [contained, grid.many_in_every_container()].concat());
        self.run(0.1, [&shared[..], first_cycles].concat());
        let scalars = self.random_scalars(&pools.forms);
        self.run(0.1, scalars);
        self.run(0.12, grid.before_references());
        let alike = grid.beside_their_like(&mut self.random);
        self.run(0.1, alike);
        let everywhere = self.sample(grid.in_every_container(), usize::MAX);
        self.run(0.2, everywhere.clone());
        self.markers(&pools.forms);
        let (common, rare) = spellings::cases(vocabulary);
        let common = self.sample(common, usize::MAX);
        self.run(0.15, common);
        let keyed = self.sample(grid.under_every_key(), usize::MAX);
        self.run(0.12, keyed);

        let mut values = plain.clone();
        values.extend(
            self.random
                .choose_multiple(pools.clean.iter().filter(|it| pools.kinds.contains(it)), 8)
                .into_iter()
                .map(|it| vocabulary.list(&[it, it]).into()),
        );
        let failing = self.random.choose_multiple(pools.failing.iter().cloned(), 12);
        let late = pools.kinds.iter().map(|it| {
            vec![Call::new(it.clone(), Verb::Late), Call::new(vocabulary.list(&[it]), Verb::Trip).unjudged()]
                .into()
        });
        let turns = [
            histories::in_turn(&values),
            histories::changed(vocabulary, &pools.kinds),
            histories::cut_short(&values),
            histories::anew(&values),
            late.collect(),
        ];
        self.run(0.12, [turns.concat(), histories::after_failures(vocabulary, &plain, &failing)].concat());
        self.at_once(&values);
        self.copies(0.15, [copies, everywhere].concat());
        self.run(0.3, grid.large());
        self.run(0.15, histories::after_many(vocabulary, &plain));
        self.run(0.15, other_cycles);
        let crowds = grid.in_crowds(&mut self.random);
        self.run(0.2, crowds);
        let checks = self.checks;
        let random = self.drawn(RANDOM_VALUES, |source| checks.generate(source));
        self.run(0.4, random);
        let rest = self.sample([grid.rarer_in_every_container(), rare].concat(), RARER_CASES);
        self.run(0.6, rest);
    }

    /// Tries each value alone, and fills the pools.
    fn alone(&mut self) {
        let vocabulary = self.vocabulary;
        let mut terms = grid::alone(vocabulary);
        // If time runs out, every kind has been tried.
        terms.sort_by_cached_key(|term| match term {
            Term::Made(form, _) => {
                (*term != vocabulary.simplest(*form), vocabulary.kind_of(*form).forms[0] != *form)
            }
            _ => (true, true),
        });
        let (mut pools, mut needs, mut forms) = (Pools::default(), BTreeSet::new(), BTreeSet::new());
        let (mut kinds, mut failing) = (BTreeSet::new(), BTreeSet::new());
        self.watch(0.4, terms.into_iter().map(Case::from).collect(), &mut |case, outcome| {
            let term @ &Term::Made(form, _) = &case.calls[0].value.root else { return };
            let kind = vocabulary.forms[form].kind;
            let add = |pool: &mut Vec<Term>, belongs: bool| pool.extend(belongs.then(|| term.clone()));
            if !outcome.has_come_back() {
                return add(&mut pools.failing, outcome.raised.is_some() && failing.insert(kind));
            }
            add(&mut pools.readable, true);
            let is_sample = needs.insert((form, case.traits(vocabulary, false)));
            add(&mut pools.samples, is_sample);
            add(&mut pools.clean, is_sample && outcome.symptoms.is_empty());
            add(&mut pools.forms, forms.insert(form));
            add(&mut pools.kinds, kinds.insert(kind));
        });
        for pool in [&mut pools.samples, &mut pools.forms] {
            pool.sort_by_key(|term| term.kind(vocabulary));
        }
        // Each would cost a new process.
        if self.checks.session.borrow().restarts_after_errors {
            pools.failing.clear();
        }
        *self.checks.pools.borrow_mut() = pools;
    }

    fn random_scalars(&mut self, forms: &[Term]) -> Vec<Case> {
        let (vocabulary, mut seen, mut cases) = (self.vocabulary, BTreeSet::new(), Vec::new());
        for term in forms {
            let Term::Made(form, _) = term else { continue };
            let sorts = vocabulary.forms[*form].holes().filter_map(|hole| match hole {
                Hole::Scalar(sort, _) if !sort.is_size() => Some(*sort),
                _ => None,
            });
            let sorts: Vec<Sort> = sorts.collect();
            if !sorts.is_empty() {
                let count =
                    RANDOM_SCALARS[usize::from(!seen.insert((&vocabulary.kind_of(*form).family, sorts)))];
                cases.extend(self.drawn(count, |source| random::rescaled(vocabulary, term, source).into()));
            }
        }
        self.sample(cases, usize::MAX)
    }

    fn markers(&mut self, forms: &[Term]) {
        let (vocabulary, it) = (self.vocabulary, &Term::Shared(0));
        let bindings = vec![crate::term::Binding { term: vocabulary.simplest(vocabulary.map), tie: None }];
        let values = forms
            .iter()
            .cloned()
            .map(Value::from)
            .chain([Value { bindings, root: vocabulary.list(&[it, it]) }]);
        let mut written = Vec::new();
        self.sweeper.shows = true;
        self.sweeper.sweep(values.map(Case::from).collect(), 0.05, &mut |case, outcome| {
            let source = case.calls[0].value.spell(vocabulary, "", "").root;
            written.extend(outcome.data.iter().map(|data| (source.clone(), data.clone())));
        });
        self.sweeper.shows = false;
        self.run(0.1, markers::cases(vocabulary, &written));
    }

    fn copies(&mut self, share: f64, mut cases: Vec<Case>) {
        if self.checks.adapter.loaded.functions.iter().any(|name| name == "copy") {
            cases.splice(
                ..0,
                self.checks
                    .pools
                    .borrow()
                    .readable
                    .iter()
                    .chain(&self.checks.pools.borrow().failing)
                    .cloned()
                    .map(Case::from),
            );
            cases.truncate(COPIES);
            cases.iter_mut().for_each(|case| case.calls[0].verb = Verb::Copy);
            self.run(share, cases);
        }
    }

    fn at_once(&mut self, values: &[Value]) {
        let script = &self.vocabulary.language.script;
        // An async adapter may be tied to one thread's event loop.
        if self.checks.session.borrow().is_async {
            return self
                .run(0.1, script.overlap.iter().flat_map(|_| histories::overlapping(values)).collect());
        }
        if script.race.is_none() {
            return;
        }
        let mut cases = Vec::new();
        for pair in [0, 1, 4].into_iter().filter_map(|start| values.get(start..start + 2)) {
            let lines =
                self.checks.outcome(&histories::race(&pair[0], &pair[1], vec![u32::MAX]), false).lines;
            cases.extend(histories::races(&pair[0], &pair[1], lines, &mut self.random));
        }
        // With a lock, each takes as long as a thousand other cases, so those that are left are not taken up again.
        self.sweeper.sweep(cases.into(), 0.15, &mut |_, _| {});
    }

    fn finish(mut self) -> (Vec<String>, crate::sweep::Tally) {
        let (mut left, rounds) =
            (0, Vec::from_iter(self.unfinished.into_iter().filter(|cases| !cases.is_empty())));
        for (sharing, cases) in (1..=rounds.len()).rev().zip(rounds) {
            left += self.sweeper.sweep(cases, 1.0 / sharing as f64, &mut |_, _| {}).len();
        }
        if left > 0 {
            let left = truecopy_payload::counted(left as u64, "case");
            self.notes.push(format!(
                "The time ran out with {left} left, so a faster run may find more. Raise it with --time."
            ));
        }
        (self.notes, self.sweeper.finish())
    }
}

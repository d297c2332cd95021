//! The cases of an audit: histories, a grid, random samples, and then each kind of probe.

use std::io;
use std::path::Path;
use std::time::Duration;

use super::case::Case;
use super::growth::Growth;
use super::hostile::nesting::{Nest, READING_STACK_BYTES};
use super::hostile::{PROBES, SHARES, Share};
use super::model::{Form, GRID_LEN, HOLDERS, Sample, Value, grid, words};
use super::route::{Route, Trouble};
use super::stray::stray_crashes;
use super::trial::Trials;
use super::{FormatAudit, FormatCase, FormatReport, Harm, filing, history, reduce, reread};
use crate::pipeline::{Archive, Effort, Group, Search};
use crate::{Finding, Source, generate, supervisor};

const RANDOM_SAMPLES: usize = 8_000;
const GAPPED_TUPLES: usize = 50;
pub(super) const SAMPLES: usize = GRID_LEN + RANDOM_SAMPLES + GAPPED_TUPLES;
const INPUT_LEN: usize = 160;
/// How many samples lend their encodings to the probes.
const VICTIMS: usize = 150;
/// After so many, no more hostile input is tried. Each costs seconds.
const HOSTILE_HANGS: usize = 3;
/// A few bytes that keep a reader busy for so long end their share too, since the next ones are much like them.
const NEARLY_HUNG: Duration = Duration::from_millis(200);
/// Any other round stops after so many aborts, each of which costs a process, or after one hang.
const DEATHS_OF_A_ROUND: usize = 4;
/// One sample in so many meets each stream that breaks, and one in so many is ignored.
const BREAKS_EVERY: usize = 100;
const IGNORED_EVERY: usize = 3;
/// One in so many is tried as a thread ends too, if it is small. It is a prime, so as not to keep step with the grid.
const EXITS_EVERY: usize = 41;
const LARGEST_AT_EXIT: usize = 64;

/// A cause is told by its symptom as well as its needs, so a few arrivals make it familiar.
pub(super) const EFFORT: Effort = Effort { familiar: 3, recheck_every: 37, deaths: 250, ..Effort::USUAL };

/// What one round tries. A child that dies goes on from the start of its round.
pub(super) enum Round {
    /// First, while no failed call has yet left anything behind.
    Histories,
    Sample(usize),
    Exits,
    Borrowed,
    Rereads,
    /// A probe, and which share of it.
    Hostile(usize, usize),
    Growth(Growth),
    Nested(Nest),
}

fn sample(seed: u64, index: usize) -> Sample {
    let mut input = [0; INPUT_LEN];
    generate::seeded(seed, index as u64).fill(&mut input);
    let source = &mut Source::new(&input);
    match index.checked_sub(GRID_LEN) {
        None => grid(index, source),
        Some(..RANDOM_SAMPLES) => Sample::generate(source),
        Some(_) => Sample::gapped_tuple(source),
    }
}

/// A format need not lend its input. One that does so for a field should do so in every place.
fn borrowed(trials: &Trials) -> Vec<Sample> {
    let mut all = Vec::new();
    let lends = |form| trials.encoding(&reduce::simplest(form).framed()).is_some();
    let everywhere = |sample: Sample| HOLDERS.map(|place| place(sample.clone())).into_iter().chain([sample]);
    all.extend(everywhere(reduce::simplest(Form::OwnedName)));
    if lends(Form::Borrowed) {
        all.extend(
            [Form::Borrowed, Form::BorrowedName].map(reduce::simplest).into_iter().flat_map(everywhere),
        );
        all.push(reduce::simplest(Form::Borrowed).mapped_to(Sample::byte(0)));
        all.extend(words().map(|word| Sample::leaf(Form::Borrowed, Value::Text(word.into()))));
    }
    if lends(Form::BorrowedBytes) {
        all.extend(everywhere(reduce::simplest(Form::BorrowedBytes)));
    }
    all
}

impl FormatAudit {
    /// The whole audit, in this process, which should be [supervised](supervisor). It saves its examples under
    /// `findings`.
    pub fn run_here(&self, seed: u64, findings: &Path) -> io::Result<FormatReport> {
        self.audit(seed, Archive::in_folder(findings, &self.name()))
    }

    pub(super) fn audit(&self, seed: u64, archive: Archive) -> io::Result<FormatReport> {
        supervisor::on_stack(READING_STACK_BYTES, || {
            let (mut search, trials) = (Search::resumable(self, EFFORT), Trials::new(self));
            let mut rounds =
                Vec::from_iter([Round::Histories].into_iter().chain((0..SAMPLES).map(Round::Sample)));
            rounds.extend(
                [Round::Exits, Round::Borrowed, Round::Rereads]
                    .into_iter()
                    .chain((0..PROBES.len() * SHARES).map(|at| Round::Hostile(at / SHARES, at % SHARES))),
            );
            rounds.extend(Growth::all(&trials).map(Round::Growth).chain(Nest::ALL.map(Round::Nested)));
            while let Some(round) = search.next_round(rounds.len() as u64) {
                self.play(&rounds[round as usize], &mut search, &trials, seed);
                stray_crashes(&trials).for_each(|(case, crash)| search.report(case, crash));
            }
            FormatReport::new(self, seed, search.finish(), archive)
        })
    }

    pub(super) fn play(&self, round: &Round, search: &mut Search<'_, Self>, trials: &Trials, seed: u64) {
        let safe = |indexes: &mut dyn Iterator<Item = usize>, search: &Search<'_, Self>| {
            let samples = indexes.map(|index| sample(seed, index));
            Vec::from_iter(
                samples.filter(|sample| search.is_safe(&FormatCase::of(sample.clone(), Vec::new()))),
            )
        };
        let cases = match *round {
            Round::Sample(index) => {
                return search.try_case(self.routed(
                    sample(seed, index),
                    generate::seeded(!seed, index as u64),
                    search,
                ));
            }
            Round::Hostile(probe, number) => {
                let samples =
                    safe(&mut (GRID_LEN..SAMPLES).take(VICTIMS).skip(number).step_by(SHARES), search);
                let is_hang = |group: &&Group<FormatCase>| {
                    matches!(group.case.0, Case::Damaged(_)) && Harm::of(&group.finding) == Harm::Hung
                };
                let hangs: usize =
                    search.found().groups.iter().filter(is_hang).map(|group| group.arrivals).sum();
                let mut has_ended = hangs >= HOSTILE_HANGS;
                return PROBES[probe](&Share { trials, number, samples }, &mut |damaged| {
                    for damaged in damaged.for_each_reader(trials) {
                        if has_ended {
                            return search.pass_over();
                        }
                        let started = supervisor::thread_time();
                        let finding = search.run(FormatCase(Case::Damaged(damaged)));
                        has_ended = finding.is_none() && supervisor::thread_time() - started > NEARLY_HUNG
                            || deaths(finding) > 0;
                    }
                });
            }
            Round::Histories => Vec::from_iter(history::all(trials).into_iter().map(Case::History)),
            Round::Exits => {
                let samples = safe(&mut (0..SAMPLES).step_by(EXITS_EVERY), search)
                    .into_iter()
                    .filter(|sample| sample.size() < LARGEST_AT_EXIT);
                history::exits(trials, samples).into_iter().map(Case::History).collect()
            }
            Round::Borrowed => {
                borrowed(trials).into_iter().map(|sample| FormatCase::of(sample, Vec::new()).0).collect()
            }
            Round::Rereads => reread::all(trials).into_iter().map(Case::Reread).collect(),
            Round::Growth(ref growth) => vec![Case::Growth(growth.clone())],
            Round::Nested(nest) => vec![Case::Nested(nest)],
        };
        let mut died = 0;
        for case in cases.into_iter().map(FormatCase) {
            if died < DEATHS_OF_A_ROUND && search.is_safe(&case) {
                died += deaths(search.run(case));
            } else {
                search.pass_over();
            }
        }
    }

    /// With the routes that are this sample's share, less any that is known to kill.
    fn routed(&self, sample: Sample, mut random: fastrand::Rng, search: &Search<'_, Self>) -> FormatCase {
        let mut troubles = vec![Trouble::HARMLESS[random.usize(..Trouble::HARMLESS.len())]];
        troubles.extend(Trouble::BREAKING.into_iter().filter(|_| random.usize(..BREAKS_EVERY) == 0));
        let mut routes = Route::usual(self.options, &troubles);
        routes.extend((random.usize(..IGNORED_EVERY) == 0).then_some(Route::Ignored));
        // The first that fails ends the case, and must not always hide the same others.
        random.shuffle(&mut routes);
        routes.retain(|route| !search.fears(|| filing::traits(&sample, std::slice::from_ref(route))));
        FormatCase::of(sample, routes)
    }
}

fn deaths(finding: Option<Finding>) -> usize {
    match finding.as_ref().map(Harm::of) {
        Some(Harm::Hung) => DEATHS_OF_A_ROUND,
        Some(Harm::Aborted) => 1,
        _ => 0,
    }
}

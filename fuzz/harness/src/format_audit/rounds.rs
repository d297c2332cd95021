//! The cases of an audit: a grid, random samples, and then hostile input.

use std::io;
use std::path::Path;

use super::hostile::PROBES;
use super::hostile::nesting::{Nest, READING_STACK_BYTES};
use super::model::{GRID_LEN, Sample, grid};
use super::property::Case;
use super::trial::Trials;
use super::{FormatAudit, FormatCase, FormatReport, Harm};
use crate::pipeline::{Archive, Effort, Search};
use crate::{Source, generate, supervisor};

const RANDOM_SAMPLES: usize = 12_000;
const GAPPED_TUPLES: usize = 50;
pub(super) const SAMPLES: usize = GRID_LEN + RANDOM_SAMPLES + GAPPED_TUPLES;
const INPUT_LEN: usize = 160;
/// How many samples lend their encodings to the probes.
const VICTIMS: usize = 150;
/// A probe stops after so many failures. A death costs a process and a hang costs seconds, so those count for more.
const FAILURES_OF_A_PROBE: usize = 50;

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

impl FormatAudit {
    /// The whole audit, in this process, which should be [supervised](supervisor). It saves its examples under
    /// `findings`.
    pub fn run_here(&self, seed: u64, findings: &Path) -> io::Result<FormatReport> {
        self.audit(seed, Archive::in_folder(findings, &self.name()))
    }

    pub(super) fn audit(&self, seed: u64, archive: Archive) -> io::Result<FormatReport> {
        supervisor::on_stack(READING_STACK_BYTES, || {
            let mut search = Search::resumable(self, Effort::USUAL);
            while let Some(round) = search.next_round((SAMPLES + PROBES.len() + 1) as u64) {
                match (round as usize).checked_sub(SAMPLES) {
                    None => search.try_case(sample(seed, round as usize).into()),
                    Some(probe) => self.probe(&mut search, seed, probe),
                }
            }
            FormatReport::new(self, seed, search.finish(), archive)
        })
    }

    fn probe(&self, search: &mut Search<'_, Self>, seed: u64, number: usize) {
        let Some(probe) = PROBES.get(number) else {
            return drop(
                [Nest::Chain, Nest::Tree]
                    .into_iter()
                    .find_map(|nest| search.run(FormatCase(Case::Nested(nest)))),
            );
        };
        let samples = (GRID_LEN..SAMPLES).take(VICTIMS).map(|index| sample(seed, index));
        let (safe, mut failures) =
            (samples.filter(|sample| search.is_safe(&sample.clone().into())).collect(), 0);
        probe(&Trials::new(self), safe, &mut |damaged| {
            failures += search.run(FormatCase(Case::Damaged(damaged))).map_or(0, |finding| {
                match Harm::of(&finding) {
                    Harm::Hung => FAILURES_OF_A_PROBE,
                    Harm::Aborted => FAILURES_OF_A_PROBE.div_ceil(4),
                    _ => 1,
                }
            });
            failures < FAILURES_OF_A_PROBE
        });
    }
}

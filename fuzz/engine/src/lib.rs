//! The jobs of the `truecopy` command: hunts, audits, replays, scores, minimising, the nightly job and the page.
//!
//! A campaign fuzzes one target or subject, under libFuzzer or the random engine, until its time ends or an input
//! fails. Triage confirms, shrinks and saves that input. [`hunt()`] and [`score()`] are loops over those two steps.
//!
//! No Rust subject runs in the calling process, since it may hang, overflow its stack or exhaust memory. The program
//! runs itself again with the argument [`WORKER_ARGUMENT`], and must then call [`serve`].
#![allow(
    missing_docs,
    reason = "it serves only the command, and its API is outside the compatibility promise"
)]

mod audit;
mod build;
mod campaign;
mod cargo_fuzz;
mod checkout;
mod error;
mod fingerprint;
mod handover;
mod hunt;
mod hunter;
mod inputs;
mod libfuzzer;
mod minimise;
mod nightly;
mod page;
mod parallel;
mod process;
mod project;
mod real_bugs;
mod replay;
mod results;
mod score;
mod screen;
mod setup;
mod triage;
mod worker;

pub use audit::audit;
pub use build::Sanitizer;
pub use campaign::{EngineKind, Event, Observer, Settings};
pub use checkout::Checkout;
pub use error::EngineError;
pub use handover::{choose_program, origin};
pub use hunt::{Hunt, HuntReport, LargeCases, TargetReport, hunt};
pub use minimise::{CorpusReport, FailingInput, Minimise, MinimiseReport, Size, minimise};
pub use nightly::{Nightly, NightlyReport, Shard, Status, Step, StepReport, nightly};
pub use page::Page;
pub use project::Project;
pub use real_bugs::{BugExample, BugScore, NewestAudit, NewestReport, newest_releases, real_bugs};
pub use replay::{Replay, ReplayReport, USUAL_TIMEOUT, replay};
pub use results::{Job, KeptFinding, Machine, Origin, Results};
pub use score::{Baselines, DefectScore, Score, Scoreboard, Tally, score};
pub use triage::FiledFinding;
pub use worker::{WORKER_ARGUMENT, serve};

type Result<T, E = EngineError> = std::result::Result<T, E>;

//! What drives the targets: two engines, a supervised worker, and the jobs built on them.
//!
//! A campaign fuzzes one target until its time ends or an input fails. Triage
//! confirms and shrinks that input. [`hunt()`] and [`score()`] are loops over those two steps.
//! [`minimise()`] shrinks a corpus, and [`nightly()`] runs them all in turn.
//!
//! No subject ever runs in the calling process, since a subject may hang, overflow its stack or exhaust
//! memory. The program runs itself again with the argument [`WORKER_ARGUMENT`], and must then call
//! [`serve`].
//!
//! This crate serves the `truecopy` command, and its API is outside the compatibility promise.

mod campaign;
mod cargo_fuzz;
mod checkout;
mod error;
pub mod flink;
mod graph_codecs;
mod hunt;
mod inputs;
mod libfuzzer;
mod minimise;
mod nightly;
mod page;
mod parallel;
mod process;
mod project;
mod pursuit;
mod random;
mod replay;
mod saved;
mod score;
mod screen;
mod setup;
mod spread;
mod supervisor;
mod triage;
mod worker;

pub use campaign::{EngineKind, Event, Observer, Settings};
pub use cargo_fuzz::Sanitizer;
pub use checkout::Checkout;
pub use error::EngineError;
pub use graph_codecs::{CheckpointCrash, GraphAudit, GraphCodec, audit_graph_codec};
pub use hunt::{Hunt, HuntReport, TargetReport, hunt};
pub use minimise::{CorpusReport, FailingInput, Minimise, MinimiseReport, Size, minimise};
pub use nightly::{Nightly, NightlyReport, Shard, Status, Step, StepReport, nightly};
pub use page::page;
pub use project::Project;
pub use replay::{Replay, ReplayReport, replay};
pub use saved::SavedFinding;
pub use score::{Baselines, DefectScore, Score, Scoreboard, Tally, score};
pub use spread::Spread;
pub use triage::FiledFinding;
pub use worker::{WORKER_ARGUMENT, serve};

type Result<T, E = EngineError> = std::result::Result<T, E>;

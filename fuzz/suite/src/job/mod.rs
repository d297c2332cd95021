//! The audit of a Flink job's own serializers, on the real JVM.
//!
//! Java tells the `shape` of a serializer's values, and `grid` and `generate` make them. A
//! `case` is a check with a few values, which `property` has `java/contract` run, and `reduce` shrinks. `rounds`
//! and `races` choose an audit's cases, and `reproducer` writes a finding's test.

mod case;
mod crash;
mod generate;
mod grid;
mod property;
mod races;
mod reduce;
mod report;
mod reproducer;
mod rounds;
mod samples;
mod session;
mod shape;
mod value;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use truecopy_harness::pipeline::{self, CaseError, Replayed, Runner, Trial};

pub use self::case::{Job, Subject};
pub(crate) use self::crash::checkpoint_crash;
pub use self::crash::{CheckpointCrash, Race};
use self::property::JobChecks;
pub use self::report::{Attempted, JobFinding, NotBuilt, Refusal, SerializerReport, Status};
pub use self::rounds::Settings;
pub use self::session::Session;
use crate::flink::FlinkError;

/// What a saved finding calls its subject. Its case names the job and the serializer.
pub const SUBJECT: &str = "java";

/// The names of Flink's own serializers.
pub const OWN: [&str; 7] = ["pojo", "tuple", "row", "list", "map", "kryo", "list-state"];

type Result<T, E = FlinkError> = std::result::Result<T, E>;

/// Runs a saved case. Its own class path counts unless another is given, and its Flink only if there is no other.
pub fn replay(
    case: pipeline::Case,
    jar: Option<&Path>,
    class_path: &[PathBuf],
) -> Result<Result<Replayed, CaseError>> {
    let mut job = match case::Case::deserialize(case.body()) {
        Ok(saved) => saved.job,
        Err(error) => return Ok(Err(error.into())),
    };
    if !class_path.is_empty() {
        job.class_path = class_path.to_vec();
    }
    let has_home = std::env::var_os("FLINK_HOME").is_some_and(|home| !home.is_empty());
    job.flink_jar = jar.map(Path::to_owned).or(job.flink_jar.filter(|_| !has_home));
    let session = Session::start(job)?;
    let checks = JobChecks::replaying(&session);
    let replayed = Runner::of_subject(SUBJECT, &checks).replay(Trial::Known(case));
    checks.obstacle().map_or(Ok(replayed), |reason| Err(FlinkError::failed("the replay", reason)))
}

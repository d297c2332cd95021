//! A saved finding in words, the same for every command that shows one.

use std::env;
use std::path::Path;

use truecopy_engine::FiledFinding;
use truecopy_harness::pipeline::Case;
pub use truecopy_harness::text::{explain, section};
pub use truecopy_suite::explain::place;

use crate::options::DEFAULT_TIMEOUT_SECONDS;
use crate::output::shell_word;

/// Where `case` ran.
pub fn place_of(case: &Case, defect: Option<&str>) -> String {
    case.subject().map_or_else(|| place(case.target(), defect), str::to_owned)
}

/// The command that runs the saved finding at `path`.
pub fn replay_command(path: &Path, jar: Option<&Path>) -> String {
    let looks_like_a_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    let path = Path::new(if looks_like_a_flag { "." } else { "" }).join(path);
    let program = shell_word(env::args_os().next().unwrap_or("truecopy".into()));
    let jar = jar.map(|jar| format!(" --flink-jar={}", shell_word(jar))).unwrap_or_default();
    format!("{program} replay {}{jar}", shell_word(path))
}

/// A saved finding, ending with the command that shows it again.
pub fn filed(filed: &FiledFinding, jar: Option<&Path>, timeout: u64) -> String {
    let (case, defect) = (&filed.saved.case, filed.saved.defect.as_deref());
    let mut command = replay_command(&filed.path, jar);
    command.extend(defect.map(|name| format!(" --defect {name}")));
    command.extend((timeout != DEFAULT_TIMEOUT_SECONDS).then(|| format!(" --timeout {timeout}")));
    if !filed.reproduced && case.subject().is_none() {
        let defect = defect.map(|name| format!("TRUECOPY_DEFECT={name} ")).unwrap_or_default();
        let input = Path::new(".").join(filed.path.with_extension("input"));
        command = format!("{defect}cargo fuzz run {} {}", case.target(), shell_word(input));
    }
    let title = if filed.reproduced {
        "Replay it with"
    } else {
        "It did not happen again. It may need earlier inputs, a busy machine, or the fuzz build's checks"
    };
    format!(
        "{}{}\n",
        explain(&place_of(case, defect), &filed.saved.finding, &filed.description),
        section(title, &command)
    )
}

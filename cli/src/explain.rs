//! A saved finding in words, the same for every command that shows one.

use std::env;
use std::path::Path;

use truecopy_engine::FiledFinding;
pub use truecopy_suite::explain::{finding, place, section};

use crate::options::DEFAULT_TIMEOUT_SECONDS;
use crate::output::shell_word;

/// A saved finding, ending with the command that shows it again.
pub fn filed(filed: &FiledFinding, timeout: u64) -> String {
    let (target, defect) = (filed.saved.case.target(), filed.saved.defect.as_deref());
    let looks_like_a_flag = filed.path.as_os_str().as_encoded_bytes().starts_with(b"-");
    let path = Path::new(if looks_like_a_flag { "." } else { "" }).join(&filed.path);
    let advice = if filed.reproduced {
        let program = shell_word(env::args_os().next().unwrap_or("truecopy".into()));
        let mut command = format!("{program} replay {target} {}", shell_word(path));
        command.extend(defect.map(|name| format!(" --defect {name}")));
        command.extend((timeout != DEFAULT_TIMEOUT_SECONDS).then(|| format!(" --timeout {timeout}")));
        section("Replay it with", &command)
    } else {
        let defect = defect.map(|name| format!("TRUECOPY_DEFECT={name} ")).unwrap_or_default();
        section(
            "It did not happen again. It may need earlier inputs, a busy machine, or the fuzz build's checks",
            &format!("{defect}cargo fuzz run {target} {}", shell_word(path.with_extension("input"))),
        )
    };
    format!("{}{advice}\n", finding(&place(target, defect), &filed.saved.finding, &filed.description))
}

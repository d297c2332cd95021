//! Where a run took place, in the same words in the fuzz binaries and in every command.

use crate::Defect;

/// Where a case ran.
pub fn place(target: &str, defect: Option<&str>) -> String {
    defect.map_or(format!("{target}, on the clean codec"), |name| format!("{target}, with the defect {name}"))
}

/// Why a run with `defect` on that found nothing is not clean. Other targets than its own can show some defects,
/// but only a finding proves that.
pub fn unseen(place: &str, defect: &Defect) -> String {
    format!(
        "{place} showed nothing of the defect {}, and may be unable to: its target is {}",
        defect.name(),
        defect.target_name()
    )
}

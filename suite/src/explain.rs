//! A finding in words, the same in the fuzz binaries and in every command. It is outside the compatibility promise.

use truecopy_harness::Finding;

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

/// The finding, its case as `description` words it, and any timeline.
pub fn finding(place: &str, finding: &Finding, description: &str) -> String {
    let (kind, oracle) = (finding.kind(), finding.oracle());
    let facts = [
        ("Kind", Some(format!("{kind}. {}", kind.about()))),
        ("Oracle", Some(format!("{oracle}. {}", oracle.about()))),
        ("Detail", Some(finding.message().to_owned())),
        ("Went in", finding.value().map(str::to_owned)),
        ("Came back", finding.came_back().map(str::to_owned)),
    ];
    let facts: String =
        facts.into_iter().filter_map(|(label, fact)| Some(format!("  {label:<11}{}\n", fact?))).collect();
    let timeline = finding.timeline().map(|timeline| section("The threads", &timeline.to_string()));
    format!(
        "A finding in {place}\n\n{facts}{}{}",
        section("The case", description),
        timeline.unwrap_or_default()
    )
}

/// An indented block under a title.
pub fn section(title: &str, body: &str) -> String {
    body.lines().fold(format!("\n{title}:\n"), |text, line| text + "  " + line + "\n")
}

//! A night's results as Markdown, for a job's page and the body of a pull request.

use truecopy_harness::text::printable;

use super::{NightlyReport, Status};

/// The rest are in the JSON. GitHub refuses a pull request whose body is over 65,536 characters.
const MAX_PROBLEMS: usize = 30;
const MAX_LINE_CHARACTERS: usize = 400;

pub(super) fn markdown(report: &NightlyReport) -> String {
    let mut page = format!(
        "# Nightly run: {}\n\nFrom {}, {}, on {} cores. It took {:.0} s, with a budget of {} s.\n\n\
         | Step | Status | Seconds | Result |\n|---|---|--:|---|\n",
        word(report.status),
        text(&report.origin.source()),
        text(&report.origin.time()),
        report.origin.machine.cores,
        report.seconds,
        report.budget_seconds,
    );
    let mut problems = Vec::new();
    for step in &report.steps {
        let shard = step.shard.as_ref().map(|shard| format!(" {}", text(shard))).unwrap_or_default();
        let (name, status) = (step.name.name().to_owned() + &shard, word(step.status));
        page += &format!("| {name} | {status} | {:.0} | {} |\n", step.seconds, text(&step.summary));
        problems.extend(step.problems.iter().map(|problem| format!("- {name}: {}\n", code(problem))));
    }
    if !problems.is_empty() {
        page += "\n## Problems\n\n";
        page.extend(problems.iter().take(MAX_PROBLEMS).map(String::as_str));
    }
    if problems.len() > MAX_PROBLEMS {
        page += &format!("- and {} more, in `results.json`\n", problems.len() - MAX_PROBLEMS);
    }
    page
}

fn word(status: Status) -> &'static str {
    match status {
        Status::Passed => "passed",
        Status::Unfinished => "unfinished",
        Status::Error => "could not run",
        Status::Failed => "failed",
    }
}

fn text(words: &str) -> String {
    let escape =
        |character| "\\`*_[]<>|&~$".contains(character).then_some('\\').into_iter().chain([character]);
    printable(words).chars().flat_map(escape).collect()
}

/// A problem quotes fuzzed values, and only in a code span can those neither link nor mention anyone.
fn code(words: &str) -> String {
    let words: String = printable(words).chars().take(MAX_LINE_CHARACTERS).collect();
    let longest_run = words.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    format!("{0} {words} {0}", "`".repeat(longest_run + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_stays_text() {
        assert_eq!(code("a ``b``\n# c"), r"``` a ``b``\n# c ```");
        assert_eq!(text("a | <b>"), r"a \| \<b\>");
    }
}

//! Saved strings and findings, as a reader should see them.

use maud::{Markup, Render, html};
use truecopy_harness::Timeline;
use truecopy_harness::text::{Facts, printable_lines};

/// A string from a saved result, which a fuzzer or a user may have chosen.
pub(super) struct Text<'a>(pub &'a str);

impl Render for Text<'_> {
    fn render_to(&self, page: &mut String) {
        printable_lines(self.0).render_to(page);
    }
}

/// What failed, in which `case`, and how any threads took turns.
pub(super) fn facts(facts: &Facts<'_>, case: &str) -> Markup {
    html! {
        dl {
            @for (label, fact) in facts.rows().chain((!case.is_empty()).then_some(("The case", case))) {
                dt { (label) } dd { code { (Text(fact)) } }
            }
        }
        @if let Some(steps) = facts.timeline() { (timeline(steps)) }
    }
}

fn timeline(timeline: &Timeline) -> Markup {
    /// The scheduler runs four at most, and a damaged file must not make the table quadratic.
    const MOST_THREADS: usize = 16;
    let threads = timeline.threads().len().min(MOST_THREADS);
    html! {
        div .scroll tabindex="0" { table .timeline {
            tr { @for thread in timeline.threads().take(threads) { th { (Text(thread)) } } }
            @for step in timeline.steps() {
                tr {
                    @for thread in 0..threads {
                        @if thread == step.thread() { td .acts .bad[step.is_failure()] { (Text(step.text())) } } @else { td {} }
                    }
                }
            }
        } }
    }
}

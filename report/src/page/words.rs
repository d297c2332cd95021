//! Saved strings, as a reader should see them.

use maud::{Markup, Render, html};
use truecopy_harness::internals::printable_lines;

/// A string from a saved result, which a fuzzer or a user may have chosen.
pub(super) struct Text<'a>(pub &'a str);

impl Render for Text<'_> {
    fn render_to(&self, page: &mut String) {
        printable_lines(self.0).render_to(page);
    }
}

/// A list of the facts that there are.
pub(super) fn facts(facts: &[(&str, Option<&str>)]) -> Markup {
    html! {
        dl {
            @for (label, fact) in facts {
                @if let Some(fact) = fact { dt { (label) } dd { code { (Text(fact)) } } }
            }
        }
    }
}

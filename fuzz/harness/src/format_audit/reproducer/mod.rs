//! A loss as a `#[test]` on ordinary derived types, for pasting into a bug report.

mod adapters;
mod literals;
mod source;

use super::hostile::Damaged;
use super::hostile::nesting::{Nest, READING_STACK_BYTES, WRITING_STACK_BYTES};
use super::model::{Sample, Typed};
use super::trial::{Failure, Lost};
use super::{Cause, FormatAudit, Harm, Loss};
use crate::Finding;
use source::Source;

/// How many characters of a value a list of findings shows. The test has all of it.
const SHOWN: usize = 160;

fn abridged(text: &str) -> String {
    text.char_indices().nth(SHOWN).map_or(text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// Adds to `finding`, which has been filed, the `body` of its test under a header.
fn with_test(finding: Finding, cause: Option<Cause>, types: Option<String>, body: &[String]) -> Finding {
    let (feature, harm) = (Loss::of(&finding).feature(), Harm::of(&finding));
    let mut test = match cause {
        Some(cause) => format!("// serde causes this, and not the format. {}\n", cause.about()),
        None => format!("// {} {}\n", feature.about(), harm.about()),
    };
    test.extend(finding.message().lines().map(|message| format!("// {}\n", literals::commented(message))));
    if finding.kind() == crate::FindingKind::OutOfMemory {
        test += "// If the system grants that much, run this under `ulimit -v 1000000`.\n";
    }
    test += &format!("#[test]\nfn {}() {{\n", format!("{feature}_{harm}").replace('-', "_"));
    for line in body.iter().flat_map(|lines| lines.split('\n')) {
        test += &if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") };
    }
    finding.filed(|filing| (filing.types, filing.test) = (types.as_deref().map(abridged), Some(test + "}\n")))
}

fn or_panic(stage: &str) -> String {
    format!("unwrap_or_else(|error| panic!(\"{stage}: {{error}}\"))")
}

pub(super) fn of_loss(format: &FormatAudit, lost: &Lost, finding: Finding) -> Finding {
    let (typed, [encode, decode]) = (lost.sample.typed(), format.expressions());
    let came_back = lost.failure.came_back.as_ref().map(|value| Typed { value, ..typed });
    let shows_bits =
        [Some(typed), came_back].iter().flatten().any(|typed| typed.any(&|part| part.is_odd_nan()));
    let source = Source::of(typed.ty, shows_bits);
    let (ty, value) = (source.ty(), source.expression(typed.value));
    let body = [
        source.definitions() + &format!("let value: &{ty} = &{value};"),
        format!("let written = {encode};\nlet bytes: &[u8] = &written.{};", or_panic("refused")),
        format!("let read: Result<{ty}, _> = {decode};\nlet back = read.{};", or_panic("unreadable")),
        r#"assert_eq!(format!("{back:?}"), format!("{value:?}"), "changed");"#.to_owned(),
    ];
    let came_back = came_back.map(|back| abridged(&source.expression(back.value)));
    with_test(
        finding.showing(&abridged(&value), came_back.as_deref()),
        Cause::of(lost),
        source.summary(),
        &body,
    )
}

pub(super) fn of_damage(format: &FormatAudit, damaged: &Damaged, failure: Failure) -> Finding {
    let (source, [_, decode]) = (Source::of(&damaged.ty, false), format.expressions());
    let (ty, bytes) = (source.ty(), literals::byte_string(&damaged.bytes));
    let verdict = match failure.harm() {
        Harm::Accepted => r#"assert!(read.is_err(), "accepted");"#,
        _ => "drop(std::hint::black_box(read));",
    };
    let body = format!("let bytes: &[u8] = {bytes};\nlet read: Result<{ty}, _> = {decode};\n{verdict}");
    let came_back = failure.came_back.as_ref().map(|value| abridged(&source.expression(value)));
    let finding = failure.finding.showing(&abridged(&format!("{bytes} as {ty}")), came_back.as_deref());
    with_test(finding, None, source.summary(), &[source.definitions() + &body])
}

pub(super) fn of_nesting(format: &FormatAudit, nest: Nest, depth: usize, finding: Finding) -> Finding {
    let (name, [definition, innermost, around_inner], [encode, decode]) =
        (format!("{nest:?}"), nest.source(), format.expressions());
    let body = format!(
        "#[derive(serde::Serialize, serde::Deserialize)]
{definition}

// An optimised build may need to go deeper. Values are leaked, since dropping them recurses too.
let with_stack = |mebibytes: usize| std::thread::Builder::new().stack_size(mebibytes << 20);
let write = || {{
    let deep = (0..{depth}).fold({innermost}, |inner, _| {around_inner});
    let value: &{name} = Box::leak(Box::new(deep));
    let written = {encode};
    written.{refused}
}};
let written = with_stack({writing}).spawn(write).unwrap().join().unwrap();
let read = move || {{
    let bytes: &[u8] = &written;
    let read: Result<{name}, _> = {decode};
    std::mem::forget(read);
}};
with_stack({reading}).spawn(read).unwrap().join().unwrap();",
        refused = or_panic("refused"),
        writing = WRITING_STACK_BYTES >> 20,
        reading = READING_STACK_BYTES >> 20,
    );
    with_test(
        finding.showing(&format!("{name}, {depth} deep"), None),
        None,
        Some(definition.to_owned()),
        &[body],
    )
}

/// The types of `sample`, and its value.
pub(super) fn declaration(sample: &Sample) -> String {
    let source = Source::of(&sample.ty, false);
    format!(
        "{}let value: {} = {};",
        source.definitions(),
        source.ty(),
        abridged(&source.expression(&sample.value))
    )
}

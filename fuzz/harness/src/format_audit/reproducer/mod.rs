//! A loss as a `#[test]` on ordinary derived types, for pasting into a bug report.

mod adapters;
mod growth;
mod history;
mod literals;
mod route;
mod source;

use super::failure::Failure;
use super::filing::UNKNOWN_CALLS;
use super::format::Entry;
use super::hostile::Damaged;
use super::hostile::nesting::{Nest, READING_STACK_BYTES, WRITING_STACK_BYTES};
use super::model::{Sample, Typed};
use super::reread::Reread;
use super::route::{Route, Trouble};
use super::trial::Lost;
use super::{Cause, FormatAudit, Harm, Loss};
use crate::Finding;
use crate::supervisor::Limits;
pub(super) use growth::of_growth;
pub(super) use history::of_history;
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
    if finding.filing().needs.iter().any(|need| need == UNKNOWN_CALLS) {
        test += "// This passes alone. It failed after other calls, so the format keeps something between them.\n";
    }
    if finding.kind() == crate::FindingKind::OutOfMemory {
        test += "// If the system grants that much, run this under `ulimit -v 1000000`.\n";
    }
    test += &format!("#[test]\nfn {}() {{\n", format!("{feature}_{harm}").replace('-', "_"));
    test += &indented(&if harm == Harm::Hung { with_deadline(&body.join("\n")) } else { body.join("\n") });
    finding
        .filed(|filing| (filing.types, filing.test) = (types.as_deref().map(abridged), Some(test + "\n}\n")))
}

/// A test of a hang has to end, and has to fail if the format only takes too long.
fn with_deadline(body: &str) -> String {
    format!(
        "let (ended, end) = std::sync::mpsc::channel::<()>();\nstd::thread::spawn(move || {{\n    let _ended = ended;\n{}\n}});
let waited = end.recv_timeout(std::time::Duration::from_secs({}));
assert!(waited != Err(std::sync::mpsc::RecvTimeoutError::Timeout), \"hung\");",
        indented(body),
        Limits::RUST.processor.as_secs()
    )
}

fn indented(lines: &str) -> String {
    let indent = |line: &str| if line.is_empty() { String::new() } else { format!("    {line}") };
    Vec::from_iter(lines.split('\n').map(indent)).join("\n")
}

fn or_panic(stage: &str) -> String {
    format!("unwrap_or_else(|error| panic!(\"{stage}: {{error}}\"))")
}

/// The lines of a test that fails for one harm. A clean refusal mends any other harm, and so passes.
#[derive(Clone, Copy)]
struct Script<'f> {
    format: &'f FormatAudit,
    harm: Harm,
}

impl Script<'_> {
    /// From `value` to `bytes`.
    fn write(self, entry: Entry) -> String {
        let encode = self.format.expression(entry);
        let unwrap = match self.harm {
            Harm::Refused => format!("let written = written.{};", or_panic("refused")),
            _ => "let Ok(written) = written else { return };".to_owned(),
        };
        format!("let written = {encode};\n{unwrap}\nlet bytes: &[u8] = &written;")
    }

    /// From `bytes` or `input` to `read`.
    fn read(self, entry: Entry, ty: &str) -> String {
        let ty = if entry == Entry::DecodePrefix { format!("({ty}, usize)") } else { ty.to_owned() };
        format!("let read: Result<{ty}, _> = {};", self.format.expression(entry))
    }

    /// `read` must be `value`.
    fn compare(self) -> String {
        match self.harm {
            harm if harm.is_crash() => "let _ = std::hint::black_box(read);".to_owned(),
            _ => format!("let back = read.{};\n{SAME}", or_panic("unreadable")),
        }
    }

    fn round_trip(self, ty: &str) -> String {
        [self.write(Entry::Encode), self.read(Entry::Decode, ty), self.compare()].join("\n")
    }
}

const SAME: &str = r#"assert_eq!(format!("{back:?}"), format!("{value:?}"), "changed");"#;

pub(super) fn of_loss(format: &FormatAudit, lost: &Lost, finding: Finding) -> Finding {
    if lost.route.as_ref().is_some_and(|taken| taken.route == Route::Ignored) {
        let failure = Failure { finding, came_back: lost.failure.came_back.clone() };
        return of_reread(format, &Reread::ignoring(lost.sample.clone()), failure);
    }
    let (typed, script) = (lost.sample.typed(), Script { format, harm: Harm::of(&finding) });
    let came_back = lost.failure.came_back.as_ref().map(|value| Typed { value, ..typed });
    let shows_bits =
        [Some(typed), came_back].iter().flatten().any(|typed| typed.any(&|part| part.is_odd_nan()));
    let source = Source::of(typed.ty, shows_bits);
    let (ty, value) = (source.ty(), source.expression(typed.value));
    let (steps, shown) = match &lost.route {
        None => (script.round_trip(ty), abridged(&value)),
        Some(taken) => (script.route(taken, ty), format!("{}, {}", abridged(&value), taken.route)),
    };
    let body = [source.definitions() + &format!("let value: &{ty} = &{value};"), steps];
    let came_back = came_back.map(|back| abridged(&source.expression(back.value)));
    with_test(finding.showing(&shown, came_back.as_deref()), Cause::of(lost), source.summary(), &body)
}

pub(super) fn of_reread(format: &FormatAudit, reread: &Reread, failure: Failure) -> Finding {
    let (source, script) =
        (Source::of_all([&reread.written.ty, &reread.read_as]), Script { format, harm: failure.harm() });
    let (written, read) = (source.part(0), source.part(1));
    let value = written.expression(&reread.written.value);
    let mut body = vec![
        source.definitions() + &format!("let value: &{} = &{value};", written.ty()),
        script.write(Entry::Encode),
    ];
    let mut shown = format!("{} as {}", abridged(&value), read.ty());
    if let Some((old, new)) = &reread.respelling {
        body.push(format!("let respelled = String::from_utf8_lossy(bytes).replace({old:?}, {new:?});\nlet bytes = respelled.as_bytes();"));
        shown = format!("{}, with {old} spelled {new}", abridged(&value));
    }
    body.push(script.read(Entry::Decode, read.ty()));
    body.push(
        match reread.meaning.as_ref().map(|meaning| format!("let value = {};", read.expression(meaning))) {
            _ if script.harm.is_crash() => script.compare(),
            None => r#"assert!(read.is_err(), "accepted");"#.to_owned(),
            Some(value) if script.harm == Harm::Changed => {
                format!("let Ok(back) = read else {{ return }};\n{value}\n{SAME}")
            }
            Some(value) => format!("{value}\n{}", script.compare()),
        },
    );
    let came_back = failure.came_back.as_ref().map(|value| abridged(&read.expression(value)));
    with_test(failure.finding.showing(&shown, came_back.as_deref()), None, Some(source.outline()), &body)
}

pub(super) fn of_damage(format: &FormatAudit, damaged: &Damaged, failure: Failure) -> Finding {
    let (source, script) = (Source::of(&damaged.ty, false), Script { format, harm: failure.harm() });
    let (ty, bytes) = (source.ty(), literals::byte_string(&damaged.bytes));
    let verdict = match failure.harm() {
        Harm::Accepted => r#"assert!(read.is_err(), "accepted");"#,
        _ => "let _ = std::hint::black_box(read);",
    };
    let input = if damaged.entry == Entry::DecodeFrom {
        "\nlet input: &mut dyn std::io::Read = &mut { bytes };"
    } else {
        ""
    };
    let body = format!("let bytes: &[u8] = {bytes};{input}\n{}\n{verdict}", script.read(damaged.entry, ty));
    let came_back = failure.came_back.as_ref().map(|value| abridged(&source.expression(value)));
    let way = match damaged.entry {
        Entry::DecodeFrom => format!(", {}", Route::Reader(Trouble::None)),
        Entry::DecodePrefix => format!(", {}", Route::Remainder),
        _ => String::new(),
    };
    let finding =
        failure.finding.showing(&(abridged(&format!("{bytes} as {ty}")) + &way), came_back.as_deref());
    with_test(finding, None, source.summary(), &[source.definitions() + &body])
}

/// The definitions of what is written and read, and a value that is `depth` deep.
fn nested(nest: Nest, depth: &str) -> (String, String) {
    let [definition, innermost, around_inner] = nest.source();
    let reader = match nest {
        Nest::Stump => "\n#[derive(serde::Deserialize)]\n#[serde(rename = \"Tree\")]\nstruct Stump {}",
        _ => "",
    };
    let definitions = format!("#[derive(serde::Serialize, serde::Deserialize)]\n{definition}{reader}");
    (definitions, format!("(0..{depth}).fold({innermost}, |inner, _| {around_inner})"))
}

pub(super) fn of_nesting(format: &FormatAudit, nest: Nest, depth: usize, finding: Finding) -> Finding {
    let (name, definition) = (format!("{nest:?}"), nest.source()[0]);
    let [encode, decode] = [Entry::Encode, Entry::Decode].map(|entry| format.expression(entry));
    let (definitions, deep) = nested(nest, &depth.to_string());
    let body = format!(
        "{definitions}

// An optimised build may need to go deeper. Values are leaked, since dropping them recurses too.
let with_stack = |mebibytes: usize| std::thread::Builder::new().stack_size(mebibytes << 20);
let write = || {{
    let deep = {deep};
    let value = &*Box::leak(Box::new(deep));
    let written = {encode};
    written.{refused}
}};
let written = with_stack({writing}).spawn(write).unwrap().join().unwrap();
let read = move || {{
    let bytes: &[u8] = &written;
    let read: Result<{name}, _> = {decode};
    let _ = std::mem::ManuallyDrop::new(read);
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

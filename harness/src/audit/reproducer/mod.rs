//! A loss as a `#[test]` on ordinary derived types, for pasting into a bug report.

mod adapters;
mod literals;
mod source;

use super::format::Format;
use super::hostile::nesting::{Nest, READING_STACK_BYTES, WRITING_STACK_BYTES};
use super::hostile::{Attack, Input};
use super::model::{Type, Typed, Value};
use super::trial::{Failure, Lost};
use super::{Cause, Feature, FormatExample, Harm};
use source::Source;

/// How many characters of a value a list of findings shows. The test has all of it.
const SHOWN: usize = 160;

fn abridged(text: &str) -> String {
    text.char_indices().nth(SHOWN).map_or(text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// What a list of findings says of an example.
struct Shown {
    input: String,
    types: Option<String>,
    came_back: Option<String>,
}

fn example(
    (feature, cause): (Feature, Option<Cause>),
    failure: &Failure,
    Shown { input, types, came_back }: Shown,
    body: &[String],
) -> FormatExample {
    let mut example = FormatExample {
        input: abridged(&input),
        types: types.as_deref().map(abridged),
        came_back: came_back.as_deref().map(abridged),
        message: failure.message.clone(),
        test: String::new(),
    };
    let name = format!("{feature}_{}", failure.harm).replace('-', "_");
    let mut test = match cause {
        Some(cause) => format!("// serde causes this, and not the format. {}\n", cause.about()),
        None => format!("// {} {}\n", feature.about(), failure.harm.about()),
    };
    test.extend(example.message.iter().map(|message| format!("// {}\n", literals::commented(message))));
    if failure.is_fatal() && failure.believed_a_length() {
        test += "// If the system grants that much, run this under `ulimit -v 1000000`.\n";
    }
    test += &format!("#[test]\nfn {name}() {{\n");
    for line in body.iter().flat_map(|lines| lines.split('\n')) {
        test += &if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") };
    }
    example.test = test + "}\n";
    example
}

fn or_panic(stage: &str) -> String {
    format!("unwrap_or_else(|error| panic!(\"{stage}: {{error}}\"))")
}

pub(super) fn of_loss(format: &Format, lost: &Lost) -> FormatExample {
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
    let came_back = came_back.map(|back| source.expression(back.value));
    example(
        (lost.features(format)[0], Cause::of(lost)),
        &lost.failure,
        Shown { input: value, types: source.summary(), came_back },
        &body,
    )
}

pub(super) fn of_attack(format: &Format, attack: &Attack) -> FormatExample {
    let (shown, body) = match &attack.input {
        Input::Bytes(ty, bytes) => damaged(format, ty, bytes, &attack.failure),
        Input::Nested(nest, depth) => nested(format, nest, *depth),
    };
    example((attack.feature, None), &attack.failure, shown, &body)
}

type Parts = (Shown, Vec<String>);

fn damaged(format: &Format, ty: &Type, bytes: &[u8], failure: &Failure) -> Parts {
    let (source, [_, decode]) = (Source::of(ty, false), format.expressions());
    let (ty, bytes) = (source.ty(), literals::byte_string(bytes));
    let mut body = vec![source.definitions() + &format!("let bytes: &[u8] = {bytes};")];
    body.push(format!("let read: Result<{ty}, _> = {decode};"));
    body.push(match failure.harm {
        Harm::Accepted => r#"assert!(read.is_err(), "accepted");"#.to_owned(),
        _ => "drop(std::hint::black_box(read));".to_owned(),
    });
    let came_back = failure.came_back.as_ref().map(|value: &Value| source.expression(value));
    (Shown { input: format!("{bytes} as {ty}"), types: source.summary(), came_back }, body)
}

fn nested(format: &Format, nest: &Nest, depth: usize) -> Parts {
    let (Nest { name, definition, innermost, around_inner }, [encode, decode]) = (nest, format.expressions());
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
    (
        Shown {
            input: format!("{name}, {depth} deep"),
            types: Some((*definition).to_owned()),
            came_back: None,
        },
        vec![body],
    )
}

/// The types of `sample`, and its value.
pub(super) fn declaration(sample: &super::model::Sample) -> String {
    let source = Source::of(&sample.ty, false);
    format!(
        "{}let value: {} = {};",
        source.definitions(),
        source.ty(),
        abridged(&source.expression(&sample.value))
    )
}

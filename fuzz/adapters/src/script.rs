//! A loss as a program of its own, which asserts only what that loss breaks.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::case::{Call, Case, Verb};
use crate::cause::Loss;
use crate::language::Script;
use crate::scalar::Scalar;
use crate::session::Adapter;
use crate::symptom::{self, Check};
use crate::template::{Template, names_in};
use crate::term::{Spelled, Term};
use crate::vocabulary::Vocabulary;
use truecopy_harness::FindingKind;
use truecopy_harness::text::printable;

/// A step that a path repeats more often than this is taken in a loop.
const LONGEST_RUN: usize = 4;
pub(crate) const ELIDED: &str = "…";
/// What would end the path of a URL, or change its meaning.
const IN_A_URL: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'?').add(b'\\');

/// Ends the names of a call's variables.
fn suffix(case: &Case, number: usize) -> String {
    if case.calls.len() == 1 { String::new() } else { format!("_{}", number + 1) }
}

/// `term` without the parts that it has from `origin`, unless that is all of it.
fn elided(term: &Term, origin: &Term, vocabulary: &Vocabulary) -> Term {
    let Term::Made(form, parts) = term else { return term.clone() };
    if term == origin || term.kind(vocabulary) != origin.kind(vocabulary) {
        return term.clone();
    }
    let part = |(index, part): (usize, &Term)| match origin.parts().get(index) {
        Some(usual) if usual != part => elided(part, usual, vocabulary),
        _ if vocabulary.forms[*form].item.len() == 2 && index.is_multiple_of(2) => part.clone(),
        Some(_) if !matches!(part, Term::Scalar(_)) => Term::Literal(ELIDED.to_owned(), None),
        _ => part.clone(),
    };
    Term::Made(*form, parts.iter().enumerate().map(part).collect())
}

/// A case in a line for each call.
pub(crate) fn summary(case: &Case, vocabulary: &Vocabulary) -> Vec<String> {
    let line = |call: &Call| {
        let mut value = call.value.clone();
        case.origin.iter().for_each(|origin| value.root = elided(&value.root, origin, vocabulary));
        let Spelled { bindings, ties, root } = value.spell(vocabulary, "value", "");
        let is_bound = bindings.iter().any(|(name, _)| *name == root);
        let bindings = bindings.into_iter().map(|(name, value)| format!("{name} = {value}"));
        let value = Vec::from_iter(bindings.chain(ties).chain((!is_bound).then_some(root))).join("; ");
        printable(&match call.verb {
            _ if !case.pauses.is_empty() => format!("on a thread of its own, {value}"),
            Verb::Copy => format!("copy of {value}"),
            Verb::Late => format!("{value}, decoded last"),
            Verb::Cut(count) => format!("{value}, less the last {count} of its data"),
            Verb::Again => format!("{value}, encoded before that change too"),
            Verb::Anew => format!("{value}, for the second time"),
            Verb::Overlap => format!("with no wait, {value}"),
            Verb::Times(times) => format!("{value}, {times} times"),
            Verb::Trip => value,
        })
    };
    case.calls.iter().map(line).collect()
}

struct Writer<'w> {
    adapter: &'w Adapter,
    script: &'w Script,
    loss: &'w Loss,
    is_async: bool,
    /// The variables that loops have left a part in.
    parts: usize,
}

/// `way` leads to the adapter from the folder that the script is saved in.
pub(crate) fn write(adapter: &Adapter, loss: &Loss, heading: &str, is_async: bool, way: &Path) -> String {
    let (language, syntax) = (&adapter.vocabulary.language, &adapter.vocabulary.language.syntax);
    let script = &language.script;
    let statements = Writer { adapter, script, loss, is_async, parts: 0 }.statements();
    let frame = &script.frames[&adapter.loaded.frame];
    let mut names = [frame.names(), names_in(&statements)].concat();
    let functions = ["encode", "decode", "copy", "examples"]
        .into_iter()
        .filter(|&it| names.iter().any(|name| name == it));
    let functions = Vec::from_iter(functions).join(", ");
    names.dedup();
    let (mut imports, mut own_imports, mut definitions) = (BTreeSet::new(), Vec::new(), Vec::new());
    for name in language.needed(&names) {
        let source = &language.definitions[name];
        if adapter.own_definitions.iter().any(|own| own == name) {
            own_imports.push(&**source);
            continue;
        }
        let (above, code): (Vec<_>, Vec<_>) = source.lines().partition(|line| language.is_import(line));
        // In the order of the language's list of how they begin.
        imports.extend(
            above.into_iter().map(|line| (script.import.iter().position(|it| line.starts_with(it)), line)),
        );
        definitions.extend(Some(code.join("\n").trim().to_owned()).filter(|code| !code.is_empty()));
    }
    definitions.splice(..0, (!own_imports.is_empty()).then(|| own_imports.join("\n")));
    let quoted = |text: &str| Scalar::text(text).spell(syntax, "");
    let (way, folder) = (way.to_string_lossy(), way.parent().unwrap_or(way).to_string_lossy());
    // The heading is not among the first two lines, where Python would look for the name of an encoding.
    let comment = [
        "Found by truecopy. This fails while the loss occurs, and passes once it is fixed or the value is refused.",
        "",
        heading,
    ];
    let comment =
        comment.map(|line| script.comment.fill(&[("text", &printable(line))]).trim_end().to_owned());
    let space = if script.spacious { "\n" } else { "" };
    let definitions = String::from_iter(definitions.iter().map(|code| format!("{space}{code}\n\n")))
        + if definitions.is_empty() { "" } else { space };
    let source = frame.fill(&[
        ("comment", &comment.join("\n")),
        ("imports", &merged(imports.into_iter().map(|(_, line)| line))),
        ("path", &quoted(&way)),
        ("folder", &quoted(&folder)),
        (
            "url",
            &quoted(&format!(
                "{}{}",
                if way.starts_with("../") { "" } else { "./" },
                utf8_percent_encode(&way, IN_A_URL)
            )),
        ),
        ("stem", &adapter.path.file_stem().unwrap_or_default().to_string_lossy()),
        ("functions", &functions),
        ("body", &(definitions + &statements)),
    ]);
    Vec::from_iter(source.trim_end().lines().map(str::trim_end)).join("\n") + "\n"
}

/// Imports from one module share a line.
fn merged<'i>(imports: impl Iterator<Item = &'i str>) -> String {
    let imports = Vec::from_iter(imports.map(|line| line.rsplit_once(" import ").unwrap_or(("", line))));
    let line = |imports: &[(&str, &str)]| match imports {
        [("", whole)] => (*whole).to_owned(),
        _ => format!("{} import {}", imports[0].0, Vec::from_iter(imports.iter().map(|it| it.1)).join(", ")),
    };
    Vec::from_iter(imports.chunk_by(|first, second| first.0 == second.0 && !first.0.is_empty()).map(line))
        .join("\n")
}

impl Writer<'_> {
    fn call(&self, function: &str, argument: &str) -> String {
        let template = if self.is_async { &self.script.awaited_call } else { &self.script.call };
        template.fill(&[("function", function), ("argument", argument)])
    }

    fn bind(&self, name: &str, value: &str) -> String {
        self.script.bind.fill(&[("name", name), ("value", value)])
    }

    fn statement(&self, statement: &str) -> String {
        self.script.statement.fill(&[("statement", statement)])
    }

    fn around(template: &Template, statements: &[String], more: &[(&str, &str)]) -> String {
        template.fill(&[&[("statements", &*statements.join("\n"))], more].concat())
    }

    /// The statements that leave a call's value in the variable `name`.
    fn make(&self, call: &Call, name: &str, suffix: &str) -> Vec<String> {
        let Spelled { bindings, ties, root } = call.value.spell(&self.adapter.vocabulary, name, suffix);
        let mut lines = Vec::from_iter(bindings.iter().map(|(name, value)| self.bind(name, value)));
        if call.verb == Verb::Again && name != "expected" {
            lines.push(self.statement(&self.call("decode", &self.call("encode", &root))));
        }
        lines.extend(ties.iter().map(|tie| self.statement(tie)));
        lines.extend((root != name).then(|| self.bind(name, &root)));
        lines
    }

    fn statements(&mut self) -> String {
        let Loss { case, symptom, outcome, .. } = self.loss;
        let (mut lines, mut late) = (Vec::new(), Vec::new());
        for (number, call) in case.calls.iter().enumerate() {
            let suffix = suffix(case, number);
            let mut own = self.make(call, &format!("value{suffix}"), &suffix);
            if call.verb == Verb::Anew {
                let trip = self.call("decode", &self.call("encode", "value_before"));
                own.splice(
                    ..0,
                    self.make(call, "value_before", "_before")
                        .into_iter()
                        .chain([self.bind("earlier", &trip)]),
                );
            }
            if !case.is_concurrent() {
                let (write, read) = self.trip(number, call, &suffix);
                own.extend(write);
                if call.verb == Verb::Late { &mut late } else { &mut own }.extend(read);
            }
            if let Verb::Times(times) = call.verb {
                own = vec![Self::around(&self.script.repeat, &own, &[("times", &times.to_string())])];
            }
            lines.extend(own.into_iter().chain((case.calls.len() > 1).then(String::new)));
        }
        lines.extend(late);
        let checks = self.check();
        let template = if case.pauses.is_empty() { &self.script.overlap } else { &self.script.race };
        match template.as_ref().filter(|_| case.is_concurrent()) {
            Some(template) => {
                let count =
                    (2 * outcome.lines).max(case.pauses.first().map_or(0, |line| 2 * line + 10)).to_string();
                let pause = case.pauses.get(1).map(|line| format!(", {line}")).unwrap_or_default();
                let values =
                    [("first", "value_1"), ("second", "value_2"), ("lines", &count), ("pause", &pause)];
                let backs = [("first_back", "back_1"), ("second_back", "back_2")];
                lines.push(Self::around(template, &checks, &[&values[..], &backs].concat()));
            }
            None => lines.extend(checks),
        }
        if matches!(symptom.kind, FindingKind::Timeout | FindingKind::OutOfMemory) {
            let seconds = self.adapter.timeout_of(case).as_secs().to_string();
            return Self::around(&self.script.limited, &lines, &[("seconds", &seconds)]);
        }
        lines.join("\n").trim_end().to_owned()
    }

    /// The statements that encode, and those that decode.
    fn trip(&self, number: usize, call: &Call, suffix: &str) -> (Option<String>, Option<String>) {
        let symptom = &self.loss.symptom;
        let [value, data, back] = ["value", "data", "back"].map(|name| format!("{name}{suffix}"));
        let attempt = |call: &str| Self::around(&self.script.attempt, &[self.statement(call)], &[]);
        let unless_refused = |name: &str, call: &str| match symptom.kind {
            FindingKind::Refused => self.bind(name, call),
            _ => self.script.unless_refused.fill(&[("name", name), ("call", call)]),
        };
        let decode = |data: &str| match call.verb {
            Verb::Cut(count) => {
                self.call("decode", &self.script.cut.fill(&[("data", data), ("count", &count.to_string())]))
            }
            _ => self.call("decode", data),
        };
        let (encode, copy) = (self.call("encode", &value), self.call("copy", &value));
        // Only the call that shows the loss may fail the script, and a death shows by itself.
        let is_idle = symptom.is_fatal() || number != symptom.call;
        match call.verb {
            Verb::Copy if is_idle => (Some(attempt(&copy)), None),
            Verb::Copy => (Some(unless_refused(&back, &copy)), None),
            Verb::Late if is_idle => (Some(self.bind(&data, &encode)), Some(attempt(&decode(&data)))),
            _ if is_idle => {
                let whole = if matches!(call.verb, Verb::Cut(_)) && self.is_async {
                    decode(&format!("({encode})"))
                } else {
                    decode(&encode)
                };
                let may_fail = symptom.is_fatal() || call.fails || self.loss.outcome.raised.is_some();
                (Some(if may_fail { attempt(&whole) } else { self.statement(&whole) }), None)
            }
            _ if symptom.is_of_argument => (Some(unless_refused(&data, &encode)), None),
            Verb::Cut(_) => {
                (Some(unless_refused(&data, &encode)), Some(unless_refused(&back, &decode(&data))))
            }
            _ if matches!(symptom.check, Check::Returns) => {
                (Some(unless_refused(&data, &encode)), Some(self.statement(&decode(&data))))
            }
            _ => (Some(unless_refused(&data, &encode)), Some(self.bind(&back, &decode(&data)))),
        }
    }

    fn check(&mut self) -> Vec<String> {
        let (Loss { case, symptom, .. }, script) = (self.loss, self.script);
        let [value, back] = ["value", "back"].map(|name| format!("{name}{}", suffix(case, symptom.call)));
        let (mut lines, mut sides) = (Vec::new(), [value.clone(), back]);
        if symptom.is_of_argument {
            lines = self.make(&case.calls[symptom.call], "expected", "_expected");
            sides = ["expected".to_owned(), value];
        }
        let [sent, back] = &sides;
        let (template, holes, starts, paths) = match &symptom.check {
            Check::Returns => return lines,
            Check::Answers(path, answer) => {
                let (question, template) = (
                    self.follow(back, path, &mut lines),
                    if *answer { &script.holds } else { &script.fails },
                );
                lines.push(template.fill(&[("it", &question)]));
                return lines;
            }
            Check::SameType(first, second) => {
                (&script.same_type, ["sent", "back"], [sent, back], [first, second])
            }
            Check::Equal(first, second) => (&script.equal, ["sent", "back"], [sent, back], [first, second]),
            Check::Identical(first, second) => {
                (&script.identical, ["first", "second"], [back, back], [first, second])
            }
            Check::Distinct(first, second) => {
                (&script.distinct, ["first", "second"], [back, back], [first, second])
            }
            Check::Apart(_, path) if case.calls[symptom.call].verb == Verb::Anew => {
                (&script.distinct, ["first", "second"], [&"earlier".to_owned(), back], [path, path])
            }
            Check::Apart(first, second) => {
                (&script.distinct, ["first", "second"], [sent, back], [first, second])
            }
        };
        let [first, second] = [0, 1].map(|side| self.follow(starts[side], paths[side], &mut lines));
        lines.push(template.fill(&[(holes[0], &first), (holes[1], &second)]));
        lines
    }

    /// The expression for the end of a path. Any loop that it needs is added to `lines`.
    fn follow(&mut self, start: &str, path: &symptom::Path, lines: &mut Vec<String>) -> String {
        let mut expression = start.to_owned();
        for run in path.chunk_by(PartialEq::eq) {
            if run.len() <= LONGEST_RUN {
                expression = run.iter().fold(expression, |holder, step| step.join(&holder));
                continue;
            }
            self.parts += 1;
            let (name, times) = (format!("part{}", self.parts), run.len().to_string());
            let holes =
                [("name", &*name), ("start", &expression), ("times", &times), ("step", &run[0].join(&name))];
            lines.push(self.script.descend.fill(&holes));
            expression = name;
        }
        expression
    }
}

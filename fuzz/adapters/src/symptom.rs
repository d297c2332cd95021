//! The judge: from a driver's reply to the things that went wrong, each with a title and a check for its script.

use serde::Deserialize;
use truecopy_harness::text::printable;
use truecopy_harness::{Finding, FindingKind, Oracle};

use crate::case::{Call, Case, Verb};
use crate::compare::{Access, Change, Comparison};
use crate::description::{Description, Id, Layout};
use crate::language::Syntax;
use crate::template::Template;

/// What became of one call. A description is left out if it equals `sent`, and `sent` if both are.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Told {
    pub unmade: Option<String>,
    pub raised: Option<Raised>,
    sent: Description,
    back: Option<Description>,
    /// What went in, once it had been encoded.
    after: Option<Description>,
    pub shown: Option<String>,
    pub data: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Raised {
    pub function: String,
    pub class: String,
    pub message: String,
}

/// The [steps](step) from a value to a part of it.
pub(crate) type Path = Vec<Vec<String>>;

/// What a script asserts.
#[derive(Debug, Clone)]
pub(crate) enum Check {
    /// That the calls return.
    Returns,
    /// Of a part of what went in, and of what came back.
    SameType(Path, Path),
    Equal(Path, Path),
    /// Of a question about what came back: that the answer is yes, or no.
    Answers(Path, bool),
    /// Of two parts of what came back.
    Identical(Path, Path),
    Distinct(Path, Path),
    /// Of a part of what went in, and of its copy.
    Apart(Path, Path),
}

#[derive(Debug, Clone)]
pub(crate) struct Symptom {
    /// What happens, in words that do not depend on the value.
    pub title: String,
    pub kind: FindingKind,
    pub message: String,
    pub call: usize,
    pub check: Check,
    /// The type of the part that changed, and how: the type that it became, or the aspect.
    pub victim: Option<(String, String)>,
    /// The check is of the argument after the call, and not of what came back.
    pub is_of_argument: bool,
    /// A set or a map kept some of its keys, as it does when two become equal.
    pub is_collision: bool,
}

/// In a value of more nodes, the one that changed is hard to see.
const MOST_AT_A_GLANCE: usize = 12;
const CUT_SHORT: &str = "data that is cut short is read as another value";

impl Raised {
    /// The first words of the message, without whatever it quotes or counts.
    fn signature(&self) -> String {
        let end =
            self.message.find(['\'', '"', '`', '<', '(', '[', '{', '\\', '\n']).unwrap_or(self.message.len());
        let words =
            self.message[..end].split_whitespace().map(|word| word.trim_end_matches([',', ':', '.', ';']));
        let words = words.filter(|word| !word.is_empty() && word.chars().all(|it| it.is_ascii_alphabetic()));
        let words = Vec::from_iter(words.take(6));
        // So few before a quotation are only the start of a phrase.
        let words = if words.len() < 2 && end < self.message.len() { String::new() } else { words.join(" ") };
        format!("{}{}{words}", self.class, if words.is_empty() { "" } else { ": " })
    }

    pub fn summary(&self) -> String {
        format!("{}: {}", self.class, Vec::from_iter(self.message.split_whitespace()).join(" "))
    }
}

impl Symptom {
    fn new(call: usize, kind: FindingKind, title: &str, message: String) -> Self {
        let title = printable(title).replace('|', "/");
        let (victim, is_of_argument, is_collision) = Default::default();
        Self { title, kind, message, call, check: Check::Returns, victim, is_of_argument, is_collision }
    }

    /// For a case that ended the process, or would have.
    pub fn of_death(death: &Finding) -> Self {
        let title = match death.kind() {
            FindingKind::Timeout => "a call hangs or takes too long",
            FindingKind::OutOfMemory => "a call runs away with memory",
            _ => "the process crashes",
        };
        let kind = if title.ends_with("crashes") { FindingKind::Crash } else { death.kind() };
        Self::new(0, kind, title, death.message().to_owned())
    }

    pub fn is_fatal(&self) -> bool {
        matches!(self.kind, FindingKind::Timeout | FindingKind::OutOfMemory | FindingKind::Crash)
    }

    /// Leaked state shows in any number of ways, so all those of a history are one.
    pub fn title_in(&self, case: &Case) -> &str {
        if case.is_history() && !self.is_fatal() { "a sound value goes wrong" } else { &self.title }
    }

    pub fn finding(&self, case: &Case) -> Finding {
        let (oracle, kind) = match self.kind {
            _ if self.is_fatal() => (Oracle::Survives, self.kind),
            _ if case.is_history() => (Oracle::LikeNew, FindingKind::ValueChanged),
            kind => (Oracle::RoundTrip, kind),
        };
        let finding = Finding::new(oracle, kind, &self.message).filed(|filing| {
            (filing.check, filing.at) = ("adapter".to_owned(), Some(self.title_in(case).to_owned()));
        });
        if self.is_fatal() { finding.fatal() } else { finding }
    }
}

/// One for each title. A refusal is among them, though it is a loss only in a history.
pub(crate) fn judge(number: usize, call: &Call, told: &Told, syntax: &Syntax) -> Vec<Symptom> {
    let mut symptoms = Vec::new();
    match &told.raised {
        _ if !call.is_judged => return symptoms,
        Some(_) if matches!(call.verb, Verb::Cut(_)) => {}
        Some(raised) => {
            let kind = if raised.function == "decode" { FindingKind::Threw } else { FindingKind::Refused };
            let title = format!("{} fails with {}", raised.function, raised.signature());
            symptoms.push(Symptom::new(number, kind, &title, raised.summary()));
        }
        None => {}
    }
    for (back, is_of_argument) in [(&told.after, true), (&told.back, false)] {
        let Some(back) = back.as_ref().filter(|_| !told.sent.nodes.is_empty()) else { continue };
        let comparison = Comparison::of(&told.sent, back);
        for &(pair, change) in &comparison.changes {
            let (mut kind, mut title, mut victim) = name(&comparison, pair, change);
            if is_of_argument {
                let function = if call.verb == Verb::Copy { "copy" } else { "encode" };
                (kind, title, victim) =
                    (FindingKind::ValueChanged, format!("{function} changes its argument"), None);
            } else if matches!(call.verb, Verb::Cut(_)) {
                (kind, title, victim) = (FindingKind::Accepted, CUT_SHORT.to_owned(), None);
            }
            let symptom = Symptom::new(number, kind, &title, detail(&comparison, pair, change));
            if symptoms.iter().all(|known| known.title != symptom.title) {
                let check = Paths { comparison: &comparison, syntax }.check(pair, change);
                let (sent, back) = comparison.nodes(pair);
                let is_collision =
                    change == Change::Fewer && sent.layout != Layout::Items && !back.parts.is_empty();
                symptoms.push(Symptom { check, victim, is_of_argument, is_collision, ..symptom });
            }
        }
    }
    symptoms
}

/// Only a title about one part names its type, so shrinking is free to find the plainest holder with the others.
fn name(
    comparison: &Comparison<'_>,
    pair: usize,
    change: Change,
) -> (FindingKind, String, Option<(String, String)>) {
    let (sent, back) = comparison.nodes(pair);
    let (from, about) = (sent.short_type(), |how: &str| Some((sent.short_type().to_owned(), how.to_owned())));
    let changed = |title: &str| (FindingKind::ValueChanged, title.to_owned(), None);
    match change {
        Change::Type => {
            let to = if back.short_type() == from { &back.type_name } else { back.short_type() };
            (FindingKind::TypeChanged, format!("{from} becomes {to}"), about(to))
        }
        Change::Aspect(number)
            if let aspect = &sent.aspects[number].name
                && !aspect.is_empty() =>
        {
            (FindingKind::ValueChanged, format!("{from} changes its {aspect}"), about(aspect))
        }
        Change::Literal | Change::Aspect(_) => {
            (FindingKind::ValueChanged, format!("{from} changes"), about(""))
        }
        Change::Fewer if sent.layout == Layout::Entries => changed("an entry is lost"),
        Change::Fewer => changed("an item is lost"),
        Change::More if sent.layout == Layout::Entries => changed("an entry is added"),
        Change::More => changed("an item is added"),
        Change::FieldLost(..) => changed("a field is lost"),
        Change::FieldGained(_) => changed("a field is added"),
        Change::Order | Change::FieldOrder => (FindingKind::Reordered, "the order changes".to_owned(), None),
        Change::Split(_) => (FindingKind::SharingChanged, "one object becomes two".to_owned(), None),
        Change::Merged(_) => (FindingKind::SharingChanged, "two objects become one".to_owned(), None),
        Change::Aliased => (FindingKind::Aliased, "the copy holds an object of its source".to_owned(), None),
    }
}

/// What a look at the whole value might not show.
fn detail(comparison: &Comparison<'_>, pair: usize, change: Change) -> String {
    let (sent, back) = comparison.nodes(pair);
    let is_large = comparison.sent.nodes.len() > MOST_AT_A_GLANCE;
    match change {
        Change::Aspect(number)
            if let ours = &sent.aspects[number]
                && !ours.name.is_empty() =>
        {
            let theirs =
                back.aspects.iter().find(|it| it.expression == ours.expression).map_or("", |it| &it.text);
            format!("{} {theirs:.80} for {:.80}", ours.name, ours.text)
        }
        Change::Literal | Change::Type if let (Some(ours), Some(theirs)) = (&sent.literal, &back.literal) => {
            match ours.chars().zip(theirs.chars()).take_while(|(ours, theirs)| ours == theirs).count() {
                same @ 60.. => {
                    let [ours, theirs] =
                        [ours, theirs].map(|it| String::from_iter(it.chars().skip(same - 5).take(30)));
                    format!("...{theirs} for ...{ours}")
                }
                _ if is_large => format!("{theirs:.40} for {ours:.40}"),
                _ => String::new(),
            }
        }
        Change::Aliased => format!("the very same {}", back.short_type()),
        Change::Fewer | Change::More if is_large => {
            let stride = if sent.layout == Layout::Entries { 2 } else { 1 };
            format!("a length of {} for {}", back.parts.len() / stride, sent.parts.len() / stride)
        }
        _ => String::new(),
    }
}

struct Paths<'c> {
    comparison: &'c Comparison<'c>,
    syntax: &'c Syntax,
}

/// `template` with all but its `<it>` filled, and split there. An expression may have several.
pub(crate) fn step(template: &Template, values: &[(&str, &str)]) -> Vec<String> {
    let (mut pieces, mut last) = (Vec::new(), String::new());
    template.write(&mut last, |name, out| match values.iter().find(|(hole, _)| *hole == name) {
        Some((_, value)) => out.push_str(value),
        None => pieces.push(std::mem::take(out)),
    });
    pieces.push(last);
    pieces
}

impl Paths<'_> {
    fn check(&self, pair: usize, change: Change) -> Check {
        let (syntax, (node, _)) = (self.syntax, self.comparison.nodes(pair));
        let [sent, back] = [0, 1].map(|side| self.path(pair, side));
        let equal = |template: &Template| {
            let [sent, back] = [&sent, &back].map(|path| [&path[..], &[step(template, &[])]].concat());
            Check::Equal(sent, back)
        };
        let answers = |question: &Template, key: &str, answer: bool| {
            Check::Answers([&back[..], &[step(question, &[("key", key)])]].concat(), answer)
        };
        match change {
            Change::Type => Check::SameType(sent, back),
            Change::Literal => match syntax.exact.get(&node.type_name) {
                Some(exact) => equal(exact),
                None => Check::Equal(sent, back),
            },
            Change::Aspect(number) => equal(&node.aspects[number].expression.clone().into()),
            Change::Fewer | Change::More => equal(&syntax.size),
            Change::FieldLost(name, is_crossed) => {
                let has = if is_crossed { &syntax.has_field_or_entry } else { &syntax.has_field };
                answers(has, literal(self.comparison.sent, name), true)
            }
            Change::FieldGained(name) => {
                answers(&syntax.has_field, literal(self.comparison.back, name), false)
            }
            Change::Order if node.layout == Layout::Entries => equal(&syntax.keys),
            Change::Order => equal(&syntax.members),
            Change::FieldOrder => equal(&syntax.field_names),
            Change::Split(first) => Check::Identical(self.path(first, 1), back),
            Change::Merged(first) => Check::Distinct(self.path(first, 1), back),
            Change::Aliased => Check::Apart(sent, back),
        }
    }

    fn path(&self, mut pair: usize, side: usize) -> Path {
        let mut path = Vec::new();
        while let Some((holder, accesses)) = self.comparison.pairs[pair].from {
            path.push(access(self.comparison.sent, accesses[side], self.syntax));
            pair = holder;
        }
        path.reverse();
        path
    }
}

fn literal(description: &Description, id: Id) -> &str {
    description.nodes[id].literal.as_deref().unwrap_or_default()
}

/// The [`step`] that makes this access. Its keys are nodes of `description`.
pub(crate) fn access(description: &Description, access: Access, syntax: &Syntax) -> Vec<String> {
    let by_index = |template, index: usize| step(template, &[("index", &index.to_string())]);
    let by_key = |template, key| step(template, &[("key", literal(description, key))]);
    match access {
        Access::Item(index) => by_index(&syntax.item, index),
        Access::Member(index) => by_index(&syntax.member, index),
        Access::NthKey(index) => by_index(&syntax.nth_key, index),
        Access::NthValue(index) => by_index(&syntax.nth_value, index),
        Access::Entry(key) => by_key(&syntax.entry, key),
        Access::FieldOrEntry(key) => by_key(&syntax.field_or_entry, key),
        Access::Field(key) => match description.nodes[key].identifier() {
            Some(name) => step(&syntax.field, &[("name", name)]),
            None => by_key(&syntax.odd_field, key),
        },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Driver;
    use crate::term::Term;

    /// The title of each symptom, and what its script would look at in what came back.
    fn judged(sent: Value, back: Value) -> Vec<String> {
        let told = Told::deserialize(json!({"sent": sent, "back": back})).unwrap();
        let syntax = Driver::Python("python3".into()).language().unwrap().syntax;
        let line = |symptom: Symptom| {
            let (Check::SameType(_, path)
            | Check::Equal(_, path)
            | Check::Answers(path, _)
            | Check::Identical(_, path)
            | Check::Distinct(_, path)
            | Check::Apart(_, path)) = symptom.check
            else {
                panic!("it has no check")
            };
            format!(
                "{}: {}",
                symptom.title,
                path.iter().fold("back".to_owned(), |holder, step| step.join(&holder))
            )
        };
        judge(0, &Call::new(Term::Shared(0), Verb::Trip), &told, &syntax).into_iter().map(line).collect()
    }

    fn list(items: Value) -> Value {
        json!({"type": "list", "identity": "own", "items": items})
    }

    #[test]
    fn a_change_of_type_hides_nothing_inside_it() {
        let tuple = json!([1, {"type": "tuple", "items": ["int 1", "float -0.0"]}]);
        let back = json!([1, list(json!(["int 1", "float 0.0"]))]);
        assert_eq!(judged(tuple, back), ["tuple becomes list: back", "float changes: repr(back[1])"]);

        let record = json!([1, {"type": "m.Point", "fields": ["str 'x'", "int 1", "str 'y'", "int 2"]}]);
        let back = json!([1, {"type": "dict", "entries": ["str 'x'", "bool True"]}]);
        let expected = [
            "Point becomes dict: back",
            "a field is lost: has_field(back, 'y')",
            "int becomes bool: field(back, 'x')",
        ];
        assert_eq!(judged(record, back), expected);
    }

    #[test]
    fn sharing_is_judged_both_ways_and_an_unrolled_cycle_ends() {
        let (once, twice) = (
            json!([1, list(json!([2, 2])), list(json!([]))]),
            json!([1, list(json!([2, 3])), list(json!([])), list(json!([]))]),
        );
        assert_eq!(judged(once.clone(), twice.clone()), ["one object becomes two: back[1]"]);
        assert_eq!(judged(twice, once.clone()), ["two objects become one: back[1]"]);
        assert_eq!(judged(once.clone(), once), [""; 0]);
        let (short, long) = (json!([1, list(json!([1]))]), json!([1, list(json!([2])), list(json!([1]))]));
        assert_eq!(judged(short, long), ["one object becomes two: back[0]"]);
    }

    #[test]
    fn a_set_has_no_order_and_its_lookalikes_are_not_paired() {
        let object = || json!({"type": "Object", "identity": "own"});
        let holding = |members| json!([1, list(json!([3, 2])), {"type": "set", "unordered": true, "members": members}, object(), object()]);
        assert_eq!(judged(holding(json!(["int 1", 3, 4])), holding(json!([4, 3, "int 1"]))), [""; 0]);
        let dict = |entries| json!([1, {"type": "dict", "entries": entries}]);
        let (sent, back) =
            (json!(["int 2", "int 0", "int 1", "int 0"]), json!(["int 1", "int 0", "int 2", "int 0"]));
        assert_eq!(judged(dict(sent), dict(back)), ["the order changes: list(back)"]);
    }

    #[test]
    fn a_value_of_any_depth_is_compared_without_recursion() {
        let nested = |leaf: &str| {
            let levels = (1..=50_000)
                .map(|level| list(if level < 50_000 { json!([level + 1]) } else { json!([leaf]) }));
            Told::deserialize(json!({"back": Vec::from_iter([json!(1)].into_iter().chain(levels))}))
                .unwrap()
                .back
                .unwrap()
        };
        assert_eq!(Comparison::of(&nested("int 1"), &nested("int 2")).changes, [(50_000, Change::Literal)]);
    }

    #[test]
    fn a_damaged_description_is_an_error() {
        for damaged in [
            json!([]),
            json!([2, list(json!([]))]),
            json!([1, {}]),
            json!([1, {"type": "dict", "entries": [1]}]),
        ] {
            assert!(Description::deserialize(&damaged).is_err(), "{damaged}");
        }
    }
}

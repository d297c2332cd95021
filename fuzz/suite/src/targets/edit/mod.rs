//! Edits, sound and unsound, held to a plain model after every step.
//!
//! The other targets compare one graph with another, and so would miss an accessor or a builder that is
//! wrong for both.

mod large;
mod model;
mod reading;
mod session;

use serde::{Deserialize, Serialize};
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Property, Shape, Source, Verdict};

use crate::tested::Maker;
pub(crate) use large::Large;
pub(crate) use model::{Edit, Editor};
use session::Session;

pub(crate) struct Edits(pub Maker);

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    value: Plan,
    steps: Vec<Step>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Edit {
        node: Operand,
        edit: Edit<Operand>,
    },
    SetRoot(Operand),
    Compact {
        keep: Vec<u8>,
    },
    /// These three go on in a new graph. A copy and a reload are packed, which edits must undo.
    Clone,
    Copy,
    Reload,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Operand {
    /// One of the nodes so far, counted breadth first and modulo their number.
    Known(u8),
    New(Plan),
    Foreign,
}

impl std::fmt::Debug for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Operand::Known(number) => write!(f, "node {number}"),
            Operand::New(plan) => write!(f, "{plan}"),
            Operand::Foreign => f.write_str("a foreign handle"),
        }
    }
}

fn operand(source: &mut Source<'_>) -> Operand {
    match source.byte() {
        choice @ ..96 => Operand::New(source.scalar(choice)),
        96..128 => Operand::New(Plan::text(source.word())),
        128..152 => Operand::New(source.small_graph()),
        152..232 => Operand::Known(source.byte()),
        _ => Operand::Foreign,
    }
}

fn edit(source: &mut Source<'_>) -> Edit<Operand> {
    let index = source.pick(&[0, 1, 0, 2, 1, 3, 4, 255]);
    match source.kind(&[2, 3, 5, 7, 8, 9, 11, 12, 13, 14, 15]) {
        0 | 1 => Edit::Push(operand(source)),
        2 => Edit::Insert(index, operand(source)),
        3 | 4 => Edit::PushEntry(operand(source), operand(source)),
        5 | 6 => Edit::Set(index, operand(source)),
        7 => Edit::SetKey(index, operand(source)),
        8 => Edit::SetField(source.word(), operand(source)),
        9 | 10 => Edit::Remove(index),
        11 => Edit::Clear,
        12 => Edit::SetText(source.word()),
        13 => Edit::SetTypeName(source.word()),
        _ => match source.one_in(2).then(|| source.array()) {
            Some(Body::Array(element, bits)) => Edit::SetArray(element, bits),
            _ => Edit::SetBytes(source.bytes(index.min(4)).to_vec()),
        },
    }
}

fn step(source: &mut Source<'_>) -> Step {
    match source.kind(&[17, 18, 19, 20, 21, 22, 24]) {
        ..17 => Step::Edit { node: Operand::Known(source.below(6) as u8), edit: edit(source) },
        17 => Step::Edit { node: operand(source), edit: edit(source) },
        18 => Step::SetRoot(operand(source)),
        19 => Step::Compact { keep: source.several(0, 2, Source::byte) },
        20 => Step::Clone,
        21 => Step::Copy,
        _ => Step::Reload,
    }
}

impl Property for Edits {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        Case { value: source.small_graph(), steps: source.several(1, 8, step) }
    }

    fn check(&self, case: &Case) -> Verdict {
        let mut session = Session::new(self.0(), &case.value)?;
        for (number, step) in (1..).zip(&case.steps) {
            session.take(step).map_err(|finding| finding.during(format_args!("step {number}")))?;
        }
        session.encode().map(|_| Shape::of([&case.value]))
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        let steps = (1..).zip(&case.steps).map(|(number, step)| format!("step {number}: {step:?}"));
        [format!("value: {}", case.value)].into_iter().chain(steps).collect()
    }
}

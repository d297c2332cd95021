//! What the two model readers share. They recurse, build through the graph's public calls, and use none of the
//! codec's parsing.

use num_bigint::BigInt;
use truecopy::{ErrorKind, Graph, Value, View};

/// The models and the stock libraries recurse. The codec's own tests go deeper.
pub(super) const MAX_DEPTH: usize = 100;

#[derive(Default)]
pub(super) struct Reading {
    pub graph: Graph,
    /// Where each value begins in the file.
    pub starts: Vec<usize>,
    /// The document has something that the stock library is known to refuse or change.
    pub is_exotic: bool,
    /// The bytes that references and mantissas repeat, and where the last item that did so begins.
    pub repeated: (usize, usize),
}

pub(super) enum Stop {
    Refused(Flaw, usize),
    /// The model has no verdict.
    TooDeep,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Flaw {
    Truncated,
    Trailing,
    InvalidText,
    UnmarkedUtf16,
    BadReference(u64),
    Malformed,
    TooManyBytes,
    TooManyValues,
}

impl Flaw {
    pub fn of(kind: &ErrorKind) -> Option<Flaw> {
        Some(match kind {
            ErrorKind::Truncated => Flaw::Truncated,
            ErrorKind::TrailingBytes => Flaw::Trailing,
            ErrorKind::InvalidText => Flaw::InvalidText,
            ErrorKind::UnmarkedUtf16 => Flaw::UnmarkedUtf16,
            ErrorKind::BadReference(number) => Flaw::BadReference(*number),
            ErrorKind::Malformed(_) => Flaw::Malformed,
            ErrorKind::TooManyBytes { .. } => Flaw::TooManyBytes,
            ErrorKind::TooManyValues { .. } => Flaw::TooManyValues,
            _ => return None,
        })
    }

    pub fn at<T>(self, offset: usize) -> Result<T, Stop> {
        Err(Stop::Refused(self, offset))
    }
}

pub(super) fn built<T>(outcome: truecopy::Result<T>) -> T {
    outcome.expect("a model's graph is small, and its edits are sound")
}

/// The value that an integer is in any plain document.
pub(super) fn integer(number: &BigInt, graph: &mut Graph) -> Value {
    let fixed = (number.try_into().map(Value::I64))
        .or_else(|_| number.try_into().map(Value::U64))
        .or_else(|_| number.try_into().map(Value::I128))
        .or_else(|_| number.try_into().map(Value::U128));
    fixed.unwrap_or_else(|_| {
        let node = built(graph.bytes(&number.to_signed_bytes_be()));
        built(graph.set_type_name(node, truecopy::BIG_INTEGER));
        node
    })
}

/// The number in an integer of any type.
pub(super) fn whole(view: View<'_>) -> Option<BigInt> {
    let bytes = view.as_bytes().filter(|_| view.type_name() == Some(truecopy::BIG_INTEGER));
    bytes.map(BigInt::from_signed_bytes_be).or_else(|| fixed_width(view.value()))
}

pub(super) fn fixed_width(value: Value) -> Option<BigInt> {
    macro_rules! any_of {
        ($($variant:ident)*) => {
            match value {
                $(Value::$variant(number) => Some(number.into()),)*
                _ => None,
            }
        };
    }
    any_of!(I8 I16 I32 I64 I128 U8 U16 U32 U64 U128)
}

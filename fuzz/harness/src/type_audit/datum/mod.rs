//! A value in serde's data model: what a type is made from, and what it is seen to hold.
//!
//! [`play`] is its `Deserializer`, [`record`] its `Serializer`, and [`notation`] its text. Newtype structs leave no trace
//! in it, as in most formats.

mod complaint;
mod integer;
mod notation;
mod parse;
mod play;
mod record;

use std::borrow::Cow;

pub(super) use complaint::{Complaint, POISON, listening};
pub(super) use integer::{Integer, Width};
pub(super) use parse::Malformed;
pub(super) use play::{Ask, Player, Seen, Watch};
pub(super) use record::{Recorder, Unrecorded};

/// Of a type, a field or a variant.
pub(super) type Name = Cow<'static, str>;

/// The way down to a part, as places among the [children](Datum::child) of each value on the way. Paths sort in the
/// order in which their parts are written.
pub(super) type Path = Vec<usize>;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Datum {
    Unit,
    Bool(bool),
    Int(Integer),
    /// Floats are held as bits, and every NaN as the same one.
    F32(u32),
    F64(u64),
    Char(char),
    Text(String),
    Bytes(Vec<u8>),
    /// Text that belongs to the type: a field's name, or an enum's tag.
    Name(Name),
    None,
    Some(Box<Datum>),
    /// A field that was not written, with the value that it was made from, if that is known.
    Skipped(Option<Box<Datum>>),
    List(Vec<Datum>),
    Tuple(Vec<Datum>),
    /// Sorted, since the order of its items means nothing.
    Set(Vec<Datum>),
    /// A struct with its name, or a map with none. Entries that are not fields come last, sorted.
    Map(Name, Vec<(Datum, Datum)>),
    Variant(Box<Variant>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Variant {
    pub of: Name,
    pub name: Name,
    pub index: u32,
    pub payload: Option<Datum>,
}

impl Datum {
    pub fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }

    pub fn some(self) -> Self {
        Self::Some(Box::new(self))
    }

    pub fn f32(number: f32) -> Self {
        Self::F32(if number.is_nan() { f32::NAN } else { number }.to_bits())
    }

    pub fn f64(number: f64) -> Self {
        Self::F64(if number.is_nan() { f64::NAN } else { number }.to_bits())
    }

    pub fn map(entries: Vec<(Datum, Datum)>) -> Self {
        Self::Map(Name::default(), entries)
    }

    pub fn variant(of: &Name, name: &Name, index: u32, payload: Option<Datum>) -> Self {
        Self::Variant(Box::new(Variant { of: of.clone(), name: name.clone(), index, payload }))
    }

    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::F32(bits) => Some(f32::from_bits(bits).into()),
            Self::F64(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Text of any kind, or the name of a variant that holds nothing.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Name(name) => Some(name),
            Self::Variant(variant) if variant.payload.is_none() => Some(&variant.name),
            _ => None,
        }
    }

    pub fn items(&self) -> Option<&[Datum]> {
        match self {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => Some(items),
            _ => None,
        }
    }

    pub fn entries(&self) -> &[(Datum, Datum)] {
        if let Self::Map(_, entries) = self { entries } else { &[] }
    }

    /// The place among the entries of the field that has this name.
    pub fn position_of(&self, field: &str) -> Option<usize> {
        self.entries().iter().position(|(key, _)| key.as_text() == Some(field))
    }

    /// What `Default` gives the standard types.
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Unit | Self::None | Self::Bool(false) | Self::F32(0) | Self::F64(0) => true,
            Self::Int(number) => number.magnitude == 0,
            Self::Text(text) => text.is_empty(),
            Self::Bytes(bytes) => bytes.is_empty(),
            Self::Map(_, entries) => entries.is_empty(),
            other => other.items().is_some_and(<[_]>::is_empty),
        }
    }

    /// The children of a map are its keys and values in turn.
    pub fn child(&self, at: usize) -> Option<&Datum> {
        match self {
            Self::Some(inner) => (at == 0).then_some(inner),
            Self::Variant(variant) => variant.payload.as_ref().filter(|_| at == 0),
            Self::Map(_, entries) => entries.get(at / 2).map(|(key, value)| [key, value][at % 2]),
            other => other.items()?.get(at),
        }
    }

    fn child_mut(&mut self, at: usize) -> Option<&mut Datum> {
        match self {
            Self::Some(inner) => Some(inner),
            Self::Variant(variant) => variant.payload.as_mut(),
            Self::Map(_, entries) => {
                entries.get_mut(at / 2).map(|(key, value)| if at.is_multiple_of(2) { key } else { value })
            }
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => items.get_mut(at),
            _ => None,
        }
    }

    pub fn children(&self) -> impl Iterator<Item = &Datum> {
        (0..).map_while(|at| self.child(at))
    }

    pub fn at(&self, path: &[usize]) -> Option<&Datum> {
        path.iter().try_fold(self, |part, &at| part.child(at))
    }

    pub fn at_mut(&mut self, path: &[usize]) -> Option<&mut Datum> {
        path.iter().try_fold(self, |part, &at| part.child_mut(at))
    }

    /// A copy that has `part` at `path`.
    pub fn with(&self, path: &[usize], part: Datum) -> Datum {
        let mut whole = self.clone();
        whole.at_mut(path).into_iter().zip([part]).for_each(|(place, part)| *place = part);
        whole
    }

    /// Shows every part to `visit`, in the order of writing.
    pub fn each<'d>(&'d self, visit: &mut dyn FnMut(&[usize], &'d Datum)) {
        self.each_below(&mut Path::new(), visit);
    }

    fn each_below<'d>(&'d self, path: &mut Path, visit: &mut dyn FnMut(&[usize], &'d Datum)) {
        visit(path, self);
        for (at, child) in self.children().enumerate() {
            path.push(at);
            child.each_below(path, visit);
            path.pop();
        }
    }

    /// The path from here to the first part that `is_wanted`.
    pub fn find(&self, is_wanted: &dyn Fn(&Datum) -> bool) -> Option<Path> {
        if is_wanted(self) {
            return Some(Path::new());
        }
        self.children().enumerate().find_map(|(at, child)| Some([vec![at], child.find(is_wanted)?].concat()))
    }

    /// The innermost field or variant on `path`, as `Type.field` or `Enum::Variant`.
    pub fn place(&self, path: &[usize]) -> Option<String> {
        let named = |depth: usize| match self.at(&path[..depth])? {
            Self::Map(owner, entries) => match &entries.get(path[depth] / 2)?.0 {
                Self::Name(field) => Some(format!("{owner}.{field}")),
                _ => None,
            },
            Self::Variant(variant) => Some(variant.title()),
            _ => None,
        };
        (0..path.len()).rev().find_map(named)
    }

    /// `path` as an expression would follow it, such as `.items[0].price`.
    pub fn trail(&self, path: &[usize]) -> String {
        let step = |depth: usize| match self.at(&path[..depth])? {
            Self::Map(_, entries) => Some(match &entries.get(path[depth] / 2)?.0 {
                Self::Name(field) => format!(".{field}"),
                key => format!("[{key:.40}]"),
            }),
            Self::Variant(variant) => Some(format!("::{}", variant.name)),
            Self::Some(_) => None,
            _ => Some(format!("[{}]", path[depth])),
        };
        (0..path.len()).filter_map(step).collect()
    }
}

impl Variant {
    pub fn title(&self) -> String {
        format!("{}::{}", self.of, self.name)
    }
}

/// `path`, and then `more`.
pub(super) fn below(path: &[usize], more: &[usize]) -> Path {
    [path, more].concat()
}

/// `Page` for `app::Page<app::Order>`, and for a reference to it or a pointer that serde sees through.
pub(super) fn short_name(type_name: &str) -> &str {
    const SEEN_THROUGH: [&str; 6] = ["Option", "Box", "Rc", "Arc", "Cow", "PhantomData"];
    let names = type_name.split('<').map(|path| path.trim_end_matches(['>', ' ']));
    let mut names = names.map(|path| path.rsplit([':', '&', ' ']).next().unwrap_or(path));
    names.find(|name| !SEEN_THROUGH.contains(name)).unwrap_or(type_name)
}

//! The names of types, fields and variants.
//!
//! serde wants a `&'static [&'static str]`, so a type's names are a window on a fixed list, and no case leaks.

use std::sync::LazyLock;

use super::{Form, Role, Type};

/// The most fields or variants that a type has: enough to need a second byte.
pub(super) const WIDEST: usize = 260;

/// What `#[serde(rename)]` can give, and some format must quote or escape. Stored cases hold places in this list, so it
/// grows only at its end.
#[rustfmt::skip]
pub(super) const ODD: &[&str] = &[
    "kebab-case", "two words", "", "1", "a.b", "é", "true", "null", "a\"b", "a\\b", "a\nb", "$ref", "@a", "a:b",
    "None", "Some", "😀", "a\0b", "type", "r#a", "-", "a=b", "#a", "<a>", "a,b", "0x1", "inf", "~", "a'b", "[a]",
    "a/b", " a", "_", "a_name_that_is_longer_than_thirty_one_bytes",
    // These only begin like a keyword, a number or the prefix of a literal.
    "trueish", "false_start", "nullable", "info", "Infinite", "NaNs", "nano", "Nonesuch", "Something", "yesterday",
    "note", "only", "Okay", "e1", "r", "br", "u8", "xml", "2d", "A_b",
];

/// A struct has at most one field that is written but not read.
const UNREAD: &str = "unread";

fn ordinary(first: char) -> Vec<&'static str> {
    let name = |index| (first..).take(26).nth(index).map_or_else(|| format!("{first}{index}"), String::from);
    (0..WIDEST).map(|index| &*name(index).leak()).collect()
}

static FIELDS: LazyLock<Vec<&str>> = LazyLock::new(|| ordinary('a'));
static VARIANTS: LazyLock<Vec<&str>> = LazyLock::new(|| ordinary('A'));

/// What a [hand-written](Form::is_hand_written) visitor reads.
pub(super) static NAMED: LazyLock<Type> =
    LazyLock::new(|| Type::new(Form::Struct, vec![Type::leaf(Form::U8)]));

impl Type {
    /// Ordinary names from later in the alphabet. Without them, a loss that needs two types' names to differ would seem
    /// to need an odd one.
    pub const OTHER_NAMES: u8 = u8::MAX;

    pub fn has_odd_names(&self) -> bool {
        !matches!(self.names, 0 | Self::OTHER_NAMES)
    }

    /// The name of a Rust type of this form, when nothing renames it.
    pub fn ordinary_title(&self) -> &'static str {
        match self.form {
            Form::UnitStruct => "Unit",
            Form::Newtype => "Newtype",
            Form::TupleStruct => "Tuple",
            Form::Flatten => "Flattened",
            Form::Enum => "Enum",
            Form::Untagged => "Untagged",
            Form::Internal => "Internal",
            Form::Adjacent => "Adjacent",
            _ => "Struct",
        }
    }

    /// The type name that the format is told.
    pub fn wire_title(&self) -> &'static str {
        self.title.checked_sub(1).map_or(self.ordinary_title(), |odd| ODD[usize::from(odd)])
    }

    /// What the parts are called when nothing renames them.
    pub fn ordinary_names(&self) -> &'static [&'static str] {
        if self.form == Form::Enum { &VARIANTS } else { &FIELDS }
    }

    /// The names of the variants, or of the fields that are read. `None` if the list runs out.
    pub(super) fn window(&self) -> Option<&'static [&'static str]> {
        let list = match self.names {
            0 => self.ordinary_names(),
            Self::OTHER_NAMES => &self.ordinary_names()[13..],
            odd => ODD.get(usize::from(odd - 1)..)?,
        };
        list.get(..self.parts.iter().filter(|part| part.role.is_read()).count())
    }

    /// Each part, with the name that the format is told.
    pub fn named_parts(&self) -> impl Iterator<Item = (&'static str, &Type)> {
        let mut names = self.window().unwrap_or_default().iter().copied();
        self.parts.iter().map(move |part| match part.role {
            Role::Skipped | Role::Unread => (UNREAD, part),
            _ => (names.next().expect("a sample that fits has a name for each part"), part),
        })
    }
}

//! What can differ between two values, and the words for it. Finding a change is cheap; wording it is not.

use super::{Difference, DifferenceKind};
use crate::document::decimal;
use crate::error::excerpt;
use crate::print::Described;
use crate::{Kind, View};

/// Texts that agree for this many bytes may look alike once they are cut short.
const PLAINLY_SHOWN: usize = 40;
/// How many characters of such texts are shown from where they part.
const CONTEXT: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    Kind,
    TypeName,
    FieldNames,
    /// A scalar, a length, or a variant's case.
    Value,
    CaseNumber,
    Contents,
    /// Of two decimals.
    Digits,
    Sharing(Sharing),
    /// These three carry the kind of the container, since a record's fields are part of its type.
    Added(Kind),
    Removed(Kind),
    Order(Kind),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    Lost,
    Gained,
    Moved,
}

impl Change {
    pub fn worded(self, before: View<'_>, after: View<'_>, path: String) -> Difference {
        Difference { kind: self.kind(), path, description: self.describe(before, after) }
    }

    fn kind(self) -> DifferenceKind {
        match self {
            Self::Kind | Self::TypeName | Self::FieldNames => DifferenceKind::Type,
            Self::Added(Kind::Record) | Self::Removed(Kind::Record) | Self::Order(Kind::Record) => {
                DifferenceKind::Type
            }
            Self::Sharing(_) => DifferenceKind::Sharing,
            _ => DifferenceKind::Value,
        }
    }

    fn describe(self, before: View<'_>, after: View<'_>) -> String {
        let case = |view: View<'_>| view.variant().map_or(0, |(number, _)| number);
        match self {
            Self::Kind | Self::Value => became(before, after),
            Self::TypeName | Self::FieldNames => names_differ(before, after),
            Self::CaseNumber => {
                format!("{} was case {}, and became case {}", Described(before), case(before), case(after))
            }
            Self::Contents => contents_differ(before, after),
            Self::Digits => digits_differ(before, after),
            Self::Sharing(how) => sharing_differs(how, before, after),
            Self::Added(_) => format!("added {}", Described(after)),
            Self::Removed(_) => format!("removed {}", Described(before)),
            Self::Order(Kind::Record) => "the fields are in another order".to_owned(),
            Self::Order(Kind::Set) => "the members are in another order".to_owned(),
            Self::Order(_) => "the keys are in another order".to_owned(),
        }
    }
}

fn became(before: View<'_>, after: View<'_>) -> String {
    let mut description = format!("{} became {}", Described(before), Described(after));
    if before.kind() == after.kind() && before.len() != after.len() {
        description += &format!(" (length {} became {})", before.len(), after.len());
    }
    description
}

/// Values are cut short when shown, so this also gives the first name that changed.
fn names_differ(before: View<'_>, after: View<'_>) -> String {
    let type_names = (before.type_name().unwrap_or_default(), after.type_name().unwrap_or_default());
    let mut names = std::iter::once(type_names).chain(before.field_names().zip(after.field_names()));
    let mut description = became(before, after);
    if let Some((ours, theirs)) = names.find(|(ours, theirs)| ours != theirs) {
        description += &format!(" (name {:?} became {:?})", excerpt(ours), excerpt(theirs));
    }
    description
}

/// Long contents are cut short when shown, so this also says where they part.
fn contents_differ(before: View<'_>, after: View<'_>) -> String {
    let offset = bytes_alike(before.contents(), after.contents()) / before.kind().stride() as usize;
    let context = before.as_str().zip(after.as_str()).map(|(ours, theirs)| context(ours, theirs, offset));
    format!("{}, differing from offset {offset}{}", became(before, after), context.unwrap_or_default())
}

fn digits_differ(before: View<'_>, after: View<'_>) -> String {
    let [ours, theirs] = [before, after].map(|view| decimal::spelled(view).unwrap_or_default());
    became(before, after) + &context(&ours, &theirs, bytes_alike(ours.as_bytes(), theirs.as_bytes()))
}

fn bytes_alike(ours: &[u8], theirs: &[u8]) -> usize {
    ours.iter().zip(theirs).take_while(|(ours, theirs)| ours == theirs).count()
}

/// What two texts say from `offset` on, if that may have been cut off.
fn context(ours: &str, theirs: &str, offset: usize) -> String {
    let rest = |text: &str| String::from_iter(text[text.floor_char_boundary(offset)..].chars().take(CONTEXT));
    if offset < PLAINLY_SHOWN {
        String::new()
    } else {
        format!(", where {:?} became {:?}", rest(ours), rest(theirs))
    }
}

/// The two nodes are not compared any further, so this also gives the second if it looks different.
fn sharing_differs(how: Sharing, before: View<'_>, after: View<'_>) -> String {
    let change = match how {
        Sharing::Lost => "was shared with an earlier place, and became a separate node",
        Sharing::Gained => "was a separate node, and became shared with an earlier place",
        Sharing::Moved => "was shared with one earlier place, and became shared with another",
    };
    let (ours, theirs) = (Described(before).to_string(), Described(after).to_string());
    if ours == theirs { format!("{ours} {change}") } else { format!("{ours} {change}: {theirs}") }
}

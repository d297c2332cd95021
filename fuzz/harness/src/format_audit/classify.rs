//! Which features a sample has. After shrinking, they are what it needs in order to fail.

use std::collections::BTreeSet;

use super::model::{Form, Role, Sample, Type, Typed, Value};
use super::reduce::PLAIN_TEXT;
use super::{Feature, Loss};

/// No format has a limit below this, so anything shorter fails for what it holds.
const SHORTEST_LONG: usize = 13;

/// The feature to file it under, and then the others in order.
pub(super) fn features(sample: &Sample) -> Vec<Feature> {
    let mut found = BTreeSet::new();
    note_type(&sample.ty, &mut found);
    note_value(sample.typed(), &mut found);
    let first = outermost_attribute(&sample.ty).or(found.first().copied()).unwrap_or(Feature::Plain);
    [first].into_iter().chain(found.into_iter().filter(|&feature| feature != first)).collect()
}

/// What needs two attributes in order to fail is no news if the format declares that it lacks either. Without
/// this, it would be a new loss or an old one according to which of the two lies outside.
pub(super) fn prefer_unsupported(features: &mut [Feature], known: &[Loss]) {
    let is_unsupported = |&feature: &Feature| is_attribute(feature) && known.contains(&Loss::any(feature));
    if let Some(at) = features.iter().position(is_unsupported) {
        features[..=at].rotate_right(1);
    }
}

pub(super) fn is_attribute(feature: Feature) -> bool {
    use Feature::{AdjacentlyTagged, Flatten, InternallyTagged, SkippedField, Untagged};
    matches!(feature, Untagged | InternallyTagged | AdjacentlyTagged | Flatten | SkippedField)
}

pub(super) fn attribute(ty: &Type) -> Option<Feature> {
    match ty.form {
        Form::Untagged => Some(Feature::Untagged),
        Form::Internal => Some(Feature::InternallyTagged),
        Form::Adjacent => Some(Feature::AdjacentlyTagged),
        Form::Flatten => Some(Feature::Flatten),
        _ => ty.parts.iter().any(|part| part.role != Role::Plain).then_some(Feature::SkippedField),
    }
}

fn outermost_attribute(ty: &Type) -> Option<Feature> {
    attribute(ty).or_else(|| ty.parts.iter().find_map(outermost_attribute))
}

fn key_feature(key: &Type) -> Option<Feature> {
    match key.form {
        Form::Option => Some(Feature::OptionalKey),
        form if form.is_text() => None,
        Form::Tuple | Form::TupleStruct | Form::Struct => Some(Feature::CompoundKey),
        _ => Some(if key.parts.is_empty() { Feature::ScalarKey } else { Feature::CompoundKey }),
    }
}

fn form_feature(ty: &Type) -> Option<Feature> {
    let is_like_none = |inner: &Type| matches!(inner.form, Form::Option | Form::Unit | Form::UnitStruct);
    Some(match ty.form {
        Form::UnsizedSeq | Form::UnsizedMap => Feature::UnknownLength,
        Form::Displayed => Feature::CollectStr,
        Form::Parsed | Form::Slice => Feature::Unowned,
        Form::Borrowed | Form::BorrowedBytes | Form::BorrowedName => Feature::Borrowed,
        Form::OwnedName => Feature::NameAsText,
        Form::Address => Feature::HumanReadable,
        Form::F32 | Form::F64 => Feature::Float,
        Form::I128 | Form::U128 => Feature::Integer128,
        Form::Option if is_like_none(&ty.parts[0]) => Feature::NestedOption,
        Form::Option => Feature::Option,
        Form::Char => Feature::Char,

        Form::Unit | Form::UnitStruct => Feature::Unit,
        Form::Tuple | Form::TupleStruct | Form::Struct if ty.parts.is_empty() => Feature::Empty,
        Form::Enum => Feature::Enum,
        Form::Newtype => Feature::Newtype,
        Form::Tuple | Form::TupleStruct => Feature::Tuple,
        Form::Seq => Feature::Sequence,
        Form::Map => Feature::Map,
        // The shrinker fills the places that do not matter with `0_u8`.
        form if form != Form::U8 && form.integer().is_some() => Feature::Integer,
        _ => return None,
    })
}

fn note_type(ty: &Type, found: &mut BTreeSet<Feature>) {
    found.extend(attribute(ty).or(form_feature(ty)));
    found.extend(ty.form.is_bytes().then_some(Feature::Bytes));
    found.extend((ty.title > 0 || ty.has_odd_names()).then_some(Feature::OddName));
    found.extend((ty.parts.len() >= SHORTEST_LONG).then_some(Feature::Long));
    found.extend(ty.form.is_map().then(|| key_feature(&ty.parts[0])).flatten());
    for part in ty.parts.iter() {
        if ty.form.is_enum() {
            // A variant is no unit, newtype or tuple of its own.
            found.extend(attribute(part).or(form_feature(part).filter(|&feature| feature == Feature::Empty)));
            found.extend(part.has_odd_names().then_some(Feature::OddName));
            found.extend((part.parts.len() >= SHORTEST_LONG).then_some(Feature::Long));
            part.parts.iter().for_each(|field| note_type(field, found));
        } else {
            note_type(part, found);
        }
    }
}

fn is_odd_text(typed: Typed<'_>) -> bool {
    // The others are what is left of keys that have to differ.
    matches!(typed.value, Value::Text(text) if ![PLAIN_TEXT, "aa", "b"].contains(&&**text))
}

fn note_value(typed: Typed<'_>, found: &mut BTreeSet<Feature>) {
    let form = typed.ty.form;
    let len = match typed.value {
        Value::Text(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        value => value.children().len() / if form.is_map() { 2 } else { 1 },
    };
    let features = [
        (len >= SHORTEST_LONG, Feature::Long),
        (len == 0 && (form.is_seq() || form.is_map()), Feature::Empty),
        (form.is_map() && typed.children().step_by(2).any(is_odd_text), Feature::TextKey),
        (is_odd_text(typed), Feature::Text),
        (typed.is_odd_nan(), Feature::NanBits),
        (typed.float().is_some_and(|number| !number.is_finite()), Feature::NonFinite),
        (form == Form::U8 && *typed.value != Value::Uint(0), Feature::Integer),
    ];
    found.extend(features.into_iter().filter_map(|(has_it, feature)| has_it.then_some(feature)));
    typed.children().for_each(|child| note_value(child, found));
}

#[cfg(test)]
mod tests {
    use super::Feature::{Flatten, InternallyTagged, ScalarKey};
    use super::*;
    use crate::Harm;

    /// rmp-serde cannot read a flattened map with the key 256 from inside a tagged enum.
    #[test]
    fn a_loss_of_two_attributes_is_filed_under_the_one_that_is_not_supported() {
        let filed = |known: &[Loss]| {
            let mut features = [InternallyTagged, Flatten, ScalarKey];
            prefer_unsupported(&mut features, known);
            features
        };
        assert_eq!(filed(&[Loss::any(Flatten)]), [Flatten, InternallyTagged, ScalarKey]);
        assert_eq!(filed(&[Loss::any(Flatten), Loss::any(InternallyTagged)])[0], InternallyTagged);
        assert_eq!(filed(&[Loss::new(Harm::Refused, Flatten), Loss::any(ScalarKey)])[0], InternallyTagged);
    }
}

//! Why serde loses a value that its format has kept.
//!
//! To read an untagged or internally tagged enum, or a flattened field, serde copies the data into a private buffer,
//! and the format has no say in how that is read. Nearly every cause comes from there.

use serde::{Deserialize, Serialize};

use super::Harm;
use super::model::{Form, Sample, Type, Typed};

use super::trial::{Blame, Lost};
use crate::finding::vocabulary;

vocabulary! {
    /// Why serde itself loses a value, whatever the format.
    Cause {
        IntegerWidth "integer-width" "An untagged enum gives an integer to the first variant that has room for it, so `Long(7)` comes back as `Int(7)`.",
        FloatCast "float-cast" "An untagged enum casts any number to its first float, and may round it.",
        AlikeText "alike-text" "An untagged enum takes text, a char, bytes and a unit variant's name for one another.",
        FirstVariant "first-variant" "An untagged enum gives data to the first variant that accepts its shape.",
        Integer128 "integer-128" "An untagged, internally tagged or flattened value cannot hold an `i128` or a `u128`.",
        FlattenedOption "flattened-option" "A flattened `None` writes nothing, and an error in a flattened `Some` reads as `None`.",
        SharedKey "shared-key" "Flattened fields and internal tags share one map, where each may take another's keys.",
        BufferedKey "buffered-key" "A flattened or internally tagged map can have only some types of key.",
        NotAMap "not-a-map" "Only what is written as a map can be flattened, or given an internal tag.",
        HumanReadable "human-readable" "An untagged, internally tagged or flattened value is always read as human-readable.",
        ShiftedField "shifted-field" "A tuple's field that `skip_serializing_if` leaves out shifts the later ones.",
        Buffered "buffered" "An untagged, internally tagged or flattened value is not read by the rules that wrote it.",
    }
}

impl Cause {
    /// `None` unless serde is to blame. `lost` has been shrunk, so all that it holds is needed.
    pub(super) fn of(lost: &Lost) -> Option<Self> {
        (lost.blame == Blame::Serde).then(|| Self::of_serdes(lost))
    }

    fn of_serdes(Lost { sample, failure, .. }: &Lost) -> Self {
        let has = |test: fn(&Type) -> bool| sample.ty.any(&test);
        let merges = |test: fn(&Type) -> bool| sample.ty.any(&|ty| merged(ty).any(test));
        let came_back = failure.came_back.as_ref().map(|value| Typed { value, ty: &sample.ty });
        if sample.ty.has_gapped_tuple() {
            Cause::ShiftedField
        } else if failure.harm() == Harm::Refused {
            Cause::NotAMap
        } else if has(|ty| matches!(ty.form, Form::I128 | Form::U128)) {
            Cause::Integer128
        } else if let Some((went_in, came_back)) = came_back.and_then(|back| mistaken(sample.typed(), back)) {
            Self::of_mistake(went_in, came_back)
        } else if has(|ty| ty.form == Form::Address) {
            Cause::HumanReadable
        } else if came_back.is_some() && merges(|part| part.form == Form::Option) {
            Cause::FlattenedOption
        } else if has(|ty| merged(ty).count() > 1) {
            Cause::SharedKey
        } else if merges(|part| part.form.is_map() && !part.parts[0].form.is_text()) {
            Cause::BufferedKey
        } else if merges(|part| {
            part.form.is_map()
                || matches!(part.form, Form::Struct | Form::Flatten | Form::Internal | Form::Adjacent)
        }) {
            Cause::SharedKey
        } else {
            Cause::Buffered
        }
    }

    fn of_mistake(went_in: Typed<'_>, came_back: Typed<'_>) -> Self {
        let [from, to] = [went_in, came_back].map(held);
        let is_float = |form| matches!(form, Form::F32 | Form::F64);
        let is_like_text = |form: Form| {
            form.is_text()
                || matches!(form, Form::Char | Form::Bytes | Form::Slice | Form::Address | Form::Enum)
        };
        match () {
            () if from == to => Cause::FirstVariant,
            () if from.integer().is_some() && to.integer().is_some() => Cause::IntegerWidth,
            () if is_float(to) && (is_float(from) || from.integer().is_some()) => Cause::FloatCast,
            () if is_like_text(from) && is_like_text(to) => Cause::AlikeText,
            () => Cause::FirstVariant,
        }
    }
}

/// The types whose entries serde puts straight into the map of `ty`.
fn merged(ty: &Type) -> impl Iterator<Item = &Type> {
    let (flattened, tagged) = match ty.form {
        Form::Flatten => (&ty.parts[1..], None),
        Form::Internal => (&[][..], ty.parts.iter().find(|variant| variant.form == Form::Newtype)),
        _ => (&[][..], None),
    };
    flattened.iter().chain(tagged.map(|variant| &variant.parts[0]))
}

/// The first variant of an untagged enum that came back as another, and that other.
fn mistaken<'a>(went_in: Typed<'a>, came_back: Typed<'a>) -> Option<(Typed<'a>, Typed<'a>)> {
    if went_in.ty.form.is_enum() && went_in.variant().0 != came_back.variant().0 {
        return (went_in.ty.form == Form::Untagged).then(|| (went_in.child(0), came_back.child(0)));
    }
    went_in.children().zip(came_back.children()).find_map(|(went_in, came_back)| mistaken(went_in, came_back))
}

/// The form of what a variant holds.
fn held(variant: Typed<'_>) -> Form {
    variant.children().next().unwrap_or(variant).ty.form
}

/// Two variants of one type tell nothing of serde, and every mistake of one for another would shrink to them.
pub(super) fn has_twin_variants(ty: &Type) -> bool {
    let is_text = |variant: &Type| variant.form == Form::Newtype && variant.parts[0].form.is_text();
    let are_twins = |pair: &[Type]| pair[0] == pair[1] || pair.iter().all(is_text);
    ty.any(&|ty| ty.form == Form::Untagged && ty.parts.windows(2).any(are_twins))
}

/// The plainest sample of each attribute that makes serde buffer.
pub(super) fn plainest_buffered() -> impl Iterator<Item = Sample> {
    let record = Sample::byte(0).framed();
    [
        Sample::of_fields(Form::Newtype, vec![Sample::byte(0)]).variant_of(Form::Untagged),
        record.clone().variant_of(Form::Internal),
        record.clone().variant_of(Form::Adjacent),
        Sample::of_fields(Form::Flatten, vec![Sample::byte(0), record]),
    ]
    .into_iter()
}

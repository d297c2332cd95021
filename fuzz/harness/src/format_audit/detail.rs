//! What a sample has, more finely than its features tell. After shrinking, these set one cause apart from another.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Feature;
use super::model::{Form, Role, Sample, Type, Typed, Value};
use crate::finding::vocabulary;

vocabulary! {
    /// A [need](crate::Filing::needs) that is not a feature.
    Detail {
        UnitVariant "unit-variant" "A variant with no fields.",
        NewtypeVariant "newtype-variant" "A variant with one unnamed field.",
        TupleVariant "tuple-variant" "A variant with unnamed fields.",
        StructVariant "struct-variant" "A variant with named fields.",
        OmittedField "omitted-field" "A field with `skip_serializing_if`.",
        UnreadField "unread-field" "A field with `skip_deserializing`.",
        TypeName "type-name" "The odd name is that of a type.",
        F32 "f32" "An `f32`.",
        F64 "f64" "An `f64`.",
        EmptyText "empty-text" "Text with nothing in it.",
        Digit "digit" "Text with a digit.",
        Space "space" "Text with white space inside.",
        EdgeSpace "edge-space" "Text that begins or ends with white space.",
        LineBreak "line-break" "Text with a line feed or a carriage return.",
        Control "control" "Text with any other control character.",
        Quote "quote" "Text with a quotation mark or a backslash.",
        Punctuation "punctuation" "Text with other ASCII punctuation.",
        NonAscii "non-ascii" "Text that is not all ASCII.",
        Negative "negative" "A number with a minus sign.",
        Huge "huge" "An integer of over 32 bits, or a float of over 15 digits before the point.",
        Tiny "tiny" "A float below 0.0001, but not zero.",
        // Away from the powers of two, so that a header's few bytes do not move a limit from one to the next.
        Over100 "over-100" "A length of over 100.",
        Over3000 "over-3000" "A length of over 3,000.",
        Over30000 "over-30000" "A length of over 30,000.",
    }
}

/// A keyword is its own cause, and is needed by name.
const WORD: &str = "word:";
const LONGEST_KEYWORD: usize = 12;

/// A way in which a value can be out of the ordinary.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Oddity {
    Length,
    Text,
    Number,
}

impl Oddity {
    /// The one that a sample has if it has this need.
    pub fn of(need: &str) -> Option<Self> {
        use Detail::{
            Control, EdgeSpace, Huge, LineBreak, Negative, NonAscii, Punctuation, Quote, Space, Tiny,
        };
        match (Feature::named(need), Detail::named(need)) {
            (Some(Feature::Long), _) => Some(Self::Length),
            (Some(Feature::OddName), _)
            | (_, Some(Space | EdgeSpace | LineBreak | Control | Quote | Punctuation | NonAscii)) => {
                Some(Self::Text)
            }
            (Some(Feature::NonFinite), _) | (_, Some(Negative | Huge | Tiny)) => Some(Self::Number),
            _ => None,
        }
    }

    /// The one that is no surprise in a loss of this feature.
    pub fn usual_in(feature: Feature) -> Option<Self> {
        match feature {
            Feature::Text | Feature::TextKey | Feature::Char => Some(Self::Text),
            Feature::Integer | Feature::Integer128 | Feature::Float | Feature::NanBits => Some(Self::Number),
            _ => Self::of(feature.name()),
        }
    }
}

/// Whether a declaration that has all of `needs` says `need` already.
pub(super) fn is_implied(need: &str, needs: &[String]) -> bool {
    let lengths = [Detail::Over100, Detail::Over3000, Detail::Over30000].map(Detail::name);
    let longer = lengths.iter().skip_while(|&&length| length != need).skip(1);
    longer.into_iter().any(|length| needs.iter().any(|other| other == length))
}

#[derive(Default)]
struct Details {
    listed: BTreeSet<Detail>,
    words: BTreeSet<String>,
}

pub(super) fn details(sample: &Sample) -> Vec<String> {
    let mut found = Details::default();
    found.note_type(&sample.ty);
    found.note_value(sample.typed());
    found.listed.iter().map(Detail::to_string).chain(found.words).collect()
}

impl Details {
    fn note(&mut self, has_it: bool, detail: Detail) {
        self.listed.extend(has_it.then_some(detail));
    }

    fn note_type(&mut self, ty: &Type) {
        self.note(ty.role == Role::Omitted, Detail::OmittedField);
        self.note(ty.role == Role::Unread, Detail::UnreadField);
        self.note(ty.title > 0, Detail::TypeName);
        let title = (ty.title > 0).then(|| ty.wire_title());
        for name in ty.named_parts().take_while(|_| ty.has_odd_names()).map(|(name, _)| name).chain(title) {
            self.note_text(name);
        }
        self.note_length(ty.parts.len());
        ty.parts.iter().for_each(|part| self.note_type(part));
    }

    fn note_length(&mut self, len: usize) {
        self.note(len > 100, Detail::Over100);
        self.note(len > 3000, Detail::Over3000);
        self.note(len > 30_000, Detail::Over30000);
    }

    fn note_text(&mut self, text: &str) {
        self.note(text.is_empty(), Detail::EmptyText);
        self.note(text.trim().len() < text.len(), Detail::EdgeSpace);
        self.note(text.trim().contains(' '), Detail::Space);
        self.note_length(text.len());
        // A long text repeats itself, so its ends tell all.
        let ends = text.chars().take(64).chain(text.chars().rev().take(64));
        self.listed.extend(ends.filter_map(|character| match character {
            '\n' | '\r' => Some(Detail::LineBreak),
            '"' | '\'' | '\\' => Some(Detail::Quote),
            '0'..='9' => Some(Detail::Digit),
            _ if character.is_control() => Some(Detail::Control),
            _ if character.is_ascii_punctuation() => Some(Detail::Punctuation),
            _ => (!character.is_ascii()).then_some(Detail::NonAscii),
        }));
        let is_word =
            text.bytes().all(|byte| byte.is_ascii_alphabetic()) && !text.trim_matches('a').is_empty();
        if (2..=LONGEST_KEYWORD).contains(&text.len()) && is_word {
            self.words.insert(format!("{WORD}{text}"));
        }
    }

    fn note_value(&mut self, typed: Typed<'_>) {
        let form = typed.ty.form;
        match *typed.value {
            Value::Uint(number) if form == Form::Char => {
                self.note_text(&String::from_iter(char::from_u32(number as u32)));
            }
            Value::Uint(number) => self.note(number > u32::MAX.into(), Detail::Huge),
            Value::Int(number) => {
                self.note(number < 0, Detail::Negative);
                self.note(number.unsigned_abs() > u32::MAX.into(), Detail::Huge);
            }
            Value::Float(_) => {
                let Some(number) = typed.float().filter(|number| number.is_finite()) else { return };
                self.listed.insert(if form == Form::F32 { Detail::F32 } else { Detail::F64 });
                self.note(number.is_sign_negative(), Detail::Negative);
                self.note(number.abs() >= 1e15, Detail::Huge);
                self.note(number != 0.0 && number.abs() < 1e-4, Detail::Tiny);
            }
            Value::Text(ref text) => self.note_text(text),
            Value::Bytes(ref bytes) => self.note_length(bytes.len()),
            Value::Parts(_) if form.is_enum() => drop(self.listed.insert(match typed.variant().1.ty.form {
                Form::UnitStruct => Detail::UnitVariant,
                Form::Newtype => Detail::NewtypeVariant,
                Form::TupleStruct => Detail::TupleVariant,
                _ => Detail::StructVariant,
            })),
            Value::Parts(ref children) => {
                self.note_length(children.len() / if form.is_map() { 2 } else { 1 })
            }
        }
        typed.children().for_each(|child| self.note_value(child));
    }
}

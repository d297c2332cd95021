//! Which samples stand for real Rust. Shrinkers edit blindly, and everything else relies on this check.

use std::collections::BTreeMap;

use super::{Form, Role, Sample, Type, Value, names};

/// Decoding may make twice as many, so that a format which repeats a value is not cut off.
pub(crate) const MOST_VALUES: usize = 10_000;
/// The standard library's traits stop at this.
const LONGEST_TUPLE: usize = 12;

impl Sample {
    /// Whether it is [fitted](Self::fitted) already.
    pub fn fits(&self) -> bool {
        self.clone().fitted().as_ref() == Some(self)
    }

    /// With each map's keys sorted and distinct. `None` if no Rust type and value are like it.
    pub fn fitted(mut self) -> Option<Self> {
        let is_sound = self.ty.role == Role::Plain && self.ty.is_sound() && self.value.count() <= MOST_VALUES;
        (is_sound && fit(&self.ty, &mut self.value)).then_some(self)
    }
}

impl Type {
    pub fn is_sound(&self) -> bool {
        let parts = &self.parts[..];
        let is_float = |ty: &Type| matches!(ty.form, Form::F32 | Form::F64);
        let is_variant = |part: &Type| {
            matches!(part.form, Form::UnitStruct | Form::Newtype | Form::TupleStruct | Form::Struct)
        };
        let has_its_parts = match self.form {
            Form::Option | Form::Seq | Form::UnsizedSeq | Form::Newtype => parts.len() == 1,
            Form::Map | Form::UnsizedMap => parts.len() == 2 && !parts[0].any(&is_float),
            Form::Tuple => parts.len() <= LONGEST_TUPLE,
            // Once a field has a default, serde wants one for each after it.
            Form::TupleStruct => parts.len() != 1 && parts.is_sorted_by_key(|part| part.role != Role::Plain),
            Form::Struct => parts.iter().filter(|part| part.role == Role::Unread).count() <= 1,
            Form::Flatten => matches!(parts.len(), 2 | 3) && self.title == 0,
            Form::Enum => !parts.is_empty() && parts.iter().all(is_variant),
            Form::Untagged | Form::Internal | Form::Adjacent => self.title == 0 && self.seats().is_some(),
            _ => parts.is_empty(),
        };
        let suits_its_role = |part: &Type| match part.role {
            Role::Plain => true,
            _ if !matches!(self.form, Form::Struct | Form::TupleStruct) => false,
            Role::Skipped | Role::Unread if self.form == Form::TupleStruct => false,
            Role::Omitted => matches!(part.form, Form::Option | Form::Seq | Form::Map | Form::String),
            _ => part.default_value().is_some(),
        };
        has_its_parts
            && usize::from(self.title) <= names::ODD.len()
            && self.window().is_some()
            && parts.iter().all(|part| suits_its_role(part) && part.is_sound())
    }
}

fn fit(ty: &Type, value: &mut Value) -> bool {
    if !ty.role.is_read() {
        *value = ty.default_value().expect("only a type with a default is skipped");
    }
    match (value, ty.form, ty.form.integer()) {
        (Value::Int(number), _, Some((width, true))) => matches!(*number >> (width - 1), 0 | -1),
        (Value::Uint(number), _, Some((width, false))) => *number >> (width - 1) <= 1,
        (Value::Uint(number), Form::Bool, _) => *number <= 1,
        (Value::Uint(number), Form::Char, _) => {
            u32::try_from(*number).ok().and_then(char::from_u32).is_some()
        }
        (Value::Uint(number), Form::Address, _) => u32::try_from(*number).is_ok(),
        (Value::Uint(number), form, _) if form.is_hand_written() => u8::try_from(*number).is_ok(),
        (Value::Float(bits), Form::F32, _) => u32::try_from(*bits).is_ok(),
        (Value::Float(_), Form::F64, _) => true,
        (Value::Bytes(_), form, _) => form.is_bytes(),
        (Value::Text(_), form, _) => form.is_text(),
        (Value::Parts(children), ..) => fit_children(ty, children),
        _ => false,
    }
}

fn fit_children(ty: &Type, children: &mut Vec<(usize, Value)>) -> bool {
    let take_turns = children.iter().enumerate().all(|(at, (part, _))| *part == at % ty.parts.len().max(1));
    let is_laid_out = match ty.form {
        Form::Option => children.len() <= 1,
        form if form.is_seq() => true,
        form if form.is_map() => take_turns && children.len().is_multiple_of(2),
        form if form.is_enum() => children.len() == 1,
        Form::Unit | Form::Refusing | Form::UnitStruct | Form::Tuple | Form::Newtype => {
            take_turns && children.len() == ty.parts.len()
        }
        Form::TupleStruct | Form::Struct | Form::Flatten => take_turns && children.len() == ty.parts.len(),
        _ => false,
    };
    let fits = is_laid_out
        && children.iter_mut().all(|(part, child)| ty.parts.get(*part).is_some_and(|part| fit(part, child)));
    if fits && ty.form.is_map() && children.len() > 2 {
        let mut values = children.drain(..).map(|(_, child)| child);
        let entries: BTreeMap<_, _> = std::iter::from_fn(|| values.next().zip(values.next())).collect();
        drop(values);
        children.extend(entries.into_iter().flat_map(|(key, value)| [(0, key), (1, value)]));
    }
    fits
}

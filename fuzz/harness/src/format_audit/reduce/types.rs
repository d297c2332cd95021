//! Edits to a type, each with what it does to every value of that type.

use std::ops::Range;
use std::sync::Arc;

use super::{Reducer, cuts, simplest, without};
use crate::format_audit::model::{Form, Role, Sample, Type, Value};

/// How many of a part's values are tried in the place of their holder.
const HOISTED_VALUES: usize = 3;

enum Edit {
    /// A part takes its holder's place, with this one of its values.
    Hoist {
        part: usize,
        nth: usize,
    },
    /// A variant keeps only this field, with no name.
    Keep(usize),
    Replace(Sample),
    /// The values stay as they are.
    Retype(Type),
    /// Leaves out fields or variants. The names after them move up, unless `keeps_names`.
    Cut {
        parts: Range<usize>,
        keeps_names: bool,
    },
}

impl Edit {
    fn ty(&self, old: &Type) -> Type {
        match self {
            Edit::Hoist { part, .. } => Type { role: old.role, ..old.parts[*part].clone() },
            Edit::Replace(sample) => Type { role: old.role, ..sample.ty.clone() },
            Edit::Keep(part) => Type::new(Form::Newtype, vec![old.parts[*part].clone()]),
            Edit::Retype(ty) => ty.clone(),
            Edit::Cut { parts, keeps_names } => Type {
                names: old.names.saturating_add(if *keeps_names { parts.len() as u8 } else { 0 }),
                parts: Arc::new(without(&old.parts, parts)),
                ..old.clone()
            },
        }
    }

    fn value(&self, old: &Value) -> Option<Value> {
        let children = old.children().iter();
        match self {
            Edit::Hoist { part, nth } => {
                children.filter(|child| child.0 == *part).nth(*nth).map(|child| child.1.clone())
            }
            Edit::Replace(sample) => Some(sample.value.clone()),
            Edit::Keep(part) => Some(Value::fields([old.children().get(*part)?.1.clone()])),
            Edit::Retype(_) => Some(old.clone()),
            Edit::Cut { parts, .. } => {
                let moved = |part: usize| if part < parts.start { part } else { part - parts.len() };
                let kept = children.filter(|(part, _)| !parts.contains(part));
                Some(Value::Parts(kept.map(|(part, child)| (moved(*part), child.clone())).collect()))
            }
        }
    }

    fn type_under(&self, ty: &Type, path: &[usize]) -> Type {
        let Some((&step, rest)) = path.split_first() else { return self.ty(ty) };
        let mut edited = ty.clone();
        Arc::make_mut(&mut edited.parts)[step] = self.type_under(&ty.parts[step], rest);
        edited
    }

    fn value_under(&self, value: &Value, path: &[usize]) -> Option<Value> {
        let Some((&step, rest)) = path.split_first() else { return self.value(value) };
        let child = |(part, child): &(usize, Value)| {
            Some((*part, if *part == step { self.value_under(child, rest)? } else { child.clone() }))
        };
        value.children().iter().map(child).collect::<Option<_>>().map(Value::Parts)
    }
}

/// What may stand where the type does not matter, plainest first. One is replaced only by those before it.
fn fillers(holder: Option<&Type>, step: Option<usize>) -> &'static [Form] {
    match holder.map(|holder| holder.form) {
        Some(Form::Enum) => &[Form::UnitStruct],
        // A tagged unit variant is read by code of its own, and may fail for a reason of its own.
        Some(form) if form.is_enum() => &[],
        Some(form) if form.is_map() && step == Some(0) => &[Form::String, Form::U8],
        _ => &[Form::U8, Form::String],
    }
}

fn plainer_forms(form: Form) -> &'static [Form] {
    match form {
        Form::I128 => &[Form::I64],
        Form::U128 => &[Form::U64],
        Form::Displayed | Form::Parsed => &[Form::String],
        Form::Borrowed => &[Form::String, Form::Parsed],
        Form::Slice => &[Form::Bytes],
        Form::BorrowedBytes => &[Form::Bytes, Form::Slice],
        Form::BorrowedName => &[Form::OwnedName],
        Form::UnsizedSeq => &[Form::Seq],
        Form::UnsizedMap => &[Form::Map],
        Form::UnitStruct => &[Form::Unit],
        Form::TupleStruct => &[Form::Tuple],
        Form::Flatten => &[Form::Struct],
        Form::Untagged | Form::Internal | Form::Adjacent => &[Form::Enum],
        _ => &[],
    }
}

/// Emptiness is a feature, so it is left only where it is needed: an empty type is filled, and no last field is cut.
fn filled(ty: &Type) -> Option<Sample> {
    let form = match ty.form {
        _ if !ty.parts.is_empty() => return None,
        Form::Tuple | Form::Struct => ty.form,
        Form::TupleStruct => Form::Newtype,
        _ => return None,
    };
    let field = simplest(Form::U8);
    let ty = Type { form, parts: Arc::new(vec![field.ty]), ..ty.clone() };
    Some(Sample { ty, value: Value::fields([field.value]) })
}

/// Boldest first.
fn edits(ty: &Type, fillers: &[Form], is_variant: bool) -> Vec<Edit> {
    let mut edits: Vec<_> = fillers
        .iter()
        .take_while(|&&form| form != ty.form)
        .map(|&form| Edit::Replace(simplest(form)))
        .collect();
    let repeats = if ty.form.is_seq() || ty.form.is_map() { HOISTED_VALUES } else { 1 };
    for part in 0..ty.parts.len().min(8) {
        edits.extend((0..repeats).map(|nth| Edit::Hoist { part, nth }));
    }
    if is_variant && ty.form != Form::Newtype {
        edits.extend((0..ty.parts.len().min(8)).map(Edit::Keep));
    }
    edits.extend(filled(ty).map(Edit::Replace));
    if ty.form.is_enum() || matches!(ty.form, Form::Tuple | Form::TupleStruct | Form::Struct | Form::Flatten)
    {
        for parts in cuts(ty.parts.len()).into_iter().filter(|cut| cut.len() < ty.parts.len()) {
            if ty.has_odd_names() && parts.start == 0 {
                edits.push(Edit::Cut { parts: parts.clone(), keeps_names: true });
            }
            edits.push(Edit::Cut { parts, keeps_names: false });
        }
    }
    let retyped = [
        Type { role: Role::Plain, ..ty.clone() },
        Type { title: 0, ..ty.clone() },
        Type { names: 0, ..ty.clone() },
        Type { names: if ty.has_odd_names() { Type::OTHER_NAMES } else { ty.names }, ..ty.clone() },
    ];
    let reformed = plainer_forms(ty.form).iter().map(|&form| Type { form, ..ty.clone() });
    edits.extend(retyped.into_iter().chain(reformed).filter(|plainer| plainer != ty).map(Edit::Retype));
    edits
}

impl Reducer<'_> {
    fn type_at(&self, path: &[usize]) -> &Type {
        path.iter().fold(&self.best.ty, |ty, &step| &ty.parts[step])
    }

    fn try_edit(&mut self, edit: &Edit, path: &[usize]) -> bool {
        let Some(value) = edit.value_under(&self.best.value, path) else { return false };
        self.accept(Sample { ty: edit.type_under(&self.best.ty, path), value })
    }

    /// Shrinks the type at `path`, then the types inside it.
    pub(super) fn reduce_types(&mut self, path: &mut Vec<usize>) {
        let holder = path.split_last().map(|(_, outer)| self.type_at(outer));
        let (fillers, is_variant) =
            (fillers(holder, path.last().copied()), holder.is_some_and(|holder| holder.form.is_enum()));

        while edits(self.type_at(path), fillers, is_variant).iter().any(|edit| self.try_edit(edit, path)) {}
        for step in 0..self.type_at(path).parts.len() {
            path.push(step);
            self.reduce_types(path);
            path.pop();
        }
    }
}

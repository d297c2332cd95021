//! From a fuzzer's bytes to a type. Types stay small, so that one fault seldom hides another.

mod grid;
mod values;

pub(crate) use grid::{GRID_LEN, grid};
pub(crate) use values::words;

use super::names::{ODD, WIDEST};
use super::{Form, Role, Sample, Seat, Type};
use crate::generate::Source;

#[rustfmt::skip]
pub(crate) const LEAVES: &[Form] = &[
    Form::U8, Form::String, Form::Bool, Form::I8, Form::I16, Form::I32, Form::I64, Form::I128, Form::U16, Form::U32,
    Form::U64, Form::U128, Form::F32, Form::F64, Form::Char, Form::Displayed, Form::Parsed, Form::Bytes,
    Form::Slice, Form::Address, Form::Unit, Form::UnitStruct,
];

/// The leaves that nearly every format holds, so that the shapes around them get a hearing.
const COMMON_LEAVES: &[Form] = &[Form::U8, Form::String, Form::I32, Form::Bool];

#[rustfmt::skip]
const COMPOUNDS: &[Form] = &[
    Form::Option, Form::Option, Form::Option, Form::Seq, Form::Seq, Form::UnsizedSeq, Form::Map, Form::Map, Form::Map,
    Form::UnsizedMap, Form::Tuple, Form::Tuple, Form::Newtype, Form::TupleStruct, Form::Struct, Form::Struct,
    Form::Struct, Form::Struct, Form::Enum, Form::Enum, Form::Enum, Form::Flatten, Form::Flatten, Form::Untagged,
    Form::Untagged, Form::Internal, Form::Internal, Form::Adjacent,
];

/// What serde can flatten, or put a tag into.
#[rustfmt::skip]
const MAP_LIKE: &[Form] = &[
    Form::Struct, Form::Struct, Form::Struct, Form::Map, Form::Map, Form::Map, Form::UnsizedMap, Form::Enum,
    Form::Flatten, Form::Untagged, Form::Internal, Form::Adjacent, Form::Option, Form::Newtype, Form::Unit,
];

const VARIANTS: &[Form] = &[Form::UnitStruct, Form::Newtype, Form::Newtype, Form::TupleStruct, Form::Struct];

struct Types<'s, 'a> {
    source: &'s mut Source<'a>,
    compounds_left: usize,
    /// A key must be `Ord`, which floats are not.
    in_key: bool,
}

impl Sample {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let compounds_left = source.pick(&[1, 1, 2, 2, 2, 3, 3, 4, 6, 10]);
        let mut types = Types { source, compounds_left, in_key: false };
        let ty = if types.source.one_in(16) { types.leaf() } else { types.compound(COMPOUNDS) };
        Self::of(ty, source)
    }

    /// A tuple struct or variant whose first field may be left out, with another after it.
    pub fn gapped_tuple(source: &mut Source<'_>) -> Self {
        let item = Type::leaf(source.pick(COMMON_LEAVES));
        let gap = Type::new(source.pick(&[Form::Option, Form::Seq]), vec![item.clone()]);
        let next = if source.one_in(2) { gap.clone() } else { item };
        let fields = vec![Type { role: Role::Omitted, ..gap }, Type { role: Role::Defaulted, ..next }];
        let tuple = Type::new(Form::TupleStruct, fields);
        Self::of(if source.one_in(2) { Type::new(Form::Enum, vec![tuple]) } else { tuple }, source)
    }

    fn of(ty: Type, source: &mut Source<'_>) -> Self {
        let value = values::generate(&ty, source);
        Self { ty, value }.fitted().expect("the generator makes only real types and their values")
    }
}

impl Types<'_, '_> {
    fn any(&mut self) -> Type {
        if self.source.below(5) < 2 { self.leaf() } else { self.compound(COMPOUNDS) }
    }

    fn leaf(&mut self) -> Type {
        let forms = if self.source.below(5) < 2 { COMMON_LEAVES } else { LEAVES };
        match self.source.pick(forms) {
            Form::F32 | Form::F64 if self.in_key => Type::leaf(Form::I64),
            form => Type::leaf(form),
        }
    }

    fn compound(&mut self, forms: &[Form]) -> Type {
        if self.compounds_left == 0 {
            return self.leaf();
        }
        self.compounds_left -= 1;
        let form = self.source.pick(forms);
        let mut ty = self.of_form(form);
        let has_title = VARIANTS.contains(&form) || form == Form::Enum;
        if has_title && self.source.one_in(24) {
            ty.title = 1 + self.source.below(ODD.len()) as u8;
        }
        ty
    }

    /// It has a compound of its own to spend, since a leaf there is refused by serde itself.
    fn map_like(&mut self) -> Type {
        self.compounds_left += usize::from(!self.source.is_spent() && self.compounds_left == 0);
        self.compound(MAP_LIKE)
    }

    fn several(&mut self, counts: &[usize], mut part: impl FnMut(&mut Self) -> Type) -> Vec<Type> {
        (0..self.source.pick(counts)).map(|_| part(self)).collect()
    }

    fn of_form(&mut self, form: Form) -> Type {
        let parts = match form {
            Form::Option | Form::Seq | Form::UnsizedSeq | Form::Newtype => vec![self.any()],
            Form::Map | Form::UnsizedMap => vec![self.key(), self.any()],
            Form::Tuple => self.several(&[2, 2, 2, 1, 3, 0], Self::any),
            Form::TupleStruct => self.several(&[2, 2, 2, 3, 0], Self::any),
            Form::Struct | Form::Enum if self.source.one_in(64) => return self.wide(form),
            Form::Struct if self.source.one_in(4) => self.fields_with_roles(),
            Form::Struct => self.several(&[1, 1, 2, 2, 2, 3, 4, 0], Self::any),
            Form::Enum => self.several(&[1, 2, 2, 3], |types| {
                let form = types.source.pick(VARIANTS);
                types.of_form(form)
            }),
            Form::Flatten => [vec![self.leaf()], self.several(&[1, 1, 1, 2], Self::map_like)].concat(),
            Form::Untagged | Form::Internal | Form::Adjacent => self.seated_variants(form),
            _ => Vec::new(),
        };
        let mut ty = Type::new(form, parts);
        if matches!(form, Form::Struct | Form::Enum) && self.source.one_in(5) {
            ty.names = 1 + self.source.below(ODD.len() + 1 - ty.parts.len().max(1)) as u8;
        }
        ty
    }

    fn key(&mut self) -> Type {
        if self.source.below(5) < 2 {
            return Type::leaf(Form::String);
        }
        let was_in_key = std::mem::replace(&mut self.in_key, true);
        let key = self.any();
        self.in_key = was_in_key;
        key
    }

    /// Enough fields or variants to pass the points where a count or an index takes another byte.
    fn wide(&mut self, form: Form) -> Type {
        let part = Type::leaf(if form == Form::Enum { Form::UnitStruct } else { Form::U8 });
        Type::new(form, vec![part; self.source.pick(&[16, 25, 33, 65, 130, WIDEST])])
    }

    /// The fields are mostly of one type, since a field is shifted silently only into one that can read it.
    fn fields_with_roles(&mut self) -> Vec<Type> {
        let common = Type::leaf(self.source.pick(COMMON_LEAVES));
        let mut roles_left = vec![Role::Plain, Role::Defaulted, Role::Defaulted, Role::Skipped, Role::Unread];
        self.several(&[2, 2, 3, 1], |types| {
            if types.source.one_in(2) {
                let inner = if types.source.one_in(3) { types.any() } else { common.clone() };
                let ty = match types.source.pick(&[
                    Form::Option,
                    Form::Option,
                    Form::Seq,
                    Form::Map,
                    Form::String,
                ]) {
                    Form::String => Type::leaf(Form::String),
                    Form::Map => Type::new(Form::Map, vec![Type::leaf(Form::String), inner]),
                    form => Type::new(form, vec![inner]),
                };
                return Type { role: Role::Omitted, ..ty };
            }
            Type { role: roles_left.remove(types.source.below(roles_left.len())), ..common.clone() }
        })
    }

    fn seated_variants(&mut self, carrier: Form) -> Vec<Type> {
        let seats = Seat::all_of(carrier);
        let taken = 1 + self.source.below((1 << seats.len()) - 1);
        let seats = seats.iter().enumerate().filter(|(at, _)| taken >> at & 1 == 1);
        let variant = |(_, &seat): (usize, &Seat)| {
            let (form, len) = seat.layout();
            let holds_the_tag = carrier == Form::Internal && seat == Seat::Newtype;
            Type::new(
                form,
                (0..len).map(|_| if holds_the_tag { self.map_like() } else { self.any() }).collect(),
            )
        };
        seats.map(variant).collect()
    }
}

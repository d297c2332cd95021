//! Each kind of place that a value can be in.

use super::{Form, Sample, Type, Value};

/// Where there is room, something follows the value, so that reading too little or too much of it shows.
pub(crate) const HOLDERS: [fn(Sample) -> Sample; 13] = [
    |held| followed(Form::Struct, held),
    |held| held.listed(2),
    |held| Sample::of_fields(Form::Option, vec![held]),
    |held| Sample {
        ty: Type::new(Form::Map, vec![Type::leaf(Form::String), held.ty]),
        value: Value::entries(["a", "b"].map(|key| (Value::Text(key.into()), held.value.clone()))),
    },
    |held| followed(Form::Tuple, held),
    newtype,
    |held| newtype(held).variant_of(Form::Enum),
    |held| followed(Form::TupleStruct, held).variant_of(Form::Enum),
    |held| followed(Form::Struct, held).variant_of(Form::Enum),
    |held| newtype(held).variant_of(Form::Untagged),
    |held| Sample::record(vec![held]).variant_of(Form::Internal),
    |held| newtype(held).variant_of(Form::Adjacent),
    |held| Sample::of_fields(Form::Flatten, vec![Sample::byte(0), Sample::record(vec![held])]),
];

fn newtype(held: Sample) -> Sample {
    Sample::of_fields(Form::Newtype, vec![held])
}

fn followed(form: Form, held: Sample) -> Sample {
    Sample::of_fields(form, vec![held, Sample::byte(1)])
}

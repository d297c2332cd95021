//! The samples that are too few to leave to chance. Each section walks the whole of one small space.

use super::values::{self, LONG_TEXTS, WORDS};
use super::{LEAVES, ODD};
use crate::format_audit::model::{Form, HOLDERS, Sample, Type, Value};
use crate::generate::Source;

/// How many samples it has, and the one at an index.
type Section = (usize, fn(Digits, &mut Source<'_>) -> Sample);

const SECTIONS: &[Section] = &[
    (LEAVES.len() * 48, leaf),
    (HOLDERS.len() * LEAVES.len() * 2, held_leaf),
    (TEXT_PLACES.len() * WORDS.len(), |mut at, _| at.pick(&TEXT_PLACES)(at.pick(WORDS).into())),
    (10 * CHARACTERS, character),
    (4 * SPACINGS, spacing),
    (4 * SWEPT_LENGTHS, every_length),
    (3 * LONG_TEXTS, |mut at, _| at.pick(&TEXT_PLACES[..3])(values::long_text(at.0))),
    (ESCAPED.len() * 70, |mut at, _| {
        let escaped = at.pick(&ESCAPED);
        Sample::text("a".repeat(at.0) + escaped + "a")
    }),
    (3 * 70, |mut at, source| {
        Sample::of(Type::leaf(at.pick(&[Form::Bool, Form::U8, Form::F64])), source).listed(at.0)
    }),
    (2 * (F32_DECADES + F64_DECADES), decade),
    (6 * (64 + 128), power_of_two),
    (NAMED_SHAPES * 3 * ODD.len(), odd_name),
    (HOLLOW * (HOLDERS.len() + 1) * HOLDERS.len(), held_hollow),
    (2 * 3 * (HOLLOW + 2 * KEYS.len()), merged),
    (3 * LEAVES.len() * LEAVES.len(), untagged_pair),
];

pub(crate) const GRID_LEN: usize = {
    let (mut len, mut section) = (0, 0);
    while section < SECTIONS.len() {
        (len, section) = (len + SECTIONS[section].0, section + 1);
    }
    len
};

pub(crate) fn grid(mut index: usize, source: &mut Source<'_>) -> Sample {
    for &(len, sample) in SECTIONS {
        match index.checked_sub(len) {
            None => return sample(Digits(index), source),
            Some(later) => index = later,
        }
    }
    unreachable!("the index is below GRID_LEN")
}

/// An index, from which one choice after another is taken.
struct Digits(usize);

impl Digits {
    fn below(&mut self, bound: usize) -> usize {
        let digit = self.0 % bound;
        self.0 /= bound;
        digit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

fn leaf(mut at: Digits, source: &mut Source<'_>) -> Sample {
    Sample::of(Type::leaf(at.pick(LEAVES)), source)
}

fn held_leaf(mut at: Digits, source: &mut Source<'_>) -> Sample {
    at.pick(&HOLDERS)(leaf(at, source))
}

const TEXT_PLACES: [fn(String) -> Sample; 7] = [
    Sample::text,
    |text| Sample::text(text).mapped_to(Sample::byte(0)),
    |text| Sample::leaf(Form::Parsed, Value::Text(text)),
    |text| HOLDERS[0](Sample::text(text).listed(2)),
    |text| Sample::leaf(Form::Displayed, Value::Text(text)),
    |text| Sample::of_fields(Form::Option, vec![Sample::text(text)]),
    |text| Sample::of_fields(Form::Newtype, vec![Sample::text(text)]).variant_of(Form::Untagged),
];

/// Unicode's other white space, and what is invisible or stands at an edge of its ranges.
const RARE_CHARACTERS: [char; 16] = [
    '\u{a0}',
    '\u{ad}',
    '\u{7ff}',
    '\u{800}',
    '\u{1680}',
    '\u{2003}',
    '\u{200b}',
    '\u{200e}',
    '\u{2028}',
    '\u{2029}',
    '\u{202e}',
    '\u{3000}',
    '\u{feff}',
    '\u{fffe}',
    '\u{10000}',
    '\u{10ffff}',
];
/// ASCII and the controls after it.
const FIRST_CHARACTERS: usize = 0xa0;
const CHARACTERS: usize = FIRST_CHARACTERS + RARE_CHARACTERS.len();

/// Each as a `char`, and alone, first, last and inside a text; as a value and as a key.
fn character(mut at: Digits, _: &mut Source<'_>) -> Sample {
    let (is_key, place) = (at.below(2) == 1, at.below(5));
    let character =
        at.0.checked_sub(FIRST_CHARACTERS).map_or(char::from(at.0 as u8), |rare| RARE_CHARACTERS[rare]);
    let sample = match ["_", "_a", "a_", "a_a"].get(place) {
        Some(pattern) => Sample::text(pattern.replace('_', character.encode_utf8(&mut [0; 4]))),
        None => Sample::leaf(Form::Char, Value::Uint(character.into())),
    };
    if is_key { sample.mapped_to(Sample::byte(0)) } else { sample }
}

const SPACINGS: usize = 4 * 4 * 4 * 4;

/// Every text of up to four letters, spaces and line breaks.
fn spacing(mut at: Digits, _: &mut Source<'_>) -> Sample {
    let place = at.pick(&TEXT_PLACES[..4]);
    place((0..4).map(|_| at.pick(&["", "a", " ", "\n"])).collect())
}

/// Every length up to this, since a buffer may have any size, and a header takes an unknown part of it.
const EVERY_LENGTH: usize = 300;
/// And so many around each larger power of two, up to 8,192.
const NEAR_A_POWER: usize = 16;
const SWEPT_LENGTHS: usize = EVERY_LENGTH + 5 * NEAR_A_POWER;

fn every_length(mut at: Digits, _: &mut Source<'_>) -> Sample {
    let place = at.below(4);
    let len =
        at.0.checked_sub(EVERY_LENGTH)
            .map_or(at.0, |near| (512 << (near / NEAR_A_POWER)) + 2 - near % NEAR_A_POWER);
    let text = "a".repeat(len);
    match place {
        0 => Sample::leaf(Form::Bytes, Value::Bytes(text.into())),
        1 => Sample::leaf(Form::Displayed, Value::Text(text)),
        _ => TEXT_PLACES[place - 2](text),
    }
}

/// At each place in a vector register.
const ESCAPED: [&str; 4] = ["\"", "\\", "\n", "\u{1f600}"];

const F32_DECADES: usize = 45 + 1 + 38;
const F64_DECADES: usize = 323 + 1 + 308;

/// Each power of ten that a float holds, with one digit and with all of them.
fn decade(mut at: Digits, _: &mut Source<'_>) -> Sample {
    let digits = at.pick(&["1", "-1.2345678901234567"]);
    let spelled = |exponent: usize, least: i32| format!("{digits}e{}", exponent as i32 + least);
    let (form, bits) = match at.0.checked_sub(F32_DECADES) {
        None => (Form::F32, spelled(at.0, -45).parse().map(|number: f32| number.to_bits().into())),
        Some(exponent) => (Form::F64, spelled(exponent, -323).parse().map(f64::to_bits)),
    };
    Sample::leaf(form, Value::Float(bits.expect("it is a number")))
}

/// Each power of two and a neighbour, unsigned and of either sign.
fn power_of_two(mut at: Digits, _: &mut Source<'_>) -> Sample {
    let (sign, is_neighbour) = (at.below(3), at.below(2) as u128);
    let (forms, width, power) = match at.0.checked_sub(64) {
        None => ([Form::U64, Form::I64], 64, 1_u128 << at.0),
        Some(exponent) => ([Form::U128, Form::I128], 128, 1 << exponent),
    };
    let signed =
        |bits: u128| Sample::leaf(forms[1], Value::Int((bits << (128 - width)) as i128 >> (128 - width)));
    match sign {
        0 => Sample::leaf(forms[0], Value::Uint(power - is_neighbour)),
        1 => signed(power - is_neighbour),
        _ => signed((power + is_neighbour).wrapping_neg()),
    }
}

/// The four bodies of a struct or a variant. All but the second have `fields`.
fn body(shape: usize, fields: usize) -> Sample {
    let (form, fields) =
        [(Form::UnitStruct, 0), (Form::Newtype, 1), (Form::TupleStruct, 2 * fields), (Form::Struct, fields)]
            [shape];
    Sample::of_fields(form, vec![Sample::byte(0); fields])
}

const NAMED_SHAPES: usize = 4 + 4 + 1;

/// Each name for each shape of variant and of struct, and for a field; where the reader knows the type, and where not.
fn odd_name(mut at: Digits, _: &mut Source<'_>) -> Sample {
    let (shape, place, name) = (at.below(NAMED_SHAPES), at.below(3), 1 + at.0 as u8);
    let mut sample =
        if shape < 4 { body(shape, 1).variant_of(Form::Enum) } else { body((shape - 4).min(3), 1) };
    *if (4..8).contains(&shape) { &mut sample.ty.title } else { &mut sample.ty.names } = name;
    match place {
        0 => sample,
        1 => Sample::of_fields(Form::Option, vec![sample]),
        _ => Sample::of_fields(Form::Newtype, vec![sample]).variant_of(Form::Untagged),
    }
}

const HOLLOW: usize = 17;

/// What holds nothing, or next to nothing.
fn hollow(index: usize) -> Sample {
    let empty = |form, parts: &[Form]| Sample {
        ty: Type::new(form, parts.iter().copied().map(Type::leaf).collect()),
        value: Value::EMPTY,
    };
    match index {
        shape @ ..4 => body(shape, 0).variant_of(Form::Enum),
        shape @ ..8 => body(shape - 4, 0),
        8 => empty(Form::Option, &[Form::U8]),
        9 => empty(Form::Seq, &[Form::U8]),
        10 => empty(Form::Map, &[Form::String, Form::U8]),
        11 => empty(Form::Unit, &[]),
        12 => empty(Form::Tuple, &[]),
        13 => Sample::text(""),
        tagged => body(0, 0).variant_of([Form::Untagged, Form::Internal, Form::Adjacent][tagged - 14]),
    }
}

/// In each place, and each pair of places.
fn held_hollow(mut at: Digits, _: &mut Source<'_>) -> Sample {
    let held = at.pick(&HOLDERS)(hollow(at.below(HOLLOW)));
    match at.0.checked_sub(1) {
        Some(outer) => HOLDERS[outer](held),
        None => held,
    }
}

const KEYS: [Form; 8] =
    [Form::String, Form::Parsed, Form::U8, Form::I64, Form::Bool, Form::Char, Form::Bytes, Form::Unit];

/// What serde merges into the map around it, by `flatten` or beside a tag: bare, optional or wrapped.
fn merged(mut at: Digits, source: &mut Source<'_>) -> Sample {
    let (is_flattened, wrapper) =
        (at.below(2) == 0, at.pick(&[None, Some(Form::Option), Some(Form::Newtype)]));
    let inner = match at.0.checked_sub(HOLLOW) {
        None => hollow(at.0),
        Some(key) => {
            let leaf = Sample::of(Type::leaf(KEYS[key / 2]), source);
            if key % 2 == 0 { leaf } else { Sample::of_fields(Form::Tuple, vec![leaf]) }
                .mapped_to(Sample::byte(0))
        }
    };
    let inner = wrapper.into_iter().fold(inner, |inner, form| Sample::of_fields(form, vec![inner]));
    match is_flattened {
        true => Sample::of_fields(Form::Flatten, vec![Sample::byte(0), inner]),
        false => Sample::of_fields(Form::Newtype, vec![inner]).variant_of(Form::Internal),
    }
}

/// Each pair of leaves that an untagged enum must tell apart, first with the plainest value.
fn untagged_pair(mut at: Digits, source: &mut Source<'_>) -> Sample {
    let [first, second] = [(); 2].map(|()| Type::leaf(at.pick(LEAVES)));
    let value = if at.0 == 0 {
        values::generate(&second, &mut Source::new(&[]))
    } else {
        values::generate(&second, source)
    };
    let variants = [first, second].map(|ty| Type::new(Form::Newtype, vec![ty]));
    Sample {
        ty: Type::new(Form::Untagged, variants.into()),
        value: Value::variant(1, Value::fields([value])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sample_is_real_rust() {
        for index in 0..GRID_LEN {
            let sample = grid(index, &mut Source::new(&index.to_le_bytes()));
            assert_eq!(sample.clone().fitted(), Some(sample), "{index}");
        }
    }
}

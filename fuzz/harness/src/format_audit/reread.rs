//! A value that is read as another type than wrote it, or from another spelling. The reader may refuse it, and must not
//! make up a value.
//!
//! A format that does not describe its data cannot tell, so it is given none of these.

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::model::{Form, HOLDERS, Sample, Type, Typed, Value};
use super::trial::Trials;
use super::{Feature, Harm};

/// Text before a number puts it at each place in two vector registers of 64 bytes.
const LONGEST_PADDING: usize = 130;

#[derive(Clone, Hash, Serialize, Deserialize)]
pub(super) struct Reread {
    pub feature: Feature,
    pub written: Sample,
    /// Text in the encoding, and what takes its place.
    pub respelling: Option<(String, String)>,
    pub read_as: Type,
    /// The one value that may come back, if there is any.
    pub meaning: Option<Value>,
}

impl Reread {
    fn new(feature: Feature, written: Sample, read: Sample) -> Self {
        Self { feature, written, respelling: None, read_as: read.ty, meaning: Some(read.value) }
    }

    /// `unknown` is the last field of a struct that the reader knows without it.
    pub fn ignoring(unknown: Sample) -> Self {
        let around = |fields| Sample::record(vec![Sample::record(fields), Sample::byte(2)]);
        Self::new(Feature::Ignored, around(vec![Sample::byte(1), unknown]), around(vec![Sample::byte(1)]))
    }

    /// What a loss needs, beyond its feature: the shape that was cut short, or the kinds that were confused.
    pub fn needs(&self) -> Vec<String> {
        let kind = |record: &Type| match record.parts.first().map(|field| field.form) {
            Some(Form::Bool) => "bool",
            Some(Form::String) => "text",
            Some(Form::F64) => "float",
            Some(Form::Seq) => "sequence",
            Some(Form::Map) => "map",
            _ => "integer",
        };
        let has = |form| self.read_as.any(&|ty| ty.form == form);
        let is_named = self.written.ty.any(&|ty| ty.form == Form::Struct && ty.parts.len() > 2);
        match self.feature {
            Feature::OtherType => vec![format!("{}-as-{}", kind(&self.written.ty), kind(&self.read_as))],
            Feature::FewerItems if has(Form::FirstItem) => vec!["of-sequence".to_owned()],
            Feature::FewerItems if has(Form::FirstEntry) => vec!["of-map".to_owned()],
            Feature::FewerItems => vec![format!(
                "of-{}{}",
                if is_named { "struct" } else { "tuple" },
                if has(Form::Enum) { "-variant" } else { "" }
            )],
            _ => vec!["f64".to_owned(), "more-digits".to_owned()],
        }
    }

    /// An error unless its meaning comes back.
    pub fn attempt(&self, trials: &Trials) -> Result<(), Failure> {
        let mut bytes = trials.encode(&self.written)?;
        if let Some((old, new)) = &self.respelling {
            let Some(text) = str::from_utf8(&bytes).ok().filter(|text| text.matches(old).count() == 1) else {
                return Ok(());
            };
            bytes = text.replace(old, new).into_bytes();
        }
        let back = trials.decode(self, &self.read_as, &bytes)?;
        match &self.meaning {
            Some(value) => Failure::unless_same(Typed { ty: &self.read_as, value }, back),
            None => Err(Failure::accepted(Some(back))),
        }
    }

    /// As [`attempt`](Self::attempt), but a refusal is a pass. So is a stored case that stands for no real Rust.
    pub fn attack(&self, trials: &Trials) -> Option<Failure> {
        let is_read_as = |value: &Value| Sample { ty: self.read_as.clone(), value: value.clone() }.fits();
        let is_real =
            self.written.fits() && self.meaning.as_ref().map_or(self.read_as.is_sound(), is_read_as);
        let failure = is_real.then(|| self.attempt(trials).err())??;
        let is_refusal = matches!(failure.harm(), Harm::Refused | Harm::Unreadable);
        self.is_to_blame(trials, failure).filter(|_| !is_refusal)
    }

    /// Not if what was written is lost anyway. If that crashes, it is reported as a round trip.
    pub fn is_to_blame(&self, trials: &Trials, failure: Failure) -> Option<Failure> {
        let is_readers_crash = || failure.harm().is_crash() && trials.encode(&self.written).is_ok();
        (trials.encoding(&self.written).is_some() || is_readers_crash()).then_some(failure)
    }
}

/// Every one that suits the format, plainest first.
pub(super) fn all(trials: &Trials) -> Vec<Reread> {
    let untagged =
        |held: Sample| Sample::of_fields(Form::Newtype, vec![held]).variant_of(Form::Untagged).framed();
    let describes_itself = [Sample::byte(7), Sample::text("a")]
        .map(untagged)
        .iter()
        .all(|sample| trials.encoding(sample).is_some());
    if describes_itself {
        fewer_items().chain(other_types()).chain(longer_numbers()).collect()
    } else {
        Vec::new()
    }
}

fn fewer_items() -> impl Iterator<Item = Reread> {
    let shapes: [fn(Vec<Sample>) -> Sample; 5] = [
        |items| Sample::of_fields(Form::Tuple, items),
        |items| Sample::of_fields(Form::TupleStruct, items),
        Sample::record,
        |items| Sample::of_fields(Form::TupleStruct, items).variant_of(Form::Enum),
        |items| Sample::record(items).variant_of(Form::Enum),
    ];
    // What is left over is a number, or else looks like one more of what held it.
    let items = |len: u8| Vec::from_iter((2..2 + len).map(Sample::byte));
    let declared = shapes.into_iter().flat_map(move |shape| {
        [items(3), [items(2), vec![shape(items(2))]].concat()].map(|longer| (shape(longer), shape(items(2))))
    });
    let first = |form| Sample::leaf(form, Value::Uint(2));
    let stopping = [
        (Sample::byte(2).listed(2), first(Form::FirstItem)),
        (HOLDERS[3](Sample::byte(2)), first(Form::FirstEntry)),
    ];
    declared.chain(stopping).flat_map(|(longer, wanted)| {
        let places = [HOLDERS[4], HOLDERS[0], HOLDERS[1], HOLDERS[3], |alone| alone];
        places.map(|place| {
            Reread::new(Feature::FewerItems, place(longer.clone()).framed(), place(wanted.clone()).framed())
        })
    })
}

fn other_types() -> impl Iterator<Item = Reread> {
    let unsigned = |number: u128| Sample::leaf(Form::U64, Value::Uint(number));
    let signed = |number: i128| Sample::leaf(Form::I64, Value::Int(number));
    let float = |number: f64| Sample::leaf(Form::F64, Value::Float(number.to_bits()));
    let (list, map) = (unsigned(0).listed(2), Sample::text("a").mapped_to(unsigned(0)));
    let numbers = [0, 1, 2, 128, 256, 1 << 16, 1 << 31, 1 << 32, 1 << 63, u64::MAX.into()].map(unsigned);
    let others = [
        signed(-1),
        signed(-129),
        signed(-1 << 40),
        float(1.5),
        Sample::text("a"),
        list.clone(),
        map.clone(),
    ];
    let leaves =
        [Form::String, Form::U8, Form::I8, Form::U16, Form::I32, Form::U32, Form::I64, Form::U64, Form::Bool];
    let readers = Vec::from_iter(leaves.map(Type::leaf).into_iter().chain([list.ty, map.ty]));
    numbers.into_iter().chain(others).flat_map(move |written| {
        let reread = |ty: &Type| Reread {
            feature: Feature::OtherType,
            meaning: same_meaning(&written, ty).map(|value| Value::fields([value])),
            read_as: Type::new(Form::Struct, vec![ty.clone()]),
            written: written.framed(),
            respelling: None,
        };
        Vec::from_iter(readers.iter().filter(|&ty| *ty != written.ty).map(reread))
    })
}

/// What a lenient reader may make of `written` without losing anything.
fn same_meaning(written: &Sample, ty: &Type) -> Option<Value> {
    let integer = match written.value {
        Value::Uint(number) => Some(number as i128),
        Value::Int(number) => Some(number),
        _ => None,
    };
    let value = match ty.form {
        Form::String => Value::Text(
            integer
                .map(|number| number.to_string())
                .or(written.typed().float().map(|number| format!("{number:?}")))?,
        ),
        Form::Seq => Value::items([written.value.clone()]),
        form if form.integer().is_some_and(|(_, is_signed)| is_signed) => Value::Int(integer?),
        _ => Value::Uint(integer?.try_into().ok()?),
    };
    Sample { ty: ty.clone(), value }.fitted().map(|sample| sample.value)
}

/// Other writers give more digits than the shortest that will do, and parsers have a slower path for those.
fn longer_numbers() -> impl Iterator<Item = Reread> {
    (0..=LONGEST_PADDING).flat_map(|padding| {
        [(1.5_f64, 20), (0.1, 30), (65536.25, 14)].map(|(number, places)| {
            let float = Sample::leaf(Form::F64, Value::Float(number.to_bits()));
            let sample = Sample::record(vec![Sample::text("a".repeat(padding)), float]);
            let respelling = Some((number.to_string(), format!("{number:.places$}")));
            Reread { respelling, ..Reread::new(Feature::Float, sample.clone(), sample) }
        })
    })
}

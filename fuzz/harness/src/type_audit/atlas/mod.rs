//! What a type's `Deserialize` takes, place by place.
//!
//! serde has no reflection, so a [`survey`] learns this by asking: it gives the type input, and reads the calls and the
//! errors that come back. Values are then made from the atlas, and each is put through the real `Deserialize` again,
//! so a wrong atlas can cost coverage and never make a false value.

mod declaration;
mod fields;
mod flattened;
mod identity;
mod leaves;
mod parts;
mod records;
mod route;
mod shapes;
mod site;
mod source;
mod survey;
mod untagged;

pub(super) use parts::Part;
pub(super) use survey::survey;

use super::TypeCause;
use super::datum::{Datum, Name, Path, below};
use super::edges::Kind;
use crate::Finding;

/// A place among [`Atlas::places`].
pub(super) type Id = usize;

pub(super) const ROOT: Id = 0;

/// For the name of a flattened field, which serde is never given.
const FLATTENED: &str = "(flattened)";

#[derive(Default)]
pub(super) struct Atlas {
    pub places: Vec<Place>,
    pub flaws: Vec<Flaw>,
    /// Input on which `Deserialize` panicked or died.
    pub crashes: Vec<(Datum, Finding)>,
}

/// A fault that no one value's round trip shows.
#[derive(Debug, Clone)]
pub(super) struct Flaw {
    pub at: String,
    pub cause: TypeCause,
    pub message: String,
}

/// Wherever one type is read.
#[derive(Default)]
pub(super) struct Place {
    /// The first field that led here.
    pub name: String,
    /// Values with no parts that it takes, the simplest first.
    pub pool: Vec<Datum>,
    /// The kinds of which it seems to take every value.
    pub free: Vec<Kind>,
    pub ways: Vec<Way>,
    /// Parts of the user's examples that it takes, where it is hard to please.
    pub examples: Vec<Datum>,
    /// Its variants, if it is an untagged enum.
    pub alternatives: Vec<Alternative>,
    /// The further names of its variants, each with the variant's index. serde does not say which name is written.
    pub aliases: Vec<(Name, u32)>,
    /// Whether it is read from one of serde's buffers, and not from the format.
    pub is_buffered: bool,
    /// Whether it leaves it to the format to say what it is given.
    pub asks_for_any: bool,
    /// Whether it is made of the standard library's types, which keep what they are given.
    pub is_standard: bool,
    /// Whether it is an enum with no variants.
    pub is_void: bool,
    /// Whether some input killed or hung it.
    pub is_deadly: bool,
    /// The last reason that it gave for refusing input of the right kind.
    pub refusal: Option<String>,
}

pub(super) struct Alternative {
    pub title: String,
    /// Input that it, and no variant before it, takes.
    pub witness: Option<Datum>,
}

/// One kind of value with parts that a place takes.
#[derive(Clone)]
pub(super) struct Way {
    pub form: Form,
    /// The simplest such value that it took. An option or a collection is not empty in it.
    pub sample: Option<Datum>,
}

#[derive(Clone)]
pub(super) enum Form {
    Option(Id),
    List(Id),
    Tuple(Vec<Id>),
    Record(Record),
    Variant { of: Name, name: Name, index: u32, payload: Option<Id> },
}

/// A struct, a map, or one variant of an enum that has a tag.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub name: Name,
    /// As they are declared, if the type tells.
    pub fields: Vec<Field>,
    /// The entries that it takes besides.
    pub rests: Vec<Rest>,
    /// Whether it names its fields when it asks for them.
    pub lists_fields: bool,
    /// Whether it is what a variant of an enum with no attribute holds.
    pub is_payload: bool,
    /// Whether it has a flattened field.
    pub is_flattened: bool,
    /// The names of such fields in the source.
    pub flattened: Vec<String>,
    /// Whether it may have fields that nothing names.
    pub hides_fields: bool,
    /// Whether each of its fields is surely its own, and is kept as it is read.
    pub is_plain: bool,
    /// Text that its hand-written `Deserialize` mentions.
    pub literals: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct Field {
    pub name: Name,
    pub place: Id,
    pub is_required: bool,
    /// The value by which the rest of the record was reached. An optional field has one if the record checks it.
    pub given: Option<Datum>,
    pub is_tag: bool,
    /// Values that its `skip_serializing_if` may be looking for.
    pub suspects: Vec<Datum>,
}

#[derive(Clone)]
pub(super) struct Rest {
    pub key: Id,
    pub value: Id,
    /// A key under which such a value is read.
    pub given: Datum,
}

/// A part of a value, and where the atlas has it.
pub(super) struct Visit<'a, 'd> {
    pub path: Path,
    pub datum: &'d Datum,
    pub id: Id,
    pub way: Option<&'a Way>,
}

impl Place {
    /// The simplest value that it takes.
    pub fn least(&self) -> Option<&Datum> {
        let mut samples = self.ways.iter().filter_map(|way| way.sample.as_ref());
        self.pool.first().or_else(|| samples.next()).or(self.examples.first())
    }

    /// The way that suits `datum` best. That need not be input: it may be what this type or another one wrote.
    pub fn way_of(&self, datum: &Datum) -> Option<&Way> {
        if let ([only @ Way { form: Form::Record(_), .. }], Datum::Map(..)) = (&*self.ways, datum) {
            return Some(only);
        }
        if let Datum::Variant(variant) = datum
            && let Some((_, wanted)) = self.aliases.iter().find(|(alias, _)| *alias == variant.name)
        {
            return self
                .ways
                .iter()
                .find(|way| matches!(way.form, Form::Variant { index, .. } if index == *wanted));
        }
        let fits = self.ways.iter().filter_map(|way| Some((way.form.fit(datum)?, way)));
        fits.rev().max_by_key(|(fit, _)| *fit).map(|(_, way)| way)
    }
}

impl Form {
    fn fit(&self, datum: &Datum) -> Option<(bool, usize)> {
        match (self, datum) {
            (Form::Option(_), Datum::Some(_)) => Some((true, 0)),
            (Form::List(_), _) => datum.items().map(|_| (!matches!(datum, Datum::Tuple(_)), 0)),
            (Form::Tuple(parts), _) => datum.items().map(|items| (items.len() == parts.len(), 0)),
            (Form::Variant { name, .. }, Datum::Variant(variant)) => {
                (*name == variant.name).then_some((true, 0))
            }
            (Form::Record(record), Datum::Map(..)) => record.fit(datum),
            _ => None,
        }
    }

    /// The place of the child at `at` of `datum`, which this form suits.
    pub fn place_of(&self, datum: &Datum, at: usize) -> Option<Id> {
        match self {
            Form::Option(inner) | Form::List(inner) => Some(*inner),
            Form::Tuple(parts) => parts.get(at).copied(),
            Form::Variant { payload, .. } => *payload,
            Form::Record(record) => {
                let (key, is_value) = (&datum.entries()[at / 2].0, at % 2 == 1);
                if let Some(field) = key.as_text().and_then(|name| record.field(name)) {
                    return is_value.then_some(field.place);
                }
                let rest = record.rests.iter().find(|rest| rest.given == *key).or(record.rests.first())?;
                Some(if is_value { rest.value } else { rest.key })
            }
        }
    }

    /// The places of its parts.
    pub fn places(&self) -> Vec<Id> {
        match self {
            Form::Option(inner) | Form::List(inner) => vec![*inner],
            Form::Tuple(parts) => parts.clone(),
            Form::Variant { payload, .. } => Vec::from_iter(*payload),
            Form::Record(record) => {
                let rests = record.rests.iter().flat_map(|rest| [rest.key, rest.value]);
                record.fields.iter().map(|field| field.place).chain(rests).collect()
            }
        }
    }
}

impl Record {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn title(&self, field: &Field) -> String {
        format!("{}.{}", self.name, field.name)
    }

    /// That of its first flattened field.
    pub fn flattened_title(&self) -> String {
        format!("{}.{}", self.name, self.flattened.first().map_or(FLATTENED, String::as_str))
    }

    /// That of the map which takes its other entries, and is by custom its last flattened field.
    pub fn rest_title(&self) -> String {
        format!("{}.{}", self.name, self.flattened.last().map_or(FLATTENED, String::as_str))
    }

    pub fn has_tag(&self) -> bool {
        self.fields.iter().any(|field| field.is_tag)
    }

    /// A variant that has a tag, or is untagged, is written under the name of its enum.
    pub fn written_name(&self) -> Name {
        match self.name.split_once("::") {
            _ if self.name.contains('.') => Name::default(),
            Some((of, _)) if self.has_tag() || !self.is_payload => of.to_owned().into(),
            _ => self.name.clone(),
        }
    }

    pub fn holding(&self, entries: Vec<(Datum, Datum)>) -> Datum {
        Datum::Map(self.written_name(), entries)
    }

    fn fit(&self, datum: &Datum) -> Option<(bool, usize)> {
        let (mut is_whole, mut likeness) = (true, 0);
        for field in &self.fields {
            let value = datum.position_of(&field.name).map(|at| &datum.entries()[at].1);
            if field.is_tag && value?.as_text() != field.given.as_ref()?.as_text() {
                return None;
            }
            is_whole &= value.is_some() || !field.is_required;
            likeness += 2 * usize::from(value.is_some())
                + usize::from(value.is_some() && value == field.given.as_ref());
        }
        Some((is_whole, likeness))
    }
}

impl Atlas {
    pub fn least(&self, id: Id) -> Option<&Datum> {
        self.places[id].least()
    }

    /// Whether it is plain text, or an option of that.
    pub fn takes_any_text(&self, id: Id) -> bool {
        let inner = self.places[id]
            .ways
            .iter()
            .filter_map(|way| if let Form::Option(inner) = way.form { Some(inner) } else { None });
        inner.chain([id]).any(|id| self.places[id].free == [Kind::Text])
    }

    /// The simplest value of `form` that its parts allow. The place may still refuse it.
    pub fn instance(&self, form: &Form) -> Option<Datum> {
        let least = |id: &Id| self.least(*id).cloned();
        Some(match form {
            Form::Option(inner) => least(inner)?.some(),
            Form::List(item) => Datum::List(vec![least(item)?]),
            Form::Tuple(parts) => Datum::Tuple(parts.iter().map(least).collect::<Option<_>>()?),
            Form::Variant { of, name, index, payload: None } => Datum::variant(of, name, *index, None),
            Form::Variant { of, name, index, payload: Some(payload) } => {
                Datum::variant(of, name, *index, Some(least(payload)?))
            }
            Form::Record(record) => {
                let entry = |field: &Field| {
                    Some((
                        Datum::Name(field.name.clone()),
                        field.given.clone().or_else(|| least(&field.place))?,
                    ))
                };
                let required = record.fields.iter().filter(|field| field.is_required);
                record.holding(required.map(entry).collect::<Option<_>>()?)
            }
        })
    }

    /// As [`Datum::place`], by the names that [`parts`](Self::parts) has. A value does not show its variant if that has a
    /// tag or none, nor which field holds the entries that have no name.
    pub fn place_in(&self, datum: &Datum, path: &[usize]) -> Option<String> {
        Self::place_among(&self.walk(datum), path)
    }

    /// As [`place_in`](Self::place_in), for a value that has been walked.
    pub fn place_among(visits: &[Visit<'_, '_>], path: &[usize]) -> Option<String> {
        let named = |visit: &Visit<'_, '_>| {
            let (record, rest) =
                (visit.record().filter(|it| !it.name.is_empty())?, path.strip_prefix(&*visit.path)?);
            let (key, value) = visit.datum.entries().get(rest.first()? / 2)?;
            let own = match (key, key.as_text().and_then(|name| record.field(name))) {
                (_, Some(field)) if field.is_tag => record.name.to_string(),
                (_, Some(field)) => record.title(field),
                (Datum::Name(_), None) => visit.datum.place(&rest[..1])?,
                (_, None) => record.rest_title(),
            };
            Some([key, value][rest[0] % 2].place(&rest[1..]).unwrap_or(own))
        };
        visits.iter().rev().find_map(named).or_else(|| visits.first()?.datum.place(path))
    }

    /// Every part of `datum` that has a place, in the order of writing.
    pub fn walk<'a, 'd>(&'a self, datum: &'d Datum) -> Vec<Visit<'a, 'd>> {
        self.walk_from(ROOT, datum)
    }

    pub fn walk_from<'a, 'd>(&'a self, id: Id, datum: &'d Datum) -> Vec<Visit<'a, 'd>> {
        let mut visits = Vec::new();
        self.walk_below(id, datum, Path::new(), &mut visits);
        visits
    }

    fn walk_below<'a, 'd>(&'a self, id: Id, datum: &'d Datum, path: Path, visits: &mut Vec<Visit<'a, 'd>>) {
        let way = self.places[id].way_of(datum);
        visits.push(Visit { path: path.clone(), datum, id, way });
        let Some(way) = way else {
            // A `Serialize` that is written by hand may leave out the `Some`.
            if let [Way { form: Form::Option(inner), .. }] = *self.places[id].ways
                && inner != id
                && !matches!(datum, Datum::None | Datum::Skipped(_))
            {
                self.walk_below(inner, datum, path, visits);
            }
            return;
        };
        for (at, child) in datum.children().enumerate() {
            if let Some(place) = way.form.place_of(datum, at) {
                self.walk_below(place, child, below(&path, &[at]), visits);
            }
        }
    }
}

impl<'a> Visit<'a, '_> {
    pub fn record(&self) -> Option<&'a Record> {
        if let Form::Record(record) = &self.way?.form { Some(record) } else { None }
    }
}

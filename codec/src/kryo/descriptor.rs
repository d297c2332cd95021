//! Descriptors: what a record does not say about a job's own classes.

use std::collections::{HashSet, VecDeque};
use std::fmt;
use std::sync::Arc;

use super::class::{Body, ClassId, Container, Object, Stretch, Table, element_of};
use super::generics::{Form, Head, NO_HINT, Slot, Type, TypeId};
use super::jdk;
use super::serialized::Stream;
use super::version::FlinkVersion;
use crate::error::excerpt;
use crate::hash::{HashMap, Hasher};
use crate::{Error, ErrorKind, Graph, Kind, Limits, Result, Value, View, json};

/// Ten thousand classes take about a tenth of this.
const MAX_BYTES: usize = 64 << 20;

/// The key that says which Flink the job runs on. No class is described by a string.
const VERSION_KEY: &str = "flink_version";

/// The Java classes that a codec can read and write as Kryo, their registration ids, and perhaps the job's version of
/// Flink.
///
/// The default knows the JDK's common classes. `truecopy classes` writes a descriptor of a job's own.
///
/// ```
/// use truecopy::{Codec, PayloadFormat, kryo::Classes};
///
/// let descriptor = br#"{"demo.Point": {"kind": "pojo", "final": false, "fields": [
///     {"name": "x", "type": {"class": "int", "final": true}},
///     {"name": "y", "type": {"class": "int", "final": true}}]}}"#;
/// let mut classes = Classes::from_json(descriptor)?;
/// classes.register(86, "demo.Point")?;
///
/// let mut codec = Codec::new();
/// codec.set_classes(classes);
/// let point = codec.decode_as(&[0x58, 1, 2, 3], PayloadFormat::Kryo)?;
/// assert_eq!(point.to_string(), "demo.Point{x: 1i32, y: -2i32}");
/// # Ok::<(), truecopy::Error>(())
/// ```
#[derive(Clone)]
pub struct Classes {
    /// One for each version, in order.
    pub(super) tables: [Arc<Table>; 2],
    version: Option<FlinkVersion>,
}

impl Default for Classes {
    fn default() -> Self {
        Self { tables: jdk::TABLES.clone(), version: None }
    }
}

impl fmt::Debug for Classes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Classes").field("flink_version", &self.version).finish_non_exhaustive()
    }
}

impl Classes {
    /// The JDK's classes and those of a descriptor of up to 64 MiB, which may be in UTF-8, or in UTF-16
    /// with a byte-order mark. `docs/kryo.md` gives its layout.
    pub fn from_json(descriptor: &[u8]) -> Result<Self> {
        let (document, mut classes) = (parse(descriptor)?, Self::default());
        // A flaw that both versions have is worded as the later one sees it.
        for table in classes.tables.iter_mut().rev() {
            describe(Arc::make_mut(table), document.root()).map_err(ErrorKind::BadDescriptor)?;
        }
        let version = document.root().field(VERSION_KEY).and_then(View::as_str).map(str::parse).transpose();
        classes.version = version.map_err(|error| ErrorKind::BadDescriptor(reason(error)))?;
        Ok(classes)
    }

    /// The version that the descriptor gave, or that was set since.
    pub fn flink_version(&self) -> Option<FlinkVersion> {
        self.version
    }

    /// Says which Flink wrote the records that are read with these classes, and is to read those that are written.
    pub fn set_flink_version(&mut self, version: FlinkVersion) {
        self.version = Some(version);
    }

    /// Says that the job registered `class` with Kryo as `id`, which a record shows as the tag `id + 2`.
    ///
    /// Flink hands out ids from 85, first to the serializer's own type. Until they are taken here, 85 is
    /// `java.lang.Object` and 86 is Flink's placeholder for Avro. Any other id or class that is taken
    /// is refused, as is a class that is not known.
    pub fn register(&mut self, id: u32, class: &str) -> Result<()> {
        let mut tables = self.tables.iter_mut().rev();
        (tables.try_for_each(|table| register(Arc::make_mut(table), id, class, false)))
            .map_err(|reason| ErrorKind::RegistrationRefused { id, name: excerpt(class), reason }.into())
    }
}

fn parse(descriptor: &[u8]) -> Result<Graph> {
    json::read(descriptor, Limits::default().with_max_bytes(MAX_BYTES))
}

pub(super) fn add(table: &mut Table, descriptor: &[u8]) -> Result<()> {
    describe(table, parse(descriptor)?.root()).map_err(|reason| ErrorKind::BadDescriptor(reason).into())
}

/// The error is a reason, to which each caller adds what it knows of the place.
type Described<T> = Result<T, String>;

fn reason(error: Error) -> String {
    error.to_string()
}

/// A class that the job gives a serializer takes a new id, even if it had one.
fn register(table: &mut Table, id: u32, name: &str, has_serializer: bool) -> Described<()> {
    if id > i32::MAX as u32 - 2 {
        return Err("Java has no such id".to_owned());
    }
    let class = table.find_or_derive(name).map_err(reason)?;
    if matches!(table.class(class).body, Body::Enum { family, .. } if family != class) {
        return Err("a constant goes by the id of its enum".to_owned());
    }
    let usual = &jdk::TABLES[table.version as usize].by_id;
    let is_default = |id, class| id >= jdk::FIRST_JOB_ID && usual.get(&id) == Some(&class);
    match (table.by_id.get(&id), table.class(class).id) {
        (Some(&holder), _) if holder == class => return Ok(()),
        (Some(&holder), _) if !is_default(id, holder) => {
            return Err(format!("the id belongs to {:?}", excerpt(&table.class(holder).name)));
        }
        (_, Some(old)) if !is_default(old, class) && !has_serializer => {
            return Err(format!("the class has the id {old}"));
        }
        (_, Some(old)) => drop(table.by_id.remove(&old)),
        (_, None) => {}
    }
    table.register(id, class);
    Ok(())
}

/// Names come first, since a class may mention a later one, and ids last, since they reach into enums.
fn describe(table: &mut Table, document: View<'_>) -> Described<()> {
    if document.kind() != Kind::Map {
        return Err("expected an object with a key for each class".to_owned());
    }
    let within = |name: &str, reason| format!("{:?}: {reason}", excerpt(name));
    let (mut names, mut bodies, mut ids) = (HashSet::with_hasher(Hasher::default()), Vec::new(), Vec::new());
    let mut overridden = Vec::new();
    for (name, entry) in document.entries() {
        let name = name.as_str().ok_or("the name of a class is not valid Unicode")?;
        let mut declare_entry = || {
            if !names.insert(name) {
                return Err("it is described twice".to_owned());
            }
            if name == VERSION_KEY && entry.kind() != Kind::Map {
                return entry
                    .as_str()
                    .map(drop)
                    .ok_or_else(|| "it must be a string, such as \"1.20\"".to_owned());
            }
            let (id, has_serializer) =
                (optional(entry, "id", NUMBER)?, optional(entry, "serializer", FLAG)? == Some(true));
            ids.extend(id.map(|id| (name, id, has_serializer)));
            overridden.extend(has_serializer.then_some(name));
            if id.is_none() || entry.field("kind").is_some() {
                let kind = required(entry, "kind", TEXT)?;
                bodies.extend(declare(table, name, entry)?.map(|class| (name, class, kind, entry)));
            }
            Ok(())
        };
        declare_entry().map_err(|reason| within(name, reason))?;
    }
    for (name, class, kind, entry) in bodies {
        define(table, class, kind, entry).map_err(|reason| within(name, reason))?;
    }
    for (name, id, has_serializer) in ids {
        register(table, id, name, has_serializer).map_err(|reason| within(name, reason))?;
    }
    overridden
        .into_iter()
        .try_for_each(|name| override_body(table, name).map_err(|reason| within(name, reason)))
}

/// Has a class refused, whether or not it is built in.
fn override_body(table: &mut Table, name: &str) -> Described<()> {
    let class = table.find_or_derive(name).map_err(reason)?;
    // The reader and the writer know these without asking the table.
    if class < jdk::BIG_INTEGER_CLASS {
        return Err("a serializer of the job's own for so basic a class is not supported".to_owned());
    }
    if let Body::Enum { constants, .. } = table.class(class).body {
        constants.range().for_each(|constant| table.refuse(table.constants[constant].class));
    }
    table.refuse(class);
    Ok(())
}

/// `None` for a class that is built in: Kryo does not go by its fields, whatever reflection says of them.
fn declare(table: &mut Table, name: &str, entry: View<'_>) -> Described<Option<ClassId>> {
    let is_final = required(entry, "final", FLAG)?;
    if name.is_empty() || jdk::primitive(name).is_some() {
        return Err("that is not the name of a class".to_owned());
    }
    if name.starts_with('[') || table.find(name).is_some() {
        return Ok(None);
    }
    let built_in = table.declare_by_rule(name, Some(is_final)).map_err(reason)?;
    Ok(built_in.is_none().then(|| table.declare(name, is_final)))
}

fn define(table: &mut Table, class: ClassId, kind: &str, entry: View<'_>) -> Described<()> {
    if !matches!(table.class(class).body, Body::Undescribed) {
        // It is the class of a constant, and its enum came first.
        return Ok(());
    }
    let container = match kind {
        "pojo" | "record" => return define_object(table, class, entry, kind == "pojo"),
        "enum" => return define_enum(table, class, entry),
        "throwable" => {
            return table
                .define(class, Body::Serialized(Stream::Throwables), Kind::Bytes, &[])
                .map_err(reason);
        }
        "abstract" => return Ok(()),
        "custom" => {
            table.refuse(class);
            return Ok(());
        }
        "collection" => Kind::List,
        "set" => Kind::Set,
        "map" => Kind::Map,
        _ => {
            let kinds = "pojo, record, enum, collection, set, map, throwable, abstract or custom";
            return Err(format!("the kind is {:?}, and must be {kinds}", excerpt(kind)));
        }
    };
    let is_sorted = optional(entry, "sorted", FLAG)?.unwrap_or(false);
    // A subclass may have any idea of what it holds.
    let container = Container { distinct: false, ..Container::new(container) };
    table.define_container(class, container, is_sorted).map_err(reason)
}

fn define_enum(table: &mut Table, family: ClassId, entry: View<'_>) -> Described<()> {
    let mut constants = Vec::new();
    for constant in required(entry, "constants", LIST)?.children() {
        let (name, class) = (required(constant, "name", TEXT)?, required(constant, "class", TEXT)?);
        let class = table.find(class).unwrap_or_else(|| table.declare(class, true));
        let is_free = matches!(table.class(class).body, Body::Undescribed);
        if class != family && (table.class(family).is_final || !is_free) {
            return Err(format!("the constant {:?} cannot be of that class", excerpt(name)));
        }
        constants.push((name, class));
    }
    table.define_enum(family, &constants).map_err(reason)
}

fn define_object(table: &mut Table, class: ClassId, entry: View<'_>, is_pojo: bool) -> Described<()> {
    let rules = table.version.rules();
    let parameters =
        optional(entry, "params", LIST)?.filter(|_| is_pojo).into_iter().flat_map(View::children);
    let parameters = parameters.map(|name| name.as_str().ok_or("each of \"params\" must be a string"));
    let mut variables = Variables::new(table, parameters.collect::<Result<_, _>>()?);
    let (first_field, mut names) = (table.fields.len() as u32, Vec::new());
    for field in required(entry, "fields", LIST)?.children() {
        let name = required(field, "name", TEXT)?;
        let mut declare_field = || {
            let (usual, old) = (required(field, "type", OBJECT)?, optional(field, "flink1_type", OBJECT)?);
            slot(table, old.filter(|_| rules.has_sticky_hints).unwrap_or(usual), &mut variables)
        };
        let slot = declare_field().map_err(|reason| format!("field {:?}: {reason}", excerpt(name)))?;
        table.fields.push(if is_pojo { slot } else { Slot { hint: NO_HINT, ..slot } });
        names.push(name);
    }
    let fields = Stretch { start: first_field, len: names.len() as u32 };
    let inherited = optional(entry, "inherited_params", NUMBER)?.unwrap_or(0).min(u16::MAX.into());
    let object = variables.finish(table, fields, inherited);
    let body = if is_pojo || rules.writes_records { Body::Object(object) } else { Body::Unwritten };
    table.define(class, body, Kind::Record, &names).map_err(reason)
}

/// The type variables of the class that is being defined.
struct Variables<'g> {
    /// Its own parameters, and then any others that its fields use.
    names: Vec<&'g str>,
    positions: HashMap<&'g str, u32>,
    own: u32,
    /// The number of the first, unless hints are sticky. Those number them within each class.
    first: Option<u32>,
}

impl<'g> Variables<'g> {
    fn new(table: &Table, names: Vec<&'g str>) -> Self {
        let first = (!table.version.rules().has_sticky_hints).then_some(table.variables);
        Self { positions: names.iter().copied().zip(0..).collect(), own: names.len() as u32, names, first }
    }

    /// Kryo 2.24 looks up a superclass's variable by its name, but only for a class that has parameters itself.
    fn head(&mut self, name: &'g str) -> Head {
        if self.first.is_none() && self.own != 0 && !self.positions.contains_key(name) {
            self.positions.insert(name, self.names.len() as u32);
            self.names.push(name);
        }
        self.positions
            .get(name)
            .map_or(Head::Unbound, |position| Head::Variable(self.first.unwrap_or(0) + position))
    }

    fn finish(self, table: &mut Table, fields: Stretch, inherited: u32) -> Object {
        let len = self.names.len() as u32;
        if let Some(start) = self.first {
            table.variables += len;
            return Object { fields, variables: Stretch { start, len }, inherited };
        }
        let start = table.variables_by_name.len() as u32;
        for name in self.names {
            let next = table.variable_names.len() as u32;
            table.variables_by_name.push(*table.variable_names.entry(name.into()).or_insert(next));
        }
        Object { fields, variables: Stretch { start, len }, inherited: len - self.own }
    }
}

/// Adds a field's type breadth first, which keeps each type's arguments together.
fn slot<'g>(table: &mut Table, declared: View<'g>, variables: &mut Variables<'g>) -> Described<Slot> {
    if let Some(class) = optional(declared, "class", TEXT)?.and_then(jdk::primitive) {
        return Ok(Slot { form: Form::Plain, class, hint: NO_HINT });
    }
    let hint = table.types.len() as TypeId;
    let mut waiting = VecDeque::from([declared]);
    while let Some(declared) = waiting.pop_front() {
        let head = match optional(declared, "var", TEXT)? {
            Some(name) => variables.head(name),
            None => head(table, required(declared, "class", TEXT)?, required(declared, "final", FLAG)?)?,
        };
        let arguments = optional(declared, "args", LIST)?;
        let start = (table.types.len() + 1 + waiting.len()) as u32;
        table
            .types
            .push(Type { head, arguments: Stretch { start, len: arguments.map_or(0, View::len) as u32 } });
        waiting.extend(arguments.into_iter().flat_map(View::children));
    }
    Ok(match table.types[hint as usize].head {
        Head::Final(class) => Slot { form: Form::Nullable, class, hint },
        Head::Open | Head::Unbound => Slot { hint, ..Slot::ANY },
        Head::Variable(_) => Slot { form: Form::Variable, class: 0, hint },
    })
}

/// A mention of a class is enough to read null in its place, and arrays of it.
fn head(table: &mut Table, name: &str, is_final: bool) -> Described<Head> {
    if let (Some(element), _) = element_of(name)
        && table.find(element).is_none()
        && table.declare_by_rule(element, Some(is_final)).map_err(reason)?.is_none()
    {
        table.declare(element, is_final);
    }
    let class = table.find_or_derive(name).map_err(reason)?;
    if table.class(class).is_final != is_final {
        return Err(format!("{:?} is final in one place and not in another", excerpt(name)));
    }
    Ok(if is_final { Head::Final(class) } else { Head::Open })
}

/// What a key must hold: in words, and as a conversion.
struct Expected<T>(&'static str, T);

type Convert<T> = for<'g> fn(View<'g>) -> Option<T>;
type Borrow<T> = for<'g> fn(View<'g>) -> Option<&'g T>;
type Select = for<'g> fn(View<'g>) -> Option<View<'g>>;

const TEXT: Expected<Borrow<str>> = Expected("a string", |value| value.as_str());
const LIST: Expected<Select> = Expected("an array", |value| (value.kind() == Kind::List).then_some(value));
const OBJECT: Expected<Select> = Expected("an object", |value| (value.kind() == Kind::Map).then_some(value));
const FLAG: Expected<Convert<bool>> = Expected("true or false", |value| match value.value() {
    Value::Bool(flag) => Some(flag),
    _ => None,
});
const NUMBER: Expected<Convert<u32>> = Expected("a whole number", |value| match value.value() {
    Value::I64(number) => number.try_into().ok(),
    _ => None,
});

fn optional<'g, T>(
    object: View<'g>,
    key: &str,
    Expected(what, convert): Expected<impl Fn(View<'g>) -> Option<T>>,
) -> Described<Option<T>> {
    let mut values = object.entries().filter(|(name, _)| name.as_str() == Some(key));
    match (values.next(), values.next()) {
        (None, _) => Ok(None),
        (Some((_, value)), None) => convert(value).map(Some).ok_or_else(|| format!("{key:?} must be {what}")),
        _ => Err(format!("{key:?} is given twice")),
    }
}

fn required<'g, T>(
    object: View<'g>,
    key: &str,
    expected: Expected<impl Fn(View<'g>) -> Option<T>>,
) -> Described<T> {
    optional(object, key, expected)?.ok_or_else(|| format!("{key:?} is missing"))
}

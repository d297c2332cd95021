//! What the format needs to know about Java classes, resolved once into a table of small numbers.

use std::ops::Range;
use std::sync::Arc;

use super::generics::{Form, Head, Slot, Type};
use super::jdk;
use super::serialized::Stream;
use super::version::FlinkVersion;
use super::version::compounds::Compound;
use crate::error::excerpt;
use crate::graph::cell::{LabelId, NO_LABEL};
use crate::graph::label::Labels;
use crate::hash::HashMap;
use crate::{Error, ErrorKind, Kind, Result};

/// A position in a [`Table`].
pub(super) type ClassId = u32;

/// The JVM's own limit.
const MAX_DIMENSIONS: usize = 255;

/// Records can name any number of classes, so a table that has gained this many forgets them.
const MOST_DERIVED: u32 = 1 << 12;

/// How an instance is written.
#[derive(Clone, Copy)]
pub(super) enum Body {
    Null,
    /// One of the eight boxed primitives.
    Boxed(Kind),
    /// An enum, or the class of one constant that has a body.
    Enum {
        family: ClassId,
        constants: Stretch,
    },
    String,
    /// An array of primitives.
    Packed(Kind),
    BigInteger,
    BigDecimal,
    Uuid,
    /// A value that is written as one string, such as a `URI`.
    Text,
    Compound(&'static Compound),
    BitSet,
    EnumSet {
        /// Whether it is for enums of more than 64 constants.
        is_jumbo: bool,
    },
    /// A `Class`.
    ClassName,
    /// Written by Java's own serialization.
    Serialized(Stream),
    Object(Object),
    Container(Container),
    /// Known by name only: abstract, or just mentioned by a descriptor.
    Undescribed,
    /// Written by a serializer of its own, which we do not have.
    Unsupported,
    /// This version of Flink fails on it.
    Unwritten,
}

/// Consecutive entries of one of the table's lists.
#[derive(Clone, Copy, Default)]
pub(super) struct Stretch {
    pub start: u32,
    pub len: u32,
}

impl Stretch {
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// A class that is written field by field.
#[derive(Clone, Copy, Default)]
pub(super) struct Object {
    pub fields: Stretch,
    /// With sticky hints, these are entries of [`Table::variables_by_name`], and include the inherited ones.
    pub variables: Stretch,
    /// How many type parameters its superclasses have; or, with sticky hints, how many of those its fields use.
    pub inherited: u32,
}

/// A collection, a map, or an array of objects.
#[derive(Clone, Copy)]
pub(super) struct Container {
    /// A list, a set or a map.
    pub kind: Kind,
    pub layout: Layout,
    /// The fewest and the most items or entries.
    pub sizes: (u32, u32),
    pub holds_null: bool,
    /// Java would merge equal members or keys, unless there is a comparator.
    pub distinct: bool,
    /// If it is sorted: the label of the record that holds it beside its comparator.
    pub with_comparator: LabelId,
}

#[derive(Clone, Copy)]
pub(super) enum Layout {
    Ordinary,
    /// `List.of` and its kin, which have no room to say that an item is null.
    Immutable,
    /// The class says how many items there are.
    Fixed,
    Array(Form, ClassId),
    /// The class of the array behind it follows its size.
    Typed,
    /// Each item has its class, whatever was declared.
    Unhinted,
}

impl Container {
    pub const fn new(kind: Kind) -> Self {
        Self {
            kind,
            layout: Layout::Ordinary,
            sizes: (0, u32::MAX),
            holds_null: true,
            distinct: !matches!(kind, Kind::List),
            with_comparator: NO_LABEL,
        }
    }

    pub fn is_sorted(self) -> bool {
        self.with_comparator != NO_LABEL
    }

    /// Whether it is written as `ArrayList` or `HashMap` is, and takes whatever they do.
    #[inline]
    pub fn is_ordinary(self) -> bool {
        matches!(self.layout, Layout::Ordinary) && self.holds_null && !self.is_sorted()
    }

    #[inline]
    pub fn holds(self, size: u32) -> bool {
        (self.sizes.0..=self.sizes.1).contains(&size)
    }
}

#[derive(Clone)]
pub(super) struct Class {
    pub name: Box<str>,
    /// The name as a record spells it.
    pub spelling: Box<[u8]>,
    pub body: Body,
    pub is_final: bool,
    /// Its registration.
    pub id: Option<u32>,
    /// What its nodes are called, among the table's labels.
    pub label: LabelId,
}

#[derive(Clone, Copy)]
pub(super) struct Constant {
    pub class: ClassId,
    pub label: LabelId,
}

#[derive(Clone)]
pub(super) struct Table {
    pub version: FlinkVersion,
    pub classes: Vec<Class>,
    pub fields: Vec<Slot>,
    pub constants: Vec<Constant>,
    pub types: Vec<Type>,
    /// How many type variables all the classes have.
    pub variables: u32,
    /// With sticky hints, a variable is known by its name: the number of each name, and that of each class's variables.
    pub variable_names: HashMap<Box<str>, u32>,
    pub variables_by_name: Vec<u32>,
    pub labels: Labels,
    by_name: HashMap<Box<str>, ClassId>,
    pub by_spelling: HashMap<Box<[u8]>, ClassId>,
    pub by_id: HashMap<u32, ClassId>,
    /// The label of a container, with the class of its elements.
    qualified: HashMap<(ClassId, ClassId), LabelId>,
    /// The table as it was before records added to it, and how often they have.
    original: Option<Arc<Table>>,
    derived: u32,
}

impl Table {
    pub fn new(version: FlinkVersion) -> Self {
        let (classes, fields, constants, variables, variable_names, variables_by_name) = Default::default();
        let (labels, by_name, by_spelling, by_id, qualified, original, derived) = Default::default();
        // The first type is the one that hints at nothing.
        let types = vec![Type { head: Head::Open, arguments: Stretch::default() }];
        Self {
            version,
            classes,
            fields,
            constants,
            types,
            variables,
            variable_names,
            variables_by_name,
            labels,
            by_name,
            by_spelling,
            by_id,
            qualified,
            original,
            derived,
        }
    }

    #[inline]
    pub fn class(&self, class: ClassId) -> &Class {
        &self.classes[class as usize]
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<ClassId> {
        self.by_name.get(name).copied()
    }

    /// Adds a class that is known by name only, so far.
    pub fn declare(&mut self, name: &str, is_final: bool) -> ClassId {
        let (class, spelling) =
            (self.classes.len() as ClassId, super::write::spell_class_name(name, self.version));
        self.by_name.insert(name.into(), class);
        self.by_spelling.insert(spelling.clone(), class);
        self.classes.push(Class {
            name: name.into(),
            spelling,
            body: Body::Undescribed,
            is_final,
            id: None,
            label: NO_LABEL,
        });
        class
    }

    /// Keeps a class's place, but lets no name lead to it.
    pub fn forget(&mut self, class: ClassId) {
        let Class { name, spelling, .. } = &self.classes[class as usize];
        self.by_name.remove(name);
        self.by_spelling.remove(spelling);
    }

    /// Adds a class that its name alone says how to write, if it is one.
    pub fn declare_by_rule(&mut self, name: &str, is_final: Option<bool>) -> Result<Option<ClassId>> {
        let Some((body, kind, is_usually_final)) = jdk::by_rule(name, self.version) else { return Ok(None) };
        let class = self.declare(name, is_final.unwrap_or(is_usually_final));
        self.define(class, body, kind, &[]).map(|()| Some(class))
    }

    pub fn refuse(&mut self, class: ClassId) {
        self.classes[class as usize].body = Body::Unsupported;
    }

    /// Gives a class its body, and its nodes the class's name and these `members`.
    pub fn define(&mut self, class: ClassId, body: Body, kind: Kind, members: &[&str]) -> Result<()> {
        let label = self.label(class, kind, 0, members)?;
        let class = &mut self.classes[class as usize];
        (class.body, class.label) = (body, label);
        Ok(())
    }

    pub fn define_container(
        &mut self,
        class: ClassId,
        mut container: Container,
        is_sorted: bool,
    ) -> Result<()> {
        if is_sorted {
            let contents = if container.kind == Kind::Map { "entries" } else { "items" };
            container.with_comparator = self.label(class, Kind::Record, 0, &["comparator", contents])?;
        }
        self.define(class, Body::Container(container), container.kind, &[])
    }

    /// Each constant is a name and a class, which is `family` itself unless the constant has a body.
    pub fn define_enum(&mut self, family: ClassId, members: &[(&str, ClassId)]) -> Result<()> {
        let constants = Stretch { start: self.constants.len() as u32, len: members.len() as u32 };
        self.classes[family as usize].body = Body::Enum { family, constants };
        for (ordinal, &(name, class)) in (0..).zip(members) {
            let label = self.label(family, Kind::Variant, ordinal, &[name])?;
            self.constants.push(Constant { class, label });
            self.classes[class as usize].body = Body::Enum { family, constants };
        }
        Ok(())
    }

    fn label(&mut self, class: ClassId, kind: Kind, index: u32, members: &[&str]) -> Result<LabelId> {
        let mut draft = self.labels.draft(&self.classes[class as usize].name);
        members.iter().for_each(|member| draft.add(member));
        draft.finish(kind, index)
    }

    /// Gives `class` the registration `id`, and takes it from any class that had it.
    pub fn register(&mut self, id: u32, class: ClassId) {
        if let Some(displaced) = self.by_id.insert(id, class) {
            self.set_id(displaced, None);
        }
        self.set_id(class, Some(id));
    }

    /// The constants of an enum go by its registration, even those with a class of their own.
    fn set_id(&mut self, class: ClassId, id: Option<u32>) {
        self.classes[class as usize].id = id;
        if let Body::Enum { constants, .. } = self.class(class).body {
            for constant in &self.constants[constants.range()] {
                self.classes[constant.class as usize].id = id;
            }
        }
    }

    /// For adding what a record needs. A shared table is copied.
    fn extend(table: &mut Arc<Table>) -> &mut Table {
        let original = table.original.clone().unwrap_or_else(|| Arc::clone(table));
        let table = Arc::make_mut(table);
        (table.original, table.derived) = (Some(original), table.derived + 1);
        table
    }

    /// Call it between records.
    #[inline]
    pub fn trim(table: &mut Arc<Table>) {
        if table.derived > MOST_DERIVED
            && let Some(original) = table.original.clone()
        {
            *table = original;
        }
    }

    /// As [`Table::find_or_derive`]. A shared table is copied only if there is something to add.
    pub fn resolve(table: &mut Arc<Table>, name: &str) -> Result<ClassId> {
        match table.innermost_known(name)? {
            (Some(class), 0) => Ok(class),
            _ => Self::extend(table).find_or_derive(name),
        }
    }

    /// The label `container<element>`, for a container whose items do not show the class that it is for.
    pub fn qualify(table: &mut Arc<Table>, container: ClassId, element: ClassId) -> Result<LabelId> {
        if let Some(&label) = table.qualified.get(&(container, element)) {
            return Ok(label);
        }
        let table = Self::extend(table);
        let name = format!("{}<{}>", table.class(container).name, table.class(element).name);
        let kind = table.labels.get(table.class(container).label).kind;
        let label = table.labels.draft(&name).finish(kind, 0)?;
        table.qualified.insert((container, element), label);
        Ok(label)
    }

    /// Finds a class, or adds it if it is known by rule, or is an array of a known one.
    pub fn find_or_derive(&mut self, name: &str) -> Result<ClassId> {
        let (known, missing) = self.innermost_known(name)?;
        let mut class = match known {
            Some(class) => class,
            None => self.declare_by_rule(element_of(name).0.unwrap_or(name), None)?.expect("it has a rule"),
        };
        for start in (0..missing).rev() {
            let element = self.class(class);
            let form = match (element.is_final, element.name.starts_with('[')) {
                (true, _) => Form::Nullable,
                (false, true) => Form::Row,
                (false, false) => Form::Any,
            };
            let container = Container { layout: Layout::Array(form, class), ..Container::new(Kind::List) };
            class = self.declare(&name[start..], element.is_final);
            self.define_container(class, container, false)?;
        }
        Ok(class)
    }

    /// The first known class on the way from an array to its element, and how many dimensions it lacks. The class
    /// is `None` for an element that is known by rule, and has yet to be added.
    fn innermost_known(&self, name: &str) -> Result<(Option<ClassId>, usize)> {
        let (element, dimensions) = element_of(name);
        if dimensions > MAX_DIMENSIONS {
            return Err(not_a_class(name));
        }
        let array = (0..dimensions).find_map(|missing| Some((self.find(&name[missing..])?, missing)));
        match (array, element) {
            (Some((class, missing)), _) => Ok((Some(class), missing)),
            (None, Some(element)) => match self.find(element) {
                None if jdk::by_rule(element, self.version).is_none() => Err(unknown(element)),
                class => Ok((class, dimensions)),
            },
            (None, None) => Err(not_a_class(name)),
        }
    }

    /// Why an instance of a class with no usable body can be neither read nor written.
    #[cold]
    pub fn refusal(&self, class: ClassId) -> Error {
        match self.class(class) {
            Class { body: Body::Unsupported, name, .. } => ErrorKind::UnsupportedClass(excerpt(name)).into(),
            Class { body: Body::Unwritten, name, .. } => {
                Error::malformed(format!("Flink {} cannot write a {:?}", self.version, excerpt(name)))
            }
            Class { name, .. } => unknown(name),
        }
    }

    /// The enum, for the class of one of its constants; and otherwise `class` itself.
    pub fn family(&self, class: ClassId) -> ClassId {
        if let Body::Enum { family, .. } = self.class(class).body { family } else { class }
    }
}

impl Body {
    pub fn has_instances(self) -> bool {
        !matches!(self, Body::Undescribed | Body::Unsupported | Body::Unwritten)
    }
}

/// The two parts of a name that [`Table::qualify`] gave, or else the whole name.
pub(super) fn unqualified(name: &str) -> (&str, Option<&str>) {
    let parts = name.strip_suffix('>').and_then(|name| name.split_once('<'));
    parts.map_or((name, None), |(container, element)| (container, Some(element)))
}

/// The class inside all the dimensions of an array, unless that is primitive, and how many there are.
pub(super) fn element_of(name: &str) -> (Option<&str>, usize) {
    let inner = name.trim_start_matches('[');
    match name.len() - inner.len() {
        0 => (Some(name), 0),
        dimensions => {
            let element = inner.strip_prefix('L').and_then(|element| element.strip_suffix(';'));
            (element.filter(|element| !element.starts_with('[')), dimensions)
        }
    }
}

/// The message for an unknown class offers a command with the name in it, so the name must be harmless.
fn unknown(name: &str) -> Error {
    if is_plausible(name) { ErrorKind::UnknownClass(excerpt(name)).into() } else { not_a_class(name) }
}

pub(super) fn is_plausible(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || "_$".contains(first))
        && name.chars().all(|c| c.is_alphanumeric() || "_$./-".contains(c))
}

fn not_a_class(name: &str) -> Error {
    Error::malformed(format!("{:?} is not the name of a Java class", excerpt(name)))
}

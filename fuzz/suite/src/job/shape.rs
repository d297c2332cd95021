//! What a serializer's values are made of, as Java's reflection tells it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::value::{Value, short_name};

/// A place among [`Shapes::all`].
pub(super) type Id = usize;

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Shape {
    pub r#type: String,
    #[serde(flatten)]
    pub form: Form,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Form {
    /// It is made from text. The first is a plain value.
    Leaf {
        edges: Vec<String>,
    },
    List {
        item: Slot,
    },
    Map {
        key: Slot,
        value: Slot,
    },
    Object {
        maker: String,
        arguments: Vec<Slot>,
        fields: Vec<Slot>,
    },
    /// A class and its subclasses.
    Either {
        options: Vec<Id>,
    },
    Unbuilt {
        reason: String,
    },
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Slot {
    pub name: String,
    pub shape: Id,
    pub nullable: bool,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Shapes {
    pub root: Id,
    #[serde(rename = "shapes")]
    pub all: Vec<Shape>,
    pub constants: Constants,
    /// Values of each class whose own code turns down most others.
    #[serde(skip)]
    pub samples: BTreeMap<Id, Vec<Value>>,
}

/// What the job's code mentions.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Constants {
    pub numbers: Vec<i64>,
    pub texts: Vec<String>,
}

impl Constants {
    /// Those that may be the size of something.
    pub fn lengths(&self) -> impl Iterator<Item = u32> {
        self.numbers
            .iter()
            .filter_map(|&number| u32::try_from(number).ok())
            .filter(|len| (6..1 << 15).contains(len))
    }
}

impl Form {
    /// In the order of a value's children. Those of a collection come round again.
    pub fn slots(&self) -> Vec<&Slot> {
        match self {
            Self::List { item } => vec![item],
            Self::Map { key, value } => vec![key, value],
            Self::Object { arguments, fields, .. } => arguments.iter().chain(fields).collect(),
            _ => Vec::new(),
        }
    }
}

impl Shapes {
    /// Every shape that a value can have, after those inside it, with the first field that leads to it.
    pub fn inside_out(&self) -> Vec<(Id, Option<String>)> {
        let mut order = Vec::new();
        self.visit(self.root, None, &mut BTreeSet::new(), &mut order);
        order
    }

    fn visit(
        &self,
        id: Id,
        field: Option<String>,
        met: &mut BTreeSet<Id>,
        order: &mut Vec<(Id, Option<String>)>,
    ) {
        if !met.insert(id) {
            return;
        }
        let shape = &self.all[id];
        if let Form::Either { options } = &shape.form {
            options.iter().for_each(|&option| self.visit(option, field.clone(), met, order));
        }
        for slot in shape.form.slots() {
            self.visit(slot.shape, shape.title_of(slot).or(field.clone()), met, order);
        }
        order.push((id, field));
    }
}

impl Shape {
    /// `Class.field`, if this is an object.
    pub fn title_of(&self, slot: &Slot) -> Option<String> {
        matches!(self.form, Form::Object { .. })
            .then(|| format!("{}.{}", short_name(&self.r#type), slot.name))
    }
}

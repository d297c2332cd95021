//! Finding the Java class that a value stands for: by its kind, or by its label once in each record.

use std::sync::Arc;

use super::{Writer, misfit};
use crate::error::excerpt;
use crate::graph::cell::{Cell, LabelId, NO_LABEL};
use crate::graph::label::Label;
use crate::kryo::class::{Body, ClassId, Container, Layout, Table, unqualified};
use crate::kryo::jdk;
use crate::kryo::version::Version;
use crate::{Error, ErrorKind, Kind, Result};

impl<V: Version> Writer<'_, V> {
    #[inline(always)]
    pub(super) fn class_of(&mut self, cell: Cell) -> Result<ClassId> {
        match cell.label() {
            NO_LABEL => natural(cell.kind()),
            label => self.memory.classes.get(label).map_or_else(|| self.class_of_new(label), Ok),
        }
    }

    #[inline(never)]
    fn class_of_new(&mut self, label: LabelId) -> Result<ClassId> {
        let class = class_named(self.table, self.graph.labels.get(label))?;
        self.memory.classes.allocate();
        self.memory.classes.get_or_insert(label, class);
        Ok(class)
    }
}

#[inline(always)]
pub(super) fn natural(kind: Kind) -> Result<ClassId> {
    jdk::natural(kind).ok_or_else(|| no_such_type(kind))
}

#[cold]
fn no_such_type(kind: Kind) -> Error {
    misfit(format!("{kind}, a type that Java does not have"))
}

/// The class whose values are read with exactly this label.
pub(in crate::kryo) fn class_named(table: &mut Arc<Table>, label: Label<'_>) -> Result<ClassId> {
    let name = label.type_name();
    if name.is_empty() {
        return Err(misfit(format!("a {} with no class name", label.kind)));
    }
    if let (container, Some(element)) = unqualified(name)
        && let Some(class) = table.find(container)
        && let Body::EnumSet { .. } | Body::Container(Container { layout: Layout::Typed, .. }) =
            table.class(class).body
        && table.labels.get(table.class(class).label).kind == label.kind
    {
        return class_mentioned(table, element).map(|_| class);
    }
    let class = class_mentioned(table, name)?;
    let known = table.class(class);
    let (class, expected) = match known.body {
        body if !body.has_instances() => return Err(as_misfit(table.refusal(class))),
        Body::Enum { constants, .. } => match table.constants[constants.range()]
            .get(label.variant_index as usize)
        {
            Some(constant) => (constant.class, constant.label),
            None => {
                return Err(misfit(format!("{:?} has no constant {}", excerpt(name), label.variant_index)));
            }
        },
        Body::Container(container) if container.is_sorted() && label.kind == Kind::Record => {
            (class, container.with_comparator)
        }
        _ => (class, known.label),
    };
    if expected == NO_LABEL {
        return Err(misfit(format!("the name {:?}, whose values are read with no name", excerpt(name))));
    }
    let expected = table.labels.get(expected);
    if expected == label {
        return Ok(class);
    }
    Err(misfit(format!("{}, where Java has {}", describe(label), describe(expected))))
}

/// The class of that name, which need have no instances.
pub(super) fn class_mentioned(table: &mut Arc<Table>, name: &str) -> Result<ClassId> {
    table.find(name).map_or_else(|| Table::resolve(table, name), Ok).map_err(as_misfit)
}

fn as_misfit(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Malformed(reason) => misfit(reason),
        kind => misfit(kind.to_string()),
    }
}

fn describe(label: Label<'_>) -> String {
    let members = excerpt(&label.members().collect::<Vec<_>>().join(", "));
    let members = if label.kind.needs_label() { format!(" of {members:?}") } else { String::new() };
    format!("{} {:?}{members}", label.kind, excerpt(label.type_name()))
}

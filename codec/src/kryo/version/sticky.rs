//! Type arguments, as Kryo 2.24 follows them.
//!
//! A field tells its arguments, one level deep, to the serializer of the value in it. A collection uses them once.
//! An array or a generic class keeps them, for every later instance that is not told others, until a null or a
//! reference makes it forget. A variable that has no argument is looked up by its name, in the objects around.

use indexmap::IndexSet;

use crate::hash::{HashMap, Hasher};
use crate::kryo::class::{Body, ClassId, Container, Layout, Object, Table};
use crate::kryo::generics::{Form, Head, NO_HINT, Run, Slot, Slots, TypeId};

/// The hint of a slot that says that there are no arguments. One with [`NO_HINT`] says nothing. Each later number
/// is a list of arguments.
const NO_ARGUMENTS: TypeId = 1;

/// What the serializer of a class remembers.
#[derive(Clone, Copy)]
struct Memory {
    told: TypeId,
    /// What the class's variables were when its fields were last worked out.
    variables: TypeId,
}

#[derive(Default)]
pub(in crate::kryo) struct Sticky {
    lists: IndexSet<Box<[Head]>, Hasher>,
    draft: Vec<Head>,
    classes: HashMap<ClassId, Memory>,
    /// What each name of a variable stands for here, and each binding with the one that it hides.
    bound: Vec<Head>,
    hidden: Vec<(u32, Head)>,
}

impl Sticky {
    pub fn reset(&mut self, table: &Table) {
        self.lists.clear();
        self.classes.clear();
        self.hidden.clear();
        self.bound.clear();
        self.bound.resize(table.variable_names.len(), Head::Unbound);
    }

    fn list(&self, hint: TypeId) -> &[Head] {
        hint.checked_sub(NO_ARGUMENTS + 1).map_or(&[], |index| &self.lists[index as usize])
    }

    fn number_draft(&mut self) -> TypeId {
        let known = self.lists.get_index_of(&self.draft[..]);
        known.unwrap_or_else(|| self.lists.insert_full(self.draft[..].into()).0) as TypeId + NO_ARGUMENTS + 1
    }

    /// As [`Run::advance`].
    #[inline]
    pub fn advance(&mut self, run: &mut Run, table: &Table) -> Option<(u32, Slot)> {
        let cell = run.step()?;
        let slot = *run.declared(cell, table);
        Some((cell, if run.slots == Slots::Fields { self.field(table, slot, run.variables()) } else { slot }))
    }

    fn field(&mut self, table: &Table, slot: Slot, variables: TypeId) -> Slot {
        let declared = table.types[slot.hint as usize];
        let types = match slot.form {
            Form::Variable => std::slice::from_ref(&declared),
            _ => &table.types[declared.arguments.range()],
        };
        let mut draft = std::mem::take(&mut self.draft);
        draft.clear();
        draft.extend(types.iter().map(|each| match each.head {
            Head::Variable(position) => self.list(variables)[position as usize],
            head => head,
        }));
        self.draft = draft;
        let first = self.draft.first().copied().unwrap_or(Head::Unbound);
        let hint = if first == Head::Unbound { NO_ARGUMENTS } else { self.number_draft() };
        match slot.form {
            Form::Variable => Slot::of(first.final_class(), Form::Nullable, hint),
            _ => Slot { hint, ..slot },
        }
    }

    /// Call it for each value whose class is known, null or not, before its marker.
    #[inline]
    pub fn tell(&mut self, table: &Table, class: ClassId, hint: TypeId) {
        let variables = match table.class(class).body {
            _ if hint == NO_HINT => return,
            Body::Object(object) if object.variables.len != 0 => self.resolve(table, object, hint),
            Body::Container(Container { layout: Layout::Array(..), .. }) => NO_HINT,
            _ => return,
        };
        self.classes.insert(class, Memory { told: hint, variables });
    }

    /// Call it for a marker that is null or a reference.
    #[inline]
    pub fn forget(&mut self, table: &Table, class: ClassId) {
        self.tell(table, class, NO_ARGUMENTS);
    }

    fn resolve(&mut self, table: &Table, object: Object, hint: TypeId) -> TypeId {
        let (mut draft, own) = (std::mem::take(&mut self.draft), own_variables(object));
        draft.clear();
        draft.extend(table.variables_by_name[object.variables.range()].iter().enumerate().map(
            |(position, &name)| {
                let argument =
                    self.list(hint).get(position).filter(|&&head| position < own && head != Head::Unbound);
                *argument.unwrap_or(&self.bound[name as usize])
            },
        ));
        self.draft = draft;
        self.number_draft()
    }

    /// Binds an object's type variables until its run is [left](Sticky::leave).
    pub fn enter(&mut self, table: &Table, class: ClassId, object: Object, start: u32) -> Run {
        let bindings = self.hidden.len() as u32;
        if object.variables.len == 0 {
            return Run::of_fields(object, start, bindings, NO_HINT);
        }
        let memory = match self.classes.get(&class) {
            Some(&memory @ Memory { told: NO_ARGUMENTS, .. }) => memory,
            Some(&Memory { told, .. }) => Memory { told, variables: self.resolve(table, object, told) },
            // A serializer is made when its class is first met or, if that is registered, before any record.
            None if table.class(class).id.is_none() => {
                Memory { told: NO_ARGUMENTS, variables: self.resolve(table, object, NO_ARGUMENTS) }
            }
            None => {
                self.draft.clear();
                self.draft.resize(object.variables.len as usize, Head::Unbound);
                Memory { told: NO_ARGUMENTS, variables: self.number_draft() }
            }
        };
        self.classes.insert(class, memory);
        for position in 0..own_variables(object) {
            let name = table.variables_by_name[object.variables.start as usize + position];
            let head = self.list(memory.variables)[position];
            if head != Head::Unbound {
                self.hidden.push((name, std::mem::replace(&mut self.bound[name as usize], head)));
            }
        }
        Run::of_fields(object, start, bindings, memory.variables)
    }

    #[inline]
    pub fn leave(&mut self, run: &Run) {
        while run.slots == Slots::Fields
            && self.hidden.len() > run.bindings as usize
            && let Some((name, head)) = self.hidden.pop()
        {
            self.bound[name as usize] = head;
        }
    }

    /// The slots of the children of a container that is in `slot`.
    pub fn children(&mut self, table: &Table, slot: Slot, container: Container) -> [Slot; 2] {
        match container.layout {
            Layout::Ordinary | Layout::Immutable => {
                [0, container.kind.stride() as usize - 1].map(|position| {
                    let class = self.list(slot.hint).get(position).and_then(|head| head.final_class());
                    Slot::of(class, Form::Nullable, NO_HINT)
                })
            }
            Layout::Array(form, class) => {
                let told = self.classes.get(&slot.class).map_or(NO_ARGUMENTS, |memory| memory.told);
                if form == Form::Any {
                    return [Slot { hint: told, ..Slot::ANY }; 2];
                }
                self.tell(table, class, told);
                [Slot { form, class, hint: NO_HINT }; 2]
            }
            Layout::Fixed | Layout::Typed | Layout::Unhinted => [Slot::ANY; 2],
        }
    }
}

/// How many of its variables the class declares itself. They come first.
fn own_variables(object: Object) -> usize {
    (object.variables.len - object.inherited) as usize
}

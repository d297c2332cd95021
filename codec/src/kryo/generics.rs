//! Slots, and the type arguments that decide their form.
//!
//! Where a declared type is final, Kryo leaves the class out. It follows type arguments to find such
//! types, so reader and writer must both follow them just as it does, oddities included. [`Scope`] does so
//! for Kryo 5, and [`Sticky`](super::version::sticky::Sticky) for Kryo 2.24.

use super::class::{Body, ClassId, Container, Layout, Object, Stretch, Table};

/// A position among the table's types. Its arguments are the hints for the value in a slot.
pub(super) type TypeId = u32;
pub(super) const NO_HINT: TypeId = 0;

#[derive(Clone, Copy)]
pub(super) struct Type {
    pub head: Head,
    pub arguments: Stretch,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Head {
    Final(ClassId),
    Open,
    Variable(u32),
    /// A variable that nothing binds.
    Unbound,
}

impl Head {
    #[inline]
    pub fn final_class(self) -> Option<ClassId> {
        if let Head::Final(class) = self { Some(class) } else { None }
    }
}

/// What stands before a value's body.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
// A slot with padding would be copied in overlapping pieces, which stalls the loads that follow.
#[repr(u32)]
pub(super) enum Form {
    /// Its class, and a marker if that is tracked.
    #[default]
    Any,
    /// A marker.
    Nullable,
    /// A marker if its class is tracked.
    Plain,
    /// As `Nullable`, for a row of an array. It may refer back to a row of a narrower class.
    Row,
    /// A field of a variable type, which is `Any` or `Nullable` once the variable is known.
    Variable,
    /// Nothing: this is the rest of a sorted container, after its comparator.
    Contents,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Slot {
    pub form: Form,
    /// Unused if the form is `Any` or `Variable`.
    pub class: ClassId,
    pub hint: TypeId,
}

impl Slot {
    pub const ANY: Slot = Slot { form: Form::Any, class: 0, hint: NO_HINT };

    /// `form` if the class is known, and otherwise `Any`.
    #[inline]
    pub fn of(class: Option<ClassId>, form: Form, hint: TypeId) -> Slot {
        class.map_or(Slot { hint, ..Slot::ANY }, |class| Slot { form, class, hint })
    }

    /// Whether this slot may refer back to a value of class `actual`, which is not its own.
    pub fn takes_narrower(self, table: &Table, actual: ClassId) -> bool {
        let is_array =
            matches!(table.class(actual).body, Body::Container(Container { layout: Layout::Array(..), .. }));
        self.form == Form::Row && is_array
    }
}

/// The children of one container: their cells, and the slot of each.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub start: u32,
    pub next: u32,
    pub end: u32,
    pub slots: Slots,
    /// For the children at even positions, and at odd ones.
    pair: [Slot; 2],
    /// For an object: the first of its fields, and how many bindings there were before its own.
    first_field: u32,
    pub bindings: u32,
}

/// Where a run's slots come from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Slots {
    /// Each is [`Slot::ANY`].
    #[default]
    Untyped,
    Pair,
    Fields,
}

impl Run {
    #[inline(always)]
    pub fn new(start: u32, len: u32, pair: [Slot; 2]) -> Run {
        let slots = if pair[0] == Slot::ANY && pair[1] == Slot::ANY { Slots::Untyped } else { Slots::Pair };
        Run { start, next: start, end: start + len, slots, pair, first_field: 0, bindings: 0 }
    }

    /// For an object. `variables` is kept for whoever resolves its fields.
    #[inline(always)]
    pub fn of_fields(object: Object, start: u32, bindings: u32, variables: TypeId) -> Run {
        let pair = [Slot { hint: variables, ..Slot::ANY }, Slot::ANY];
        let (end, first_field) = (start + object.fields.len, object.fields.start);
        Run { start, next: start, end, slots: Slots::Fields, pair, first_field, bindings }
    }

    pub fn variables(&self) -> TypeId {
        self.pair[0].hint
    }

    /// The next child's cell.
    #[inline(always)]
    pub fn step(&mut self) -> Option<u32> {
        if self.next == self.end {
            return None;
        }
        self.next += 1;
        Some(self.next - 1)
    }

    /// The next child's cell and slot.
    #[inline(always)]
    pub fn advance(&mut self, table: &Table, scope: &Scope) -> Option<(u32, Slot)> {
        let cell = self.step()?;
        match *self.declared(cell, table) {
            Slot { form: Form::Variable, hint, .. } => {
                Some((cell, Slot::of(scope.final_class(table, hint), Form::Nullable, hint)))
            }
            slot => Some((cell, slot)),
        }
    }

    /// The slot of the child in `cell`, before any type variable is resolved.
    #[inline(always)]
    pub fn declared<'a>(&'a self, cell: u32, table: &'a Table) -> &'a Slot {
        let position = cell - self.start;
        match self.slots {
            Slots::Fields => &table.fields[(self.first_field + position) as usize],
            _ => &self.pair[position as usize % 2],
        }
    }
}

/// What type variables stand for here. As in Kryo, a binding holds for everything inside the object that
/// made it, even another object of that class with no arguments of its own.
#[derive(Default)]
pub(super) struct Scope {
    /// Never [`Head::Variable`].
    bound: Vec<Head>,
    /// Each binding in force, with the one that it hides.
    hidden: Vec<(u32, Head)>,
}

impl Scope {
    #[inline]
    pub fn reset(&mut self, table: &Table) {
        self.unbind(0);
        self.bound.resize(table.variables as usize, Head::Unbound);
    }

    #[inline]
    fn resolve(&self, table: &Table, declared: TypeId) -> Head {
        match table.types[declared as usize].head {
            Head::Variable(variable) => self.bound[variable as usize],
            head => head,
        }
    }

    #[inline]
    fn final_class(&self, table: &Table, declared: TypeId) -> Option<ClassId> {
        self.resolve(table, declared).final_class()
    }

    /// The class of a collection's items if `hint` fixes it, and the hint that they get.
    #[inline(always)]
    pub fn items(&self, table: &Table, hint: TypeId) -> (Option<ClassId>, TypeId) {
        match table.types[hint as usize].arguments {
            Stretch { len: 0, .. } => (None, NO_HINT),
            Stretch { start, len } => (self.final_class(table, start), start + len - 1),
        }
    }

    /// Whether `hint` fixes the class of a collection's items.
    #[inline(always)]
    pub fn is_hinted(&self, table: &Table, hint: TypeId) -> bool {
        self.items(table, hint).0.is_some()
    }

    /// The slots of a map's keys and of its values.
    #[inline(always)]
    pub fn entries(&self, table: &Table, hint: TypeId, layout: Layout) -> [Slot; 2] {
        let Stretch { start, len: len @ 2.. } = table.types[hint as usize].arguments else {
            return [Slot::ANY; 2];
        };
        let form = if matches!(layout, Layout::Immutable) { Form::Plain } else { Form::Nullable };
        [(start, start), (start + 1, start + len - 1)]
            .map(|(declared, hint)| Slot::of(self.final_class(table, declared), form, hint))
    }

    /// The slots of a sorted container's comparator and contents. By the time Kryo writes the comparator
    /// of a set with members, it has already moved on to their hint.
    pub fn sorted(&self, table: &Table, contents: Slot, has_members: bool) -> [Slot; 2] {
        let hint = if has_members { self.items(table, contents.hint).1 } else { NO_HINT };
        [Slot { hint, ..Slot::ANY }, contents]
    }

    /// Binds an object's type variables until its run is [left](Scope::leave).
    #[inline(always)]
    pub fn enter(&mut self, table: &Table, object: Object, hint: TypeId, start: u32) -> Run {
        let bindings = self.hidden.len() as u32;
        let arguments = table.types[hint as usize].arguments;
        if arguments.len != 0
            && (object.variables.len..=object.variables.len + object.inherited).contains(&arguments.len)
        {
            // Kryo skips an argument that it cannot resolve, but not its parameter.
            let mut variables = object.variables.range();
            for argument in arguments.range() {
                let head = self.resolve(table, argument as TypeId);
                if matches!(head, Head::Unbound) {
                    continue;
                }
                let Some(variable) = variables.next() else { break };
                self.hidden.push((variable as u32, std::mem::replace(&mut self.bound[variable], head)));
            }
        }
        Run::of_fields(object, start, bindings, NO_HINT)
    }

    #[inline]
    pub fn leave(&mut self, run: &Run) {
        if run.slots == Slots::Fields {
            self.unbind(run.bindings as usize);
        }
    }

    #[inline]
    fn unbind(&mut self, keep: usize) {
        while self.hidden.len() > keep
            && let Some((variable, head)) = self.hidden.pop()
        {
            self.bound[variable as usize] = head;
        }
    }
}

//! Writing the headers of objects, arrays, collections and maps.

use super::output::{put_flagged_length, put_length};
use super::{Frame, Place, Writer, misfit};
use crate::error::excerpt;
use crate::graph::cell::{Cell, NO_LABEL};
use crate::kryo::MAX_IMPLIED_NULLS;
use crate::kryo::class::{Body, ClassId, Container, Layout};
use crate::kryo::generics::{Form, Run, Slot, TypeId};
use crate::kryo::jdk::NULL;
use crate::kryo::keys::Storage;
use crate::kryo::version::Version;
use crate::{Error, ErrorKind, Kind, Result};

/// What a collection's header says about its items.
#[derive(Clone, Copy)]
enum Items {
    /// There is nothing to say: it is empty, or not a collection of the usual kind.
    Unsurveyed,
    Hinted {
        class: ClassId,
        has_null: bool,
    },
    /// All that are not null are of this class, which is `NULL` if all are.
    Alike {
        class: ClassId,
        has_null: bool,
    },
    Mixed,
}

impl<V: Version> Writer<'_, V> {
    /// Writes up to the first child of the node at `place`.
    #[inline(always)]
    pub(super) fn open(&mut self, slot: Slot, place: Place) -> Result<Frame> {
        let cell = place.cell;
        self.values += u64::from(cell.extent());
        let run = match self.table.class(slot.class).body {
            Body::Object(object) if V::RULES.has_sticky_hints => {
                self.memory.sticky.enter(self.table, slot.class, object, cell.start())
            }
            Body::Object(object) => self.memory.scope.enter(self.table, object, slot.hint, cell.start()),
            Body::Container(container) if !V::RULES.describes_items => {
                self.open_counted(slot, container, cell)?
            }
            Body::Container(container) if slot.form == Form::Contents => {
                let items = self.classify_items(slot.hint, container, cell);
                self.contents(slot, Container { distinct: false, ..container }, cell, items)?
            }
            Body::Container(container) if cell.kind() == Kind::Record => {
                self.with_comparator(slot, container, cell)?
            }
            Body::Container(container) => {
                let items = self.classify_items(slot.hint, container, cell);
                self.header(container, cell, items);
                if container.is_sorted() {
                    self.memory.out.push(0);
                }
                self.contents(slot, container, cell, items)?
            }
            _ => unreachable!("nothing else is opened"),
        };
        Ok(Frame { node: place.index, run })
    }

    /// Checks the record that holds a comparator, and gives its second field.
    pub(super) fn contents_beside_comparator(
        &mut self,
        class: ClassId,
        container: Container,
        record: Cell,
    ) -> Result<Cell> {
        let (comparator, contents) = (self.place(record.start()), self.place(record.start() + 1));
        let cell = contents.cell;
        if comparator.cell.kind() == Kind::Null || cell.kind() != container.kind || cell.label() != NO_LABEL {
            let kind = container.kind;
            return Err(self.not_a(class, &format!("must hold a comparator and a {kind} with no name")));
        }
        self.absorb(contents).map(|()| cell)
    }

    #[inline(never)]
    fn with_comparator(&mut self, slot: Slot, container: Container, record: Cell) -> Result<Run> {
        let cell = self.contents_beside_comparator(slot.class, container, record)?;
        let items = self.classify_items(slot.hint, container, cell);
        self.header(container, cell, items);
        let has_members = !matches!(items, Items::Unsurveyed);
        let slots = self.memory.scope.sorted(self.table, Slot { form: Form::Contents, ..slot }, has_members);
        Ok(Run::new(record.start(), 2, slots))
    }

    #[inline(always)]
    fn classify_items(&mut self, hint: TypeId, container: Container, cell: Cell) -> Items {
        if cell.extent() == 0
            || container.kind == Kind::Map
            || matches!(container.layout, Layout::Fixed | Layout::Array(..))
        {
            return Items::Unsurveyed;
        }
        if let (Some(class), _) = self.memory.scope.items(self.table, hint) {
            return Items::Hinted { class, has_null: self.has_null(cell) };
        }
        let (mut class, mut has_null) = (NULL, false);
        for index in cell.start()..cell.start() + cell.extent() {
            // An item with no class is refused when its turn comes, and its path is known.
            match self.class_of(self.place(index).cell) {
                Ok(NULL) => has_null = true,
                Ok(found) if class == NULL || class == found => class = found,
                _ => return Items::Mixed,
            }
        }
        Items::Alike { class, has_null }
    }

    #[inline]
    fn has_null(&self, container: Cell) -> bool {
        self.graph.cells[container.range()].iter().any(|item| item.tag() == Cell::NULL.tag())
    }

    #[inline(always)]
    fn header(&mut self, container: Container, cell: Cell, items: Items) {
        let len = size(cell) as usize;
        match (container.layout, items) {
            (Layout::Fixed, _) => {}
            (_, Items::Unsurveyed) | (Layout::Immutable, Items::Hinted { .. }) => {
                put_length(&mut self.memory.out, len)
            }
            (_, Items::Hinted { has_null, .. }) => put_flagged_length(&mut self.memory.out, has_null, len),
            _ => put_flagged_length(&mut self.memory.out, matches!(items, Items::Alike { .. }), len),
        }
    }

    /// What follows the header and any comparator.
    #[inline(always)]
    fn contents(&mut self, slot: Slot, container: Container, cell: Cell, items: Items) -> Result<Run> {
        self.check(slot.class, container, cell)?;
        let hint = self.memory.scope.items(self.table, slot.hint).1;
        let slots = match (container.layout, items) {
            (Layout::Fixed, _) => [Slot::ANY; 2],
            (Layout::Array(form, class), _) => [Slot { form, class, ..Slot::ANY }; 2],
            (layout, Items::Unsurveyed) => self.memory.scope.entries(self.table, slot.hint, layout),
            (_, Items::Mixed) => [Slot { hint, ..Slot::ANY }; 2],
            (_, Items::Alike { class: NULL, .. }) => return self.only_nulls(cell),
            (layout, Items::Alike { class, has_null } | Items::Hinted { class, has_null }) => {
                let can_say_null = matches!(layout, Layout::Ordinary);
                if has_null && !can_say_null {
                    return Err(
                        self.not_a(slot.class, "cannot be written with null among items of one class")
                    );
                }
                if matches!(items, Items::Alike { .. }) {
                    self.put_class(class);
                    self.memory.out.extend(can_say_null.then_some(u8::from(has_null)).as_slice());
                }
                [Slot { form: if has_null { Form::Nullable } else { Form::Plain }, class, hint }; 2]
            }
        };
        Ok(Run::new(cell.start(), cell.extent(), slots))
    }

    #[inline(always)]
    pub(super) fn check(&mut self, class: ClassId, container: Container, cell: Cell) -> Result<()> {
        if !container.holds(size(cell)) {
            return Err(self.not_a(class, &format!("cannot have a size of {}", size(cell))));
        }
        if !container.holds_null && self.has_null(cell) {
            return Err(self.not_a(class, "cannot hold null"));
        }
        if container.distinct
            && let Some(index) = Storage::of(self.graph, &mut self.memory.long_texts)
                .first_repeat(container.kind, cell.range())
        {
            return Err(self.not_a(class, &format!("cannot hold {:.40} twice", self.view(index as u32))));
        }
        Ok(())
    }

    #[cold]
    fn only_nulls(&mut self, cell: Cell) -> Result<Run> {
        self.implied_nulls += cell.extent() as usize;
        if self.implied_nulls > MAX_IMPLIED_NULLS {
            return Err(ErrorKind::TooManyValues { limit: MAX_IMPLIED_NULLS }.into());
        }
        self.put_class(NULL);
        Ok(Run::new(0, 0, [Slot::ANY; 2]))
    }

    #[cold]
    pub(super) fn not_a(&self, class: ClassId, flaw: &str) -> Error {
        misfit(format!("a {:?} {flaw}", excerpt(&self.table.class(class).name)))
    }
}

/// How many items or entries a container has.
#[inline(always)]
pub(super) fn size(container: Cell) -> u32 {
    container.extent() >> u32::from(container.kind() == Kind::Map)
}

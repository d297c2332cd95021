//! Writing the headers of a version whose collections do not describe their items.

use super::containers::size;
use super::output::{put_length, put_number};
use super::{Writer, misfit};
use crate::graph::cell::Cell;
use crate::kryo::class::{ClassId, Container, Layout};
use crate::kryo::generics::{Form, Run, Slot};
use crate::kryo::jdk::{NULL, OBJECT};
use crate::kryo::version::Version;
use crate::{Kind, Result};

impl<V: Version> Writer<'_, V> {
    pub(super) fn open_counted(&mut self, slot: Slot, mut container: Container, cell: Cell) -> Result<Run> {
        if slot.form == Form::Contents {
            container.distinct = false;
        } else if cell.kind() == Kind::Record {
            self.contents_beside_comparator(slot.class, container, cell)?;
            return Ok(Run::new(cell.start(), 2, [Slot::ANY, Slot { form: Form::Contents, ..slot }]));
        } else if container.is_sorted() {
            self.memory.out.push(0);
        }
        self.check(slot.class, container, cell)?;
        match container.layout {
            Layout::Fixed => {}
            Layout::Array(..) => put_length(&mut self.memory.out, size(cell) as usize),
            _ => put_number(&mut self.memory.out, size(cell)),
        }
        if matches!(container.layout, Layout::Typed) {
            let (implied, stated) = (self.implied_element(cell), self.stated_element(cell)?);
            if stated == Some(implied) {
                return Err(misfit("a list whose name repeats the class of its items"));
            }
            self.put_mention(stated.unwrap_or(implied))?;
        }
        Ok(Run::new(cell.start(), cell.extent(), self.memory.sticky.children(self.table, slot, container)))
    }

    /// The class of all the items that are not null, if there is just one; and otherwise `Object`.
    fn implied_element(&mut self, list: Cell) -> ClassId {
        let mut only = None;
        for index in list.start()..list.start() + list.extent() {
            // An item with no class is refused when its turn comes, and its path is known.
            match self.class_of(self.place(index).cell).map(|class| self.table.family(class)) {
                Ok(NULL) => {}
                Ok(class) if *only.get_or_insert(class) == class => {}
                _ => return OBJECT,
            }
        }
        only.unwrap_or(OBJECT)
    }
}

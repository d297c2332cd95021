//! Opening the containers of a version whose collections do not describe their items.

use super::containers::Frame;
use super::{Reader, Use};
use crate::graph::cell::{LabelId, NO_LABEL};
use crate::kryo::class::{Container, Layout, Table};
use crate::kryo::generics::{Form, Run, Slot};
use crate::kryo::jdk::{NULL, OBJECT};
use crate::kryo::version::Version;
use crate::{Error, Kind, Result};

impl<V: Version> Reader<'_, V> {
    /// Gives the kind and the label of the node in `cell`. With a comparator that is a record, whose second field is
    /// opened here again as the contents.
    pub(super) fn open_counted(
        &mut self,
        slot: Slot,
        (mut container, mut label): (Container, LabelId),
        cell: u32,
        frame: &mut Frame,
    ) -> Result<(Kind, LabelId)> {
        let offset = self.input.at as u32;
        if slot.form == Form::Contents {
            (container.distinct, label) = (false, NO_LABEL);
        } else if container.is_sorted() && self.input.peek()? != 0 {
            let slots = [Slot::ANY, Slot { form: Form::Contents, ..slot }];
            *frame = Frame::new(Run::new(self.reserve(2)?, 2, slots), offset);
            return Ok((Kind::Record, container.with_comparator));
        } else if container.is_sorted() {
            self.input.at += 1;
        }
        let len = match container.layout {
            Layout::Fixed => container.sizes.0,
            Layout::Array(..) => self.input.length()?,
            // To Java the larger ones are negative, and no item follows.
            _ => Some(self.input.uv32()?)
                .filter(|&len| len <= i32::MAX as u32 || !self.input.forgives())
                .unwrap_or(0),
        };
        self.begin(slot.class, container, (false, len), offset, frame)?;
        if matches!(container.layout, Layout::Typed) {
            let (at, element) = (self.input.at, self.class_for(Use::Mention)?);
            if element == NULL {
                return Err(Error::malformed("the array behind a list has no class").at(at));
            }
            self.memory.typed.push((cell, slot.class, element));
            frame.is_typed = true;
        }
        let slots = self.memory.sticky.children(self.table, slot, container);
        let cells = u64::from(len) << u32::from(container.kind == Kind::Map);
        frame.run = Run::new(self.reserve(cells)?, cells as u32, slots);
        Ok((container.kind, label))
    }

    /// Puts the class of a list's elements in its name, unless its items imply that class.
    pub(super) fn close_typed(&mut self, frame: &Frame) -> Result<()> {
        let (cell, class, element) = self.memory.typed.pop().expect("it was opened");
        if element != frame.only_class().unwrap_or(OBJECT) {
            let label =
                Table::qualify(self.table, class, element).map_err(|error| error.at(self.input.at))?;
            self.memory.cells[cell as usize] = self.node(self.memory.cells[cell as usize], label);
        }
        Ok(())
    }
}

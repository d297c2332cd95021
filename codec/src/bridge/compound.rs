//! A container being written. Its children wait on the writer's stack, and are stored together at its end.

use serde::{Serialize, ser};

use super::fault::Fault;
use super::write::{Case, Writer, Written};
use crate::Kind;
use crate::graph::cell::Cell;

pub(super) struct Compound<'w> {
    writer: &'w mut Writer,
    kind: Kind,
    type_name: &'static str,
    /// The variant whose payload this is.
    case: Option<Case>,
    first_child: usize,
    first_name: usize,
}

impl<'w> Compound<'w> {
    #[inline]
    pub fn new(writer: &'w mut Writer, kind: Kind, type_name: &'static str, case: Option<Case>) -> Self {
        let (first_child, first_name) = (writer.children.len(), writer.names.len());
        Self { writer, kind, type_name, case, first_child, first_name }
    }

    fn add<T: Serialize + ?Sized>(&mut self, name: Option<&'static str>, value: &T) -> Result<(), Fault> {
        let cell = self.writer.value(value).map_err(|fault| self.blame(fault, name))?;
        self.writer.children.push(cell);
        self.writer.names.extend(name);
        Ok(())
    }

    /// Stores a stand-in for this container that ends at the child which failed, for the path to go through.
    #[cold]
    fn blame(&mut self, fault: Fault, name: Option<&'static str>) -> Fault {
        let offset = self.writer.children.len() - self.first_child;
        let stand_in = Compound::new(self.writer, self.kind, self.type_name, None);
        // Only the step into a map's value looks at another child, its key.
        let fault = if self.kind == Kind::Map && offset % 2 == 1 {
            let key = stand_in.writer.children[stand_in.first_child - 1];
            stand_in.writer.children.extend([key, Cell::NULL]);
            stand_in.blamed(fault, 1)
        } else {
            stand_in.writer.names.extend(name);
            stand_in.blamed(fault, if name.is_some() { 0 } else { offset })
        };
        match self.case {
            Some(case) => self.writer.blame_variant(fault, case),
            None => fault,
        }
    }

    fn blamed(mut self, fault: Fault, offset: usize) -> Fault {
        if self.kind == Kind::Record {
            self.writer.children.push(Cell::NULL);
        }
        let unfinished = self.close();
        self.writer.blame(fault, unfinished, offset)
    }

    fn close(&mut self) -> Written {
        self.kind.check_children((self.writer.children.len() - self.first_child) as u32)?;
        let mut draft = self.writer.graph.labels.draft(self.type_name);
        self.writer.names[self.first_name..].iter().for_each(|name| draft.add(name));
        let label = draft.finish(self.kind, 0)?;
        self.writer.close(self.kind, label, self.first_child)
    }

    fn finish(mut self) -> Written {
        let cell = self.close()?;
        self.case.map_or(Ok(cell), |case| self.writer.variant(case, Some(cell)))
    }
}

/// Finished or abandoned, a container leaves the stacks as it found them.
impl Drop for Compound<'_> {
    #[inline]
    fn drop(&mut self) {
        self.writer.children.truncate(self.first_child);
        self.writer.names.truncate(self.first_name);
    }
}

macro_rules! compounds {
    ($($trait:ident { $($method:ident($($name:ident)?))* })*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = Cell;
            type Error = Fault;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Fault> {
                self.add(None$(.or(Some($name)))?, value)
            })*

            fn end(self) -> Written {
                self.finish()
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(name) }
    SerializeStructVariant { serialize_field(name) }
}

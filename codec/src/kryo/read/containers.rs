//! Opening and closing objects, arrays, collections and maps.
//!
//! A collection's header describes its items: whether they are of one class, and whether any is null.
//! The graph does not keep that, since a writer works it out again. So it must be true.

use super::input::Input;
use super::{Reader, Reading};
use crate::error::excerpt;
use crate::graph::cell::{Cell, LabelId, NO_LABEL};
use crate::kryo::MAX_IMPLIED_NULLS;
use crate::kryo::class::{Body, ClassId, Container, Layout};
use crate::kryo::generics::{Form, Run, Slot};
use crate::kryo::jdk::NULL;
use crate::kryo::keys::Storage;
use crate::kryo::version::Version;
use crate::{Error, ErrorKind, Kind, Result};

/// What a container has among its children, as bits.
const SOME_NULL: u8 = 1;
const ONE_CLASS: u8 = 2;
const ANOTHER_CLASS: u8 = 4;

/// A container whose children are being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub run: Run,
    /// Where its body starts.
    pub offset: u32,
    first_class: ClassId,
    seen: u8,
    required: u8,
    forbidden: u8,
    /// Its kind, if its members or keys must differ.
    distinct: Option<Kind>,
    /// Whether it is of a [`Layout::Typed`] class.
    pub is_typed: bool,
}

impl Frame {
    #[inline]
    pub fn new(run: Run, offset: u32) -> Self {
        Self {
            run,
            offset,
            first_class: NULL,
            seen: 0,
            required: 0,
            forbidden: 0,
            distinct: None,
            is_typed: false,
        }
    }

    /// The class of all its children that are not null, if there is just one.
    pub fn only_class(&self) -> Option<ClassId> {
        (self.seen & (ONE_CLASS | ANOTHER_CLASS) == ONE_CLASS).then_some(self.first_class)
    }

    #[inline(always)]
    pub fn note(&mut self, class: ClassId) {
        if class == NULL {
            self.seen |= SOME_NULL;
        } else if self.first_class == NULL {
            (self.first_class, self.seen) = (class, self.seen | ONE_CLASS);
        } else if class != self.first_class {
            self.seen |= ANOTHER_CLASS;
        }
    }

    fn expect(&mut self, fact: u8, holds: bool) {
        *(if holds { &mut self.required } else { &mut self.forbidden }) |= fact;
    }
}

/// The flag, where there is one, and the number of items or entries.
#[inline(always)]
fn header(input: &mut Input<'_, impl Version>, container: Container, is_hinted: bool) -> Result<(bool, u32)> {
    match container.layout {
        Layout::Fixed => Ok((false, container.sizes.0)),
        Layout::Ordinary if container.kind != Kind::Map => input.flagged_length(),
        Layout::Immutable if container.kind != Kind::Map && !is_hinted => input.flagged_length(),
        _ => Ok((false, input.length()?)),
    }
}

impl<V: Version> Reader<'_, V> {
    /// Reads up to the first child of the value in `cell`, and fills in its `frame`. Its holder's body starts at `outer`.
    #[inline(always)]
    pub(super) fn open(&mut self, slot: Slot, cell: u32, outer: u32, frame: &mut Frame) -> Result<()> {
        let (offset, class) = (self.input.at as u32, self.table.class(slot.class));
        let (kind, label) = match (class.body, class.label) {
            (Body::Object(object), label) => {
                let start = self.reserve(object.fields.len.into())?;
                let run = if V::RULES.has_sticky_hints {
                    self.memory.sticky.enter(self.table, slot.class, object, start)
                } else {
                    self.memory.scope.enter(self.table, object, slot.hint, start)
                };
                *frame = Frame::new(run, offset);
                (Kind::Record, label)
            }
            (Body::Container(container), label) if !V::RULES.describes_items => {
                self.open_counted(slot, (container, label), cell, frame)?
            }
            (Body::Container(container), label) if container.is_sorted() => {
                self.open_sorted(slot, (container, label), outer, frame)?
            }
            (Body::Container(container), label) => {
                let header =
                    header(&mut self.input, container, self.memory.scope.is_hinted(self.table, slot.hint))?;
                self.contents(slot, container, header, offset, frame)?;
                (container.kind, label)
            }
            _ => unreachable!("nothing else is opened"),
        };
        let (start, end) = (frame.run.start, frame.run.end);
        self.memory.cells[cell as usize] = self.node(Cell::spanning(kind, start, end - start), label);
        Ok(())
    }

    /// Gives the kind and the label of the node. With a comparator that is a record, whose second field is opened
    /// here again as the contents.
    #[inline(never)]
    fn open_sorted(
        &mut self,
        slot: Slot,
        (container, label): (Container, LabelId),
        outer: u32,
        frame: &mut Frame,
    ) -> Result<(Kind, LabelId)> {
        let (offset, is_hinted) = (self.input.at as u32, self.memory.scope.is_hinted(self.table, slot.hint));
        if slot.form == Form::Contents {
            let header = header(&mut self.input.from(outer as usize), container, is_hinted)?;
            self.contents(slot, Container { distinct: false, ..container }, header, outer, frame)?;
            return Ok((container.kind, NO_LABEL));
        }
        let header = header(&mut self.input, container, is_hinted)?;
        if self.input.peek()? == 0 {
            self.input.at += 1;
            return self.contents(slot, container, header, offset, frame).map(|()| (container.kind, label));
        }
        let has_members = header.1 != 0 && container.kind != Kind::Map;
        let slots = self.memory.scope.sorted(self.table, Slot { form: Form::Contents, ..slot }, has_members);
        *frame = Frame::new(Run::new(self.reserve(2)?, 2, slots), offset);
        Ok((Kind::Record, container.with_comparator))
    }

    /// Checks a header, and has `frame` check what the class demands of the children.
    #[inline(always)]
    pub(super) fn begin(
        &self,
        class: ClassId,
        container: Container,
        (flag, len): (bool, u32),
        offset: u32,
        frame: &mut Frame,
    ) -> Result<()> {
        *frame = Frame::new(Run::default(), offset);
        if self.input.forgives() {
            return Ok(());
        } else if !container.holds(len) || (flag && len == 0) {
            let name = excerpt(&self.table.class(class).name);
            return Err(Error::malformed(format!("Kryo gives no {name:?} this header")).at(offset as usize));
        }
        frame.distinct = (container.distinct && len > 1).then_some(container.kind);
        if !container.holds_null {
            frame.expect(SOME_NULL, false);
        }
        Ok(())
    }

    #[inline(always)]
    fn contents(
        &mut self,
        slot: Slot,
        container: Container,
        (flag, len): (bool, u32),
        offset: u32,
        frame: &mut Frame,
    ) -> Result<()> {
        self.begin(slot.class, container, (flag, len), offset, frame)?;
        let slots = match container.layout {
            _ if len == 0 => [Slot::ANY; 2],
            Layout::Fixed => [Slot::ANY; 2],
            Layout::Array(form, class) => [Slot { form, class, ..Slot::ANY }; 2],
            layout if container.kind == Kind::Map => self.memory.scope.entries(self.table, slot.hint, layout),
            layout => match self.items(slot, layout, flag, frame)? {
                Some(items) => [items; 2],
                None => return self.only_nulls(len, frame),
            },
        };
        let cells = u64::from(len) << u32::from(container.kind == Kind::Map);
        frame.run = Run::new(self.reserve(cells)?, cells as u32, slots);
        Ok(())
    }

    /// The slot of a collection's items, or `None` if they are all null and take no bytes.
    #[inline(always)]
    fn items(&mut self, slot: Slot, layout: Layout, flag: bool, frame: &mut Frame) -> Result<Option<Slot>> {
        let (class, has_null, hint) = match self.memory.scope.items(self.table, slot.hint) {
            (Some(class), hint) => (class, flag, hint),
            (None, hint) if !flag => {
                frame.expect(ANOTHER_CLASS, true);
                return Ok(Some(Slot { hint, ..Slot::ANY }));
            }
            (None, hint) => {
                let class = self.class()?;
                if class == NULL {
                    return Ok(None);
                }
                frame.expect(ONE_CLASS, true);
                frame.expect(ANOTHER_CLASS, false);
                (class, matches!(layout, Layout::Ordinary) && self.input.flag()?, hint)
            }
        };
        frame.expect(SOME_NULL, has_null);
        Ok(Some(Slot { form: if has_null { Form::Nullable } else { Form::Plain }, class, hint }))
    }

    #[cold]
    fn only_nulls(&mut self, len: u32, frame: &mut Frame) -> Result<()> {
        if len as usize > MAX_IMPLIED_NULLS - self.implied_nulls {
            return Err(ErrorKind::TooManyValues { limit: MAX_IMPLIED_NULLS }.at(frame.offset as usize));
        }
        self.implied_nulls += len as usize;
        self.most_cells += len as usize;
        frame.run = Run::new(self.reserve(len.into())?, len, [Slot::ANY; 2]);
        frame.run.next = frame.run.end;
        frame.note(NULL);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn close(&mut self, frame: &Frame) -> Result<()> {
        if V::RULES.has_sticky_hints {
            self.memory.sticky.leave(&frame.run)
        } else {
            self.memory.scope.leave(&frame.run)
        }
        if !V::RULES.describes_items && frame.is_typed {
            self.close_typed(frame)?;
        }
        let Reading { cells, text, long_texts, .. } = self.memory;
        let mut storage = Storage { cells, text, blobs: &self.blobs, long: long_texts };
        let run = frame.run.start as usize..frame.run.end as usize;
        let flaw = if frame.seen & frame.forbidden != 0 || frame.required & !frame.seen != 0 {
            "the items of a collection are not what its class and header say"
        } else if frame.distinct.is_some_and(|kind| storage.first_repeat(kind, run).is_some()) {
            "a key or a member of a set repeats"
        } else {
            return Ok(());
        };
        Err(Error::malformed(flaw).at(frame.offset as usize))
    }
}

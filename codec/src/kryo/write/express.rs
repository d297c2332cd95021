//! The values that most records are made of, in a loop that keeps its state in registers.
//!
//! It writes nulls, the usual numbers, ASCII text, references, objects, and ordinary lists and maps. At any other
//! value, and at any that is to be refused, it stops with nothing of that value written, and the general writer takes
//! one step. So it has no errors, and leaving it out would change no byte. It knows only Flink 2.x.

use super::output::{MARKER_NEW, basic_tag, flagged, spell};
use super::{CHUNK_BYTES, Frame, NO_IDENTITY, Place, Writer, Writing};
use crate::graph::cell::{Cell, HELD, NO_LABEL};
use crate::graph::tag;
use crate::kryo::class::{Body, ClassId, Table};
use crate::kryo::generics::{Form, NO_HINT, Run, Scope, Slot, Slots};
use crate::kryo::jdk::{self, LAST_BASIC, NULL};
use crate::kryo::keys::{LongTexts, Storage};
use crate::kryo::numbering::Numbering;
use crate::kryo::numbers::is_java_float;
use crate::kryo::version::{Two, Version};
use crate::memo::Memo;
use crate::{Graph, Kind};

/// A class whose name takes more is left to the general writer.
const LONGEST_SPELLING: usize = 200;
/// The most that one value takes here, apart from long text: a collection that spells its class and its items'.
const MARGIN: usize = 2 * LONGEST_SPELLING + 64;
const SPARE_FRAMES: usize = 8;

struct Express<'a> {
    graph: &'a Graph,
    cells: &'a [Cell],
    root: u32,
    table: &'a Table,
    ids: &'a mut Memo,
    classes: &'a Memo,
    names: &'a mut Numbering,
    scope: &'a mut Scope,
    long_texts: &'a mut [LongTexts; 2],
    room: &'a mut [u8],
    at: usize,
    objects: u32,
}

impl<V: Version> Writer<'_, V> {
    /// Goes on from the innermost container for as long as it can.
    #[inline(never)]
    pub(super) fn express(&mut self) {
        let Writing { ids, classes, names, scope, long_texts, stack, out, .. } = self.memory;
        let (graph, root, table, at) = (self.graph, self.root, &**self.table, out.len());
        let (cells, room, objects) = (&graph.cells[..], out.with_spare(CHUNK_BYTES), self.objects);
        let mut express =
            Express { graph, cells, root, table, ids, classes, names, scope, long_texts, room, at, objects };
        let (mut depth, mut values) = (stack.len(), 0);
        let frames = stack.with_all_spare(SPARE_FRAMES);
        while let Some([Frame { run, .. }, inner]) =
            frames.get_mut(depth.wrapping_sub(1)..).and_then(<[_]>::first_chunk_mut)
        {
            // The first is the second with all that it asks about a slot answered beforehand.
            let step = if run.slots == Slots::Untyped {
                express.children(run, inner, |_, _| Slot::ANY)
            } else {
                express.children(run, inner, |run, cell| *run.declared(cell, table))
            };
            match step {
                None => break,
                Some(Step::Opened(children)) => (depth, values) = (depth + 1, values + u64::from(children)),
                Some(Step::Whole) => {
                    express.scope.leave(run);
                    depth -= 1;
                }
            }
        }
        let written = express.at - at;
        (self.objects, self.values) = (express.objects, self.values + values);
        stack.set_len(depth);
        out.keep(written);
    }
}

enum Step {
    Whole,
    /// The header of a container with this many children has been written, and its frame filled in.
    Opened(u32),
}

impl Express<'_> {
    /// Writes the rest of `run`, or up to the next container in it, whose frame goes in `inner`.
    #[inline(always)]
    fn children(
        &mut self,
        run: &mut Run,
        inner: &mut Frame,
        slot: impl Fn(&Run, u32) -> Slot,
    ) -> Option<Step> {
        for index in run.next..run.end {
            let (slot, place) = (slot(run, index), Place::of(self.cells, index));
            if slot.form == Form::Any && self.short_text(place.cell).is_some() {
                continue;
            }
            let step = self.value(slot, place, inner);
            if !matches!(step, Some(Step::Whole)) {
                run.next = index + u32::from(step.is_some());
                return step;
            }
        }
        Some(Step::Whole)
    }

    /// The commonest value of all, with its class and its marker. A text that is not shared is met only once.
    #[inline(always)]
    fn short_text(&mut self, cell: Cell) -> Option<()> {
        // A short text's tag gives its length.
        let len = (cell.head & !HELD).wrapping_sub(tag::family(Kind::Text).first.into()) as usize;
        let block = ascii_block(self.graph.text.as_bytes(), cell.start() as usize, len)?;
        let room = self.room.get_mut(self.at..self.at + 18)?;
        room[..2].copy_from_slice(&[basic_tag(jdk::natural(Kind::Text)?), MARKER_NEW]);
        room[2..].copy_from_slice(&block);
        (self.at, self.objects) = (self.at + 2 + len, self.objects + 1);
        Some(())
    }

    /// Writes all of a value, or the header of a container. `None` leaves it to the general writer.
    #[inline(always)]
    fn value(&mut self, slot: Slot, place: Place, inner: &mut Frame) -> Option<Step> {
        let cell = place.cell;
        if self.room.len() < self.at + MARGIN {
            return None;
        }
        // Comparisons, since a table of jumps is slow on some processors.
        if cell.is_container() {
            return self.container(slot, place, inner);
        } else if cell.is(Kind::Text) && cell.label() == NO_LABEL {
            self.text(slot, place)?;
        } else if cell.is(Kind::I64) {
            self.boxed(slot, Kind::I64)?;
            self.number(cell.word);
        } else if cell.is(Kind::I32) {
            self.boxed(slot, Kind::I32)?;
            self.number(cell.word);
        } else if cell.is(Kind::F64) && is_java_float(&cell.word.to_le_bytes()) {
            self.boxed(slot, Kind::F64)?;
            self.put(cell.word, 8);
        } else if cell.is(Kind::Bool) {
            self.boxed(slot, Kind::Bool)?;
            self.put(cell.word, 1);
        } else if cell.is(Kind::Null) && matches!(slot.form, Form::Any | Form::Nullable) {
            self.put(0, 1);
        } else {
            return None;
        }
        Some(Step::Whole)
    }

    /// Writes what stands before a primitive.
    #[inline(always)]
    fn boxed(&mut self, slot: Slot, kind: Kind) -> Option<()> {
        let class = jdk::natural(kind)?;
        match slot.form {
            Form::Any => self.put(basic_tag(class).into(), 1),
            Form::Plain if slot.class == class => {}
            Form::Nullable if slot.class == class => self.put(1, 1),
            _ => return None,
        }
        Some(())
    }

    #[inline(always)]
    fn text(&mut self, slot: Slot, place: Place) -> Option<()> {
        let class = jdk::natural(Kind::Text)?;
        if self.refer(slot, class, place)? {
            return Some(());
        }
        let (all, start, len) =
            (self.graph.text.as_bytes(), place.cell.start() as usize, place.cell.extent() as usize);
        if let Some(block) = ascii_block(all, start, len) {
            self.introduce(slot, class, place);
            self.room[self.at..][..16].copy_from_slice(&block);
            self.at += len;
            return Some(());
        }
        let text = &all[start..][..len];
        (self.at + len + MARGIN <= self.room.len() && text.is_ascii()).then_some(())?;
        self.introduce(slot, class, place);
        let is_counted = !(2..=Two::RULES.longest_uncounted).contains(&len);
        if is_counted {
            self.flagged_length(true, len as u32);
        }
        self.room[self.at..][..len].copy_from_slice(text);
        self.at += len;
        if !is_counted {
            self.room[self.at - 1] = text[len - 1] | 0x80;
        }
        Some(())
    }

    #[inline(always)]
    fn container(&mut self, slot: Slot, place: Place, inner: &mut Frame) -> Option<Step> {
        let (cell, class) = (place.cell, self.class_of(place.cell)?);
        if self.refer(slot, class, place)? {
            return Some(Step::Whole);
        }
        let mut open = |run| {
            *inner = Frame { node: place.index, run };
            Some(Step::Opened(cell.extent()))
        };
        let distinct = match cell.label() {
            NO_LABEL => !cell.is(Kind::List),
            _ => match self.table.class(class).body {
                Body::Container(container) if container.is_ordinary() => container.distinct,
                Body::Object(object) => {
                    self.introduce(slot, class, place);
                    return open(self.scope.enter(self.table, object, slot.hint, cell.start()));
                }
                _ => return None,
            },
        };
        let is_hinted = slot.hint != NO_HINT && self.table.types[slot.hint as usize].arguments.len != 0;
        if is_hinted
            || distinct
                && Storage::of(self.graph, self.long_texts).first_repeat(cell.kind(), cell.range()).is_some()
        {
            return None;
        }
        if cell.is(Kind::Map) || cell.extent() == 0 {
            self.introduce(slot, class, place);
            self.number(u64::from(cell.extent() / 2) + 1);
        } else {
            let alike = self.one_class(cell)?;
            self.introduce(slot, class, place);
            self.flagged_length(alike.is_some(), cell.extent());
            if let Some(class) = alike {
                self.class(class);
                // No item is null.
                self.put(0, 1);
                return open(Run::new(
                    cell.start(),
                    cell.extent(),
                    [Slot { form: Form::Plain, class, hint: NO_HINT }; 2],
                ));
            }
        }
        open(Run::new(cell.start(), cell.extent(), [Slot::ANY; 2]))
    }

    /// The class of every item, if there is one. It gives up at a null, unless two classes came first.
    #[inline(always)]
    fn one_class(&self, collection: Cell) -> Option<Option<ClassId>> {
        let class_at =
            |index| self.class_of(Place::of(self.cells, index).cell).filter(|&class| class != NULL);
        let first = class_at(collection.start())?;
        for index in collection.start() + 1..collection.start() + collection.extent() {
            if class_at(index)? != first {
                return Some(None);
            }
        }
        Some(Some(first))
    }

    /// `None` for a label that the general writer has yet to meet.
    #[inline(always)]
    fn class_of(&self, cell: Cell) -> Option<ClassId> {
        match cell.label() {
            NO_LABEL => jdk::natural_by_tag(cell.tag()),
            label => self
                .classes
                .get(label)
                .filter(|&class| self.table.class(class).spelling.len() <= LONGEST_SPELLING),
        }
    }

    /// Writes a reference if the node has been written, and says whether it did. `None` if the slot is not for it.
    #[inline(always)]
    fn refer(&mut self, slot: Slot, class: ClassId, place: Place) -> Option<bool> {
        (slot.form == Form::Any || matches!(slot.form, Form::Plain | Form::Nullable) && slot.class == class)
            .then_some(())?;
        let Some(id) = place.may_repeat(self.root).then(|| self.ids.get(place.index)).flatten() else {
            return Some(false);
        };
        (id != NO_IDENTITY).then_some(())?;
        if slot.form == Form::Any {
            self.class(class);
        }
        self.number(u64::from(id) + 2);
        Some(true)
    }

    /// Writes what stands before the body of a new object. From here on there is no going back.
    #[inline(always)]
    fn introduce(&mut self, slot: Slot, class: ClassId, place: Place) {
        if slot.form == Form::Any {
            self.class(class);
        }
        if place.may_repeat(self.root) {
            self.ids.allocate();
            self.ids.get_or_insert(place.index, self.objects);
        }
        self.objects += 1;
        self.put(MARKER_NEW.into(), 1);
    }

    #[inline(always)]
    fn class(&mut self, class: ClassId) {
        if class <= LAST_BASIC {
            return self.put(basic_tag(class).into(), 1);
        }
        let known = self.table.class(class);
        if let Some(id) = known.id {
            return self.number(u64::from(id) + 2);
        }
        let (number, is_first) = self.names.number(class);
        self.put(1, 1);
        self.number(number.into());
        if is_first {
            self.room[self.at..][..known.spelling.len()].copy_from_slice(&known.spelling);
            self.at += known.spelling.len();
        }
    }

    #[inline(always)]
    fn flagged_length(&mut self, flag: bool, len: u32) {
        let (first, rest) = flagged(flag, len as usize);
        self.put(first.into(), 1);
        if rest != 0 {
            self.number(rest);
        }
    }

    #[inline(always)]
    fn number(&mut self, number: u64) {
        self.at += spell(number, self.room[self.at..].first_chunk_mut().expect("there is a margin"));
    }

    /// Writes the `len` low bytes of `word`.
    #[inline(always)]
    fn put(&mut self, word: u64, len: usize) {
        self.room[self.at..][..len].copy_from_slice(&word.to_le_bytes()[..len]);
        self.at += len;
    }
}

/// Kryo's spelling of the text at `start`, and then anything, if that is ASCII and fits.
#[inline(always)]
fn ascii_block(text: &[u8], start: usize, len: usize) -> Option<[u8; 16]> {
    let &(tops, last_top) = TOP_BITS[2..].get(len.wrapping_sub(2))?;
    let block = u128::from_le_bytes(*text.get(start..start + 16)?.first_chunk()?);
    (block & tops == 0).then(|| (block | last_top).to_le_bytes())
}

/// For each length of text in a block: the top bits of its bytes, and that of its last byte alone.
static TOP_BITS: [(u128, u128); 17] = {
    let (mut bits, mut len) = ([(0, 0); 17], 1);
    while len < bits.len() {
        let last = 0x80 << (8 * (len - 1));
        bits[len] = (bits[len - 1].0 | last, last);
        len += 1;
    }
    bits
};

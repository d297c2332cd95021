//! Finding where an object ends in a stream of Java's own serialization. Nothing in it is run, or built.
//!
//! Kryo opens one stream in a record for each such serializer, and a later object refers back to the classes and
//! strings of the earlier ones. The grammar is that of the Java Object Serialization Specification, chapter 6.

use std::ops::Range;

use crate::{Error, ErrorKind, Result};

pub(super) const HEADER: &[u8] = b"\xac\xed\x00\x05";
/// The number of the first thing that can be referred to.
pub(super) const FIRST_HANDLE: u32 = 0x7e_0000;

pub(super) const NULL: u8 = 0x70;
pub(super) const REFERENCE: u8 = 0x71;
pub(super) const CLASS_DESCRIPTION: u8 = 0x72;
pub(super) const OBJECT: u8 = 0x73;
pub(super) const STRING: u8 = 0x74;
const ARRAY: u8 = 0x75;
const CLASS: u8 = 0x76;
const BLOCK: u8 = 0x77;
pub(super) const END: u8 = 0x78;
const LONG_BLOCK: u8 = 0x7a;
const LONG_STRING: u8 = 0x7c;
const PROXY_DESCRIPTION: u8 = 0x7d;
const ENUM: u8 = 0x7e;

const HAS_WRITE_METHOD: u8 = 1;
const IS_EXTERNALIZABLE: u8 = 4;
const HAS_BLOCKS: u8 = 8;

/// Each object goes through all its superclasses, so without a limit the time could be quadratic.
const MOST_SUPERCLASSES: u8 = 64;

/// The serializer that a stream belongs to.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    Throwables,
    DateFormats,
    Locales,
}

#[derive(Default)]
pub(super) struct Streams([Handles; 3]);

/// What one stream has held so far.
#[derive(Default)]
pub(super) struct Handles {
    all: Vec<Handle>,
    classes: Vec<Class>,
    texts: Vec<u8>,
    /// The strings that the last object held, in order, as their handles.
    strings: Vec<u32>,
    tasks: Vec<Task>,
}

#[derive(Clone)]
enum Handle {
    Class(u32),
    Text(Range<u32>),
    Other,
}

#[derive(Clone, Copy, Default)]
struct Class {
    flags: u8,
    /// For an array: the code of its element's type.
    element: u8,
    primitive_bytes: u32,
    objects: u16,
    parent: Option<u32>,
    /// Zero until the description is complete.
    levels: u8,
}

#[derive(Clone, Copy)]
enum Task {
    Values(u32),
    /// Blocks and values, up to an end mark.
    Annotations,
    Description,
    /// The description that was just read is of this class's parent.
    Adopt(u32),
    /// It is of a value with this tag, whose contents follow.
    Contents(u8),
    Fields(u32),
}

impl Streams {
    #[inline]
    pub fn clear(&mut self) {
        self.0.iter_mut().filter(|stream| stream.has_begun()).for_each(|stream| *stream = Handles::default());
    }

    pub fn of(&mut self, stream: Stream) -> &mut Handles {
        &mut self.0[stream as usize]
    }
}

impl Handles {
    pub fn has_begun(&self) -> bool {
        !self.all.is_empty()
    }

    /// The handle and the contents of each string that the last object held.
    pub fn strings(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.strings.iter().filter_map(|&handle| match &self.all[handle as usize] {
            Handle::Text(range) => Some((handle, &self.texts[range.start as usize..range.end as usize])),
            _ => None,
        })
    }

    /// The handle that the next new thing will have.
    pub fn next_handle(&self) -> u32 {
        self.all.len() as u32
    }

    /// Takes in the object that begins at `start`, and gives its end.
    pub fn pass(&mut self, bytes: &[u8], start: usize) -> Result<usize> {
        let mut parser = Parser { handles: self, bytes, at: start, described: None };
        if !parser.handles.has_begun() && parser.take(HEADER.len())? != HEADER {
            return Err(flaw("has no header", start));
        }
        if !matches!(bytes.get(parser.at), None | Some(&(OBJECT | REFERENCE))) {
            return Err(flaw("holds no object", parser.at));
        }
        parser.handles.strings.clear();
        parser.handles.tasks.clear();
        parser.then([Task::Values(1)]);
        while let Some(task) = parser.handles.tasks.pop() {
            parser.run(task)?;
        }
        Ok(parser.at)
    }
}

fn flaw(what: &str, at: usize) -> Error {
    Error::malformed(format!("a stream of Java serialization {what}")).at(at)
}

/// The size of a primitive, by the code of its type.
fn width(code: u8) -> Option<u32> {
    match code {
        b'B' | b'Z' => Some(1),
        b'C' | b'S' => Some(2),
        b'I' | b'F' => Some(4),
        b'J' | b'D' => Some(8),
        _ => None,
    }
}

struct Parser<'a> {
    handles: &'a mut Handles,
    bytes: &'a [u8],
    at: usize,
    /// The last description that was read to its end, unless that was null.
    described: Option<u32>,
}

impl<'a> Parser<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let taken =
            self.bytes[self.at..].get(..len).ok_or_else(|| ErrorKind::Truncated.at(self.bytes.len()))?;
        self.at += len;
        Ok(taken)
    }

    fn number(&mut self, width: usize) -> Result<usize> {
        let number = self.take(width)?.iter().fold(0_u64, |number, &byte| number << 8 | u64::from(byte));
        Ok(number.try_into().unwrap_or(usize::MAX))
    }

    fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    /// Bytes that follow a length of `width` bytes.
    fn counted(&mut self, width: usize) -> Result<&'a [u8]> {
        self.number(width).and_then(|len| self.take(len))
    }

    fn then<const N: usize>(&mut self, tasks: [Task; N]) {
        self.handles.tasks.extend(tasks.into_iter().rev());
    }

    fn run(&mut self, task: Task) -> Result<()> {
        let at = self.at;
        match task {
            Task::Values(0) => {}
            Task::Values(count) => {
                self.then([Task::Values(count - 1)]);
                self.value()?;
            }
            Task::Annotations => match self.byte()? {
                END => {}
                tag @ (BLOCK | LONG_BLOCK) => {
                    self.counted(if tag == BLOCK { 1 } else { 4 })?;
                    self.then([task]);
                }
                _ => {
                    self.at = at;
                    self.then([Task::Values(1), task]);
                }
            },
            Task::Description => self.description()?,
            Task::Adopt(class) => {
                let above = self.described.map_or(0, |parent| self.handles.classes[parent as usize].levels);
                if above == MOST_SUPERCLASSES {
                    return Err(flaw("has a class with more than 64 superclasses", at));
                }
                let adopted = &mut self.handles.classes[class as usize];
                (adopted.parent, adopted.levels) = (self.described.replace(class), above + 1);
            }
            Task::Contents(tag) => self.contents(tag)?,
            Task::Fields(class) => {
                let class = self.handles.classes[class as usize];
                self.take(class.primitive_bytes as usize)?;
                self.handles.tasks.extend((class.flags & HAS_WRITE_METHOD != 0).then_some(Task::Annotations));
                self.then([Task::Values(class.objects.into())]);
            }
        }
        Ok(())
    }

    fn value(&mut self) -> Result<()> {
        let at = self.at;
        match self.byte()? {
            NULL => {}
            tag @ (REFERENCE | STRING | LONG_STRING) => {
                let handle = self.string_or_reference(tag)?;
                self.handles.strings.push(handle);
            }
            tag @ (OBJECT | ARRAY | CLASS | ENUM) => self.then([Task::Description, Task::Contents(tag)]),
            CLASS_DESCRIPTION | PROXY_DESCRIPTION => {
                self.at = at;
                self.then([Task::Description]);
            }
            _ => return Err(flaw("has an unknown tag", at)),
        }
        Ok(())
    }

    /// Gives the handle.
    fn string_or_reference(&mut self, tag: u8) -> Result<u32> {
        let (at, next) = (self.at - 1, self.handles.next_handle());
        let text = match tag {
            STRING => self.counted(2)?,
            LONG_STRING => self.counted(8)?,
            REFERENCE => {
                let handle = (self.number(4)? as u32).wrapping_sub(FIRST_HANDLE);
                return if handle < next { Ok(handle) } else { Err(flaw("refers to nothing earlier", at)) };
            }
            _ => return Err(flaw("lacks a string", at)),
        };
        let Handles { all, texts, .. } = self.handles;
        all.push(Handle::Text(texts.len() as u32..(texts.len() + text.len()) as u32));
        texts.extend_from_slice(text);
        Ok(next)
    }

    fn description(&mut self) -> Result<()> {
        let (at, tag) = (self.at, self.byte()?);
        let number = self.handles.classes.len() as u32;
        match tag {
            NULL => self.described = None,
            REFERENCE => {
                let handle = self.string_or_reference(tag)?;
                self.described = match self.handles.all[handle as usize] {
                    Handle::Class(class) if self.handles.classes[class as usize].levels != 0 => Some(class),
                    _ => return Err(flaw("refers to no complete class", at)),
                };
            }
            CLASS_DESCRIPTION | PROXY_DESCRIPTION => {
                self.handles.all.push(Handle::Class(number));
                self.handles.classes.push(Class::default());
                if tag == PROXY_DESCRIPTION {
                    (0..self.number(4)?).try_for_each(|_| self.counted(2).map(drop))?;
                } else {
                    self.handles.classes[number as usize] = self.class()?;
                }
                self.then([Task::Annotations, Task::Description, Task::Adopt(number)]);
            }
            _ => return Err(flaw("lacks a class", at)),
        }
        Ok(())
    }

    fn class(&mut self) -> Result<Class> {
        let element = if let [b'[', code, ..] = self.counted(2)? { *code } else { 0 };
        let _serial_version = self.take(8)?;
        let mut class = Class { element, flags: self.byte()?, ..Class::default() };
        for _ in 0..self.number(2)? {
            let (at, code) = (self.at, self.byte()?);
            let _name = self.counted(2)?;
            match (width(code), code) {
                (Some(width), _) if class.objects == 0 => class.primitive_bytes += width,
                (None, b'L' | b'[') => {
                    self.byte().and_then(|tag| self.string_or_reference(tag))?;
                    class.objects += 1;
                }
                _ => return Err(flaw("has a field of an unknown type, or out of order", at)),
            }
        }
        Ok(class)
    }

    fn contents(&mut self, tag: u8) -> Result<()> {
        let at = self.at;
        let number = self.described.ok_or_else(|| flaw("has a value of no class", at))?;
        let class = self.handles.classes[number as usize];
        self.handles.all.push(Handle::Other);
        match (tag, width(class.element)) {
            (CLASS, _) => {}
            (ENUM, _) => self.then([Task::Values(1)]),
            (ARRAY, Some(width)) => {
                let len = self.number(4)?;
                self.take(len.saturating_mul(width as usize))?;
            }
            (ARRAY, None) => {
                let len = self.number(4)?;
                self.then([Task::Values(len as u32)]);
            }
            _ if class.flags & IS_EXTERNALIZABLE == 0 => {
                let Handles { classes, tasks, .. } = self.handles;
                // The topmost is read first.
                let levels = std::iter::successors(Some(number), |&level| classes[level as usize].parent);
                tasks.extend(levels.map(Task::Fields));
            }
            _ if class.flags & HAS_BLOCKS != 0 => self.then([Task::Annotations]),
            _ => return Err(flaw("has an object that only its class can read", at)),
        }
        Ok(())
    }
}

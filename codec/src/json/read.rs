//! The structure of a JSON document, read with a stack on the heap.

use super::{number, string};
use crate::document::assemble::Assembler;
use crate::graph::cell::Cell;
use crate::{Error, ErrorKind, Graph, Kind, Result, Value};

/// The last three are not standard, but Python and others write them. This NaN is Python's and Java's.
const WORDS: [(&str, Value); 6] = [
    ("null", Value::Null),
    ("true", Value::Bool(true)),
    ("false", Value::Bool(false)),
    ("NaN", Value::F64(f64::from_bits(0x7ff8 << 48))),
    ("Infinity", Value::F64(f64::INFINITY)),
    ("-Infinity", Value::F64(f64::NEG_INFINITY)),
];

pub(super) fn document(text: &str, built: Assembler<'_>) -> Result<Graph> {
    let mut reader = Reader { text, at: 0, built, open: Vec::new() };
    let root = reader.value()?;
    if reader.peek().is_ok() {
        return Err(ErrorKind::TrailingBytes.at(reader.at));
    }
    reader.built.finish(root)
}

struct Reader<'a, 'p> {
    text: &'a str,
    at: usize,
    built: Assembler<'p>,
    /// Each unfinished container, and its first child.
    open: Vec<(Kind, u32)>,
}

fn closer(kind: Kind) -> u8 {
    if kind == Kind::Map { b'}' } else { b']' }
}

impl Reader<'_, '_> {
    fn value(&mut self) -> Result<Cell> {
        loop {
            let Some(mut cell) = self.begin_value()? else { continue };
            loop {
                let Some(&(kind, _)) = self.open.last() else { return Ok(cell) };
                self.built.hold(cell);
                match self.peek()? {
                    b',' => self.at += 1,
                    byte if byte == closer(kind) => {
                        cell = self.close()?;
                        continue;
                    }
                    _ => {
                        return Err(self.expected(if kind == Kind::Map {
                            "',' or '}'"
                        } else {
                            "',' or ']'"
                        }));
                    }
                }
                self.key_if(kind)?;
                break;
            }
        }
    }

    /// Reads a whole value, or else opens a container up to where its first value starts.
    fn begin_value(&mut self) -> Result<Option<Cell>> {
        let first = self.peek()?;
        self.built.count(self.at)?;
        let (cell, end) = match first {
            b'[' | b'{' => {
                let kind = if first == b'{' { Kind::Map } else { Kind::List };
                self.open.push((kind, self.built.open()));
                self.at += 1;
                if self.peek()? == closer(kind) {
                    return self.close().map(Some);
                }
                return self.key_if(kind).map(|()| None);
            }
            b'"' => string::read(self.text, self.at, &mut self.built.graph)?,
            b'-' if self.text.as_bytes().get(self.at + 1) == Some(&b'I') => self.word()?,
            b'-' | b'0'..=b'9' => number::read(self.text, self.at, &mut self.built.graph)?,
            _ => self.word()?,
        };
        self.at = end;
        Ok(Some(cell))
    }

    fn word(&mut self) -> Result<(Cell, usize)> {
        let rest = &self.text[self.at..];
        for (word, value) in WORDS {
            if rest.starts_with(word) {
                return Ok((self.built.graph.cell_for(value)?, self.at + word.len()));
            } else if word.starts_with(rest) {
                return Err(ErrorKind::Truncated.at(self.text.len()));
            }
        }
        Err(self.expected("a value"))
    }

    fn key_if(&mut self, kind: Kind) -> Result<()> {
        if kind != Kind::Map {
            return Ok(());
        }
        if self.peek()? != b'"' {
            return Err(self.expected("a key in double quotes"));
        }
        self.built.count(self.at)?;
        let key;
        (key, self.at) = string::read(self.text, self.at, &mut self.built.graph)?;
        self.built.hold(key);
        if self.peek()? != b':' {
            return Err(self.expected("':'"));
        }
        self.at += 1;
        Ok(())
    }

    fn close(&mut self) -> Result<Cell> {
        let (kind, first) = self.open.pop().expect("only an open container is closed");
        self.at += 1;
        self.built.close(kind, first)
    }

    /// Skips white space, and gives the byte after it.
    fn peek(&mut self) -> Result<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\t' | b'\n' | b'\r') => self.at += 1,
                Some(&byte) => return Ok(byte),
                None => return Err(ErrorKind::Truncated.at(self.at)),
            }
        }
    }

    fn expected(&self, what: &str) -> Error {
        let found = self.text[self.at..].chars().next().unwrap_or_default();
        let line = self.text[..self.at].matches('\n').count() + 1;
        Error::malformed(format!("expected {what} on line {line}, found {found:?}")).at(self.at)
    }
}

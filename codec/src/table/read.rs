//! Reading rows one at a time into a graph. No count in the input is trusted to reserve memory.

use std::fmt;

use ciborium_ll::{Decoder, Header};
use serde::de::{Deserializer, SeqAccess, Visitor};

use super::Syntax;
use super::cbor::cbor_as_we_write_it;
use super::row::{Content, Meaning, Naming, Row};
use crate::binary::Binary;
use crate::graph::cell::{Cell, HELD, LabelId, NO_LABEL, SHARED};
use crate::graph::{primitive, span};
use crate::syntax::{self, Refusal};
use crate::{Error, ErrorKind, Graph, Kind, Limits, Result};

type Owned = Row<String, Binary<'static>>;

pub(crate) fn read(payload: &[u8], syntax: Syntax, limits: &Limits) -> Result<Graph> {
    limits.check_bytes(payload.len() as u64).map_err(|error| error.at(limits.max_bytes()))?;
    let mut table =
        Table { graph: Graph::new(), limits, claimed: 1, pending: Pending::Nothing, labels: Vec::new() };
    match syntax {
        Syntax::Bincode => table.read_bincode(payload)?,
        Syntax::Cbor => table.read_cbor(payload)?,
        Syntax::Json => table.read_json(payload)?,
    }
    table.finish().map_err(|error| error.at(payload.len()))
}

/// What the naming rows so far say of the next node.
enum Pending {
    Nothing,
    Known(LabelId),
    New { type_name: String, members: Vec<String>, case: Option<u32> },
}

struct Table<'a> {
    graph: Graph,
    limits: &'a Limits,
    /// How many values the root and the containers so far have room for.
    claimed: usize,
    pending: Pending,
    labels: Vec<LabelId>,
}

impl Table<'_> {
    fn read_bincode(&mut self, payload: &[u8]) -> Result<()> {
        let mut offset = 0;
        for _ in 0..syntax::read_bincode::<u64>(payload, &mut offset, ErrorKind::Malformed)? {
            let at = offset;
            let row: Row<&str, &[u8]> = syntax::read_bincode(payload, &mut offset, ErrorKind::Malformed)?;
            self.add(row).map_err(|error| error.at(at))?;
        }
        syntax::end(payload, offset)
    }

    fn read_cbor(&mut self, payload: &[u8]) -> Result<()> {
        let mut decoder = Decoder::from(payload);
        let rows = match decoder.pull() {
            Ok(Header::Array(Some(rows))) => rows,
            Err(ciborium_ll::Error::Io(_)) => return Err(ErrorKind::Truncated.at(payload.len())),
            _ => return Err(Error::malformed("a table is a CBOR array of stated length").at(0)),
        };
        let mut offset = decoder.offset();
        for _ in 0..rows {
            let at = offset;
            let added = match cbor_as_we_write_it(payload, &mut offset) {
                Some(row) => self.add(row),
                None => self.add::<String, Binary<'static>>(syntax::read_cbor(
                    payload,
                    &mut offset,
                    ErrorKind::Malformed,
                )?),
            };
            added.map_err(|error| error.at(at))?;
        }
        syntax::end(payload, offset)
    }

    fn read_json(&mut self, payload: &[u8]) -> Result<()> {
        let (mut json, mut refusal) = (serde_json::Deserializer::from_slice(payload), Refusal::default());
        let read = json.deserialize_seq(Rows(self, &mut refusal));
        read.map_err(|error| syntax::json_error(&error, refusal.0, payload, ErrorKind::Malformed))?;
        syntax::end_json(json, payload)
    }

    #[inline(always)]
    fn add<T: AsRef<str> + Into<String>, B: AsRef<[u8]>>(&mut self, row: Row<T, B>) -> Result<()> {
        match row.meaning() {
            Meaning::Naming(naming) => self.name(naming),
            Meaning::Content(content) => {
                if self.graph.cells.len() == self.claimed {
                    return Err(Error::malformed("no container holds this value"));
                }
                let cell = self.cell(content)?;
                let label = self.take_label(cell)?;
                let held = if cell.is_node() { HELD } else { 0 };
                self.graph.cells.push(Cell { head: cell.head | held, ..cell }.with_label(label));
                Ok(())
            }
        }
    }

    fn name<T: Into<String>>(&mut self, naming: Naming<T>) -> Result<()> {
        match (naming, &mut self.pending) {
            (Naming::Type(name), Pending::Nothing) => {
                self.pending = Pending::New { type_name: name.into(), members: Vec::new(), case: None };
            }
            (Naming::Label(rank), Pending::Nothing) if (rank as usize) < self.labels.len() => {
                self.pending = Pending::Known(self.labels[rank as usize]);
            }
            (Naming::Field(name), Pending::New { members, case: None, .. }) => {
                self.limits.check_values(members.len() as u64 + 1)?;
                members.push(name.into());
            }
            (Naming::Case(index, name), Pending::New { members, case, .. }) if members.is_empty() => {
                members.push(name.into());
                *case = Some(index);
            }
            _ => return Err(Error::malformed("a name or label is out of place")),
        }
        Ok(())
    }

    #[inline(always)]
    fn cell<T: AsRef<str>, B: AsRef<[u8]>>(&mut self, content: Content<T, B>) -> Result<Cell> {
        match content {
            Content::Scalar(value) => self.graph.cell_for(value),
            Content::Text(text) => self.graph.store_text(text.as_ref()),
            Content::Blob(kind, bytes) => match primitive::flaw(kind, bytes.as_ref()) {
                Some(flaw) => Err(Error::malformed(flaw)),
                None => self.graph.store_blob(kind, bytes.as_ref()),
            },
            Content::Container(kind, children) => {
                kind.check_children(children)?;
                let claimed = self.limits.check_values(self.claimed as u64 + u64::from(children))?;
                let (start, extent) = span(std::mem::replace(&mut self.claimed, claimed), children as usize)?;
                Ok(Cell::spanning(kind, start, extent))
            }
            Content::Reference(position) => {
                let node = self.graph.cells.get_mut(position as usize).filter(|cell| cell.is_node());
                node.ok_or(ErrorKind::BadReference(position.into()))?.head |= SHARED;
                Ok(Cell::link(position))
            }
        }
    }

    fn take_label(&mut self, cell: Cell) -> Result<LabelId> {
        let misfit = || Error::malformed("the names do not fit the value that follows them");
        let kind = cell.kind();
        let id = match std::mem::replace(&mut self.pending, Pending::Nothing) {
            Pending::Nothing if kind.needs_label() => return Err(misfit()),
            Pending::Nothing => return Ok(NO_LABEL),
            Pending::Known(id) => id,
            Pending::New { type_name, members, case } => {
                if !cell.is_node()
                    || case.is_some() != (kind == Kind::Variant)
                    || !(kind.needs_label() || members.is_empty())
                {
                    return Err(misfit());
                }
                let mut draft = self.graph.labels.draft(&type_name);
                members.iter().for_each(|name| draft.add(name));
                let id = draft.finish(kind, case.unwrap_or(0))?;
                self.labels.push(id);
                id
            }
        };
        let label = (id != NO_LABEL).then(|| self.graph.labels.get(id)).ok_or_else(misfit)?;
        let fits =
            label.kind == kind && (kind != Kind::Record || label.members().len() == cell.extent() as usize);
        if fits { Ok(id) } else { Err(misfit()) }
    }

    fn finish(mut self) -> Result<Graph> {
        self.limits.check_values(self.claimed as u64)?;
        if self.graph.cells.len() != self.claimed {
            return Err(ErrorKind::Truncated.into());
        }
        if !matches!(self.pending, Pending::Nothing) {
            return Err(Error::malformed("the table ends with names for no value"));
        }
        self.graph.packed = true;
        self.graph.root_at(0);
        Ok(self.graph)
    }
}

struct Rows<'a, 't>(&'a mut Table<'t>, &'a mut Refusal);

impl<'de> Visitor<'de> for Rows<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while let Some(row) = rows.next_element::<Owned>()? {
            self.1.keep(self.0.add(row))?;
        }
        Ok(())
    }
}

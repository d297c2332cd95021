//! Writing a packed graph as rows.

use std::convert::Infallible;

use serde::ser::{Serialize, SerializeSeq, Serializer};

use super::Syntax;
use super::row::{Content, Row};
use crate::binary::Binary;
use crate::graph::cell::{Cell, NO_LABEL};
use crate::syntax::write_bincode;
use crate::{Graph, Kind, Limits, Result};

/// `packed` must be packed: its cells are then the rows, and its labels are in order of first use.
/// It appends to `out`, which is left as it was on an error.
pub(crate) fn write(packed: &Graph, syntax: Syntax, limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
    limits.check_values(packed.cells.len() as u64)?;
    limits.check_bytes((packed.text.len() + packed.blobs.len()) as u64)?;
    let (table, start) = (Table(packed), out.len());
    let written = match syntax {
        Syntax::Bincode => {
            write_bincode(table.len() as u64, out);
            let write = |row: Borrowed<'_>| {
                row.write_bincode(out);
                Ok::<_, Infallible>(())
            };
            table.try_for_each(write).is_ok()
        }
        Syntax::Cbor => ciborium::ser::into_writer(&table, &mut *out).is_ok(),
        Syntax::Json => serde_json::to_writer(&mut *out, &table).is_ok(),
    };
    assert!(written, "every row can be spelled, and a Vec takes every write");
    limits.check_bytes((out.len() - start) as u64).map(drop).inspect_err(|_| out.truncate(start))
}

struct Table<'g>(&'g Graph);

type Borrowed<'g> = Row<&'g str, Binary<'g>>;

impl<'g> Table<'g> {
    fn content(&self, index: usize, cell: Cell) -> Content<&'g str, Binary<'g>> {
        match cell.kind() {
            _ if cell.is_link() => Content::Reference(cell.target()),
            kind if kind.is_container() => Content::Container(kind, cell.extent()),
            Kind::Text => Content::Text(&self.0.text[cell.range()]),
            kind if kind.is_node() => Content::Blob(kind, Binary(self.0.blobs[cell.range()].into())),
            _ => Content::Scalar(self.0.value_at(index as u32)),
        }
    }

    fn len(&self) -> usize {
        let Graph { cells, labels, .. } = self.0;
        let labelled = cells.iter().filter(|cell| cell.label() != NO_LABEL).count();
        let members: usize = labels.iter().map(|label| label.members().len()).sum();
        cells.len() + labelled + members
    }

    fn try_for_each<E>(&self, mut write: impl FnMut(Borrowed<'g>) -> Result<(), E>) -> Result<(), E> {
        let mut defined = NO_LABEL;
        for (index, &cell) in self.0.cells.iter().enumerate() {
            if cell.label() > defined {
                defined = cell.label();
                let label = self.0.labels.get(defined);
                write(Row::Type(label.type_name()))?;
                for name in label.members() {
                    let is_case = label.kind == Kind::Variant;
                    write(if is_case { Row::Case(label.variant_index, name) } else { Row::Field(name) })?;
                }
            } else if cell.label() != NO_LABEL {
                write(Row::Label(cell.label() - 1))?;
            }
            write(self.content(index, cell).into())?;
        }
        Ok(())
    }
}

impl Serialize for Table<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut rows = serializer.serialize_seq(Some(self.len()))?;
        self.try_for_each(|row| rows.serialize_element(&row))?;
        rows.end()
    }
}

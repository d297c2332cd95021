//! The labels section: each set of names once, in order of first use.

use super::cursor::{Cursor, put_bytes, put_varint};
use crate::error::excerpt;
use crate::graph::cell::{Cell, LabelId};
use crate::graph::label::{Label, Labels};
use crate::graph::tag;
use crate::registry::Registry;
use crate::{Error, ErrorKind, Kind, Result};

/// The type name is spelled out.
const SPELLED: u8 = 0;
/// The type is given by its registered id.
const REGISTERED: u8 = 1;
/// As `REGISTERED`, and a handler writes the node, so the label says nothing more.
const HANDLED: u8 = 2;

/// Appends one definition. If a handler writes nodes with this label, returns its registry slot.
pub(super) fn write(label: Label<'_>, registry: &Registry, out: &mut Vec<u8>) -> Option<usize> {
    if let Some(slot) = registry.slot_of_name(label.type_name()) {
        let handled = registry.is_handled(slot);
        out.push(if handled { HANDLED } else { REGISTERED });
        put_varint(out, registry.get(slot).id.into());
        out.extend_from_slice(&registry.get(slot).fingerprint.to_le_bytes());
        if handled {
            return Some(slot);
        }
    } else {
        out.push(SPELLED);
        put_bytes(out, label.type_name().as_bytes());
    }
    out.push(tag::family(label.kind).first);
    match label.kind {
        Kind::Variant => put_varint(out, label.variant_index.into()),
        Kind::Record => put_varint(out, label.members().len() as u64),
        _ => {}
    }
    label.member_bytes().for_each(|name| put_bytes(out, name));
    None
}

/// Appends one definition, as a codec with no registered types does.
pub(crate) fn write_spelled(label: Label<'_>, out: &mut Vec<u8>) {
    write(label, &Registry::default(), out);
}

/// Adds the next definition to `labels`, as a codec with no registered types does.
pub(crate) fn read_spelled(cursor: &mut Cursor<'_>, labels: &mut Labels) -> Result<()> {
    read(cursor, &Registry::default(), labels).map(drop)
}

/// What a reader needs to know of a label.
#[derive(Clone, Copy)]
pub(super) enum Definition {
    /// The cell of any record with this label, but for where its fields start.
    Record(Cell),
    Named {
        label: LabelId,
        kind: Kind,
    },
    Handled {
        slot: usize,
    },
}

pub(super) fn read(cursor: &mut Cursor<'_>, registry: &Registry, labels: &mut Labels) -> Result<Definition> {
    let at = cursor.offset();
    let type_name = match cursor.byte()? {
        SPELLED => cursor.name()?,
        REGISTERED => &registry.get(read_registered(cursor, registry)?).name,
        HANDLED => {
            let slot = read_registered(cursor, registry)?;
            if !registry.is_handled(slot) {
                return Err(ErrorKind::MissingHandler(excerpt(&registry.get(slot).name)).at(at));
            }
            return Ok(Definition::Handled { slot });
        }
        _ => return Err(Error::malformed("unknown form of label").at(at)),
    };
    let first_tag = cursor.byte()?;
    let kind = tag::meaning(first_tag).kind;
    if !kind.is_node() || tag::family(kind).first != first_tag {
        return Err(Error::malformed("a label names no kind of node").at(cursor.offset() - 1));
    }
    let (variant_index, members) = match kind {
        Kind::Variant => (cursor.varint32()?, 1),
        Kind::Record => (0, cursor.varint32()?),
        _ => (0, 0),
    };
    let known = labels.len();
    let mut draft = labels.draft(type_name);
    for _ in 0..members {
        draft.add(cursor.name()?);
    }
    let label = draft.finish(kind, variant_index).map_err(|error| error.at(at))?;
    if label as usize <= known {
        return Err(Error::malformed("a label is empty or repeats an earlier one").at(at));
    }
    Ok(match kind {
        Kind::Record => Definition::Record(Cell::spanning(kind, 0, members).with_label(label).held_again()),
        _ => Definition::Named { label, kind },
    })
}

fn read_registered(cursor: &mut Cursor<'_>, registry: &Registry) -> Result<usize> {
    let at = cursor.offset();
    let id = cursor.varint32()?;
    let fingerprint = u32::from_le_bytes(cursor.array()?);
    let slot = registry.slot_of_id(id).ok_or_else(|| ErrorKind::UnregisteredType(id).at(at))?;
    if registry.get(slot).fingerprint != fingerprint {
        return Err(ErrorKind::TypeMismatch { id, name: excerpt(&registry.get(slot).name) }.at(at));
    }
    Ok(slot)
}

//! Finding the envelopes inside a value, and putting what each holds in its place.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde::Serialize;
use truecopy::{Carrier, Codec, Envelope, Graph, Kind, NodeId, Value, View, cbor, json, show};

use super::flink::needs_version;
use super::walk::{Meeting, Slot, Walk};
use super::{Flink, Reader};

/// Payloads and their values may add up to this many times the size of their document, and so many bytes
/// more. Only envelopes that nest deeply, share one payload or imply a great many nulls come to more.
const MOST_OPENED: (usize, usize) = (16, 16 << 20);
const OVER_BUDGET: &str = "with the envelopes before it, it holds too much for the size of the document";

/// An envelope that was found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Found {
    pub path: String,
    #[serde(flatten)]
    pub outcome: Opening,
}

/// What came of opening an envelope.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Opening {
    Opened(Seal),
    /// It has been left as the map that it is.
    Failed {
        error: String,
    },
}

/// What an envelope said of its payload.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Seal {
    pub serde: &'static str,
    pub payload_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flink_version: Option<Flink>,
}

impl Seal {
    pub(crate) fn of(envelope: &Envelope<'_>) -> Self {
        Self { serde: envelope.format().name(), payload_bytes: envelope.payload().len(), flink_version: None }
    }
}

/// The envelopes of one value: those of the value itself in order, then those that they held.
#[derive(Default)]
pub struct Envelopes {
    pub found: Vec<Found>,
    /// The last envelope that was found in each place.
    slots: BTreeMap<Slot, usize>,
    /// The place of each envelope that was opened.
    opened: Vec<Slot>,
}

/// A map or record whose keys are exactly an envelope's. Anything more or less is somebody's own data.
pub(crate) fn is_envelope(view: View<'_>) -> bool {
    let is_plain = |name| view.field(name).is_some_and(|field| !field.kind().is_container());
    view.len() == 3 && ["serde", "version", "payload"].into_iter().all(is_plain)
}

struct Site {
    slot: Slot,
    node: Value,
    path: String,
}

impl Envelopes {
    /// For a value that came out of an envelope, if there is a `seal`.
    pub(crate) fn around(seal: Option<Seal>) -> Self {
        let mut envelopes = Self::default();
        seal.into_iter().for_each(|seal| envelopes.add(None, "$".to_owned(), Opening::Opened(seal)));
        envelopes
    }

    fn add(&mut self, slot: Slot, path: String, outcome: Opening) {
        self.slots.insert(slot, self.found.len());
        self.opened.extend(matches!(outcome, Opening::Opened(_)).then_some(slot));
        self.found.push(Found { path, outcome });
    }

    /// Replaces each envelope that `graph` holds, at any depth, with its value.
    pub(crate) fn open(&mut self, graph: &mut Graph, reader: &mut Reader<'_>) {
        let mut budget = graph.footprint().saturating_mul(MOST_OPENED.0).saturating_add(MOST_OPENED.1);
        let mut opened: BTreeMap<Option<NodeId>, (Opening, Option<Value>)> = BTreeMap::new();
        let (mut sites, mut undecided) = (Vec::new(), Vec::new());
        search(graph.root(), None, "$", &mut sites);
        while !(sites.is_empty() && undecided.is_empty()) {
            // They wait for all the others, which may settle their version.
            if sites.is_empty() {
                reader.prescan();
                sites.append(&mut undecided);
            }
            for Site { slot, node, path } in std::mem::take(&mut sites) {
                let is_new = !opened.contains_key(&node.node_id());
                let (outcome, value) = match opened.entry(node.node_id()) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(match open_one(graph, node, reader, &mut budget) {
                        Ok((seal, value)) => (Opening::Opened(seal), Some(value)),
                        Err(Some(error)) => (Opening::Failed { error }, None),
                        Err(None) => {
                            undecided.push(Site { slot, node, path });
                            continue;
                        }
                    }),
                };
                if let Some(value) = *value {
                    put(graph, slot, value).expect("the slot was found in this graph");
                    let view = graph.view(value).expect("the value was copied into this graph");
                    if is_new || is_envelope(view) {
                        search(view, slot, &path, &mut sites);
                    }
                }
                self.add(slot, path, outcome.clone());
            }
        }
    }

    pub(crate) fn opened(&self) -> &[Slot] {
        &self.opened
    }

    pub(crate) fn at(&self, slot: Slot) -> Option<&Opening> {
        self.slots.get(&slot).map(|&index| &self.found[index].outcome)
    }
}

fn search(root: View<'_>, root_slot: Slot, root_path: &str, sites: &mut Vec<Site>) {
    let mut walk = Walk::new(root);
    while let Some((view, meeting)) = walk.next() {
        if is_envelope(view) {
            let path = format!("{root_path}{}", &walk.path()[1..]);
            sites.push(Site { slot: walk.slot().or(root_slot), node: view.value(), path });
        } else if matches!(meeting, Meeting::Only | Meeting::First(_)) {
            walk.enter(view);
        }
    }
}

pub(crate) fn put(graph: &mut Graph, slot: Slot, value: Value) -> truecopy::Result<()> {
    let Some((container, offset)): Option<(NodeId, usize)> = slot else { return graph.set_root(value) };
    match (graph.view(container.into())?.kind(), offset % 2) {
        (Kind::Map, 0) => graph.set_key(container.into(), offset / 2, value),
        (Kind::Map, _) => graph.set(container.into(), offset / 2, value),
        _ => graph.set(container.into(), offset, value),
    }
}

/// The error is `None` if it is to be tried again after a prescan of the file.
fn open_one(
    graph: &mut Graph,
    node: Value,
    reader: &mut Reader<'_>,
    budget: &mut usize,
) -> Result<(Seal, Value), Option<String>> {
    let view = graph.view(node).map_err(|error| error.to_string())?;
    let size = view.children().map(show::stored_bytes).sum();
    *budget = budget.checked_sub(size).ok_or(OVER_BUDGET.to_owned())?;
    let mut wrapped = Vec::new();
    // The offsets in these errors would count in bytes that the user never sees.
    let envelope = unwrap(view, reader.codec(), &mut wrapped).map_err(|error| error.kind().to_string())?;
    let may_wait = !reader.is_prescanned();
    let (payload, seal) = reader
        .open(&envelope)
        .map_err(|error| (!(may_wait && needs_version(&error))).then(|| error.to_string()))?;
    *budget = budget.saturating_sub(payload.footprint());
    let value = reader.codec().copy_into(&payload, graph);
    Ok((seal, value.map_err(|error| error.to_string())?))
}

/// Writes the three fields out again, so that the codec alone judges what an envelope may be.
pub(crate) fn unwrap<'w>(
    view: View<'_>,
    codec: &Codec,
    wrapped: &'w mut Vec<u8>,
) -> truecopy::Result<Envelope<'w>> {
    let is_binary = view.field("payload").is_some_and(|payload| payload.kind() == Kind::Bytes);
    if is_binary {
        cbor::write_lossy(view, codec.limits(), &mut *wrapped)?;
    } else {
        json::write_lossy(view, codec.limits(), &mut *wrapped)?;
    }
    Envelope::unwrap(if is_binary { Carrier::Cbor } else { Carrier::Json }, wrapped)
}

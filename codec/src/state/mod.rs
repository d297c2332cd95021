//! Named list and keyed state, and its snapshots.

mod key;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::Read;

use indexmap::IndexSet;

pub use key::Key;
pub use snapshot::Snapshot;

use crate::error::excerpt;
use crate::hash::Hasher;
use crate::seams::{Seams, Standard};
use crate::{Codec, Error, ErrorKind, Graph, Kind, Result, Value, View};

/// The state of one operator: named lists and named keyed maps, all in one graph.
///
/// Values may be shared within and between them. A [`snapshot`](State::snapshot) is a deep copy that
/// another thread can write while this one goes on editing.
///
/// ```
/// use truecopy::{Codec, Key, State, Value};
///
/// let mut state = State::new(Codec::new());
/// let user = Key::text("ada")?;
/// state.put("visits", &user, 1_i64)?;
///
/// let mut snapshot = state.snapshot()?;
/// let writer = std::thread::spawn(move || {
///     let mut stored = Vec::new();
///     snapshot.write_to(&mut stored).map(|()| stored)
/// });
/// state.put("visits", &user, 2_i64)?;
///
/// let restored = State::restore(Codec::new(), &writer.join().unwrap()?[..])?;
/// assert_eq!(restored.get("visits", &user).unwrap().value(), Value::I64(1));
/// # Ok::<(), truecopy::Error>(())
/// ```
pub struct State<S = Standard> {
    /// Its root is a map from each name to a list or a map.
    graph: Graph,
    /// Only ever duplicated, so that no two snapshots meet in it.
    template: Codec<S>,
    /// Positions rather than handles, so that they survive compaction.
    directory: BTreeMap<String, Entry>,
}

struct Entry {
    position: usize,
    /// For keyed state, the keys in the order of the map's entries.
    keys: Option<IndexSet<Key, Hasher>>,
}

impl<S: Seams> State<S> {
    /// Empty state, whose snapshots use duplicates of `codec`.
    pub fn new(codec: Codec<S>) -> Self {
        let mut graph = Graph::new();
        graph.map([]).and_then(|root| graph.set_root(root)).expect("an empty graph has room for a map");
        Self { graph, template: codec, directory: BTreeMap::new() }
    }

    /// The state that a written snapshot holds. `input` must end where the snapshot does.
    pub fn restore(mut codec: Codec<S>, input: impl Read) -> Result<Self> {
        let graph = snapshot::read(&mut codec, input)?;
        let directory = index(graph.root()).map_err(|error| error.at(0))?;
        Ok(Self { graph, template: codec, directory })
    }

    /// Deep-copies the state with a duplicate of the codec, which the snapshot keeps for its write.
    pub fn snapshot(&self) -> Result<Snapshot<S>> {
        let mut codec = self.template.duplicate();
        Ok(Snapshot { graph: codec.copy(&self.graph)?, codec })
    }

    /// The graph that holds the state. Its root maps each name to a list or a map.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The graph, for building and editing values and lists, and for compacting.
    ///
    /// Leave its root, and the keys of keyed state, to the state's own methods: editing them here is
    /// safe, but later look-ups may miss or be refused.
    pub fn graph_mut(&mut self) -> &mut Graph {
        &mut self.graph
    }

    /// The list called `name`, which is made if need be. Edit it through [`graph_mut`](State::graph_mut).
    pub fn list(&mut self, name: &str) -> Result<Value> {
        self.declare(name, Kind::List)
    }

    /// The list or keyed map called `name`, for reading.
    pub fn view(&self, name: &str) -> Option<View<'_>> {
        self.graph.root().get(self.directory.get(name)?.position)
    }

    /// The value under `key` in the keyed state `name`.
    pub fn get(&self, name: &str, key: &Key) -> Option<View<'_>> {
        self.view(name)?.get(self.position(name, key)?)
    }

    /// Sets the value under `key` in the keyed state `name`, which is made if need be.
    pub fn put(&mut self, name: &str, key: &Key, value: impl Into<Value>) -> Result<()> {
        let value = self.graph.view(value.into())?.value();
        let map = self.declare(name, Kind::Map)?;
        if let Some(position) = self.position(name, key) {
            return self.graph.set(map, position, value);
        }
        let stored_key = key.build_in(&mut self.graph)?;
        self.graph.push_entry(map, stored_key, value)?;
        self.keys_mut(name).insert(key.clone());
        Ok(())
    }

    /// Removes `key` from the keyed state `name`, and returns its value. The last entry takes its place.
    pub fn remove(&mut self, name: &str, key: &Key) -> Result<Option<Value>> {
        let (Some(position), Some(removed)) = (self.position(name, key), self.get(name, key)) else {
            return Ok(None);
        };
        let removed = removed.value();
        let map = self.declare(name, Kind::Map)?;
        let view = self.graph.view(map)?;
        let last = view.len() - 1;
        let moved: Vec<Value> = view.children().rev().take(2).map(View::value).collect();
        self.graph.set_key(map, position, moved[1])?;
        self.graph.set(map, position, moved[0])?;
        self.graph.remove(map, last)?;
        self.keys_mut(name).swap_remove_index(position);
        Ok(Some(removed))
    }

    fn position(&self, name: &str, key: &Key) -> Option<usize> {
        self.directory.get(name)?.keys.as_ref()?.get_index_of(key)
    }

    fn keys_mut(&mut self, name: &str) -> &mut IndexSet<Key, Hasher> {
        self.directory
            .get_mut(name)
            .and_then(|entry| entry.keys.as_mut())
            .expect("the name was declared as keyed")
    }

    fn declare(&mut self, name: &str, kind: Kind) -> Result<Value> {
        let is_keyed = kind == Kind::Map;
        if let Some(entry) = self.directory.get(name) {
            let fitting =
                self.view(name).filter(|view| view.kind() == kind && entry.keys.is_some() == is_keyed);
            return fitting
                .map(View::value)
                .ok_or_else(|| ErrorKind::StateKindConflict(excerpt(name)).into());
        }
        let container = if is_keyed { self.graph.map([])? } else { self.graph.list([Value::Null; 0])? };
        let (root, position) = (self.graph.root().value(), self.graph.root().len());
        let stored_name = self.graph.text(name)?;
        self.graph.push_entry(root, stored_name, container)?;
        self.directory.insert(name.to_owned(), Entry { position, keys: is_keyed.then(IndexSet::default) });
        Ok(container)
    }
}

fn index(root: View<'_>) -> Result<BTreeMap<String, Entry>> {
    let misshapen = || Error::malformed("a snapshot maps distinct names to lists and distinct maps");
    if root.kind() != Kind::Map {
        return Err(misshapen());
    }
    let mut directory = BTreeMap::new();
    // Each keyed map has an index of its own, which edits under another name would put out of step.
    let mut maps = BTreeSet::from([root.node_id()]);
    // Keys that share nothing take less room as records than in the graph. Keys that share one large
    // node would each get a copy of it.
    let mut key_budget = root.graph.footprint().saturating_mul(2);
    for (position, (name, container)) in root.entries().enumerate() {
        let keys = match container.kind() {
            Kind::List => None,
            Kind::Map if maps.insert(container.node_id()) => Some(index_keys(container, &mut key_budget)?),
            _ => return Err(misshapen()),
        };
        if directory
            .insert(name.as_str().ok_or_else(misshapen)?.to_owned(), Entry { position, keys })
            .is_some()
        {
            return Err(misshapen());
        }
    }
    Ok(directory)
}

fn index_keys(map: View<'_>, budget: &mut usize) -> Result<IndexSet<Key, Hasher>> {
    let mut keys = IndexSet::default();
    for (key, _) in map.entries() {
        let (key, size) = Key::measured(key)?;
        *budget = budget.checked_sub(size).ok_or_else(|| Error::malformed("keys share their contents"))?;
        if let Some(earlier) = keys.replace(key) {
            return Err(earlier.repeated());
        }
    }
    Ok(keys)
}

impl<S> fmt::Debug for State<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "State({:.200})", self.graph)
    }
}

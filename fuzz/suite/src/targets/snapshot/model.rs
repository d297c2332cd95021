//! What operator state should hold, kept in plain vectors that are cloned whole.

use truecopy::{Graph, Result, Value};
use truecopy_harness::Shape;

use crate::tested::store::{Edit, Place, build_key, build_tuple};

#[derive(Clone, Default)]
pub(super) struct Model {
    tuples: Vec<Tuple>,
    /// In the order in which they were first used.
    states: Vec<Named>,
}

#[derive(Clone, Copy)]
struct Tuple {
    number: u8,
    /// The tuple that it holds in place of its number.
    link: Option<usize>,
}

#[derive(Clone)]
struct Named {
    name: &'static str,
    is_keyed: bool,
    /// A key, which lists ignore, and a tuple.
    entries: Vec<(u8, usize)>,
}

impl Model {
    /// Which state and which of its entries.
    fn locate(&self, place: Place) -> Option<(usize, usize)> {
        let state = self.states.iter().position(|state| state.name == place.state_name())?;
        let entries = &self.states[state].entries;
        let entry = match place {
            Place::List(_, index) => usize::from(index).checked_rem(entries.len()),
            Place::Keyed(_, key) => entries.iter().position(|entry| entry.0 == key),
        };
        Some((state, entry?))
    }

    fn find(&self, place: Place) -> Option<usize> {
        self.locate(place).map(|(state, entry)| self.states[state].entries[entry].1)
    }

    fn put(&mut self, place: Place, tuple: usize) {
        let (name, is_keyed) = (place.state_name(), matches!(place, Place::Keyed(..)));
        if let Some((state, entry)) = self.locate(place).filter(|_| is_keyed) {
            self.states[state].entries[entry].1 = tuple;
            return;
        }
        let (Place::List(_, key) | Place::Keyed(_, key)) = place;
        match self.states.iter_mut().find(|state| state.name == name) {
            Some(state) => state.entries.push((key, tuple)),
            None => self.states.push(Named { name, is_keyed, entries: vec![(key, tuple)] }),
        }
    }

    /// `None` if the edit found nothing to act on.
    pub fn apply(&mut self, edit: Edit) -> Option<()> {
        match edit {
            Edit::Put(place, number) => {
                self.tuples.push(Tuple { number, link: None });
                self.put(place, self.tuples.len() - 1);
            }
            Edit::Share(from, to) => self.put(to, self.find(from)?),
            Edit::Change(place, number) => {
                let tuple = self.find(place)?;
                self.tuples[tuple] = Tuple { number, link: None };
            }
            Edit::Link(holder, held) => {
                let (holder, held) = (self.find(holder)?, self.find(held)?);
                self.tuples[holder].link = Some(held);
            }
            Edit::Remove(place) => {
                let (state, entry) = self.locate(place)?;
                let Named { is_keyed, entries, .. } = &mut self.states[state];
                let _ = if *is_keyed { entries.swap_remove(entry) } else { entries.remove(entry) };
            }
            Edit::Compact => {}
        }
        Some(())
    }

    pub fn to_graph(&self) -> Result<Graph> {
        let mut graph = Graph::new();
        let tuples = self
            .tuples
            .iter()
            .map(|tuple| build_tuple(tuple.number, &mut graph))
            .collect::<Result<Vec<_>>>()?;
        for (tuple, &built) in self.tuples.iter().zip(&tuples) {
            tuple.link.map_or(Ok(()), |held| graph.set(built, 0, tuples[held]))?;
        }
        let mut states = Vec::new();
        for Named { name, is_keyed, entries } in &self.states {
            let container = if *is_keyed {
                let keyed =
                    entries.iter().map(|&(key, tuple)| Ok((build_key(key, &mut graph)?, tuples[tuple])));
                let keyed: Vec<(Value, Value)> = keyed.collect::<Result<_>>()?;
                graph.map(keyed)?
            } else {
                graph.list(entries.iter().map(|entry| tuples[entry.1]))?
            };
            states.push((graph.text(name)?, container));
        }
        graph.map(states).and_then(|root| graph.set_root(root))?;
        Ok(graph)
    }

    /// Adds the size and features of this state to `shape`.
    pub fn add_to(&self, shape: &mut Shape) {
        let mut holders = vec![0; self.tuples.len()];
        let mut pending =
            Vec::from_iter(self.states.iter().flat_map(|state| &state.entries).map(|entry| entry.1));
        shape.values += 1 + self
            .states
            .iter()
            .map(|state| 2 + state.entries.len() * (1 + usize::from(state.is_keyed)))
            .sum::<usize>();
        while let Some(tuple) = pending.pop() {
            holders[tuple] += 1;
            shape.shared |= holders[tuple] > 1;
            if holders[tuple] == 1 {
                shape.values += 2;
                pending.extend(self.tuples[tuple].link);
                let links = std::iter::successors(self.tuples[tuple].link, |&held| self.tuples[held].link);
                shape.cyclic |= links.take(self.tuples.len()).any(|held| held == tuple);
            }
        }
    }
}

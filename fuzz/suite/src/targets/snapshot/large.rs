//! Snapshots of large state.

use serde::{Deserialize, Serialize};
use truecopy::{Graph, Value};
use truecopy_harness::pipeline::{Rungs, Scalable};
use truecopy_harness::{Oracle, Outcome, Shape, Source, Verdict, checks};

use crate::tested::Maker;
use crate::tested::store::{Datum, Edit, Place, Slot, Store};

pub(crate) struct Large(pub Maker);

/// What the state has many of.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Many {
    Keys,
    Items,
    States,
    Bytes,
}

/// Key number 0 of a place is the i64 1.
const KEY_ONE: Place = Place::Keyed(0, 0);

impl Many {
    /// Fills `store`, changes what it put in last, and gives the names and contents that it should then have.
    fn fill(self, count: usize, store: &mut dyn Store, model: &mut Graph) -> Outcome<Vec<(String, Value)>> {
        let (name, last) = (KEY_ONE.state_name(), count as i64);
        let contents = match self {
            Many::Keys => {
                (1..=last + 1).try_for_each(|key| store.set(name, Slot::Key(key), Datum::Number(key)))?;
                // The last entry takes the place of the first.
                store.apply(&Edit::Remove(KEY_ONE))?;
                let changed = |key: &i64| *key >= last.max(2);
                let keys = [last + 1].into_iter().chain(2..=last);
                keys.clone()
                    .filter(changed)
                    .try_for_each(|key| store.set(name, Slot::Key(key), Datum::Number(0)))?;
                model.map(keys.map(|key| (key.into(), if changed(&key) { 0 } else { key }.into())))?
            }
            Many::Items => {
                (1..=last).try_for_each(|item| store.set(name, Slot::End, Datum::Number(item)))?;
                store.set(name, Slot::Index(count - 1), Datum::Number(0))?;
                model.list((1..last).chain([0]))?
            }
            Many::States => {
                (1..=last)
                    .try_for_each(|state| store.set(&state.to_string(), Slot::End, Datum::Number(state)))?;
                store.set(&last.to_string(), Slot::Index(0), Datum::Number(0))?;
                return (1..=last)
                    .map(|state| Ok((state.to_string(), model.list([state % last])?)))
                    .collect();
            }
            Many::Bytes => {
                let bytes = Vec::from_iter((0..count).map(|at| (at % 251) as u8));
                store.set(name, Slot::End, Datum::Bytes(&bytes))?;
                model.bytes(&bytes).and_then(|bytes| model.list([bytes]))?
            }
        };
        Ok(vec![(name.to_owned(), contents)])
    }

    fn stored(self, count: usize, store: &mut dyn Store) -> Outcome<(Graph, Vec<u8>)> {
        let (mut model, mut stored) = (Graph::new(), Vec::new());
        let states = self.fill(count, store, &mut model)?;
        let named = states.into_iter().map(|(name, state)| Ok((model.text(&name)?, state)));
        let named: Vec<_> = named.collect::<Outcome<_>>()?;
        model.map(named).and_then(|root| model.set_root(root))?;
        let mut pending = store.snapshot()?;
        store.set("later", Slot::End, Datum::Number(0))?;
        pending.write(&mut stored).map(|()| (model, stored))
    }
}

impl Scalable for Large {
    type Pattern = Many;

    fn series(&self) -> Vec<(Many, Rungs)> {
        vec![
            (Many::Keys, Rungs::Few),
            (Many::Items, Rungs::Few),
            (Many::States, Rungs::Few),
            (Many::Bytes, Rungs::Dense),
        ]
    }

    fn generate(&self, source: &mut Source<'_>) -> Many {
        source.pick(&[Many::Keys, Many::Items, Many::States, Many::Bytes])
    }

    fn check(&self, many: &Many, count: usize) -> Verdict {
        let mut subject = self.0();
        let stored = many.stored(count, &mut *subject.open_state());
        let (model, mut stored) =
            checks::succeeds(Oracle::Isolated, "filling and storing the state", stored)?;
        let restored =
            checks::succeeds(Oracle::Isolated, "restoring", subject.restore_state(&mut &stored[..]))?;
        checks::same(Oracle::Isolated, model.root(), restored.root())?;
        // The last byte before the checksum.
        let at = stored.len().saturating_sub(5);
        stored.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1);
        checks::refuses(
            Oracle::Intact,
            "its last value was damaged",
            subject.restore_state(&mut &stored[..]),
        )?;
        let (label, values) = match many {
            Many::Keys => ("keys", 2 * count),
            Many::Items => ("items", count),
            Many::States => ("named states", 3 * count),
            Many::Bytes => ("units in a text or array", 1),
        };
        Ok(Shape { label, values, ..Shape::default() })
    }

    fn describe(&self, many: &Many, count: usize) -> Vec<String> {
        vec![format!("a snapshot of state with {count} {many:?}")]
    }
}

//! C3: a snapshot keeps part of the live state, so later edits show in it.

use std::io::Write;
use std::sync::Arc;

use truecopy::{Codec, Graph, Kind, State, Value, View};
use truecopy_harness::Outcome;
use truecopy_harness::schedule::Lock;

use crate::tested::Tested;
use crate::tested::reference::Reference;
use crate::tested::seams::Scheduled;
use crate::tested::store::{Datum, Edit, Pending, Slot, Store};

defects! {
    "live-snapshot", C3, snapshot: "the background writer is handed the live lists and maps"
        => with_store(|codec| Leaky::open(codec, live, false));
    "shallow-snapshot", C3, snapshot: "a snapshot copies the lists and maps, but not the tuples in them"
        => with_store(|codec| Leaky::open(codec, one_level, false));
    "live-directory", C3, snapshot: "the data is copied, but the list of states is read when it is written"
        => with_store(|codec| Leaky::open(codec, deep, true));
}

fn with_store(open_state: fn(Codec<Scheduled>) -> Box<dyn Store>) -> Box<dyn Tested> {
    let mut subject = Reference::new(Scheduled::default());
    subject.open_state = open_state;
    Box::new(subject)
}

/// The synchronous part of a snapshot: each state's name and container, in turn.
type Capture = fn(&mut Graph) -> truecopy::Result<Vec<Value>>;

fn live(graph: &mut Graph) -> truecopy::Result<Vec<Value>> {
    Ok(graph.root().children().map(View::value).collect())
}

fn one_level(graph: &mut Graph) -> truecopy::Result<Vec<Value>> {
    let captured = live(graph)?;
    let copy = |value: Value| {
        let view = graph.view(value)?;
        let held = Vec::from_iter(view.children().map(View::value));
        match view.kind() {
            Kind::List => graph.list(held),
            Kind::Map => graph.map(held.chunks(2).map(|entry| (entry[0], entry[1]))),
            _ => Ok(value),
        }
    };
    captured.into_iter().map(copy).collect()
}

fn deep(graph: &mut Graph) -> truecopy::Result<Vec<Value>> {
    let copy = Codec::new().copy_within(graph, graph.root().value())?;
    Ok(graph.view(copy)?.children().map(View::value).collect())
}

/// Keeps what it captures in the live graph, behind a lock, until a writer gets to it.
#[derive(Clone)]
struct Leaky {
    state: Arc<Lock<State<Scheduled>>>,
    capture: Capture,
    lists_states_late: bool,
    captured: Vec<Value>,
}

impl Leaky {
    fn open(codec: Codec<Scheduled>, capture: Capture, lists_states_late: bool) -> Box<dyn Store> {
        Box::new(Self {
            state: Arc::new(Lock::new(State::new(codec))),
            capture,
            lists_states_late,
            captured: Vec::new(),
        })
    }
}

impl Store for Leaky {
    fn apply(&mut self, edit: &Edit) -> Outcome<()> {
        // Compacting would free what the snapshots hold, and that would be a second fault.
        if *edit == Edit::Compact { Ok(()) } else { self.state.lock().apply(edit) }
    }

    fn set(&mut self, name: &str, slot: Slot, datum: Datum<'_>) -> Outcome<()> {
        self.state.lock().set(name, slot, datum)
    }

    fn snapshot(&mut self) -> Outcome<Box<dyn Pending>> {
        let captured = (self.capture)(self.state.lock().graph_mut())?;
        Ok(Box::new(Self { captured, ..self.clone() }))
    }
}

impl Pending for Leaky {
    fn write(&mut self, out: &mut dyn Write) -> Outcome<()> {
        let mut state = self.state.lock();
        let graph = state.graph_mut();
        let (live, mut states) = (graph.root().value(), self.captured.clone());
        if self.lists_states_late {
            states.extend(graph.root().children().skip(states.len()).map(View::value));
        }
        graph
            .map(states.chunks(2).map(|state| (state[0], state[1])))
            .and_then(|root| graph.set_root(root))?;
        let snapshot = State::snapshot(&state);
        state.graph_mut().set_root(live)?;
        Ok(snapshot?.write_to(out)?)
    }
}

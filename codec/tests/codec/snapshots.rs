use truecopy::{Codec, ErrorKind, Graph, Key, Result, State, Value};

use crate::fixtures::{build, from_json, pair, pair_codec};

fn stored(state: &State) -> Vec<u8> {
    let mut out = Vec::new();
    state.snapshot().unwrap().write_to(&mut out).unwrap();
    out
}

/// Restores a snapshot, sound in its checksum, of a graph that no `State` made.
fn restore_forged(graph: &Graph) -> Result<State> {
    let mut stored = b"\xfcS\x01".to_vec();
    Codec::new().encode_into(graph, &mut stored)?;
    stored.extend(crc32fast::hash(&stored).to_le_bytes());
    State::restore(Codec::new(), &stored[..])
}

/// Adds one pair to both a list and a keyed map, and counts up in every earlier pair.
fn advance(state: &mut State, step: u32) -> Result<()> {
    let list = state.list("log")?;
    let earlier: Vec<_> = state.graph().view(list)?.children().map(|pair| pair.value()).collect();
    earlier.into_iter().try_for_each(|pair| state.graph_mut().set(pair, 0, step))?;
    let new = pair(state.graph_mut(), [step.into()])?;
    state.graph_mut().push(list, new)?;
    state.put("latest", &Key::scalar(step % 3)?, new)?;
    state.graph_mut().compact(&mut [])
}

#[test]
fn several_snapshots_in_flight_each_restore_their_own_moment() {
    for can_copy in [true, false] {
        let (mut state, mut in_flight) = (State::new(pair_codec(can_copy, 0)), Vec::new());
        for step in 0..8 {
            advance(&mut state, step).unwrap();
            let (mut snapshot, (go, wait)) = (state.snapshot().unwrap(), std::sync::mpsc::channel::<()>());
            let writer = std::thread::spawn(move || {
                wait.recv().unwrap();
                let mut out = Vec::new();
                snapshot.write_to(&mut out).map(|()| out)
            });
            in_flight.push((state.graph().clone(), go, writer));
        }
        in_flight.iter().for_each(|(_, go, _)| go.send(()).unwrap());
        advance(&mut state, 8).unwrap();
        for (expected, _, writer) in in_flight {
            let restored =
                State::restore(pair_codec(can_copy, 0), &writer.join().unwrap().unwrap()[..]).unwrap();
            assert_eq!(restored.graph(), &expected);
            assert!(restored.get("latest", &Key::scalar(0_u32).unwrap()).is_some());
        }
    }
}

#[test]
fn every_truncation_and_every_damaged_byte_is_refused() {
    let mut state = State::new(Codec::new());
    (0..2).for_each(|step| advance(&mut state, step).unwrap());
    let (whole, restore) = (stored(&state), |bytes: &[u8]| State::restore(Codec::new(), bytes));
    assert_eq!(restore(&whole).unwrap().graph(), state.graph());
    for at in 0..whole.len() {
        assert_eq!(refused!(restore(&whole[..at]), ErrorKind::Truncated).offset(), Some(at));
        for flip in 1..=255 {
            let mut damaged = whole.clone();
            damaged[at] ^= flip;
            match at {
                0..2 => refused!(restore(&damaged), ErrorKind::NotASnapshot),
                2 | 5 => refused!(restore(&damaged), ErrorKind::UnknownVersion(_)),
                3..7 => restore(&damaged).unwrap_err(),
                _ => refused!(restore(&damaged), ErrorKind::ChecksumMismatch),
            };
        }
    }
    refused!(restore(&[&whole[..], &[0]].concat()), ErrorKind::TrailingBytes);
}

#[test]
fn a_snapshot_can_be_written_again_after_a_failure() {
    let state = State::new(Codec::new());
    let (mut snapshot, mut out) = (state.snapshot().unwrap(), Vec::new());
    refused!(snapshot.write_to(&mut [0; 5][..]), ErrorKind::Io(_));
    snapshot.write_to(&mut out).unwrap();
    assert_eq!(out, stored(&state));
}

#[test]
fn keyed_state_matches_a_map_across_restores() {
    let (mut state, mut rng) = (State::new(Codec::new()), fastrand::Rng::with_seed(1));
    let compound = Key::new(&from_json(r#"[1, "1"]"#));
    let keys = [Key::scalar(1_i32), Key::scalar(1_i64), Key::text("1"), Key::scalar(Value::Null), compound];
    let (keys, mut model) = (keys.map(Result::unwrap), [None; 5]);
    for step in 0..1000_u32 {
        let which = rng.usize(..keys.len());
        match rng.u8(..5) {
            0 => state = State::restore(Codec::new(), &stored(&state)[..]).unwrap(),
            1 | 2 => assert_eq!(state.remove("map", &keys[which]).unwrap(), model[which].take()),
            _ => state.put("map", &keys[which], *model[which].insert(Value::U32(step))).unwrap(),
        }
        assert_eq!(keys.each_ref().map(|key| state.get("map", key).map(|view| view.value())), model);
    }
    refused!(state.list("map"), ErrorKind::StateKindConflict(_));
}

#[test]
fn a_record_that_is_not_state_is_refused() {
    for text in ["[]", r#"{"a": 1}"#, r#"{"a": [], "a": []}"#, r#"{"a": {"k": 1, "k": 2}}"#] {
        refused!(restore_forged(&from_json(text)), ErrorKind::Malformed(_));
    }
    for alias_the_root in [false, true] {
        let mut graph = from_json(r#"{"a": {}, "b": []}"#);
        let (root, map) = (graph.root().value(), graph.root().get(0).unwrap().value());
        graph.set(root, 1, if alias_the_root { root } else { map }).unwrap();
        refused!(restore_forged(&graph), ErrorKind::Malformed(_));
    }
}

/// State with 1,000 keys, each made by `key` from a number and one large text.
fn with_keys(key: impl Fn(&mut Graph, Value, Value) -> Result<Value>) -> Graph {
    build(|graph| {
        let (name, large, map) = (graph.text("a")?, graph.text(&"x".repeat(10_000))?, graph.map([])?);
        for number in 0..1000_u32 {
            let key = key(graph, number.into(), large)?;
            graph.push_entry(map, key, Value::Null)?;
        }
        graph.map([(name, map)])
    })
}

#[test]
fn keys_cannot_multiply_one_large_node_or_name() {
    let sharing = with_keys(|graph, number, large| graph.tuple([number, large]));
    refused!(restore_forged(&sharing), ErrorKind::Malformed(_));
    let named = |len| with_keys(|graph, number, _| graph.newtype(&"n".repeat(len), Some(number)));
    refused!(restore_forged(&named(10_000)), ErrorKind::TooManyBytes { limit: 1024, .. });
    assert_eq!(restore_forged(&named(1000)).unwrap().graph(), &named(1000));
}

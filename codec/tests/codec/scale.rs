use truecopy::{Codec, Graph, PayloadFormat, Value, compare};

use crate::fixtures::{build, from_json};

const DEPTH: usize = 1_000_000;

fn on_a_small_stack(work: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

fn chain(end: Value) -> Graph {
    build(|graph| (0..DEPTH).try_fold(end, |inner, _| graph.list([inner])))
}

#[test]
fn a_chain_a_million_deep_needs_no_stack() {
    on_a_small_stack(|| {
        let (mut graph, mut codec) = (chain(Value::Null), Codec::new());
        for &format in PayloadFormat::UNIVERSAL {
            let payload = codec.encode_as(&graph, format).unwrap();
            assert_eq!(compare(&graph, &codec.decode_as(&payload, format).unwrap()), None);
        }
        assert_eq!(compare(&graph, &codec.copy(&graph).unwrap()), None);
        graph.compact(&mut []).unwrap();
        let shown = graph.to_string();
        assert_eq!(shown.len(), 2 * DEPTH + 4);
        assert_eq!(compare(&graph, &from_json(&shown)), None);
        let difference = compare(&graph, &chain(Value::Unit)).unwrap().to_string();
        assert!(difference.len() < 300 && difference.ends_with("[0]: null became unit"), "{difference}");
    });
}

#[test]
fn two_to_the_sixty_paths_cost_sixty_nodes() {
    let graph = build(|graph| (0..60).try_fold(Value::Null, |inner, _| graph.list([inner, inner])));
    let mut codec = Codec::new();
    for &format in PayloadFormat::UNIVERSAL {
        let payload = codec.encode_as(&graph, format).unwrap();
        assert!(payload.len() < 2000);
        assert_eq!(codec.decode_as(&payload, format).unwrap(), graph);
    }
    assert_eq!(codec.copy(&graph).unwrap(), graph);
    assert!(format!("{graph:#}").len() < 20_000);
}

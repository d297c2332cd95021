use truecopy::{Codec, Value, compare};

use crate::fixtures::{build, every_kind, from_json, pair, pair_codec, tangled_pairs};

#[test]
fn both_paths_copy_exactly_into_a_new_graph_another_graph_and_the_same_graph() {
    for mut codec in [Codec::new(), pair_codec(true, 0), pair_codec(false, 0)] {
        for make in [every_kind, tangled_pairs] {
            let (mut source, mut target) = (make(), from_json(r#"{"already": "here"}"#));
            let root = source.root().value();
            let alone = codec.copy(&source).unwrap();
            let across = codec.copy_into(&source, &mut target).unwrap();
            let within = codec.copy_within(&mut source, root).unwrap();

            let children: Vec<_> = source.root().children().map(|child| child.value()).collect();
            for node in children.into_iter().chain([root]).filter(|child| child.node_id().is_some()) {
                source.set_type_name(node, "Edited").unwrap();
            }
            for copy in [alone.root(), target.view(across).unwrap(), source.view(within).unwrap()] {
                assert_eq!(compare(&make(), copy), None);
            }
            assert_eq!(target, from_json(r#"{"already": "here"}"#));
        }
    }
}

#[test]
fn only_a_handler_that_cannot_copy_takes_part_in_a_copy() {
    let mut graph = build(|graph| pair(graph, [Value::U8(1)]));
    let root = graph.root().value();
    for (can_copy, expected) in [(true, "Pair (1u8)"), (false, "Pair (2u8)")] {
        let mut codec = pair_codec(can_copy, 1);
        assert_eq!(codec.copy(&graph).unwrap().to_string(), expected);
        let within = codec.copy_within(&mut graph, root).unwrap();
        assert_eq!(graph.view(within).unwrap().to_string(), expected);
        let mut target = truecopy::Graph::new();
        let across = codec.copy_into(&graph, &mut target).unwrap();
        assert_eq!(target.view(across).unwrap().to_string(), expected);
    }
}

#[test]
fn a_copy_holds_only_what_its_root_reaches() {
    let mut graph = from_json("[1]");
    graph.bytes(&[0; 10_000]).unwrap();
    assert!(Codec::new().copy(&graph).unwrap().footprint() < 100);
}

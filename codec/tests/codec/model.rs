//! Random edits, applied both to a graph and to plain vectors.

use fastrand::Rng;
use truecopy::{Codec, Graph, PayloadFormat, Value};

#[derive(Clone, Copy)]
enum Item {
    Number(i128),
    Node(usize),
}

const NODES: usize = 8;

/// Even nodes are lists and odd ones are maps. A map holds key, value, key, value.
struct Model(Vec<Vec<Item>>);

fn value(item: Item, handles: &[Value]) -> Value {
    match item {
        Item::Number(number) => i32::try_from(number).map_or(Value::I128(number), Value::I32),
        Item::Node(node) => handles[node],
    }
}

fn item(rng: &mut Rng) -> Item {
    if rng.bool() { Item::Node(rng.usize(..NODES)) } else { Item::Number(rng.i128(..) >> rng.u32(80..128)) }
}

/// The root lists every node, so that its handle can be found again in a decoded graph.
fn handles(graph: &Graph) -> Vec<Value> {
    graph.root().children().map(|child| child.value()).collect()
}

impl Model {
    fn edit(&mut self, graph: &mut Graph, rng: &mut Rng) -> truecopy::Result<()> {
        let (handles, node) = (handles(graph), rng.usize(..NODES));
        let (target, items, stride) = (handles[node], &mut self.0[node], 1 + node % 2);
        let (len, first, second) = (items.len() / stride, item(rng), item(rng));
        let (at, new) = (rng.usize(..=len), value(first, &handles));
        match rng.u8(..20) {
            0 => {
                items.clear();
                graph.clear(target)
            }
            1..5 if at < len => {
                items.drain(at * stride..(at + 1) * stride);
                graph.remove(target, at)
            }
            5..9 if at < len => {
                items[(at + 1) * stride - 1] = first;
                graph.set(target, at, new)
            }
            9..12 if at < len && stride == 2 => {
                items[at * 2] = first;
                graph.set_key(target, at, new)
            }
            _ if stride == 2 => {
                items.extend([first, second]);
                graph.push_entry(target, new, value(second, &handles))
            }
            _ => {
                items.insert(at, first);
                graph.insert(target, at, new)
            }
        }
    }

    fn check(&self, graph: &Graph, seed: u64) {
        let handles = handles(graph);
        for (items, node) in self.0.iter().zip(graph.root().children()) {
            let expected = items.iter().map(|&item| value(item, &handles));
            assert!(node.children().map(|child| child.value()).eq(expected), "seed {seed}: {graph}");
        }
    }
}

#[test]
fn random_edits_match_a_model_on_built_decoded_copied_and_compacted_graphs() {
    let mut codec = Codec::new();
    for seed in 0..100 {
        let (mut rng, mut model) = (Rng::with_seed(seed), Model(vec![Vec::new(); NODES]));
        let mut graph = crate::fixtures::from_json("[[], {}, [], {}, [], {}, [], {}]");
        let mut only_edited = graph.clone();
        let mut twin = Model(model.0.clone());
        for _ in 0..200 {
            twin.edit(&mut only_edited, &mut rng.clone()).unwrap();
            model.edit(&mut graph, &mut rng).unwrap();
            match rng.usize(..40) {
                format @ ..4 => {
                    let format = PayloadFormat::UNIVERSAL[format];
                    let payload = codec.encode_as(&graph, format).unwrap();
                    graph = codec.decode_as(&payload, format).unwrap();
                }
                4 => graph = codec.copy(&graph).unwrap(),
                5 => graph.compact(&mut []).unwrap(),
                _ => {}
            }
            model.check(&graph, seed);
        }
        twin.check(&only_edited, seed);
        for &format in PayloadFormat::UNIVERSAL {
            let [ours, theirs] = [&graph, &only_edited].map(|graph| codec.encode_as(graph, format).unwrap());
            assert_eq!(ours, theirs, "seed {seed}, {format}");
        }
    }
}

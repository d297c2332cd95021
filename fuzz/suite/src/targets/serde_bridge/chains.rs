//! Whatever is written is read under the same limits: long chains, with every sort of link.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use truecopy::sharing::Shared;
use truecopy::{Limits, from_graph_with, to_graph_with};
use truecopy_harness::{Oracle, Shape, Source, Verdict, checks};

use super::succeeds;

const SORTS: usize = 8;
/// With the deepest links, this passes the default limit.
const MAX_LENGTH: usize = 1 << 10;

#[derive(Serialize, Deserialize, Debug)]
pub(crate) struct Case {
    /// The sorts of link, which repeat.
    pattern: Vec<usize>,
    length: usize,
}

#[derive(Serialize, Deserialize)]
enum Chain {
    End,
    Maybe(Option<Box<Chain>>),
    Items(u8, Box<Chain>),
    Fields {
        next: Box<Chain>,
    },
    Tagged(Tagged),
    Flat(Flat<String, Box<Chain>>),
    Pointer(Link),
    /// A chain of these has exponentially many paths.
    Twice(Link, Link),
    Keyed(Flat<Shared<Rc<(u8, char)>>, Link>),
}

type Link = Shared<Rc<Chain>>;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged {
    Only { next: Box<Chain> },
}

#[derive(Serialize, Deserialize)]
struct Flat<K: Ord, V> {
    #[serde(flatten)]
    entries: BTreeMap<K, V>,
}

impl Case {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let pattern = source.several(1, 4, |source| source.below(SORTS));
        let scale = 1 << source.below(MAX_LENGTH.ilog2() as usize + 1);
        Self { pattern, length: scale - source.below(scale.min(64)) }
    }

    fn build(&self) -> Chain {
        let key = Shared(Rc::new((0, 'k')));
        self.pattern.iter().cycle().take(self.length.min(MAX_LENGTH)).fold(
            Chain::End,
            |next, sort| match sort % SORTS {
                0 => Chain::Maybe(Some(next.into())),
                1 => Chain::Items(0, next.into()),
                2 => Chain::Fields { next: next.into() },
                3 => Chain::Tagged(Tagged::Only { next: next.into() }),
                4 => Chain::Flat(Flat { entries: [(String::new(), next.into())].into() }),
                5 => Chain::Pointer(Shared(next.into())),
                6 => {
                    let next = Shared(Rc::new(next));
                    Chain::Twice(next.clone(), next)
                }
                _ => Chain::Keyed(Flat { entries: [(key.clone(), Shared(next.into()))].into() }),
            },
        )
    }

    pub fn check(&self) -> Verdict {
        let (chain, length) = (self.build(), self.length.min(MAX_LENGTH));
        let within = |depth| Limits::default().with_max_depth(depth).with_max_expansion(0);
        // The tightest limit is the hardest on the reader. No link takes more than three levels.
        let depths = Vec::from_iter(1..3 * length + 3);
        let least = 1 + depths.partition_point(|&depth| to_graph_with(&chain, within(depth)).is_err());
        let graph = succeeds("writing", to_graph_with(&chain, within(least)))?;
        let back: Chain = succeeds("reading", from_graph_with(&graph, within(least)))?;
        let again = succeeds("writing again", to_graph_with(&back, within(least)))?;
        checks::same(Oracle::RoundTrip, graph.root(), again.root())?;
        Ok(Shape { values: length, ..Shape::default() })
    }
}

//! What a plain format cannot hold.

use std::fmt;

/// How many places are named for each kind of loss.
const PATHS_KEPT: usize = 3;

macro_rules! loss_kinds {
    ($($kind:ident $name:literal $effect:literal,)*) => {
        /// One way in which a value would not read back the same. It prints as what happens instead.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum LossKind {
            $(#[doc = concat!("`", $name, "`: ", $effect, ".")] $kind,)*
        }

        impl LossKind {
            /// A name for programs to match on, such as `type-name`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }
        }

        impl fmt::Display for LossKind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$kind => $effect,)* })
            }
        }
    };
}

loss_kinds! {
    Cycle "cycle" "the reference that closes a cycle becomes null",
    Sharing "sharing" "a shared node is written out again",
    NonFinite "non-finite" "NaN or an infinity becomes null",
    NanBits "nan-bits" "a NaN loses its sign and payload",
    LoneSurrogate "lone-surrogate" "a lone surrogate becomes U+FFFD",
    MapKey "map-key" "a map's keys become text, or the map a list of pairs",
    Bytes "bytes" "bytes become base64 text",
    NumberType "number-type" "a number comes back as another type",
    Char "char" "a character becomes text",
    Unit "unit" "unit, or CBOR's undefined, becomes null",
    Collection "collection" "a tuple, set or packed array becomes a list",
    Wrapper "wrapper" "an optional or newtype becomes its contents, or null",
    Record "record" "a record becomes a map",
    Variant "variant" "a variant becomes its name, or a map from its name to its payload",
    TypeName "type-name" "a type name or CBOR tag is dropped",
    JavaDetail "java-detail" "this version of Flink drops a part of a Java value",
    JavaLayout "java-layout" "a Java value takes this version of Flink's layout, and stays equal",
}

/// Every loss of one kind. It prints as `bytes become base64 text: 5 at $.a, $.b, $.c, …`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Loss {
    kind: LossKind,
    count: u64,
    paths: Vec<String>,
}

impl Loss {
    /// What is lost.
    pub fn kind(&self) -> LossKind {
        self.kind
    }

    /// In how many places. What a shared node holds is counted once.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The first few of those places, such as `$.memory[2]`.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let more = if self.count > self.paths.len() as u64 { ", …" } else { "" };
        write!(f, "{}: {} at {}{more}", self.kind, self.count, self.paths.join(", "))
    }
}

/// All that writing a value as [JSON](crate::json), [CBOR](crate::cbor) or [Kryo](crate::kryo) would lose. It prints
/// on one line.
///
/// ```
/// use truecopy::{Graph, LossKind, json};
///
/// let mut graph = Graph::new();
/// let list = graph.list([1_i32, 2])?;
/// graph.set_root(list)?;
///
/// let losses = json::losses(&graph, Default::default())?;
/// let loss = losses.iter().next().unwrap();
/// assert_eq!((loss.kind(), loss.count()), (LossKind::NumberType, 2));
/// assert_eq!(loss.paths(), ["$[0]", "$[1]"]);
/// # Ok::<(), truecopy::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Losses(Vec<Loss>);

impl Losses {
    /// Whether the value would read back exactly.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// One [`Loss`] for each kind that occurs, the gravest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Loss> {
        self.0.iter()
    }

    /// `path` takes time in proportion to the depth, and is called only for the places that are kept.
    pub(crate) fn add(&mut self, kind: LossKind, path: impl FnOnce() -> String) {
        let at = self.0.binary_search_by_key(&kind, Loss::kind).unwrap_or_else(|at| {
            self.0.insert(at, Loss { kind, count: 0, paths: Vec::new() });
            at
        });
        let loss = &mut self.0[at];
        loss.count += 1;
        if loss.paths.len() < PATHS_KEPT {
            loss.paths.push(path());
        }
    }
}

impl<'a> IntoIterator for &'a Losses {
    type Item = &'a Loss;
    type IntoIter = std::slice::Iter<'a, Loss>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl fmt::Display for Losses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.iter().map(Loss::to_string)).join("; "))
    }
}

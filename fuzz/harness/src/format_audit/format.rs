//! What a format's author supplies, and the plain functions that the rest of the audit sees.

use std::any::{TypeId, type_name};
use std::error::Error;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Loss;
use super::hostile::nesting::{Chain, Tree};
use super::model::{Root, Typed, Value};

/// A serde format that [`audit`](crate::audit()) can examine.
///
/// ```
/// use std::error::Error;
///
/// use serde::{Serialize, de::DeserializeOwned};
/// use truecopy_harness::{Feature, Harm, Loss};
///
/// struct Mine;
///
/// impl truecopy_harness::SerdeFormat for Mine {
///     fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>, Box<dyn Error>> {
///         Ok(serde_json::to_vec(value)?)
///     }
///
///     fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Box<dyn Error>> {
///         Ok(serde_json::from_slice(bytes)?)
///     }
/// }
///
/// let audit = truecopy_harness::audit::<Mine>();
/// println!("{audit}");
/// let nested_options = Loss::new(Harm::Changed, Feature::NestedOption);
/// assert!(audit.findings().iter().any(|finding| finding.loss() == nested_options));
/// ```
pub trait SerdeFormat: 'static {
    /// The losses that the format is known to have. They are still reported, but fail no test.
    const KNOWN_LOSSES: &'static [Loss] = &[];

    /// Writes one value.
    fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>, Box<dyn Error>>;

    /// Reads one value from all of `bytes`.
    fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Box<dyn Error>>;
}

type Filter = fn(&[u8]) -> Vec<u8>;
pub(super) type Attempt<T> = Result<T, Box<dyn Error>>;

/// A format's two functions, for one type.
pub(super) struct Calls<T> {
    pub encode: fn(&T) -> Attempt<Vec<u8>>,
    pub decode: fn(&[u8]) -> Attempt<T>,
}

/// A [`SerdeFormat`] as a [`Property`](crate::Property), for tools that run it in a way of their own.
#[derive(Clone, Copy)]
pub struct FormatAudit {
    /// The Rust type, which tells apart two formats of one name.
    pub(super) id: fn() -> (TypeId, &'static str),
    source: Option<[&'static str; 3]>,
    pub(super) known_losses: &'static [Loss],
    remedies: &'static [(Loss, &'static str)],
    pub(super) encode: fn(Typed<'_>) -> Attempt<Vec<u8>>,
    /// Reads the type that the model is `expecting`.
    pub(super) decode: fn(&[u8]) -> Attempt<Value>,
    pub(super) filter: Option<Filter>,
    pub(super) chain: fn() -> Calls<Chain>,
    pub(super) tree: fn() -> Calls<Tree>,
}

impl FormatAudit {
    /// That of the format `F`.
    pub const fn of<F: SerdeFormat>() -> Self {
        Self {
            id: || (TypeId::of::<F>(), type_name::<F>()),
            source: None,
            known_losses: F::KNOWN_LOSSES,
            remedies: &[],
            encode: |typed| F::encode(&typed),
            decode: |bytes| Ok(F::decode::<Root>(bytes)?.0),
            filter: None,
            chain: || Calls { encode: F::encode, decode: F::decode },
            tree: || Calls { encode: F::encode, decode: F::decode },
        }
    }

    /// Gives it a name, and has its tests quote these expressions, which write `value` and read `bytes`.
    pub const fn spelled(self, name: &'static str, encode: &'static str, decode: &'static str) -> Self {
        Self { source: Some([name, encode, decode]), ..self }
    }

    /// Has the report say what mends these losses, in a sentence each.
    pub const fn with_remedies(self, remedies: &'static [(Loss, &'static str)]) -> Self {
        Self { remedies, ..self }
    }

    /// Passes the encoding of each generated value through `filter` before it is read, as a faulty transport would.
    pub const fn reading_through(self, filter: Filter) -> Self {
        Self { filter: Some(filter), ..self }
    }

    /// The name of the format.
    pub fn name(&self) -> String {
        self.source.map_or_else(|| without_paths((self.id)().1), |[name, ..]| name.to_owned())
    }

    /// Rust expressions that write `value` and that read `bytes`.
    pub(super) fn expressions(&self) -> [String; 2] {
        let call = |call| format!("<{} as truecopy_harness::SerdeFormat>::{call}", self.name());
        match self.source {
            Some([_, encode, decode]) => {
                [encode, decode].map(|code| code.split_whitespace().collect::<Vec<_>>().join(" "))
            }
            None => ["encode(value)", "decode(bytes)"].map(call),
        }
    }

    pub(super) fn remedy(&self, found: Loss) -> Option<String> {
        self.remedies.iter().find(|(loss, _)| loss.covers(found)).map(|(_, remedy)| (*remedy).to_owned())
    }

    pub(super) fn declares(&self, found: Loss) -> bool {
        self.known_losses.iter().any(|known| known.covers(found))
    }
}

/// `Framed<Json>` for `app::Framed<app::formats::Json>`, as it is written next to its definition.
fn without_paths(name: &str) -> String {
    let pieces = name.split_inclusive(['<', '>', ',', ' ', '(', ')', '[', ']', '&']);
    pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
}

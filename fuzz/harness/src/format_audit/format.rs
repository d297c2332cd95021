//! What a format's author supplies, and the plain functions that the rest of the audit sees.

use std::any::{TypeId, type_name};
use std::error::Error;
use std::io::{Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Loss;
use super::hostile::nesting::Recursive;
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

    /// The names of the settings that [`encode_with`](SerdeFormat::encode_with) takes, such as `"pretty"`.
    const OPTIONS: &'static [&'static str] = &[];

    /// Writes one value.
    fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>, Box<dyn Error>>;

    /// Reads one value from all of `bytes`.
    fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Box<dyn Error>>;

    /// Writes to a stream what [`decode`](SerdeFormat::decode) can read. `None` if the format has no such function.
    fn encode_to<T: Serialize>(_value: &T, _out: &mut dyn Write) -> Option<Result<(), Box<dyn Error>>> {
        None
    }

    /// Reads from a stream what [`encode`](SerdeFormat::encode) wrote. `None` if the format has no such function.
    fn decode_from<T: DeserializeOwned>(_input: &mut dyn Read) -> Option<Result<T, Box<dyn Error>>> {
        None
    }

    /// Reads one value from the start of `bytes`, and says how many it took. `None` if the format has no such function.
    #[allow(clippy::type_complexity, reason = "an alias would be one more name to learn")]
    fn decode_prefix<T: DeserializeOwned>(_bytes: &[u8]) -> Option<Result<(T, usize), Box<dyn Error>>> {
        None
    }

    /// Writes with one of the [`OPTIONS`](SerdeFormat::OPTIONS) what [`decode`](SerdeFormat::decode) can read.
    fn encode_with<T: Serialize>(value: &T, _option: &str) -> Result<Vec<u8>, Box<dyn Error>> {
        Self::encode(value)
    }
}

type Filter = fn(&[u8]) -> Vec<u8>;
pub(super) type Attempt<T> = Result<T, Box<dyn Error>>;

/// A function that the format may lack.
pub(super) type Offered<T> = Option<Attempt<T>>;

/// Each function of a [`SerdeFormat`], with the arguments that a test has at hand for it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    Encode,
    #[default]
    Decode,
    EncodeTo,
    DecodeFrom,
    DecodePrefix,
    EncodeWith,
}

impl Entry {
    pub fn name(self) -> &'static str {
        self.call().split('(').next().unwrap_or_default()
    }

    fn call(self) -> &'static str {
        match self {
            Entry::Encode => "encode(value)",
            Entry::Decode => "decode(bytes)",
            Entry::EncodeTo => "encode_to(value, out).unwrap()",
            Entry::DecodeFrom => "decode_from(input).unwrap()",
            Entry::DecodePrefix => "decode_prefix(bytes).unwrap()",
            Entry::EncodeWith => "encode_with(value, option)",
        }
    }
}

/// A [`SerdeFormat`] as a [`Property`](crate::Property), for tools that run it in a way of their own.
#[derive(Clone, Copy)]
pub struct FormatAudit {
    /// The Rust type, which tells apart two formats of one name.
    pub(super) id: fn() -> (TypeId, &'static str),
    name: Option<&'static str>,
    spellings: &'static [(&'static str, &'static str)],
    pub(super) known_losses: &'static [Loss],
    remedies: &'static [(Loss, &'static str)],
    pub(super) options: &'static [&'static str],
    pub(super) encode: fn(Typed<'_>) -> Attempt<Vec<u8>>,
    pub(super) encode_with: fn(Typed<'_>, &str) -> Attempt<Vec<u8>>,
    pub(super) encode_to: fn(Typed<'_>, &mut dyn Write) -> Offered<()>,
    // These three read the type that the model is `expecting`.
    pub(super) decode: fn(&[u8]) -> Attempt<Value>,
    pub(super) decode_from: fn(&mut dyn Read) -> Offered<Value>,
    pub(super) decode_prefix: fn(&[u8]) -> Offered<(Value, usize)>,
    pub(super) filter: Option<Filter>,
    pub(super) recursive: Recursive,
    /// Whether a declared loss gets its test written, which a fuzzer would only throw away.
    pub(super) shows_known: bool,
}

impl FormatAudit {
    /// That of the format `F`.
    pub const fn of<F: SerdeFormat>() -> Self {
        Self {
            id: || (TypeId::of::<F>(), type_name::<F>()),
            name: None,
            spellings: &[],
            known_losses: F::KNOWN_LOSSES,
            remedies: &[],
            options: F::OPTIONS,
            encode: |typed| F::encode(&typed),
            encode_with: |typed, option| F::encode_with(&typed, option),
            encode_to: |typed, out| F::encode_to(&typed, out),
            decode: |bytes| Ok(F::decode::<Root>(bytes)?.0),
            decode_from: |input| Some(F::decode_from::<Root>(input)?.map(|root| root.0)),
            decode_prefix: |bytes| Some(F::decode_prefix::<Root>(bytes)?.map(|(root, used)| (root.0, used))),
            filter: None,
            recursive: Recursive::of::<F>(),
            shows_known: true,
        }
    }

    /// Gives it a name, and has its tests quote an expression in place of each function that is named here. They may
    /// use `value`, `bytes`, `out`, `input` and `option`.
    pub const fn spelled(
        self,
        name: &'static str,
        spellings: &'static [(&'static str, &'static str)],
    ) -> Self {
        Self { name: Some(name), spellings, ..self }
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
        self.name.map_or_else(|| without_paths((self.id)().1), str::to_owned)
    }

    /// Rust that calls `entry`, and gives a `Result`.
    pub(super) fn expression(&self, entry: Entry) -> String {
        match self.spellings.iter().find(|(function, _)| *function == entry.name()) {
            Some((_, code)) => Vec::from_iter(code.split_whitespace()).join(" "),
            None => format!("<{} as truecopy_harness::SerdeFormat>::{}", self.name(), entry.call()),
        }
    }

    /// The same, for a fuzzer.
    pub(super) fn briefly(self) -> Self {
        Self { shows_known: false, ..self }
    }

    pub(super) fn remedy(&self, found: Loss) -> Option<String> {
        self.remedies.iter().find(|(loss, _)| loss.covers(found)).map(|(_, remedy)| (*remedy).to_owned())
    }
}

/// `Framed<Json>` for `app::Framed<app::formats::Json>`, as it is written next to its definition.
fn without_paths(name: &str) -> String {
    let pieces = name.split_inclusive(['<', '>', ',', ' ', '(', ')', '[', ']', '&']);
    pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
}

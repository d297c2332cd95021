//! All that differs between the records of Flink 1.x (Kryo 2.24) and of Flink 2.x (Kryo 5.6).
//!
//! The reader and the writer are compiled once for each [`Version`], and ask its [`Rules`]. [`classes`] and
//! [`compounds`] give the JDK's classes their bodies, [`sticky`] follows type arguments as Kryo 2.24 does, and
//! [`respell`] takes a value from the layout of one version to that of the other.

pub(super) mod classes;
pub(super) mod compounds;
mod locales;
pub(super) mod respell;
pub(super) mod sticky;
mod zones;

use std::fmt;
use std::str::FromStr;

use crate::error::excerpt;
use crate::{Error, ErrorKind};

/// The Flink that wrote a Kryo record, or that is to read it. A record does not say which.
///
/// ```
/// use truecopy::kryo::FlinkVersion;
///
/// assert_eq!("1.20".parse::<FlinkVersion>()?, FlinkVersion::V1);
/// assert_eq!(FlinkVersion::V2.to_string(), "2.x");
/// # Ok::<(), truecopy::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FlinkVersion {
    /// Flink 1.x, with Kryo 2.24.
    V1,
    /// Flink 2.x, with Kryo 5.6.
    V2,
}

impl FlinkVersion {
    pub(super) fn rules(self) -> &'static Rules {
        match self {
            Self::V1 => &One::RULES,
            Self::V2 => &Two::RULES,
        }
    }
}

impl fmt::Display for FlinkVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["1.x", "2.x"][*self as usize])
    }
}

/// Takes `1`, `2`, `1.x`, and a release such as `1.20`, `2.3.0` or `2.1-SNAPSHOT`.
impl FromStr for FlinkVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut numbers = text.split_once('-').map_or(text, |(release, _)| release).split('.');
        let is_number = |part: &str| part == "x" || part.parse::<u16>().is_ok();
        match (numbers.next(), numbers.all(is_number)) {
            (Some("1"), true) => Ok(Self::V1),
            (Some("2"), true) => Ok(Self::V2),
            _ => Err(ErrorKind::UnknownFlinkVersion(excerpt(text)).into()),
        }
    }
}

pub(super) struct Rules {
    pub version: FlinkVersion,
    /// For shorts, chars, floats and doubles, also in arrays, and for the words of a `BitSet`.
    pub is_big_endian: bool,
    /// A string of 2 to this many ASCII characters is written without its length.
    pub longest_uncounted: usize,
    /// The same for the name of a class.
    pub longest_uncounted_name: usize,
    /// An enum constant takes an object id, and each later use of it is a reference.
    pub tracks_enums: bool,
    /// A collection begins with its size and what its items have in common. Otherwise it has any comparator, and
    /// then its size alone.
    pub describes_items: bool,
    /// Type arguments go one level deep, and stay with the class that was given them.
    pub has_sticky_hints: bool,
    /// The halves of a UUID are variable-length numbers.
    pub shortens_uuids: bool,
    /// A `BitSet` has its unused words too.
    pub keeps_spare_words: bool,
    /// Every `Class` has a byte that says whether it is primitive, and not only a box.
    pub flags_every_class: bool,
    /// An empty `OptionalInt` or its kin has a number all the same.
    pub fills_empty_optionals: bool,
    pub writes_records: bool,
    /// A reader may be asked to let through what Java's own does, to learn what that would make of a record.
    pub can_forgive: bool,
}

pub(super) trait Version: Copy {
    const RULES: Rules;
}

#[derive(Clone, Copy)]
pub(super) struct One;

#[derive(Clone, Copy)]
pub(super) struct Two;

impl Version for One {
    const RULES: Rules = Rules {
        version: FlinkVersion::V1,
        is_big_endian: true,
        longest_uncounted: 63,
        longest_uncounted_name: 63,
        tracks_enums: true,
        describes_items: false,
        has_sticky_hints: true,
        shortens_uuids: true,
        keeps_spare_words: true,
        flags_every_class: true,
        fills_empty_optionals: true,
        writes_records: false,
        can_forgive: true,
    };
}

impl Version for Two {
    const RULES: Rules = Rules {
        version: FlinkVersion::V2,
        is_big_endian: false,
        longest_uncounted: 32,
        longest_uncounted_name: usize::MAX,
        tracks_enums: false,
        describes_items: true,
        has_sticky_hints: false,
        shortens_uuids: false,
        keeps_spare_words: false,
        flags_every_class: false,
        fills_empty_optionals: false,
        writes_records: true,
        can_forgive: false,
    };
}

/// From little-endian, as a graph keeps numbers, to the order of `V`; and back.
#[inline(always)]
pub(super) fn reorder<V: Version, const WIDTH: usize>(mut bytes: [u8; WIDTH]) -> [u8; WIDTH] {
    if V::RULES.is_big_endian {
        bytes.reverse();
    }
    bytes
}

/// As [`reorder`], for each element of an array.
#[inline(always)]
pub(super) fn reorder_all<V: Version>(elements: &mut [u8], stride: usize) {
    if V::RULES.is_big_endian && stride > 1 {
        elements.chunks_exact_mut(stride).for_each(<[u8]>::reverse);
    }
}

//! Tags: one byte that gives a value's kind and the width of its number.
//!
//! Every value has one number: a scalar's bits, or a node's extent in bytes or cells. Each kind
//! owns a family of consecutive tags. The first few stand for small numbers outright; the rest say
//! that the number takes 1, 2, ... bytes.
//!
//! A cell keeps the tag that the native format writes for it, so the encoder never works out a
//! width. That makes this table part of the stored format: `docs/formats.md` lists it, and a
//! test holds the two together.

use super::Kind;

/// The consecutive tags of one kind.
#[derive(Clone, Copy)]
pub(crate) struct Family {
    pub first: u8,
    /// How many tags stand for the numbers 0, `stride`, 2 * `stride`, ...
    small: u8,
    /// The most bytes that a number of this family takes.
    widest: u8,
    stride: u8,
}

impl Family {
    const fn end(self) -> u8 {
        self.first + self.small + self.widest
    }

    #[inline(always)]
    pub const fn has(self, tag: u8) -> bool {
        self.first <= tag && tag < self.end()
    }

    #[inline(always)]
    pub const fn is_small(self, tag: u8) -> bool {
        tag.wrapping_sub(self.first) < self.small
    }

    /// Its last tag, and how many bytes follow that.
    #[inline(always)]
    pub const fn widest(self) -> (u8, usize) {
        (self.end() - 1, self.widest as usize)
    }

    /// How many bytes follow one of its tags.
    #[inline(always)]
    pub const fn width(self, tag: u8) -> usize {
        (tag - self.first + 1).saturating_sub(self.small) as usize
    }

    /// The only tag that may stand before `number`.
    #[inline]
    pub const fn tag(self, number: u64) -> u8 {
        let steps = number >> self.stride.trailing_zeros();
        if steps < self.small as u64 {
            self.first + steps as u8
        } else {
            // Comparisons, because the baseline x86-64 instruction for a logarithm is slow on some processors.
            let (mut tag, mut rest) = (self.first + self.small, number);
            if rest >> 32 != 0 {
                (tag, rest) = (tag + 4, rest >> 32);
            }
            tag + (rest >= 1 << 8) as u8 + (rest >= 1 << 16) as u8 + (rest >= 1 << 24) as u8
        }
    }
}

const fn small_and_widest(kind: Kind) -> (u8, u8) {
    match kind {
        Kind::Null | Kind::Unit | Kind::Record => (1, 0),
        Kind::Bool | Kind::Optional | Kind::Newtype | Kind::Variant => (2, 0),
        Kind::I8 | Kind::U8 | Kind::I128 | Kind::U128 => (1, 1),
        Kind::I16 | Kind::U16 | Kind::Char16 => (1, 2),
        Kind::Char => (1, 3),
        Kind::I64 => (8, 8),
        Kind::U64 | Kind::F64 => (1, 8),
        Kind::Text => (24, 4),
        Kind::I32 | Kind::Tuple => (4, 4),
        Kind::List | Kind::Map => (8, 4),
        _ => (1, 4),
    }
}

const FAMILIES: [Family; Kind::ALL.len()] = {
    let mut families = [Family { first: 0, small: 0, widest: 0, stride: 1 }; Kind::ALL.len()];
    let (mut index, mut first) = (0, 0);
    while index < families.len() {
        let (small, widest) = small_and_widest(Kind::ALL[index]);
        families[index] = Family { first, small, widest, stride: Kind::ALL[index].stride() as u8 };
        first = families[index].end();
        index += 1;
    }
    families
};

#[inline]
pub(crate) const fn family(kind: Kind) -> Family {
    FAMILIES[kind as usize]
}

/// Tags below this are scalars whose number is the whole value.
pub(crate) const FIRST_WIDE: u8 = family(Kind::I128).first;
pub(crate) const FIRST_NODE: u8 = family(Kind::Text).first;
pub(crate) const FIRST_BLOB: u8 = family(Kind::Text16).first;
pub(crate) const FIRST_CONTAINER: u8 = family(Kind::Optional).first;

/// On the wire only: a node whose number selects a label, which gives its kind.
pub(crate) const LABELLED: Family =
    Family { first: family(Kind::Record).end(), small: 16, widest: 3, stride: 1 };
/// On the wire, a second mention of a node. In a graph, a link.
pub(crate) const REFERENCE: Family = Family { first: LABELLED.end(), small: 1, widest: 4, stride: 1 };
/// In a graph only: the cell before a container's growable run.
pub(crate) const RUN_HEADER: u8 = u8::MAX;

/// All that a tag says.
#[derive(Clone, Copy)]
pub(crate) struct Meaning {
    /// Selects the number's bytes from a little-endian load of eight.
    pub mask: u64,
    /// The least number that this tag may stand before; anything less has a shorter spelling.
    pub least: u64,
    /// The number itself, when `width` is 0.
    pub implied: u8,
    pub width: u8,
    /// Low bits that are clear in a whole number of elements.
    pub misaligned: u8,
    pub kind: Kind,
}

const fn describe(meanings: &mut [Meaning; 256], family: Family, kind: Kind) {
    let mut tag = family.first;
    while tag < family.end() {
        let rank = tag - family.first;
        let meaning = &mut meanings[tag as usize];
        meaning.kind = kind;
        meaning.misaligned = family.stride - 1;
        if rank < family.small {
            meaning.implied = rank * family.stride;
        } else {
            meaning.width = rank - family.small + 1;
            meaning.mask = u64::MAX >> (64 - 8 * meaning.width);
            meaning.least = match meaning.width {
                1 => (family.small * family.stride) as u64,
                width => 1 << (8 * (width - 1)),
            };
        }
        tag += 1;
    }
}

pub(crate) static MEANINGS: [Meaning; 256] = {
    let unused = Meaning { mask: 0, least: 0, implied: 0, width: 0, misaligned: 0, kind: Kind::Null };
    let mut meanings = [unused; 256];
    let mut index = 0;
    while index < FAMILIES.len() {
        describe(&mut meanings, FAMILIES[index], Kind::ALL[index]);
        index += 1;
    }
    describe(&mut meanings, LABELLED, Kind::Null);
    describe(&mut meanings, REFERENCE, Kind::Null);
    meanings
};

/// The first tag that the format does not use.
pub(crate) const UNUSED: u8 = REFERENCE.end();

/// [`Meaning::width`] from a table of its own, which is all that the encoder needs in its cache.
#[inline(always)]
pub(crate) fn width(tag: u8) -> u8 {
    const WIDTHS: [u8; 256] = {
        let (mut widths, mut tag) = ([0; 256], 0);
        while tag < widths.len() {
            widths[tag] = MEANINGS[tag].width;
            tag += 1;
        }
        widths
    };
    (&WIDTHS)[usize::from(tag)]
}

#[inline]
pub(crate) fn meaning(tag: u8) -> &'static Meaning {
    &MEANINGS[usize::from(tag)]
}

#[cfg(test)]
mod tests {
    use super::{Kind, LABELLED, REFERENCE, family};

    #[test]
    fn the_specification_lists_every_family() {
        let specification = include_str!("../../../docs/formats.md");
        let kinds = Kind::ALL.iter().map(|&kind| (kind.name(), family(kind)));
        for (name, family) in kinds.chain([("labelled", LABELLED), ("reference", REFERENCE)]) {
            let super::Family { first, small, widest, stride } = family;
            let last = family.end() - 1;
            let row = format!("| {name} | {first:02x} | {last:02x} | {small} | {widest} | {stride} |");
            assert!(specification.contains(&row), "no row {row}");
        }
    }
}

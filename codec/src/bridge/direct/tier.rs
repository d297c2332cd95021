//! The values of one depth, as they are written, and how the tiers become a record.

use std::ops::Range;
use std::{iter, mem};

use super::names::{Definition, Names, Rank};
use crate::graph::tag::{self, FIRST_BLOB, FIRST_CONTAINER, FIRST_NODE, FIRST_WIDE, Family, LABELLED};
use crate::native::{Cursor, Sizes, load, put_varint, write_header};
use crate::spans::append_range;
use crate::{Kind, Limits, Result};

/// A labelled value. Labels are numbered in order of first use, so its tag and its number are known only at the end.
#[derive(Clone, Copy)]
struct Use {
    tag_at: u32,
    number_at: u32,
    label: u32,
}

#[derive(Default)]
pub(super) struct Columns {
    tags: Vec<u8>,
    numbers: Vec<u8>,
    pub text: Vec<u8>,
    pub blobs: Vec<u8>,
    uses: Vec<Use>,
    /// The last that was asked for, so that the next need not be counted from the start.
    mark: Mark,
    /// The bytes that they held when they were last emptied.
    kept: usize,
}

/// How much of each column the first so many values take, and how many children they have.
#[derive(Clone, Copy, Default)]
struct Mark {
    tags: usize,
    numbers: usize,
    text: usize,
    blobs: usize,
    uses: usize,
    children: usize,
}

#[derive(Default)]
pub(super) struct Tier {
    pub columns: Columns,
    pub depth: usize,
    below: Option<Box<Tier>>,
}

/// The working memory of [`Tier::assemble`].
#[derive(Default)]
pub(super) struct Assembly {
    records: u64,
    labels: Vec<u32>,
}

impl Columns {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.tags.len()
    }

    /// A value whose tag says it all.
    #[inline(always)]
    pub fn put_tag(&mut self, tag: u8) {
        self.tags.push(tag);
    }

    #[inline(always)]
    pub fn put(&mut self, family: Family, number: u64) {
        let (tag, len) = (family.tag(number), self.numbers.len());
        // Eight bytes are one store, and a varying number of them a call.
        self.numbers.extend_from_slice(&number.to_le_bytes());
        self.numbers.truncate(len + family.width(tag));
        self.tags.push(tag);
    }

    /// As [`Columns::put`], for a number that usually takes all its bytes, as a float's bits do.
    #[inline(always)]
    pub fn put_wide(&mut self, family: Family, number: u64) {
        let (tag, width) = family.widest();
        if number >> (8 * (width - 1)) == 0 {
            return self.put_narrow(family, number);
        }
        self.numbers.extend_from_slice(&number.to_le_bytes()[..width]);
        self.tags.push(tag);
    }

    #[inline(never)]
    fn put_narrow(&mut self, family: Family, number: u64) {
        self.put(family, number);
    }

    /// A record has no `extent`.
    #[inline(always)]
    pub fn put_labelled(&mut self, label: u32, extent: Option<u64>) {
        self.uses.push(Use { tag_at: self.tags.len() as u32, number_at: self.numbers.len() as u32, label });
        self.tags.push(LABELLED.first);
        extent.into_iter().for_each(|extent| put_varint(&mut self.numbers, extent));
    }

    fn mark(&mut self, values: usize, definitions: &[Definition]) -> Mark {
        let mut mark = if self.mark.tags <= values { self.mark } else { Mark::default() };
        for &tag in &self.tags[mark.tags..values] {
            let meaning = tag::meaning(tag);
            let number =
                (load(&self.numbers, mark.numbers) & meaning.mask | u64::from(meaning.implied)) as usize;
            mark.numbers += usize::from(meaning.width);
            match tag {
                ..FIRST_WIDE => {}
                FIRST_NODE..FIRST_BLOB => mark.text += number,
                FIRST_WIDE..FIRST_CONTAINER => mark.blobs += number,
                _ if tag < LABELLED.first => mark.children += number,
                _ => {
                    let mut numbers = Cursor::new(&self.numbers, mark.numbers);
                    let fields = definitions[self.uses[mark.uses].label as usize].fields;
                    mark.children += fields.or_else(|| numbers.varint32().ok()).unwrap_or(0) as usize;
                    (mark.numbers, mark.uses) = (numbers.offset(), mark.uses + 1);
                }
            }
        }
        self.mark = Mark { tags: values, ..mark };
        self.mark
    }

    #[inline]
    fn truncate(&mut self, mark: Mark) {
        self.tags.truncate(mark.tags);
        self.numbers.truncate(mark.numbers);
        self.text.truncate(mark.text);
        self.blobs.truncate(mark.blobs);
        self.uses.truncate(mark.uses);
        self.mark = mark;
    }

    /// With the number of each label that its tag does not hold.
    fn write_numbers(&self, definitions: &[Definition], out: &mut Vec<u8>) {
        let mut written = 0;
        for &Use { tag_at, number_at, label } in &self.uses {
            let width = usize::from(tag::width(self.tags[tag_at as usize]));
            if width > 0 {
                append_range(&self.numbers, written..number_at as usize, out);
                let len = out.len();
                out.extend_from_slice(&definitions[label as usize].rank.number.to_le_bytes());
                out.truncate(len + width);
                written = number_at as usize;
            }
        }
        out.extend_from_slice(&self.numbers[written..]);
    }
}

impl Drop for Tier {
    fn drop(&mut self) {
        let mut below = self.below.take();
        while let Some(mut tier) = below {
            below = tier.below.take();
        }
    }
}

#[cold]
fn tier_at(depth: usize) -> Box<Tier> {
    Box::new(Tier { columns: Columns::default(), depth, below: None })
}

impl Tier {
    /// Its own columns, and the tier of their children.
    #[inline(always)]
    pub fn split(&mut self) -> (&mut Columns, &mut Tier) {
        (&mut self.columns, self.below.get_or_insert_with(|| tier_at(self.depth + 1)))
    }

    /// This one and those below it, as far as they hold values.
    #[inline]
    pub fn filled(&self) -> impl Iterator<Item = &Columns> {
        iter::successors(Some(self), |tier| tier.below.as_deref())
            .map(|tier| &tier.columns)
            .take_while(|it| it.len() > 0)
    }

    #[inline]
    fn each(&mut self, mut visit: impl FnMut(&mut Columns) -> bool) {
        let mut next = Some(self);
        while let Some(tier) = next {
            next = if visit(&mut tier.columns) { tier.below.as_deref_mut() } else { None };
        }
    }

    /// Empties the tiers of a whole record, and says how many more bytes they keep than when they were last emptied.
    #[inline]
    pub fn clear(&mut self) -> usize {
        let mut grown = 0;
        self.each(|columns| {
            let Columns { tags, numbers, text, blobs, uses, .. } = &*columns;
            let bytes = tags.capacity() + numbers.capacity() + text.capacity() + blobs.capacity();
            let bytes = bytes + uses.capacity() * size_of::<Use>();
            grown += bytes - mem::replace(&mut columns.kept, bytes);
            let was_filled = columns.len() > 0;
            columns.truncate(Mark::default());
            was_filled
        });
        grown
    }

    /// Keeps this tier's first so many values, and below it only what those hold. Gives each tier's new length.
    pub fn keep(&mut self, mut values: usize, definitions: &[Definition]) -> Vec<usize> {
        let mut lengths = Vec::new();
        self.each(|columns| {
            let mark = columns.mark(values, definitions);
            columns.truncate(mark);
            lengths.push(values);
            values = mark.children;
            true
        });
        lengths
    }

    /// Makes one whole value of what a failed call left, and moves nothing. A list takes the place of each container
    /// that was still open, and null that of a child that never came.
    pub fn complete(&mut self, definitions: &[Definition]) {
        let (mut tiers, mut next) = (Vec::new(), Some(self));
        while let Some(Tier { columns, below, .. }) = next {
            tiers.push(columns);
            next = below.as_deref_mut();
        }
        tiers.into_iter().rev().reduce(|below, own| {
            let claimed = own.mark(own.len(), definitions).children;
            (below.len()..claimed).for_each(|_| below.put(tag::family(Kind::Null), 0));
            if below.len() > claimed {
                own.put(tag::family(Kind::List), (below.len() - claimed) as u64);
            }
            own
        });
    }

    /// The tiers of one value of this tier, which must be whole.
    pub fn extract(&mut self, index: usize, definitions: &[Definition]) -> Tier {
        let (mut extracted, mut values): (_, Range<usize>) = (Tier::default(), index..index + 1);
        let mut next = Some(&mut extracted);
        self.each(|columns| {
            let Some((copy, below)) = next.take().map(Tier::split) else { return false };
            let [from, to] = [values.start, values.end].map(|count| columns.mark(count, definitions));
            copy.tags = columns.tags[from.tags..to.tags].to_vec();
            copy.numbers = columns.numbers[from.numbers..to.numbers].to_vec();
            copy.text = columns.text[from.text..to.text].to_vec();
            copy.blobs = columns.blobs[from.blobs..to.blobs].to_vec();
            let moved = |it: &Use| Use {
                tag_at: it.tag_at - from.tags as u32,
                number_at: it.number_at - from.numbers as u32,
                ..*it
            };
            copy.uses = columns.uses[from.uses..to.uses].iter().map(moved).collect();
            (next, values) = (Some(below), from.children..to.children);
            !values.is_empty()
        });
        extracted
    }

    /// Appends the record whose root is the one value of this tier, or leaves `out` as it was.
    pub fn assemble(&mut self, names: &mut Names, assembly: &mut Assembly, out: &mut Vec<u8>) -> Result<()> {
        let (definitions, limits) = (&mut names.definitions[..], Limits::default());
        let (mut sizes, mut ranks) = (Sizes { labels: 0, tags: 0, numbers: 0, text: 0, blobs: 0 }, 0);
        assembly.records += 1;
        assembly.labels.clear();
        let record = assembly.records;
        self.each(|Columns { tags, numbers, text, blobs, uses, .. }| {
            let tags = &mut tags[..];
            for &Use { tag_at, label, .. } in &*uses {
                let definition = &mut definitions[label as usize];
                if definition.rank.record != record {
                    std::hint::cold_path();
                    let number = assembly.labels.len() as u32;
                    definition.rank = Rank { record, number, tag: LABELLED.tag(number.into()) };
                    assembly.labels.push(label);
                    sizes.labels += definition.bytes.len();
                }
                tags[tag_at as usize] = definition.rank.tag;
            }
            if !LABELLED.is_small(LABELLED.tag(assembly.labels.len() as u64)) {
                ranks +=
                    uses.iter().map(|it| usize::from(tag::width(tags[it.tag_at as usize]))).sum::<usize>();
            }
            (sizes.tags, sizes.numbers) = (sizes.tags + tags.len(), sizes.numbers + numbers.len());
            (sizes.text, sizes.blobs) = (sizes.text + text.len(), sizes.blobs + blobs.len());
            !tags.is_empty()
        });
        sizes.numbers += ranks;
        limits.check_values(sizes.tags as u64)?;
        write_header(&sizes, &limits, out)?;
        assembly.labels.iter().for_each(|&label| out.extend_from_slice(&definitions[label as usize].bytes));
        self.filled().for_each(|columns| out.extend_from_slice(&columns.tags));
        match ranks {
            0 => self.filled().for_each(|columns| out.extend_from_slice(&columns.numbers)),
            _ => self.filled().for_each(|columns| columns.write_numbers(definitions, out)),
        }
        if sizes.text > 0 {
            self.filled()
                .filter(|it| !it.text.is_empty())
                .for_each(|columns| out.extend_from_slice(&columns.text));
        }
        if sizes.blobs > 0 {
            self.filled().for_each(|columns| out.extend_from_slice(&columns.blobs));
        }
        Ok(())
    }
}

//! Which values of two journals correspond. They are aligned as the items of two lists are.
//!
//! Nothing is held while the journals agree. From a difference on, a long stretch of each is held as native records.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use truecopy::show::Aligner;
use truecopy::{Codec, Kind};

use super::listing::Listing;
use super::side::{Opened, Side};
use crate::limits::limits;
use crate::{Entry, Place, Result, counted};

/// The longest stretch, in values and as a share of the limit on bytes.
const STRETCH_VALUES: usize = 1 << 20;
const STRETCH_SHARE: usize = 4;
/// So many children of a value, cut to so many characters, are enough to tell what it became.
const PARTS: (usize, usize) = (16, 200);

/// Equal values give equal records.
struct Stored {
    record: Box<[u8]>,
    place: Option<Place>,
    is_marked: bool,
}

struct Stretch<'s, 'a> {
    side: &'s mut Side<'a>,
    entries: VecDeque<Entry<Stored>>,
    bytes: usize,
    has_ended: bool,
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn record(entry: &Entry<Stored>) -> Option<&[u8]> {
    if let Entry::Value(stored) = entry { Some(&stored.record) } else { None }
}

impl Stretch<'_, '_> {
    fn fill(&mut self, values: usize, bytes: usize) -> Result<()> {
        while !self.has_ended && self.entries.len() < values && (self.bytes < bytes || self.entries.len() < 2)
        {
            match self.side.next()? {
                Some(Entry::Value(Opened { graph, place, is_marked })) => {
                    let record =
                        self.side.codec.encode(&graph).map_err(|error| self.side.too_large(error))?;
                    self.bytes += record.len();
                    self.entries.push_back(Entry::Value(Stored { record: record.into(), place, is_marked }));
                }
                Some(Entry::Damaged(damage)) => self.entries.push_back(Entry::Damaged(damage)),
                None => self.has_ended = true,
            }
        }
        Ok(())
    }

    fn pop(&mut self) -> Option<Entry<Stored>> {
        self.entries.pop_front().inspect(|entry| self.bytes -= record(entry).map_or(0, <[u8]>::len))
    }

    fn take(&mut self) -> Result<Option<Entry<Opened>>> {
        Ok(match self.pop() {
            Some(Entry::Value(Stored { record, place, is_marked })) => {
                let graph = self.side.codec.decode(&record).map_err(|error| self.side.too_large(error))?;
                Some(Entry::Value(Opened { graph, place, is_marked }))
            }
            Some(Entry::Damaged(damage)) => Some(Entry::Damaged(damage)),
            None => None,
        })
    }

    /// Damaged parts all have one fingerprint.
    fn fingerprints(&self) -> Vec<u64> {
        self.entries.iter().map(|entry| hash(record(entry))).collect()
    }

    fn parts(&self, position: usize, codec: &mut Codec) -> Vec<u64> {
        let Some(Ok(graph)) = record(&self.entries[position]).map(|record| codec.decode(record)) else {
            return Vec::new();
        };
        let mut root = graph.root();
        if let (Kind::Variant, Some(held)) = (root.kind(), root.get(0)) {
            root = held;
        }
        let (most, characters) = PARTS;
        if root.kind() == Kind::Map {
            let entries = root.entries().take(most);
            return entries
                .map(|(key, value)| hash(format!("{key:.characters$}{value:.characters$}")))
                .collect();
        }
        root.children()
            .take(most)
            .map(|child| format!("{child:.characters$}"))
            .enumerate()
            .map(hash)
            .collect()
    }
}

pub(super) fn compare<'a>(a: &mut Side<'a>, b: &mut Side<'a>, listing: &mut Listing) -> Result<()> {
    let codec = std::cell::RefCell::new(a.codec.duplicate());
    let mut sides = [a, b].map(|side| Stretch { side, entries: VecDeque::new(), bytes: 0, has_ended: false });
    let (bytes, mut is_lost) = (limits().max_bytes() / STRETCH_SHARE, false);
    loop {
        sides.iter_mut().try_for_each(|side| side.fill(1, bytes))?;
        match sides.each_ref().map(|side| side.entries.front().map(record)) {
            [None, None] => break,
            [Some(ours), Some(theirs)] if ours != theirs => {}
            _ => {
                pair(&mut sides, [true, true], listing)?;
                continue;
            }
        }
        sides.iter_mut().try_for_each(|side| side.fill(STRETCH_VALUES, bytes))?;
        let [ours, theirs] = sides.each_ref().map(Stretch::fingerprints);
        let parts = |side: usize, position| sides[side].parts(position, &mut codec.borrow_mut());
        let partners = Aligner::default().in_order(&ours, &theirs, parts);
        let (end, is_anchored) =
            settled([&ours, &theirs], &partners, sides.each_ref().map(|side| side.has_ended));
        is_lost |= !is_anchored;
        let mut next = 0;
        for &partner in &partners[..end] {
            for _ in next..partner.unwrap_or(next) {
                pair(&mut sides, [false, true], listing)?;
            }
            next = partner.map_or(next, |partner| partner + 1);
            pair(&mut sides, [true, partner.is_some()], listing)?;
        }
    }
    if is_lost {
        let stretch = format!("{} or {}", counted(STRETCH_VALUES as u64, "value"), crate::size(bytes as u64));
        listing.note(format!(
            "the journals have nothing in common for {stretch}, and were paired by position there"
        ));
    }
    Ok(())
}

/// How many of our values are aligned as they would be if more were held, and whether an equal pair vouches for that.
///
/// It is about half of a stretch or more, so that no value is aligned many times.
fn settled(prints: [&[u64]; 2], partners: &[Option<usize>], has_ended: [bool; 2]) -> (usize, bool) {
    if has_ended == [true; 2] {
        return (partners.len(), true);
    }
    let is_far = |side: usize, position: usize| !has_ended[side] && position >= prints[side].len() / 2;
    let pairs = || partners.iter().enumerate().filter_map(|(ours, &theirs)| Some((ours, theirs?)));
    let equal = || pairs().filter(|&(ours, theirs)| prints[0][ours] == prints[1][theirs]);
    let first_far = |&(ours, theirs): &(usize, usize)| is_far(0, ours) || is_far(1, theirs);
    match equal().find(first_far).or_else(|| equal().next_back()) {
        Some((ours, _)) => (ours + 1, true),
        None => (pairs().find(first_far).map_or(partners.len(), |(ours, _)| ours + 1), false),
    }
}

/// Compares the next value of each side that `takes` one.
fn pair(sides: &mut [Stretch<'_, '_>; 2], takes: [bool; 2], listing: &mut Listing) -> Result<()> {
    let [a, b] = sides;
    if let (Some(ours), Some(theirs)) =
        (a.entries.front().and_then(record), b.entries.front().and_then(record))
        && takes == [true; 2]
        && ours == theirs
    {
        a.pop();
        b.pop();
        return Ok(());
    }
    let ours = if takes[0] { a.take()? } else { None };
    listing.entries(ours, if takes[1] { b.take()? } else { None })
}

//! Which children of two containers correspond, judged by their fingerprints.
//!
//! An alignment gives each child of the first container its partner's position, or none. Equal
//! fingerprints in equal order always align each child with the one at its own position.

use std::ops::Range;

use crate::hash::HashMap;

pub(super) type Partners = Vec<Option<usize>>;

pub(super) fn by_position(ours: usize, theirs: usize) -> Partners {
    (0..ours).map(|position| (position < theirs).then_some(position)).collect()
}

/// For keys and members, which may move. Those that repeat pair off in order.
///
/// Two that find no partner and share a position are taken for one that changed, if `renamed` agrees.
pub(super) fn by_key(ours: &[u64], theirs: &[u64], renamed: impl Fn(usize) -> bool) -> Partners {
    if ours == theirs {
        return by_position(ours.len(), theirs.len());
    }
    // Each key's first free position, and for each position the next that has the same key.
    let (mut first, mut next) = (HashMap::default(), vec![None; theirs.len()]);
    for (position, key) in theirs.iter().enumerate().rev() {
        next[position] = first.insert(key, Some(position)).flatten();
    }
    let mut free = vec![true; theirs.len()];
    let mut partners = Partners::from_iter(ours.iter().map(|key| {
        let head = first.get_mut(key)?;
        let position = (*head)?;
        (*head, free[position]) = (next[position], false);
        Some(position)
    }));
    for (position, (partner, free)) in partners.iter_mut().zip(free).enumerate() {
        if partner.is_none() && free && renamed(position) {
            *partner = Some(position);
        }
    }
    partners
}

/// For items, which keep their order. This is a patience diff of one round, so it takes n log n time.
pub(super) fn in_order(ours: &[u64], theirs: &[u64]) -> Partners {
    let around = |anchors: &[(usize, usize)]| {
        let mut partners = vec![None; ours.len()];
        let mut from = (0, 0);
        for &to in anchors.iter().chain([&(ours.len(), theirs.len())]) {
            fill_gap((ours, from.0..to.0), (theirs, from.1..to.1), &mut partners);
            from = to;
        }
        partners
    };
    // Every item is a difference, but a pair is only one, and an equal pair none.
    let saved = |partners: &Partners| {
        let pairs = partners.iter().zip(ours).filter_map(|(&partner, &item)| Some(theirs[partner?] == item));
        pairs.map(|is_equal| if is_equal { 2 } else { 1 }).sum::<usize>()
    };
    let plain = around(&[]);
    if ours == theirs {
        return plain;
    }
    // An item that moved far is a poor anchor, if it pulls many others out of line.
    let anchored = around(&longest_rising(&unique_in_both(ours, theirs)));
    std::cmp::max_by_key(anchored, plain, saved)
}

/// Pairs the items that both gaps end with, and then the rest from the front.
fn fill_gap(ours: (&[u64], Range<usize>), theirs: (&[u64], Range<usize>), partners: &mut Partners) {
    let ((our_items, our_gap), (their_items, their_gap)) = (ours, theirs);
    let alike = |&(ours, theirs): &(usize, usize)| our_items[ours] == their_items[theirs];
    let forwards = our_gap.clone().zip(their_gap.clone());
    let backwards = our_gap.rev().zip(their_gap.rev());
    let unsettled = forwards.len() - forwards.clone().take_while(alike).count();
    let tail = backwards.clone().take(unsettled).take_while(alike).count();
    let front = forwards.len() - tail;
    for (ours, theirs) in forwards.take(front).chain(backwards.take(tail)) {
        partners[ours] = Some(theirs);
    }
}

/// The positions of the items that each side has exactly once, in our order.
fn unique_in_both(ours: &[u64], theirs: &[u64]) -> Vec<(usize, usize)> {
    let positions = |items: &[u64]| {
        let mut positions = HashMap::default();
        for (position, &item) in items.iter().enumerate() {
            positions.entry(item).and_modify(|only| *only = None).or_insert(Some(position));
        }
        positions
    };
    let (our_positions, their_positions) = (positions(ours), positions(theirs));
    ours.iter().filter_map(|item| our_positions[item].zip(*their_positions.get(item)?)).collect()
}

/// The most pairs whose second positions rise as their first do.
fn longest_rising(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    // The pair that best ends a chain of each length, and the pair before each in its chain.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (index, pair) in pairs.iter().enumerate() {
        let (Ok(length) | Err(length)) = ends.binary_search_by_key(&pair.1, |&end| pairs[end].1);
        previous.push(ends[..length].last().copied());
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let chain = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut rising = Vec::from_iter(chain.map(|index| pairs[index]));
    rising.reverse();
    rising
}

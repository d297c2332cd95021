//! Which children of two containers correspond, judged by their fingerprints.
//!
//! An alignment gives each child of the first container its partner's position, or none. Equal
//! fingerprints in equal order always align each child with the one at its own position.

use super::subsequence::{Search, common_ends, gaps, tally};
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

/// Aligns lists, whose items keep their order. The lists that one aligner is given share one bound on its work.
#[derive(Default)]
pub struct Aligner(Search);

/// The mark of an item that could have been changed into any other.
const ANY: u64 = 0;

impl Aligner {
    /// Gives each of `ours` its partner's position, so that the fewest items are added, removed or changed.
    ///
    /// `parts(side, position)` gives fingerprints of what an item holds, where 0 is our side and 1 theirs. They tell
    /// an item that was edited from its neighbours.
    ///
    /// A search for a common subsequence counts a change as two edits. So each item is given to it as two tokens,
    /// a mark and then its fingerprint: a changed item can still match by its mark, and costs half as much.
    pub fn in_order(
        &mut self,
        ours: &[u64],
        theirs: &[u64],
        parts: impl Fn(usize, usize) -> Vec<u64>,
    ) -> Partners {
        let (front, back) = common_ends(ours, theirs);
        let middles = [ours, theirs].map(|items| &items[front..items.len() - back]);
        let mut anchors = Vec::from_iter((0..front).zip(0..));
        if middles[0].len().saturating_mul(middles[1].len()) > 1 {
            let [old, new] = tokens(middles, |side, position| parts(side, front + position));
            let matches = self.0.longest(&old, &new).into_iter().filter(|&(at, _)| old[at] != ANY);
            anchors.extend(matches.map(|(ours, theirs)| (front + ours / 2, front + theirs / 2)));
        }
        anchors.extend((ours.len() - back..ours.len()).zip(theirs.len() - back..));
        let changed = gaps(&anchors, (ours.len(), theirs.len())).flat_map(|(ours, theirs)| ours.zip(theirs));
        let mut partners = vec![None; ours.len()];
        changed.chain(anchors.iter().copied()).for_each(|(ours, theirs)| partners[ours] = Some(theirs));
        partners
    }
}

impl std::fmt::Debug for Aligner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Aligner").finish_non_exhaustive()
    }
}

/// Each item's mark and fingerprint.
///
/// Fingerprints are made odd and marks even, so neither matches the other. A mark other than [`ANY`] goes only to an
/// item that the other side lacks, so at most one token of an item is an anchor.
fn tokens(sides: [&[u64]; 2], parts: impl Fn(usize, usize) -> Vec<u64>) -> [Vec<u64>; 2] {
    let items = &tally(sides.map(|items| items.iter().map(|item| item | 1)));
    let lone_parts = &|side: usize, position: usize| match items[&(sides[side][position] | 1)][1 - side] {
        0 => parts(side, position),
        _ => Vec::new(),
    };
    let counts = &tally([0, 1].map(|side| (0..sides[side].len()).flat_map(move |at| lone_parts(side, at))));
    let mark = |side: usize, position: usize| {
        let parts = lone_parts(side, position);
        // A part that names one item on each side, as an id does, shows what this item became. Failing that, two parts
        // that nothing there has make any change cost as much as removing one item and adding another.
        let id = parts.iter().find(|part| counts[part] == [1, 1]);
        let second_new = || parts.iter().filter(|part| counts[part][1 - side] == 0).nth(1);
        id.or_else(second_new).map_or(ANY, |part| part << 1)
    };
    [0, 1].map(|side| {
        (sides[side].iter().enumerate())
            .flat_map(|(position, item)| [mark(side, position), item | 1])
            .collect()
    })
}

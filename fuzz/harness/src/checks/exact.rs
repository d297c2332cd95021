//! Whether two values are exactly alike.
//!
//! The verdict comes from the public accessors alone and not from `truecopy::compare`, which trusts the
//! same marks of sharing as the encoder does. `compare` only puts a difference into words.

use truecopy::{DifferenceKind, Kind, NodeId, View};

use crate::plan::Element;
use crate::{Finding, FindingKind, Oracle};

/// Both values have the same types, bits and sharing.
pub fn same(oracle: Oracle, expected: View<'_>, actual: View<'_>) -> Result<(), Finding> {
    if paired_nodes(expected, actual).is_some() {
        return Ok(());
    }
    let finding = match truecopy::compare(expected, actual) {
        Some(difference) => Finding::new(oracle, kind_of(difference.kind()), difference),
        None => Finding::new(
            oracle,
            FindingKind::ValueChanged,
            "the values differ, and `compare` does not see it",
        ),
    };
    Err(finding.with_value(expected).with_came_back(actual))
}

fn kind_of(difference: DifferenceKind) -> FindingKind {
    match difference {
        DifferenceKind::Type => FindingKind::TypeChanged,
        DifferenceKind::Sharing => FindingKind::SharingChanged,
        _ => FindingKind::ValueChanged,
    }
}

/// If the values are the [`same`], each node of `expected` with its partner in `actual`, sorted by the partner.
pub(crate) fn paired_nodes(expected: View<'_>, actual: View<'_>) -> Option<Vec<(NodeId, NodeId)>> {
    let (mut partners, mut pairs) = (Vec::new(), Vec::with_capacity(16));
    let mut pending = Vec::with_capacity(16);
    let mut meet = |ours: View<'_>, theirs: View<'_>| {
        let (Some(our_id), Some(their_id)) = (ours.node_id(), theirs.node_id()) else {
            return (ours.value() == theirs.value()).then_some(false);
        };
        if partners.len() <= our_id.index() {
            partners.resize(2 * our_id.index() + 32, None);
        }
        match partners[our_id.index()].replace(their_id.index() as u32) {
            Some(earlier) => (earlier as usize == their_id.index()).then_some(false),
            None => {
                pairs.push((our_id, their_id));
                alike_but_for_children(ours, theirs).then_some(true)
            }
        }
    };
    pending.extend(meet(expected, actual)?.then_some((expected, actual)));
    // Breadth first, as a decoder lays nodes down, so that the pairs seldom need sorting.
    let mut next = 0;
    while let Some(&(ours, theirs)) = pending.get(next) {
        next += 1;
        for (ours, theirs) in ours.children().zip(theirs.children()) {
            if meet(ours, theirs)? && ours.kind().is_container() {
                pending.push((ours, theirs));
            }
        }
    }
    pairs.sort_unstable_by_key(|pair| pair.1.index());
    pairs.is_sorted_by(|earlier, later| earlier.1 < later.1).then_some(pairs)
}

pub(super) fn alike_but_for_children(ours: View<'_>, theirs: View<'_>) -> bool {
    let kind = ours.kind();
    (kind, ours.len(), ours.type_name()) == (theirs.kind(), theirs.len(), theirs.type_name())
        && match kind {
            Kind::Text => ours.as_str() == theirs.as_str(),
            Kind::Text16 => ours.to_utf16() == theirs.to_utf16(),
            Kind::Bytes => ours.as_bytes() == theirs.as_bytes(),
            Kind::Variant => ours.variant() == theirs.variant(),
            Kind::Record => ours.fields().map(|field| field.0).eq(theirs.fields().map(|field| field.0)),
            _ => kind.is_container() || Element::capture(ours) == Element::capture(theirs),
        }
}

#[cfg(test)]
mod tests {
    use super::paired_nodes;
    use crate::generate::Source;

    #[test]
    fn this_check_and_the_codecs_compare_both_agree_with_the_plans() {
        let mut random = fastrand::Rng::with_seed(2);
        let (mut alike, mut unlike) = (0, 0);
        for _ in 0..20_000 {
            let mut input: [u8; 40] = std::array::from_fn(|_| random.u8(..));
            let plan = Source::new(&input).graph();
            input[random.usize(..40)] ^= 1 << random.u8(..8);
            let nudged = Source::new(&input).graph();
            let (ours, theirs) = (plan.to_graph(), nudged.to_graph());
            assert_eq!(
                paired_nodes(ours.root(), theirs.root()).is_some(),
                plan == nudged,
                "{ours} and {theirs}"
            );
            assert_eq!(truecopy::compare(&ours, &theirs).is_none(), plan == nudged, "{ours} and {theirs}");
            *if plan == nudged { &mut alike } else { &mut unlike } += 1;
        }
        assert!(alike > 1000 && unlike > 1000, "{alike} alike, {unlike} not");
    }
}

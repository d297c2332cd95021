//! Values of many levels and few nodes. A codec whose work doubles with each level never finishes one.

use truecopy::Kind;

use super::Check;
use crate::Abilities;
use crate::plan::{Body, Plan};

const LEVELS: u32 = 48;

/// A chain, a diamond whose every node holds the next twice, and such a diamond that leads back to its top.
pub(super) fn tall_value(abilities: &Abilities, check: Check) -> Option<Plan> {
    let record = Body::Record(vec!["a".to_owned(), "b".to_owned()]);
    let holders = [(Kind::List, Body::List), (Kind::Tuple, Body::Tuple), (Kind::Record, record)];
    let tower = |kinds: &[Kind], is_diamond: bool, bottom: Vec<Plan>| {
        let (_, body) = holders.iter().find(|(kind, _)| kinds.contains(kind))?;
        let node = |children| Plan::node("", body.clone(), children);
        // Nodes are numbered from the top, so the one below `level` is number `level`.
        let above =
            |below, level| node([below].into_iter().chain(is_diamond.then_some(Plan::Ref(level))).collect());
        Some((1..LEVELS).rev().fold(node(bottom), above))
    };
    match check {
        Check::Values => tower(&abilities.kinds, false, Vec::new()),
        Check::Sharing => tower(&abilities.shared, true, Vec::new()),
        _ => tower(&abilities.shared, true, vec![Plan::Ref(0)]),
    }
}

//! The values that an audit may give to its subject.

use truecopy::Kind;

use super::Check;
use crate::plan::{Body, Node, Plan};
use crate::{Abilities, Shape, Source};

/// Where a value's references may point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// There are none.
    Tree,
    /// Only to nodes that are complete.
    Shared,
    /// To any node.
    Cyclic,
}

impl Reach {
    /// Each, from the least.
    pub const ALL: [Reach; 3] = [Reach::Tree, Reach::Shared, Reach::Cyclic];

    /// The check that a round trip belongs to.
    pub(super) fn check(self) -> Check {
        [Check::Values, Check::Sharing, Check::Cycles][self as usize]
    }

    /// How far those of `plan` go.
    pub fn of(plan: &Plan) -> Self {
        match Shape::of([plan]) {
            Shape { cyclic: true, .. } => Reach::Cyclic,
            Shape { shared: true, .. } => Reach::Shared,
            _ => Reach::Tree,
        }
    }
}

/// A source of values for [`GraphChecks`](super::GraphChecks). The usual one is the subject's [`Abilities`].
pub trait Values {
    /// A value of about `size` parts at most, that is likely to go as far as `reach`.
    fn generate(&self, source: &mut Source<'_>, reach: Reach, size: usize) -> Plan;

    /// The nearest value that the subject holds and that goes no further than `reach`, if there is one.
    /// `plan` may be anything, because the shrinker edits blindly.
    fn fit(&self, plan: &Plan, reach: Reach) -> Option<Plan>;

    /// What these values never try, a line each.
    fn not_tested(&self) -> Vec<String>;

    /// Why a check would say nothing about the subject, though it could run.
    fn leaves_out(&self, _check: Check) -> Option<&'static str> {
        None
    }
}

impl Abilities {
    pub(super) fn reach(&self) -> Reach {
        match self.shared.last() {
            Some(kind) if kind.is_container() && self.cycles => Reach::Cyclic,
            Some(_) => Reach::Shared,
            None => Reach::Tree,
        }
    }
}

impl Values for Abilities {
    fn generate(&self, source: &mut Source<'_>, reach: Reach, size: usize) -> Plan {
        if self.kinds.is_empty() {
            return Plan::Null;
        }
        let plan = source.held_value(self, reach > Reach::Tree, size);
        Fitter::new(self, reach).value(&plan).unwrap_or(plan)
    }

    fn fit(&self, plan: &Plan, reach: Reach) -> Option<Plan> {
        let fitted = Fitter::new(self, reach).value(plan)?;
        self.filter.is_none_or(|holds| holds(fitted.to_graph().root())).then_some(fitted)
    }

    fn not_tested(&self) -> Vec<String> {
        let listed = |what: &str, kinds: Vec<Kind>| {
            let names = Vec::from_iter(kinds.iter().map(ToString::to_string));
            (!names.is_empty()).then(|| format!("{what}: {}", names.join(", ")))
        };
        let unshared =
            self.kinds.iter().copied().filter(|kind| kind.is_node() && !self.shared.contains(kind));
        let has_order = self.kinds.iter().any(|kind| matches!(kind, Kind::Map | Kind::Set));
        let lines = [
            listed("these kinds", self.absent_kinds().collect()),
            listed("the identity of", unshared.collect()),
            (!self.type_names).then(|| "type names".to_owned()),
            (has_order && !self.ordered).then(|| "the order of maps and sets".to_owned()),
        ];
        lines.into_iter().flatten().collect()
    }
}

struct Fitter<'a> {
    abilities: &'a Abilities,
    reach: Reach,
    /// The nodes so far.
    targets: Vec<Target>,
}

struct Target {
    /// Whether a reference may point to it now.
    is_open: bool,
    /// Takes the place of a reference that cannot be kept. It brings no new kind into the value.
    childless: Plan,
}

impl<'a> Fitter<'a> {
    fn new(abilities: &'a Abilities, reach: Reach) -> Self {
        Self { abilities, reach: reach.min(abilities.reach()), targets: Vec::new() }
    }

    /// `None` if the subject holds nothing like it.
    fn value(&mut self, plan: &Plan) -> Option<Plan> {
        match plan {
            Plan::Ref(number) => {
                let count = self.targets.len();
                let first = (*number as usize).checked_rem(count)?;
                match (first..count).chain(0..first).find(|&target| self.targets[target].is_open) {
                    Some(target) => Some(Plan::Ref(target as u32)),
                    None => self.value(&self.targets[first].childless.clone()),
                }
            }
            _ if !self.abilities.kinds.contains(&plan.kind()) => None,
            Plan::Node(node) => Some(self.node(node, self.abilities.shared.contains(&plan.kind()))),
            scalar => Some(scalar.clone()),
        }
    }

    fn node(&mut self, node: &Node, has_identity: bool) -> Plan {
        let number = self.targets.len();
        let childless = Plan::node(&node.name, node.body.clone(), Vec::new());
        self.targets.push(Target { is_open: has_identity && self.reach == Reach::Cyclic, childless });
        let (body, children) = match &node.body {
            Body::Map => (Body::Map, self.entries(node.held(), 2)),
            Body::Set => (Body::Set, self.entries(node.held(), 1)),
            Body::Record(fields) => {
                let named = fields.iter().zip(node.held()).enumerate();
                let distinct = named.filter(|(at, (field, _))| !fields[..*at].contains(field));
                let (fields, children) = distinct
                    .filter_map(|(_, (field, child))| Some((field.clone(), self.value(child)?)))
                    .unzip();
                (Body::Record(fields), children)
            }
            body => (body.clone(), node.held().iter().filter_map(|child| self.value(child)).collect()),
        };
        self.targets[number].is_open = has_identity && self.reach > Reach::Tree;
        Plan::node(if self.abilities.type_names { &node.name } else { "" }, body, children)
    }

    /// Keeps the entries, of `width` children each, whose keys suit and differ.
    fn entries(&mut self, children: &[Plan], width: usize) -> Vec<Plan> {
        let mut kept = Vec::new();
        for entry in children.chunks_exact(width) {
            let (before, kind) = (self.targets.len(), entry[0].kind());
            let key = match &entry[0] {
                Plan::Ref(_) => continue,
                _ if !self.abilities.keys.contains(&kind) => continue,
                Plan::Node(node) => self.node(&Node { name: String::new(), ..(**node).clone() }, false),
                scalar => scalar.clone(),
            };
            let is_new = kept.iter().step_by(width).all(|earlier| !is_same_key(earlier, &key, kind));
            let rest: Option<Vec<Plan>> = entry[1..].iter().map(|value| self.value(value)).collect();
            match rest {
                Some(rest) if is_new => kept.extend([key].into_iter().chain(rest)),
                _ => self.targets.truncate(before),
            }
        }
        kept
    }
}

/// Plans that differ can build the same array, whose elements are cut to their width.
fn is_same_key(earlier: &Plan, key: &Plan, kind: Kind) -> bool {
    earlier == key || kind.is_array() && truecopy::compare(&earlier.to_graph(), &key.to_graph()).is_none()
}

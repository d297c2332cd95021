//! Values made only of the kinds that a subject holds.
//!
//! References and keys are chosen blindly here. The audit's `fit` puts them right.

use std::sync::LazyLock;

use truecopy::Kind;

use super::Source;
use crate::Abilities;
use crate::plan::{Body, Element, Plan};

const MAX_DEPTH: usize = 6;

/// The choice that makes [`Source::scalar`] give each kind.
static SCALARS: LazyLock<Vec<(Kind, u8)>> =
    LazyLock::new(|| (0..=u8::MAX).map(|choice| (Source::new(&[]).scalar(choice).kind(), choice)).collect());

static ARRAYS: LazyLock<Vec<(Kind, Element)>> = LazyLock::new(|| {
    let kind = |element| Plan::node("", Body::Array(element, Vec::new()), Vec::new()).kind();
    Element::ALL.iter().map(|&element| (kind(element), element)).collect()
});

impl Plan {
    /// The kind of value that this builds. A reference counts as null.
    pub(crate) fn kind(&self) -> Kind {
        let childless = match self {
            Plan::Node(node) => &Plan::node("", node.body.clone(), Vec::new()),
            scalar => scalar,
        };
        childless.to_graph().root().kind()
    }
}

impl Source<'_> {
    /// About `budget` values at most. A third of the children are references if `refers`.
    pub(crate) fn held_value(&mut self, abilities: &Abilities, refers: bool, budget: usize) -> Plan {
        let (containers, leaves) = abilities.kinds.iter().partition(|kind| kind.is_container());
        Grower { source: self, abilities, containers, leaves, refers, budget }.value(0)
    }

    /// A value of this kind with no children.
    fn childless(&mut self, kind: Kind) -> Plan {
        let body = match kind {
            Kind::Text => self.text(),
            Kind::Text16 => {
                Body::Utf16([self.several(0, 3, |source| source.bits(16) as u16), vec![0xd800]].concat())
            }
            Kind::Bytes => self.blob(),
            Kind::Optional => Body::Optional,
            Kind::Newtype => Body::Newtype,
            Kind::Tuple => Body::Tuple,
            Kind::List => Body::List,
            Kind::Set => Body::Set,
            Kind::Map => Body::Map,
            Kind::Variant => Body::Variant(self.bits(32) as u32, self.word()),
            Kind::Record => Body::Record(Vec::new()),
            _ => match ARRAYS.iter().find(|array| array.0 == kind) {
                Some(&(_, element)) => {
                    Body::Array(element, self.several(0, 4, |source| source.element(element)))
                }
                None => {
                    let scalar = SCALARS.iter().find(|scalar| scalar.0 == kind);
                    return self.scalar(scalar.expect("any other kind is a scalar").1);
                }
            },
        };
        Plan::node("", body, Vec::new())
    }

    fn element(&mut self, element: Element) -> u64 {
        let float = match element {
            Element::F32 => Kind::F32,
            Element::F64 => Kind::F64,
            _ => return self.bits(element.width()),
        };
        match self.childless(float) {
            Plan::F32(bits) => bits.into(),
            Plan::F64(bits) => bits,
            _ => 0,
        }
    }
}

struct Grower<'s, 'a> {
    source: &'s mut Source<'a>,
    abilities: &'s Abilities,
    containers: Vec<Kind>,
    leaves: Vec<Kind>,
    refers: bool,
    budget: usize,
}

impl Grower<'_, '_> {
    fn value(&mut self, depth: usize) -> Plan {
        self.budget = self.budget.saturating_sub(1);
        if self.refers && depth > 0 && self.source.one_in(3) {
            return Plan::Ref(self.source.byte().into());
        }
        let nests = if depth == 0 { self.refers || !self.source.one_in(4) } else { self.source.one_in(2) };
        let is_container = self.leaves.is_empty() || nests && !self.containers.is_empty();
        let kinds = if is_container { &self.containers } else { &self.leaves };
        let kind = self.source.pick(kinds);
        let mut plan = self.source.childless(kind);
        if let Plan::Node(node) = &mut plan {
            if self.abilities.type_names && self.source.one_in(if kind >= Kind::Variant { 2 } else { 8 }) {
                node.name = self.source.type_name();
            }
            let wanted = match kind {
                _ if !is_container || depth >= MAX_DEPTH => 0,
                Kind::Optional | Kind::Newtype | Kind::Variant => usize::from(!self.source.one_in(4)),
                _ => (self.source.below(5) + 1) % 5,
            };
            for _ in 0..wanted {
                self.add_child(&mut node.body, &mut node.children, depth);
            }
        }
        plan
    }

    fn add_child(&mut self, body: &mut Body, children: &mut Vec<Plan>, depth: usize) {
        let is_keyed = matches!(body, Body::Map | Body::Set);
        if self.budget == 0 || self.source.is_spent() || is_keyed && self.abilities.keys.is_empty() {
            return;
        }
        if is_keyed {
            let kind = self.source.pick(&self.abilities.keys);
            children.push(self.source.childless(kind));
        }
        if let Body::Record(fields) = body {
            fields.push(self.source.word());
        }
        if *body != Body::Set {
            children.push(self.value(depth + 1));
        }
    }
}

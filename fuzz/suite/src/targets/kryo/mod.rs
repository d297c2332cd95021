//! The Kryo format of both versions: Java's values against a second writer, any bytes, any graph, and descriptors.

mod examples;
mod large;
mod trial;
mod vectors;
mod versions;

use serde::{Deserialize, Serialize};
use truecopy::kryo::FlinkVersion;
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Property, Shape, Source, Verdict};

use crate::java::{self, JavaValue, catalogue};
use crate::oracle::hostile::Damage;
use crate::tested::Maker;
pub(crate) use large::Large;
use versions::{VERSIONS, Versions};

pub(crate) struct Kryo(pub Maker);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Case {
    Raw(Vec<u8>),
    /// A sound value, and then its record with damage.
    Java {
        value: JavaValue,
        damage: Vec<Damage>,
    },
    /// A sound value with one part changed, counting parts depth first.
    Spoiled {
        value: JavaValue,
        at: u8,
        change: Change,
    },
    Any(Plan),
    /// Some of the stated examples and of Flink's own records, and then their records with damage.
    Examples {
        group: u8,
        damage: Vec<Damage>,
    },
    /// The examples' descriptor, with one of its JSON values replaced.
    Descriptor {
        at: u16,
        with: u8,
        group: u8,
    },
    /// As many nulls as a record may imply, and one more.
    Nulls,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    /// To a `u8`, which Java has nowhere. A node is left alone, or later references would move.
    Unsigned,
    Replace(Plan),
    Rename(String),
    /// The node holds one more child.
    Append(Plan),
    /// The node holds its children twice.
    Double,
}

impl Change {
    fn generate(source: &mut Source<'_>) -> Self {
        match source.below(8) {
            0 => Change::Unsigned,
            1 => Change::Replace(source.small_graph()),
            2 => Change::Replace(Plan::Ref(source.byte().into())),
            3 => Change::Replace(Plan::Null),
            4 => {
                let choice = source.byte();
                Change::Replace(source.scalar(choice))
            }
            5 => Change::Rename(source.pick(&Vec::from_iter(catalogue::all())).name.to_owned()),
            6 => Change::Append(Plan::Null),
            _ => Change::Double,
        }
    }

    fn apply(&self, part: &mut Plan) {
        match (self, part) {
            (Change::Unsigned, Plan::Node(_)) => {}
            (Change::Unsigned, part) => *part = Plan::U8(1),
            (Change::Replace(other), part) => *part = other.clone(),
            (Change::Rename(name), Plan::Node(node)) => node.name.clone_from(name),
            (Change::Append(child), Plan::Node(node)) if node.body == Body::Map => {
                node.children.extend([child.clone(), child.clone()]);
            }
            (Change::Append(child), Plan::Node(node)) => node.children.push(child.clone()),
            (Change::Double, Plan::Node(node)) => node.children.extend_from_within(..),
            _ => {}
        }
    }
}

fn spoiled(value: &JavaValue, at: u8, change: &Change) -> Plan {
    let mut plan = value.to_plan();
    let mut before = Some(usize::from(at) % Shape::of([&plan]).values);
    plan.for_each(&mut |part| {
        if before == Some(0) {
            change.apply(part);
        }
        before = before.and_then(|parts| parts.checked_sub(1));
    });
    plan
}

impl Property for Kryo {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let damage = |source: &mut Source<'_>| source.several(1, 3, Damage::generate);
        match source.below(32) {
            0..3 => Case::Raw(source.bytes(usize::MAX).to_vec()),
            3..19 => Case::Java { damage: damage(source), value: JavaValue::generate(source, true) },
            19..26 => Case::Spoiled {
                at: source.byte(),
                change: Change::generate(source),
                value: JavaValue::generate(source, true),
            },
            26..30 => Case::Any(source.graph()),
            30 => Case::Examples { group: source.byte(), damage: damage(source) },
            _ if source.one_in(256) => Case::Nulls,
            _ => Case::Descriptor {
                at: u16::from_le_bytes([source.byte(), source.byte()]),
                with: source.byte(),
                group: source.byte(),
            },
        }
    }

    fn check(&self, case: &Case) -> Verdict {
        let format = self.0().part();
        let versions = Versions::new(format, java::classes());
        let plan = match case {
            Case::Raw(bytes) => return versions.hostile(bytes).map(|()| Shape::default()),
            Case::Examples { group, damage } => {
                examples::check(format, *group, damage)?;
                return vectors::check(format, *group, damage).map(|()| Shape::default());
            }
            &Case::Descriptor { at, with, group } => {
                return examples::check_edited(format, at, with, group).map(|()| Shape::default());
            }
            Case::Nulls => return versions.stated(FlinkVersion::V2).most_nulls().map(|()| Shape::default()),
            Case::Java { value, damage } => {
                let plan = value.to_plan();
                versions.java(plan.to_graph().root(), Shape::of([&plan]).values, damage)?;
                plan
            }
            Case::Spoiled { value, at, change } => {
                let plan = spoiled(value, *at, change);
                let (graph, sound) = (plan.to_graph(), value.to_graph());
                for mut trial in VERSIONS.map(|version| versions.stated(version)) {
                    let refused_at = trial.exact_or_refused(graph.root())?;
                    if matches!(change, Change::Unsigned) && trial.encode(sound.root()).is_ok() {
                        trial::names_the_change(refused_at, &sound, &graph)?;
                    }
                }
                plan
            }
            Case::Any(plan) => {
                versions.exact_or_refused(plan.to_graph().root())?;
                plan.clone()
            }
        };
        Ok(Shape::of([&plan]))
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        match case {
            Case::Raw(bytes) => vec![format!("bytes: \"{}\"", bytes.escape_ascii())],
            Case::Java { value, damage } => {
                vec![format!("value: {value}"), format!("then damage to its bytes: {damage:?}")]
            }
            Case::Spoiled { value, at, change } => vec![format!("value: {}", spoiled(value, *at, change))],
            Case::Any(plan) => vec![format!("value: {plan}")],
            Case::Examples { group, damage } => {
                vec![format!("examples: group {group}"), format!("then damage to their bytes: {damage:?}")]
            }
            &Case::Descriptor { at, with, .. } => vec![format!("descriptor: {}", examples::edited(at, with))],
            Case::Nulls => vec!["value: a list of as many nulls as a record may imply".to_owned()],
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_example_and_every_vector_holds() {
        for check in [super::examples::check, super::vectors::check] {
            let failed = (0..super::examples::GROUPS as u8)
                .filter_map(|group| check(Default::default(), group, &[]).err());
            assert_eq!(Vec::from_iter(failed.map(|finding| finding.to_string())).join("\n"), "");
        }
    }
}

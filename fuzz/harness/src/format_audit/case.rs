//! The kinds of case in a format's audit, as data and in words.

use serde::{Deserialize, Serialize};

use super::growth::Growth;
use super::history::History;
use super::hostile::Damaged;
use super::hostile::nesting::Nest;
use super::model::{Sample, Value};
use super::reread::Reread;
use super::route::Route;
use super::{Feature, filing, reproducer};
use crate::Finding;

/// An example with nothing in it says less than a slightly larger one.
const COST_OF_EMPTINESS: usize = 3;

/// A case of a [`FormatAudit`](super::FormatAudit).
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FormatCase(pub(super) Case);

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "a case of a format's audit")]
pub(super) enum Case {
    /// A round trip, and then each route. Then the encoding is read once more, with bytes overwritten at these places,
    /// and so many cut.
    Sample {
        sample: Sample,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        routes: Vec<Route>,
        damage: Vec<(u8, u8)>,
        cut: u8,
    },
    Damaged(Damaged),
    Nested(Nest),
    Reread(Reread),
    History(History),
    Growth(Growth),
}

impl FormatCase {
    pub(super) fn of(sample: Sample, routes: Vec<Route>) -> Self {
        Self(Case::Sample { sample, routes, damage: Vec::new(), cut: 0 })
    }
}

impl Case {
    pub fn traits(&self) -> Vec<String> {
        match self {
            Case::Sample { sample, routes, .. } => filing::traits(sample, routes),
            Case::History(History { earlier, .. }) => {
                let (feature, detail) = earlier.needs();
                [feature.name()].into_iter().chain(detail).map(str::to_owned).collect()
            }
            Case::Damaged(damaged) => {
                let features = [damaged.feature, Feature::LengthPrefix].map(Feature::name);
                features.into_iter().chain(damaged.needs(Feature::LengthPrefix)).map(str::to_owned).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn size(&self, finding: &Finding) -> usize {
        let is_empty = finding.filing().needs.iter().any(|need| need == Feature::Empty.name());
        match self {
            Case::Sample { sample, .. } => sample.size() + COST_OF_EMPTINESS * usize::from(is_empty),
            Case::Damaged(Damaged { ty, bytes, .. }) => {
                bytes.len() + Sample { ty: ty.clone(), value: Value::EMPTY }.size()
            }
            Case::Reread(reread) => reread.written.size(),
            Case::History(History { earlier, times, sample }) => {
                sample.size() + earlier.sample().map_or(0, Sample::size) + *times as usize
            }
            Case::Nested(_) | Case::Growth(_) => 0,
        }
    }

    pub fn describe(&self) -> Vec<String> {
        let declared = |sample: &Sample| {
            sample
                .clone()
                .fitted()
                .as_ref()
                .map_or("no Rust type is like this one".to_owned(), reproducer::declaration)
        };
        match self {
            Case::Sample { sample, routes, damage, cut } => {
                let mut lines = vec![declared(sample)];
                lines.extend(routes.iter().map(|route| format!("then it is {route}")));
                lines.extend(
                    damage.iter().map(|(place, byte)| format!("then byte {place} becomes {byte:#04x}")),
                );
                lines.extend((*cut > 0).then(|| format!("then the last {cut} bytes are cut")));
                lines
            }
            Case::Damaged(Damaged { feature, bytes, .. }) => {
                vec![format!("{feature}: b\"{}\"", bytes.escape_ascii())]
            }
            Case::Nested(nest) => vec![format!("ever deeper values of {}", nest.source()[0])],
            Case::Reread(reread) => vec![declared(&reread.written), format!("then {}", reread.feature)],
            Case::History(history) => vec![declared(&history.sample), history.to_string()],
            Case::Growth(growth) => vec![format!("ever larger values: {}", growth.name())],
        }
    }
}

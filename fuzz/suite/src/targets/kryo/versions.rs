//! What holds between the two versions of Flink, and for a codec that has been told neither.

use truecopy::kryo::{Classes, FlinkVersion};
use truecopy::{ErrorKind, Limits, View};
use truecopy_harness::{Finding, Oracle, checks};

use super::trial::{HOSTILE_VALUES, Trial, is};
use crate::java::record;
use crate::oracle::hostile::Damage;
use crate::oracle::{Checked, finding};
use crate::parts::kryo::KryoFormat;

pub(super) const VERSIONS: [FlinkVersion; 2] = [FlinkVersion::V1, FlinkVersion::V2];

pub(super) struct Versions {
    unstated: Trial,
}

fn needs_version(kind: &ErrorKind) -> bool {
    matches!(kind, ErrorKind::FlinkVersionNeeded { .. })
}

fn guessed(what: &str) -> Finding {
    finding!(Specified, Accepted, "with no version stated, {what}")
}

impl Versions {
    pub fn new(format: KryoFormat, classes: Classes) -> Self {
        Self { unstated: Trial::new(format, classes, Limits::default()) }
    }

    pub fn stated(&self, version: FlinkVersion) -> Trial {
        self.unstated.in_version(version)
    }

    /// A sound value gets the second writer's bytes in each version, or is refused where that one fails.
    pub fn java(&self, value: View<'_>, values: usize, damage: &[Damage]) -> Checked {
        let [old, new] = VERSIONS.map(|version| record::write(version, value, record::is_tracked));
        let new = new.expect("the catalogue has every class");
        self.stated(FlinkVersion::V2).specified(value, &new, values)?;
        match &old {
            Some(old) => self.stated(FlinkVersion::V1).specified(value, old, values)?,
            None if self.stated(FlinkVersion::V1).exact_or_refused(value)?.is_some() => {}
            None => {
                return Err(finding!(Specified, Misreported, "a value that Flink 1.x fails on was written")
                    .with_value(value));
            }
        }
        self.is_written_only_if_safe(value, old.as_deref(), &new)?;
        old.into_iter().chain([new]).try_for_each(|record| {
            self.is_not_guessed(&record)?;
            self.damaged(record, damage)
        })
    }

    fn is_written_only_if_safe(&self, value: View<'_>, old: Option<&[u8]>, new: &[u8]) -> Checked {
        let mut unstated = self.unstated.within(Limits::default());
        if is(unstated.encode(value), needs_version) {
            let message = "with no version stated, a record that both versions write alike was refused";
            return if old == Some(new) {
                Err(finding!(Specified, Misreported, "{message}").with_value(value))
            } else {
                Ok(())
            };
        }
        unstated.writes_as(Oracle::Specified, "with no version stated", value, new)?;
        match self.stated(FlinkVersion::V1).decode(new) {
            Ok(misread) if checks::same(Oracle::RoundTrip, value, misread.root()).is_err() => {
                Err(guessed("a record was written that Flink 1.x misreads")
                    .with_value(value)
                    .with_came_back(misread.root()))
            }
            _ => Ok(()),
        }
    }

    /// Each version gives the value back alike, or refuses it.
    pub fn exact_or_refused(&self, value: View<'_>) -> Checked {
        VERSIONS.into_iter().try_for_each(|version| self.stated(version).exact_or_refused(value).map(drop))
    }

    pub fn damaged(&self, mut record: Vec<u8>, damage: &[Damage]) -> Checked {
        damage.iter().for_each(|change| change.apply(&mut record));
        self.hostile(&record)
    }

    pub fn hostile(&self, record: &[u8]) -> Checked {
        VERSIONS.into_iter().try_for_each(|version| self.stated(version).hostile(record))?;
        self.is_not_guessed(record)
    }

    /// A record is read with no version stated exactly if it has one reading.
    pub fn is_not_guessed(&self, record: &[u8]) -> Checked {
        let mut unstated = self.unstated.within(Limits::default().with_max_values(HOSTILE_VALUES));
        let readings = VERSIONS.map(|version| unstated.in_version(version).decode(record).ok());
        let outcome = unstated.decode(record);
        match readings {
            [Some(old), Some(new)] if checks::same(Oracle::RoundTrip, old.root(), new.root()).is_err() => {
                if is(outcome, needs_version) {
                    return Ok(());
                }
                Err(guessed("a record with two readings was not refused")
                    .with_value(old.root())
                    .with_came_back(new.root()))
            }
            [Some(only), _] | [_, Some(only)] => {
                let read = checks::succeeds(Oracle::RoundTrip, "decoding with no version stated", outcome)?;
                checks::same(Oracle::RoundTrip, only.root(), read.root())
            }
            [None, None] => {
                checks::refuses(Oracle::Specified, "a record that neither version accepts", outcome)
            }
        }
    }
}

//! Putting one value through the format, and through the new type if there is one.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::TypeCause;
use super::atlas::{Atlas, Form, survey};
use super::binding::{Binding, Held, Value};
use super::compare::{self, Change, Difference, Successor};
use super::datum::{Datum, Path, Recorder, Unrecorded, Watch, short_name};
use super::diagnose::{self, Blame, Diagnosis};
use super::habits::Habits;
use super::layout::Layout;
use crate::finding::SHOWN;
use crate::supervisor::{guarded, key_of};
use crate::text::printable;
use crate::{Finding, FindingKind, Harm, Oracle};

/// A hash table of two items has the same order twice running half of the time.
const REBUILDS: usize = 24;

/// The stage at which a type is made from input that no format wrote.
pub(super) const MAKING: &str = "deserializing";

/// What is learnt of a type and a format before any value is tried.
pub(super) struct Knowledge {
    pub habits: Habits,
    /// Of the type that writes.
    pub atlas: Atlas,
    /// Learnt only when there is a failure to explain.
    successor: OnceCell<Atlas>,
    variants: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Trial<'a, 't> {
    pub writer: &'a Binding<'t>,
    pub successor: Option<&'a Binding<'t>>,
    pub knowledge: &'a Knowledge,
}

/// A finding, and the part of the value that it is about.
pub(super) struct Lapse {
    pub finding: Finding,
    pub path: Path,
}

#[derive(Default)]
pub(super) struct Outcome {
    /// The part of the input that the type would not take, if it is no value of the type.
    pub untaken: Option<Path>,
    /// What the value held.
    pub sent: Option<Datum>,
    /// Its bytes, and what the type that wrote them reads from them.
    pub stored: Option<(Vec<u8>, Datum)>,
    pub lapses: Vec<Lapse>,
    /// What kept the value from being read and compared field by field.
    pub hindrance: Option<String>,
}

impl Knowledge {
    pub fn new(habits: Habits, writer: &Binding<'_>, examples: &[Value<'_>]) -> Self {
        let recorded = |(at, example): (usize, &Value<'_>)| {
            guarded(("example", at), || example.record(&Recorder::default())).ok()?.ok()
        };
        let atlas = survey(writer, &Vec::from_iter(examples.iter().enumerate().filter_map(recorded)));
        let forms = atlas.places.iter().flat_map(|place| &place.ways).map(|way| &way.form);
        let names =
            forms.filter_map(|form| if let Form::Variant { name, .. } = form { Some(name) } else { None });
        let aliases = atlas.places.iter().flat_map(|place| &place.aliases).map(|(name, _)| name);
        let variants = names.chain(aliases).map(|name| name.to_string()).collect();
        Self { habits, atlas, successor: OnceCell::new(), variants }
    }
}

pub(super) fn cause_of(finding: &Finding) -> TypeCause {
    TypeCause::named(&finding.filing().cause).unwrap_or(TypeCause::Crash)
}

pub(super) fn filed(harm: Harm, cause: TypeCause, at: &str, message: &str) -> Finding {
    let kind = if harm == Harm::Changed { FindingKind::ValueChanged } else { FindingKind::Refused };
    Finding::new(Oracle::RoundTrip, kind, message).abridged(SHOWN).filed(|filing| {
        (filing.check, filing.cause, filing.at) = (harm.to_string(), cause.to_string(), Some(printable(at)));
    })
}

/// Without a field, it gets one when it has been shrunk.
pub(super) fn crashed(crash: Finding, at: Option<String>) -> Finding {
    let harm = Harm::of(&crash);
    crash
        .abridged(SHOWN)
        .filed(|filing| (filing.check, filing.at) = (harm.to_string(), at.as_deref().map(printable)))
}

impl Outcome {
    fn failing(mut self, lapses: Vec<Lapse>) -> Self {
        self.hindrance = Some(
            lapses
                .first()
                .and_then(|it| it.finding.filing().at.clone())
                .unwrap_or_else(|| "a crash".to_owned()),
        );
        Self { lapses, ..self }
    }
}

impl From<Finding> for Lapse {
    fn from(finding: Finding) -> Self {
        Self { finding, path: Path::new() }
    }
}

/// What was read, or else why nothing was.
type Read = Result<Datum, Vec<Lapse>>;

impl<'t> Trial<'_, 't> {
    pub fn root(&self) -> &'static str {
        short_name(self.writer.type_name)
    }

    pub fn of_input(&self, input: &Datum) -> Outcome {
        let watch = Watch::default();
        match self.writer.build(input, &watch) {
            Ok(Ok(value)) => {
                let key = key_of(input);
                let outcome = self.of_value(&*value, key, Some(input));
                match guarded((key, "drop"), move || drop(value)) {
                    Ok(()) => outcome,
                    Err(crash) => outcome.failing(vec![crashed(crash, None).into()]),
                }
            }
            Ok(Err(_)) => Outcome { untaken: Some(watch.place_in(input)), ..Outcome::default() },
            Err(crash) => {
                let at = input.place(&watch.place_in(input));
                Outcome::default().failing(vec![crashed(crash.during(MAKING), at).into()])
            }
        }
    }

    /// `key` tells the value from all others.
    pub fn of_value(&self, value: &dyn Held, key: u64, input: Option<&Datum>) -> Outcome {
        let mut outcome = self.round_trip(value, key, input);
        let Some(successor) = self.successor else { return outcome };
        // What the old type loses by itself is not the upgrade's doing.
        outcome.lapses.retain(|lapse| cause_of(&lapse.finding) == TypeCause::Crash);
        let Some((bytes, meaning)) = outcome.stored.clone() else { return outcome };
        let atlas = || self.knowledge.successor.get_or_init(|| survey(successor, &[]));
        let Outcome { lapses, hindrance, .. } =
            self.reread(successor, &atlas, &self.knowledge.variants, (&bytes, &meaning), key);
        Outcome { lapses, hindrance, ..outcome }
    }

    fn round_trip(&self, value: &dyn Held, key: u64, input: Option<&Datum>) -> Outcome {
        let sent = match self.record(value, (key, "sent")) {
            Ok(sent) => sent,
            Err(lapses) => return Outcome::default().failing(lapses),
        };
        let mut outcome = self.transfer(value, key, &sent, input);
        outcome.sent = Some(sent);
        outcome
    }

    fn transfer(&self, value: &dyn Held, key: u64, sent: &Datum, input: Option<&Datum>) -> Outcome {
        let Knowledge { habits, atlas, .. } = self.knowledge;
        let compact = &|| guarded((key, "compact"), || value.record(&Recorder::compact())).ok()?.ok();
        let diagnosis = Diagnosis {
            layout: Layout { habits, atlas, old_variants: None },
            reader: self.writer,
            sent,
            compact,
        };
        let bytes = match guarded((key, "encode"), || value.encode().map_err(|error| error.to_string())) {
            Ok(Ok(bytes)) => bytes,
            Ok(Err(error)) => {
                let path =
                    diagnose::follow(sent, &guarded((key, "trace"), || value.trace()).unwrap_or_default());
                return Outcome::default().failing(vec![self.lapse(
                    Harm::Refused,
                    sent,
                    diagnosis.refused(path, &error),
                    &error,
                )]);
            }
            Err(crash) => {
                return Outcome::default().failing(vec![crashed(crash.during("writing"), None).into()]);
            }
        };

        let explain = |path, error: &str| diagnosis.unreadable(path, error);
        let back = match self.read(self.writer, (&bytes, sent), (key, "back"), &explain) {
            Ok(back) => back,
            // A reader that is out of step may take any number for a length.
            Err(lapses) => return Outcome::default().failing(self.or_slips(&diagnosis, lapses)),
        };
        let mut differences = compare::differences(sent, &back, None);
        self.excuse_order(&mut differences, self.writer, sent);
        let mut outcome = self.judge(&diagnosis, &differences, &back);
        outcome.lapses.extend(input.and_then(|input| self.shifted(input, sent)));
        let meaning =
            input.filter(|_| differences.is_empty()).map(|input| compare::with_skipped_values(&back, input));
        outcome.stored = Some((bytes, meaning.unwrap_or(back)));
        outcome
    }

    /// A tuple struct that leaves out a field before its last is written as if the next had moved up, which no comparison
    /// of what is written can show.
    fn shifted(&self, input: &Datum, sent: &Datum) -> Option<Lapse> {
        let atlas = &self.knowledge.atlas;
        sent.find(&|part| matches!(part, Datum::Tuple(_)))?;
        let tuples = |whole| atlas.walk(whole).into_iter().filter(|it| matches!(it.datum, Datum::Tuple(_)));
        let (given, written) = tuples(input).zip(tuples(sent)).find(|(given, written)| {
            let [ours, theirs] = [given, written].map(|visit| visit.datum.items().unwrap_or_default());
            let has_moved_up =
                |(one, other): (&Datum, &Datum)| one.is_blank() && !other.is_blank() && ours.contains(other);
            given.id == written.id && theirs.len() < ours.len() && ours.iter().zip(theirs).any(has_moved_up)
        })?;
        let at = atlas.place_in(sent, &written.path).unwrap_or_else(|| self.root().to_owned());
        let [old, new] = [&given, &written].map(|visit| format!("{:.SHOWN$}", visit.datum));
        let finding = filed(Harm::Changed, TypeCause::SkippedField, &at, "").showing(&old, Some(&new));
        Some(Lapse { finding, path: written.path })
    }

    /// Reads what an older type wrote, and meant so.
    pub fn reread<'k>(
        &self,
        reader: &Binding<'t>,
        atlas: &dyn Fn() -> &'k Atlas,
        old_variants: &BTreeSet<String>,
        (bytes, meaning): (&[u8], &Datum),
        key: u64,
    ) -> Outcome {
        let habits = &self.knowledge.habits;
        let diagnosis = || Diagnosis {
            layout: Layout { habits, atlas: atlas(), old_variants: Some(old_variants) },
            reader,
            sent: meaning,
            compact: &|| None,
        };
        let explain = |path, error: &str| diagnosis().unreadable(path, error);
        let back = match self.read(reader, (bytes, meaning), (key, "new"), &explain) {
            Ok(back) => back,
            Err(lapses) => return Outcome::default().failing(self.or_slips(&diagnosis(), lapses)),
        };
        let successor = Successor { binding: reader, old_variants, habits };
        let mut differences = compare::differences(meaning, &back, Some(&successor));
        self.excuse_order(&mut differences, reader, &back);
        if differences.is_empty() {
            Outcome::default()
        } else {
            self.judge(&diagnosis(), &differences, &back)
        }
    }

    /// A crash in reading is put down to the field that was misread before it, if there is one.
    fn or_slips(&self, diagnosis: &Diagnosis<'_, '_>, mut lapses: Vec<Lapse>) -> Vec<Lapse> {
        for lapse in lapses.iter_mut().filter(|lapse| lapse.finding.filing().at.is_none()) {
            if let Some(slip) = diagnosis.layout.slips_before(diagnosis.sent, &[]).into_iter().next() {
                let at = slip
                    .at
                    .or_else(|| diagnosis.sent.place(&slip.path))
                    .unwrap_or_else(|| self.root().to_owned());
                let finding = lapse.finding.clone().filed(|filing| {
                    (filing.at, filing.cause) = (Some(printable(&at)), slip.cause.to_string())
                });
                *lapse = Lapse { finding, path: slip.path };
            }
        }
        lapses
    }

    fn record(&self, value: &dyn Held, key: (u64, &str)) -> Read {
        let recorder = Recorder::default();
        let finding = match guarded((key, "record"), || value.record(&recorder)) {
            Ok(Ok(datum)) => return Ok(datum),
            Ok(Err(error)) => {
                let at = recorder.place().unwrap_or_else(|| self.root().to_owned());
                filed(Harm::Refused, TypeCause::Unwritable, &at, &error.to_string())
            }
            Err(panic) if !panic.is_fatal() => crashed(panic.during("writing"), recorder.place()),
            Err(death) => {
                // It dies once more, this time having said which field it was writing.
                let recorder = Recorder::announcing(key_of(key));
                let is_placed =
                    matches!(guarded((key, "place"), || value.record(&recorder)), Ok(Err(Unrecorded::Died)));
                crashed(death.during("writing"), recorder.place().filter(|_| is_placed))
            }
        };
        Err(vec![finding.into()])
    }

    fn read(
        &self,
        reader: &Binding<'t>,
        (bytes, sent): (&[u8], &Datum),
        key: (u64, &str),
        explain: &dyn Fn(Path, &str) -> Vec<Blame>,
    ) -> Read {
        let crash = |crash: Finding| vec![crashed(crash.during("reading"), None).into()];
        match guarded((key, "decode"), || (reader.decode)(bytes).map_err(|error| error.to_string()))
            .map_err(crash)?
        {
            Ok(value) => {
                let back = self.record(&*value, key);
                guarded((key, "drop"), move || drop(value)).map_err(crash).and(back)
            }
            Err(error) => {
                let path = diagnose::follow(
                    sent,
                    &guarded((key, "trace"), || (reader.trace)(bytes)).unwrap_or_default(),
                );
                Err(explain(path, &error)
                    .into_iter()
                    .map(|blame| self.lapse(Harm::Unreadable, sent, blame, &error))
                    .collect())
            }
        }
    }

    /// A list whose order changes from one making of a value to the next comes from a hash table, and has no order.
    fn excuse_order(&self, differences: &mut Vec<Difference>, binding: &Binding<'_>, value: &Datum) {
        if differences.iter().any(|it| it.change == Change::Order) {
            let first = binding.replay(value);
            if (1..REBUILDS).any(|_| binding.replay(value) != first) {
                differences.retain(|it| it.change != Change::Order);
            }
        }
    }

    fn judge(&self, diagnosis: &Diagnosis<'_, '_>, differences: &[Difference], back: &Datum) -> Outcome {
        let (sent, mut outcome) = (diagnosis.sent, Outcome::default());
        for difference in differences {
            for blame in diagnosis.changed(difference, back) {
                let is_elsewhere = blame.path != difference.path && !difference.path.starts_with(&blame.path);
                // An enum that is read as another variant is shown whole.
                let is_whole = blame.cause == TypeCause::Shadowed;
                let paths = if is_whole {
                    [blame.path.clone(), blame.path.clone()]
                } else {
                    [difference.path.clone(), difference.back.clone()]
                };
                let mut lapse = self.lapse(Harm::Changed, sent, blame, "");
                let part = |whole: &Datum, path| format!("{:.SHOWN$}", whole.at(path).unwrap_or(whole));
                let (mut old, mut new) = (part(sent, &paths[0]), part(back, &paths[1]));
                if difference.change == Change::Dropped && !is_whole {
                    new = "nothing".to_owned();
                }
                if is_elsewhere {
                    old = format!("{}: {old}", sent.trail(&difference.path).trim_start_matches('.'));
                    outcome.hindrance = lapse.finding.filing().at.clone();
                }
                lapse.finding = lapse.finding.showing(&old, Some(&new));
                outcome.lapses.push(lapse);
            }
        }
        outcome
    }

    fn lapse(
        &self,
        harm: Harm,
        sent: &Datum,
        Blame { path, at, cause, remark }: Blame,
        error: &str,
    ) -> Lapse {
        let at = at
            .or_else(|| self.knowledge.atlas.place_in(sent, &path))
            .unwrap_or_else(|| self.root().to_owned());
        let message = Vec::from_iter([error, &remark].into_iter().filter(|part| !part.is_empty())).join("; ");
        // A field that only the reader has is shown by its struct.
        let is_its_own = self.knowledge.atlas.place_in(sent, &path).is_none_or(|place| place == at)
            || !matches!(cause, TypeCause::NewField | TypeCause::SkippedField);
        let shown =
            sent.at(&path).filter(|_| is_its_own).or_else(|| sent.at(path.split_last()?.1)).unwrap_or(sent);
        Lapse { finding: filed(harm, cause, &at, &message).showing(&format!("{shown:.SHOWN$}"), None), path }
    }
}

//! An owner edits state and takes snapshots while background threads write the earlier ones.

mod large;
mod model;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use serde::{Deserialize, Serialize};
use truecopy_harness::schedule::{self, Job, Schedule};
use truecopy_harness::streams::Flaky;
use truecopy_harness::{Oracle, Property, Shape, Source, Verdict, checks};

use crate::oracle::Checked;
use crate::oracle::hostile::Damage;
use crate::tested::store::{Edit, Pending, Place, Store};
use crate::tested::{Maker, Tested, describe_registry, with_registry};
pub(crate) use large::Large;
use model::Model;

pub(crate) struct Snapshot(pub Maker);

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    /// If so, the tuples' handler declines to copy, and each snapshot is taken by writing and reading.
    registered: bool,
    /// Whether there are two writers, and not one.
    second_writer: bool,
    steps: Vec<Step>,
    /// Done to the last snapshot written, which must then be refused.
    damage: Option<Damage>,
    schedule: Schedule,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Edit(Edit),
    Snapshot,
}

/// What the owner and the writers share. The lock is never held across a scheduling point.
#[derive(Default)]
struct Mailbox {
    /// Each with its number, counting from 1.
    unwritten: VecDeque<(usize, Box<dyn Pending>)>,
    closed: bool,
    written: Vec<(usize, Vec<u8>)>,
}

#[derive(Clone, Default)]
struct Post(Arc<Mutex<Mailbox>>);

impl Post {
    fn open(&self) -> MutexGuard<'_, Mailbox> {
        schedule::locked(&self.0)
    }
}

/// Tells the writers that no more is coming, even if the owner fails.
struct Closing(Post);

impl Drop for Closing {
    fn drop(&mut self) {
        self.0.open().closed = true;
        schedule::wake_waiters();
    }
}

fn place(source: &mut Source<'_>) -> Place {
    let choice = source.byte();
    let (state, slot) = (u8::from(choice / 2 % 4 == 3) + u8::from(choice >= 0xf0), choice / 8 % 5);
    if choice.is_multiple_of(2) { Place::List(state, slot) } else { Place::Keyed(state, slot) }
}

fn step(source: &mut Source<'_>) -> Step {
    Step::Edit(match source.kind(&[4, 8, 10, 12, 14, 15, 16]) {
        0..4 => Edit::Put(place(source), source.byte()),
        4..8 => return Step::Snapshot,
        8..10 => Edit::Change(place(source), source.byte()),
        10..12 => Edit::Share(place(source), place(source)),
        12 | 13 => Edit::Link(place(source), place(source)),
        14 => Edit::Remove(place(source)),
        _ => Edit::Compact,
    })
}

impl Property for Snapshot {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let (registered, second_writer) = (source.one_in(2), source.one_in(3));
        let damage = source.one_in(4).then(|| Damage::generate(source));
        let schedule = source.schedule();
        let mut steps = source.several(1, 11, step);
        steps.push(Step::Snapshot);
        Case { registered, second_writer, steps, damage, schedule }
    }

    fn check(&self, case: &Case) -> Verdict {
        let (switches, mut shape) = (run(case, &case.schedule, self.0)?.preemptions, Shape::default());
        moments(case).iter().for_each(|moment| moment.add_to(&mut shape));
        Ok(Shape { switches, ..shape })
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        let mut lines = vec![describe_registry(case.registered)];
        let (mut moments, mut taken) = (moments(case).into_iter(), 0);
        for (number, step) in (1..).zip(&case.steps) {
            lines.push(match step {
                Step::Edit(edit) => format!("owner, step {number}: {edit:?}"),
                Step::Snapshot => {
                    taken += 1;
                    let state = moments.next().and_then(|moment| moment.to_graph().ok()).unwrap_or_default();
                    format!("owner, step {number}: snapshot {taken} of {state:.200}")
                }
            });
        }
        lines.extend(case.damage.map(|damage| format!("damage to the last snapshot written: {damage:?}")));
        lines.push(format!("schedule: {}", case.schedule));
        lines
    }
}

/// The model's state at each snapshot.
fn moments(case: &Case) -> Vec<Model> {
    let (mut model, mut moments) = (Model::default(), Vec::new());
    for step in &case.steps {
        match step {
            Step::Edit(edit) => drop(model.apply(*edit)),
            Step::Snapshot => moments.push(model.clone()),
        }
    }
    moments
}

fn run(case: &Case, schedule: &Schedule, make: Maker) -> Checked<schedule::Turns> {
    let store = with_registry(make, case.registered)?.open_state();
    let (post, steps) = (Post::default(), case.steps.clone());
    let closing = Closing(post.clone());
    let mut jobs = vec![Job::new("owner", move || own(store, &steps, &closing.0))];
    for name in ["writer", "second writer"].into_iter().take(1 + usize::from(case.second_writer)) {
        let post = post.clone();
        jobs.push(Job::new(name, move || write(&post)));
    }
    let turns = schedule::run(schedule, jobs)?;
    let written = std::mem::take(&mut post.open().written);
    check_restores(case, written, &mut *with_registry(make, case.registered)?)
        .map_err(|finding| turns.explain(finding))?;
    Ok(turns)
}

fn own(mut store: Box<dyn Store>, steps: &[Step], post: &Post) -> Checked {
    let mut taken = 0;
    for (number, step) in (1..).zip(steps) {
        schedule::pause();
        match step {
            Step::Edit(edit) => {
                schedule::note("edits in step", number);
                checks::succeeds(Oracle::Isolated, "an edit", store.apply(edit))?;
            }
            Step::Snapshot => {
                taken += 1;
                schedule::note("takes snapshot", taken);
                let pending = checks::succeeds(Oracle::Isolated, "taking a snapshot", store.snapshot())?;
                post.open().unwritten.push_back((taken, pending));
                schedule::wake_waiters();
            }
        }
    }
    Ok(())
}

fn write(post: &Post) -> Checked {
    let next = || {
        let mut mailbox = post.open();
        let next = mailbox.unwritten.pop_front();
        (next.is_some() || mailbox.closed).then_some(next)
    };
    while let Some((number, mut pending)) = schedule::wait_until(next) {
        schedule::note("writes snapshot", number);
        let mut file = Flaky::new(Vec::new());
        checks::succeeds(Oracle::Isolated, "writing a snapshot", pending.write(&mut file))?;
        post.open().written.push((number, file.inner));
    }
    Ok(())
}

fn check_restores(case: &Case, written: Vec<(usize, Vec<u8>)>, reader: &mut dyn Tested) -> Checked {
    let moments = moments(case);
    assert_eq!(written.len(), moments.len(), "the writers end only when every snapshot is written");
    let mut restore = |mut stored: &[u8]| reader.restore_state(&mut stored);
    for (number, stored) in &written {
        let expected = moments[number - 1].to_graph().expect("the model makes only sound calls");
        checks::succeeds(Oracle::Isolated, "restoring", restore(stored))
            .and_then(|restored| checks::same(Oracle::Isolated, expected.root(), restored.root()))
            .map_err(|finding| finding.during(format_args!("snapshot {number}")))?;
    }
    if let (Some(damage), Some((_, stored))) = (case.damage, written.last()) {
        let mut damaged = stored.clone();
        damage.apply(&mut damaged);
        if damaged != *stored {
            checks::refuses(
                Oracle::Intact,
                format_args!("the snapshot had the damage {damage:?}"),
                restore(&damaged),
            )?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use truecopy_harness::schedule::explore;
    use truecopy_harness::{Finding, FindingKind};

    use super::*;
    use crate::{Defect, reference};

    /// A list of tuples that is copied by writing and reading, with two snapshots in flight.
    fn exhaust(bound: usize, second_writer: bool, make: Maker) -> Result<usize, (Schedule, Finding)> {
        let list = Place::List(0, 0);
        let steps = vec![
            Step::Edit(Edit::Put(list, 1)),
            Step::Edit(Edit::Share(list, Place::Keyed(0, 0))),
            Step::Snapshot,
            Step::Edit(Edit::Change(list, 2)),
            Step::Snapshot,
        ];
        let case =
            Case { registered: true, second_writer, steps, damage: None, schedule: Schedule::default() };
        explore(bound, |schedule| run(&case, schedule, make))
    }

    #[test]
    fn no_interleaving_with_few_preemptions_disturbs_a_snapshot() {
        for (bound, second_writer) in [(2, false), (1, true)] {
            let schedules = exhaust(bound, second_writer, reference).unwrap();
            assert!(schedules > 200, "only {schedules} schedules");
        }
    }

    #[test]
    fn the_same_search_finds_the_checkpoint_crash_with_one_preemption_and_not_with_none() {
        let faulty = Defect::named("checkpoint-crash").unwrap().maker();
        exhaust(0, false, faulty).unwrap();
        let (_, finding) = exhaust(1, false, faulty).unwrap_err();
        assert_eq!(finding.kind(), FindingKind::Panic);
        assert!(finding.message().contains(&usize::MAX.to_string()), "{finding}");
    }
}

//! Starts checkpoints, one at a time, and collects the tasks' replies. It outlives every failure.

use std::collections::{BTreeMap, VecDeque};

use super::channel::Barrier;
use super::job::Job;
use super::operator::Role;
use super::storage::Files;
use super::trace::Event;

/// From the coordinator to a task.
#[derive(Clone, Copy)]
pub(super) enum Notice {
    Trigger(Barrier),
    Complete,
    Abort(u32),
}

/// From a task to the coordinator.
pub(super) struct Reply {
    pub task: usize,
    pub checkpoint: u32,
    /// `None` declines the checkpoint.
    pub files: Option<Files>,
}

pub(super) struct Checkpoint {
    pub id: u32,
    /// By task.
    pub files: BTreeMap<usize, Files>,
}

#[derive(Default)]
pub(super) struct Coordinator {
    /// Ids count from 1, and none is used twice.
    started: u32,
    pub completed: u32,
    /// The tick from which the next may start.
    pub next_start: u32,
    pub pending: Option<Checkpoint>,
    pub last_complete: Option<Checkpoint>,
    pub inbox: VecDeque<Reply>,
}

impl Job<'_> {
    pub(super) fn trigger(&mut self) {
        let coordinator = &mut self.coordinator;
        if coordinator.pending.is_some() {
            return;
        }
        coordinator.started += 1;
        coordinator.next_start = self.trace.now + u32::from(self.scenario.interval);
        let checkpoint = coordinator.started;
        coordinator.pending = Some(Checkpoint { id: checkpoint, files: BTreeMap::new() });
        let timeout = self.scenario.configuration.alignment_timeout;
        let deadline = timeout.map(|ticks| self.trace.now + u32::from(ticks));
        self.trace.note(Event::Triggered { checkpoint });
        self.notify(Notice::Trigger(Barrier { checkpoint, deadline }), |role| {
            matches!(role, Role::Source(_))
        });
    }

    pub(super) fn expire(&mut self) {
        if let Some(Checkpoint { id: checkpoint, .. }) = self.coordinator.pending.take() {
            self.trace.note(Event::Expired { checkpoint });
            self.notify(Notice::Abort(checkpoint), |_| true);
        }
    }

    /// Reads one reply. Gives whether there was one.
    pub(super) fn collect(&mut self) -> bool {
        let Some(Reply { task, checkpoint, files }) = self.coordinator.inbox.pop_front() else {
            return false;
        };
        match (self.coordinator.pending.as_mut().filter(|pending| pending.id == checkpoint), files) {
            (None, _) => self.trace.note(Event::LateReply { task, checkpoint }),
            (Some(_), None) => {
                self.coordinator.pending = None;
                self.trace.note(Event::Aborted { task, checkpoint });
                self.notify(Notice::Abort(checkpoint), |_| true);
            }
            (Some(pending), Some(files)) => {
                pending.files.insert(task, files);
                if pending.files.len() == self.tasks.len() {
                    self.coordinator.last_complete = self.coordinator.pending.take();
                    self.coordinator.completed += 1;
                    self.trace.note(Event::Completed { checkpoint });
                    self.notify(Notice::Complete, |role| role == Role::Map);
                }
            }
        }
        true
    }

    fn notify(&mut self, notice: Notice, concerns: fn(Role) -> bool) {
        let tasks = self.tasks.iter_mut().zip(&self.layout.tasks);
        tasks.filter(|(_, place)| concerns(place.role)).for_each(|(task, _)| task.mailbox.push_back(notice));
    }
}

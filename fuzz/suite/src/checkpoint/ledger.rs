//! The oracle's own account of each channel, which says where a record first went wrong.
//!
//! It sees records being written and read, and the moments at which tasks take their snapshots. It knows
//! nothing of buffers or barriers, or of what a checkpoint holds.

use std::fmt::Display;

use truecopy_harness::{Finding, FindingKind, Oracle};

use super::layout::Layout;
use super::record::Record;
use super::storage::Contents;
use crate::oracle::finding;

#[derive(Default)]
struct Account {
    /// Each with the first restored checkpoint in which it was in flight.
    written: Vec<(Record, Option<u32>)>,
    read: usize,
}

/// Where a task stood when it took a snapshot.
struct Cut {
    checkpoint: u32,
    /// Records read from each input, then records written to each output.
    counts: Vec<usize>,
    state: Contents,
    /// The first record that the task handled afterwards, and its channel.
    next: Option<(Record, usize)>,
}

pub(super) struct Ledger<'a> {
    layout: &'a Layout,
    accounts: Vec<Account>,
    /// By task, oldest first.
    cuts: Vec<Vec<Cut>>,
    /// The checkpoint that this attempt started from.
    restored: Option<u32>,
    /// The first thing that went wrong. All that follows is suspect.
    pub finding: Option<Finding>,
    /// The record that was found missing, and what to report instead if it turns up in this attempt.
    overdue: Option<(usize, Record, Finding)>,
}

impl<'a> Ledger<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self {
            layout,
            accounts: layout.channels.iter().map(|_| Account::default()).collect(),
            cuts: layout.tasks.iter().map(|_| Vec::new()).collect(),
            restored: None,
            finding: None,
            overdue: None,
        }
    }

    pub fn written(&mut self, channel: usize, record: Record) {
        self.accounts[channel].written.push((record, None));
        self.handled(self.layout.channels[channel].from, record, channel);
    }

    fn handled(&mut self, task: usize, record: Record, channel: usize) {
        let waiting = self.cuts[task].iter_mut().rev().take_while(|cut| cut.next.is_none());
        waiting.for_each(|cut| cut.next = Some((record, channel)));
    }

    pub fn read(&mut self, channel: usize, record: Record) {
        if let Some((.., finding)) = self.overdue.take_if(|late| (late.0, late.1) == (channel, record)) {
            self.finding = Some(finding);
        }
        if self.finding.is_some() {
            return;
        }
        self.handled(self.layout.channels[channel].to, record, channel);
        let Account { written, read: due } = &self.accounts[channel];
        let (due, value) = (*due, record.value);
        let is_it = |entry: &(Record, _)| entry.0 == record;
        if written.get(due).is_some_and(is_it) {
            self.accounts[channel].read += 1;
            return;
        }
        self.finding = Some(match written.iter().position(is_it) {
            Some(earlier) if earlier < due => {
                self.blame(FindingKind::Duplicated, channel, earlier, "came twice", "")
            }
            Some(_) => {
                let (missing, instead) = (written[due].0, format!(": record {value} came in its place"));
                let late = self.blame(FindingKind::Reordered, channel, due, "came late", &instead);
                self.overdue = Some((channel, missing, late));
                self.blame(FindingKind::Lost, channel, due, "was lost", &instead)
            }
            None => self.garbled(channel, format_args!("it reads as {value}, which was never sent there")),
        });
    }

    /// For bytes on `channel` that are not a record.
    pub fn garbled(&self, channel: usize, reason: impl Display) -> Finding {
        let Account { written, read } = &self.accounts[channel];
        let (position, verb) = match written.get(*read) {
            Some(_) => (*read, "was garbled"),
            None => (read.saturating_sub(1), "was followed by stray bytes"),
        };
        self.blame(FindingKind::Garbled, channel, position, verb, &format!(": {reason}"))
    }

    /// The job has nothing more to read. `leftovers` are the bytes that each channel still holds.
    pub fn drained(&mut self, leftovers: impl Iterator<Item = usize>) {
        for (channel, bytes) in leftovers.enumerate() {
            let Account { written, read } = &self.accounts[channel];
            if self.finding.is_some() {
                return;
            } else if bytes > 0 {
                self.finding =
                    Some(self.garbled(channel, format_args!("{bytes} bytes were left at the end")));
            } else if *read < written.len() {
                self.finding = Some(self.blame(
                    FindingKind::Lost,
                    channel,
                    *read,
                    "was lost",
                    ": the job ended without it",
                ));
            }
        }
    }

    fn blame(&self, kind: FindingKind, channel: usize, position: usize, verb: &str, detail: &str) -> Finding {
        let entry = self.accounts[channel].written.get(position);
        let record = entry.map_or("the start".to_owned(), |(record, _)| format!("record {}", record.value));
        let when = match (self.restored, entry.and_then(|entry| entry.1)) {
            (None, _) => "with no checkpoint restored".to_owned(),
            (Some(last), Some(first)) if first != last => {
                format!("after restoring checkpoint {first} and then checkpoint {last}")
            }
            (Some(last), _) => format!("after restoring checkpoint {last}"),
        };
        let channel = self.layout.channel_name(channel);
        Finding::new(
            Oracle::ExactlyOnce,
            kind,
            format!("{record} {verb} on channel {channel}, {when}{detail}"),
        )
    }

    pub fn snapshot(&mut self, task: usize, checkpoint: u32, state: &Contents) {
        let place = &self.layout.tasks[task];
        let read = place.inputs.clone().map(|input| self.accounts[input].read);
        let counts =
            read.chain(place.outputs.iter().map(|&output| self.accounts[output].written.len())).collect();
        self.cuts[task].push(Cut { checkpoint, counts, state: state.clone(), next: None });
    }

    /// Forgets all that each task did after its snapshot for `checkpoint`; with `None`, everything.
    pub fn rewind(&mut self, checkpoint: Option<u32>) {
        (self.restored, self.overdue) = (checkpoint, None);
        for (place, cuts) in self.layout.tasks.iter().zip(&mut self.cuts) {
            cuts.retain(|cut| Some(cut.checkpoint) == checkpoint);
            let mut counts = cuts.iter().flat_map(|cut| &cut.counts).copied();
            let mut count = || counts.next().unwrap_or(0);
            place.inputs.clone().for_each(|input| self.accounts[input].read = count());
            place.outputs.iter().for_each(|&output| self.accounts[output].written.truncate(count()));
        }
        for Account { written, read } in &mut self.accounts {
            written.iter_mut().skip(*read).for_each(|(_, first)| *first = first.or(checkpoint));
        }
    }

    /// `task` has come back with this state.
    pub fn restored(&mut self, task: usize, state: &Contents) {
        let Some(cut) = self.cuts[task].first().filter(|cut| cut.state != *state) else { return };
        let (name, checkpoint) = (self.layout.task_name(task), cut.checkpoint);
        let mut message =
            format!("{name} came back from checkpoint {checkpoint} with other state than it had then");
        if let Some((Record { value, .. }, channel)) = cut.next {
            let channel = self.layout.channel_name(channel);
            message += &format!(", which was just before record {value} on channel {channel}");
        }
        self.finding.get_or_insert(finding!(Isolated, ValueChanged, "{message}"));
    }
}
